"""The syntax tree. Nodes are shared between callers, so their fields are final.

These are plain classes because a frozen dataclass is several times slower both to define and to construct.
"""

from __future__ import annotations

from typing import Any, ClassVar, Final

from blueprint_compiler.hcl.values import Value, identity

PRECEDENCE: Final = {
    "||": 1,
    "&&": 2,
    **dict.fromkeys(("==", "!="), 3),
    **dict.fromkeys(("<", "<=", ">", ">="), 4),
    **dict.fromkeys(("+", "-"), 5),
    **dict.fromkeys(("*", "/", "%"), 6),
}


class Expr:
    """`start` and `end` are character offsets into the parsed text, and no part of equality."""

    __slots__ = ("end", "references", "start", "steps_per_round")
    __match_args__: ClassVar[tuple[str, ...]] = ()
    start: int
    end: int
    references: tuple[Any, ...]  # set by `references()` when it is first asked
    steps_per_round: int  # set by the evaluator when a loop first runs

    def children(self) -> tuple[Expr, ...]:
        """The nodes directly below this one, in source order."""
        return ()

    def _fields(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.__match_args__)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A node unpickles twice as fast through its constructor as slot by slot."""
        return type(self), (*(getattr(self, name) for name in self.__match_args__), self.start, self.end)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash((type(self), self._fields()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(repr(getattr(self, name)) for name in self.__match_args__)})"


class Literal(Expr):
    __slots__ = ("value",)
    __match_args__ = ("value",)

    def __init__(self, value: Value, start: int = 0, end: int = 0) -> None:
        self.value: Final = value
        self.start, self.end = start, end

    def _fields(self) -> tuple[object, ...]:
        return (identity(self.value),)


class Variable(Expr):
    __slots__ = ("name",)
    __match_args__ = ("name",)

    def __init__(self, name: str, start: int = 0, end: int = 0) -> None:
        self.name: Final = name
        self.start, self.end = start, end


class GetAttr(Expr):
    __slots__ = ("name", "target")
    __match_args__ = ("target", "name")

    def __init__(self, target: Expr, name: str, start: int = 0, end: int = 0) -> None:
        self.target: Final = target
        self.name: Final = name
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return (self.target,)


class Index(Expr):
    __slots__ = ("key", "target")
    __match_args__ = ("target", "key")

    def __init__(self, target: Expr, key: Expr, start: int = 0, end: int = 0) -> None:
        self.target: Final = target
        self.key: Final = key
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return self.target, self.key


class Splat(Expr):
    """`source[*]...`, or `source.*...` if `legacy`. `each` is a traversal that starts at a `SplatItem`."""

    __slots__ = ("each", "legacy", "source")
    __match_args__ = ("source", "each", "legacy")

    def __init__(self, source: Expr, each: Expr, legacy: bool = False, start: int = 0, end: int = 0) -> None:
        self.source: Final = source
        self.each: Final = each
        self.legacy: Final = legacy
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return self.source, self.each


class SplatItem(Expr):
    """The item that the enclosing `Splat` is visiting."""

    __slots__ = ()

    def __init__(self, start: int = 0, end: int = 0) -> None:
        self.start, self.end = start, end


class Call(Expr):
    """`expand` is the `...` after the last argument."""

    __slots__ = ("args", "expand", "name")
    __match_args__ = ("name", "args", "expand")

    def __init__(self, name: str, args: tuple[Expr, ...], expand: bool = False, start: int = 0, end: int = 0) -> None:
        self.name: Final = name
        self.args: Final = args
        self.expand: Final = expand
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return self.args


class TupleExpr(Expr):
    __slots__ = ("items",)
    __match_args__ = ("items",)

    def __init__(self, items: tuple[Expr, ...], start: int = 0, end: int = 0) -> None:
        self.items: Final = items
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return self.items


class ObjectExpr(Expr):
    __slots__ = ("items",)
    __match_args__ = ("items",)

    def __init__(self, items: tuple[tuple[Expr, Expr], ...], start: int = 0, end: int = 0) -> None:
        self.items: Final = items
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return tuple(node for pair in self.items for node in pair)


class Unary(Expr):
    __slots__ = ("operand", "operator")
    __match_args__ = ("operator", "operand")

    def __init__(self, operator: str, operand: Expr, start: int = 0, end: int = 0) -> None:
        self.operator: Final = operator
        self.operand: Final = operand
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return (self.operand,)


class Operation(Expr):
    """Operators of one precedence, applied left to right. It is flat so that a long chain is not a deep tree."""

    __slots__ = ("operands", "operators")
    __match_args__ = ("operands", "operators")

    def __init__(self, operands: tuple[Expr, ...], operators: tuple[str, ...], start: int = 0, end: int = 0) -> None:
        self.operands: Final = operands
        self.operators: Final = operators
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return self.operands


class Conditional(Expr):
    __slots__ = ("condition", "otherwise", "then")
    __match_args__ = ("condition", "then", "otherwise")

    def __init__(self, condition: Expr, then: Expr, otherwise: Expr, start: int = 0, end: int = 0) -> None:
        self.condition: Final = condition
        self.then: Final = then
        self.otherwise: Final = otherwise
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return self.condition, self.then, self.otherwise


class For(Expr):
    """`[for names in collection : value if condition]`, or with a `key`, `{for ... : key => value}`."""

    __slots__ = ("collection", "condition", "grouped", "key", "names", "value")
    __match_args__ = ("names", "collection", "key", "value", "condition", "grouped")

    def __init__(
        self,
        names: tuple[str, ...],
        collection: Expr,
        key: Expr | None,
        value: Expr,
        condition: Expr | None,
        grouped: bool,
        start: int = 0,
        end: int = 0,
    ) -> None:
        self.names: Final = names
        self.collection: Final = collection
        self.key: Final = key
        self.value: Final = value
        self.condition: Final = condition
        self.grouped: Final = grouped
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return tuple(node for node in (self.collection, self.key, self.value, self.condition) if node is not None)


class Template(Expr):
    """`origins` holds where each part begins in the source, counting its `${`. It is no part of equality."""

    __slots__ = ("origins", "parts")
    __match_args__ = ("parts",)

    def __init__(self, parts: tuple[Expr, ...], start: int = 0, end: int = 0, origins: tuple[int, ...] = ()) -> None:
        self.parts: Final = parts
        self.origins: Final = origins
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return self.parts

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Template, (self.parts, self.start, self.end, self.origins)


class TemplateIf(Expr):
    __slots__ = ("condition", "otherwise", "then")
    __match_args__ = ("condition", "then", "otherwise")

    def __init__(self, condition: Expr, then: Expr, otherwise: Expr, start: int = 0, end: int = 0) -> None:
        self.condition: Final = condition
        self.then: Final = then
        self.otherwise: Final = otherwise
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return self.condition, self.then, self.otherwise


class TemplateFor(Expr):
    __slots__ = ("body", "collection", "names")
    __match_args__ = ("names", "collection", "body")

    def __init__(self, names: tuple[str, ...], collection: Expr, body: Expr, start: int = 0, end: int = 0) -> None:
        self.names: Final = names
        self.collection: Final = collection
        self.body: Final = body
        self.start, self.end = start, end

    def children(self) -> tuple[Expr, ...]:
        return self.collection, self.body
