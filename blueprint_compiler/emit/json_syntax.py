"""Expressions in Terraform's JSON syntax, as finished values that pass through CDKTF unharmed."""

from __future__ import annotations

from typing import Any

from blueprint_compiler import hcl

_EXACT_IN_JAVASCRIPT = 1 << 53
_TOKEN = "TfToken["  # CDKTF takes text like this for one of its own placeholders


def as_json(expression: hcl.Expr) -> Any:
    """CDKTF drops nulls and rounds large numbers, so those travel as expressions too."""
    match expression:
        case hcl.Literal(bool(flag)):
            return flag
        case hcl.Literal(int(number)) if abs(number) < _EXACT_IN_JAVASCRIPT:
            return number
        case hcl.Literal(str(text)) if _TOKEN not in text:
            return hcl.escape_template(text)
        case hcl.TupleExpr(items):
            return [as_json(item) for item in items]
        case hcl.ObjectExpr(items) if all(_is_plain_key(key) for key, _ in items):
            return {as_json(key): as_json(value) for key, value in items}
    text = hcl.format_expression(expression)
    return "${" + text.replace(_TOKEN, "\\u0054" + _TOKEN[1:]) + "}"


def _is_plain_key(key: hcl.Expr) -> bool:
    """Keys that mean something to JavaScript or to jsii, which carries values to it, are not."""
    if not isinstance(key, hcl.Literal) or not isinstance(key.value, str):
        return False
    special = key.value.startswith(("$", "__", "//")) or key.value in (
        "",
        "resolve",
        "toJSON",
        "constructor",
        "dynamic",
    )
    return not special and _TOKEN not in key.value
