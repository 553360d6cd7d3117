"""Checks on how the parts of an expanded blueprint need each other: what is missing, circular or idle."""

from __future__ import annotations

from collections.abc import Iterator

from blueprint_compiler.diagnostics import Diagnostic, closest, did_you_mean, error, listing, warning

from .model import PATHWAYS_FLAG, SLICING_FLAG, Blueprint, ModuleSpec
from .nodes import Node, names_read, references
from .ordering import dependency_order

VALIDATORS = (
    "test_apis_enabled",
    "test_deployment_variable_not_used",
    "test_disk_type_in_zone",
    "test_gcsfuse_iam_role_exists",
    "test_machine_type_in_zone",
    "test_module_not_used",
    "test_project_exists",
    "test_quota_availability",
    "test_region_exists",
    "test_reservation_exists",
    "test_zone_exists",
    "test_zone_in_region",
)

# bpc reads these itself. Blueprints for slicing often set `accelerator_type`, which the pools make needless.
_ALWAYS_USED = {"deployment_name", "project_id", "region", "zone", "labels", "machine_facts", "accelerator_type"}
_MAX_UNUSED_SHOWN = 100
_LEFT_TO_DEPLOYMENT_FILES = ("project_id", "region", "zone")
_FLAGS = (SLICING_FLAG, PATHWAYS_FLAG, "kueue_configuration_path")


def module_order(blueprint: Blueprint) -> tuple[list[str], list[list[str]]]:
    return dependency_order(
        {
            module.id: [name for node in module.settings.values() for name in names_read(node, "module")]
            for module in blueprint.modules.values()
        }
    )


def missing_settings(blueprint: Blueprint) -> Iterator[Diagnostic]:
    """One finding for each cause: a variable that many modules lack, or a module that one should use."""
    lacking: dict[str, list[ModuleSpec]] = {}
    for module in blueprint.modules.values():
        for name, declared in module.interface.inputs.items():
            if declared.required and not (name in module.settings or name in module.unknown or module.damaged):
                module.unknown.add(name)
                lacking.setdefault(name, []).append(module)

    unread = _unread_variables(blueprint) if lacking else []
    causes: dict[tuple[str | None, tuple[ModuleSpec, ...]], list[str]] = {}
    for name, modules in lacking.items():
        kinds = {module.kind for module in modules}
        givers = (m.id for m in blueprint.modules.values() if name in m.interface.outputs and m.kind not in kinds)
        if giver := next(givers, None):
            for module in modules:
                causes.setdefault((giver, (module,)), []).append(name)
        elif not (blueprint.options.shared and name in _LEFT_TO_DEPLOYMENT_FILES) or closest(name, unread):
            causes.setdefault((None, tuple(modules)), []).append(name)

    for (giver, (first, *others)), names in causes.items():
        shown, pronoun = listing(f'"{name}"' for name in names), "them" if names[1:] else "it"
        advice = f"set {pronoun} in its settings or under vars, or use a module that outputs {pronoun}"
        related = [
            blueprint.variables.keys[misspelt].label(f'is this meant to be "{name}"?')
            for name in names
            if (misspelt := closest(name, unread))
        ]
        related += (other.span.label("needed here too") for other in others[:3])
        advice = f'add "{giver}" to its use list' if giver else advice
        yield error("missing-setting", f'"{first.id}" needs {shown}', first.span, related=related, help=advice)


def cycles(blueprint: Blueprint) -> Iterator[Diagnostic]:
    """Terraform lets modules refer to each other, so long as no single value depends on itself."""
    if not module_order(blueprint)[1]:
        return
    needs: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for module in blueprint.modules.values():
        for name, node in module.settings.items():
            needs[module.id, name] = []
            for reference in references(node, "module"):
                target = blueprint.modules[str(reference.path[0])]
                if output := target.interface.outputs.get(str(reference.path[1])):
                    read = target.interface.inputs_read(output.block.all_code(), through_resources=True)
                    needs[module.id, name] += [(target.id, setting) for setting in read]
    for cycle in {frozenset(owner for owner, _ in cycle): cycle for cycle in dependency_order(needs)[1]}.values():
        spans = [blueprint.modules[owner].settings[setting].span for owner, setting in cycle]
        chain = " -> ".join(f"{owner}.{setting}" for owner, setting in [*cycle, cycle[0]])
        related = [span.label("part of the cycle") for span in spans[1:]]
        advice = "remove one of these references or uses"
        yield error("module-cycle", f"settings depend on each other: {chain}", spans[0], related=related, help=advice)


def unknown_validators(blueprint: Blueprint) -> Iterator[Diagnostic]:
    for validator in blueprint.validators:
        if validator.name not in VALIDATORS and not validator.skip:
            advice = did_you_mean(validator.name, VALIDATORS, "remove it")
            yield warning("unknown-validator", f'there is no validator "{validator.name}"', validator.span, help=advice)


def idle_modules(blueprint: Blueprint) -> Iterator[Diagnostic]:
    read = {name for module in (*blueprint.modules.values(), *blueprint.disabled.values()) for name, _ in module.use}
    if all(module.id in read or not module.interface.metadata.has_to_be_used for module in blueprint.modules.values()):
        return
    read |= {name for node in _settings(blueprint) for name in names_read(node, "module")}
    read |= {
        name
        for off in blueprint.disabled.values()
        for node in off.settings.values()
        for name in names_read(node, "module")
    }
    for module in blueprint.modules.values():
        if module.interface.metadata.has_to_be_used and module.id not in read and not module.outputs:
            advice = f'add "{module.id}" to the use list of the module that needs it, or remove it'
            yield warning("module-not-used", f'no module uses "{module.id}"', module.span, help=advice)


def idle_variables(blueprint: Blueprint) -> Iterator[Diagnostic]:
    # A module that is off may take a variable by its name, and its code was not read.
    if blueprint.disabled or not all(module.interface.complete for module in blueprint.modules.values()):
        return
    for name in _unread_variables(blueprint)[:_MAX_UNUSED_SHOWN]:
        inputs = {*_FLAGS, *(setting for module in blueprint.modules.values() for setting in module.interface.inputs)}
        advice = did_you_mean(
            name, inputs - blueprint.variables.nodes.keys(), f"remove it, or use it as $(vars.{name})"
        )
        yield warning(
            "unused-variable", f'nothing uses the variable "{name}"', blueprint.variables.keys[name], help=advice
        )


def _settings(blueprint: Blueprint) -> Iterator[Node]:
    return (node for module in blueprint.modules.values() for node in module.settings.values())


def _unread_variables(blueprint: Blueprint) -> list[str]:
    read = blueprint.variables.read | _ALWAYS_USED | {SLICING_FLAG, PATHWAYS_FLAG}
    if read.issuperset(blueprint.variables.keys):
        return []
    read.update(name for node in _settings(blueprint) for name in names_read(node, "var"))
    values = blueprint.variables.values
    return [
        name for name in blueprint.variables.keys if name not in read and not (name in _FLAGS and not values.get(name))
    ]
