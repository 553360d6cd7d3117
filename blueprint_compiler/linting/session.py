"""One run of `bpc lint`, from paths to findings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from blueprint_compiler.blueprint import Options
from blueprint_compiler.compiler import Compilation
from blueprint_compiler.diagnostics import Diagnostic, Edit, Source, in_order
from blueprint_compiler.files.boundary import real

from .checking import LintResult, LintTask, Progress, check_all
from .claims import clashes
from .discovery import Finder, Target
from .fixes import Revision
from .recognition import is_deployment_file
from .suppression import Suppressions

_MOST_ROUNDS = 8  # one fix can uncover the next, as when a renamed key turns out to hold `yes`
_DAMAGE = ("yaml-syntax", "duplicate-key")


class Lint:
    """Making one checks the blueprints; `fix` then revises them in memory."""

    def __init__(
        self,
        paths: Sequence[Path],
        options: Options,
        *,
        changed: bool = False,
        progress: Progress | None = None,
        finder: Finder | None = None,
    ) -> None:
        self._options = options._replace(untrusted=True)
        self._paths = paths
        self._progress = progress
        self._finder = finder or Finder()
        self.targets, self._faults = self._finder.select(paths, options.deployment_files, changed=changed)
        self._faults += [] if changed else self._finder.unreadable_in(paths)
        self._reports = self._check(self.targets, {})
        self.revisions: dict[Path, Revision] = {}

    def diagnostics(self) -> list[Diagnostic]:
        return in_order([*self._faults, *_attributed(self._reports), *self._clashes(), *self._unused()])

    def unpaired(self) -> list[Path]:
        """The deployment files that were named, and went unchecked because no blueprint is paired with them."""
        read = {path for target in self.targets for path in target.identity()}
        return [path for path in self._paths if real(path) not in read and is_deployment_file(path)]

    def fix(self) -> None:
        """Make the sure edits and check again, until none is left. Nothing is written."""
        given_up: set[Path] = set()
        for _ in range(_MOST_ROUNDS):
            proposed = {}
            for path, edits in self._edits().items():
                current = self.revisions.get(path) or Revision.of(path)
                if path not in given_up and (revised := current.edited(edits)).after != current.after:
                    proposed[path] = revised
            if not proposed:
                return
            reports = self._check(self.targets, self.revisions | proposed)
            if damaged := (_damage(reports) - _damage(self._reports)).keys() & proposed.keys():
                given_up |= damaged
            else:
                self.revisions, self._reports = self.revisions | proposed, reports

    def _check(self, targets: Sequence[Target], revisions: dict[Path, Revision]) -> list[LintResult]:
        jobs = [LintTask(target, self._options, self._finder.configurations.of(target.blueprint)) for target in targets]
        drafts = {**self._finder.files.drafts, **{path: revision.after for path, revision in revisions.items()}}
        return check_all(jobs, drafts, self._progress)

    def _edits(self) -> dict[Path, list[Edit]]:
        edits: dict[Path, list[Edit]] = {}
        for report in self._reports:
            for fix in (found.fix for found in report.diagnostics if found.fix):
                edits.setdefault(real(fix.span.source.name), []).append(fix)
        return edits

    def _clashes(self) -> Iterator[Diagnostic]:
        """Between the targets, and with the other deployments of their blueprints."""
        options = self._options
        if (
            options.deployment_files
            or options.variables
            or options.backend_config
            or options.validation_level == "IGNORE"
        ):
            return  # what the command line sets is the same for all of them, and says nothing about the repository
        checked = {target.identity() for target in self.targets}
        blueprints = dict.fromkeys(target.blueprint for target in self.targets if target.layers and not target.by_name)
        others = [each for path in blueprints for each in self._finder.pairings(path) if each.identity() not in checked]
        reports = [*(self._check(others, self.revisions) if others else ()), *self._reports]
        for target, found in clashes([(report.target, report.claims) for report in reports]):
            if target.identity() in checked:
                configuration = self._finder.configurations.of(target.blueprint)
                yield from Suppressions(
                    Compilation(target.blueprint, []), target.options(options), configuration
                ).apply([found])

    def _unused(self) -> Iterator[Diagnostic]:
        configurations = self._finder.configurations
        if not any(report.comments or configurations.of(report.target.blueprint).ignores for report in self._reports):
            return
        from .unused import unused_comments, unused_ignores

        # What the command line overrides, it may override differently next time.
        options = self._options
        judge = not (options.deployment_file or options.variables or options.backend_config)
        found = list(
            unused_comments(self._reports, self._finder, lambda t: self._check(t, self.revisions), judge=judge)
        )
        found += unused_ignores(self._reports, self._finder) if judge else ()
        for diagnostic in found:
            path = Path(diagnostic.at.span.source.name)
            yield from Suppressions(Compilation(path, []), options, configurations.of(path)).apply([diagnostic])


def _damage(reports: Sequence[LintResult]) -> Counter[Path]:
    broken = (found for report in reports for found in report.diagnostics if found.rule in _DAMAGE)
    return Counter(real(found.at.span.source.name) for found in broken)


def _attributed(reports: Sequence[LintResult]) -> Iterator[Diagnostic]:
    """The findings, with those that only some of a blueprint's deployment files bring about saying which."""
    by_blueprint: dict[Path, list[LintResult]] = {}
    for report in reports:
        by_blueprint.setdefault(report.target.blueprint, []).append(report)
    for own in by_blueprint.values():
        causes: dict[tuple[object, ...], tuple[Diagnostic, list[str]]] = {}
        for target, diagnostics, *_ in own:
            for found in diagnostics:
                key = found.rule, found.severity, found.message, found.at.span
                causes.setdefault(key, (found, []))[1].append(str(target.deployment_file))
        for found, files in sorted(causes.values(), key=lambda cause: cause[0].severity != "error"):
            named = {label.span.source.name for label in (found.at, *found.related)}
            unnamed = [file for file in files if file not in named] if len(files) < len(own) else []
            labels = (Source(file, "").start().label("with this deployment file") for file in unnamed)
            yield found._replace(related=(*found.related, *labels)) if unnamed else found
