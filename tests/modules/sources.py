"""The modules as python-hcl2 reads them. The compiler's own reader is not used, so that it cannot hide a fault."""

import functools
from pathlib import Path
from typing import NamedTuple

import hcl2

from tests.support.tools import ROOT

MODULES = ROOT / "modules"
BETA_OVERRIDE = "beta_override.tf"
DIRECTORIES = sorted({file.parent for file in MODULES.glob("*/*/*.tf")})

LABEL_COUNTS = {"resource": 2, "data": 2, "variable": 1, "output": 1, "module": 1, "provider": 1, "check": 1}
OPTIONS = hcl2.SerializationOptions(with_meta=True, with_comments=False, strip_string_quotes=True)


class Block(NamedTuple):
    file: Path
    kind: str
    labels: tuple[str, ...]
    body: dict


class Condition(NamedTuple):
    """A validation, precondition or postcondition."""

    file: Path
    lines: range


@functools.cache
def read(file):
    found = []
    for kind, bodies in hcl2.loads(file.read_text(), serialization_options=OPTIONS).items():
        for body in bodies:
            labels = []
            for _ in range(LABEL_COUNTS.get(kind, 0)):
                [(label, body)] = body.items()
                labels.append(label)
            found.append(Block(file, kind, tuple(labels), body))
    return found


def files(module):
    return [file for file in sorted(module.glob("*.tf")) if file.name != BETA_OVERRIDE]


def blocks(module, *kinds):
    return [block for file in files(module) for block in read(file) if block.kind in kinds]


def conditions(module):
    return [
        Condition(block.file, range(rule["__start_line__"], rule["__end_line__"] + 1))
        for block in blocks(module, "variable", "output", "resource", "data")
        for body in (block.body, *block.body.get("lifecycle", []))
        for kind in ("validation", "precondition", "postcondition")
        for rule in body.get(kind, [])
    ]


def with_callees(module):
    """The module and all that it calls, directly or not."""
    called = [(module / block.body["source"]).resolve() for block in blocks(module, "module")]
    return {module}.union(*map(with_callees, called))


def providers(module):
    """The `required_providers` entries of one module, by name."""
    return {
        name: requirement
        for block in blocks(module, "terraform")
        for required in block.body.get("required_providers", [])
        for name, requirement in required.items()
        if not name.startswith("__")
    }
