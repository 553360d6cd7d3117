"""What a destroy clears away, and above all what it leaves on a cluster that is not the deployment's."""

from types import SimpleNamespace

import pytest

from blueprint_compiler.operations.clearing import clear
from blueprint_compiler.operations.inventory import Occupied
from blueprint_compiler.operations.occupants import find_occupants
from blueprint_compiler.operations.releases import read_release
from blueprint_compiler.operations.share import Share
from blueprint_compiler.operations.state import Stored
from tests.doctor.live_cluster import SLICE_CRD
from tests.support.blueprints import to_yaml
from tests.support.nodes import cube
from tests.support.outcomes import State
from tests.support.releases import install
from tests.support.workloads import cpu_job, jobset

POOL = Stored("module.tpus.google_container_node_pool.this", "google_container_node_pool", True, {"name": "ours"})
CLUSTER = Stored("module.cluster.google_container_cluster.this", "google_container_cluster", True, {})
DEAD_WEBHOOK = {
    "apiVersion": "admissionregistration.k8s.io/v1",
    "kind": "ValidatingWebhookConfiguration",
    "metadata": {"name": "dead"},
    "webhooks": [
        {
            "name": "dead.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {"url": "https://127.0.0.1:9/"},
            "rules": [
                {
                    "apiGroups": ["kueue.x-k8s.io"],
                    "apiVersions": ["*"],
                    "resources": ["clusterqueues"],
                    "operations": ["UPDATE"],
                }
            ],
        }
    ],
}


def kueue(kind, name, spec, **metadata):
    return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}


def queues(name, flavor):
    resources = [{"name": "cpu", "nominalQuota": 4}, {"name": "memory", "nominalQuota": "1Ti"}]
    groups = [{"coveredResources": ["cpu", "memory"], "flavors": [{"name": flavor, "resources": resources}]}]
    return [
        kueue("ClusterQueue", name, {"namespaceSelector": {}, "resourceGroups": groups}),
        kueue("LocalQueue", name, {"clusterQueue": name}, namespace="default"),
    ]


def submit(cluster, name, queue):
    job = jobset(name, cpu_job())
    job["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": queue}
    cluster.api.create("jobsets", job)
    return cluster.settle()[name].state


def add_slice(cluster, name, pools, job=None):
    used = [
        each["metadata"]["name"] for each in cluster.api.list("workloads") if job and job in each["metadata"]["name"]
    ]
    prefix = "kueue.gke.io/tpu-slice-used-by-"
    labels = {f"{prefix}workload": used[0], f"{prefix}namespace": "default"} if job else {}
    item = {
        "metadata": {"name": name, "labels": labels},
        "spec": {"partitionIds": [f"{pool}-4x4x4-0" for pool in pools]},
    }
    cluster.api.create("slices", {"apiVersion": "accelerator.gke.io/v1beta1", "kind": "Slice", **item})


@pytest.fixture
def shared(cluster, api):
    """A cluster in which the deployment has a pool and a queue, and so has someone else, with a flavor of ours."""
    cluster.plane.install_crds([SLICE_CRD])
    cluster.set_nodes([*cube("ours")[:1], *cube("theirs")[:1]])
    flavors = [kueue("ResourceFlavor", name, {}) for name in ("own", "lent")]
    release = install(cluster, "queues", [*flavors, *queues("ours", "own")])
    cluster.apply("---\n".join(map(to_yaml, queues("theirs", "lent"))))
    cluster.wait_until_active()
    states = [submit(cluster, *each) for each in (("train", "ours"), ("sweep", "ours"), ("other", "theirs"))]
    assert states == [State.ADMITTED, State.PENDING, State.ADMITTED]
    add_slice(cluster, "of-train", ["theirs"], "train")
    add_slice(cluster, "idle-here", ["ours"])
    add_slice(cluster, "idle-there", ["theirs"])
    add_slice(cluster, "idle-across", ["ours", "theirs"])
    add_slice(cluster, "of-other", ["ours"], "other")
    yield release
    cluster.api.delete("validatingwebhookconfigurations", DEAD_WEBHOOK)
    for item in cluster.api.list("slices"):
        cluster.api.delete("slices", item)


def occupied(api, *resources, is_ours=False):
    releases = [read_release(api, each) for each in resources if each.type_name == "helm_release"]
    place = SimpleNamespace(is_ours=is_ours)
    share = Share.of(place, resources, releases)
    return Occupied(place, api, share, find_occupants(api, share))


def names(items):
    return sorted(item["metadata"]["name"] for item in items)


def test_on_anothers_cluster_only_the_deployments_own_is_cleared(cluster, api, shared):
    found = occupied(api, shared, POOL)
    listed = {job.top.item["metadata"]["name"]: job.is_running for job in found.occupants.jobs}
    assert (listed, names(found.occupants.other_slices)) == (
        {"train": True, "sweep": False},
        ["idle-across", "of-other"],
    )
    assert len(cluster.api.list("jobsets")) == 3

    for each in (found, found, occupied(api, shared, POOL)):  # as after a destroy that was cut short
        assert clear(each, print) == []
    assert (names(cluster.api.list("jobsets")), len(cluster.api.list("workloads"))) == (["other"], 1)
    assert names(cluster.api.list("slices")) == ["idle-across", "idle-there", "of-other"]
    assert (names(cluster.api.list("clusterqueues")), names(cluster.api.list("resourceflavors"))) == (
        ["theirs"],
        ["lent"],
    )
    assert cluster.settle()["other"].state == State.ADMITTED


def test_with_the_cluster_everything_goes_though_a_controller_is_down(cluster, api, shared):
    controller = install(cluster, "controller", [DEAD_WEBHOOK], values={})
    probe = "patch", "clusterqueue", "ours", "--dry-run=server", "--type=merge", '-p={"spec":{"stopPolicy":"Hold"}}'
    cluster.wait("the webhook", lambda: "failed calling webhook" in cluster.kubectl(*probe).stderr)
    assert clear(occupied(api, shared, controller, CLUSTER, is_ours=True), print) == []
    for plural in ("jobsets", "workloads", "slices", "clusterqueues", "resourceflavors"):
        assert cluster.api.list(plural) == []
