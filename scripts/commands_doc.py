#!/usr/bin/env python3
"""Write docs/commands.md from the command line's own parser."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from blueprint_compiler.cli import ALIASES, make_parser

PAGE = Path(__file__).resolve().parents[1] / "docs/commands.md"
HEAD = """# Commands

<!-- Written by scripts/commands_doc.py from `bpc COMMAND --help`. -->

Results go to stdout; findings and progress go to stderr. For `lint` and `preflight` the findings are the result.
Colour is used only on a terminal, and never with `NO_COLOR` or `--no-color`.

| Exit status | Meaning |
|---|---|
| 0 | Fine |
| 1 | The input has errors, or the answer is no |
| 2 | Wrong usage |
| 3 | The environment failed: the disk, the network, credentials or a missing program |
"""


def page() -> str:
    return "\n".join([HEAD, *(section for command in subcommands(make_parser()) for section in sections(command))])


def subcommands(parser: argparse.ArgumentParser) -> list[argparse.ArgumentParser]:
    choices = next((action.choices for action in parser._actions if isinstance(action.choices, dict)), {})
    return list(dict.fromkeys(command for name, command in choices.items() if name not in ALIASES))


def sections(command: argparse.ArgumentParser) -> Iterator[str]:
    name = " ".join(word for word in command.prog.split() if word.islower() and word[0].isalpha())
    yield f"{'#' * len(name.split())} {name}\n"
    if command.description:
        yield f"{command.description.strip()}\n"
    if command.epilog and (example := command.epilog.partition(":\n")[2]):
        yield "```sh\n" + "\n".join(line.removeprefix("  ") for line in example.splitlines()) + "\n```\n"
    rows = [row(action) for action in command._actions if is_listed(action)]
    if rows:
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows, ""])
    for child in subcommands(command):
        yield from sections(child)


def is_listed(action: argparse.Action) -> bool:
    common = action.dest in ("help", "no_color")
    return not common and action.help != argparse.SUPPRESS and not isinstance(action.choices, dict)


def row(action: argparse.Action) -> str:
    value = "|".join(map(str, action.choices)) if action.choices else str(action.metavar or action.dest.upper())
    spelling = " ".join(filter(None, [", ".join(action.option_strings), "" if action.nargs == 0 else value]))
    meaning = (action.help or "") % vars(action)
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in (f"`{spelling}`", meaning)) + " |"


if __name__ == "__main__":
    PAGE.write_text(page())
