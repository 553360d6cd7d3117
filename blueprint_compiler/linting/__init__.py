"""Linting a repository: which blueprints, with which settings, and what to do with the findings."""

from .discovery import Finder, Selection, Target, discover
from .policy import with_policy
from .session import Lint

__all__ = ["Finder", "Lint", "Selection", "Target", "discover", "with_policy"]
