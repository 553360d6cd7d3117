"""A running cluster's queues and nodes. Nothing is changed, and what the user may not read counts as unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import yaml

from blueprint_compiler.admission.fields import Field
from blueprint_compiler.admission.node_groups import (
    NodeGroup,
    Nodes,
    healthy_partitions,
    is_reserved_key,
    machine_labels,
    machine_room,
    single_host_topology,
)
from blueprint_compiler.admission.queue_setup import QueueSetup
from blueprint_compiler.admission.site import Site
from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.hardware import Catalog, Version, is_sliced, labels
from blueprint_compiler.kube.names import KUEUE_CONFIGURATION_KINDS, QUEUE_COPY
from blueprint_compiler.kube.records import controller_tag, text
from blueprint_compiler.remote.cluster_access import Connection, describe_cluster
from blueprint_compiler.remote.cluster_objects import Listing, kueue_kinds, list_objects
from blueprint_compiler.remote.google_session import GoogleSession
from blueprint_compiler.remote.kubernetes_api import (
    CONFIG_MAPS,
    DEPLOYMENTS,
    NAMESPACES,
    NODES,
    PRIORITY_CLASSES,
    ApiRefusal,
    Kind,
    KubernetesApi,
    Object,
)

from .live_add_ons import live_add_ons

# Taints that mark a passing state of one node. A job may wait for those to clear.
_PASSING_TAINTS = (
    "node.kubernetes.io/",
    "node.cloudprovider.",
    "ToBeDeleted",
    "DeletionCandidate",
    labels.GKE + "impending",
)
_NODE_SPECIFIC = (labels.HOSTNAME, labels.GKE + "gce-topology-", labels.GKE + "gke-tpu-partition-", "topology.")


def read_site(connection: Connection, namespace: str | None, warn: Callable[[str], None]) -> Site:
    """The queues, nodes and Kueue version of a running cluster, as the prediction of admission needs them."""
    api, name = connection.api, connection.name
    home = connection.namespace or "default"
    kueue = kueue_kinds(api)
    kinds = [PRIORITY_CLASSES, *(kueue[kind] for kind in KUEUE_CONFIGURATION_KINDS if kueue)]
    found = {kind: _list(api, kind, namespace or home) for kind in kinds}
    hidden = [kind.plural for kind, listed in found.items() if listed.refusal]
    copy = copy_of_queue(api, namespace or home) if "clusterqueues" in hidden else []
    if hidden and not copy:
        warn(f"you may not list {', '.join(hidden)}, so the job is checked only in part")
    objects = [item for listed in (*found.values(), _list(api, NAMESPACES)) for item in listed.items or ()]
    objects += copy
    description = connection.description
    if name and description is None:
        try:
            description = describe_cluster(name, GoogleSession())
        except EnvironmentFailure as failure:
            warn(f"empty node pools and auto-provisioning limits are unknown: {failure.message}")
    hardware = live_hardware(_list(api, NODES).items, description)
    setup = QueueSetup(objects, complete=not hidden)
    return Site(setup, hardware, _kueue_version(api), live_add_ons(api, description), home, bool(kueue))


def live_hardware(nodes: Sequence[Object] | None, description: Mapping[str, Any] | None) -> Nodes:
    """The nodes as if all were idle and healthy, and those that the Container API says the cluster could add."""
    catalog = Catalog()
    groups = [_node(node, catalog) for node in nodes or ()]
    if description is None:
        return Nodes(tuple(groups), catalog, complete=False, existing_known=nodes is not None)
    absent = [group for pool in description.get("nodePools", ()) for group in _absent_nodes(pool, groups, catalog)]
    scaling = description.get("autoscaling", {})
    limits = {limit["resourceType"]: int(limit.get("maximum", 0)) for limit in scaling.get("resourceLimits", ())}
    return Nodes(
        (*groups, *absent),
        catalog,
        limits if scaling.get("enableNodeAutoprovisioning") else None,
        complete=nodes is not None and not description.get("autopilot", {}).get("enabled"),
        existing_known=nodes is not None and not any(group.sliced for group in absent),  # a host may be in repair
        provisioning_zones=tuple(scaling.get("autoprovisioningLocations", ())),
    )


def _list(api: KubernetesApi, kind: Kind, own_namespace: str | None = None) -> Listing:
    """A kind that the cluster lacks has no objects. Any refusal but for want of permission stops the command."""
    listed = list_objects(api, kind, own_namespace)
    if listed.refusal is None or listed.refusal.code == 403:
        return listed
    if listed.refusal.code == 404:
        return Listing([])
    raise listed.refusal


def copy_of_queue(api: KubernetesApi, namespace: str) -> list[Object]:
    """The queue, flavors and priorities that bpc keeps in a team's namespace for those who may not list them."""
    with suppress(ApiRefusal, yaml.YAMLError):
        written = text(api.get(CONFIG_MAPS, QUEUE_COPY, namespace), "data", "queue.yaml")
        return [item for item in yaml.safe_load_all(written) if isinstance(item, dict)]
    return []


def _kueue_version(api: KubernetesApi) -> Version | None:
    with suppress(ApiRefusal):
        if found := api.get(DEPLOYMENTS, "kueue-controller-manager", "kueue-system"):
            return Version.parse(controller_tag(found, "kueue"))
    return None


def _node(node: Object, catalog: Catalog) -> NodeGroup:
    known = dict(node["metadata"].get("labels", {}))
    known |= {key: state for key, state in healthy_partitions().items() if key in known}
    sliced = is_sliced(known)
    if sliced:
        known.pop(labels.TPU_TOPOLOGY, None)  # that of the slice which it is now part of
    taints = tuple(
        (taint["key"], taint.get("value", ""), taint["effect"])
        for taint in node.get("spec", {}).get("taints", ())
        if not taint["key"].startswith(_PASSING_TAINTS)
    )
    machine = catalog.machine(known[labels.INSTANCE_TYPE]) if labels.INSTANCE_TYPE in known else None
    room = {name: field.quantity() for name, field in Field(node)["status"]["allocatable"].entries().items()}
    for device, key in labels.ACCELERATOR_LABEL.items():
        if key not in known:
            room.setdefault(device, Fraction())
        elif not room.get(device):  # its driver is not up yet
            room.pop(device, None)
    pool = known.get(labels.NODE_POOL, node["metadata"]["name"])
    return NodeGroup(pool, known, lambda key: True, taints, room, 1, 1, machine, sliced)


def _absent_nodes(pool: Mapping[str, Any], nodes: Sequence[NodeGroup], catalog: Catalog) -> Iterator[NodeGroup]:
    """The nodes that a pool could have beyond those that exist."""
    existing = [node for node in nodes if node.pool == pool["name"]]
    scaling, zones = pool.get("autoscaling", {}), len(pool.get("locations", ())) or 1
    if scaling.get("autoprovisioned"):
        return
    if scaling.get("enabled"):
        most = scaling.get("totalMaxNodeCount") or scaling.get("maxNodeCount", 0) * zones
    else:
        most = pool.get("initialNodeCount", 0) * zones
    if most <= len(existing):
        return
    template = existing[0] if existing else _described_node(pool, catalog)
    known = {key: value for key, value in template.labels.items() if not key.startswith(_NODE_SPECIFIC)}
    lacks = template.lacks
    yield template._replace(
        labels=known,
        lacks=lambda key: lacks(key) and not key.startswith(_NODE_SPECIFIC),
        present=0,
        most=most - len(existing),
    )


def _described_node(pool: Mapping[str, Any], catalog: Catalog) -> NodeGroup:
    config = pool.get("config", {})
    machine = catalog.machine(config.get("machineType", "e2-medium"))
    one_thread = int(config.get("advancedMachineFeatures", {}).get("threadsPerCore", 0)) == 1
    room = machine_room(machine, machine.vcpus // 2 if one_thread and machine.has_smt and machine.vcpus else None)
    known = machine_labels(machine) | {labels.NODE_POOL: pool["name"]}
    placement = pool.get("placementPolicy", {})
    if placement.get("tpuTopology"):
        known[labels.TPU_TOPOLOGY] = placement["tpuTopology"]
    elif not placement.get("policyName"):
        known |= single_host_topology(machine)
    for attached in config.get("accelerators", ()):
        known[labels.GPU_ACCELERATOR] = attached["acceleratorType"]
        if "gpuSharingConfig" in attached or "gpuPartitionSize" in attached:
            room.pop(labels.GPU_RESOURCE, None)
        else:
            room[labels.GPU_RESOURCE] = Field(attached["acceleratorCount"]).quantity()
    taints = [
        (each["key"], each.get("value", ""), labels.TAINT_EFFECTS[each["effect"]]) for each in config.get("taints", ())
    ]

    def lacks(key: str) -> bool:
        return not is_reserved_key(key) or (machine.recognised and key in labels.ACCELERATOR_LABEL.values())

    return NodeGroup(pool["name"], known | config.get("labels", {}), lacks, tuple(taints), room, 0, 0, machine)
