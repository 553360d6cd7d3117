"""Reviews for a terminal and for programs: the change report, and then what was changed by hand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from blueprint_compiler.changes import json, text
from blueprint_compiler.changes.real_plan import HandChange
from blueprint_compiler.changes.wording import headline, shortened
from blueprint_compiler.diagnostics import count
from blueprint_compiler.diagnostics.text import paint, printable

from .review import Review

_INDENT = " " * 11


def title_of(change: HandChange) -> str:
    """`LocalQueue research/user-queue`."""
    return " ".join(
        filter(None, [change.resource.kind, "/".join(filter(None, [change.namespace, change.resource.name]))])
    )


def as_text(review: Review, *, colour: bool = False) -> str:
    lines = list(text.lines_of(review.report, colour, _verdict(review)))
    if review.by_hand:
        lines += [
            paint("Changed by hand", "1", colour),
            *(line for each in review.by_hand for line in _lines(each)),
            "",
        ]
    for unchecked in review.unchecked:
        lines += [paint(printable(f"! {unchecked.message}"), "1;33", colour), ""]
    return "".join(f"{line}\n" for line in lines)


def _verdict(review: Review) -> str:
    report = review.report
    sentences = [headline(report)]
    if not report.changes and not report.is_doubted:
        if not review.is_planned:
            sentences = ["Nothing of it is deployed yet, so nothing is destroyed."]
        elif review.has_changes:
            sentences = ["Nothing is destroyed. Only outputs or Terraform's own records change."]
        elif review.by_hand or review.unchecked or report.notices:
            sentences = ["Terraform changes nothing."]
    if review.by_hand:
        sentences.append(f"{count(len(review.by_hand), 'thing was', 'things were')} changed by hand.")
    return " ".join(sentences)


def _lines(change: HandChange) -> Iterator[str]:
    action, *state = change.what.split()[::-1]
    yield printable(f"  {action:<8} {change.module}: {title_of(change)}" + ", which is still terminating" * bool(state))
    outcome = f"a deploy leaves it: {change.left_because}" if change.left_because else "a deploy puts it back"
    details = [*shortened([f"{cause.setting}: {cause.change}" for cause in change.causes]), outcome]
    yield from (_INDENT + printable(line) for line in details)


def as_document(reviews: Sequence[Review]) -> dict[str, Any]:
    """The fields of `bpc diff`, with `group` for its `blueprint`."""
    document = json.document_of([review.report for review in reviews])
    for item in (*document["changes"], *document["notices"]):
        item["group"] = item.pop("blueprint")
    return document | {
        "drift": [_hand_change(change, review) for review in reviews for change in review.by_hand],
        "unchecked": [{"group": each.report.blueprint, **gap._asdict()} for each in reviews for gap in each.unchecked],
        "groups": [
            {"name": each.report.blueprint, "has_changes": each.has_changes or each.needs_repair} for each in reviews
        ],
    }


def _hand_change(change: HandChange, review: Review) -> dict[str, Any]:
    return {
        "group": review.report.blueprint,
        "module": change.module,
        **change.resource._asdict(),
        "namespace": change.namespace,
        "change": change.what,
        "fields": [{"field": cause.setting, "change": cause.change} for cause in change.causes],
        "repairable": not change.left_because,
        "left_because": change.left_because,
    }
