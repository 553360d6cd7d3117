"""Findings as GitHub Actions workflow commands, which show as annotations on a pull request."""

from collections.abc import Iterable
from pathlib import Path

from .finding import Diagnostic, Severity
from .text import printable

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def render(diagnostics: Iterable[Diagnostic], *, root: Path) -> str:
    """One line for each finding. GitHub expects paths to start at the repository's `root`."""
    return "".join(_command(diagnostic, root) + "\n" for diagnostic in diagnostics)


def _command(diagnostic: Diagnostic, root: Path) -> str:
    span = diagnostic.at.span
    properties: dict[str, object] = {"title": f"bpc: {diagnostic.rule}"}
    if path := span.source.path_from(root):
        properties |= {"file": path.as_posix(), "line": span.line, "endLine": max(span.line, span.end_line)}
        if span.end_line == span.line:  # GitHub refuses columns on a range of lines
            properties |= {"col": span.column, "endColumn": max(span.column, span.end_column)}
    # The log shows the message without the properties, so it repeats the place.
    lines = [f"{span}: {diagnostic.message}" + (f" ({diagnostic.at.text})" if diagnostic.at.text else "")]
    lines += [f"{label.span}: {label.text or 'see here too'}" for label in diagnostic.related]
    lines += f"help: {diagnostic.help}".split("\n") if diagnostic.help else ()
    listed = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items())
    return f"::{_COMMANDS[diagnostic.severity]} {listed}::{'%0A'.join(map(_data, lines))}"


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
