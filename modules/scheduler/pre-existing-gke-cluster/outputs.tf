output "cluster_ca_certificate" {
  description = "The cluster's CA certificate, in base64."
  value       = try(data.google_container_cluster.this.master_auth[0].cluster_ca_certificate, "")
}

output "cluster_endpoint" {
  description = "Address of the control plane, without a scheme."
  value       = data.google_container_cluster.this.endpoint
}

output "cluster_id" {
  description = "The cluster as `projects/P/locations/L/clusters/N`."
  value       = "projects/${var.project_id}/locations/${var.region}/clusters/${var.cluster_name}"
  depends_on  = [data.google_container_cluster.this]
}

output "dataplane_v2_enabled" {
  description = "Whether the cluster uses Dataplane V2."
  value       = data.google_container_cluster.this.datapath_provider == "ADVANCED_DATAPATH"
}

output "gke_cluster_exists" {
  description = "Always true, once the cluster has been found and its network objects exist."
  value       = true
  depends_on  = [data.google_container_cluster.this, module.networks]
}

output "gke_version" {
  description = "Version that the control plane runs."
  value       = data.google_container_cluster.this.master_version
}

output "networking_mode" {
  description = "`VPC_NATIVE` or `ROUTES`."
  value       = data.google_container_cluster.this.networking_mode
}
