# Names and links are spelled out, so that they are known without credentials. The lookups prove that they exist.

output "network_id" {
  description = "Id of the network: `projects/PROJECT/global/networks/NAME`."
  value       = local.network_id
  depends_on  = [data.google_compute_network.this]
}

output "network_name" {
  description = "Name of the network."
  value       = var.network_name
  depends_on  = [data.google_compute_network.this]
}

output "network_self_link" {
  description = "Self link of the network."
  value       = "${local.api}/${local.network_id}"
  depends_on  = [data.google_compute_network.this]
}

output "subnetwork" {
  description = "The subnet, with every attribute that Google Cloud reports."
  value       = data.google_compute_subnetwork.this
}

output "subnetwork_address" {
  description = "IPv4 range of the subnet."
  value       = data.google_compute_subnetwork.this.ip_cidr_range
}

output "subnetwork_name" {
  description = "Name of the subnet."
  value       = local.subnet_name
  depends_on  = [data.google_compute_subnetwork.this]
}

output "subnetwork_self_link" {
  description = "Self link of the subnet."
  value       = "${local.api}/${local.subnet_id}"
  depends_on  = [data.google_compute_subnetwork.this]
}
