"""Find, offline, what would fail at apply or hang in the queue."""

import argparse
import sys
from pathlib import Path

from blueprint_compiler.compiler import compile_blueprint
from blueprint_compiler.diagnostics import has_errors, in_order, json, text

from .inputs import add_overrides, options_from
from .terminal import use_colour

EXAMPLE = "bpc lint blueprints/"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    add_overrides(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    options = options_from(arguments)._replace(shared=arguments.deployment_file is None, untrusted=True)
    found = in_order(each for path in arguments.paths for each in compile_blueprint(path, options).diagnostics)
    sys.stdout.write(
        json.render(found) if arguments.format == "json" else text.render(found, colour=use_colour(sys.stdout))
    )
    return int(has_errors(found))
