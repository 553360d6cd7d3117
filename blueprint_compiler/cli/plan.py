"""Say what applying a built deployment would do: what is lost first, then what was changed by hand.

It runs Terraform's real plan for each group and reads the cluster. It applies nothing. The exit status is 1 if
--fail-on trips, and 3 if something could not be planned or read; the rest is still shown.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from blueprint_compiler.changes import DiffReport, Level, Notice
from blueprint_compiler.changes.gate import with_allowed
from blueprint_compiler.diagnostics import EnvironmentFailure, listing
from blueprint_compiler.operations import summary
from blueprint_compiler.operations.deployed import Deployed
from blueprint_compiler.operations.review import Review, review_plan, saved_plan
from blueprint_compiler.operations.waiting import awaited_outputs, changing_outputs

from . import handover
from .gate_flags import add_gate_flags, say_unused
from .groups import add_group_flags, chosen_groups, open_deployment, print_json, show, watch_clusters
from .terminal import say, use_colour

EXAMPLE = """\
bpc plan deployments/ironwood
bpc plan deployments/ironwood --format json --fail-on capacity"""

_NOT_PLANNED = "Terraform could not plan this group, so bpc cannot tell what is lost."
_WAITS = "It cannot be planned until {} is deployed, because it reads outputs from there."
_STALE = "It reads outputs of {} that are about to change. This plan used their present values, so more may follow."


def configure(parser: argparse.ArgumentParser) -> None:
    add_group_flags(parser, applies=False)
    add_gate_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    groups, deployed = chosen_groups(arguments), open_deployment(arguments)
    reviews: list[Review] = []
    failures: list[EnvironmentFailure] = []
    approved: set[str] = set()
    changing: set[str] = set()
    trials = handover.tried(deployed, groups)
    for number, group in enumerate(groups, 1):
        say(f"Planning the group {group.name} ({number} of {len(groups)})")
        try:
            review = trials[group.name].review if group.name in trials else _review(deployed, group, changing, failures)
        except EnvironmentFailure as failure:
            failures.append(failure)
            review = Review(DiffReport(group.name, (), (Notice("unreadable", _NOT_PLANNED),)))
        reviews.append(review._replace(report=with_allowed(review.report, arguments.allow, approved)))
        if arguments.format == "text":
            show(arguments, summary.as_text(reviews[-1], colour=use_colour(sys.stdout)))
    if arguments.format == "json":
        print_json(summary.as_document(reviews))
    say_unused(arguments.allow, approved)
    handover.require_harmless([each.plan for each in trials.values()], way_back=handover.has_way_back(deployed, trials))
    failures += (EnvironmentFailure(gap.cause, help=gap.help) for review in reviews for gap in review.unchecked)
    if failures:
        raise failures[0]
    return int(bool(arguments.fail_on) and any(each.report.trips(Level(arguments.fail_on)) for each in reviews))


def _review(deployed: Deployed, group: Path, changing: set[str], failures: list[EnvironmentFailure]) -> Review:
    """`changing` has the outputs that the groups before it would change, and gains this one's."""
    deployed.terraform.init(group, quiet=True)
    is_deployed, read = bool(deployed.state(group.name).managed()), awaited_outputs(deployed.fleet, group.name)
    if absent := sorted({source for name, source in read.items() if name not in deployed.state(source).outputs}):
        changing.add(group.name)
        notice = Notice("waits", _WAITS, (listing(absent),), is_doubt=is_deployed)
        return Review(DiffReport(group.name, (), (notice,)), has_changes=True, is_planned=False)
    watch_clusters(deployed, group)
    with saved_plan(deployed.terraform, group, quiet=True) as plan:
        failures += filter(None, [plan.failure])
        review = review_plan(deployed, plan)
        changing |= changing_outputs(plan.data)
    if stale := sorted({source for name, source in read.items() if changing & {name, source}}):
        changing.add(group.name)
        notice = Notice("reads-changing-outputs", _STALE, (listing(stale),), is_doubt=is_deployed)
        review = review._replace(report=review.report._replace(notices=(*review.report.notices, notice)))
    return review
