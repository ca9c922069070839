"""Zero crossings and minima of a sampled function of time.

The samples must include both sides of each discontinuity.
"""

from collections.abc import Callable, Iterator

import numpy as np

from mechanim_physics.trajectory.array_types import Array, Indices

ScalarFunction = Callable[[float], float]


def find_near_zero_minima(times: Array, values: Array, zero_tolerance: float) -> Indices:
    """Return the indices of the local minima of |`values`| near which the function may reach zero."""
    left, middle, right = np.abs(values[:-2]), np.abs(values[1:-1]), np.abs(values[2:])
    signs = np.sign(values)
    keeps_sign = (signs[:-2] * signs[1:-1] > 0) & (signs[1:-1] * signs[2:] > 0)
    intervals = np.diff(times)
    with np.errstate(all="ignore"):
        slope = np.maximum((left - middle) / intervals[:-1], (right - middle) / intervals[1:])
    # Extrapolate the steeper slope over the longer interval, with a safety factor of 2.
    could_cross = middle < 2 * slope * np.maximum(intervals[:-1], intervals[1:])
    is_candidate = keeps_sign & (middle < left) & (middle <= right) & could_cross & (middle > zero_tolerance)
    return np.flatnonzero(is_candidate & (intervals[:-1] > 0) & (intervals[1:] > 0)) + 1


def find_interval_minimum(function: ScalarFunction, start: float, end: float) -> tuple[float, float]:
    """Return the location and value of the minimum of `function` between `start` and `end`.

    A second search in a narrow bracket makes the result precise at a kink too.
    """
    from scipy.optimize import minimize_scalar

    def minimize_between(low: float, high: float) -> tuple[float, float]:
        optimum = minimize_scalar(
            lambda fraction: function(low + fraction * (high - low)), bounds=(0, 1), options={"xatol": 1e-6}
        )
        return low + float(optimum.x) * (high - low), float(optimum.fun)

    coarse_time, coarse_value = minimize_between(start, end)
    half_width = 3e-6 * (end - start)
    bracket = max(coarse_time - half_width, start), min(coarse_time + half_width, end)
    is_smooth = all(abs(function(time) - coarse_value) < 1e-12 * abs(coarse_value) for time in bracket)
    return (coarse_time, coarse_value) if is_smooth else minimize_between(*bracket)


def _scale_function(factor: float, function: ScalarFunction) -> ScalarFunction:
    return lambda time: factor * function(time)


def refine_near_zero_minima(
    function: ScalarFunction, times: Array, values: Array, zero_tolerance: float
) -> tuple[Array, Array]:
    """Return `times` and `values` with each minimum of `find_near_zero_minima` located and inserted."""
    extra_samples = []
    for index in find_near_zero_minima(times, values, zero_tolerance):
        sign = np.sign(values[index])
        time, min_value = find_interval_minimum(
            _scale_function(sign, function), times[index - 1], times[index + 1]
        )
        extra_samples.append((time, sign * min_value))
    samples = np.vstack([np.column_stack([times, values]), np.reshape(extra_samples, (-1, 2))])
    samples = samples[np.argsort(samples[:, 0], kind="stable")]
    return samples[:, 0], samples[:, 1]


def iter_zero_crossings(
    function: ScalarFunction, times: Array, values: Array, scale: float, side: int
) -> Iterator[float]:
    """Yield each time after 0 at which `function` reaches zero.

    A `side` of 1 or −1 selects only crossings toward that sign, including jumps across zero. With `side` = 0,
    a jump is not a crossing. `scale` is the typical magnitude of `values`, which sets the tolerances.
    """
    from scipy.optimize import brentq

    zero_tolerance = 1e-10 * scale
    times, values = refine_near_zero_minima(function, times, values, zero_tolerance)
    signs = np.where(np.abs(values) <= zero_tolerance, 0, np.sign(values))
    previous_sign = 0.0  # the last nonzero sign
    for index in np.flatnonzero(signs[:-1] != signs[1:]):
        previous_sign = signs[index] or previous_sign
        if signs[index] == 0 and signs[index + 1] == side != -previous_sign and times[index] > 0:
            yield float(times[index])  # the end of an interval of zeros, as when a body starts to move
        if signs[index] in (0, side):
            continue
        start, end = times[index : index + 2].tolist()
        if np.isnan(values[index : index + 2]).any() or end == 0:
            continue
        if signs[index + 1] == 0 or (start == end and side):
            yield end
        elif start < end:
            endpoint_values = {start: values[index], end: values[index + 1]}
            root = brentq(
                lambda time, endpoint_values=endpoint_values: endpoint_values.get(time) or function(time),
                start,
                end,
                xtol=1e-15 * end,
            )
            if side or abs(function(root)) <= 1e-6 * scale:
                yield root


def find_global_minimum(function: ScalarFunction, times: Array, values: Array) -> float:
    """Return the minimum of `function` over the range of `times`, refining the four best sampled minima."""
    padded = np.pad(values, 1, mode="reflect")
    minimum_indices = np.flatnonzero((values <= padded[:-2]) & (values <= padded[2:]))
    neighbor_rises = np.maximum(padded[:-2], padded[2:]) - values
    min_value = float(values.min())
    for index in minimum_indices[np.argsort((values - neighbor_rises)[minimum_indices])][:4]:
        start, end = times[max(index - 1, 0)], times[min(index + 1, len(times) - 1)]
        if values[index] - neighbor_rises[index] < min_value - 1e-13 * abs(min_value) and start < end:
            min_value = min(min_value, find_interval_minimum(function, start, end)[1])
    return min_value
