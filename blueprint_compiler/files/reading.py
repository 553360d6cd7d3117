"""Reads a file as people save it: with any line ends, a byte order mark, or in UTF-16."""

import json
import os
import stat
from collections.abc import Mapping
from pathlib import Path

from blueprint_compiler.diagnostics import Diagnostic, Source, Span, error

from .boundary import real

MAX_FILE_BYTES = 8 << 20
_USUAL_BYTES = 64 << 10


class Files:
    """The files as one compilation sees them. Nothing is cached, so each read gives the current text.

    `drafts` are contents in memory, by real path, which stand in for what is on disk: edits not yet saved.
    """

    def __init__(self, drafts: Mapping[Path, bytes] | None = None) -> None:
        self.drafts = drafts or {}

    def read(self, path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
        """A file's bytes, up to one more than the limit, which shows that it is too large."""
        if self._is_draft(path):
            return self.drafts[real(path)][: limit + 1]
        with open(path, "rb") as file:
            start = file.read(min(limit + 1, _USUAL_BYTES))  # asking for the limit would set aside that much memory
            return start + file.read(limit + 1 - len(start)) if len(start) == _USUAL_BYTES else start

    def exists(self, path: Path) -> bool:
        return self._is_draft(path) or os.path.exists(path)

    def is_file(self, path: Path) -> bool:
        return self._is_draft(path) or os.path.isfile(path)

    def names_in(self, folder: Path) -> list[str]:
        drafted = (path.name for path in self.drafts if path.parent == real(folder))
        return sorted({*os.listdir(folder), *drafted})

    def source(
        self, path: Path, report: list[Diagnostic], named_at: Span | None = None, limit: int = MAX_FILE_BYTES
    ) -> Source | None:
        """The text of a file. `named_at` is where a blueprint refers to it, if one does."""
        name = str(path)
        where = named_at or Source(name, "").start()
        try:
            # A pipe is fine on the command line, but one that a blueprint names could block for ever.
            if named_at and not self._is_draft(path) and not stat.S_ISREG(os.stat(path).st_mode):
                report.append(error("unreadable-file", f"{name} is not a regular file", where, help="name a file"))
                return None
            content = self.read(path, limit)
        except (OSError, ValueError) as failure:
            cause = (getattr(failure, "strerror", None) or str(failure)).lower()
            report.append(error("unreadable-file", f"cannot read {name}: {cause}", where, help="check the path"))
            return None
        if len(content) > limit:
            message = f"{name} is larger than {limit >> 20} MiB"
            report.append(error("limit-exceeded", message, where, help="split it into smaller files"))
            return None
        try:
            return Source(name, decoded(content))
        except UnicodeDecodeError as failure:
            offset = len(decoded(content[: len(content) - len(failure.object) + failure.start], "replace"))
            span = Source(name, decoded(content, "replace")).span(offset, offset + 1)
            message = f"the byte 0x{failure.object[failure.start]:02X} is not {failure.encoding.upper()} text"
            report.append(error("unreadable-file", message, span, help="save the file as UTF-8"))
            return None

    def _is_draft(self, path: Path) -> bool:
        return bool(self.drafts) and "\0" not in str(path) and real(path) in self.drafts


ON_DISK = Files()


def decoded(content: bytes, errors: str = "strict") -> str:
    """The text, with LF line ends and no byte order mark. YAML tells its encodings apart as JSON does."""
    return with_lf(content.decode(json.detect_encoding(content), errors))


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
