"""Fitting a value to a type, as Terraform does for a variable, an argument or an operand."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Final

from blueprint_compiler.hcl.errors import ConversionError, LimitError
from blueprint_compiler.hcl.numbers import Number, parse_number
from blueprint_compiler.hcl.types import Type, common_type
from blueprint_compiler.hcl.values import UNKNOWN, ListValue, MapValue, SetValue, Value, describe, make_set, to_string

_BOOLS: Final = {"true": True, "1": True, "false": False, "0": False}


def convert(value: Value, type_: Type) -> Value:
    """Null and unknown fit every type. Optional attributes get their defaults, and surplus ones are dropped."""
    if value is None or value is UNKNOWN:
        return value
    kind = type_.kind
    if kind == "string":
        return value if type(value) is str else to_string(value)
    if kind == "any":
        return value
    if kind == "bool":
        return to_bool(value)
    if kind == "number":
        return to_number(value)
    return _STRUCTURES[kind](value, type_)


def to_bool(value: Value) -> bool:
    if type(value) is bool:
        return value
    if type(value) is str and value in _BOOLS:
        return _BOOLS[value]
    raise ConversionError(f"must be true or false, not {describe(value)}")


def to_number(value: Value) -> Number:
    if type(value) is int or type(value) is Fraction:
        return value
    try:
        if type(value) is str and (number := parse_number(value)) is not None:
            return number
    except LimitError as error:
        raise NumberTooLongError(f"is too long: {error.message}") from None
    raise ConversionError(f"must be a number, not {describe(value)}")


class NumberTooLongError(ConversionError):
    """Terraform would accept this number, so the evaluator reports a limit, which `can` does not turn into false."""


def unify(values: list[Value]) -> list[Value]:
    """The values, converted to the one type that they share."""
    shared = common_type(values)
    if shared is None:
        raise ConversionError("must have elements that are all of one type")
    return [convert(value, shared) for value in values]


def _part(value: Value, type_: Type, step: str | int) -> Value:
    try:
        return convert(value, type_)
    except ConversionError as error:
        error.path = (step, *error.path)
        raise


def _elements(items: Iterable[tuple[str | int, Value]], element: Type) -> list[Value]:
    converted = [_part(item, element, step) for step, item in items]
    return unify(converted) if element.is_open and len(converted) > 1 else converted


def _sequence(value: Value, type_: Type) -> Value:
    if not isinstance(value, list):
        raise ConversionError(f"must be a list, not {describe(value)}")
    items = _elements(enumerate(value), type_.element)
    return ListValue(items) if type_.kind == "list" else make_set(items)


def _map(value: Value, type_: Type) -> Value:
    if not isinstance(value, dict):
        raise ConversionError(f"must be a map, not {describe(value)}")
    return MapValue(zip(value, _elements(value.items(), type_.element), strict=True))


def _tuple(value: Value, type_: Type) -> Value:
    if not isinstance(value, list) or type(value) is SetValue:
        raise ConversionError(f"must be a list, not {describe(value)}")
    if len(value) != (size := len(type_.items)):
        raise ConversionError(f"must have exactly {size} element{'' if size == 1 else 's'}, not {len(value)}")
    return [_part(item, type_.items[position], position) for position, item in enumerate(value)]


def _object(value: Value, type_: Type) -> Value:
    if not isinstance(value, dict):
        raise ConversionError(f"must be a map, not {describe(value)}")
    result = {}
    for name, attribute in type_.attributes.items():
        item = value.get(name)
        if item is not None:
            result[name] = _part(item, attribute, name)
        elif name in value or name in type_.optional:
            result[name] = type_.optional.get(name)
        else:
            raise ConversionError(f'needs the attribute "{name}"')
    return result


_STRUCTURES: Final[dict[str, Callable[[Value, Type], Value]]] = {
    "list": _sequence,
    "set": _sequence,
    "map": _map,
    "tuple": _tuple,
    "object": _object,
}
