"""A real Terraform plan in the words of the change report, and what the plan found changed by hand."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import count
from blueprint_compiler.diagnostics.wording import some
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.hardware import Catalog
from blueprint_compiler.kube.records import Record, field, records

from .causes import SHORTEST_SECRET, concealed, secrets_of
from .comparison import ordered_report
from .effects import NOT_KNOWN, planned_effects
from .kubernetes_objects import HOLDS_DATA, object_effects, objects_in, release_objects
from .losses import expiry, level_of
from .model import Action, Change, ChangedSetting, DiffReport, Effect, Level, Notice, Resource
from .plan_entries import Entry
from .plan_pools import POOL_TYPE, chips_of, follow_cluster, is_resized_blindly, shrinkage, total
from .provider import is_within
from .terms import strings_in

_BOOKKEEPING = re.compile(r"terraform_data|null_resource|(random|time)_\w+")
_HOLDS_NOTHING = re.compile(rf"{_BOOKKEEPING.pattern}|local_\w+|google_\w+_iam_\w+|kubectl_manifest")
_REASONS = {
    "delete_because_no_module": "the module is removed",
    "replace_because_tainted": "an earlier apply failed half way through it, or it was tainted",
    "replace_by_triggers": "something that cannot be changed in place has changed, such as a pool's topology",
    "replace_by_request": "-replace asks for it",
}
_UNFINISHED = "Terraform could not finish this plan, so there may be more than is shown here."
_FORGOTTEN = "Terraform stops managing {}, and leaves what is deployed as it is."
_SENSITIVE = "its values are sensitive, so what they install is not shown"


class HandChange(NamedTuple):
    """A difference between what was deployed and what is there now."""

    module: str
    resource: Resource
    what: str  # deleted, edited or being deleted
    causes: tuple[ChangedSetting, ...] = ()  # from the deployed value to the present one
    namespace: str | None = None
    left_because: str | None = None  # why a deploy will not undo it


def summarise(name: str, plan: Record, fleet: Fleet | None = None) -> DiffReport:
    """`plan` is what `terraform show -json` prints. No value that it marks as sensitive gets into the report."""
    entries = _entries(plan, "resource_changes")
    secrets = _secrets(entries, fleet)
    doubts = list(_rezonings(entries, fleet))
    modules: dict[str, list[Entry]] = defaultdict(list)
    for entry in (entry for entry in entries if entry.action):
        modules[entry.module].append(entry)
    catalog = fleet.catalog if fleet else Catalog()
    changes = [
        change._replace(causes=_without(change.causes, secrets))
        for module, own in modules.items()
        for change in _changes(module, _worth_showing(own, fleet), catalog)
    ]
    notices = [Notice("unfinished", _UNFINISHED)] if plan.get("errored") or plan.get("deferred_changes") else []
    if forgotten := [entry.address for entry in entries if "forget" in entry.steps]:
        notices.append(Notice("forgotten", _FORGOTTEN, (some(forgotten),), is_doubt=False))
    return ordered_report(name, [*changes, *doubts], notices, secrets)._replace(files=(name,))


def changed_by_hand(plan: Record, fleet: Fleet | None = None) -> list[HandChange]:
    """What Terraform found changed and will change back. The rest is mostly Google's own doing, such as an upgrade."""
    planned = {entry.address: entry for entry in _entries(plan, "resource_changes")}
    drifted = _entries(plan, "resource_drift")
    secrets = _secrets([*planned.values(), *drifted], fleet)
    found = []
    for entry in drifted:
        undoing = planned.get(entry.address)
        undone = undoing.differing() if undoing and undoing.action in (Action.UPDATE, Action.REPLACE) else []
        paths = [path for path in entry.differing() if any(is_within(path, each) for each in undone)]
        resource = concealed(Change(entry.module, Action.UPDATE, (entry.resource,)), secrets).resources[0]
        if entry.action is Action.DESTROY and not entry.facts.disposable:
            left = None if undoing and undoing.action is Action.CREATE else "the blueprint no longer has it"
            found.append(HandChange(entry.module, resource, "deleted", left_because=left))
        elif entry.action is Action.UPDATE and undoing and paths:
            hidden = [path for path in paths if undoing.is_sensitive(path)]
            causes = [*entry.causes([path for path in paths if path not in hidden]), *undoing.causes(hidden)]
            found.append(HandChange(entry.module, resource, "edited", _without(causes, secrets)))
    return found


def _entries(plan: Record, part: str) -> list[Entry]:
    return [Entry(item) for item in records(plan, part) if item.get("mode") == "managed"]


def _secrets(entries: Iterable[Entry], fleet: Fleet | None) -> set[str]:
    marked = {text for entry in entries for text in entry.secrets() if len(text) >= SHORTEST_SECRET}
    return marked | (secrets_of(fleet) if fleet else set())


def _without(causes: Iterable[ChangedSetting], secrets: set[str]) -> tuple[ChangedSetting, ...]:
    """A long value is shown only by its end, so the end of a secret counts as the secret."""
    return tuple(
        cause._replace(change="changes (not shown)") if any(each[-16:] in cause.change for each in secrets) else cause
        for cause in causes
    )


def _rezonings(entries: list[Entry], fleet: Fleet | None) -> Iterator[Change]:
    """Let the pools in the plan follow their cluster to its new zones. The result is for those that are elsewhere."""
    updated = (
        each for each in entries if each.type_name == "google_container_cluster" and each.action is Action.UPDATE
    )
    for cluster in (each for each in updated if "node_locations" in each.differing()):
        zones, names = cluster.after.get("node_locations"), (cluster.before.get("id"), cluster.before.get("name"))
        pools = [each for each in entries if each.type_name == POOL_TYPE and each.before.get("cluster") in names]
        if zones and isinstance(zones, list):
            for pool in pools:
                follow_cluster(pool, zones)
        declared = [each.pools for each in (fleet.clusters if fleet else ()) if each.id == cluster.module]
        is_spread = not declared or len({pool.module.spec.group for pool in declared[0]}) > 1
        if zones is hcl.UNKNOWN or (zones and is_spread):
            note = "GKE moves every pool to the cluster's new zones, those of other groups too, and deletes other nodes"
            yield Change(cluster.module, Action.UNKNOWN, (cluster.resource,), notes=(note,))


def _worth_showing(entries: list[Entry], fleet: Fleet | None) -> list[Entry]:
    """Without the bookkeeping of a module that bpc knows, which shows in the resources that depend on it."""
    module = fleet.modules.get(entries[0].module) if fleet else None
    real = [entry for entry in entries if not _BOOKKEEPING.fullmatch(entry.type_name)]
    is_known = module.kind is not None if module else bool(real)
    return real if is_known else entries


def _changes(module: str, entries: list[Entry], catalog: Catalog) -> Iterator[Change]:
    judged = [(entry, effect) for entry in entries for effect in _effects(entry, catalog)]
    for action in Action:
        effects = [effect for _, effect in judged if effect.action is action]
        own = list(dict.fromkeys(entry for entry, effect in judged if effect.action is action))
        if not effects:
            continue
        pools = [entry for entry in own if entry.type_name == POOL_TYPE]
        chips = total(chips_of(pool.after if action is Action.CREATE else pool.before, catalog) for pool in pools)
        notes = [note for effect in effects for note in effect.notes]
        if action is Action.UPDATE:
            notes[:0] = _deleted_nodes(pools, catalog)
        if action.destroys:
            notes[:0] = (_REASONS[entry.reason] for entry in own if entry.reason in _REASONS)
        yield Change(
            module,
            action,
            tuple(dict.fromkeys(effect.resource for effect in effects)),
            tuple(dict.fromkeys(cause for entry in own for cause in _causes(entry))),
            chips,
            tuple(dict.fromkeys(notes)),
            tuple(dict.fromkeys(refusal for effect in effects for refusal in effect.refusals)),
            level_of(effects),
            chips if action.destroys else total(effect.lost for effect in effects),
        )


def _deleted_nodes(pools: list[Entry], catalog: Catalog) -> list[str]:
    nodes: dict[str, int] = defaultdict(int)
    for lost in filter(None, (shrinkage(pool, catalog) for pool in pools if not is_resized_blindly(pool))):
        nodes[lost.wording] += lost.nodes
    return [wording.replace("{}", count(number, "node"), 1) for wording, number in nodes.items()]


def _causes(entry: Entry) -> Iterator[ChangedSetting]:
    paths = entry.forcing() if entry.action is Action.REPLACE else []
    if entry.action is Action.UPDATE:
        paths = entry.differing()
        if entry.type_name == "helm_release":  # the notes say what its values do to the objects
            is_read = all(release_objects(entry.planned(side)) is not None for side in (entry.before, entry.after))
            paths = [path for path in paths if path not in ("metadata", "status", *["values"] * is_read)]
    return entry.causes(paths)


def _effects(entry: Entry, catalog: Catalog) -> list[Effect]:
    action = entry.action
    assert action is not None
    before, after = entry.planned(entry.before), entry.planned(entry.after)
    if action is Action.UPDATE:
        after.before, after.action = before, action
        after.verdicts = dict.fromkeys(entry.differing(), action)
        effects = [*planned_effects({}, {entry.address: after}, ()), *_losses_in_place(entry, catalog)]
    elif action.destroys:
        effects = [_loss(entry, effect) for effect in planned_effects({entry.address: before}, {}, ())]
        effects = effects or [_loss(entry, Effect(action, entry.resource))]
    else:
        effects = []
    effects = [
        effect._replace(resource=entry.resource) if effect.resource.address else effect
        for effect in effects or [Effect(action, entry.resource)]
    ]
    if entry.type_name == "helm_release" and entry.is_sensitive("values") and action is not Action.CREATE:
        return [
            effect._replace(
                resource=entry.resource, notes=(_SENSITIVE,), refusals=(_SENSITIVE,) * bool(effect.refusals)
            )
            for effect in effects
        ]
    return effects


def _loss(entry: Entry, effect: Effect) -> Effect:
    if entry.facts.disposable:
        return effect if entry.action is Action.DESTROY else effect._replace(notes=("it is made again",))
    effect = effect._replace(action=entry.action or effect.action)
    if entry.facts.named_by or entry.facts.replaces:
        return effect
    # Of a type that bpc has no facts for, a destruction may lose anything.
    kinds = {each.get("kind") for each in objects_in(strings_in(entry.before.get("yaml_body"))) or ()}
    is_empty = _HOLDS_NOTHING.fullmatch(entry.type_name) and not kinds & HOLDS_DATA.keys()
    return effect if is_empty else effect._replace(level=Level.CAPACITY)


def _losses_in_place(entry: Entry, catalog: Catalog) -> Iterator[Effect]:
    """What is deleted although Terraform calls it an update."""
    resource, changed = entry.resource, entry.differing()
    doubt = Effect(Action.UNKNOWN, resource, notes=(NOT_KNOWN,))
    lossy = Effect(Action.UPDATE, resource, level=Level.CAPACITY)
    match entry.type_name:
        case "google_container_node_pool" if is_resized_blindly(entry):
            yield doubt
        case "google_container_node_pool" if lost := shrinkage(entry, catalog):
            yield lossy._replace(lost=chips_of(entry.before, catalog, lost.nodes))
        case "google_filestore_instance" if "name" in changed:
            yield lossy._replace(notes=("an instance cannot be renamed, so the new name means another instance",))
        case "google_storage_bucket" if any(is_within(path, "lifecycle_rule") for path in changed):
            rules = [_lifecycle_rules(entry.change.get(side)) for side in ("before", "after")]
            is_known = all(entry.after.get(path) is not hcl.UNKNOWN for path in changed if "lifecycle_rule" in path)
            yield from expiry(rules[0], rules[1], resource) if is_known else [doubt]
        case "helm_release" if entry.after.get("values") is hcl.UNKNOWN:
            removals = list(object_effects(release_objects(entry.planned(entry.before)) or [], [], (), resource))
            if any(effect.action.destroys for effect in removals):
                yield doubt
            elif any(effect.level for effect in removals):
                yield Effect(Action.UPDATE, resource, notes=(NOT_KNOWN,), level=Level.DISRUPTION)


def _lifecycle_rules(bucket: Any) -> list[Any]:
    """As the bucket module's setting has them. The state holds a zero for whatever is unset."""
    return [
        {
            "action": {"type": field(rule, "action", 0, "type")},
            "condition": {
                key: value
                for key, value in (field(rule, "condition", 0) or {}).items()
                if value and value != "ANY" and not key.startswith("send_")
            },
        }
        for rule in records(bucket, "lifecycle_rule")
    ]
