"""A list of jobs as a table for people, and as a trace for `bpc simulate`."""

import csv
import io
import re
import statistics
from collections.abc import Sequence
from datetime import timedelta

from blueprint_compiler.diagnostics.document import Table
from blueprint_compiler.diagnostics.text import printable
from blueprint_compiler.diagnostics.wording import count, duration, some

from .listing import ListedJob, timestamp
from .sizes import Size

_COLUMNS = ("NAME", "STATUS", "CREATION_TIME", "COMPLETION_TIME", "NAMESPACE")
_COLUMNS_OF_QUEUEING = ("CHIPS", "SHAPE", "TEAM", "PRIORITY", "WAITED", "POSITION")
_TRACE = ("name", "submit", "duration", "compute_type", "topology", "num_slices", "priority", "team", "num_nodes")
_AN_HOUR = 3600


def job_table(jobs: Sequence[ListedJob]) -> Table:
    return Table((*_COLUMNS, *_COLUMNS_OF_QUEUEING, "REASON"), [_row(job) for job in jobs])


def _row(job: ListedJob) -> list[str]:
    cells = (
        job.name,
        job.state.status,
        timestamp(job.created),
        job.state.finished_at and timestamp(job.state.finished_at),
        job.namespace,
        job.size.chips,
        shape_of(job.size),
        job.team,
        job.priority,
        None if job.waited is None else time_span(job.waited),
        job.position,
    )
    return [*("-" if cell is None else str(cell) for cell in cells), " ".join(job.state.reason.split())]


def shape_of(size: Size) -> str | None:
    """`4x4x8`, or `2*4x4x8` for two slices. Without TPUs, the number of nodes and their type."""
    name, times = size.topology or size.compute_type, size.slices * (size.nodes or 1)
    return name and (f"{times}*{name}" if times > 1 else name)


def time_span(seconds: int) -> str:
    """As one word, so that a row splits at its spaces."""
    return duration(timedelta(seconds=seconds)).replace(" ", "")


def as_trace(jobs: Sequence[ListedJob]) -> tuple[str, list[str]]:
    """The CSV, and notes on what in it was not measured."""
    usable = [job for job in jobs if job.size.compute_type]
    measured = [job.ran for job in usable if job.ran and job.state.is_final]
    usual = int(statistics.median(measured)) if measured else _AN_HOUR
    lengths = [_length(job, usual) for job in usable]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow((*_TRACE, "status", "duration_is"))
    for job, (seconds, basis) in zip(usable, lengths, strict=True):
        size = job.size
        ask = (size.compute_type, size.topology, size.slices, job.priority, job.team, size.nodes)
        writer.writerow(map(_cell, (job.name, timestamp(job.created), seconds, *ask, job.state.status, basis)))
    bases, notes = [basis for _, basis in lengths], []
    if running := bases.count("so far"):
        notes.append(f"the duration of {count(running, 'unfinished job')} is the time so far")
    if assumed := bases.count("assumed"):
        notes.append(
            f"the duration of {count(assumed, 'job')} with no known run is assumed: "
            f"the job's time limit, or else {time_span(usual)}"
        )
    if left_out := [job.name for job in jobs if not job.size.compute_type]:
        notes.append(f"left out, for want of a machine type or an accelerator: {some(left_out)}")
    return out.getvalue(), notes


def _length(job: ListedJob, usual: int) -> tuple[int, str]:
    if job.ran is None or not (job.ran or job.state.is_final or job.state.is_under_way):
        return job.max_run_seconds or usual, "assumed"
    return max(job.ran, 1), "measured" if job.state.is_final else "so far"


def _cell(value: object) -> str:
    """A spreadsheet takes = + - or @ as the start of a formula, and in some countries a semicolon ends a cell."""
    return re.sub(r"""(^|;)(?=[\s"]*[=+\-@])""", r"\1'", printable("" if value is None else str(value)))
