"""Modules' own checks"""

from __future__ import annotations

from collections.abc import Iterator

from blueprint_compiler.diagnostics import Severity
from blueprint_compiler.fleet import Module

from .rule import Finding, rule


@rule("module-input-rejected", Severity.ERROR)
def module_input_rejected(module: Module) -> Iterator[Finding]:
    """A `validation` or `precondition` in the module's own Terraform fails for these settings."""
    for message, settings, condition in module.rejections:
        at = next((setting for setting in settings if setting.explicit), module.spec.span)
        yield Finding(message, at, [condition.label("checked here")], about=settings)
