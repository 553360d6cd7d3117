"""What applying one group would do: its real plan, and what was changed by hand."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler.changes import DiffReport, Notice
from blueprint_compiler.changes.real_plan import HandChange, changed_by_hand, summarise
from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.diagnostics.wording import some
from blueprint_compiler.emit.runner import Terraform
from blueprint_compiler.kube.records import records, text, texts

from .deployed import Deployed, Place
from .drift import Drift, find_drift
from .releases import RELEASE_TYPE
from .state import state_of_plan
from .vanished import unseen_releases

_UNSEEN = (
    "The cluster {} could not be read, so Terraform takes its Helm releases for deleted. Applying this plan would drop "
    "them from the state while they may still be installed."
)
_UNREADABLE = "bpc could not read this plan, so it cannot tell what is lost."


class SavedPlan(NamedTuple):
    group: Path
    file: Path
    has_changes: bool
    data: dict[str, Any]  # what `terraform show -json` prints, secrets included; empty if that failed
    failure: EnvironmentFailure | None = None  # of the plan itself, which then is partial and cannot be applied


class Unchecked(NamedTuple):
    """Something that bpc could not look at."""

    what: str
    cause: str
    help: str | None = None

    @classmethod
    def of(cls, what: str, failures: Sequence[EnvironmentFailure]) -> list[Unchecked]:
        """One for each fix, since missing rights refuse every object in turn."""
        causes = {failure.help or failure.message: failure for failure in reversed(failures)}
        return [cls(what, failure.message, failure.help) for failure in causes.values()]

    @property
    def message(self) -> str:
        return f"Cannot tell {self.what}: {self.cause}." + (f" To mend that, {self.help}." if self.help else "")


class Review(NamedTuple):
    report: DiffReport  # under the group's name
    has_changes: bool = False  # for Terraform
    by_hand: tuple[HandChange, ...] = ()  # all of it, `drifts` included
    drifts: tuple[Drift, ...] = ()  # what bpc has to put back itself
    unchecked: tuple[Unchecked, ...] = ()
    is_planned: bool = True  # False while it waits for an earlier group

    @property
    def needs_repair(self) -> bool:
        return any(not drift.left_because for drift in self.drifts)


@contextmanager
def saved_plan(terraform: Terraform, group: Path, *, destroy: bool = False, quiet: bool = False) -> Iterator[SavedPlan]:
    """Plan a group that has been initialised. The file, which holds secrets, lasts for the `with` block."""
    with tempfile.TemporaryDirectory() as scratch:
        file, failure = Path(scratch, "plan"), None
        try:
            has_changes = terraform.plan(group, file, destroy=destroy, quiet=quiet)
        except EnvironmentFailure as failed:
            has_changes, failure = False, failed
        try:
            data = json.loads(terraform.read(group, "show", "-json", str(file))) if file.exists() else {}
        except (EnvironmentFailure, ValueError):
            data = {}
        yield SavedPlan(group, file, has_changes, data if isinstance(data, dict) else {}, failure)


def review_plan(deployed: Deployed, plan: SavedPlan) -> Review:
    group = plan.group.name
    if "format_version" not in plan.data:
        notices = (Notice("unreadable", _UNREADABLE),) if plan.has_changes or plan.failure else ()
        unread = Unchecked("what was changed by hand", "there is no plan that bpc can read")
        return Review(DiffReport(group, (), notices), plan.has_changes, unchecked=(unread,))
    deployed.refreshed(group, state_of_plan(plan.data))
    going = {
        text(item, "address")
        for item in records(plan.data, "resource_changes")
        if {"delete", "forget"} & set(texts(item, "change", "actions"))
    }
    found, unchecked = live_drift(deployed, group, going)
    drifts = tuple(drift for _, drift in found)
    report, by_terraform = summarise(group, plan.data, deployed.fleet), changed_by_hand(plan.data, deployed.fleet)
    for place, releases, failure in unseen_releases(deployed, group):
        notice = Notice("cluster-unread", _UNSEEN, (place.name.cluster,))
        report = report._replace(notices=(*report.notices, notice))
        by_terraform = [each for each in by_terraform if all(each.resource.address != r.address for r in releases)]
        unchecked += Unchecked.of(f"what was changed by hand in the cluster {place.name.cluster}", [failure])
    by_hand = (*by_terraform, *(drift.change for drift in drifts))
    return Review(report, plan.has_changes, by_hand, drifts, tuple(unchecked))


def live_drift(deployed: Deployed, group: str, skipped: set[str]) -> tuple[list[tuple[Place, Drift]], list[Unchecked]]:
    """In the Helm releases of a group, but for those at the `skipped` addresses."""
    drifts: list[tuple[Place, Drift]] = []
    unchecked = []
    releases = [each for each in deployed.state(group).managed(RELEASE_TYPE) if each.address not in skipped]
    for place, own in deployed.by_place(group, releases):
        where = f"the cluster {place.name.cluster}" if place else some(each.module for each in own)
        what = f"what was changed by hand in {where}"
        if place is None:
            unchecked.append(Unchecked(what, "bpc does not know which cluster that is in"))
            continue
        try:
            found, failures = find_drift(deployed.connect(place), own)
        except EnvironmentFailure as failure:
            found, failures = [], [failure]
        drifts += ((place, drift) for drift in found)
        unchecked += Unchecked.of(what, failures)
    return drifts, unchecked
