"""The chips of each team against its quota. Without teams, each ClusterQueue stands for one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from blueprint_compiler.diagnostics.wording import natural
from blueprint_compiler.doctor.queues import flavors_of, why_inactive
from blueprint_compiler.hardware import labels
from blueprint_compiler.jobs.listing import ListedJob
from blueprint_compiler.jobs.submitted import Status
from blueprint_compiler.kube.names import TEAM_ANNOTATION
from blueprint_compiler.kube.records import Record, condition, name_of, quantity, records, text

from .reading import Reading

_Supply = tuple[str, str]  # a device, and its accelerator if the flavor names one


class TeamStatus(NamedTuple):
    """One ClusterQueue's chips of one accelerator."""

    name: str
    cluster_queue: str
    accelerator: str | None
    quota: int
    in_use: int  # what Kueue has reserved for its jobs
    borrowed: int
    idle: int  # quota that the team is not using, which others may have borrowed
    waiting_chips: int
    running_jobs: int
    waiting_jobs: int
    fault: str | None  # why the queue admits nothing


def teams_of(reading: Reading) -> list[TeamStatus]:
    def of_kind(kind: str) -> Sequence[Record]:
        return reading.found.of(kind) or [item for item in reading.queue_copy if item.get("kind") == kind]

    flavors = {name_of(flavor): flavor for flavor in of_kind("ResourceFlavor")}
    teams = {
        text(local, "spec", "clusterQueue"): local
        for local in reading.found.of("LocalQueue")
        if text(local, "metadata", "annotations", TEAM_ANNOTATION)
    }
    jobs = defaultdict(list)
    for job in reading.jobs:
        jobs[job.cluster_queue].append(job)
    rows: list[TeamStatus] = []
    for queue in of_kind("ClusterQueue"):
        local = teams.get(name_of(queue))
        live = local if reading.queue_copy and local else queue  # the copy has no status
        name = text(local, "metadata", "annotations", TEAM_ANNOTATION) or name_of(queue)
        rows += _rows(name, queue, live, flavors, jobs[name_of(queue)])
    return sorted(rows, key=lambda row: natural(row.name))


def _rows(
    name: str, queue: Record, live: Record, flavors: Mapping[str, Record], jobs: Sequence[ListedJob]
) -> Iterator[TeamStatus]:
    quota = _chips(flavors_of(queue), "nominalQuota", flavors)
    used = _chips(records(live, "status", "flavorsReservation"), "total", flavors)
    supplies = list(dict.fromkeys((*quota, *used))) or [("", "")]
    members = defaultdict(list)
    for job in jobs:
        asked = job.size
        members[max(supplies, key=lambda each: (each[0] == asked.device, each[1] == asked.accelerator))].append(job)
    for supply in supplies:
        waiting = [job for job in members[supply] if job.state.status is Status.PENDING]
        yield TeamStatus(
            name=name,
            cluster_queue=name_of(queue),
            accelerator=supply[1] or supply[0] or None,
            quota=quota[supply],
            in_use=used[supply],
            borrowed=max(0, used[supply] - quota[supply]),
            idle=max(0, quota[supply] - used[supply]),
            waiting_chips=sum(job.size.chips for job in waiting),
            running_jobs=sum(job.state.is_under_way for job in members[supply]),
            waiting_jobs=len(waiting),
            fault=None if condition(live, "Active").holds else why_inactive(live),
        )


def _chips(entries: Iterable[Record], key: str, flavors: Mapping[str, Record]) -> Counter[_Supply]:
    """Over a queue's flavors. A team with no quota of an accelerator keeps its entry, since it may borrow."""
    chips: Counter[_Supply] = Counter()
    for entry in entries:
        for resource in records(entry, "resources"):
            if label := labels.ACCELERATOR_LABEL.get(device := text(resource, "name")):
                accelerator = text(flavors.get(text(entry, "name")), "spec", "nodeLabels", label)
                if (amount := quantity(resource, key) or 0) or accelerator:
                    chips[device, accelerator] += amount
    return chips
