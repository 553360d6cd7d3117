"""Check a blueprint, render its Kueue configuration, and write a folder of Terraform.

A rebuild replaces only the files that bpc wrote, all or none. State and your own files stay.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.emit.node_runtime import NodeUnusable, node_starting
from blueprint_compiler.emit.record import MANIFEST

from .inputs import add_blueprint, compile_checked
from .terminal import say

if TYPE_CHECKING:
    from blueprint_compiler.emit.folder import Written

EXAMPLE = "bpc build cluster.yaml -d production.yaml -o deployments"


def configure(parser: argparse.ArgumentParser) -> None:
    add_blueprint(parser)
    add_output_flags(parser)
    parser.add_argument(
        "--force", action="store_true", help="go on past edited files and removed groups; state is never deleted"
    )
    parser.add_argument(
        "-w",
        "--overwrite-deployment",
        action="store_true",
        help="take over a folder that gcluster made (with Toolkit's modules); bpc's own need no flag",
    )
    parser.add_argument("--preflight", action="store_true", help="first check the blueprint against Google Cloud")


def add_output_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--out",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="where the deployment's folder goes (default: here)",
    )
    parser.add_argument(
        "--emit",
        choices=("cdktf", "hcl"),
        help="cdk.tf.json through CDKTF (the default, if Node is there), or .tf files",
    )


def run(arguments: argparse.Namespace) -> int:
    with node_starting() if arguments.emit != "hcl" and not _seems_built(arguments) else nullcontext():
        return _build(arguments)


def _seems_built(arguments: argparse.Namespace) -> bool:
    """Whether a deployment is newer than the input files. This guess decides only when Node starts, not the result."""
    with suppress(OSError):
        edited = max(path.stat().st_mtime for path in (arguments.blueprint, *arguments.deployment_file))
        return any(record.stat().st_mtime >= edited for record in arguments.out.glob(f"*/{MANIFEST}"))
    return True


def _build(arguments: argparse.Namespace) -> int:
    # The compiler is imported only here, so that it loads while Node starts.
    from blueprint_compiler.emit.folder import REPLACED

    from .build_summary import summary

    compilation = compile_checked(arguments.blueprint, arguments, fetch=True)
    deployment = compilation.deployment()
    if arguments.preflight:
        from .preflight import require_preflight

        require_preflight(compilation)
    write = partial(deployment.write, arguments.out, force=arguments.force, adopt=arguments.overwrite_deployment)
    written, emit = write_deployment(write, arguments.emit)
    if written.saved:
        say(f"Copies of the files that were replaced are in {written.folder / REPLACED}.")
    print(summary(compilation, written, emit))
    return 0


def write_deployment(write: Callable[..., Written], asked: str | None) -> tuple[Written, str]:
    """With the emitter that was used: the one that was `asked` for, or else CDKTF if Node is there."""
    try:
        return write(emit=asked or "cdktf"), asked or "cdktf"
    except NodeUnusable as failure:
        if asked:
            raise
        say(printable(f"{failure.cause}, so bpc writes HCL instead of going through CDKTF."))
        return write(emit="hcl"), "hcl"
