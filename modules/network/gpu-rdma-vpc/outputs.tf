output "network_id" {
  description = "Id of the network: `projects/PROJECT/global/networks/NAME`."
  value       = google_compute_network.this.id
}

output "network_name" {
  description = "Name of the network."
  value       = local.network_name
  depends_on  = [google_compute_network.this]
}

output "network_self_link" {
  description = "Self link of the network."
  value       = google_compute_network.this.self_link
}

output "subnetwork_interfaces" {
  description = "The network interfaces as a VM takes them: each names its subnet by self link, and no network."
  value = [
    for index, interface in local.interfaces : merge(interface, {
      network = null
      subnetwork = (
        local.bare_metal
        ? "https://www.googleapis.com/compute/v1/projects/${var.project_id}/regions/${var.region}/subnetworks/${local.bare_metal_subnet}"
        : google_compute_subnetwork.this[local.subnets[index].key].self_link
      )
    })
  ]
  depends_on = [google_compute_network.this]
}

output "subnetwork_interfaces_gke" {
  description = "The network interfaces as a cluster or a node pool takes them in `additional_networks`."
  value       = local.interfaces
  depends_on  = [google_compute_network.this, google_compute_subnetwork.this]
}

output "subnetwork_name_prefix" {
  description = "Start of the subnet names. Null with a bare-metal profile."
  value       = local.subnet_prefix
  depends_on  = [google_compute_subnetwork.this]
}

output "subnetworks" {
  description = "The attributes of every subnet, keyed `REGION/NAME`."
  value       = local.subnet_attributes
}
