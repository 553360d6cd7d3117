"""Runs a compiled pattern. It backtracks, but never makes the same choice at the same place twice, so it is linear."""

from collections.abc import Iterator

from blueprint_compiler.hcl.functions.regex_compiler import (
    ACCEPT,
    ASSERT,
    CHARACTER,
    EITHER,
    JUMP,
    Program,
    TooCostlyError,
)
from blueprint_compiler.hcl.limits import MAX_REGEX_STEPS

Match = tuple[int, ...]
"""The start and end of the match, then those of each group, or -1."""


class Matcher:
    """Raises TooCostlyError once `steps` passes the limit."""

    def __init__(self, program: Program, text: str) -> None:
        self.program = program
        self.text = text
        self.steps = 0
        # Character sets remember only ASCII, and a step may copy the ends of every group.
        self._cost = 1 + len(program.groups) // 16 + (0 if text.isascii() else 4 * program.weight)

    def matches(self) -> Iterator[Match]:
        """As in Go, an empty match directly after another does not count."""
        position, previous_end = 0, -1
        while position <= len(self.text) and (match := self._search(position)):
            if match[1] != previous_end:
                yield match
            previous_end = match[1]
            position = match[1] + (match[1] == position)

    def _search(self, start: int) -> Match | None:
        tried: set[int] = set()
        while (start := self.text.find(self.program.prefix, start)) >= 0 and not (start and self.program.anchored):
            if match := self._match_at(start, tried):
                return match
            start += 1
        return None

    def _match_at(self, start: int, tried: set[int]) -> Match | None:
        code, text, cost = self.program.code, self.text, self._cost
        size, length = len(code), len(text)
        steps = self.steps + 4
        pending: list[tuple[int, int, Match]] = [(0, start, (-1, -1) * (len(self.program.groups) + 1))]
        try:
            while pending:
                counter, position, ends = pending.pop()
                while (steps := steps + cost) <= MAX_REGEX_STEPS:
                    operation, operand = code[counter]
                    if operation == CHARACTER:
                        if position == length or not operand[text[position]]:
                            break
                        counter += 1
                        position += 1
                    elif operation == EITHER:
                        if (state := position * size + counter) in tried:
                            break
                        tried.add(state)
                        pending.append((counter + operand[1], position, ends))
                        counter += operand[0]
                    elif operation == JUMP:
                        counter += operand
                    elif operation == ASSERT:
                        if not operand(text, position):
                            break
                        counter += 1
                    elif operation == ACCEPT:
                        return (start, position, *ends[2:])
                    else:
                        ends = (*ends[:operand], position, *ends[operand + 1 :])
                        counter += 1
                else:
                    raise TooCostlyError
            return None
        finally:
            self.steps = steps
