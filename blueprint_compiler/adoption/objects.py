"""The Kubernetes objects that gcluster installed, as its state records them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from blueprint_compiler.blueprint.nodes import plain
from blueprint_compiler.blueprint.yaml_reader import read_documents
from blueprint_compiler.changes.kubernetes_objects import Object, release_objects
from blueprint_compiler.changes.planned import Planned
from blueprint_compiler.diagnostics import Source
from blueprint_compiler.kube.records import field

from .differences import filled
from .state import Instance


def _maps(texts: Any) -> list[Object] | None:
    """None if any of the texts is not YAML."""
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        return None
    read = [read_documents(Source("", text), [], kubernetes=True) for text in texts]
    found = (plain(document) for documents in read for document in documents or ())
    return None if None in read else [data for data in found if isinstance(data, dict)]


def helm_value(release: Instance, *route: str) -> Any:
    """What a release was given at that place: by `set`, or by the last of its values that has it."""
    settings = release.attributes.get("set")
    found = [field(values, *route) for values in _maps(release.attributes.get("values")) or ()]
    found += [
        field(each, "value")
        for each in (settings if isinstance(settings, list) else ())
        if field(each, "name") == ".".join(route)
    ]
    return next((value for value in reversed(found) if value is not None), None)


def running_objects(instance: Instance) -> list[Object] | None:
    """None for a chart that is more than a list of manifests."""
    if instance.type == "kubectl_manifest":
        return _maps([instance.attributes.get("yaml_body")])
    return _maps(helm_value(instance, "manifests"))


def planned_objects(resources: Iterable[Planned], suffixes: Mapping[str, str]) -> list[Object]:
    releases = (each for each in resources if each.type_name == "helm_release")
    return [filled(found, suffixes) for release in releases for found in release_objects(release) or ()]


def title_of(found: Object) -> str:
    return f"{found.get('kind')} {field(found, 'metadata', 'name')}"
