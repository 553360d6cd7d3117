"""`yamlencode` and `yamldecode`. Terraform's YAML library is a port of libyaml, so its layout is libyaml's."""

import re
from collections.abc import Iterator
from typing import Any, Final

import yaml

from blueprint_compiler.hcl.errors import EvaluationError
from blueprint_compiler.hcl.functions.signature import function, nullable, text
from blueprint_compiler.hcl.limits import check_depth
from blueprint_compiler.hcl.numbers import check_digits, normalize, parse_number
from blueprint_compiler.hcl.scope import Evaluation
from blueprint_compiler.hcl.values import UNKNOWN, Value, excerpt, to_string

_STEPS_PER_EVENT = 8
_WORDS: Final[dict[str, Value]] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), None),
}
_DATE: Final = re.compile(r"[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:$|[Tt ][0-9])|[-+]?\.(?i:inf|nan)$")
_RADIX: Final = re.compile(r"0x[0-9a-fA-F]+|0o[0-7]+")


@function("yamlencode", nullable, in_context=True)
def encode_yaml(run: Evaluation, value: Value) -> Value:
    if not yaml.__with_libyaml__:
        return UNKNOWN  # PyYAML's own emitter folds long lines differently
    events = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    for event in _events(value):
        run.spend(_STEPS_PER_EVENT)
        events.append(event)
    events += [yaml.DocumentEndEvent(explicit=True), yaml.StreamEndEvent()]
    try:
        document: str = yaml.emit(events, Dumper=yaml.CSafeDumper, allow_unicode=True)
    except UnicodeError:
        raise EvaluationError("the text is not valid Unicode") from None
    # Terraform marks the end only of a document that is one plain scalar.
    return document.removesuffix("...\n") if isinstance(value, (str, list, dict)) else document


def _events(value: Value) -> Iterator[Any]:
    if isinstance(value, dict):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for key in sorted(value):
            yield from _events(key)
            yield from _events(value[key])
        yield yaml.MappingEndEvent()
    elif isinstance(value, list):
        yield yaml.SequenceStartEvent(None, None, True, flow_style=False)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, str):
        yield yaml.ScalarEvent(None, None, (True, True), value, style="|" if "\n" in value else '"')
    else:
        yield yaml.ScalarEvent(None, None, (True, True), "null" if value is None else to_string(value))


@function("yamldecode", text, in_context=True)
def decode_yaml(run: Evaluation, source: str) -> Value:
    try:
        return _Reader(source, run).document()
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise EvaluationError(f"the text is not valid YAML{line}: {error.problem}") from None
    except (yaml.YAMLError, UnicodeError):
        raise EvaluationError("the text holds a character that YAML does not allow") from None


class _Reader:
    """Builds values from parser events, so that it can stop at a limit and type scalars as Terraform does."""

    def __init__(self, source: str, run: Evaluation) -> None:
        self.events = yaml.parse(source, Loader=yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)
        self.anchors: dict[str, Value] = {}
        self.run = run

    def document(self) -> Value:
        next(self.events)
        if isinstance(next(self.events), yaml.StreamEndEvent):
            raise EvaluationError("the text holds no YAML document")
        value = self._node(next(self.events), 0)
        next(self.events)
        if not isinstance(next(self.events), yaml.StreamEndEvent):
            raise EvaluationError("yamldecode reads one document, and the text holds several")
        return value

    def _node(self, event: Any, depth: int) -> Value:
        check_depth(depth)
        self.run.spend(_STEPS_PER_EVENT)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise EvaluationError(f"the YAML has no anchor {excerpt(str(event.anchor))} for its alias")
            self.run.admit(self.anchors[event.anchor])
            return self.anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(item, depth + 1) for item in self._children()]
        else:
            value = self._mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> Value:
        result = {}
        known = True
        for event in self._children():
            key, value = self._node(event, depth), self._node(next(self.events), depth)
            if key == "<<" and not getattr(event, "style", None):
                if isinstance(value, dict):
                    result.update(value)
                else:
                    known = False  # Terraform's releases differ on merging a list of maps
            elif key is UNKNOWN:
                known = False
            elif key is None or isinstance(key, (list, dict)):
                raise EvaluationError("a key in the YAML is not a string")
            else:
                result[to_string(key)] = value
        return result if known else UNKNOWN


def _scalar(event: yaml.ScalarEvent) -> Value:
    source = event.value
    if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
        return UNKNOWN
    if event.style or event.tag:
        return source
    if source in _WORDS:
        return _WORDS[source]
    if _DATE.match(source):
        return UNKNOWN  # Terraform rewrites timestamps, and has infinite numbers
    if _RADIX.fullmatch(source):
        check_digits(len(source))
        return normalize(int(source, 0))
    number = parse_number(source)
    return source if number is None else number
