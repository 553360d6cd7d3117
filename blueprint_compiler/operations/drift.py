"""Objects of the deployment's Helm releases that were deleted or edited by hand, which Helm does not notice."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from blueprint_compiler.changes import ChangedSetting, Resource
from blueprint_compiler.changes.causes import shown_value
from blueprint_compiler.changes.kubernetes_objects import changed_fields
from blueprint_compiler.changes.queues import quotas_of
from blueprint_compiler.changes.real_plan import HandChange
from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.kube.names import KUEUE_GROUP, QUEUE_LABEL
from blueprint_compiler.kube.quantity import parse_quantity
from blueprint_compiler.kube.records import field, name_of, namespace_of, number, records, text, texts
from blueprint_compiler.remote.kubernetes_api import ApiRefusal, Kind, KubernetesApi, Object
from blueprint_compiler.remote.routes import CONNECTIONS

from .releases import Release, locate, read_release
from .state import Stored

DELETED, EDITED, TERMINATING = "deleted", "edited", "being deleted"
IN_USE = f"{KUEUE_GROUP}/resource-in-use"  # Kueue's finalizer

_RUN_ONCE = ("Job", "JobSet", "Pod", "RayJob")  # these end and are cleared away, and to put one back is to run it again
_ATTEMPTS = 3
# What Kueue fills in. Knowing these spares a dry run, which needs the right to write.
_DEFAULTS = {
    "stopPolicy": "None",
    "queueingStrategy": "BestEffortFIFO",
    "whenCanBorrow": "MayStopSearch",
    "whenCanPreempt": "TryNextFlavor",
    **dict.fromkeys(("policy", "reclaimWithinCohort", "withinClusterQueue"), "Never"),
}


class Drift(NamedTuple):
    """One object that is not as it was deployed."""

    release: Release
    kind: Kind | None  # None if the cluster no longer serves it
    declared: Object
    what: str
    live: Object | None = None
    mended: Object | None = None  # `live`, with what was declared put back
    causes: tuple[ChangedSetting, ...] = ()
    left_because: str | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        return text(self.declared, "kind"), namespace_of(self.declared), name_of(self.declared)

    @property
    def change(self) -> HandChange:
        kind, namespace, name = self.key
        if self.release.is_sensitive:
            return HandChange(self.release.module, Resource(kind), self.what, left_because=self.left_because)
        resource = Resource(kind, name)
        return HandChange(self.release.module, resource, self.what, self.causes, namespace or None, self.left_because)


class Findings(NamedTuple):
    drifts: list[Drift]
    failures: list[EnvironmentFailure]  # why something could not be compared


def find_drift(api: KubernetesApi, releases: Iterable[Stored]) -> Findings:
    """This changes nothing. A cluster that cannot be reached at all raises."""
    found = Findings([], [])
    api.preferred_version(KUEUE_GROUP)  # so that such a cluster is waited for once
    pool = ThreadPoolExecutor(CONNECTIONS)
    try:
        for reading in [pool.submit(read_release, api, stored) for stored in releases]:
            try:
                release = reading.result()
            except EnvironmentFailure as failure:
                found.failures.append(failure)
                continue
            for comparing in [pool.submit(partial(compare, api, release, item)) for item in release.objects]:
                try:
                    found.drifts.extend(filter(None, [comparing.result()]))
                except ApiRefusal as refusal:
                    found.failures.append(refusal)
    finally:
        pool.shutdown(cancel_futures=True)
    return found


def compare(api: KubernetesApi, release: Release, item: Object) -> Drift | None:
    if item.get("kind") in _RUN_ONCE:
        return None
    located = locate(api, release, item)
    if located is None:
        return Drift(release, None, item, DELETED)
    kind, declared = located
    for attempt in range(1, _ATTEMPTS + 1):
        live = api.get(kind, name_of(declared), namespace_of(declared))
        if live is None:
            return Drift(release, kind, declared, DELETED)
        if not release.owns(live):
            return None
        if "deletionTimestamp" in live["metadata"]:
            is_kueues = set(texts(live, "metadata", "finalizers")) <= {IN_USE} and is_of_kueue(live)
            why = _eviction(live, declared) if is_kueues else "it cannot be made again until it has gone"
            return Drift(release, kind, declared, TERMINATING, live, left_because=why)
        try:
            return _edit(api, Drift(release, kind, declared, EDITED, live))
        except ApiRefusal as refusal:
            if refusal.code != 409 or attempt == _ATTEMPTS:  # else its controller wrote to it meanwhile
                raise
    return None


def is_of_kueue(item: Object) -> bool:
    return text(item, "apiVersion").startswith(f"{KUEUE_GROUP}/")


def _edit(api: KubernetesApi, drift: Drift) -> Drift | None:
    """The server says what the declared object would become, so its defaults and its spelling raise no alarm.

    Kueue's objects get their whole spec back. Others keep what was added, which is often a controller's doing.
    A controller's own chart is full of such fields, so there only deletions count.
    """
    live, declared = drift.live, drift.declared
    assert live is not None and drift.kind is not None
    if not drift.release.is_verbatim and not is_of_kueue(declared):
        return None
    overlaid = _overlaid(live, _as_stored(declared))
    mended = overlaid | {"spec": declared.get("spec") or {}} if is_of_kueue(declared) and "spec" in live else overlaid
    if mended == live or (is_of_kueue(live) and _less_defaults(_compared(mended)) == _less_defaults(_compared(live))):
        return None
    why = None
    try:
        result = api.replace(drift.kind, mended, dry_run=True)
    except ApiRefusal as refusal:
        if refusal.code in (401, 409):
            raise
        if refusal.code in (400, 422):
            why = "Kubernetes will not change it back in place; delete it, and deploy again"
        elif not any(_differences(overlaid, live)):  # all that was declared is there, and the rest cannot be judged
            raise
        result = overlaid
    causes = tuple(_differences(result, live))
    if not causes and not why:
        return None
    return drift._replace(mended=mended, causes=causes, left_because=why or _eviction(live, result))


def _less_defaults(value: Any) -> Any:
    """A map that holds only defaults goes too. One that was empty stays, since an empty selector selects all."""
    if not isinstance(value, dict):
        return value
    kept = {key: _less_defaults(each) for key, each in value.items() if key not in _DEFAULTS or _DEFAULTS[key] != each}
    return {key: each for key, each in kept.items() if each != {} or value[key] == {}}


def _as_stored(item: Object) -> Object:
    """A Secret's `stringData` is kept as `data`."""
    if item.get("kind") != "Secret" or not item.get("stringData"):
        return item
    encoded = {key: base64.b64encode(str(value).encode()).decode() for key, value in item["stringData"].items()}
    rest = {key: value for key, value in item.items() if key != "stringData"}
    return rest | {"data": (item.get("data") or {}) | encoded}


def _overlaid(live: Any, declared: Any) -> Any:
    """`live` with every declared value. What is declared empty is for a controller to fill."""
    if declared in (None, "", [], {}):
        return live
    if isinstance(live, dict) and isinstance(declared, dict):
        merged = {key: _overlaid(live.get(key), value) for key, value in declared.items()}
        return live | {key: value for key, value in merged.items() if value is not None}
    if isinstance(live, list) and isinstance(declared, list) and _names(live) == _names(declared):
        return [_overlaid(one, other) for one, other in zip(live, declared, strict=True)]
    return declared


def _names(items: list[Any]) -> list[Any]:
    return [field(item, "name") for item in items]


def _differences(deployed: Object, live: Object) -> Iterator[ChangedSetting]:
    """Only the values of Kueue's objects are quoted, since others may be secrets."""
    before, after = quotas_of(deployed), quotas_of(live)
    quotas = [
        ChangedSetting(f"{resource} quota of {flavor}", f"{was or 'none'} -> {now or 'none'}")
        for flavor, resource in dict.fromkeys([*before, *after])
        for was, now in [(before.get((flavor, resource)), after.get((flavor, resource)))]
        if parse_quantity(was) != parse_quantity(now)
    ]
    yield from quotas
    old, new = _compared(deployed), _compared(live)
    for path in changed_fields(old, new, ""):
        if not (quotas and path == "spec.resourceGroups"):
            shown = [shown_value(field(each, *path.split("."))) for each in (old, new)]
            is_quoted = is_of_kueue(live) and path.startswith("spec.") and shown[0] != shown[1]
            yield ChangedSetting(path, " -> ".join(shown) if is_quoted else "differs")


def _compared(item: Object) -> Object:
    metadata = {key: item["metadata"].get(key) or {} for key in ("labels", "annotations")}
    found = {key: value for key, value in item.items() if key != "status"} | {"metadata": metadata}
    return _in_one_spelling(found) if is_of_kueue(item) else found


def _in_one_spelling(value: Any, key: str = "") -> Any:
    """A custom resource keeps a quantity as it was written, and Kueue may write it back as another text."""
    if isinstance(value, dict):
        return {name: _in_one_spelling(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_in_one_spelling(each) for each in value]
    return parse_quantity(value) if key in ("nominalQuota", "borrowingLimit", "lendingLimit", "weight") else value


def _eviction(live: Object, declared: Object) -> str | None:
    """Why putting back what was declared could stop a job, if it could."""
    wait = "; deploy again when they have ended"
    if QUEUE_LABEL in (field(live, "metadata", "labels") or {}) and not is_of_kueue(live):
        return "it is a job, and changing it would restart its pods"
    if not is_of_kueue(live) or not number(live, "status", "reservingWorkloads"):
        return None
    if text(declared, "spec", "stopPolicy") == "HoldAndDrain":
        return f"its stopPolicy would evict the jobs that run in it{wait}"
    if live.get("kind") != "ClusterQueue" or not (
        field(declared, "spec", "cohortName") or field(declared, "spec", "cohort")
    ):
        return None
    restored, present = quotas_of(declared), quotas_of(live)
    for flavor in records(live, "status", "flavorsReservation"):
        for resource in records(flavor, "resources"):
            key = text(flavor, "name"), text(resource, "name")
            used, then, now = (
                parse_quantity(each) or 0 for each in (resource.get("total"), restored.get(key), present.get(key))
            )
            if then < min(used, now):
                return f"its jobs hold more than the deployed quota, and could be preempted under it{wait}"
    return None
