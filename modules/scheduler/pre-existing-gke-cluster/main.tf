locals {
  rdma_nics  = [for nic in var.additional_networks : nic if can(regex("(?i)rdma", nic.nic_type))]
  other_nics = [for nic in var.additional_networks : nic if !can(regex("(?i)rdma", nic.nic_type))]

  rdma_subnets = [
    for index, nic in local.rdma_nics :
    var.rdma_subnetwork_name_prefix == null ? nic.subnetwork : "${var.rdma_subnetwork_name_prefix}-${index}"
  ]

  # Bare-metal machines list one subnet once for each of their NICs.
  networks = distinct(concat(
    [for nic in local.other_nics : { name = nic.subnetwork, network = nic.network, subnetwork = nic.subnetwork, rdma = false }],
    [
      for index, nic in local.rdma_nics :
      { name = local.rdma_subnets[index], network = nic.network, subnetwork = local.rdma_subnets[index], rdma = true }
    ],
  ))
}

data "google_container_cluster" "this" {
  project  = var.project_id
  location = var.region
  name     = var.cluster_name
}

module "networks" {
  source = "../../internal/gke-networks"
  count  = length(var.additional_networks) > 0 ? 1 : 0

  # Other deployments may add their own networks to the same cluster.
  release_name = "networks-${substr(sha256(local.networks[0].name), 0, 8)}"
  networks     = local.networks

  take_ownership = var.take_ownership
}
