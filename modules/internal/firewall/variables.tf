variable "network" {
  description = "Id of the network that the rules apply to. They are replaced when it changes or is not known until apply."
  type        = string
  nullable    = false
}

variable "project_id" {
  description = "Project that owns the network."
  type        = string
  nullable    = false
}

variable "rules" {
  description = "The firewall rules. Each is tracked by its name, so their order does not matter."
  type = list(object({
    name                    = string
    description             = optional(string)
    direction               = optional(string, "INGRESS")
    disabled                = optional(bool)
    priority                = optional(number)
    source_ranges           = optional(list(string), [])
    source_tags             = optional(list(string), [])
    source_service_accounts = optional(list(string), [])
    destination_ranges      = optional(list(string), [])
    target_tags             = optional(list(string), [])
    target_service_accounts = optional(list(string), [])
    allow                   = optional(list(object({ protocol = string, ports = optional(list(string)) })), [])
    deny                    = optional(list(object({ protocol = string, ports = optional(list(string)) })), [])
    log_config              = optional(object({ metadata = string }))
  }))
  nullable = false

  validation {
    condition     = length(distinct(var.rules[*].name)) == length(var.rules)
    error_message = "Two firewall rules have the same name: ${join(", ", distinct([for index, rule in var.rules : rule.name if contains(slice(var.rules[*].name, 0, index), rule.name)]))}. Names are unique in a project, so rename one."
  }

  validation {
    condition     = alltrue([for rule in var.rules : (length(rule.allow) > 0) != (length(rule.deny) > 0)])
    error_message = "A firewall rule either allows or denies. Give ${join(", ", [for rule in var.rules : rule.name if(length(rule.allow) > 0) == (length(rule.deny) > 0)])} exactly one of allow and deny."
  }

  validation {
    condition = alltrue([
      for rule in var.rules :
      length(rule.source_ranges) + length(rule.source_tags) + length(rule.source_service_accounts) > 0
      if rule.direction == "INGRESS"
    ])
    error_message = "An ingress firewall rule has no source. Give ${join(", ", [for rule in var.rules : rule.name if rule.direction == "INGRESS" && length(concat(rule.source_ranges, rule.source_tags, rule.source_service_accounts)) == 0])} address ranges, source_tags or source_service_accounts."
  }
}
