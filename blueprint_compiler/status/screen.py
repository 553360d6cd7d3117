"""The report for people, cut to fit one screen. What to look at comes last, where a terminal leaves it in view."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from blueprint_compiler.diagnostics import Severity
from blueprint_compiler.diagnostics.document import Section, Table
from blueprint_compiler.diagnostics.wording import count, listing
from blueprint_compiler.doctor.snapshot import Unread
from blueprint_compiler.jobs.job_table import shape_of, time_span
from blueprint_compiler.jobs.listing import ListedJob
from blueprint_compiler.jobs.submitted import Status

from .pools import PoolStatus, total
from .report import StatusReport

_MOST_ROWS, _MOST_LINES, _WIDEST = 5, 3, 200
_STATUS_WORDS = {Status.RUNNING: "running", Status.PENDING: "waiting"}


def sections(report: StatusReport, *, whole: bool = False) -> list[Section]:
    """With `whole`, no row is left out and no pools are counted together."""
    found = [
        _cluster(report),
        pool_section(report, whole),
        team_section(report, whole),
        _jobs(report, whole),
        _volumes(report, whole),
        _drift(report, whole),
        unread_section(report),
        next_section(report, whole),
    ]
    return [section for section in found if section]


def _number(amount: int | None) -> str:
    return "?" if amount is None else f"{amount:,}"


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]], whole: bool, most: int = _MOST_ROWS) -> Table:
    if whole or len(rows) <= most + 1:
        return Table(columns, rows)
    return Table(columns, [*rows[:most], [f"{len(rows) - most:,} more (--all)", *[""] * (len(columns) - 1)]])


def _lines(lines: Sequence[str], whole: bool) -> Sequence[str]:
    if whole or len(lines) <= _MOST_LINES + 1:
        return lines
    return [*lines[:_MOST_LINES], f"{len(lines) - _MOST_LINES:,} more (--all)"]


def _cluster(report: StatusReport) -> Section:
    about = report.identity
    place = f" in {about['location']} of project {about['project']}" if about["project"] else ""
    facts = [
        about["status"],
        about["version"] and f"GKE {about['version']}",
        about["release_channel"] and f"{about['release_channel']} channel",
    ]
    known = ", ".join(filter(None, facts))
    states = defaultdict(list)
    for each in report.controllers:
        states[each.state].append(f"{each.name} {each.version or ''}".strip())
    controllers = "; ".join(f"{listing(names)}: {state}" for state, names in states.items())
    return Section(f"Cluster {about['name']}{place}{': ' if known else ''}{known}", [controllers])


def pool_section(report: StatusReport, whole: bool) -> Section:
    chips = report.chips
    heading = "Chips: cannot tell"
    if chips.exist is not None:
        exist, healthy, in_use, idle = map(_number, chips)
        heading = f"Chips: {exist} exist, {healthy} healthy, {in_use} in use, {idle} idle"
    groups = defaultdict(list)
    for pool in sorted(report.pools, key=lambda pool: not pool.accelerator):
        groups[pool.name if whole else re.sub(r"-[0-9]+$", "", pool.name), pool.machine_type, pool.capacity].append(
            pool
        )
    columns = ("pool", "machine", "capacity", "nodes", "chips", "healthy", "in use", "idle")
    return Section(heading, table=_table(columns, [_pool_row(alike) for alike in groups.values()], whole))


def _pool_row(alike: Sequence[PoolStatus]) -> list[str]:
    first, chips = alike[0], total([pool.chips for pool in alike])
    name = first.name if len(alike) == 1 else f"{first.name} to {alike[-1].name}"
    nodes = None if first.nodes is None else sum(pool.nodes or 0 for pool in alike)
    counts = map(_number, chips) if first.accelerator or chips.exist else ["-"] * len(chips)
    return [name, first.machine_type or "-", first.capacity or "-", _number(nodes), *counts]


def team_section(report: StatusReport, whole: bool) -> Section:
    if not report.teams:
        unread = report.reading.found.is_unread("ClusterQueue")
        return Section("Quota: cannot tell" if unread else "Quota: the cluster has no ClusterQueue")
    teams = report.teams
    if not whole and len(teams) > _MOST_ROWS + 1:
        teams = sorted(teams, key=lambda team: -team.in_use - team.waiting_chips)
    rows = [
        [
            team.name,
            team.accelerator or "-",
            *map(_number, (team.quota, team.in_use, team.borrowed, team.idle, team.waiting_chips)),
        ]
        for team in teams
    ]
    columns = ("team", "accelerator", "quota", "in use", "borrowed", "idle", "waiting")
    return Section("Quota, in chips", table=_table(columns, rows, whole))


def _jobs(report: StatusReport, whole: bool) -> Section:
    if (counts := report.jobs_by_status) is None:
        return Section("Jobs: cannot tell")
    words = [f"{counts[status]:,} {word}" for status, word in _STATUS_WORDS.items()]
    words += [f"{n:,} {status.lower()}" for status, n in counts.items() if n and status not in _STATUS_WORDS]
    jobs = report.reading.jobs
    running = sorted((job for job in jobs if job.state.is_under_way), key=lambda job: -job.size.chips)
    waiting = sorted((job for job in jobs if job.state.status is Status.PENDING), key=lambda job: job.position or 0)
    columns = ("job", "status", "team", "chips", "shape", "waited", "position")
    rows = [
        row for group in (running, waiting) for row in _table(columns, [*map(_job_row, group)], whole, _MOST_LINES).rows
    ]
    scope = "" if report.reading.found.is_whole("JobSet") else " that you may see"
    return Section(f"Jobs{scope}: {', '.join(words)}", table=Table(columns, rows))


def _job_row(job: ListedJob) -> list[str]:
    waited = "-" if job.waited is None else time_span(job.waited)
    size = _number(job.size.chips), shape_of(job.size) or "-"
    return [job.name, job.state.status, job.team or "-", *size, waited, str(job.position or "-")]


def _volumes(report: StatusReport, whole: bool) -> Section | None:
    rows = [
        [each.name, each.namespace, each.phase, each.size or "-", each.storage or "-", each.source or "-"]
        for each in report.volumes
    ]
    columns = ("claim", "namespace", "status", "size", "storage", "source")
    return Section("Volumes", table=_table(columns, rows, whole, _MOST_LINES)) if rows else None


def _drift(report: StatusReport, whole: bool) -> Section | None:
    if report.drift is None:
        return None
    ranked = sorted(report.drift, key=lambda found: found.severity is Severity.NOTE)
    lines = list(dict.fromkeys(found.message for found in ranked))
    heading = "Declared, and missing or different"
    if all(found.severity is Severity.NOTE for found in ranked):
        heading += ": nothing" + (" that could be compared" if any(f.rule == "not-checked" for f in ranked) else "")
    return Section(heading, _lines(lines, whole))


def unread_section(report: StatusReport) -> Section | None:
    lines = list(_unread(report))
    return Section("Not read", lines) if lines else None


def _unread(report: StatusReport) -> Iterator[str]:
    found, gke = report.reading.found, report.reading.snapshot.gke
    forbidden = {kind: gap for kind, gap in found.missed.items() if not gap.failure}
    if hidden := [kind for kind in forbidden if kind not in found.objects]:
        yield f"you may not list: {', '.join(hidden)}"
    if in_part := [kind for kind in forbidden if kind in found.objects]:
        yield f"you may list only in namespace {report.reading.home}: {', '.join(in_part)}"
    if forbidden:
        yield "help: ask the cluster's administrator for the right to list them, or name yours with --gke-namespace"
    if failed := [kind for kind, gap in found.gaps.items() if gap.failure]:
        yield f"the request failed for: {', '.join(failed)}" if found.objects else "anything inside the cluster"
    if isinstance(gke, Unread):
        yield f"GKE's record of the cluster: {gke.reason}"


def next_section(report: StatusReport, whole: bool) -> Section:
    if not report.concerns:
        partial = report.reading.found.missed or any(each.state == "cannot tell" for each in report.controllers)
        return Section("Next: nothing needs attention" + (" in what could be read" if partial else ""))
    first, *others = report.concerns
    lines = [f"help: {first.help}"] if first.help else []
    if whole:
        lines += [f"then: {each.message}" + (f" ({each.help})" if each.help else "") for each in others]
    elif others:
        lines.append(f"{count(len(others), 'more thing')} to look at (--all)")
    message = " ".join(first.message.split())
    return Section(f"Next: {message if whole or len(message) <= _WIDEST else message[:_WIDEST] + '...'}", lines)
