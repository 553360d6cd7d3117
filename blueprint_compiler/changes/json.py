"""The report for programs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from blueprint_compiler.fleet.cost import CostChange

from .model import Change, ChangedSetting, DiffReport, Level
from .provider import assumed_release
from .wording import subject


def render(reports: Sequence[DiffReport]) -> str:
    return json.dumps(document_of(reports) | _assumptions(reports), indent=2) + "\n"


def document_of(reports: Sequence[DiffReport]) -> dict[str, Any]:
    return {
        "changes": [_change(change, report) for report in reports for change in report.changes],
        "notices": [
            {"blueprint": report.blueprint, "kind": notice.kind, "message": notice.message}
            for report in reports
            for notice in report.notices
        ],
        "may_destroy": any(report.may_destroy for report in reports),
        "trips": [level for level in Level if any(report.trips(level) for report in reports)],
    }


def _assumptions(reports: Sequence[DiffReport]) -> dict[str, Any]:
    return {
        "costs": [_cost(report.blueprint, report.cost) for report in reports if report.cost and report.changes],
        "provider": assumed_release(),
    }


def _change(change: Change, report: DiffReport) -> dict[str, Any]:
    chips = change.chips
    return {
        "module": change.module,
        "action": change.action,
        "blueprint": report.blueprint,
        "summary": subject(change),
        "resources": [resource._asdict() for resource in change.resources],
        "chips": chips.total if chips else None,
        "reserved": bool(chips and chips.reserved),
        "causes": [_cause(cause) for cause in change.causes],
        "notes": change.notes,
        "refusals": change.refusals,
        "level": change.level,
        "lost_chips": change.lost.total if change.lost else None,
        "allowed": change.allowed,
    }


def _cost(blueprint: str, change: CostChange) -> dict[str, Any]:
    old, new = (
        {"least": each.least, "most": each.most, "unpriced": each.unpriced} for each in (change.old, change.new)
    )
    difference = {"least": change.least, "most": change.most}
    return {"blueprint": blueprint, "old": old, "new": new, "idle_reserved": change.idle, "change": difference}


def _cause(cause: ChangedSetting) -> dict[str, Any]:
    file, line = (cause.span.source.name, cause.span.line) if cause.span else (None, None)
    return {"setting": cause.setting, "change": cause.change, "file": file, "line": line}
