"""What is in a cluster that a destroy takes away or leaves without nodes. This only reads.

On a cluster that the deployment did not create, only jobs in the deployment's own queues and namespaces, or on its own
volumes, count as its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from blueprint_compiler.doctor.snapshot import Slice
from blueprint_compiler.hardware import labels
from blueprint_compiler.kube.records import (
    condition,
    field,
    name_of,
    namespace_of,
    number,
    quantity,
    records,
    text,
    text_map,
)
from blueprint_compiler.remote.cluster_objects import kueue_kinds
from blueprint_compiler.remote.kubernetes_api import (
    JOBS,
    JOBSETS,
    NODES,
    PODS,
    SLICES,
    ApiRefusal,
    Kind,
    KubernetesApi,
    Object,
)

from .releases import RELEASE_NAME, Release
from .share import Share

_CLAIMS, _VOLUMES = Kind("v1", "persistentvolumeclaims"), Kind("v1", "persistentvolumes")
_JOB_KINDS = ("Job", "JobSet", "LeaderWorkerSet", "Pod", "RayCluster", "RayJob")
_SYSTEM_NAMESPACES = ("kube-", "gke-", "gmp-")
_ENDINGS = ("Complete", "Completed", "Failed", "Finished")
_DEEPEST_OWNER = 6


class Found(NamedTuple):
    kind: Kind
    item: Object


class Job(NamedTuple):
    """The object that a user made, with what controllers made of it."""

    top: Found
    workloads: list[Found]
    pods: list[Object]
    left_because: str | None = None  # why bpc does not delete it, although the destroy harms it

    @property
    def is_running(self) -> bool:
        if self.workloads:
            return any(condition(each.item, "Admitted").holds for each in self.workloads)
        return field(self.top.item, "spec", "suspend") is not True

    @property
    def chips(self) -> int:
        sets = [each for workload in self.workloads for each in records(workload.item, "spec", "podSets")]
        wanted = sum((number(each, "count") or 0) * _devices(field(each, "template")) for each in sets)
        return wanted or sum(map(_devices, self.pods))


class Occupants(NamedTuple):
    jobs: list[Job]
    slices: list[Object]  # those that bpc deletes
    other_slices: list[Object]  # those that hold up a pool, and are not the deployment's
    queues: list[Found]  # Kueue's objects that go, and on which Kueue may hold a finalizer
    claims: list[tuple[Object, bool]]  # each with whether its data is sure to be deleted
    refusals: list[ApiRefusal]  # for what could not be listed


def find_occupants(api: KubernetesApi, share: Share) -> Occupants:
    reader = _Reader(api)
    kueue = {name: [Found(kind, each) for each in reader.items(kind)] for name, kind in kueue_kinds(api).items()}
    workloads = kueue.pop("Workload", [])
    queues = _queues(kueue, share)
    nodes = [each for each in reader.items(NODES) if _pool(each) in share.pools] if share.pools else []
    local = {
        (namespace_of(e.item), name_of(e.item)): text(e.item, "spec", "clusterQueue")
        for e in kueue.get("LocalQueue", ())
    }
    going = {name_of(each.item) for each in queues if each.item["kind"] == "ClusterQueue"}
    hosts = set(map(name_of, nodes))

    jobs = []
    for job in _all_jobs(reader, workloads):
        used = {
            text(item, "status", "admission", "clusterQueue")
            or local.get((namespace_of(item), text(item, "spec", "queueName")))
            for _, item in job.workloads
        }
        jobs += _fate(
            job,
            share,
            is_queued=bool(used & going),
            is_hosted=any(text(p, "spec", "nodeName") in hosts for p in job.pods),
        )
    slices = _slices(reader.items(SLICES), share, nodes, jobs, workloads)
    return Occupants(jobs, *slices, queues, list(_claims(reader, share)), reader.refusals)


class _Reader:
    def __init__(self, api: KubernetesApi) -> None:
        self.api = api
        self.refusals: list[ApiRefusal] = []
        self._known: dict[str, Found | None] = {}  # by uid

    def items(self, kind: Kind, fields: str | None = None) -> list[Object]:
        try:
            found = self.api.items(kind, fields=fields)
        except ApiRefusal as refusal:
            if refusal.code == 401:
                raise
            self.refusals += [refusal] * (refusal.code != 404)
            return []
        self._known |= {text(each, "metadata", "uid"): Found(kind, each) for each in found}
        return found

    def top(self, found: Found) -> Found:
        """What its owners lead up to. A CronJob is no job: it only makes them."""
        for _ in range(_DEEPEST_OWNER):
            owners = records(found.item, "metadata", "ownerReferences")
            owner = next((each for each in owners if each.get("controller")), next(iter(owners), None))
            if owner is None or owner.get("kind") in ("CronJob", "Node"):
                break
            uid = text(owner, "uid")
            if uid not in self._known:
                self._known[uid] = self._fetch(
                    text(owner, "apiVersion"), text(owner, "kind"), text(owner, "name"), found
                )
            above = self._known[uid]
            if above is None or text(above.item, "metadata", "uid") != uid:
                break
            found = above
        return found

    def _fetch(self, api_version: str, kind_name: str, name: str, owned: Found) -> Found | None:
        try:
            kind, is_namespaced = self.api.find_kind(api_version, kind_name) or (None, False)
            item = self.api.get(kind, name, namespace_of(owned.item)) if kind and is_namespaced else None
        except ApiRefusal as refusal:
            self.refusals.append(refusal)
            return None
        return Found(kind, item) if kind and item else None


def _all_jobs(reader: _Reader, workloads: list[Found]) -> Iterator[Job]:
    batch = [Found(kind, each) for kind in (JOBSETS, JOBS) for each in reader.items(kind)]
    pods = [Found(PODS, each) for each in reader.items(PODS, "status.phase!=Succeeded,status.phase!=Failed")]
    tops: dict[str, Found] = {}
    parts: dict[str, list[Found]] = defaultdict(list)
    for found in (*workloads, *batch, *pods):
        is_system = namespace_of(found.item).startswith(_SYSTEM_NAMESPACES) and found.item["kind"] != "Workload"
        if not is_system and not any(condition(found.item, ending).holds for ending in _ENDINGS):
            top = reader.top(found)
            tops[uid := text(top.item, "metadata", "uid")] = top
            parts[uid].append(found)
    for uid, top in tops.items():
        own = [each for each in parts[uid] if each.item["kind"] == "Workload"]
        job = Job(top, own, [each.item for each in parts[uid] if each.kind == PODS])
        if own or top.item["kind"] in _JOB_KINDS or (job.chips and top.item["kind"] != "DaemonSet"):
            yield job


def _fate(job: Job, share: Share, *, is_queued: bool, is_hosted: bool) -> list[Job]:
    """The job, if the destroy concerns it."""
    item = job.top.item
    namespace = namespace_of(item)
    mounts = (volume for pod in job.pods for volume in records(pod, "spec", "volumes"))
    is_mounted = any((namespace, text(each, "persistentVolumeClaim", "claimName")) in share.claims for each in mounts)
    is_ours = is_queued or is_mounted or namespace in share.namespaces or (is_hosted and share.owns_cluster)
    is_orphaned = any(share.removes_kind(text(each, "apiVersion")) for each in (item, *(w.item for w in job.workloads)))
    release = field(item, "metadata", "annotations", RELEASE_NAME)
    if share.is_whole or (release and any(_declares(each, item) for each in share.releases)):
        return [job]
    if is_ours or (is_orphaned and share.owns_cluster):
        return [job._replace(left_because=f"it belongs to the Helm release {release}" if release else None)]
    if is_hosted or is_orphaned:
        harm = "loses its nodes" if is_hosted else "loses its controller"
        return [job._replace(left_because=f"it is not this deployment's, but it {harm}")]
    return []


def _queues(kueue: dict[str, list[Found]], share: Share) -> list[Found]:
    """What a surviving queue or flavor still refers to keeps its finalizer."""
    everything = [each for found in kueue.values() for each in found]
    if share.is_whole or (share.owns_cluster and any(share.removes_kind(each.kind.api_version) for each in everything)):
        return everything
    ours = [any(_declares(release, each.item) for release in share.releases) for each in everything]
    needed: set[tuple[str, str]] = set()
    for each, is_ours in zip(everything, ours, strict=True):  # a kind comes before those that it refers to
        if not is_ours or (each.item["kind"], name_of(each.item)) in needed:
            needed |= _references(each.item)
    pairs = zip(everything, ours, strict=True)
    return [each for each, is_ours in pairs if is_ours and (each.item["kind"], name_of(each.item)) not in needed]


def _references(item: Object) -> set[tuple[str, str]]:
    flavors = (flavor for group in records(item, "spec", "resourceGroups") for flavor in records(group, "flavors"))
    checks = records(item, "spec", "admissionChecksStrategy", "admissionChecks")
    return {
        *(("ResourceFlavor", text(flavor, "name")) for flavor in flavors),
        *(("AdmissionCheck", text(check, "name")) for check in checks),
        ("Topology", text(item, "spec", "topologyName")),
    }


def _declares(release: Release, live: Object) -> bool:
    return release.owns(live) and any(
        (each.get("kind"), name_of(each)) == (live["kind"], name_of(live))
        and namespace_of(live) in ("", namespace_of(each) or release.namespace)
        for each in release.objects
    )


def _slices(
    items: list[Object], share: Share, nodes: Sequence[Object], jobs: list[Job], workloads: list[Found]
) -> tuple[list[Object], list[Object]]:
    """A Slice goes with its job. One without a job goes if all of it is on the pools that go."""
    marks = (text_map(node, "metadata", "labels") for node in nodes)
    partitions = {
        value for each in marks for key, value in each.items() if "-partition-" in key and key.endswith("-id")
    }
    doomed = {(namespace_of(w.item), name_of(w.item)) for job in jobs if not job.left_because for w in job.workloads}
    alive = {(namespace_of(each.item), name_of(each.item)) for each in workloads}
    ours, others = [], []
    for item in items:
        found = Slice.read(item)
        here = partitions.intersection(found.partition_ids)
        is_spare = found.owner not in alive and here and (share.owns_cluster or here == set(found.partition_ids))
        if share.is_whole or found.owner in doomed or is_spare:
            ours.append(item)
        elif here:
            others.append(item)
    return ours, others


def _claims(reader: _Reader, share: Share) -> Iterator[tuple[Object, bool]]:
    if not (share.is_whole or share.namespaces or share.claims):
        return
    volumes = {name_of(each): text(each, "spec", "persistentVolumeReclaimPolicy") for each in reader.items(_VOLUMES)}
    for claim in reader.items(_CLAIMS):
        is_deleted = namespace_of(claim) in share.namespaces or (namespace_of(claim), name_of(claim)) in share.claims
        volume = text(claim, "spec", "volumeName")
        if (is_deleted or share.is_whole) and volume and volumes.get(volume) != "Retain":
            yield claim, is_deleted


def _pool(node: Object) -> str:
    return text(node, "metadata", "labels", labels.NODE_POOL)


def _devices(pod: object) -> int:
    return sum(
        quantity(container, "resources", "limits", device) or 0
        for container in records(pod, "spec", "containers")
        for device in (labels.TPU_RESOURCE, labels.GPU_RESOURCE)
    )
