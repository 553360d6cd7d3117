"""Submit workloads to a cluster as JobSets, watch them, and check offline whether they would run."""

import argparse
from importlib import import_module
from typing import Any

EXAMPLE = (
    "bpc job submit --name train --image IMAGE --command 'python train.py' --compute-type v6e-16\n"
    "bpc job check cluster.yaml jobset.yaml"
)
SUBCOMMANDS = {
    "submit": "run a command on CPUs, GPUs or TPUs",
    "list": "show jobs, and why any is waiting",
    "logs": "print a job's output",
    "inspect": "write a report for a support ticket",
    "cancel": "delete a job",
    "check": "say whether a blueprint's cluster would run a JobSet or Job",
    "config": "save a default project, location, cluster or image",
    "gke-template-extract": "write the JobSet templates, to edit them",
}
_TAKE_DASHES = ("--pathways-proxy-args", "--pathways-server-args", "--pathways-worker-args", "--timeout")


class _Parser(argparse.ArgumentParser):
    """Takes `--pathways-proxy-args --a=1` as gcluster does. argparse alone would see two flags."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        words = iter(args)
        joined = [f"{word}={next(words, '')}" if word in _TAKE_DASHES else word for word in words]
        return super().parse_known_args(joined, namespace)


def configure(parser: argparse.ArgumentParser) -> None:
    subcommands = parser.add_subparsers(title="subcommands", metavar="SUBCOMMAND", required=True, parser_class=_Parser)
    for name, summary in SUBCOMMANDS.items():
        module = import_module(f"{__name__}.{name.replace('-', '_')}_command")
        subcommand = subcommands.add_parser(
            name,
            help=summary,
            description=module.__doc__,
            epilog="example:\n  " + module.EXAMPLE.replace("\n", "\n  "),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        subcommand.add_argument("--no-color", action="store_true", default=argparse.SUPPRESS, help="never use colour")
        subcommand.set_defaults(run_subcommand=module.run)
        module.configure(subcommand)


def run(arguments: argparse.Namespace) -> int:
    status: int = arguments.run_subcommand(arguments)
    return status
