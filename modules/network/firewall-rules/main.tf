module "firewall" {
  source = "../../internal/firewall"

  project_id = var.project_id != null ? var.project_id : regex("projects/([^/]+)/", var.subnetwork_self_link)[0]
  network    = var.network_name
  rules = concat(
    [for rule in var.ingress_rules : merge(rule, { direction = "INGRESS" })],
    [for rule in var.egress_rules : merge(rule, { direction = "EGRESS" })],
  )
}
