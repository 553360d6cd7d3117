"""`deploy` and `destroy` with real Terraform and OpenTofu, on modules that need no provider."""

import json
import os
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


def test_wrong_calls(bpc, folder, tmp_path):
    assert 'did you mean "one"' in bpc("destroy", folder, "--only", "onee").err
    assert bpc("destroy", folder, "--only", "").status == 2
    assert bpc("destroy", tmp_path).status == 1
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
