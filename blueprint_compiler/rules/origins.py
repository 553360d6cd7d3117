"""The places in the user's files that a value comes from."""

from __future__ import annotations

from collections.abc import Iterator

from blueprint_compiler.blueprint import Formula
from blueprint_compiler.blueprint.nodes import descend, leaves, references
from blueprint_compiler.diagnostics import Label, Span
from blueprint_compiler.fleet import Setting


def origins(setting: Setting) -> list[Span]:
    """Where a value was written, and then where the variables that it is computed from were."""
    node, variables = setting.node, setting.module.blueprint.variables.nodes
    found, pending = {setting.span: True}, [node] if isinstance(node, Formula) else []
    for formula in pending:
        for reference in references(formula, "var"):
            variable = variables.get(str(reference.path[0]))
            for leaf in leaves(descend(variable, reference.path[1:])[0]) if variable else ():
                if leaf.span not in found and isinstance(leaf, Formula):
                    pending.append(leaf)
                found[leaf.span] = True
    return list(found)


def parts(setting: Setting) -> Iterator[Setting]:
    """A setting and everything within it."""
    yield setting
    for item in setting:
        yield from parts(item)


def place_of_use(setting: Setting) -> list[Label]:
    """A label on the module that uses a value, if the value was written somewhere else."""
    trail = setting.trail
    return [trail[0].label(f'used by "{setting.module.id}"')] if trail[0] != trail[-1] else []
