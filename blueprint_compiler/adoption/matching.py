"""Pairs each instance of gcluster's states with the resource of bpc's that it becomes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from blueprint_compiler.changes.outcomes import BuiltIn, Side
from blueprint_compiler.changes.planned import Planned
from blueprint_compiler.fleet import Fleet, Module

from . import addresses
from .model import Refusal
from .state import Instance, State

_SAME_INPUT = "give the blueprint, deployment file and --vars with which gcluster last deployed"
_GENERATION = (
    "bpc knows the states of Cluster Toolkit v1.95. Deploy once with that release, "
    "or keep Toolkit's modules with `bpc build --modules-dir`"
)


class Pairing(NamedTuple):
    group: str
    module: Module
    running: Instance
    target: str | None  # the new address, unless it is always left out
    planned: Planned | None = None  # what bpc's module has at that address
    reason: str | None = None  # from the table

    @property
    def is_left_out(self) -> bool:
        return self.reason is not None and self.planned is None

    @property
    def place(self) -> str:
        """The new address within the module, or for what is left out the old one."""
        return (self.target or self.running.address).split(".", 2)[2]


def module_of(instance: Instance, fleet: Fleet) -> Module | None:
    name = instance.module_id or ""
    return fleet.modules.get(name) or next((m for m in fleet.modules.values() if name in m.spec.former_ids), None)


def planned_in(side: Side, module: Module) -> Mapping[str, Planned]:
    outcome = side.outcomes[module.id]
    return outcome.planned if isinstance(outcome, BuiltIn) else {}


def paired(states: Mapping[str, State], side: Side) -> Iterator[Pairing | Refusal]:
    for group, state in states.items():
        seen = Counter(each.address for each in state.instances if not each.stored.get("deposed"))
        for instance in state.instances:
            yield _unsound(instance, seen[instance.address]) or _pairing(instance, group, side)


def _unsound(instance: Instance, copies: int) -> Refusal | None:
    if instance.stored.get("deposed"):
        advice = "finish the replacement with `gcluster deploy`, and adopt again"
        return Refusal(instance.address, "it has a deposed object, which the next apply would destroy", advice)
    if instance.stored.get("status"):
        advice = (
            "if it is sound, run `terraform untaint` on it in gcluster's folder; if not, deploy with gcluster first"
        )
        return Refusal(instance.address, "it is tainted, so the next apply would replace it", advice)
    if copies > 1:
        return Refusal(instance.address, "the state is damaged: it has this address twice", "pull the state again")
    return None


def _pairing(instance: Instance, group: str, side: Side) -> Pairing | Refusal:
    address, module = instance.address, module_of(instance, side.fleet)
    if instance.module_id is None:
        advice = "move it into a local module of the blueprint, or take it out with `terraform state rm`"
        return Refusal(address, "it is in no module of a blueprint", advice)
    if module is None:
        return Refusal(address, f'the blueprint has no module "{instance.module_id}"', _SAME_INPUT)
    if module.spec.group != group:
        return Refusal(address, f'the blueprint has "{module.id}" in the group "{module.spec.group}"', _SAME_INPUT)
    inner, kind = address.split(".", 2)[2], module.kind or ""
    if not module.spec.built_in:
        return Pairing(group, module, instance, f"module.{module.id}.{inner}")
    if not addresses.is_covered(kind):
        advice = "give the module a git address in Cluster Toolkit as its source; it is then carried unchanged"
        return Refusal(address, f"bpc cannot adopt a {kind} module", advice)
    row, planned = addresses.look_up(kind, inner, instance.attributes), planned_in(side, module)
    if row is None and address in planned:
        return Refusal(address, "this is an address of bpc's own modules", "give the state that gcluster made")
    if row is None:
        return Refusal(address, f"bpc does not know this resource of a {kind} module", _GENERATION)
    target = row.new and f"module.{module.id}.{row.new}"
    return Pairing(group, module, instance, target, planned.get(target or ""), row.reason)


def strangers(pairings: list[Pairing]) -> Iterator[Refusal]:
    """For each of the project, the blueprint and the deployment, the first resource that names another."""
    found: dict[str, Refusal] = {}
    for each in pairings:
        if each.planned is None:
            continue
        attributes = each.running.attributes
        values = {"project": (attributes.get("project"), each.planned["project"])}
        for name in ("labels", "resource_labels"):
            old, new = attributes.get(name), each.planned[name]
            if isinstance(old, dict) and isinstance(new, dict):
                values |= {
                    noun: (old.get(f"ghpc_{noun}"), new.get(f"ghpc_{noun}")) for noun in ("blueprint", "deployment")
                }
        for noun, (old, new) in values.items():
            if old and isinstance(old, str) and isinstance(new, str) and old != new:
                cause = f'it belongs to the {noun} "{old}", not to "{new}"'
                found.setdefault(noun, Refusal(each.running.address, cause, _SAME_INPUT))
    return iter(found.values())


def unmatched(pairings: list[Pairing]) -> Iterator[Refusal]:
    """What would be destroyed, because it has no resource of its own in the blueprint."""
    taken: set[str] = set()
    for each in (each for each in pairings if each.target and not each.is_left_out):
        if each.planned is None and each.module.spec.built_in:
            cause, advice = "the blueprint no longer makes it, so it would be destroyed", _SAME_INPUT
            if each.place.startswith("module.manifest["):
                key = each.place.split('"')[1]
                cause = "bpc cannot tell which entry of apply_manifests made it"
                advice = f'give that entry "name: {key}"; if there is none, {_SAME_INPUT}'
            yield Refusal(each.running.address, cause, advice)
        elif each.target in taken:
            yield Refusal(each.running.address, f"another resource also becomes {each.target}", _GENERATION)
        taken.add(each.target or "")
