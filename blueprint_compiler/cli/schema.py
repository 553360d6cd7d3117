"""Print a JSON Schema of blueprints, with the settings of every built-in module, for completion in an editor.

Save it, and start a blueprint with this line (`bpc init` does both):

  # yaml-language-server: $schema=./bpc.schema.json
"""

import argparse
from pathlib import Path

from blueprint_compiler.authoring.editor_schema import deployment_schema, editor_schema

from .terminal import deliver

EXAMPLE = "bpc schema -o bpc.schema.json"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--deployment", action="store_true", help="the schema of a deployment file instead")
    parser.add_argument("-o", "--out", type=Path, metavar="FILE", help="write here instead of to stdout")


def run(arguments: argparse.Namespace) -> int:
    deliver(deployment_schema() if arguments.deployment else editor_schema(), arguments.out)
    return 0
