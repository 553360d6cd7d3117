"""The report of an adoption, as data."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from blueprint_compiler import hcl


class Risk(StrEnum):
    HIGH = "high"  # nodes restart, or running jobs may be disturbed
    MEDIUM = "medium"  # something behaves differently afterwards
    LOW = "low"


class Move(NamedTuple):
    """What becomes of one instance of gcluster's state."""

    group: str
    old: str
    new: str | None
    reason: str | None = None  # why it is left out


class Refusal(NamedTuple):
    address: str
    cause: str
    help: str


class Pin(NamedTuple):
    module: str
    route: tuple[str, ...]  # a setting, and perhaps a key within it
    value: hcl.Value
    reason: str


class Update(NamedTuple):
    """One thing that the first apply changes in place."""

    address: str
    attribute: str
    change: str
    risk: Risk
    note: str = ""


class Chore(NamedTuple):
    """Something to do by hand after the first apply."""

    text: str
    command: str | None = None


class Report(NamedTuple):
    deployment: str
    moves: list[Move]
    pins: list[Pin]
    updates: list[Update]
    created: list[str]
    chores: list[Chore]
    refusals: list[Refusal]
