"""Deterministic work accounting, so that a limit is reached at the same point on every machine.

Solvers weight their operations so that one unit takes roughly a microsecond on a laptop.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_TOTAL: ContextVar[int] = ContextVar("work_total", default=0)
_MAX_TOTAL: ContextVar[float] = ContextVar("max_work_total", default=math.inf)


class WorkLimitError(Exception):
    """The work within `limit_work` has exceeded its `units`."""


def count_work(units: int) -> None:
    _TOTAL.set(total := _TOTAL.get() + units)
    if total > _MAX_TOTAL.get():
        raise WorkLimitError


@contextmanager
def limit_work(units: int) -> Iterator[None]:
    """Make `count_work` raise WorkLimitError after `units`, which interrupts even a single simulation."""
    token = _MAX_TOTAL.set(min(_MAX_TOTAL.get(), _TOTAL.get() + units))
    try:
        yield
    finally:
        _MAX_TOTAL.reset(token)


class WorkBudget:
    """A limit on the work that is counted after its creation."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._start = _TOTAL.get()

    @property
    def is_exhausted(self) -> bool:
        return _TOTAL.get() - self._start > self._limit

    def __str__(self) -> str:
        return f"{self._limit:,} units of work"
