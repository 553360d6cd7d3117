"""Node pools, from the settings of gke-node-pool and gke-cluster modules: bpc's or Toolkit's."""

import re
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.hardware import Catalog, Machine, Topology, labels
from blueprint_compiler.hardware.reservations import ReservationPath

from .model import Capacity, Pool, Taint
from .module import Module, Setting

PATHWAYS_POOL = "cpu-np"

_MAX_COPIES = 1024  # Terraform's own limit on range()
DEFAULT_MAX_NODES = 1000
_ZONES_OF_A_REGIONAL_CLUSTER = 3
_CAPACITY_LABELS = {
    Capacity.RESERVED: {labels.PROVISIONING: "standard"},
    Capacity.ON_DEMAND: {labels.PROVISIONING: "standard"},
    Capacity.SPOT: {labels.PROVISIONING: "spot", labels.SPOT: "true"},
    Capacity.FLEX_START: {labels.FLEX_START: "true"},
    Capacity.QUEUED: {labels.QUEUED: "true"},
}


class _Devices(NamedTuple):
    resource: str | None
    accelerator: str | None
    per_node: int | None


def workload_pool(module: Module, cluster: Module | None, catalog: Catalog) -> Pool:
    machine = _machine(module["machine_type"], catalog)
    devices = _devices(module, machine)
    shape = module["placement_policy"]["tpu_topology"]
    has_shape = shape.value is not None and (machine is None or machine.is_tpu)
    topology = Topology.parse(shape.text) if has_shape and shape.text else None
    capacity = _capacity(module)
    reservation = module["reservation_affinity"]["specific_reservations"][0]
    copies = _copies(module, reservation["reservation_subblocks"])
    zones, zone_count = _zones(module["zones"], cluster)
    lowest, highest, is_default = _size(module, zone_count, topology.hosts(machine) if topology and machine else None)
    sliced = module["accelerator_topology_mode"].value == "PROVISION_ONLY"

    node_labels = _node_labels(machine, module["kubernetes_labels"], capacity)
    if devices.resource and devices.accelerator:
        node_labels[labels.ACCELERATOR_LABEL[devices.resource]] = devices.accelerator
    if sliced:
        node_labels[labels.TOPOLOGY_MODE] = "PROVISION_ONLY"
    elif topology:
        node_labels[labels.TPU_TOPOLOGY] = str(topology)
    if module["enable_flex_start"].flag:
        node_labels[labels.FLEX_START] = "true"
    if reserved := reservation["name"].text:
        node_labels[labels.RESERVATION_NAME] = ReservationPath.parse(reserved).name.partition("/")[0]
    if capacity and module.spec.built_in and module["capacity_label"].flag:
        node_labels[labels.CAPACITY] = str(capacity)

    return Pool(
        id=module.id,
        module=module,
        role="workload",
        names=_names(module, copies, reservation["reservation_subblocks"]),
        machine_type=module["machine_type"],
        machine=machine,
        vcpus=_visible_vcpus(machine, module["threads_per_core"]),
        device=devices.resource,
        accelerator=devices.accelerator,
        devices_per_node=devices.per_node,
        topology_setting=shape if has_shape else None,
        topology=topology,
        policy=next((other for other in module.sources("placement_policy") if other.kind == "resource-policy"), None),
        sliced=sliced,
        capacity=capacity,
        copies=copies,
        reservation=reservation,
        zones=zones,
        min_nodes=_times(lowest, copies),
        max_nodes=_times(highest, copies),
        max_is_default=is_default,
        labels=node_labels,
        taints=_taints(module["taints"], machine, devices.resource, capacity),
    )


def own_pools(cluster: Module, catalog: Catalog) -> list[Pool]:
    """The system pool and the Pathways pool, where the cluster has them."""
    pools = []
    if cluster["system_node_pool_enabled"].value is not False:
        name, size = cluster["system_node_pool_name"].text, cluster["system_node_pool_node_count"]
        pools.append(_own_pool(cluster, "system", name, _system_machine_type(cluster), size, catalog))
    if cluster["enable_pathways_for_tpus"].flag:
        machine_type, size = cluster["pathways_node_pool_machine_type"], cluster["pathways_node_pool_node_count"]
        pools.append(_own_pool(cluster, "pathways", PATHWAYS_POOL, machine_type, size, catalog))
    return pools


def _system_machine_type(cluster: Module) -> Setting:
    """As given, or else as the module chooses. Toolkit's takes N4 where the zones have it, or an N2D of equal size."""
    given = cluster["system_node_pool_machine_type"]
    if given.value is not None:
        return given
    if cluster.spec.built_in:
        return Setting(cluster, given.route, cluster.instance.local("system_machine_type"))
    family = "n2d" if cluster["enable_confidential_nodes"].flag else "n4"
    return Setting(cluster, given.route, f"{family}-standard-4")


def _own_pool(
    cluster: Module, role: str, name: str | None, machine_type: Setting, size: Setting, catalog: Catalog
) -> Pool:
    machine = _machine(machine_type, catalog)
    nothing = Setting(cluster, (), None)
    return Pool(
        id=name or role,
        module=cluster,
        role=role,
        names=(name,) if name else None,
        machine_type=machine_type,
        machine=machine,
        vcpus=machine.vcpus if machine else None,
        device=None,
        accelerator=None,
        devices_per_node=0,
        topology_setting=None,
        topology=None,
        policy=None,
        sliced=False,
        capacity=Capacity.ON_DEMAND,
        copies=1,
        reservation=nothing,
        zones=_zones(cluster["pathways_node_pool_zones"] if role == "pathways" else nothing, cluster)[0],
        min_nodes=size["total_min_nodes"].integer,
        max_nodes=size["total_max_nodes"].integer,
        max_is_default=not size.explicit,
        labels=_node_labels(
            machine, cluster["system_node_pool_kubernetes_labels"] if role == "system" else nothing, Capacity.ON_DEMAND
        ),
        taints=_taints(cluster["system_node_pool_taints"] if role == "system" else nothing, machine, None, None),
    )


def _machine(setting: Setting, catalog: Catalog) -> Machine | None:
    return catalog.machine(setting.text) if setting.text else None


def _times(a: int | None, b: int | None) -> int | None:
    return None if a is None or b is None else max(a * b, 0)


def _copies(module: Module, sub_blocks: Setting) -> int | None:
    counts = [module["num_node_pools"], module["num_slices"]]
    if isinstance(sub_blocks.value, dict) and sub_blocks.value and all(count.value is None for count in counts):
        return len(sub_blocks.value)
    if any(count.value is not None and count.integer is None for count in counts):
        return None
    copies = max(1 if count.integer is None else count.integer for count in counts)
    return copies if 0 <= copies <= _MAX_COPIES else None


def _names(module: Module, copies: int | None, sub_blocks: Setting) -> tuple[str, ...] | None:
    if module.spec.built_in:
        return Setting(module, (), module.output("node_pool_names")).texts
    base, machine_type = module["name"].text, module["machine_type"].text
    if module["name"].value is None and machine_type:
        base = f"{machine_type}-{re.sub('[^a-z0-9-]', '', module.spec.first_id.lower())}"
    if base is None or copies is None:
        return None
    if isinstance(sub_blocks.value, dict) and sub_blocks.value:
        return tuple(f"{base}-{key}" for key in sorted(sub_blocks.value))
    return (base,) if copies == 1 else tuple(f"{base}-{index}" for index in range(copies))


def _capacity(module: Module) -> Capacity | None:
    switches = (
        ("enable_queued_provisioning", Capacity.QUEUED),
        ("enable_flex_start", Capacity.FLEX_START),
        ("spot", Capacity.SPOT),
    )
    for name, capacity in switches:
        if module[name].value is hcl.UNKNOWN:
            return None
        if module[name].flag:
            return capacity
    kind = module["reservation_affinity"]["consume_reservation_type"]
    return (
        None if not kind.known else Capacity.ON_DEMAND if kind.value in (None, "NO_RESERVATION") else Capacity.RESERVED
    )


def _zones(own: Setting, cluster: Module | None) -> tuple[tuple[str, ...] | None, int | None]:
    """The zones of a pool, and how many there are, which may be known when their names are not."""
    created = cluster is not None and cluster.kind == "gke-cluster"
    listed = cluster["system_node_pool_zones"] if cluster and created and not own.value else own
    if isinstance(listed.value, list) and listed.value:
        return listed.texts, len(listed.value)
    if not cluster or not created or not listed.known or not cluster["cluster_availability_type"].known:
        return None, None
    if cluster["cluster_availability_type"].value == "ZONAL":
        zone = cluster["zone"].text
        return (zone,) if zone else None, 1
    return None, _ZONES_OF_A_REGIONAL_CLUSTER


def _size(module: Module, zones: int | None, hosts: int | None) -> tuple[int | None, int | None, bool]:
    """The fewest and most nodes of one copy, and whether the most is only the module's default."""
    if (static := module["static_node_count"]).value is not None:
        return _times(static.integer, zones), _times(static.integer, zones), False

    def bound(which: str) -> int | None:
        each = module[f"autoscaling_{which}_node_count"]
        return module[f"autoscaling_total_{which}_nodes"].integer if each.value is None else _times(each.integer, zones)

    lowest, highest = bound("min"), bound("max")
    if hosts and hosts > 1:  # a multi-host pool has all of its slice or none of it
        return lowest, None if highest is None else hosts if highest >= hosts else highest, False
    written = module["autoscaling_max_node_count"].explicit or module["autoscaling_total_max_nodes"].explicit
    return lowest, highest, highest == DEFAULT_MAX_NODES and not written


def _devices(module: Module, machine: Machine | None) -> _Devices:
    attached = module["guest_accelerator"]
    if machine is None or attached.value is hcl.UNKNOWN:
        return _Devices(machine and machine.device, machine and machine.accelerator, None)
    if machine.is_tpu or not attached.value:
        return _Devices(machine.device, machine.accelerator, machine.count)
    gpu = attached[0]
    accelerator = machine.accelerator if gpu["type"].value is None else gpu["type"].text
    count = gpu["count"].integer or machine.count
    if not gpu.known:
        return _Devices(labels.GPU_RESOURCE, accelerator, None)
    if count <= 0:
        return _Devices(None, None, 0)
    # A partition named 2g.10gb takes two of a GPU's seven compute units.
    units = re.match(r"([1-7])g\.", gpu["gpu_partition_size"].text or "")
    clients = gpu["gpu_sharing_config"]["max_shared_clients_per_gpu"].integer or 1
    return _Devices(labels.GPU_RESOURCE, accelerator, count * (7 // int(units[1]) if units else 1) * clients)


def _visible_vcpus(machine: Machine | None, threads: Setting) -> int | None:
    if machine is None or machine.vcpus is None or not threads.known:
        return None
    off_by_default = threads.value == 0 and re.match(r"\w+-\w+-(?!1\b)\d+(-|$)", machine.name)
    return -(-machine.vcpus // 2) if machine.has_smt and (threads.value == 1 or off_by_default) else machine.vcpus


def _node_labels(machine: Machine | None, own: Setting, capacity: Capacity | None) -> dict[str, str]:
    found = {str(label.route[-1]): label.text for label in own if label.text is not None}
    if machine:
        found |= {labels.INSTANCE_TYPE: machine.name, labels.MACHINE_FAMILY: machine.family}
        found[labels.ARCHITECTURE] = machine.architecture
    return found | (_CAPACITY_LABELS[capacity] if capacity else {})


def _taints(
    own: Setting, machine: Machine | None, device: str | None, capacity: Capacity | None
) -> tuple[Taint, ...] | None:
    if not own.known:
        return None
    taints = {}
    for taint in own:
        key, value, effect = taint["key"].text or "", taint["value"].value, taint["effect"].text or ""
        text = "" if value is None or isinstance(value, list | dict) else hcl.to_string(value)
        taints[key, labels.TAINT_EFFECTS.get(effect, effect)] = text
    if device:
        taints.setdefault((device, "NoSchedule"), "present")
    if capacity is Capacity.QUEUED:
        taints.setdefault((labels.QUEUED, "NoSchedule"), "true")
    if machine and machine.architecture == "arm64":
        taints.setdefault((labels.ARCHITECTURE, "NoSchedule"), "arm64")
    return tuple(Taint(key, value, effect) for (key, effect), value in taints.items())
