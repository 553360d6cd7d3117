"""Apply a built deployment with Terraform or OpenTofu, group by group.

Google Cloud is checked first, as by `bpc preflight`. Each plan is shown, and you are asked before it is applied.
"""

import argparse

from blueprint_compiler.blueprint import Options
from blueprint_compiler.compiler import Compilation, expand_blueprint
from blueprint_compiler.emit.record import EXPANDED, read_record

from .groups import add_group_flags, chosen_groups, run_groups
from .inputs import add_skipped_validators, skipped_validators

EXAMPLE = "bpc deploy deployments/ironwood --skip foundation"


def configure(parser: argparse.ArgumentParser) -> None:
    add_group_flags(parser)
    parser.add_argument(
        "--no-preflight", "--skip-preflight", action="store_true", help="do not check Google Cloud first"
    )
    add_skipped_validators(parser)


def run(arguments: argparse.Namespace) -> int:
    groups = chosen_groups(arguments)
    if not arguments.no_preflight:
        from .preflight import require_preflight

        require_preflight(_as_built(arguments))
    run_groups(arguments, groups, destroy=False)
    return 0


def _as_built(arguments: argparse.Namespace) -> Compilation:
    """The blueprint that the folder was built from. Its findings were dealt with then."""
    record, embedded = read_record(arguments.folder), arguments.folder / "_modules/embedded"
    toolkit = embedded if record and record.modules == "toolkit" and embedded.is_dir() else None
    options = Options(modules_directory=toolkit, skipped_validators=skipped_validators(arguments))
    return expand_blueprint(arguments.folder / EXPANDED, options)._replace(diagnostics=[])
