"""Destroy a deployment's groups, last first. Each plan is shown, and you are asked before it is applied."""

import argparse

from blueprint_compiler.diagnostics import listing
from blueprint_compiler.operations.review import saved_plan

from .groups import add_group_flags, ask, chosen_groups, open_terraform
from .terminal import say

EXAMPLE = "bpc destroy deployments/ironwood --only cluster"


def configure(parser: argparse.ArgumentParser) -> None:
    add_group_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    groups, terraform = chosen_groups(arguments)[::-1], open_terraform(arguments)
    for number, group in enumerate(groups, 1):
        say(f"Group {group.name} ({number} of {len(groups)})")
        terraform.init(group)
        with saved_plan(terraform, group, destroy=True) as plan:
            if plan.failure:
                raise plan.failure
            if plan.has_changes:
                ask(arguments, f'Destroy the group "{group.name}"?', group.name)
                terraform.apply(group, plan.file)
    say(f"Destroyed: {listing(group.name for group in groups) or 'nothing'}.")
    return 0
