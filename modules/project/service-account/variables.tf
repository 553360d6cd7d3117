variable "billing_account_id" {
  description = "Billing account on which `grant_billing_role` grants its role."
  type        = string
  default     = ""
  nullable    = false
}

variable "deployment_name" {
  description = "Name of the deployment, which starts the account id."
  type        = string
  nullable    = false
}

variable "description" {
  description = "Description of the account. The deployment name is appended."
  type        = string
  default     = "Service Account"
  nullable    = false
}

# tflint-ignore: terraform_unused_declarations
variable "descriptions" {
  description = "Removed: use `description`."
  type        = list(string)
  default     = null

  validation {
    condition     = var.descriptions == null
    error_message = "descriptions was removed, as the module creates one account. Use description."
  }
}

variable "display_name" {
  description = "Name shown in the console. The deployment name is appended."
  type        = string
  default     = "Service Account"
  nullable    = false
}

variable "generate_keys" {
  description = "Create a JSON key for the account. The key is stored in Terraform's state."
  type        = bool
  default     = false
  nullable    = false
}

variable "grant_billing_role" {
  description = "Grant `billing.user` on `billing_account_id`, or else on the organization."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.grant_billing_role || var.billing_account_id != "" || var.org_id != ""
    error_message = "grant_billing_role has nowhere to grant the role. Set billing_account_id or org_id."
  }
}

variable "grant_xpn_roles" {
  description = "Grant `compute.xpnAdmin` and `resourcemanager.organizationViewer` on the whole organization, to manage Shared VPC."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.grant_xpn_roles || var.org_id != ""
    error_message = "grant_xpn_roles grants roles on an organization. Set org_id, or remove grant_xpn_roles."
  }
}

variable "name" {
  description = "End of the account id, which is `<deployment_name>-<name>` and has at most 30 characters."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[a-z][-a-z0-9]{4,28}[a-z0-9]$", "${var.deployment_name}-${lower(var.name)}"))
    error_message = "The account id \"${var.deployment_name}-${lower(var.name)}\" must be 6 to 30 lowercase letters, digits and hyphens, start with a letter and not end with a hyphen. Change name or deployment_name."
  }
}

# tflint-ignore: terraform_unused_declarations
variable "names" {
  description = "Removed: use `name`."
  type        = list(string)
  default     = null

  validation {
    condition     = var.names == null
    error_message = "names was removed. Use name, and one module for each account."
  }
}

variable "org_id" {
  description = "Organization on which `grant_xpn_roles` and `grant_billing_role` grant their roles."
  type        = string
  default     = ""
  nullable    = false
}

# tflint-ignore: terraform_unused_declarations
variable "prefix" {
  description = "Removed: the account id starts with `deployment_name`."
  type        = string
  default     = null

  validation {
    condition     = var.prefix == null
    error_message = "prefix was removed. The account id starts with deployment_name; put the rest in name."
  }
}

variable "project_id" {
  description = "Project that owns the account and on which `project_roles` are granted."
  type        = string
  nullable    = false
}

variable "project_roles" {
  description = "Roles to grant on the project: a bare name such as `logging.logWriter`, or the full name of any role."
  type        = list(string)
  nullable    = false
}
