variable "gke_version" {
  description = "A GKE version, or the start of one such as `1.36`, to compare with the feature floors."
  type        = string
  default     = null
}

variable "machine_facts" {
  description = "Facts about machine types that the built-in table lacks or has wrong: machine type to `kind` (`tpu`, `gpu` or `cpu`), `accelerator`, `count`, `vcpus` and `memory_gib`."
  type        = any
  default     = {}
  nullable    = false
}

variable "machine_types" {
  description = "Machine types to describe."
  type        = list(string)
  default     = []
  nullable    = false
}
