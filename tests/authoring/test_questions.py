"""`bpc init` on a real pseudo-terminal."""

import os
import pty
import select
import subprocess
import sys
from contextlib import suppress

import yaml

END_OF_INPUT = "\x04"


def converse(folder, flags, *exchanges):
    """Type each reply once its prompt shows. Gives the exit status and all that the terminal showed."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "blueprint_compiler", "init", *flags.split()]
    process = subprocess.Popen(command, cwd=folder, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)

    def read():
        assert select.select([ours], [], [], 120)[0], f"no more output after:\n{shown}"
        with suppress(OSError):  # how Linux says that the other end has closed
            return os.read(ours, 4096).decode()
        return ""

    shown = ""
    try:
        for prompt, reply in exchanges:
            start = len(shown)
            while not (len(shown) > start and shown.endswith(": ")):
                shown += (more := read())
                assert more, f'bpc ended before asking "{prompt}":\n{shown}'
            assert prompt in shown[start:]
            os.write(ours, (reply if reply == END_OF_INPUT else reply + "\n").encode())
        while more := read():
            shown += more
        return process.wait(120), shown.replace("\r\n", "\n")
    finally:
        process.kill()
        os.close(ours)


def test_questions_give_the_same_files_as_flags_and_repeat_after_a_wrong_answer(tmp_path, bpc):
    (tmp_path / "taken.yaml").touch()
    status, shown = converse(
        tmp_path,
        "",
        ("Accelerator (tpu7x, v6e", "tpu8"),
        ('there is no accelerator "tpu8"', ""),
        ("dynamic slicing", "maybe"),
        ("answer y or n", "y"),
        ("Chips in all", "100"),
        ("ask for 64 or 128", "256"),
        ("Pathways", "Y"),
        ("Reservation", "held"),
        ("Storage", "bucket, lustre"),
        ("Name [cluster]", "taken"),
        ("taken.yaml exists already", "fleet"),
        ("Project id", "my-project"),
        ("Zone", "us-central1"),
        ("is not a zone", "us-central1-c"),
        ("Address or range", "203.0.113.7"),
    )
    assert (status, shown.splitlines()[-1]) == (0, "  bpc build fleet.yaml -d fleet-deployment.yaml")
    flags = """--accelerator tpu7x --slicing --cubes 4 --pathways --reservation held --storage lustre --storage gcs
        --name fleet --project my-project --zone us-central1-c --authorized-cidr 203.0.113.7/32"""
    bpc("init", *flags.split(), "-o", tmp_path / "flags")
    for name in ("fleet.yaml", "fleet-deployment.yaml"):
        assert (tmp_path / name).read_text() == (tmp_path / "flags" / name).read_text()


def test_with_the_hardware_given_only_the_missing_values_are_asked_for(tmp_path):
    flags = "--accelerator l4 --chips 8 --project my-project"
    status, shown = converse(tmp_path, flags, ("Zone [fill in later]", "us-east4-a"), ("Address", ""))
    assert (status, "Fill in authorized_cidr in" in shown) == (0, True)
    assert yaml.safe_load((tmp_path / "cluster-deployment.yaml").read_text())["vars"]["region"] == "us-east4"


def test_the_end_of_input_writes_nothing(tmp_path):
    status, shown = converse(tmp_path, "--accelerator h200", ("GPUs", "8"), ("auto-provisioning", END_OF_INPUT))
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert shown.endswith("bpc: the input ended, so nothing was written\n")


def test_a_flag_that_no_answer_can_mend_ends_the_questions(tmp_path):
    status, shown = converse(tmp_path, "--accelerator h200 --capacity on-demand", ("GPUs", "8"))
    assert (status, "not offered on demand" in shown) == (2, True)


def test_no_input_asks_nothing(tmp_path):
    status, shown = converse(tmp_path, "--no-input")
    assert (status, shown.splitlines()[0]) == (2, "bpc: --accelerator is missing")
