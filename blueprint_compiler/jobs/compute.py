"""From `--compute-type` and `--topology` to a machine, a number of hosts, and the way that a slice is had."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from blueprint_compiler.admission.node_groups import NodeGroup, Nodes
from blueprint_compiler.admission.pod_sets import amount_of
from blueprint_compiler.admission.queue_setup import QueueFlavor
from blueprint_compiler.diagnostics import InputError, UsageError, count, did_you_mean, listing
from blueprint_compiler.hardware import (
    Catalog,
    Machine,
    Topology,
    TpuGeneration,
    default_topology,
    labels,
    nearest_topology,
    topology_fault,
)
from blueprint_compiler.hardware.accelerators import accelerator_label

from .request import Request


class NotInCluster(InputError):
    """What is asked for exists, but this cluster does not have it."""


class Slicing(StrEnum):
    """How a job gets its TPU slice."""

    NONE = "none"  # whole node pools, or no TPUs
    DYNAMIC = "dynamic"  # formed from cubes by the slice controller
    STATIC = "static"  # a fixed part of a larger pool, which its nodes' labels mark out


class Compute(NamedTuple):
    """The machines that one slice of a job runs on."""

    machine: Machine
    hosts: int  # per slice
    topology: Topology | None = None
    slicing: Slicing = Slicing.NONE
    notes: tuple[str, ...] = ()

    @property
    def policy_topology(self) -> str | None:
        """The topology of the workload policy without which no such nodes can be made, if they need one."""
        if self.machine.family == "a4x":
            return "1x72"
        return str(self.topology) if self.machine.tpu and self.machine.tpu.workload_policy and self.hosts > 1 else None

    def summary(self, slices: int) -> str:
        machine, hosts = self.machine, self.hosts * slices
        if machine.device is None:
            return f"{count(hosts, 'host')} of {machine.name}"
        total = f"{amount_of(machine.device, hosts * machine.count)} on {count(hosts, 'host')} of {machine.name}"
        if self.topology is None:
            return f"{total} ({machine.accelerator})"
        kind = {Slicing.NONE: "slice", Slicing.DYNAMIC: "dynamic slice", Slicing.STATIC: "sub-slice"}[self.slicing]
        return f"{total}, as {count(slices, kind)} of {self.topology}"


def static_slice_level(shape: Topology) -> str:
    """The node label that marks out a fixed sub-slice of that shape."""
    return f"{labels.GKE}gke-tpu-slice-{shape}-id"


def groups_with(machine: Machine, hardware: Nodes) -> list[NodeGroup]:
    """The nodes that have this machine's accelerator, or like it have none."""
    wanted = {
        key: machine.accelerator if device == machine.device else None
        for device, key in labels.ACCELERATOR_LABEL.items()
    }
    return [group for group in hardware.groups if all(group.labels.get(key) == value for key, value in wanted.items())]


def resolve_compute(request: Request, hardware: Nodes, flavors: Sequence[QueueFlavor]) -> Compute:
    machines, size = _machines(request.compute_type.lower(), hardware)
    if machines[0].is_tpu:
        if request.nodes is not None:
            raise UsageError("--num-nodes is not for TPUs: the topology decides", help="use --topology or --num-slices")
        return _tpu_compute(request, machines, size, hardware, flavors)
    if request.topology:
        raise UsageError(f"--topology is for TPUs, and {request.compute_type} is none", help="use --num-nodes")
    if request.pathways:
        raise UsageError(f"--pathways needs TPUs, and {request.compute_type} is none")
    present = [machine for machine in machines if any(_is(group, machine) for group in groups_with(machine, hardware))]
    if len(choices := present or machines) > 1:
        names = listing((machine.name for machine in choices), "or")
        cause = "several pools' machine types have" if present else "no pool decides among the machine types with"
        raise (InputError if present else NotInCluster)(
            f"{cause} {request.compute_type}", help=f"use --compute-type {names}"
        )
    return Compute(choices[0], request.nodes or 1)


def _machines(text: str, hardware: Nodes) -> tuple[list[Machine], str | None]:
    """The machine types that a compute type can mean, and the size or shape that ends a TPU shorthand."""
    catalog = hardware.catalog
    present = {machine.name: machine for group in hardware.groups if (machine := _machine_of(group))}
    known = {machine.name: machine for machine in catalog.accelerator_machines()}
    everything = [*(known | present).values()]
    if named := [machine for machine in everything if text in (machine.name, machine.shorthand)]:
        return named, None
    label = accelerator_label(text, catalog)
    if labelled := [machine for machine in everything if machine.accelerator == label]:
        return labelled, None
    prefix, _, size = text.partition("-")
    tpu = catalog.tpus.get(accelerator_label(prefix, catalog))
    if tpu and re.fullmatch(r"([1-9][0-9]{0,4}(x[0-9]+)*)?", size):
        return [machine for machine in everything if machine.tpu == tpu], size or None
    if (machine := catalog.machine(text)).recognised:
        return [machine], None
    names = [*catalog.similar_names(text), *present, *_shorthands(catalog), *catalog.tpus, "tpu-v7x-slice"]
    kinds = "give a machine type, a shorthand such as v6e-16 or l4-1, or an accelerator such as tpu-v7x-slice"
    raise InputError(f'"{text}" is not a known compute type', help=did_you_mean(text, names, kinds))


def _shorthands(catalog: Catalog) -> list[str]:
    tpus = [f"{tpu.shorthand}-{2**power}" for tpu in catalog.tpus.values() if tpu.shorthand for power in range(2, 9)]
    return [*tpus, *(machine.shorthand for machine in catalog.accelerator_machines() if machine.shorthand)]


def _machine_of(group: NodeGroup) -> Machine | None:
    """A pool's machine, with the accelerators that only the pool shows: attached GPUs, or a TPU beyond the table."""
    for device, key in labels.ACCELERATOR_LABEL.items():
        if group.machine and not group.machine.accelerator and key in group.labels:
            return group.machine._replace(
                device=device, accelerator=group.labels[key], count=int(group.room.get(device, 1))
            )
    return group.machine


def _is(group: NodeGroup, machine: Machine) -> bool:
    if group.machine:
        return group.machine.name == machine.name
    return group.room.get(machine.device or "") == machine.count


def _tpu_compute(
    request: Request, machines: list[Machine], size: str | None, hardware: Nodes, flavors: Sequence[QueueFlavor]
) -> Compute:
    groups = groups_with(machines[0], hardware)
    flavors = [flavor for flavor in flavors if flavor.suits(machines[0].device, machines[0].accelerator)]
    sliced = machines[0].supports_dynamic_slicing and any(flavor.forms_slices for flavor in flavors)
    fixed = sorted({shape for group in groups if (shape := _shape_of(group))}, key=lambda shape: shape.chips)
    shape, notes = _shape(request, machines, size, [] if sliced else fixed)
    able = [machine for machine in machines if not topology_fault(shape, machine)]
    if not able:
        raise _invalid(shape, machines)
    machine = min(
        able,
        key=lambda each: (
            not any(_is(group, each) and _shape_of(group) == shape for group in groups),
            str(each.count) != size,
            -each.count,
        ),
    )
    slicing = Slicing.NONE
    if sliced and not _fixed_pool_is_meant(shape, groups, request):
        slicing = Slicing.DYNAMIC
    elif shape not in fixed and any(static_slice_level(shape) in flavor.levels for flavor in flavors):
        slicing = Slicing.STATIC
    elif fixed and hardware.complete and hardware.limits is None and not request.provisioning:
        _check_fixed(shape, machine, groups, fixed)
    if slicing is not Slicing.NONE and request.provisioning:
        raise UsageError(f"--gke-nap-provisioning does not go with {slicing} slicing, which uses nodes that exist")
    return Compute(machine, shape.chips // machine.count, shape, slicing, notes)


def _shape_of(group: NodeGroup) -> Topology | None:
    return Topology.parse(group.labels.get(labels.TPU_TOPOLOGY, ""))


def _fixed_pool_is_meant(shape: Topology, groups: Sequence[NodeGroup], request: Request) -> bool:
    """In a cluster that has both kinds of pool: whether the node constraints leave only pools of this fixed shape."""
    allowed = [group for group in groups if group.meets(request.constraints)]
    return any(_shape_of(group) == shape for group in allowed) and not any(group.sliced for group in allowed)


def _shape(
    request: Request, machines: Sequence[Machine], size: str | None, fixed: Sequence[Topology]
) -> tuple[Topology, tuple[str, ...]]:
    tpu, typed = machines[0].tpu, request.compute_type
    if written := request.topology or (size if size and "x" in size else None):
        shape = Topology.parse(written.lower())
        if shape is None:
            raise UsageError(f'"{written}" is not a topology', help="write two or three sizes, such as 4x4 or 4x4x8")
        cores = shape.chips * (tpu.cores_per_chip if tpu else 1)
        differs = size not in (None, str(shape), str(shape.chips), str(cores))
        return shape, (f"--topology {shape} decides the size, not the {size} in {typed}",) if differs else ()
    if size and tpu:
        return _shape_by_size(typed, int(size), tpu)
    usable = [shape for shape in fixed if any(not topology_fault(shape, machine) for machine in machines)]
    if len(usable) == 1:
        return usable[0], ()
    choices = f"the cluster has {listing(map(str, usable))}" if usable else None
    example = "4x4" if tpu and tpu.dimensions == 2 else "4x4x4"
    raise UsageError(f"{typed} needs --topology", help=choices or f"for example, --topology {example}")


def _shape_by_size(typed: str, size: int, tpu: TpuGeneration) -> tuple[Topology, tuple[str, ...]]:
    """Cloud TPU's names count cores, of which a v4 or v5p chip has two. For 7x, tools disagree."""
    as_chips = default_topology(size, tpu)
    as_cores = None if size % tpu.cores_per_chip else default_topology(size // tpu.cores_per_chip, tpu)
    if tpu.dynamic_slicing and (as_chips or as_cores):
        readings = [
            f"--topology {shape} for {size} {unit}"
            for shape, unit in ((as_chips, "chips"), (as_cores, "cores"))
            if shape
        ]
        raise UsageError(
            f"{typed} needs --topology: tools disagree on what its number counts", help=listing(readings, "or")
        )
    unit, shape, other = ("cores" if tpu.cores_per_chip > 1 else "chips"), as_cores, as_chips
    if shape is None:
        raise InputError(f"no TPU {tpu.generation} slice has {size} {unit}", help=_nearest_size(typed, size, unit, tpu))
    return shape, (
        f"the {size} in {typed} counts {unit}; --topology {other} is the other reading",
    ) if other and other != shape else ()


def _nearest_size(typed: str, size: int, unit: str, tpu: TpuGeneration) -> str:
    factor = tpu.cores_per_chip if unit == "cores" else 1
    sizes = [2**power * factor for power in range(13) if default_topology(2**power, tpu)]
    nearest = min(sizes, key=lambda other: (abs(other - size), -other), default=None)
    return f"the nearest is {typed.partition('-')[0]}-{nearest}" if nearest else "give the shape with --topology"


def _invalid(shape: Topology, machines: Sequence[Machine]) -> InputError:
    machine = min(machines, key=lambda each: each.count != 4)  # the size that forms multi-host slices
    message = f"{shape} is not a topology of {machine.name}: {topology_fault(shape, machine)}"
    if machine.tpu and machine.tpu.dimensions == 2 and len(shape.dimensions) == 3:
        message += ", and it has no dynamic slicing"
    nearest = nearest_topology(shape, machine)
    return InputError(message, help=f"the nearest valid request is --topology {nearest}" if nearest else None)


def _check_fixed(shape: Topology, machine: Machine, groups: Sequence[NodeGroup], fixed: Sequence[Topology]) -> None:
    if shape in fixed or any(not group.sliced and _shape_of(group) is None for group in groups):
        return
    nearest = min(fixed, key=lambda other: (other.chips < shape.chips, abs(other.chips - shape.chips)))
    help = f"the nearest valid request is --topology {nearest}"
    if shape.chips > nearest.chips and shape.chips % nearest.chips == 0:
        help += f" --num-slices {shape.chips // nearest.chips}"
    if machine.supports_dynamic_slicing:
        cause, help = "dynamic slicing is off", f"{help}; or set enable_dynamic_slicing_for_tpus in the blueprint"
    else:
        cause = f"TPU {machine.tpu.generation if machine.tpu else machine.name} has no dynamic slicing"
    raise NotInCluster(f"no pool has topology {shape}, only {listing(map(str, fixed))}, and {cause}", help=help)
