"""Exact numbers, read and written as Terraform does."""

import re
from fractions import Fraction

from blueprint_compiler.hcl.errors import LimitError
from blueprint_compiler.hcl.limits import MAX_NUMBER_DIGITS

Number = int | Fraction

_TERRAFORM_PRECISION = 512
_TOO_BIG = 10**MAX_NUMBER_DIGITS
_TOO_LONG = f"a number may have at most {MAX_NUMBER_DIGITS:,} digits"
_DECIMAL = r"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE]([+-]?[0-9]++))?"


def check_digits(digits: int) -> None:
    if digits > MAX_NUMBER_DIGITS:
        raise LimitError(_TOO_LONG)


def normalize(number: Number) -> Number:
    """The form in which a number is a value: an int if it is whole, and within the limit."""
    if abs(number.numerator) >= _TOO_BIG or number.denominator > _TOO_BIG:
        raise LimitError(_TOO_LONG)
    return number.numerator if number.denominator == 1 else number


def parse_number(text: str) -> Number | None:
    if len(text) < 20 and text.isascii() and text.isdigit():
        return int(text)
    match = re.fullmatch(_DECIMAL, text)
    if not match:
        return None
    check_digits(len(text) // 4)  # loosely, only so that reading the text is quick
    check_digits(abs(int(match[1] or 0)))
    return normalize(Fraction(text))


def from_float(number: float) -> Number:
    """The decimal that a finite float is written as, not its binary value: 0.1 is one tenth."""
    return normalize(Fraction(repr(number)))


def decimal_places(number: Number) -> int | None:
    """How many places write the number exactly; None if its digits never end."""
    rest = number.denominator
    twos = (rest & -rest).bit_length() - 1
    rest >>= twos
    fives = 0
    while rest % 5 == 0:
        rest //= 5
        fives += 1
    return max(twos, fives) if rest == 1 else None


def format_fixed(number: Number, places: int) -> str:
    digits = str(round(abs(number) * 10**places)).zfill(places + 1)
    sign = "-" if number < 0 else ""
    return f"{sign}{digits[:-places]}.{digits[-places:]}" if places else sign + digits


def format_number(number: Number) -> str:
    if isinstance(number, int):
        return str(number)
    places = decimal_places(number)
    if places is not None:
        return format_fixed(number, places)
    # Terraform writes the fewest digits that single out its binary approximation.
    held, spacing = approximate(number)
    places = max(0, (spacing.denominator.bit_length() - 8) * 30103 // 100000)
    while abs(round(held, places) - held) * 2 > spacing:
        places += 1
    text = format_fixed(held, places)
    return text.rstrip("0").rstrip(".") if places else text


def approximate(number: Number) -> tuple[Fraction, Fraction]:
    """The nearest binary number that Terraform can hold, and the distance from that to the next."""
    exponent = number.numerator.bit_length() - number.denominator.bit_length()
    if abs(Fraction(number)) >= Fraction(2) ** exponent:
        exponent += 1
    spacing = Fraction(2) ** (exponent - _TERRAFORM_PRECISION)
    return round(number / spacing) * spacing, spacing
