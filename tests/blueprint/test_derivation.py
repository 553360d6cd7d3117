import json

import pytest
import yaml
from jsonschema import Draft7Validator

from blueprint_compiler.blueprint.export import expanded_yaml
from blueprint_compiler.blueprint.schema import schema
from tests.support.blueprints import IRONWOOD
from tests.support.samples import SLICING, add_pool, expanded, ironwood, rules_of


def settings(compilation):
    groups = yaml.safe_load(expanded_yaml(compilation.fleet.blueprint))["deployment_groups"]
    return {module["id"]: module["settings"] for module in groups[0]["modules"]}


def with_autoscaling(tmp_path, block):
    return expanded(ironwood(tmp_path, lambda _, modules: modules["cluster"].update(cluster_autoscaling=block)))


def test_one_flag_is_enough_for_slicing():
    modules = expanded(IRONWOOD, SLICING).fleet.modules
    assert modules["cluster"]["enable_slice_controller"].value is True
    assert modules["tpus"]["accelerator_topology_mode"].value == "PROVISION_ONLY"
    assert modules["scheduler"]["kueue"]["enable_dynamic_slicing_for_tpus"].value is True


def test_a_flag_that_is_off_derives_nothing():
    off = settings(expanded(IRONWOOD, "enable_dynamic_slicing_for_tpus=false"))
    assert off == settings(expanded(IRONWOOD))


def test_only_the_unset_is_derived(tmp_path):
    path = ironwood(tmp_path, lambda _, modules: modules["cluster"].update(enable_slice_controller=False))
    assert settings(expanded(path, SLICING))["cluster"]["enable_slice_controller"] is False


def test_the_flag_reaches_a_policy_that_is_given_as_a_variable(tmp_path):
    def change(blueprint, modules):
        blueprint["vars"]["workload_policy"] = modules["policy"].pop("workload_policy")

    pool = expanded(ironwood(tmp_path, change), SLICING).fleet.clusters[0].tpu_pools[0]
    assert (pool.sliced, pool.max_nodes) == (True, 64)


@pytest.mark.parametrize(
    ("pool", "count"),
    [
        ({"machine_type": "ct6e-standard-4t"}, 4),
        ({"machine_type": "ct6e-standard-4t", "static_node_count": 0}, 0),
        ({"machine_type": "ct9x-standard-8t"}, 2),
        ({"machine_type": "ct6e-standard-4t", "enable_flex_start": True}, None),
        ({"machine_type": "ct6e-standard-4t", "autoscaling_total_max_nodes": 4}, None),
        ({"machine_type": "ct6e-standard-4t", "is_reservation_active": False}, None),
        ({"machine_type": "a3-highgpu-8g"}, None),
    ],
)
def test_a_tpu_pool_has_the_hosts_of_its_slice(tmp_path, pool, count):
    placement = {"type": "COMPACT", "tpu_topology": "4x4"}
    path = ironwood(tmp_path, lambda blueprint, _: add_pool(blueprint, "p", placement_policy=placement, **pool))
    assert settings(expanded(path))["p"].get("static_node_count") == count


def test_both_spellings_of_autoscaling_give_the_same_limit(tmp_path):
    guide = {"enabled": True, "autoscaling_profile": "BALANCED"}
    guide["resource_limits"] = [{"resource_type": "tpu-v7x-slice", "minimum": 0, "maximum": 64}]
    toolkit = {"limits": [{"autoprovisioning_machine_type": "tpu7x-standard-4t", "autoprovisioning_max_count": "64"}]}
    first, second = with_autoscaling(tmp_path, guide), with_autoscaling(tmp_path, toolkit)
    for compilation in (first, second):
        assert compilation.diagnostics == []
        assert compilation.fleet.clusters[0].limit("tpu7x")[:4] == ("tpu7x", "google.com/tpu", 0, 64)
    assert settings(first)["cluster"]["autoscaling_profile"] == "BALANCED"


def test_autoscaling_can_come_from_a_variable(tmp_path):
    def change(blueprint, modules):
        blueprint["vars"] |= {
            "gpus": 8,
            "nap": {"resource_limits": [{"resource_type": "nvidia-l4", "maximum": "$(vars.gpus)"}]},
        }
        modules["cluster"]["cluster_autoscaling"] = "$(vars.nap)"

    compilation = expanded(ironwood(tmp_path, change))
    assert (compilation.diagnostics, compilation.fleet.clusters[0].limit("nvidia-l4").maximum) == ([], 8)


@pytest.mark.parametrize("enabled", [True, False])
def test_autoscaling_given_by_name_counts_as_used(tmp_path, enabled):
    block = {"enabled": enabled, "resource_limits": [{"resource_type": "nvidia-l4", "maximum": 8}]}
    compilation = expanded(ironwood(tmp_path, lambda blueprint, _: blueprint["vars"].update(cluster_autoscaling=block)))
    assert (compilation.diagnostics, compilation.fleet.clusters[0].autoprovisioning) == ([], enabled)


def test_disabled_autoscaling_is_off(tmp_path):
    compilation = with_autoscaling(
        tmp_path, {"enabled": False, "resource_limits": [{"resource_type": "cpu", "maximum": 1}]}
    )
    assert compilation.fleet.clusters[0].autoprovisioning is False


@pytest.mark.parametrize(
    ("block", "rule"),
    [
        ({"enabled": True}, "nap-limits-invalid"),
        ({"limits": []}, "nap-limits-invalid"),
        ({"limits": [{}], "resource_limits": [{"resource_type": "cpu", "maximum": 1}]}, "nap-limits-invalid"),
        (
            {"enabled": "$(account.key == null)", "resource_limits": [{"resource_type": "cpu", "maximum": 1}]},
            "nap-limits-invalid",
        ),
        ({"resource_limits": [{"resource_type": "cpu", "maximun": 1}]}, "unknown-key"),
        ({"resource_limits": [{"resource_type": "cpu", "maximum": "many"}]}, "schema"),
        ({"autoscaling_profile": "FAST", "resource_limits": [{"resource_type": "cpu", "maximum": 1}]}, "schema"),
    ],
)
def test_faulty_autoscaling(tmp_path, block, rule):
    assert rules_of(with_autoscaling(tmp_path, block)) == [rule]


def test_the_schemas_are_valid_and_agree_on_what_they_share():
    blueprint, deployment = schema("blueprint"), schema("deployment")
    Draft7Validator.check_schema(blueprint)
    Draft7Validator.check_schema(deployment)
    shared = {name: blueprint["definitions"][name] for name in deployment["definitions"]}
    assert json.dumps(shared) == json.dumps(deployment["definitions"])
