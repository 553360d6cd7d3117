"""Write the Jinja2 templates of submit's JobSets, to edit and then pass to --gke-custom-templates-path."""

import argparse
import shlex
from pathlib import Path

from blueprint_compiler.diagnostics import InputError, listing
from blueprint_compiler.files.writing import write_file

from ..terminal import say
from .gcluster_flags import add_skip_prereqs

EXAMPLE = "bpc job gke-template-extract --output-dir templates"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output-dir", type=Path, default=Path("gke-templates"), metavar="DIR", help="default: %(default)s"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace templates that you have edited")
    parser.add_argument("--gke-namespace", metavar="NAME", help="as in gcluster; the templates are the same for all")
    add_skip_prereqs(parser)


def run(arguments: argparse.Namespace) -> int:
    from blueprint_compiler.jobs.rendering import BUILT_IN, TEMPLATES

    folder: Path = arguments.output_dir
    texts = {folder / name: (BUILT_IN / name).read_text("utf-8") for name in TEMPLATES}
    edited = [str(path) for path, text in texts.items() if path.exists() and path.read_bytes() != text.encode()]
    if edited and not arguments.overwrite:
        raise InputError(
            f"your changes to {listing(edited)} would be lost", help="pass --overwrite, or another --output-dir"
        )
    for path, text in texts.items():
        write_file(path, text.encode())
        print(path)
    say(f"edit them, then submit with --gke-custom-templates-path {shlex.quote(str(folder))}")
    return 0
