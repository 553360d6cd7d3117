"""Says how a setting changed, without giving away a secret."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator

from blueprint_compiler import hcl
from blueprint_compiler.blueprint import Route
from blueprint_compiler.fleet import Fleet, Setting

from .model import Change, ChangedSetting, Resource
from .outcomes import Outcome
from .terms import FRESH, PERHAPS_FRESH, canonical, readable, strings_in

_LONGEST_VALUE = 70
SECRET_NAME = re.compile(r"token|secret|passw|credential|private_key|api_?key|content", re.IGNORECASE)
SHORTEST_SECRET = 4
_STAGED = ("../.bpc/staged/", "../.ghpc/staged/")


def secrets_of(fleet: Fleet) -> set[str]:
    """The texts that go into a sensitive input or come from a sensitive output, wherever else they may turn up."""
    values = [
        value
        for module in fleet.modules.values()
        for value in (
            *(module.given.get(name) for name, each in module.interface.inputs.items() if each.sensitive),
            *(module.output(name) for name, each in module.interface.outputs.items() if each.sensitive),
        )
    ]
    return {text for text in strings_in(values) if len(text) >= SHORTEST_SECRET}


def concealed(change: Change, secrets: set[str]) -> Change:
    """A secret can also have become part of a name."""

    def conceal(text: str) -> str:
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "<sensitive>")
        return text

    resources = (Resource(kind, name and conceal(name), at and conceal(at)) for kind, name, at in change.resources)
    notes, refusals = tuple(map(conceal, change.notes)), tuple(map(conceal, change.refusals))
    return change._replace(resources=tuple(resources), notes=notes, refusals=refusals)


def causes_of(name: str, old: Outcome, new: Outcome, secrets: set[str]) -> Iterator[ChangedSetting]:
    if name not in old.module.spec.settings and name not in new.module.spec.settings:
        return  # bpc's own doing, such as the path of a Kueue configuration that it renders
    declared = [side.module.interface.inputs.get(name) for side in (old, new)]
    sensitive = any(each and each.sensitive for each in declared)
    before, after = old.setting(name).value, new.setting(name).value
    parts = [] if sensitive else list(_differing_parts(before, after, (name,)))
    for route, was, now in parts or [((name,), before, after)]:
        setting = Setting(new.module, route, None)
        if any(mark in text for text in strings_in(now) for mark in (FRESH, PERHAPS_FRESH)):
            sources = " or ".join(module.id for module in new.module.sources(name))
            change = f"follows {sources}" if sources else "changes"
        elif sensitive or SECRET_NAME.search(setting.name):
            change = "changes (not shown)"
        elif not parts:
            change = "the file changes" if hcl.is_known(after) else "is computed differently"
        elif any(secret in text for text in strings_in([was, now]) for secret in secrets):
            change = "changes (not shown)"
        else:
            shown = shown_value(was), shown_value(now)
            change = "changes" if shown[0] == shown[1] else " -> ".join(shown)
        yield ChangedSetting(setting.name, change, setting.span)


def _differing_parts(old: hcl.Value, new: hcl.Value, route: Route) -> Iterator[tuple[Route, hcl.Value, hcl.Value]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in dict.fromkeys([*new, *old]):
            yield from _differing_parts(old.get(key), new.get(key), (*route, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new) and _holds_maps(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differing_parts(*pair, (*route, index))
    elif canonical(old) != canonical(new):
        yield route, old, new


def _holds_maps(items: list[hcl.Value]) -> bool:
    return any(isinstance(item, dict) for item in items)


def shown_value(value: hcl.Value) -> str:
    """Maps are only counted, since any of their keys may name a secret."""
    if value is None:
        return "unset"
    if value is hcl.UNKNOWN:
        return "unknown"
    if isinstance(value, dict):
        return "{...}" if value else "{}"
    if isinstance(value, list):
        text = f"[{', '.join(map(shown_value, value))}]"
        short = len(text) <= _LONGEST_VALUE and not _holds_maps(value)
        return text if short else f"{len(value)} item{'s' * (len(value) != 1)}"
    if not isinstance(value, str):
        return hcl.to_string(value)
    text = posixpath.basename(value) if value.startswith(_STAGED) else readable(value)
    if "\n" in text:
        return "text"
    return json.dumps(text if len(text) <= _LONGEST_VALUE else f"...{text[3 - _LONGEST_VALUE :]}", ensure_ascii=False)
