locals {
  gvnic_networks = [
    for index, nic in [for nic in var.additional_networks : nic if can(regex("(?i)gvnic", nic.nic_type))] : {
      name       = "${var.k8s_network_names.gvnic_prefix}${var.k8s_network_names.gvnic_start_index + index}${var.k8s_network_names.gvnic_postfix}"
      network    = nic.network
      subnetwork = nic.subnetwork
      rdma       = false
    }
  ]

  rdma_networks = [
    for index, nic in [for nic in var.additional_networks : nic if can(regex("(?i)rdma", nic.nic_type))] : {
      name       = "${var.k8s_network_names.rdma_prefix}${var.k8s_network_names.rdma_start_index + index}${var.k8s_network_names.rdma_postfix}"
      network    = nic.network
      subnetwork = nic.subnetwork
      rdma       = true
    }
  ]
}

module "networks" {
  source = "../../internal/gke-networks"
  count  = length(var.additional_networks) > 0 ? 1 : 0

  networks = concat(local.gvnic_networks, local.rdma_networks)

  take_ownership = var.take_ownership

  depends_on = [google_container_cluster.this, google_container_node_pool.system]
}

data "http" "inference_gateway" {
  count = var.enable_inference_gateway ? 1 : 0

  url = var.inference_gateway_manifest_url

  lifecycle {
    postcondition {
      condition     = self.status_code < 300
      error_message = "${self.url} answered with status ${self.status_code}. Check inference_gateway_manifest_url."
    }
  }
}

module "inference_gateway" {
  source = "../../internal/manifests"
  count  = var.enable_inference_gateway ? 1 : 0

  name      = "inference-gateway"
  manifests = data.http.inference_gateway[*].response_body

  depends_on = [google_container_cluster.this, google_container_node_pool.system]
}
