"""YAML text to nodes. It works from the parser's events, so that limits apply before anything large is built."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from blueprint_compiler.diagnostics import Diagnostic, Edit, Source, Span, error, warning

from .nodes import Broken, Entries, Items, Node, Scalar, is_null
from .scalars import OLD_BOOLEANS, typed

MAX_DEPTH = 64
MAX_VALUES = 500_000  # with aliases expanded; a long string counts as one for each 32 characters

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"
_TAG = "tag:yaml.org,2002:"
_BINARY_TAG, _TEXT_TAG = _TAG + "binary", _TAG + "str"
_TYPED_TAGS = (_TAG + "int", _TAG + "float", _TAG + "bool")
_CURLY = "\u201c\u201d\u2018\u2019\u201e"
_INVISIBLE = "\u00a0\u2007\u202f\u3000\u200b\u2060\ufeff"  # spaces to the eye, or nothing at all, but text to YAML


class _Refusal(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        self.diagnostic = diagnostic


class _Anchored(NamedTuple):
    node: Node
    size: int
    height: int


def read_documents(source: Source, report: list[Diagnostic], *, kubernetes: bool = False) -> list[Node] | None:
    """The documents that are not empty, or None if the text is not YAML.

    With `kubernetes`, `yes` is a boolean, a null list item stays, and the later of two equal keys wins.
    """
    try:
        return _Reader(source, report, kubernetes).documents()
    except _Refusal as refusal:
        report.append(refusal.diagnostic)
    except yaml.MarkedYAMLError as failure:
        report.append(_syntax_error(source, failure))
    except (yaml.YAMLError, UnicodeError):
        offset = next((i for i, c in enumerate(source.text) if not c.isprintable() and c not in "\t\n\u00a0"), 0)
        message = f"YAML does not allow the character U+{ord(source.text[offset]):04X}"
        report.append(error("yaml-syntax", message, source.span(offset, offset + 1), help="remove it"))
    return None


class _Reader:
    def __init__(self, source: Source, report: list[Diagnostic], kubernetes: bool) -> None:
        self._source = source
        self._report = report
        self._kubernetes = kubernetes
        self._events: Iterator[Any] = iter(_Loader(source.text).get_event, None)
        self._anchors: dict[str, _Anchored] = {}
        self._size = 0
        self._deepest = 0

    def documents(self) -> list[Node]:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        return [node for _ in starts if not is_null(node := self._node(next(self._events), 0))]

    def _span(self, first: Any, last: Any) -> Span:
        start, end = first.start_mark, last.end_mark
        return Span(self._source, start.line + 1, start.column + 1, end.line + 1, end.column + 1)

    def _node(self, event: Any, depth: int) -> Node:
        if type(event) is yaml.ScalarEvent and not event.anchor:  # most nodes, which need less book-keeping
            self._grow(event, 1 + len(event.value) // 32, depth)
            if depth > self._deepest:
                self._deepest = depth
            return self._scalar(event)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        size_before, deepest_outside, self._deepest = self._size, self._deepest, depth
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            self._grow(event, 1 + len(event.value) // 32, depth)
            node = self._scalar(event)
        else:
            self._grow(event, 1, depth)
            node = self._items(event, depth) if isinstance(event, yaml.SequenceStartEvent) else self._map(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(node, self._size - size_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_outside)
        return node

    def _alias(self, event: Any, depth: int) -> Node:
        anchored = self._anchors.get(event.anchor)
        if anchored is None:
            message = f"the alias *{event.anchor} has no anchor before it"
            advice = f"define &{event.anchor} earlier in the file, or put the text in quotes"
            raise _Refusal(error("yaml-syntax", message, self._span(event, event), help=advice))
        self._deepest = max(self._deepest, depth + anchored.height)
        self._grow(event, anchored.size, self._deepest)
        return anchored.node

    def _grow(self, event: Any, size: int, depth: int) -> None:
        self._size += size
        if depth > MAX_DEPTH or self._size > MAX_VALUES:
            large = f"with its aliases expanded, the file holds more than {MAX_VALUES:,} values"
            raise _Refusal(_past_limit(_TOO_DEEP if depth > MAX_DEPTH else large, self._span(event, event)))

    def _scalar(self, event: Any) -> Node:
        text, span = event.value, self._span(event, event)
        if event.tag == _BINARY_TAG:
            return self._binary(text, span)
        if (event.style or event.tag == _TEXT_TAG) and event.tag not in _TYPED_TAGS:
            return Scalar(text, span, text)
        if self._kubernetes and text in OLD_BOOLEANS:
            return Scalar(OLD_BOOLEANS[text], span, text)
        if len(text) > 1 and text[0] in _CURLY and text[-1] in _CURLY:
            fix = Edit(span, "'" + text[1:-1].replace("'", "''") + "'") if span.line == span.end_line else None
            message = "curly quotes are not quotes to YAML, so they would be part of the value"
            self._report.append(error("smart-quotes", message, span, help="use straight quotes", fix=fix))
            return Broken(span)
        if not text.isascii() and (stray := _stray_character(text)):
            tidy = text.strip(_INVISIBLE + " ")
            sure = span.line == span.end_line and re.fullmatch(r"\w[\w./-]*", tidy)
            raise _Refusal(_invisible(stray, span, Edit(span, tidy) if sure and text[0] == tidy[0] else None))
        return Scalar(typed(text), span, text)

    def _binary(self, text: str, span: Span) -> Node:
        from base64 import b64decode

        try:
            return Scalar(b64decode(text).decode(), span, text)
        except ValueError:
            self._report.append(error("yaml-syntax", "this is not base64 of UTF-8 text", span, help="remove !!binary"))
            return Broken(span)

    def _items(self, start: Any, depth: int) -> Items:
        items = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            item = self._node(event, depth + 1)
            if is_null(item) and not self._kubernetes:
                advice = "remove it, or write $(null) to keep a null"
                self._report.append(warning("null-item-dropped", "a null list item is dropped", item.span, help=advice))
            else:
                items.append(item)
        return Items(tuple(items), self._span(start, event))

    def _map(self, start: Any, depth: int) -> Entries:
        entries: dict[str, Node] = {}
        keys: dict[str, Span] = {}
        merged: list[Node] = []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key, value = self._node(event, depth + 1), self._node(next(self._events), depth + 1)
            name = self._key(key)
            if name is None:
                continue
            if name in keys:
                self._duplicate(name, key.span, keys[name])
                if not self._kubernetes:
                    entries[name] = Broken(key.span) if isinstance(value, Scalar) else entries.get(name, value)
                    continue
            keys[name] = key.span
            if name == "<<" and not getattr(event, "style", None):
                merged += value.items if isinstance(value, Items) else [value]
            else:
                entries[name] = value
        for other in merged:
            if not isinstance(other, Entries):
                advice = "give it an alias of a map, or a list of them"
                raise _Refusal(error("yaml-syntax", "`<<` can merge only maps", keys["<<"], help=advice))
            for name, value in other.entries.items():
                if name not in entries:
                    entries[name], keys[name] = value, other.keys[name]
        return Entries(entries, self._span(start, event), keys)

    def _key(self, key: Node) -> str | None:
        if isinstance(key, Items | Entries):
            advice = "fill in the placeholder or put it in quotes; in a blueprint, a variable is written $(vars.name)"
            raise _Refusal(error("yaml-syntax", "a list or map cannot be a key", key.span, help=advice))
        if not isinstance(key, Scalar) or key.value is None:
            return None
        return key.text

    def _duplicate(self, name: str, again: Span, first: Span) -> None:
        make = warning if self._kubernetes else error
        message, related = f'the key "{name}" is given twice', [first.label("first given here")]
        self._report.append(make("duplicate-key", message, again, related=related, help="keep one of them"))


def _past_limit(message: str, span: Span) -> Diagnostic:
    return error("limit-exceeded", message, span, help="simplify it, or split the file")


def _stray_character(text: str) -> str | None:
    """An invisible character in unquoted text that stands for YAML's own spacing, or clings to a single word."""
    found = re.search(rf"(?:^-?|:)([{_INVISIBLE}])", text)
    if found is None and " " not in text:
        found = re.search(rf"([{_INVISIBLE}])(?:$|#)", text)
    return found[1] if found else None


def _invisible(character: str, span: Span, fix: Edit | None = None) -> Diagnostic:
    from unicodedata import name

    message = f"the invisible character U+{ord(character):04X} ({name(character).lower()}) is text to YAML, not spacing"
    advice = "it comes with text copied from a web page or a document: delete it, or type a space in its place"
    return error("yaml-syntax", message, span, help=advice, fix=fix)


def _suspect_lines(source: Source, spans: list[Span]) -> list[int]:
    """The lines that the parser names, and the one before each that is neither blank nor a comment."""
    lines = source.text.split("\n")
    numbers = []
    for span in spans:
        above = range(min(span.line - 1, len(lines)), 0, -1)
        numbers += [span.line, next((n for n in above if lines[n - 1].partition("#")[0].strip(" \t")), span.line)]
    return list(dict.fromkeys(numbers))


def _syntax_error(source: Source, failure: yaml.MarkedYAMLError) -> Diagnostic:
    """The parser's complaint, or the likelier cause where the lines around it show one."""
    marks = [mark for mark in (failure.problem_mark, failure.context_mark) if mark]
    spans = [Span(source, m.line + 1, m.column + 1, m.line + 1, m.column + 2) for m in marks] or [source.start()]
    if "nesting depth" in (failure.problem or ""):  # libyaml scans ahead, so it can reach its own limit first
        return _past_limit(_TOO_DEEP, spans[0])
    for number in _suspect_lines(source, spans):
        line = source.line(number)
        causes = rf"[ -]*(\t)|(<<<<<<<|=======$|>>>>>>>)|[^#]*?([{_INVISIBLE}])|(```|~~~)|[^#]*?([\u201c\u2018])"
        if found := re.match(causes, line):
            column = found.start(found.lastindex or 0) + 1
            at = Span(source, number, column, number, column + 1)
            if found[1]:
                return error("yaml-syntax", "YAML cannot be indented with tabs", at, help="indent with spaces")
            if found[2]:
                return error("yaml-syntax", "the file has a merge conflict marker", at, help="resolve the conflict")
            if found[3]:
                return _invisible(found[3], at)
            if found[4]:
                return error("yaml-syntax", "this is a Markdown code fence, not YAML", at, help="delete both fences")
            return error("smart-quotes", "curly quotes are not quotes to YAML", at, help="use straight quotes")
    advice = "check the indentation here, and put text that holds `: ` or starts with punctuation in quotes"
    if "flow" in (failure.context or ""):
        advice = "close the bracket, and put text that holds brackets or commas in quotes"
    elif "quoted" in (failure.context or ""):
        advice = "close the quote; inside double quotes, write a backslash as two"
    related = [span.label(failure.context or "") for span in spans[1:]]
    return error("yaml-syntax", f"this is not valid YAML: {failure.problem}", spans[0], related=related, help=advice)
