output "boot_disk_kms_key" {
  description = "The setting of the same name, for modules that use the cluster."
  value       = var.boot_disk_kms_key
}

output "cluster_ca_certificate" {
  description = "The cluster's CA certificate, in base64."
  value       = google_container_cluster.this.master_auth[0].cluster_ca_certificate
}

output "cluster_endpoint" {
  description = "Address of the control plane, without a scheme."
  value       = google_container_cluster.this.endpoint
}

output "cluster_id" {
  description = "The cluster as `projects/P/locations/L/clusters/N`."
  value       = google_container_cluster.this.id
}

output "confidential_instance_type" {
  description = "The setting of the same name, for modules that use the cluster."
  value       = var.confidential_instance_type
}

output "dataplane_v2_enabled" {
  description = "Whether the cluster uses Dataplane V2."
  value       = local.dataplane_v2
}

output "enable_confidential_nodes" {
  description = "The setting of the same name, for modules that use the cluster."
  value       = var.enable_confidential_nodes
}

output "enable_confidential_storage" {
  description = "The setting of the same name, for modules that use the cluster."
  value       = var.enable_confidential_storage
}

output "enable_pathways_for_tpus" {
  description = "The setting of the same name, for modules that use the cluster."
  value       = var.enable_pathways_for_tpus
}

output "enable_slice_controller" {
  description = "The setting of the same name, for modules that use the cluster."
  value       = var.enable_slice_controller
}

output "gke_cluster_exists" {
  description = "Always true, once the cluster, its system pool, its namespace and its network objects exist."
  value       = true

  # A module that needs the namespace creates it if it is missing, and would race with this one.
  depends_on = [
    google_container_cluster.this,
    google_container_node_pool.system,
    kubernetes_namespace_v1.workloads,
    module.networks,
    module.inference_gateway,
  ]
}

output "gke_version" {
  description = "Version that the control plane runs."
  value       = google_container_cluster.this.master_version
}

output "instructions" {
  description = "How to connect to the cluster."
  value       = local.instructions
}

output "k8s_service_account_name" {
  description = "Kubernetes service account for workloads, available once it can act as its Google account. Null if none is created."
  value       = var.configure_workload_identity_sa ? var.k8s_service_account_name : null
  depends_on  = [kubernetes_service_account_v1.workload, google_service_account_iam_member.workload_identity]
}

output "namespace" {
  description = "Namespace for workloads, available once it exists."
  value       = var.namespace
  depends_on  = [google_container_cluster.this, kubernetes_namespace_v1.workloads, kubernetes_labels.builtin_namespace]
}

output "networking_mode" {
  description = "The setting of the same name, for modules that use the cluster."
  value       = var.networking_mode
}

output "system_node_pool_id" {
  description = "Id of the system pool, or null if there is none."
  value       = one(google_container_node_pool.system[*].id)
}
