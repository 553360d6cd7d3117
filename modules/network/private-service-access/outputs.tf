output "cidr_range" {
  description = "The reserved range in CIDR form."
  value       = "${var.address != null ? var.address : google_compute_global_address.this.address}/${var.prefix_length}"
  depends_on  = [google_compute_global_address.this]
}

output "connect_mode" {
  description = "Always PRIVATE_SERVICE_ACCESS, available once the network is connected. Filestore takes it through `use`."
  value       = "PRIVATE_SERVICE_ACCESS"
  depends_on  = [google_service_networking_connection.this, google_compute_network_peering_routes_config.netapp]
}

output "private_vpc_connection_peering" {
  description = "Name of the peering with the service producer."
  value       = google_service_networking_connection.this.peering
  sensitive   = true
  depends_on  = [google_compute_network_peering_routes_config.netapp]
}

output "reserved_ip_range" {
  description = "Name of the reserved range."
  value       = google_compute_global_address.this.name
  depends_on  = [google_service_networking_connection.this]
}
