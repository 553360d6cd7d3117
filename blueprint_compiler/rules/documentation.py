"""What each rule id means, and examples of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from inspect import cleandoc
from pathlib import Path
from typing import NamedTuple

from blueprint_compiler.diagnostics import Severity

from .topics import TOPICS, rules_of

_HERE = Path(__file__).parent


class Entry(NamedTuple):
    id: str
    severity: Severity
    text: str  # Markdown, whose first sentence can stand alone
    topic: str

    @property
    def summary(self) -> str:
        return re.split(r"(?<=\.) (?=[A-Z`])", " ".join(self.text.split("\n\n")[0].split()))[0]


class Example(NamedTuple):
    """A change to a clean blueprint. `examples/README.md` describes the notation."""

    rule: str
    fails: bool
    options: str
    text: str


@cache
def entries() -> dict[str, Entry]:
    found = list(_of_earlier_stages())
    for topic in ("rejections", *TOPICS):
        title = (import_module(f"{__package__}.{topic}").__doc__ or topic).partition("\n")[0].rstrip(".")
        found += (Entry(rule.id, rule.severity, cleandoc(rule.check.__doc__ or ""), title) for rule in rules_of(topic))
    return {entry.id: entry for entry in found}


def _of_earlier_stages() -> Iterator[Entry]:
    """The ids that loading, expansion, building and `bpc lint` itself report, which have no function of their own."""
    for section in re.split(r"^# ", (_HERE / "stages.md").read_text(encoding="utf-8"), flags=re.M)[1:]:
        for id, severity, text in re.findall(r"^## (\S+) \((\w+)\)\n(.*?)(?=^## |\Z)", section, re.M | re.S):
            yield Entry(id, Severity(severity), text.strip(), section.partition("\n")[0])


@cache
def examples() -> list[Example]:
    return [example for path in sorted(_HERE.glob("examples/*.txt")) for example in read_examples(path)]


def read_examples(path: Path) -> Iterator[Example]:
    for section in re.split(r"^=== ", path.read_text(encoding="utf-8"), flags=re.M)[1:]:
        for verdict, options, text in re.findall(
            r"^--- (fails|passes)(.*?)\n(.*?)(?=^--- \w|\Z)", section, re.M | re.S
        ):
            yield Example(section.partition("\n")[0].strip(), verdict == "fails", options.strip(), text.strip("\n"))
