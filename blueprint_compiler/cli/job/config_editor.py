"""Editing the saved defaults in the user's editor."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from blueprint_compiler.diagnostics import EnvironmentFailure, UsageError, did_you_mean, listing
from blueprint_compiler.jobs.saved_defaults import KEYS


def edit_defaults(values: Mapping[str, str]) -> dict[str, str]:
    """Every key's value once the editor has closed; empty for one that was cleared or removed."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor and not sys.stdin.isatty():
        raise UsageError("there is no terminal for an editor", help="run `bpc job config set KEY VALUE`")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bpc-job-defaults.yaml"
        lines = [
            "# The defaults of `bpc job`. A blank value is forgotten.",
            *(f"{k}: {values.get(k, '')}" for k in KEYS),
        ]
        path.write_text("\n".join(lines) + "\n", "utf-8")
        try:
            status = subprocess.run([*shlex.split(editor or "vi"), str(path)], check=False).returncode
        except (OSError, ValueError):
            raise EnvironmentFailure(f'cannot start the editor "{editor or "vi"}"', help="set EDITOR") from None
        if status:
            raise EnvironmentFailure(f"the editor ended with status {status}, so nothing was saved")
        return _read(path.read_text("utf-8-sig", errors="replace"))


def _read(written: str) -> dict[str, str]:
    values = dict.fromkeys(KEYS, "")
    for number, line in enumerate(written.splitlines(), 1):
        if entry := line.partition("#")[0].strip():
            key, colon, value = (part.strip() for part in entry.partition(":"))
            if key not in KEYS or not colon:
                help = did_you_mean(key, KEYS, f"write KEY: VALUE, where KEY is {listing(KEYS, 'or')}")
                raise UsageError(f'line {number}: cannot read "{entry}", so nothing was saved', help=help)
            values[key] = value.strip("\"'")
    return values
