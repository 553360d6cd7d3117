"""A deployment in Toolkit's layout is adopted while a job runs: real Terraform, providers, API server and Kueue."""

import json
import os
import shutil

import pytest

from tests.support.cluster import running_cluster
from tests.support.fake_google import FakeGoogle
from tests.support.nodes import ironwood_nodes
from tests.support.outcomes import State
from tests.support.terraform import Terraform, provider_mirror
from tests.support.toolkit_states import (
    LAYOUT,
    OldDeployment,
    at_toolkit_addresses,
    snapshot,
    volume_objects,
    volume_resources,
)
from tests.support.tools import program
from tests.support.workloads import jobset, tpu_job

KINDS = (
    "clusterqueues",
    "localqueues",
    "resourceflavors",
    "workloads",
    "jobsets",
    "persistentvolumes",
    "persistentvolumeclaims",
    "serviceaccounts",
    "configmaps",
    "namespaces",
)


@pytest.fixture
def own_cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("adopted")) as started:
        yield started


def deploy_as_gcluster(folder, google, api, charts):
    shutil.copytree(LAYOUT, folder / "layout")
    (folder / "charts/kueue/Chart.yaml").write_text("apiVersion: v2\nname: kueue\nversion: 0.17.1\n")
    states = {}
    for group, options in (("base", []), ("cluster", [f"-var=kueue_chart={charts['kueue']}"])):
        Terraform(folder / "layout" / group, google).init().apply(*options)
        states[group] = at_toolkit_addresses(json.loads((folder / "layout" / group / "terraform.tfstate").read_text()))
    old = OldDeployment(folder, states)
    bucket = old.attributes("bucket", "google_storage_bucket")["name"]
    for body in volume_objects(bucket).values():
        api.create(f"{body['kind'].lower()}s", body)
    states["cluster"]["resources"] += volume_resources(bucket)
    if os.environ.get("BPC_UPDATE_STATES"):
        text = json.dumps(pruned(states), sort_keys=True).replace('{"instances"', '\n{"instances"')
        (LAYOUT / "states.json").write_text(text.replace(charts["kueue"], "kueue") + "\n")
    return old


def pruned(value):
    if isinstance(value, dict):
        local = ("metadata", "endpoint", "cluster_ca_certificate")
        kept = {
            key: item for key, item in value.items() if key not in local or (key == "metadata" and "chart" not in value)
        }
        return {key: pruned(item) for key, item in kept.items() if item not in (None, "", [], {})}
    return [pruned(item) for item in value] if isinstance(value, list) else value


def uids(api):
    return {
        (kind, each["metadata"].get("namespace"), each["metadata"]["name"]): each["metadata"]["uid"]
        for kind in KINDS
        for each in api.list(kind)
    }


def test_a_running_deployment_changes_hands(bpc, own_cluster, charts, tmp_path, monkeypatch):
    cluster = own_cluster
    cluster.set_nodes(ironwood_nodes(1, slicing=False))
    with FakeGoogle(cluster.plane) as google:
        old = deploy_as_gcluster(tmp_path, google, cluster.api, charts)
        cluster.wait_until_active()
        assert cluster.run(jobset("train", tpu_job("4x4x4"))).state == State.ADMITTED
        old.edit("  cubes: 1\n", f"  cubes: 1\n  chart_sources: {json.dumps(charts)}\n")
        adopt, folder = old.write(), old.out / "prod"
        objects, gclusters = uids(cluster.api), snapshot(old.folder)
        terraform = Terraform(tmp_path, google)
        for name, value in terraform.environment.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("TF_CLI_ARGS_init", f"-plugin-dir={provider_mirror(tmp_path / 'mirror')}")
        monkeypatch.setenv("BPC_TERRAFORM", str(program("terraform")))
        adopted = bpc(*adopt, "--write", "--format", "json")
        assert adopted.status == 0, adopted.err
        google.requests.clear()

        deployed = bpc("deploy", folder, "--auto-approve", "--no-preflight", "--format", "json")
        assert deployed.status == 0, deployed.err
        actions = {change["action"] for change in json.loads(deployed.out)["changes"]}
        assert actions == {"create", "update"}
        writes = [request.path for request in google.requests if request.method != "GET"]
        assert writes and google.deleted() == []
        assert not [path for path in writes if "nodePools/tpu" in path]

        assert cluster.settle()["train"].state == State.ADMITTED
        (workload,) = cluster.api.list("workloads")
        assert "Evicted" not in [each["type"] for each in workload["status"]["conditions"]]
        assert uids(cluster.api).items() >= objects.items()
        (claim,) = cluster.api.list("persistentvolumeclaims")
        assert claim["metadata"]["annotations"]["meta.helm.sh/release-name"].startswith("volume-")
        assert snapshot(old.folder) == gclusters
        assert not list(folder.glob("*/adopted.tfstate")) and not list(folder.glob(".trial-*"))
        for group in ("base", "cluster"):
            Terraform(folder / group, google).assert_settled()
