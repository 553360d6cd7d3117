locals {
  # Unknown while the subnet is being replaced, as it is with its network, which makes the rules follow.
  subnet_project = regex("projects/([^/]+)/", var.subnetwork_self_link)[0]
}

module "firewall" {
  source = "../../internal/firewall"

  project_id = var.project_id != null ? var.project_id : local.subnet_project
  network    = "projects/${local.subnet_project}/global/networks/${var.network_name}"
  rules = concat(
    [for rule in var.ingress_rules : merge(rule, { direction = "INGRESS" })],
    [for rule in var.egress_rules : merge(rule, { direction = "EGRESS" })],
  )
}
