"""All that `bpc status` says of a cluster, and the same as data."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from blueprint_compiler.diagnostics import Diagnostic
from blueprint_compiler.diagnostics.json import as_data as finding_as_data
from blueprint_compiler.doctor.drift import find_drift
from blueprint_compiler.doctor.snapshot import Unread
from blueprint_compiler.fleet import Cluster
from blueprint_compiler.jobs.listing import gaps_as_data, timestamp
from blueprint_compiler.jobs.submitted import Status
from blueprint_compiler.kube.records import text
from blueprint_compiler.kueue import Installation

from . import attention
from .attention import Concern
from .controllers import ControllerStatus, controllers_of
from .pools import UNKNOWN, Chips, PoolStatus, pools_of, total
from .reading import Reading
from .teams import TeamStatus, teams_of
from .volumes import VolumeStatus, volumes_of


class StatusReport(NamedTuple):
    reading: Reading
    pools: Sequence[PoolStatus]
    teams: Sequence[TeamStatus]
    controllers: Sequence[ControllerStatus]
    volumes: Sequence[VolumeStatus]
    drift: Sequence[Diagnostic] | None  # None without a deployment
    concerns: Sequence[Concern]

    @property
    def chips(self) -> Chips:
        if self.reading.found.is_unread("Node"):
            return UNKNOWN
        return total([pool.chips for pool in self.pools])

    @property
    def jobs_by_status(self) -> dict[Status, int] | None:
        found = self.reading.found
        if (
            "JobSet" not in found.objects
            and any(map(found.is_unread, ("JobSet", "Workload")))
            and not self.reading.jobs
        ):
            return None
        counted = Counter(job.state.status for job in self.reading.jobs)
        return {status: counted[status] for status in Status}

    @property
    def identity(self) -> dict[str, str | None]:
        """What GKE says of the cluster itself."""
        connection, gke = self.reading.connection, self.reading.snapshot.gke
        return {
            "name": connection.label,
            "project": connection.name.project if connection.name else None,
            "location": connection.name.location if connection.name else None,
            "endpoint": connection.api.address,
            "status": text(gke, "status") or None,
            "version": text(gke, "currentMasterVersion") or None,
            "release_channel": text(gke, "releaseChannel", "channel") or None,
            "network": text(gke, "network") or None,
        }


def compare(reading: Reading, cluster: Cluster, installations: Sequence[Installation]) -> list[Diagnostic]:
    """What is declared and missing or different. A kind that was read only in part proves nothing missing."""
    partial = {kind: Unread(gap.reason) for kind, gap in reading.found.missed.items()}
    return find_drift(cluster, installations, reading.snapshot._replace(kinds={**reading.snapshot.kinds, **partial}))


def summarise(reading: Reading, drift: Sequence[Diagnostic] | None = None) -> StatusReport:
    pools, teams, controllers = pools_of(reading), teams_of(reading), controllers_of(reading)
    volumes = volumes_of(reading.found)
    concerns = [
        *attention.of_cluster(reading),
        *attention.of_controllers(controllers),
        *attention.of_drift(drift or ()),
        *attention.of_queues(teams),
        *attention.of_pools(pools),
        *attention.of_slicing(reading),
        *attention.of_volumes(volumes),
        *attention.of_jobs(reading.jobs, pools),
    ]
    return StatusReport(reading, pools, teams, controllers, volumes, drift, concerns)


def as_data(report: StatusReport) -> dict[str, Any]:
    """A section of which nothing could be read is None, never empty."""
    found, gke, counts = report.reading.found, report.reading.snapshot.gke, report.jobs_by_status

    def section(kind: str, rows: list[dict[str, Any]]) -> list[dict[str, Any]] | None:
        return None if not rows and found.is_unread(kind) else rows

    concerns = [concern._asdict() for concern in report.concerns]
    return {
        "cluster": report.identity,
        "time": timestamp(report.reading.taken),
        "chips": report.chips._asdict(),
        "pools": section("Node", [pool._asdict() | {"chips": pool.chips._asdict()} for pool in report.pools]),
        "teams": section("ClusterQueue", [team._asdict() for team in report.teams]),
        "job_counts": counts and {status.lower(): number for status, number in counts.items()},
        "jobs": counts and [job.as_data() for job in report.reading.jobs],
        "controllers": [controller._asdict() for controller in report.controllers],
        "volumes": section("PersistentVolumeClaim", [volume._asdict() for volume in report.volumes]),
        "drift": None if report.drift is None else [finding_as_data(each) for each in report.drift],
        "next": concerns[0] if concerns else None,
        "concerns": concerns,
        "unread": gaps_as_data(found)
        + ([{"kind": "GKE", "reason": gke.reason, "help": None}] if isinstance(gke, Unread) else []),
    }
