"""A bound on many evaluations together, each of which may be within the limits for one."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class BudgetExhausted(Exception):
    """Not an EvaluationError: nothing that is evaluated after it can succeed, so no caller should go on."""


_remaining: ContextVar[list[int] | None] = ContextVar("remaining", default=None)


@contextmanager
def budget(steps: int) -> Iterator[None]:
    token = _remaining.set([steps])
    try:
        yield
    finally:
        _remaining.reset(token)


def charge(steps: int) -> None:
    """Pay from the budget, if there is one."""
    if (remaining := _remaining.get()) is not None:
        remaining[0] -= steps
        if remaining[0] < 0:
            raise BudgetExhausted
