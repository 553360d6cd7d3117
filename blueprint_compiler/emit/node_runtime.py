"""CDKTF runs on Node. This checks for it and quietens it before CDKTF is imported, and can start it early."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Lock, Thread

from blueprint_compiler.diagnostics import EnvironmentFailure

OLDEST_NODE = 16
PATIENCE_SECONDS = 5.0

_loading = Lock()  # held while another thread loads CDKTF


class NodeUnusable(EnvironmentFailure):
    """Node.js is missing, too old or broken."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause}, and CDKTF needs it", help=f"install Node.js {OLDEST_NODE} or later, or pass --emit hcl"
        )
        self.cause = cause


@contextmanager
def node_starting() -> Iterator[None]:
    """Load CDKTF on another thread. That is mostly waiting for Node, so the caller's work costs no time meanwhile.

    The thread is always waited for, since a Node that is killed while it unpacks CDKTF leaves jsii's cache locked.
    """

    def load() -> None:
        with _loading, suppress(Exception):  # whoever needs CDKTF tries again, and meets the failure then
            prepare_node()
            import_module("constructs")  # starts Node without first reading CDKTF's own large module
            import_module("cdktf")

    if "cdktf" in sys.modules or shutil.which(_node_name()) is None:
        yield
        return
    thread = Thread(target=load)
    thread.start()
    try:
        import_module("jsii")  # Node cannot start before this, so it goes ahead of the caller's work
        yield
    finally:
        thread.join()


def require_node() -> None:
    """To be called before CDKTF is imported."""
    with _loading:
        if "cdktf" not in sys.modules:
            prepare_node()


def _node_name() -> str:
    return os.environ.get("JSII_NODE", "node")


def prepare_node() -> None:
    name = _node_name()
    program = shutil.which(name)
    if program is None:
        raise NodeUnusable(f"Node.js is not installed (`{name}` is not on the PATH)")
    if fault := _fault_of(program):
        raise NodeUnusable(f"Node.js at {program} {fault}")
    os.environ.setdefault("JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION", ",".join(map(str, range(14, 40))))
    os.environ.setdefault("JSII_SILENCE_WARNING_DEPRECATED_NODE_VERSION", "1")
    os.environ.setdefault("JSII_SILENCE_WARNING_UNTESTED_NODE_VERSION", "1")
    folder = os.environ.get("JSII_RUNTIME_PACKAGE_CACHE_ROOT") or os.path.expanduser("~/.cache")
    while not os.path.exists(folder) and folder != (parent := os.path.dirname(folder)):
        folder = parent
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):  # jsii fails if it cannot unpack itself there
        os.environ.setdefault("JSII_RUNTIME_PACKAGE_CACHE", "disabled")


def _fault_of(program: str) -> str | None:
    """CDKTF would wait for ever on a Node that fails. A script is run, since `--version` works even in a broken one."""
    try:
        process = subprocess.Popen(
            [program, "-p", "'node-' + process.version"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
    except OSError as failure:
        return f"cannot be run ({(failure.strerror or str(failure)).lower()})"
    with process:
        try:
            answer, complaint = process.communicate(timeout=PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            return f"does not answer within {PATIENCE_SECONDS:g} seconds"
        finally:
            if process.returncode is None:
                _end(process)
    if process.returncode:
        first_line = complaint.strip().partition("\n")[0][:200]
        return f"exits with status {process.returncode}" + (f" ({first_line})" if first_line else "")
    version = re.match(r"node-v((\d+)[\d.]*)", answer)
    if version is None:
        return "does not answer as Node.js does"
    return f"is version {version[1]}, which is older than {OLDEST_NODE}" if int(version[2]) < OLDEST_NODE else None


def _end(process: subprocess.Popen[str]) -> None:
    """With its children, since `node` is often a version manager's script."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
