"""YAML as a tree in which everything knows where it was written."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import Span

Route: TypeAlias = tuple[str | int, ...]


class Scalar(NamedTuple):
    value: hcl.Value
    span: Span
    text: str = ""  # before typing: `1.30` for the number 1.3


class Formula(NamedTuple):
    """An expression in Terraform's names: `var.x` and `module.id.output`."""

    expression: hcl.Expr
    span: Span
    written: hcl.Expr | None = None  # as it was before `ghpc_stage` calls became paths


class Items(NamedTuple):
    items: tuple[Node, ...]
    span: Span


class Entries(NamedTuple):
    entries: dict[str, Node]
    span: Span
    keys: dict[str, Span]


class Broken(NamedTuple):
    """A value that has been reported already, or left blank in a shared blueprint. It evaluates to unknown."""

    span: Span


Node: TypeAlias = Scalar | Formula | Items | Entries | Broken


def entries_of(node: Node | None) -> dict[str, Node]:
    return node.entries if isinstance(node, Entries) else {}


def items_of(node: Node | None) -> tuple[Node, ...]:
    return node.items if isinstance(node, Items) else ()


def is_null(node: Node | None) -> bool:
    return node is None or (isinstance(node, Scalar) and node.value is None)


def descend(node: Node, route: Route) -> tuple[Node, Route]:
    """The deepest node along `route`, and the steps that remain."""
    for depth, step in enumerate(route):
        if isinstance(node, Entries) and step in node.entries:
            node = node.entries[str(step)]
        elif isinstance(node, Items) and isinstance(step, int) and 0 <= step < len(node.items):
            node = node.items[step]
        else:
            return node, route[depth:]
    return node, ()


def replace_at(node: Node, route: Route, new: Node) -> Node:
    if not route:
        return new
    step, rest = route[0], route[1:]
    if isinstance(node, Entries):
        return node._replace(entries={**node.entries, str(step): replace_at(node.entries[str(step)], rest, new)})
    if isinstance(node, Items):
        items = tuple(replace_at(item, rest, new) if i == step else item for i, item in enumerate(node.items))
        return Items(items, node.span)
    return node


def fold(node: Node, leaf: Callable[[Scalar | Formula | Broken], hcl.Value]) -> hcl.Value:
    """The node as plain lists and dicts."""
    if isinstance(node, Entries):
        return {key: fold(value, leaf) for key, value in node.entries.items()}
    if isinstance(node, Items):
        return [fold(item, leaf) for item in node.items]
    return leaf(node)


def plain(node: Node) -> hcl.Value:
    """The node as JSON data, before any expression has been recognised in it."""
    return fold(node, lambda leaf: hcl.to_json(leaf.value) if isinstance(leaf, Scalar) else None)


def leaves(node: Node) -> Iterator[Scalar | Formula | Broken]:
    if isinstance(node, Entries):
        for value in node.entries.values():
            yield from leaves(value)
    elif isinstance(node, Items):
        for item in node.items:
            yield from leaves(item)
    else:
        yield node


def map_formulas(node: Node, change: Callable[[Formula], Node]) -> Node:
    if isinstance(node, Entries):
        return Entries({key: map_formulas(value, change) for key, value in node.entries.items()}, node.span, node.keys)
    if isinstance(node, Items):
        return Items(tuple(map_formulas(item, change) for item in node.items), node.span)
    return change(node) if isinstance(node, Formula) else node


def references(node: Node, root: str) -> list[hcl.Reference]:
    """What the node reads under `var` or `module`."""
    if isinstance(node, Formula):
        return [found for found in hcl.references(node.expression) if found.root == root]
    parts = node.entries.values() if isinstance(node, Entries) else items_of(node)
    return [found for part in parts if not isinstance(part, Scalar) for found in references(part, root)]


def names_read(node: Node, root: str) -> list[str]:
    found = () if isinstance(node, Scalar) else references(node, root)
    return list({str(reference.path[0]): None for reference in found}) if found else []


def as_expression(node: Node, *, as_written: bool = False) -> hcl.Expr:
    match node:
        case Entries(entries):
            pairs = ((hcl.Literal(key), as_expression(value, as_written=as_written)) for key, value in entries.items())
            return hcl.ObjectExpr(tuple(pairs))
        case Items(items):
            return hcl.TupleExpr(tuple(as_expression(item, as_written=as_written) for item in items))
        case Formula(expression, _, written):
            return written if as_written and written else expression
        case Scalar(value):
            return hcl.Literal(value)
    return hcl.Literal(None)


def call(function: str, arguments: list[Node], span: Span) -> Node:
    """The formula `function(arguments...)`."""
    if any(isinstance(leaf, Broken) for argument in arguments for leaf in leaves(argument)):
        return Broken(span)
    expression = hcl.Call(function, tuple(as_expression(argument) for argument in arguments))
    written = hcl.Call(function, tuple(as_expression(argument, as_written=True) for argument in arguments))
    return Formula(expression, span, written)


def with_entry(node: Node, key: str, value: Node) -> Node:
    """A map, or an expression that yields one, with one key set."""
    if isinstance(node, Entries):
        return Entries({**node.entries, key: value}, node.span, {key: value.span, **node.keys})
    return call("merge", [node, Entries({key: value}, value.span, {key: value.span})], node.span)


@lru_cache(maxsize=512)
def traversal(root: str, *names: str) -> hcl.Expr:
    expression: hcl.Expr = hcl.Variable(root)
    for name in names:
        expression = hcl.GetAttr(expression, name)
    return expression


def narrow(span: Span, text: str) -> Span:
    """The first place within `span` where `text` stands, or all of it."""
    for number in range(span.line, span.end_line + 1):
        line = span.source.line(number)
        start = span.column - 1 if number == span.line else 0
        found = line.find(text, start, span.end_column - 1 if number == span.end_line else None)
        if found >= 0 and text:
            return Span(span.source, number, found + 1, number, found + len(text) + 1)
    return span
