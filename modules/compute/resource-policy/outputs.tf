output "accelerator_topology_mode" {
  description = "How the accelerators are wired: `AUTO_CONNECT`, `PROVISION_ONLY` or null."
  value       = var.workload_policy.accelerator_topology_mode
}

output "placement_policy" {
  description = "The policy as a node pool takes it, available once it exists. Every field is null if neither kind of policy is configured."
  value = {
    type         = local.enabled ? "COMPACT" : null
    name         = local.enabled ? local.name : null
    tpu_topology = var.workload_policy.accelerator_topology
  }
  depends_on = [google_compute_resource_policy.this]
}
