"""Drift and its repair, on a real API server and a real Kueue, with a job running."""

import pytest

from blueprint_compiler.operations.drift import find_drift
from blueprint_compiler.operations.repair import repair_all
from blueprint_compiler.remote.cluster_access import connect
from tests.support.blueprints import Ironwood
from tests.support.kube_api import documents, holds
from tests.support.nodes import TPU, ironwood_nodes
from tests.support.outcomes import State
from tests.support.releases import install
from tests.support.workloads import jobset, tpu_job

QUEUE = {"metadata": {"name": "cluster-queue"}}
SECRET = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "drifting"}, "stringData": {"key": "hunter22"}}


def deployed(cluster, blueprint, folder):
    cluster.set_nodes(ironwood_nodes(2, slicing=blueprint.data["vars"].get("enable_dynamic_slicing_for_tpus")))
    blueprint.settings("tpus")["num_slices"] = 2
    release = install(cluster, "queues", documents(blueprint.kueue(folder)))
    cluster.wait_until_active()
    return release


def found(api, release):
    drifts, failures = find_drift(api, [release])
    assert failures == []
    return drifts


def mend(api, release):
    assert {each[1:] for each in repair_all(api, found(api, release))} == {(None, None)}
    assert found(api, release) == []


def set_quota(cluster, name, chips):
    queue = cluster.api.get("clusterqueues", name)
    flavors = [flavor for group in queue["spec"]["resourceGroups"] for flavor in group["flavors"]]
    (quota,) = [
        each for flavor in flavors for each in flavor["resources"] if each["name"] == TPU and "tpu" in flavor["name"]
    ]
    quota["nominalQuota"] = chips
    cluster.api.patch("clusterqueues", queue, {"spec": queue["spec"]})


@pytest.mark.parametrize(
    "plurals",
    [
        "clusterqueues",
        "resourceflavors",
        "topologies",
        "localqueues clusterqueues resourceflavors topologies admissionchecks",
    ],
)
def test_what_is_deleted_under_a_running_job_is_put_back_and_its_hosts_count_once(cluster, api, tmp_path, plurals):
    release = deployed(cluster, Ironwood("dynamic-slicing"), tmp_path)
    assert found(api, release) == []
    first = cluster.run(jobset("train", tpu_job("4x4x4", sliced=True)))
    (before,) = cluster.api.list("workloads")
    for plural in plurals.split():
        for item in cluster.api.list(plural):
            cluster.api.delete(plural, item)
    seen = found(api, release)
    assert {drift.kind.plural for drift in seen} == set(plurals.split())
    assert "being deleted" in {drift.what for drift in seen}

    mend(api, release)
    cluster.wait_until_active()
    for name in ("second", "third"):
        cluster.api.create("jobsets", jobset(name, tpu_job("4x4x4", sliced=True)))
        verdicts = cluster.settle()
    assert [verdicts[name].state for name in ("train", "second", "third")] == [*[State.ADMITTED] * 2, State.PENDING]
    assert verdicts["second"].placements["tpu"].pools.isdisjoint(first.placements["tpu"].pools)
    assert cluster.api.get("workloads", before["metadata"]["name"], "default")["status"] == before["status"]

    cluster.delete_job(cluster.api.get("jobsets", "train", "default"))
    cluster.wait("the freed cube to be used", lambda: cluster.settle()["third"].state == State.ADMITTED, seconds=30)


def test_a_changed_and_an_added_field_are_undone_and_a_label_of_yours_stays(cluster, api, tmp_path):
    release = deployed(cluster, Ironwood(), tmp_path)
    cluster.run(jobset("train", tpu_job()))
    set_quota(cluster, "cluster-queue", "128000m")
    assert found(api, release) == []

    set_quota(cluster, "cluster-queue", 64)
    cluster.api.patch("clusterqueues", QUEUE, {"spec": {"stopPolicy": "Hold"}, "metadata": {"labels": {"mine": "a"}}})
    (drift,) = found(api, release)
    assert [cause[:2] for cause in drift.causes] == [
        ("google.com/tpu quota of tpu7x-reserved", "128 -> 64"),
        ("spec.stopPolicy", '"None" -> "Hold"'),
    ]
    assert cluster.api.get("clusterqueues", "cluster-queue")["spec"]["stopPolicy"] == "Hold"
    mend(api, release)
    assert cluster.api.get("clusterqueues", "cluster-queue")["metadata"]["labels"]["mine"] == "a"
    assert not holds(cluster.api.list("workloads")[0], "Evicted")


def test_a_raised_quota_stays_while_a_job_could_be_preempted_without_it(cluster, api, tmp_path):
    release = deployed(cluster, Ironwood().with_teams(blue=50, green=50), tmp_path)
    set_quota(cluster, "blue", 128)
    assert cluster.run(jobset("train", tpu_job(replicas=2), namespace="blue")).state == State.ADMITTED
    cluster.wait("the usage", lambda: cluster.api.get("clusterqueues", "blue")["status"]["reservingWorkloads"])
    (drift,) = found(api, release)
    assert "could be preempted" in repair_all(api, [drift])[0].left_because

    cluster.clear_jobs()
    cluster.wait("no usage", lambda: not cluster.api.get("clusterqueues", "blue")["status"]["reservingWorkloads"])
    mend(api, release)


@pytest.mark.parametrize(("sensitive", "shown"), [((), ("drifting", ["differs"])), (("values",), (None, []))])
def test_no_value_of_another_object_is_shown(cluster, api, sensitive, shown):
    release = install(cluster, "secrets", [SECRET], sensitive=sensitive)
    assert found(api, release) == []
    cluster.api.patch("secrets", cluster.api.get("secrets", "drifting", "default"), {"stringData": {"key": "other"}})
    (change,) = [drift.change for drift in found(api, release)]
    assert (change.resource.name, [cause.change for cause in change.causes]) == shown
    mend(api, release)


def test_in_a_controllers_chart_only_a_deletion_counts_and_anothers_object_is_left(cluster, api):
    release = install(cluster, "secrets", [SECRET], values={"replicas": 1})
    live = cluster.api.get("secrets", "drifting", "default")
    cluster.api.patch("secrets", live, {"stringData": {"key": "rotated"}})
    assert found(api, release) == []
    cluster.api.delete("secrets", live)
    assert [drift.what for drift in found(api, release)] == ["deleted"]

    release = install(cluster, "secrets", [SECRET])
    install(cluster, "theirs", [SECRET | {"stringData": {"key": "theirs"}}])
    assert found(api, release) == []


def test_the_right_to_read_is_enough_to_plan(cluster, api, tmp_path):
    release = deployed(cluster, Ironwood("combined").with_teams(blue=50, green=50), tmp_path)
    cluster.kubectl("create", "clusterrole", "drift-reader", "--verb=get,list", "--resource=*.*")
    cluster.kubectl("create", "clusterrolebinding", "drift-reader", "--clusterrole=drift-reader", "--user=planner")
    planner = connect(kubeconfig=str(cluster.plane.kubeconfig_as(tmp_path / "config", "planner"))).api
    cluster.wait("the role", lambda: find_drift(planner, [release]) == ([], []), seconds=20)
    set_quota(cluster, "blue", 0)
    assert [drift.key[2] for drift in found(planner, release)] == ["blue"]


def test_missing_rights_are_no_all_clear(cluster, api, tmp_path):
    release = install(cluster, "secrets", [SECRET])
    stranger = connect(kubeconfig=str(cluster.plane.kubeconfig_as(tmp_path / "config", "stranger"))).api
    drifts, (failure,) = find_drift(stranger, [release])
    assert (drifts, failure.code) == ([], 403)
