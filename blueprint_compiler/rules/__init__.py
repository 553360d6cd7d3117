"""Pure functions from the model to findings, a file per topic."""

from collections.abc import Sequence

from blueprint_compiler.diagnostics import Diagnostic, error
from blueprint_compiler.fleet import Fleet
from blueprint_compiler.kueue import Installation


def check(fleet: Fleet, installations: Sequence[Installation], earlier: Sequence[Diagnostic]) -> list[Diagnostic]:
    """What the rules find. `earlier` holds the findings of the stages before."""
    return [
        error(
            "module-input-rejected", message, settings[0].span if settings else module.spec.span, related=[at.label()]
        )
        for module in fleet.modules.values()
        for message, settings, at in module.rejections
    ]
