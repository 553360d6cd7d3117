variable "accelerator_topology_mode" {
  description = "Mode of the pool's workload policy, from a resource-policy module in `use`. `PROVISION_ONLY` means dynamic slicing."
  type        = string
  default     = null

  validation {
    condition     = var.accelerator_topology_mode == null ? true : contains(["AUTO_CONNECT", "PROVISION_ONLY"], var.accelerator_topology_mode)
    error_message = "accelerator_topology_mode must be AUTO_CONNECT or PROVISION_ONLY."
  }

  validation {
    condition     = var.accelerator_topology_mode != "PROVISION_ONLY" || var.reservation_affinity.consume_reservation_type == "SPECIFIC_RESERVATION"
    error_message = "PROVISION_ONLY needs a specific reservation. Name an All Capacity reservation in reservation_affinity."
  }
}

variable "additional_networks" {
  description = "Further networks to attach to each node."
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

variable "auto_repair" {
  description = "Let GKE recreate unhealthy nodes."
  type        = bool
  default     = true
  nullable    = false
}

variable "auto_upgrade" {
  description = "Let GKE upgrade the nodes. Clusters on a release channel expect true."
  type        = bool
  default     = false
  nullable    = false
}

variable "autoscaling_by_totals" {
  description = "Send a multi-host slice's limits as totals, as Cluster Toolkit does. `bpc adopt` sets it for a pool that has them so."
  type        = bool
  default     = false
  nullable    = false
}

variable "autoscaling_max_node_count" {
  description = "Most nodes in each zone of each pool. Takes the place of `autoscaling_total_max_nodes`."
  type        = number
  default     = null

  validation {
    condition     = var.autoscaling_max_node_count == null || var.autoscaling_total_max_nodes == 1000
    error_message = "GKE takes a maximum for each zone or a total, not both. Remove autoscaling_max_node_count or autoscaling_total_max_nodes."
  }
}

variable "autoscaling_min_node_count" {
  description = "Fewest nodes in each zone of each pool. Takes the place of `autoscaling_total_min_nodes`."
  type        = number
  default     = null

  validation {
    condition     = var.autoscaling_min_node_count == null || var.autoscaling_total_min_nodes == 0
    error_message = "GKE takes a minimum for each zone or a total, not both. Remove autoscaling_min_node_count or autoscaling_total_min_nodes."
  }
}

variable "autoscaling_total_max_nodes" {
  description = "Most nodes of each pool, over all its zones. Left at 1000, a multi-host TPU pool scales to exactly one slice."
  type        = number
  default     = 1000
  nullable    = false
}

variable "autoscaling_total_min_nodes" {
  description = "Fewest nodes of each pool, over all its zones."
  type        = number
  default     = 0
  nullable    = false
}

variable "best_effort_provisioning" {
  description = "Let creation succeed with as few as `min_provision_nodes`, and have GKE add the rest as machines come free. Later edits change nothing. Needs Google provider 8.7."
  type = object({
    enabled             = optional(bool, true)
    min_provision_nodes = optional(number)
  })
  default  = { enabled = false }
  nullable = false

  validation {
    condition     = var.best_effort_provisioning.min_provision_nodes == null || can(regex("^[0-9]+$", var.best_effort_provisioning.min_provision_nodes))
    error_message = "best_effort_provisioning.min_provision_nodes must be a whole number, 0 or more."
  }

  validation {
    condition     = !var.best_effort_provisioning.enabled || coalesce(var.best_effort_provisioning.min_provision_nodes, 0) <= coalesce(var.static_node_count, var.initial_node_count, 0)
    error_message = "best_effort_provisioning.min_provision_nodes is more than the pool starts with. Keep it within static_node_count or initial_node_count."
  }

  validation {
    condition     = !var.best_effort_provisioning.enabled || (var.placement_policy.type == null && var.placement_policy.name == null)
    error_message = "Best-effort provisioning cannot be combined with a placement or workload policy. Remove one or the other."
  }
}

variable "boot_disk_kms_key" {
  description = "Cloud KMS key that encrypts boot disks."
  type        = string
  default     = null
}

variable "capacity_label" {
  description = "Label the nodes with `blueprint-compiler/capacity`. `bpc adopt` turns it off, so as not to write to a running pool."
  type        = bool
  default     = true
  nullable    = false
}

variable "cluster_id" {
  description = "The cluster, as `projects/P/locations/L/clusters/N`."
  type        = string
  nullable    = false
}

# tflint-ignore: terraform_unused_declarations
variable "compact_placement" {
  description = "Removed: use `placement_policy: {type: COMPACT}`."
  type        = bool
  default     = null

  validation {
    condition     = var.compact_placement == null
    error_message = "compact_placement has been removed. Use placement_policy: {type: COMPACT} instead."
  }
}

variable "confidential_instance_type" {
  description = "Technology of confidential nodes: `SEV`, `SEV_SNP` or `TDX`."
  type        = string
  default     = null
}

variable "dataplane_v2_enabled" {
  description = "Whether the cluster uses Dataplane V2, from the cluster in `use`."
  type        = bool
  default     = false
  nullable    = false
}

variable "delete_idle_slices" {
  description = "Before a `PROVISION_ONLY` pool is deleted or replaced, delete the cluster's Slices that no Kueue workload uses and that lack the label `blueprint-compiler/keep`. bpc turns it on where the blueprint installs the slice controller."
  type        = bool
  default     = false
  nullable    = false
}

variable "delete_idle_slices_image" {
  description = "The image that `delete_idle_slices` runs in the cluster. Its entry point is kubectl."
  type        = string
  default     = "registry.k8s.io/kubectl:v1.35.0"
  nullable    = false
}

variable "disk_size_gb" {
  description = "Boot disk size, in GB."
  type        = number
  default     = 100
  nullable    = false
}

variable "disk_storage_pool" {
  description = "Hyperdisk Storage Pool that holds the boot disks, as `projects/P/zones/Z/storagePools/N`."
  type        = string
  default     = null
}

variable "disk_type" {
  description = "Boot disk type. Unset, it is `hyperdisk-balanced` on machines that need Hyperdisk, and GKE's choice on others."
  type        = string
  default     = null
}

variable "dranet_allocation_mode" {
  description = "Allocation mode of the DRANET claim template: `All` or `ExactCount`."
  type        = string
  default     = "All"
  nullable    = false

  validation {
    condition     = contains(["All", "ExactCount"], var.dranet_allocation_mode)
    error_message = "dranet_allocation_mode must be All or ExactCount."
  }
}

variable "dranet_claim_template_name" {
  description = "Name of the DRANET claim template. Unset, it is `default-rdma`, `default-netdev`, or `default-dranet-` and the device class."
  type        = string
  default     = null
}

variable "dranet_device_class_name" {
  description = "Device class that the DRANET claim template requests. Unset, it is `mrdma.google.com` on A3 Ultra, A4 and A4X, and `netdev.google.com` on others."
  type        = string
  default     = null
}

variable "dranet_device_count" {
  description = "Devices that a claim takes when `dranet_allocation_mode` is `ExactCount`. Unset, it takes one."
  type        = number
  default     = null

  validation {
    condition     = var.dranet_device_count == null || can(regex("^[1-9][0-9]*$", var.dranet_device_count))
    error_message = "dranet_device_count must be a whole number, 1 or more."
  }

  validation {
    condition     = var.dranet_device_count == null || var.dranet_allocation_mode == "ExactCount"
    error_message = "A claim for all devices has no count. Set dranet_allocation_mode: ExactCount, or remove dranet_device_count."
  }
}

variable "enable_confidential_nodes" {
  description = "Run the nodes as Confidential VMs."
  type        = bool
  default     = false
  nullable    = false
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
}

variable "enable_dranet" {
  description = "Hand accelerator NICs to pods through DRANET. Null turns it on if the machine supports it, the cluster has Dataplane V2 and there are no `additional_networks`."
  type        = bool
  default     = false
}

variable "enable_flex_start" {
  description = "Get nodes through Dynamic Workload Scheduler flex-start."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.enable_flex_start || var.reservation_affinity.consume_reservation_type == "NO_RESERVATION"
    error_message = "Flex-start cannot use a reservation. Remove enable_flex_start or reservation_affinity."
  }

  validation {
    condition     = !var.enable_flex_start || !var.auto_repair
    error_message = "Flex-start nodes cannot be repaired. Set auto_repair: false."
  }

  validation {
    condition     = !var.enable_flex_start || var.static_node_count == null
    error_message = "A flex-start pool scales up from zero. Remove static_node_count and set an autoscaling maximum."
  }
}

variable "enable_gcfs" {
  description = "Stream container images. If false, the cluster's default applies."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_numa_aware_scheduling" {
  description = "Have the kubelet align the CPUs, memory and devices of a pod on NUMA nodes."
  type        = bool
  default     = false
  nullable    = false
}

variable "enable_private_nodes" {
  description = "Give nodes internal addresses only."
  type        = bool
  default     = true
  nullable    = false
}

variable "enable_queued_provisioning" {
  description = "Get all nodes of a job at once, through a ProvisioningRequest."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.enable_queued_provisioning || var.reservation_affinity.consume_reservation_type == "NO_RESERVATION"
    error_message = "Queued provisioning cannot use a reservation. Remove enable_queued_provisioning or reservation_affinity."
  }

  validation {
    condition     = !var.enable_queued_provisioning || var.autoscaling_total_min_nodes == 0
    error_message = "A queued pool scales up from zero. Set autoscaling_total_min_nodes: 0."
  }
}

variable "enable_secure_boot" {
  description = "Use Secure Boot. Unsigned kernel modules need false."
  type        = bool
  default     = true
  nullable    = false
}

variable "first_pool_name" {
  description = "The whole name of the first pool, which it keeps however many there are. A change replaces that pool."
  type        = string
  default     = null

  validation {
    condition     = var.first_pool_name == null || can(regex("^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$", var.first_pool_name))
    error_message = "first_pool_name must have at most 40 lowercase letters, digits and hyphens, start with a letter and not end in a hyphen."
  }
}

variable "gke_version" {
  description = "Version of the nodes when the pool is created, usually the cluster's. Later changes do not upgrade them."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^([^.]+|1\\.[0-9]+(\\.[0-9]+(-gke\\.[0-9]+)?)?)$", var.gke_version))
    error_message = "gke_version is not a GKE version. Write it like 1.36.0-gke.3712000, or put the cluster in use."
  }
}

variable "gpu_direct_manifests_url" {
  description = "Where the GPUDirect manifests are fetched from. `/<commit>/<path>` is appended."
  type        = string
  default     = "https://raw.githubusercontent.com/GoogleCloudPlatform/container-engine-accelerators"
  nullable    = false
}

variable "guest_accelerator" {
  description = "GPUs of each node, with their driver, partitioning and sharing. A missing type or count is the machine's own."
  type = list(object({
    type  = optional(string)
    count = optional(number, 0)
    gpu_driver_installation_config = optional(object({
      gpu_driver_version = string
      }), {
      gpu_driver_version = "DEFAULT"
    })
    gpu_partition_size = optional(string)
    gpu_sharing_config = optional(object({
      gpu_sharing_strategy       = string
      max_shared_clients_per_gpu = number
    }))
  }))
  default  = []
  nullable = false

  validation {
    condition     = alltrue([for gpu in var.guest_accelerator : gpu.count >= 0])
    error_message = "A guest_accelerator count is negative. Give the GPUs of one node, or leave it out to use the machine's own."
  }
}

variable "host_maintenance_interval" {
  description = "How often hosts get maintenance: `PERIODIC` or `AS_NEEDED`. Needs the google-beta provider."
  type        = string
  default     = ""
  nullable    = false

  validation {
    condition     = contains(["", "PERIODIC", "AS_NEEDED"], var.host_maintenance_interval)
    error_message = "host_maintenance_interval must be PERIODIC, AS_NEEDED or empty."
  }
}

variable "ignore_node_count_changes" {
  description = "Keep a resize that was made outside Terraform. An edit to `static_node_count` still resizes the pool. Needs Google provider 7.38."
  type        = bool
  default     = false
  nullable    = false
}

variable "image_type" {
  description = "Node image."
  type        = string
  default     = "COS_CONTAINERD"
  nullable    = false
}

variable "initial_node_count" {
  description = "Nodes in each zone when an autoscaled pool is created. Later edits change nothing."
  type        = number
  default     = null

  validation {
    condition     = var.static_node_count == null || coalesce(var.initial_node_count, 0) == 0
    error_message = "initial_node_count is for autoscaled pools. Remove it, or remove static_node_count."
  }

  validation {
    condition     = var.initial_node_count == null || var.initial_node_count == 0 || try(var.initial_node_count >= var.autoscaling_total_min_nodes && var.initial_node_count <= var.autoscaling_total_max_nodes, false)
    error_message = "initial_node_count is outside the autoscaling limits. Keep it between autoscaling_total_min_nodes and autoscaling_total_max_nodes."
  }
}

variable "install_dranet_template" {
  description = "With DRANET, create the claim template. Pools that ask for the same one share it, so turn this off only if something else creates it."
  type        = bool
  default     = true
  nullable    = false
}

variable "install_gpu_direct_manifests" {
  description = "On `a3-highgpu-8g`, `a3-edgegpu-8g` and `a3-megagpu-8g`, install the GPUDirect NCCL plugin and the device injector."
  type        = bool
  default     = true
  nullable    = false
}

variable "internal_ghpc_module_id" {
  description = "Id of this module in the blueprint. The compiler sets it."
  type        = string
  nullable    = false
}

variable "is_reservation_active" {
  description = "Set to false for a future reservation that has not started. The pool must then start empty."
  type        = bool
  default     = true
  nullable    = false

  validation {
    condition = var.is_reservation_active || alltrue([
      for nodes in [var.static_node_count, var.initial_node_count, var.autoscaling_min_node_count, var.autoscaling_max_node_count] : coalesce(nodes, 0) == 0
    ])
    error_message = "A reservation that has not started cannot supply nodes. Until it starts, set static_node_count to 0 and leave out initial_node_count and the limits for each zone."
  }
}

variable "kubernetes_labels" {
  description = "Kubernetes labels of the nodes."
  type        = map(string)
  default     = null
}

variable "labels" {
  description = "Google Cloud labels of the nodes."
  type        = map(string)
  nullable    = false
}

variable "linux_node_config" {
  description = "Kernel settings and huge pages. A `sysctls` map replaces the default one."
  type = object({
    sysctls = optional(map(string), {
      "net.ipv4.tcp_rmem" = "4096 87380 16777216"
      "net.ipv4.tcp_wmem" = "4096 16384 16777216"
    })
    hugepages_config = optional(object({
      hugepage_size_2m = optional(number)
      hugepage_size_1g = optional(number)
    }))
  })
  default  = {}
  nullable = false
}

variable "local_ssd_count_ephemeral_storage" {
  description = "Local SSDs that back `emptyDir` volumes and images. With neither count set, it is the number that comes with the machine. A change replaces the pool."
  type        = number
  default     = null
}

variable "local_ssd_count_nvme_block" {
  description = "Local SSDs to attach as raw block devices. A change replaces the pool."
  type        = number
  default     = null

  validation {
    condition     = coalesce(var.local_ssd_count_nvme_block, 0) <= 0 || coalesce(var.local_ssd_count_ephemeral_storage, 0) <= 0
    error_message = "Local SSDs are either ephemeral storage or block devices. Keep one of the two counts."
  }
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

variable "machine_type" {
  description = "Machine type of the nodes."
  type        = string
  default     = "c2-standard-60"
  nullable    = false
}

variable "max_pods_per_node" {
  description = "Limit of pods on a node. Unset, it is the cluster's default."
  type        = number
  default     = null

  validation {
    condition     = var.max_pods_per_node == null || var.networking_mode != "ROUTES"
    error_message = "max_pods_per_node needs a VPC-native cluster. Remove it."
  }
}

variable "max_run_duration" {
  description = "Seconds after which a node is deleted."
  type        = number
  default     = null
}

variable "name" {
  description = "Name of the pool. Unset, it is `<machine_type>-<module id>`. A change replaces the pool."
  type        = string
  default     = null

  validation {
    condition     = var.name == null || can(regex("^[a-z]([-a-z0-9]{0,34}[a-z0-9])?$", var.name))
    error_message = "The pool name is not valid. Use at most 36 lowercase letters, digits and hyphens, starting with a letter and not ending in a hyphen."
  }
}

variable "namespace" {
  description = "Namespace of the DRANET claim template, from the cluster in `use`."
  type        = string
  default     = "default"
  nullable    = false
}

variable "networking_mode" {
  description = "Whether the cluster is `VPC_NATIVE` or uses `ROUTES`, from the cluster in `use`."
  type        = string
  default     = "VPC_NATIVE"
  nullable    = false
}

variable "node_image_config" {
  description = "The node image of a pool whose `image_type` is `CUSTOM_CONTAINERD`, and the project that holds it. Needs Google provider 7.41."
  type = object({
    image         = optional(string)
    image_project = optional(string)
  })
  default  = {}
  nullable = false

  validation {
    condition     = upper(var.image_type) != "CUSTOM_CONTAINERD" || can(coalesce(var.node_image_config.image))
    error_message = "CUSTOM_CONTAINERD needs an image. Set node_image_config.image, or choose another image_type."
  }

  validation {
    condition     = upper(var.image_type) == "CUSTOM_CONTAINERD" || !can(coalesce(var.node_image_config.image, var.node_image_config.image_project))
    error_message = "GKE uses node_image_config only for a custom image. Set image_type: CUSTOM_CONTAINERD, or remove node_image_config."
  }
}

variable "num_node_pools" {
  description = "Number of identical pools; unset means one, or one for each of `reservation_subblocks`. Once set, even to 1, names end in `-0`, `-1` and so on, so that raising it keeps the existing pools."
  type        = number
  default     = null

  validation {
    condition     = var.num_node_pools == null || can(regex("^[0-9]+$", var.num_node_pools))
    error_message = "num_node_pools must be a whole number, 0 or more."
  }
}

variable "num_slices" {
  description = "Number of TPU slices, each a pool of its own. Works like `num_node_pools`."
  type        = number
  default     = null

  validation {
    condition     = var.num_slices == null || can(regex("^[0-9]+$", var.num_slices))
    error_message = "num_slices must be a whole number, 0 or more."
  }

  validation {
    condition     = var.num_slices != 0 || var.num_node_pools != 0
    error_message = "num_slices and num_node_pools are both 0. To have no pools, remove the module."
  }

  validation {
    condition     = coalesce(var.num_slices, 1) <= 1 || coalesce(var.num_node_pools, 1) <= 1
    error_message = "num_slices and num_node_pools both count the pools. Keep one of them."
  }
}

variable "placement_policy" {
  description = "Compact placement: `type: COMPACT`, with the `name` of a resource policy or a `tpu_topology`. Usually comes from a resource-policy module in `use`."
  type = object({
    type         = string
    name         = optional(string)
    tpu_topology = optional(string)
  })
  default = {
    type         = null
    name         = null
    tpu_topology = null
  }
  nullable = false

  validation {
    condition     = var.placement_policy.type == null || var.placement_policy.type == "COMPACT"
    error_message = "placement_policy.type must be COMPACT, the only placement that GKE has."
  }

  validation {
    condition     = var.placement_policy.type != "COMPACT" || try(length(var.zones), 0) == 1
    error_message = "Compact placement needs exactly one zone. Set zones to a list of one."
  }

  validation {
    condition     = var.placement_policy.tpu_topology == null || can(regex("^[1-9][0-9]*(x[1-9][0-9]*){1,2}$", var.placement_policy.tpu_topology))
    error_message = "The topology is not two or three positive numbers joined by x. Write it like 4x4 or 4x4x8."
  }
}

variable "project_id" {
  description = "Project of the cluster."
  type        = string
  nullable    = false
}

variable "reservation_affinity" {
  description = "Reservations to draw on. `SPECIFIC_RESERVATION` takes one entry, whose `name` is a name or a `projects/P/reservations/R` path, optionally followed by `/reservationBlocks/B` and `/reservationSubBlocks/S`. `project` is the owner of a shared reservation. `reservation_subblocks` gives each pool a sub-block of its own, and `pin_to_subblocks` insists on that."
  type = object({
    consume_reservation_type = string
    specific_reservations = optional(list(object({
      name                  = string
      project               = optional(string)
      pin_to_subblocks      = optional(bool, false)
      reservation_subblocks = optional(map(string), {})
    })), [])
  })
  default = {
    consume_reservation_type = "NO_RESERVATION"
    specific_reservations    = []
  }
  nullable = false

  validation {
    condition     = contains(["NO_RESERVATION", "ANY_RESERVATION", "SPECIFIC_RESERVATION"], var.reservation_affinity.consume_reservation_type)
    error_message = "consume_reservation_type must be NO_RESERVATION, ANY_RESERVATION or SPECIFIC_RESERVATION."
  }

  validation {
    condition     = try(length(var.reservation_affinity.specific_reservations), 0) == (var.reservation_affinity.consume_reservation_type == "SPECIFIC_RESERVATION" ? 1 : 0)
    error_message = "SPECIFIC_RESERVATION takes exactly one entry in specific_reservations, and the other types take none. Correct the type or the list."
  }

  validation {
    condition     = var.reservation_affinity.consume_reservation_type != "SPECIFIC_RESERVATION" || try(length(var.zones), 0) > 0 || !(var.is_reservation_active || can(regex("/reservationBlocks/", var.reservation_affinity.specific_reservations[0].name)))
    error_message = "A reservation belongs to one zone, and this pool names none. Set zones to the reservation's zone."
  }

  validation {
    condition     = alltrue([for entry in var.reservation_affinity.specific_reservations : !entry.pin_to_subblocks || length(entry.reservation_subblocks) > 0])
    error_message = "pin_to_subblocks is on, and reservation_subblocks is empty. Run bpc preflight, which proposes free sub-blocks."
  }

  validation {
    condition = alltrue([
      for entry in var.reservation_affinity.specific_reservations :
      alltrue([for key in keys(entry.reservation_subblocks) : can(regex("^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", key))])
    ])
    error_message = "A key of reservation_subblocks ends the name of a pool. Use lowercase letters, digits and inner hyphens."
  }

  validation {
    condition = alltrue([
      for entry in var.reservation_affinity.specific_reservations : alltrue([
        for path in values(entry.reservation_subblocks) :
        try(regex("^([^/]+)/reservationBlocks/[^/]+/reservationSubBlocks/[^/]+$", path)[0] == entry.name, false)
      ])
    ])
    error_message = "A value of reservation_subblocks is not a sub-block of the reservation. Write NAME/reservationBlocks/BLOCK/reservationSubBlocks/SUB_BLOCK, and give the reservation's bare NAME as name."
  }

  validation {
    condition = alltrue([
      for entry in var.reservation_affinity.specific_reservations :
      length(distinct(values(entry.reservation_subblocks))) == length(entry.reservation_subblocks)
    ])
    error_message = "reservation_subblocks names a sub-block twice. Give each pool its own."
  }
}

variable "run_workload_script" {
  description = "On GPUDirect machines, offer a sample NCCL test through the outputs `instructions` and `sample_workload_url`. Nothing is run."
  type        = bool
  default     = true
  nullable    = false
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
  description = "Service account of the nodes. Unset, they use the default Compute Engine account."
  type        = string
  default     = null
}

variable "service_account_scopes" {
  description = "OAuth scopes of the nodes."
  type        = set(string)
  default     = ["https://www.googleapis.com/auth/cloud-platform"]
  nullable    = false
}

variable "single_host_placement" {
  description = "Send `placement_policy` for a single-host TPU pool too, as Cluster Toolkit does. A change replaces the pool."
  type        = bool
  default     = false
  nullable    = false
}

variable "spot" {
  description = "Use Spot VMs."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.spot || var.reservation_affinity.consume_reservation_type == "NO_RESERVATION"
    error_message = "Spot VMs cannot use a reservation. Remove spot or reservation_affinity."
  }

  validation {
    condition     = !var.spot || !(var.enable_flex_start || var.enable_queued_provisioning)
    error_message = "Spot VMs cannot come through flex-start or queued provisioning. Choose one way to get capacity."
  }
}

variable "static_node_count" {
  description = "Fixed number of nodes in each zone of each pool; turns autoscaling off. The compiler derives it from a TPU topology."
  type        = number
  default     = null

  validation {
    condition     = var.static_node_count == null || can(regex("^[0-9]+$", var.static_node_count))
    error_message = "static_node_count must be a whole number, 0 or more."
  }

  validation {
    condition     = var.static_node_count == null || (var.autoscaling_total_min_nodes == 0 && var.autoscaling_total_max_nodes == 1000)
    error_message = "static_node_count turns autoscaling off. Remove it, or remove autoscaling_total_min_nodes and autoscaling_total_max_nodes."
  }
}

variable "taints" {
  description = "Taints of the nodes. GPU and TPU nodes also get their accelerator's taint."
  type = list(object({
    key    = string
    value  = any
    effect = string
  }))
  default  = []
  nullable = false

  validation {
    condition     = alltrue([for taint in var.taints : contains(["NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"], taint.effect)])
    error_message = "A taint's effect is not in GKE's spelling. Use NO_SCHEDULE, PREFER_NO_SCHEDULE or NO_EXECUTE."
  }
}

variable "threads_per_core" {
  description = "1 turns simultaneous multithreading off, 2 turns it on, and null leaves it to the machine. 0 turns it off on types named by their vCPU count, such as `n2-standard-8`."
  type        = number
  default     = 0

  validation {
    condition     = contains([0, 1, 2], coalesce(var.threads_per_core, 0))
    error_message = "threads_per_core must be 0, 1, 2 or null."
  }
}

variable "timeout_create" {
  description = "Time allowed to create each pool, such as `60m`."
  type        = string
  default     = null
}

variable "timeout_delete" {
  description = "Time allowed to delete each pool, such as `60m`."
  type        = string
  default     = null

  validation {
    condition     = var.timeout_delete == null || (can(regex("^([0-9]+[smh])+$", var.timeout_delete)) && can(regex("[1-9]", var.timeout_delete)))
    error_message = "timeout_delete is not a length of time above zero. Write it like 90m or 1h30m."
  }
}

variable "timeout_update" {
  description = "Time allowed to update each pool, such as `60m`."
  type        = string
  default     = null
}

# tflint-ignore: terraform_unused_declarations
variable "total_max_nodes" {
  description = "Removed: use `autoscaling_total_max_nodes`."
  type        = number
  default     = null

  validation {
    condition     = var.total_max_nodes == null
    error_message = "total_max_nodes has been removed. Use autoscaling_total_max_nodes instead."
  }
}

# tflint-ignore: terraform_unused_declarations
variable "total_min_nodes" {
  description = "Removed: use `autoscaling_total_min_nodes`."
  type        = number
  default     = null

  validation {
    condition     = var.total_min_nodes == null
    error_message = "total_min_nodes has been removed. Use autoscaling_total_min_nodes instead."
  }
}

variable "upgrade_settings" {
  description = "Surge upgrade settings. By default no node is added and one is down at a time, or a whole cube of 16 with dynamic slicing."
  type = object({
    strategy        = string
    max_surge       = optional(number)
    max_unavailable = optional(number)
  })
  default = null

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

variable "zones" {
  description = "Zones of the nodes. Unset, the pool uses all of the cluster's zones."
  type        = list(string)
  default     = null
}
