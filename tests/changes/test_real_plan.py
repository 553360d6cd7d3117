"""What the summary of a real plan makes of cases that the plans in test_against_terraform.py do not hold."""

import pytest

from blueprint_compiler.changes import Level
from blueprint_compiler.changes.real_plan import changed_by_hand, summarise
from tests.support.blueprints import to_yaml

POOL = {
    "name": "tpu-0",
    "node_count": 16,
    "node_locations": ["a"],
    "node_config": [{"machine_type": "tpu7x-standard-4t"}],
}
NAMESPACE = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "hunter22"}}
RELEASE = {"name": "r", "chart": "../chart", "values": [to_yaml({"manifests": [to_yaml(NAMESPACE)]})]}


def item(kind, actions, before, after=None, **more):
    change = {"actions": actions.split(), "before": before, "after": after, **more}
    return {"address": f"module.m.{kind}.this", "mode": "managed", "type": kind, "change": change}


def only_change(*items):
    (change,) = summarise("g", {"resource_changes": list(items)}).changes
    return change


@pytest.mark.parametrize(
    ("kind", "before", "level"),
    [
        ("google_sql_database_instance", {"name": "db"}, Level.CAPACITY),
        ("kubectl_manifest", {"yaml_body": to_yaml(NAMESPACE)}, Level.CAPACITY),
        ("kubectl_manifest", {"yaml_body": "kind: ConfigMap"}, Level.DESTROY),
        ("null_resource", {"id": "1"}, Level.DESTROY),
        ("helm_release", RELEASE | {"chart": "../raw-config-chart"}, Level.CAPACITY),
    ],
)
def test_what_bpc_has_no_facts_for_may_hold_data(kind, before, level):
    assert only_change(item(kind, "delete", before)).level is level


@pytest.mark.parametrize(
    ("kind", "before", "unknown"),
    [("google_container_node_pool", POOL, "node_count"), ("helm_release", RELEASE, "values")],
)
def test_a_value_that_is_known_only_at_apply_trips_the_gate(kind, before, unknown):
    after = {key: value for key, value in before.items() if key != unknown}
    report = summarise("g", {"resource_changes": [item(kind, "update", before, after, after_unknown={unknown: True})]})
    assert (report.changes[0].action, report.trips(Level.CAPACITY)) == ("unknown", True)


def test_a_plan_that_failed_half_way_is_no_all_clear():
    assert summarise("g", {"errored": True}).trips(Level.CAPACITY)


def test_nothing_sensitive_is_quoted():
    masks = {f"{side}_sensitive": {"name": True, "values": [True], "description": True} for side in ("before", "after")}
    old, new = {"name": "hunter22", "description": "hunter33"}, {"name": "hunter22", "description": "hunter44"}
    plan = {
        "resource_changes": [
            item("google_compute_firewall", "update", old, new, **masks),
            item(
                "google_compute_network",
                "delete create",
                {"name": "net-hunter33"},
                {"name": "net-hunter44"},
                replace_paths=[["name"]],
            ),
            item("helm_release", "update", RELEASE, RELEASE | {"values": ["manifests: []"]}, **masks),
            item("other_thing", "update", {"copy": "hunter55"}, {"copy": "hunter66"}),
        ],
        "resource_drift": [item("google_compute_firewall", "update", new, old)],
    }
    report, by_hand = summarise("g", plan), changed_by_hand(plan)
    assert (report.trips(Level.CAPACITY), len(by_hand)) == (True, 1)
    assert "hunter" not in repr((report, by_hand))


def test_by_hand_is_what_terraform_will_change_back():
    found = POOL | {"node_count": 32, "version": "1.37"}
    plan = {
        "resource_drift": [
            item("google_container_node_pool", "update", POOL | {"version": "1.36"}, found),
            item("google_compute_router", "delete", {"name": "r"}),
            item("google_storage_bucket", "update", {"name": "b", "updated": "1"}, {"name": "b", "updated": "2"}),
        ],
        "resource_changes": [
            item("google_container_node_pool", "update", found, found | {"node_count": 16}),
            item("google_compute_router", "create", None, {"name": "r"}),
        ],
    }
    seen = [(each.resource.name, each.what, [cause[:2] for cause in each.causes]) for each in changed_by_hand(plan)]
    assert seen == [("tpu-0", "edited", [("node_count", "16 -> 32")]), ("r", "deleted", [])]
    assert summarise("g", plan).changes[0].lost.total == 64
