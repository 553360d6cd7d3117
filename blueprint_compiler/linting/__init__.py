"""Linting a repository: which blueprints, with which settings, and what to do with the findings."""
