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
  description = "Other places to get charts from, by release (`kueue`, `jobset`, `lws`, `cert-manager`, `nvidia-dra-driver-gpu`, `gpu-operator`, `k8s-aibom`, `k8s-aibom-crds`): an `oci://` chart reference, the URL of a chart repository, or a local chart directory."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for release in keys(var.chart_sources) : contains(keys(local.default_chart_sources), release)])
    error_message = "chart_sources names an unknown release. Use kueue, jobset, lws, cert-manager, nvidia-dra-driver-gpu, gpu-operator, k8s-aibom or k8s-aibom-crds."
  }
}

variable "chart_values" {
  description = "Helm values to merge over this module's, by release as in `chart_sources`. Use it for other tolerations, or the images of cert-manager and the NVIDIA charts. A manager configuration for Kueue here takes the place of the chart's."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = try(alltrue([for release in keys(var.chart_values) : contains(keys(local.default_chart_sources), release) && can(keys(var.chart_values[release]))]), false)
    error_message = "chart_values must map a release to its values. The releases are kueue, jobset, lws, cert-manager, nvidia-dra-driver-gpu, gpu-operator, k8s-aibom and k8s-aibom-crds."
  }
}

variable "checkpoint_configuration" {
  description = "The CheckpointConfiguration of multi-tier checkpointing: the bucket for backups, the size of each node's in-memory volume, and the nodes that get one. Any edit replaces the object."
  type = object({
    name                      = optional(string, "default")
    cloud_storage_bucket_name = string
    in_memory_volume_size     = optional(string)
    node_selector             = optional(map(string), {})
    tolerations = optional(list(object({
      key      = optional(string)
      operator = optional(string)
      value    = optional(string)
      effect   = optional(string)
    })), [])
    gcs_fuse_mount_options = optional(list(string), [])
  })
  default = null

  validation {
    condition     = var.checkpoint_configuration == null ? true : can(regex("^[a-z0-9][-_.a-z0-9]+[a-z0-9]$", var.checkpoint_configuration.cloud_storage_bucket_name))
    error_message = "checkpoint_configuration.cloud_storage_bucket_name is not the name of a bucket. Leave out gs:// and any path."
  }

  validation {
    condition     = var.checkpoint_configuration == null ? true : can(regex("^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$", var.checkpoint_configuration.name))
    error_message = "checkpoint_configuration.name is not a Kubernetes name. Use lowercase letters, digits, hyphens and dots."
  }

  validation {
    condition     = var.checkpoint_configuration == null ? true : can(regex(local.quantity_pattern, coalesce(var.checkpoint_configuration.in_memory_volume_size, "1")))
    error_message = "checkpoint_configuration.in_memory_volume_size is not a Kubernetes quantity. Write it like 50Gi."
  }

  validation {
    condition = var.checkpoint_configuration == null ? true : alltrue([
      for toleration in var.checkpoint_configuration.tolerations :
      contains(["Equal", "Exists"], coalesce(toleration.operator, "Equal")) &&
      contains(["NoSchedule", "PreferNoSchedule", "NoExecute"], coalesce(toleration.effect, "NoSchedule"))
    ])
    error_message = "A toleration in checkpoint_configuration is not in Kubernetes' spelling. The operator is Equal or Exists, and the effect NoSchedule, PreferNoSchedule or NoExecute."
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
  description = "Other images, each with a tag or digest, for `kueue`, `jobset`, `lws` and `slice-controller`."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for name in keys(var.controller_images) : contains(["kueue", "jobset", "lws", "slice-controller"], name)])
    error_message = "controller_images names an unknown controller. Use kueue, jobset, lws or slice-controller; set other images through chart_values."
  }

  validation {
    condition     = alltrue([for image in values(var.controller_images) : can(regex("^.+:[^:/]+$", image))])
    error_message = "An image in controller_images is not pinned. End it with :TAG or @sha256:DIGEST."
  }
}

variable "enable_multi_tier_checkpointing" {
  description = "An output of the cluster's module. While it is false, `checkpoint_configuration` is not installed."
  type        = bool
  default     = true
  nullable    = false
}

variable "enable_pathways_for_tpus" {
  description = "Gives the built-in Kueue configuration a quota for Pathways' CPU pods, and keeps Kueue from evicting a job that has lost a slice. The same as `kueue.enable_pathways_for_tpus`."
  type        = bool
  default     = false
}

variable "gib" {
  description = "The NCCL gIB plugin for GPUDirect RDMA. `path` is a manifest of your own in place of the module's, a Terraform template that is given `template_vars`."
  type = object({
    install = bool
    path    = optional(string)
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

variable "k8s_aibom" {
  description = "Whether to install k8s-aibom, which lists the models and runtimes of AI workloads; its version; and the CPU and memory that its controller requests."
  type = object({
    install           = optional(bool, false)
    version           = optional(string, "1.6.2")
    controller_cpu    = optional(string, "50m")
    controller_memory = optional(string, "128Mi")
  })
  default  = {}
  nullable = false

  validation {
    condition     = !var.k8s_aibom.install || can(regex(local.version_pattern, var.k8s_aibom.version))
    error_message = "k8s_aibom.version is not a release. Give all three numbers, such as 1.6.2."
  }

  validation {
    condition     = alltrue([for size in [var.k8s_aibom.controller_cpu, var.k8s_aibom.controller_memory] : can(regex(local.quantity_pattern, size))])
    error_message = "A size in k8s_aibom is not a Kubernetes quantity. Write CPU like 2 or 500m, and memory like 4Gi."
  }
}

variable "kueue" {
  description = "Whether to install Kueue, its version and its controller's requests. `config_path` replaces the built-in queues, and `config_template_vars` fills or overrides the template's variables. `enable_dynamic_slicing_for_tpus` installs the slice controller. bpc reads that flag and `enable_pathways_for_tpus` to choose the built-in template. `helm_values_path` is a file of values for the chart, a Terraform template if it ends in `.tftpl` or has `helm_values_template_vars`. `wait_for_pods_ready` says when Kueue evicts a job whose pods are not ready. `teams` shares the quota, and `fair_sharing` the idle part of it, by the teams' shares. `sub_slicing = false` keeps the topology of whole cubes while GKE is upgraded."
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
    helm_values_path                = optional(string, null)
    helm_values_template_vars       = optional(map(any), {})
    sub_slicing                     = optional(bool, true)
    fair_sharing                    = optional(bool, false)
    teams = optional(map(object({
      share        = number
      namespace    = optional(string)
      groups       = optional(list(string), [])
      borrow       = optional(bool, true)
      lend         = optional(bool, true)
      max_priority = optional(string)
      max_run_time = optional(string)
    })), {})
    wait_for_pods_ready = optional(object({
      timeout          = optional(string)
      recovery_timeout = optional(string)
      block_admission  = optional(bool)
    }), null)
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

  validation {
    condition     = length(var.kueue.helm_values_template_vars) == 0 || length(compact([var.kueue.helm_values_path])) > 0
    error_message = "kueue.helm_values_template_vars has no template to fill. Set kueue.helm_values_path."
  }

  validation {
    condition     = var.kueue.wait_for_pods_ready == null ? true : anytrue([for value in values(var.kueue.wait_for_pods_ready) : value != null])
    error_message = "kueue.wait_for_pods_ready is empty. Give it a timeout, a recovery_timeout or block_admission, or remove it."
  }

  validation {
    condition = var.kueue.wait_for_pods_ready == null ? true : alltrue([
      for time in [var.kueue.wait_for_pods_ready.timeout, var.kueue.wait_for_pods_ready.recovery_timeout] :
      can(regex(local.duration_pattern, time)) if time != null
    ])
    error_message = "A time in kueue.wait_for_pods_ready is not a duration. Write it like 90s, 30m or 1h30m; there is no unit for days."
  }

  validation {
    condition     = var.kueue.wait_for_pods_ready == null ? true : can(regex("[1-9]", coalesce(var.kueue.wait_for_pods_ready.timeout, "30m")))
    error_message = "kueue.wait_for_pods_ready.timeout cannot be zero. To wait longer than any job needs, write a time such as 168h."
  }

  validation {
    condition     = var.kueue.wait_for_pods_ready == null || !can(regex("^v?0[.](1[0-6]|[0-9])[.]", var.kueue.version))
    error_message = "kueue.wait_for_pods_ready needs Kueue 0.17.0 or later. Raise kueue.version."
  }

  validation {
    condition     = !(var.kueue.fair_sharing || length(var.kueue.teams) > 0) || !can(regex("^v?0[.](1[0-6]|[0-9])[.]", var.kueue.version))
    error_message = "kueue.teams and kueue.fair_sharing need Kueue 0.17.0 or later. Raise kueue.version."
  }
}

variable "kueue_config_namespace" {
  description = "Namespace of the Helm release that holds the Kueue configuration. A change deletes every queue and makes it again."
  type        = string
  default     = "default"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$", var.kueue_config_namespace))
    error_message = "kueue_config_namespace must be the name of a namespace: at most 63 lowercase letters, digits and hyphens."
  }
}

variable "kueue_template_defaults" {
  description = "Filled in by bpc: the variables that `kueue.config_path` is given unless `kueue.config_template_vars` has them."
  type        = map(string)
  default     = {}
  nullable    = false
}

variable "leaderworkerset" {
  description = "Whether to install LeaderWorkerSet, for serving on slices; its version; and the CPU and memory that its controller requests."
  type = object({
    install           = optional(bool, false)
    version           = optional(string, "0.8.0")
    controller_cpu    = optional(string, "500m")
    controller_memory = optional(string, "512Mi")
  })
  default  = {}
  nullable = false

  validation {
    condition     = !var.leaderworkerset.install || can(regex(local.version_pattern, var.leaderworkerset.version))
    error_message = "leaderworkerset.version is not a release. Give all three numbers, such as 0.8.0."
  }

  validation {
    condition     = alltrue([for size in [var.leaderworkerset.controller_cpu, var.leaderworkerset.controller_memory] : can(regex(local.quantity_pattern, size))])
    error_message = "A size in leaderworkerset is not a Kubernetes quantity. Write CPU like 2 or 500m, and memory like 4Gi."
  }
}

variable "manifest_releases" {
  description = "For an unnamed entry of `apply_manifests`, by the key that bpc derives, the key of a release that is installed already. A change reinstalls its objects."
  type        = map(string)
  default     = {}
  nullable    = false

  validation {
    condition     = alltrue([for key in values(var.manifest_releases) : can(regex("^[a-z0-9]([-a-z0-9]{0,42}[a-z0-9])?$", key))])
    error_message = "Each value of manifest_releases must have at most 44 lowercase letters, digits and hyphens."
  }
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

variable "slice_controller_release_namespace" {
  description = "Namespace of the slice controller's Helm release, if not the controller's own, which the release then owns. A change reinstalls the controller."
  type        = string
  default     = null

  validation {
    condition     = var.slice_controller_release_namespace == null || can(regex("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$", var.slice_controller_release_namespace))
    error_message = "slice_controller_release_namespace must be the name of a namespace: at most 63 lowercase letters, digits and hyphens."
  }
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
