"""Functions on numbers."""

import math
from collections.abc import Callable

from blueprint_compiler.hcl.conversion import to_number
from blueprint_compiler.hcl.errors import EvaluationError
from blueprint_compiler.hcl.functions.signature import function, number, present, sequence, whole
from blueprint_compiler.hcl.numbers import Number, check_digits, from_float, normalize
from blueprint_compiler.hcl.scope import Evaluation
from blueprint_compiler.hcl.values import UNKNOWN, Value, describe, excerpt

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

function("abs", number)(abs)
function("ceil", number)(math.ceil)
function("floor", number)(math.floor)
function("max", number, rest=number)(lambda *numbers: max(numbers))
function("min", number, rest=number)(lambda *numbers: min(numbers))
function("signum", whole)(lambda value: (value > 0) - (value < 0))


@function("sum", sequence)
def sum_(items: list[Value]) -> Number:
    if not items:
        raise EvaluationError("sum needs a list that is not empty")
    total: Number = 0
    for item in items:
        total = normalize(total + to_number(item))
    return total


@function("pow", number, number)
def pow_(base: Number, exponent: Number) -> Value:
    if base < 0 and not isinstance(exponent, int):
        raise EvaluationError("a negative number has no fractional power")
    return _in_floats(lambda: math.pow(base, exponent))


@function("log", number, number)
def log(value: Number, base: Number) -> Value:
    if value < 0 or base < 0:
        raise EvaluationError("a negative number has no logarithm")
    return _in_floats(lambda: math.log(value) / math.log(base))


def _in_floats(compute: Callable[[], float]) -> Value:
    """Terraform computes these in 64 bits too. Where it reaches infinity, the result is unknown."""
    try:
        result = compute()
    except (OverflowError, ValueError, ZeroDivisionError):
        return UNKNOWN
    return from_float(result) if math.isfinite(result) else UNKNOWN


@function("parseint", present, whole, in_context=True)
def parseint(run: Evaluation, string: Value, base: int) -> Number:
    if not isinstance(string, str):
        raise EvaluationError(f"argument 1 of parseint must be a string, not {describe(string)}")
    if not 2 <= base <= len(_DIGITS):
        raise EvaluationError(f"the base of parseint must be between 2 and {len(_DIGITS)}")
    check_digits(len(string))
    run.spend(len(string))
    unsigned = string[1:] if string.startswith(("+", "-")) else string
    digits = [_DIGITS.find(char, 0, base) for char in (unsigned.lower() if base <= 36 else unsigned)]
    if not digits or -1 in digits:
        raise EvaluationError(f"{excerpt(string)} is not a whole number in base {base}")
    total = 0
    for digit in digits:
        total = total * base + digit
    return normalize(-total if string[0] == "-" else total)
