"""A fleet of many pages, and clusters that fail. The objects come from a stand-in."""

import json
import socket

import pytest

from blueprint_compiler.cli.job import list_command
from blueprint_compiler.jobs.job_table import _cell
from blueprint_compiler.remote import kubernetes_api, survey
from tests.jobs.servers import serving
from tests.support.nodes import TPU
from tests.support.recorded_cluster import busy_fleet, recorded_cluster, write_kubeconfig


@pytest.fixture
def fleet():
    """16 cubes, one with a broken host. 60 jobs fill all but the last cube, and 40 wait."""
    return busy_fleet(16, 100)


@pytest.fixture
def recorded(bpc, fleet, tmp_path):
    with recorded_cluster(fleet, tmp_path) as cluster:
        cluster.run = lambda *words: bpc(*words, "--kubeconfig", cluster.kubeconfig)
        cluster.status = lambda: json.loads(cluster.run("status", "--format=json").out)
        yield cluster


def test_every_page_is_read_and_the_report_fits_a_screen(recorded, monkeypatch):
    monkeypatch.setattr(kubernetes_api, "_PAGE_SIZE", 30)
    data = recorded.status()
    assert (recorded.requests.count("nodes"), recorded.requests.count("jobsets")) == (9, 4)
    assert data["chips"] == {"exist": 1024, "healthy": 1020, "in_use": 960, "idle": 64}
    assert (data["job_counts"]["running"], data["job_counts"]["pending"]) == (60, 40)
    assert data["next"] == {"message": "1 node of tpu-9 is in a partition that is UNHEALTHY", "help": "bpc doctor"}
    lines = recorded.run("status").out.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 100
    assert "tpu-0 to tpu-15" in "\n".join(lines)
    assert recorded.run("status", "--all").out.count("job-") >= 100


def test_a_controller_that_is_down_comes_before_the_nodes(recorded, fleet):
    fleet["deployments"][0]["status"] = {}
    last = fleet["nodes"][-3:]
    last[0]["spec"]["unschedulable"] = True
    last[1]["status"]["allocatable"] = last[1]["status"]["allocatable"] | {TPU: "3"}
    last[2]["status"] |= {"capacity": {}, "allocatable": {}}  # its driver is not up
    data = recorded.status()
    assert data["chips"] == {"exist": 1024, "healthy": 1008, "in_use": 960, "idle": 52}
    assert data["next"] == {"message": "Kueue is down", "help": "kubectl describe pods --namespace kueue-system"}
    assert data["concerns"][1]["message"] == "2 nodes of tpu-15 are short of working chips"


@pytest.mark.parametrize(("code", "status"), [(403, 0), (500, 3)])
def test_chips_are_never_called_idle_when_the_pods_are_unread(recorded, code, status):
    recorded.refusals["pods"] = code
    shown = recorded.run("status")
    assert (shown.status, "Chips: 1,024 exist, 1,020 healthy, ? in use, ? idle" in shown.out) == (status, True)
    assert [gap["kind"] for gap in recorded.status()["unread"]] == ["Pod", "GKE"]
    listed = recorded.run("job", "list")
    assert (listed.status, len(listed.out.splitlines())) == (status, 101)
    assert "its pods could not be read" in listed.out


@pytest.mark.parametrize("command", [["status"], ["job", "inspect"], ["job", "list"]], ids=" ".join)
def test_an_expired_login_and_a_silent_server_are_explained(bpc, recorded, tmp_path, monkeypatch, command):
    recorded.refusals["kueue.x-k8s.io"] = 401
    expired = recorded.run(*command)
    assert (expired.status, "gcloud auth login" in expired.err) == (3, True)
    assert "nothing needs attention" not in expired.out

    monkeypatch.setattr(survey, "CONTACT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as server:
        kubeconfig = write_kubeconfig(tmp_path / "silent", f"http://127.0.0.1:{server.getsockname()[1]}")
        silent = bpc(*command, "--kubeconfig", kubeconfig)
    assert (silent.status, "did not answer in time" in silent.err, "authorized networks" in silent.err) == (
        3,
        True,
        True,
    )


def test_gkes_record_is_shown_when_the_cluster_is_out_of_reach(bpc, tmp_path, monkeypatch):
    pool = {"name": "tpu", "status": "RUNNING", "config": {"machineType": "ct6e-standard-4t"}}
    record = {"status": "RECONCILING", "currentMasterVersion": "1.36.1-gke.1", "nodePools": [pool]}
    kubeconfig = write_kubeconfig(tmp_path / "closed", "http://127.0.0.1:9", "gke_p_us-east5_c")
    with serving(lambda *_: (200, record)) as port:
        monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", "token")
        monkeypatch.setenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER", f"http://127.0.0.1:{port}/")
        shown = bpc("status", "--kubeconfig", kubeconfig)
    assert shown.status == 3
    assert shown.out.startswith("Cluster c in us-east5 of project p: RECONCILING, GKE 1.36.1-gke.1\n")
    assert ["tpu", "ct6e-standard-4t", "-", *"?????"] in [line.split() for line in shown.out.splitlines()]
    assert "Next: cannot reach the cluster" in shown.out


def test_a_watch_prints_changes_and_outlasts_an_outage(recorded, monkeypatch):
    def stop():
        raise KeyboardInterrupt

    refusals = recorded.refusals
    steps = iter([lambda: None, lambda: refusals.update(jobsets=500), refusals.clear, lambda: None, stop])
    monkeypatch.setattr(list_command, "time", type("Clock", (), {"sleep": lambda _: next(steps)()}))
    watched = recorded.run("job", "list", "--watch", "--format=json", "--name-contains=job-99")
    assert [json.loads(line)["jobs"][0]["name"] for line in watched.out.splitlines()] == ["job-99"] * 2
    assert (watched.status, watched.err.count("trying again")) == (130, 1)
    assert recorded.run("job", "list", "--watch", "--format=csv").status == 2


def test_a_trace_holds_no_formula(recorded, fleet):
    fleet["localqueues"][0]["metadata"]["annotations"]["blueprint-compiler/team"] = '=HYPERLINK("x");@SUM(1)'
    assert ""","'=HYPERLINK(""x"");'@SUM(1)",""" in recorded.run("job", "list", "--format=csv").out
    assert [_cell(text) for text in ("+1", "-1", "\t=1", "a-b")] == ["'+1", "'-1", "' =1", "a-b"]
