"""Terraform's state, format 4. It holds secrets, so no message quotes it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from blueprint_compiler import hcl
from blueprint_compiler.diagnostics import InputError
from blueprint_compiler.emit.record import digest

MAX_STATE_BYTES = 256 << 20

_STEP = r'([\w-]+)(?:\[(\d+|"(?:[^"\\]|\\.)*")\])?'
_PULL = "give the output of `terraform state pull`, run in the group's folder"


class Instance(NamedTuple):
    """One managed resource instance."""

    module: str
    type: str
    name: str
    provider: str
    stored: dict[str, Any]  # as it stands under `instances`

    @property
    def address(self) -> str:
        key = self.stored.get("index_key")
        suffix = "" if key is None else f"[{hcl.quote(key) if isinstance(key, str) else key}]"
        return f"{self.module}.{self.type}.{self.name}{suffix}".removeprefix(".")

    @property
    def module_id(self) -> str | None:
        found = re.match(r"module\.([\w-]+)(\.|$)", self.module)
        return found[1] if found else None

    @property
    def attributes(self) -> dict[str, Any]:
        attributes: dict[str, Any] = self.stored["attributes"]
        return attributes

    def at(self, address: str) -> Instance:
        """The same object under another address."""
        *modules, kind, last = re.finditer(_STEP, address)
        stored = {name: value for name, value in self.stored.items() if name != "index_key"}
        if last[2]:
            stored = {"index_key": hcl.evaluate(hcl.parse_expression(last[2]), hcl.Scope({})), **stored}
        return Instance(".".join(step[0] for step in modules), kind[1], last[1], self.provider, stored)

    def without(self, *fields: str) -> Instance:
        return self._replace(stored={name: value for name, value in self.stored.items() if name not in fields})


class State(NamedTuple):
    lineage: str
    serial: int
    terraform_version: str
    instances: list[Instance]

    @property
    def contents(self) -> str:
        """A digest that is equal for states that hold the same, whichever program wrote them."""
        held = sorted((each.address, json.dumps(each.attributes, sort_keys=True)) for each in self.instances)
        return digest(json.dumps(held).encode())

    @property
    def version(self) -> str:
        """It changes with every write."""
        return f"{self.lineage}/{self.serial}/{self.contents}"

    def encode(self, outputs: dict[str, Any] | None = None) -> bytes:
        document = {
            "version": 4,
            "terraform_version": self.terraform_version,
            "serial": self.serial,
            "lineage": self.lineage,
            "outputs": outputs or {},
            "resources": _resources(self.instances),
        }
        return (json.dumps(document) + "\n").encode()


NO_STATE = State("", 0, "1.9.0", [])


def _resources(instances: Iterable[Instance]) -> list[dict[str, Any]]:
    resources: dict[tuple[str, str, str], dict[str, Any]] = {}
    for module, kind, name, provider, stored in instances:
        head = {"module": module, "mode": "managed", "type": kind, "name": name, "provider": provider}
        resources.setdefault((module, kind, name), {**head, "instances": []})["instances"].append(stored)
    return [resources[key] for key in sorted(resources)]


def parse_state(content: bytes, name: str) -> State:
    """`name` says in messages where it came from."""
    if len(content) > MAX_STATE_BYTES:
        raise InputError(f"{name} is larger than {MAX_STATE_BYTES >> 20} MiB", help=_PULL)
    try:
        document = json.loads(content)
    except json.JSONDecodeError as failure:
        raise InputError(f"{name}:{failure.lineno}: the state is damaged: this is not JSON", help=_PULL) from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} is damaged: it is not JSON text", help=_PULL) from None
    keys = document if isinstance(document, dict) else {}
    if "encrypted_data" in keys:
        raise InputError(f"{name} is encrypted", help=_PULL)
    if "format_version" in keys:
        raise InputError(f"{name} is the output of `terraform show -json`, which leaves data out", help=_PULL)
    if keys.get("version") != 4:
        raise InputError(f"{name} is not a Terraform state of format 4", help=_PULL)
    _require(document, name, "the state", lineage=str, serial=int, terraform_version=str, resources=list)
    instances = [
        instance
        for number, resource in enumerate(document["resources"], 1)
        for instance in _instances(resource, name, f"resource {number}")
    ]
    return State(document["lineage"], document["serial"], document["terraform_version"], instances)


def _instances(resource: Any, file: str, title: str) -> Iterable[Instance]:
    _require(resource, file, title, mode=str, type=str, name=str, provider=str, instances=list)
    head = str(resource.get("module") or ""), resource["type"], resource["name"], resource["provider"]
    for stored in resource["instances"] if resource["mode"] != "data" else ():
        _require(stored, file, ".".join(filter(None, head[:3])), attributes=dict)
        yield Instance(*head, stored)


def _require(record: Any, file: str, title: str, **types: type) -> None:
    for key, kind in types.items():
        if not isinstance(record, dict) or not isinstance(record.get(key), kind):
            raise InputError(f'{file} is damaged: {title} has no proper "{key}"', help=_PULL)
