locals {
  capacity = (
    var.enable_queued_provisioning ? "queued" :
    var.enable_flex_start ? "flex-start" :
    var.spot ? "spot" :
    var.reservation_affinity.consume_reservation_type != "NO_RESERVATION" ? "reserved" : "on-demand"
  )
}

locals {
  reservation = try(var.reservation_affinity.specific_reservations[0], null)

  reservation_parts = try(regex(
    "^(?:.*projects/(?P<project>[^/]+)/(?:zones/[^/]+/)?reservations/)?(?P<path>[^/]+(?:/reservationBlocks/[^/]+(?:/reservationSubBlocks/[^/]+)?)?)$",
    local.reservation.name,
  ), null)

  reservation_owners = try(distinct(compact([local.reservation_parts.project, local.reservation.project])), [])
  reservation_home   = "projects/${try(local.reservation_owners[0], var.project_id)}/reservations"
  reservation_path   = try(local.reservation_parts.path, "")

  # The pools' keys come from here. Through `try`, a reservation name that is known only at apply would hide them.
  sub_blocks = merge([for entry in var.reservation_affinity.specific_reservations : entry.reservation_subblocks]...)
  pinned     = length(local.sub_blocks) > 0
}

locals {
  zone_count = max(try(length(var.zones), 1), 1)

  # A multi-host slice scales from nothing to exactly its hosts, so the default maximum cannot apply to it.
  sized_by_slice = local.multi_host && !var.autoscaling_by_totals && var.autoscaling_total_max_nodes == 1000

  # GKE takes both limits for each zone, or both as totals. For a multi-host slice it reads only those for each zone.
  limits_per_zone = (local.multi_host && !var.autoscaling_by_totals) || var.autoscaling_min_node_count != null || var.autoscaling_max_node_count != null
  limit_divisor   = local.limits_per_zone ? local.zone_count : 1

  min_nodes = coalesce(var.autoscaling_min_node_count, ceil(var.autoscaling_total_min_nodes / local.limit_divisor))
  max_nodes = coalesce(
    var.autoscaling_max_node_count,
    local.sized_by_slice ? local.slice_hosts : floor(var.autoscaling_total_max_nodes / local.limit_divisor),
  )
}
