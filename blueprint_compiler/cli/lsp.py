"""Run the language server, which an editor starts and talks to over stdin and stdout.

It shows lint's findings as you type, completes and explains settings, and goes to definitions. It fetches nothing and
runs nothing.
"""

import argparse
import sys

from blueprint_compiler.diagnostics import EnvironmentFailure

from .terminal import say

EXAMPLE = "bpc lsp"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="has no effect; some editors always pass it")


def run(arguments: argparse.Namespace) -> int:
    from blueprint_compiler.lsp.server import serve

    if sys.stdin is None:
        raise EnvironmentFailure("stdin is closed, so no editor can talk to the server")
    if sys.stdin.isatty():
        say("Waiting for an editor. Set yours to run `bpc lsp`; Ctrl-D stops this one.")
    return 0 if serve() else 1
