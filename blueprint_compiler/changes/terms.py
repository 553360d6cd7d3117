"""Values that can be compared before anything is deployed.

What only an API can tell stands as a piece of text, which passes through a module's string functions like the real
thing. The attributes of a resource that is about to be created carry a mark, so a replacement spreads to whatever
reads them, as "known after apply" does in a plan. A value that stays unknown is compared by how it is computed.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from blueprint_compiler import hcl

FRESH = "⟪new⟫"
PERHAPS_FRESH = "⟪perhaps-new⟫"

_BLANK = re.compile("⟦([^⟦⟧]*)⟧")
_COMPUTED = re.compile("⟪[^⟪⟫]*⟫")


class Term(NamedTuple):
    value: hcl.Value
    digest: str = ""  # of what the value stands for; needed only where the value alone does not say


ABSENT = Term(None)


class Likeness(IntEnum):
    SAME = 0
    UNSURE = 1
    DIFFERENT = 2


def blank(name: str) -> str:
    """Stands for text that could be anything, so it may equal any other."""
    return f"⟦{name.replace('_', '-')}⟧"


def computed(address: str) -> str:
    """Stands for text that an API makes up, so it equals no other."""
    return f"⟪{digest(address)[:8]}⟫"


def is_stand_in(value: hcl.Value) -> bool:
    """Whether any text in it stands for something that bpc cannot have."""
    return any(readable(text) != text for text in strings_in(value))


def readable(text: str) -> str:
    text = text.replace(FRESH, "").replace(PERHAPS_FRESH, "")
    return _COMPUTED.sub("<generated>", _BLANK.sub(r"<\1>", text))


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def canonical(value: hcl.Value) -> object:
    """Equal for the values that a provider would take as equal, such as 4 and "4"."""
    if isinstance(value, dict):
        return {key: canonical(value[key]) for key in sorted(value) if value[key] is not None}
    if isinstance(value, list):
        return [canonical(item) for item in value]
    return value if value is None or value is hcl.UNKNOWN else hcl.to_string(value)


def digest_of(term: Term) -> str:
    return term.digest or digest(canonical(term.value))


def likeness(old: Term, new: Term) -> Likeness:
    if hcl.is_known(old.value) and hcl.is_known(new.value):
        found = _by_value(old.value, new.value)
        return Likeness.DIFFERENT if found is Likeness.SAME and old.digest != new.digest else found
    return Likeness.SAME if old.digest == new.digest else max(Likeness.UNSURE, _by_value(old.value, new.value))


def _by_value(old: hcl.Value, new: hcl.Value) -> Likeness:
    if old is hcl.UNKNOWN or new is hcl.UNKNOWN:
        return Likeness.UNSURE
    if isinstance(old, dict) and isinstance(new, dict):
        return max((_by_value(old.get(key), new.get(key)) for key in old.keys() | new.keys()), default=Likeness.SAME)
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return max(map(_by_value, old, new), default=Likeness.SAME)
    if canonical(old) == canonical(new):
        return Likeness.SAME
    if not isinstance(old, str) or not isinstance(new, str) or FRESH in new:
        return Likeness.DIFFERENT
    doubtful = PERHAPS_FRESH in new or set(_BLANK.findall(old)) != set(_BLANK.findall(new))
    return Likeness.UNSURE if doubtful else Likeness.DIFFERENT


def term_of(expression: hcl.Expr | None, scope: hcl.Scope, unknown_digest: Callable[[hcl.Reference], str]) -> Term:
    """The value of an expression. If that is unknown, the digest covers the expression with what it reads put in."""
    if expression is None:
        return Term(hcl.UNKNOWN, digest(None))
    value = attempt(expression, scope)
    if hcl.is_known(value):
        return Term(value)

    def substitute(node: hcl.Expr, bound: frozenset[str]) -> hcl.Expr | None:
        reference = hcl.as_reference(node)
        if reference is None or reference.root in bound:
            return None
        part = attempt(node, scope)
        return hcl.Literal(digest_of(Term(part)) if hcl.is_known(part) else unknown_digest(reference))

    spelled = hcl.rewrite(expression, substitute)
    return Term(value, spelled.value if isinstance(spelled, hcl.Literal) else digest(hcl.format_expression(spelled)))


def attempt(expression: hcl.Expr, scope: hcl.Scope) -> hcl.Value:
    try:
        return hcl.evaluate(expression, scope)
    except hcl.EvaluationError:
        return hcl.UNKNOWN


def digest_of_part(whole: str, path: tuple[str | int, ...]) -> str:
    """The digest of an unknown part of something."""
    return digest(whole, path) if path else whole


def strings_in(value: hcl.Value) -> list[str]:
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in strings_in(item)]
    return [value] if isinstance(value, str) else []
