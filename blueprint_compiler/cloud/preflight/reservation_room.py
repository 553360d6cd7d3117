"""A reservation has room for all the pools that name it, counting once those that already run on it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from blueprint_compiler.cloud.fields import Record, number, records, text, texts
from blueprint_compiler.cloud.google import NoAnswer
from blueprint_compiler.cloud.phrases import command, some
from blueprint_compiler.cloud.reservation_path import ReservationPath
from blueprint_compiler.diagnostics import Diagnostic, Span, count, did_you_mean, error, has_errors, warning
from blueprint_compiler.fleet import Cluster, Pool

from .lookups import Cloud, running_copies
from .question import CannotTell

_RULE = "reservation-too-small"


class Site(NamedTuple):
    project: str
    zone: str
    name: str

    @property
    def describe(self) -> str:
        flags = (f"--project={self.project}", f"--zone={self.zone}")
        return f"see `{command('gcloud compute reservations describe', self.name, *flags)}`"


class Booking(NamedTuple):
    """One module's pools, and the reservation that they name."""

    cluster: Cluster
    pool: Pool
    project: str
    target: ReservationPath
    span: Span

    def per_zone(self, nodes: int | None) -> int:
        if nodes is None:
            raise CannotTell(f'the size of "{self.pool.id}" is known only at apply')
        return nodes // len(self.pool.zones or [None])


class _Room(NamedTuple):
    title: str
    unit: str
    size: int
    in_use: int


class _Demand(NamedTuple):
    total: int
    held: int | None  # by pools that will stay, or give way to these; None if the cluster could not be read


def check_room(cloud: Cloud, site: Site, found: Record, bookings: Sequence[Booking]) -> Iterator[Diagnostic]:
    room = _room(site, found)
    each = (bookings[0].pool.machine.count if bookings[0].pool.machine else 0) if room.unit == "chip" else 1
    if not each:
        raise CannotTell("the chips in a machine of that type are not known")

    def machines(booking: Booking) -> int:
        return booking.per_zone(booking.pool.min_nodes) * each

    demand = _demand(cloud, site, bookings, machines, lambda running: (number(running, "initialNodeCount") or 0) * each)
    faults = list(_compare(site, room, demand, bookings))
    yield from faults
    if has_errors(faults):
        return
    most = sum(c.per_zone(c.pool.min_nodes if c.pool.max_is_default else c.pool.max_nodes) * each for c in bookings)
    if most > room.size:
        message = f"{titles(bookings)} may grow to {count(most, room.unit)}, and {room.title} has {room.size:,}"
        yield warning(_RULE, message, bookings[0].span, help="lower the autoscaling maximum")
    if any(booking.pool.sliced or booking.target.block for booking in bookings):
        yield from _check_blocks(cloud, site, bookings)


def _room(site: Site, found: Record) -> _Room:
    def chips(key: str) -> int:
        entries = records(found, "aggregateReservation", key)
        return sum(number(entry, "accelerator", "acceleratorCount") or 0 for entry in entries)

    title = f"reservation {site.name}"
    if chips("reservedResources"):
        return _Room(title, "chip", chips("reservedResources"), chips("inUseResources"))
    if (size := number(found, "specificReservation", "count")) is None:
        raise NoAnswer("Google's reply does not give the reservation's size")
    return _Room(title, "machine", size, number(found, "specificReservation", "inUseCount") or 0)


def _demand(
    cloud: Cloud,
    site: Site,
    bookings: Sequence[Booking],
    size: Callable[[Booking], int],
    size_running: Callable[[Record], int],
    block: str | None = None,
) -> _Demand:
    def draws_on_it(running: Record, project: str) -> bool:
        targets = [
            ReservationPath.parse(value, project) for value in texts(running, "config", "reservationAffinity", "values")
        ]
        return any(target.name == site.name and (not block or target.block in (block, None)) for target in targets)

    total, held = sum(map(size, bookings)), 0
    for cluster in {booking.cluster.id: booking.cluster for booking in bookings}.values():
        if (running := cloud.running_pools(cluster)) is None:
            return _Demand(total, None)
        ours = [booking for booking in bookings if booking.cluster is cluster]
        on_it = {name: pool for name, pool in running.items() if draws_on_it(pool, ours[0].project)}
        held += sum(
            size(booking) * len(running_copies(booking.pool, on_it)) // (booking.pool.copies or 1) for booking in ours
        )
        if cluster.created:  # a pool that has left the blueprint is destroyed, and gives its machines back
            kept = {name for pool in cluster.pools for name in pool.names or ()}
            held += sum(size_running(pool) for name, pool in on_it.items() if name not in kept)
    return _Demand(total, held)


def titles(bookings: Sequence[Booking]) -> str:
    return some(f'"{booking.pool.id}"' for booking in bookings)


def _compare(site: Site, room: _Room, demand: _Demand, bookings: Sequence[Booking]) -> Iterator[Diagnostic]:
    free, wanted = max(0, room.size - room.in_use), demand.total - (demand.held or 0)
    needs = f"{titles(bookings)} {'needs' if len(bookings) == 1 else 'need together'}"
    related = [booking.span.label(f'also named by "{booking.pool.id}"') for booking in bookings[1:]]
    advice = f"ask for less, or free some; {site.describe}"
    if demand.total > room.size:
        message = f"{needs} {count(demand.total, room.unit)}, and {room.title} has {room.size:,} in all"
        yield error(_RULE, message, bookings[0].span, related=related, help=f"ask for less; {site.describe}")
    elif wanted > free:
        amount = count(wanted, f"more {room.unit}" if demand.held else room.unit)
        message = f"{needs} {amount}, and {room.title} has {free:,} of {room.size:,} free"
        if demand.held is None:
            advice = (
                f"this is fine if these pools are the ones using it, but the cluster could not be read; {site.describe}"
            )
        yield (warning if demand.held is None else error)(
            _RULE, message, bookings[0].span, related=related, help=advice
        )


def _check_blocks(cloud: Cloud, site: Site, bookings: Sequence[Booking]) -> Iterator[Diagnostic]:
    steps = ("zones", site.zone, "reservations", site.name, "reservationBlocks")
    blocks = {text(block, "name"): block for block in cloud.compute_list(site.project, *steps)}
    if not blocks:
        raise NoAnswer("Google lists no blocks for the reservation")

    sliced: dict[str | None, list[Booking]] = defaultdict(list)
    on_sub_block: dict[str, int] = defaultdict(int)
    for booking in bookings:
        block, sub_block = booking.target.block, booking.target.sub_block
        if block and block not in blocks:
            yield _no_such("block", block, list(blocks), f"reservation {site.name}", booking)
            continue
        if block and sub_block:
            names = [
                text(item, "name") for item in cloud.compute_list(site.project, *steps, block, "reservationSubBlocks")
            ]
            on_sub_block[sub_block] += (booking.pool.copies or 1) if booking.pool.sliced else 0
            if sub_block not in names:
                yield _no_such("sub-block", sub_block, names, f"block {block}", booking)
            elif (pools := on_sub_block[sub_block]) > 1:
                message = f"{pools} pools name sub-block {sub_block}, which holds one cube"
                yield error(
                    _RULE, message, booking.span, help="name only the block, and GKE picks a free sub-block for each"
                )
        for scope in dict.fromkeys((block, None)) if booking.pool.sliced else ():
            sliced[scope].append(booking)

    for scope in sorted(sliced, key=lambda scope: scope is None):  # a named block first: it says more
        counted = [blocks[scope]] if scope else list(blocks.values())
        sizes = [number(block, "reservationSubBlockCount") for block in counted]
        if None in sizes:
            raise NoAnswer("Google's reply does not count the reservation's sub-blocks")
        in_use = sum(number(block, "reservationSubBlockInUseCount") or 0 for block in counted)
        room = _Room(
            f"block {scope}" if scope else f"reservation {site.name}", "sub-block", sum(filter(None, sizes)), in_use
        )
        demand = _demand(cloud, site, sliced[scope], lambda booking: booking.pool.copies or 1, lambda _: 1, scope)
        if faults := list(_compare(site, room, demand, sliced[scope])):
            yield from faults
            return


def _no_such(noun: str, name: str, names: Sequence[str], parent: str, booking: Booking) -> Diagnostic:
    advice = f"it has {some(names, 6)}" if len(names) < 8 else did_you_mean(name, names, f"it has {some(names, 6)}")
    return error(
        "reservation-not-found", f'{parent} has no {noun} "{name}"', booking.span, help=advice if names else None
    )
