"""Putting back what drifted. Kueue evicts no job whose queue is merely absent for a moment."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from blueprint_compiler.changes.queues import quotas_of
from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.kube.names import KUEUE_GROUP
from blueprint_compiler.kube.records import condition, name_of, namespace_of, text, texts
from blueprint_compiler.remote.cluster_objects import kueue_kinds
from blueprint_compiler.remote.kubernetes_api import NAMESPACES, ApiRefusal, Kind, KubernetesApi, Object

from .drift import DELETED, EDITED, IN_USE, TERMINATING, Drift, compare, is_of_kueue
from .releases import locate

_PAUSES = (0.2, 0.5, 1.0, 2.0, 4.0, 8.0)
_PASSING = (404, 409, 429, 500, 503, 504)  # such as a kind that has only just come back, or a webhook that is starting
_RECOUNTED = "blueprint-compiler/recounted"
_COUNTED = ("ClusterQueue", "ResourceFlavor")
# What others refer to comes first, and the rest stays in Helm's order.
_FIRST = ("CustomResourceDefinition", "Namespace", "Topology", "ResourceFlavor", "AdmissionCheck", "Cohort")


class Repair(NamedTuple):
    """How it went with one object."""

    drift: Drift
    left_because: str | None = None
    failure: EnvironmentFailure | None = None


def repair_all(api: KubernetesApi, drifts: Sequence[Drift]) -> list[Repair]:
    """Of one cluster.

    When a queue or a flavor with a Topology is made again, Kueue counts the hosts of the running jobs twice or not at
    all. It counts afresh when the Topology appears, and admits nothing there until then. So that goes first, and comes
    back last.
    """
    topologies = {each.key: each for drift in drifts for each in _topologies_behind(drift)}
    others = sorted((drift for drift in drifts if drift.key not in topologies), key=_urgency)
    shown = {drift.key: drift for drift in drifts}
    done: list[Repair] = []
    try:
        for topology in topologies.values():
            _withdraw(api, topology)
        done += (_attempt(api, drift) for drift in others)
        if topologies:
            mended = [each.drift for each in done if not (each.failure or each.left_because)]
            _wait_for_kueue(api, mended)
            _recount(api, {drift.key[2] for drift in mended if drift.key[0] == "ClusterQueue"})
    finally:
        restored = [_attempt(api, shown.get(key, topology)) for key, topology in topologies.items()]
    return [*done, *(each for each in restored if each.failure or each.drift.key in shown)]


def _urgency(drift: Drift) -> tuple[bool, int]:
    """The controllers come first, since their webhooks judge the rest."""
    kind = drift.key[0]
    return drift.release.is_verbatim, _FIRST.index(kind) if kind in _FIRST else len(_FIRST)


def _topologies_behind(drift: Drift) -> Iterator[Drift]:
    """Those of its own release that a deleted queue or flavor uses."""
    if drift.what == EDITED or drift.key[0] not in _COUNTED or not is_of_kueue(drift.declared):
        return
    objects = drift.release.objects
    names = {flavor for flavor, _ in quotas_of(drift.declared)}
    flavors = [
        drift.declared,
        *(each for each in objects if each["kind"] == "ResourceFlavor" and name_of(each) in names),
    ]
    used = {text(flavor, "spec", "topologyName") for flavor in flavors}
    for item in (each for each in objects if each["kind"] == "Topology" and name_of(each) in used):
        metadata = {key: value for key, value in item["metadata"].items() if key != "namespace"}
        yield Drift(drift.release, None, item | {"metadata": metadata}, DELETED)


def _withdraw(api: KubernetesApi, topology: Drift) -> None:
    if located := locate(api, topology.release, topology.declared):
        kind, declared = located
        live = api.get(kind, name_of(declared))
        if live and topology.release.owns(live):
            _require_acceptable(api, kind, declared)
            api.delete(kind, live)
            drop_finalizers(api, kind, live)


def _wait_for_kueue(api: KubernetesApi, drifts: Sequence[Drift]) -> None:
    """It puts its finalizer on a queue or a flavor once it has taken it in. If it is down, it will start afresh."""
    waiting = [(drift.kind, drift.key[2]) for drift in drifts if drift.kind and drift.key[0] in _COUNTED]
    for pause in _PAUSES:
        waiting = [each for each in waiting if IN_USE not in texts(api.get(*each), "metadata", "finalizers")]
        if not waiting:
            return
        time.sleep(pause)


def _recount(api: KubernetesApi, queues: set[str]) -> None:
    """A new queue takes in its running Workloads without the chips that they give only as limits, until one changes."""
    kind = kueue_kinds(api).get("Workload") if queues else None
    note = {_RECOUNTED: datetime.now(UTC).isoformat()}

    def noted(metadata: Object) -> Object:
        return metadata | {"annotations": (metadata.get("annotations") or {}) | note}

    for workload in api.items(kind) if kind else ():
        is_running = text(workload, "status", "admission", "clusterQueue") in queues
        if kind and is_running and not condition(workload, "Finished").holds:
            _edit_metadata(api, kind, workload, noted)
    time.sleep(_PAUSES[1])  # Kueue hears of Workloads and of Topologies on separate watches


def _attempt(api: KubernetesApi, drift: Drift) -> Repair:
    try:
        left = _repair(api, drift)
    except EnvironmentFailure as failure:
        return Repair(drift, failure=failure)
    return Repair(drift, left and left.left_because)


def _repair(api: KubernetesApi, drift: Drift) -> Drift | None:
    """Mend one object as it is now. The result is its drift, if that has to stay."""
    for pause in (*_PAUSES, None):
        try:
            found = compare(api, drift.release, drift.declared)
            if found and not found.left_because:
                _mend(api, found)
                return None
            return found
        except ApiRefusal as refusal:
            if pause is None or refusal.code not in _PASSING:
                detail = refusal.code if drift.release.is_sensitive or drift.key[0] == "Secret" else refusal.detail
                raise EnvironmentFailure(f"the cluster answered: {detail}", help=refusal.help) from None
            time.sleep(pause)
    return drift


def drop_finalizers(api: KubernetesApi, kind: Kind, item: Object) -> None:
    """Take Kueue's finalizers off an object."""

    def freed(metadata: Object) -> Object:
        kept = [each for each in texts(metadata, "finalizers") if not each.startswith(f"{KUEUE_GROUP}/")]
        return metadata | {"finalizers": kept} if "finalizers" in metadata else metadata

    _edit_metadata(api, kind, item, freed)


def _edit_metadata(api: KubernetesApi, kind: Kind, item: Object, edited: Callable[[Object], Object]) -> None:
    """Unless the object has gone, or is another of the same name."""
    for attempt in reversed(range(len(_PAUSES))):
        live = api.get(kind, name_of(item), namespace_of(item))
        if live is None or live["metadata"]["uid"] != item["metadata"]["uid"]:
            return
        if (metadata := edited(live["metadata"])) == live["metadata"]:
            return
        try:
            api.replace(kind, live | {"metadata": metadata})
        except ApiRefusal as refusal:
            if refusal.code not in (404, 409) or not attempt:
                raise
        else:
            return


def _mend(api: KubernetesApi, drift: Drift) -> None:
    located = locate(api, drift.release, drift.declared)
    if located is None:
        raise ApiRefusal(404, f"it does not serve the kind {drift.key[0]}")
    kind, declared = located
    if drift.what == EDITED and drift.mended:
        api.replace(kind, drift.mended)
        return
    if drift.what == TERMINATING and drift.live:
        _require_acceptable(api, kind, declared)
        drop_finalizers(api, kind, drift.live)
    namespace = namespace_of(declared)
    if namespace in drift.release.ensured_namespaces and api.get(NAMESPACES, namespace) is None:
        api.create(NAMESPACES, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})
    api.create(kind, declared)


def _require_acceptable(api: KubernetesApi, kind: Kind, declared: Object) -> None:
    """Before the old object is let go. The server checks rights and webhooks before it finds the name taken."""
    try:
        api.create(kind, declared, dry_run=True)
    except ApiRefusal as refusal:
        if refusal.code != 409:
            raise
