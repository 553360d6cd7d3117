"""The report of an adoption, for people and for programs."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator

from blueprint_compiler.diagnostics import count
from blueprint_compiler.diagnostics.document import Section, Table

from .model import Report, Risk

WAY_BACK = "gcluster's deployment works as before until bpc's first apply begins. From then on there is no way back."
_BASIS = (
    "This is worked out from the state alone. `bpc deploy` checks it against a real plan before it changes anything."
)
_MOST_REFUSALS = 20


def sections(report: Report) -> Iterator[Section]:
    carried = [move for move in report.moves if move.new]
    left = [move for move in report.moves if not move.new]
    if report.refusals:
        yield Section(f"Cannot adopt {report.deployment}: {count(len(report.refusals), 'refusal')}", level=1)
        for refusal in report.refusals[:_MOST_REFUSALS]:
            yield Section(refusal.address, [refusal.cause, f"help: {refusal.help}"])
        if report.refusals[_MOST_REFUSALS:]:
            yield Section(f"And {len(report.refusals) - _MOST_REFUSALS:,} more, which --format json lists")
        return
    totals = f"{count(len(carried), 'resource')} carried over, {len(left):,} left out, and none destroyed."
    yield Section(f"Adopting {report.deployment}", [totals, _BASIS, WAY_BACK], level=1)
    pins = [(pin.module, ".".join(pin.route), json.dumps(pin.value), pin.reason) for pin in report.pins]
    updates = [
        (each.address, each.risk, f"{each.attribute}: {each.change}" + (f" ({each.note})" if each.note else ""))
        for each in sorted(report.updates, key=lambda each: list(Risk).index(each.risk))
    ]
    tables = {
        "Pinned to what is running": Table(("Module", "Setting", "Value", "Why"), pins),
        "Changed in place": Table(("Resource", "Risk", "Change"), _folded(updates)),
        "Created": Table(("Resource",), _folded((address,) for address in report.created)),
        "Carried over": Table(("From", "To"), _folded((move.old, move.new or "") for move in carried)),
        "Left out": Table(("Resource", "Why"), _folded((move.old, move.reason or "") for move in left)),
    }
    yield from (Section(heading, table=table) for heading, table in tables.items() if table.rows)
    chores = (line for chore in report.chores for line in (chore.text, chore.command and f"  {chore.command}") if line)
    yield Section("After the first apply", list(chores))


def _folded(rows: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Rows that differ only in the keys of their addresses become one."""
    groups: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for row in rows:
        key = tuple(re.sub(r"\[.*?\]", "[*]", cell) if cell.startswith("module.") else cell for cell in row)
        groups.setdefault(key, []).append(row)
    return [(f"{key[0]} ({len(same):,})", *key[1:]) if same[1:] else same[0] for key, same in groups.items()]


def as_json(report: Report, folder: str | None) -> str:
    """`folder` is where it was written, if it was."""
    document = {
        "deployment": report.deployment,
        "adoptable": not report.refusals,
        "written": folder,
        "refusals": [each._asdict() for each in report.refusals],
        "resources": [each._asdict() for each in report.moves],
        "pins": [
            {"module": pin.module, "setting": ".".join(pin.route), "value": pin.value, "reason": pin.reason}
            for pin in report.pins
        ],
        "updates": [each._asdict() for each in report.updates],
        "created": report.created,
        "cleanup": [each._asdict() for each in report.chores],
    }
    return json.dumps(document, indent=2) + "\n"
