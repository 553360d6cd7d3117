"""`--fail-on` and `--allow`, which `diff`, `plan` and `deploy` share."""

import argparse
from collections.abc import Collection, Iterable

from blueprint_compiler.changes import Level
from blueprint_compiler.diagnostics.text import printable

from .terminal import say


def add_gate_flags(
    parser: argparse.ArgumentParser, scope: str = "GROUP", where: str = "in any group or in one"
) -> None:
    parser.add_argument(
        "--fail-on",
        choices=[str(level) for level in Level],
        help="exit with status 1 if nodes or data are lost; or if anything is destroyed; or if jobs are disturbed too. "
        "What bpc cannot tell trips all three",
    )
    parser.add_argument(
        "--allow",
        action="extend",
        type=lambda words: [word.strip() for word in words.split(",") if word.strip()],
        default=[],
        metavar=f"[{scope}:]MODULE",
        help=f"approve what happens to this module, {where}; repeatable",
    )


def say_unused(allowed: Iterable[str], used: Collection[str]) -> None:
    for name in (name for name in allowed if name not in used):
        say(printable(f"--allow {name} approves nothing: no module of that id is disturbed."))
