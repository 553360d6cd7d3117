"""The flavors of the built-in queue, with quotas that match the hardware.

Kueue gives a pod set the first flavor that fits, so the order matters: the CPU flavor comes first, or a CPU job
would be sent to TPU hosts, and each accelerator's flavors run from the capacity that is paid for to the least sure.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blueprint_compiler.diagnostics import Span, count, listing
from blueprint_compiler.fleet import Capacity, Cluster, Limit, Pool
from blueprint_compiler.hardware import CUBE, PARTITIONS, labels

CPU_FLAVOR = "cpu-flavor"
HOST_RESOURCES = ("cpu", "memory", "ephemeral-storage")
UNBOUNDED = 999_999  # of anything counted in units; a quota this high is taken as deliberate

_UNBOUNDED_BYTES = "99999999Gi"
_CAPACITY_KEYS = (labels.CAPACITY, labels.PROVISIONING, labels.SPOT, labels.FLEX_START, labels.QUEUED)


class Quota(NamedTuple):
    amount: int | str  # a Kubernetes quantity
    why: str
    override: Span | None = None  # where the user set it, if it was not computed


class PlannedFlavor(NamedTuple):
    """A ResourceFlavor that bpc will render, with its quotas in the built-in ClusterQueue."""

    name: str
    quotas: dict[str, Quota]  # by resource; a covered resource that is missing has none
    device: str | None = None
    node_labels: dict[str, str] = {}  # noqa: RUF012 - never changed in place
    tolerated: tuple[str, ...] = ()  # keys of NoSchedule taints
    pools: tuple[Pool, ...] = ()
    levels: tuple[str, ...] = ()  # of its Topology, which has the flavor's name; only a sliced flavor has any
    queued: bool = False  # its nodes come through a ProvisioningRequest


def unbounded(why: str, device: str | None = None) -> dict[str, Quota]:
    counted = dict.fromkeys([device, "cpu"] if device else ["cpu"], Quota(UNBOUNDED, why))
    return counted | {"memory": Quota(_UNBOUNDED_BYTES, why), "ephemeral-storage": Quota(_UNBOUNDED_BYTES, "unbounded")}


def cpu_pools(cluster: Cluster) -> list[Pool]:
    """The pools where a CPU job can run. The system pool counts only if it has no taint."""
    return [pool for pool in cluster.pools if pool.device is None and (pool.role != "system" or pool.taints == ())]


def cpu_flavor(cluster: Cluster, *, bounded: bool) -> PlannedFlavor:
    """A bounded quota overflows into the next flavor when a job exceeds it, so only Pathways gets one."""
    pools = cpu_pools(cluster)
    quotas = unbounded("unbounded, so that no CPU job overflows onto accelerators")
    if bounded and pools and cluster.pools_known:
        quotas |= _host_quotas(pools)
    return PlannedFlavor(CPU_FLAVOR, quotas, pools=tuple(pools))


def accelerator_flavors(cluster: Cluster, *, slicing: bool, sub_slicing: bool, hint: str | None) -> list[PlannedFlavor]:
    """`hint` names the TPU of a cluster whose pools the blueprint does not show."""
    by_accelerator: dict[tuple[str, str], list[Pool]] = {}
    for pool in cluster.pools:
        if pool.device and pool.machine:
            by_accelerator.setdefault((pool.device, pool.accelerator or pool.machine.name), []).append(pool)
    for limit in cluster.limits:
        if limit.device:
            by_accelerator.setdefault((limit.device, limit.resource), [])
    flavors = [
        flavor
        for (device, accelerator), pools in sorted(by_accelerator.items(), key=lambda entry: entry[0])
        for flavor in _flavors_of(cluster, device, accelerator, pools, slicing, sub_slicing)
    ]
    hidden = any(pool.machine is None for pool in cluster.pools) or not (flavors or cluster.pools_known)
    if hidden and slicing and not any(flavor.levels for flavor in flavors):
        flavors.append(_sliced(hint or "tpu7x", (), sub_slicing))
    elif hidden:
        flavors += _open_flavors(hint)
    return flavors


def _flavors_of(
    cluster: Cluster, device: str, accelerator: str, pools: list[Pool], slicing: bool, sub_slicing: bool
) -> Iterator[PlannedFlavor]:
    sliced = [pool for pool in pools if slicing and pool.sliced]
    if sliced:
        yield _sliced(accelerator, sliced, sub_slicing)
    pools = [pool for pool in pools if pool not in sliced]
    known = all(pool.accelerator for pool in pools)
    selector = {labels.ACCELERATOR_LABEL[device] if known else labels.INSTANCE_TYPE: accelerator}

    if limit := cluster.limit(accelerator):
        queued = [pool for pool in pools if pool.capacity is Capacity.QUEUED]
        covered = [pool for pool in pools if pool not in queued]
        quotas = _autoprovisioned_quotas(cluster, limit, covered, [*sliced, *queued])
        machines = cluster.catalog.accelerator_machines()
        arm = any(machine.accelerator == accelerator and machine.architecture == "arm64" for machine in machines)
        tolerated: tuple[str, ...] = (device, labels.ARCHITECTURE) if arm else (device,)
        yield PlannedFlavor(f"{accelerator}-auto", quotas, device, selector, tolerated, tuple(covered))
        pools = queued

    # Flavors of one chip must set the same key to different values, or newer Kueues charge every job to the first.
    is_labelled = all(labels.CAPACITY in pool.labels for pool in pools if pool.capacity)  # an adopted pool is not
    keys = [key for key in _CAPACITY_KEYS if is_labelled or key != labels.CAPACITY]
    ways: dict[tuple[tuple[str, str], ...], list[Pool]] = {}
    for pool in sorted(pools, key=lambda pool: list(Capacity).index(pool.capacity or Capacity.ON_DEMAND)):
        ways.setdefault(tuple((key, pool.labels[key]) for key in keys if key in pool.labels), []).append(pool)
    taken: set[str] = set()
    for distinction, members in ways.items():
        queue = members[0].capacity is Capacity.QUEUED
        name = f"{accelerator}-{members[0].capacity or 'other'}"
        name = f"{name}-{len(taken)}" if name in taken else name
        taken.add(name)
        node_labels = selector | (dict(distinction) if len(ways) > 1 or limit else {})
        by_gke = (device, labels.QUEUED, labels.ARCHITECTURE)
        tolerated = tuple(key for key in by_gke if key == device or any(t.key == key for t in members[0].taints or ()))
        yield PlannedFlavor(
            name, _pool_quotas(device, members), device, node_labels, tolerated, tuple(members), queued=queue
        )


def _sliced(accelerator: str, pools: Sequence[Pool], sub_slicing: bool) -> PlannedFlavor:
    """Kueue lets neither a Topology nor its flavor change in place, so each list of levels has its own name."""
    shapes = PARTITIONS if sub_slicing else (CUBE,)
    levels = (labels.TOPOLOGY_BLOCK, *map(labels.partition_id, shapes), labels.HOSTNAME)
    name = ("tpu-v7x" if accelerator == "tpu7x" else accelerator) + ("-slice" if sub_slicing else "-superslice")
    device = labels.TPU_RESOURCE
    quotas = _pool_quotas(device, pools) if pools else unbounded("the cluster's pools are not in the blueprint", device)
    return PlannedFlavor(name, quotas, device, {labels.TPU_ACCELERATOR: accelerator}, (device,), tuple(pools), levels)


def _open_flavors(hint: str | None) -> Iterator[PlannedFlavor]:
    for name, device in (("any-tpu", labels.TPU_RESOURCE), ("any-gpu", labels.GPU_RESOURCE)):
        selector = {labels.TPU_ACCELERATOR: hint} if hint and device == labels.TPU_RESOURCE else {}
        yield PlannedFlavor(
            name, unbounded("the blueprint does not show all the pools", device), device, selector, (device,)
        )


def _pool_quotas(device: str, pools: Sequence[Pool]) -> dict[str, Quota]:
    quotas = unbounded("not known before apply", device) | _host_quotas(pools)
    if (devices := _total([pool.max_devices for pool in pools])) is not None:
        unit = "chip" if device == labels.TPU_RESOURCE else "GPU"
        terms = (f"{_nodes(pool)} x {count(pool.devices_per_node or 0, unit)}" for pool in pools)
        quotas[device] = Quota(devices, " + ".join(terms))
    return quotas


def _host_quotas(pools: Sequence[Pool]) -> dict[str, Quota]:
    quotas = {}
    why = f"the capacity of {listing(pool.id for pool in pools)}"
    if (cores := _cores(pools)) is not None:
        quotas["cpu"] = Quota(cores, why)
    if (memory := _gibibytes(pools)) is not None:
        quotas["memory"] = Quota(f"{memory}Gi", why)
    return quotas


def _autoprovisioned_quotas(cluster: Cluster, limit: Limit, covered: list[Pool], apart: list[Pool]) -> dict[str, Quota]:
    """For the flavor of auto-provisioned nodes and the `covered` pools. The pools `apart` have their own flavors."""
    assert limit.device
    quotas = unbounded("not known before apply", limit.device)
    own, elsewhere = (sum(pool.min_devices for pool in pools) for pools in (covered, apart))
    if allowance := limit.allowance(own=own, elsewhere=elsewhere):
        why = "the auto-provisioning limit" + (f", less {elsewhere:,} in other flavors" if elsewhere else "")
        if allowance.over_limit and own:
            why = "its fixed pools, which exceed the auto-provisioning limit"
        quotas[limit.device] = Quota(allowance.devices, why)
    for resource, unit, supply in (("cpu", "", _cores(covered)), ("memory", "Gi", _gibibytes(covered))):
        ceiling = cluster.limit(resource)
        if ceiling and ceiling.maximum is not None and supply is not None:
            amount = max(ceiling.maximum, supply)
            why = "the auto-provisioning limit" if amount == ceiling.maximum else "the capacity of its pools"
            quotas[resource] = Quota(f"{amount}{unit}" if unit else amount, why)
    return quotas


def _nodes(pool: Pool) -> str:
    copies, nodes = pool.copies or 1, pool.max_nodes or 0
    each = count(nodes // copies, "host" if pool.is_tpu else "node") + ("" if pool.min_nodes == nodes else " at most")
    return f"{count(copies, 'pool')} x {each}" if copies > 1 else each


def _cores(pools: Sequence[Pool]) -> int | None:
    return _total([None if p.max_nodes is None or p.vcpus is None else p.max_nodes * p.vcpus for p in pools])


def _gibibytes(pools: Sequence[Pool]) -> int | None:
    sizes = [(pool.max_nodes, pool.machine.memory_gib if pool.machine else None) for pool in pools]
    return _total([None if nodes is None or size is None else math.floor(nodes * size) for nodes, size in sizes])


def _total(amounts: list[int | None]) -> int | None:
    return None if None in amounts else sum(amount or 0 for amount in amounts)
