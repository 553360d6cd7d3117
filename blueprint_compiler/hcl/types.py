"""Terraform's types, and the one type that several can share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Final

from blueprint_compiler.hcl.nodes import Literal
from blueprint_compiler.hcl.printer import format_expression, format_key
from blueprint_compiler.hcl.values import Value, identity, kind_of

PRIMITIVE_KINDS: Final = frozenset(("string", "number", "bool"))
COLLECTION_KINDS: Final = frozenset(("list", "set", "map"))


class Type:
    """`element` belongs to a list, set or map, `items` to a tuple, `attributes` and `optional` to an object.

    `optional` gives the default of each optional attribute, or None. `is_open` says that `any` occurs in the type.
    """

    __slots__ = ("attributes", "element", "is_open", "items", "kind", "optional")

    def __init__(
        self,
        kind: str,
        element: Type | None = None,
        items: tuple[Type, ...] = (),
        attributes: Mapping[str, Type] | None = None,
        optional: Mapping[str, Value] | None = None,
    ) -> None:
        self.kind: Final = kind
        self.element: Final[Type] = element or (self if kind == "any" else ANY)
        self.items: Final = items
        self.attributes: Final[Mapping[str, Type]] = attributes or {}
        self.optional: Final[Mapping[str, Value]] = optional or {}
        parts = (self.element,) if kind in COLLECTION_KINDS else items or self.attributes.values()
        self.is_open: Final[bool] = kind == "any" or any(part.is_open for part in parts)

    def __str__(self) -> str:
        if self.kind in COLLECTION_KINDS:
            return f"{self.kind}({self.element})"
        if self.kind == "tuple":
            return f"tuple([{', '.join(map(str, self.items))}])"
        if self.kind == "object":
            inside = ", ".join(f"{format_key(name)} = {self._spell_attribute(name)}" for name in self.attributes)
            return f"object({{ {inside} }})" if inside else "object({})"
        return self.kind

    def _spell_attribute(self, name: str) -> str:
        if name not in self.optional:
            return str(self.attributes[name])
        if self.optional[name] is None:
            return f"optional({self.attributes[name]})"
        return f"optional({self.attributes[name]}, {format_expression(Literal(self.optional[name]))})"

    def __repr__(self) -> str:
        return f"<Type {self}>"

    def _fields(self) -> tuple[object, ...]:
        element = self.element if self.kind in COLLECTION_KINDS else None
        return self.kind, element, self.items, frozenset(self.attributes.items()), identity(dict(self.optional))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())


ANY: Final[Type] = Type("any")
STRING: Final = Type("string")
NUMBER: Final = Type("number")
BOOL: Final = Type("bool")

_SIMPLE: Final = {"string": STRING, "number": NUMBER, "bool": BOOL, "null": ANY, "unknown": ANY}


def common_type(values: Iterable[Value]) -> Type | None:
    """The type that all the values convert to, if there is one. Nulls and unknowns fit any type."""
    present = []
    kinds = set()
    for value in values:
        kind = kind_of(value)
        if kind not in ("null", "unknown"):
            present.append(value)
            kinds.add(kind)
    if not kinds:
        return ANY
    if kinds <= PRIMITIVE_KINDS:
        return STRING if "string" in kinds else _SIMPLE[kinds.pop()] if len(kinds) == 1 else None
    if kinds == {"object"} and all(value.keys() == present[0].keys() for value in present):
        attributes = _all_found(common_type([value[name] for value in present]) for name in present[0])
        return None if attributes is None else Type("object", attributes=dict(zip(present[0], attributes, strict=True)))
    if kinds == {"tuple"} and all(len(value) == len(present[0]) for value in present):
        items = _all_found(map(common_type, zip(*present, strict=True)))
        return None if items is None else Type("tuple", items=items)
    if kinds <= {"object", "map"}:
        element = common_type([item for value in present for item in value.values()])
        return element and Type("map", element)
    if kinds <= {"tuple", "list", "set"}:
        element = common_type([item for value in present for item in value])
        return element and Type("set" if "set" in kinds and "list" not in kinds else "list", element)
    return None


def _all_found(types: Iterable[Type | None]) -> tuple[Type, ...] | None:
    found = []
    for type_ in types:
        if type_ is None:
            return None
        found.append(type_)
    return tuple(found)
