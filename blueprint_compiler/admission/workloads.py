"""Each kind of workload that Kueue queues, read as a queue and some pod sets."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from blueprint_compiler.diagnostics import listing, surely_meant
from blueprint_compiler.kube.names import JOBSET_GROUP, LEADER_WORKER_GROUP, QUEUE_LABEL, RAY_GROUP

from .fields import Field, Malformed, refusal
from .pod_sets import EXCLUSIVE_TOPOLOGY, PodSet, read_pod_set
from .verdict import Link, Obstacle

MIN_PARALLELISM = "kueue.x-k8s.io/job-min-parallelism"
_GROUP_EXCLUSIVE_TOPOLOGY = "leaderworkerset.sigs.k8s.io/exclusive-topology"
_MOST_NESTING = 32
# What KubeRay gives the pod that submits a RayJob, unless the job has a template for it.
_RAY_SUBMITTER = {
    "containers": [{"name": "submitter", "image": "ray", "resources": {"requests": {"cpu": "500m", "memory": "200Mi"}}}]
}


class Kind(NamedTuple):
    group: str
    version: str
    read: Callable[[Field], list[PodSet]]
    labelled_at: tuple[str, ...] = ()  # the way to the pod or Job template, if a queue label there counts too
    admitted_singly: bool = False  # Kueue admits each replica by itself


class Job(NamedTuple):
    """A workload of any kind."""

    kind: str
    root: Field
    namespace: str
    labels: Mapping[str, str]
    suspended: bool
    pod_sets: tuple[PodSet, ...]

    @property
    def facts(self) -> Kind:
        return KINDS[self.kind]

    @property
    def name(self) -> str:
        """With a stand-in for the five characters that the API server adds to a `generateName`."""
        metadata = self.root["metadata"]
        return metadata["name"].text() or (metadata["generateName"].text()[:58] + "xxxxx")


def is_workload(item: Mapping[str, Any]) -> bool:
    """Whether an object leads to pods, or asks for a queue, whether or not bpc can read it."""
    metadata = item.get("metadata")
    marks = metadata.get("labels") if isinstance(metadata, Mapping) else None
    kind = str(item.get("kind"))
    if kind in ("CustomResourceDefinition", "PodTemplate") or kind.endswith(("Runtime", "Template")):
        return False
    named_like_one = kind in KINDS or kind.lower().endswith(("job", "jobset", "application", "workflow"))
    return named_like_one or (isinstance(marks, Mapping) and QUEUE_LABEL in marks) or _has_containers(item, 0)


def _has_containers(value: object, depth: int) -> bool:
    if depth > _MOST_NESTING or not isinstance(value, Mapping | list):
        return False
    if isinstance(value, Mapping) and isinstance(value.get("containers"), list):
        return True
    return any(_has_containers(part, depth + 1) for part in (value.values() if isinstance(value, Mapping) else value))


def read_job(item: Mapping[str, Any], default_namespace: str) -> Job:
    root = Field(item)
    kind, metadata = _kind_of(root), root["metadata"]
    marks = metadata["labels"].texts()
    if kind.labelled_at:
        inner = root.at(*kind.labelled_at, "metadata", "labels").texts()
        marks = inner if root["kind"].text() == "CronJob" else inner | marks  # Kueue sees only a CronJob's Jobs
    suspended = True in (root["spec"]["suspend"].value, root["spec"]["runPolicy"]["suspend"].value)
    namespace = metadata["namespace"].text(default_namespace)
    return Job(root["kind"].text(), root, namespace, marks, suspended, tuple(kind.read(root)))


def _kind_of(root: Field) -> Kind:
    for key in ("apiVersion", "kind"):
        if not root[key].text():
            raise refusal(root[key], f"it has no {key}")
    name, written = root["kind"].text(), root["apiVersion"].text()
    group, _, version = written.rpartition("/")
    kind = KINDS.get(name)
    if kind and (group, version) == (kind.group, kind.version):
        return kind
    ours = {each.group for each in KINDS.values()}
    if kind and (group == kind.group or group in ("", "apps", "batch", "extensions")):
        served = f"{kind.group}/{kind.version}".lstrip("/")
        certain = kind.group in ("", "apps", "batch", JOBSET_GROUP)  # other controllers may serve older versions too
        message = f"a {name} has apiVersion {served}, not {written}"
        raise Obstacle(Link.JOB, message, ("apiVersion",), f"write {served}", certain=certain)
    if group in ours and (meant := surely_meant(name, KINDS)) and meant.lower() == name.lower():
        raise refusal(root["kind"], f'{written} has no kind "{name}"', f"write {meant}")
    message = f"bpc cannot read a {name} of {written}, so its pods were not checked"
    raise Obstacle(Link.JOB, message, ("kind",), f"it reads {listing(KINDS)}", certain=False)


def _pod(root: Field) -> list[PodSet]:
    return [read_pod_set("main", root, root["spec"])]


def _batch_job(root: Field) -> list[PodSet]:
    pods = _job_pods("main", root["spec"], 1, root["spec"]["parallelism"])
    least = root["metadata"]["annotations"][MIN_PARALLELISM].text()
    if least.isdecimal() and len(least) < 10:  # Kueue may admit just this many
        pods = pods._replace(pods_per_replica=min(int(least), pods.pods_per_replica))
    return [pods]


def _job_pods(name: str, job: Field, replicas: int, size: Field) -> PodSet:
    parallelism = job["parallelism"].whole(1)
    at_once = min(parallelism, job["completions"].whole(parallelism))
    return read_pod_set(name, job["template"], size, pods=at_once, replicas=replicas)


def _jobset(root: Field) -> list[PodSet]:
    parts = root["spec"]["replicatedJobs"]
    if not parts.elements():
        raise Malformed(parts, "a list of at least one job")
    shared, found = root["metadata"]["annotations"][EXCLUSIVE_TOPOLOGY].text(), []
    for part in parts.elements():
        replicas, job = part["replicas"].whole(1), part["template"]
        size = part["replicas"] if replicas > 1 else job["spec"]["parallelism"]
        exclusive = job["metadata"]["annotations"][EXCLUSIVE_TOPOLOGY].text(shared)
        found.append(_job_pods(part["name"].text(), job["spec"], replicas, size)._replace(exclusive_level=exclusive))
    return found


def _replicas(root: Field) -> list[PodSet]:
    size = root["spec"]["replicas"]
    return [read_pod_set("main", root["spec"]["template"], size, replicas=size.whole(1))]


def _leader_worker_set(root: Field) -> list[PodSet]:
    group, replicas = root["spec"]["leaderWorkerTemplate"], root["spec"]["replicas"].whole(1)
    size, leader = group["size"], group["leaderTemplate"]
    found = [read_pod_set("leader", leader, size, replicas=replicas)] if leader else []
    workers = max(size.whole(1) - len(found), 0)
    found.append(read_pod_set("worker", group["workerTemplate"], size, pods=workers, replicas=replicas))
    exclusive = root["metadata"]["annotations"][_GROUP_EXCLUSIVE_TOPOLOGY].text()
    return [*found[:-1], found[-1]._replace(exclusive_level=exclusive)]


def ray_cluster_of(root: Field) -> Field:
    """The part of a RayCluster, RayJob or RayService that describes its pods."""
    key = {"RayJob": "rayClusterSpec", "RayService": "rayClusterConfig"}.get(root["kind"].text())
    return root["spec"][key] if key else root["spec"]


def _ray(root: Field) -> list[PodSet]:
    spec, cluster = root["spec"], ray_cluster_of(root)
    if spec["clusterSelector"].value and not cluster:
        message = "it runs on an existing Ray cluster, which bpc cannot see"
        raise Obstacle(Link.JOB, message, spec["clusterSelector"].path, certain=False)
    found = [read_pod_set("head", cluster["headGroupSpec"]["template"], cluster["headGroupSpec"])]
    for group in cluster["workerGroupSpecs"].elements():
        replicas = max(group["replicas"].whole(0), group["minReplicas"].whole(0))
        hosts = max(group["numOfHosts"].whole(1), 1)
        name = group["groupName"].text()
        found.append(read_pod_set(name, group["template"], group["replicas"], pods=hosts, replicas=replicas))
    if root["kind"].text() == "RayJob" and spec["submissionMode"].text("K8sJobMode") == "K8sJobMode":
        template = spec["submitterPodTemplate"] or Field({"spec": _RAY_SUBMITTER}, spec.path)
        found.append(read_pod_set("submitter", template, spec))
    return found


def _kubeflow_job(key: str, root: Field) -> list[PodSet]:
    roles = root["spec"][key].entries()
    if not roles:
        raise Malformed(root["spec"][key], "a mapping of at least one role")
    return [
        read_pod_set(name.lower(), role["template"], role["replicas"], pods=role["replicas"].whole(1))
        for name, role in roles.items()
    ]


def wrapped_objects(wrapper: Field) -> Iterator[Field]:
    """The objects that an AppWrapper creates."""
    return (component["template"] for component in wrapper["spec"]["components"].elements())


def _app_wrapper(root: Field) -> list[PodSet]:
    found: list[PodSet] = []
    for inner in wrapped_objects(root):
        if inner["kind"].text() == "AppWrapper":
            raise refusal(inner["kind"], "an AppWrapper cannot hold another")
        if is_workload(inner.value or {}):
            name = inner["metadata"]["name"].text(inner["kind"].text())
            found += (pods._replace(name=f"{name}/{pods.name}") for pods in _kind_of(inner).read(inner))
    if not found:
        raise Malformed(root["spec"]["components"], "a list with at least one workload")
    return found


def _cron_job(root: Field) -> list[PodSet]:
    return _batch_job(root["spec"]["jobTemplate"])


_IN_TEMPLATE = ("spec", "template")
KINDS: Mapping[str, Kind] = {
    "JobSet": Kind(JOBSET_GROUP, "v1alpha2", _jobset),
    "Job": Kind("batch", "v1", _batch_job),
    "CronJob": Kind("batch", "v1", _cron_job, ("spec", "jobTemplate")),
    "Pod": Kind("", "v1", _pod),
    "Deployment": Kind("apps", "v1", _replicas, _IN_TEMPLATE, admitted_singly=True),
    "StatefulSet": Kind("apps", "v1", _replicas, _IN_TEMPLATE),
    "LeaderWorkerSet": Kind(LEADER_WORKER_GROUP, "v1", _leader_worker_set, admitted_singly=True),
    **dict.fromkeys(("RayCluster", "RayJob", "RayService"), Kind(RAY_GROUP, "v1", _ray)),
    **{
        f"{name}Job": Kind("kubeflow.org", version, partial(_kubeflow_job, f"{key}ReplicaSpecs"))
        for name, key, version in (
            ("JAX", "jax", "v1"),
            ("MPI", "mpi", "v2beta1"),
            ("Paddle", "paddle", "v1"),
            ("PyTorch", "pytorch", "v1"),
            ("TF", "tf", "v1"),
            ("XGBoost", "xgb", "v1"),
        )
    },
    "AppWrapper": Kind("workload.codeflare.dev", "v1beta2", _app_wrapper),
}
