"""Results go to stdout; findings and progress go to stderr."""

import os
import sys
from collections.abc import Iterable
from typing import TextIO

from blueprint_compiler.diagnostics import BpcError, Diagnostic, text


def use_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(message: str) -> None:
    """A line of progress, or a remark."""
    print(message, file=sys.stderr, flush=True)


def report(diagnostics: Iterable[Diagnostic]) -> None:
    sys.stderr.write(text.render(diagnostics, colour=use_colour(sys.stderr)))


def report_failure(failure: BpcError) -> None:
    report(failure.diagnostics)
    say(f"bpc: {failure.message}")
    if failure.help:
        say(f"  help: {failure.help}")
