"""bpc compiles Cluster Toolkit blueprints for GKE into Terraform and a Kueue configuration.

The names here are the public API. Each is imported when first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .blueprint import Options
    from .compiler import Compilation, compile_blueprint
    from .diagnostics import BpcError, Diagnostic, Severity
    from .emit.construct import BlueprintStack

__all__ = ["BlueprintStack", "BpcError", "Compilation", "Diagnostic", "Options", "Severity", "compile_blueprint"]

_HOMES = {
    "BlueprintStack": "emit.construct",
    "BpcError": "diagnostics",
    "Compilation": "compiler",
    "Diagnostic": "diagnostics",
    "Options": "blueprint",
    "Severity": "diagnostics",
    "compile_blueprint": "compiler",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
