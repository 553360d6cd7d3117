locals {
  base_name = coalesce(var.name, "${var.machine_type}-${replace(lower(var.internal_ghpc_module_id), "/[^a-z0-9-]/", "")}")
  counted   = max(coalesce(var.num_node_pools, 1), coalesce(var.num_slices, 1))
  numbered  = var.num_node_pools != null || var.num_slices != null

  # A pool's key is that of its sub-block, or else its position. It never holds the pool's name, so that a renamed
  # pool is destroyed before its successor asks for the same reserved machines.
  keys   = local.pinned ? keys(local.sub_blocks) : [for index in range(local.counted) : tostring(index)]
  copies = length(local.keys)
  names = [
    for key in local.keys :
    key == "0" && var.first_pool_name != null ? var.first_pool_name : local.pinned || local.numbered ? "${local.base_name}-${key}" : local.base_name
  ]

  # The compiler reads this to decide whether beta_override.tf is needed.
  # tflint-ignore: terraform_unused_declarations
  uses_beta = var.host_maintenance_interval != ""
}

# GKE cannot change these on a running pool, and the pool's own arguments for them are ignored below.
# Any change to this value replaces every pool, so nothing may be added to it.
resource "terraform_data" "shape" {
  input = "topology=${local.multi_host ? local.tpu_topology : "none"} block_ssds=${local.block_ssds} ephemeral_ssds=${local.ephemeral_ssds}"
}

resource "google_container_node_pool" "this" {
  for_each = zipmap(local.keys, local.names)

  project            = var.project_id
  cluster            = var.cluster_id
  name               = each.value
  node_locations     = var.zones
  version            = var.gke_version
  node_count         = var.static_node_count
  initial_node_count = var.static_node_count == null ? var.initial_node_count : null
  max_pods_per_node  = var.max_pods_per_node

  # Needs provider 7.38.0 if var.ignore_node_count_changes
  ignore_node_count_changes = var.ignore_node_count_changes

  # Needs provider 8.7.0 if var.best_effort_provisioning.enabled
  dynamic "best_effort_provisioning" {
    for_each = var.best_effort_provisioning.enabled ? [1] : []
    content {
      enabled             = true
      min_provision_nodes = var.best_effort_provisioning.min_provision_nodes
    }
  }

  dynamic "autoscaling" {
    for_each = var.static_node_count == null ? [1] : []
    content {
      location_policy      = "ANY"
      min_node_count       = local.limits_per_zone ? local.min_nodes : null
      max_node_count       = local.limits_per_zone ? local.max_nodes : null
      total_min_node_count = local.limits_per_zone ? null : local.min_nodes
      total_max_node_count = local.limits_per_zone ? null : local.max_nodes
    }
  }

  management {
    auto_repair  = var.auto_repair
    auto_upgrade = var.auto_upgrade
  }

  upgrade_settings {
    strategy        = "SURGE"
    max_surge       = try(coalesce(var.upgrade_settings.max_surge), 0)
    max_unavailable = try(coalesce(var.upgrade_settings.max_unavailable), var.accelerator_topology_mode == "PROVISION_ONLY" ? 16 : 1)
  }

  dynamic "placement_policy" {
    for_each = local.has_placement ? [1] : []
    content {
      type         = "COMPACT"
      policy_name  = var.placement_policy.name
      tpu_topology = local.tpu_topology
    }
  }

  dynamic "queued_provisioning" {
    for_each = var.enable_queued_provisioning ? [1] : []
    content {
      enabled = true
    }
  }

  network_config {
    enable_private_nodes        = var.enable_private_nodes
    accelerator_network_profile = local.dranet ? "auto" : null

    dynamic "additional_node_network_configs" {
      for_each = var.additional_networks
      iterator = nic
      content {
        network    = nic.value.network
        subnetwork = nic.value.subnetwork
      }
    }
  }

  node_config {
    machine_type                = var.machine_type
    image_type                  = var.image_type
    disk_size_gb                = var.disk_size_gb
    disk_type                   = local.disk_type
    storage_pools               = var.disk_storage_pool == null ? null : [var.disk_storage_pool]
    boot_disk_kms_key           = var.boot_disk_kms_key
    enable_confidential_storage = var.enable_confidential_storage
    service_account             = var.service_account_email
    oauth_scopes                = var.service_account_scopes
    labels                      = local.node_labels
    resource_labels             = merge(var.labels, { ghpc_module = "gke-node-pool", ghpc_role = "compute" })
    metadata                    = { disable-legacy-endpoints = "true" }
    spot                        = var.spot
    flex_start                  = var.enable_flex_start
    max_run_duration            = var.max_run_duration == null ? null : "${var.max_run_duration}s"

    reservation_affinity {
      consume_reservation_type = var.reservation_affinity.consume_reservation_type
      key                      = local.reservation == null ? null : "compute.googleapis.com/reservation-name"
      values                   = local.reservation == null ? null : ["${local.reservation_home}/${local.pinned ? local.sub_blocks[each.key] : local.reservation_path}"]
    }

    # Needs provider 7.41.0 if upper(var.image_type) == "CUSTOM_CONTAINERD"
    dynamic "node_image_config" {
      for_each = upper(var.image_type) == "CUSTOM_CONTAINERD" ? [1] : []
      content {
        image         = var.node_image_config.image
        image_project = var.node_image_config.image_project
      }
    }

    dynamic "taint" {
      for_each = local.taints
      content {
        key    = taint.value.key
        value  = taint.value.value
        effect = taint.value.effect
      }
    }

    dynamic "guest_accelerator" {
      for_each = local.gpus
      iterator = gpu
      content {
        type               = gpu.value.type
        count              = gpu.value.count
        gpu_partition_size = gpu.value.gpu_partition_size

        gpu_driver_installation_config {
          gpu_driver_version = gpu.value.gpu_driver_installation_config.gpu_driver_version
        }

        dynamic "gpu_sharing_config" {
          for_each = gpu.value.gpu_sharing_config[*]
          content {
            gpu_sharing_strategy       = gpu_sharing_config.value.gpu_sharing_strategy
            max_shared_clients_per_gpu = gpu_sharing_config.value.max_shared_clients_per_gpu
          }
        }
      }
    }

    dynamic "ephemeral_storage_local_ssd_config" {
      for_each = local.ephemeral_ssds > 0 ? [1] : []
      content {
        local_ssd_count = local.ephemeral_ssds
      }
    }

    dynamic "local_nvme_ssd_block_config" {
      for_each = local.block_ssds > 0 ? [1] : []
      content {
        local_ssd_count = local.block_ssds
      }
    }

    dynamic "advanced_machine_features" {
      for_each = local.threads_per_core[*]
      content {
        threads_per_core = advanced_machine_features.value
      }
    }

    dynamic "confidential_nodes" {
      for_each = var.enable_confidential_nodes ? [1] : []
      content {
        enabled                    = true
        confidential_instance_type = var.confidential_instance_type
      }
    }

    dynamic "gcfs_config" {
      for_each = var.enable_gcfs ? [1] : []
      content {
        enabled = true
      }
    }

    dynamic "host_maintenance_policy" {
      for_each = compact([var.host_maintenance_interval])
      content {
        maintenance_interval = host_maintenance_policy.value
      }
    }

    dynamic "kubelet_config" {
      for_each = var.enable_numa_aware_scheduling ? [1] : []
      content {
        cpu_manager_policy = "static"

        memory_manager {
          policy = "Static"
        }

        topology_manager {
          policy = "restricted"
        }
      }
    }

    linux_node_config {
      sysctls = var.linux_node_config.sysctls

      dynamic "hugepages_config" {
        for_each = var.linux_node_config.hugepages_config[*]
        content {
          hugepage_size_1g = hugepages_config.value.hugepage_size_1g
          hugepage_size_2m = hugepages_config.value.hugepage_size_2m
        }
      }
    }

    gvnic {
      enabled = upper(var.image_type) == "COS_CONTAINERD"
    }

    shielded_instance_config {
      enable_secure_boot          = var.enable_secure_boot
      enable_integrity_monitoring = true
    }

    workload_metadata_config {
      mode = "GKE_METADATA"
    }
  }

  timeouts {
    create = var.timeout_create
    update = var.timeout_update
    delete = var.timeout_delete
  }

  lifecycle {
    replace_triggered_by = [terraform_data.shape]

    ignore_changes = [
      # These count at creation only. Following the control plane's version would restart every node.
      version,
      initial_node_count,

      # Needs provider 8.7.0 if var.best_effort_provisioning.enabled
      best_effort_provisioning,

      # GKE reports these differently from how they were sent: it drops the type of a named policy, and fills in
      # the topology and a machine's bundled SSDs. Each difference would roll or replace the nodes on every apply.
      placement_policy[0].type,
      placement_policy[0].tpu_topology,
      node_config[0].ephemeral_storage_local_ssd_config,
      node_config[0].local_nvme_ssd_block_config,

      # GKE adds these labels to DRANET pools and reserved TPU pools, and every plan would take them off again.
      node_config[0].labels["gke.networks.io/accelerator-network-profile"],
      node_config[0].labels["cloud.google.com/protection-tier"],
    ]

    precondition {
      condition     = alltrue([for name in local.names : length(name) <= 40])
      error_message = "GKE allows 40 characters in a pool's name, which \"${local.base_name}\" and any number or key after it exceed. Set a shorter name."
    }

    precondition {
      condition     = local.min_nodes >= 0 && local.min_nodes <= local.max_nodes
      error_message = "The autoscaling limits are not a range: from ${local.min_nodes} to ${local.max_nodes}. Keep the minimum between 0 and the maximum."
    }

    precondition {
      condition     = local.slice_hosts == floor(local.slice_hosts)
      error_message = "The topology does not fill whole machines of type ${var.machine_type}. Choose one whose chips are a multiple of ${local.machine.count}."
    }

    precondition {
      condition     = local.reservation == null || local.reservation_parts != null
      error_message = "The reservation name cannot be read. Write NAME or projects/PROJECT/reservations/NAME, optionally followed by /reservationBlocks/BLOCK and /reservationSubBlocks/SUB_BLOCK."
    }

    precondition {
      condition     = length(local.reservation_owners) <= 1
      error_message = "The reservation names two different projects, one in its path and one in project. Remove project."
    }

    precondition {
      condition     = !local.pinned || !local.numbered || length(local.sub_blocks) == local.counted
      error_message = "There are ${local.counted} pools and ${length(local.sub_blocks)} entries in reservation_subblocks. Give each pool one; bpc preflight proposes free sub-blocks."
    }

    precondition {
      condition     = !var.best_effort_provisioning.enabled || !local.is_tpu
      error_message = "Best-effort provisioning is not offered for TPUs. Remove best_effort_provisioning."
    }

    precondition {
      condition     = !var.enable_flex_start || var.placement_policy.type == null || local.is_tpu || can(regex("^(a3-ultragpu|a4|h4d)-", var.machine_type))
      error_message = "Flex-start allows compact placement only on TPU, A3 Ultra, A4 and H4D machines. Remove the placement policy."
    }

    precondition {
      condition     = !var.enable_queued_provisioning || var.placement_policy.type == null || local.is_tpu
      error_message = "Queued provisioning allows compact placement only on TPUs. Remove the placement policy."
    }

    precondition {
      condition     = alltrue([for gpu in local.gpus : gpu.type != null])
      error_message = "${var.machine_type} has no GPUs of its own to take a type from. Set type in guest_accelerator."
    }

    precondition {
      condition     = !var.enable_confidential_storage || can(regex("^hyperdisk", local.disk_type))
      error_message = "Confidential storage needs a Hyperdisk boot disk. Set disk_type: hyperdisk-balanced."
    }

    precondition {
      condition     = var.disk_storage_pool == null || can(regex("^hyperdisk", local.disk_type))
      error_message = "A storage pool holds only Hyperdisk. Set disk_type: hyperdisk-balanced, or remove disk_storage_pool."
    }

    precondition {
      condition     = !can(regex("^hyperdisk", local.disk_type)) || (local.disk_type == "hyperdisk-balanced" && var.disk_size_gb >= 4)
      error_message = "A Hyperdisk boot disk is of type hyperdisk-balanced, and has 4 GB or more. Correct disk_type or disk_size_gb."
    }

    precondition {
      condition     = var.enable_dranet != null || !local.dranet || !module.hardware.too_old_for.dranet
      error_message = "DRANET needs GKE ${module.hardware.floors.dranet} or later. Upgrade the cluster, or set enable_dranet: false."
    }
  }
}
