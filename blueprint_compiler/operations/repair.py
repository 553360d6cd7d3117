"""Putting back what drifted. No job is touched, and Kueue evicts none whose queue is merely absent for a moment."""

from __future__ import annotations

import time

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.kube.names import KUEUE_GROUP
from blueprint_compiler.kube.records import name_of, namespace_of, texts
from blueprint_compiler.remote.kubernetes_api import NAMESPACES, ApiRefusal, Kind, KubernetesApi, Object

from .drift import EDITED, TERMINATING, Drift, compare
from .releases import locate

_PAUSES = (0.2, 0.5, 1.0, 2.0, 4.0, 8.0)
_PASSING = (404, 409, 429, 500, 503, 504)  # such as a kind that has only just come back, or a webhook that is starting
# What others refer to comes first, and the rest stays in Helm's order.
_FIRST = ("CustomResourceDefinition", "Namespace", "Topology", "ResourceFlavor", "AdmissionCheck", "Cohort")


def urgency(drift: Drift) -> tuple[bool, int]:
    """A sort key. The controllers come first, since their webhooks judge the rest."""
    kind = drift.key[0]
    return drift.release.is_verbatim, _FIRST.index(kind) if kind in _FIRST else len(_FIRST)


def repair(api: KubernetesApi, drift: Drift) -> Drift | None:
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
    """Take Kueue's finalizers off an object, unless it has gone or is another of the same name."""
    for attempt in reversed(range(len(_PAUSES))):
        live = api.get(kind, name_of(item), namespace_of(item))
        held = texts(live, "metadata", "finalizers")
        kept = [each for each in held if not each.startswith(f"{KUEUE_GROUP}/")]
        if live is None or live["metadata"]["uid"] != item["metadata"]["uid"] or kept == held:
            return
        try:
            api.replace(kind, live | {"metadata": live["metadata"] | {"finalizers": kept}})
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
