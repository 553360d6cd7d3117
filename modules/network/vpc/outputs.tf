# Outputs wait for the gateways, so that private nodes can pull images from their first boot.

output "instance_additional_networks" {
  description = "One network interface on the primary subnet, as a list for `additional_networks`."
  value = [{
    network            = local.network_name
    subnetwork         = local.primary_subnet.name
    subnetwork_project = var.project_id
    network_ip         = null
    nic_type           = var.nic_type
    stack_type         = local.primary_subnet.stack_type
    queue_count        = null
    access_config      = []
    ipv6_access_config = []
    alias_ip_range     = []
  }]
  depends_on = [google_compute_subnetwork.this, google_compute_router_nat.this]
}

output "nat_ips" {
  description = "External addresses of the NAT gateways."
  value       = [for address in local.nat_addresses : google_compute_address.nat[address.key].address]
}

output "network_id" {
  description = "Id of the network: `projects/PROJECT/global/networks/NAME`."
  value       = google_compute_network.this.id
  depends_on  = [google_compute_router_nat.this]
}

output "network_name" {
  description = "Name of the network."
  value       = local.network_name
  depends_on  = [google_compute_network.this, google_compute_router_nat.this]
}

output "network_self_link" {
  description = "Self link of the network."
  value       = google_compute_network.this.self_link
  depends_on  = [google_compute_router_nat.this]
}

output "subnetwork" {
  description = "The attributes of the primary subnet, as the provider reports them."
  value       = local.subnet_attributes[local.primary_subnet.key]
  depends_on  = [google_compute_router_nat.this]
}

output "subnetwork_address" {
  description = "IPv4 range of the primary subnet."
  value       = local.primary_subnet.cidr
  depends_on  = [google_compute_subnetwork.this, google_compute_router_nat.this]
}

output "subnetwork_name" {
  description = "Name of the primary subnet."
  value       = local.primary_subnet.name
  depends_on  = [google_compute_subnetwork.this, google_compute_router_nat.this]
}

output "subnetwork_self_link" {
  description = "Self link of the primary subnet."
  value       = google_compute_subnetwork.this[local.primary_subnet.key].self_link
  depends_on  = [google_compute_router_nat.this]
}

output "subnetwork_stack_type" {
  description = "IP stack of the primary subnet."
  value       = local.primary_subnet.stack_type
  depends_on  = [google_compute_subnetwork.this, google_compute_router_nat.this]
}

output "subnetworks" {
  description = "The attributes of every subnet, keyed `REGION/NAME`."
  value       = local.subnet_attributes
  depends_on  = [google_compute_router_nat.this]
}
