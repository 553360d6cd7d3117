"""Real Terraform or OpenTofu, with the real providers, on one group of a built deployment.

with FakeGoogle() as google:
    terraform = Terraform(out / "demo" / "primary", google).init()
    terraform.apply()
    terraform.assert_settled()
"""

import json
import os
import re
import subprocess

from tests.support.tools import CONDA, OFFLINE, program, require

REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")
# Tests run side by side, so less processor time counts for more than a quicker single run.
THRIFTY_GO = {"GOGC": "400", "GOMAXPROCS": "1"}
# Terraform otherwise makes a key pair at each start of a provider, for a socket that only the test uses.
PLAIN_PLUGINS = {"TF_DISABLE_PLUGIN_TLS": "1"}
ATTACHMENT = re.compile("TF_REATTACH_PROVIDERS='(.*)'")
HASHES = re.compile(r"^  hashes = \[.*?\]\n", re.MULTILINE | re.DOTALL)


def groups(deployment):
    """The folders of a built deployment that Terraform runs in, by name."""
    return sorted(folder for folder in deployment.iterdir() if folder.is_dir() and any(folder.glob("*.tf*")))


def provider_mirror(folder):
    """The providers under both registries' names. The GA binary stands in for google-beta, which conda-forge lacks."""
    installed = require(CONDA / "plugins" / REGISTRIES[0])
    for binary in installed.glob("*/*/*/*/terraform-provider-*"):
        path = str(binary.relative_to(installed))
        for link in {
            folder / host / name for host in REGISTRIES for name in (path, path.replace("google", "google-beta"))
        }:
            if not link.is_symlink():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(binary)
    return folder


class Plan:
    """A saved plan, as `terraform show -json` prints it."""

    def __init__(self, data):
        self.data = data
        self.changes = {found["address"]: found["change"] for found in data.get("resource_changes", [])}

    @property
    def actions(self):
        """create, update, replace or delete, for each resource that would change."""
        return {
            address: "replace" if len(change["actions"]) == 2 else change["actions"][0]
            for address, change in self.changes.items()
            if change["actions"] not in (["no-op"], ["read"])
        }

    def values(self, resource_type):
        """The planned arguments of each resource of one type."""
        return [found["change"]["after"] for found in self.data["resource_changes"] if found["type"] == resource_type]


class Terraform:
    def __init__(self, group, google, *, tool="terraform"):
        """`google` is a running FakeGoogle, and `tool` is "terraform" or "tofu"."""
        self.group = group
        self._program = program(tool)
        self._google = google
        self._scratch = group / ".terraform"
        home = {"HOME": str(self._scratch), "PATH": os.environ["PATH"]}
        self.environment = {**OFFLINE, **google.environment, **home, "TF_IN_AUTOMATION": "1"}
        self.environment |= THRIFTY_GO | PLAIN_PLUGINS

    def run(self, verb, *words):
        """What the command printed. It must succeed."""
        done = self.attempt(verb, *words)
        assert done.returncode == 0, f"{self._program.name} {verb} failed in {self.group}\n{done.stdout}{done.stderr}"
        return done.stdout

    def attempt(self, verb, *words):
        return subprocess.run(
            [self._program, verb, "-no-color", *words],
            cwd=self.group,
            env=self.environment | ({} if verb == "init" else self._running_provider()),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )

    def _running_provider(self):
        """Google's provider takes a second to start, several times in each command. So one serves a whole test."""
        if self._google.provider is None:
            (binary,) = require(CONDA / "plugins" / REGISTRIES[0]).glob("hashicorp/google/*/*/terraform-provider-*")
            process = subprocess.Popen(
                [binary, "-debug"], env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            )
            self._google.cleanups.enter_context(process)
            self._google.cleanups.callback(process.kill)
            self._google.provider = next(found[1] for line in process.stdout if (found := ATTACHMENT.search(line)))
        return {"TF_REATTACH_PROVIDERS": self._google.provider}

    def init(self):
        """Call again after each rebuild. It removes the beta_override.tf files, whose arguments the GA binary lacks."""
        for override in self.group.parent.rglob("beta_override.tf"):
            override.unlink()
        self.run("init", f"-plugin-dir={provider_mirror(self._scratch / 'mirror')}")
        lock = self.group / ".terraform.lock.hcl"
        if lock.exists():  # with hashes in it, every command would read all of the providers again
            lock.write_text(HASHES.sub("", lock.read_text()))
        return self

    def validate(self):
        self.run("validate")

    def plan(self, *options):
        saved = self._scratch / "saved.plan"
        self.run("plan", f"-out={saved}", *options)
        return Plan(json.loads(self.run("show", "-json", saved)))

    def apply(self, *options):
        return self.run("apply", "-auto-approve", *options)

    def assert_settled(self):
        """A plan now would change nothing, and warn of nothing."""
        done = self.attempt("plan", "-detailed-exitcode")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "Warning:" not in done.stdout, done.stdout

    def destroy(self):
        return self.run("destroy", "-auto-approve")

    def outputs(self):
        return {name: output["value"] for name, output in json.loads(self.run("output", "-json")).items()}
