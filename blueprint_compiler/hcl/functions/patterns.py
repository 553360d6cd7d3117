"""`regex`, `regexall`, and `replace` with a pattern."""

import re
from itertools import islice

from blueprint_compiler.hcl.errors import EvaluationError
from blueprint_compiler.hcl.functions.regex_compiler import TooCostlyError, compile_pattern
from blueprint_compiler.hcl.functions.regex_matcher import Match, Matcher
from blueprint_compiler.hcl.functions.signature import function, text
from blueprint_compiler.hcl.limits import check_length
from blueprint_compiler.hcl.scope import Evaluation
from blueprint_compiler.hcl.values import UNKNOWN, ListValue, Value, excerpt

_STEPS_PER_PATTERN_CHARACTER = 4


def _find(run: Evaluation, pattern: str, string: str, most: int | None) -> tuple[tuple[str, ...], list[Match]] | None:
    """The names of the groups, and the matches. None if that is too much work."""
    run.spend(_STEPS_PER_PATTERN_CHARACTER * len(pattern))
    try:
        program = compile_pattern(pattern)
    except TooCostlyError:
        return None
    matcher = Matcher(program, string)
    try:
        return program.groups, list(islice(matcher.matches(), most))
    except TooCostlyError:
        return None
    finally:
        run.spend(matcher.steps // 2 + len(program.code) // 8)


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
