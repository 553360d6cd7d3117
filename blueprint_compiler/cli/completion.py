"""Print a script that completes bpc's commands and flags in a shell."""

import argparse
from pathlib import Path

from . import make_parser

EXAMPLE = "bpc completion bash > ~/.local/share/bash-completion/completions/bpc"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))


def run(arguments: argparse.Namespace) -> int:
    import shtab

    parser = make_parser()
    _complete_paths(parser, shtab.FILE)
    print(shtab.complete(parser, arguments.shell))
    return 0


def _complete_paths(parser: argparse.ArgumentParser, completer: object) -> None:
    for action in parser._actions:
        if action.type is Path:
            action.complete = completer  # type: ignore[attr-defined]
        for command in action.choices.values() if isinstance(action.choices, dict) else ():
            _complete_paths(command, completer)
