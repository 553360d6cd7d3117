"""`regex`, `regexall`, and `replace` with a pattern. RE2 has the syntax of Go's patterns, and never backtracks."""

import re
from functools import lru_cache
from typing import NamedTuple

import re2

from blueprint_compiler.hcl.errors import EvaluationError
from blueprint_compiler.hcl.functions.signature import function, text
from blueprint_compiler.hcl.limits import check_length
from blueprint_compiler.hcl.scope import Evaluation
from blueprint_compiler.hcl.values import UNKNOWN, ListValue, Value, excerpt

Match = tuple[int, ...]  # the start and end of the whole match, then of each group; -1 for a group that took no part

_STEPS_PER_PATTERN_CHARACTER = 4
_STEPS_FOR_TOO_LARGE_A_PATTERN = 50_000
# Work is the size of RE2's program times the characters that it may have to read.
_MAX_WORK = 100_000_000
_WORK_PER_STEP = 256

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.max_mem = 2 << 20


class _Program(NamedTuple):
    """A compiled pattern, with the facts that are slow to ask of it."""

    pattern: "re2._Regexp"
    size: int
    names: list[str]  # of each group; empty if it has none
    as_in_go: bool


@lru_cache(maxsize=128)
def _compiled(pattern: str) -> _Program:
    compiled = re2.compile(pattern, _OPTIONS)
    named = {number: name for name, number in compiled.groupindex.items()}
    # Only RE2 has \C, for one byte, and only Go keeps both of two groups that have the same name.
    as_in_go = "\\C" not in pattern and len(re.findall(r"\(\?P?<", pattern)) <= len(named)
    names = [named.get(number + 1, "") for number in range(compiled.groups)]
    return _Program(compiled, compiled.programsize, names, as_in_go)


def _find(run: Evaluation, pattern: str, string: str, most: int | None) -> tuple[list[str], list[Match]] | None:
    """The name of each group, empty if it has none, and the matches. None if bpc cannot tell what Go would find."""
    run.spend(_STEPS_PER_PATTERN_CHARACTER * len(pattern))
    try:
        program = _compiled(pattern)
        run.spend(program.size // 8)
        matches = _search(run, program, string, most) if program.as_in_go else None
    except UnicodeEncodeError:  # half of a surrogate pair
        return None
    except re2.error as failure:
        cause = failure.args[0].decode(errors="replace").partition(": ")[0]
        if cause.startswith("pattern too large"):
            run.spend(_STEPS_FOR_TOO_LARGE_A_PATTERN)
            return None
        raise EvaluationError(f"{excerpt(pattern)} is not a valid regular expression: {cause}") from None
    return None if matches is None else (program.names, matches)


def _search(run: Evaluation, program: _Program, string: str, most: int | None) -> list[Match] | None:
    """The first `most` matches, or None if that is too much work. Each search may read all the remaining text."""
    matches: list[Match] = []
    remaining, groups = program.pattern.finditer(string), len(program.names)
    work, end = 0, -1
    while len(matches) != most:
        cost = program.size * (len(string) - end)
        if (work := work + cost) > _MAX_WORK:
            return None
        run.spend(2 + groups + cost // _WORK_PER_STEP)
        if (match := next(remaining, None)) is None:
            break
        if match.end() != end:  # Go drops an empty match that touches the one before
            matches.append(tuple(offset for group in range(groups + 1) for offset in match.span(group)))
        end = match.end()
    return matches


def _group(string: str, match: Match, number: int) -> str | None:
    return None if match[2 * number] < 0 else string[match[2 * number] : match[2 * number + 1]]


def _captures(run: Evaluation, pattern: str, string: str, most: int | None) -> Value:
    found = _find(run, pattern, string, most)
    if found is None:
        return UNKNOWN
    names, matches = found
    if any(names) and not all(names):
        raise EvaluationError(f"{excerpt(pattern)} must not have both named and unnamed groups")
    if not names:
        return ListValue(_group(string, match, 0) for match in matches)
    check_length(len(names) * sum(match[1] - match[0] for match in matches) // 16)
    rows = [[_group(string, match, number + 1) for number in range(len(names))] for match in matches]
    return ListValue(dict(zip(names, row, strict=True)) if names[0] else row for row in rows)


@function("regexall", text, text, in_context=True)
def regexall(run: Evaluation, pattern: str, string: str) -> Value:
    return _captures(run, pattern, string, None)


@function("regex", text, text, in_context=True)
def regex(run: Evaluation, pattern: str, string: str) -> Value:
    found = _captures(run, pattern, string, 1)
    if not found:
        raise EvaluationError(f"{excerpt(string)} does not match {excerpt(pattern)}")
    return found if found is UNKNOWN else found[0]


def replace_matches(run: Evaluation, pattern: str, string: str, replacement: str) -> Value:
    found = _find(run, pattern, string, None)
    if found is None:
        return UNKNOWN
    names, matches = found
    numbers = {name: number for number, name in reversed(list(enumerate(names, 1)))}
    numbers.update((str(number), number) for number in range(len(names) + 1))
    run.spend((len(matches) + 1) * (1 + 2 * replacement.count("$")))
    # Text and references alternate, with text first and last.
    template = re.split(r"\$(\$|\w+|\{\w+\})", replacement)
    pieces = []
    end = length = 0
    for match in matches:
        pieces.append(string[end : match[0]])
        end = match[1]
        for position, piece in enumerate(template):
            if position % 2 and piece != "$":
                number = numbers.get(piece.strip("{}"))
                piece = "" if number is None else _group(string, match, number) or ""
            pieces.append(piece)
            length += len(piece)
            check_length(length)
    return "".join(pieces) + string[end:]
