"""What `plan`, `deploy` and `destroy` do about a deployment that `bpc adopt` wrote, until it has been applied."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler.adoption.handover import Handover
from blueprint_compiler.adoption.ledger import pending_groups, read_ledger
from blueprint_compiler.adoption.report import WAY_BACK
from blueprint_compiler.adoption.trial import harms, trial_plan, trials
from blueprint_compiler.changes.real_plan import changed_by_hand, summarise
from blueprint_compiler.diagnostics import InputError, listing
from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.diagnostics.wording import command
from blueprint_compiler.operations import summary
from blueprint_compiler.operations.deployed import Deployed
from blueprint_compiler.operations.review import Review

from .groups import ask, show
from .terminal import say, use_colour

_MOST_HARMS = 10


class Trial(NamedTuple):
    """A group's plan on its adopted state, made before that state goes anywhere."""

    handover: Handover
    plan: dict[str, Any]
    review: Review

    def foresaw(self, plan: dict[str, Any]) -> bool:
        """Whether a later plan does nothing that this one did not."""
        return set(_actions(plan)) <= set(_actions(self.plan))


def _actions(plan: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    changes = ((each["address"], *each["change"]["actions"]) for each in plan.get("resource_changes") or ())
    return (change for change in changes if change[1] not in ("no-op", "read"))


def tried(deployed: Deployed, groups: list[Path]) -> dict[str, Trial]:
    """For each group that has yet to be handed over. Nothing is pushed, and nothing applied."""
    pending = pending_groups(deployed.folder)
    if missing := [name for name in pending if deployed.folder / name not in groups]:
        raise InputError(
            f"an adoption is made of all its groups together, and this leaves out {listing(missing)}",
            help="pass neither --only nor --skip; if a group has left the blueprint, run `bpc adopt --write` again",
        )
    found: dict[str, Trial] = {}
    with trials(deployed.folder):
        for group in (group for group in groups if group.name in pending):
            say(f"Trying the adopted state of the group {group.name}")
            deployed.terraform.init(group, quiet=True)
            handover = Handover(group, deployed.terraform)
            plan = trial_plan(group, handover.state, [deployed.folder / name for name in found], deployed.terraform)
            by_hand = tuple(changed_by_hand(plan, deployed.fleet))
            review = Review(summarise(group.name, plan, deployed.fleet), any(_actions(plan)), by_hand)
            found[group.name] = Trial(handover, plan, review)
    return found


def show_trials(arguments: argparse.Namespace, found: dict[str, Trial]) -> None:
    for trial in found.values():
        show(arguments, summary.as_text(trial.review, colour=arguments.format == "text" and use_colour(sys.stdout)))


def require_harmless(plans: list[dict[str, Any]], *, way_back: bool) -> None:
    """No flag gets past this."""
    found = [harm for plan in plans for harm in harms(plan)]
    if found:
        lines = [*found[:_MOST_HARMS], *[f"and {len(found) - _MOST_HARMS:,} more"] * (len(found) > _MOST_HARMS)]
        state = "gcluster's deployment works as before" if way_back else "the move has begun, so do not run gcluster"
        raise InputError(
            "an adoption deletes nothing and writes to no accelerator pool, but:"
            + "".join(f"\n  {printable(line)}" for line in lines),
            help=f"make the blueprint say what is running, build, and deploy again; {state}",
        )


def has_way_back(deployed: Deployed, found: dict[str, Trial]) -> bool:
    is_whole = len(found) == len(read_ledger(deployed.folder))
    return is_whole and not any(trial.handover.has_begun for trial in found.values())


def ask_to_hand_over(arguments: argparse.Namespace, deployed: Deployed, found: dict[str, Trial]) -> None:
    say(WAY_BACK if has_way_back(deployed, found) else "This finishes a move that has begun. Do not run gcluster.")
    ask(arguments, "Take this deployment over from gcluster, and apply that?", next(iter(found)))


def refuse_unadopted(folder: Path) -> None:
    if pending_groups(folder):
        raise InputError(
            f"the adoption of {folder} has not been applied, so bpc does not own all of it yet",
            help=f"finish it with `{command('bpc deploy', str(folder))}`, or destroy it with gcluster",
        )
