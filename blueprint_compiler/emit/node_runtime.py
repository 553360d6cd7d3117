"""CDKTF runs on Node. This checks for it, and quietens it, before CDKTF is imported."""

import os
import shutil

from blueprint_compiler.diagnostics import EnvironmentFailure


def has_node() -> bool:
    return shutil.which(os.environ.get("JSII_NODE", "node")) is not None


def prepare_node() -> None:
    if not has_node():
        raise EnvironmentFailure(
            "CDKTF needs Node.js, and `node` is not on the PATH", help="install it, or pass --emit hcl"
        )
    os.environ.setdefault("JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION", ",".join(map(str, range(14, 40))))
    os.environ.setdefault("JSII_SILENCE_WARNING_DEPRECATED_NODE_VERSION", "1")
    os.environ.setdefault("JSII_SILENCE_WARNING_UNTESTED_NODE_VERSION", "1")
    folder = os.environ.get("JSII_RUNTIME_PACKAGE_CACHE_ROOT") or os.path.expanduser("~/.cache")
    while not os.path.exists(folder) and folder != (parent := os.path.dirname(folder)):
        folder = parent
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):  # jsii fails if it cannot unpack itself there
        os.environ.setdefault("JSII_RUNTIME_PACKAGE_CACHE", "disabled")
