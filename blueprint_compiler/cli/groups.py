"""What the commands on a deployment folder share: choosing groups, starting Terraform, and asking."""

from __future__ import annotations

import argparse
import json
import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blueprint_compiler.diagnostics import EnvironmentFailure, InputError, UsageError, did_you_mean, listing
from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.emit.record import read_record
from blueprint_compiler.emit.runner import Terraform

from .inputs import names_in
from .terminal import say, use_colour

if TYPE_CHECKING:
    from blueprint_compiler.operations.deployed import Deployed

# Terraform's own 10 would create the 144 pools of a full block in 15 rounds, each of which mostly waits.
PARALLELISM = 32


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that `bpc build` wrote")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")
    add_terraform_flag(parser)


def add_terraform_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--terraform",
        default=os.environ.get("BPC_TERRAFORM"),
        metavar="PROGRAM",
        help="the program to run (default: $BPC_TERRAFORM, else terraform, else tofu)",
    )


def add_group_flags(parser: argparse.ArgumentParser, *, plans: bool = True, applies: bool = True) -> None:
    add_folder(parser)
    if applies:
        parser.add_argument("--auto-approve", action="store_true", help="do not ask before each group")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", action="append", default=[], metavar="GROUP,...", help="just these groups")
    choice.add_argument("--skip", action="append", default=[], metavar="GROUP,...", help="all but these groups")
    if plans:
        parser.add_argument(
            "--parallelism",
            type=_parallelism,
            metavar="N",
            help=f"how many resources Terraform works on at once (default: {PARALLELISM})",
        )


def _parallelism(written: str) -> int:
    if not written.isascii() or not written.isdecimal() or len(written) > 4 or int(written) < 1:
        raise argparse.ArgumentTypeError(f"{written!r} is not a whole number from 1 to 9999")
    return int(written)


def chosen_groups(arguments: argparse.Namespace) -> list[Path]:
    """In the order of deployment."""
    if arguments.folder.is_file():
        raise UsageError(
            f"{arguments.folder} is a file", help="run `bpc build` on a blueprint, and name the folder it writes"
        )
    record = read_record(arguments.folder)
    names = [group.name for group in record.groups] if record else []
    only, skip = names_in(arguments.only, "--only"), names_in(arguments.skip, "--skip")
    if arguments.only and not only:
        raise UsageError("--only names no group", help=f"the groups are {listing(names)}")
    for name in (*only, *skip):
        if name not in names:
            raise UsageError(
                f'there is no group "{name}"', help=did_you_mean(name, names, f"the groups are {listing(names)}")
            )
    return [arguments.folder / name for name in names if name not in skip and (name in only or not only)]


def open_terraform(arguments: argparse.Namespace) -> Terraform:
    """A parallelism that the user has given to Terraform through its environment wins over bpc's default."""
    is_set = any("-parallelism" in value for name, value in os.environ.items() if name.startswith("TF_CLI_ARGS"))
    as_json = getattr(arguments, "format", None) == "json"
    return Terraform(
        arguments.terraform,
        colour=use_colour(sys.stderr if as_json else sys.stdout),
        parallelism=getattr(arguments, "parallelism", None) or (None if is_set else PARALLELISM),
        to_stderr=as_json,
        say=say,
    )


def open_deployment(arguments: argparse.Namespace) -> Deployed:
    from blueprint_compiler.operations.deployed import Deployed

    return Deployed(arguments.folder, open_terraform(arguments))


def watch_clusters(deployed: Deployed, group: Path) -> None:
    """Say at once if a cluster of the group is out of reach. Terraform takes minutes to find that, and goes on here."""
    from blueprint_compiler.kube.names import KUEUE_GROUP
    from blueprint_compiler.operations.deployed import Place
    from blueprint_compiler.operations.releases import RELEASE_TYPE
    from blueprint_compiler.remote.background import start

    def probe(place: Place) -> None:
        try:
            deployed.connect(place).preferred_version(KUEUE_GROUP)
        except EnvironmentFailure as failure:
            say(printable(f"warning: {failure.message}") + (f"\n  help: {failure.help}" if failure.help else ""))

    try:
        places = deployed.by_place(group.name, deployed.state(group.name).managed(RELEASE_TYPE))
    except EnvironmentFailure:
        return  # the plan will say why the state cannot be read
    for place in filter(None, (place for place, _ in places)):
        start(partial(probe, place))


def show(arguments: argparse.Namespace, summary: str) -> None:
    """What the user is to read before answering. With JSON on stdout, it goes to stderr."""
    stream = sys.stderr if arguments.format == "json" else sys.stdout
    stream.write(summary)
    stream.flush()


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document, indent=2), flush=True)


def ask(arguments: argparse.Namespace, question: str, group: str) -> None:
    """Return only on a yes, or with --auto-approve."""
    if arguments.auto_approve:
        return
    print(f"{question} Type yes to go on: ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if answer.strip().lower() != "yes":
        say("")
        advice = None if answer else "there was no one to ask: pass --auto-approve"
        raise InputError(f'stopped, leaving "{group}" and the groups after it as they were', help=advice)
