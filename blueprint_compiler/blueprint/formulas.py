"""Finds `$(...)` and `((...))` in values, and turns them into expressions in Terraform's names."""

from __future__ import annotations

import re
import unicodedata

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import Diagnostic, Span, did_you_mean, error, warning

from .nodes import Broken, Entries, Formula, Items, Node, Scalar, narrow

_OPENING = re.compile(r"(?<!\\)(\\*)\$\(")
_STEPS_PER_EXPRESSION, _STEPS_PER_CHARACTER = 50, 4  # what parsing costs, in steps of evaluation
_FOR_THE_SHELL = r"if this is meant for a shell or Kubernetes, write \$(...)"


class _Fault(Exception):
    def __init__(self, message: str, near: str, help: str | None) -> None:
        self.message, self.near, self.help = message, near, help


def recognise(node: Node, report: list[Diagnostic]) -> Node:
    """The node with each string that holds an expression turned into a formula."""
    if isinstance(node, Entries):
        for key, span in node.keys.items():
            if "$(vars." in key:
                advice = "build the map in an expression instead: $({(vars.name) = ...})"
                report.append(
                    warning("expression-not-evaluated", "an expression in a key stays text", span, help=advice)
                )
        return Entries({key: recognise(value, report) for key, value in node.entries.items()}, node.span, node.keys)
    if isinstance(node, Items):
        return Items(tuple(recognise(item, report) for item in node.items), node.span)
    if not isinstance(node, Scalar) or not isinstance(node.value, str):
        return node
    text = unicodedata.normalize("NFC", node.value.replace("\r\n", "\n").lstrip("\n"))
    if "(" not in text:
        return node if text == node.value else node._replace(value=text)
    try:
        expression = _parse(text, node.span, report)
    except _Fault as fault:
        report.append(error("invalid-expression", fault.message, narrow(node.span, fault.near), help=fault.help))
        return Broken(node.span)
    if isinstance(expression, hcl.Literal) and isinstance(expression.value, str):
        return node._replace(value=expression.value)
    return Formula(expression, node.span)


def _parse(text: str, span: Span, report: list[Diagnostic]) -> hcl.Expr:
    if text.startswith("((") and text.endswith("))"):
        hcl.charge(_STEPS_PER_EXPRESSION + _STEPS_PER_CHARACTER * len(text))
        return _terraform_expression(text[2:-2])
    if text.startswith("\\((") and text.endswith("))"):
        return hcl.Literal(text[1:])
    if text.startswith("((") and text.rstrip().endswith("))") and re.search(r"\b(var|module)\.", text):
        message = "`((...))` stays text, because white space follows it"
        report.append(warning("expression-not-evaluated", message, span, help="in a block, write |- instead of |"))
    parts: list[hcl.Expr] = []
    literal, position = "", 0
    while opening := _OPENING.search(text, position):
        literal += text[position : opening.start()] + "\\" * (len(opening[1]) // 2)
        position = opening.end()
        if len(opening[1]) % 2:
            literal += "$("
            continue
        hcl.charge(_STEPS_PER_EXPRESSION)
        expression, position = _blueprint_expression(text, position)
        written = text[opening.end() - 2 : position]
        hcl.charge(_STEPS_PER_CHARACTER * len(written))
        if written.startswith("$((") and written.endswith("))") and not hcl.references(expression):
            message = "this looks like shell arithmetic, but bpc evaluates it"
            report.append(warning("expression-for-shell", message, narrow(span, written), help=_FOR_THE_SHELL))
        elif literal.endswith("$"):
            message = "`$$(` is not an escape: this is a dollar sign followed by the expression's value"
            report.append(warning("expression-for-shell", message, narrow(span, "$" + written), help=_FOR_THE_SHELL))
        parts += [hcl.Literal(literal), expression] if literal else [expression]
        literal = ""
    if (literal := literal + text[position:]) or not parts:
        parts.append(hcl.Literal(literal))
    return parts[0] if len(parts) == 1 else hcl.Template(tuple(parts))


def _terraform_expression(text: str) -> hcl.Expr:
    try:
        expression = hcl.parse_expression(text)
    except hcl.HclSyntaxError as failure:
        advice = r"if this is plain text, write \((...))"
        raise _Fault(f"cannot read the expression: {failure.message}", "", advice) from failure
    for reference in hcl.references(expression):
        needed = {"var": 1, "module": 2}.get(reference.root)
        if needed is None or len(reference.path) < needed:
            written = text[reference.start : reference.end]
            advice = "inside ((...)), write var.NAME or module.ID.OUTPUT"
            raise _Fault(f"`{written}` is neither a variable nor a module's output", written, advice)
    _check_functions(expression)
    return expression


def _blueprint_expression(text: str, start: int) -> tuple[hcl.Expr, int]:
    """The expression that starts after a `$(`, and the offset past its `)`."""
    line_end = text.find("\n", start)
    line = text[start:] if line_end < 0 else text[start:line_end]
    near = "$(" + line[: line.find(")") + 1]
    try:
        expression, end = hcl.parse_prefix(line, 0)
    except hcl.HclSyntaxError as failure:
        advice = "`$(` does not nest: use plain parentheses inside" if "$(" in near[2:] else _FOR_THE_SHELL
        raise _Fault(f"cannot read the expression: {failure.message}", near, advice) from failure
    if not line.startswith(")", end):
        if ")" not in line[end:]:
            raise _Fault("`$(` is not closed on its line", near, "add the missing `)`")
        raise _Fault(f"cannot read the expression from `{line[end : end + 20]}` on", near, _FOR_THE_SHELL)
    for reference in hcl.references(expression):
        if not reference.path or not line.startswith(".", reference.start + len(reference.root)):
            advice = f"write $(vars.{reference.root}) for a variable or $(ID.OUTPUT) for an output; {_FOR_THE_SHELL}"
            raise _Fault(f"`{reference.root}` alone is not a reference", near, advice)
    _check_functions(expression)
    return hcl.rewrite(expression, _terraform_name), start + end + 1


def _terraform_name(node: hcl.Expr, bound: frozenset[str]) -> hcl.Expr | None:
    if not isinstance(node, hcl.Variable) or node.name in bound:
        return None
    return hcl.Variable("var") if node.name == "vars" else hcl.GetAttr(hcl.Variable("module"), node.name)


def _check_functions(expression: hcl.Expr) -> None:
    for node in hcl.walk(expression):
        known = not isinstance(node, hcl.Call) or node.name in hcl.FUNCTION_NAMES or "::" in node.name
        if not known and isinstance(node, hcl.Call) and node.name != "ghpc_stage":
            advice = did_you_mean(node.name, [*hcl.FUNCTION_NAMES, "ghpc_stage"], "use one of Terraform's functions")
            raise _Fault(f'there is no function "{node.name}"', node.name, advice)
