"""`pins`: settings that one deployment lays over those of the blueprint's modules."""

from blueprint_compiler.diagnostics import Diagnostic, did_you_mean, error, note

from .formulas import recognise
from .model import Blueprint
from .nodes import Entries, Formula, Node, call, is_null, traversal


def lay_pins(blueprint: Blueprint, pins: Node | None, report: list[Diagnostic]) -> None:
    if not isinstance(pins, Entries):
        return
    renamed = {former: module for module in blueprint.modules.values() for former in module.former_ids}
    for module_id, settings in pins.entries.items():
        module = blueprint.modules.get(module_id) or renamed.get(module_id)
        if module is None:
            advice = did_you_mean(module_id, blueprint.modules, "remove its pins")
            message = f'there is no module "{module_id}" to pin'
            report.append(error("undefined-module", message, pins.keys[module_id], help=advice))
        elif isinstance(settings, Entries):
            for name, written in settings.entries.items():
                pin, under = recognise(written, report), module.settings.get(name)
                if (
                    under is None
                    and isinstance(pin, Entries)
                    and name != "labels"
                    and name in blueprint.variables.nodes
                ):
                    under = Formula(traversal("var", name), pin.span)  # what the module would have been given
                module.settings[name] = module.written_settings[name] = _laid(name, under, pin, report)
                module.keys.setdefault(name, settings.keys[name])


def _laid(name: str, under: Node | None, pin: Node, report: list[Diagnostic]) -> Node:
    """Maps are merged key by key. Anything else is replaced, which is worth a note: editing it would do nothing."""
    if under is None or is_null(under):
        return pin
    if isinstance(pin, Entries) and isinstance(under, Entries):
        laid = {key: _laid(key, under.entries.get(key), value, report) for key, value in pin.entries.items()}
        return Entries(under.entries | laid, under.span, pin.keys | under.keys)
    if isinstance(pin, Entries) and isinstance(under, Formula):
        return call("merge", [under, pin], under.span)
    related, advice = [pin.span.label("the pin")], "change the pin instead, or remove it"
    message = f'"{name}" is pinned, so this value is not used'
    report.append(note("pinned-setting", message, under.span, related=related, help=advice))
    return pin
