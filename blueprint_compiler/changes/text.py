"""The report for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence

from blueprint_compiler.diagnostics.text import paint, printable

from .model import Action, Change, ChangedSetting, DiffReport, Notice
from .wording import ALLOWED, basis, cost_notice, headline, is_news, sections, shortened, subject

_COLOURS = {Action.DESTROY: "1;31", Action.REPLACE: "1;31", Action.UNKNOWN: "1;33", Action.CREATE: "32"}
_INDENT = " " * 11
_WIDTH = 100


def render(reports: Sequence[DiffReport], *, colour: bool = False) -> str:
    changed = [report for report in reports if is_news(report)]
    if not changed:
        return "No changes.\n"
    return "\n".join([*(line for report in changed for line in lines_of(report, colour)), basis(), ""])


def lines_of(report: DiffReport, colour: bool, verdict: str | None = None) -> Iterator[str]:
    """`verdict` replaces the headline."""
    heading = f"{report.blueprint}: {verdict or headline(report)}"
    yield paint(printable(heading), "1;31" if report.may_destroy else "1", colour)
    yield ""
    for notice in report.notices:
        yield from (paint(f"! {line}", "1;33", colour) for line in _wrapped(notice))
        yield ""
    for title, changes in sections(report):
        yield paint(title, "1", colour)
        for change in changes:
            action = paint(
                f"{change.action:<8}", _COLOURS.get(Action.DESTROY if change.loses_in_place else change.action), colour
            )
            yield f"  {action} {printable(f'{change.module}: {subject(change)}')}"
            yield from (_INDENT + printable(line) for line in _details(change))
        yield ""
    if cost := cost_notice(report):
        yield from (*_wrapped(cost), "")


def _wrapped(notice: Notice) -> list[str]:
    return textwrap.wrap(printable(notice.message), _WIDTH, break_long_words=False, break_on_hyphens=False)


def _details(change: Change) -> list[str]:
    refusals = [f"the apply will fail: {refusal}" for refusal in change.refusals]
    return [
        *[ALLOWED] * change.allowed,
        *refusals,
        *shortened([_cause(cause) for cause in change.causes]),
        *shortened(change.notes),
    ]


def _cause(cause: ChangedSetting) -> str:
    place = f"  ({cause.span.source.name}:{cause.span.line})" if cause.span else ""
    return f"{cause.setting}: {cause.change}{place}"
