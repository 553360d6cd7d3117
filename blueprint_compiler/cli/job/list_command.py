"""List the jobs that bpc or gcluster submitted: their size, their place in the queue, and why any is waiting.

POSITION is the order in which Kueue tries the waiting jobs of one queue, and 1 is next.
--format csv writes a trace that `bpc simulate` reads.
"""

from __future__ import annotations

import argparse
import json
import sys
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from blueprint_compiler.diagnostics import EnvironmentFailure, UsageError
from blueprint_compiler.diagnostics.text import aligned, printable
from blueprint_compiler.jobs import flag_values

from ..flags import checked
from ..terminal import say
from .cluster_flags import add_cluster_flags, open_jobs
from .gcluster_flags import add_skip_prereqs

if TYPE_CHECKING:
    from blueprint_compiler.jobs.listing import ListedJob
    from blueprint_compiler.jobs.submitted import Jobs
    from blueprint_compiler.remote.survey import Survey

EXAMPLE = "bpc job list --status Pending --team research\nbpc job list --format csv > jobs.csv"
_STATUSES = ("Pending", "Starting", "Running", "Succeeded", "Failed", "Suspended")
_FILTERS = ("status", "name_contains", "team", "priority", "queue")
_MOST_FAILURES = 30
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json", "csv"), default="text", help="default: text")
    add = parser.add_argument_group("which jobs").add_argument
    add("--status", action="append", type=str.capitalize, choices=_STATUSES, help="only in this state; repeatable")
    add("--name-contains", default="", metavar="TEXT", help="only with this in their name")
    add("--team", metavar="NAME", help="only this team's")
    add("--priority", type=str.lower, metavar="CLASS", help="only of this priority")
    add("-q", "--queue", metavar="NAME", help="only in this LocalQueue or ClusterQueue")
    add("-a", "--all", action="store_true", help="also the other JobSets, and whatever else Kueue queues")
    add = parser.add_argument_group("watching").add_argument
    add("-w", "--watch", action="store_true", help="print the list again whenever it changes, until Ctrl-C")
    add("--interval", type=checked(flag_values.duration), metavar="TIME", help="between looks (default: 5s)")
    add_cluster_flags(parser)
    add_skip_prereqs(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.watch and arguments.format == "csv":
        raise UsageError(
            "--watch does not go with --format csv", help="use --format json, which gives a line each time"
        )
    if arguments.interval is not None and not (arguments.watch and arguments.interval):
        raise UsageError("--interval needs --watch, and at least 1s")
    jobs = open_jobs(arguments)
    listed, found = _look(jobs, arguments)
    _show(listed, found, arguments)
    if arguments.watch:
        _watch(jobs, listed, arguments)
    if failure := found.failure:
        raise EnvironmentFailure(f"the list is incomplete: {failure.message}", help=failure.help)
    return 0


def _look(jobs: Jobs, arguments: argparse.Namespace) -> tuple[list[ListedJob], Survey]:
    from blueprint_compiler.jobs.listing import list_jobs, read_jobs

    found = read_jobs(jobs)
    return [job for job in list_jobs(found, datetime.now(UTC)) if _is_wanted(job, arguments)], found


def _is_wanted(job: ListedJob, arguments: argparse.Namespace) -> bool:
    return (
        (job.is_submitted or arguments.all)
        and arguments.gke_namespace in (None, job.namespace)
        and (not arguments.status or job.state.status in arguments.status)
        and arguments.name_contains in job.name
        and arguments.team in (None, job.team)
        and arguments.priority in (None, job.priority)
        and arguments.queue in (None, job.queue, job.cluster_queue)
    )


def _show(listed: list[ListedJob], found: Survey, arguments: argparse.Namespace) -> None:
    from blueprint_compiler.jobs.job_table import as_trace, job_table
    from blueprint_compiler.jobs.listing import gaps_as_data

    notes = [gap.reason for gap in found.missed.values() if not gap.failure]
    if arguments.format == "json":
        data = {"jobs": [job.as_data() for job in listed], "unread": gaps_as_data(found)}
        print(json.dumps(data, indent=None if arguments.watch else 2))
    elif arguments.format == "csv":
        trace, remarks = as_trace(listed)
        sys.stdout.write(trace)
        notes += remarks
    elif listed:
        table = job_table(listed)
        print("\n".join(line.rstrip() for line in aligned([table.columns, *table.rows])))
    sys.stdout.flush()
    for note in notes:
        say(f"note: {printable(note)}")
    if not listed and arguments.format != "json":
        say("no job matches" if any(getattr(arguments, name) for name in _FILTERS) else "there are no jobs")


def _watch(jobs: Jobs, shown: list[ListedJob], arguments: argparse.Namespace) -> None:
    """A terminal is redrawn at each look. Elsewhere, time that merely passes is no change."""

    def timeless(listed: list[ListedJob]) -> list[ListedJob]:
        return [job._replace(waited=None, ran=None) for job in listed]

    redraws, failures = arguments.format == "text" and sys.stdout.isatty(), 0
    while True:
        time.sleep(arguments.interval or 5)
        try:
            listed, found = _look(jobs, arguments)
            if found.failure:
                raise found.failure
        except EnvironmentFailure as failure:
            # A control plane that is being upgraded is away for a while. A login that has expired stays so.
            if (failures := failures + 1) > _MOST_FAILURES or getattr(failure, "code", None) in (401, 403):
                raise
            if failures == 1:
                say(f"warning: {printable(failure.message)}; trying again")
            continue
        if redraws or failures or timeless(listed) != timeless(shown):
            if arguments.format == "text":
                sys.stdout.write(_CLEAR_SCREEN if redraws else "\n")
            _show(listed, found, arguments)
        shown, failures = listed, 0
