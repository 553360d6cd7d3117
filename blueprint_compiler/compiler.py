"""The pipeline: YAML, expansion, folding, Kueue objects, rules."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from blueprint_compiler import rules
from blueprint_compiler.blueprint import Blueprint, Options, expand
from blueprint_compiler.diagnostics import Diagnostic, InputError, Severity, Source, Span, has_errors, in_order, text
from blueprint_compiler.fleet import Fleet, assemble
from blueprint_compiler.kueue import Installation, plan_installations

if TYPE_CHECKING:
    from blueprint_compiler.emit.deployment import Deployment


class Compilation(NamedTuple):
    """What bpc made of a blueprint. After an error the model is partial, and `fleet` may be missing altogether."""

    path: Path
    diagnostics: list[Diagnostic]  # sorted by position
    fleet: Fleet | None = None
    installations: tuple[Installation, ...] = ()
    fatal: tuple[Diagnostic, ...] = ()  # the errors from before the rules, past which nothing can be built

    def checked(self) -> Fleet:
        """The fleet of a blueprint that has no errors."""
        if self.fleet is None or has_errors(self.diagnostics):
            raise InputError(f"{self.path} has {text.tally(self.diagnostics)}", diagnostics=self.diagnostics)
        return self.fleet

    def deployment(self) -> Deployment:
        from blueprint_compiler.emit.deployment import Deployment

        return Deployment(self.checked(), self.installations)


def compile_blueprint(path: str | os.PathLike[str], options: Options | None = None) -> Compilation:
    """Check a blueprint and work out what it creates. Faults in it are findings, never exceptions."""
    path, options = Path(path), options or Options()
    report: list[Diagnostic] = []
    blueprint = expand(path, options, report)
    if blueprint is None:
        return Compilation(path, in_order(report), fatal=_errors(report))
    report += blueprint.variables.staging.missing()
    fleet = assemble(blueprint, report)
    installations = plan_installations(fleet, report)
    found = [] if options.validation_level == "IGNORE" else rules.check(fleet, installations, report)
    if options.validation_level == "WARNING":
        found = [_as_warning(diagnostic) for diagnostic in found]
    if options.untrusted:
        report, found = ([_confined(diagnostic, blueprint) for diagnostic in each] for each in (report, found))
    return Compilation(path, in_order([*report, *found]), fleet, installations, _errors(report))


def expand_blueprint(path: str | os.PathLike[str], options: Options | None = None) -> Compilation:
    """The first stages alone, which read no manifest and run no rule."""
    report: list[Diagnostic] = []
    blueprint = expand(Path(path), options or Options(), report)
    fleet = assemble(blueprint, report) if blueprint else None
    return Compilation(Path(path), in_order(report), fleet, fatal=_errors(report))


def _errors(report: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    return tuple(diagnostic for diagnostic in report if diagnostic.severity is Severity.ERROR)


def _as_warning(diagnostic: Diagnostic) -> Diagnostic:
    return replace(diagnostic, severity=Severity.WARNING) if diagnostic.severity is Severity.ERROR else diagnostic


def _confined(diagnostic: Diagnostic, blueprint: Blueprint) -> Diagnostic:
    """The finding with nothing in it that came from a file outside the repository."""
    given = (str(blueprint.path), str(blueprint.options.deployment_file), "--vars", "--backend-config")

    def outside(span: Span) -> bool:
        name, content = span.source
        return bool(content) and name not in given and not blueprint.variables.staging.in_repository(Path(name))

    related = tuple(label for label in diagnostic.related if not outside(label.span))
    span = diagnostic.at.span
    if not outside(span):
        return replace(diagnostic, related=related)
    message = "this file is outside the repository, so the details are withheld"
    at = span._replace(source=Source(span.source.name, "")).label()
    return Diagnostic(diagnostic.rule, diagnostic.severity, message, at, help="`bpc build` shows them")
