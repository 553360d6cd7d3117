"""What a change costs in nodes and data, which is not always what Terraform's action says."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import count
from blueprint_compiler.diagnostics.wording import some
from blueprint_compiler.fleet import Capacity, Module, Pool
from blueprint_compiler.kube.records import field

from .effects import NOT_KNOWN
from .model import Action, Chips, Effect, Level, Resource
from .outcomes import Outcome
from .toolkit import BUCKET, CLUSTER, PATHWAYS_POOL, POOL, SYSTEM_POOL

CLUSTER_ZONES = "system_node_pool_zones"

# A whole module is one of which bpc does not know what it holds.
_HOLDERS = (
    CLUSTER,
    POOL,
    SYSTEM_POOL,
    PATHWAYS_POOL,
    BUCKET,
    "Filestore instance",
    "Lustre instance",
    "namespace",
    "module",
)
_AUTOSCALING = tuple(
    f"autoscaling_{form}".format(end) for end in ("min", "max") for form in ("{}_node_count", "total_{}_nodes")
)
_THRESHOLDS = ("age", "num_newer_versions", "days_since_custom_time", "days_since_noncurrent_time")


class _Role(NamedTuple):
    """How a kind of pool is set and reported."""

    kind: str
    sizes: tuple[str, ...]
    zones: str


_ROLES = {
    "workload": _Role(POOL, ("static_node_count", *_AUTOSCALING), "zones"),
    "system": _Role(SYSTEM_POOL, ("system_node_pool_node_count",), CLUSTER_ZONES),
    "pathways": _Role(PATHWAYS_POOL, ("pathways_node_pool_node_count",), "pathways_node_pool_zones"),
}


def level_of(effects: Sequence[Effect]) -> Level | None:
    """The gravest. What bpc cannot tell may be anything."""
    levels = [effect.level for effect in effects if effect.level]
    for effect in effects:
        if effect.action is Action.UNKNOWN or (effect.action.destroys and effect.resource.kind in _HOLDERS):
            return Level.CAPACITY
        levels += [Level.DESTROY] if effect.action.destroys else []
    return min(levels, key=lambda level: level.rank, default=None)


def pools_of(outcome: Outcome) -> list[Pool]:
    return [pool for cluster in outcome.side.fleet.clusters for pool in cluster.pools if pool.module is outcome.module]


def chips_on(pool: Pool, nodes: int) -> Chips | None:
    if not pool.devices_per_node or pool.max_is_default or not nodes:
        return None
    return Chips(
        nodes * pool.devices_per_node, "TPU chip" if pool.is_tpu else "GPU", pool.capacity is Capacity.RESERVED
    )


def losses_in_place(old: Outcome, new: Outcome, effects: Sequence[Effect]) -> Iterator[Effect]:
    """Further effects, for the updates among a module's own after which nodes or objects are deleted."""
    heeded = {name for each in effects if each.action in (Action.UPDATE, Action.UNKNOWN) for name in each.settings}
    gone = [effect.resource for effect in effects if effect.action.destroys]
    if new.module.kind == "cloud-storage-bucket" and "lifecycle_rules" in heeded:
        bucket = next((effect.resource for effect in effects if effect.resource.kind == BUCKET), Resource(BUCKET))
        yield from expiry(old.module["lifecycle_rules"].value, new.module["lifecycle_rules"].value, bucket)
    successors = {pool.role: pool for pool in pools_of(new)}
    for pool in pools_of(old) if all(resource.kind != CLUSTER for resource in gone) else ():
        own = [each for each in dict.fromkeys(effect.resource for effect in effects) if _is_copy(each, pool)]
        left = (pool.copies or 1) - sum(resource in gone for resource in own)
        if left > 0 and (successor := successors.get(pool.role)):
            updated = [e.resource for e in effects if e.resource in own and e.action is Action.UPDATE]
            named = [Resource(POOL, name) for name in pool.names or ()][:left]
            if loss := _pool_loss(pool, successor, left, heeded, _rezoned_cluster(new)):
                yield from (loss._replace(resource=each) for each in updated or named or [loss.resource])


def _is_copy(resource: Resource, pool: Pool) -> bool:
    return resource.kind == _ROLES[pool.role].kind or (resource.kind == POOL and resource.name in (pool.names or ()))


def _rezoned_cluster(outcome: Outcome) -> Module | None:
    """A module's cluster, if that is given other zones. GKE then moves all of its pools there."""
    side = outcome.side
    module = next((each.module for each in side.fleet.clusters if outcome.module in (each.module, *each.members)), None)
    cluster = side.outcomes.get(module.id) if module else None
    if cluster is None or CLUSTER_ZONES not in cluster.changed or not cluster.module[CLUSTER_ZONES].value:
        return None
    ignored = any(
        e.action is Action.IGNORED and e.resource.kind == CLUSTER and CLUSTER_ZONES in e.settings
        for e in cluster.effects()
    )
    return None if ignored else cluster.module


def _pool_loss(old: Pool, new: Pool, copies: int, heeded: set[str], rezoned: Module | None) -> Effect | None:
    role = _ROLES[old.role]
    refitted = "machine_type" in heeded and old.device is not None
    if new.module[role.zones].value is None and new.zones is None:
        heeded = heeded - {role.zones}  # the provider leaves a pool where it is when its zones are unset
    settings = tuple(name for name in (*role.sizes, role.zones, *["machine_type"] * refitted) if name in heeded)
    if not settings and not rezoned:
        return None
    moves = role.zones in heeded or rezoned is not None
    zones = set(new.zones or ())
    known = not moves or new.zones is not None
    if rezoned:
        zones &= set(rezoned[CLUSTER_ZONES].texts or ())
        known = known and rezoned[CLUSTER_ZONES].known
    sizes = old.min_nodes, old.max_nodes, new.min_nodes, new.max_nodes, old.copies, new.copies
    if not known or None in sizes:
        return Effect(Action.UNKNOWN, Resource(role.kind), settings, (NOT_KNOWN,))
    least, most = _per_copy(old)
    new_least, new_most = _per_copy(new) if set(role.sizes) & heeded else (least, most)
    left = sorted(set(old.zones) - zones) if moves and old.zones else []
    kept_zones = len(old.zones) - len(left) if moves and old.zones else None
    stay: float = 0 if refitted or (moves and not old.zones) else most
    if old.zones and kept_zones is not None and not refitted:
        stay = most * kept_zones / len(old.zones) if _is_even(old) or not left else 0
        if new.zones and _is_even(new) and set(role.sizes) & heeded:
            new_most = new_most * kept_zones // len(new.zones)
    deleted = math.ceil(most - min(stay, new_most))
    nodes = max(deleted, least - new_least) * copies
    if nodes <= 0:
        return None
    sure = least == most and nodes == deleted * copies and not (moves and not old.zones)
    amount = "nodes" if old.max_is_default else ("" if sure else "up to ") + count(nodes, "node")
    if refitted:
        note = f"GKE deletes {amount}, and asks for machines of the new type"
    elif left or (moves and not old.zones):
        why = f'; it moves every pool when "{rezoned.id}" changes {CLUSTER_ZONES}' if rezoned else ""
        note = f"GKE deletes {amount} in {some(left) if left else 'the zones that the pool leaves'}{why}"
    else:
        note = f"GKE deletes {amount}" + ("" if sure else ", as the pool's limits now allow or demand")
    return Effect(
        Action.UPDATE, Resource(role.kind), settings, (note,), level=Level.CAPACITY, lost=chips_on(old, nodes)
    )


def _per_copy(pool: Pool) -> tuple[int, int]:
    return (pool.min_nodes or 0) // (pool.copies or 1), (pool.max_nodes or 0) // (pool.copies or 1)


def _is_even(pool: Pool) -> bool:
    """Whether its size is given for each zone. Under a total, all of its nodes may be in one."""
    return pool.role == "workload" and any(
        pool.module[name].value is not None for name in ("static_node_count", "autoscaling_max_node_count")
    )


def expiry(old: hcl.Value, new: hcl.Value, bucket: Resource) -> Iterator[Effect]:
    settings = ("lifecycle_rules",)
    if not hcl.is_known([old, new]):
        yield Effect(Action.UNKNOWN, bucket, settings, (NOT_KNOWN,))
        return
    before, after = (
        [field(rule, "condition") or {} for rule in rules or () if field(rule, "action", "type") == "Delete"]
        for rules in (old, new)
    )
    if any(not any(_deletes_no_more(rule, earlier) for earlier in before) for rule in after):
        note = "Cloud Storage deletes the objects that the new lifecycle rule matches"
        yield Effect(Action.UPDATE, bucket, settings, (note,), level=Level.CAPACITY)


def _deletes_no_more(new: dict[str, hcl.Value], old: dict[str, hcl.Value]) -> bool:
    """An object must meet all of a rule's conditions, so a further one or a later one spares more."""
    return all(
        value is None
        or new.get(key) == value
        or (key in _THRESHOLDS and type(new.get(key)) is type(value) is int and new[key] > value)
        for key, value in old.items()
    )
