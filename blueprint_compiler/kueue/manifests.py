"""Kubernetes objects parsed from rendered text, each part of which can be traced to the line that made it."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from blueprint_compiler.blueprint import Entries, Items, Node, Route
from blueprint_compiler.blueprint.nodes import descend, items_of, plain
from blueprint_compiler.blueprint.yaml_reader import read_documents
from blueprint_compiler.diagnostics import Diagnostic, Source, Span, error
from blueprint_compiler.fleet import Setting
from blueprint_compiler.kube.records import field

_LONGEST_KEPT = 4000  # characters

Locator = Callable[[Span], Span]  # from a place in rendered text to what the user wrote


class KubeObject(NamedTuple):
    data: dict[str, Any]  # plain JSON data, of any shape beneath the top level
    node: Entries
    locate: Locator
    built_in: bool = False

    @property
    def api_version(self) -> str:
        return str(self.data.get("apiVersion") or "")

    @property
    def kind(self) -> str:
        return str(self.data.get("kind") or "")

    @property
    def name(self) -> str:
        return str(self.get("metadata", "name") or "")

    def get(self, *route: str | int) -> Any:
        """The value at a route, or None."""
        return field(self.data, *route)

    def span(self, *route: str | int) -> Span:
        """Where a scalar was written; for a list, a map or something absent, the nearest key above it."""
        node, rest = descend(self.node, route)
        found = route[: len(route) - len(rest)]
        return self.key_span(*found) if isinstance(node, Entries | Items) else self.locate(node.span)

    def key_span(self, *route: str | int) -> Span:
        parent, _ = descend(self.node, route[:-1])
        keyed = route and isinstance(parent, Entries) and parent.keys.get(str(route[-1]))
        return self.locate(keyed or descend(self.node, route or ("kind",))[0].span)


class Manifest(NamedTuple):
    setting: Setting  # what names or holds it
    text: str | None  # None if it is not known before apply, or could not be rendered
    objects: tuple[KubeObject, ...] = ()

    @property
    def checked(self) -> bool:
        return self.text is not None


def parse_manifest(
    text: str, setting: Setting, locate: Locator, report: list[Diagnostic], *, built_in: bool = False
) -> Manifest:
    read = _read_again if built_in and len(text) <= _LONGEST_KEPT else _read
    documents, faults = read(text)
    for fault in faults:
        related = tuple(locate(label.span).label(label.text) for label in fault.related)
        report.append(fault._replace(at=locate(fault.at.span).label(fault.at.text), related=related, fix=None))
    if documents is None or any(fault.severity == "error" for fault in faults):
        return Manifest(setting, None)
    return Manifest(setting, text, tuple(KubeObject(data, node, locate, built_in) for data, node in documents))


def _read(text: str) -> tuple[list[tuple[dict[str, Any], Entries]] | None, list[Diagnostic]]:
    """Each object as data and as a node, or None if the text is not YAML; and the faults."""
    faults: list[Diagnostic] = []
    documents = read_documents(Source("", text), faults, kubernetes=True)
    objects = []
    for document in (item for node in documents or () for item in _listed(node)):
        data = plain(document)
        if isinstance(document, Entries) and data.get("apiVersion") and data.get("kind"):
            objects.append((data, document))
        elif data != {}:
            message, advice = "this is not a Kubernetes object", "give each document an apiVersion and a kind"
            faults.append(error("manifest-invalid", message, document.span, help=advice))
    return None if documents is None else objects, faults


_read_again = lru_cache(maxsize=32)(_read)  # blueprints of one size get the same built-in queues


def _listed(document: Node) -> tuple[Node, ...]:
    """The objects of a `kind: List`, or else the document itself."""
    route: Route = ("items",)
    items, absent = descend(document, route)
    is_list = not absent and str(plain(descend(document, ("kind",))[0])).endswith("List")
    return items_of(items) if is_list else (document,)
