"""Terraform's values as plain Python data, which nothing may change once it is made.

A plain `list` is a Terraform tuple and a plain `dict` an object. The subclasses mark what a conversion has made
a list, set or map, since `==`, `for`, indexing and several functions treat those differently.
"""

import math
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any, Final, TypeAlias

from blueprint_compiler.hcl.errors import ConversionError
from blueprint_compiler.hcl.limits import check_depth, check_items, check_length
from blueprint_compiler.hcl.numbers import format_number, from_float

Value: TypeAlias = Any


class Unknown:
    """A value that only `terraform apply` can tell. There is one instance, `UNKNOWN`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "UNKNOWN"

    def __reduce__(self) -> str:
        return "UNKNOWN"


UNKNOWN: Final = Unknown()


class ListValue(list[Value]):
    __slots__ = ()


class SetValue(list[Value]):
    """Distinct, wholly known items in Terraform's order. `make_set` builds one."""

    __slots__ = ()


class MapValue(dict[str, Value]):
    __slots__ = ()


_KINDS: Final[dict[type, str]] = {
    type(None): "null",
    Unknown: "unknown",
    bool: "bool",
    int: "number",
    Fraction: "number",
    str: "string",
    list: "tuple",
    ListValue: "list",
    SetValue: "set",
    dict: "object",
    MapValue: "map",
}


def kind_of(value: Value) -> str:
    return _KINDS[type(value)]


def describe(value: Value) -> str:
    """A value in a few words, for a message. Users write lists and maps, whatever Terraform calls them."""
    if isinstance(value, str):
        return f"the string {excerpt(value)}"
    if isinstance(value, list):
        return "a set" if type(value) is SetValue else "a list"
    if isinstance(value, dict):
        return "a map"
    if value is None:
        return "null"
    if value is UNKNOWN:
        return "a value known only at apply"
    text = to_string(value)
    return f"the {kind_of(value)} {text if len(text) <= 30 else text[:27] + '...'}"


def excerpt(text: str) -> str:
    """Text in quotes, short and on one line."""
    short = text if len(text) <= 60 else text[:57] + "..."
    return '"' + "".join(char if char.isprintable() else repr(char)[1:-1] for char in short) + '"'


def is_known(value: Value) -> bool:
    if isinstance(value, dict):
        return all(map(is_known, value.values()))
    if isinstance(value, list):
        return all(map(is_known, value))
    return value is not UNKNOWN


def measure(value: Value) -> tuple[int, int, bool]:
    """The items and characters in a value, and whether all of it is known. Raises LimitError past a limit."""
    if type(value) is str:
        check_length(len(value))
        return 0, len(value), True
    items = characters = depth = 0
    known = True
    level = [value]
    while level:
        below: list[Value] = []
        for item in level:
            if type(item) is str:
                characters += len(item)
            elif isinstance(item, (list, dict)):
                items += len(item)
                check_items(items)
                if isinstance(item, dict):
                    characters += sum(map(len, item))
                    below += item.values()
                else:
                    below += item
            elif item is UNKNOWN:
                known = False
            elif type(item) is int:
                characters += item.bit_length() // 3
            elif type(item) is Fraction:
                characters += _fraction_cost(item) + item.numerator.bit_length() + item.denominator.bit_length()
        level = below
        depth += 1
    check_depth(depth - 1)
    check_length(characters)
    return items, characters, known


def _fraction_cost(number: Fraction) -> int:
    """In characters. Arithmetic on a fraction is slow, and writing out one such as a third is slower still."""
    return 100 if 10**20 % number.denominator == 0 else 2000


def identity(value: Value) -> Hashable:
    """A key that two known values share exactly when Terraform's `==` holds between them."""
    if isinstance(value, list):
        return type(value), tuple(map(identity, value))
    if isinstance(value, dict):
        return type(value), frozenset((key, identity(item)) for key, item in value.items())
    # Numbers go by their text, since an input can choose many integers with one hash.
    return value if isinstance(value, str) else (repr(value),)


def equal(left: Value, right: Value) -> bool | Unknown:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return UNKNOWN
    if type(left) is not type(right):
        return False
    pairs: Iterable[tuple[Value, Value]]
    if isinstance(left, list):
        if len(left) != len(right):
            return False
        pairs = zip(left, right, strict=True)
    elif isinstance(left, dict):
        if left.keys() != right.keys():
            return False
        pairs = ((item, right[key]) for key, item in left.items())
    else:
        return bool(left == right)
    for pair in pairs:
        if (same := equal(*pair)) is not True:
            return same
    return True


def make_set(items: Iterable[Value]) -> SetValue | Unknown:
    """A set of items of one type. With an unknown among them, not even its size or order is known."""
    members = list(items)
    if not is_known(members):
        return UNKNOWN
    return SetValue(sorted({identity(item): item for item in members}.values(), key=_set_order))


def _set_order(item: Value) -> tuple[bool, Value]:
    return item is None, _set_spelling(item) if isinstance(item, (list, dict)) else item


def _set_spelling(value: Value) -> str:
    """Terraform orders the collections in a set by this way of writing them."""
    if type(value) is MapValue:
        return "{" + "".join(f"{_set_spelling(key)}:{_set_spelling(value[key])};" for key in sorted(value)) + "}"
    if isinstance(value, dict):
        return "<" + "".join(f"{_set_spelling(value[key])};" for key in sorted(value)) + ">"
    if isinstance(value, list):
        inside = "".join(f"{_set_spelling(item)};" for item in value)
        return f"<{inside}>" if type(value) is list else f"[{inside}]"
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t") + '"'
    if isinstance(value, bool):
        return "T" if value else "F"
    return "~" if value is None else format_number(value)


def to_string(value: Value) -> str:
    """The text of a string, number or bool. Anything else raises ConversionError."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (int, Fraction)):
        return format_number(value)
    raise ConversionError(f"must be a string, not {describe(value)}")


def to_json(value: Value) -> Any:
    """Data for `json.dumps` or `yaml.safe_dump`. An unknown has no such form and is left as it is."""
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_json(item) for item in value]
    if type(value) is Fraction:
        return float(value) if abs(value) < 2**53 else round(value)
    return value


def from_json(data: Any) -> Value:
    if isinstance(data, dict):
        return {str(key): from_json(item) for key, item in data.items()}
    if isinstance(data, (list, tuple)):
        return [from_json(item) for item in data]
    if isinstance(data, float):
        return from_float(data) if math.isfinite(data) else UNKNOWN
    return data
