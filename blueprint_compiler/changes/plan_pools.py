"""The nodes and chips of a node pool in a real plan."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics.wording import some
from blueprint_compiler.hardware import Catalog

from .model import Action, Chips
from .plan_entries import Entry
from .provider import is_within

POOL_TYPE = "google_container_node_pool"

_MACHINE = "node_config[0].machine_type"
_NO_CEILING = 1000  # what the modules ask for when a blueprint gives no size
_SIZES = ("node_count", "node_locations", "autoscaling", _MACHINE)

Values = Mapping[str, Any]


def chips_of(pool: Values, catalog: Catalog, nodes: int | None = None) -> Chips | None:
    """At its greatest size, or on that many nodes. A pool without a real ceiling counts as it is now."""
    if not _has_ceiling(pool):
        nodes = _nodes(pool) if nodes is None else min(nodes, _nodes(pool))
    name, nodes = pool.get(_MACHINE), _greatest(pool) if nodes is None else nodes
    if not (each := _devices(pool, catalog)) or not nodes:
        return None
    affinity = pool.get("node_config[0].reservation_affinity[0].consume_reservation_type")
    return Chips(
        nodes * each, "TPU chip" if catalog.machine(str(name)).is_tpu else "GPU", affinity == "SPECIFIC_RESERVATION"
    )


def total(amounts: Iterable[Chips | None]) -> Chips | None:
    """Of the first kind among them; the pools of one module are all alike."""
    known = [each for each in amounts if each]
    return known[0]._replace(total=sum(each.total for each in known if each.unit == known[0].unit)) if known else None


class Shrinkage(NamedTuple):
    """What GKE deletes after an update of a pool."""

    nodes: int
    wording: str  # with {} for the nodes


def is_resized_blindly(entry: Entry) -> bool:
    """Whether the size of a pool that is updated is known only at apply."""
    return any(entry.after.get(path) is hcl.UNKNOWN for path in _resized(entry))


def shrinkage(entry: Entry, catalog: Catalog) -> Shrinkage | None:
    old, new = entry.before, entry.after
    changed, scales = _resized(entry), bool(old.get("autoscaling"))
    zones = len(_zones(old)) or 1
    now = _greatest(old)  # the autoscaler may add nodes between the plan and its apply
    if not changed or not now:
        return None
    amount = "up to " * scales + "{}" if _has_ceiling(old) else "nodes"
    if _MACHINE in changed and _devices(old, catalog):
        return Shrinkage(now, f"GKE deletes {amount}, and asks for machines of the new type")
    left = sorted(set(_zones(old)) - set(_zones(new))) if _zones(new) else []
    if left and scales:
        return Shrinkage(now, f"GKE deletes {amount} in {some(left)}")
    kept = zones - len(left)
    deleted = now - min(_limits(new, kept)[1], now * kept // zones)
    allowed = min(now, _limits(old, zones)[0]) - _limits(new, len(_zones(new)) or zones)[0]
    if allowed > max(deleted, 0):
        return Shrinkage(allowed, "GKE deletes up to {}, as the pool's limits now allow or demand")
    where = f" in {some(left)}" if left else ", as the pool's limits now allow or demand" * scales
    return Shrinkage(deleted, f"GKE deletes {amount}{where}") if deleted > 0 else None


def follow_cluster(pool: Entry, zones: list[str]) -> None:
    """GKE moves every pool when its cluster is given other zones, though Terraform plans nothing for the pool."""
    own = _zones(pool.after) if "node_locations" in pool.differing() else zones
    kept = [zone for zone in zones if zone in own] or zones
    if pool.action in (None, Action.UPDATE) and set(_zones(pool.before)) - set(kept):
        pool.steps, pool.after["node_locations"] = ["update"], kept


def _devices(pool: Values, catalog: Catalog) -> int:
    """On each node."""
    name = pool.get(_MACHINE)
    built_in = catalog.machine(name).count if isinstance(name, str) else 0
    return built_in or _number(pool, "node_config[0].guest_accelerator[0].count")


def _greatest(pool: Values) -> int:
    return max(_nodes(pool), _limits(pool, len(_zones(pool)) or 1)[1])


def _has_ceiling(pool: Values) -> bool:
    return _NO_CEILING not in (_number(pool, f"autoscaling[0].{name}max_node_count") for name in ("", "total_"))


def _resized(entry: Entry) -> list[str]:
    return [path for path in entry.differing() if any(is_within(path, size) for size in _SIZES)]


def _number(pool: Values, path: str) -> int:
    found = pool.get(path)
    return found if isinstance(found, int) else 0


def _zones(pool: Values) -> list[str]:
    found = pool.get("node_locations")
    return found if isinstance(found, list) else []


def _nodes(pool: Values) -> int:
    """Those that it has, or that it starts with."""
    path = "node_count" if isinstance(pool.get("node_count"), int) else "initial_node_count"
    return _number(pool, path) * (len(_zones(pool)) or 1)


def _limits(pool: Values, zones: int) -> tuple[int, int]:
    """The fewest and the most nodes that it may have in that many zones."""
    if not pool.get("autoscaling"):
        return (_number(pool, "node_count") * zones,) * 2
    least, most = (
        _number(pool, f"autoscaling[0].total_{end}_node_count")
        or _number(pool, f"autoscaling[0].{end}_node_count") * zones
        for end in ("min", "max")
    )
    return least, most
