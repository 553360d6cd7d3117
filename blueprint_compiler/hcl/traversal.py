"""Reading and rewriting syntax trees without evaluating them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from blueprint_compiler.hcl.nodes import (
    Call,
    Conditional,
    Expr,
    For,
    GetAttr,
    Index,
    Literal,
    ObjectExpr,
    Operation,
    Splat,
    Template,
    TemplateFor,
    TemplateIf,
    TupleExpr,
    Unary,
    Variable,
)


class Reference(NamedTuple):
    """A variable and the constant steps that follow it: `module.pool.names[0]`."""

    root: str
    path: tuple[str | int, ...]
    start: int = 0
    end: int = 0


def as_reference(expr: Expr) -> Reference | None:
    steps: list[str | int] = []
    node = expr
    while True:
        if type(node) is GetAttr:
            steps.append(node.name)
        elif type(node) is Index and type(node.key) is Literal and type(node.key.value) in (str, int):
            steps.append(node.key.value)
        elif type(node) is Variable:
            return Reference(node.name, tuple(reversed(steps)), expr.start, expr.end)
        else:
            return None
        node = node.target


def references(expr: Expr) -> tuple[Reference, ...]:
    """The traversals that start at a name which no `for` binds, in source order."""
    if hasattr(expr, "references"):
        return expr.references
    found: list[Reference] = []

    def visit(node: Expr, bound: frozenset[str]) -> None:
        if reference := as_reference(node):
            if reference.root not in bound:
                found.append(reference)
        else:
            for child, names in _scoped_children(node, bound):
                visit(child, names)

    visit(expr, frozenset())
    expr.references = tuple(found)
    return expr.references


def walk(expr: Expr) -> Iterator[Expr]:
    """Every node, each before those below it."""
    pending = [expr]
    while pending:
        node = pending.pop()
        yield node
        pending += node.children()[::-1]


def rewrite(expr: Expr, replace: Callable[[Expr, frozenset[str]], Expr | None]) -> Expr:
    """Offer each node, top down, with the names that `for` binds there. A replacement is not descended into."""

    def visit(node: Expr, bound: frozenset[str]) -> Expr:
        replacement = replace(node, bound)
        if replacement is not None:
            return replacement
        children = []
        changed = False
        for child, names in _scoped_children(node, bound):
            children.append(visit(child, names))
            changed = changed or children[-1] is not child
        return _with_children(node, tuple(children)) if changed else node

    return visit(expr, frozenset())


def _scoped_children(node: Expr, bound: frozenset[str]) -> list[tuple[Expr, frozenset[str]]]:
    if isinstance(node, (For, TemplateFor)):
        inner = bound.union(node.names)
        return [(node.collection, bound), *((child, inner) for child in node.children()[1:])]
    return [(child, bound) for child in node.children()]


def _with_children(node: Expr, new: tuple[Expr, ...]) -> Expr:
    place = node.start, node.end
    match node:
        case GetAttr():
            return GetAttr(new[0], node.name, *place)
        case Index():
            return Index(new[0], new[1], *place)
        case Splat():
            return Splat(new[0], new[1], node.legacy, *place)
        case Call():
            return Call(node.name, new, node.expand, *place)
        case TupleExpr():
            return TupleExpr(new, *place)
        case ObjectExpr():
            return ObjectExpr(tuple(zip(new[::2], new[1::2], strict=True)), *place)
        case Unary():
            return Unary(node.operator, new[0], *place)
        case Operation():
            return Operation(new, node.operators, *place)
        case Conditional() | TemplateIf():
            return type(node)(new[0], new[1], new[2], *place)
        case For():
            key, value = (None, new[1]) if node.key is None else (new[1], new[2])
            return For(node.names, new[0], key, value, node.condition and new[-1], node.grouped, *place)
        case Template():
            return Template(new, *place, node.origins)
        case TemplateFor():
            return TemplateFor(node.names, new[0], new[1], *place)
    raise TypeError(f"{type(node).__name__} has no children")
