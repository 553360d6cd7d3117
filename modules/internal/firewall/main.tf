resource "terraform_data" "network" {
  input = var.network
}

resource "google_compute_firewall" "rule" {
  for_each = { for rule in var.rules : rule.name => rule }

  project            = var.project_id
  network            = var.network
  name               = each.key
  description        = each.value.description
  direction          = each.value.direction
  disabled           = each.value.disabled
  priority           = each.value.priority
  source_ranges      = each.value.source_ranges
  destination_ranges = each.value.destination_ranges

  # The provider refuses tags beside service accounts even when one of the lists is empty.
  source_tags             = length(each.value.source_tags) > 0 ? each.value.source_tags : null
  source_service_accounts = length(each.value.source_service_accounts) > 0 ? each.value.source_service_accounts : null
  target_tags             = length(each.value.target_tags) > 0 ? each.value.target_tags : null
  target_service_accounts = length(each.value.target_service_accounts) > 0 ? each.value.target_service_accounts : null

  dynamic "allow" {
    for_each = each.value.allow
    content {
      protocol = allow.value.protocol
      ports    = allow.value.ports
    }
  }

  dynamic "deny" {
    for_each = each.value.deny
    content {
      protocol = deny.value.protocol
      ports    = deny.value.ports
    }
  }

  dynamic "log_config" {
    for_each = each.value.log_config[*]
    content {
      metadata = log_config.value.metadata
    }
  }

  # The provider would update a rule in place, and a network that is being replaced cannot be deleted while it has rules.
  lifecycle {
    replace_triggered_by = [terraform_data.network]
  }
}
