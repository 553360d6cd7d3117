"""Results go to stdout; findings and progress go to stderr."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from blueprint_compiler.diagnostics import BpcError, Diagnostic, UsageError, text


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


def deliver(result: str, path: Path | None, inputs: Iterable[Path | None] = ()) -> None:
    """Print a result, or put it whole into a file that is none of the command's `inputs`."""
    if path is None or str(path) == "-":
        sys.stdout.write(result)
    elif path.exists() and any(other and other.exists() and path.samefile(other) for other in inputs):
        raise UsageError(f"{path} is an input of this command", help="write to another file")
    elif path.exists() and not path.is_file():
        path.write_text(result, encoding="utf-8")  # a pipe or a device, which a rename would replace
    else:
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(result.encode())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
