variable "additional_namespaces" {
  description = "Further namespaces, each with the service account of `configure_workload_identity_sa` if that is on. A missing one is created, and never deleted. bpc fills it in with the namespaces of `kueue.teams`, if they need an account or a volume."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "additional_networks" {
  description = "Networks to make available to pods. Each GVNIC or RDMA entry gets a GKENetworkParamSet and a Network object."
  type = list(object({
    network            = string
    subnetwork         = string
    subnetwork_project = string
    network_ip         = string
    nic_type           = string
    stack_type         = string
    queue_count        = number
    access_config = list(object({
      nat_ip       = string
      network_tier = string
    }))
    ipv6_access_config = list(object({
      network_tier = string
    }))
    alias_ip_range = list(object({
      ip_cidr_range         = string
      subnetwork_range_name = string
    }))
  }))
  default  = []
  nullable = false
}

variable "authenticator_security_group" {
  description = "Google group for RBAC, named `gke-security-groups@<domain>`."
  type        = string
  default     = null
}

variable "auto_monitoring_scope" {
  description = "Workloads that managed Prometheus monitors automatically: `ALL` or `NONE`."
  type        = string
  default     = "NONE"
  nullable    = false

  validation {
    condition     = contains(["ALL", "NONE"], var.auto_monitoring_scope)
    error_message = "auto_monitoring_scope must be ALL or NONE."
  }
}

variable "automount_service_account_token" {
  description = "Give pods that run as the workload account a token for the Kubernetes API."
  type        = bool
  default     = true
  nullable    = false
}

variable "autoprovisioning_zones" {
  description = "Zones in which auto-provisioning creates nodes. Unset, they are `zone` and `system_node_pool_zones`; an AI zone brings its parent zone, for nodes without accelerators."
  type        = list(string)
  default     = null

  validation {
    condition     = var.autoprovisioning_zones == null || (try(length(var.autoprovisioning_zones), 0) > 0 && var.cluster_autoscaling != null)
    error_message = "autoprovisioning_zones needs at least one zone, and cluster_autoscaling. Give both, or remove it."
  }
}

variable "autoscaling_profile" {
  description = "How readily the autoscaler removes nodes: `BALANCED` or `OPTIMIZE_UTILIZATION`."
  type        = string
  default     = "OPTIMIZE_UTILIZATION"
  nullable    = false

  validation {
    condition     = contains(["BALANCED", "OPTIMIZE_UTILIZATION", "PROFILE_UNSPECIFIED"], var.autoscaling_profile)
    error_message = "autoscaling_profile must be BALANCED, OPTIMIZE_UTILIZATION or PROFILE_UNSPECIFIED."
  }
}

variable "boot_disk_kms_key" {
  description = "Cloud KMS key that encrypts boot disks."
  type        = string
  default     = null
}

variable "capacity_label" {
  description = "Label the system and Pathways nodes with `blueprint-compiler/capacity`."
  type        = bool
  default     = true
  nullable    = false
}

variable "cloud_dns_config" {
  description = "DNS provider of the cluster, and its scope and domains. Null leaves the choice to GKE."
  type = object({
    additive_vpc_scope_dns_domain = optional(string)
    cluster_dns                   = optional(string, "KUBE_DNS")
    cluster_dns_scope             = optional(string, "DNS_SCOPE_UNSPECIFIED")
    cluster_dns_domain            = optional(string)
  })
  default = {
    additive_vpc_scope_dns_domain = null
    cluster_dns                   = "KUBE_DNS"
    cluster_dns_scope             = "DNS_SCOPE_UNSPECIFIED"
    cluster_dns_domain            = null
  }

  validation {
    condition     = contains(["PROVIDER_UNSPECIFIED", "PLATFORM_DEFAULT", "CLOUD_DNS", "KUBE_DNS"], try(var.cloud_dns_config.cluster_dns, "KUBE_DNS"))
    error_message = "cluster_dns must be PROVIDER_UNSPECIFIED, PLATFORM_DEFAULT, CLOUD_DNS or KUBE_DNS."
  }

  validation {
    condition     = contains(["DNS_SCOPE_UNSPECIFIED", "CLUSTER_SCOPE", "VPC_SCOPE"], try(var.cloud_dns_config.cluster_dns_scope, "VPC_SCOPE"))
    error_message = "cluster_dns_scope must be DNS_SCOPE_UNSPECIFIED, CLUSTER_SCOPE or VPC_SCOPE."
  }

  validation {
    condition     = try(var.cloud_dns_config.additive_vpc_scope_dns_domain == null || (var.cloud_dns_config.cluster_dns == "CLOUD_DNS" && var.cloud_dns_config.cluster_dns_scope == "CLUSTER_SCOPE"), true)
    error_message = "additive_vpc_scope_dns_domain needs Cloud DNS at cluster scope. Set cluster_dns: CLOUD_DNS and cluster_dns_scope: CLUSTER_SCOPE."
  }
}

variable "cluster_autoscaling" {
  description = "Turns on node auto-provisioning. Each limit names a resource type (`cpu`, `memory`, `nvidia-l4`, `tpu7x`) or an accelerator machine type, and counts cores, GiB, GPUs or chips. Unset, the disk type is one that the accelerators can boot from."
  type = object({
    limits = list(object({
      autoprovisioning_machine_type  = optional(string)
      autoprovisioning_resource_type = optional(string)
      autoprovisioning_min_count     = optional(number, 0)
      autoprovisioning_max_count     = optional(number, 1000)
    }))
    service_account_email         = optional(string, "")
    oauth_scopes                  = optional(list(string), ["https://www.googleapis.com/auth/cloud-platform"])
    autoprovisioning_disk_size_gb = optional(number, 100)
    autoprovisioning_disk_type    = optional(string)
    autoprovisioning_auto_upgrade = optional(bool, true)
    autoprovisioning_auto_repair  = optional(bool, true)
    autoprovisioning_cpu_max      = optional(number, 1000000)
    autoprovisioning_memory_max   = optional(number, 10000000)
  })
  default = null

  validation {
    condition     = try(var.cluster_autoscaling.autoprovisioning_disk_size_gb >= 10, true)
    error_message = "autoprovisioning_disk_size_gb must be at least 10."
  }

  validation {
    condition     = try(contains(["pd-standard", "pd-balanced", "pd-ssd", "hyperdisk-balanced"], coalesce(var.cluster_autoscaling.autoprovisioning_disk_type, "pd-balanced")), true)
    error_message = "autoprovisioning_disk_type must be pd-standard, pd-balanced, pd-ssd or hyperdisk-balanced."
  }

  validation {
    condition = try(alltrue([
      for limit in var.cluster_autoscaling.limits :
      limit.autoprovisioning_min_count >= 0 && limit.autoprovisioning_min_count <= limit.autoprovisioning_max_count
    ]), true)
    error_message = "An auto-provisioning limit is not a range. Keep its minimum between 0 and its maximum."
  }
}

variable "cluster_availability_type" {
  description = "`REGIONAL`, or `ZONAL` for a control plane in `zone` alone."
  type        = string
  default     = "REGIONAL"
  nullable    = false

  validation {
    condition     = contains(["REGIONAL", "ZONAL"], var.cluster_availability_type)
    error_message = "cluster_availability_type must be REGIONAL or ZONAL."
  }

  validation {
    condition     = var.cluster_availability_type != "ZONAL" || var.zone != null
    error_message = "A ZONAL cluster needs a zone. Set zone."
  }
}

variable "cluster_reference_type" {
  description = "How the built-in pools name the cluster: by its full path (`SELF_LINK`) or by `NAME`."
  type        = string
  default     = "SELF_LINK"
  nullable    = false

  validation {
    condition     = contains(["SELF_LINK", "NAME"], var.cluster_reference_type)
    error_message = "cluster_reference_type must be SELF_LINK or NAME."
  }
}

variable "confidential_instance_type" {
  description = "Technology of confidential nodes: `SEV`, `SEV_SNP` or `TDX`."
  type        = string
  default     = null
}

variable "configure_workload_identity_sa" {
  description = "Create a Kubernetes service account in `namespace` that acts as a Google service account."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.configure_workload_identity_sa || var.service_account_email != null || var.workload_identity_service_account_email != null
    error_message = "Workload identity has no Google service account to act as. Put a service-account module in use, or set workload_identity_service_account_email."
  }
}

variable "default_max_pods_per_node" {
  description = "Default limit of pods on a node. Unset, it is 110."
  type        = number
  default     = null

  validation {
    condition     = var.default_max_pods_per_node == null || var.networking_mode == "VPC_NATIVE"
    error_message = "default_max_pods_per_node needs a VPC-native cluster. Remove it, or set networking_mode: VPC_NATIVE."
  }
}

variable "deletion_protection" {
  description = "Make Terraform refuse to destroy or replace the cluster."
  type        = bool
  default     = false
  nullable    = false
}

variable "deployment_name" {
  description = "Name of the deployment, and the first part of the cluster's name."
  type        = string
  nullable    = false
}

variable "enable_confidential_nodes" {
  description = "Run all nodes as Confidential VMs."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.enable_confidential_nodes || !var.system_node_pool_enabled || var.system_node_pool_machine_type == null || can(regex("^(n2d|c2d|c3|c3d|c4d|t2d|g4)-", var.system_node_pool_machine_type))
    error_message = "The system pool's machine type cannot be a Confidential VM. Set system_node_pool_machine_type to one that can, such as n2d-standard-4."
  }
}

variable "enable_confidential_storage" {
  description = "Use confidential Hyperdisk boot disks."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.enable_confidential_storage || var.boot_disk_kms_key != null
    error_message = "Confidential storage needs a customer-managed key. Set boot_disk_kms_key."
  }

  validation {
    condition     = !var.enable_confidential_storage || !var.system_node_pool_enabled || var.system_node_pool_disk_type == null || can(regex("^hyperdisk", var.system_node_pool_disk_type))
    error_message = "Confidential storage needs a Hyperdisk boot disk. Set system_node_pool_disk_type: hyperdisk-balanced."
  }
}

variable "enable_dataplane_v2" {
  description = "Use Dataplane V2. Unset, it follows multi-networking. A change replaces the cluster."
  type        = bool
  default     = null

  validation {
    condition     = var.enable_dataplane_v2 != false || !coalesce(var.enable_multi_networking, length(var.additional_networks) > 0)
    error_message = "Multi-networking needs Dataplane V2. Remove enable_dataplane_v2: false."
  }
}

variable "enable_dcgm_monitoring" {
  description = "Collect NVIDIA DCGM metrics from GPU nodes."
  type        = bool
  default     = true
  nullable    = false
}

variable "enable_external_dns_endpoint" {
  description = "Let traffic from outside Google Cloud reach the control plane's DNS endpoint."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_filestore_csi" {
  description = "Install the Filestore CSI driver."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_fqdn_network_policy" {
  description = "Allow network policies that name domains. Needs Dataplane V2."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.enable_fqdn_network_policy || coalesce(var.enable_dataplane_v2, var.enable_multi_networking, length(var.additional_networks) > 0)
    error_message = "FQDN network policies need Dataplane V2. Set enable_dataplane_v2: true, which replaces a cluster that already exists."
  }
}

variable "enable_gateway_api" {
  description = "Turn on the Gateway API and HTTP load balancing, without the inference extension."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_gcfs" {
  description = "Make image streaming the default for new node pools."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_gcsfuse_csi" {
  description = "Install the Cloud Storage FUSE CSI driver."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_inference_gateway" {
  description = "Turn on the Gateway API and HTTP load balancing, and install the inference extension's CRDs."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_k8s_beta_apis" {
  description = "Kubernetes beta APIs to turn on. Removing one replaces the cluster."
  type        = list(string)
  default     = null
}

variable "enable_managed_lustre_csi" {
  description = "Install the Managed Lustre CSI driver."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_master_global_access" {
  description = "Let other regions reach the control plane's internal address."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_ml_diagnostics" {
  description = "Turn on managed ML diagnostics for `namespace`. Needs the google-beta provider."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.enable_ml_diagnostics || var.configure_workload_identity_sa
    error_message = "ML diagnostics needs workload identity. Set configure_workload_identity_sa: true."
  }
}

variable "enable_multi_networking" {
  description = "Let pods have several network interfaces. Unset, it is on when there are `additional_networks`."
  type        = bool
  default     = null

  validation {
    condition     = var.enable_multi_networking != false || length(var.additional_networks) == 0
    error_message = "additional_networks needs multi-networking. Remove enable_multi_networking: false."
  }
}

variable "enable_multi_tier_checkpointing" {
  description = "Turn on the add-on that keeps checkpoints in the nodes' memory and backs them up to a bucket. Needs `enable_gcsfuse_csi` and Google provider 7.44."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.enable_multi_tier_checkpointing || var.enable_gcsfuse_csi
    error_message = "Multi-tier checkpointing needs the Cloud Storage FUSE driver. Set enable_gcsfuse_csi: true."
  }
}

variable "enable_node_local_dns_cache" {
  description = "Run a DNS cache on every node."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_parallelstore_csi" {
  description = "Install the Parallelstore CSI driver."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_pathways_for_tpus" {
  description = "Create the pool `cpu-np` for the head pods of Pathways."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_persistent_disk_csi" {
  description = "Install the CSI driver for Persistent Disk and Hyperdisk."
  type        = bool
  default     = true
  nullable    = false
}

variable "enable_private_endpoint" {
  description = "Serve the control plane on its internal address only. Terraform must then run inside the VPC to create Kubernetes objects."
  type        = bool
  default     = true
  nullable    = false
}

variable "enable_private_ipv6_google_access" {
  description = "Let nodes reach Google's services over private IPv6."
  type        = bool
  default     = true
  nullable    = false
}

variable "enable_private_nodes" {
  description = "Give nodes internal addresses only."
  type        = bool
  default     = true
  nullable    = false
}

variable "enable_ray_operator" {
  description = "Install GKE's Ray operator."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_shielded_nodes" {
  description = "Require Shielded VMs for all nodes. Bare-metal machines need false."
  type        = bool
  default     = true
  nullable    = false
}

variable "enable_slice_controller" {
  description = "Turn on GKE's slice controller, which dynamic slicing needs."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_vertical_pod_autoscaling" {
  description = "Turn on vertical pod autoscaling."
  type        = bool
  default     = false
  nullable    = false
}

variable "gcp_public_cidrs_access_enabled" {
  description = "Let every public Google Cloud address reach the control plane."
  type        = bool
  default     = false
  nullable    = false
}

variable "inference_gateway_manifest_url" {
  description = "Where `enable_inference_gateway` fetches its manifest."
  type        = string
  default     = "https://github.com/kubernetes-sigs/gateway-api-inference-extension/releases/download/v1.0.0/manifests.yaml"
  nullable    = false
}

variable "k8s_network_names" {
  description = "Names of the Network objects: prefix, running index and postfix, for GVNIC and for RDMA networks."
  type = object({
    gvnic_prefix      = optional(string, "")
    gvnic_start_index = optional(number, 1)
    gvnic_postfix     = optional(string, "")
    rdma_prefix       = optional(string, "")
    rdma_start_index  = optional(number, 0)
    rdma_postfix      = optional(string, "")
  })
  default = {
    gvnic_prefix      = "gvnic-"
    gvnic_start_index = 1
    gvnic_postfix     = ""
    rdma_prefix       = "rdma-"
    rdma_start_index  = 0
    rdma_postfix      = ""
  }
  nullable = false
}

variable "k8s_service_account_name" {
  description = "Name of the Kubernetes service account that `configure_workload_identity_sa` creates."
  type        = string
  default     = "workload-identity-k8s-sa"
  nullable    = false
}

variable "labels" {
  description = "Google Cloud labels of the cluster and its built-in pools."
  type        = map(string)
  nullable    = false
}

variable "machine_facts" {
  description = "Facts about machine types that the built-in table lacks or has wrong: machine type to `kind` (`tpu`, `gpu` or `cpu`), `accelerator`, `count`, `vcpus` and `memory_gib`."
  type        = any
  default     = {}
  nullable    = false

  validation {
    condition     = can([for name in keys(var.machine_facts) : keys(var.machine_facts[name])])
    error_message = "machine_facts must map each machine type to its facts. For example: {tpu8-standard-4t: {kind: tpu, accelerator: tpu8, count: 4}}."
  }
}

variable "maintenance_exclusions" {
  description = "Periods without upgrades. Each has a `start_time` and an `end_time`, or `exclusion_end_time_behavior: UNTIL_END_OF_SUPPORT`, which without a `start_time` holds from the first apply."
  type = list(object({
    name                        = string
    start_time                  = optional(string)
    end_time                    = optional(string)
    exclusion_scope             = string
    exclusion_end_time_behavior = optional(string)
  }))
  default  = []
  nullable = false

  validation {
    condition = alltrue([
      for exclusion in var.maintenance_exclusions :
      (try(trimspace(exclusion.end_time), "") == "" ? exclusion.exclusion_end_time_behavior == "UNTIL_END_OF_SUPPORT" : exclusion.exclusion_end_time_behavior == null)
    ])
    error_message = "A maintenance exclusion needs exactly one end. Give it either end_time or exclusion_end_time_behavior: UNTIL_END_OF_SUPPORT."
  }

  validation {
    condition = alltrue([
      for exclusion in var.maintenance_exclusions :
      try(trimspace(exclusion.end_time), "") == "" || try(trimspace(exclusion.start_time), "") != ""
    ])
    error_message = "A maintenance exclusion with an end_time needs a start_time too."
  }

  validation {
    condition = alltrue([
      for exclusion in var.maintenance_exclusions :
      contains(["NO_UPGRADES", "NO_MINOR_UPGRADES", "NO_MINOR_OR_NODE_UPGRADES"], exclusion.exclusion_scope)
    ])
    error_message = "exclusion_scope must be NO_UPGRADES, NO_MINOR_UPGRADES or NO_MINOR_OR_NODE_UPGRADES."
  }
}

variable "maintenance_start_time" {
  description = "Start of the daily maintenance window, as `HH:MM` in UTC. With null there is no window and can be no exclusions, and GKE may do maintenance at any hour."
  type        = string
  default     = "09:00"
}

variable "master_authorized_networks" {
  description = "Address ranges that may reach the control plane. Include the one that Terraform runs from."
  type = list(object({
    cidr_block   = string
    display_name = string
  }))
  default  = []
  nullable = false

  validation {
    condition     = alltrue([for network in var.master_authorized_networks : can(cidrhost(network.cidr_block, 0))])
    error_message = "A cidr_block of master_authorized_networks is not an IP range. Write one address as 203.0.113.7/32."
  }
}

variable "master_ipv4_cidr_block" {
  description = "The /28 range of the control plane, for a cluster with private nodes."
  type        = string
  default     = "172.16.0.32/28"
  nullable    = false
}

variable "min_master_version" {
  description = "Lowest version of the control plane. Takes the place of `version_prefix`. Raising it upgrades the control plane."
  type        = string
  default     = null
}

variable "monitoring_components" {
  description = "Components whose metrics go to Cloud Monitoring."
  type        = list(string)
  default = [
    "SYSTEM_COMPONENTS",
    "POD",
    "DAEMONSET",
    "DEPLOYMENT",
    "STATEFULSET",
    "STORAGE",
    "HPA",
    "CADVISOR",
    "KUBELET",
    "JOBSET",
  ]
  nullable = false
}

variable "name_suffix" {
  description = "Last part of the cluster's name, joined to the deployment name with a hyphen."
  type        = string
  default     = ""
  nullable    = false
}

variable "namespace" {
  description = "Namespace for workloads. It is created unless Kubernetes provides it. Changing it deletes the old one with all it holds."
  type        = string
  default     = "default"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$", var.namespace))
    error_message = "The namespace is not a valid Kubernetes name. Use at most 63 lowercase letters, digits and hyphens, with a letter or digit at each end."
  }
}

variable "network_id" {
  description = "The VPC network, as `projects/P/global/networks/N`."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[^/]+$|projects/[^/]+/global/networks/[^/]+$", var.network_id))
    error_message = "network_id does not name a VPC network. Write projects/PROJECT/global/networks/NAME, or put a network module in use."
  }
}

variable "network_policy" {
  description = "Network policy enforcement for clusters without Dataplane V2, which has its own."
  type = object({
    enabled  = bool
    provider = optional(string, "PROVIDER_UNSPECIFIED")
  })
  default = {
    enabled  = false
    provider = "PROVIDER_UNSPECIFIED"
  }
  nullable = false

  validation {
    condition     = !var.network_policy.enabled || !coalesce(var.enable_dataplane_v2, var.enable_multi_networking, length(var.additional_networks) > 0)
    error_message = "Dataplane V2 enforces network policies itself. Remove network_policy."
  }
}

variable "networking_mode" {
  description = "`VPC_NATIVE`, or `ROUTES` for a routes-based cluster."
  type        = string
  default     = "VPC_NATIVE"
  nullable    = false

  validation {
    condition     = contains(["VPC_NATIVE", "ROUTES"], var.networking_mode)
    error_message = "networking_mode must be VPC_NATIVE or ROUTES."
  }
}

variable "pathways_node_pool_machine_type" {
  description = "Machine type of the Pathways pool."
  type        = string
  default     = "n4-standard-64"
  nullable    = false
}

variable "pathways_node_pool_node_count" {
  description = "Autoscaling limits of the Pathways pool, over all its zones. A new pool starts at its minimum, so 1 keeps a node warm."
  type = object({
    total_min_nodes = optional(number, 0)
    total_max_nodes = optional(number, 100)
  })
  default  = {}
  nullable = false

  validation {
    condition     = var.pathways_node_pool_node_count.total_min_nodes >= 0 && var.pathways_node_pool_node_count.total_min_nodes <= var.pathways_node_pool_node_count.total_max_nodes
    error_message = "pathways_node_pool_node_count is not a range. Keep total_min_nodes between 0 and total_max_nodes."
  }
}

variable "pathways_node_pool_zones" {
  description = "Zones of the Pathways pool, which is best in the zone of the TPUs. Unset, they are those of the system pool."
  type        = list(string)
  default     = null

  validation {
    condition     = try(length(var.pathways_node_pool_zones), 1) > 0
    error_message = "pathways_node_pool_zones is empty. List a zone, or remove it."
  }
}

variable "pods_ip_range_name" {
  description = "Secondary range of the subnet that holds pod addresses."
  type        = string
  default     = "pods"
  nullable    = false
}

variable "prefix_with_deployment_name" {
  description = "Start the cluster's name with the deployment name. If false, `name_suffix` is the whole name."
  type        = bool
  default     = true
  nullable    = false
}

variable "project_id" {
  description = "Project in which to create the cluster."
  type        = string
  nullable    = false
}

variable "region" {
  description = "Region of the cluster."
  type        = string
  nullable    = false
}

variable "release_channel" {
  description = "Release channel: `RAPID`, `REGULAR`, `STABLE`, `EXTENDED`, or `UNSPECIFIED` for none."
  type        = string
  default     = "UNSPECIFIED"
  nullable    = false

  validation {
    condition     = contains(["RAPID", "REGULAR", "STABLE", "EXTENDED", "UNSPECIFIED"], var.release_channel)
    error_message = "release_channel must be RAPID, REGULAR, STABLE, EXTENDED or UNSPECIFIED."
  }
}

# tflint-ignore: terraform_unused_declarations
variable "service_account" {
  description = "Removed: use `service_account_email` and `service_account_scopes`."
  type = object({
    email  = string
    scopes = set(string)
  })
  default = null

  validation {
    condition     = var.service_account == null
    error_message = "service_account has been removed. Use service_account_email and service_account_scopes instead."
  }
}

variable "service_account_email" {
  description = "Service account of the system, Pathways and auto-provisioned nodes. Unset, they use the default Compute Engine account."
  type        = string
  default     = null
}

variable "service_account_scopes" {
  description = "OAuth scopes of system nodes."
  type        = set(string)
  default     = ["https://www.googleapis.com/auth/cloud-platform"]
  nullable    = false
}

variable "services_ip_range_name" {
  description = "Secondary range of the subnet that holds service addresses."
  type        = string
  default     = "services"
  nullable    = false
}

variable "subnetwork_self_link" {
  description = "Self link of the subnet for the nodes."
  type        = string
  nullable    = false
}

variable "system_node_pool_disk_size_gb" {
  description = "Boot disk size of system nodes, in GB."
  type        = number
  default     = 100
  nullable    = false
}

variable "system_node_pool_disk_type" {
  description = "Boot disk type of system nodes. Unset, it is `hyperdisk-balanced` with confidential storage, and otherwise GKE chooses."
  type        = string
  default     = null
}

variable "system_node_pool_enable_secure_boot" {
  description = "Use Secure Boot on the system and Pathways pools."
  type        = bool
  default     = true
  nullable    = false
}

variable "system_node_pool_enabled" {
  description = "Create the pool that runs system pods and controllers."
  type        = bool
  default     = true
  nullable    = false
}

variable "system_node_pool_image_type" {
  description = "Node image of the system and Pathways pools."
  type        = string
  default     = "COS_CONTAINERD"
  nullable    = false
}

variable "system_node_pool_kubernetes_labels" {
  description = "Kubernetes labels of system nodes."
  type        = map(string)
  default     = null
}

variable "system_node_pool_machine_type" {
  description = "Machine type of the system pool. Unset, it is `e2-standard-4`; or `n2d-standard-4` with confidential nodes or storage; or else `n4-standard-4` with a Hyperdisk boot disk."
  type        = string
  default     = null
}

variable "system_node_pool_name" {
  description = "Name of the system pool."
  type        = string
  default     = "system"
  nullable    = false
}

variable "system_node_pool_node_count" {
  description = "Autoscaling limits of the system pool, over all its zones."
  type = object({
    total_min_nodes = number
    total_max_nodes = number
  })
  default = {
    total_min_nodes = 2
    total_max_nodes = 10
  }
  nullable = false

  validation {
    condition     = var.system_node_pool_node_count.total_min_nodes >= 0 && var.system_node_pool_node_count.total_min_nodes <= var.system_node_pool_node_count.total_max_nodes
    error_message = "system_node_pool_node_count is not a range. Keep total_min_nodes between 0 and total_max_nodes."
  }
}

variable "system_node_pool_taints" {
  description = "Taints of system nodes. The default keeps ordinary workloads off them."
  type = list(object({
    key    = string
    value  = any
    effect = string
  }))
  default = [{
    key    = "components.gke.io/gke-managed-components"
    value  = true
    effect = "NO_SCHEDULE"
  }]
  nullable = false

  validation {
    condition     = alltrue([for taint in var.system_node_pool_taints : contains(["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"], taint.effect)])
    error_message = "A taint's effect is not in GKE's spelling. Use NO_SCHEDULE, PREFER_NO_SCHEDULE or NO_EXECUTE."
  }
}

variable "system_node_pool_zones" {
  description = "Zones of the system pool, and the default for other pools. Unset, GKE chooses."
  type        = list(string)
  default     = null
}

variable "take_ownership" {
  description = "Take over the Network and GKENetworkParamSet objects if they exist already, instead of failing. They are then deleted with this module."
  type        = bool
  default     = false
  nullable    = false
}

variable "timeout_create" {
  description = "Time allowed to create the cluster and each built-in pool, such as `60m`."
  type        = string
  default     = null

  validation {
    condition     = var.timeout_create == null || (can(regex("^([0-9]+(\\.[0-9]+)?[smh])+$", var.timeout_create)) && can(regex("[1-9]", var.timeout_create)))
    error_message = "timeout_create is not a length of time above zero. Write it with a unit, like 90m or 1h30m."
  }
}

variable "timeout_delete" {
  description = "Time allowed to delete the cluster and each built-in pool, such as `60m`."
  type        = string
  default     = null

  validation {
    condition     = var.timeout_delete == null || (can(regex("^([0-9]+(\\.[0-9]+)?[smh])+$", var.timeout_delete)) && can(regex("[1-9]", var.timeout_delete)))
    error_message = "timeout_delete is not a length of time above zero. Write it with a unit, like 90m or 1h30m."
  }
}

variable "timeout_update" {
  description = "Time allowed to update the cluster and each built-in pool, such as `60m`."
  type        = string
  default     = null

  validation {
    condition     = var.timeout_update == null || (can(regex("^([0-9]+(\\.[0-9]+)?[smh])+$", var.timeout_update)) && can(regex("[1-9]", var.timeout_update)))
    error_message = "timeout_update is not a length of time above zero. Write it with a unit, like 90m or 1h30m."
  }
}

variable "upgrade_settings" {
  description = "Surge upgrade settings of the system and Pathways pools."
  type = object({
    strategy        = string
    max_surge       = optional(number)
    max_unavailable = optional(number)
  })
  default = {
    strategy        = "SURGE"
    max_surge       = 0
    max_unavailable = 1
  }
  nullable = false

  validation {
    condition     = try(var.upgrade_settings.strategy, "SURGE") == "SURGE"
    error_message = "upgrade_settings.strategy must be SURGE, the only strategy that this module configures."
  }

  validation {
    condition     = try(var.upgrade_settings.max_surge >= 0, true) && try(var.upgrade_settings.max_unavailable >= 0, true)
    error_message = "upgrade_settings has a negative number. Set max_surge and max_unavailable to 0 or more."
  }

  validation {
    condition     = try(var.upgrade_settings.max_surge > 0, false) || try(var.upgrade_settings.max_unavailable != 0, true)
    error_message = "An upgrade cannot proceed when max_surge and max_unavailable are both 0. Raise one of them in upgrade_settings."
  }
}

variable "use_dns_endpoint" {
  description = "Whether Terraform reaches the control plane by its DNS endpoint, which IAM guards instead of a list of addresses. Unset, it does when `enable_external_dns_endpoint` is on and `master_authorized_networks` is empty."
  type        = bool
  default     = null

  validation {
    condition     = var.use_dns_endpoint != true || var.enable_external_dns_endpoint
    error_message = "use_dns_endpoint needs an endpoint that takes traffic. Set enable_external_dns_endpoint: true."
  }
}

variable "version_prefix" {
  description = "Version of the control plane, such as `1.36.` or `1.36.2-`. GKE picks the newest that matches. Raising it upgrades the control plane; null leaves the choice to GKE."
  type        = string
  default     = "1.36."

  validation {
    condition     = var.version_prefix == null || can(regex("^(1\\.?|1\\.[0-9]+([.-].*)?)?$", var.version_prefix))
    error_message = "version_prefix is not the start of a GKE version. Write it in quotes, like \"1.36.\" or \"1.36.2-\"."
  }
}

variable "workload_identity_service_account_email" {
  description = "Google service account that workloads act as. Unset, it is `service_account_email`, which the system nodes use too."
  type        = string
  default     = null
}

variable "zone" {
  description = "Zone of the cluster when `cluster_availability_type` is `ZONAL`, and the zone that auto-provisioning uses."
  type        = string
  default     = null
}
