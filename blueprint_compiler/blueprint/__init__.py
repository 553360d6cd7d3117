"""From YAML to an expanded blueprint: loading, overrides, schema validation, variables, `use` and derived settings."""

from .expansion import expand
from .model import (
    PATHWAYS_FLAG,
    SLICING_FLAG,
    Backend,
    Blueprint,
    Group,
    ModuleSpec,
    Options,
    OutputSpec,
    Provider,
    Validator,
)
from .nodes import Broken, Entries, Formula, Items, Node, Route, Scalar

__all__ = [
    "PATHWAYS_FLAG",
    "SLICING_FLAG",
    "Backend",
    "Blueprint",
    "Broken",
    "Entries",
    "Formula",
    "Group",
    "Items",
    "ModuleSpec",
    "Node",
    "Options",
    "OutputSpec",
    "Provider",
    "Route",
    "Scalar",
    "Validator",
    "expand",
]
