"""Settings that follow from others: TPU node counts, and what the feature flags turn on. Only the unset is derived."""

from __future__ import annotations

import re

from blueprint_compiler import hcl
from blueprint_compiler.hardware import Catalog, Machine, Topology
from blueprint_compiler.kube.names import DNS_LABEL

from .model import SLICING_FLAG, Blueprint, ModuleSpec
from .nodes import Formula, Items, Node, Scalar, descend, names_read, traversal, with_entry

KUEUE_PATH = "kueue_configuration_path"

_SIZING = (
    "autoscaling_total_min_nodes",
    "autoscaling_total_max_nodes",
    "autoscaling_min_node_count",
    "autoscaling_max_node_count",
    "initial_node_count",
)


def field(value: hcl.Value, name: str) -> hcl.Value:
    return value.get(name) if isinstance(value, dict) else hcl.UNKNOWN if value is hcl.UNKNOWN else None


def is_on(value: hcl.Value) -> bool:
    return value is True or value == "true"


def machine_of(blueprint: Blueprint, module: ModuleSpec, catalog: Catalog) -> Machine | None:
    name = blueprint.value(module.settings.get("machine_type"))
    return catalog.machine(name) if isinstance(name, str) else None


def policies_of(blueprint: Blueprint, module: ModuleSpec) -> list[ModuleSpec]:
    """The modules with a `workload_policy` that a pool uses or refers to."""
    placement = module.settings.get("placement_policy")
    names = [*(names_read(placement, "module") if placement else ()), *(name for name, _ in module.use)]
    found = (blueprint.modules.get(name) for name in dict.fromkeys(names))
    return [policy for policy in found if policy and "workload_policy" in policy.settings]


def derive_node_count(blueprint: Blueprint, module: ModuleSpec, catalog: Catalog) -> None:
    """A TPU pool that is not sized some other way has the hosts of one slice."""
    settings = module.settings
    if "static_node_count" not in module.interface.inputs or "static_node_count" in settings:
        return
    autoscaled = any(blueprint.value(settings.get(name)) not in (None, 0) for name in _SIZING)
    waiting = blueprint.value(settings.get("is_reservation_active")) in (False, "false")
    on_request = is_on(blueprint.value(settings.get("enable_queued_provisioning")))
    # gcluster makes an exception for flex-start alone, and Toolkit's modules must get the arguments that it gives.
    if is_on(blueprint.value(settings.get("enable_flex_start"))) or (
        module.built_in and (autoscaled or waiting or on_request)
    ):
        return
    places = [
        (settings.get("tpu_topology"), ()),
        (settings.get("placement_policy"), ("tpu_topology",)),
        *((policy.settings["workload_policy"], ("accelerator_topology",)) for policy in policies_of(blueprint, module)),
    ]
    shapes = [
        (field(blueprint.value(node), route[0]) if route else blueprint.value(node), descend(node, route)[0].span)
        for node, route in places
        if node is not None and not names_read(descend(node, route)[0], "module")
    ]
    shape, span = next(((shape, span) for shape, span in shapes if shape is not None), (None, module.span))
    machine = machine_of(blueprint, module, catalog)
    if shape is None or ("machine_type" not in settings) or (machine and not machine.is_tpu):
        return
    topology = Topology.parse(shape) if isinstance(shape, str) else None
    hosts = topology.hosts(machine) if topology and machine else None
    if hosts is not None:
        settings["static_node_count"] = Scalar(hosts, span, str(hosts))
    else:  # the size is a slice's, whatever that turns out to be
        module.unknown.add("static_node_count")


def derive_from_flags(blueprint: Blueprint, catalog: Catalog) -> None:
    variables = blueprint.variables
    installers = [
        m
        for m in blueprint.of_kind("kubectl-apply")
        if is_on(field(blueprint.value(m.settings.get("kueue")), "install"))
    ]
    if is_on(variables.values.get(SLICING_FLAG)):
        _derive_slicing(blueprint, installers, catalog)
    for installer in installers:
        _derive_slice_cleanup(blueprint, installer, catalog)
        _derive_team_namespaces(blueprint, installer)
    read = (
        name for m in blueprint.modules.values() for node in m.settings.values() for name in names_read(node, "var")
    )
    if variables.values.get(KUEUE_PATH) and KUEUE_PATH not in read:
        for installer in installers:
            _default(blueprint, installer, "kueue", "config_path", _variable(blueprint, KUEUE_PATH))


def _derive_slicing(blueprint: Blueprint, installers: list[ModuleSpec], catalog: Catalog) -> None:
    flag = _variable(blueprint, SLICING_FLAG)
    mode = Scalar("PROVISION_ONLY", flag.span, "PROVISION_ONLY")
    machines = {pool: machine_of(blueprint, pool, catalog) for pool in blueprint.of_kind("gke-node-pool")}
    pools = [pool for pool, machine in machines.items() if machine is None or machine.supports_dynamic_slicing]
    for pool in pools:
        for policy in policies_of(blueprint, pool):
            _default(blueprint, policy, "workload_policy", "accelerator_topology_mode", mode)

    # Among several clusters, the flag is for those that have such pools.
    sliceable = {_cluster_of(pool) for pool in pools}
    for cluster in blueprint.of_kind("gke-cluster"):
        if not sliceable or (cluster.id,) in sliceable:
            cluster.settings.setdefault("enable_slice_controller", flag)
    for installer in installers:
        if sliceable and _cluster_of(installer) not in sliceable:
            continue
        _default(blueprint, installer, "kueue", SLICING_FLAG, flag)
        own = [
            pool for pool in pools if _cluster_of(pool) == _cluster_of(installer) and "machine_type" in pool.settings
        ]
        if own and not installer.built_in:  # Toolkit's module insists on being told
            _default(blueprint, installer, "kueue", "accelerator_topology_mode", mode)
            _default(blueprint, installer, "kueue", "machine_type", own[0].settings["machine_type"])


def _derive_slice_cleanup(blueprint: Blueprint, installer: ModuleSpec, catalog: Catalog) -> None:
    """bpc's slice controller keeps idle Slices for reuse, and GKE deletes no pool that has one."""
    if not installer.built_in or not is_on(field(blueprint.value(installer.settings["kueue"]), SLICING_FLAG)):
        return
    for pool in blueprint.of_kind("gke-node-pool"):
        machine = machine_of(blueprint, pool, catalog)
        sliceable = machine is None or machine.supports_dynamic_slicing
        if pool.built_in and sliceable and _cluster_of(pool) == _cluster_of(installer):
            pool.settings.setdefault("delete_idle_slices", Scalar(True, installer.settings["kueue"].span, "true"))


def _derive_team_namespaces(blueprint: Blueprint, installer: ModuleSpec) -> None:
    """Each team's namespace gets the identity and the volumes that the cluster's own has."""
    node = installer.settings["kueue"]
    teams = field(blueprint.value(node), "teams")
    if not installer.built_in or not isinstance(teams, dict) or not teams:
        return
    names = (field(team, "namespace") or name for name, team in teams.items())
    valid = sorted({name for name in names if isinstance(name, str) and re.fullmatch(DNS_LABEL, name)})
    namespaces = Items(tuple(Scalar(name, node.span, name) for name in valid), node.span)
    takers = [
        module
        for module in blueprint.modules.values()
        if module.built_in and "additional_namespaces" in module.interface.inputs
        if _cluster_of(installer) in (_cluster_of(module), (module.id,))
    ]
    # With volumes, the cluster makes the namespaces first, so that the installer does not race them for it.
    accounts = (blueprint.value(module.settings.get("configure_workload_identity_sa")) for module in takers)
    if any(module.kind != "gke-cluster" for module in takers) or any(each not in (None, False) for each in accounts):
        for module in takers:
            module.settings.setdefault("additional_namespaces", namespaces)


def _cluster_of(module: ModuleSpec) -> tuple[str, ...]:
    node = module.settings.get("cluster_id")
    return tuple(names_read(node, "module")) if node else ()


def _variable(blueprint: Blueprint, name: str) -> Formula:
    return Formula(traversal("var", name), blueprint.variables.nodes[name].span)


def _default(blueprint: Blueprint, module: ModuleSpec, setting: str, key: str, value: Node) -> None:
    """Give a key to an object setting that lacks it."""
    node = module.settings[setting]
    current = blueprint.value(node)
    if isinstance(current, dict) and current.get(key) is None:
        module.settings[setting] = with_entry(node, key, value)
