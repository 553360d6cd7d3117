"""What applying one version of a blueprint over another would destroy, update and create."""

from .comparison import compare
from .model import Action, Cause, Change, Chips, Notice, Report, Resource, Version

__all__ = ["Action", "Cause", "Change", "Chips", "Notice", "Report", "Resource", "Version", "compare"]
