"""The order in which Kueue tries the Workloads that wait in each ClusterQueue."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime

from blueprint_compiler.kube.names import TEAM_ANNOTATION
from blueprint_compiler.kube.records import Record, condition, field, moment, name_of, namespace_of, number, text
from blueprint_compiler.remote.survey import Survey

_TO_THE_BACK = ("PodsReadyTimeout", "AdmissionCheck")  # a preempted job keeps its place


def local_queues(found: Survey) -> dict[tuple[str, str], Record]:
    """By namespace and name."""
    return {(namespace_of(queue), name_of(queue)): queue for queue in found.of("LocalQueue")}


def positions(found: Survey, now: datetime) -> dict[str, int]:
    """By each Workload's uid, where 1 is next. A line of which some may be hidden has no positions."""
    queues = {name_of(queue): queue for queue in found.of("ClusterQueue")}
    sees_all = found.is_whole("Workload") and found.is_whole("LocalQueue")
    places: dict[str, int] = {}
    for name, line in _lines(found.of("Workload"), local_queues(found), teams_only=not sees_all).items():
        is_missing = name not in queues and found.is_whole("ClusterQueue")
        by_usage = text(queues.get(name), "spec", "admissionScope", "admissionMode").startswith("UsageBased")
        if not (is_missing or by_usage):
            line.sort(key=lambda workload: _turn(workload, now))
            places |= {text(workload, "metadata", "uid"): place for place, workload in enumerate(line, 1)}
    return places


def _lines(
    workloads: Iterable[Record], entrances: Mapping[tuple[str, str], Record], *, teams_only: bool
) -> dict[str, list[Record]]:
    """A team's ClusterQueue serves one namespace, so its members see all of its line."""
    lines = defaultdict(list)
    for workload in filter(_waits, workloads):
        local = entrances.get((namespace_of(workload), text(workload, "spec", "queueName")))
        is_open = local is not None and text(local, "spec", "stopPolicy") in ("", "None")
        if is_open and (not teams_only or text(local, "metadata", "annotations", TEAM_ANNOTATION)):
            lines[text(local, "spec", "clusterQueue")].append(workload)
    return lines


def _waits(workload: Record) -> bool:
    settled = condition(workload, "QuotaReserved").holds or condition(workload, "Finished").holds
    return not (
        settled or field(workload, "spec", "active") is False or text(workload, "metadata", "deletionTimestamp")
    )


def _turn(workload: Record, now: datetime) -> tuple[bool, int, datetime, str]:
    """By priority, then age, then uid. One that Kueue is holding back after an eviction comes last."""
    evicted = condition(workload, "Evicted")
    since = evicted.since if evicted.holds and evicted.reason in _TO_THE_BACK else None
    return (
        (moment(workload, "status", "requeueState", "requeueAt") or now) > now,
        -(number(workload, "spec", "priority") or 0),
        since or moment(workload, "metadata", "creationTimestamp") or now,
        text(workload, "metadata", "uid"),
    )
