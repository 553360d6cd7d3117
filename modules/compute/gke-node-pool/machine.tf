module "hardware" {
  source = "../../internal/hardware"

  gke_version   = var.gke_version
  machine_facts = var.machine_facts
  machine_types = [var.machine_type]
}

locals {
  machine = module.hardware.machines[var.machine_type]

  disk_type = var.disk_type == null && local.machine.boot_disks == "hyperdisk" ? "hyperdisk-balanced" : var.disk_type

  block_ssds     = coalesce(var.local_ssd_count_nvme_block, 0)
  ephemeral_ssds = coalesce(var.local_ssd_count_ephemeral_storage, var.local_ssd_count_nvme_block == null ? local.machine.local_ssds : 0)
}

locals {
  smt_off_by_default = !can(regex("^t2[ad]-", var.machine_type)) && try(tonumber(split("-", var.machine_type)[2]) >= 2, false)
  threads_per_core   = var.threads_per_core != 0 ? var.threads_per_core : (local.smt_off_by_default ? 1 : null)

  cpus = local.machine.vcpus == null ? 0 : ceil(local.machine.vcpus / (local.threads_per_core == 1 && local.machine.smt ? 2 : 1))

  # GKE keeps 6% of the first CPU, 1% of the second, 0.5% of the next two and 0.25% of the rest.
  allocatable_cpu = local.cpus == 0 ? -1 : (
    0.94 + 0.99 * min(local.cpus - 1, 1) + 0.995 * min(max(local.cpus - 2, 0), 2) + 0.9975 * max(local.cpus - 4, 0)
  )
}

locals {
  has_own_gpus = local.machine.kind == "gpu"

  own_gpus = {
    type                           = local.has_own_gpus ? local.machine.accelerator : null
    count                          = local.has_own_gpus ? local.machine.count : 0
    gpu_driver_installation_config = { gpu_driver_version = "DEFAULT" }
    gpu_partition_size             = null
    gpu_sharing_config             = null
  }

  declared_gpus = concat(
    [for gpu in [local.own_gpus] : gpu if length(var.guest_accelerator) == 0],
    [
      for gpu in var.guest_accelerator : merge(gpu, {
        type  = gpu.type != null ? gpu.type : local.own_gpus.type
        count = gpu.count > 0 ? gpu.count : local.own_gpus.count
      })
    ],
  )

  gpus          = [for gpu in local.declared_gpus : gpu if gpu.count > 0]
  has_gpu       = length(local.gpus) > 0
  gpus_per_node = max(0, local.gpus[*].count...)
}

locals {
  is_tpu = local.machine.kind == "tpu"

  # A GPU pool's workload policy has a topology too, which GKE must not be told.
  tpu_topology = local.is_tpu ? var.placement_policy.tpu_topology : null
  dimensions   = try([for size in split("x", local.tpu_topology) : tonumber(size)], [])
  slice_hosts  = try(local.dimensions[0] * local.dimensions[1] * try(local.dimensions[2], 1) / local.machine.count, 0)
  multi_host   = local.slice_hosts > 1

  # One host is a whole slice: it needs no placement, and GKE can refuse a topology for it.
  has_placement = (local.slice_hosts != 1 || var.single_host_placement) && (local.multi_host || var.placement_policy.type != null || var.placement_policy.name != null)
}
