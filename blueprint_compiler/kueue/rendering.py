"""Renders a user's manifest as Terraform would (or with Jinja2), keeping the way back to its lines."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import Diagnostic, Source, Span, did_you_mean, error

from .manifests import Locator

Rendering = tuple[str, Locator]


def verbatim(source: Source) -> Rendering:
    return source.text, lambda span: span._replace(source=source)


def render_terraform(
    source: Source,
    variables: Mapping[str, hcl.Value],
    given_at: Span,
    read_file: Callable[[str], str | None],
    report: list[Diagnostic],
) -> Rendering | None:
    """None if it fails, or needs a value that is not known before apply."""
    try:
        template = hcl.parse_template(source.text)
        missing = {found.root: found for found in reversed(hcl.references(template)) if found.root not in variables}
        for name, found in missing.items():
            span = source.span(found.start, found.start + len(name))
            report.append(_missing(name, span, variables, given_at, f"write $${{{name}}}"))
        if missing:
            return None
        rendered = hcl.render_template(template, hcl.Scope(variables, read_file=read_file))
    except (hcl.HclSyntaxError, hcl.EvaluationError) as failure:
        rule = "limit-exceeded" if isinstance(failure, hcl.LimitError) else "template-invalid"
        advice = "correct the template; write $${ and %%{ where the text is meant literally"
        report.append(error(rule, failure.message, source.span(failure.start, failure.end), help=advice))
        return None
    text = rendered.text
    if not isinstance(text, str):
        return None

    def locate(span: Span) -> Span:
        start = _offset(text, span.line, span.column)
        first = rendered.source_offset(start)
        last = rendered.source_offset(max(start, _offset(text, span.end_line, span.end_column) - 1))
        if source.text.startswith("${", last):
            last = max(last, source.text.find("}", last))
        return source.span(first, max(first, last) + 1)

    return text, locate


def render_jinja(
    source: Source, variables: Mapping[str, hcl.Value], given_at: Span, report: list[Diagnostic]
) -> Rendering | None:
    from .sandbox import render_apart

    result = render_apart(source.text, hcl.to_json(dict(variables)))
    if "text" not in result:
        span = _whole_line(source, result.get("line") or 1)
        if name := result.get("undefined"):
            report.append(_missing(name, span, variables, given_at, "wrap it in {% raw %}"))
        else:
            rule = "limit-exceeded" if result.get("limit") else "template-invalid"
            report.append(error(rule, f"cannot render this: {result['error']}", span, help="correct the template"))
        return None
    text = result["text"]

    @cache
    def origins() -> dict[int, int]:
        """Jinja2 keeps no map from its output, so lines are matched by likeness."""
        from difflib import SequenceMatcher

        matcher = SequenceMatcher(None, text.split("\n")[:5000], source.text.split("\n")[:5000])
        blocks = matcher.get_opcodes()
        return {a + n + 1: min(b + n + 1, max(end, 1)) for _, a, stop, b, end in blocks for n in range(stop - a)}

    return text, lambda span: _whole_line(source, origins().get(span.line, 1))


def _missing(name: str, span: Span, variables: Mapping[str, hcl.Value], given_at: Span, literally: str) -> Diagnostic:
    advice = did_you_mean(
        name, variables, f'add "{name}" to the template\'s variables; if it is plain text, {literally}'
    )
    related = [given_at.label("its variables come from here")]
    return error(
        "template-variable-missing",
        f'the template reads "{name}", which it is not given',
        span,
        related=related,
        help=advice,
    )


def _offset(text: str, line: int, column: int) -> int:
    before = text.split("\n", line - 1)[:-1]
    return min(sum(map(len, before)) + len(before) + column - 1, max(len(text) - 1, 0))


def _whole_line(source: Source, number: int) -> Span:
    line = source.line(number)
    return Span(source, number, len(line) - len(line.lstrip()) + 1, number, len(line) + 1)
