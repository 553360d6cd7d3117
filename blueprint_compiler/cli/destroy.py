"""Destroy a deployment's groups, last first. Each plan is shown, and you are asked before it is applied."""

import argparse

from .groups import add_group_flags, chosen_groups, run_groups

EXAMPLE = "bpc destroy deployments/ironwood --only cluster"


def configure(parser: argparse.ArgumentParser) -> None:
    add_group_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    run_groups(arguments, chosen_groups(arguments)[::-1], destroy=True)
    return 0
