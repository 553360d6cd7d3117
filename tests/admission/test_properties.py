"""For any fleet, the quotas are its capacity and the API server and Kueue's webhooks accept the objects."""

import math
from collections import Counter
from typing import NamedTuple

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.blueprints import TEMPLATE_FLAGS, Ironwood
from tests.support.cluster import CONFIGURATION_KINDS
from tests.support.kube_api import documents
from tests.support.nodes import CAPACITY, CAPACITY_LABELS, GPU, GPU_MODEL, TPU, TPU_MODEL


class Machine(NamedTuple):
    name: str
    model: str
    chips: int
    topologies: tuple[str, ...] = ()


# Written out, not read from bpc's table, so that the two can disagree.
GPUS = [
    Machine("g2-standard-24", "nvidia-l4", 2),
    Machine("g2-standard-96", "nvidia-l4", 8),
    Machine("a2-highgpu-4g", "nvidia-tesla-a100", 4),
    Machine("a2-ultragpu-2g", "nvidia-a100-80gb", 2),
    Machine("g4-standard-48", "nvidia-rtx-pro-6000", 1),
]
TPUS = [
    Machine("ct6e-standard-4t", "tpu-v6e-slice", 4, ("4x4", "4x8", "8x8")),
    Machine("ct5p-hightpu-4t", "tpu-v5p-slice", 4, ("2x2x2", "2x4x4")),
    Machine("ct5lp-hightpu-4t", "tpu-v5-lite-podslice", 4, ("4x4", "8x8")),
]
AUTO_PROVISIONED = ["nvidia-tesla-t4", "nvidia-h100-80gb"]


class Pool(NamedTuple):
    machine: Machine
    capacity: str
    copies: int
    nodes: int
    settings: dict


@st.composite
def gpu_pools(draw):
    machine, capacity = draw(st.sampled_from(GPUS)), draw(st.sampled_from(list(CAPACITY_LABELS)))
    return Pool(machine, capacity, draw(st.integers(1, 3)), draw(st.integers(1, 40)), {})


@st.composite
def tpu_pools(draw):
    machine, capacity = draw(st.sampled_from(TPUS)), draw(st.sampled_from(["reserved", "on-demand", "spot"]))
    topology = draw(st.sampled_from(machine.topologies))
    nodes = math.prod(map(int, topology.split("x"))) // machine.chips
    placement = {"placement_policy": {"type": "COMPACT", "tpu_topology": topology}}
    return Pool(machine, capacity, draw(st.integers(1, 3)), nodes, placement)


@st.composite
def fleets(draw):
    """A blueprint, and the chips that it can supply by model and way of buying."""
    blueprint, cubes = Ironwood(draw(st.sampled_from(list(TEMPLATE_FLAGS)))), draw(st.integers(1, 16))
    blueprint.settings("tpus")["num_slices"] = cubes
    chips = Counter({("tpu7x", "reserved"): 64 * cubes})
    for index, pool in enumerate(draw(st.lists(gpu_pools() | tpu_pools(), max_size=5))):
        copies = {"num_slices" if pool.machine.topologies else "num_node_pools": pool.copies}
        options = {"capacity": pool.capacity, "nodes": pool.nodes, **copies, **pool.settings}
        blueprint.add_pool(f"pool-{index}", pool.machine.name, **options)
        chips[pool.machine.model, pool.capacity] += pool.copies * pool.nodes * pool.machine.chips
    if limits := draw(st.dictionaries(st.sampled_from(AUTO_PROVISIONED), st.integers(1, 500))):
        bounds = {"cpu": 100_000, "memory": 1_000_000, **limits}
        resource_limits = [{"resource_type": name, "maximum": maximum} for name, maximum in bounds.items()]
        blueprint.settings("cluster")["cluster_autoscaling"] = {"enabled": True, "resource_limits": resource_limits}
        chips.update({(model, "auto"): maximum for model, maximum in limits.items()})
    return blueprint, chips


def chip_quotas(group, flavors, ways):
    """By model and way of buying. A model that is bought one way needs no label to say which."""
    found = Counter()
    for flavor in group["flavors"]:
        labels = flavors[flavor["name"]].get("spec", {}).get("nodeLabels", {})
        quotas = {resource["name"]: resource["nominalQuota"] for resource in flavor["resources"]}
        for device, key in ((TPU, TPU_MODEL), (GPU, GPU_MODEL)):
            if amount := int(quotas.get(device, 0)):
                found[labels[key], labels.get(CAPACITY) or ways[labels[key]]] += amount
    return found


def test_quotas_are_capacity_and_the_server_accepts_the_objects(cluster, tmp_path):
    cluster.reset()

    @settings(max_examples=30, database=None)
    @given(fleets())
    def check(fleet):
        blueprint, chips = fleet
        items = documents(blueprint.kueue(tmp_path))
        flavors = {item["metadata"]["name"]: item for item in items if item["kind"] == "ResourceFlavor"}
        (queue,) = [item for item in items if item["kind"] == "ClusterQueue"]
        (group,) = queue["spec"]["resourceGroups"]

        assert chip_quotas(group, flavors, ways=dict(chips.keys())) == chips
        assert sorted(flavor["name"] for flavor in group["flavors"]) == sorted(flavors)
        for flavor in group["flavors"]:
            assert [resource["name"] for resource in flavor["resources"]] == group["coveredResources"]
        for item in items:
            cluster.api.create(CONFIGURATION_KINDS[item["kind"]], item, dry_run=True)

    check()
