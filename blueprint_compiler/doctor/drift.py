"""Where a running cluster differs from its blueprint, at the blueprint's lines."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

from blueprint_compiler.blueprint import Route
from blueprint_compiler.diagnostics import Diagnostic, Span, count, in_order, note, warning
from blueprint_compiler.diagnostics.wording import dotted, some
from blueprint_compiler.fleet import Cluster, Module, Pool
from blueprint_compiler.hardware import Version, is_sliced, labels
from blueprint_compiler.kube.names import KUEUE_GROUP
from blueprint_compiler.kube.quantity import parse_quantity
from blueprint_compiler.kube.records import field, named, records, text
from blueprint_compiler.kueue import Installation, KubeObject

from .queues import find_controller
from .snapshot import Node, Snapshot, Unread

_RULE = "cluster-drift"
_REDEPLOY = "build and deploy to restore it, or change the blueprint to match"
_REPLACES = "change the blueprint to match, or read the plan before you deploy: it replaces the pool"


def find_drift(cluster: Cluster, installations: Sequence[Installation], snapshot: Snapshot) -> list[Diagnostic]:
    at = cluster.module.spec.span if cluster.module else cluster.members[0].spec.span
    found = [*_pools(cluster, snapshot, at), *_version(cluster, snapshot)]
    if cluster.created and cluster.module:
        found += _settings(cluster.module, snapshot)
    for installation in installations:
        if installation.cluster is cluster:
            found += [*_controllers(installation.module, snapshot), *_objects(installation, snapshot)]
    return in_order(found)


def _not_compared(what: str, why: Unread, at: Span) -> Diagnostic:
    return note("not-checked", f"could not compare {what}: {why.reason}", at)


def _pools(cluster: Cluster, snapshot: Snapshot, at: Span) -> Iterator[Diagnostic]:
    if isinstance(snapshot.nodes, Unread):
        yield _not_compared("the node pools", snapshot.nodes, at)
        return
    members = defaultdict(list)
    for node in snapshot.nodes:
        members[node.pool].append(node)
    # Only GKE knows of a pool that has no nodes.
    listed = None if isinstance(snapshot.gke, Unread) else {text(p, "name") for p in records(snapshot.gke, "nodePools")}
    for pool in cluster.pools:
        if pool.names is None:
            yield _not_compared(f'"{pool.id}"', Unread("its name is known only at apply"), pool.module.spec.span)
            continue
        yield from _size(pool, {name: len(members.get(name, ())) for name in pool.names}, listed)
        yield from _hardware(pool, [node for name in pool.names for node in members.get(name, ())])

    if cluster.pools_known and all(pool.names is not None for pool in cluster.pools):
        extra = ({*members, *(listed or ())} - {""}) - {name for pool in cluster.pools for name in pool.names or ()}
        if extra := {name for name in extra if not (cluster.autoprovisioning and name.startswith("nap-"))}:
            message = f"the cluster has {count(len(extra), 'pool')} that the blueprint does not: {some(extra)}"
            yield warning(
                _RULE, message, at, help="a pool that was taken out of the blueprint is destroyed by the next deploy"
            )


def _size(pool: Pool, sizes: dict[str, int], listed: set[str] | None) -> Iterator[Diagnostic]:
    at = pool.module.spec.span
    least, most = (None if nodes is None else nodes // max(len(sizes), 1) for nodes in (pool.min_nodes, pool.max_nodes))
    if missing := [name for name in sizes if listed is not None and name not in listed]:
        yield warning(_RULE, f"the cluster has no pool {some(missing)}", at, help=_REDEPLOY)
    by_size = defaultdict(list)
    for name, size in sizes.items():
        if name not in missing and (size < (least or 0) or (most is not None and size > most)):
            by_size[size].append(name)
    for size, names in by_size.items():
        wanted = (
            f"{least:,}" if least == most else f"at least {least:,}" if size < (least or 0) else f"at most {most:,}"
        )
        has = f"pool {names[0]} has" if len(names) == 1 else f"pools {some(names)} each have"
        advice = "see whether GKE is repairing it with `gcloud container operations list`; if not, " + _REDEPLOY
        yield warning(_RULE, f"{has} {count(size, 'node')}, and the blueprint says {wanted}", at, help=advice)


def _hardware(pool: Pool, nodes: Sequence[Node]) -> Iterator[Diagnostic]:
    aspects = {
        labels.INSTANCE_TYPE: ("machine type", pool.machine_type),
        labels.TPU_TOPOLOGY: ("topology", pool.topology_setting),
        labels.CAPACITY: ("capacity", None),
    }
    if pool.role == "workload":
        aspects[labels.RESERVATION_NAME] = (
            "reservation",
            pool.module["reservation_affinity"]["specific_reservations"][0]["name"],
        )
    tpu_nodes = [node for node in nodes if labels.TPU_ACCELERATOR in node.labels]
    if other := [node for node in tpu_nodes if is_sliced(node.labels) != pool.sliced]:
        state = "has a fixed topology" if pool.sliced else "is provisioned for dynamic slicing"
        message = f"pool {some(node.pool for node in other)} {state}, unlike in the blueprint"
        at = pool.module["accelerator_topology_mode"].span
        yield warning(_RULE, message, at, help=_REPLACES)
        del aspects[labels.TPU_TOPOLOGY]
    for label, (noun, setting) in aspects.items():
        wanted = pool.labels.get(label)
        if wanted and (other := [node for node in nodes if node.labels.get(label, wanted) != wanted]):
            actual = some(node.labels[label] for node in other)
            message = (
                f"the {noun} of pool {some(node.pool for node in other)} is {actual}, and the blueprint says {wanted}"
            )
            yield warning(_RULE, message, setting.span if setting else pool.module.spec.span, help=_REPLACES)


def _version(cluster: Cluster, snapshot: Snapshot) -> Iterator[Diagnostic]:
    wanted, setting = cluster.version, cluster.version_setting
    running = [node.version for node in ([] if isinstance(snapshot.nodes, Unread) else snapshot.nodes) if node.version]
    running += [snapshot.version] if isinstance(snapshot.version, Version) else []
    if wanted is None or setting is None or not running:
        return
    if min(running) < wanted.lowest:
        message = f'part of the cluster runs GKE {min(running)}, which is older than "{setting.text}"'
        yield warning(
            _RULE, message, setting.span, help="upgrade it with `gcloud container clusters upgrade`; a deploy does not"
        )
    elif min(running) > wanted.highest:
        yield note(_RULE, f'GKE has upgraded the cluster past "{setting.text}", to {min(running)}', setting.span)


def _settings(module: Module, snapshot: Snapshot) -> Iterator[Diagnostic]:
    if isinstance(snapshot.gke, Unread):
        yield _not_compared("the cluster's channel and add-ons", snapshot.gke, module.spec.span)
        return
    channel, add_on = module["release_channel"], module["enable_slice_controller"]
    actual = text(snapshot.gke, "releaseChannel", "channel") or "UNSPECIFIED"
    # GKE enrols a cluster that names no channel, which is then no one's doing.
    if channel.text and channel.text.upper() not in (actual, "UNSPECIFIED"):
        yield warning(
            _RULE,
            f"the release channel is {actual}, and the blueprint says {channel.text}",
            channel.span,
            help=_REDEPLOY,
        )
    enabled = bool(field(snapshot.gke, "addonsConfig", "sliceControllerConfig", "enabled"))
    if add_on.flag is not None and add_on.flag != enabled:
        message = f"GKE's slice controller is {'on' if enabled else 'off'}, unlike in the blueprint"
        yield warning(_RULE, message, add_on.span, help=_REDEPLOY)


def _controllers(installer: Module, snapshot: Snapshot) -> Iterator[Diagnostic]:
    deployments, kueue, jobset = snapshot.objects("Deployment"), installer["kueue"], installer["jobset"]
    components = (
        ("Kueue", "kueue", kueue["install"], kueue["version"]),
        ("JobSet", "jobset", jobset["install"], jobset["version"]),
        ("Kueue's slice controller", "slice-controller", kueue["enable_dynamic_slicing_for_tpus"], None),
    )
    for title, component, switch, version in components:
        if not switch.flag:
            continue
        if isinstance(deployments, Unread):
            yield _not_compared("the controllers", deployments, installer.spec.span)
            return
        controller = find_controller(deployments, component)
        if controller is None:
            yield warning(_RULE, f"{title} is not installed", switch.span, help=_REDEPLOY)
        elif version and version.text and controller.version not in (None, Version.parse(version.text)):
            message = f"{title} v{controller.version} is running, and the blueprint says {version.text}"
            yield warning(_RULE, message, version.span, help=_REDEPLOY)


def _objects(installation: Installation, snapshot: Snapshot) -> Iterator[Diagnostic]:
    at = installation.module["kueue"].trail[0]
    if not installation.complete:
        yield _not_compared("every manifest", Unread("some are rendered only at apply"), at)
    for wanted in installation.objects:
        if not wanted.api_version.startswith(f"{KUEUE_GROUP}/"):
            continue
        present = snapshot.objects(wanted.kind)
        if isinstance(present, Unread) and not present.absent:
            yield _not_compared("all of the Kueue configuration", present, at)
        else:
            yield from _object(wanted, snapshot)


def _object(wanted: KubeObject, snapshot: Snapshot) -> Iterator[Diagnostic]:
    namespace = text(wanted.data, "metadata", "namespace")
    title = f"{wanted.kind} {wanted.name}" + (f" in namespace {namespace}" if namespace not in ("", "default") else "")
    present = snapshot.visible(wanted.kind)
    if wanted.kind == "LocalQueue" and not namespace:  # it went into the namespace of its Helm release
        found = next((item for item in present if text(item, "metadata", "name") == wanted.name), None)
    else:
        found = named(present, wanted.name, namespace if wanted.kind == "LocalQueue" else "")
    if found is None:
        yield warning(_RULE, f"the cluster has no {title}", wanted.span("metadata", "name"), help=_REDEPLOY)
    elif found.get("apiVersion") != wanted.api_version:
        yield _not_compared(title, Unread("the cluster prefers another API version"), wanted.span("apiVersion"))
    else:
        for key in ("spec", "value"):
            for route, expected, actual in _differences(wanted.data.get(key), found.get(key), (key,)):
                message = (
                    f"{title}: {_place(wanted, route)} is {_show(actual)}, and the blueprint says {_show(expected)}"
                )
                yield warning(_RULE, message, wanted.span(*route), help=_REDEPLOY)


def _differences(wanted: object, actual: object, route: Route) -> Iterator[tuple[Route, object, object]]:
    """The server adds defaults and drops what is empty, so only what the blueprint says is compared."""
    if isinstance(wanted, dict) and isinstance(actual, dict):
        for key, value in wanted.items():
            yield from _differences(value, actual.get(key), (*route, key))
    elif isinstance(wanted, list) and isinstance(actual, list) and len(wanted) == len(actual):
        for index, pair in enumerate(zip(wanted, actual, strict=True)):
            yield from _differences(*pair, (*route, index))
    elif wanted is not None and wanted != actual and (wanted or actual):
        amount = parse_quantity(wanted)
        if amount is None or amount != parse_quantity(actual):
            yield route, wanted, actual


def _place(wanted: KubeObject, route: Route) -> str:
    """A quota by its names, which say more than its indexes."""
    if len(route) == 8 and route[-3] == "resources":
        return f"the {route[-1]} of {wanted.get(*route[:-1], 'name')} in flavor {wanted.get(*route[:-3], 'name')}"
    return dotted(route)


def _show(value: object) -> str:
    if isinstance(value, list):
        return count(len(value), "entry", "entries")
    if isinstance(value, dict | None):
        return "unset" if value is None else "set"
    return value if isinstance(value, str) else json.dumps(value)
