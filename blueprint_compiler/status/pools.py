"""The chips of each node pool: those that exist, are healthy, are in use and are idle."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from blueprint_compiler.diagnostics.wording import natural
from blueprint_compiler.doctor.partitions import USABLE
from blueprint_compiler.doctor.snapshot import Node, Unread
from blueprint_compiler.doctor.workloads import assigned_hosts
from blueprint_compiler.hardware import PARTITIONS, Catalog, Machine, is_sliced, labels
from blueprint_compiler.kube.chips import chips_of
from blueprint_compiler.kube.records import Record, name_of, number, records, text

from .reading import Reading

_STATES_FROM_SMALLEST = [labels.partition_state(shape) for shape in reversed(PARTITIONS)]


class Chips(NamedTuple):
    """TPU chips or GPUs. A count is None if what it depends on could not be read."""

    exist: int | None
    healthy: int | None
    in_use: int | None
    idle: int | None  # healthy, and not in use


UNKNOWN = Chips(None, None, None, None)


class PoolStatus(NamedTuple):
    name: str
    machine_type: str | None
    accelerator: str | None
    capacity: str | None  # reserved, spot and so on
    gke_status: str | None
    nodes: int | None
    chips: Chips
    faults: Mapping[str, str]  # why each node that is not healthy is not


def total(counts: Sequence[Chips]) -> Chips:
    columns = [[each[index] for each in counts] for index in range(len(Chips._fields))]
    return Chips(*(None if None in column else sum(filter(None, column)) for column in columns))


class _Usage(NamedTuple):
    exist: Mapping[str, tuple[int, int]]  # by node: its chips, and those that Kubernetes can give to pods
    in_use: Mapping[str, int] | None


def pools_of(reading: Reading) -> list[PoolStatus]:
    """Only GKE knows of a pool that has no nodes."""
    nodes, found = reading.snapshot.nodes, reading.found
    described = {text(pool, "name"): pool for pool in records(reading.snapshot.gke, "nodePools")}
    if isinstance(nodes, Unread):
        empty = (_pool(name, [], described[name], _Usage({}, None)) for name in sorted(described, key=natural))
        return [pool._replace(nodes=None, chips=UNKNOWN) for pool in empty]
    members: dict[str, list[Node]] = defaultdict(list, {name: [] for name in described})
    for node in nodes:
        members[node.pool or "(none)"].append(node)
    exist = {name_of(item): _chips_on(item) for item in found.of("Node")}
    usage = _Usage(exist, _in_use(reading, nodes, exist) if found.is_whole("Pod") else None)
    return [_pool(name, members[name], described.get(name), usage) for name in sorted(members, key=natural)]


@cache
def _machine(name: str) -> Machine:
    return Catalog().machine(name)


def _chips_on(item: Record) -> tuple[int, int]:
    """A node whose driver is not up reports none, so then its labels say how many it has."""
    for device in labels.ACCELERATOR_LABEL:
        if chips := number(item, "status", "capacity", device):
            return chips, number(item, "status", "allocatable", device) or 0
    labelled = number(item, "metadata", "labels", labels.ACCELERATOR_COUNT)
    return labelled or _machine(text(item, "metadata", "labels", labels.INSTANCE_TYPE)).count, 0


def _in_use(reading: Reading, nodes: Sequence[Node], exist: Mapping[str, tuple[int, int]]) -> Counter[str]:
    """By node. The hosts of a dynamic slice are taken before it forms, and so before they have pods."""
    used: Counter[str] = Counter()
    for pod in reading.found.of("Pod"):
        if (host := text(pod, "spec", "nodeName")) and text(pod, "status", "phase") not in ("Succeeded", "Failed"):
            used[host] += chips_of(pod["spec"])[1]
    held = {host for workload in reading.found.of("Workload") for host in assigned_hosts(workload)}
    idle = {claim.name for claim in reading.snapshot.visible_slices if claim.idle}
    for node in nodes:
        wired = node.labels.get(labels.SLICE)
        if (node.name in held or (wired and wired not in idle)) and is_sliced(node.labels):
            used[node.name] = exist[node.name][0]
    return used


def _pool(name: str, nodes: Sequence[Node], described: Record | None, usage: _Usage) -> PoolStatus:
    marks = nodes[0].labels if nodes else {}
    machine_type = marks.get(labels.INSTANCE_TYPE) or text(described, "config", "machineType")
    accelerator = next(filter(None, map(marks.get, labels.ACCELERATOR_LABEL.values())), None)
    faults, counts = {}, []
    for node in nodes:
        chips, working = usage.exist[node.name]
        if fault := node.trouble or ("short of working chips" if working < chips else _partition_fault(node)):
            faults[node.name] = fault
        healthy = 0 if fault else chips
        used = 0 if not chips else None if usage.in_use is None else min(chips, usage.in_use.get(node.name, 0))
        counts.append(Chips(chips, healthy, used, None if used is None else max(0, healthy - used)))
    return PoolStatus(
        name=name,
        machine_type=machine_type or None,
        accelerator=accelerator or _machine(machine_type).accelerator,
        capacity=marks.get(labels.CAPACITY) or text(described, "config", "labels", labels.CAPACITY) or None,
        gke_status=text(described, "status") or None,
        nodes=len(nodes),
        chips=total(counts),
        faults=faults,
    )


def _partition_fault(node: Node) -> str:
    """A host of a broken cube can still serve a smaller slice, so its smallest partition decides."""
    state = next(filter(None, map(node.labels.get, _STATES_FROM_SMALLEST)), None)
    return "" if state is None or state in USABLE else f"in a partition that is {state}"
