"""Say what a change to a blueprint destroys, with no credentials and no state.

Compare two blueprints, or the work tree with a git revision. Effective values are compared, so a comment or a moved
variable is no change. -d and --vars apply to both versions.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from blueprint_compiler.blueprint import Options
from blueprint_compiler.changes import DiffReport, Level, json, markdown, text
from blueprint_compiler.changes.gate import Judged, judged, since_base, with_allowed
from blueprint_compiler.changes.history import History
from blueprint_compiler.changes.revision import checked_out
from blueprint_compiler.compiler import Compilation, compile_blueprint
from blueprint_compiler.diagnostics import Diagnostic, InputError, Severity, UsageError, count, in_order
from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.linting import Target, compile_in_repository

from .gate_flags import add_gate_flags, say_unused
from .inputs import add_overrides, options_from
from .terminal import say, use_colour

EXAMPLE = """\
bpc diff old.yaml new.yaml
bpc diff --base origin/main blueprints/ --format markdown --fail-on capacity --allow old-pool
bpc diff cluster.yaml cluster.yaml --old-deployment-file staging.yaml -d production.yaml"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="the old and the new blueprint; with --base, files or folders (default: this folder)",
    )
    parser.add_argument("--base", metavar="REV", help="take the old version of each file from this git revision")
    parser.add_argument("--format", choices=("text", "markdown", "json"), default="text", help="default: text")
    add_gate_flags(parser, "FILE", "in every deployment or in that of one file")
    parser.add_argument(
        "--old-deployment-file",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="the old version's deployment file, in place of -d; repeatable",
    )
    add_overrides(parser)


def run(arguments: argparse.Namespace) -> int:
    options = options_from(arguments)._replace(untrusted=True)
    reports: list[DiffReport] = []
    errors: list[Diagnostic] = []
    approved: set[str] = set()
    for report, old, new in (_two_files if arguments.base is None else _since_base)(arguments, options):
        if faults := _errors(old):
            say(
                printable(f"The old {report.blueprint} has {count(len(faults), 'error')}, such as: {faults[0].message}")
            )
        errors += _errors(new)
        reports.append(with_allowed(report, arguments.allow, approved))
    say_unused(arguments.allow, approved)
    if not reports:
        say("Compared nothing: no blueprint is among these files or uses them.")
    if arguments.format == "text":
        sys.stdout.write(text.render(reports, colour=use_colour(sys.stdout)))
    else:
        sys.stdout.write((json if arguments.format == "json" else markdown).render(reports))
    sys.stdout.flush()
    if errors:
        errors = in_order(errors)
        raise InputError(f"the new version has {count(len(errors), 'error')}", diagnostics=errors)
    return int(bool(arguments.fail_on) and any(each.trips(Level(arguments.fail_on)) for each in reports))


def _two_files(arguments: argparse.Namespace, options: Options) -> Iterator[Judged]:
    if len(arguments.paths) != 2 or any(path.is_dir() for path in arguments.paths):
        advice = "write `bpc diff OLD NEW`, or `bpc diff --base REV PATH...`"
        raise UsageError("bpc diff takes two blueprint files, or --base", help=advice)
    old = Target(arguments.paths[0], tuple(arguments.old_deployment_file) or options.deployment_files)
    new = Target(arguments.paths[1], options.deployment_files)
    for path in (old.blueprint, *old.layers, new.blueprint, *new.layers):
        if not os.path.exists(path):
            raise InputError(f"there is no file {path}", help="check the path")
    before = compile_blueprint(old.blueprint, old.options(options)._replace(validation_level="IGNORE"))
    yield judged(new, before, compile_in_repository(new.blueprint, new.options(options)))


def _since_base(arguments: argparse.Namespace, options: Options) -> Iterator[Judged]:
    paths = arguments.paths or [Path()]
    with checked_out(arguments.base, paths[0]) as revision:
        yield from since_base(History(revision, options, tuple(arguments.old_deployment_file)), paths, options)


def _errors(compilation: Compilation | None) -> list[Diagnostic]:
    return [found for found in compilation.diagnostics if found.severity is Severity.ERROR] if compilation else []
