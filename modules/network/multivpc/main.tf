locals {
  name_prefix = replace(coalesce(var.network_name_prefix, var.deployment_name), "_", "-")
  new_bits    = var.subnetwork_cidr_suffix - tonumber(split("/", var.global_ip_address_range)[1])

  networks = [
    for index in range(var.network_count) : {
      key         = tostring(index)
      name        = "${local.name_prefix}-${index}"
      subnet_name = "${local.name_prefix}-${index}-subnet"
      cidr        = cidrsubnet(var.global_ip_address_range, local.new_bits, index)
    }
  ]
}

module "vpc" {
  source   = "../vpc"
  for_each = { for network in local.networks : network.key => network }

  project_id      = var.project_id
  deployment_name = var.deployment_name
  region          = var.region

  network_name                           = each.value.name
  network_address_range                  = each.value.cidr
  network_description                    = var.network_description
  network_profile                        = var.network_profile
  network_routing_mode                   = var.network_routing_mode
  mtu                                    = var.mtu
  delete_default_internet_gateway_routes = var.delete_default_internet_gateway_routes

  subnetwork_name                 = each.value.subnet_name
  subnetwork_private_access       = var.subnetwork_private_access
  default_primary_subnetwork_size = 0

  enable_cloud_router = var.enable_cloud_router
  enable_cloud_nat    = var.enable_cloud_nat
  ips_per_nat         = var.ips_per_nat

  enable_internal_traffic  = var.enable_internal_traffic
  enable_iap_ssh_ingress   = var.enable_iap_ssh_ingress
  enable_iap_rdp_ingress   = var.enable_iap_rdp_ingress
  enable_iap_winrm_ingress = var.enable_iap_winrm_ingress
  extra_iap_ports          = var.extra_iap_ports
  allowed_ssh_ip_ranges    = var.allowed_ssh_ip_ranges

  # Firewall names are unique in a project, not in a network.
  firewall_rules = [for rule in var.firewall_rules : merge(rule, { name = "${rule.name}-${each.key}" })]
}
