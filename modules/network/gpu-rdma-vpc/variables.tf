variable "delete_default_internet_gateway_routes" {
  description = "Delete the default route to the internet when the network is created."
  type        = bool
  default     = false
  nullable    = false
}

variable "deployment_name" {
  description = "Name of the deployment, from which the default network and subnet names are made."
  type        = string
  nullable    = false
}

# tflint-ignore: terraform_unused_declarations
variable "enable_internal_traffic" {
  description = "Removed: this network has no firewall rules."
  type        = bool
  default     = null

  validation {
    condition     = var.enable_internal_traffic == null
    error_message = "enable_internal_traffic was removed, as an RDMA network has no firewall rules. Delete the setting; the hosts' other networks take rules through modules/network/vpc."
  }
}

# tflint-ignore: terraform_unused_declarations
variable "firewall_log_config" {
  description = "Removed: this network has no firewall rules."
  type        = string
  default     = null

  validation {
    condition     = var.firewall_log_config == null
    error_message = "firewall_log_config was removed, as an RDMA network has no firewall rules. Delete the setting; the hosts' other networks take rules through modules/network/vpc."
  }
}

# tflint-ignore: terraform_unused_declarations
variable "firewall_rules" {
  description = "Removed: this network has no firewall rules."
  type        = any
  default     = null

  validation {
    condition     = var.firewall_rules == null
    error_message = "firewall_rules was removed, as an RDMA network has no firewall rules. Delete the setting; the hosts' other networks take rules through modules/network/vpc."
  }
}

variable "mtu" {
  description = "Largest packet on the network, in bytes, from 1300 to 8896. 0 leaves it to Google Cloud."
  type        = number
  default     = 8896

  validation {
    condition     = var.mtu == null ? true : var.mtu == 0 || (var.mtu >= 1300 && var.mtu <= 8896)
    error_message = "mtu must be from 1300 to 8896."
  }
}

variable "network_description" {
  description = "Description of the network. Changing it replaces the network and everything on it."
  type        = string
  default     = ""
}

variable "network_name" {
  description = "Name of the network. Defaults to `<deployment_name>-net`."
  type        = string
  default     = null
}

variable "network_profile" {
  description = "URL of the zone's RDMA network profile, ending in `<zone>-vpc-roce` or `<zone>-vpc-roce-metal`."
  type        = string
  nullable    = false
}

variable "network_routing_mode" {
  description = "Whether routers advertise the subnets of every region (GLOBAL) or only of their own (REGIONAL)."
  type        = string
  default     = "REGIONAL"
  nullable    = false

  validation {
    condition     = contains(["GLOBAL", "REGIONAL"], var.network_routing_mode)
    error_message = "network_routing_mode must be GLOBAL or REGIONAL."
  }
}

variable "nic_type" {
  description = "Interface type in the outputs. Only MRDMA attaches to this network."
  type        = string
  default     = "MRDMA"
  nullable    = false

  validation {
    condition     = var.nic_type == "MRDMA"
    error_message = "nic_type must be MRDMA on a GPU RDMA network. For other interface types use modules/network/multivpc."
  }
}

variable "project_id" {
  description = "Project in which to create the network."
  type        = string
  nullable    = false
}

variable "region" {
  description = "Region of the subnets, unless `subnetworks_template` names one."
  type        = string
  nullable    = false
}

variable "shared_vpc_host" {
  description = "Make the project a Shared VPC host."
  type        = bool
  default     = false
  nullable    = false
}

variable "subnetworks_template" {
  description = "Splits `ip_range` into `count` equal subnets named `<name_prefix>-<index>`, one for each GPU. Must be null with a bare-metal profile."
  type = object({
    count       = number
    name_prefix = string
    ip_range    = string
    region      = optional(string)
  })
  default = {
    count       = 8
    name_prefix = null
    ip_range    = "192.168.0.0/16"
  }

  validation {
    condition     = var.subnetworks_template == null || !strcontains(var.network_profile, "vpc-roce-metal")
    error_message = "A vpc-roce-metal network comes with its own subnet. Set subnetworks_template to null."
  }

  validation {
    condition     = var.subnetworks_template != null || strcontains(var.network_profile, "vpc-roce-metal")
    error_message = "Only a vpc-roce-metal network can do without subnets. Give subnetworks_template a count, a name_prefix and an ip_range."
  }

  validation {
    condition     = var.subnetworks_template == null ? true : try(floor(var.subnetworks_template.count) == var.subnetworks_template.count && var.subnetworks_template.count > 0, false)
    error_message = "subnetworks_template.count must be a whole number, 1 or more."
  }

  validation {
    condition     = var.subnetworks_template == null ? true : can(cidrhost(var.subnetworks_template.ip_range, 0))
    error_message = "subnetworks_template.ip_range must be a CIDR range, such as 192.168.0.0/16."
  }

  validation {
    condition     = try(pow(2, 29 - tonumber(split("/", var.subnetworks_template.ip_range)[1])) >= var.subnetworks_template.count, true)
    error_message = "subnetworks_template.ip_range is too small to give each subnet a /29. Widen it, or lower count."
  }
}
