import os
import subprocess
import sys

import pytest
import yaml

from blueprint_compiler import __version__
from blueprint_compiler.cli import COMMANDS
from scripts import commands_doc
from tests.support.blueprints import IRONWOOD
from tests.support.samples import write
from tests.support.tools import ROOT

WITHOUT_SOCKETS = """
import sys
from blueprint_compiler.cli import main

def audit(event, arguments):
    if event.startswith("socket."):
        print("network:", event, arguments)

sys.addaudithook(audit)
sys.exit(main())
"""


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example(bpc, name):
    outcome = bpc(name, "--help")
    assert outcome.status == 0
    assert f"bpc {name}" in outcome.out.partition("example:")[2]


def test_a_locale_that_cannot_show_the_input_is_no_crash(tmp_path):
    path = write(tmp_path / "b.yaml", IRONWOOD.read_text().replace("num_slices", "tranch\u00e9es"))
    command = [sys.executable, "-m", "blueprint_compiler", "lint", path]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, text=True)
    assert (done.returncode, "tranch\\xe9es" in done.stdout) == (1, True)


def test_version(bpc):
    assert bpc("--version").out == f"bpc {__version__}\n"


def test_exit_statuses(bpc, tmp_path):
    assert bpc("build", tmp_path / "nothing.yaml").status == 1
    assert bpc("build", IRONWOOD, "--vars", "oops").status == 2
    assert bpc("build", IRONWOOD, "--out=--").status == 2
    assert bpc("build", IRONWOOD, "--skip-validators", "test_nothing").status == 2
    assert (bpc("biuld").status, '"build"' in bpc("biuld").err) == (2, True)
    assert bpc("build", IRONWOOD, "--emit", "hcl", "-o", write(tmp_path / "a-file", "") / "below").status == 3


def test_errors_stop_a_build_unless_the_level_is_lowered(bpc, tmp_path):
    words = ("build", IRONWOOD, "-o", tmp_path, "--emit", "hcl", "--vars", "zone=europe-west4-a")
    assert (bpc(*words).status, list(tmp_path.iterdir())) == (1, [])
    lowered = bpc(*words, "-l", "WARNING")
    assert (lowered.status, "warning[zone-outside-region]" in lowered.err) == (0, True)
    assert bpc(*words, "-l", "ignore").err == ""


def test_build_opens_no_socket(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_SOCKETS, "build", IRONWOOD, "-o", tmp_path], capture_output=True, text=True
    )
    assert (done.returncode, "network:" in done.stdout, done.stderr) == (0, False, "")
    assert (tmp_path / "ironwood/primary/cdk.tf.json").exists()


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.yaml")), ids=lambda path: path.stem)
def test_examples_are_clean(bpc, example):
    assert bpc("lint", example, "--format", "json").out.split() == ["{", '"diagnostics":', "[]", "}"]


def test_an_expanded_blueprint_builds_the_same_queue(bpc, tmp_path):
    assert bpc("expand", ROOT / "examples/combined.yaml", "-o", tmp_path / "expanded.yaml").out == ""
    assert bpc("kueue", tmp_path / "expanded.yaml").out == bpc("kueue", ROOT / "examples/combined.yaml").out
    assert yaml.safe_load(bpc("expand", tmp_path / "expanded.yaml").out)["blueprint_name"] == "combined"


def test_expand_does_not_overwrite_its_input(bpc, tmp_path):
    path = write(tmp_path / "b.yaml", IRONWOOD.read_text())
    assert (bpc("expand", path, "-o", path).status, path.read_text()) == (2, IRONWOOD.read_text())


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_completion_knows_commands_and_flags(bpc, shell):
    script = bpc("completion", shell).out
    assert all(word in script for word in ("preflight", "--emit", "--pathways-headless"))


def test_bash_completes(bpc):
    ask = 'COMP_WORDS=(bpc build --em); COMP_CWORD=2; _shtab_bpc; echo "${COMPREPLY[@]}"'
    assert (
        subprocess.run(["bash"], input=bpc("completion", "bash").out + ask, capture_output=True, text=True).stdout
        == "--emit\n"
    )


def test_the_command_reference_is_current():
    assert commands_doc.PAGE.read_text() == commands_doc.page(), "run `make docs`"
