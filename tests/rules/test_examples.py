"""Runs the examples that the manual shows, and the further cases in cases/. Select one rule with `-k ID`."""

import io
import json
import re
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from blueprint_compiler import rules
from blueprint_compiler.blueprint import Options
from blueprint_compiler.cli import main
from blueprint_compiler.compiler import compile_blueprint
from blueprint_compiler.diagnostics import Diagnostic, InputError, Severity, Source, Span, text
from blueprint_compiler.emit.lowering import lower
from blueprint_compiler.rules.documentation import examples, read_examples
from tests.rules.edits import BLUEPRINT, edited, write
from tests.support.tools import ROOT

FURTHER = [case for path in sorted(Path(__file__).parent.glob("cases/*.txt")) for case in read_examples(path)]


def numbered(cases):
    seen = Counter()
    for case in cases:
        seen[case.rule] += 1
        yield pytest.param(case, id=f"{case.rule}-{seen[case.rule]}")


def options_of(case):
    return dict(re.findall(r'(\w+)(?: "(.*?)"(?= [a-z]+\b|$))?', case.options))


def findings(files, folder, case):
    deployment = folder / "deployment.yaml" if "deployment.yaml" in files else None
    given, path = options_of(case), write(files, folder)
    options = Options(deployment, modules_directory=ROOT if "toolkit" in given else None, shared="shared" in given)
    if "lint" in given:
        return linted(path)
    compilation = compile_blueprint(path, options)
    try:
        if "build" in given:
            lower(compilation.checked(), compilation.installations)
    except InputError as failure:
        return list(failure.diagnostics)
    return compilation.diagnostics


def linted(path):
    with redirect_stdout(io.StringIO()) as out:
        main(["lint", str(path), "--format", "json"])
    return [
        Diagnostic(each["rule"], Severity(each["severity"]), each["message"], place_of(each).label())
        for each in json.loads(out.getvalue())["diagnostics"]
    ]


def place_of(finding):
    return Span(Source(finding["file"], ""), *(finding["line"], finding["column"]) * 2)


@pytest.mark.parametrize("case", list(numbered(case for case in (*examples(), *FURTHER) if case.fails)))
def test_a_mistake_gives_one_finding_at_its_line(case, tmp_path):
    files, options = edited(case.text), options_of(case)
    found = findings(files, tmp_path, case)
    shown = text.render(found, colour=False)
    assert [finding.rule for finding in found] == [case.rule], shown

    (finding,) = found
    span, marker = finding.at.span, options.get("at", "# <-")
    lines = [(name, n) for name in files for n, line in enumerate(files[name].split("\n"), 1) if marker in line]
    assert lines == [(Path(span.source.name).resolve().relative_to(tmp_path).as_posix(), span.line)], shown
    severity = next((word for word in ("error", "warning", "note") if word in options), None)
    assert finding.severity == (severity or rules.catalogue()[case.rule].severity), shown
    assert options.get("says", "") in shown
    if "fix" in options:
        assert finding.fix.replacement == options["fix"]
        fixed = findings(files | {BLUEPRINT: applied(finding.fix)}, tmp_path, case)
        assert not fixed, text.render(fixed, colour=False)


def applied(edit):
    span, lines = edit.span, edit.span.source.text.split("\n")
    line = lines[span.line - 1][: span.column - 1] + edit.replacement + lines[span.end_line - 1][span.end_column - 1 :]
    return "\n".join([*lines[: span.line - 1], line, *lines[span.end_line :]])


@pytest.mark.parametrize("case", list(numbered(case for case in (*examples(), *FURTHER) if not case.fails)))
def test_a_near_miss_gives_nothing(case, tmp_path):
    found = findings(edited(case.text), tmp_path, case)
    assert not found, text.render(found, colour=False)
