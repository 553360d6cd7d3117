"""What `deploy` and `destroy` share: choosing groups, showing each plan, and asking."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from blueprint_compiler.diagnostics import InputError, UsageError, did_you_mean, listing
from blueprint_compiler.emit.record import read_record
from blueprint_compiler.emit.runner import Terraform

from .inputs import names_in
from .terminal import say, use_colour


def add_group_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a folder that `bpc build` wrote")
    parser.add_argument("--auto-approve", action="store_true", help="do not ask before each group")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", action="append", default=[], metavar="GROUP,...", help="just these groups")
    choice.add_argument("--skip", action="append", default=[], metavar="GROUP,...", help="all but these groups")
    parser.add_argument(
        "--terraform",
        default=os.environ.get("BPC_TERRAFORM"),
        metavar="PROGRAM",
        help="the program to run (default: $BPC_TERRAFORM, else terraform, else tofu)",
    )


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


def run_groups(arguments: argparse.Namespace, groups: list[Path], *, destroy: bool) -> None:
    """Apply exactly the plan that was shown."""
    terraform = Terraform(arguments.terraform, colour=use_colour(sys.stdout))
    for number, group in enumerate(groups, 1):
        say(f"Group {group.name} ({number} of {len(groups)})")
        terraform.init(group)
        with tempfile.TemporaryDirectory() as scratch:  # a plan holds secrets
            plan = Path(scratch, "plan")
            if terraform.plan(group, plan, destroy=destroy):
                if not arguments.auto_approve:
                    _ask(f'{"Destroy" if destroy else "Apply this plan to"} the group "{group.name}"?', group.name)
                terraform.apply(group, plan)
    say(f"{'Destroyed' if destroy else 'Deployed'}: {listing(group.name for group in groups) or 'nothing'}.")


def _ask(question: str, group: str) -> None:
    print(f"{question} Type yes to go on: ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if answer.strip().lower() != "yes":
        say("")
        advice = None if answer else "there was no one to ask: pass --auto-approve"
        raise InputError(f'stopped, leaving "{group}" and the groups after it as they were', help=advice)
