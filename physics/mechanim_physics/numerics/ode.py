"""High-accuracy integration of a smooth ODE up to its first terminal event."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.numerics.sampling import subdivide_steps
from mechanim_physics.trajectory.array_types import Array

_ABSOLUTE_TOLERANCE_FRACTION = 1e-14  # of each component's scale

RateFunction = Callable[[float, Array], ArrayLike]
GuardFunction = Callable[[float, Array], float]


@dataclass(frozen=True)
class OdeResult:
    """Dense output of `integrate_ode`. Its methods use unscaled times, counted from the initial state."""

    scaled_interpolant: Callable[[Array], Array]
    scaled_step_times: Array
    time_scale: float
    guard_index: int | None  # of the guard that ended the integration
    has_failed: bool  # the step size underflowed

    @property
    def is_complete(self) -> bool:
        """Whether the integration covered the whole duration."""
        return self.guard_index is None and not self.has_failed

    def evaluate_states(self, times: Array) -> Array:
        """Return the states at `times`, shape (component, time)."""
        return self.scaled_interpolant(times / self.time_scale)

    def compute_sample_times(self, samples_per_step: int) -> Array:
        """Return times that subdivide each step evenly."""
        return self.time_scale * subdivide_steps(self.scaled_step_times, samples_per_step)

    def sample_steps(self, samples_per_step: int) -> tuple[Array, Array]:
        """Return the times of `compute_sample_times`, and the states there, shape (component, time)."""
        scaled_times = subdivide_steps(self.scaled_step_times, samples_per_step)
        return self.time_scale * scaled_times, self.scaled_interpolant(scaled_times)


def integrate_ode(
    compute_rates: RateFunction,
    initial_state: ArrayLike,
    duration: float,
    state_scales: ArrayLike,
    *,
    time_scale: float = 1.0,
    guards: Sequence[GuardFunction] = (),
    max_scaled_step: float = math.inf,
    relative_tolerance: float = 1e-12,
) -> OdeResult:
    """Integrate d(state)/dt = `compute_rates(time, state)` by DOP853, from time 0 to `duration`.

    The integration ends early when one of `guards`, each a function of (time, state), falls through zero.
    `state_scales` holds each component's typical magnitude, which sets its absolute tolerance.
    SciPy locates events to an absolute 1e-15, so it gets the time in units of `time_scale`, which is also
    the unit of `max_scaled_step`.
    """
    from scipy.integrate import solve_ivp  # slow to import, and most runs do not need it

    solution = solve_ivp(
        lambda scaled_time, state: np.multiply(time_scale, compute_rates(time_scale * scaled_time, state)),
        (0, duration / time_scale),
        np.asarray(initial_state, float),
        "DOP853",
        dense_output=True,
        events=[_make_terminal_event(guard, time_scale) for guard in guards] or None,
        rtol=relative_tolerance,
        atol=np.multiply(_ABSOLUTE_TOLERANCE_FRACTION, state_scales),
        max_step=max_scaled_step,
    )
    guard_index = next((index for index, times in enumerate(solution.t_events or ()) if len(times)), None)
    return OdeResult(solution.sol, solution.t, time_scale, guard_index, has_failed=not solution.success)


def _make_terminal_event(guard: GuardFunction, time_scale: float) -> GuardFunction:
    def evaluate_guard(scaled_time: float, state: Array) -> float:
        return guard(time_scale * scaled_time, state)

    vars(evaluate_guard).update(terminal=True, direction=-1)
    return evaluate_guard
