"""A snapshot of a running cluster. It only reads, and what it may not read is left out with the reason."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from functools import partial

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.hardware import Version
from blueprint_compiler.hardware.reservations import ReservationPath
from blueprint_compiler.kube.events import WARNINGS
from blueprint_compiler.kube.names import KUEUE_CONFIGURATION_KINDS
from blueprint_compiler.kube.records import Record, records, text, texts
from blueprint_compiler.remote import kubernetes_api
from blueprint_compiler.remote.background import start
from blueprint_compiler.remote.cluster_access import Connection
from blueprint_compiler.remote.google import Google, NoAnswer, path
from blueprint_compiler.remote.google_session import GoogleSession
from blueprint_compiler.remote.kubernetes_api import ApiRefusal, Kind
from blueprint_compiler.remote.survey import Gap, Query, Survey, make_contact, survey

from .partitions import MACHINE
from .snapshot import Node, Slice, Snapshot, Unread, gke_version

_GOOGLE_SECONDS = 15
_KINDS = {
    "Node": kubernetes_api.NODES,
    "Slice": kubernetes_api.SLICES,
    "Deployment": kubernetes_api.DEPLOYMENTS,
    "JobSet": kubernetes_api.JOBSETS,
}
_JOB_KINDS = {
    "Event": kubernetes_api.EVENTS,
    "Job": kubernetes_api.JOBS,
    "PriorityClass": kubernetes_api.PRIORITY_CLASSES,
}
_KUEUE_KINDS = [kind for kind in (*KUEUE_CONFIGURATION_KINDS, "Workload") if kind != "Cohort"]

Description = tuple[Record | Unread, dict[str, Record | Unread]]


def read_live(connection: Connection, *, job_namespace: str | None = None) -> Snapshot:
    """`job_namespace` is given when a job is being asked about, and says where it is most likely to be."""
    described = start(partial(describe, connection))
    kueue = make_contact(connection.api)
    found = survey(connection.api, doctor_queries(kueue, for_a_job=bool(job_namespace)), job_namespace)
    for gap in found.gaps.values():
        if gap.failure and (not isinstance(gap.failure, ApiRefusal) or gap.failure.code == 401):
            raise gap.failure
    if not kueue:
        lack = dict.fromkeys(_KUEUE_KINDS, Gap("Kueue is not installed", absent=True))
        found = found._replace(gaps={**found.gaps, **lack})
    return snapshot_of(connection, found, described)


def doctor_queries(kueue: Mapping[str, Kind], *, for_a_job: bool = False) -> dict[str, Query]:
    kinds = _KINDS | (_JOB_KINDS if for_a_job else {}) | {name: kueue[name] for name in _KUEUE_KINDS if kueue}
    return {name: Query(kind, fields=WARNINGS if name == "Event" else None) for name, kind in kinds.items()}


def snapshot_of(
    connection: Connection, found: Survey, described: Future[Description], seconds: float | None = None
) -> Snapshot:
    """`described` is what `describe` will give, and is waited for no longer than `seconds`."""
    kinds: dict[str, Sequence[Record] | Unread] = {k: Unread(gap.reason, gap.absent) for k, gap in found.gaps.items()}
    kinds |= found.objects
    nodes, slices = kinds.pop("Node"), kinds.pop("Slice")
    try:
        gke, reservations = described.result(seconds)
    except TimeoutError:
        gke, reservations = Unread("Google's API did not answer in time"), {}
    return Snapshot(
        source=f"cluster {connection.label}",
        nodes=nodes if isinstance(nodes, Unread) else [Node.read(item) for item in nodes],
        slices=slices if isinstance(slices, Unread) else [Slice.read(item) for item in slices],
        taken=datetime.now(UTC),
        version=_version(gke),
        gke=gke,
        reservations=reservations,
        kinds=kinds,
    )


def _version(gke: Record | Unread) -> Version | Unread:
    if isinstance(gke, Unread):
        return gke
    return gke_version(text(gke, "currentMasterVersion")) or Unread("GKE does not say")


def describe(connection: Connection) -> Description:
    """The cluster and its reservations as Google's APIs have them: Kubernetes knows neither mode nor channel."""
    name = connection.name
    if name is None:
        return Unread("pass --project, --location and --cluster, so that GKE can be asked"), {}
    try:
        google = Google(GoogleSession(), _GOOGLE_SECONDS)
        cluster = connection.description or google.get("container", f"v1/{name.path}")
        return cluster, dict(_reservations(google, cluster, name.project))
    except (NoAnswer, EnvironmentFailure) as failure:
        return Unread(failure.message), {}


def _reservations(google: Google, cluster: Record, project: str) -> Iterable[tuple[str, Record | Unread]]:
    for pool in records(cluster, "nodePools"):
        if text(pool, "config", "machineType") != MACHINE.name:
            continue
        for written in texts(pool, "config", "reservationAffinity", "values"):
            target = ReservationPath.parse(written, project)
            for zone in texts(pool, "locations")[:1]:
                resource = path("compute", "v1", "projects", target.project, "zones", zone, "reservations", target.name)
                try:
                    yield target.name, google.get("compute", resource)
                except NoAnswer as refusal:
                    yield target.name, Unread(refusal.message)
