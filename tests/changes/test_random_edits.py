"""Random edits, judged by a real plan and by the nodes that the loopback API has after a real apply.

BPC_EDITS says how many, and BPC_EDIT_SEED which. `make edits` runs 300.
"""

import json
import os

import pytest

from tests.changes.plans import built, by_address, planned_actions, summary_of, within, write_modules
from tests.changes.random_edits import random_edits
from tests.support.blueprints import run_bpc
from tests.support.control_plane import running_control_plane
from tests.support.fake_google import FakeGoogle

NUMBER, SEED = int(os.environ.get("BPC_EDITS", 15)), int(os.environ.get("BPC_EDIT_SEED", 1))
BATCH = 30
POOL, CLUSTER = "google_container_node_pool", "google_container_cluster"
HOLDERS = (POOL, CLUSTER, "google_storage_bucket", "google_filestore_instance", "google_lustre_instance")
SIZES = ("node_count", "node_locations", "autoscaling")


def sizes(google, path):
    """A pool's nodes by zone, and the fewest and the most that its autoscaler may leave it."""
    nodes, limits = google.container.nodes(path), google.container.resources[path].get("autoscaling") or {}
    if not limits.get("enabled"):
        return nodes, None
    return nodes, [
        limits.get(f"total{end}NodeCount") or limits.get(f"{end.lower()}NodeCount", 0) * len(nodes)
        for end in ("Min", "Max")
    ]


def lost_nodes(old, new):
    """How many nodes are gone, and whether that is exact. An autoscaled pool may have had any size that it allows."""
    (before, old_limits), (after, new_limits) = old, new
    if not old_limits and not new_limits:
        return sum(max(0, number - after.get(zone, 0)) for zone, number in before.items()), True
    was, now = (limits or [sum(nodes.values())] * 2 for nodes, limits in (old, new))
    return max(was[0] - now[0], was[1] - now[1], bool(was[1] and before.keys() - after.keys())), False


@pytest.mark.parametrize("first", range(0, NUMBER, BATCH))
def test_no_loss_is_missed_and_none_is_made_up(first, tmp_path_factory, tmp_path):
    shared, edits = random_edits(tmp_path, SEED, first // BATCH, min(BATCH, NUMBER - first))
    with running_control_plane(tmp_path_factory.mktemp("plane")) as plane, FakeGoogle(plane) as google:
        old, new = (
            write_modules(
                tmp_path / f"{version}.yaml", shared + [m for edit in edits for m in getattr(edit, version)], plane
            )
            for version in ("old", "new")
        )
        built(old, google).apply("-parallelism=40")
        terraform = built(new, google)
        plan = terraform.plan("-refresh=false")
        actions = planned_actions(plan)
        kept = {
            address: change for address, change in plan.changes.items() if actions.get(address, "update") == "update"
        }
        pools = {address: change["before"]["id"] for address, change in kept.items() if f".{POOL}." in address}
        before = {address: sizes(google, path) for address, path in pools.items()}
        resized = [
            f"-target={address}"
            for address, change in kept.items()
            if ".google_container_" in address
            and any(change["before"].get(key) != change["after"].get(key) for key in SIZES)
        ]
        if resized:
            terraform.apply("-refresh=false", "-parallelism=40", *resized)
        lost = {address: lost_nodes(before[address], sizes(google, path)) for address, path in pools.items()}

    changes = json.loads(run_bpc("diff", old, new, "--format", "json", "-l", "IGNORE"))["changes"]
    faults = {edit.title: list(disagreements(edit, plan, lost, changes)) for edit in edits}
    summary = summary_of(plan, new)
    faults |= {f"{edit.title}, in `bpc plan`": list(wrong_losses(edit, plan, lost, summary)) for edit in edits}
    print(*(f"{edit.title}: {sorted(set(within(actions, edit.prefix).values()))}" for edit in edits), sep="\n")
    assert not any(faults.values()), "\n".join(f"{title}: {found}" for title, found in faults.items() if found)
    assert any(within(actions, edit.prefix) for edit in edits)


def disagreements(edit, plan, lost, changes):
    planned, said = within(planned_actions(plan), edit.prefix), within(by_address(changes), edit.prefix)
    for address in planned.keys() | said.keys():
        is_graver = edit.is_beta and planned.get(address) in (None, "update")
        if planned.get(address) != said.get(address) and not is_graver:
            yield f"{address}: the plan says {planned.get(address)}, and bpc {said.get(address)}"
    yield from wrong_losses(edit, plan, lost, changes)


def wrong_losses(edit, plan, lost, changes):
    planned = within(planned_actions(plan), edit.prefix)
    for module in (each["id"] for each in edit.old):
        reported = [change for change in changes if change["module"] == module and change["level"] == "capacity"]
        destroyed = [a for a, action in within(planned, f"{module}.").items() if action in ("destroy", "replace")]
        shrunk = [each for each in within(lost, f"{module}.").values() if each[0] > 0]
        is_loss = bool(shrunk) or any(f".{kind}." in address for address in destroyed for kind in HOLDERS)
        is_beyond_the_api = edit.is_beta or any(word in edit.title for word in ("machine_type", "lifecycle_rules"))
        if is_loss != bool(reported) and (is_loss or not is_beyond_the_api):
            yield f"{module}: {'a loss is missed' if is_loss else 'a loss is made up'}"
        if shrunk and all(exact for _, exact in shrunk) and module in edit.devices:
            chips = sum(nodes for nodes, _ in shrunk) * edit.devices[module]
            if chips != sum(change["lost_chips"] or 0 for change in reported if change["action"] == "update"):
                yield f"{module}: {chips} chips are lost, and bpc says {[change['lost_chips'] for change in reported]}"
