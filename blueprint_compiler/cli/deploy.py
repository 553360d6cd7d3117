"""Apply a built deployment with Terraform or OpenTofu, group by group.

Google Cloud is checked first, as by `bpc preflight`. Each plan is shown and summed up as by `bpc plan`, and you are
asked before it is applied. Queues and other objects that were deleted or edited by hand are then put back.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from blueprint_compiler.changes import Level
from blueprint_compiler.changes.gate import with_allowed
from blueprint_compiler.diagnostics import EnvironmentFailure, InputError, count, listing
from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.diagnostics.wording import command
from blueprint_compiler.operations import summary
from blueprint_compiler.operations.built import as_built
from blueprint_compiler.operations.deployed import Deployed
from blueprint_compiler.operations.repair import repair_all
from blueprint_compiler.operations.review import Review, SavedPlan, live_drift, review_plan, saved_plan

from . import handover
from .gate_flags import add_gate_flags, say_unused
from .groups import add_group_flags, ask, chosen_groups, open_deployment, print_json, show, watch_clusters
from .inputs import add_skipped_validators, skipped_validators
from .terminal import say, use_colour

EXAMPLE = """\
bpc deploy deployments/ironwood --skip foundation
bpc deploy deployments/ironwood --auto-approve --fail-on capacity --allow old-pool"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_group_flags(parser)
    add_gate_flags(parser)
    parser.add_argument(
        "--no-preflight", "--skip-preflight", action="store_true", help="do not check Google Cloud first"
    )
    add_skipped_validators(parser)


def run(arguments: argparse.Namespace) -> int:
    groups = chosen_groups(arguments)
    if not arguments.no_preflight:
        from .preflight import require_preflight

        require_preflight(as_built(arguments.folder, skipped_validators(arguments)))
    deployed = open_deployment(arguments)
    reviews: list[Review] = []
    approved: set[str] = set()
    done: list[str] = []
    try:
        trials = handover.tried(deployed, groups)
        if trials:
            _approve_adoption(arguments, deployed, trials, approved)
        for number, group in enumerate(groups, 1):
            say(f"Group {group.name} ({number} of {len(groups)})")
            deployed.terraform.init(group)
            if trial := trials.get(group.name):
                trial.handover.push()
            watch_clusters(deployed, group)
            with saved_plan(deployed.terraform, group) as plan:
                reviews.append(summed_up(arguments, deployed, plan, approved))
                if trial:
                    handover.require_harmless(
                        [plan.data], way_back=not done and handover.has_way_back(deployed, trials)
                    )
                require_gate(arguments, reviews[-1])
                is_agreed = trial is not None and trial.foresaw(plan.data) and not reviews[-1].needs_repair
                apply_reviewed(arguments, deployed, plan, reviews[-1], is_agreed=is_agreed)
            if trial:
                trial.handover.finish()
            done.append(group.name)
    finally:
        if arguments.format == "json":
            print_json(summary.as_document(reviews) | {"deployed": done})
    say_unused(arguments.allow, approved)
    say(f"Deployed: {listing(done) or 'nothing'}.")
    return 0


def _approve_adoption(
    arguments: argparse.Namespace, deployed: Deployed, trials: dict[str, handover.Trial], approved: set[str]
) -> None:
    """Every group is judged before the first is touched, so that a refusal leaves all of them to gcluster."""
    handover.show_trials(arguments, trials)
    handover.require_harmless([each.plan for each in trials.values()], way_back=handover.has_way_back(deployed, trials))
    for review in (each.review for each in trials.values()):
        require_gate(arguments, review._replace(report=with_allowed(review.report, arguments.allow, approved)))
    handover.ask_to_hand_over(arguments, deployed, trials)


def summed_up(arguments: argparse.Namespace, deployed: Deployed, plan: SavedPlan, approved: set[str]) -> Review:
    """Show the summary of a plan, which must have succeeded. The uses of --allow join `approved`."""
    if plan.failure:
        raise plan.failure
    review = review_plan(deployed, plan)
    review = review._replace(report=with_allowed(review.report, arguments.allow, approved))
    show(arguments, "\n" + summary.as_text(review, colour=arguments.format == "text" and use_colour(sys.stdout)))
    return review


def require_gate(arguments: argparse.Namespace, review: Review) -> None:
    if not arguments.fail_on or not review.report.trips(level := Level(arguments.fail_on)):
        return
    modules = [change.module for change in review.report.changes if change.reaches(level) and not change.allowed]
    advice = printable(command("if that is meant, pass --allow", ",".join(dict.fromkeys(modules)))) if modules else None
    stopped = f'"{review.report.blueprint}" and the groups after it are as they were'
    raise InputError(f"the plan trips --fail-on {level}, so {stopped}", help=advice)


def apply_reviewed(
    arguments: argparse.Namespace, deployed: Deployed, plan: SavedPlan, review: Review, *, is_agreed: bool = False
) -> None:
    """Ask once, unless it `is_agreed` already; apply exactly the plan that was shown, and repair what was shown."""
    group = plan.group
    if plan.has_changes:
        if not is_agreed:
            ask(arguments, f'Apply this plan to the group "{group.name}"?', group.name)
        deployed.terraform.apply(group, plan.file)
        deployed.forget(group.name)
    elif review.needs_repair:
        ask(arguments, f'Put back what was changed by hand in the group "{group.name}"?', group.name)
    if review.needs_repair:
        _repair(deployed, group, review)


def _repair(deployed: Deployed, group: Path, review: Review) -> None:
    """The cluster is read again, since the apply may have mended an object or declared it differently."""
    shown = {drift.key for drift in review.drifts if not drift.left_because}
    names = {drift.release.name for drift in review.drifts}
    others = {each.address for each in deployed.state(group.name).managed() if each.values.get("name") not in names}
    found, unchecked = live_drift(deployed, group.name, others)
    failures = [EnvironmentFailure(gap.cause, help=gap.help) for gap in unchecked if gap not in review.unchecked]
    for place in {place.name: place for place, _ in found}.values():
        drifts = [drift for at, drift in found if at.name == place.name and drift.key in shown]
        for drift, left_because, failure in repair_all(deployed.connect(place), drifts):
            title = printable(summary.title_of(drift.change))
            if failure:
                say(f"Could not put back {title}: {printable(failure.message)}")
                failures.append(failure)
            else:
                say(f"Left {title} as it is: {left_because}." if left_because else f"Put back {title}.")
    if failures:
        raise EnvironmentFailure(
            f'{count(len(failures), "repair")} failed in the group "{group.name}": {printable(failures[0].message)}',
            help=failures[0].help or "mend that, and deploy again",
        )
