"""Move a deployment that gcluster made onto bpc's modules, without replacing anything.

It reports what the move involves, and writes only with --write. `bpc deploy` then makes the move.
gcluster's folder and state are never written to.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from blueprint_compiler.adoption import sources
from blueprint_compiler.adoption.adoption import Adoption, adopt, as_written
from blueprint_compiler.adoption.ledger import read_ledger
from blueprint_compiler.adoption.report import as_json, sections
from blueprint_compiler.adoption.writing import adopted_files, pins_written
from blueprint_compiler.diagnostics import InputError, count
from blueprint_compiler.diagnostics.document import as_markdown, as_text
from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.diagnostics.wording import command
from blueprint_compiler.emit.runner import Terraform
from blueprint_compiler.files.boundary import real

from .build import add_output_flags, write_deployment
from .groups import add_terraform_flag
from .inputs import add_blueprint, options_from
from .terminal import report, say

EXAMPLE = """\
bpc adopt cluster.yaml -d prod.yaml --from old/prod -o out
bpc adopt cluster.yaml -d prod.yaml --state prod.tfstate -o out --write"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_blueprint(parser)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--from", dest="old", type=Path, metavar="DIR", help="the deployment folder that gcluster made")
    source.add_argument(
        "--state",
        type=Path,
        action="append",
        metavar="FILE",
        help="the output of `terraform state pull`; once for each group",
    )
    parser.add_argument(
        "--write", action="store_true", help="add the pins, build, and write each group's adopted state"
    )
    parser.add_argument("--format", choices=("text", "markdown", "json"), default="text", help="default: text")
    add_output_flags(parser)
    add_terraform_flag(parser)


def run(arguments: argparse.Namespace) -> int:
    options = options_from(arguments, fetch=True)
    written = as_written(arguments.blueprint, options)
    fleet = written.checked()
    folder = arguments.out / (fleet.blueprint.deployment_name or "")
    if arguments.write:
        _check_folder(folder, arguments.old)
    if arguments.old:
        origins = sources.from_folder(arguments.old, fleet, partial(Terraform, arguments.terraform, colour=False))
    else:
        origins = sources.from_files(arguments.state, fleet)
    # A mere report is not about any folder, least of all gcluster's, which the default would often name.
    adoption = adopt(written, options, origins, arguments.out if arguments.write else arguments.out / ".bpc")
    refusals = adoption.report.refusals
    if adoption.compilation and not refusals:
        report(adoption.compilation.diagnostics)
    if arguments.write and not refusals:
        _write(adoption, folder, arguments)
    if arguments.format == "json":
        sys.stdout.write(as_json(adoption.report, str(folder) if arguments.write and not refusals else None))
    else:
        sys.stdout.write((as_text if arguments.format == "text" else as_markdown)(sections(adoption.report)))
    sys.stdout.flush()
    if refusals:
        others = f" (and {count(len(refusals) - 1, 'other refusal')})" if refusals[1:] else ""
        raise InputError(printable(f"nothing was written: {refusals[0].address}: {refusals[0].cause}{others}"))
    say(
        f"Next: {command('bpc deploy', str(folder))}"
        if arguments.write
        else "Nothing was written. Add --write to go on."
    )
    return 0


def _check_folder(folder: Path, old: Path | None) -> None:
    if (folder / ".ghpc").exists() or (old and real(folder).is_relative_to(real(old))):
        raise InputError(f"{folder} is gcluster's folder, or lies within it", help="choose another place with -o")
    if any(entry.done for entry in read_ledger(folder).values()):
        raise InputError(
            f"{folder} has been adopted and applied already", help="use `bpc build` and `bpc deploy` from now on"
        )


def _write(adoption: Adoption, folder: Path, arguments: argparse.Namespace) -> None:
    assert adoption.compilation and adoption.revision
    deployment = adoption.compilation.deployment()
    with pins_written(adoption):
        write_deployment(
            partial(deployment.write, arguments.out, also=adopted_files(adoption, deployment, folder)), arguments.emit
        )
    if adoption.revision.edits:
        say(printable(f"The pins are in {adoption.revision.path.name}. Commit it, and any file that they name."))
