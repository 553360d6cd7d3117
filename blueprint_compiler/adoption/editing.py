"""Adds pins to a blueprint or a deployment file, and leaves every byte that is there as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from blueprint_compiler.blueprint import Entries, Node
from blueprint_compiler.blueprint.nodes import is_null, plain
from blueprint_compiler.blueprint.yaml_reader import read_documents
from blueprint_compiler.diagnostics import Edit, InputError, Source, Span

from .model import Pin

_Tree = dict[str, "_Tree | Pin"]
_HEAD = "# From `bpc adopt`: settings that keep this deployment as it is running. Check any edit with `bpc diff`."


def pin_edits(source: Source, pins: list[Pin]) -> list[Edit]:
    tree: dict[str, Any] = {}
    for pin in pins:
        branch = tree
        for key in ("pins", pin.module, *pin.route[:-1]):
            branch = branch.setdefault(key, {})
        branch[pin.route[-1]] = pin
    root = (read_documents(source, []) or [])[0]
    assert isinstance(root, Entries)  # it has been compiled
    if "pins" in root.entries or _is_flow(root):
        return list(_insertions(root, tree))
    end = re.search(r"(?m)^(?:---|\.\.\.)(?=\s|$)|\Z", source.text[_offset(next(iter(root.keys.values()))) :])
    at = _offset(next(iter(root.keys.values()))) + (end.start() if end else 0)
    indent = _indent(root)
    lines = ["", indent + _HEAD, *_block(tree, indent), ""]
    return [Edit(source.span(at, at), "\n" * (source.text[at - 1] != "\n") + "\n".join(lines))] if tree else []


def prefix_edit(written: Span, lead: str) -> Edit:
    """Puts text at the start of a value, within any quotes."""
    at = _offset(written)
    at += written.source.text[at] in "'\""
    return Edit(written.source.span(at, at), lead)


def _offset(span: Span) -> int:
    return sum(len(span.source.line(number)) + 1 for number in range(1, span.line)) + span.column - 1


def _is_flow(node: Node) -> bool:
    return node.span.source.text.startswith("{", _offset(node.span))


def _indent(node: Entries) -> str:
    return " " * (next(iter(node.keys.values())).column - 1)


def _insertions(node: Entries, tree: _Tree) -> Iterator[Edit]:
    """Into a map that is there already, before its first key."""
    source = node.span.source
    if missing := {key: branch for key, branch in tree.items() if key not in node.entries}:
        at = _offset(node.span) + 1 if _is_flow(node) else _offset(next(iter(node.keys.values())))
        text = json.dumps(_data(missing))[1:-1] + ", " * bool(node.entries)
        if not _is_flow(node):
            text = "\n".join([*_block(missing, _indent(node)), _indent(node)]).lstrip(" ")
        yield Edit(source.span(at, at), text)
    for key in tree.keys() & node.entries.keys():
        branch, there = tree[key], node.entries[key]
        if isinstance(branch, dict) and isinstance(there, Entries):
            yield from _insertions(there, branch)
        elif is_null(there) and isinstance(branch, dict):
            yield Edit(there.span, " " + json.dumps(_data(branch)))
        elif plain(there) != _data(branch):
            raise InputError(
                f'{there.span}: "{key}" is pinned already, and not to what is running',
                help="remove that pin if it is out of date; if it is another deployment's, give each a file with -d",
            )


def _data(branch: _Tree | Pin) -> Any:
    return {key: _data(inner) for key, inner in branch.items()} if isinstance(branch, dict) else branch.value


def _block(tree: _Tree, indent: str) -> Iterator[str]:
    for key, branch in tree.items():
        name = key if re.fullmatch(r"(?!(?:null|true|false)$)[a-z][\w./-]*", key) else json.dumps(key)
        if isinstance(branch, dict):
            yield f"{indent}{name}:"
            yield from _block(branch, indent + "  ")
        else:
            yield f"{indent}{name}: {json.dumps(branch.value)}  # {branch.reason}"
