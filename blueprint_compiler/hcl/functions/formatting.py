"""`format` and `formatlist`, whose verbs are Go's."""

import re
from fractions import Fraction
from typing import Final, NamedTuple

from blueprint_compiler.hcl.conversion import to_bool, to_number
from blueprint_compiler.hcl.errors import ConversionError, EvaluationError
from blueprint_compiler.hcl.functions.json_text import encode_json
from blueprint_compiler.hcl.functions.signature import function, nullable, text, whole
from blueprint_compiler.hcl.graphemes import graphemes
from blueprint_compiler.hcl.limits import check_length
from blueprint_compiler.hcl.numbers import Number, approximate, check_digits, format_fixed, format_number
from blueprint_compiler.hcl.operators import refusal
from blueprint_compiler.hcl.scope import Evaluation
from blueprint_compiler.hcl.values import UNKNOWN, ListValue, Value, excerpt, is_known, kind_of, to_string

_VERB: Final = re.compile(r"%%|%([-+# 0]*+)([0-9]{0,18})(?:\.([0-9]{0,18}))?(?:\[([1-9][0-9]{0,9})\])?([A-Za-z])?")
_STEPS_PER_VERB = 8
_STEPS_PER_DECIMAL = 200


class _Verb(NamedTuple):
    flags: str
    width: int
    precision: int | None
    letter: str


@function("format", text, rest=nullable, in_context=True)
def format_(run: Evaluation, pattern: str, *args: Value) -> str:
    position = highest = length = 0

    def fill(match: re.Match[str]) -> str:
        nonlocal position, highest, length
        run.spend(_STEPS_PER_VERB)
        if match[0] == "%%":
            return "%"
        flags, width, precision, explicit, letter = match.groups()
        if not letter or letter not in "vtbdoxXeEfgGsq":
            raise EvaluationError(f'{excerpt(match[0])} is not a format verb; a percent sign is written "%%"')
        position = int(explicit) if explicit else position + 1
        highest = max(highest, position)
        if position > len(args):
            raise EvaluationError(f"the format has no value for {excerpt(match[0])}")
        verb = _Verb(flags, int(width or 0), None if precision is None else int(precision or 0), letter)
        check_length(verb.width)
        run.admit(args[position - 1])
        try:
            filled = _apply(verb, args[position - 1], run)
        except ConversionError as error:
            raise refusal(error, f"the value for {excerpt(match[0])}") from None
        length += len(filled)
        check_length(length)
        return filled

    result = _VERB.sub(fill, pattern)
    if highest < len(args):
        raise EvaluationError(f"the format uses {highest} of the {len(args)} values given")
    return result


@function("formatlist", text, rest=nullable, needs="outline", in_context=True)
def formatlist(run: Evaluation, pattern: str, *args: Value) -> Value:
    lengths = {len(arg) for arg in args if isinstance(arg, list)}
    if len(lengths) > 1:
        raise EvaluationError("the lists given to formatlist must all have the same length")
    results = ListValue()
    for position in range(lengths.pop() if lengths else 1):
        row = [arg[position] if isinstance(arg, list) else arg for arg in args]
        run.admit(row)
        results.append(format_(run, pattern, *row) if is_known(row) else UNKNOWN)
        run.admit(results[-1])
    return results


def _apply(verb: _Verb, value: Value, run: Evaluation) -> str:
    if verb.letter == "t":
        return to_string(to_bool(value))
    if verb.letter in "bdoxX":
        return _integer(verb, whole(value))
    if verb.letter in "eEfgG":
        run.spend(_STEPS_PER_DECIMAL)
        number = to_number(value)
        return _pad_number(
            verb, number < 0, "", _decimal(-number if number < 0 else number, verb.letter, verb.precision)
        )
    if verb.letter in "sq":
        string = to_string(value)
        if verb.precision:
            string = "".join(graphemes(string, run.spend)[: verb.precision])
        written = encode_json(string) if verb.letter == "q" else string
    elif "#" not in verb.flags and kind_of(value) == "number":
        written = ("-" if value < 0 else "") + _decimal(abs(value), "g", None)
    else:
        written = value if "#" not in verb.flags and isinstance(value, str) else encode_json(value)
    if not verb.width:
        return written
    padding = ("0" if "0" in verb.flags else " ") * (verb.width - len(graphemes(written, run.spend)))
    return written + padding if "-" in verb.flags else padding + written


def _integer(verb: _Verb, number: int) -> str:
    if number == 0 and verb.precision == 0:
        return ""
    check_length(verb.precision or 0)
    prefix = {"d": "", "o": "0"}.get(verb.letter, "0" + verb.letter) if "#" in verb.flags else ""
    if verb.precision is not None:
        verb = verb._replace(flags=verb.flags.replace("0", ""))
    return _pad_number(verb, number < 0, prefix, format(abs(number), verb.letter).zfill(verb.precision or 0))


def _pad_number(verb: _Verb, negative: bool, prefix: str, digits: str) -> str:
    head = ("-" if negative else "+" if "+" in verb.flags else " " if " " in verb.flags else "") + prefix
    # Go lets "0" override "-" for decimals, and the reverse for integers.
    if "0" in verb.flags and ("-" not in verb.flags or verb.letter in "eEfgG"):
        return head + digits.rjust(verb.width - len(head), "0")
    return (head + digits).ljust(verb.width) if "-" in verb.flags else (head + digits).rjust(verb.width)


def _decimal(number: Number, letter: str, precision: int | None) -> str:
    check_digits(precision or 0)
    marker = "E" if letter.isupper() else "e"
    if letter in "gG" and precision is None:
        digits, exponent = _significant(format_number(number))
        return format_number(number) if -4 <= exponent < 6 else _scientific(digits.rstrip("0"), marker, exponent)
    places = 6 if precision is None else precision
    held = approximate(number)[0]  # ties round by the binary value
    if letter == "f":
        return format_fixed(held, places)
    count = places + 1 if letter in "eE" else places or 1
    rounded = round(held, count - 1 - _significant(format_number(number))[1])
    plain = format_number(Fraction(rounded))
    digits, exponent = _significant(plain)
    if letter in "eE":
        return _scientific(digits.ljust(count, "0")[:count], marker, exponent)
    return plain if -4 <= exponent < count else _scientific(digits.rstrip("0"), marker, exponent)


def _significant(plain: str) -> tuple[str, int]:
    """The digits from the first that is not zero, and the power of ten of that one."""
    units, _, fraction = plain.partition(".")
    digits = (units + fraction).lstrip("0")
    return (digits, len(digits) - len(fraction) - 1) if digits else ("0", 0)


def _scientific(digits: str, marker: str, exponent: int) -> str:
    return f"{digits[0]}{'.' if digits[1:] else ''}{digits[1:]}{marker}{exponent:+03d}"
