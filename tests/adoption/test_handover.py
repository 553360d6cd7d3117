"""`bpc deploy` on an adopted deployment, with real Terraform and OpenTofu. Its modules need no provider."""

import io
import json
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from blueprint_compiler.adoption.backends import Backend
from blueprint_compiler.adoption.trial import harms
from tests.support.toolkit_states import snapshot
from tests.support.tools import program

MODULE = """\
variable "text" {}
resource "terraform_data" "kept" { triggers_replace = var.text }
output "made" { value = terraform_data.kept.id }
"""
BLUEPRINT = """\
blueprint_name: plain
vars: {deployment_name: prod, word: a}
terraform_providers: {}
deployment_groups:
- group: first
  modules: [{id: one, source: ./thing, settings: {text: a}}]
- group: second
  modules: [{id: two, source: ./thing, settings: {text: $(vars.word)$(one.made)}}]
"""
# Counts its calls, and kills bpc right after the one that it is told.
KILLER = """\
#!/bin/sh
"{terraform}" "$@"; status=$?
case "$1 $2 $PWD" in $KILL_AFTER) kill -9 $PPID;; esac
exit $status
"""


class Move:
    def __init__(self, bpc, folder, tool="terraform"):
        self.bpc, self.root, self.program = bpc, folder, program(tool)
        self.old, self.new, self.blueprint = folder / "old/prod", folder / "out/prod", folder / "plain.yaml"
        (folder / "thing").mkdir()
        (folder / "thing/main.tf").write_text(MODULE)
        self.blueprint.write_text(BLUEPRINT)

    def make_old(self, *words):
        self.ok("build", self.blueprint, "-o", self.old.parent, "--emit", "hcl", *words)
        for group in ("first", "second"):
            self.terraform(self.old / group, "init")
            self.terraform(self.old / group, "apply", "-auto-approve")
        self.ids = self.held(self.old)
        return self

    def terraform(self, group, *words):
        return subprocess.run([self.program, *words], cwd=group, capture_output=True, check=True).stdout

    def held(self, folder):
        states = (json.loads(self.terraform(folder / group, "state", "pull") or "{}") for group in ("first", "second"))
        resources = (each for state in states for each in state.get("resources", ()) if each["mode"] == "managed")
        return [each["instances"][0]["attributes"]["id"] for each in resources]

    def ok(self, *words):
        done = self.bpc(*words)
        assert done.status == 0, done.err
        return done

    def adopt(self, *words):
        return self.ok(
            "adopt",
            self.blueprint,
            "--from",
            self.old,
            "-o",
            self.new.parent,
            "--write",
            "--emit=hcl",
            "--terraform",
            self.program,
            *words,
        )

    def deploy(self, *words):
        return self.bpc("deploy", self.new, "--no-preflight", "--terraform", self.program, *words)

    @property
    def is_untouched(self):
        return not list(self.new.glob("*/terraform.tfstate"))


@pytest.fixture
def move(bpc, tmp_path):
    made = Move(bpc, tmp_path).make_old()
    made.adopt()
    return made


@pytest.mark.parametrize("tool", ["terraform", "tofu"])
def test_one_yes_hands_over_every_group(bpc, tmp_path, tool, monkeypatch):
    move = Move(bpc, tmp_path, tool).make_old()
    gclusters = snapshot(move.old)
    move.adopt()
    assert "second: No changes." in move.ok("plan", move.new, "--terraform", move.program).out
    assert "has not been applied" in bpc("destroy", move.new, "--auto-approve", "--terraform", move.program).err
    monkeypatch.setattr(sys, "stdin", io.StringIO("no\nyes\n"))
    declined = move.deploy()
    assert declined.status == 1 and "there is no way back" in declined.err and move.is_untouched
    assert move.deploy().status == 0
    assert move.held(move.new) == move.ids and snapshot(move.old) == gclusters

    move.ok("build", move.blueprint, "-o", move.new.parent, "--emit=hcl", "--vars", "word=b")
    assert move.deploy("--auto-approve").status == 0, "from now on it is a deployment like any other"
    assert "applied already" in bpc("adopt", move.blueprint, "--from", move.old, "-o", move.new.parent, "--write").err


def test_a_replacement_in_the_last_group_stops_the_first(move):
    move.adopt("--vars", "word=b")
    done = move.deploy("--auto-approve", "--allow", "two")
    assert done.status == 1 and "module.two.terraform_data.kept would be replaced" in done.err
    assert "gcluster's deployment works as before" in done.err and move.is_untouched
    assert "leaves out second" in move.deploy("--auto-approve", "--only", "first").err


def test_what_has_changed_since_the_adoption_is_refused(move):
    def refused(cause):
        done = move.deploy("--auto-approve")
        assert done.status == 1 and cause in done.err, done.err

    move.terraform(move.old / "first", "apply", "-auto-approve", "-replace=module.one.terraform_data.kept")
    refused("gcluster's state has changed")
    move.old.rename(move.root / "elsewhere")
    refused("cannot tell whether")
    (move.new / "first/adopted.tfstate").unlink()
    refused("is missing")
    assert move.is_untouched
    shutil.copy(move.root / "elsewhere/first/terraform.tfstate", move.new / "first")
    refused("is not empty")
    (move.new / ".bpc/adoption.json").unlink()
    refused("adoption.json is missing")


@pytest.mark.parametrize("step", ["plan*.trial-second", "state?push*/first", "apply*/first", "state?push*/second"])
def test_a_kill_loses_neither_state(move, step, monkeypatch):
    killer, gclusters = move.root / "killer", snapshot(move.old)
    killer.write_text(KILLER.format(terraform=move.program))
    killer.chmod(0o755)
    monkeypatch.setenv("KILL_AFTER", step)
    words = "deploy", move.new, "--no-preflight", "--auto-approve", "--terraform", killer
    assert subprocess.run([sys.executable, "-m", "blueprint_compiler", *words], capture_output=True).returncode == -9
    again = move.deploy("--auto-approve")
    assert again.status == 0, again.err
    assert move.held(move.new) == move.ids and snapshot(move.old) == gclusters
    assert not list(move.new.glob(".trial-*"))


class StateStore(BaseHTTPRequestHandler):
    """Terraform's http backend."""

    def do_GET(self):
        stored = self.server.states.get(self.path, b"")
        self.send_response(200 if stored else 404)
        self.end_headers()
        self.wfile.write(stored)

    def do_POST(self):
        self.server.states[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        """Nothing is logged."""


def test_a_remote_state_is_pulled_and_never_written(bpc, tmp_path):
    def keep_states_under(lead):
        address = f"http://127.0.0.1:{server.server_port}/{lead}"
        text = BLUEPRINT
        for name in ("first", "second"):
            backend = f"  terraform_backend: {{type: http, configuration: {{address: '{address}/{name}'}}}}\n"
            text = text.replace(f"group: {name}\n", f"group: {name}\n{backend}")
        move.blueprint.write_text(text)

    with ThreadingHTTPServer(("127.0.0.1", 0), StateStore) as server:
        server.states = {}
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        move = Move(bpc, tmp_path)
        keep_states_under("old")
        move.make_old()
        for data in move.old.glob("*/.terraform"):
            shutil.rmtree(data)
        theirs, gclusters = dict(server.states), snapshot(move.old)
        with pytest.raises(AssertionError, match="where gcluster keeps its own"):
            move.adopt()
        keep_states_under("new")
        move.adopt()
        done = move.deploy("--auto-approve")
        assert done.status == 0, done.err
        assert move.held(move.new) == move.ids
        assert server.states.items() >= theirs.items() and snapshot(move.old) == gclusters
        server.shutdown()


def test_gclusters_prefix_follows_from_bpcs():
    ours = Backend("gcs", {"bucket": "states", "prefix": "bpc/training/prod/base"})
    assert ours.as_gclusters().place == "gs://states/training/prod/base"
    assert ours.as_gclusters().as_gclusters() is None


@pytest.mark.parametrize(
    ("machine", "edit", "harm"),
    [
        ("tpu7x-standard-4t", {"node_count": 2}, True),
        ("z9-unheard-of", {"node_count": 2}, True),
        ("tpu7x-standard-4t", {"timeouts": {"create": "1h"}}, False),
        ("e2-standard-4", {"node_count": 2}, False),
        (
            "n1-standard-4",
            {"node_config": [{"machine_type": "n1-standard-4", "guest_accelerator": [{"count": 1}]}]},
            True,
        ),
    ],
)
def test_a_write_to_an_accelerator_pool_is_a_harm(machine, edit, harm):
    pool = {"node_count": 1, "node_config": [{"machine_type": machine}]}
    change = {"actions": ["update"], "before": pool, "after": pool | edit}
    plan = {
        "format_version": "1.2",
        "resource_changes": [{"address": "a", "type": "google_container_node_pool", "change": change}],
    }
    assert len(list(harms(plan))) == harm
    assert list(harms(plan | {"resource_changes": [], "complete": False}))
