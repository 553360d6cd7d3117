"""`deploy` and `destroy` with real Terraform and OpenTofu, on modules that need no provider."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from tests.support.blueprints import IRONWOOD
from tests.support.samples import probes, write
from tests.support.tools import program

GROUPS = """
- group: one
  modules: [{id: a, source: @, settings: {value: first}}]
- group: two
  modules: [{id: b, source: @, settings: {value: $(a.id)}}]
"""


@pytest.fixture
def folder(bpc, tmp_path):
    assert (
        bpc("build", probes(tmp_path, GROUPS, top="terraform_providers: {}"), "-o", tmp_path, "--emit", "hcl").status
        == 0
    )
    return tmp_path / "d"


def command(verb, folder, *flags, tool="terraform"):
    offline = ["--no-preflight"] if verb == "deploy" else []
    return [sys.executable, "-m", "blueprint_compiler", verb, folder, "--terraform", program(tool), *offline, *flags]


def run(*words, answers="", **tool):
    return subprocess.run(command(*words, **tool), input=answers, capture_output=True, text=True)


def resources(folder, group):
    state = folder / group / "terraform.tfstate"
    found = json.loads(state.read_text() or "{}").get("resources", []) if state.exists() else []
    return [resource["instances"][0]["attributes"] for resource in found if resource["mode"] == "managed"]


@pytest.mark.parametrize("tool", ["terraform", "tofu"])
def test_groups_are_deployed_in_order_and_destroyed_in_reverse(folder, tool):
    deployed = run("deploy", folder, answers="yes\nyes\n", tool=tool)
    assert (deployed.returncode, deployed.stdout.count("will be created")) == (0, 2), deployed.stderr
    assert resources(folder, "two")[0]["input"]["value"] == resources(folder, "one")[0]["id"]
    assert run("deploy", folder, tool=tool).returncode == 0  # nothing to change, so nothing to ask

    destroyed = run("destroy", folder, "--auto-approve", tool=tool)
    assert (destroyed.returncode, destroyed.stderr.splitlines()[-1]) == (0, "Destroyed: two and one.")
    assert resources(folder, "one") == resources(folder, "two") == []


@pytest.mark.parametrize("answers", ["no\n", ""])
def test_nothing_is_applied_without_a_yes(folder, answers):
    assert run("deploy", folder, answers=answers).returncode == 1
    assert resources(folder, "one") == []


def test_only_and_skip(folder):
    assert run("deploy", folder, "--auto-approve", "--only", "one").returncode == 0
    assert run("destroy", folder, "--auto-approve", "--skip", "one").returncode == 0
    assert (len(resources(folder, "one")), resources(folder, "two")) == (1, [])


def test_a_failure_stops_the_later_groups(folder):
    write(folder / "one/mine.tf", "not terraform")
    failed = run("deploy", folder, "--auto-approve")
    assert (failed.returncode, 'failed in the group "one"' in failed.stderr, "Group two" in failed.stderr) == (
        3,
        True,
        False,
    )


def test_an_interrupt_reaches_terraform_once_and_it_saves_its_state(folder):
    slow = 'resource "terraform_data" "slow" {\n  depends_on = [module.a]\n  provisioner "local-exec" {\n'
    write(folder / "one/mine.tf", slow + '    command = "touch started; exec sleep 60"\n  }\n}\n')
    process = subprocess.Popen(
        command("deploy", folder, "--auto-approve"), stdout=subprocess.PIPE, text=True, start_new_session=True
    )
    while not (folder / "one/started").exists() and process.poll() is None:
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    output = process.communicate(timeout=50)[0]
    assert (process.returncode, "Gracefully shutting down" in output, "Two interrupts" in output) == (130, True, False)
    assert {"value": "first", "type": "string"} in [found["input"] for found in resources(folder, "one")]


def test_only_the_first_interrupt_is_passed_on(folder, tmp_path):
    """Real Terraform stops too quickly for a later signal to find it, so this program takes its place."""
    counter = write(
        tmp_path / "counter",
        f"""\
        #!{sys.executable}
        import os, signal, time
        signal.signal(signal.SIGINT, lambda *_: print("interrupt", flush=True))
        print("ready", flush=True)
        while not os.path.exists("../go-on"):
            time.sleep(0.02)
        """,
    )
    counter.chmod(0o755)
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command("deploy", folder, "--terraform", counter), text=True, **pipes) as process:
        try:
            assert (process.stderr.readline(), process.stdout.readline()) == ("Group one (1 of 2)\n", "ready\n")
            for number in (signal.SIGINT, signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                process.send_signal(number)
                assert "waiting for counter" in process.stderr.readline()
        finally:
            (folder / "go-on").touch()
        assert (process.stdout.read(), process.wait()) == ("interrupt\n", 130)


def test_plan_gate_and_outputs_over_two_groups(bpc, tmp_path):
    def build(*modules):
        groups = GROUPS.replace(
            "first}}", f"first}}, outputs: [twice, {{name: value, sensitive: true}}]}}{''.join(modules)}"
        )
        bpc("build", probes(tmp_path, groups, top="terraform_providers: {}"), "-o", tmp_path, "--emit", "hcl")

    def report(*words, status=0):
        outcome = run(words[0], folder, *words[1:], "--format", "json", tool="tofu")
        assert outcome.returncode == status, outcome.stderr
        return json.loads(outcome.stdout)

    folder = tmp_path / "d"
    build(", {id: spare, source: @}")
    fresh = report("plan", "--fail-on", "disruption")
    assert [(notice["group"], notice["kind"]) for notice in fresh["notices"]] == [("two", "waits")]
    assert resources(folder, "one") == []
    assert report("deploy", "--auto-approve", "--parallelism", "2")["deployed"] == ["one", "two"]

    shown = {each["name"]: each["value"] for each in report("output")["outputs"]}
    assert shown == {"id_a": None, "twice_a": 2, "value_a": None}
    assert run("output", folder, "--name", "value_a").returncode == 1
    assert run("output", folder, "--name", "value_a", "--show-sensitive").stdout == "first\n"

    build()
    (change,) = report("plan", "--only", "one", "--fail-on", "destroy", status=1)["changes"]
    assert (change["module"], change["action"], change["level"]) == ("spare", "destroy", "destroy")
    assert report("deploy", "--auto-approve", "--fail-on", "destroy", status=1)["deployed"] == []
    assert len(resources(folder, "one")) == 2

    write(folder / "one/mine.tf", 'resource "terraform_data" "a" {\n  input = file("missing")\n}\n')
    partial = report("plan", status=3)
    assert ([each["name"] for each in partial["groups"]], partial["may_destroy"]) == (["one", "two"], True)
    (folder / "one/mine.tf").unlink()

    assert run("destroy", folder, answers="yes\nno\n", tool="tofu").returncode == 1
    assert (len(resources(folder, "one")), resources(folder, "two")) == (2, [])
    for _ in range(2):
        assert report("destroy", "--auto-approve")["destroyed"] == ["two", "one"]


def test_deletion_protection_stops_a_destroy_before_it_begins(folder):
    attributes = {"name": "c", "deletion_protection": True}
    cluster = {"module": "module.a", "mode": "managed", "type": "google_container_cluster", "name": "this"}
    cluster |= {
        "provider": 'provider["registry.terraform.io/hashicorp/google"]',
        "instances": [{"attributes": attributes}],
    }
    stand_in = write(
        folder / "state",
        f"#!/bin/sh\necho \"$1\" >> ../calls\ncat <<'END'\n{json.dumps({'resources': [cluster]})}\nEND\n",
    )
    stand_in.chmod(0o755)
    refused = run("destroy", folder, "--auto-approve", "--terraform", stand_in)
    assert (refused.returncode, "deletion protection" in refused.stderr) == (1, True)
    assert set((folder / "calls").read_text().split()) == {"state"}


def test_parallelism_and_a_plan_that_cannot_be_read(bpc, folder, monkeypatch):
    recorder = write(folder / "recorder", '#!/bin/sh\necho "$@" >> ../calls\n[ "$1" != plan ] || exit 2\n')
    recorder.chmod(0o755)

    def widths(*flags, status=0):
        words = "--no-preflight", "--auto-approve", "--only", "one", "--terraform", recorder
        assert bpc("deploy", folder, *words, *flags).status == status
        calls = (folder / "calls").read_text()
        (folder / "calls").unlink()
        return re.findall(r"^(\w+) .*-parallelism=(\d+)", calls, re.M)

    assert widths() == [("plan", "32"), ("apply", "32")]
    assert widths("--parallelism", "3", "--fail-on", "capacity", status=1) == [("plan", "3")]
    monkeypatch.setenv("TF_CLI_ARGS_apply", "-parallelism=1")
    assert widths() == []


def test_wrong_calls(bpc, folder, tmp_path):
    assert 'did you mean "one"' in bpc("destroy", folder, "--only", "onee").err
    assert bpc("destroy", folder, "--only", "").status == 2
    assert bpc("destroy", tmp_path).status == 1
    assert bpc("plan", folder, "--parallelism", "0").status == 2
    assert bpc("deploy", tmp_path / "blueprint.yaml").status == 2
    assert bpc("destroy", folder, "--terraform", tmp_path / "nothing").status == 3


def test_deploy_checks_the_cloud_first(bpc, tmp_path):
    bpc("build", IRONWOOD, "-o", tmp_path, "--emit", "hcl")
    outcome = bpc("deploy", tmp_path / "ironwood", "--auto-approve")
    assert (outcome.status, "credentials" in outcome.err, (tmp_path / "ironwood/primary/.terraform").exists()) == (
        3,
        True,
        False,
    )
