"""The flags of every command that reads a blueprint.

Declaring them does not import the compiler, so that `build` can read its flags and start Node first.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from blueprint_compiler.diagnostics import UsageError, did_you_mean, listing

from .terminal import report, say

if TYPE_CHECKING:
    from blueprint_compiler.blueprint import Options
    from blueprint_compiler.compiler import Compilation


def add_blueprint(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("blueprint", type=Path, metavar="BLUEPRINT", help="the blueprint's YAML file")
    add_overrides(parser)


def add_overrides(parser: argparse.ArgumentParser, *, validation: bool = True) -> None:
    group = parser.add_argument_group("blueprint input")
    group.add_argument(
        "-d",
        "--deployment-file",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="vars and a backend to lay over the blueprint's; repeatable, and a later file wins",
    )
    group.add_argument(
        "--vars", action="append", default=[], metavar="NAME=VALUE,...", help="set variables; values are YAML"
    )
    group.add_argument(
        "--backend-config",
        action="append",
        default=[],
        metavar="NAME=VALUE,...",
        help="replace the default backend (gcs, unless type= is given)",
    )
    group.add_argument(
        "--modules-dir", type=Path, metavar="DIR", help="use Cluster Toolkit's own modules, from this checkout"
    )
    if validation:
        group.add_argument(
            "-l",
            "--validation-level",
            type=str.upper,
            choices=("ERROR", "WARNING", "IGNORE"),
            default="ERROR",
            help="WARNING goes on past the rules' errors; IGNORE runs no rule",
        )
        add_skipped_validators(group)


def add_skipped_validators(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--skip-validators",
        action="append",
        default=[],
        metavar="NAME,...",
        help="skip these of Cluster Toolkit's validators",
    )


def names_in(arguments: list[str], flag: str) -> tuple[str, ...]:
    """The names in a repeatable, comma-separated flag."""
    from blueprint_compiler.blueprint.overrides import split_record

    return tuple(name.strip() for argument in arguments for name, _ in split_record(argument, flag) if name.strip())


def skipped_validators(arguments: argparse.Namespace) -> tuple[str, ...]:
    from blueprint_compiler.blueprint.usage import VALIDATORS
    from blueprint_compiler.linting.rule_names import needs_cloud

    names = names_in(getattr(arguments, "skip_validators", []), "--skip-validators")
    for name in names:
        if name not in VALIDATORS and not needs_cloud(name):
            advice = did_you_mean(name, VALIDATORS, f"the validators are {listing(VALIDATORS)}")
            raise UsageError(f'there is no validator "{name}" to skip', help=advice)
    return names


def options_from(arguments: argparse.Namespace, *, fetch: bool = False) -> Options:
    from blueprint_compiler.blueprint import Options

    if arguments.modules_dir and not arguments.modules_dir.is_dir():
        raise UsageError(
            f"--modules-dir {arguments.modules_dir} is not a folder", help="name a checkout of Cluster Toolkit"
        )
    return Options(
        deployment_file=arguments.deployment_file[-1] if arguments.deployment_file else None,
        earlier_files=tuple(arguments.deployment_file[:-1]),
        variables=tuple(arguments.vars),
        backend_config=tuple(arguments.backend_config),
        modules_directory=arguments.modules_dir,
        validation_level=getattr(arguments, "validation_level", "ERROR"),
        skipped_validators=skipped_validators(arguments),
        fetch=say if fetch else None,
    )


def compile_checked(path: Path, arguments: argparse.Namespace, *, fetch: bool = False) -> Compilation:
    """Compile, show the findings, and stop if any is an error."""
    from blueprint_compiler.linting import compile_in_repository

    options = options_from(arguments, fetch=fetch)
    compilation = compile_in_repository(path, options)
    compilation.checked()
    report(compilation.diagnostics)
    return compilation
