"""Runs each rule on its subjects, and keeps one finding for each mistake."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from blueprint_compiler.diagnostics import Diagnostic, Label, Severity, Span
from blueprint_compiler.fleet import Fleet, Setting
from blueprint_compiler.kueue import Installation

from .origins import origins, parts, place_of_use
from .rejections import module_input_rejected
from .rule import Finding, Rule
from .topics import TOPICS, rules_of

_MAX_RELATED = 6


class _Found(NamedTuple):
    finding: Finding
    diagnostic: Diagnostic


def check(fleet: Fleet, installations: Sequence[Installation], earlier: Sequence[Diagnostic]) -> list[Diagnostic]:
    """What the rules find. `earlier` holds the findings of the stages before."""
    subjects = _subjects(fleet, installations)
    errors = [diagnostic for diagnostic in earlier if diagnostic.severity is Severity.ERROR]
    specific = [found for topic in TOPICS for rule in rules_of(topic) for found in _run(rule, subjects)]
    rejected = _unexplained(list(_run(module_input_rejected, subjects)), specific, errors)
    return _one_for_each_value(_with_rejections(specific, rejected), errors)


def _subjects(
    fleet: Fleet, installations: Sequence[Installation]
) -> dict[tuple[str, str | None], list[dict[str, Any]]]:
    """The arguments that rules may ask for, by the name of their subject and the kind of its module."""
    subjects: dict[tuple[str, str | None], list[dict[str, Any]]] = {}

    def add(name: str, kind: str | None, arguments: dict[str, Any]) -> None:
        for key in {(name, None), (name, kind)}:
            subjects.setdefault(key, []).append(arguments)

    add("fleet", None, {"fleet": fleet})
    for module in fleet.modules.values():
        add("module", module.kind, {"fleet": fleet, "module": module})
    installed: dict[object, list[Installation]] = {}
    for installation in installations:
        installed.setdefault(installation.cluster, []).append(installation)
    for cluster in fleet.clusters:
        context = {"fleet": fleet, "cluster": cluster, "installations": tuple(installed.get(cluster, ()))}
        add("cluster", cluster.module and cluster.module.kind, context)
        for pool in cluster.pools:
            add("pool", pool.module.kind, {**context, "pool": pool})
        for installation in installed.get(cluster, ()):
            add("installation", None, {**context, "installation": installation})
    return subjects


def _run(rule: Rule, subjects: dict[tuple[str, str | None], list[dict[str, Any]]]) -> Iterator[_Found]:
    for kind in rule.kinds or (None,):
        for arguments in subjects.get((rule.parameters[0], kind), ()):
            for finding in rule.check(*(arguments[name] for name in rule.parameters)):
                yield _Found(finding, _diagnostic(rule, finding))


def _diagnostic(rule: Rule, finding: Finding) -> Diagnostic:
    at = finding.at if isinstance(finding.at, Label) else finding.at.label()
    related = [*finding.related, *(place_of_use(finding.at) if isinstance(finding.at, Setting) else ())]
    severity = finding.severity or rule.severity
    return Diagnostic(rule.id, severity, finding.message, at, _distinct(related, at), finding.help, finding.fix)


def _distinct(labels: Iterable[Label], at: Label) -> tuple[Label, ...]:
    first = {at.span: at}
    for label in labels:
        first.setdefault(label.span, label)
    return tuple(first.values())[1 : 1 + _MAX_RELATED]


def _settings(finding: Finding) -> list[Setting]:
    return [*([finding.at] if isinstance(finding.at, Setting) else []), *finding.about]


def _unexplained(rejected: list[_Found], specific: list[_Found], earlier: list[Diagnostic]) -> list[_Found]:
    """The modules' complaints about settings that no other error concerns."""
    if not rejected:
        return []
    errors = [found for found in specific if found.diagnostic.severity is Severity.ERROR]
    names = {(setting.module, setting.route[:1]) for found in errors for setting in _settings(found.finding)}
    lines = {_line(diagnostic.at.span) for diagnostic in (*earlier, *(found.diagnostic for found in errors))}

    def concerned(setting: Setting) -> bool:
        written = (part for part in parts(setting) if part.explicit)
        return (setting.module, setting.route[:1]) in names or any(
            _line(span) in lines for part in written for span in origins(part)
        )

    return [found for found in rejected if not any(map(concerned, _settings(found.finding)))]


def _line(span: Span) -> tuple[str, int]:
    return span.source.name, span.line


def _with_rejections(specific: list[_Found], rejected: list[_Found]) -> list[_Found]:
    """A warning about the very value that a module rejects says it better, so it takes over as the error."""
    by_span = {found.diagnostic.at.span: found.diagnostic for found in rejected if _is_written(found.finding)}
    merged = []
    for finding, diagnostic in specific:
        rejection = by_span.get(diagnostic.at.span)
        if rejection and diagnostic.severity is Severity.WARNING and finding.explains_rejection:
            related = _distinct((*diagnostic.related, *rejection.related), diagnostic.at)
            diagnostic = replace(diagnostic, severity=Severity.ERROR, related=related)
        merged.append(_Found(finding, diagnostic))
    return [*merged, *rejected]


def _is_written(finding: Finding) -> bool:
    """Whether it points at a value, rather than at a module or a block that lacks one."""
    return isinstance(finding.at, Setting) and finding.at.node is not None


def _one_for_each_value(found: list[_Found], earlier: list[Diagnostic]) -> list[Diagnostic]:
    """The gravest finding about each written value, less those about values that are computed from a wrong one."""
    wrong = {diagnostic.at.span for diagnostic in earlier}
    rank = list(Severity)
    kept: dict[Span, _Found] = {}
    others = []
    for finding, diagnostic in sorted(found, key=lambda each: rank.index(each.diagnostic.severity)):
        span = diagnostic.at.span
        if not _is_written(finding):
            others.append(diagnostic)
        elif span not in wrong:
            speaker = kept.setdefault(span, _Found(finding, diagnostic))
            if speaker.diagnostic is not diagnostic and speaker.diagnostic.rule == diagnostic.rule:
                assert isinstance(finding.at, Setting)
                related = _distinct((*speaker.diagnostic.related, *place_of_use(finding.at)), diagnostic.at)
                kept[span] = speaker._replace(diagnostic=replace(speaker.diagnostic, related=related))
    wrong |= {span for span, each in kept.items() if each.diagnostic.severity is Severity.ERROR}
    for finding, diagnostic in kept.values():
        assert isinstance(finding.at, Setting)
        if wrong.isdisjoint(origins(finding.at)[1:]):
            others.append(diagnostic)
    return others
