"""`kueue.teams`: each team's queue, and its part of every flavor's quota."""

import math
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.fleet import Cluster, Setting
from blueprint_compiler.kube.names import DNS_LABEL
from blueprint_compiler.kube.quantity import parse_quantity

from .flavors import PlannedFlavor, Quota, unbounded

SINGLE_QUEUE = "cluster-queue"
SYSTEM_NAMESPACES = r"kube-.*|gke-.*|gmp-.*|(?:jobset|kueue|lws|slice-controller)-system"
PRIORITIES = {"very-low": 100, "low": 250, "medium": 500, "high": 750, "very-high": 1000}
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


class Team(NamedTuple):
    name: str
    namespace: str
    queue: str  # its ClusterQueue
    share: Fraction
    groups: tuple[str, ...]
    borrow: bool
    lend: bool
    max_priority: str | None
    max_run_seconds: int | None
    setting: Setting
    quotas: dict[str, dict[str, Quota]]  # by flavor and resource

    @property
    def weight(self) -> str:
        """For fair sharing, as a Kubernetes quantity."""
        return str(self.share) if self.share.denominator == 1 else f"{math.ceil(self.share * 1000)}m"

    @property
    def priorities(self) -> list[str]:
        """The classes that it may use."""
        return [name for name, value in PRIORITIES.items() if value <= PRIORITIES[self.max_priority or "very-high"]]


def seconds_of(text: str) -> int | None:
    """Of a time such as `90m`, `8h` or `1d12h`."""
    if not re.fullmatch(r"(?:[0-9]{1,9}[dhms]){1,4}", text):
        return None
    seconds = sum(int(number) * _SECONDS[unit] for number, unit in re.findall(r"(\d+)(\D)", text))
    return seconds if 0 < seconds < 2**31 else None


def share_of(team: Setting) -> Fraction | None:
    """None unless it is a number above zero."""
    share = team["share"].value
    return Fraction(share) if isinstance(share, int | Fraction) and not isinstance(share, bool) and share > 0 else None


def namespace_of(team: Setting) -> str | None:
    return str(team.route[-1]) if team["namespace"].value is None else team["namespace"].text


def read_teams(teams: Setting, home: str) -> list[Team]:
    """None at all if any is unknown or wrong, which a rule reports. `home` is the namespace of the single queue."""
    found = []
    for team in sorted(teams, key=lambda team: str(team.route[-1])):
        name, namespace, share = str(team.route[-1]), namespace_of(team), share_of(team)
        if not (
            team.known and share and namespace and all(re.fullmatch(DNS_LABEL, each) for each in (name, namespace))
        ):
            return []
        cap = team["max_priority"].text
        found.append(
            Team(
                name=name,
                namespace=namespace,
                # A LocalQueue cannot be pointed at another ClusterQueue, so this team takes the single queue over.
                queue=SINGLE_QUEUE if namespace == home else name,
                share=share,
                groups=tuple(dict.fromkeys(team["groups"].texts or ())),
                borrow=team["borrow"].flag is not False,
                lend=team["lend"].flag is not False,
                max_priority=cap if cap in PRIORITIES else None,
                max_run_seconds=seconds_of(team["max_run_time"].text or ""),
                setting=team,
                quotas={},
            )
        )
    return found if len({team.namespace for team in found}) == len({team.queue for team in found}) == len(found) else []


def apportion(total: int, weights: Sequence[Fraction | int]) -> list[int]:
    """Whole parts that add up to `total`.

    What rounding down leaves goes to the largest remainders, then to the first.
    """
    whole = sum(weights)
    exact = [Fraction(total) * weight / whole for weight in weights]
    parts = [math.floor(each) for each in exact]
    for index in sorted(range(len(parts)), key=lambda index: parts[index] - exact[index])[: total - sum(parts)]:
        parts[index] += 1
    return parts


def devices_per_host(flavor: PlannedFlavor, cluster: Cluster, total: int) -> int:
    """The unit in which a flavor's chips or GPUs are shared out. Where its hosts differ, it divides them all."""
    sizes = [pool.devices_per_node or 0 for pool in flavor.pools]
    if not sizes:
        named = set(flavor.node_labels.values())
        machines = (machine for machine in cluster.catalog.accelerator_machines() if machine.accelerator in named)
        sizes = [max((machine.count for machine in machines if machine.count == 4 or not machine.is_tpu), default=1)]
    return math.gcd(total, *sizes) or 1


def share_out(flavor: PlannedFlavor, teams: Sequence[Team], cluster: Cluster) -> None:
    """Give each team whole hosts of a flavor, and the cores and memory that come with them."""
    shares = [team.share for team in teams]
    whole, ceilings = sum(shares), unbounded("", flavor.device)
    parts = [f"{hcl.to_string(_plain(share))} of {hcl.to_string(_plain(whole))}" for share in shares]
    quotas: list[dict[str, Quota]] = [{} for _ in teams]
    weights: Sequence[Fraction | int] = shares
    for resource, quota in sorted(flavor.quotas.items(), key=lambda entry: entry[0] != flavor.device):
        written = re.fullmatch(r"([0-9]{1,15})([A-Za-z]*)", str(quota.amount))
        if written is None or quota.amount == ceilings[resource].amount:
            divided = [quota] * len(teams)
        elif resource == flavor.device and not written[2]:
            each = devices_per_host(flavor, cluster, int(written[1]))
            hosts = int(written[1]) // each
            counts = apportion(hosts, shares)
            weights = counts if hosts else shares
            divided = [
                Quota(number * each, f"{number:,} of {hosts:,} hosts x {each}, for a share of {part}")
                for number, part in zip(counts, parts, strict=True)
            ]
        else:
            divided = [
                Quota(f"{amount}{written[2]}" if written[2] else amount, f"its part of {quota.amount}")
                for amount in apportion(int(written[1]), weights)
            ]
        for own, part in zip(quotas, divided, strict=True):
            own[resource] = part
    for team, own in zip(teams, quotas, strict=True):
        team.quotas[flavor.name] = own


def lent_by_others(team: Team, lent: Mapping[str, Mapping[str, Fraction]]) -> dict[str, dict[str, int]]:
    """What a team can borrow when the others are idle. `lent` is what all teams lend, by flavor and resource."""
    return {
        flavor: {
            resource: math.floor(total - (parse_quantity(team.quotas[flavor][resource].amount) or 0) * team.lend)
            for resource, total in totals.items()
        }
        for flavor, totals in lent.items()
    }


def lent_by_all(teams: Sequence[Team]) -> dict[str, dict[str, Fraction]]:
    lent: dict[str, dict[str, Fraction]] = {}
    for team in teams:
        for flavor, quotas in team.quotas.items():
            for resource, quota in quotas.items():
                amount = (parse_quantity(quota.amount) or 0) * team.lend
                lent.setdefault(flavor, {})[resource] = lent.get(flavor, {}).get(resource, Fraction()) + amount
    return lent


def _plain(number: Fraction | int) -> Fraction | int:
    return int(number) if number == int(number) else number
