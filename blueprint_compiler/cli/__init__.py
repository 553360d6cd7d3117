"""The `bpc` command. This package alone prints and chooses exit statuses.

Each command is a module with `configure(parser)`, `run(arguments) -> int` and an `EXAMPLE`; its docstring is its
help. Only the command that runs is imported.
"""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib import import_module

from blueprint_compiler.diagnostics import BpcError, EnvironmentFailure, UsageError, did_you_mean
from blueprint_compiler.version import __version__

from .streams import guarded_streams
from .terminal import report_failure

COMMANDS = {
    "init": "write a new blueprint and deployment file",
    "lint": "find what would fail at apply or hang in the queue",
    "describe": "show what a blueprint will create, or a module's settings",
    "diff": "say what a change to a blueprint destroys",
    "simulate": "play a trace of jobs on a fleet, to see how long they wait",
    "build": "compile a blueprint into Terraform and a Kueue configuration",
    "expand": "print a blueprint with variables, `use` and flags worked in",
    "kueue": "print the Kueue objects of a blueprint",
    "preflight": "check a blueprint against Google Cloud",
    "adopt": "move a deployment that gcluster made onto bpc's modules",
    "plan": "say what applying a built deployment would do, and what was changed by hand",
    "deploy": "apply a built deployment, group by group",
    "output": "print a deployment's outputs",
    "credentials": "give kubectl and `bpc job` a context for a deployment's cluster",
    "status": "show a cluster's chips, jobs and controllers on one screen",
    "destroy": "destroy a deployment, group by group",
    "job": "submit, watch and check workloads",
    "doctor": "find out why a TPU slice has not formed",
    "explain": "say what a rule checks and why",
    "schema": "print the JSON Schema for editors",
    "lsp": "run the language server, for findings as you type",
    "completion": "print a shell completion script",
}
ALIASES = {"create": "build"}


def make_parser(configured: Collection[str] = COMMANDS) -> argparse.ArgumentParser:
    """The parser of the `configured` commands. With none, it only lists them all."""
    parser = argparse.ArgumentParser(
        prog="bpc",
        description="Compile Cluster Toolkit blueprints for GKE into Terraform and a Kueue configuration.",
        epilog="Exit status: 0 fine, 1 the input has errors or the answer is no, 2 wrong usage, "
        "3 the environment failed. Run `bpc COMMAND --help` for a command's flags and an example.",
    )
    parser.add_argument("--version", action="version", version=f"bpc {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in configured or COMMANDS:
        aliases = [alias for alias, target in ALIASES.items() if target == name]
        command = commands.add_parser(
            name, aliases=aliases, help=COMMANDS[name], formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if name in configured:
            module = import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.epilog = "example:\n  " + module.EXAMPLE.replace("\n", "\n  ")
            command.add_argument("--no-color", action="store_true", help="never use colour (as NO_COLOR does)")
            command.set_defaults(run=module.run)
            module.configure(command)
    return parser


def script() -> int:
    """`main`, for a process that ends with it. Most of what a run allocates lives as long as the run."""
    gc.set_threshold(100_000)
    status: list[int] = []
    atexit.register(_leave, status)  # first in, so it runs after every other handler
    status.append(main())
    return status[0]


def _leave(status: list[int]) -> None:
    """Spare a finished run the interpreter's freeing of every object, one by one."""
    if status:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):  # `main` has reported it
                stream.flush()
        os._exit(status[0])


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    with guarded_streams():
        try:
            if sys.stdout is None:
                raise EnvironmentFailure("stdout is closed; to discard the output, send it to /dev/null")
            try:
                return _run(words)
            finally:
                sys.stdout.flush()
        except BpcError as failure:
            report_failure(failure)
            return failure.status
        except BrokenPipeError:
            return 141
        except OSError as failure:
            where = f"{failure.filename}: " if failure.filename else ""
            report_failure(EnvironmentFailure(f"{where}{failure.strerror or failure}"))
            return EnvironmentFailure.status
        except KeyboardInterrupt:
            return 130


def _run(words: list[str]) -> int:
    name = ALIASES.get(words[0], words[0])
    if name not in COMMANDS and not name.startswith("-"):
        raise UsageError(f'"{name}" is not a command', help=did_you_mean(name, COMMANDS, "see `bpc --help`"))
    for word in words:
        if word.startswith("--") and word.partition("=")[2] == "--":  # argparse would make an empty list of it
            raise UsageError(f'{word}: "--" is not a value', help="give the flag a value")
    arguments = make_parser([name] if name in COMMANDS else []).parse_args(words)
    if arguments.no_color:
        os.environ["NO_COLOR"] = "1"
    status: int = arguments.run(arguments)
    return status
