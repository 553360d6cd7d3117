output "anywhere_cache_ids" {
  description = "Ids of the caches, in the order of `anywhere_cache.zones`."
  value       = [for zone in local.cache_zones : google_storage_anywhere_cache.this[zone].id]
}

output "client_install_runner" {
  description = "A startup step that installs Cloud Storage FUSE on a VM. GKE does not use it."
  value       = module.client.client_install_runner
}

output "gcs_bucket_name" {
  description = "Name of the bucket."
  value       = local.name
  depends_on  = [google_storage_bucket.this]
}

output "gcs_bucket_path" {
  description = "The bucket as `gs://NAME`."
  value       = "gs://${local.name}"
  depends_on  = [google_storage_bucket.this]
}

output "mount_runner" {
  description = "A startup step that mounts the bucket on a VM. GKE does not use it."
  value       = module.client.mount_runner
  depends_on  = [google_storage_bucket.this]
}

output "network_storage" {
  description = "How to mount the bucket, for `modules/file-system/gke-persistent-volume`."
  value       = module.client.network_storage
  depends_on  = [google_storage_bucket.this]
}
