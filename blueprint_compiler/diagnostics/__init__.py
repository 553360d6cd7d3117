"""Spans and findings as frozen data. The renderers are separate modules, imported by whoever prints."""

from .errors import BpcError, EnvironmentFailure, InputError, UsageError
from .finding import Diagnostic, Edit, Label, Severity, Source, Span, error, has_errors, in_order, note, warning
from .wording import closest, count, did_you_mean, listing, surely_meant

__all__ = [
    "BpcError",
    "Diagnostic",
    "Edit",
    "EnvironmentFailure",
    "InputError",
    "Label",
    "Severity",
    "Source",
    "Span",
    "UsageError",
    "closest",
    "count",
    "did_you_mean",
    "error",
    "has_errors",
    "in_order",
    "listing",
    "note",
    "surely_meant",
    "warning",
]
