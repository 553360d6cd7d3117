"""The two names that become labels, and the labels that every resource gets."""

import unicodedata

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import Diagnostic, Span, error

from .model import Blueprint
from .nodes import Entries, Formula, Node, Scalar, call, entries_of, traversal

_MAX_LABELS = 64
_CHARACTERS = "at most 63 lower-case letters, digits, _ and -"


def is_label_value(text: str) -> bool:
    return len(text) <= 63 and all(c in "_-" or unicodedata.category(c) in ("Ll", "Lo", "Nd") for c in text)


def add_default_labels(blueprint: Blueprint, report: list[Diagnostic]) -> None:
    variables, span = blueprint.variables, blueprint.span
    if "deployment_name" not in variables.nodes:
        variables.nodes["deployment_name"] = Scalar(hcl.UNKNOWN, span)
        if not blueprint.options.shared:
            advice = 'add "deployment_name" under vars, or pass --vars deployment_name=NAME'
            report.append(error("blank-variable", 'the variable "deployment_name" is required', span, help=advice))
    defaults: dict[str, Node] = {
        "ghpc_blueprint": Scalar(blueprint.name, span, blueprint.name),
        "ghpc_deployment": Formula(traversal("var", "deployment_name"), span),
    }
    base = Entries(defaults, span, dict.fromkeys(defaults, span))
    given = variables.nodes.get("labels")
    if given is None:
        variables.nodes["labels"] = base
    elif isinstance(given, Entries):
        variables.nodes["labels"] = Entries(base.entries | given.entries, given.span, base.keys | given.keys)
    else:
        variables.nodes["labels"] = call("merge", [base, given], given.span)


def check_labels(blueprint: Blueprint, report: list[Diagnostic]) -> None:
    variables = blueprint.variables
    _check_name("blueprint_name", blueprint.name, blueprint.span, report)
    name, node = variables.values["deployment_name"], variables.nodes["deployment_name"]
    if name is not hcl.UNKNOWN and not _check_name("deployment_name", name, node.span, report):
        variables.values["deployment_name"] = hcl.UNKNOWN
    labels = variables.nodes["labels"]
    if len(entries_of(labels)) > _MAX_LABELS:
        message = f"with bpc's own there are {len(entries_of(labels))} labels, and a resource can have {_MAX_LABELS}"
        report.append(error("invalid-label", message, labels.span, help="remove some"))
    for key, node in entries_of(labels).items():
        assert isinstance(labels, Entries)
        value = variables.values["labels"][key]
        if not (key[:1].isalpha() and is_label_value(key)):
            advice = f"start with a letter, and use {_CHARACTERS}"
            report.append(error("invalid-label", f'"{key}" cannot name a label', labels.keys[key], help=advice))
        elif node.span != blueprint.span and value is not hcl.UNKNOWN and not _fits(value):
            advice = f"use {_CHARACTERS}"
            report.append(error("invalid-label", f'the label "{key}" cannot have this value', node.span, help=advice))


def _fits(value: hcl.Value) -> bool:
    return value is not None and not isinstance(value, list | dict) and is_label_value(hcl.to_string(value))


def _check_name(key: str, name: hcl.Value, span: Span, report: list[Diagnostic]) -> bool:
    if isinstance(name, str) and name and is_label_value(name):
        return True
    shown = hcl.format_expression(hcl.from_value(name)) if hcl.is_known(name) else "this"
    report.append(error("invalid-label", f"{key} cannot be {shown}", span, help=f"use text of {_CHARACTERS}"))
    return False
