"""Every example plans alike from both emitters, applies, settles and is destroyed."""

import pytest

from tests.support.blueprints import EXAMPLES, build
from tests.support.fake_google import FakeGoogle
from tests.support.nodes import GPU, TPU
from tests.support.releases import assert_no_drift
from tests.support.terraform import Terraform

# The second group of two-groups cannot plan before the first is applied, so it has a test of its own.
ONE_GROUP = sorted(path.stem for path in EXAMPLES.glob("*.yaml") if path.stem != "two-groups")
SAVED_PLAN = "saved.plan"


@pytest.fixture
def built(tmp_path, charts):
    def run(name, emit, out=None):
        return build(EXAMPLES / f"{name}.yaml", tmp_path / (out or emit), emit=emit, chart_sources=charts)

    return run


def destroy_leaving_nothing(google, plane, *terraforms):
    assert_no_drift(terraforms[0].group)
    for terraform in terraforms:
        terraform.destroy()
    assert google.existing() == []
    assert plane.api.list("clusterqueues") == []


@pytest.fixture
def applied(built, google):
    """Plan an example from both emitters, and apply the plan of CDKTF's form."""

    def run(name):
        terraform = planned_alike(built, google, name)
        terraform.apply(SAVED_PLAN)
        return terraform

    return run


def planned_alike(built, google, name):
    """Terraform in the folder that CDKTF wrote, with its plan saved."""
    terraforms = [Terraform(built(name, emit) / "primary", google).init() for emit in ("cdktf", "hcl")]
    # A plan begins by validating. As text it holds every planned value, for half the work of the JSON form.
    cdktf, hcl = (terraform.run("plan", f"-out={SAVED_PLAN}") for terraform in terraforms)

    assert "Warning" not in hcl
    assert "module.cluster.google_container_cluster.this will be created" in hcl
    assert cdktf.partition("Terraform will perform")[2] == hcl.partition("Terraform will perform")[2] != ""
    assert google.requests == []
    return terraforms[0]


def test_standard_gives_the_same_plan_from_both_emitters(built):
    """The other examples are compared as they are applied. This one is applied by OpenTofu."""
    with FakeGoogle() as google:
        planned_alike(built, google, "standard")


# The quota of chips or GPUs, for the examples that have no test of their own.
QUOTAS = {
    "auto-provisioning": {TPU: 32, GPU: 64},
    "capacity-flex-start": {TPU: 16},
    "capacity-on-demand": {GPU: 16},
    "capacity-queued": {GPU: 64},
    "capacity-reservation": {TPU: 128},
    "capacity-spot": {GPU: 20},
    "combined": {TPU: 256},
    "dynamic-slicing": {TPU: 256},
    "pathways": {TPU: 256},
    "tpu-v6e": {TPU: 32},
}


@pytest.mark.parametrize("name", [name for name in ONE_GROUP if name not in ("standard", "gpu")])
def test_example_applies(applied, google, plane, name):
    terraform = applied(name)
    assert {device: quota for device in (TPU, GPU) if (quota := chip_quota(plane, device))} == QUOTAS[name]
    terraform.assert_settled()
    destroy_leaving_nothing(google, plane, terraform)


def test_standard_applies_under_opentofu(built, google, plane):
    tofu = Terraform(built("standard", "hcl") / "primary", google, tool="tofu").init()
    tofu.apply()

    pools = google.created("nodePools")
    assert pools.keys() == {"system", "tpu-0", "tpu-1", "tpu-2", "tpu-3"}
    assert {pool["initialNodeCount"] for name, pool in pools.items() if name != "system"} == {16}
    assert chip_quota(plane, TPU) == 256
    tofu.assert_settled()
    destroy_leaving_nothing(google, plane, tofu)


def test_gpu_applies_with_its_networks(applied, google, plane):
    terraform = applied("gpu")

    pool = google.created("nodePools")["h200"]
    (gpus,) = pool["config"]["accelerators"]
    assert (gpus["acceleratorType"], int(gpus["acceleratorCount"])) == ("nvidia-h200-141gb", 8)
    assert pool["config"]["taints"] == [{"key": GPU, "value": "present", "effect": "NO_SCHEDULE"}]
    interfaces = pool["networkConfig"]["additionalNodeNetworkConfigs"]
    assert [interface["network"] for interface in interfaces] == ["gpu-gvnic"] + ["gpu-rdma"] * 8

    parameters = plane.api.request("GET", "/apis/networking.gke.io/v1/gkenetworkparamsets")["items"]
    assert {item["spec"]["vpcSubnet"] for item in parameters} == {interface["subnetwork"] for interface in interfaces}
    assert chip_quota(plane, GPU) == 32
    terraform.assert_settled()
    destroy_leaving_nothing(google, plane, terraform)


def test_two_groups_apply_in_order_and_either_emitter_can_take_over(built, google, plane):
    deployment = built("two-groups", "cdktf", out="same")
    foundation, cluster = (Terraform(deployment / name, google).init() for name in ("foundation", "cluster"))
    foundation.apply()
    assert google.created("clusters") == {}
    cluster.apply()

    (sent,) = google.created("clusters").values()
    assert sent["subnetwork"].endswith("/subnetworks/two-groups-nodes")
    assert google.created("nodePools")["tpu-0"]["config"]["serviceAccount"].startswith("two-groups-nodes@")
    assert chip_quota(plane, TPU) == 64

    built("two-groups", "hcl", out="same")
    for terraform in (foundation, cluster):
        terraform.init().assert_settled()
    destroy_leaving_nothing(google, plane, cluster, foundation)


def chip_quota(plane, device):
    (group,) = plane.api.get("clusterqueues", "cluster-queue")["spec"]["resourceGroups"]
    quotas = [resource for flavor in group["flavors"] for resource in flavor["resources"]]
    return sum(int(quota["nominalQuota"]) for quota in quotas if quota["name"] == device)
