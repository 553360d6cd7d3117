variable "access_mode" {
  description = "How the claims may be mounted: `ReadWriteOnce`, `ReadOnlyMany`, `ReadWriteMany` or `ReadWriteOncePod`."
  type        = string
  nullable    = false

  validation {
    condition     = contains(["readwriteonce", "readonlymany", "readwritemany", "readwriteoncepod"], lower(var.access_mode))
    error_message = "access_mode must be ReadWriteOnce, ReadOnlyMany, ReadWriteMany or ReadWriteOncePod."
  }
}

variable "capacity_gb" {
  description = "Size of each claim in GiB. A Hyperdisk can grow later, but never shrink."
  type        = number
  nullable    = false

  validation {
    condition     = var.capacity_gb > 0
    error_message = "Kubernetes refuses an empty claim. Set capacity_gb to a positive number."
  }
}

variable "cluster_id" {
  description = "The cluster that gets the storage, as `projects/PROJECT/locations/LOCATION/clusters/NAME`."
  type        = string
  nullable    = false
}

variable "disk_encryption_kms_key" {
  description = "The Cloud KMS key that encrypts the Hyperdisks, as `projects/P/locations/L/keyRings/R/cryptoKeys/K`."
  type        = string
  default     = null

  validation {
    condition     = lower(var.storage_type) != "parallelstore" || length(compact([var.disk_encryption_kms_key])) == 0
    error_message = "Parallelstore cannot be encrypted with your own key. Remove disk_encryption_kms_key, or use a Hyperdisk type."
  }
}

variable "disk_storage_pool" {
  description = "The storage pool in which `hyperdisk-balanced` and `hyperdisk-throughput` disks are created, as `projects/P/zones/Z/storagePools/NAME`. Give one for each zone, separated by commas."
  type        = string
  default     = null

  validation {
    condition     = alltrue([for pool in compact(split(",", var.disk_storage_pool == null ? "" : var.disk_storage_pool)) : can(regex("projects/[^/]+/zones/[^/]+/storagePools/[^/]+$", pool))])
    error_message = "disk_storage_pool is not a full name. Write it as projects/PROJECT/zones/ZONE/storagePools/NAME."
  }
}

variable "enable_confidential_storage" {
  description = "Create confidential disks. Only `hyperdisk-balanced` has this mode; the other types stay ordinary."
  type        = bool
  default     = false
  nullable    = false

  validation {
    condition     = !var.enable_confidential_storage || lower(var.storage_type) != "hyperdisk-balanced" || length(compact([var.disk_encryption_kms_key])) > 0
    error_message = "Confidential storage needs a Cloud KMS key. Set disk_encryption_kms_key."
  }
}

variable "labels" {
  description = "Kubernetes labels of the storage class and the claims."
  type        = map(string)
  nullable    = false
}

variable "mount_options" {
  description = "Comma-separated options with which the volumes are mounted."
  type        = string
  default     = null
}

variable "namespace" {
  description = "Namespace of the claims. It is created if it is missing, and never deleted."
  type        = string
  default     = "default"
  nullable    = false
}

variable "private_vpc_connection_peering" {
  description = "The peering that Parallelstore is reached through, from private-service-access. Nothing is created before it exists."
  type        = string
  default     = null
}

variable "project_id" {
  description = "The cluster's project."
  type        = string
}

variable "pv_mount_path" {
  description = "The directory under which a job mounts the claims, each in a directory of its own name."
  type        = string
  default     = "/data"
  nullable    = false

  validation {
    condition     = !strcontains(var.pv_mount_path, ":")
    error_message = "Kubernetes refuses a colon in a mount path. Remove it from pv_mount_path."
  }
}

variable "pvc_count" {
  description = "Number of claims. Lowering it deletes the last ones."
  type        = number
  default     = 1
  nullable    = false

  validation {
    condition     = var.pvc_count >= 0 && floor(var.pvc_count) == var.pvc_count
    error_message = "pvc_count must be a whole number, 0 or more."
  }
}

variable "sc_reclaim_policy" {
  description = "What happens to a disk when its claim is deleted: `Retain` or `Delete`."
  type        = string
  nullable    = false

  validation {
    condition     = contains(["retain", "delete"], lower(var.sc_reclaim_policy))
    error_message = "sc_reclaim_policy must be Retain or Delete."
  }
}

variable "sc_topology_zones" {
  description = "The zones in which volumes may be created. By default, any zone of the cluster."
  type        = list(string)
  default     = null
}

variable "sc_volume_binding_mode" {
  description = "When a volume is created: `Immediate`, or `WaitForFirstConsumer` to do so in the zone of its first pod."
  type        = string
  default     = "WaitForFirstConsumer"
  nullable    = false

  validation {
    condition     = contains(["immediate", "waitforfirstconsumer"], lower(var.sc_volume_binding_mode))
    error_message = "sc_volume_binding_mode must be Immediate or WaitForFirstConsumer."
  }
}

variable "storage_name" {
  description = "Names the class `NAME-sc` and the claims `NAME-pvc-0` onwards. By default it is the storage type, so set it on a cluster's second module of one type."
  type        = string
  default     = null

  validation {
    condition     = can(regex("^[a-z0-9]([-a-z0-9]{0,30}[a-z0-9])?$", coalesce(var.storage_name, "default")))
    error_message = "storage_name is not a valid name. Use at most 32 lowercase letters, digits and hyphens, with a letter or digit at each end."
  }
}

variable "storage_type" {
  description = "`hyperdisk-balanced`, `hyperdisk-throughput`, `hyperdisk-extreme` or `parallelstore`, in any letter case."
  type        = string
  nullable    = false

  validation {
    condition     = contains(["hyperdisk-balanced", "hyperdisk-throughput", "hyperdisk-extreme", "parallelstore"], lower(var.storage_type))
    error_message = "storage_type must be hyperdisk-balanced, hyperdisk-throughput, hyperdisk-extreme or parallelstore."
  }
}

variable "take_ownership" {
  description = "Take over the class and its claims if they exist already, instead of failing. They are then deleted with this module."
  type        = bool
  default     = false
  nullable    = false
}
