locals {
  storage_type = var.filestore_id != null ? "filestore" : var.lustre_id != null ? "lustre" : "gcs"

  source = join("", compact([var.filestore_id, var.lustre_id, var.gcs_bucket_name]))

  # Buckets may have underscores in their names; Kubernetes objects may not.
  base_name = replace(lower(basename(local.source)), "_", "-")
  pv_name   = coalesce(var.pv_name, "${local.base_name}-pv")
  pvc_name  = coalesce(var.pvc_name, "${local.base_name}-pvc")

  instance = replace(local.source, "/^projects/[^/]+/locations/([^/]+)/instances//", "$1/")
  server   = var.network_storage.server_ip == null ? "" : split("@", var.network_storage.server_ip)[0]
  share    = var.network_storage.remote_mount == null ? "" : trimprefix(var.network_storage.remote_mount, "/")

  drivers = {
    filestore = {
      driver           = "filestore.csi.storage.gke.io"
      volumeHandle     = "modeInstance/${local.instance}/${local.share}"
      volumeAttributes = tomap({ ip = local.server, volume = local.share })
    }
    gcs = {
      driver           = "gcsfuse.csi.storage.gke.io"
      volumeHandle     = local.source
      volumeAttributes = tomap({})
    }
    lustre = {
      driver           = "lustre.csi.storage.gke.io"
      volumeHandle     = "${element(split("/", var.cluster_id), 1)}/${local.instance}/default-pool/default-container"
      volumeAttributes = tomap({ ip = local.server, filesystem = local.share })
    }
  }

  storage_class = local.storage_type == "gcs" && var.gcsfuse_storage_class_name != null ? var.gcsfuse_storage_class_name : ""

  # The first two mean something only in a VM's fstab, and a profile decides about implicit directories itself.
  dropped_options = concat(["", "defaults", "_netdev"], local.storage_class == "" ? [] : ["implicit_dirs"])
  mount_options = [
    for option in split(",", coalesce(var.network_storage.mount_options, "defaults")) :
    trimspace(option) if !contains(local.dropped_options, trimspace(option))
  ]

  volume = {
    apiVersion = "v1"
    kind       = "PersistentVolume"
    metadata   = { name = local.pv_name, labels = var.labels }
    spec = {
      accessModes                   = ["ReadWriteMany"]
      capacity                      = { storage = "${max(var.capacity_gib, terraform_data.claimed_gib.input)}Gi" }
      claimRef                      = { name = local.pvc_name, namespace = var.namespace }
      csi                           = local.drivers[local.storage_type]
      mountOptions                  = local.mount_options
      persistentVolumeReclaimPolicy = "Retain"
      storageClassName              = local.storage_class
    }
  }

  claim = {
    apiVersion = "v1"
    kind       = "PersistentVolumeClaim"
    metadata   = { name = local.pvc_name, namespace = var.namespace, labels = var.labels }
    spec = {
      accessModes      = ["ReadWriteMany"]
      resources        = { requests = { storage = "${terraform_data.claimed_gib.input}Gi" } }
      storageClassName = local.storage_class
      volumeName       = local.pv_name
    }
  }

  # Kubernetes cannot change these in place, so they go into the release's name: a change then shows in the plan as a
  # replacement, instead of failing the apply. The storage behind the volume is never touched.
  fingerprint = substr(sha1(jsonencode([
    local.pv_name, local.pvc_name, var.namespace, local.storage_class, local.drivers[local.storage_type],
  ])), 0, 8)
}

# Kubernetes refuses to resize a claim on a volume that it did not provision, so the claim keeps its first size when
# the instance grows.
resource "terraform_data" "claimed_gib" {
  input            = var.capacity_gib
  triggers_replace = local.fingerprint

  lifecycle {
    ignore_changes = [input]
  }
}

# Helm does not wait: even a finished pod holds on to its claim, which would stall a destroy.
module "volume" {
  source = "../../internal/manifests"

  name      = "volume-${replace(substr(local.pv_name, 0, 36), ".", "-")}-${local.fingerprint}"
  namespace = var.namespace
  manifests = [yamlencode(local.volume), yamlencode(local.claim)]

  take_ownership = var.take_ownership

  depends_on = [google_storage_bucket_iam_member.service_agent]
}

# A volume is bound to one claim, so each further namespace gets a volume of its own on the same storage.
module "copy" {
  source   = "../../internal/manifests"
  for_each = { for name in distinct(var.additional_namespaces) : name => "${local.pv_name}-${name}" if name != var.namespace }

  name      = "volume-${replace(substr(local.pv_name, 0, 36), ".", "-")}-${local.fingerprint}"
  namespace = each.key

  manifests = [
    yamlencode(merge(local.volume, {
      metadata = merge(local.volume.metadata, { name = each.value })
      spec     = merge(local.volume.spec, { claimRef = { name = local.pvc_name, namespace = each.key } })
    })),
    yamlencode(merge(local.claim, {
      metadata = merge(local.claim.metadata, { namespace = each.key })
      spec     = merge(local.claim.spec, { volumeName = each.value })
    })),
  ]

  depends_on = [google_storage_bucket_iam_member.service_agent]
}
