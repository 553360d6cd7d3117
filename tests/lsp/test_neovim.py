"""The manual's set-up, in a real editor."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.tools import CACHE, ROOT, require

ACCOUNT = "  - id: other\n    source: modules/project/service-account\n    "
SETTINGS = "settings: {description: 😀é, display_name: other, name: other, project_roles: []}"


def test_neovim_shows_fixes_explains_jumps_and_completes(blueprint, changed, home, tmp_path):
    settings = tmp_path / "init.lua"
    settings.write_text(re.search(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.S)[1])
    blueprint.write_text(changed() + ACCOUNT + SETTINGS.replace("display_name", "display_nam"))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    session = f"autocmd VimEnter * ++nested luafile {Path(__file__).with_name('neovim_session.lua')}"
    done = subprocess.run(
        [require(CACHE / "neovim/bin/nvim"), "--headless", "-n", "-u", settings, "-c", session, blueprint.name],
        cwd=blueprint.parent,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
    )
    assert json.loads(done.stdout) == {
        "rule": "unknown-setting",
        "marked": "display_nam",
        "fixed": SETTINGS,
        "hover": '```\n$(vars.zone) = "us-central1-c"\n```',
        "definition": "  zone: us-central1-c",
        "offered": ["project_id", "deployment_name", "region", "machine_type"],
    }, done.stderr
