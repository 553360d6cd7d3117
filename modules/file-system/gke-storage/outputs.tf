output "persistent_volume_claims" {
  description = "The claims and where to mount them, for gke-job-template."
  value = [
    for name in local.claim_names : {
      name          = name
      namespace     = var.namespace
      mount_path    = "${trimsuffix(var.pv_mount_path, "/")}/${name}"
      mount_options = var.mount_options
      storage_type  = local.storage_type
    }
  ]
  depends_on = [module.claim]
}
