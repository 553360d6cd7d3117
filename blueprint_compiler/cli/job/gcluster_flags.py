"""Flags of `gcluster job` that bpc has no work for: those that it meets already, and those that it refuses by name."""

import argparse
from typing import Any, NoReturn

from blueprint_compiler.diagnostics import UsageError


def add_skip_prereqs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--skip-prereqs", action="store_true", help="as in gcluster; only submit has checks to skip")


def refuse_flags(parser: argparse.ArgumentParser, *flags: str, instead: str) -> None:
    """Have each flag stop the command, whether or not it comes with a value."""

    class Refusal(argparse.Action):
        def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> NoReturn:
            message = f"bpc does not support gcluster's {option_string}, since what it does is not publicly described"
            raise UsageError(message, help=instead)

    for flag in flags:
        parser.add_argument(flag, nargs="?", action=Refusal, default=argparse.SUPPRESS, help=argparse.SUPPRESS)
