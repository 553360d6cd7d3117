"""Makes the edits that findings carry, and leaves every other byte of a file as it was."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.diagnostics import Edit, EnvironmentFailure
from blueprint_compiler.files.boundary import holds, root_of
from blueprint_compiler.files.reading import Files, with_lf
from blueprint_compiler.files.writing import write_file

from .repository import shown

_BYTE_ORDER_MARK = "\ufeff"
_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
# YAML counts these as line ends and editors do not, so in a file that has one, positions cannot be trusted.
_ODD_LINE_ENDS = "\x85\u2028\u2029"


def can_make(edit: Edit, blueprint: Path, files: Files) -> bool:
    """Whether an edit is to a file of the blueprint's repository, and would change nothing but what it means to."""
    source, line, column, *_ = edit.span
    path = Path(source.name)
    if source.is_flag or not files.is_file(path) or not holds(root_of(blueprint.parent), path):
        return False
    # An anchored value also stands wherever its aliases do, and a tag says that the user chose the type.
    marked = source.line(line).startswith(("&", "!"), column - 1)
    return not marked and not any(end in source.text for end in _ODD_LINE_ENDS)


class Revision(NamedTuple):
    """A file's bytes before and after the edits so far."""

    path: Path  # with links followed
    before: bytes
    after: bytes
    edits: int = 0

    @classmethod
    def of(cls, path: Path) -> Revision:
        content = path.read_bytes()
        return cls(path, content, content)

    def edited(self, edits: Iterable[Edit]) -> Revision:
        """With those of the edits that are safe to make together."""
        encoding = _exact_encoding(self.after)
        saved = self.after.decode(encoding, "replace")
        if saved.encode(encoding) != self.after:
            return self
        mark = _BYTE_ORDER_MARK if saved.startswith(_BYTE_ORDER_MARK) else ""
        text = saved.removeprefix(mark)
        changes = _not_touching(sorted(set(_located(edits, text))))
        for start, end, replacement in reversed(changes):
            text = text[:start] + replacement + text[end:]
        return self._replace(after=(mark + text).encode(encoding), edits=self.edits + len(changes))

    def diff(self) -> str:
        """A unified diff, which `git apply` takes if the file is UTF-8."""
        from difflib import unified_diff

        name = shown(self.path).as_posix().lstrip("/")
        lines = unified_diff(_lines(self.before), _lines(self.after), f"a/{name}", f"b/{name}")
        return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)

    def write(self) -> None:
        """Save the edits, unless the file is read-only or has changed since it was read."""
        name = shown(self.path)
        if self.path.read_bytes() != self.before:
            raise EnvironmentFailure(f"{name} changed while it was being fixed", help="run the command again")
        if not self.path.stat().st_mode & 0o222 or not os.access(self.path, os.W_OK):
            raise EnvironmentFailure(f"{name} is read-only", help="make it writable, or see the edits with --diff")
        write_file(self.path, self.after)


def _exact_encoding(content: bytes) -> str:
    """The codec that gives the same bytes back: it has the file's byte order, and keeps a mark as a character."""
    encoding = json.detect_encoding(content).removesuffix("-sig")
    order = "-le" if content.startswith(b"\xff") else "-be"
    return encoding + order if encoding in ("utf-16", "utf-32") else encoding


def _located(edits: Iterable[Edit], text: str) -> Iterator[tuple[int, int, str]]:
    """Each edit as offsets into the text, whose line ends are as they were saved."""
    starts = [0, *accumulate(len(line) for line in re.findall(_LINE, text))]
    plain, line_end = with_lf(text), "\r\n" if "\r\n" in text else "\n"
    for span, replacement in edits:
        if span.source.text == plain and span.end_line <= len(starts):
            start, end = starts[span.line - 1] + span.column - 1, starts[span.end_line - 1] + span.end_column - 1
            yield start, end, replacement.replace("\n", line_end)


def _not_touching(changes: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
    """The sorted changes that touch no other. Where two disagree, neither is sure."""
    kept, reach = [], -1
    for index, change in enumerate(changes):
        start, end, _ = change
        if start > reach and (index + 1 == len(changes) or changes[index + 1][0] > end):
            kept.append(change)
        reach = max(reach, end)
    return kept


def _lines(content: bytes) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", content.decode(_exact_encoding(content)))
