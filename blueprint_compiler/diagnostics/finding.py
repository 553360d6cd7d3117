"""What bpc has to say about its input, and where."""

from __future__ import annotations

import os
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


class Severity(StrEnum):
    ERROR = "error"  # the build, the apply or the workload will surely fail
    WARNING = "warning"  # probably wrong
    NOTE = "note"  # true and worth knowing; never affects the exit status


class Source(NamedTuple):
    """A file, or a command-line flag such as `--vars`, as decoded text with LF line ends."""

    name: str
    text: str

    @property
    def is_flag(self) -> bool:
        return self.name in ("--vars", "--backend-config")

    def path_from(self, root: Path) -> Path | None:
        """The file's path: relative if it is under `root`, else absolute. A flag has none."""
        if self.is_flag:
            return None
        path = Path(os.path.realpath(self.name))
        return path.relative_to(root) if path.is_relative_to(root) else path

    def line(self, number: int) -> str:
        lines = _lines(self.text)
        return lines[number - 1] if 0 < number <= len(lines) else ""

    def start(self) -> Span:
        return Span(self, 1, 1, 1, 1)

    def span(self, start: int, end: int) -> Span:
        """The span between two character offsets."""
        return Span(self, *self._position(start), *self._position(end))

    def _position(self, offset: int) -> tuple[int, int]:
        return self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)

    def __repr__(self) -> str:
        return f"Source({self.name!r})"


@lru_cache(maxsize=8)
def _lines(text: str) -> list[str]:
    return text.split("\n")


class Span(NamedTuple):
    """A range of text. Lines and columns count from 1, and `end_column` is just past the last character."""

    source: Source
    line: int
    column: int
    end_line: int
    end_column: int

    def label(self, text: str = "") -> Label:
        return Label(self, text)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


class Label(NamedTuple):
    span: Span
    text: str = ""


class Edit(NamedTuple):
    """A replacement that is sure to be what the user meant."""

    span: Span
    replacement: str


class Diagnostic(NamedTuple):
    rule: str
    severity: Severity
    message: str
    at: Label
    related: tuple[Label, ...] = ()
    help: str | None = None
    fix: Edit | None = None

    def as_warning(self) -> Diagnostic:
        """An error lowered to a warning. A note stays a note."""
        return self._replace(severity=Severity.WARNING) if self.severity is Severity.ERROR else self


class _Maker(NamedTuple):
    severity: Severity

    def __call__(
        self,
        rule: str,
        message: str,
        at: Span | Label,
        *,
        help: str | None = None,
        related: Iterable[Label] = (),
        fix: Edit | None = None,
    ) -> Diagnostic:
        label = at.label() if isinstance(at, Span) else at
        others = tuple(other for other in dict.fromkeys(related) if other.span != label.span)
        return Diagnostic(rule, self.severity, message, label, others, help, fix)


error, warning, note = _Maker(Severity.ERROR), _Maker(Severity.WARNING), _Maker(Severity.NOTE)


def has_errors(diagnostics: Iterable[Diagnostic]) -> bool:
    return any(diagnostic.severity is Severity.ERROR for diagnostic in diagnostics)


def in_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Sorted by position, with each finding once."""
    unique: dict[tuple[str, int, int, str, str], Diagnostic] = {}
    for found in diagnostics:
        span = found.at.span
        unique.setdefault((span.source.name, span.line, span.column, found.rule, found.message), found)
    return [unique[key] for key in sorted(unique)]
