"""Checks targets: a few in this process, and many on every core."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import Options
from blueprint_compiler.compiler import Compilation, compile_from
from blueprint_compiler.diagnostics import Diagnostic, EnvironmentFailure, Source
from blueprint_compiler.files.reading import Files

from .claims import Claim, claims_of
from .comments import Comment, comments_in
from .configuration import Configuration
from .dependencies import files_checked
from .discovery import Target
from .fixes import can_make
from .recognition import rough_text
from .suppression import Place, Suppressions

Progress = Callable[[int, int], None]  # told how many targets are done, and of how many

_BATCH = 8
_FEWEST_BATCHES_TO_SHARE = 3  # below this, starting processes costs more than it saves


class LintTask(NamedTuple):
    target: Target
    options: Options
    configuration: Configuration


class LintResult(NamedTuple):
    target: Target
    diagnostics: list[Diagnostic]
    comments: list[Comment]  # the suppressions in the files that it read
    used: set[Place]  # the suppressions that hid something
    thorough: bool  # no unknown value and no fatal error kept a rule from speaking
    claims: list[Claim]


def check_all(
    tasks: Sequence[LintTask], drafts: Mapping[Path, bytes], progress: Progress | None = None
) -> list[LintResult]:
    """A result for each task, in order. `drafts` stand in for the files of those paths."""
    reports: list[LintResult] = []
    for batch in _batches(tasks, drafts):
        reports += batch
        if progress:
            progress(len(reports), len(tasks))
    return reports


def _batches(tasks: Sequence[LintTask], drafts: Mapping[Path, bytes]) -> Iterator[list[LintResult]]:
    # The first task runs here, so that forked workers inherit the modules and templates that it has parsed.
    yield _check_batch(tasks[:1], drafts)
    batches = [tasks[start : start + _BATCH] for start in range(1, len(tasks), _BATCH)]
    can_fork = threading.current_thread() is threading.main_thread()  # else a child could inherit a held lock
    if len(batches) >= _FEWEST_BATCHES_TO_SHARE and _cores() > 1 and can_fork and not tasks[0].options.fetch:
        yield from _shared_out(batches, drafts)
    else:
        yield from (_check_batch(batch, drafts) for batch in batches)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _shared_out(batches: list[Sequence[LintTask]], drafts: Mapping[Path, bytes]) -> Iterator[list[LintResult]]:
    import multiprocessing
    import signal
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from itertools import repeat

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    try:
        workers = min(_cores(), len(batches), 32)
        pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    except (OSError, NotImplementedError):  # some sandboxes have no semaphores
        yield from (_check_batch(batch, drafts) for batch in batches)
        return
    try:
        yield from pool.map(_check_batch, batches, repeat(drafts))
    except BrokenProcessPool as failure:
        advice = "it may have run out of memory; lint fewer blueprints at a time"
        raise EnvironmentFailure("a process that was checking blueprints was killed", help=advice) from failure
    finally:
        pool.shutdown(cancel_futures=True)


def _check_batch(tasks: Sequence[LintTask], drafts: Mapping[Path, bytes]) -> list[LintResult]:
    return [_check(*task, Files(drafts)) for task in tasks]


def _check(target: Target, base: Options, configuration: Configuration, files: Files) -> LintResult:
    options = target.options(base)
    compilation = compile_from(files, target.blueprint, options)
    found = compilation.diagnostics
    if target.by_name:  # a blank there is a field yet to be filled in, even where the blueprint has a default
        form = str(target.deployment_file)
        found = [each for each in found if (each.rule, each.at.span.source.name) != ("blank-variable", form)]
    suppressions = Suppressions(compilation, options, configuration)
    kept = suppressions.apply(found) + suppressions.policy_findings()
    sources = (Source(str(path), rough_text(path, files)) for path in files_checked(compilation))
    comments = [comment for source in sources for comment in comments_in(source)]
    matters = bool(comments or configuration.ignores)
    thorough = matters and _all_known(compilation, options) and not any(map(suppressions.is_fatal, kept))
    kept = [
        each._replace(fix=None) if each.fix and not can_make(each.fix, target.blueprint, files) else each
        for each in kept
    ]
    return LintResult(
        target,
        kept,
        comments,
        suppressions.used,
        thorough,
        list(claims_of(compilation.fleet)) if compilation.fleet else [],
    )


def _all_known(compilation: Compilation, options: Options) -> bool:
    if compilation.fleet is None or options.validation_level == "IGNORE" or options.skipped_validators:
        return False
    blueprint = compilation.fleet.blueprint
    return all(map(hcl.is_known, blueprint.variables.values.values())) and all(
        module.code and module.code.fetched and not module.unknown for module in blueprint.modules.values()
    )
