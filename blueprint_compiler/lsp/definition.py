"""Where the thing under the cursor is written."""

import os
from pathlib import Path

from blueprint_compiler.files.boundary import real

from .expressions import Expression, expression_at
from .outline import Role, Word
from .subject import Place, Subject, WrittenModule


def definitions(subject: Subject, line: int, column: int) -> list[Place]:
    word = subject.outline(subject.path).at(line, column)
    if word is None:
        return []
    if expression := expression_at(word, column):
        return _of_expression(subject, expression)
    if module := subject.module_meant(word):
        return _of_module(subject, module)
    match word.route:
        case ("vars", str(name)) if word.role is Role.KEY:
            return [place for place in subject.variables.get(name, ()) if place.path != subject.path]
        case ("deployment_groups", _, "modules", _, "source") if word.role is not Role.KEY:
            code = subject.code_of(subject.module_around(word.route))
            paths = code.interface.paths if code and code.fetched else []
            return [Place(path) for path in sorted(paths, key=lambda path: path.name != "variables.tf")[:1]]
    return []


def _of_expression(subject: Subject, expression: Expression) -> list[Place]:
    if reference := expression.reference():
        first, second, *_ = (*reference.text.split("."), "")
        return (
            subject.variables.get(second, []) if first == "vars" else _of_module(subject, subject.module_named(first))
        )
    if (written := expression.staged_path()) and "${" not in written:
        return _files(subject, [subject.blueprint.parent / written])
    return _files(subject, _staged_on(subject, expression.word))


def _staged_on(subject: Subject, word: Word) -> list[Path]:
    """The files that a line stages, for when their paths are computed."""
    return [
        path
        for fleet in subject.fleets.values()
        for path, span in fleet.blueprint.variables.staging.files.values()
        if real(span.source.name) == subject.path and span.line <= word.line + 1 <= span.end_line
    ]


def _files(subject: Subject, paths: list[Path]) -> list[Place]:
    """A folder stands for the files in it."""
    found: list[Path] = []
    for path in paths:
        is_folder = os.path.isdir(path) and os.access(path, os.R_OK)
        found += [path / name for name in subject.files.names_in(path)] if is_folder else [path]
    return [Place(real(path)) for path in dict.fromkeys(found) if subject.files.is_file(path)]


def _of_module(subject: Subject, module: WrittenModule | None) -> list[Place]:
    return [Place(subject.blueprint, module.id)] if module else []
