locals {
  storage_type = lower(var.storage_type)
  is_hyperdisk = startswith(local.storage_type, "hyperdisk-")
  can_pool     = contains(["hyperdisk-balanced", "hyperdisk-throughput"], local.storage_type)

  name        = coalesce(var.storage_name, local.storage_type)
  class_name  = "${local.name}-sc"
  claim_names = [for i in range(var.pvc_count) : "${local.name}-pvc-${i}"]

  # Settings may be in any letter case, but Kubernetes knows only one.
  spelling = {
    for word in [
      "Delete", "Retain", "Immediate", "WaitForFirstConsumer",
      "ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod",
    ] : lower(word) => word
  }

  parameters = {
    type                             = local.is_hyperdisk ? local.storage_type : ""
    disk-encryption-kms-key          = var.disk_encryption_kms_key == null ? "" : var.disk_encryption_kms_key
    enable-confidential-storage      = var.enable_confidential_storage && local.storage_type == "hyperdisk-balanced" ? "true" : ""
    provisioned-iops-on-create       = lookup({ hyperdisk-balanced = "7000", hyperdisk-extreme = "50000" }, local.storage_type, "")
    provisioned-throughput-on-create = lookup({ hyperdisk-balanced = "250Mi", hyperdisk-throughput = "250Mi" }, local.storage_type, "")
    storage-pools                    = local.can_pool && var.disk_storage_pool != null ? replace(var.disk_storage_pool, " ", "") : ""
  }

  immutable_fields = {
    parameters        = { for name, value in local.parameters : name => value if value != "" }
    provisioner       = local.is_hyperdisk ? "pd.csi.storage.gke.io" : "parallelstore.csi.storage.gke.io"
    reclaimPolicy     = local.spelling[lower(var.sc_reclaim_policy)]
    volumeBindingMode = local.spelling[lower(var.sc_volume_binding_mode)]
  }

  zones = var.sc_topology_zones == null ? [] : var.sc_topology_zones

  class = merge(local.immutable_fields, {
    apiVersion           = "storage.k8s.io/v1"
    kind                 = "StorageClass"
    metadata             = { name = local.class_name, labels = var.labels }
    allowVolumeExpansion = local.is_hyperdisk
    allowedTopologies    = length(local.zones) == 0 ? [] : [{ matchLabelExpressions = [{ key = "topology.gke.io/zone", values = local.zones }] }]
    mountOptions         = var.mount_options == null ? [] : compact([for option in split(",", var.mount_options) : trimspace(option)])
  })
}

# A change to an immutable field renames the release, which replaces the class. Existing claims and disks do not notice.
module "class" {
  source = "../../internal/manifests"

  name      = "${local.class_name}-${substr(sha1(jsonencode(local.immutable_fields)), 0, 8)}"
  manifests = [yamlencode(local.class)]

  take_ownership = var.take_ownership

  depends_on = [var.project_id, var.cluster_id, var.private_vpc_connection_peering]
}

# One release for each claim, so that losing one shows in the plan as a destroy.
module "claim" {
  source = "../../internal/manifests"
  count  = var.pvc_count

  name      = local.claim_names[count.index]
  namespace = var.namespace

  take_ownership = var.take_ownership

  manifests = [yamlencode({
    apiVersion = "v1"
    kind       = "PersistentVolumeClaim"
    metadata   = { name = local.claim_names[count.index], namespace = var.namespace, labels = var.labels }
    spec = {
      accessModes      = [local.spelling[lower(var.access_mode)]]
      resources        = { requests = { storage = "${var.capacity_gb}Gi" } }
      storageClassName = local.class_name
    }
  })]

  depends_on = [module.class]
}
