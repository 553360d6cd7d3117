"""Keeps secrets out of text that others wrote: controllers quote whole pod templates in their errors and logs."""

import base64
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from blueprint_compiler.kube.records import records, text, texts

MARK = "[removed]"
_SHORTEST = 4  # a shorter value, such as 1, is found only beside its variable's name
_ANYWHERE = 8  # a value this long is removed even from within a word
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SENSITIVE = r"(?:token|secret|passw(?:or)?d|credential|api[-_]?key|access[-_]?key|private[-_]?key|authorization)"
_QUOTE = r"""\\*["']?"""

# Where an object's variables, command or data begin, as JSON, YAML or Go prints them. All that follows is dropped.
_DUMP = re.compile(
    rf"(?i:\b(?:env|args|command|data|stringData|annotations){_QUOTE}\s*(?::\s*(?:[\[{{&]|map\[|-\s|$)|\[))"
    rf"|EnvVar|\bValue:|\\*\"value\\*\"\s*:|^[-+\s]*value:|last-applied-configuration|-----BEGIN ",
    re.MULTILINE,
)
_SECRETS = re.compile(
    "|".join(
        (
            rf"(?P<key>(?i:{_SENSITIVE}s?){_QUOTE}\s*[=:]\s*|\b[A-Z][A-Z0-9_]+=|(?i:\bbearer)\s+)"
            r"""(?:(?i:bearer|basic)\s+)?(?:\\*"[^"]*"|'[^']*'|\S+)""",
            r"(?P<scheme>://)[^/\s@]+(?=@)",
            r"\b(?:eyJ[\w-]{8,}\.[\w.-]+|ya29\.[\w.-]+|AIza[\w-]{30,}|(?:hf|gh[pousr]|github_pat)_\w{16,}|sk-[\w-]{20,})",
            r"^[A-Za-z0-9+/]{60,}={0,2}$",
        )
    ),
    re.MULTILINE,
)


def private_values(item: object) -> Iterator[str]:
    """The value of each variable, and each command, anywhere in an object or in what kubectl last applied to it."""
    if isinstance(item, list):
        for element in item:
            yield from private_values(element)
    elif isinstance(item, dict):
        yield from (text(variable, "value") for variable in records(item, "env"))
        for word in (*texts(item, "command"), *texts(item, "args")):
            yield from [word] if " " in word else ()
            yield from re.findall(rf"(?:\b[A-Z][A-Z0-9_]+=|(?i:{_SENSITIVE})[= ])[\"']?([^\s\"']+)", word)
        if applied := text(item, _LAST_APPLIED):
            with suppress(ValueError, RecursionError):
                yield from private_values(json.loads(applied))
        for key, value in item.items():
            yield from private_values(value) if key not in ("managedFields", "status") else ()


def redacted(data: Any, values: Iterable[str], names: Collection[str]) -> Any:
    """JSON data with its strings cleaned. A value that is also one of `names`, such as its job's, stays."""
    everything = "\n".join(set(_strings(data)))
    private = {value for value in values if value not in names and value.lower() not in ("true", "false")}
    present = {form for value in private for form in _forms(value) if len(form) >= _SHORTEST and form in everything}
    patterns = [
        re.escape(form) if len(form) >= _ANYWHERE else rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])"
        for form in sorted(present, key=len, reverse=True)
    ]
    known = re.compile("|".join(patterns)) if patterns else None

    def clean(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: clean(value) for key, value in item.items()}
        if isinstance(item, list | tuple):
            return [clean(element) for element in item]
        return without_secrets(item, known) if isinstance(item, str) and item not in names else item

    return clean(data)


def without_secrets(written: str, known: re.Pattern[str] | None = None) -> str:
    """Less the `known` values, and whatever looks private, which is all there is to go by for a deleted job.

    All are looked for in the text as it was written, so that removing one cannot hide another.
    """
    spans = [found.span() for found in known.finditer(written)] if known else []
    spans += (
        (max(found.start(), found.end("key"), found.end("scheme")), found.end()) for found in _SECRETS.finditer(written)
    )
    if dump := _DUMP.search(written):
        spans.append((dump.start(), len(written)))
    kept: list[str] = []
    reached = 0
    for start, end in sorted(spans):
        if start > reached or not kept:
            kept += [written[reached:start], MARK]
        reached = max(reached, end)
    return "".join(kept) + written[reached:]


def _forms(value: str) -> set[str]:
    """As a log may spell it: in JSON once or twice, by Go's rules too, in a URL, in base64, or a line at a time."""
    plain = json.dumps(value, ensure_ascii=False)[1:-1]
    by_go = re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", plain)
    escaped = {plain, by_go, json.dumps(value)[1:-1]}
    raw = value.encode(errors="replace")
    encoded = {quote(raw, safe=""), base64.b64encode(raw).decode().rstrip("=")} if len(value) >= _ANYWHERE else set()
    lines = {line.strip() for line in value.splitlines() if len(line.strip()) >= _ANYWHERE}
    return {value, " ".join(value.split()), *escaped, *(json.dumps(each)[1:-1] for each in escaped), *encoded, *lines}


def _strings(item: object) -> Iterator[str]:
    if isinstance(item, str):
        yield item
    elif isinstance(item, dict | list | tuple):
        for element in item.values() if isinstance(item, dict) else item:
            yield from _strings(element)
