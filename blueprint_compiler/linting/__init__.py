"""Linting a repository: which blueprints, with which settings, and what to do with the findings."""

from .discovery import Finder, Selection, Target, discover

__all__ = ["Finder", "Selection", "Target", "discover"]
