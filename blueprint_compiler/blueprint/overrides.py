"""`--vars` and `--backend-config`, split as gcluster splits them."""

import re
from collections.abc import Iterable, Iterator

from blueprint_compiler.diagnostics import Diagnostic, Source, Span, UsageError

from .model import Backend
from .nodes import Entries, Items, Node, Scalar
from .yaml_reader import read_documents

_FIELD = r'"(?P<quoted>(?:[^"]|"")*)"(?=,|\Z)|(?P<bare>[^",]*)(?=,|\Z)'


def split_record(argument: str, flag: str) -> Iterator[tuple[str, Span]]:
    """The fields of one CSV record."""
    source, position = Source(flag, argument), 0
    while argument and position <= len(argument):
        field = re.compile(_FIELD).match(argument, position)
        if field is None:
            advice = f"write name='text' for a string; a field with commas goes in double quotes: {flag} '\"a=[1,2]\"'"
            raise UsageError(f"{flag} {argument}: double quotes can only surround a whole field", help=advice)
        yield field["bare"] or (field["quoted"] or "").replace('""', '"'), source.span(*field.span())
        position = field.end() + 1


def variables(arguments: Iterable[str], report: list[Diagnostic]) -> Entries:
    """The variables of all `--vars` arguments, later ones winning."""
    nodes: dict[str, Node] = {}
    keys: dict[str, Span] = {}
    for name, text, span in _assignments(arguments, "--vars"):
        faults: list[Diagnostic] = []
        documents = read_documents(Source("--vars", text), faults)
        if documents is None:
            advice = f"a value with commas goes in double quotes with its name: --vars '\"{name}=[1,2]\"'"
            raise UsageError(f"--vars {name}={text}: {faults[-1].message}", help=advice)
        report.extend(faults)
        nodes[name], keys[name] = _placed(documents[0], span) if documents else Scalar(None, span), span
    return Entries(nodes, Source("--vars", "").start(), keys)


def backend(arguments: Iterable[str]) -> Backend | None:
    given = {name: Scalar(text, span, text) for name, text, span in _assignments(arguments, "--backend-config")}
    if not given:
        return None
    span = next(iter(given.values())).span
    return Backend(given.pop("type", Scalar("gcs", span)).value, dict(given), span)


def _assignments(arguments: Iterable[str], flag: str) -> Iterator[tuple[str, str, Span]]:
    for argument in arguments:
        for field, span in split_record(argument, flag):
            name, equals, text = field.partition("=")
            if not equals or not name.strip():
                advice = f"separate pairs with commas; a value with commas goes in double quotes: {flag} '\"a=[1,2]\"'"
                raise UsageError(f'{flag} takes name=value, not "{field}"', help=advice)
            yield name.strip(), text, span


def _placed(node: Node, span: Span) -> Node:
    """The node with all of its parts located at its field of the argument."""
    if isinstance(node, Entries):
        entries = {key: _placed(value, span) for key, value in node.entries.items()}
        return Entries(entries, span, dict.fromkeys(node.keys, span))
    if isinstance(node, Items):
        return Items(tuple(_placed(item, span) for item in node.items), span)
    return node._replace(span=span)
