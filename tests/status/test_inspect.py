"""`bpc job inspect`, through a real API server to a stand-in for the kubelet."""

import base64
import json

import pytest

from blueprint_compiler.status.redaction import without_secrets
from tests.jobs.servers import serving
from tests.support import job_fleets
from tests.support.workloads import jobset, tpu_job

# Each begins with "hush", and none has the look of a secret.
IN_VARIABLE, IN_OLD_VERSION, IN_COMMAND, IN_CONTROLLER = 'hush "one" <&>', "hushtwo2", "hushthree", "hushfour"
LOG = [
    '{"level":"info","msg":"Workload assumed in the cache","workload":"train"}',
    json.dumps({"msg": f"cannot use {IN_VARIABLE}, or {IN_OLD_VERSION}"}).replace("<&>", r"\u003c\u0026\u003e"),
    f"saw {base64.b64encode(IN_VARIABLE.encode()).decode()} and {IN_COMMAND} and {IN_CONTROLLER}",
    json.dumps({"msg": "a job that has gone", "object": json.dumps({"env": [{"name": "A", "value": "hushfive"}]})}),
    "request failed: Authorization: Bearer hushsix",
]


@pytest.fixture
def kueue_with_a_log(stack):
    """A Deployment under Kueue's name, whose pod is on a node that serves LOG."""
    api = stack.api
    container = {"name": "manager", "image": "kueue:v0.18.2", "env": [{"name": "A", "value": IN_CONTROLLER}]}
    pod = {"metadata": {"labels": {"app": "kueue"}}, "spec": {"containers": [container], "nodeName": "system-0"}}
    deployment = {
        "metadata": {"name": "kueue-controller-manager", "namespace": "kueue-system"},
        "spec": {"selector": {"matchLabels": {"app": "kueue"}}, "template": pod},
    }
    lines = [f"{line}\n".encode() for line in LOG]
    with serving(
        lambda *_: (200, lines), certificate=(stack.plane.ca_file, stack.plane.folder / "apiserver.key")
    ) as port:

        def start():
            address = [{"type": "InternalIP", "address": "127.0.0.1"}]
            status = {"addresses": address, "daemonEndpoints": {"kubeletEndpoint": {"Port": port}}}
            api.request("PATCH", "/api/v1/nodes/system-0/status", {"status": status})
            api.create("deployments", deployment)
            stack.wait("its pod", lambda: api.list("pods", "kueue-system"))

        yield start
        stack.clear_jobs()


def test_the_report_has_every_part_and_no_secret(run, stack, tmp_path, kueue_with_a_log):
    job_fleets.configure(stack, "v6e", tmp_path)
    job = jobset("train", tpu_job("4x4", model=job_fleets.V6E))
    container = job_fleets.pod_of(job)["spec"]["containers"][0]
    container["env"] = [{"name": "A", "value": IN_OLD_VERSION}]
    job["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(job)}
    container["env"] = [{"name": "A", "value": IN_VARIABLE}, {"name": "RUN", "value": "train"}]
    container["command"] = ["sh", "-c", f"KEY={IN_COMMAND} python train.py"]
    assert stack.start(job).started
    kueue_with_a_log()
    stack.api.create(
        "secrets", {"metadata": {"name": "kept"}, "stringData": {"a": "hushseven"}}, "default", allow=(409,)
    )
    uid = stack.api.get("jobsets", "train", "default")["metadata"]["uid"]
    subject = {"kind": "JobSet", "name": "train", "namespace": "default", "uid": uid}
    event = {"type": "Warning", "reason": "Odd", "message": f"it quotes {IN_VARIABLE} here", "involvedObject": subject}
    stack.api.create("events", {"metadata": {"generateName": "odd-"}, **event}, "default")

    saved = run(f"job inspect --name train -o {tmp_path / 'ticket.txt'}")
    assert (saved.status, saved.out) == (0, "")
    report, whole = (tmp_path / "ticket.txt").read_text(), run("job inspect --format json")
    headings = [line for line in report.splitlines()[1:] if line and not line.startswith(" ")]
    wanted = ["Doctor", "Jobs", "Pods", "Events", "Queues", "Nodes", "Controllers"]
    assert [heading for heading in headings if heading in wanted] == wanted
    for words in ("JobSet default/train has been admitted", "it quotes [removed] here", "ClusterQueue cluster-queue"):
        assert words in report
    assert (len(whole.data["nodes"]), [each["name"] for each in whole.data["jobs"]]) == (11, ["train"])
    (log,) = (each["lines"] for each in whole.data["logs"] if each["source"])
    assert log[:3] == [
        LOG[0],
        '{"msg": "cannot use [removed], or [removed]"}',
        "saw [removed]= and [removed] and [removed]",
    ]
    for written in (report, whole.out):
        assert "hush" not in written
        assert stack.plane.token not in written

    assert 'did you mean "train"?' in run("job inspect --name trian").err
    refused = run("job inspect --name train --filter pathways-sps")
    assert (refused.status, "--filter" in refused.err) == (2, True)


@pytest.mark.parametrize(
    "written",
    [
        'Invalid value: core.PodSpec{Containers:[]core.Container{{Env:[]core.EnvVar{{Name:"A", Value:"hush"}}}}}',
        'spec.containers[0].env[0].value: Invalid value: "hush"',
        "the template differs:\n  env:\n  - name: A\n    value: hush",
        '-\t\tValue: "hush",',
        "    value: hush",
        '{"data":{"key":"hush"}}',
        "map[env:[map[name:A value:hush]]]",
        r'{"error":"{\"access_token\": \"hush hush\"}"}',
        "--api-key=hush",
        "WANDB_KEY='hush hush' python",
        "https://ada:hush@example.com/repository",
        "it sent ya29.hush-hush and eyJhushhushhush.hush.hush",
        "-----BEGIN PRIVATE KEY-----\nhush",
    ],
)
def test_what_looks_private_is_removed(written):
    assert "hush" not in without_secrets(written)
    assert "[removed]" in without_secrets(written)


def test_ordinary_messages_are_left_alone():
    for written in (
        "couldn't assign flavors to pod set main-job: insufficient unused quota for google.com/tpu, 16 more needed",
        'MountVolume.SetUp failed for volume "data" : secret "kept" not found',
        'spec.restartPolicy: Unsupported value: "Always"',
    ):
        assert without_secrets(written) == written
