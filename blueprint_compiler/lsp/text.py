"""A text's lines and columns as the protocol counts them, which is not as Python or YAML does."""

import re
from functools import cached_property

from lsprotocol import types
from pygls.workspace import PositionCodec

from blueprint_compiler.diagnostics import Span


class Text:
    def __init__(self, content: str, codec: PositionCodec) -> None:
        self.lines = re.split(r"\r\n|\r|\n", content)
        self.line_end = "\r\n" if "\r\n" in content else "\n"
        self._units = codec.client_num_units

    def place(self, position: types.Position) -> tuple[int, int]:
        """The line and the character. A position past the end of either means the end."""
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        line, units = self.lines[position.line], 0
        for column, character in enumerate(line):
            if units >= position.character:
                return position.line, column
            units += self._units(character)
        return position.line, len(line)

    def within_line(self, line: int, start: int, end: int) -> types.Range:
        return types.Range(self._position(line, start), self._position(line, end))

    def range_of(self, span: Span) -> types.Range:
        return types.Range(self._from_yaml(span.line, span.column), self._from_yaml(span.end_line, span.end_column))

    def _from_yaml(self, line: int, column: int) -> types.Position:
        if line > len(self._yaml_lines):
            return self._position(len(self.lines) - 1, len(self.lines[-1]))
        number, start = self._yaml_lines[max(line - 1, 0)]
        return self._position(number, start + max(column - 1, 0))

    @cached_property
    def _yaml_lines(self) -> list[tuple[int, int]]:
        """Where each line starts for YAML, which has three more line ends and skips a byte order mark."""
        starts = []
        for number, line in enumerate(self.lines):
            starts.append((number, int(number == 0 and line.startswith("\ufeff"))))
            if not line.isascii():
                starts += ((number, found.end()) for found in re.finditer("[\x85\u2028\u2029]", line))
        return starts

    def _position(self, line: int, column: int) -> types.Position:
        before = self.lines[line][:column] if line < len(self.lines) else ""
        return types.Position(line, len(before) if before.isascii() else self._units(before))
