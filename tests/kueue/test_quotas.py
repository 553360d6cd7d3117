import pytest
import yaml

from tests.support.blueprints import IRONWOOD
from tests.support.samples import PATHWAYS, SLICING, add_pool, compiled, ironwood, quoted, rules_of

TPU, GPU = "google.com/tpu", "nvidia.com/gpu"
RESERVED = {"consume_reservation_type": "SPECIFIC_RESERVATION", "specific_reservations": [{"name": "r"}]}
FLEX = {"enable_flex_start": True, "auto_repair": False}


def objects(compilation, kind):
    text = compilation.installations[0].configuration.text
    return {found["metadata"]["name"]: found for found in yaml.safe_load_all(text) if found and found["kind"] == kind}


def quotas(compilation):
    [group] = objects(compilation, "ClusterQueue")["cluster-queue"]["spec"]["resourceGroups"]
    return {flavor["name"]: {r["name"]: r["nominalQuota"] for r in flavor["resources"]} for flavor in group["flavors"]}


def with_kueue(tmp_path, *flags, **kueue):
    return compiled(ironwood(tmp_path, lambda _, modules: modules["scheduler"]["kueue"].update(kueue)), *flags)


@pytest.mark.parametrize(
    ("flags", "template", "flavor", "cores"),
    [
        ((), "standard", "tpu7x-reserved", 999999),
        ((SLICING,), "dynamic-slicing", "tpu-v7x-slice", 999999),
        ((PATHWAYS,), "pathways", "tpu7x-reserved", 6400),
        ((SLICING, PATHWAYS), "combined", "tpu-v7x-slice", 6400),
    ],
)
def test_the_flags_choose_the_template(flags, template, flavor, cores):
    compilation = compiled(IRONWOOD, *flags)
    found = quotas(compilation)
    assert (compilation.diagnostics, compilation.installations[0].plan.template) == ([], template)
    assert list(found) == ["cpu-flavor", flavor]
    assert found[flavor] == {TPU: 256, "cpu": 14336, "memory": "61440Gi", "ephemeral-storage": "99999999Gi"}
    assert (found["cpu-flavor"][TPU], found["cpu-flavor"]["cpu"]) == (0, cores)
    for kind in ("PriorityClass", "WorkloadPriorityClass"):
        assert [each["value"] for each in objects(compilation, kind).values()] == [100, 250, 500, 750, 1000]


def test_the_slice_check_is_scoped_to_the_sliced_flavor():
    compilation = compiled(IRONWOOD, SLICING)
    strategy = objects(compilation, "ClusterQueue")["cluster-queue"]["spec"]["admissionChecksStrategy"]
    assert strategy == {"admissionChecks": [{"name": "tpu-slice", "onFlavors": ["tpu-v7x-slice"]}]}
    assert len(objects(compilation, "Topology")["tpu-v7x-slice"]["spec"]["levels"]) == 7


@pytest.mark.parametrize(
    ("module", "change"),
    [("cluster", {"version_prefix": "1.35."}), ("scheduler", {"kueue": {"install": True, "version": "0.17.1"}})],
)
def test_without_sub_slicing_there_are_three_levels_under_another_name(tmp_path, module, change):
    compilation = compiled(ironwood(tmp_path, lambda _, modules: modules[module].update(change)), SLICING)
    assert len(objects(compilation, "Topology")["tpu-v7x-superslice"]["spec"]["levels"]) == 3
    assert quotas(compilation)["tpu-v7x-superslice"][TPU] == 256


@pytest.mark.parametrize(
    ("pool", "flavor", "device", "quota"),
    [
        ({"machine_type": "g2-standard-24", "static_node_count": 3}, "nvidia-l4-on-demand", GPU, 6),
        ({"machine_type": "g2-standard-24", "static_node_count": 3, "zones": None}, "nvidia-l4-on-demand", GPU, 18),
        ({"machine_type": "g2-standard-24", "autoscaling_total_max_nodes": 5, "spot": True}, "nvidia-l4-spot", GPU, 10),
        (
            {
                "machine_type": "a3-highgpu-8g",
                "static_node_count": 2,
                "num_node_pools": 3,
                "reservation_affinity": RESERVED,
            },
            *("nvidia-h100-80gb-reserved", GPU, 48),
        ),
        (
            {
                "machine_type": "ct6e-standard-4t",
                "placement_policy": {"type": "COMPACT", "tpu_topology": "4x4"},
                **FLEX,
            },
            *("tpu-v6e-slice-flex-start", TPU, 16),
        ),
        (
            {
                "machine_type": "n1-standard-8",
                "static_node_count": 2,
                "guest_accelerator": [{"type": "nvidia-tesla-t4", "count": 2}],
            },
            *("nvidia-tesla-t4-on-demand", GPU, 4),
        ),
        (
            {
                "machine_type": "a2-highgpu-1g",
                "static_node_count": 1,
                "guest_accelerator": [{"gpu_partition_size": "2g.10gb"}],
            },
            *("nvidia-tesla-a100-on-demand", GPU, 3),
        ),
    ],
)
def test_a_quota_is_what_its_pool_can_supply(tmp_path, pool, flavor, device, quota):
    found = quotas(compiled(ironwood(tmp_path, lambda blueprint, _: add_pool(blueprint, "p", **pool))))
    assert (found[flavor][device], found["tpu7x-reserved"][TPU]) == (quota, 256)


def test_flavors_of_one_chip_differ_in_one_key_and_run_from_sure_to_unsure(tmp_path):
    def change(blueprint, _):
        ways = {"q": {**FLEX, "enable_queued_provisioning": True}, "f": FLEX, "s": {"spot": True}, "o": {}}
        for name, way in {**ways, "r": {"reservation_affinity": RESERVED}}.items():
            add_pool(blueprint, name, machine_type="g2-standard-12", autoscaling_total_max_nodes=2, **way)

    compilation = compiled(ironwood(tmp_path, change))
    flavors = objects(compilation, "ResourceFlavor")
    ways = [
        flavors[name]["spec"]["nodeLabels"]["blueprint-compiler/capacity"]
        for name in quotas(compilation)
        if "l4" in name
    ]
    assert ways == ["reserved", "on-demand", "spot", "flex-start", "queued"]
    checks = objects(compilation, "ClusterQueue")["cluster-queue"]["spec"]["admissionChecksStrategy"]["admissionChecks"]
    assert checks == [{"name": "queued-provisioning", "onFlavors": ["nvidia-l4-queued"]}]


def test_an_auto_provisioned_accelerator_has_one_flavor_with_its_limit(tmp_path):
    def change(blueprint, modules):
        limits = [{"resource_type": "cpu", "maximum": 1000}, {"resource_type": "nvidia-l4", "maximum": 64}]
        modules["cluster"]["cluster_autoscaling"] = {"resource_limits": limits}
        add_pool(blueprint, "l4", machine_type="g2-standard-24", static_node_count=2, spot=True)

    found = quotas(compiled(ironwood(tmp_path, change)))
    assert list(found) == ["cpu-flavor", "tpu7x-reserved", "nvidia-l4-auto"]
    assert (found["nvidia-l4-auto"][GPU], found["nvidia-l4-auto"]["cpu"], found["tpu7x-reserved"]["cpu"]) == (
        64,
        1000,
        14336,
    )


def test_a_future_generation_needs_only_its_facts(tmp_path):
    def change(blueprint, _):
        facts = {
            "kind": "tpu",
            "accelerator": "tpu9",
            "count": 8,
            "vcpus": 100,
            "memory_gib": 500,
            "dynamic_slicing": True,
        }
        blueprint["vars"] |= {"machine_type": "tpu9-standard-8t", "machine_facts": {"tpu9-standard-8t": facts}}

    compilation = compiled(ironwood(tmp_path, change), SLICING)
    assert compilation.diagnostics == []
    assert (quotas(compilation)["tpu9-slice"][TPU], quotas(compilation)["tpu9-slice"]["cpu"]) == (256, 3200)


def test_a_cluster_with_unseen_pools_gets_high_limits(tmp_path):
    def change(blueprint, _):
        cluster = {
            "id": "cluster",
            "source": "modules/scheduler/pre-existing-gke-cluster",
            "settings": {"cluster_name": "c"},
        }
        blueprint["deployment_groups"][0]["modules"][:-1] = [cluster]

    found = quotas(compiled(ironwood(tmp_path, change)))
    assert (found["any-tpu"][TPU], found["any-gpu"][GPU]) == (999999, 999999)


def test_each_quota_can_be_overridden(tmp_path):
    given = {
        "tpu_quota": "$(2 * tpus.node_count_static * tpus.tpu_chips_per_node)",
        "tpu_flavor_cpu_quota": 9000,
        "tpu_flavor_memory_quota": "9T",
        "pathways_cpu_quota": 480,
        "pathways_memory_quota": "2000G",
        "namespace": "team",
    }
    compilation = with_kueue(tmp_path, PATHWAYS, config_template_vars=given)
    assert [list(flavor.values())[:3] for flavor in quotas(compilation).values()] == [
        [0, 480, "2000G"],
        [128, 9000, "9T"],
    ]
    assert objects(compilation, "LocalQueue")["user-queue"]["metadata"]["namespace"] == "team"
    queue = next(found for found in compilation.installations[0].objects if found.kind == "ClusterQueue")
    assert (
        quoted(queue.span("spec", "resourceGroups", 0, "flavors", 0, "resources", 1, "nominalQuota").label()) == "480"
    )


def test_a_misspelt_override_is_not_ignored_in_silence(tmp_path):
    compilation = with_kueue(tmp_path, config_template_vars={"tpu_qouta": 128})
    assert rules_of(compilation) == ["template-variable-unused"]
    assert compilation.diagnostics[0].help == 'did you mean "tpu_quota"?'
