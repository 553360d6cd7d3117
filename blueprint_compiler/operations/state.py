"""What a group's Terraform state holds. Its values include secrets, so nothing here is for printing as it is."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from blueprint_compiler.changes.plan_entries import is_marked, module_of
from blueprint_compiler.diagnostics import EnvironmentFailure
from blueprint_compiler.emit.runner import Terraform
from blueprint_compiler.kube.records import Record, field, records, text


class Stored(NamedTuple):
    """One instance of a resource or of a data source."""

    address: str
    type_name: str
    is_managed: bool  # False for a data source
    values: Record
    sensitive: frozenset[str] = frozenset()  # the attributes that are, or hold something that is

    @property
    def module(self) -> str:
        return module_of(self.address)


class State(NamedTuple):
    resources: tuple[Stored, ...]
    outputs: Record

    def managed(self, *types: str) -> list[Stored]:
        """Of those types, or of any."""
        return [each for each in self.resources if each.is_managed and (each.type_name in types or not types)]

    @property
    def is_empty(self) -> bool:
        return not self.managed() and not self.outputs


def read_json(terraform: Terraform, group: Path, *words: str) -> dict[str, Any]:
    """What a command prints, in a group that may not have been initialised on this machine."""
    answer = terraform.attempt(group, *words)
    if answer.status:
        terraform.init(group, quiet=True)
    printed = terraform.read(group, *words) if answer.status else answer.output
    try:
        found = json.loads(printed.strip() or b"{}")
    except ValueError:
        found = None
    if not isinstance(found, dict):
        raise EnvironmentFailure(
            f'`{words[0]}` printed no JSON in the group "{group.name}"',
            help="if --terraform or the PATH leads to a wrapper, name the program itself",
        )
    return found


def read_state(terraform: Terraform, group: Path) -> State:
    """As it was last saved. This starts no provider."""
    document = read_json(terraform, group, "state", "pull")
    resources = [
        _saved(each, instance) for each in records(document, "resources") for instance in records(each, "instances")
    ]
    return State(tuple(resources), document.get("outputs") or {})


def state_of_plan(plan: Record) -> State:
    """As the plan found things."""
    values = field(plan, "prior_state", "values") or {}
    return State(tuple(_refreshed(values.get("root_module") or {})), values.get("outputs") or {})


def _saved(resource: Record, instance: Record) -> Stored:
    is_managed = resource.get("mode") == "managed"
    steps = (text(resource, "module"), "" if is_managed else "data", text(resource, "type"), text(resource, "name"))
    key = f"[{json.dumps(instance['index_key'], ensure_ascii=False)}]" if "index_key" in instance else ""
    sensitive = frozenset(str(field(path, 0, "value")) for path in instance.get("sensitive_attributes") or ())
    values = instance.get("attributes") or {}
    return Stored(".".join(filter(None, steps)) + key, text(resource, "type"), is_managed, values, sensitive)


def _refreshed(module: Record) -> Iterator[Stored]:
    for each in records(module, "resources"):
        marks = each.get("sensitive_values")
        sensitive = frozenset(name for name in marks if is_marked(marks[name])) if isinstance(marks, dict) else None
        is_managed = each.get("mode") == "managed"
        yield Stored(
            text(each, "address"), text(each, "type"), is_managed, each.get("values") or {}, sensitive or frozenset()
        )
    for child in records(module, "child_modules"):
        yield from _refreshed(child)
