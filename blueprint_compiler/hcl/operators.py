"""What operators, indexes and attribute accesses do to values."""

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Final, TypeVar

from blueprint_compiler.hcl.conversion import NumberTooLongError, convert, to_bool, to_number
from blueprint_compiler.hcl.errors import ConversionError, EvaluationError, LimitError
from blueprint_compiler.hcl.numbers import Number, normalize
from blueprint_compiler.hcl.types import common_type
from blueprint_compiler.hcl.values import UNKNOWN, SetValue, Unknown, Value, describe, equal, excerpt, to_string

_T = TypeVar("_T")


def refusal(error: ConversionError, subject: str) -> EvaluationError:
    return (LimitError if isinstance(error, NumberTooLongError) else EvaluationError)(error.about(subject))


def coerce(value: Value, conversion: Callable[[Value], _T], subject: str) -> _T | Unknown:
    """Convert a value that may be unknown but not null. `subject` names it if that fails."""
    if isinstance(value, Unknown):
        return value
    try:
        return conversion(value)
    except ConversionError as error:
        raise refusal(error, subject) from None


def _divide(left: Number, right: Number) -> Value:
    if right != 0:
        return normalize(Fraction(left, right))
    if left == 0:
        raise EvaluationError("zero cannot be divided by zero")
    return UNKNOWN  # infinity to Terraform, and so no error, but no value here stands for it


def _remainder(left: Number, right: Number) -> Number:
    if right == 0:
        return left
    return normalize(left % right if (left < 0) == (right < 0) else left % -right)


_ON_NUMBERS: Final[dict[str, Callable[[Number, Number], Value]]] = {
    "+": lambda left, right: normalize(left + right),
    "-": lambda left, right: normalize(left - right),
    "*": lambda left, right: normalize(left * right),
    "/": _divide,
    "%": _remainder,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def apply_binary(symbol: str, left: Value, right: Value) -> Value:
    """Any operator but `&&` and `||`, which decide for themselves what to evaluate."""
    if symbol == "==":
        return equal(left, right)
    if symbol == "!=":
        same = equal(left, right)
        return same if same is UNKNOWN else not same
    if type(left) is not int:
        left = coerce(left, to_number, f'the left side of "{symbol}"')
    if type(right) is not int:
        right = coerce(right, to_number, f'the right side of "{symbol}"')
    return UNKNOWN if left is UNKNOWN or right is UNKNOWN else _ON_NUMBERS[symbol](left, right)


def apply_unary(symbol: str, operand: Value) -> Value:
    if operand is UNKNOWN:
        return UNKNOWN
    if symbol == "!":
        return not coerce(operand, to_bool, 'the operand of "!"')
    number = coerce(operand, to_number, 'the operand of "-"')
    return number if isinstance(number, Unknown) else -number


def reconcile(chosen: Value, other: Value) -> Value:
    """The result of a conditional, in the type that it shares with the result that was not chosen."""
    shared = common_type((chosen, other))
    if shared is None:
        first, second = describe(chosen), describe(other)
        found = "their elements differ in type" if first == second else f"one is {first} and the other {second}"
        raise EvaluationError(f"the two results of a conditional must be of one type, but {found}")
    return convert(chosen, shared)


def get_attribute(target: Value, name: str) -> Value:
    if isinstance(target, dict):
        if name in target:
            return target[name]
        raise EvaluationError(f"the map has no key {excerpt(name)}")
    if target is UNKNOWN:
        return UNKNOWN
    raise EvaluationError(f"{describe(target)} has no attribute {excerpt(name)}")


def get_index(target: Value, key: Value) -> Value:
    if target is UNKNOWN and key is not None:
        return UNKNOWN
    if isinstance(target, dict):
        name = key if type(key) is str else coerce(key, to_string, "the key")
        return name if isinstance(name, Unknown) else get_attribute(target, name)
    if type(target) is SetValue:
        raise EvaluationError("a set cannot be indexed; convert it with tolist first")
    if not isinstance(target, list):
        raise EvaluationError("the key must not be null" if key is None else f"{describe(target)} cannot be indexed")
    position = coerce(key, to_number, "the index of a list")
    if isinstance(position, Unknown):
        return position
    if not isinstance(position, int):
        raise EvaluationError(f"the index of a list must be a whole number, not {describe(position)}")
    if not 0 <= position < len(target):
        raise EvaluationError(f"a list of length {len(target)} has no index {position}")
    return target[position]
