"""Reads a cluster once. Whatever fails, the rest is kept."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.doctor.live import describe, doctor_queries, snapshot_of
from blueprint_compiler.doctor.snapshot import Snapshot
from blueprint_compiler.jobs.listing import ListedJob, list_jobs, with_child_jobs
from blueprint_compiler.kube.events import WARNINGS
from blueprint_compiler.kube.names import KUEUE_CONFIGURATION_KINDS
from blueprint_compiler.kube.records import Record
from blueprint_compiler.remote.background import start
from blueprint_compiler.remote.cluster_access import Connection
from blueprint_compiler.remote.kubernetes_api import EVENTS, PODS, Kind
from blueprint_compiler.remote.survey import Gap, Query, Survey, make_contact, survey

# GKE runs about ten pods of its own on every node, and none of them asks for a chip.
_GKE_NAMESPACES = ("kube-system", "gmp-system", "gke-gmp-system", "gke-managed-system", "gke-managed-cim")
_QUERIES = {
    "Pod": Query(PODS, fields=",".join(f"metadata.namespace!={name}" for name in _GKE_NAMESPACES)),
    "Event": Query(EVENTS, fields=WARNINGS),
    "PersistentVolumeClaim": Query(Kind("v1", "persistentvolumeclaims")),
    "PersistentVolume": Query(Kind("v1", "persistentvolumes")),
}
_GOOGLE_GRACE_SECONDS = 4  # how much longer Google's APIs get, once the cluster has answered or failed


class Reading(NamedTuple):
    connection: Connection
    home: str  # the namespace that was read where the others may not be
    found: Survey
    snapshot: Snapshot
    jobs: Sequence[ListedJob]
    taken: datetime
    queue_copy: Sequence[Record] = ()  # a team's own queue and flavors, for a member who may not list them

    def raise_failure(self) -> None:
        """To be called once the report is out: a request failed, or the user may read nothing at all."""
        if failure := self.found.failure:
            raise failure
        if not self.found.objects:
            raise EnvironmentFailure(
                f'you may not list anything in cluster {self.connection.label}, or in its namespace "{self.home}"',
                help="name your team's namespace with --gke-namespace, or ask the cluster's administrator for rights",
            )


def read_cluster(connection: Connection, namespace: str | None, *, for_a_job: bool = False) -> Reading:
    """`namespace` is where to look for a user who may not look everywhere. `for_a_job` adds what doctor needs."""
    api, home = connection.api, namespace or connection.namespace or "default"
    described = start(partial(describe, connection))
    try:
        kueue = make_contact(api)
    except EnvironmentFailure as failure:
        kinds = (*doctor_queries({}), *KUEUE_CONFIGURATION_KINDS, "Workload", *_QUERIES)
        found = Survey({}, dict.fromkeys(kinds, Gap(failure.message, failure.help, failure=failure)))
        snapshot = snapshot_of(connection, found, described, _GOOGLE_GRACE_SECONDS)
        return Reading(connection, home, found, snapshot, (), datetime.now(UTC))
    cohorts = {"Cohort": Query(kueue["Cohort"])} if kueue else {}
    found = survey(api, doctor_queries(kueue, for_a_job=for_a_job) | cohorts | _QUERIES, home)
    if not kueue:
        lack = dict.fromkeys((*KUEUE_CONFIGURATION_KINDS, "Workload"), Gap("Kueue is not installed", absent=True))
        found = found._replace(gaps={**found.gaps, **lack})
    if not for_a_job:
        found = with_child_jobs(api, found, home)
    copy: Sequence[Record] = ()
    if found.is_unread("ClusterQueue") and not found.failure:
        from blueprint_compiler.jobs.live_site import copy_of_queue

        copy = copy_of_queue(api, home)
    now = datetime.now(UTC)
    snapshot = snapshot_of(connection, found, described, _GOOGLE_GRACE_SECONDS)
    return Reading(connection, home, found, snapshot, list_jobs(found, now), now, copy)
