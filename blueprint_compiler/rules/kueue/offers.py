"""Each flavor of each ClusterQueue, with the lines that it came from and the nodes that it selects."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from blueprint_compiler.admission.flavor_choice import compares_own_keys
from blueprint_compiler.admission.node_fit import untolerated
from blueprint_compiler.admission.node_groups import NodeGroup, planned_hardware
from blueprint_compiler.admission.pod_sets import Requirement
from blueprint_compiler.admission.queue_setup import QueueFlavor, QueueSetup
from blueprint_compiler.blueprint import Route
from blueprint_compiler.fleet import Limit, Pool
from blueprint_compiler.hardware import PARTITIONS, labels
from blueprint_compiler.kube.names import PROVISIONING_CONTROLLER

from .items import ClusterItems, Item

_GKE_KEYS = (
    *labels.ACCELERATOR_LABEL.values(),
    *(labels.HOSTNAME, labels.INSTANCE_TYPE, labels.NODE_POOL, labels.MACHINE_FAMILY, labels.TPU_TOPOLOGY),
    *(labels.TOPOLOGY_MODE, labels.PROVISIONING, labels.SPOT, labels.FLEX_START, labels.RESERVATION_NAME),
    *labels.PLACEMENT_LEVELS,
    *map(labels.partition_id, PARTITIONS),
    *map(labels.partition_state, PARTITIONS),
)


class PoolCopy(NamedTuple):
    """The nodes of one GKE node pool. A module with several copies makes as many of these."""

    pool: Pool
    group: NodeGroup

    def carries(self, key: str, value: str | None = None) -> bool | None:
        """Whether the nodes have the label, with any value if none is given. None if that is not known."""
        found = self.group.satisfies(
            Requirement(key, "Exists", ()) if value is None else Requirement(key, "In", (value,))
        )
        return False if found is None and misspelt_key(key) else found

    def may_carry(self, node_labels: Mapping[str, str]) -> bool:
        return all(self.carries(key, value) is not False for key, value in node_labels.items())


class Offer:
    """One flavor as one ClusterQueue lists it: its quotas there, its ResourceFlavor, and the nodes that it selects."""

    def __init__(
        self, inventory: ClusterItems, queue: Item, route: Route, flavor: QueueFlavor, all_pools: list[PoolCopy]
    ) -> None:
        definition = inventory.find("ResourceFlavor", flavor.name)
        assert definition
        self.inventory = inventory
        self.queue = queue
        self.route = route  # of its entry in the queue
        self.flavor = flavor
        self.name = flavor.name
        self.definition = definition
        self.topology = inventory.find("Topology", definition.get("spec", "topologyName"))
        self.all_pools = all_pools
        self.nodes = [nodes for nodes in all_pools if nodes.may_carry(flavor.labels)]
        self.siblings: list[Offer] = []  # the offers of its resource group, itself among them

    @property
    def devices(self) -> list[str]:
        """The accelerators of which it has quota."""
        return [device for device in labels.ACCELERATOR_LABEL if self.flavor.nominal.get(device)]

    @property
    def is_for_accelerators(self) -> bool:
        """Whether it sends pods to accelerator nodes, or is there to hand out accelerators."""
        named = any(key in self.flavor.labels for key in labels.ACCELERATOR_LABEL.values())
        pinned = bool(self.flavor.labels and self.nodes) and all(nodes.pool.device for nodes in self.nodes)
        return named or pinned or bool(self.devices)

    @property
    def takes_cpu_jobs(self) -> bool:
        """Whether a pod that asks for cores alone, with no selector or toleration, can be given this flavor."""
        topology_needed = self.flavor.levels and not all(other.flavor.levels for other in self.siblings)
        blocking_taint = untolerated(self.flavor.taints, self.flavor.tolerations)
        return bool(self.flavor.nominal.get("cpu")) and not topology_needed and not blocking_taint

    @property
    def has_provisioning_check(self) -> bool:
        return PROVISIONING_CONTROLLER in self.flavor.checks.values()

    @property
    def in_cohort(self) -> bool:
        return bool(self.queue.get("spec", "cohortName") or self.queue.get("spec", "cohort"))

    @property
    def sees_other_flavors_keys(self) -> bool:
        """Whether Kueue compares a pod's selector with the label keys of the whole group, as older ones do."""
        return self.inventory.release is not None and not compares_own_keys(self.inventory.release)

    @property
    def sliced(self) -> bool:
        """Whether all the TPUs that it hands out are wired into slices on demand."""
        tpus = self.nodes_with(labels.TPU_RESOURCE)
        own = labels.TPU_RESOURCE in self.devices and bool(tpus) and not self.limits(labels.TPU_RESOURCE)
        return own and all(nodes.pool.sliced for nodes in tpus)

    def quota_route(self, resource: str) -> Route:
        return (*self.route, "resources", list(self.flavor.nominal).index(resource), "nominalQuota")

    def user_set_quota(self, resource: str) -> bool:
        """Whether the user set this quota."""
        return not self.queue.built_in or bool(self.queue.inputs(self.quota_route(resource)))

    def nodes_with(self, device: str) -> list[PoolCopy]:
        return [nodes for nodes in self.nodes if nodes.pool.device == device]

    def limits(self, device: str) -> list[Limit]:
        """The limits within which auto-provisioning may create nodes for it."""
        cluster, selected = self.inventory.cluster, self.flavor.labels
        if not cluster.autoprovisioning or selected.keys() & {labels.NODE_POOL, labels.CAPACITY, labels.TOPOLOGY_MODE}:
            return []
        if self.flavor.forms_slices or any(
            key in selected for d, key in labels.ACCELERATOR_LABEL.items() if d != device
        ):
            return []
        wanted = selected.get(labels.ACCELERATOR_LABEL[device])
        return [limit for limit in cluster.limits if limit.device == device and wanted in (None, limit.resource)]

    def untolerated(self, nodes: PoolCopy) -> str | None:
        """A taint of these nodes that the flavor neither tolerates nor declares as one for jobs to tolerate."""
        declared = {key for key, _, _ in self.flavor.taints} | (
            {labels.QUEUED} if self.has_provisioning_check else set()
        )
        taints = [taint for taint in nodes.group.taints or () if taint[0] not in declared]
        return untolerated(taints, self.flavor.tolerations)


def read_offers(inventory: ClusterItems) -> Iterator[Offer]:
    all_pools = [
        PoolCopy(pool, group)
        for pool in inventory.cluster.pools
        for group in planned_hardware(inventory.cluster.with_only(pool)).groups
    ]
    valid = [item for item in inventory.valid_items if item.is_kueue_object]
    others = [item.stored for item in valid if item.kind in ("ResourceFlavor", "Topology", "AdmissionCheck")]
    for queue in (item for item in valid if item.kind == "ClusterQueue"):
        flavors = {flavor.name: flavor for flavor in QueueSetup([queue.stored, *others]).all_flavors()}
        for g, group in enumerate(queue.get("spec", "resourceGroups") if flavors else ()):
            offers = [
                Offer(inventory, queue, ("spec", "resourceGroups", g, "flavors", f), flavors[entry["name"]], all_pools)
                for f, entry in enumerate(group["flavors"])
            ]
            for offer in offers:
                offer.siblings = offers
            yield from offers


@lru_cache(maxsize=256)  # asked once for each pool
def misspelt_key(key: str) -> str | None:
    """The GKE node label that this key is probably a misspelling of."""
    if key in _GKE_KEYS:
        return None
    from difflib import get_close_matches  # slow to import, and most keys are GKE's own

    domain, _, name = key.rpartition("/")
    by_name = {known.rpartition("/")[2]: known for known in _GKE_KEYS if known.startswith(f"{domain}/")}
    return next((by_name[match] for match in get_close_matches(name, by_name, n=1, cutoff=0.93)), None)
