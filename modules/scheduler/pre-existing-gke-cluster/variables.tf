variable "additional_networks" {
  description = "Networks to make available to pods. Each gets a GKENetworkParamSet and a Network object, named after its subnet."
  type = list(object({
    network            = string
    subnetwork         = string
    subnetwork_project = string
    network_ip         = string
    nic_type           = string
    stack_type         = string
    queue_count        = number
    access_config = list(object({
      nat_ip       = string
      network_tier = string
    }))
    ipv6_access_config = list(object({
      network_tier = string
    }))
    alias_ip_range = list(object({
      ip_cidr_range         = string
      subnetwork_range_name = string
    }))
  }))
  default  = []
  nullable = false
}

variable "cluster_name" {
  description = "Name of the cluster."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z]([-a-z0-9]*[a-z0-9])?$", var.cluster_name))
    error_message = "cluster_name is not the name of a GKE cluster. Give the name alone, without its project or location."
  }
}

variable "project_id" {
  description = "Project of the cluster."
  type        = string
  nullable    = false
}

variable "rdma_subnetwork_name_prefix" {
  description = "Names the RDMA networks and their subnets `<prefix>-0`, `<prefix>-1` and so on. Unset, each entry's own subnet is used."
  type        = string
  default     = null
}

variable "region" {
  description = "Location of the cluster: its region, or its zone if it is zonal."
  type        = string
  nullable    = false
}

variable "take_ownership" {
  description = "Take over the Network and GKENetworkParamSet objects if they exist already, instead of failing. They are then deleted with this module."
  type        = bool
  default     = false
  nullable    = false
}
