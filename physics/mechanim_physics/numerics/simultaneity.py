"""Merging of times that differ only by rounding error, so that rounding never decides the order of events."""

import math
from collections.abc import Iterable

TIME_TOLERANCE = 1e-12  # relative


def snap_time(time: float, targets: Iterable[float]) -> float:
    """Return the first of `targets` within TIME_TOLERANCE of `time`, or else `time`."""
    return next((target for target in targets if math.isclose(time, target, rel_tol=TIME_TOLERANCE)), time)
