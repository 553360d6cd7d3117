"""`jsonencode` and `jsondecode`."""

import json
from functools import lru_cache
from typing import Final, NoReturn

from blueprint_compiler.hcl.errors import EvaluationError
from blueprint_compiler.hcl.functions.signature import function, nullable, text
from blueprint_compiler.hcl.limits import MAX_VALUE_DEPTH, check_depth, check_items
from blueprint_compiler.hcl.numbers import parse_number
from blueprint_compiler.hcl.scope import Evaluation
from blueprint_compiler.hcl.values import Value, measure, to_string

_encode_string: Final = json.JSONEncoder(ensure_ascii=False).encode


@function("jsonencode", nullable)
def encode_json(value: Value) -> str:
    encoded = _encode(value)
    for char in "<>&\u2028\u2029":  # Go keeps its JSON safe to embed in HTML
        encoded = encoded.replace(char, f"\\u{ord(char):04x}")
    return encoded


def _encode(value: Value) -> str:
    if isinstance(value, str):
        return _encode_string(value)
    if isinstance(value, dict):
        return "{" + ",".join([f"{_encode_string(key)}:{_encode(value[key])}" for key in sorted(value)]) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_encode, value)) + "]"
    return "null" if value is None else to_string(value)


@function("jsondecode", text, peeks=True, in_context=True)
def decode_json(run: Evaluation, source: str) -> Value:
    run.spend(len(source) // 4 + 4 * source.count(","))
    return _decode(source)


@lru_cache(maxsize=8)
def _decode(source: str) -> Value:
    """Remembered, because every instance of a module decodes the same tables."""
    check_items(source.count(","))
    try:
        value = json.loads(source, parse_int=parse_number, parse_float=parse_number, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        raise EvaluationError(f"the text is not valid JSON at line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        check_depth(MAX_VALUE_DEPTH + 1)
    measure(value)
    return value


def _refuse(constant: str) -> NoReturn:
    raise EvaluationError(f"the text is not valid JSON, which has no {constant}")
