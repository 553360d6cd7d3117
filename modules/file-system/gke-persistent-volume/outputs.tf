output "persistent_volume_claims" {
  description = "The claim and where to mount it, for gke-job-template."
  value = {
    name          = local.pvc_name
    namespace     = var.namespace
    mount_path    = var.network_storage.local_mount
    mount_options = var.network_storage.mount_options
    storage_type  = local.storage_type
  }
  depends_on = [module.volume]
}

output "pvc_name" {
  description = "Name of the claim."
  value       = local.pvc_name
  depends_on  = [module.volume]
}
