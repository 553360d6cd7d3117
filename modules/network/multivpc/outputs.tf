output "additional_networks" {
  description = "One network interface for each network, for a cluster or a node pool."
  value = [
    for network in local.networks : merge(var.network_interface_defaults, {
      network            = network.name
      subnetwork         = network.subnet_name
      subnetwork_project = coalesce(var.network_interface_defaults.subnetwork_project, var.project_id)
    })
  ]
  depends_on = [module.vpc]
}

output "network_ids" {
  description = "Ids of the networks."
  value       = [for network in local.networks : module.vpc[network.key].network_id]
}

output "network_names" {
  description = "Names of the networks."
  value       = local.networks[*].name
  depends_on  = [module.vpc]
}

output "network_self_links" {
  description = "Self links of the networks."
  value       = [for network in local.networks : module.vpc[network.key].network_self_link]
}

output "subnetwork_addresses" {
  description = "IPv4 ranges of the subnets."
  value       = local.networks[*].cidr
  depends_on  = [module.vpc]
}

output "subnetwork_names" {
  description = "Names of the subnets."
  value       = local.networks[*].subnet_name
  depends_on  = [module.vpc]
}

output "subnetwork_self_links" {
  description = "Self links of the subnets."
  value       = [for network in local.networks : module.vpc[network.key].subnetwork_self_link]
}
