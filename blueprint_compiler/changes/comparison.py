"""Two versions of a blueprint in, one report out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

from blueprint_compiler.compiler import Compilation
from blueprint_compiler.diagnostics import count
from blueprint_compiler.fleet import Fleet, Module

from .causes import causes_of, concealed, secrets_of
from .contents import Ignored, nothing_ignored
from .inputs import Inputs, blank_names
from .losses import chips_on, level_of, losses_in_place, pools_of
from .model import Action, Change, Chips, DiffReport, Effect, Notice, Resource
from .outcomes import Outcome, Side
from .state import location_of

_T = TypeVar("_T")

_SWITCHED = (
    "The blueprint switches between Cluster Toolkit's modules and bpc's. Their resources have different addresses, so "
    "applying one set to the other's state destroys everything in it, and applying it to a new state leaves the old "
    "resources running."
)
_STATE_MOVED = (
    "The Terraform state moves from {} to {}. Unless it is migrated first, Terraform sees nothing deployed: it leaves "
    "the old resources running and tries to create everything again."
)


def compare(
    name: str, old: Compilation | None, new: Compilation | None, is_ignored: Ignored = nothing_ignored
) -> DiffReport:
    """`old` is None for a blueprint that is added, and `new` for one that is deleted."""
    old_fleet, new_fleet = (version.fleet if version else None for version in (old, new))
    fleets = [fleet for fleet in (old_fleet, new_fleet) if fleet]
    for which, version in (("new", new), ("old", old)):
        if version and version.fleet is None:
            unknown = (Change(each, Action.UNKNOWN, (Resource("module"),)) for f in fleets for each in f.modules)
            wording = f"The {which} version cannot be read, so bpc cannot tell what changes."
            return DiffReport(name, tuple(unknown), (Notice("unreadable", wording),))
    stand_ins = set.intersection(*map(blank_names, fleets)) if fleets else set()
    secrets = {secret for fleet in fleets for secret in secrets_of(fleet)}

    new_ids = _new_ids(old_fleet, new_fleet) if old_fleet and new_fleet else {}
    before = Side(old_fleet, old.installations, stand_ins, new_ids=new_ids) if old and old_fleet else None
    if new is None or new_fleet is None:
        note = "the blueprint is deleted; what it deployed stays until it is destroyed"
        gone = [_whole(each, Action.DESTROY, note) for each in before.outcomes.values()] if before else []
        return ordered_report(name, [change for changes in gone for change in changes], [], secrets)
    if before is None:
        after = Side(new_fleet, new.installations, stand_ins, {})
        return ordered_report(
            name, [c for each in after.outcomes.values() for c in _whole(each, Action.CREATE)], [], secrets
        )

    earlier = {outcome.id: outcome for outcome in before.outcomes.values()}
    shared = [module for module in new_fleet.modules.values() if module.id in earlier]
    inputs = Inputs(new_fleet, new.installations, stand_ins)
    breaks = {module.id: why for module in shared if (why := _discontinuity(module, earlier[module.id], inputs))}
    carried = {module.id: earlier[module.id] for module in shared if module.id not in breaks}
    after = Side(new_fleet, new.installations, stand_ins, carried, is_ignored=is_ignored)

    changes: list[Change] = []
    for module in dict.fromkeys([*new_fleet.modules, *(new_ids.get(name, name) for name in before.fleet.modules)]):
        was, now = earlier.get(module), after.outcomes.get(module)
        if was and now and module in breaks:
            changes += _whole(was, Action.REPLACE, breaks[module]) or _whole(now, Action.CREATE)
        elif was and now and type(was) is not type(now):
            note = "its source changed, so only `terraform plan` can tell"
            changes.append(Change(module, Action.UNKNOWN, (Resource("module"),), notes=(note,)))
        elif was and now:
            effects = now.effects()
            changes += _grouped([*losses_in_place(was, now, effects), *effects], was, now, secrets)
        elif was:
            changes += _whole(was, Action.DESTROY, _why_gone(was.module, before.fleet, new_fleet))
        elif now:
            changes += _whole(now, Action.CREATE)
    notices = _state_moves(before, after, changes)
    if before.fleet.blueprint.uses_toolkit != new_fleet.blueprint.uses_toolkit:
        notices.insert(0, Notice("modules-switched", _SWITCHED))
    return ordered_report(name, changes, notices, secrets)


def ordered_report(name: str, changes: list[Change], notices: list[Notice], secrets: set[str]) -> DiffReport:
    ordered = sorted(changes, key=lambda change: (list(Action).index(change.action), not change.loses_in_place))
    return DiffReport(name, tuple(concealed(change, secrets) for change in ordered), tuple(notices))


def _new_ids(old: Fleet, new: Fleet) -> dict[str, str]:
    """By its old id, each module that `renamed_from` carries over."""
    return {
        former: module.id
        for module in new.modules.values()
        for former in [name for name in module.spec.former_ids if name in old.modules][-1:]
        if module.id not in old.modules and former not in new.modules
    }


def _discontinuity(module: Module, earlier: Outcome, inputs: Inputs) -> str | None:
    """Why Terraform will not take a module for the one that had its id, if it will not."""
    old, before = earlier.module, earlier.side
    if old.spec.code and module.spec.code and (old.kind, old.spec.built_in) != (module.kind, module.spec.built_in):
        if old.kind == module.kind:
            return "it switches between Cluster Toolkit's module and bpc's"
        if old.kind and module.kind:
            return f"it is now a {module.kind} module"
        if old.spec.built_in or module.spec.built_in:
            return "its source is now another module"
    if old.spec.group == module.spec.group:
        return None
    # A group that is only renamed is a matter of moved state. One whose state lives on drops the module from it.
    home = next(group for group in before.fleet.blueprint.groups if group.name == old.spec.group)
    state = location_of(home, before.inputs).key
    heirs = [g.name for g in module.blueprint.groups if g.name == home.name or location_of(g, inputs).key == state]
    if heirs and module.spec.group not in heirs:
        return f"it moves from the state of the group {home.name} to that of {module.spec.group}"
    return None


def _why_gone(module: Module, old: Fleet, new: Fleet) -> str:
    if module.id in new.blueprint.disabled:
        return "the module is turned off by `enabled`"
    added = [m for m in new.modules.values() if m.id not in old.modules and m.spec.source == module.spec.source]
    added = [each for each in added if not each.spec.former_ids.keys() & old.modules.keys()]

    def likeness(other: Module) -> int:
        return sum(other.written.get(name) == value for name, value in module.written.items())

    if twin := max(added, key=likeness, default=None):
        former = f"[{', '.join([*module.spec.former_ids, module.id])}]" if module.spec.former_ids else module.id
        return f"the module is removed; if {twin.id} is its new id, keep it with `renamed_from: {former}`"
    return "the module is removed"


def _state_moves(before: Side, after: Side, changes: list[Change]) -> list[Notice]:
    """Also adds a change for each module that the move puts in doubt."""
    places = [
        {
            side.new_ids.get(spec.id, spec.id): location_of(group, side.inputs)
            for group in side.fleet.blueprint.groups
            for spec in group.modules
        }
        for side in (before, after)
    ]
    in_use = {place.key for place in places[1].values()}
    doubted = {change.module for change in changes if change.action.destroys or change.action is Action.UNKNOWN}
    notices = []
    for module, new in places[1].items():
        old = places[0].get(module)
        if old is None or old.key == new.key or (old.key in in_use and module in doubted):
            continue
        notices.append(Notice("state-moved", _STATE_MOVED, (old.text, new.text)))
        if module not in doubted:
            changes.append(Change(module, Action.UNKNOWN, (Resource("module"),), notes=("its state moves",)))
    return list(_distinct(notices))


def _whole(outcome: Outcome, action: Action, note: str | None = None) -> list[Change]:
    """A module that comes, goes or starts again. One that deploys nothing has nothing to lose."""
    effects = outcome.presence(Action.CREATE if action is Action.CREATE else Action.DESTROY)
    effects = [e._replace(action=action) if e.action is Action.DESTROY else e for e in effects]
    return [
        change._replace(notes=(note, *change.notes)) if note else change
        for change in _grouped(effects, outcome, outcome, set())
    ]


def _grouped(effects: list[Effect], old: Outcome, new: Outcome, secrets: set[str]) -> Iterator[Change]:
    for action in Action:
        own = [effect for effect in effects if effect.action is action]
        if not own:
            continue
        resources = _distinct(effect.resource for effect in own)
        settings = _distinct(name for effect in own for name in effect.settings)
        causes = tuple(cause for name in settings for cause in causes_of(name, old, new, secrets))
        notes = _distinct(note for effect in own for note in effect.notes)
        refusals = _distinct(refusal for effect in own for refusal in effect.refusals)
        pools = sum(resource.kind == "node pool" for resource in resources)
        chips = _chips(new if action is Action.CREATE else old, pools) if action is not Action.IGNORED else None
        if action is Action.UPDATE and chips and (grown := _chips(new, pools)) and grown.total != chips.total:
            notes += (f"it goes from {chips.total:,} to {count(grown.total, grown.unit)}",)
        lost = chips if action.destroys else next((effect.lost for effect in own if effect.lost), None)
        yield Change(new.id, action, resources, causes, chips, notes, refusals, level_of(own), lost)


def _chips(outcome: Outcome, copies: int) -> Chips | None:
    pool = next((pool for pool in pools_of(outcome) if pool.role == "workload"), None)
    return chips_on(pool, pool.max_nodes // pool.copies * copies) if pool and pool.max_nodes and pool.copies else None


def _distinct(items: Iterable[_T]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(items))
