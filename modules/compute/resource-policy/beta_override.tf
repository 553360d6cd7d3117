terraform {
  required_providers {
    google-beta = {
      source  = "registry.terraform.io/hashicorp/google-beta"
      version = ">= 7.33"
    }
  }
}

# An override replaces whole blocks, so these repeat main.tf's arguments beside the beta ones.
resource "google_compute_resource_policy" "this" {
  provider = google-beta

  dynamic "workload_policy" {
    for_each = local.is_workload_policy ? [var.workload_policy] : []
    content {
      type                      = workload_policy.value.type
      accelerator_topology      = workload_policy.value.accelerator_topology
      accelerator_topology_mode = workload_policy.value.accelerator_topology_mode
      max_topology_distance     = workload_policy.value.max_topology_distance
    }
  }

  dynamic "group_placement_policy" {
    for_each = local.is_group_placement ? [1] : []
    content {
      collocation  = "COLLOCATED"
      max_distance = var.group_placement_max_distance
    }
  }
}
