"""Jobs in a cluster: creating and finding them, and what state they are truly in."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from blueprint_compiler.diagnostics import EnvironmentFailure, InputError, UsageError, did_you_mean, listing
from blueprint_compiler.kube.events import STUCK, WARNINGS, newest_warning, refusal_of_pods
from blueprint_compiler.kube.names import QUEUE_LABEL
from blueprint_compiler.kube.records import condition, name_of, namespace_of
from blueprint_compiler.remote.cluster_access import Connection
from blueprint_compiler.remote.cluster_objects import kueue_kinds
from blueprint_compiler.remote.kubernetes_api import EVENTS, JOBS, JOBSETS, PODS, ApiRefusal, Kind, Object

JOBSET_NAME_LABEL = "jobset.sigs.k8s.io/jobset-name"
POLL_SECONDS = 2.0
_NORMAL_WAITS = ("ContainerCreating", "PodInitializing")


class Status(StrEnum):
    PENDING = "Pending"  # something keeps it from running: quota, an admission check, nodes or its image
    STARTING = "Starting"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    SUSPENDED = "Suspended"  # someone has paused it


class State(NamedTuple):
    """A job's status, and the reason for it."""

    status: Status
    reason: str = ""
    finished_at: datetime | None = None

    @property
    def is_final(self) -> bool:
        return self.status in (Status.SUCCEEDED, Status.FAILED)

    @property
    def is_under_way(self) -> bool:
        return self.status in (Status.STARTING, Status.RUNNING)

    @property
    def succeeded(self) -> bool:
        return self.status is Status.SUCCEEDED

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}" if self.reason else self.status


class Jobs:
    """The JobSets of one namespace, or with None of all that the user may see."""

    def __init__(self, connection: Connection, namespace: str | None = None) -> None:
        self.api = connection.api
        self.cluster = connection.label
        self.namespace = namespace
        self.home = connection.namespace or "default"  # where to look for a user who may not look everywhere
        self.unseen: dict[str, None] = {}  # what the user may not read, in words, each once

    def named(self, name: str) -> Object:
        jobs = self.jobsets()
        found = [job for job in jobs if job["metadata"]["name"] == name]
        if not found:
            where = f' in namespace "{self.namespace}"' if self.namespace else ""
            help = did_you_mean(name, (job["metadata"]["name"] for job in jobs), "`bpc job list` shows the jobs")
            help = f"{next(iter(self.unseen))}; name another with --gke-namespace" if self.unseen else help
            raise InputError(f'cluster {self.cluster} has no job "{name}"{where}', help=help)
        if len(found) > 1:
            namespaces = listing(job["metadata"]["namespace"] for job in found)
            raise UsageError(f'there is a job "{name}" in each of {namespaces}', help="choose with --gke-namespace")
        return found[0]

    def check_name_is_free(self, name: str) -> None:
        for job in self.jobsets():
            if job["metadata"]["name"] == name:
                raise _taken(name, job["metadata"]["namespace"])

    def create(self, job: Object, *, dry_run: bool = False) -> Object:
        try:
            return self.api.create(JOBSETS, job, dry_run=dry_run)
        except ApiRefusal as refusal:
            if refusal.code == 409:
                raise _taken(job["metadata"]["name"], job["metadata"]["namespace"]) from None
            if refusal.code in (400, 404, 422) or "denied the request" in refusal.detail:
                raise InputError(f"the cluster refuses the JobSet: {refusal.detail}") from None
            raise

    def check_child_jobs(self, jobset: Object) -> None:
        """Have the server judge each Job that JobSet would make. It stores the JobSet without looking at them."""
        for part in jobset["spec"]["replicatedJobs"]:
            spec = {"completionMode": "Indexed", **part["template"]["spec"], "suspend": True}
            pod = {"restartPolicy": "OnFailure", **spec["template"]["spec"]}
            metadata = {"generateName": "dry-run-", "namespace": namespace_of(jobset)}
            child = {"metadata": metadata, "spec": spec | {"template": spec["template"] | {"spec": pod}}}
            try:
                self.api.create(JOBS, child, dry_run=True)
            except ApiRefusal as refusal:
                # Only Kubernetes' own verdict counts: GKE's webhook judges a Job after Kueue has added to it.
                if refusal.code == 422:
                    raise InputError(f'the cluster refuses the Jobs of "{part["name"]}": {refusal.detail}') from None

    def delete(self, job: Object) -> None:
        self.api.delete(JOBSETS, job)

    def refreshed(self, job: Object) -> Object | None:
        """None if it has gone, even if another has taken its name."""
        metadata = job["metadata"]
        found = self.api.get(JOBSETS, metadata["name"], metadata["namespace"])
        return found if found and found["metadata"]["uid"] == metadata["uid"] else None

    def pods(self, job: Object) -> list[Object]:
        metadata = job["metadata"]
        return self.api.items(PODS, metadata["namespace"], labels=f"{JOBSET_NAME_LABEL}={metadata['name']}")

    def states(self, jobs: Sequence[Object]) -> list[State]:
        workloads: dict[str, Object] = {}
        pods = defaultdict(list)
        events: list[Object] = []
        children: list[Object] = []
        unfinished = [job["metadata"] for job in jobs if not _ending(job)]
        kind = kueue_kinds(self.api).get("Workload") if unfinished else None
        for namespace in {metadata["namespace"] for metadata in unfinished}:
            for workload in self._if_allowed(kind, namespace):
                workloads |= {owner["uid"]: workload for owner in workload["metadata"].get("ownerReferences", ())}
            selector = JOBSET_NAME_LABEL + (f"={unfinished[0]['name']}" if len(unfinished) == 1 else "")
            for pod in self._if_allowed(PODS, namespace, selector):
                pods[namespace, pod["metadata"]["labels"][JOBSET_NAME_LABEL]].append(pod)
            if any(namespace_of(job) == namespace and not job["spec"].get("suspend") for job in jobs):
                warnings = self._if_allowed(EVENTS, namespace, fields=WARNINGS)
                events += warnings
                children += self._if_allowed(JOBS, namespace, selector) if warnings else ()
        return [
            state_of(
                job, workloads.get(job["metadata"]["uid"]), pods[namespace_of(job), name_of(job)], children, events
            )
            for job in jobs
        ]

    def watch(self, job: Object, seconds: float | None) -> Iterator[State]:
        """Each new state of a job, until it ends or the time is up."""
        deadline = None if seconds is None else time.monotonic() + seconds
        last, failures = None, 0
        while True:
            try:
                current = self.refreshed(job)
                state = self.states([current])[0] if current else State(Status.FAILED, "it was deleted")
                failures = 0
            except EnvironmentFailure:
                # A control plane that is being upgraded is away for a while, and the job runs on.
                if (failures := failures + 1) > 30 or last is None:
                    raise
                state = last
            if state != last:
                yield (last := state)
            remaining = POLL_SECONDS if deadline is None else deadline - time.monotonic()
            if state.is_final or remaining <= 0:
                return
            time.sleep(min(POLL_SECONDS, remaining))

    def jobsets(self) -> list[Object]:
        try:
            return self.api.items(JOBSETS, self.namespace)
        except ApiRefusal as refusal:
            if refusal.code == 404:
                help = "set `jobset: {install: true}` on the blueprint's kubectl-apply module, and deploy it"
                raise EnvironmentFailure(f"JobSet is not installed in cluster {self.cluster}", help=help) from None
            if refusal.code == 403 and self.namespace is None:
                self.unseen[f'you may not list jobs in all namespaces, so only "{self.home}" was read'] = None
                return self.api.items(JOBSETS, self.home)
            raise

    def _if_allowed(
        self, kind: Kind | None, namespace: str, labels: str | None = None, fields: str | None = None
    ) -> list[Object]:
        try:
            return self.api.items(kind, namespace, labels=labels, fields=fields) if kind else []
        except ApiRefusal as refusal:
            if refusal.code != 403 or kind is None:
                raise
            self.unseen[f'you may not list {kind.plural} in "{namespace}", so a state may lack its reason'] = None
            return []


def state_of(
    job: Object,
    workload: Object | None,
    pods: Sequence[Object],
    jobs: Sequence[Object] = (),
    events: Sequence[Object] = (),
) -> State:
    """The state of a JobSet, from itself, its Kueue Workload, its pods, and the Jobs and warnings of its namespace."""
    if ending := _ending(job):
        return ending
    if job["spec"].get("suspend"):
        if QUEUE_LABEL not in job["metadata"].get("labels", {}):
            return State(Status.SUSPENDED)
        return _queued(workload) if workload else State(Status.PENDING, "Kueue has not made a Workload for it")
    live = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
    if trouble := next(filter(None, map(_trouble, live)), None):
        return State(Status.PENDING, trouble)
    starting = [pod for pod in live if pod.get("status", {}).get("phase", "Pending") == "Pending"]
    if warning := refusal_of_pods(job, jobs, events) or newest_warning(events, STUCK, starting):
        return State(Status.PENDING, warning)
    phases = [pod.get("status", {}).get("phase", "Pending") for pod in live]
    if "Pending" in phases:
        return State(Status.STARTING, f"{len(phases) - phases.count('Pending')} of {len(phases)} pods have started")
    if phases or any(part.get("ready") for part in job.get("status", {}).get("replicatedJobsStatus", ())):
        restarts = job.get("status", {}).get("restarts")
        return State(Status.RUNNING, f"restarts: {restarts}" if restarts else "")
    return State(Status.STARTING, "admitted; it has no pods yet" if workload else "it has no pods yet")


def state_of_workload(workload: Object) -> State:
    """The state of a job that is no JobSet, as far as Kueue knows it."""
    if (finished := condition(workload, "Finished")).holds and finished.reason == "Succeeded":
        return State(Status.SUCCEEDED, "", finished.since)
    state = _queued(workload)
    return State(Status.RUNNING, "admitted; its pods were not checked") if state.is_under_way else state


def _ending(job: Object) -> State | None:
    for kind, status in (("Completed", Status.SUCCEEDED), ("Failed", Status.FAILED)):
        if (found := condition(job, kind)).holds:
            return State(status, found.message if kind == "Failed" else "", found.since)
    return None


def _queued(workload: Object) -> State:
    if (found := condition(workload, "Finished")).holds:
        return State(Status.FAILED, found.message, found.since)
    evicted, reserved = condition(workload, "Evicted"), condition(workload, "QuotaReserved")
    eviction = evicted.message if evicted.holds else ""
    if workload["spec"].get("active") is False:
        return State(Status.SUSPENDED, eviction or "its Workload is deactivated")
    if not reserved.holds:
        reason = reserved.message or "waiting for its turn in the queue"
        return State(Status.PENDING, reason if eviction in ("", reason) else f"{eviction}; {reason}")
    for check in workload["status"].get("admissionChecks", ()):
        if check["state"] != "Ready":
            detail = f": {check['message']}" if check.get("message") else ""
            return State(
                Status.PENDING, f"it has quota, and admission check {check['name']} is {check['state']}{detail}"
            )
    return State(Status.STARTING, "admitted")


def _trouble(pod: Object) -> str | None:
    name, status = pod["metadata"]["name"], pod.get("status", {})
    scheduled = condition(pod, "PodScheduled")
    if scheduled.status == "False":
        return f"pod {name} is not scheduled: {scheduled.message or scheduled.reason}"
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        waiting = container.get("state", {}).get("waiting", {})
        if waiting.get("reason") not in (None, *_NORMAL_WAITS):
            return f"pod {name}: " + ": ".join(filter(None, (waiting["reason"], waiting.get("message"))))
    return None


def _taken(name: str, namespace: str) -> InputError:
    message = f'there is already a job "{name}" in namespace "{namespace}"'
    return InputError(message, help=f"choose another --name, or remove that one with `bpc job cancel {name}`")
