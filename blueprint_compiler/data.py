"""Where the built-in modules and schemas are."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parent


@cache
def data_directory(name: str) -> Path:
    """`modules`, `schemas` or `examples`: inside the package in a wheel, beside it in a checkout."""
    packaged = _PACKAGE / "_data" / name
    return packaged if packaged.is_dir() else _PACKAGE.parent / name
