"""Keeps what goes into a sensitive input out of findings: out of their words, and out of the lines that they quote."""

import os
import re
from collections.abc import Iterable, Iterator

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import Diagnostic, Label, Source, Span

from .model import Blueprint
from .nodes import Entries, Formula, Node, Scalar, leaves, names_read

_SHORTEST = 4  # a shorter text would be found in words that have nothing to do with it
_RECOGNISABLE = 16  # a message may cut a value short, so this much of its start counts as the value
_PUBLIC_VARIABLES = ("deployment_name", "project_id", "region", "zone", "labels")
_QUOTES = "\"'\u2018\u2019\u201c\u201d"
_SUPPRESSION_OR_CHARACTER = r"(#\s*bpc:\s*ignore\s*\[[-a-z0-9, ]*\])|\S"


def without_secrets(diagnostics: list[Diagnostic], blueprint: Blueprint) -> list[Diagnostic]:
    nodes = _secret_nodes(blueprint) if diagnostics else []
    if not nodes:
        return diagnostics
    secrets = _secrets(nodes, blueprint)
    masked: dict[Source, Source] = {}

    def label(shown: Label) -> Label:
        source = shown.span.source
        if source not in masked:
            masked[source] = _masked(source, [node for node in nodes if node.span.source.name == source.name])
        return Label(shown.span._replace(source=masked[source]), _concealed(shown.text, secrets))

    return [
        each._replace(
            message=_concealed(each.message, secrets),
            at=label(each.at),
            related=tuple(map(label, each.related)),
            help=each.help and _concealed(each.help, secrets),
            fix=each.fix if each.fix and _concealed(each.fix.replacement, secrets) == each.fix.replacement else None,
        )
        for each in diagnostics
    ]


def gives_away_a_secret(text: str, blueprint: Blueprint) -> bool:
    return _concealed(text, _secrets(_secret_nodes(blueprint), blueprint)) != text


def _secrets(nodes: list[Node], blueprint: Blueprint) -> list[str]:
    """The texts to conceal, the longest first."""
    public = {"true", "false", "null", *_texts([blueprint.variables.values.get(name) for name in _PUBLIC_VARIABLES])}
    found = {line.strip() for node in nodes for text in _texts_of(node, blueprint) for line in text.split("\n")}
    return sorted((text for text in found - public if len(text) >= _SHORTEST), key=lambda text: (-len(text), text))


def _secret_nodes(blueprint: Blueprint) -> list[Node]:
    """The settings of sensitive inputs, and the variables that they read."""
    nodes = []
    for module in blueprint.modules.values():
        inputs = module.interface.inputs
        for name, node in (module.settings | module.written_settings).items():
            # A setting that a secret's module lacks may well be its data, misspelt.
            if inputs[name].sensitive if name in inputs else module.source.endswith("/kubernetes-secret"):
                nodes.append(node)
    seen = set(_PUBLIC_VARIABLES)
    for node in nodes:
        for name in names_read(node, "var"):
            if name not in seen and name in blueprint.variables.nodes:
                seen.add(name)
                nodes.append(blueprint.variables.nodes[name])
    return nodes


def _texts_of(node: Node, blueprint: Blueprint) -> Iterator[str]:
    for leaf in leaves(node):
        if isinstance(leaf, Formula):
            yield from _texts([blueprint.value(leaf)])
        elif isinstance(leaf, Scalar):
            yield from (leaf.text, leaf.text.strip(_QUOTES))
        elif (span := leaf.span).line == span.end_line:
            yield span.source.line(span.line)[span.column - 1 : span.end_column - 1].strip(_QUOTES)


def _texts(values: Iterable[hcl.Value]) -> Iterator[str]:
    for value in values:
        if isinstance(value, dict | list):
            yield from _texts(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str):
            yield value


def _concealed(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        if secret[:_RECOGNISABLE] not in text:
            continue
        starts = [found.start() for found in re.finditer(rf"(?<![A-Za-z]){re.escape(secret[:_RECOGNISABLE])}", text)]
        for start in reversed(starts):
            length = len(os.path.commonprefix([secret, text[start:]]))  # noqa: RUF071 (these are no paths)
            text = f"{text[:start]}(sensitive){text[start + length :]}"
    return text


def _masked(source: Source, nodes: list[Node]) -> Source:
    """A copy of the file with asterisks where the nodes stand. Everything keeps its line and column."""
    original = source.text.split("\n")
    lines = original.copy()
    for node in nodes:
        for index, part in _parts(node.span, original):
            stars = re.sub(_SUPPRESSION_OR_CHARACTER, lambda found: found[1] or "*", original[index][part])
            lines[index] = lines[index][: part.start] + stars + lines[index][part.stop :]
        for span in _harmless(node):
            for index, part in _parts(span, original):
                lines[index] = lines[index][: part.start] + original[index][part] + lines[index][part.stop :]
    return source._replace(text="\n".join(lines))


def _harmless(node: Node) -> Iterator[Span]:
    """The keys of a map, and the expressions that hold no text of their own."""
    if isinstance(node, Entries):
        for key, value in node.entries.items():
            # A key with no value may be a whole entry that lacks the space after its colon.
            if key in node.keys and not (isinstance(value, Scalar) and value.value is None):
                yield node.keys[key]
            yield from _harmless(value)
    elif isinstance(node, Formula) and not any(isinstance(each, hcl.Literal) for each in hcl.walk(node.expression)):
        yield node.span


def _parts(span: Span, lines: list[str]) -> Iterator[tuple[int, slice]]:
    """The index of each line that a span touches, with the part of it that the span covers."""
    for number in range(span.line, min(span.end_line, len(lines)) + 1):
        start = span.column - 1 if number == span.line else 0
        yield number - 1, slice(start, span.end_column - 1 if number == span.end_line else len(lines[number - 1]))
