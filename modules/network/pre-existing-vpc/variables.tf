variable "network_name" {
  description = "Name of the existing network."
  type        = string
  default     = "default"
  nullable    = false

  validation {
    condition     = !strcontains(var.network_name, "/")
    error_message = "network_name takes a name, not a path or a link. For a network in another project, set project_id on this module."
  }
}

variable "project_id" {
  description = "Project that owns the network. With Shared VPC, the host project."
  type        = string
  nullable    = false
}

variable "region" {
  description = "Region of the subnet."
  type        = string
  nullable    = false
}

variable "subnetwork_name" {
  description = "Name of the existing subnet. Defaults to the name of the network."
  type        = string
  default     = null

  validation {
    condition     = !can(regex("/", var.subnetwork_name))
    error_message = "subnetwork_name takes a name, not a path or a link. Set project_id and region to say where the subnet is."
  }
}
