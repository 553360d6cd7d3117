variable "deployment_name" {
  description = "Name of the deployment. It keeps the policies of two deployments in one project apart."
  type        = string
  default     = ""
  nullable    = false
}

variable "exact_name" {
  description = "The policy's whole name, in place of `name` and a suffix. Remove it when you change the policy, since a changed policy needs a new name."
  type        = string
  default     = null

  validation {
    condition     = var.exact_name == null || can(regex("^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$", var.exact_name))
    error_message = "exact_name must have at most 63 lowercase letters, digits and hyphens, start with a letter and not end in a hyphen."
  }
}

variable "group_placement_max_distance" {
  description = "Above 0, makes a compact group placement policy whose machines are at most this many network hops apart. Needs the google-beta provider."
  type        = number
  default     = 0
  nullable    = false

  validation {
    condition     = var.group_placement_max_distance >= 0
    error_message = "group_placement_max_distance is negative. Use 0 for no group placement, or a distance of 1 or more."
  }

  validation {
    condition     = var.group_placement_max_distance <= 0 || var.workload_policy.type == null
    error_message = "A policy is either a group placement or a workload policy. Remove group_placement_max_distance or workload_policy."
  }
}

variable "name" {
  description = "Start of the policy's name. Eight hex digits follow, computed from the deployment name and the policy's settings."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z]([-a-z0-9]{0,52}[a-z0-9])?$", var.name))
    error_message = "The policy name is not valid. Use at most 54 lowercase letters, digits and hyphens, starting with a letter and not ending in a hyphen."
  }
}

variable "project_id" {
  description = "Project in which to create the policy."
  type        = string
  nullable    = false
}

variable "region" {
  description = "Region of the policy. It must be the region of the node pools that use it."
  type        = string
  nullable    = false
}

variable "workload_policy" {
  description = "Makes a workload policy when `type` is set. Give `accelerator_topology` (such as `4x4x4`) or `max_topology_distance`. `accelerator_topology_mode` is `AUTO_CONNECT`, or `PROVISION_ONLY` for dynamic slicing, and needs the google-beta provider."
  type = object({
    type                      = optional(string, null)
    max_topology_distance     = optional(string, null)
    accelerator_topology      = optional(string, null)
    accelerator_topology_mode = optional(string, null)
  })
  default = {
    type                      = null
    max_topology_distance     = null
    accelerator_topology      = null
    accelerator_topology_mode = null
  }
  nullable = false

  validation {
    condition     = contains(["HIGH_THROUGHPUT", "HIGH_AVAILABILITY"], coalesce(var.workload_policy.type, "HIGH_THROUGHPUT"))
    error_message = "workload_policy.type must be HIGH_THROUGHPUT or HIGH_AVAILABILITY."
  }

  validation {
    condition     = contains(["BLOCK", "CLUSTER", "SUBBLOCK"], coalesce(var.workload_policy.max_topology_distance, "BLOCK"))
    error_message = "workload_policy.max_topology_distance must be BLOCK, CLUSTER or SUBBLOCK."
  }

  validation {
    condition     = contains(["AUTO_CONNECT", "PROVISION_ONLY"], coalesce(var.workload_policy.accelerator_topology_mode, "AUTO_CONNECT"))
    error_message = "workload_policy.accelerator_topology_mode must be AUTO_CONNECT or PROVISION_ONLY."
  }

  validation {
    condition     = var.workload_policy.accelerator_topology_mode == null || var.workload_policy.accelerator_topology != null
    error_message = "accelerator_topology_mode needs a topology to apply to. Set workload_policy.accelerator_topology, with type HIGH_THROUGHPUT."
  }

  validation {
    condition     = var.workload_policy.type == "HIGH_THROUGHPUT" || (var.workload_policy.accelerator_topology == null && var.workload_policy.max_topology_distance == null)
    error_message = "Only a HIGH_THROUGHPUT policy takes accelerator_topology or max_topology_distance. Set workload_policy.type to HIGH_THROUGHPUT."
  }

  validation {
    condition     = var.workload_policy.accelerator_topology == null || var.workload_policy.max_topology_distance == null
    error_message = "accelerator_topology and max_topology_distance exclude each other. Remove max_topology_distance."
  }
}
