"""One resource's entry in what `terraform show -json` prints of a plan."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics.wording import dotted
from blueprint_compiler.kube.records import Record, field, text, texts

from .causes import SECRET_NAME, shown_value
from .model import Action, ChangedSetting, Resource
from .planned import Argument, Planned
from .provider import is_within, resource_type, unindexed
from .terms import Term, strings_in

# Of other types, a provider may copy a secret into an attribute that it does not mark.
_QUOTABLE = {"helm_release": ("version", "name", "namespace", "timeout", "wait")}
_SIDES = ("before", "after")


def module_of(address: str) -> str:
    """The blueprint's id for the module that holds a resource. A resource outside all modules stands for itself."""
    found = re.match(r"module\.([^.\[]+)", address)
    return found[1] if found else address


def is_marked(mask: Any) -> bool:
    """Whether any part of a value is marked in a mask, such as that of its sensitive parts."""
    parts = mask.values() if isinstance(mask, dict) else mask if isinstance(mask, list) else ()
    return mask is True or any(map(is_marked, parts))


class Entry:
    """An item of `resource_changes` or `resource_drift`. Its values go by path, as in `Planned`."""

    def __init__(self, item: Record) -> None:
        self.address = text(item, "address")
        self.module = module_of(self.address)
        self.type_name = text(item, "type")
        self.facts = resource_type(self.type_name)
        self.reason = text(item, "action_reason")
        self.steps = texts(item, "change", "actions")
        self.change: Record = item.get("change") or {}
        self.before, self.after = (dict(_flattened(self.change.get(side) or {})) for side in _SIDES)
        self._sensitive = {path for side in _SIDES for path in _marked(self.change.get(f"{side}_sensitive"))}
        self._unknown = set(_marked(self.change.get("after_unknown")))
        for path in self._unknown:
            self.after[path] = hcl.UNKNOWN

    @property
    def action(self) -> Action | None:
        """None where nothing that is deployed changes."""
        if "delete" in self.steps:
            return Action.REPLACE if "create" in self.steps else Action.DESTROY
        if "create" in self.steps:
            return Action.CREATE
        if "update" in self.steps:
            return Action.UPDATE
        return None if set(self.steps) <= {"no-op", "read", "forget"} else Action.UNKNOWN

    @property
    def resource(self) -> Resource:
        name = (self.before or self.after).get(self.facts.named_by or "name")
        is_shown = isinstance(name, str) and not self.is_sensitive(self.facts.named_by or "name")
        return Resource(self.facts.noun or self.type_name, name if is_shown else None, self.address)

    def is_sensitive(self, path: str) -> bool:
        return any(not marked or is_within(path, marked) or is_within(marked, path) for marked in self._sensitive)

    def is_unknown(self, path: str) -> bool:
        return any(is_within(path, unknown) for unknown in self._unknown)

    def secrets(self) -> Iterator[str]:
        for side in _SIDES:
            yield from _marked_texts(self.change.get(side), self.change.get(f"{side}_sensitive"))

    def differing(self) -> list[str]:
        """The paths that change. The providers cannot tell anything empty from unset, and compute much afresh."""
        found = []
        for path in dict.fromkeys([*self.after, *self.before]):
            old, new = self.before.get(path), self.after.get(path)
            if self.is_unknown(path):
                found += [path] if new is hcl.UNKNOWN and self._is_argument(path) else []
            elif (old or None) != (new or None):
                found.append(path)
        return found

    def forcing(self) -> list[str]:
        """The paths for whose sake it is replaced."""
        paths = [dotted(steps) for steps in self.change.get("replace_paths") or ()]
        inner = [each for each in self.differing() if any(is_within(each, path) for path in paths)]
        return inner or paths

    def causes(self, paths: list[str]) -> Iterator[ChangedSetting]:
        """A block is left out where its arguments say more."""
        for path in paths:
            if any(other != path and is_within(other, path) for other in paths):
                continue
            shown = shown_value(self.before.get(path)), shown_value(self.after.get(path))
            if self.is_sensitive(path) or SECRET_NAME.search(path) or not self._is_quotable(path):
                change = "changes (not shown)"
            else:
                change = "changes" if shown[0] == shown[1] else " -> ".join(shown)
            yield ChangedSetting(self._spelling(path), change)

    def planned(self, values: dict[str, Any]) -> Planned:
        """`before` or `after`, as the comparison of two blueprints holds a resource."""
        arguments = {path: Argument(Term(value)) for path, value in values.items()}
        return Planned(self.address, self.type_name, arguments, (), lambda codes: [])

    def _is_argument(self, path: str) -> bool:
        return self.facts.action_for(unindexed(path)) is not Action.UNKNOWN

    def _is_quotable(self, path: str) -> bool:
        if self.type_name.startswith("google_") and self.facts.named_by:
            return self._is_argument(path)
        return path in _QUOTABLE.get(self.type_name, ())

    def _spelling(self, path: str) -> str:
        """Without the index of a block that occurs once."""

        def index(found: re.Match[str]) -> str:
            block = path[: found.start()]
            return found[0] if any(f"{block}[1]" in key for key in (*self.before, *self.after)) else ""

        return re.sub(r"\[0\]", index, path)


def _flattened(values: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, list) and value and all(isinstance(block, dict) for block in value):
            yield prefix + name, len(value)
            for index, block in enumerate(value):
                yield from _flattened(block, f"{prefix}{name}[{index}].")
        else:
            yield prefix + name, _exact(value)


def _exact(value: Any) -> Any:
    """bpc's values have fractions where JSON has floats."""
    if isinstance(value, dict):
        return {key: _exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_exact(item) for item in value]
    return Fraction(str(value)) if isinstance(value, float) else value


def _marked(mask: Any, prefix: str = "") -> Iterator[str]:
    """The paths that a mask marks. One part of a map or of a plain list marks the whole."""
    if mask is True:
        yield prefix.removesuffix(".")
    for name, part in mask.items() if isinstance(mask, dict) else ():
        if isinstance(part, list) and all(isinstance(block, dict) for block in part):
            for index, block in enumerate(part):
                yield from _marked(block, f"{prefix}{name}[{index}].")
        elif is_marked(part):
            yield prefix + name


def _marked_texts(value: Any, mask: Any) -> Iterator[str]:
    if mask is True:
        yield from strings_in(value)
    elif isinstance(mask, dict | list):
        for key, part in mask.items() if isinstance(mask, dict) else enumerate(mask):
            yield from _marked_texts(field(value, key), part)
