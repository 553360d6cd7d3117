"""The typed model of what a blueprint creates. None means unknown until apply, unless a field says otherwise."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, dataclass_transform

from blueprint_compiler.blueprint import Blueprint
from blueprint_compiler.hardware import Catalog, Machine, Topology, VersionRange
from blueprint_compiler.hardware.labels import TPU_RESOURCE
from blueprint_compiler.hardware.reservations import ReservationPath

from .module import Module, Setting
from .networks import NETWORK_KINDS, Network, networks_of, subnet_source

_LARGE_SSDS = ("a4x", "a5x", "h4d", "z3")  # families whose local SSDs are not of the usual 375 GiB


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Fields:
    """Takes its fields by keyword, as a dataclass would. Importing `dataclasses` would be a twentieth of a lint."""

    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)


class Capacity(StrEnum):
    """The ways to get machines, in the order that jobs should try them."""

    RESERVED = "reserved"
    ON_DEMAND = "on-demand"
    SPOT = "spot"
    FLEX_START = "flex-start"
    QUEUED = "queued"


class Taint(NamedTuple):
    key: str
    value: str
    effect: str  # in Kubernetes' spelling: NoSchedule


class Pool(_Fields):
    """The identical node pools of one gke-node-pool module, or a pool that a cluster module makes itself."""

    id: str
    module: Module  # the cluster's module, for the system and Pathways pools
    role: str  # workload, system or pathways
    names: tuple[str, ...] | None  # one per copy
    machine_type: Setting
    machine: Machine | None
    vcpus: int | None  # as Kubernetes sees them: half the machine's when SMT is off
    device: str | None  # google.com/tpu or nvidia.com/gpu; None on a CPU pool
    accelerator: str | None  # the value of the node label
    devices_per_node: int | None  # as Kubernetes counts them, after GPU partitioning and sharing
    topology_setting: Setting | None  # None when the pool has no TPU topology
    topology: Topology | None
    policy: Module | None  # the resource-policy module that places it, if any
    sliced: bool  # PROVISION_ONLY: its chips are wired into slices on demand
    capacity: Capacity | None
    copies: int | None
    reservation: Setting  # its entry in specific_reservations; null if it has none
    zones: tuple[str, ...] | None  # None also when GKE picks them
    min_nodes: int | None  # over all copies and zones
    max_nodes: int | None
    max_is_default: bool  # the blueprint wrote no size, so `max_nodes` is the module's ceiling
    labels: Mapping[str, str]  # the node labels that the blueprint determines, but for the pool's name
    taints: tuple[Taint, ...] | None

    @property
    def is_tpu(self) -> bool:
        return self.device == TPU_RESOURCE

    @property
    def reserved_places(self) -> list[tuple[ReservationPath, Setting]]:
        """What it draws on, as far as that is known: a sub-block for each copy, or one place for them all."""
        owner = self.reservation["project"].text or self.module["project_id"].text or ""
        owner = ReservationPath.parse(self.reservation["name"].text or "", owner).project
        written = list(self.reservation["reservation_subblocks"]) or [self.reservation["name"]]
        return [(ReservationPath.parse(each.text, owner)._replace(zone=None), each) for each in written if each.text]

    def place_of_copy(self, index: int) -> ReservationPath | None:
        """Where one of its node pools draws on its reservation, if that is known."""
        pinned = self.reservation["reservation_subblocks"].value
        if isinstance(pinned, dict) and pinned:
            written = pinned[sorted(pinned)[index]] if index < len(pinned) else None
            return next((place for place, setting in self.reserved_places if setting.value == written), None)
        return next((place for place, _ in self.reserved_places), None)

    def disk(self, aspect: str) -> Setting | None:
        """The `type` or `size_gb` of its boot disks. The Pathways pool has no such settings."""
        prefix = {"workload": "", "system": "system_node_pool_"}.get(self.role)
        return None if prefix is None else self.module[f"{prefix}disk_{aspect}"]

    @property
    def ephemeral_ssds(self) -> int | None:
        """The local SSDs that back a node's scratch files. None if that, or their size, is not known."""
        given, raw = (self.module[f"local_ssd_count_{use}"] for use in ("ephemeral_storage", "nvme_block"))
        machine = self.machine
        if machine is None or not machine.recognised or not raw.known or machine.family in _LARGE_SSDS:
            return None
        if given.value is not None or raw.value is not None or machine.name.endswith("-nolssd"):
            return given.integer if given.value is not None else 0
        return None if machine.name.endswith("ssd") else machine.local_ssds

    @property
    def hosts_per_slice(self) -> int | None:
        return self.topology.hosts(self.machine) if self.topology and self.machine else None

    @property
    def min_devices(self) -> int:
        """The chips or GPUs that it is known to have at all times."""
        return (self.min_nodes or 0) * (self.devices_per_node or 0)

    @property
    def max_devices(self) -> int | None:
        return (
            None if self.max_nodes is None or self.devices_per_node is None else self.max_nodes * self.devices_per_node
        )


class Allowance(NamedTuple):
    devices: int
    over_limit: bool  # the pools that are always there have more than the limit leaves them


class Limit(NamedTuple):
    """One limit of node auto-provisioning. It counts the whole cluster, hand-made pools included."""

    resource: str  # cpu (cores), memory (GiB), or an accelerator (chips or GPUs)
    device: str | None
    minimum: int | None
    maximum: int | None
    setting: Setting

    def allowance(self, *, own: int, elsewhere: int) -> Allowance | None:
        """The most chips or GPUs for some pools and the nodes that GKE adds. None if the limit is unknown.

        `own` and `elsewhere` are what those pools, and the cluster's others, have at all times. The others use up some
        of the limit, but a limit never shrinks a pool.
        """
        if self.maximum is None:
            return None
        left = self.maximum - elsewhere
        return Allowance(max(left, own), own > left)


class Cluster(_Fields):
    """A GKE cluster that the blueprint creates or uses, with the pools and modules that go into it."""

    id: str
    module: Module | None  # gke-cluster or pre-existing-gke-cluster; None if `cluster_id` comes from elsewhere
    catalog: Catalog  # the machine types that the blueprint can name
    created: bool  # the blueprint creates it, so its pools and objects are all that there will be
    name: str | None
    project: str | None
    location: str | None
    version_setting: Setting | None  # min_master_version if that is set, else version_prefix
    version: VersionRange | None
    namespace: str | None
    dynamic_slicing: Setting | None  # what turns it on; None when it is off
    pathways: Setting | None  # likewise
    autoprovisioning: bool | None
    limits: tuple[Limit, ...]
    pools: tuple[Pool, ...]
    installers: tuple[Module, ...]  # its kubectl-apply modules
    members: tuple[Module, ...]  # every module whose `cluster_id` is this cluster

    @property
    def tpu_pools(self) -> list[Pool]:
        return [pool for pool in self.pools if pool.is_tpu]

    @property
    def pools_known(self) -> bool:
        """Whether `pools` and `limits` account for all the hardware that the cluster can have."""
        foreign = any(member.kind is None for member in self.members)
        machines = all(pool.machine and pool.machine.recognised for pool in self.pools)
        return self.created and self.autoprovisioning is not None and machines and not foreign

    @property
    def job_accounts(self) -> list[Setting]:
        """The Google accounts that TPU and Pathways jobs act as: the bound one, or else those of their nodes."""
        module = self.module
        if module is None:
            return []
        if module["configure_workload_identity_sa"].flag:
            own = module["workload_identity_service_account_email"]
            return [own if own.value is not None else module["service_account_email"]]
        return [each["service_account_email"] for each in (module, *(pool.module for pool in self.tpu_pools))]

    def with_only(self, pool: Pool) -> Cluster:
        """The same cluster without its other pools."""
        narrowed = Cluster(**vars(self))
        narrowed.pools = (pool,)
        return narrowed

    def limit(self, resource: str) -> Limit | None:
        return next((limit for limit in self.limits if limit.resource == resource), None)


class Fleet(_Fields):
    """All that one blueprint creates: its modules, and the clusters that they make up."""

    blueprint: Blueprint
    catalog: Catalog
    modules: Mapping[str, Module]  # by id, in file order
    clusters: tuple[Cluster, ...]

    def of_kind(self, *kinds: str) -> list[Module]:
        """The modules of the given kinds, such as `vpc` or `gke-node-pool`."""
        return [module for module in self.modules.values() if module.kind in kinds]

    @cached_property
    def networks(self) -> Mapping[Module, tuple[Network, ...]]:
        """The VPC networks that it creates, by module."""
        return {module: networks_of(module) for module in self.of_kind(*NETWORK_KINDS)}

    def network_of(self, cluster: Module) -> Network | None:
        """The network of a gke-cluster module, if the cluster is in the primary subnet of one that is known."""
        source = subnet_source(cluster)
        return self.networks[source][0] if source and self.networks[source][0].subnets else None
