"""Compares the arguments that bpc's module would send with the attributes that the state has."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.changes.model import Action
from blueprint_compiler.changes.planned import Planned
from blueprint_compiler.changes.provider import is_within, judge, resource_type, unindexed
from blueprint_compiler.changes.terms import Term, computed, is_stand_in

from .matching import Pairing

_plain_path = cache(unindexed)
_BY_GOOGLE = "goog-"  # labels that Google adds, which the provider leaves alone
# Blocks that Google reports although nobody asked for them, and that the provider then leaves as they are.
_FILLED_IN = (
    "node_config.kubelet_config",
    "node_config.gcfs_config",
    "authenticator_groups_config",
    "cluster_autoscaling.auto_provisioning_defaults",
    "soft_delete_policy",
)
_MEANS_UNSET = {"priority": 1000, "cluster_autoscaling.autoscaling_profile": "BALANCED"}


class Difference(NamedTuple):
    path: str  # without indexes: node_config.labels
    key: str | None  # within a map
    running: Any
    wanted: hcl.Value
    replaces: bool = False


def suffixes_of(pairings: list[Pairing]) -> dict[str, str]:
    """The random suffixes that are carried over, by the text that stands for each in a planned name."""
    return {
        computed(each.planned.address): str(each.running.attributes.get("hex"))
        for each in pairings
        if each.planned and each.running.type == "random_id"
    }


def filled(value: Any, suffixes: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: filled(item, suffixes) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, suffixes) for item in value]
    for stand_in, suffix in suffixes.items() if isinstance(value, str) else ():
        value = value.replace(stand_in, suffix)
    return value


class Comparer:
    """The pools of a module are alike but for their names, so each is compared only where it differs from the last."""

    def __init__(self, suffixes: Mapping[str, str]) -> None:
        self._suffixes = suffixes
        self._last: dict[tuple[str, str], tuple[object, list[Difference]]] = {}

    def differences(self, planned: Planned, attributes: dict[str, Any]) -> list[Difference]:
        by_attribute: dict[str, dict[str, hcl.Value]] = {}
        for path, argument in planned.arguments.items():
            by_attribute.setdefault(_first_step(path), {})[path] = argument.term.value
        found: list[Difference] = []
        for name, wanted in by_attribute.items():
            key, given = (planned.type_name, name), (wanted, attributes.get(name), planned.ignored)
            if key not in self._last or self._last[key][0] != given:
                self._last[key] = given, list(_differences(planned, wanted, attributes, self._suffixes))
            found += self._last[key][1]
        return found


@cache
def _first_step(path: str) -> str:
    return unindexed(path).partition(".")[0]


def _differences(
    planned: Planned, arguments: dict[str, hcl.Value], attributes: dict[str, Any], suffixes: Mapping[str, str]
) -> Iterator[Difference]:
    """Blocks of one name are compared all together, since the state may have them in any order."""
    wanted: dict[str, list[hcl.Value]] = {}
    for path, value in arguments.items():
        if not path.startswith(("<", "timeouts")):
            wanted.setdefault(_plain_path(path), []).append(value)
    for path, values in wanted.items():
        running = running_at(attributes, path)
        if running == values or (not running and not any(values)) or _is_ignored(planned, path):
            continue
        values = filled(values, suffixes)
        if not hcl.is_known(values) or is_stand_in(values):
            continue
        for key, old, new in _unequal(planned, path, running, values):
            if verdict := _verdict(planned.type_name, path, old, new, in_map=key is not None):
                yield Difference(path, key, old, new, verdict is Action.REPLACE)


def running_at(attributes: dict[str, Any], path: str) -> list[Any]:
    """The values at a path without indexes, one from each block on the way."""
    found: list[Any] = [attributes]
    for step in path.split("."):
        blocks = [block for value in found for block in (value if isinstance(value, list) else [value])]
        found = [block[step] for block in blocks if isinstance(block, dict) and step in block]
    return found


def _is_ignored(planned: Planned, path: str) -> bool:
    return planned.ignores(path) or any(is_within(path, _plain_path(each)) for each in planned.ignored)


def _unequal(planned: Planned, path: str, running: list[Any], values: list[Any]) -> Iterator[tuple[Any, Any, Any]]:
    """As (key, running, wanted)."""
    blocks = [item for value in running if isinstance(value, list) for item in value if isinstance(item, dict)]
    if blocks:  # what is planned is how many there are; their arguments have paths of their own
        many = sum(value for value in values if type(value) is int)
        if sum(map(_holds_something, blocks)) > many and path not in (*planned.facts.keeps_blocks, *_FILLED_IN):
            yield None, f"{len(blocks)} set", f"{many} set"
    elif any(other.startswith(f"{path}.") for other in map(_plain_path, planned.arguments)):
        return
    elif any(isinstance(value, dict) for value in (*running, *values)):
        old, new = (next((v for v in side if isinstance(v, dict)), {}) for side in (running, values))
        for key in sorted(old.keys() | new.keys()):
            theirs = key.startswith(_BY_GOOGLE) or _is_ignored(planned, f"{path}.{key}")
            if not theirs and _plain([old.get(key)]) != _plain([new.get(key)]):
                yield key, old.get(key), new.get(key)
    elif not _alike(*(_plain([each for each in side if each != _MEANS_UNSET.get(path)]) for side in (running, values))):
        yield None, _joined(running), _joined(values)


def _holds_something(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_something, value.values() if isinstance(value, dict) else value))
    return bool(value)


def _items(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _joined(values: list[Any]) -> Any:
    items = [item for item in _items(values) if item is not None]
    return items[0] if len(items) == 1 else items or None


def _plain(values: list[Any]) -> list[str]:
    """Without what the providers take for no difference: order, case, empty values and the start of a link."""
    texts = (str(item).lower().removesuffix(".iam.gserviceaccount.com") for item in _items(values) if item)
    return sorted(
        {
            re.sub(r"^https://[a-z.]*googleapis\.com/.*?(?=projects/)", "", text)
            for text in texts
            if not text.endswith("_unspecified")
        }
    )


def _alike(old: list[str], new: list[str]) -> bool:
    """A name alone also stands for its whole path."""
    return old == new or (
        len(old) == len(new)
        and all(f"/{a}".endswith(f"/{b}") or b.endswith(f"/{a}") for a, b in zip(old, new, strict=True))
    )


def _verdict(type_name: str, path: str, old: Any, new: Any, *, in_map: bool) -> Action | None:
    if in_map:
        return resource_type(type_name).action_for(path)
    facts = resource_type(type_name)
    if not old and path in facts.keeps and facts.action_for(path) is Action.REPLACE:
        return None  # the provider chose a value, and this state does not say which
    verdict = judge(type_name, path, Term(hcl.from_json(old)), Term(new))
    return None if verdict is Action.IGNORED else verdict
