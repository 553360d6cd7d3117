"""TPU slices."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from blueprint_compiler.diagnostics import Severity, count, did_you_mean
from blueprint_compiler.fleet import Cluster, Fleet, Module, Pool
from blueprint_compiler.hardware import Topology, nearest_topology, topology_fault

from .origins import rewritten
from .rule import Finding, rule
from .slicing import is_asked_to_slice

_POOLS = ("gke-node-pool",)
_ADD_POLICY = "add a resource-policy module to its use, with a HIGH_THROUGHPUT workload_policy and accelerator_topology"


def _valid_hosts(pool: Pool) -> int | None:
    """The hosts of one slice, unless the topology is itself a mistake."""
    sound = pool.topology and pool.machine and not topology_fault(pool.topology, pool.machine)
    return pool.hosts_per_slice if sound else None


def fixed_nodes(pool: Pool) -> int:
    """The nodes that a pool always has. Any that come from a mistake in its slice do not count."""
    nodes = pool.min_nodes or 0
    if pool.topology_setting is None or _valid_hosts(pool) == 1:
        return nodes
    return min(nodes, (_valid_hosts(pool) or 0) * (pool.copies or 0))


@rule("tpu-topology-invalid", Severity.ERROR, kinds=_POOLS)
def tpu_topology_invalid(pool: Pool, cluster: Cluster) -> Iterator[Finding]:
    """The machine type cannot form this topology.

    v5e and v6e take 1x1, 2x2, 2x4, 4x4, 4x8, 8x8, 8x16 and 16x16. v4, v5p and 7x take 2x2x1, 2x2x2, 2x2x4, 2x4x4, and
    three multiples of 4 that do not decrease. The chips must fill whole machines.
    """
    setting, machine = pool.module["placement_policy"]["tpu_topology"], pool.machine
    text, related = setting.text, [pool.machine_type.label()]
    if text is None or machine is None or is_asked_to_slice(pool, cluster):
        return
    if not machine.is_tpu:
        if machine.recognised and not (machine.device and re.fullmatch(r"\d+x\d+", text)):  # GPUs have ones like 1x72
            message = f'{text} is a TPU topology, and "{pool.id}" is of {machine.name}'
            advice = "set machine_type to a TPU's, or remove the topology"
            yield Finding(message, pool.machine_type, [setting.label()], advice, severity=Severity.WARNING)
    elif pool.topology is None:
        meant = Topology.parse(re.sub(r"\s*[xX*\u00d7]\s*", "x", text.strip()))
        sure = meant and not topology_fault(meant, machine)
        advice = f"write {meant}" if meant else "write the chips along each side, as in 4x4x4"
        fix = rewritten(setting.node, str(meant)) if sure else None
        yield Finding(f'"{text}" is not a topology', setting, help=advice, fix=fix)
    elif fault := topology_fault(pool.topology, machine):
        nearest = nearest_topology(pool.topology, machine)
        reordered = nearest and sorted(nearest.dimensions) == sorted(pool.topology.dimensions)
        advice = f"the nearest is {nearest}, with {count(nearest.chips, 'chip')}" if nearest else "choose another"
        fix = rewritten(setting.node, str(nearest)) if reordered else None
        yield Finding(f"{machine.name} cannot form {text}: {fault}", setting, related, advice, fix)


@rule("tpu-node-count-mismatch", Severity.ERROR, kinds=_POOLS)
def tpu_node_count_mismatch(pool: Pool) -> Iterator[Finding]:
    """`static_node_count` differs from the hosts of the topology. A multi-host pool is exactly one slice."""
    static, hosts = pool.module["static_node_count"], _valid_hosts(pool) or 0
    flex = pool.module["enable_flex_start"].flag
    if pool.topology_setting and hosts > 1 and static.integer not in (None, 0, hosts) and not flex:
        message = f"a {pool.topology} slice has {hosts} hosts, not {static.integer}"
        advice = "remove static_node_count, and set the number of slices with num_slices"
        yield Finding(message, static, [pool.topology_setting.label()], advice)


@rule("tpu-flex-bounds", Severity.ERROR, kinds=_POOLS)
def tpu_flex_bounds(pool: Pool) -> Iterator[Finding]:
    """A multi-host flex-start pool must autoscale from 0 to exactly the hosts of its slice."""
    module, hosts = pool.module, _valid_hosts(pool) or 0
    if not module["enable_flex_start"].flag or hosts <= 1 or module["static_node_count"].value is not None:
        return
    least, most = (
        each
        if (each := module[f"autoscaling_{end}_node_count"]).value is not None
        else module[f"autoscaling_total_{end}_nodes"]
        for end in ("min", "max")
    )
    # Left at its default, bpc's module sizes the pool by its slice.
    derived = module.spec.built_in and most.name == "autoscaling_total_max_nodes" and most.integer == 1000
    wrong = [each for each, right in ((most, hosts), (least, 0)) if each.integer not in (None, right)]
    for at in [each for each in wrong if not (each is most and derived)][:1]:
        message = f"{at.name} is {at.integer}, and a flex-start {pool.topology} slice scales from 0 to {hosts}"
        advice = f"set autoscaling_min_node_count: 0 and autoscaling_max_node_count: {hosts}"
        yield Finding(message, at, help=advice, about=[least, most])


@rule("workload-policy-fields", Severity.ERROR, kinds=("resource-policy",))
def workload_policy_fields(module: Module) -> Iterator[Finding]:
    """The fields of `workload_policy` do not go together.

    A topology and `max_topology_distance` exclude each other, and each needs the type `HIGH_THROUGHPUT`. A topology
    mode needs a topology.
    """
    policy = module["workload_policy"]
    kind, distance = policy["type"], policy["max_topology_distance"]
    shape, mode = policy["accelerator_topology"], policy["accelerator_topology_mode"]
    given = [field for field in (shape, distance, mode) if field.text]
    if distance.text and (shape.text or mode.text):
        other = shape if shape.text else mode
        message = f"max_topology_distance cannot be combined with {other.route[-1]}"
        yield Finding(message, distance, [other.label()], "remove max_topology_distance")
    elif given and kind.known and kind.value != "HIGH_THROUGHPUT":
        advice = did_you_mean(kind.text or "", ["HIGH_THROUGHPUT"], "set type: HIGH_THROUGHPUT")
        yield Finding(f"{given[0].route[-1]} needs the type HIGH_THROUGHPUT", kind, [given[0].label()], advice)
    elif mode.text and shape.value is None:
        yield Finding(
            f"the mode {mode.text} needs a topology", shape, [mode.label()], "set accelerator_topology: 4x4x4"
        )


@rule("tpu7x-needs-workload-policy", Severity.ERROR, kinds=_POOLS)
def tpu7x_needs_workload_policy(pool: Pool, cluster: Cluster, fleet: Fleet) -> Iterator[Finding]:
    """A multi-host TPU 7x slice needs a named `HIGH_THROUGHPUT` workload policy with its topology.

    Earlier generations take `placement_policy` with a `tpu_topology` instead. A pool with neither is a set of
    unconnected hosts, which is a warning if it counts slices or a policy is left unused.
    """
    module, placement, policy = pool.module, pool.module["placement_policy"], pool.policy
    if not (pool.machine and pool.machine.tpu and pool.machine.tpu.workload_policy):
        return
    if policy:
        fields = policy["workload_policy"]
        if fields["accelerator_topology"].value is None:
            message = f'"{policy.id}" is not a workload policy with a topology, which "{pool.id}" needs'
            advice = "give it a workload_policy with type: HIGH_THROUGHPUT and accelerator_topology"
            yield Finding(message, fields["accelerator_topology"], [module.label()], advice)
    elif placement["name"].value is not None:
        return
    elif (_valid_hosts(pool) or 0) > 1:
        message = f"a {pool.topology} slice of {pool.machine.name} needs a workload policy"
        yield Finding(message, placement, help=f"remove placement_policy, and {_ADD_POLICY}")
    elif pool.topology_setting is None and cluster.dynamic_slicing and not any(other.sliced for other in cluster.pools):
        message = f'"{pool.id}" has no workload policy, so there are no cubes to slice'
        yield Finding(message, placement, [cluster.dynamic_slicing.label("turned on here")], _ADD_POLICY)
    else:
        yield from (found._replace(severity=Severity.WARNING) for found in _unconnected(pool, fleet, _ADD_POLICY))


def _unconnected(pool: Pool, fleet: Fleet, advice: str) -> Iterator[Finding]:
    """A pool without a topology that counts slices, or beside a policy that no pool uses."""
    module = pool.module
    slices, shape = module["num_slices"], module["placement_policy"]["tpu_topology"]
    if shape.value is not None:
        return
    message = f'"{pool.id}" has no topology, so its hosts are not connected into slices'
    if slices.integer and module["static_node_count"].value is None:
        yield Finding(message, shape, [slices.label()], advice)
    elif idle := _idle_policy(fleet):
        yield Finding(message, shape, [idle.label("no pool uses this policy")], f'add "{idle.id}" to its use')


@lru_cache(maxsize=1)  # asked once for each pool
def _idle_policy(fleet: Fleet) -> Module | None:
    used = {pool.policy for cluster in fleet.clusters for pool in cluster.pools}
    policies = (policy for policy in fleet.of_kind("resource-policy") if policy not in used and not policy.spec.outputs)
    return next((policy for policy in policies if policy["workload_policy"]["accelerator_topology"].text), None)


@rule("tpu-topology-missing", Severity.WARNING, kinds=_POOLS)
def tpu_topology_missing(pool: Pool, fleet: Fleet) -> Iterator[Finding]:
    """A TPU pool counts slices, or a policy is left unused, yet it has no topology: its hosts are not connected."""
    tpu = pool.machine and pool.machine.tpu
    if tpu and not tpu.workload_policy and pool.module["placement_policy"]["name"].value is None:
        yield from _unconnected(pool, fleet, "set placement_policy: {type: COMPACT, tpu_topology: ...}")


@rule("single-host-with-topology", Severity.WARNING, kinds=_POOLS)
def single_host_with_topology(pool: Pool) -> Iterator[Finding]:
    """A single-host TPU pool sends GKE a topology, which GKE has refused.

    Only Cluster Toolkit's module does: bpc's leaves the placement out for one host.
    """
    placed = pool.module["placement_policy"]["type"].text
    if pool.topology_setting and placed and not pool.module.spec.built_in and _valid_hosts(pool) == 1:
        advice = "remove the policy, and set static_node_count"
        yield Finding(f"{pool.topology} is one host, which needs no topology", pool.topology_setting, help=advice)


@rule("tpu-image-unsupported", Severity.ERROR, kinds=_POOLS)
def tpu_image_unsupported(pool: Pool) -> Iterator[Finding]:
    """TPU nodes run only Container-Optimized OS."""
    image = pool.module["image_type"]
    if pool.is_tpu and (image.text or "").upper().startswith(("UBUNTU", "WINDOWS")):
        yield Finding(f"TPU nodes cannot run {image.text}", image, [pool.machine_type.label()], "use COS_CONTAINERD")
