"""What `bpc build` chose and why, and what to type next."""

import shlex
from collections.abc import Iterator

from blueprint_compiler.compiler import Compilation
from blueprint_compiler.diagnostics import count, text
from blueprint_compiler.emit.folder import Written
from blueprint_compiler.fleet import Cluster, Pool
from blueprint_compiler.kueue import Installation


def summary(compilation: Compilation, written: Written, emit: str) -> str:
    fleet = compilation.checked()
    groups = fleet.blueprint.groups
    form = f"{count(len(groups), 'group')}, {'CDKTF' if emit == 'cdktf' else 'HCL'}"
    lines = [f"Built {written.folder} ({form})" if written.changed else f"{written.folder} is up to date ({form})"]
    for cluster in fleet.clusters:
        lines += ["", f"Cluster {cluster.name or cluster.id}", *_table(_pool_rows(cluster))]
        for installation in compilation.installations:
            if installation.cluster is cluster:
                lines += _queue(installation)
    folder = shlex.quote(str(written.folder))
    lines += ["", "Next:", f"  bpc deploy {folder}", "or, with Terraform alone:"]
    for group in groups:
        terraform = f"terraform -chdir={shlex.quote(str(written.folder / group.name))}"
        lines.append(f"  {terraform} init && {terraform} apply")
    return "\n".join(map(text.printable, lines))


def _pool_rows(cluster: Cluster) -> Iterator[list[str]]:
    for pool in cluster.pools:
        yield [pool.id, pool.machine.name if pool.machine else "unknown", str(pool.capacity or ""), _size(pool)]
    for limit in cluster.limits:
        if limit.device and limit.maximum is not None:
            yield ["(auto)", limit.resource, "auto-provisioned", f"up to {limit.maximum:,}"]


def _size(pool: Pool) -> str:
    if pool.max_nodes is None:
        return "size known at apply"
    scales = pool.min_nodes != pool.max_nodes
    parts = [(f"{pool.min_nodes} to " if scales else "") + count(pool.max_nodes, "node")]
    if pool.device and pool.max_devices is not None:
        parts.append(("up to " if scales else "") + count(pool.max_devices, "chip" if pool.is_tpu else "GPU"))
    if pool.topology:
        parts.append(f"{pool.copies} x {pool.topology}" + (", sliced on demand" if pool.sliced else ""))
    return ", ".join(parts)


def _queue(installation: Installation) -> list[str]:
    plan, configuration = installation.plan, installation.configuration
    if configuration is None:
        return []
    if plan is None:
        name = installation.configuration_file or configuration.setting.text
        return ["", f"Kueue: your configuration, {name}" + ("" if configuration.checked else ", rendered at apply")]
    lines = ["", f"Kueue: the {plan.template} template, because {plan.why}"]
    if plan.no_sub_slicing:
        lines.append(f"  Whole cubes only: {plan.no_sub_slicing}.")
    rows = []
    for flavor in plan.flavors:
        shown = [
            (name, flavor.quotas[name])
            for name in plan.resources
            if name in flavor.quotas and name != "ephemeral-storage"
        ]
        for index, (resource, quota) in enumerate(shown):
            rows.append([flavor.name if index == 0 else "", resource, str(quota.amount), quota.why])
    return lines + _table(iter(rows))


def _table(rows: Iterator[list[str]]) -> list[str]:
    cells = list(rows)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells
    ]
