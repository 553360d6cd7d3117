"""Asks the real Terraform, and this package, what expressions come to, in a form that can be compared."""

import base64
import json
import subprocess
from decimal import Context

from hypothesis import Phase, given, settings

from blueprint_compiler.hcl import EvaluationError, Scope, evaluate, is_known, parse_expression
from tests.support.tools import program

ERROR = "(error)"
LATER = "(known after apply)"


def terraform(folder, *words, stdin=""):
    command = [program("terraform"), *words]
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True, timeout=300)


def ask_terraform(folder, expressions):
    """One process answers for all. In an expression, `terraform_data.x.output` is unknown."""
    items = "".join(f'try(base64encode(jsonencode([\n{text}\n])), "{ERROR}"),\n' for text in expressions)
    (folder / "main.tf").write_text(f'resource "terraform_data" "x" {{}}\nlocals {{\nall = [\n{items}]\n}}\n')
    done = terraform(folder, "console", "-no-color", stdin="local.all\n")
    assert done.returncode == 0 and done.stdout.startswith("["), done.stdout[:3000] + done.stderr[:3000]
    lines = [line.strip(' ",') for line in done.stdout.splitlines()[1:-1]]
    return [line if line in (ERROR, LATER) else _comparable(base64.b64decode(line).decode()) for line in lines]


def ask_bpc(folder, text):
    scope = Scope({}, read_file=lambda path: (folder / path).read_bytes().decode(), unknown_roots=True)
    try:
        value = evaluate(parse_expression(text + "\n"), scope)
    except EvaluationError:
        return ERROR
    if not is_known(value):
        return LATER
    return _comparable(evaluate(parse_expression("jsonencode([v])"), Scope({"v": value})))


def _comparable(encoded):
    """Terraform's numbers are binary, and so wrong after some 150 digits."""

    def number(text):
        return "number " + str(Context(prec=100).create_decimal(text).normalize(Context(prec=100)) + 0)

    return json.loads(encoded, parse_int=number, parse_float=number)[0]


def disagreements(folder, expressions):
    """Each as (expression, Terraform's answer, ours)."""
    answers = zip(expressions, ask_terraform(folder, expressions), strict=True)
    return [(text, theirs, ours) for text, theirs in answers if (ours := ask_bpc(folder, text)) != theirs]


def sample(strategy, count):
    """The same distinct examples on every run, gathered so that one process can check them all."""
    found = {}

    @settings(max_examples=count, phases=[Phase.generate], database=None)
    @given(strategy)
    def gather(example):
        found[repr(example)] = example

    gather()
    return list(found.values())
