"""Findings for programs."""

import json
from collections.abc import Iterable

from .finding import Diagnostic, Label


def render(diagnostics: Iterable[Diagnostic]) -> str:
    return json.dumps({"diagnostics": [as_data(diagnostic) for diagnostic in diagnostics]}, indent=2) + "\n"


def as_data(diagnostic: Diagnostic) -> dict[str, object]:
    return {
        "rule": diagnostic.rule,
        "severity": str(diagnostic.severity),
        "message": diagnostic.message,
        **_position(diagnostic.at),
        "help": diagnostic.help,
        "related": [{"message": label.text, **_position(label)} for label in diagnostic.related],
    }


def _position(label: Label) -> dict[str, object]:
    return {"file": label.span.source.name, "line": label.span.line, "column": label.span.column}
