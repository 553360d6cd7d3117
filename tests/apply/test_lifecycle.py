"""One TPU 7x deployment from first apply to destroy, with real Terraform, real providers and a real Kueue."""

import pytest

from tests.support.blueprints import Ironwood, build
from tests.support.fake_google import FakeGoogle
from tests.support.kube_api import ApiError
from tests.support.nodes import CAPACITY, GKE, TPU, ironwood_nodes
from tests.support.outcomes import State
from tests.support.releases import assert_no_drift
from tests.support.rollouts import release_values, rollouts
from tests.support.terraform import Terraform
from tests.support.workloads import batch_job, cpu_job, jobset, tpu_job

SLICE_WEBHOOKS = {"metadata": {"name": "slice-controller-mutating-webhook-configuration"}}
# No other test may use it: Terraform creates it, and the shared cluster never loses a namespace.
NAMESPACE = "lifecycle"
LIMITS = {"cpu": (1, 1000), "memory": (1, 4000), "nvidia-l4": (0, 64)}


@pytest.fixture
def google(cluster):
    cluster.reset()
    cluster.set_nodes(ironwood_nodes(2, slicing=True))
    with FakeGoogle(cluster.plane) as started, rollouts(cluster.plane):
        yield started
    # Were the test to fail half way, these would refuse the jobs of every later one.
    cluster.api.delete("mutatingwebhookconfigurations", SLICE_WEBHOOKS)


def blueprint(template, *, slices):
    made = Ironwood(template, labels={"team": "research"})
    made.settings("tpus").update(
        num_slices=slices,
        kubernetes_labels={"tier": "training"},
        taints=[{"key": "preview", "value": "yes", "effect": "PREFER_NO_SCHEDULE"}],
    )
    limits = [{"resource_type": name, "minimum": low, "maximum": high} for name, (low, high) in LIMITS.items()]
    autoscaling = {"enabled": True, "autoscaling_profile": "OPTIMIZE_UTILIZATION", "resource_limits": limits}
    made.settings("cluster").update(namespace=NAMESPACE, cluster_autoscaling=autoscaling)
    return made


def test_apply_grow_and_destroy(cluster, google, charts, tmp_path):
    def deploy(made):
        deployment = build(made.write(tmp_path), tmp_path / "out", emit="cdktf", chart_sources=charts)
        return Terraform(deployment / "primary", google).init()

    terraform = deploy(blueprint("dynamic-slicing", slices=1))
    terraform.apply()
    check_cluster_request(google)
    check_pool_request(google)
    check_releases(cluster)
    terraform.assert_settled()
    assert_no_drift(terraform.group)

    two_cubes = jobset("train", tpu_job("4x4x8", sliced=True), namespace=NAMESPACE)
    cluster.wait_until_active()
    check_that_a_dead_slice_controller_stops_only_queued_jobs(cluster, two_cubes)
    assert cluster.run(two_cubes).state == State.PENDING

    google.requests.clear()
    terraform = deploy(blueprint("combined", slices=2))
    assert set(terraform.plan().actions.values()) == {"create", "update"}
    terraform.apply()
    assert google.created("nodePools").keys() == {"tpu-1", "cpu-np"}
    assert google.deleted() == []
    cluster.wait_until_active()
    verdict = cluster.wait("the new quota", lambda: admitted(cluster.settle()["train"]))
    assert verdict.placements["tpu"].pools == {"tpu-0", "tpu-1"}

    cluster.clear_jobs()
    terraform.destroy()
    assert google.existing() == []
    for plural in ("clusterqueues", "resourceflavors", "topologies", "admissionchecks", "deployments"):
        assert cluster.api.list(plural) == []


def admitted(verdict):
    return verdict if verdict.state == State.ADMITTED else None


def check_cluster_request(google):
    (sent,) = google.created("clusters").values()
    assert sent["addonsConfig"]["sliceControllerConfig"] == {"enabled": True}
    assert sent["releaseChannel"] == {"channel": "RAPID"}
    assert sent["initialClusterVersion"] == "1.36"
    assert sent["workloadIdentityConfig"] == {"workloadPool": "bpc-test-project.svc.id.goog"}
    assert sent["resourceLabels"].items() >= {"team": "research", "ghpc_deployment": "ironwood"}.items()

    autoscaling = sent["autoscaling"]
    assert autoscaling["enableNodeAutoprovisioning"] is True
    assert autoscaling["autoscalingProfile"] == "OPTIMIZE_UTILIZATION"
    limits = autoscaling["resourceLimits"]
    assert {limit["resourceType"]: (int(limit.get("minimum", 0)), int(limit["maximum"])) for limit in limits} == LIMITS


def check_pool_request(google):
    pools = google.created("nodePools")
    assert pools.keys() == {"system", "tpu-0"}
    pool, config = pools["tpu-0"], pools["tpu-0"]["config"]
    assert (config["machineType"], pool["initialNodeCount"], pool["locations"]) == (
        "tpu7x-standard-4t",
        16,
        ["us-central1-c"],
    )
    assert config["reservationAffinity"] == {
        "consumeReservationType": "SPECIFIC_RESERVATION",
        "key": "compute.googleapis.com/reservation-name",
        "values": ["projects/bpc-test-project/reservations/test-reservation/reservationBlocks/block-1"],
    }

    ((policy_name, policy),) = google.created("resourcePolicies").items()
    assert policy["workloadPolicy"] == {"type": "HIGH_THROUGHPUT", "acceleratorTopology": "4x4x4"}
    assert pool["placementPolicy"] == {"type": "COMPACT", "policyName": policy_name, "tpuTopology": "4x4x4"}

    assert config["taints"] == [
        {"key": "preview", "value": "yes", "effect": "PREFER_NO_SCHEDULE"},
        {"key": TPU, "value": "present", "effect": "NO_SCHEDULE"},
    ]
    assert config["labels"].items() >= {"tier": "training", CAPACITY: "reserved"}.items()
    assert GKE + "gke-tpu-topology" not in config["labels"], "the slice controller sets this when a slice forms"
    assert config["resourceLabels"]["team"] == "research"
    assert config["serviceAccount"] == "ironwood-gke-np-sa@bpc-test-project.iam.gserviceaccount.com"


def check_releases(cluster):
    assert release_values(cluster.api, "kueue", "kueue-system")["controllerManager"]["replicas"] == 1
    assert release_values(cluster.api, "jobset", "jobset-system")["controller"]["tolerations"]
    (controller,) = cluster.api.list("deployments", "slice-controller-system")
    (container,) = controller["spec"]["template"]["spec"]["containers"]
    assert not container["image"].endswith(":latest")


def check_that_a_dead_slice_controller_stops_only_queued_jobs(cluster, queued):
    """Its pod never runs here. Afterwards its webhooks are removed, so that the stand-in can take over."""
    with pytest.raises(ApiError, match="failed calling webhook"):
        cluster.api.create("jobsets", queued, dry_run=True)
    unqueued = batch_job("backup", cpu_job())
    del unqueued["metadata"]["labels"]
    cluster.api.create("jobs", unqueued, dry_run=True)

    cluster.api.patch("mutatingwebhookconfigurations", SLICE_WEBHOOKS, {"webhooks": None})
    cluster.wait("the webhooks to go", lambda: cluster.api.create("jobsets", queued, dry_run=True), ignoring=ApiError)
