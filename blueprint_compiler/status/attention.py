"""What is worth looking at, the most pressing first: a fault comes before whatever it would explain."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blueprint_compiler.diagnostics import Diagnostic, Severity
from blueprint_compiler.diagnostics.wording import command, count, some
from blueprint_compiler.doctor.prerequisites import CheckStatus
from blueprint_compiler.doctor.report import Questions, examine
from blueprint_compiler.doctor.snapshot import Unread
from blueprint_compiler.hardware import is_sliced
from blueprint_compiler.jobs.job_table import time_span
from blueprint_compiler.jobs.listing import ListedJob
from blueprint_compiler.jobs.submitted import Status
from blueprint_compiler.kube.records import text

from .controllers import ControllerStatus
from .pools import PoolStatus, total
from .reading import Reading
from .teams import TeamStatus
from .volumes import VolumeStatus

_BROKEN_SLICES = ("FAILED", "INCOMPLETE", "SliceCreationFailed")
_OPERATIONS = "gcloud container operations list"


class Concern(NamedTuple):
    message: str
    help: str | None = None


def of_cluster(reading: Reading) -> Iterator[Concern]:
    if failure := reading.found.failure:
        yield Concern(failure.message, failure.help)
    if (state := text(reading.snapshot.gke, "status")) not in ("", "RUNNING"):
        said = text(reading.snapshot.gke, "statusMessage")
        yield Concern(f"GKE says that the cluster is {state}{': ' if said else ''}{said}", _OPERATIONS)


def of_controllers(controllers: Sequence[ControllerStatus]) -> Iterator[Concern]:
    for each in controllers:
        if each.state == "down":
            yield Concern(f"{each.name} is down", command("kubectl describe pods --namespace", each.namespace or ""))
        elif each.state == "not installed":
            yield Concern(f"{each.name} is not installed", "install it with the blueprint's kubectl-apply module")


def of_drift(drift: Sequence[Diagnostic]) -> Iterator[Concern]:
    if found := [each.message for each in drift if each.severity is not Severity.NOTE]:
        more = f", and {count(len(found) - 1, 'more difference')}" if len(found) > 1 else ""
        yield Concern(found[0] + more, "`bpc plan` on the deployment says what a deploy would restore")


def of_queues(teams: Sequence[TeamStatus]) -> Iterator[Concern]:
    for queue, fault in {team.cluster_queue: team.fault for team in teams if team.fault}.items():
        yield Concern(f"ClusterQueue {queue} admits nothing: {fault}", command("kubectl describe clusterqueue", queue))


def of_pools(pools: Sequence[PoolStatus]) -> Iterator[Concern]:
    if broken := [pool.name for pool in pools if "ERROR" in (pool.gke_status or "")]:
        yield Concern(f"GKE reports an error in pool {some(broken)}", _OPERATIONS)
    by_fault = defaultdict(list)
    for pool in pools:
        for node, fault in pool.faults.items():
            by_fault[fault].append((node, pool.name))
    for fault, nodes in sorted(by_fault.items(), key=lambda entry: -len(entry[1])):
        verb, where = "is" if len(nodes) == 1 else "are", some(pool for _, pool in nodes)
        advice = "bpc doctor" if "partition" in fault else command("kubectl describe node", nodes[0][0])
        yield Concern(f"{count(len(nodes), 'node')} of {where} {verb} {fault}", advice)


def of_slicing(reading: Reading) -> Iterator[Concern]:
    """Doctor's checks are those of dynamic slicing, so they say nothing of other clusters."""
    snapshot = reading.snapshot
    if isinstance(snapshot.nodes, Unread) or not any(is_sliced(node.labels) for node in snapshot.nodes):
        return
    for check in examine(snapshot, Questions()).checks:
        if check.status is CheckStatus.FAILED and not check.name.startswith(("Kueue", "JobSet")):
            yield Concern(f"{check.name}: {check.detail}", "bpc doctor")
    if broken := [claim.name for claim in snapshot.visible_slices if claim.state in _BROKEN_SLICES]:
        yield Concern(f"{count(len(broken), 'Slice')} cannot be used: {some(broken)}", "bpc doctor")


def of_volumes(volumes: Sequence[VolumeStatus]) -> Iterator[Concern]:
    for each in volumes:
        if each.phase == "Lost":
            advice = command("kubectl describe pvc", each.name, "--namespace", each.namespace)
            yield Concern(f"claim {each.name} has lost its volume", advice)


def of_jobs(jobs: Sequence[ListedJob], pools: Sequence[PoolStatus]) -> Iterator[Concern]:
    """Waiting for one's turn is no fault, unless there are idle chips enough."""
    waiting = [job for job in jobs if job.state.status is Status.PENDING]
    if stuck := [job for job in waiting if job.position is None]:
        more = f" (and {count(len(stuck) - 1, 'other job')})" if len(stuck) > 1 else ""
        yield Concern(f"job {stuck[0].name}{more} is waiting: {stuck[0].state.reason}", _ask_doctor(stuck[0]))
    for job in waiting:
        if job.position == 1 and job.size.chips:
            idle = total([pool.chips for pool in pools if job.size.accelerator in (None, pool.accelerator)]).idle
            if idle and idle >= job.size.chips:
                message = f"job {job.name} has waited {time_span(job.waited or 0)} for {count(job.size.chips, 'chip')}"
                yield Concern(f"{message}, although {idle:,} are idle", _ask_doctor(job))
    if failed := [job for job in jobs if job.state.status is Status.FAILED]:
        message = f"{count(len(failed), 'job')} failed: {some(job.name for job in failed)}"
        yield Concern(message, "bpc job list --all --status Failed")


def _ask_doctor(job: ListedJob) -> str:
    if job.kind not in ("JobSet", "Job", "Workload"):
        return command("kubectl describe", job.kind.lower(), job.name, "--namespace", job.namespace)
    return command("bpc doctor --job", job.name, "--namespace", job.namespace)
