"""Machines, topologies and version floors, from the table that the Terraform modules read too."""

from .machines import Catalog, Machine, TpuGeneration, allocatable
from .topology import CUBE, SUB_SLICES, Topology, default_topology, nearest_topology, topology_fault
from .versions import Version, VersionRange, floor

__all__ = [
    "CUBE",
    "SUB_SLICES",
    "Catalog",
    "Machine",
    "Topology",
    "TpuGeneration",
    "Version",
    "VersionRange",
    "allocatable",
    "default_topology",
    "floor",
    "nearest_topology",
    "topology_fault",
]
