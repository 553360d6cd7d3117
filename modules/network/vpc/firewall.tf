locals {
  iap_range = "35.235.240.0/20"
  iap_ports = distinct(concat(
    var.enable_iap_ssh_ingress ? ["22"] : [],
    var.enable_iap_rdp_ingress ? ["3389"] : [],
    var.enable_iap_winrm_ingress ? ["5986"] : [],
    var.extra_iap_ports,
  ))
  internal_ranges = distinct(compact(flatten([
    var.network_address_range,
    [for subnet in local.subnets : [subnet.cidr, subnet.secondary_ranges[*].ip_cidr_range]],
  ])))

  built_in_rules = [
    for rule in [
      {
        wanted        = var.enable_internal_traffic
        name          = "${local.network_name}-fw-allow-internal-traffic"
        description   = "Traffic within the network"
        source_ranges = local.internal_ranges
        allow         = [{ protocol = "tcp", ports = ["0-65535"] }, { protocol = "udp", ports = ["0-65535"] }, { protocol = "icmp" }]
      },
      {
        wanted        = length(local.iap_ports) > 0
        name          = "${local.network_name}-fw-allow-iap-ingress"
        description   = "TCP forwarding from Identity-Aware Proxy"
        source_ranges = [local.iap_range]
        allow         = [{ protocol = "tcp", ports = local.iap_ports }]
      },
      {
        wanted        = length(var.allowed_ssh_ip_ranges) > 0
        name          = "${local.network_name}-fw-allow-ssh-ingress"
        description   = "SSH from allowed addresses"
        source_ranges = var.allowed_ssh_ip_ranges
        allow         = [{ protocol = "tcp", ports = ["22"] }]
      },
    ] : merge(rule, { log_config = var.firewall_log_config == "DISABLE_LOGGING" ? null : { metadata = var.firewall_log_config } })
    if rule.wanted
  ]

  # `ranges` is the far end of a connection: its source on the way in, its destination on the way out.
  far_end = { INGRESS = "source_ranges", EGRESS = "destination_ranges" }
  directed_rules = [
    for rule in var.firewall_rules : merge(rule, { direction = upper(try(coalesce(rule.direction), "INGRESS")) })
  ]
  user_rules = [
    for rule in local.directed_rules : merge({ (local.far_end[rule.direction]) = try(rule.ranges, null) }, rule)
  ]
}

module "firewall" {
  source = "../../internal/firewall"

  project_id = var.project_id
  network    = google_compute_network.this.id
  rules      = concat(local.built_in_rules, local.user_rules)
}
