"""Runs Terraform or OpenTofu in a group's folder, with its output going straight to the user."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from blueprint_compiler.diagnostics import EnvironmentFailure

_PROGRAMS = ("terraform", "tofu")
_HAS_CHANGES = 2  # plan's status under -detailed-exitcode


class Answer(NamedTuple):
    status: int
    output: bytes
    complaint: str  # its stderr


class Terraform:
    def __init__(self, program: str | None, *, colour: bool) -> None:
        found = next(filter(None, map(shutil.which, [program] if program else _PROGRAMS)), None)
        if found is None:
            missing = f"cannot find the program {program}" if program else "neither terraform nor tofu is on the PATH"
            raise EnvironmentFailure(missing, help="install Terraform or OpenTofu, or name it with --terraform")
        self._program = os.path.abspath(found)
        self._flags = ["-input=false"] if colour else ["-input=false", "-no-color"]

    def init(self, group: Path) -> None:
        self._run(group, "init")

    def plan(self, group: Path, plan: Path, *, destroy: bool) -> bool:
        """Show and save a plan, and say whether it changes anything."""
        words = ["-detailed-exitcode", f"-out={plan}", *(["-destroy"] if destroy else [])]
        return self._run(group, "plan", *words, allowed=_HAS_CHANGES) == _HAS_CHANGES

    def apply(self, group: Path, plan: Path) -> None:
        self._run(group, "apply", str(plan))

    def attempt(self, folder: Path, *words: str, environment: Mapping[str, str] = {}) -> Answer:
        """Run any command without showing its output, which may hold secrets. `environment` is added to bpc's own."""
        return self._wait([self._program, *words], folder, subprocess.PIPE, environment)

    def read(self, folder: Path, *words: str, environment: Mapping[str, str] = {}) -> bytes:
        """What a command prints, as `attempt` runs it. It must succeed."""
        answer = self.attempt(folder, *words, environment=environment)
        if answer.status:
            raise EnvironmentFailure(
                f'`{Path(self._program).name} {words[0]}` failed in "{folder.name}":\n{answer.complaint}',
                help="mend that, and run this again",
            )
        return answer.output

    def _run(self, group: Path, command: str, *words: str, allowed: int = 0) -> int:
        status = self._wait([self._program, command, *self._flags, *words], group, None, {}).status
        if status not in (0, allowed):
            name = Path(self._program).name
            raise EnvironmentFailure(
                f'`{name} {command}` failed in the group "{group.name}"',
                help="its message is above; what was done so far is in the state, so run this again once it is mended",
            )
        return status

    def _wait(self, command: list[str], folder: Path, pipe: int | None, environment: Mapping[str, str]) -> Answer:
        """An interrupt is passed on once, and Terraform is waited for: a second one, or a kill, can lose state.

        Terraform gets a session of its own, so that a Ctrl-C at the terminal does not reach it a second time.
        """
        sys.stdout.flush()
        interrupts: list[int] = []
        process: subprocess.Popen[bytes] | None = None

        def pass_on(number: int, frame: FrameType | None) -> None:
            interrupts.append(number)
            if process and sys.platform != "win32":  # there, the console has told it already
                process.send_signal(signal.SIGINT)

        numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        handlers = {number: signal.signal(number, pass_on) for number in numbers}
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
            if interrupts:  # one came while it was starting
                process.send_signal(signal.SIGINT)
            output, complaint = process.communicate()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if interrupts:
            raise KeyboardInterrupt
        return Answer(process.returncode, output or b"", (complaint or b"").decode(errors="replace").strip())
