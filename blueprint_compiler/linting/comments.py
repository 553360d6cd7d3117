"""`# bpc: ignore[rule]` comments, in blueprints, deployment files and templates."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from blueprint_compiler.diagnostics import Source, Span

_QUOTED_OR_COMMENT = r"""(?<![^\s\[{,(])(?:"(?:\\.|[^"\\])*"|'[^']*')|(?<!\S)(\{?#)"""
_DIRECTIVE = r"#-?\s*bpc:\s*ignore\b(?:\s*\[([^\[\]]*)\])?"


class Comment(NamedTuple):
    """One rule of one comment."""

    rule: str  # empty if the comment names none
    span: Span
    line: int  # the line that it covers


@lru_cache(maxsize=64)
def comments_in(source: Source) -> tuple[Comment, ...]:
    if "bpc:" not in source.text:
        return ()
    found: list[Comment] = []
    waiting: list[tuple[str, Span]] = []  # from comments alone on their lines
    for number, line in enumerate([*source.text.split("\n"), ""], 1):
        if "bpc:" in line:
            waiting += ((rule, Span(source, number, start + 1, number, end + 1)) for rule, start, end in _rules(line))
        if waiting and not line.lstrip().startswith(("#", "{#")):
            found += (Comment(rule, span, number) for rule, span in waiting)
            waiting.clear()
    return tuple(found)


def _rules(line: str) -> Iterator[tuple[str, int, int]]:
    start = next((token.start() for token in re.finditer(_QUOTED_OR_COMMENT, line) if token[1]), len(line))
    for directive in re.compile(_DIRECTIVE).finditer(line, start):
        names = list(re.compile(r"""[^\s,"']+""").finditer(line, *directive.span(1))) if directive[1] else []
        yield from ((name[0], *name.span()) for name in names)
        if not names:
            yield "", *directive.span()
