"""The JSON Schema for editors: the blueprint's own, plus the settings that the built-in modules declare."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from blueprint_compiler import hcl
from blueprint_compiler.data import data_directory
from blueprint_compiler.library import Input, Interface, Library, builtin_sources

Schema = dict[str, Any]

_EXPRESSION = r"\$\(|^\(\([\s\S]*\)\)$"
_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"

# Every value may be null or an expression, and Terraform converts between text, numbers and booleans.
_KINDS: dict[str, Schema] = {
    "string": {"type": ["string", "number", "boolean", "null"]},
    **{
        kind: {
            "type": [json_type, "string", "null"],
            "pattern": f"{converted}|{_EXPRESSION}" if converted else _EXPRESSION,
            "patternErrorMessage": f"Expected {expected}, or an expression such as $(vars.name).",
        }
        for kind, json_type, converted, expected in (
            ("number", "number", _NUMBER, "a number"),
            ("bool", "boolean", "^(true|false|0|1)$", "true or false"),
            ("list", "array", None, "a list"),
            ("map", "object", None, "a map"),
        )
    },
}
_WRITTEN_AS = {"set": "list", "tuple": "list", "object": "map"}


def deployment_schema() -> str:
    return _shipped("deployment")


def editor_schema() -> str:
    schema, deployment = json.loads(_shipped("blueprint")), json.loads(_shipped("deployment"))
    definitions, library = schema["definitions"], Library(Path())
    module = definitions["module"]["properties"]
    module["source"]["examples"] = list(builtin_sources())
    definitions["deployment_file"] = {
        key: deployment[key] for key in deployment if key not in ("$schema", "definitions")
    }
    definitions |= {f"terraform_{kind}": accepted for kind, accepted in _KINDS.items()}

    by_source = []
    for source in builtin_sources():
        settings = settings_schema(source, library.find(source).interface, module["settings"]["properties"])
        by_source.append(
            {
                "if": {"properties": {"source": {"const": source}}, "required": ["source"]},
                "then": {"properties": {"settings": settings}},
            }
        )
    # Cluster Toolkit's own modules have the same sources, and may have other settings.
    schema["if"] = {"required": ["toolkit_modules_url"]}
    schema["else"] = {
        "properties": {"deployment_groups": {"items": {"properties": {"modules": {"items": {"allOf": by_source}}}}}}
    }
    return _layout({"$comment": "Written by `bpc schema`. Do not edit.", **schema}) + "\n"


def _shipped(name: str) -> str:
    return (data_directory("schemas") / f"{name}.schema.json").read_text(encoding="utf-8")


def settings_schema(source: str, interface: Interface, respelt: Schema) -> Schema:
    """`respelt` are the settings that a blueprint may write otherwise than the module declares them."""
    properties = {}
    for name, declared in sorted(interface.inputs.items()):
        need = " Required, unless `use` or a variable of this name supplies it." if declared.required else ""
        described: Schema = {"description": f"{declared.description}{need}\n\nType: {brief_type(declared.type)}"}
        if name not in respelt:
            described |= _of_type(declared.type, declared.default)
        if choices := _choices(declared):
            described["examples"] = choices
        properties[name] = described
    return {"title": source, "properties": properties, "additionalProperties": False}


def brief_type(declared: hcl.Type) -> str:
    """A type without the attributes of its objects."""
    if declared.kind in ("list", "set", "map"):
        return f"{declared.kind}({brief_type(declared.element)})"
    return declared.kind


def _of_type(declared: hcl.Type, default: hcl.Value = None) -> Schema:
    kind = _WRITTEN_AS.get(declared.kind, declared.kind)
    schema: Schema = {"allOf": [{"$ref": f"#/definitions/terraform_{kind}"}]} if kind in _KINDS else {}
    if default not in (None, "", [], {}) and declared.kind != "object" and hcl.is_known(default):
        schema["default"] = hcl.to_json(default)
    if declared.kind == "object":
        schema["properties"] = {
            name: _of_type(attribute, declared.optional.get(name)) for name, attribute in declared.attributes.items()
        }
    elif declared.kind in ("list", "set", "map") and declared.element.kind != "any":
        schema["additionalProperties" if declared.kind == "map" else "items"] = _of_type(declared.element)
    return schema


def _choices(declared: Input) -> list[str]:
    """The words of a validation such as `contains(["A", "B"], var.name)`, to offer as completions."""
    tests = (condition.test.parse() for condition in declared.validations)
    for node in (node for test in tests if test for node in hcl.walk(test)):
        if isinstance(node, hcl.Call) and node.name == "contains" and len(node.args) == 2:
            words, tested = node.args
            if isinstance(words, hcl.TupleExpr) and [r.path for r in hcl.references(tested)] == [(declared.name,)]:
                values = (item.value for item in words.items if isinstance(item, hcl.Literal))
                return [value for value in values if value and isinstance(value, str)]
    return []


def _layout(value: Any, indent: str = "") -> str:
    """JSON in which whatever is short stays on one line."""
    flat = json.dumps(value)
    if len(flat) <= 100 or not isinstance(value, dict | list):
        return flat
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    entries = (f"{inner}{json.dumps(key)}: {_layout(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(entries) + f"\n{indent}}}"
