"""`cluster_autoscaling` has two spellings. This turns both into Toolkit's, with each limit's resource named."""

from __future__ import annotations

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import Diagnostic, Span, error
from blueprint_compiler.hardware import Catalog

from . import schema
from .model import Blueprint, ModuleSpec
from .nodes import Broken, Entries, Formula, Items, Node, Scalar, descend, entries_of, is_null, items_of

_RENAMED = {
    "resource_type": "autoprovisioning_resource_type",
    "minimum": "autoprovisioning_min_count",
    "maximum": "autoprovisioning_max_count",
}
_SETTING = "cluster_autoscaling"


def unify_autoscaling(blueprint: Blueprint, module: ModuleSpec, catalog: Catalog, report: list[Diagnostic]) -> None:
    written = module.settings.get(_SETTING)
    node = _spelt_out(blueprint, written, 3) if written else None
    if isinstance(node, Entries) and node != written:  # it came from a variable, which the schema has not seen
        node = _validated(blueprint, node, report)
        module.settings[_SETTING] = node
    if not isinstance(node, Entries):
        return
    fields = {key: value for key, value in node.entries.items() if not is_null(value)}
    switch = fields.pop("enabled", None)
    enabled = blueprint.value(switch)
    if profile := fields.pop("autoscaling_profile", None):
        _move_profile(blueprint, module, profile, report)
    spellings = [
        key
        for key in ("limits", "resource_limits")
        if items_of(fields.get(key)) or isinstance(fields.get(key), Formula | Broken)
    ]
    if enabled in (False, "false"):
        module.settings[_SETTING] = Scalar(None, node.span)
    elif len(spellings) != 1:
        fault = "has both limits and resource_limits" if spellings else "is on, but has no limits"
        advice = "keep one of them" if spellings else "list resource_limits, or set enabled: false"
        at = module.keys.get(_SETTING, node.span)
        report.append(error("nap-limits-invalid", f"cluster_autoscaling {fault}", at, help=advice))
        module.settings[_SETTING] = Broken(node.span)
    elif enabled is hcl.UNKNOWN or not isinstance(limits := fields[spellings[0]], Items):
        _undecided(blueprint, module, [switch, fields[spellings[0]]], node.span, report)
    else:
        fields.pop("resource_limits", None)
        fields["limits"] = Items(tuple(_limit(blueprint, module, item, catalog) for item in limits.items), limits.span)
        module.settings[_SETTING] = Entries(fields, node.span, {"limits": node.keys[spellings[0]], **node.keys})


def _undecided(
    blueprint: Blueprint, module: ModuleSpec, nodes: list[Node | None], span: Span, report: list[Diagnostic]
) -> None:
    module.settings[_SETTING] = Broken(span)
    if not blueprint.options.shared and not report:
        message = "cluster_autoscaling must be known before apply, since the Kueue quotas come from it"
        at = next(node.span for node in nodes if node and not hcl.is_known(blueprint.value(node)))
        report.append(error("nap-limits-invalid", message, at, help="make it of literal values and variables"))


def _spelt_out(blueprint: Blueprint, node: Node, depth: int) -> Node:
    """The node with the expressions that yield its maps and lists replaced by what they yield."""
    if isinstance(node, Formula):
        reference = hcl.as_reference(node.expression)
        if reference and reference.root == "var":
            found, rest = descend(blueprint.variables.nodes[str(reference.path[0])], reference.path[1:])
            if not rest and isinstance(found, Entries | Items):
                return _spelt_out(blueprint, found, depth)
        value = blueprint.value(node)
        return _as_node(value, node.span) if isinstance(value, dict | list) and hcl.is_known(value) else node
    if depth and isinstance(node, Entries):
        return node._replace(entries={key: _spelt_out(blueprint, v, depth - 1) for key, v in node.entries.items()})
    if depth and isinstance(node, Items):
        return Items(tuple(_spelt_out(blueprint, item, depth - 1) for item in node.items), node.span)
    return node


def _as_node(value: hcl.Value, span: Span) -> Node:
    if isinstance(value, dict):
        return Entries({key: _as_node(item, span) for key, item in value.items()}, span, dict.fromkeys(value, span))
    if isinstance(value, list):
        return Items(tuple(_as_node(item, span) for item in value), span)
    return Scalar(value, span, "" if value is None else hcl.to_string(value))


def _validated(blueprint: Blueprint, node: Entries, report: list[Diagnostic]) -> Node:
    document = Entries({"vars": Entries({_SETTING: node}, node.span, {_SETTING: node.span})}, node.span, {})
    return Broken(node.span) if schema.validate(document, "deployment", report)[1] else node


def _move_profile(blueprint: Blueprint, module: ModuleSpec, profile: Node, report: list[Diagnostic]) -> None:
    other = module.settings.get("autoscaling_profile")
    values = [blueprint.value(node) for node in (profile, other)]
    if other is not None and all(isinstance(value, str) for value in values) and values[0] != values[1]:
        message = f"autoscaling_profile is both {values[0]} and {values[1]}"
        related = [other.span.label("also set here")]
        report.append(error("nap-limits-invalid", message, profile.span, related=related, help="keep one of them"))
    module.settings["autoscaling_profile"] = profile


def _limit(blueprint: Blueprint, module: ModuleSpec, node: Node, catalog: Catalog) -> Node:
    if not isinstance(node, Entries):
        return node
    fields = {_RENAMED.get(key, key): value for key, value in entries_of(node).items() if not is_null(value)}
    keys = {_RENAMED.get(key, key): span for key, span in node.keys.items()}
    key = _RENAMED["resource_type"]
    origin = fields.get(key) or fields.get("autoprovisioning_machine_type")
    if origin is not None and isinstance(name := blueprint.value(origin), str):
        machine = catalog.machine(name)
        # Toolkit's module takes a TPU's machine type, and finds the accelerator in machine_mappings_json.
        keep = machine.is_tpu and not module.built_in
        resource = name if keep else machine.accelerator or (catalog.accelerator(name) if key in fields else None)
        if resource and (key not in fields or resource != name):
            fields[key], keys[key] = Scalar(resource, origin.span, resource), keys.get(key, origin.span)
    return Entries(fields, node.span, keys)
