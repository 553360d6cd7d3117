"""The objects of a Helm release, from the record that Helm keeps in the cluster."""

from __future__ import annotations

import base64
import gzip
import json
import re
import zlib
from typing import NamedTuple

from blueprint_compiler.changes.kubernetes_objects import objects_in
from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.kube.records import field, number, text
from blueprint_compiler.remote.kubernetes_api import Kind, KubernetesApi, Object

from .state import Stored

RELEASE_TYPE = "helm_release"
RELEASE_NAME, RELEASE_NAMESPACE = "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"

_SECRETS = Kind("v1", "secrets")
_SECRET_INPUTS = {"values", "set", "set_list"}


class Release(NamedTuple):
    name: str
    namespace: str
    module: str
    objects: list[Object]  # as Helm sent them, with the marks by which it knows its own
    is_verbatim: bool  # its objects are manifests from the blueprint or from bpc, not those of a controller's chart
    is_sensitive: bool
    ensured_namespaces: frozenset[str]  # those that it creates if they are missing, and does not own

    def owns(self, live: Object) -> bool:
        """Unless another release has taken the object over."""
        notes = field(live, "metadata", "annotations") or {}
        owner = notes.get(RELEASE_NAME, self.name), notes.get(RELEASE_NAMESPACE, self.namespace)
        return owner == (self.name, self.namespace)


def records_of(api: KubernetesApi, stored: Stored) -> list[Object]:
    """The Secrets in which Helm keeps the versions of a release that may be in the cluster."""
    name, namespace = _identity(stored)
    return api.items(_SECRETS, namespace, labels=f"owner=helm,name={name},status in (deployed,uninstalling)")


def _identity(stored: Stored) -> tuple[str, str]:
    return text(stored.values, "name"), text(stored.values, "namespace") or "default"


def read_release(api: KubernetesApi, stored: Stored) -> Release:
    (name, namespace), versions = _identity(stored), records_of(api, stored)
    newest = max(versions, key=lambda each: number(each, "metadata", "labels", "version") or 0, default=None)
    if newest is None:
        raise EnvironmentFailure(f"Helm has no record of a finished install of {name}", help="run `bpc deploy`")
    try:
        record = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(text(newest, "data", "release")))))
    except (ValueError, OSError, EOFError, zlib.error):
        record = None
    # One document at a time, since a controller's chart is larger than any manifest that the reader takes whole.
    objects = objects_in(re.split(r"(?m)^---[ \t]*$", text(record, "manifest"))) if record else None
    if objects is None:
        raise EnvironmentFailure(f"bpc cannot read Helm's record of {name}")
    return Release(
        name,
        namespace,
        stored.module,
        [_marked(each, name, namespace) for each in objects if text(each, "kind") and text(each, "metadata", "name")],
        is_verbatim=isinstance(field(record, "config", "manifests"), list),
        is_sensitive=bool(stored.sensitive & _SECRET_INPUTS),
        ensured_namespaces=frozenset(field(record, "config", "ensureNamespaces") or ()),
    )


def locate(api: KubernetesApi, release: Release, item: Object) -> tuple[Kind, Object] | None:
    """An object's kind, and the object with the namespace that it is in. None if the kind is not served."""
    served = api.find_kind(text(item, "apiVersion"), text(item, "kind"))
    if served is None:
        return None
    kind, is_namespaced = served
    metadata = {key: value for key, value in item["metadata"].items() if key != "namespace"}
    if is_namespaced:
        metadata["namespace"] = item["metadata"].get("namespace") or release.namespace
    return kind, item | {"metadata": metadata}


def _marked(item: Object, name: str, namespace: str) -> Object:
    metadata = item["metadata"]
    marks = {
        "labels": (metadata.get("labels") or {}) | {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": (metadata.get("annotations") or {}) | {RELEASE_NAME: name, RELEASE_NAMESPACE: namespace},
    }
    kept = {key: value for key, value in metadata.items() if key in ("name", "namespace", "finalizers")}
    return {key: value for key, value in item.items() if key != "status"} | {"metadata": kept | marks}
