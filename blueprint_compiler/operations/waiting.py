"""How a group's plan depends on the groups before it."""

from __future__ import annotations

from blueprint_compiler import hcl
from blueprint_compiler.blueprint.nodes import as_expression
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.kube.records import Record, texts


def awaited_outputs(fleet: Fleet | None, group: str) -> dict[str, str]:
    """The outputs of earlier groups that a group reads, by their names in the state, each with its group."""
    modules = fleet.modules if fleet else {}
    own = (module for module in modules.values() if module.spec.group == group)
    expressions = (as_expression(node) for module in own for node in module.spec.settings.values())
    found = {}
    for reference in filter(None, (hcl.as_reference(node) for each in expressions for node in hcl.walk(each))):
        match reference.root, *reference.path:
            case "module", str(name), str(output) if name in modules and modules[name].spec.group != group:
                found[f"{output}_{name}"] = modules[name].spec.group
    return found


def changing_outputs(plan: Record) -> set[str]:
    return {
        name for name, change in (plan.get("output_changes") or {}).items() if texts(change, "actions") != ["no-op"]
    }
