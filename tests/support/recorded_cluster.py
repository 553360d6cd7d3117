"""A stand-in for an API server that lists fixed objects in pages, for fleets too large to create in a real one.

with recorded_cluster(busy_fleet(), folder) as cluster:  # 2,304 nodes and 1,000 jobs
    bpc("status", "--kubeconfig", cluster.kubeconfig)
"""

import json
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

from tests.jobs.servers import serving
from tests.support.cubes import CREATED, FORMED, digest, large_fleet
from tests.support.nodes import TPU, TPU_MODEL
from tests.support.workloads import jobset, tpu_job

TEAMS = [f"team-{index}" for index in range(8)]
KINDS = {"jobsets": "JobSet", "nodes": "Node", "workloads": "Workload"}


@contextmanager
def recorded_cluster(objects, folder):
    """`objects` is by plural. Put a plural into `refusals` with an HTTP status, and listing it gets that answer."""
    state = SimpleNamespace(kubeconfig=folder / "recorded-kubeconfig", refusals={}, requests=[])

    @cache
    def page(plural, start, limit):
        items = objects.get(plural, [])
        metadata = {"continue": str(start + limit)} if start + limit < len(items) else {}
        kind = KINDS.get(plural, "Any") + "List"
        return json.dumps({"kind": kind, "metadata": metadata, "items": items[start : start + limit]}).encode()

    def answer(path, query, headers):
        plural = path.rpartition("/")[2]
        state.requests.append(plural)
        if plural in state.refusals:
            return state.refusals[plural], {"message": "refused by the test"}
        if plural == "kueue.x-k8s.io":
            return 200, {"preferredVersion": {"groupVersion": "kueue.x-k8s.io/v1beta2"}}
        return 200, [page(plural, int(query.get("continue", [0])[0]), int(query["limit"][0]))]

    with serving(answer) as port:
        write_kubeconfig(state.kubeconfig, f"http://127.0.0.1:{port}")
        yield state


def write_kubeconfig(path, server, name="recorded"):
    contexts = [{"name": name, "context": {"cluster": name}}]
    clusters = [{"name": name, "cluster": {"server": server}}]
    path.write_text(json.dumps({"current-context": name, "contexts": contexts, "clusters": clusters}))
    return path


def _true(*kinds):
    return [{"type": kind, "status": "True", "reason": kind, "lastTransitionTime": FORMED} for kind in kinds]


def _metadata(name, namespace=None, **more):
    """With the record of field managers, which is much of a real object's bulk."""
    managed = [{"manager": "controller", "fieldsV1": {f"f:field-{index}": {".": {}} for index in range(60)}}]
    place = {"namespace": namespace} if namespace else {}
    return {"name": name, "uid": digest(name), "creationTimestamp": CREATED, "managedFields": managed, **place, **more}


def _job(index, hosts):
    """Its JobSet, its Workload and its pods. Without hosts it waits."""
    name, team = f"job-{index}", TEAMS[index % len(TEAMS)]
    job = jobset(name, tpu_job("2x2x4", sliced=True), namespace=team)
    job["metadata"] |= _metadata(name, team)
    job["metadata"]["labels"]["gcluster.google.com/workload"] = name
    job["spec"]["suspend"] = not hosts
    template = job["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]
    template["spec"]["containers"][0]["env"] = [{"name": f"SETTING_{n}", "value": digest(n)} for n in range(12)]
    owner = {"kind": "JobSet", "name": name, "uid": digest(name)}
    pod_sets = [{"name": "tpu", "count": 4, "template": template}]
    workload = {
        "metadata": _metadata(f"jobset-{name}", team, ownerReferences=[owner]),
        "spec": {"queueName": "user-queue", "priority": index % 3, "podSets": pod_sets},
        "status": {"conditions": _true("QuotaReserved", "Admitted") if hosts else []},
    }
    pods = [
        {
            "metadata": _metadata(f"{name}-{rank}", team, labels={"jobset.sigs.k8s.io/jobset-name": name}),
            "spec": template["spec"] | {"nodeName": host["metadata"]["name"]},
            "status": {"phase": "Running", "conditions": _true("Initialized", "Ready", "PodScheduled")},
        }
        for rank, host in enumerate(hosts)
    ]
    return job, workload, pods


def busy_fleet(cubes=144, jobs=1000):
    """Eight teams. Jobs of four hosts each run on all but the last cube, and the rest of them wait."""
    nodes, slices = large_fleet(cubes)
    made = [_job(index, nodes[:-16][index * 4 : index * 4 + 4]) for index in range(jobs)]
    queues, local_queues = [], []
    for team in TEAMS:
        used = sum(4 * len(pods) for job, _, pods in made if job["metadata"]["namespace"] == team)
        quota = {"name": "tpu7x", "resources": [{"name": TPU, "nominalQuota": str(cubes * 64 // len(TEAMS))}]}
        reserved = [{"name": "tpu7x", "resources": [{"name": TPU, "total": str(used)}]}]
        spec = {"resourceGroups": [{"flavors": [quota]}], "admissionChecks": ["tpu-slice"]}
        status = {"conditions": _true("Active"), "flavorsReservation": reserved}
        queues.append({"metadata": _metadata(team), "spec": spec, "status": status})
        notes = {"blueprint-compiler/team": team}
        local_queues.append(
            {"metadata": _metadata("user-queue", team, annotations=notes), "spec": {"clusterQueue": team}}
        )
    controllers = [
        {"metadata": _metadata(f"{name}-controller-manager", f"{name}-system"), "status": {"readyReplicas": 1}}
        for name in ("kueue", "jobset", "slice-controller")
    ]
    return {
        "nodes": nodes,
        "slices": slices,
        "jobsets": [job for job, _, _ in made],
        "workloads": [workload for _, workload, _ in made],
        "pods": [pod for _, _, pods in made for pod in pods],
        "clusterqueues": queues,
        "localqueues": local_queues,
        "resourceflavors": [{"metadata": _metadata("tpu7x"), "spec": {"nodeLabels": {TPU_MODEL: "tpu7x"}}}],
        "admissionchecks": [
            {"metadata": _metadata("tpu-slice"), "spec": {"controllerName": "accelerator.gke.io/slice"}}
        ],
        "deployments": controllers,
    }
