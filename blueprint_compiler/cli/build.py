"""Check a blueprint, render its Kueue configuration, and write a folder of Terraform.

A rebuild replaces only the files that bpc wrote, all or none. State and your own files stay.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.emit.deployment import EMITTERS
from blueprint_compiler.emit.folder import REPLACED, Written
from blueprint_compiler.emit.node_runtime import NodeUnusable

from .build_summary import summary
from .inputs import add_blueprint, compile_checked
from .terminal import say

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
        "--emit", choices=EMITTERS, help="cdk.tf.json through CDKTF (the default, if Node is there), or .tf files"
    )


def run(arguments: argparse.Namespace) -> int:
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
