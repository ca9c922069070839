"""The integrator's solution as one polynomial for each step.

SciPy's OdeSolution gives the same values, but runs a Python loop over the times and another over the steps.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polypow

from mechanim_physics.trajectory.array_types import Array

# Column k has the coefficients of x^⌈k/2⌉ (1 − x)^⌊k/2⌋, the basis of DOP853's dense output.
_DOP853_BASIS = np.column_stack(
    [np.pad(polypow([1, -1], index // 2), ((index + 1) // 2, 7 - index)) for index in range(8)]
)


class StepPolynomial:
    """The state from `start_time` to `end_time` (s), as a polynomial in (time − `origin`) / `time_scale`."""

    def __init__(self, interpolant: Any) -> None:
        """`interpolant` is the dense output of a step of SciPy's LSODA or DOP853."""
        self.start_time, self.end_time = float(interpolant.t_old), float(interpolant.t)
        self.time_scale = float(interpolant.h)
        self.coefficients: Array  # (power, component)
        if hasattr(interpolant, "yh"):  # LSODA's Nordsieck array
            self.origin, self.coefficients = self.end_time, interpolant.yh.T
        else:
            self.origin = self.start_time
            self.coefficients = _DOP853_BASIS @ np.concatenate([interpolant.y_old[None], interpolant.F])
        self._exponents = np.arange(len(self.coefficients), dtype=float)

    def evaluate_state(self, time: float) -> list[float]:
        powers = ((time - self.origin) / self.time_scale) ** self._exponents
        state: list[float] = powers.dot(self.coefficients).tolist()
        return state

    def sample_states_and_changes(self, times: Array) -> tuple[Array, Array]:
        """Return the states at `times`, and their derivatives times the step length, as (time, component)."""
        powers = np.vander((times - self.origin) / self.time_scale, len(self._exponents), increasing=True)
        factors = self._exponents[1:, None] * ((self.end_time - self.start_time) / self.time_scale)
        return powers.dot(self.coefficients), powers[:, :-1].dot(factors * self.coefficients[1:])


class DenseSolution:
    """The state at any time. `steps[i]` applies from `step_times[i]` until `step_times[i + 1]`."""

    def __init__(self, step_times: Sequence[float], steps: Sequence[StepPolynomial]) -> None:
        self.step_times = np.array(step_times)
        self._boundaries = list(step_times[1:-1])
        self._steps = steps
        self._origins, self._time_scales = np.array([(step.origin, step.time_scale) for step in steps]).T
        power_count = max(len(step.coefficients) for step in steps)
        self._coefficients = np.zeros((power_count, len(steps), steps[0].coefficients.shape[1]))
        for index, step in enumerate(steps):
            self._coefficients[: len(step.coefficients), index] = step.coefficients

    def evaluate_state(self, time: float) -> list[float]:
        return self._steps[bisect_right(self._boundaries, time)].evaluate_state(time)

    def sample_states(self, times: Array) -> Array:
        """Return the states at `times` (s), shape (time, component)."""
        indices = np.searchsorted(self.step_times[1:-1], times, "right")
        fractions = ((times - self._origins[indices]) / self._time_scales[indices])[:, None]
        states = np.zeros((len(times), self._coefficients.shape[2]))
        for coefficients in self._coefficients[::-1]:  # Horner's rule
            states *= fractions
            states += coefficients.take(indices, axis=0)
        return states
