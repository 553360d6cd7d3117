variable "additional_namespaces" {
  description = "Further namespaces that get a claim of the same name, on the same storage. bpc fills it in with the namespaces of `kueue.teams`."
  type        = list(string)
  default     = []
  nullable    = false
}

variable "capacity_gib" {
  description = "Size of the volume in GiB. A bucket has no size, so any positive number will do for one."
  type        = number
  nullable    = false

  validation {
    condition     = var.capacity_gib > 0
    error_message = "Kubernetes refuses an empty volume. Set capacity_gib to a positive number."
  }
}

variable "cluster_id" {
  description = "The cluster that gets the volume, as `projects/PROJECT/locations/LOCATION/clusters/NAME`."
  type        = string
  nullable    = false
}

variable "filestore_id" {
  description = "The Filestore instance behind the volume, as `projects/PROJECT/locations/LOCATION/instances/NAME`."
  type        = string
  default     = null

  validation {
    condition     = var.filestore_id == null || can(regex("^projects/[^/]+/locations/[^/]+/instances/[^/]+$", var.filestore_id))
    error_message = "filestore_id is not a full id. Write it as projects/PROJECT/locations/LOCATION/instances/NAME."
  }
}

variable "gcs_bucket_name" {
  description = "The Cloud Storage bucket behind the volume."
  type        = string
  default     = null

  validation {
    condition     = length([for source in [var.gcs_bucket_name, var.filestore_id, var.lustre_id] : true if source != null]) == 1
    error_message = "A volume has exactly one source. Use one bucket, Filestore or Lustre module, or set one of gcs_bucket_name, filestore_id and lustre_id."
  }
}

variable "gcsfuse_service_agent_role" {
  description = "The role that `grant_gcsfuse_service_agent_role` grants. A custom role is written `projects/PROJECT/roles/NAME`."
  type        = string
  default     = "roles/storage.admin"
  nullable    = false

  validation {
    condition     = can(regex("^((projects|organizations)/[^/]+/)?roles/[^/]+$", var.gcsfuse_service_agent_role))
    error_message = "gcsfuse_service_agent_role is not a role's full name. Write it as roles/NAME or projects/PROJECT/roles/NAME."
  }
}

variable "gcsfuse_storage_class_name" {
  description = "For a bucket, the Cloud Storage FUSE profile to tune it with: `gcsfusecsi-training`, `gcsfusecsi-serving` or `gcsfusecsi-checkpointing`."
  type        = string
  default     = null

  validation {
    condition     = can(regex("^gcsfusecsi-(training|serving|checkpointing)$", coalesce(var.gcsfuse_storage_class_name, "gcsfusecsi-training")))
    error_message = "gcsfuse_storage_class_name must be gcsfusecsi-training, gcsfusecsi-serving or gcsfusecsi-checkpointing."
  }
}

variable "grant_gcsfuse_service_agent_role" {
  description = "With `gcsfuse_storage_class_name`, give GKE's service agent a role on the bucket, which it needs to scan and cache it."
  type        = bool
  default     = true
  nullable    = false
}

variable "labels" {
  description = "Kubernetes labels of the volume and its claim."
  type        = map(string)
  nullable    = false
}

variable "lustre_id" {
  description = "The Managed Lustre instance behind the volume, as `projects/PROJECT/locations/LOCATION/instances/NAME`."
  type        = string
  default     = null

  validation {
    condition     = var.lustre_id == null || can(regex("^projects/[^/]+/locations/[^/]+/instances/[^/]+$", var.lustre_id))
    error_message = "lustre_id is not a full id. Write it as projects/PROJECT/locations/LOCATION/instances/NAME."
  }
}

variable "namespace" {
  description = "Namespace of the claim. It is created if it is missing, and never deleted."
  type        = string
  default     = "default"
  nullable    = false
}

variable "network_storage" {
  description = "Address, mount path and mount options of the storage, from the module that provides it."
  type = object({
    server_ip             = string
    remote_mount          = string
    local_mount           = string
    fs_type               = string
    mount_options         = string
    client_install_runner = map(string)
    mount_runner          = map(string)
  })
  nullable = false
}

variable "pv_name" {
  description = "Name of the PersistentVolume. By default, the bucket's or instance's name and `-pv`."
  type        = string
  default     = null
}

variable "pvc_name" {
  description = "Name of the claim. By default, the bucket's or instance's name and `-pvc`."
  type        = string
  default     = null
}

variable "take_ownership" {
  description = "Take over the volume and its claim if they exist already, instead of failing. They are then deleted with this module."
  type        = bool
  default     = false
  nullable    = false
}
