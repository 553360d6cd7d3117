locals {
  cluster_reference = var.cluster_reference_type == "NAME" ? google_container_cluster.this.name : google_container_cluster.this.id
  capacity_label    = var.capacity_label ? { "blueprint-compiler/capacity" = "on-demand" } : {}
  gvnic             = upper(var.system_node_pool_image_type) == "COS_CONTAINERD"
  node_metadata     = { disable-legacy-endpoints = "true" }

  # A change of machine type rebuilds the nodes, so the default is another only where E2 cannot work.
  system_machine_type = coalesce(
    var.system_node_pool_machine_type,
    var.enable_confidential_nodes || var.enable_confidential_storage ? "n2d-standard-4" : null,
    can(regex("^hyperdisk", var.system_node_pool_disk_type)) ? "n4-standard-4" : "e2-standard-4",
  )
  system_disk_type = var.enable_confidential_storage ? coalesce(var.system_node_pool_disk_type, "hyperdisk-balanced") : var.system_node_pool_disk_type

  pathways_zones      = var.pathways_node_pool_zones != null ? var.pathways_node_pool_zones : var.system_node_pool_zones
  pathways_zone_count = try(max(length(local.pathways_zones), 1), local.is_zonal ? 1 : 3)
  pathways_first_size = ceil(var.pathways_node_pool_node_count.total_min_nodes / local.pathways_zone_count)
}

resource "google_container_node_pool" "system" {
  count = var.system_node_pool_enabled ? 1 : 0

  project        = var.project_id
  location       = local.location
  cluster        = local.cluster_reference
  name           = var.system_node_pool_name
  node_locations = var.system_node_pool_zones

  autoscaling {
    total_min_node_count = var.system_node_pool_node_count.total_min_nodes
    total_max_node_count = var.system_node_pool_node_count.total_max_nodes
  }

  management {
    auto_repair  = true
    auto_upgrade = true
  }

  upgrade_settings {
    strategy        = var.upgrade_settings.strategy
    max_surge       = coalesce(var.upgrade_settings.max_surge, 0)
    max_unavailable = coalesce(var.upgrade_settings.max_unavailable, 1)
  }

  node_config {
    machine_type                = local.system_machine_type
    image_type                  = var.system_node_pool_image_type
    service_account             = var.service_account_email
    resource_labels             = local.labels
    metadata                    = local.node_metadata
    labels                      = merge(var.system_node_pool_kubernetes_labels, local.capacity_label)
    oauth_scopes                = var.service_account_scopes
    disk_size_gb                = var.system_node_pool_disk_size_gb
    disk_type                   = local.system_disk_type
    boot_disk_kms_key           = var.boot_disk_kms_key
    enable_confidential_storage = var.enable_confidential_storage

    dynamic "taint" {
      for_each = var.system_node_pool_taints
      content {
        key    = taint.value.key
        value  = taint.value.value == null ? "" : tostring(taint.value.value)
        effect = taint.value.effect
      }
    }

    dynamic "confidential_nodes" {
      for_each = var.enable_confidential_nodes ? [1] : []
      content {
        enabled                    = true
        confidential_instance_type = var.confidential_instance_type
      }
    }

    gvnic {
      enabled = local.gvnic
    }

    shielded_instance_config {
      enable_secure_boot          = var.system_node_pool_enable_secure_boot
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
    # A replaced cluster keeps its name, so a reference by name would not notice.
    replace_triggered_by = [google_container_cluster.this.id]

    precondition {
      condition     = !can(regex("^hyperdisk", local.system_disk_type)) || !can(regex("^(e2|c2|c2d|t2d|t2a)-", local.system_machine_type))
      error_message = "The system pool's machine type cannot boot from Hyperdisk. Use pd-balanced, or a machine type such as n4-standard-4."
    }
  }
}

# Kueue's Pathways flavor and Pathways jobs select this pool by its name.
resource "google_container_node_pool" "pathways" {
  count = var.enable_pathways_for_tpus ? 1 : 0

  project        = var.project_id
  location       = local.location
  cluster        = local.cluster_reference
  name           = "cpu-np"
  node_locations = local.pathways_zones

  # For each zone. The autoscaler keeps a minimum once it is reached, but adds nodes only for waiting pods.
  initial_node_count = local.pathways_first_size > 0 ? local.pathways_first_size : null

  autoscaling {
    total_min_node_count = var.pathways_node_pool_node_count.total_min_nodes
    total_max_node_count = var.pathways_node_pool_node_count.total_max_nodes
  }

  management {
    auto_repair  = true
    auto_upgrade = true
  }

  upgrade_settings {
    strategy        = var.upgrade_settings.strategy
    max_surge       = coalesce(var.upgrade_settings.max_surge, 0)
    max_unavailable = coalesce(var.upgrade_settings.max_unavailable, 1)
  }

  node_config {
    machine_type    = var.pathways_node_pool_machine_type
    image_type      = var.system_node_pool_image_type
    service_account = var.service_account_email
    resource_labels = local.labels
    metadata        = local.node_metadata
    labels          = local.capacity_label
    oauth_scopes    = ["https://www.googleapis.com/auth/cloud-platform"]

    gvnic {
      enabled = local.gvnic
    }

    shielded_instance_config {
      enable_secure_boot          = var.system_node_pool_enable_secure_boot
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
    # A replaced cluster keeps its name, so a reference by name would not notice.
    replace_triggered_by = [google_container_cluster.this.id]

    # A difference would replace the pool.
    ignore_changes = [initial_node_count]
  }
}
