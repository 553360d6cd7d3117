variable "networks" {
  description = "Networks to make available to pods: the Kubernetes `name`, the VPC `network` and `subnetwork`, and whether it carries `rdma`."
  type = list(object({
    name       = string
    network    = string
    subnetwork = string
    rdma       = bool
  }))
  nullable = false
}

variable "release_name" {
  description = "Name of the Helm release that holds the objects."
  type        = string
  default     = "additional-networks"
  nullable    = false
}

variable "take_ownership" {
  description = "Take over the Network and GKENetworkParamSet objects if they exist already, instead of failing. They are then deleted with this module."
  type        = bool
  default     = false
  nullable    = false
}
