"""Upgrading bpc disturbs no running cluster.

Each example of the last release is built by that release and applied. Then this code builds the same blueprint into
the same folder, and Terraform plans.
"""

import re

import pytest

from tests.support.blueprints import run_bpc, to_yaml
from tests.support.release import Release
from tests.support.releases import assert_no_drift
from tests.support.terraform import Terraform

# The release's examples, each with its groups in order and the emitter that both builds use.
EXAMPLES = {
    "auto-provisioning": (["primary"], "hcl"),
    "capacity-flex-start": (["primary"], "hcl"),
    "capacity-on-demand": (["primary"], "hcl"),
    "capacity-queued": (["primary"], "hcl"),
    "capacity-reservation": (["primary"], "hcl"),
    "capacity-spot": (["primary"], "hcl"),
    "combined": (["primary"], "cdktf"),
    "dynamic-slicing": (["primary"], "hcl"),
    "gpu": (["primary"], "cdktf"),
    "pathways": (["primary"], "hcl"),
    "standard": (["primary"], "hcl"),
    "tpu-v6e": (["primary"], "hcl"),
    "two-groups": (["foundation", "cluster"], "hcl"),
}
# Arguments that Terraform keeps to itself, so that a change to one sends nothing to GKE.
NEVER_SENT = {"timeouts", "ignore_node_count_changes"}
# The release refuses a source for a chart that it does not install.
NEWER_CHARTS = {"lws"}
IMAGE_OR_TAG = re.compile(r"""\b(?:image|repository|tag)\\?"?: \\?["']?([\w./:@-]+)""")


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


def test_every_example_of_the_release_is_tried(release):
    assert {path.stem for path in release.examples.glob("*.yaml")} == set(EXAMPLES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_rebuilding_a_released_example_disturbs_nothing(release, google, charts, tmp_path, name):
    groups, emit = EXAMPLES[name]
    values = tmp_path / "values.yaml"
    known_then = {name: chart for name, chart in charts.items() if name not in NEWER_CHARTS}
    values.write_text(to_yaml({"vars": {"chart_sources": known_then}}))
    build = ("build", release.examples / f"{name}.yaml", "-d", values, "-o", tmp_path / "out", "--emit", emit)

    release.run(*build)
    (deployment,) = [folder.parent for folder in tmp_path.glob("out/*/.bpc")]
    terraforms = [Terraform(deployment / group, google) for group in groups]
    for terraform in terraforms:
        terraform.init().apply()
    assert_no_drift(terraforms[-1].group)

    run_bpc(*build)
    plans = [terraform.init().plan() for terraform in terraforms]

    assert [found for plan in plans for found in plan.actions.items() if found[1] in ("delete", "replace")] == []
    changes = {address: change for plan in plans for address, change in plan.changes.items() if change["before"]}
    clusters_and_pools = {address: change for address, change in changes.items() if ".google_container_" in address}
    assert len(clusters_and_pools) >= 2
    for address, change in clusters_and_pools.items():
        assert changed_arguments(change) - NEVER_SENT == set(), address

    releases = {address: change for address, change in changes.items() if ".helm_release." in address}
    for address, change in releases.items():
        assert versions_in(change["after"]) == versions_in(change["before"]), address
    assert "v0.18.2" in versions_in(releases["module.queue.helm_release.kueue[0]"]["after"])


def changed_arguments(change):
    before, after = (_less_harmless_parts(change[side]) for side in ("before", "after"))
    return {name for name, value in before.items() if after.get(name) != value}


def _less_harmless_parts(arguments):
    """The order of monitored components, and the zones of future nodes. docs/upgrading.md tells of the second."""
    for monitoring in arguments.get("monitoring_config", ()):
        monitoring["enable_components"].sort()
    for autoscaling in arguments.get("cluster_autoscaling", ()):
        del autoscaling["auto_provisioning_locations"]
    return arguments


def versions_in(release):
    """The chart of a Helm release, and the images and tags in its values, which follow the version asked for."""
    return {release["chart"], release["version"], *IMAGE_OR_TAG.findall("\n".join(release["values"] or ()))}
