"""A snapshot from the output of `kubectl get -o json`."""

import json
import sys
from pathlib import Path

from blueprint_compiler.cloud.fields import Record, records, text
from blueprint_compiler.diagnostics import InputError, listing

from .snapshot import Node, Slice, Snapshot, Unread, name_of

STANDARD_INPUT = "-"
_PLURALS = {"Node": "nodes", "Slice": "slices.accelerator.gke.io"}


def read_saved(nodes: str | None, slices: str | None) -> Snapshot:
    """One file may hold both kinds, and is then read once."""
    wanted = {kind: path for kind, path in (("Node", nodes), ("Slice", slices)) if path is not None}
    documents = {path: _load(path, kind) for path, kind in {path: kind for kind, path in wanted.items()}.items()}
    found = {kind: _of_kind(documents[path], kind, path, shared=nodes == slices) for kind, path in wanted.items()}
    return Snapshot(
        source=listing(map(_title, documents)),
        nodes=[Node.read(item) for item in found["Node"]] if "Node" in found else Unread("no --nodes file was given"),
        slices=[Slice.read(item) for item in found["Slice"]]
        if "Slice" in found
        else Unread("no --slices file was given"),
    )


def _load(path: str, kind: str) -> object:
    where, advice = _title(path), _how_to_save(kind)
    try:
        content = sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes()
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError) as failure:
        raise InputError(f"{where}: {failure.strerror}", help=advice) from None
    if not content.strip(b" \t\r\n\0\xff\xfe"):
        raise InputError(f"{where} is empty, so kubectl probably failed", help=advice)
    try:
        return json.loads(content)  # given bytes, it also reads the UTF-16 that PowerShell's `>` writes
    except json.JSONDecodeError as failure:
        raise InputError(f"{where}:{failure.lineno}:{failure.colno}: not JSON: {failure.msg}", help=advice) from None
    except (ValueError, RecursionError):
        raise InputError(f"{where} is not JSON", help=advice) from None


def _of_kind(document: object, kind: str, path: str, *, shared: bool) -> list[Record]:
    if isinstance(document, dict) and "items" not in document:
        document = [document]
    listed = {"items": document} if isinstance(document, list) else document
    if not isinstance(listed, dict) or not isinstance(listed["items"], list | None):
        raise InputError(f"{_title(path)} does not hold Kubernetes objects", help=_how_to_save(kind))
    items = records(listed, "items")
    if len(items) != len(listed["items"] or ()) or not all(map(name_of, items)):
        raise InputError(f"{_title(path)} holds something that has no metadata.name", help=_how_to_save(kind))

    # The API server names the kind once, on the list; kubectl names it on each item.
    implied = text(listed, "kind").removesuffix("List") or kind
    kinds = [text(item, "kind") or implied for item in items]
    if items and kind not in kinds and not shared:
        others = listing(sorted(set(kinds)))
        raise InputError(f"{_title(path)} holds {others} objects, and no {kind}", help=_how_to_save(kind))
    return list({name_of(item): item for item, its in zip(items, kinds, strict=True) if its == kind}.values())


def _title(path: str) -> str:
    return "standard input" if path == STANDARD_INPUT else path


def _how_to_save(kind: str) -> str:
    return f"save it with `kubectl get {_PLURALS[kind]} -o json > {kind.lower()}s.json`"
