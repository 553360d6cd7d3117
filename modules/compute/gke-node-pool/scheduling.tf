locals {
  # GKE adds the TPU accelerator and topology labels itself.
  node_labels = merge(
    local.dranet ? { "cloud.google.com/gke-networking-dra-driver" = "true" } : {},
    var.enable_queued_provisioning ? { "cloud.google.com/gke-queued" = "true" } : {},
    var.kubernetes_labels,
    var.capacity_label ? { "blueprint-compiler/capacity" = local.capacity } : {},
  )

  accelerator_resources = compact([local.has_gpu ? "nvidia.com/gpu" : "", local.is_tpu ? "google.com/tpu" : ""])

  taints = concat(
    [for taint in var.taints : { key = taint.key, value = taint.value == null ? "" : tostring(taint.value), effect = taint.effect }],
    [
      for key in local.accelerator_resources : { key = key, value = "present", effect = "NO_SCHEDULE" }
      if !contains(var.taints[*].key, key)
    ],
  )

  taints_added_by_gke = concat(
    var.enable_queued_provisioning ? [{ key = "cloud.google.com/gke-queued", value = "true", effect = "NO_SCHEDULE" }] : [],
    local.machine.arch == "arm64" ? [{ key = "kubernetes.io/arch", value = "arm64", effect = "NO_SCHEDULE" }] : [],
  )

  kubernetes_effects = { NO_SCHEDULE = "NoSchedule", PREFER_NO_SCHEDULE = "PreferNoSchedule", NO_EXECUTE = "NoExecute" }

  tolerations = distinct([
    for taint in concat(local.taints, local.taints_added_by_gke) :
    { key = taint.key, operator = "Equal", value = taint.value, effect = lookup(local.kubernetes_effects, taint.effect, taint.effect) }
  ])
}
