"""What the JSON Schemas, and the modules' own declarations, say about a place in a file."""

from collections.abc import Iterator

from blueprint_compiler.authoring.editor_schema import Schema, settings_schema
from blueprint_compiler.blueprint import Route
from blueprint_compiler.blueprint.schema import schema

from .subject import Subject


def schema_at(subject: Subject, route: Route) -> Schema:
    """Empty where nothing is known."""
    node = root = schema("blueprint" if subject.is_blueprint else "deployment")
    if (setting := subject.setting_at(route)) and (code := subject.code_of(setting[0])):
        root, route = schema("blueprint"), setting[1]
        respelt = root["definitions"]["module"]["properties"]["settings"]["properties"]
        node = settings_schema(code.address, code.interface, {})
        node["properties"].pop(code.interface.metadata.inject_module_id, None)
        for name in respelt.keys() & node["properties"].keys():
            node["properties"][name] = respelt[name]
    node = _flattened(node, root)
    for step in route:
        inner = node.get("items") if isinstance(step, int) else node.get("properties", {}).get(step)
        inner = node.get("additionalProperties") if inner is None and isinstance(step, str) else inner
        node = _flattened(inner, root) if isinstance(inner, dict) else {}
    return node | {"properties": {key: _flattened(each, root) for key, each in node.get("properties", {}).items()}}


def _flattened(node: Schema, root: Schema) -> Schema:
    """With what it refers to worked in."""
    merged: Schema = {}
    for part in _referred(node, root):
        merged |= _flattened(part, root)
    return merged | node


def _referred(node: Schema, root: Schema) -> Iterator[Schema]:
    yield from node.get("allOf", ())
    if name := node.get("$ref", "").rpartition("/")[2]:
        yield root["definitions"].get(name, {"type": ["boolean"]} if name == "terraform_bool" else {})
