"""Checks a document against its JSON Schema, and says what is wrong in plain sentences.

fastjsonschema answers yes or no. jsonschema, which is slow to import but finds every fault, runs only after a no.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from blueprint_compiler.data import data_directory
from blueprint_compiler.diagnostics import Diagnostic, Edit, Span, closest, did_you_mean, error, listing, surely_meant

from .nodes import Broken, Entries, Items, Node, Route, Scalar, descend, plain, replace_at
from .scalars import OLD_BOOLEANS

if TYPE_CHECKING:
    from jsonschema import ValidationError

_KINDS = {"object": "a map", "array": "a list", "string": "text", "integer": "a whole number", "number": "a number"}


@cache
def schema(name: str) -> dict[str, Any]:
    """The schema of a `blueprint` or a `deployment` file."""
    document: dict[str, Any] = json.loads((data_directory("schemas") / f"{name}.schema.json").read_bytes())
    return document


def checker_code(name: str) -> str:
    """A Python module whose `validate` raises if a document does not fit. A wheel ships it, ready made."""
    import fastjsonschema

    code: str = fastjsonschema.compile_to_code(schema(name), use_default=False, detailed_exceptions=False)
    return re.sub(r"(?m)^from fastjsonschema import (\w+), (\w+)$", r"\1 = \2 = ValueError", code)  # spares the import


@cache
def _checker(name: str) -> Callable[[Any], object]:
    try:
        names = vars(import_module(f"blueprint_compiler._data.{name}_checker"))
    except ModuleNotFoundError:
        names = {}
        exec(checker_code(name), names)
    check: Callable[[Any], object] = names["validate"]
    return check


def _fits(data: Any, name: str) -> bool:
    try:
        _checker(name)(data)
    except ValueError:  # which fastjsonschema's exceptions are
        return False
    return True


def validate(document: Node, name: str, report: list[Diagnostic]) -> tuple[Node, list[Route]]:
    """The document with each faulty value marked broken, and the routes to the faults."""
    data = plain(document)
    if _fits(data, name):
        return document, []

    from jsonschema import Draft7Validator

    faults: dict[Route, None] = {}
    checked = document
    for failure in Draft7Validator(schema(name)).iter_errors(data):
        route = tuple(failure.absolute_path)
        node, _ = descend(document, route)
        about_keys = failure.validator in ("additionalProperties", "required", "dependencies")
        if not isinstance(node, Broken) and (about_keys or route not in faults):
            report.extend(_explain(failure, node, route, _heading(document, route)))
        faults[route] = None
        if not about_keys or "cluster_autoscaling" in route or "machine_facts" in route:
            checked = replace_at(checked, route, Broken(node.span))
    return checked, list(faults)


def _heading(document: Node, route: Route) -> Span:
    """The key above a value, or else the value."""
    parent, _ = descend(document, route[:-1])
    return parent.keys[str(route[-1])] if route and isinstance(parent, Entries) else descend(document, route)[0].span


def _explain(failure: ValidationError, node: Node, route: Route, heading: Span) -> Iterator[Diagnostic]:
    rules: Any = failure.schema
    subject = _subject(route)
    if isinstance(node, Entries) and failure.validator in ("additionalProperties", "required", "dependencies"):
        yield from _key_faults(failure, node, subject, heading)
        return
    kinds = rules.get("type", [])
    expected = rules.get("title") or listing(map(str, rules.get("enum", ())), "or")
    expected = expected or _KINDS.get(
        kinds if isinstance(kinds, str) else kinds[-1 - ("null" in kinds)], "true or false"
    )
    if failure.validator == "minItems":
        yield error("schema", f"{subject} is empty", node.span, help="give it at least one item, or remove the group")
    elif failure.validator == "minimum":
        message = f"{subject} must be at least {rules['minimum']}, not {failure.instance}"
        yield error("schema", message, node.span, help="raise it")
    elif "boolean" in kinds and isinstance(node, Scalar) and node.text in OLD_BOOLEANS:
        word = str(OLD_BOOLEANS[node.text]).lower()
        message = f"{subject} must be true or false; in a blueprint, `{node.text}` is text"
        yield error("schema", message, node.span, help=f"write {word}", fix=Edit(node.span, word))
    elif expected == "plain text" and failure.validator == "pattern":
        advice = "expressions work only in the values of vars, settings, configuration and inputs"
        yield error("schema", f"{subject} cannot hold an expression", node.span, help=advice)
    else:
        yield error("schema", f"{subject} must be {expected}, not {_shown(node)}", node.span, help=_advice(node, kinds))


def _key_faults(failure: ValidationError, node: Entries, subject: str, heading: Span) -> Iterator[Diagnostic]:
    rules: Any = failure.schema
    known = list(rules.get("properties", node.entries))
    unused = [key for key in known if key not in node.entries]
    meant = {key: closest(key, unused) for key in node.entries if key not in known}
    if failure.validator == "additionalProperties":
        for key, suggestion in meant.items():
            advice = did_you_mean(key, known, f"the keys are {listing(known)}")
            if "settings" in known and suggestion is None:
                advice = 'if it is a setting, indent it under "settings"'
            fix = Edit(node.keys[key], suggestion) if suggestion and suggestion == surely_meant(key, known) else None
            yield error("unknown-key", f'{subject} has no key "{key}"', node.keys[key], help=advice, fix=fix)
        return
    needs = rules.get("dependencies", {})
    required = (
        rules["required"] if failure.validator == "required" else [n for k in node.entries for n in needs.get(k, ())]
    )
    for key in required:
        if key not in node.entries and key not in meant.values():
            yield error("schema", f'{subject} needs the key "{key}"', heading, help=f'add "{key}: ..."')


def _subject(route: Route) -> str:
    if not route:
        return "the file"
    if isinstance(route[-1], str):
        return f'"{route[-1]}"'
    items = {"deployment_groups": "a group", "modules": "a module", "validators": "a validator"}
    return items.get(str(route[-2]), f'an item of "{route[-2]}"')


def _shown(node: Node) -> str:
    if not isinstance(node, Scalar):
        return "a list" if isinstance(node, Items) else "a map"
    if isinstance(node.value, str):
        return f'"{node.value[:60]}"'
    return "blank" if node.value is None else node.text


def _advice(node: Node, kinds: Any) -> str:
    if isinstance(node, Scalar) and node.value is not None:
        if "array" in kinds:
            return f"write [{node.text[:60]}]"
        if "object" in kinds:
            return "write it as `key: value` lines, with a space after each colon"
        if "string" in kinds and not isinstance(node.value, str) and "boolean" not in kinds:
            return "put it in quotes"
    if isinstance(node, Entries) and "array" in kinds:
        return 'start each item with "- "'
    return "correct the value" if isinstance(node, Scalar) else "check its dashes and indentation"
