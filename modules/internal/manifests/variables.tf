variable "atomic" {
  description = "Undo an install or upgrade that fails. Implies `wait`."
  type        = bool
  default     = false
  nullable    = false
}

variable "create_namespace" {
  description = "Create `namespace` if it is missing. The release does not own it, so it is never deleted."
  type        = bool
  default     = true
  nullable    = false
}

variable "ensure_namespaces" {
  description = "Further namespaces to create if they are missing, by name; they are never deleted. `release` names a later Helm release that declares the namespace and may adopt it."
  type = map(object({
    release           = optional(string, "")
    release_namespace = optional(string, "default")
  }))
  default  = {}
  nullable = false
}

variable "manifests" {
  description = "YAML texts to install, each holding one or more documents. They are not templates."
  type        = list(string)
  nullable    = false
}

variable "name" {
  description = "Name of the Helm release, unique in its namespace. A change uninstalls the objects and installs them again."
  type        = string
  nullable    = false

  validation {
    condition     = length(var.name) <= 53 && can(regex("^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$", var.name))
    error_message = "Helm refuses this release name. Use at most 53 lowercase letters, digits, hyphens and dots, with a letter or digit at each end."
  }
}

variable "namespace" {
  description = "Namespace of the release, and of every namespaced object that names none."
  type        = string
  default     = "default"
  nullable    = false
}

variable "take_ownership" {
  description = "Adopt objects that already exist instead of failing. They are then deleted with the release."
  type        = bool
  default     = false
  nullable    = false
}

variable "timeout" {
  description = "Seconds that Helm may take to install, upgrade or uninstall the release."
  type        = number
  default     = 300
  nullable    = false
}

variable "wait" {
  description = "Wait until workloads are ready and claims are bound, and on uninstall until the objects are gone."
  type        = bool
  default     = false
  nullable    = false
}
