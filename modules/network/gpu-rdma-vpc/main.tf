locals {
  name_prefix  = replace(var.deployment_name, "_", "-")
  network_name = coalesce(var.network_name, "${local.name_prefix}-net")

  bare_metal    = var.subnetworks_template == null
  subnet_prefix = local.bare_metal ? null : coalesce(var.subnetworks_template.name_prefix, "${local.name_prefix}-subnet")
  subnet_region = local.bare_metal ? var.region : coalesce(var.subnetworks_template.region, var.region)

  subnets = [
    for index in range(local.bare_metal ? 0 : var.subnetworks_template.count) : {
      key    = "${local.subnet_region}/${local.subnet_prefix}-${index}"
      name   = "${local.subnet_prefix}-${index}"
      region = local.subnet_region
      cidr   = cidrsubnet(var.subnetworks_template.ip_range, ceil(log(var.subnetworks_template.count, 2)), index)
    }
  ]

  # A bare-metal host attaches all its interfaces to the one IPv6 subnet that Google Cloud creates with the network.
  bare_metal_interfaces = 8
  bare_metal_subnet     = "default-subnet-1-${local.network_name}"
  attached_subnets      = local.bare_metal ? [for index in range(local.bare_metal_interfaces) : local.bare_metal_subnet] : local.subnets[*].name

  interfaces = [
    for name in local.attached_subnets : {
      network            = local.network_name
      subnetwork         = name
      subnetwork_project = var.project_id
      network_ip         = null
      nic_type           = var.nic_type
      stack_type         = local.bare_metal ? "IPV6_ONLY" : "IPV4_ONLY"
      queue_count        = null
      access_config      = []
      ipv6_access_config = []
      alias_ip_range     = []
    }
  ]
}

resource "google_compute_network" "this" {
  project                         = var.project_id
  name                            = local.network_name
  description                     = var.network_description
  auto_create_subnetworks         = false
  routing_mode                    = var.network_routing_mode
  mtu                             = var.mtu
  network_profile                 = var.network_profile
  delete_default_routes_on_create = var.delete_default_internet_gateway_routes
}

resource "google_compute_shared_vpc_host_project" "this" {
  count = var.shared_vpc_host ? 1 : 0

  project    = var.project_id
  depends_on = [google_compute_network.this]
}

resource "google_compute_subnetwork" "this" {
  for_each = { for subnet in local.subnets : subnet.key => subnet }

  project       = var.project_id
  network       = google_compute_network.this.id
  name          = each.value.name
  region        = each.value.region
  ip_cidr_range = each.value.cidr
}

locals {
  # Passing on the deprecated fingerprint would put a warning in every plan.
  subnet_attributes = {
    for key, subnet in google_compute_subnetwork.this :
    key => { for name in setsubtract(keys(subnet), ["fingerprint"]) : name => subnet[name] }
  }
}
