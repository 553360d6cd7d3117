"""Runs Terraform or OpenTofu in a group's folder, with its output going straight to the user."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from blueprint_compiler.diagnostics import BpcError, EnvironmentFailure

_PROGRAMS = ("terraform", "tofu")
_HAS_CHANGES = 2  # plan's status under -detailed-exitcode
_STDERR = 2
_WAITING = "Interrupted. bpc is waiting for {} to stop and save its state; killing it now could lose that state."
_STILL_WAITING = "bpc is still waiting for {}, and has not passed this interrupt on."


class Answer(NamedTuple):
    status: int
    output: bytes
    complaint: str  # its stderr


class Terraform:
    def __init__(
        self,
        program: str | None,
        *,
        colour: bool,
        parallelism: int | None = None,
        to_stderr: bool = False,
        say: Callable[[str], None] | None = None,
    ) -> None:
        """`to_stderr` keeps stdout free for a report. `say` is told that bpc is waiting after an interrupt."""
        found = next(filter(None, map(shutil.which, [program] if program else _PROGRAMS)), None)
        if found is None:
            missing = f"cannot find the program {program}" if program else "neither terraform nor tofu is on the PATH"
            raise EnvironmentFailure(missing, help="install Terraform or OpenTofu, or name it with --terraform")
        self._program = os.path.abspath(found)
        self._flags = ["-input=false"] if colour else ["-input=false", "-no-color"]
        self._width = [f"-parallelism={parallelism}"] if parallelism else []
        self._output = _STDERR if to_stderr else None
        self._say = say

    def init(self, group: Path, *, quiet: bool = False) -> None:
        self._run(group, "init", quiet=quiet)

    def plan(self, group: Path, plan: Path, *, destroy: bool, quiet: bool = False) -> bool:
        """Show and save a plan, and say whether it changes anything. A `quiet` one shows only its errors."""
        words = ["-detailed-exitcode", f"-out={plan}", *self._width, *(["-destroy"] if destroy else [])]
        return self._run(group, "plan", *words, allowed=_HAS_CHANGES, quiet=quiet) == _HAS_CHANGES

    def apply(self, group: Path, plan: Path) -> None:
        self._run(group, "apply", *self._width, str(plan))

    def attempt(self, folder: Path, *words: str, environment: Mapping[str, str] = {}) -> Answer:
        """Run any command without showing its output, which may hold secrets. `environment` is added to bpc's own."""
        return self._wait([self._program, *words], folder, subprocess.PIPE, subprocess.PIPE, environment)

    def read(self, folder: Path, *words: str, environment: Mapping[str, str] = {}) -> bytes:
        """What a command prints, as `attempt` runs it. It must succeed."""
        answer = self.attempt(folder, *words, environment=environment)
        if answer.status:
            raise EnvironmentFailure(
                f'`{Path(self._program).name} {words[0]}` failed in "{folder.name}":\n{answer.complaint}',
                help="mend that, and run this again",
            )
        return answer.output

    def _run(self, group: Path, command: str, *words: str, allowed: int = 0, quiet: bool = False) -> int:
        output = subprocess.DEVNULL if quiet else self._output
        status = self._wait([self._program, command, *self._flags, *words], group, output, None, {}).status
        if status not in (0, allowed):
            name = Path(self._program).name
            kept = "what was done so far is in the state, so " if command == "apply" else ""
            raise EnvironmentFailure(
                f'`{name} {command}` failed in the group "{group.name}"',
                help=f"its message is above; {kept}run this again once it is mended",
            )
        return status

    def _wait(
        self, command: list[str], folder: Path, output: int | None, errors: int | None, environment: Mapping[str, str]
    ) -> Answer:
        """An interrupt is passed on once, and Terraform is waited for: a second one, or a kill, can lose state.

        Terraform gets a session of its own, so that a Ctrl-C at the terminal does not reach it a second time.
        """
        sys.stdout.flush()
        interrupts: list[int] = []
        process: subprocess.Popen[bytes] | None = None

        unsent = [signal.SIGINT] if sys.platform != "win32" else []  # there, the console has told it already

        def send_once() -> None:
            if process and interrupts:
                with suppress(IndexError):  # one step, since a handler can run within a handler
                    process.send_signal(unsent.pop())

        def pass_on(number: int, frame: FrameType | None) -> None:
            message = _STILL_WAITING if interrupts else _WAITING
            interrupts.append(number)
            send_once()
            if self._say:
                with suppress(OSError, RuntimeError, BpcError):  # a terminal that has gone must not end the wait
                    self._say(message.format(Path(self._program).name))

        numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
        handlers = {number: signal.signal(number, pass_on) for number in numbers}
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
            send_once()  # if one came while it was starting
            printed, complaint = process.communicate()
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if interrupts:
            raise KeyboardInterrupt
        return Answer(process.returncode, printed or b"", (complaint or b"").decode(errors="replace").strip())
