"""Looks up an address of Cluster Toolkit's in modules/toolkit-addresses.toml."""

from __future__ import annotations

import re
import tomllib
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from blueprint_compiler.data import data_directory

TAKEN_OVER, STAYS, RENAMED_RULE = "taken_over", "stays", "renamed_rule"


class Row(NamedTuple):
    old: str
    new: str | None = None
    reason: str | None = None  # for leaving it out; beside `new`, only where the blueprint has no such resource


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((data_directory("modules") / "toolkit-addresses.toml").read_text(encoding="utf-8"))


def is_covered(kind: str) -> bool:
    return kind in _table()["kinds"]


def reason_text(reason: str) -> str:
    return str(_table()["reasons"][reason])


@cache
def rows_of(kind: str) -> list[Row]:
    """The first that matches counts."""
    entry = _table()["kinds"][kind]
    return [
        *(Row(old, new) for old, new in entry.get("carry", {}).items()),
        *(Row(old, *both) for old, both in entry.get("carry_if", {}).items()),
        *(Row(old, None, reason) for old, reason in entry.get("leave", {}).items()),
        *(
            Row(old + row.old, row.new and new + row.new, row.reason)
            for other, old, new in entry.get("includes", ())
            for row in rows_of(other)
        ),
    ]


def look_up(kind: str, address: str, attributes: dict[str, Any]) -> Row | None:
    """The row of an address within a module, with its blanks filled in."""
    for row in rows_of(kind):
        if found := _pattern(row.old).fullmatch(address):
            blanks = defaultdict(str, attributes | found.groupdict())
            return Row(address, row.new and row.new.format_map(blanks), row.reason)
    return None


@cache
def _pattern(old: str) -> re.Pattern[str]:
    def blank(name: str) -> str:
        return f"(?:{'|'.join(map(re.escape, name.split('|')))})" if "|" in name else f'(?P<{name}>[^"\\]]*)'

    parts = re.split(r"\{(.*?)\}", old)
    return re.compile("".join(blank(part) if index % 2 else re.escape(part) for index, part in enumerate(parts)))
