"""Listing a cluster's objects as far as the user may."""

from typing import NamedTuple

from blueprint_compiler.kube.names import KUEUE_CONFIGURATION_KINDS, KUEUE_GROUP

from .kubernetes_api import ApiRefusal, Kind, KubernetesApi, Object

_NAMESPACED = ("events", "jobs", "jobsets", "localqueues", "persistentvolumeclaims", "pods", "workloads")


class Listing(NamedTuple):
    """With both fields set, the items are those of one namespace."""

    items: list[Object] | None  # None if none could be read
    refusal: ApiRefusal | None = None  # the answer to listing the whole cluster, if it was refused


def kueue_kinds(api: KubernetesApi) -> dict[str, Kind]:
    """Kueue's kinds by name, in the API version that the cluster prefers; none if Kueue is not installed."""
    version = api.preferred_version(KUEUE_GROUP)
    plurals = KUEUE_CONFIGURATION_KINDS | {"Workload": "workloads"}
    return {name: Kind(version, plural) for name, plural in plurals.items()} if version else {}


def list_objects(
    api: KubernetesApi,
    kind: Kind,
    own_namespace: str | None = None,
    fields: str | None = None,
    labels: str | None = None,
) -> Listing:
    """From every namespace, or failing that from the user's own, which is all that many users may read."""
    first_refusal = None
    for namespace in (None, own_namespace) if own_namespace and kind.plural in _NAMESPACED else (None,):
        try:
            return Listing(api.items(kind, namespace, labels=labels, fields=fields), first_refusal)
        except ApiRefusal as refusal:
            if refusal.code == 401:
                raise
            if refusal.code == 404:  # the cluster has no such kind
                return Listing(None, refusal)
            first_refusal = first_refusal or refusal
    return Listing(None, first_refusal)
