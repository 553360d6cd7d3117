locals {
  parameters = [
    for network in var.networks : {
      apiVersion = "networking.gke.io/v1"
      kind       = "GKENetworkParamSet"
      metadata   = { name = network.name }
      spec = {
        vpc        = network.network
        vpcSubnet  = network.subnetwork
        deviceMode = network.rdma ? "RDMA" : "NetDevice"
      }
    }
  ]

  networks = [
    for network in var.networks : {
      apiVersion = "networking.gke.io/v1"
      kind       = "Network"
      metadata   = { name = network.name }
      spec = {
        type          = "Device"
        parametersRef = { group = "networking.gke.io", kind = "GKENetworkParamSet", name = network.name }
      }
    }
  ]
}

module "objects" {
  source = "../manifests"

  name      = var.release_name
  manifests = [for object in concat(local.parameters, local.networks) : yamlencode(object)]

  take_ownership = var.take_ownership
}
