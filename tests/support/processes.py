"""Servers as child processes: free ports, waiting for a condition, and stopping whatever happens."""

import shutil
import socket
import subprocess
import time
from contextlib import ExitStack

# Has the kernel stop a server even when pytest itself is killed.
DIE_WITH_PARENT = [setpriv, "--pdeathsig", "KILL"] if (setpriv := shutil.which("setpriv")) else []
# The API server would call a webhook at its Service's cluster IP. A closed proxy port makes that fail at once
# instead, except for Kueue's, whose Service points at loopback.
LOOPBACK_ONLY = {"HTTPS_PROXY": "http://127.0.0.1:9", "NO_PROXY": "127.0.0.1,.kueue-system.svc"}


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [held.getsockname()[1] for held in sockets]


class Processes:
    """Programs that log into one folder and are killed on leaving the `with` block."""

    def __init__(self, folder):
        self.folder = folder
        self._running = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self._running.values()):
            process.kill()
            process.wait()

    def start(self, program, *arguments):
        # With a bare environment a server has no credentials and no other cluster to find.
        environment = {"HOME": str(self.folder), "TMPDIR": str(self.folder), **LOOPBACK_ONLY}
        with (self.folder / f"{program.name}.log").open("w") as log:
            self._running[program.name] = subprocess.Popen(
                [*DIE_WITH_PARENT, program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
            )

    def check(self):
        for name, process in self._running.items():
            if process.poll() is not None:
                raise RuntimeError(f"{name} exited:\n{(self.folder / f'{name}.log').read_text()[-3000:]}")

    def wait(self, what, probe, *, ignoring=(), seconds=180):
        """Return the first true result of `probe`, retrying it after the exceptions in `ignoring`."""
        deadline, last_error = time.monotonic() + seconds, None
        while time.monotonic() < deadline:
            self.check()
            try:
                if result := probe():
                    return result
            except ignoring as error:
                last_error = error
            time.sleep(0.05)
        raise TimeoutError(f"waited {seconds} s for {what}; the logs are in {self.folder}") from last_error
