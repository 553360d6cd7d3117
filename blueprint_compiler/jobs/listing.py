"""A cluster's jobs, each with its state, size, team and place in the queue."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from blueprint_compiler.kube.events import REFUSED, WARNINGS
from blueprint_compiler.kube.names import PRIORITY_LABEL, QUEUE_LABEL, TEAM_ANNOTATION
from blueprint_compiler.kube.records import (
    Record,
    condition,
    field,
    moment,
    name_of,
    namespace_of,
    number,
    records,
    text,
)
from blueprint_compiler.remote.kubernetes_api import EVENTS, JOBS, PODS, KubernetesApi, Object
from blueprint_compiler.remote.survey import Gap, Query, Survey, make_contact, survey

from .request import WORKLOAD_LABEL
from .sizes import Size, size_of
from .submitted import JOBSET_NAME_LABEL, Jobs, State, Status, state_of, state_of_workload
from .waiting_line import local_queues, positions

# Kueue's older API spells it in the second way.
_EARLIER_RUNS = ("accumulatedPastExecutionTimeSeconds", "accumulatedPastExexcutionTimeSeconds")


class ListedJob(NamedTuple):
    """A JobSet, or a job of another kind that Kueue queues. What is not known is None."""

    name: str
    namespace: str
    kind: str
    is_submitted: bool  # by bpc or gcluster
    state: State
    created: datetime
    size: Size
    team: str | None
    queue: str | None
    cluster_queue: str | None
    priority: str | None
    priority_value: int | None
    position: int | None
    waited: int | None  # seconds for which it was not admitted
    ran: int | None  # seconds for which it was
    max_run_seconds: int | None

    def as_data(self) -> dict[str, object]:
        size = self.size
        return {
            "name": self.name,
            "namespace": self.namespace,
            "kind": self.kind,
            "status": str(self.state.status),
            "reason": self.state.reason or None,
            "created": timestamp(self.created),
            "finished": timestamp(self.state.finished_at) if self.state.finished_at else None,
            "chips": size.chips,
            "accelerator": size.accelerator,
            "compute_type": size.compute_type,
            "shape": size.topology,
            "num_slices": size.slices,
            "num_nodes": size.nodes,
            "team": self.team,
            "queue": self.queue,
            "cluster_queue": self.cluster_queue,
            "priority": self.priority,
            "priority_value": self.priority_value,
            "position": self.position,
            "waited_seconds": self.waited,
            "ran_seconds": self.ran,
        }


def timestamp(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def gaps_as_data(found: Survey) -> list[dict[str, str | None]]:
    return [{"kind": kind, "reason": gap.reason, "help": gap.help} for kind, gap in found.missed.items()]


def read_jobs(jobs: Jobs) -> Survey:
    """All that `list_jobs` needs. The queues are read in every namespace, since a line may span several."""
    kueue = make_contact(jobs.api)
    jobs.unseen.clear()
    jobsets = jobs.jobsets()
    queries = {name: Query(kueue[name]) for name in ("Workload", "LocalQueue", "ClusterQueue") if kueue}
    if any(not job["spec"].get("suspend") for job in jobsets):
        queries["Pod"] = Query(PODS, labels=JOBSET_NAME_LABEL, namespace=jobs.namespace)
        queries["Event"] = Query(EVENTS, fields=WARNINGS, namespace=jobs.namespace)
    home = jobs.namespace or jobs.home
    found = with_child_jobs(jobs.api, survey(jobs.api, queries, home), home)
    gaps = {"JobSet": Gap(next(iter(jobs.unseen)), "name another with --gke-namespace")} if jobs.unseen else {}
    gaps |= {} if kueue else {"Workload": Gap("Kueue is not installed", absent=True)}
    return Survey({"JobSet": jobsets, **found.objects}, {**gaps, **found.gaps})


def with_child_jobs(api: KubernetesApi, found: Survey, home: str) -> Survey:
    """With the Jobs of the JobSets. They matter only if a controller has said that it cannot create something."""
    if not any(event.get("reason") in REFUSED for event in found.of("Event")):
        return found
    more = survey(api, {"Job": Query(JOBS, labels=JOBSET_NAME_LABEL)}, home)
    return Survey({**found.objects, **more.objects}, {**found.gaps, **more.gaps})


def list_jobs(found: Survey, now: datetime) -> list[ListedJob]:
    """Oldest first."""
    places, entrances = positions(found, now), local_queues(found)
    listed = []
    for job, workload, state in _with_states(found):
        marks, namespace = field(job, "metadata", "labels"), namespace_of(job)
        queue = text(marks, QUEUE_LABEL) or text(workload, "spec", "queueName")
        local = entrances.get((namespace, queue))
        target = text(workload, "status", "admission", "clusterQueue") or text(local, "spec", "clusterQueue")
        # In a configuration of the user's own with several queues, each ClusterQueue stands for a team.
        team = text(local, "metadata", "annotations", TEAM_ANNOTATION) or (target if len(entrances) > 1 else "")
        owner = field(job, "metadata", "ownerReferences", 0) if job is workload else None
        created = moment(job, "metadata", "creationTimestamp") or now
        waited, ran = _times(workload, state, created, now, is_queued=bool(queue))
        listed.append(
            ListedJob(
                name=text(owner, "name") or name_of(job),
                namespace=namespace,
                kind=text(owner or job, "kind"),
                is_submitted=field(marks, WORKLOAD_LABEL) is not None,
                state=state,
                created=created,
                size=size_of(job),
                team=team or None,
                queue=queue or None,
                cluster_queue=target or None,
                priority=_priority(job, workload) or None,
                priority_value=number(workload, "spec", "priority"),
                position=None if state.is_final else places.get(text(workload, "metadata", "uid")),
                waited=waited,
                ran=ran,
                max_run_seconds=number(workload, "spec", "maximumExecutionTimeSeconds"),
            )
        )
    return sorted(listed, key=lambda job: (job.created, job.name, job.namespace))


def _with_states(found: Survey) -> Iterator[tuple[Object, Object | None, State]]:
    """Each JobSet with its Workload, and then each Workload of another kind of job, as both."""
    oldest_first = sorted(found.of("Workload"), key=lambda item: text(item, "metadata", "creationTimestamp"))
    workloads = {
        text(owner, "uid"): item for item in oldest_first for owner in records(item, "metadata", "ownerReferences")
    }
    pods, children = _by_jobset(found.of("Pod")), _by_jobset(found.of("Job"))
    events = defaultdict(list)
    for event in found.of("Event"):
        events[text(event, "involvedObject", "uid")].append(event)
    for job in found.of("JobSet"):
        key, workload = (namespace_of(job), name_of(job)), workloads.get(text(job, "metadata", "uid"))
        own_pods, own_jobs = pods.get(key, ()), children.get(key, ())
        subjects = (text(each, "metadata", "uid") for each in (job, *own_jobs, *own_pods))
        state = state_of(job, workload, own_pods, own_jobs, [each for uid in subjects for each in events.get(uid, ())])
        if state.status is Status.PENDING and job["spec"].get("suspend") and found.is_unread("Workload"):
            state = State(Status.PENDING, "its Workload could not be read")
        elif state.status is Status.STARTING and not job["spec"].get("suspend") and found.is_unread("Pod"):
            state = State(Status.STARTING, "its pods could not be read")
        yield job, workload, state
    for workload in oldest_first:
        if field(workload, "metadata", "ownerReferences", 0, "kind") != "JobSet" or found.is_unread("JobSet"):
            yield workload, workload, state_of_workload(workload)


def _by_jobset(items: Sequence[Object]) -> Mapping[tuple[str, str], Sequence[Object]]:
    groups = defaultdict(list)
    for item in items:
        groups[namespace_of(item), text(item, "metadata", "labels", JOBSET_NAME_LABEL)].append(item)
    return groups


def _priority(job: Record, workload: Record | None) -> str:
    pod = field(job, "spec", "replicatedJobs", 0, "template", "spec", "template", "spec")
    return (
        text(workload, "spec", "priorityClassRef", "name")
        or text(workload, "spec", "priorityClassName")
        or text(job, "metadata", "labels", PRIORITY_LABEL)
        or text(pod, "priorityClassName")
    )


def _times(
    workload: Record | None, state: State, created: datetime, now: datetime, *, is_queued: bool
) -> tuple[int | None, int | None]:
    """The seconds that it waited and that it ran, over all of its attempts."""
    end = state.finished_at or now
    age = max(0, int((end - created).total_seconds()))
    if workload is None:
        if state.status is Status.SUSPENDED:
            return None, None
        return (0, age) if not is_queued else (None, None)
    admitted = condition(workload, "Admitted")
    ran = sum(number(workload, "status", key) or 0 for key in _EARLIER_RUNS)
    ran += max(0, int((end - admitted.since).total_seconds())) if admitted.holds and admitted.since else 0
    return max(0, age - ran), ran
