"""The discrete choices of a drawing, which later ones repeat so that nothing jumps with a parameter."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class _Session:
    values: dict[Hashable, Any]
    is_replay: bool
    is_widening: bool = False
    key_counts: Counter[Hashable] = field(default_factory=Counter)


@dataclass
class _FrameChoices:
    rows: NDArray[Any]  # one for each frame


_SESSION: ContextVar[_Session | None] = ContextVar("layout_decisions", default=None)


@contextmanager
def use_decisions(values: dict[Hashable, Any], is_replay: bool, is_widening: bool = False) -> Iterator[None]:
    """Record each choice in `values`. If `is_replay`, a choice that is already there is repeated.

    If `is_widening`, only `cover_limits` records, and it accumulates the limits of successive drawings.
    """
    token = _SESSION.set(_Session(values, is_replay, is_widening))
    try:
        yield
    finally:
        _SESSION.reset(token)


def is_parametric() -> bool:
    """Return whether the drawing is of a figure whose parameters can change."""
    return _SESSION.get() is not None


def is_replaying() -> bool:
    session = _SESSION.get()
    return bool(session and session.is_replay)


def decide_once[Choice](key: Hashable, choose: Callable[[], Choice]) -> Choice:
    """Return the recorded choice for `key` in a replay, and otherwise the result of `choose`."""
    session = _SESSION.get()
    if session is None or session.is_widening:
        return choose()
    if not (session.is_replay and key in session.values):
        session.values[key] = choose()
    choice: Choice = session.values[key]
    return choice


def is_repeated(key: Hashable) -> bool:
    """Return whether this is a replay, and an earlier drawing has made this call for `key`."""
    token = object()
    return decide_once(("is_repeated", key), lambda: token) is not token


def decide_per_frame(key: Hashable, frame_count: int, choose: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """Return `decide_once` for an array with a row for each frame. A longer run holds the last row."""
    choices = decide_once(key, lambda: _FrameChoices(choose()))
    return np.take(choices.rows, np.arange(frame_count), axis=0, mode="clip")


def resample_decisions(values: dict[Hashable, Any], frames: NDArray[np.intp]) -> None:
    """Keep only the rows at the indices `frames` of each choice in `values` that is made per frame."""
    for choices in values.values():
        if isinstance(choices, _FrameChoices):
            choices.rows = choices.rows[frames]


def cover_limits(key: Hashable, low: float, high: float) -> tuple[float, float]:
    """Return the interval that covers `low` to `high`, and the first limits that were recorded for `key`."""
    session = _SESSION.get()
    if session is None:
        return low, high
    first_low, first_high = session.values.setdefault(key, (low, high))
    limits = min(low, first_low), max(high, first_high)
    if session.is_widening:
        session.values[key] = limits
    return limits


def number_key(key: Hashable) -> Hashable:
    """Return a key that is distinct for each use of `key` in one drawing."""
    session = _SESSION.get()
    if session is None:
        return key
    session.key_counts[key] += 1
    return key, session.key_counts[key]


def save_decisions() -> Callable[[], None]:
    """Return a function that restores the present choices, after a trial that is rejected."""
    session = _SESSION.get()
    values = session.values if session else {}
    saved = dict(values)
    return lambda: values.update(saved)
