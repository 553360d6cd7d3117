"""The hardware table. It lives among the modules so that Terraform reads the same facts."""

import json
from functools import cache
from typing import Any

from blueprint_compiler.data import data_directory


@cache
def table() -> dict[str, Any]:
    facts: dict[str, Any] = json.loads((data_directory("modules") / "internal/hardware/machines.json").read_bytes())
    return facts
