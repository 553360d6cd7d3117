"""The type of an unquoted YAML scalar, as Go's YAML libraries decide it. PyYAML's own rules differ."""

import math
import re

from blueprint_compiler import hcl

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}

# Booleans to Kubernetes, and plain text in a blueprint.
OLD_BOOLEANS = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF"), False),
}

_NUMBER = re.compile(
    r"[-+]?(?:(?P<based>0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+)|(?P<octal>0[0-7]+)|(?P<whole>[0-9]+)"
    r"|(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
)


def typed(text: str) -> hcl.Value:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or len(text) > 300:
        return text
    digits = text.replace("_", "")
    number = _NUMBER.fullmatch(digits)
    if number is None:
        return text
    if number.lastgroup:
        return int(digits, {"based": 0, "octal": 8, "whole": 10}[number.lastgroup])
    return hcl.from_json(float(digits)) if math.isfinite(float(digits)) else text
