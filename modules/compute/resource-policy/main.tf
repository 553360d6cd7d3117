locals {
  is_workload_policy = var.workload_policy.type != null
  is_group_placement = var.group_placement_max_distance > 0
  enabled            = local.is_workload_policy || local.is_group_placement

  # A policy can be neither edited nor deleted while a pool uses it, so other settings need another name.
  # A new name replaces every pool that uses the policy: nothing may be added to this text.
  fingerprint = join("/", [
    var.deployment_name,
    coalesce(var.workload_policy.type, "-"),
    coalesce(var.workload_policy.accelerator_topology, "-"),
    coalesce(var.workload_policy.accelerator_topology_mode, "-"),
    coalesce(var.workload_policy.max_topology_distance, "-"),
    var.group_placement_max_distance,
  ])
  name = var.exact_name != null ? var.exact_name : "${var.name}-${substr(sha256(local.fingerprint), 0, 8)}"

  # The compiler reads this to decide whether beta_override.tf is needed.
  # tflint-ignore: terraform_unused_declarations
  uses_beta = local.is_group_placement || var.workload_policy.accelerator_topology_mode != null
}

# The provider takes a new name for an update in place, which cannot work.
resource "terraform_data" "name" {
  input = local.name
}

resource "google_compute_resource_policy" "this" {
  count = local.enabled ? 1 : 0

  project = var.project_id
  region  = var.region
  name    = local.name

  dynamic "workload_policy" {
    for_each = local.is_workload_policy ? [var.workload_policy] : []
    content {
      type                  = workload_policy.value.type
      accelerator_topology  = workload_policy.value.accelerator_topology
      max_topology_distance = workload_policy.value.max_topology_distance
    }
  }

  dynamic "group_placement_policy" {
    for_each = local.is_group_placement ? [1] : []
    content {
      collocation = "COLLOCATED"
    }
  }

  lifecycle {
    create_before_destroy = true
    replace_triggered_by  = [terraform_data.name]
  }
}
