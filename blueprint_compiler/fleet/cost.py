"""What a fleet's machines cost in a month, at the prices that a repository gives."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .model import Capacity, Cluster, Fleet, Pool

# For an hour of a chip, a GPU or a machine, by its name and the way that it is bought. None stands for any way.
Prices = Mapping[tuple[str, Capacity | None], float]

HOURS_A_MONTH = 730
ALWAYS_UNPRICED = "disks, the network and GKE's fee"
_STORAGE = ("cloud-storage-bucket", "filestore", "managed-lustre")


class Item(NamedTuple):
    name: str
    what: str
    least: float
    most: float


class Cost(NamedTuple):
    """For a month. A range, since some pools scale."""

    least: float
    most: float
    items: tuple[Item, ...]
    unpriced: tuple[str, ...]


class CostChange(NamedTuple):
    old: Cost
    new: Cost
    idle: float  # what reserved machines that the new version no longer uses go on costing

    @property
    def least(self) -> float:
        return round(self.new.least + self.idle - self.old.least, 2)

    @property
    def most(self) -> float:
        return round(self.new.most + self.idle - self.old.most, 2)


def cost_of(fleet: Fleet | None, prices: Prices) -> Cost:
    found = [each for cluster in (fleet.clusters if fleet else ()) for each in _cluster_items(cluster, prices)]
    for module in fleet.modules.values() if fleet else ():
        if module.kind in _STORAGE or module.kind is None:
            found.append(f"{module.id} ({module.kind or 'not a module that bpc knows'})")
    items = tuple(each for each in found if isinstance(each, Item))
    least, most = (round(sum(getattr(item, end) for item in items), 2) for end in ("least", "most"))
    return Cost(least, most, items, tuple(each for each in found if isinstance(each, str)))


def cost_change(old: Fleet | None, new: Fleet | None, prices: Prices) -> CostChange:
    kept = _reserved(new, prices)
    idle = sum(max(amount - kept.get(key, 0), 0) for key, amount in _reserved(old, prices).items())
    return CostChange(cost_of(old, prices), cost_of(new, prices), round(idle, 2))


def money(least: float, most: float, *, sign: str = "") -> str:
    """`1,200`, or `800 to 1,200`. With `sign="+"`, each has its sign."""
    return " to ".join(dict.fromkeys(f"{round(each):{sign},}" if round(each) else "0" for each in (least, most)))


def standing_cost(pool: Pool, prices: Prices) -> tuple[int, float | None]:
    """How many of its nodes are paid for even when idle, and the price of an hour of one."""
    price = _node_price(pool, prices)
    return (pool.max_nodes if _is_held(pool) else pool.min_nodes) or 0, price and price / HOURS_A_MONTH


def _price(prices: Prices, name: str | None, capacity: Capacity | None) -> float | None:
    return prices.get((name or "", capacity), prices.get((name or "", None)))


def _node_price(pool: Pool, prices: Prices) -> float | None:
    """For a month. A machine's price covers the accelerators that it comes with, and theirs covers the machine."""
    machine = pool.machine
    if machine is None:
        return None
    whole, each = (_price(prices, name, pool.capacity) for name in (machine.name, pool.accelerator))
    if machine.device and whole is None:
        parts = [each and each * machine.count]
    elif pool.device and not machine.device:  # GPUs that are attached to it, however they are then shared
        attached = pool.module["guest_accelerator"][0]["count"].integer
        parts = [whole, None if each is None or attached is None else each * attached]
    else:
        parts = [whole]
    return None if None in parts else sum(filter(None, parts)) * HOURS_A_MONTH


def _cluster_items(cluster: Cluster, prices: Prices) -> Iterator[Item | str]:
    """The name of whatever has no price, or no known size."""
    for pool in cluster.pools:
        price, what = _node_price(pool, prices), pool.machine.name if pool.machine else "an unknown machine"
        if price is None or pool.min_nodes is None or pool.max_nodes is None:
            yield f"{pool.id} ({what}{'' if price is None else ', of unknown size'})"
        else:
            paid = pool.max_nodes if _is_held(pool) else pool.min_nodes
            yield Item(pool.id, what, round(paid * price, 2), round(pool.max_nodes * price, 2))
    for limit in (limit for limit in cluster.limits if limit.resource != "memory"):
        price = _price(prices, limit.resource, Capacity.ON_DEMAND)
        if price is None or limit.maximum is None:
            yield f"auto-provisioned nodes ({limit.resource})"
        else:
            in_pools = sum(pool.max_devices or 0 for pool in cluster.pools if pool.accelerator == limit.resource)
            most = max(limit.maximum - in_pools, 0) * price * HOURS_A_MONTH
            yield Item("(auto)", limit.resource, 0, round(most, 2))


def _is_held(pool: Pool) -> bool:
    """A reservation is paid for whether or not its machines run."""
    return pool.capacity is Capacity.RESERVED and not pool.max_is_default


def _reserved(fleet: Fleet | None, prices: Prices) -> dict[tuple[object, ...], float]:
    """What the pools take from each reservation, in money."""
    taken: dict[tuple[object, ...], float] = defaultdict(float)
    for pool in (pool for cluster in (fleet.clusters if fleet else ()) for pool in cluster.pools):
        if pool.capacity is Capacity.RESERVED:
            name = next((place.name for place, _ in pool.reserved_places), None)
            nodes, _ = standing_cost(pool, prices)
            taken[name, pool.machine_type.text] += nodes * (_node_price(pool, prices) or 0)
    return taken
