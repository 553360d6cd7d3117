"""TPU slice shapes, and which of them each generation can form."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from . import labels
from .machines import Machine, TpuGeneration
from .table import table


class Topology(NamedTuple):
    """The shape of a TPU slice in chips, such as 4x4x8."""

    dimensions: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> Topology | None:
        if not re.fullmatch(r"[1-9][0-9]{0,4}(x[1-9][0-9]{0,4}){1,2}", text):
            return None
        return cls(tuple(map(int, text.split("x"))))

    @property
    def chips(self) -> int:
        return math.prod(self.dimensions)

    def hosts(self, machine: Machine) -> int | None:
        """How many machines hold the slice, if a whole number does."""
        return None if not machine.count or self.chips % machine.count else self.chips // machine.count

    def __str__(self) -> str:
        return "x".join(map(str, self.dimensions))


CUBE = Topology((4, 4, 4))
SUB_SLICES = tuple(map(Topology, ((2, 4, 4), (2, 2, 4), (2, 2, 2), (2, 2, 1))))  # largest first
PARTITIONS = (CUBE, *SUB_SLICES)  # the shapes that a dynamically sliced node has labels for
_USUAL_CEILING = 144  # in cubes, for a generation whose own is not known
_MOST_CUBES = 1024  # bounds the search, whatever `machine_facts` says
_FLAT = tuple(map(Topology, ((1, 1), (2, 2), (2, 4), (4, 4), (4, 8), (8, 8), (8, 16), (16, 16))))


def partition_of(shape: Topology | None) -> Topology:
    """The kind of partition that a dynamic slice is made of. Nodes have no label for anything larger than a cube."""
    return shape if shape is not None and shape in SUB_SLICES else CUBE


def is_sliced(node_labels: Mapping[str, str]) -> bool:
    """Whether a node's chips are wired into slices on demand, its topology not being fixed with its pool."""
    accelerator = node_labels.get(labels.TPU_ACCELERATOR)
    if accelerator is not None and not table()["tpus"].get(accelerator, {}).get("dynamic_slicing"):
        return False
    if labels.TOPOLOGY_MODE in node_labels:
        return node_labels[labels.TOPOLOGY_MODE] == "PROVISION_ONLY"
    unwired = accelerator is not None and labels.TPU_TOPOLOGY not in node_labels
    return unwired or labels.partition_id(CUBE) in node_labels or labels.partition_state(CUBE) in node_labels


def topology_fault(topology: Topology, machine: Machine) -> str | None:
    """Why `machine` cannot form `topology`, as a clause; None if it can, or if nothing is known against it."""
    tpu, sizes = machine.tpu, topology.dimensions
    if tpu and tpu.dimensions and len(sizes) != tpu.dimensions:
        return f"TPU {tpu.generation} topologies have {tpu.dimensions} dimensions"
    if tpu and tpu.dimensions == 2 and topology not in (flat := list(_shapes(tpu))):
        subject = machine.name if tpu.topologies else f"TPU {tpu.generation}"
        return f"{subject} takes only {', '.join(map(str, flat))}"
    if tpu and tpu.dimensions == 3 and topology not in SUB_SLICES:
        if any(size % 4 for size in sizes):
            return f"apart from {', '.join(map(str, reversed(SUB_SLICES)))}, each dimension must be a multiple of 4"
        if list(sizes) != sorted(sizes):
            return "the dimensions must not decrease"
        if tpu.max_cubes and topology.chips > tpu.max_cubes * CUBE.chips:
            return f"a TPU {tpu.generation} slice has at most {tpu.max_cubes * CUBE.chips:,} chips"
    hosts = topology.hosts(machine)
    if hosts is None:
        return f"it does not fill a whole number of {machine.count}-chip machines"
    if tpu and tpu.dimensions == 2 and hosts > 1 and machine.count != 4:
        return f"{machine.name} cannot be part of a multi-host slice"
    return None


def nearest_topology(topology: Topology, machine: Machine) -> Topology | None:
    """The valid shape closest to `topology`: first in chips, then in proportions."""
    wanted = sorted(topology.dimensions)

    def distance(shape: Topology) -> tuple[int, int, int]:
        stretch = sum(abs(a - b) for a, b in zip(sorted(shape.dimensions), wanted, strict=False))
        return abs(shape.chips - topology.chips), stretch, -shape.chips

    return min(valid_topologies(machine), key=distance, default=None)


def valid_topologies(machine: Machine) -> list[Topology]:
    """The shapes that `machine` is known to form."""
    return [shape for shape in _shapes(machine.tpu) if not topology_fault(shape, machine)]


def default_topology(chips: int, tpu: TpuGeneration) -> Topology | None:
    """The most compact shape with exactly that many chips."""
    return min((s for s in _shapes(tpu) if s.chips == chips), key=lambda shape: sum(shape.dimensions), default=None)


def _shapes(tpu: TpuGeneration | None) -> Iterator[Topology]:
    if tpu and tpu.topologies:
        yield from filter(None, map(Topology.parse, tpu.topologies))
    elif tpu and tpu.dimensions == 2:
        yield from _FLAT
    elif tpu and tpu.dimensions == 3:
        yield from SUB_SLICES
        yield from cube_shapes(tpu)


def cube_shapes(tpu: TpuGeneration | None, most: int = _MOST_CUBES) -> Iterator[Topology]:
    """The shapes of whole cubes, up to `most` cubes or the generation's ceiling."""
    cubes = min(most, (tpu and tpu.max_cubes) or _USUAL_CEILING)
    for a in range(1, cubes + 1):
        for b in range(a, cubes // a + 1):
            for c in range(b, cubes // (a * b) + 1):
                yield Topology((4 * a, 4 * b, 4 * c))
