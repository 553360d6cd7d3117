"""Where each key and value of a YAML text stands, by indentation and brackets. It reads text that does not parse."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from blueprint_compiler.blueprint import Route
from blueprint_compiler.blueprint.yaml_reader import MAX_DEPTH

_CURSOR = "\0"  # stands where the user is about to type, so that there is a word to find
_QUOTED = r""""(?P<double>(?:[^"\\]|\\.)*+)"?|'(?P<single>(?:[^']|'')*+)'?"""
_BLOCK_WORD = re.compile(_QUOTED + r"|(?P<plain>(?:[^\s:]|:(?=\S)|\s++(?![#:]|$))++)")
_BLOCK_VALUE = re.compile(_QUOTED + r"|(?P<plain>(?:\S|\s++(?!#|$))++)")
_FLOW_WORD = re.compile(_QUOTED + r"|(?P<plain>(?:[^\s:,\[\]{}]|:(?=[^\s,\[\]{}])|\s++(?![#:,\[\]{}]|$))++)")
_GAP = re.compile(r"[\s\ufeff]*+(?:[&!][^\s,\[\]{}]*+\s*+)*+(?:#.*)?")  # spaces, anchors, tags and a comment
_COLON = re.compile(r"\s*+:")
_DASH = re.compile(r"-(?:\s|$)")


class Role(Enum):
    KEY = auto()
    VALUE = auto()
    EITHER = auto()  # alone on its line or in its item, so a colon may yet follow


class Word(NamedTuple):
    """A key, or one line of a value, without its quotes. Lines and columns count characters from 0."""

    route: Route  # a key's ends with the key
    role: Role
    text: str
    line: int
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Outline:
    """The words of a text's first document."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.words = _Scanner().scan(lines)

    def at(self, line: int, column: int) -> Word | None:
        return next((word for word in self.words if word.line == line and word.start <= column <= word.end), None)

    def keys(self, route: Route) -> dict[str, Word]:
        """Those of the map at a route."""
        return {word.text: word for word in self.words if word.role is Role.KEY and word.route[:-1] == route}

    def values(self, route: Route) -> Iterator[Word]:
        """The value at a route, or the items of the list there."""
        for word in self.words:
            if word.role is not Role.KEY and word.route[: len(route)] == route:
                rest = word.route[len(route) :]
                if not rest or (len(rest) == 1 and isinstance(rest[0], int)):
                    yield word

    def text(self, route: Route) -> str:
        return next((word.text for word in self.values(route)), "")


def word_being_typed(lines: Sequence[str], line: int, column: int) -> Word | None:
    """The word that a character typed at a place would belong to, which may be empty so far. None in a comment."""
    typed = [each.replace(_CURSOR, " ") for each in lines[: line + 1]]
    typed[line] = typed[line][:column] + _CURSOR + typed[line][column:]
    word = next((word for word in Outline(typed).words if _CURSOR in word.text), None)
    if word is None:
        return None
    text = word.text.replace(_CURSOR, "")
    return word._replace(text=text, route=(*word.route[:-1], text) if word.role is Role.KEY else word.route)


class _Scanner:
    def __init__(self) -> None:
        self._words: list[Word] = []
        self._blocks: list[tuple[int, str | int]] = []  # the keys and items that are open, each with its column
        self._brackets: list[str | int | None] = []  # for each open one, its item or its key; None before a key
        self._continues = False  # the last line held a value, which deeper lines carry on
        self._is_literal = False  # that value is a `|` or `>` block, in which `#` starts no comment
        self._number = 0

    def scan(self, lines: Sequence[str]) -> list[Word]:
        for self._number, line in enumerate(lines):
            if not re.match(r"(?:---|\.\.\.)(?:\s|$)|%", line):
                self._line(line)
            elif self._words:
                break
        return self._words

    def _line(self, line: str) -> None:
        indent = len(line) - len(line.lstrip())
        if indent == len(line):
            return
        is_deeper = not self._blocks or indent > self._blocks[-1][0]
        if self._continues and is_deeper and (self._is_literal or line[indent] != "#"):
            self._words.append(Word(self._route(), Role.VALUE, line[indent:], self._number, indent))
        elif self._brackets and (is_deeper or line[indent] in "]}#"):
            self._flow(line, indent)
        elif line[indent] != "#":
            self._brackets.clear()  # any that are open were never closed
            self._continues = False
            self._block(line, indent)

    def _block(self, line: str, column: int) -> None:
        while _DASH.match(line, column) and len(self._blocks) < MAX_DEPTH:
            self._close(column + 1)
            is_next = self._blocks and self._blocks[-1][0] == column and isinstance(self._blocks[-1][1], int)
            self._blocks.append((column, int(self._blocks.pop()[1]) + 1 if is_next else 0))
            column = _past_gap(line, column + 1)
        start = _past_gap(line, column)
        if line.startswith(("[", "{", "|", ">"), start):
            self._value(line, start)
        elif (found := _BLOCK_WORD.match(line, start)) and len(self._blocks) <= MAX_DEPTH:
            self._close(column)
            if colon := _COLON.match(line, found.end()):
                self._blocks.append((column - line.startswith("\ufeff"), _text(found)))
                self._add(Role.KEY, found)
                self._value(line, _past_gap(line, colon.end()))
            else:
                self._add(Role.EITHER, found)

    def _value(self, line: str, column: int) -> None:
        if line.startswith(("[", "{"), column):
            self._flow(line, column)
        elif found := _BLOCK_VALUE.match(line, column):
            self._continues, self._is_literal = True, line[column] in "|>"
            if not self._is_literal:
                self._add(Role.VALUE, found)

    def _flow(self, line: str, column: int) -> None:
        brackets = self._brackets
        while (column := _past_gap(line, column)) < len(line) and len(brackets) < MAX_DEPTH:
            character, after = line[column], column + 1
            if character in "[{":
                brackets.append(0 if character == "[" else None)
            elif not brackets:
                return
            elif character in "]}":
                brackets.pop()
            elif character == ",":
                brackets[-1] = brackets[-1] + 1 if isinstance(brackets[-1], int) else None
            elif found := _FLOW_WORD.match(line, column):
                colon, after = _COLON.match(line, found.end()), found.end()
                if colon and brackets[-1] is None:
                    brackets[-1], after = _text(found), colon.end()
                    self._add(Role.KEY, found)
                else:
                    self._add(Role.EITHER if brackets[-1] is None else Role.VALUE, found)
            column = after

    def _close(self, column: int) -> None:
        """Leave the keys and items that start at this column or beyond it."""
        while self._blocks and self._blocks[-1][0] >= column:
            self._blocks.pop()

    def _route(self) -> Route:
        return (*(step for _, step in self._blocks), *(step for step in self._brackets if step is not None))

    def _add(self, role: Role, found: re.Match[str]) -> None:
        self._words.append(Word(self._route(), role, _text(found), self._number, found.start(found.lastgroup or 0)))


def _text(found: re.Match[str]) -> str:
    return found[found.lastgroup or 0]


def _past_gap(line: str, column: int) -> int:
    gap = _GAP.match(line, column)
    return gap.end() if gap else column
