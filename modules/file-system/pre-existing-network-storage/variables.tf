variable "fs_type" {
  description = "Kind of file system: `nfs`, `gcsfuse`, `lustre` or `managed_lustre`, `daos`, or any other that `mount` knows."
  type        = string
  default     = "nfs"
  nullable    = false
}

variable "local_mount" {
  description = "Where clients mount the file system."
  type        = string
  default     = "/mnt"
  nullable    = false
}

variable "managed_lustre_options" {
  description = "For Lustre on VMs: `gke_support_enabled` says that the instance listens on port 6988 instead of 988."
  type        = object({ gke_support_enabled = optional(bool, false) })
  default     = {}
  nullable    = false
}

variable "mount_options" {
  description = "Mount options, separated by commas."
  type        = string
  default     = "defaults,_netdev"
  nullable    = false
}

variable "parallelstore_options" {
  description = "For Parallelstore (`daos`) on VMs: lines to add to the agent's configuration, and the environment of `dfuse`."
  type = object({
    daos_agent_config = optional(string, "")
    dfuse_environment = optional(map(string), {})
  })
  default  = {}
  nullable = false
}

variable "remote_mount" {
  description = "What to mount: the exported path, the Lustre file system or the bucket."
  type        = string
  nullable    = false
}

variable "server_ip" {
  description = "Address of the server. Empty for a bucket; for Parallelstore, the access points separated by commas."
  type        = string
  default     = ""
  nullable    = false
}
