# tflint-ignore: terraform_unused_declarations # The root module configures the providers with it.
variable "access_token" {
  description = "Bearer token for the cluster's API server. By default the Google provider's token is used."
  type        = string
  default     = null
  sensitive   = true
}

variable "apply_manifests" {
  description = "Kubernetes objects to install after the controllers. `source` is a file, a directory or an HTTP(S) URL; without it, `content` is the YAML itself. A file is a Terraform template if it ends in `.tftpl` or has `template_vars`. `namespace` is for objects that name none."
  type = list(object({
    name             = optional(string, null)
    enable           = optional(bool, true)
    content          = optional(string, null)
    source           = optional(string, null)
    template_vars    = optional(map(any), null)
    wait_for_rollout = optional(bool, true)
    namespace        = optional(string, null)
  }))
  default  = []
  nullable = false

  validation {
    condition     = alltrue([for entry in var.apply_manifests : entry.source != null || entry.content != null if entry.enable])
    error_message = "An entry of apply_manifests has nothing to install. Give it a source or a content, or set enable to false."
  }

  validation {
    condition     = alltrue([for entry in var.apply_manifests : length(entry.name) <= 44 if entry.name != null])
    error_message = "A name in apply_manifests is too long for a Helm release. Shorten it to 44 characters."
  }

  validation {
    condition     = alltrue([for name, uses in { for entry in var.apply_manifests : entry.name => true... if entry.enable && entry.name != null } : length(uses) == 1])
    error_message = "Two entries of apply_manifests have the same name. Rename one of them."
  }
}

variable "asapd_lite" {
  description = "The asapd-lite DaemonSet of A4X Max nodes. `config_path` is its manifest, a Terraform template if it ends in `.tftpl` or has `config_template_vars`."
  type = object({
    install              = optional(bool, false)
    config_path          = optional(string, null)
    config_template_vars = optional(map(any), {})
  })
  default  = {}
  nullable = false

  validation {
    condition     = !var.asapd_lite.install || (var.asapd_lite.config_path != null && var.asapd_lite.config_path != "")
    error_message = "asapd_lite.install has no manifest to install. Set asapd_lite.config_path."
  }
}

variable "cert_manager" {
  description = "Whether to install cert-manager with its CRDs, and the version of its chart."
  type = object({
    install = optional(bool, false)
    version = optional(string, "v1.17.2")
  })
  default  = {}
  nullable = false
}

variable "chart_sources" {
  description = "Other places to get charts from, by release (`kueue`, `jobset`, `cert-manager`, `nvidia-dra-driver-gpu`, `gpu-operator`): an `oci://` chart reference, the URL of a chart repository, or a local chart directory."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for release in keys(var.chart_sources) : contains(keys(local.default_chart_sources), release)])
    error_message = "chart_sources names an unknown release. Use kueue, jobset, cert-manager, nvidia-dra-driver-gpu or gpu-operator."
  }
}

variable "chart_values" {
  description = "Helm values to merge over this module's, by release as in `chart_sources`. Use it for other tolerations, Kueue's manager configuration, or the images of cert-manager and the NVIDIA charts."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = try(alltrue([for release in keys(var.chart_values) : contains(keys(local.default_chart_sources), release) && can(keys(var.chart_values[release]))]), false)
    error_message = "chart_values must map a release to its values. The releases are kueue, jobset, cert-manager, nvidia-dra-driver-gpu and gpu-operator."
  }
}

variable "cluster_ca_certificate" {
  description = "Base64 certificate of the cluster's authority. By default, that of the cluster in `cluster_id`."
  type        = string
  default     = null
}

variable "cluster_endpoint" {
  description = "Address of the cluster's API server. By default, that of the cluster in `cluster_id`."
  type        = string
  default     = null
}

variable "cluster_id" {
  description = "The cluster to install into, as `projects/PROJECT/locations/LOCATION/clusters/NAME`."
  type        = string
  nullable    = false
}

variable "controller_images" {
  description = "Other images, each with a tag or digest, for `kueue`, `jobset` and `slice-controller`."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for name in keys(var.controller_images) : contains(["kueue", "jobset", "slice-controller"], name)])
    error_message = "controller_images names an unknown controller. Use kueue, jobset or slice-controller; set other images through chart_values."
  }

  validation {
    condition     = alltrue([for image in values(var.controller_images) : can(regex("^.+:[^:/]+$", image))])
    error_message = "An image in controller_images is not pinned. End it with :TAG or @sha256:DIGEST."
  }
}

# tflint-ignore: terraform_unused_declarations # bpc reads it.
variable "enable_pathways_for_tpus" {
  description = "Read by bpc, which then renders a Kueue configuration with a quota for Pathways' CPU pods. The same as `kueue.enable_pathways_for_tpus`."
  type        = bool
  default     = false
}

variable "gib" {
  description = "The NCCL gIB plugin for GPUDirect RDMA. `path` is its manifest, a Terraform template that is given `template_vars`."
  type = object({
    install = bool
    path    = string
    template_vars = object({
      image   = optional(string, "us-docker.pkg.dev/gce-ai-infra/gpudirect-gib/nccl-plugin-gib")
      version = string
      node_affinity = optional(any, {
        requiredDuringSchedulingIgnoredDuringExecution = {
          nodeSelectorTerms = [{
            matchExpressions = [{ key = "cloud.google.com/gke-gpu", operator = "In", values = ["true"] }]
          }]
        }
      })
      accelerator_count = number
      max_unavailable   = optional(string, "50%")
    })
  })
  default = {
    install       = false
    path          = ""
    template_vars = { version = "", accelerator_count = 0 }
  }
  nullable = false

  validation {
    condition     = !var.gib.install || (var.gib.path != null && var.gib.path != "")
    error_message = "gib.install has no manifest to install. Set gib.path."
  }

  validation {
    condition     = !var.gib.install || can(regex("^v[0-9]+[.][0-9]+[.][0-9]+", var.gib.template_vars.version))
    error_message = "gib.template_vars.version is not a tag of the gIB image. Write it like v1.1.0."
  }
}

variable "gke_cluster_exists" {
  description = "An output of the cluster's module. Nothing is installed before it is available."
  type        = bool
  default     = false
}

variable "gpu_operator" {
  description = "Whether to install NVIDIA's GPU operator, set up for GKE's own driver, and the version of its chart."
  type = object({
    install = optional(bool, false)
    version = optional(string, "v25.3.0")
  })
  default  = {}
  nullable = false
}

variable "jobset" {
  description = "Whether to install JobSet, its version, and the CPU and memory that its controller requests."
  type = object({
    install           = optional(bool, false)
    version           = optional(string, "0.12.0")
    controller_cpu    = optional(string, "500m")
    controller_memory = optional(string, "512Mi")
  })
  default  = {}
  nullable = false

  validation {
    condition     = !var.jobset.install || can(regex(local.version_pattern, var.jobset.version))
    error_message = "jobset.version is not a release. Give all three numbers, such as 0.12.0."
  }

  validation {
    condition     = alltrue([for size in [var.jobset.controller_cpu, var.jobset.controller_memory] : can(regex(local.quantity_pattern, size))])
    error_message = "A size in jobset is not a Kubernetes quantity. Write CPU like 2 or 500m, and memory like 4Gi."
  }
}

variable "kueue" {
  description = "Whether to install Kueue, its version and its controller's requests. `config_path` replaces the built-in queues, and `config_template_vars` fills or overrides the template's variables. `enable_dynamic_slicing_for_tpus` installs the slice controller. bpc reads that flag and `enable_pathways_for_tpus` to choose the built-in template."
  type = object({
    version                         = optional(string, "0.18.2")
    install                         = optional(bool, false)
    config_path                     = optional(string, null)
    config_template_vars            = optional(map(any), null)
    enable_pathways_for_tpus        = optional(bool, false)
    enable_dynamic_slicing_for_tpus = optional(bool, false)
    accelerator_topology_mode       = optional(string, null)
    machine_type                    = optional(string, null)
    controller_cpu                  = optional(string, "500m")
    controller_memory               = optional(string, "1Gi")
    controller_replicas             = optional(number, 1)
    slice_controller_cpu_request    = optional(string, "1000m")
    slice_controller_memory_request = optional(string, "2Gi")
    slice_controller_cpu_limit      = optional(string, "12000m")
    slice_controller_memory_limit   = optional(string, "32Gi")
  })
  default  = {}
  nullable = false

  validation {
    condition     = !var.kueue.install || can(regex(local.version_pattern, var.kueue.version))
    error_message = "kueue.version is not a release. Give all three numbers, such as 0.18.2."
  }

  validation {
    condition = alltrue([
      for size in [
        var.kueue.controller_cpu, var.kueue.slice_controller_cpu_request, var.kueue.slice_controller_cpu_limit,
        var.kueue.controller_memory, var.kueue.slice_controller_memory_request, var.kueue.slice_controller_memory_limit,
      ] : can(regex(local.quantity_pattern, size))
    ])
    error_message = "A size in kueue is not a Kubernetes quantity. Write CPU like 2 or 500m, and memory like 4Gi."
  }

  validation {
    condition     = var.kueue.controller_replicas >= 1 && floor(var.kueue.controller_replicas) == var.kueue.controller_replicas
    error_message = "Kueue's webhooks refuse new pods while no controller runs. Set kueue.controller_replicas to a whole number, 1 or more."
  }

  validation {
    condition     = !var.kueue.enable_dynamic_slicing_for_tpus || coalesce(var.kueue.accelerator_topology_mode, "PROVISION_ONLY") == "PROVISION_ONLY"
    error_message = "Dynamic slicing needs chips that are wired on demand. Set accelerator_topology_mode to PROVISION_ONLY in the workload policy."
  }

  validation {
    condition     = !var.kueue.enable_dynamic_slicing_for_tpus || can(regex("^(tpu|ct)", coalesce(var.kueue.machine_type, "tpu")))
    error_message = "Dynamic slicing needs TPUs, but kueue.machine_type is another kind of machine. Use tpu7x-standard-4t, or turn dynamic slicing off."
  }
}

variable "kueue_template_defaults" {
  description = "Filled in by bpc: the variables that `kueue.config_path` is given unless `kueue.config_template_vars` has them."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "module_id" {
  description = "Filled in by bpc: this module's id, which keeps the releases of unnamed manifests apart from other modules'."
  type        = string
  default     = "kubectl-apply"
  nullable    = false
}

variable "nvidia_dra_driver" {
  description = "Whether to install NVIDIA's DRA driver for compute domains, the version of its chart, and the GPU type of the nodes that run it."
  type = object({
    install          = optional(bool, false)
    version          = optional(string, "v25.3.0")
    accelerator_type = optional(string, "nvidia-gb200")
  })
  default  = {}
  nullable = false
}

variable "project_id" {
  description = "The cluster's project."
  type        = string
}

variable "rendered_kueue_config" {
  description = "Filled in by bpc: the path of the Kueue configuration that it rendered. The file is installed as it is, in place of `kueue.config_path`."
  type        = string
  default     = null
}

variable "service_account_annotations" {
  description = "Existing Kubernetes service accounts, by name, and the Google account that each acts as through Workload Identity."
  type = map(object({
    namespace                 = string
    gcp_service_account_email = string
  }))
  default  = {}
  nullable = false
}

variable "system_node_pool_id" {
  description = "The pool that runs the controllers. Nothing is installed before it exists."
  type        = string
  default     = null
}

variable "target_architecture" {
  description = "Architecture of the GPU nodes, `x86_64` or `arm64`. It chooses the default gIB image."
  type        = string
  default     = "x86_64"
  nullable    = false

  validation {
    condition     = contains(["x86_64", "arm64"], var.target_architecture)
    error_message = "target_architecture must be x86_64 or arm64."
  }
}
