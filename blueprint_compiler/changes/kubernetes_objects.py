"""Compares the Kubernetes objects of two versions. Only Kueue's values are quoted, since others may be secrets."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import yaml

from blueprint_compiler import hcl
from blueprint_compiler.blueprint.nodes import plain
from blueprint_compiler.blueprint.yaml_reader import read_documents
from blueprint_compiler.diagnostics import Source, listing
from blueprint_compiler.diagnostics.wording import some
from blueprint_compiler.kube.records import field

from .model import Action, Effect, Level, Resource
from .planned import Planned
from .queues import consequences, quotas_of
from .terms import readable

Object: TypeAlias = dict[str, Any]

_MOST_FIELDS = 4
HOLDS_DATA = {
    "CustomResourceDefinition": "every object of that kind is deleted with it",
    "Namespace": "everything in it is deleted with it",
    "PersistentVolume": "the storage behind it stays only if its reclaim policy is Retain",
    "PersistentVolumeClaim": "its data stays only if the reclaim policy of its volume is Retain",
    "StatefulSet": "its pods are deleted with it",
}
_IMMUTABLE = {
    "AdmissionCheck": ("controllerName",),
    "LocalQueue": ("clusterQueue",),
    "PersistentVolumeClaim": ("accessModes", "storageClassName", "volumeName"),
    "Topology": ("levels",),
}
_IMMUTABLE_WITH_TOPOLOGY = ("nodeLabels", "tolerations", "topologyName")


def release_objects(release: Planned) -> list[Object] | None:
    """What a release of bpc's or Toolkit's own chart installs. None for any other, or if the text is not known."""
    values = release["values"]
    if not hcl.is_known(values) or not values or not str(release["chart"]).endswith("chart"):
        return None
    try:  # yamlencode wrote this, so it has no alias. The manifests in it are the user's, and get the careful reader.
        texts = field(yaml.load(values[0], getattr(yaml, "CSafeLoader", yaml.SafeLoader)), "manifests")
    except (yaml.YAMLError, ValueError):  # another chart's values
        return None
    is_texts = isinstance(texts, list) and all(isinstance(text, str | None) for text in texts)
    return objects_in(texts) if is_texts else None


def objects_in(texts: Iterable[str | None]) -> list[Object] | None:
    """None if any of the texts is not YAML."""
    objects: list[Object] = []
    for text in texts:
        documents = read_documents(Source("", text or ""), [], kubernetes=True)
        if documents is None:
            return None
        for data in map(plain, documents):
            listed = field(data, "items") if str(field(data, "kind")).endswith("List") else None
            objects += [item for item in (listed if isinstance(listed, list) else [data]) if isinstance(item, dict)]
    return objects


def object_effects(
    old: list[Object], new: list[Object], settings: tuple[str, ...], holder: Resource | None = None
) -> Iterator[Effect]:
    """`holder` is what installs the objects, which is updated for all but a loss of data."""
    before, after = ({_identity(found): found for found in side} for side in (old, new))
    notes: list[str] = []
    refusals: list[str] = []
    for identity, found in before.items():
        kind, title = identity[0], _title(identity)
        if identity not in after and kind in HOLDS_DATA:
            resource = Resource(kind, readable(identity[2]))
            level = None if _is_retained(found, old) else Level.CAPACITY
            yield Effect(Action.DESTROY, resource, settings, (f"{title} is deleted: {HOLDS_DATA[kind]}",), level=level)
        elif identity not in after:
            notes.append(f"{title} is removed")
        elif found != after[identity]:
            notes += (f"{title}: {difference}" for difference in _differences(found, after[identity]))
            if fields := _immutable_changes(found, after[identity]):
                refusals.append(f"{listing(fields)} of {title} cannot be changed; give the object a new name")
    notes += (f"{_title(identity)} is added" for identity in after if identity not in before)
    if notes and holder:
        for_jobs = list(consequences(old, new))
        level = Level.DISRUPTION if any(each.disturbs for each in for_jobs) else None
        yield Effect(
            Action.UPDATE, holder, settings, (*(each.note for each in for_jobs), *notes), tuple(refusals), level
        )


def _is_retained(found: Object, among: list[Object]) -> bool:
    """Whether it is a volume, or the claim on one, whose storage outlives it."""
    name = (
        field(found, "metadata", "name")
        if found.get("kind") == "PersistentVolume"
        else field(found, "spec", "volumeName")
    )
    return any(
        field(each, "spec", "persistentVolumeReclaimPolicy") in (None, "Retain")
        for each in among
        if name and (each.get("kind"), field(each, "metadata", "name")) == ("PersistentVolume", name)
    )


def _identity(found: Object) -> tuple[str, str, str]:
    namespace = field(found, "metadata", "namespace") or "default"
    return str(found.get("kind")), str(namespace), str(field(found, "metadata", "name"))


def _title(identity: tuple[str, str, str]) -> str:
    kind, namespace, name = identity
    return readable(f"{kind} {name}" if namespace == "default" else f"{kind} {namespace}/{name}")


def _immutable_changes(old: Object, new: Object) -> list[str]:
    kind = str(old.get("kind"))
    with_topology = kind == "ResourceFlavor" and field(old, "spec", "topologyName")
    fields = _IMMUTABLE_WITH_TOPOLOGY if with_topology else _IMMUTABLE.get(kind, ())
    return [
        f"spec.{name}" for name in fields if (field(old, "spec", name) or None) != (field(new, "spec", name) or None)
    ]


def _differences(old: Object, new: Object) -> list[str]:
    before, after = quotas_of(old), quotas_of(new)
    quotas = []
    for flavor, resource in dict.fromkeys([*before, *after]):
        was, now = before.get((flavor, resource)), after.get((flavor, resource))
        # Of a flavor that comes or goes, the accelerators say enough.
        if was != now and ((was and now) or ("/" in resource and "0" not in (was, now))):
            quotas.append(f"{resource} quota of {flavor}: {was or 'none'} -> {now or 'none'}")
    fields = [path for path in changed_fields(old, new, "") if not (quotas and path == "spec.resourceGroups")]
    verb = "change" if len(fields) > 1 else "changes"
    return quotas + ([f"{some(fields, _MOST_FIELDS, spare=0, sort=False)} {verb}"] if fields else [])


def changed_fields(old: Any, new: Any, path: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in dict.fromkeys([*old, *new]):
            yield from changed_fields(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new:
        yield path
