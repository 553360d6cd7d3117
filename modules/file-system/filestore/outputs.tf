output "capacity_gib" {
  description = "Capacity of the share in GiB."
  value       = var.size_gb
}

output "filestore_id" {
  description = "Id of the instance: `projects/PROJECT/locations/LOCATION/instances/NAME`."
  value       = "projects/${var.project_id}/locations/${local.location}/instances/${local.name}"
  depends_on  = [google_filestore_instance.this]
}

output "install_nfs_client" {
  description = "A script that installs the NFS client on a VM. GKE does not use it."
  value       = module.client.client_install_runner.content
}

output "install_nfs_client_runner" {
  description = "A startup step that installs the NFS client on a VM. GKE does not use it."
  value       = module.client.client_install_runner
}

output "mount_runner" {
  description = "A startup step that mounts the share on a VM. GKE does not use it."
  value       = module.client.mount_runner
}

output "network_storage" {
  description = "How to mount the share, for `modules/file-system/gke-persistent-volume`."
  value       = module.client.network_storage
}
