variable "name" {
  description = "Name of the caller's own Helm release, at most 48 characters."
  type        = string
  nullable    = false
}

variable "namespace" {
  description = "Namespace of the release, and of every object that names none."
  type        = string
  default     = "default"
  nullable    = false
}

variable "objects" {
  description = "List of Kubernetes objects to install."
  type        = any
  nullable    = false
}
