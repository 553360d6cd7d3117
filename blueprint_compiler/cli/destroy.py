"""Destroy a deployment's groups, last first.

The jobs and the data that will go are listed, and you are asked before each group. bpc then clears what would hold
Terraform up: those jobs, their Slices and Kueue's finalizers. A destroy that was cut short can be run again.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from blueprint_compiler.changes.real_plan import summarise
from blueprint_compiler.changes.wording import headline
from blueprint_compiler.diagnostics import EnvironmentFailure, InputError, count, listing
from blueprint_compiler.diagnostics.document import as_text
from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.diagnostics.wording import some
from blueprint_compiler.operations.clearing import clear
from blueprint_compiler.operations.deployed import Deployed
from blueprint_compiler.operations.firewalls import NETWORK_TYPE, delete_rules, leftover_rules
from blueprint_compiler.operations.inventory import Inventory, as_document, protected, sections, take_inventory
from blueprint_compiler.operations.review import SavedPlan, Unchecked, saved_plan
from blueprint_compiler.operations.state import state_of_plan
from blueprint_compiler.operations.vanished import unseen_releases

from .groups import add_group_flags, ask, chosen_groups, open_deployment, print_json, show, watch_clusters
from .handover import refuse_unadopted
from .terminal import say

EXAMPLE = """\
bpc destroy deployments/ironwood --only cluster
bpc destroy deployments/ironwood --robust --auto-approve"""

_ROBUST_ATTEMPTS = 3
_ROBUST = "--robust also deletes the firewall rules that GKE leaves in the networks that this group created.\n"


def configure(parser: argparse.ArgumentParser) -> None:
    add_group_flags(parser)
    parser.add_argument(
        "--robust",
        action="store_true",
        help=f"delete the firewall rules that GKE left in the deployment's own networks; try {_ROBUST_ATTEMPTS} times",
    )


def run(arguments: argparse.Namespace) -> int:
    groups = chosen_groups(arguments)[::-1]
    refuse_unadopted(arguments.folder)
    deployed = open_deployment(arguments)
    inventories: dict[str, Inventory] = {}
    done: list[str] = []
    try:
        present = [group.name for group in groups if not deployed.state(group.name).is_empty]
        for name in present:
            _require_unprotected(deployed, name)
        for name in present if len(present) > 1 else ():  # all that will go, before the first question
            inventories[name] = take_inventory(deployed, name)
            show(arguments, as_text(sections(inventories[name])) + "\n")
        for number, group in enumerate(groups, 1):
            say(f"Group {group.name} ({number} of {len(groups)})")
            if group.name in present:  # an empty one cannot even be planned once the groups that it reads have gone
                _destroy(arguments, deployed, group, inventories)
            done.append(group.name)
    finally:
        if arguments.format == "json":
            print_json({"groups": [as_document(each) for each in inventories.values()], "destroyed": done})
    say(f"Destroyed: {listing(done) or 'nothing'}.")
    return 0


def _require_unprotected(deployed: Deployed, group: str) -> None:
    """Terraform would find out last, when the jobs and the pools have gone."""
    if guarded := protected(deployed.state(group)):
        raise InputError(
            f"nothing was destroyed, because deletion protection is on for {listing(guarded)}",
            help="turn it off in the blueprint, build and deploy, and then destroy",
        )


def _destroy(arguments: argparse.Namespace, deployed: Deployed, group: Path, inventories: dict[str, Inventory]) -> None:
    name, terraform = group.name, deployed.terraform
    terraform.init(group)
    watch_clusters(deployed, group)
    with saved_plan(terraform, group, destroy=True) as plan:
        if plan.failure:
            raise plan.failure
        if "format_version" in plan.data:
            deployed.refreshed(name, state_of_plan(plan.data))
        unseen = _unseen(arguments, deployed, name)
        if not plan.has_changes:
            return
        approved = {each.address for each in deployed.state(name).managed()}
        inventories[name] = take_inventory(deployed, name)
        inventories[name].unchecked.extend(gap for gap in unseen if gap not in inventories[name].unchecked)
        show(arguments, _summary(arguments, deployed, plan, inventories[name]))
        ask(arguments, f'Destroy the group "{name}"?', name)
        if not arguments.auto_approve:  # the answer may have been long in coming
            inventories[name] = take_inventory(deployed, name)
        _clear(inventories[name])
        try:
            terraform.apply(group, plan.file)
        except EnvironmentFailure as failure:
            _try_again(arguments, deployed, group, approved, failure)
    deployed.forget(name)


def _unseen(arguments: argparse.Namespace, deployed: Deployed, group: str) -> list[Unchecked]:
    """Terraform forgets the releases of a cluster that it cannot read. That will do only if the cluster goes too."""
    gaps = []
    for place, _, failure in unseen_releases(deployed, group):
        chosen = (deployed.state(each.name) for each in chosen_groups(arguments))
        if not any(place.record in state.managed() for state in chosen):
            raise EnvironmentFailure(
                f'left the group "{group}" as it is, since the cluster {place.name.cluster} stays and what the group '
                f"installed there cannot be removed: {failure.message}",
                help=failure.help,
            )
        gaps += Unchecked.of(f"all that runs in the cluster {place.name.cluster}", [failure])
    return gaps


def _summary(arguments: argparse.Namespace, deployed: Deployed, plan: SavedPlan, inventory: Inventory) -> str:
    report = summarise(inventory.group, plan.data, deployed.fleet)
    parts = [f"{inventory.group}: {headline(report)}\n"] if report.changes else []
    parts.append(as_text(sections(inventory)))
    networks = deployed.state(inventory.group).managed(NETWORK_TYPE)
    if arguments.robust and networks:
        parts.append(_ROBUST)
    return "\n" + "\n".join(parts) + "\n"


def _clear(inventory: Inventory) -> None:
    """What cannot be cleared may not be in the way, so Terraform gets its turn regardless."""
    for cluster in inventory.clusters:
        try:
            failures = clear(cluster, lambda line: say(printable(line)))
        except EnvironmentFailure as failure:
            failures = [failure]
        for first in failures[:1]:
            say(printable(f"warning: could not clear the cluster {cluster.place.name.cluster}: {first.message}"))
            say(f"  help: {first.help or 'if the destroy stalls, mend that and run it again'}")


def _try_again(
    arguments: argparse.Namespace, deployed: Deployed, group: Path, approved: set[str], failure: EnvironmentFailure
) -> None:
    """After a failed apply. Only with --robust, and only for what the user has said yes to."""
    for attempt in range(2, _ROBUST_ATTEMPTS + 1):
        deployed.forget(group.name)
        if not arguments.robust:
            if deployed.state(group.name).managed(NETWORK_TYPE):
                failure.help = f"{failure.help}; if a firewall rule of GKE's holds up the network, add --robust"
            break
        _remove_rules(deployed, group.name)
        say(f"Trying again ({attempt} of {_ROBUST_ATTEMPTS})")
        with saved_plan(deployed.terraform, group, destroy=True) as plan:
            if plan.failure or not {each.address for each in deployed.state(group.name).managed()} <= approved:
                break
            _clear(take_inventory(deployed, group.name))
            try:
                return deployed.terraform.apply(group, plan.file)
            except EnvironmentFailure as again:
                failure = again
    raise failure


def _remove_rules(deployed: Deployed, group: str) -> None:
    state = deployed.state(group)
    rules = leftover_rules(deployed.session(), state) if state.managed(NETWORK_TYPE) else []
    if others := [rule.name for rule in rules if not rule.is_gkes]:
        say(printable(f"warning: these firewall rules are not GKE's, so they are yours to delete: {some(others, 10)}"))
    if rules := [rule for rule in rules if rule.is_gkes]:
        names = some((rule.name for rule in rules), 10)
        say(printable(f"Deleting {count(len(rules), 'firewall rule')} that GKE left: {names}."))
        delete_rules(deployed.session(), rules)
