"""A cluster's whole life with bpc's commands alone, as docs/operating.md tells it.

Terraform, its providers, the API server, the scheduler, Kueue and JobSet are real. Google's APIs and the nodes are
stand-ins, and so are the charts of Kueue and JobSet, whose controllers run beside the API server from the start.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.test_transcripts import FENCE, commands_of, matches, trimmed
from tests.support.blueprints import Ironwood, to_yaml
from tests.support.control_plane import running_control_plane
from tests.support.fake_google import FakeGoogle
from tests.support.gke_nodes import nodes_of_pools
from tests.support.kube_api import holds
from tests.support.kueue_controller import start_kueue
from tests.support.nodes import cpu_nodes, tpu_pool
from tests.support.stack import start_jobset, start_kubernetes_controllers
from tests.support.terraform import THRIFTY_GO, provider_mirror
from tests.support.tools import CONDA, ROOT, program

PROJECT = "projects/bpc-test-project"
VARYING = re.compile(r"\b(\d+m )?\d+s\b|\b\d{4}-\S+Z|(?<=couldn't assign ).*")
OTHER_CLUSTER = {
    "current-context": "staging",
    "clusters": [{"name": "staging", "cluster": {"server": "https://127.0.0.1:9"}}],
    "contexts": [{"name": "staging", "context": {"cluster": "staging"}}],
}


@pytest.fixture
def plane(tmp_path_factory):
    folder = tmp_path_factory.mktemp("life")
    with running_control_plane(folder, "--enable-admission-plugins=ExtendedResourceToleration") as started:
        start_kueue(started)
        start_jobset(started)
        start_kubernetes_controllers(started, "garbagecollector,job,namespace,serviceaccount")
        yield started


class Reader:
    """Types the page's commands in order, and checks that each prints what the page shows."""

    def __init__(self, folder, google):
        blocks = [block["body"] for block in FENCE.finditer((ROOT / "docs/operating.md").read_text())]
        self.steps = [
            step for body in blocks if body.startswith("$ ") for step in commands_of(body.splitlines(), 0, "")
        ]
        self.stale = []
        self._folder = folder
        self._environment = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
        self._environment |= google.environment | THRIFTY_GO
        self._environment |= {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], str(CONDA / "bin")]),
            "HOME": str(folder),
            "KUBECONFIG": "config",
            "PYTHONUNBUFFERED": "1",
            "BPC_TERRAFORM": str(program("terraform")),
            "TF_CLI_ARGS_init": f"-plugin-dir={provider_mirror(folder / 'mirror')}",
        }

    def run(self, command, *, status=0, answer="", stderr=subprocess.PIPE):
        done = subprocess.run(
            command,
            shell=True,
            cwd=self._folder,
            env=self._environment,
            input=answer,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            timeout=900,
        )
        assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr or ''}"
        return done.stdout

    def json(self, command, **options):
        return json.loads(self.run(f"{command} --format json", **options))

    def follows(self, start, **options):
        """The next command of the page. The loopback Google does not answer a pre-flight."""
        step = self.steps.pop(0)
        assert step.command.startswith(start)
        command = step.command + " --no-preflight" * step.command.startswith("bpc deploy")
        printed = self.run(command, stderr=subprocess.STDOUT, **options)
        echoed = printed.replace("Type yes to go on: ", f"Type yes to go on: {options.get('answer')}")
        if not matches(timeless(step.shown), timeless(echoed.splitlines())):
            self.stale.append(f"$ {step.command}\n{echoed}")
        return printed


def timeless(lines):
    """Without times, and so without the widths of columns, and without Kueue's long reason."""
    return trimmed(" ".join(VARYING.sub("*", line).split()) for line in lines)


def test_a_cluster_from_deploy_to_destroy(plane, charts, tmp_path):
    made = Ironwood(chart_sources=charts, cubes=2).without_account()
    made.settings("tpus")["num_slices"] = "$(vars.cubes)"
    made.modules[1]["outputs"] = ["cluster_id"]
    (tmp_path / "ironwood.yaml").write_text(to_yaml(made.data))
    (tmp_path / "config").write_text(json.dumps(OTHER_CLUSTER))
    nodes = [*cpu_nodes(), *tpu_pool("tpu-0")]
    with FakeGoogle(plane) as google, nodes_of_pools(plane, google, nodes):
        reader = Reader(tmp_path, google)
        try:
            deploy(reader, google)
            pods = submit_two_jobs(reader, plane, nodes)
            lose_and_repair_the_queue(reader, plane, google)
            shrink(reader, google)
            plan_with_an_expired_login(reader)
            assert running_pods(plane) == pods
            destroy(reader, plane, google)
        finally:
            print("\n".join(reader.stale))
    assert (len(reader.stale), reader.steps) == (0, []), "docs/operating.md shows something else; see the output"


def running_pods(plane):
    return {pod["metadata"]["uid"] for pod in plane.api.list("pods") if holds(pod, "Ready")}


def writes(google):
    return [request for request in google.requests if request.method != "GET"]


def jobs(reader):
    return {job["name"]: (job["chips"], job["position"]) for job in reader.json("bpc job list")["jobs"]}


def deploy(reader, google):
    reader.run("bpc build ironwood.yaml")
    reader.follows("bpc deploy", answer="yes\n")
    assert google.created("nodePools").keys() == {"system", "tpu-0", "tpu-1"}
    reader.follows("bpc credentials")
    assert google.environment["GOOGLE_OAUTH_ACCESS_TOKEN"] not in reader.run("kubectl config view --raw")
    assert reader.run("kubectl config get-contexts -o name").split()[1:] == ["staging"]
    reader.follows("bpc output")


def submit_two_jobs(reader, plane, nodes):
    """The second cube's nodes come late, so that the first job is on the cube that stays."""
    plane.wait("the queue", lambda: holds(plane.api.get("clusterqueues", "cluster-queue"), "Active"))
    reader.follows("bpc job submit --name train")
    plane.wait("the job's pods", lambda: len(running_pods(plane)) == 16)
    nodes += tpu_pool("tpu-1")
    plane.wait("the second cube", lambda: len(plane.api.list("nodes")) == 33)
    reader.follows("bpc job submit --name sweep")
    plane.wait("Kueue", lambda: plane.api.get("clusterqueues", "cluster-queue")["status"]["pendingWorkloads"])
    reader.follows("bpc status")
    reader.follows("bpc job list")
    chips = reader.json("bpc status --deployment ironwood")["chips"]
    assert (chips["exist"], chips["in_use"], chips["idle"]) == (128, 64, 64)
    assert jobs(reader) == {"train": (64, None), "sweep": (128, 1)}
    return running_pods(plane)


def lose_and_repair_the_queue(reader, plane, google):
    before = plane.api.get("clusterqueues", "cluster-queue")
    reader.follows("kubectl delete clusterqueue")
    google.requests.clear()
    reader.follows("bpc plan")
    assert "deletionTimestamp" in plane.api.get("clusterqueues", "cluster-queue")["metadata"]

    reader.follows("bpc deploy", answer="yes\n")
    plane.wait("the queue", lambda: holds(plane.api.get("clusterqueues", "cluster-queue"), "Active"))
    after = plane.api.get("clusterqueues", "cluster-queue")
    assert (after["spec"], "deletionTimestamp" in after["metadata"]) == (before["spec"], False)
    plane.wait("Kueue", lambda: plane.api.get("clusterqueues", "cluster-queue")["status"]["admittedWorkloads"] == 1)
    assert (jobs(reader), writes(google)) == ({"train": (64, None), "sweep": (128, 1)}, [])


def shrink(reader, google):
    reader.run("bpc build ironwood.yaml --vars cubes=1")
    refused = reader.follows("bpc deploy ironwood --auto-approve --fail-on capacity", status=1)
    assert ("by hand" in refused, writes(google)) == (False, [])
    reader.follows("bpc deploy ironwood --auto-approve --fail-on capacity --allow tpus")
    assert [path.rpartition("/")[2] for path in google.deleted()] == ["tpu-1"]


def plan_with_an_expired_login(reader):
    """Helm's provider then reports every release as deleted."""
    report = reader.json("GOOGLE_OAUTH_ACCESS_TOKEN=expired bpc plan ironwood", status=3)
    assert (report["drift"], [notice["kind"] for notice in report["notices"]]) == ([], ["cluster-unread"])
    assert ("401" in report["unchecked"][0]["cause"], len(report["trips"])) == (True, 3)


def destroy(reader, plane, google):
    """GKE has left a firewall rule, and a network with a like name belongs to someone else."""
    (network,) = [path for path in google.existing() if "/networks/" in path]
    google.compute.create(f"{network}-2", {"name": "ironwood-net-2"})
    for name, place in (("k8s-fw-a1b2c3", network), ("k8s-fw-theirs", f"{network}-2")):
        google.compute.create(f"{PROJECT}/global/firewalls/{name}", {"name": name, "network": place})

    reader.follows("bpc destroy", answer="yes\n", status=3)
    reader.follows("bpc destroy ironwood --robust")
    assert google.existing() == [f"{PROJECT}/global/firewalls/k8s-fw-theirs", f"{network}-2"]
    for plural in ("jobsets", "jobs", "pods", "workloads", "localqueues", "clusterqueues", "resourceflavors"):
        plane.wait(f"the {plural} to go", lambda plural=plural: plane.api.list(plural) == [])
    assert reader.json("bpc destroy ironwood") == {"groups": [], "destroyed": ["primary"]}
