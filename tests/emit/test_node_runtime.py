"""A Node.js that would fail or hang CDKTF counts as none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from blueprint_compiler.emit import node_runtime
from tests.support.blueprints import IRONWOOD

BROKEN = {
    "#!/bin/sh\necho node-v14.20.1\n": "is version 14.20.1, which is older than 16",
    "#!/bin/sh\necho 'libicu.so.70: not found' >&2\nexit 127\n": "exits with status 127 (libicu.so.70: not found)",
    "#!/bin/sh\n": "does not answer as Node.js does",
    "#!/no/such/shell\n": "cannot be run",
}


@pytest.fixture
def node(tmp_path, monkeypatch):
    monkeypatch.setenv("JSII_NODE", str(tmp_path / "node"))
    (tmp_path / "node").touch(0o755)
    return tmp_path / "node"


def build(out, *flags):
    """In a process of its own, since this one may have started CDKTF."""
    words = [sys.executable, "-m", "blueprint_compiler", "build", IRONWOOD, "-o", out, *flags]
    return subprocess.run(words, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(("script", "cause"), BROKEN.items())
def test_the_cause_is_named(node, script, cause):
    node.write_text(script)
    with pytest.raises(node_runtime.NodeUnusable) as raised:
        node_runtime.prepare_node()
    assert f"{node} {cause}" in raised.value.message


def test_a_node_that_hangs_is_ended(node, monkeypatch):
    monkeypatch.setattr(node_runtime, "PATIENCE_SECONDS", 2.0)
    node.write_text('#!/bin/sh\necho $$ > "$0.pid"\nsleep 600\n')
    with pytest.raises(node_runtime.NodeUnusable, match="does not answer within 2 seconds"):
        node_runtime.prepare_node()
    with pytest.raises(ProcessLookupError):
        os.kill(int(Path(f"{node}.pid").read_text()), 0)


def test_a_build_writes_hcl_unless_cdktf_was_asked_for(node, tmp_path):
    node.write_text("#!/bin/sh\necho node-v12.22.9\n")
    refused = build(tmp_path / "out", "--emit", "cdktf")
    assert (refused.returncode, "version 12.22.9" in refused.stderr) == (3, True)
    assert not (tmp_path / "out").exists()

    done = build(tmp_path / "out")
    assert (done.returncode, "version 12.22.9" in done.stderr, "writes HCL" in done.stderr) == (0, True, True)
    assert [path.name for path in tmp_path.glob("out/*/primary/[cm]*.tf*")] == ["main.tf"]


def test_a_rebuild_with_nothing_changed_does_not_run_node(node, tmp_path):
    node.write_text(f'#!/bin/sh\n: > "$0.ran"\nexec {shutil.which("node")} "$@"\n')
    ran = Path(f"{node}.ran")
    assert "CDKTF" in build(tmp_path / "out").stdout
    ran.unlink()
    assert ("is up to date" in build(tmp_path / "out").stdout, ran.exists()) == (True, False)

    # A flag changes the stack though no file is newer than the deployment, so Node has to start late.
    assert build(tmp_path / "out", "--vars", "zone=us-central1-a").returncode == 0
    [stack] = tmp_path.glob("out/*/primary/cdk.tf.json")
    assert "us-central1-a" in stack.read_text()


def test_a_blueprint_with_errors_is_refused_whatever_becomes_of_node(node, tmp_path):
    node.write_text("#!/bin/sh\nexit 1\n")
    refused = build(tmp_path / "out", "--vars", "zone=europe-west4-a")
    assert (refused.returncode, "Node" in refused.stderr, "Traceback" in refused.stderr) == (1, False, False)
