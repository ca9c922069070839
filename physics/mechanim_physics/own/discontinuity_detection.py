"""Detection of arbitrarily brief branches in a user's function.

A force that starts at `t >= 3`, or acts while `abs(x - 2) < 0.001`, depends on the sign of a difference. The
function is called with floats that record every such sign, and each sign change is located by bisection.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from mechanim_physics.trajectory.array_types import Array

SignTrace = list[float]
_RELATIVE_TOLERANCE = 1e-12  # a smaller difference has sign 0
_TIME_RESOLUTION = 1e-15  # relative to the last time
_MAX_DISCONTINUITIES = 64  # per call; a function that switches more often is detected without probes
_PROBES_PER_INTERVAL = 9  # a closest approach may lie between two discontinuities, as in x and in y


class _TracingFloat(float):
    """A float that appends the sign of each sum, difference and comparison to the shared list `signs`."""

    __slots__ = ("signs",)
    signs: SignTrace

    def wrap_value(self, value: Any) -> Any:
        if not isinstance(value, float):
            return value
        number = _TracingFloat(value)
        number.signs = self.signs
        return number

    def record_difference_sign(self, other: float) -> None:
        first, second = float(self), float(other)
        margin = _RELATIVE_TOLERANCE * abs(second)
        self.signs.append((first - second > margin) - (second - first > margin))

    def __neg__(self) -> Any:
        return self.wrap_value(-float(self))

    def __abs__(self) -> Any:
        self.record_difference_sign(0.0)
        return self.wrap_value(abs(float(self)))

    __hash__ = float.__hash__


def _add_operator(name: str, record_branch: Callable[[_TracingFloat, float], object]) -> None:
    """Override the operator `name` of _TracingFloat to call `record_branch` and return a traced result."""
    float_operator = getattr(float, name)

    def apply_operator(self: _TracingFloat, other: Any) -> Any:
        if isinstance(other, int | float):
            record_branch(self, float(other))
        return self.wrap_value(float_operator(self, other))

    setattr(_TracingFloat, name, apply_operator)


for _name in ("lt", "le", "gt", "ge", "sub", "rsub"):
    _add_operator(f"__{_name}__", _TracingFloat.record_difference_sign)
for _name in ("add", "radd"):
    _add_operator(f"__{_name}__", lambda number, other: number.record_difference_sign(-other))
for _name in ("mod", "floordiv"):
    _add_operator(
        f"__{_name}__", lambda number, other: number.signs.append(operator.floordiv(float(number), other))
    )
for _name in ("mul", "rmul", "truediv", "rtruediv", "pow"):
    _add_operator(f"__{_name}__", lambda number, other: None)


def find_discontinuity_probe_times(
    function: Callable[[float, Any], object],
    get_state: Callable[[float], list[float]],
    times: Sequence[float],
    zero_tolerances: Array,
) -> Array:
    """Return probe times around each discontinuity of `function(time, state)` within `times` (s).

    A state component whose magnitude is at most its entry in `zero_tolerances` counts as 0.
    """

    tolerances: list[float] = zero_tolerances.tolist()
    resolution = _TIME_RESOLUTION * times[-1]

    def trace_signs(time: float) -> SignTrace:
        state = [
            value if abs(value) > tolerance else 0.0
            for value, tolerance in zip(get_state(time), tolerances, strict=True)
        ]
        traced_time = _TracingFloat(time)
        signs: SignTrace = [(value > 0) - (value < 0) for value in state]
        traced_time.signs = signs
        function(traced_time, list(map(traced_time.wrap_value, state)))
        return signs

    traces = {time: trace_signs(time) for time in times}
    # A root finder brackets a sign change of the state in far fewer evaluations than bisection takes.
    for (start_time, start_signs), (end_time, end_signs) in list(pairwise(traces.items())):
        if start_signs != end_signs:
            for root in _find_threshold_crossings(get_state, tolerances, start_time, end_time):
                for time in (root - 0.4 * resolution, root + 0.4 * resolution):
                    if start_time < time < end_time:
                        traces[time] = trace_signs(time)
    discontinuity_times: list[float] = []
    pending_intervals = list(pairwise(sorted(traces.items())))
    while pending_intervals and len(discontinuity_times) < 2 * _MAX_DISCONTINUITIES:
        (start_time, start_signs), (end_time, end_signs) = pending_intervals.pop()
        if start_signs == end_signs:
            continue
        middle_time = (start_time + end_time) / 2
        if end_time - start_time <= resolution:
            discontinuity_times += [start_time, end_time]
            continue
        midpoint = middle_time, trace_signs(middle_time)
        pending_intervals += [(midpoint, (end_time, end_signs)), ((start_time, start_signs), midpoint)]
    if not discontinuity_times:
        return np.empty(0)
    edges = np.unique([times[0], *discontinuity_times, times[-1]])
    return np.unique(np.linspace(edges[:-1], edges[1:], _PROBES_PER_INTERVAL + 2))


def _find_threshold_crossings(
    get_state: Callable[[float], list[float]], tolerances: list[float], start_time: float, end_time: float
) -> Iterator[float]:
    """Yield a time for each component of the state that crosses ± its entry in `tolerances`."""
    from scipy.optimize import brentq

    def compute_excess(time: float, index: int, threshold: float) -> float:
        return get_state(time)[index] - threshold

    components = zip(get_state(start_time), get_state(end_time), tolerances, strict=True)
    for index, (start_value, end_value, tolerance) in enumerate(components):
        for threshold in (-tolerance, tolerance):
            if start_value < threshold < end_value or end_value < threshold < start_value:
                yield brentq(
                    compute_excess, start_time, end_time, (index, threshold), 1e-16 * end_time, disp=False
                )
