"""The startup steps that the storage modules hand to VMs."""

import subprocess

import pytest

from tests.modules.planner import Call, plan
from tests.modules.sources import MODULES

STORAGE = MODULES / "file-system" / "pre-existing-network-storage"


@pytest.mark.parametrize("script", sorted(STORAGE.glob("scripts/*.sh")), ids=lambda script: script.name)
def test_bash_can_parse_the_script(script):
    subprocess.run(["bash", "-n", script], check=True)


def test_settings_stay_text_to_the_shell(tmp_path):
    awkward = """/it's "my" $(echo data) `echo too` \\ $HOME"""
    call = Call("awkward", {"remote_mount": "share", "local_mount": awkward}, {})
    assert plan(STORAGE, {"accepted": [call]}, tmp_path) == []

    settings = call.outputs["mount_runner"]["content"].removesuffix((STORAGE / "scripts" / "mount.sh").read_text())
    assert "fstab" not in settings  # only the assignments are run
    echoed = subprocess.run(["bash", "-c", settings + 'printf %s "$local_mount"'], capture_output=True, text=True)
    assert echoed.stdout == awkward
