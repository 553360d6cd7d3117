"""`logs` and the states of pods, through a real API server to a stand-in for the kubelet."""

import threading
from types import SimpleNamespace

import pytest

from blueprint_compiler.jobs import submitted
from tests.jobs.servers import serving
from tests.support.control_plane import crds
from tests.support.workloads import cpu_job, jobset

JOBSET = "jobset.sigs.k8s.io/"
RUNNING = {"running": {}}


@pytest.fixture(scope="module")
def kubelet(api_server):
    """`outputs` holds, by pod, a function that yields what its containers write."""
    state = SimpleNamespace(outputs={})

    def answer(path, query, headers):
        _, _, _, pod, container = path.split("/")
        lines = state.outputs.get(pod, lambda: [f"{pod} {container} line {n}\n".encode() for n in range(20)])()
        if lines is None:
            return 500, [b"the node is lost"]
        return 200, list(lines)[-int(query["tailLines"][0]) :] if "tailLines" in query else lines

    api_server.install_crds(crds("jobset"))
    with serving(answer, certificate=(api_server.ca_file, api_server.folder / "apiserver.key")) as port:
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        }
        api_server.api.create("nodes", {"metadata": {"name": "node"}, "status": status})
        yield state


@pytest.fixture
def job(bpc, api_server, kubelet, monkeypatch):
    monkeypatch.setattr(submitted, "POLL_SECONDS", 0.05)
    return lambda *words: bpc("job", *words, "--kubeconfig", api_server.kubeconfig)


def create_job(api, name, namespace="default"):
    item = jobset(name, cpu_job(), namespace=namespace)
    item["metadata"]["labels"] = {"gcluster.google.com/workload": name}
    api.create("jobsets", item)


def create_pod(api, job, rank, *, containers=("main",), state=RUNNING, phase="Running", conditions=()):
    labels = {JOBSET + "jobset-name": job, JOBSET + "replicatedjob-name": "cpu", JOBSET + "job-index": "0"}
    metadata = {"name": f"{job}-{rank}", "labels": labels | {"batch.kubernetes.io/job-completion-index": str(rank)}}
    spec = {"nodeName": "node", "containers": [{"name": name, "image": "i"} for name in containers]}
    pod = api.create("pods", {"metadata": metadata, "spec": spec}, "default")
    statuses = [
        {"name": name, "state": state, "image": "i", "imageID": "", "ready": False, "restartCount": 0}
        for name in containers
    ]
    api.set_status("pods", pod, {"phase": phase, "containerStatuses": statuses, "conditions": list(conditions)})


def test_one_container_is_printed_whole_and_bare(api_server, kubelet, job):
    create_job(api_server.api, "one")
    create_pod(api_server.api, "one", 0)
    assert job("logs", "one").out == "".join(f"one-0 main line {n}\n" for n in range(20))
    assert job("logs", "one", "--tail", 1).out == "one-0 main line 19\n"
    kubelet.outputs["one-0"] = lambda: [b"caf\xc3", b"\xa9 \xff\nno line end"]
    assert job("logs", "one").out == "caf\u00e9 \ufffd\nno line end\n"


def test_many_pods_are_followed_at_once(api_server, kubelet, job):
    create_job(api_server.api, "many")
    for rank in reversed(range(12)):
        create_pod(api_server.api, "many", rank, containers=("a", "b"))
    first = job("logs", "many")
    assert {line.split()[0] for line in first.out.splitlines()} == {"[many-0/a]", "[many-0/b]"}
    assert "the first of 12 pods" in first.err
    assert job("logs", "many", "--main-only", "--tail", 1).out == "many-0 a line 19\n"

    all_open = threading.Barrier(24, timeout=120)

    def output():
        yield b"before\n"
        all_open.wait()
        yield b"after\n"

    kubelet.outputs |= {f"many-{rank}": output for rank in range(12)}
    followed = job("logs", "many", "-f", "--all-pods")
    assert followed.status == 0
    expected = [f"[many-{rank}/{name}] {text}" for rank in range(12) for name in "ab" for text in ("before", "after")]
    assert sorted(followed.out.splitlines()) == sorted(expected)


def test_following_waits_for_the_start_and_picks_up_later_pods(api_server, kubelet, job):
    api = api_server.new_client()
    create_job(api, "late")
    assert "has no logs; it is Starting" in job("logs", "late").err

    def first():
        yield b"first\n"
        create_pod(api_server.new_client(), "late", 1)

    kubelet.outputs |= {"late-0": first, "late-1": lambda: [b"second\n"]}
    start = threading.Timer(0.3, create_pod, (api, "late", 0))
    start.start()
    assert job("logs", "late", "-f").out == "first\n[late-1/main] second\n"
    start.join()


def test_a_lost_node_does_not_hide_the_other_pods(api_server, kubelet, job):
    create_job(api_server.api, "lost")
    for rank in range(2):
        create_pod(api_server.api, "lost", rank)
    kubelet.outputs["lost-0"] = lambda: None
    outcome = job("logs", "lost")
    assert (outcome.status, len(outcome.out.splitlines())) == (3, 20)
    assert "cannot read lost-0/main" in outcome.err


def test_a_job_is_running_only_when_its_pods_are(api_server, job):
    unschedulable = {"type": "PodScheduled", "status": "False", "message": "0/3 nodes are available"}
    creating = {"waiting": {"reason": "ContainerCreating"}}
    pods = {
        "state-a": ({}, "Running"),
        "state-b": ({"phase": "Pending", "state": creating}, "Starting"),
        "state-c": ({"phase": "Pending", "state": creating, "conditions": [unschedulable]}, "Pending"),
        "state-d": ({"phase": "Pending", "state": {"waiting": {"reason": "ImagePullBackOff"}}}, "Pending"),
    }
    for name, (options, _) in pods.items():
        create_job(api_server.api, name)
        create_pod(api_server.api, name, 0, **options)
    rows = job("list", "--name-contains", "state-").out.splitlines()[1:]
    assert [row.split()[1] for row in rows] == [status for _, status in pods.values()]
    assert rows[2].endswith("pod state-c-0 is not scheduled: 0/3 nodes are available")
    assert rows[3].endswith("pod state-d-0: ImagePullBackOff")


def test_a_name_in_two_namespaces_cancels_neither(api_server, job):
    api_server.api.ensure_namespace("other")
    for namespace in ("default", "other"):
        create_job(api_server.api, "twin", namespace)
    assert job("cancel", "twin").status == 2
    assert job("cancel", "twin", "--gke-namespace", "other").status == 0
    assert [
        each["metadata"]["namespace"] for each in api_server.api.list("jobsets") if each["metadata"]["name"] == "twin"
    ] == ["default"]
