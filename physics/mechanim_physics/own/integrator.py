"""Adaptive integration of a custom system, with detection of forces briefer than a step."""

import math
import warnings
from itertools import count
from typing import Any

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.work import count_work
from mechanim_physics.own.dense_solution import DenseSolution, StepPolynomial
from mechanim_physics.own.discontinuity_detection import find_discontinuity_probe_times
from mechanim_physics.own.ode_definition import OdeDefinition
from mechanim_physics.trajectory.array_types import Array

MAX_EVALUATIONS = 200_000
PROBE_COUNT = 50_000
_TIME_EPSILON = 1e-15  # relative; a few units in the last place
_MAX_EULER_STEPS = 40  # consecutive
_METHOD_REVIEW_INTERVAL = 400  # steps between reviews of the integration method


def integrate_equations(equations: OdeDefinition) -> tuple[DenseSolution, bool]:
    """Return the dense solution, and whether the `end` event stopped the integration.

    Steps in smooth motion can be longer than a contact. Each step is therefore probed, on a fine grid and at
    every discontinuity, and is repeated up to the first probe at which the rates disagree.
    """
    state = np.array(equations.start(), float, ndmin=1)
    compute_rates = _make_validated_rates(equations, len(state))
    duration = equations.duration
    min_scale = np.abs(state[state != 0]).min(initial=1.0).clip(1e-30)
    state_scales = np.where(state == 0, min_scale, np.abs(state))
    has_end_event = "end" in equations.events(0.0, state.tolist())
    probe_grid = np.linspace(0, duration, PROBE_COUNT + 1)
    step_times = [0.0]
    interpolants = list[StepPolynomial]()
    time = 0.0
    target_time = duration
    end_time = None
    euler_step_count = 0
    selector = _MethodSelector()
    while duration - time > _TIME_EPSILON * duration and end_time is None:
        target_time = target_time if target_time - time > _TIME_EPSILON * target_time else duration
        stepper = selector.method(
            compute_rates,
            time,
            state,
            target_time,
            max_step=duration / 200,
            rtol=1e-12,
            atol=1e-13 * state_scales,
        )
        # A component that starts at zero gets too tight a tolerance, so the stepper restarts as it grows.
        restart_scales = 1e3 * state_scales
        restart_time = time
        while stepper.status == "running" and end_time is None and (state_scales <= restart_scales).all():
            with warnings.catch_warnings(action="ignore"):  # LSODA also warns of the failure that it returns
                stepper.step()
            if stepper.status == "failed" or stepper.t == time:
                if selector.revert_to_lsoda():
                    break
                # Error control rejects every step across a discontinuity, so take an explicit Euler step.
                if time - restart_time <= _TIME_EPSILON * time:
                    euler_step_count += 1
                    euler_step = min(
                        _TIME_EPSILON * (time or duration) * 2 ** (euler_step_count // 4), duration - time
                    )
                    state = state + compute_rates(time, state) * euler_step
                    time = time + euler_step
                if euler_step_count > _MAX_EULER_STEPS:
                    raise _make_integration_error("the solver could not go on", time)
                break
            interpolant = StepPolynomial(stepper.dense_output())
            probe_times = _compute_probe_times(equations, interpolant, probe_grid, state_scales)
            end_time = _find_end_event_time(equations, interpolant, probe_times) if has_end_event else None
            if end_time is not None:
                probe_times = probe_times[probe_times < end_time]
            if mismatch_time := _find_first_rate_mismatch(equations, interpolant, probe_times, state_scales):
                target_time = mismatch_time
                end_time = None
                break
            if end_time is None or end_time > step_times[-1]:
                step_times.append(end_time or stepper.t)
                interpolants.append(interpolant)
            euler_step_count = 0 if stepper.t - time > 1e4 * _TIME_EPSILON * time else euler_step_count
            time = stepper.t
            state = stepper.y
            state_scales = np.maximum(state_scales, np.abs(stepper.y))
            if selector.update_method(stepper):
                break
    if not interpolants:
        raise _make_integration_error("the end event happens", 0.0)
    step_times[-1] = duration if end_time is None else step_times[-1]
    return DenseSolution(step_times, interpolants), end_time is not None


class _MethodSelector:
    """Selects LSODA by default, and DOP853 for a long non-stiff run while its steps are much longer."""

    def __init__(self) -> None:
        from scipy.integrate import DOP853, LSODA

        self._robust_method, self._explicit_method = LSODA, DOP853
        self.method = LSODA
        self._lsoda_time_span = 0.0  # covered in LSODA's last review interval; 0 until DOP853 is tried
        self._last_review_time = 0.0
        self._step_count = 0

    def update_method(self, stepper: Any) -> bool:
        """Count one step of `stepper`, and return True if `method` has changed."""
        self._step_count += 1
        if self._step_count % _METHOD_REVIEW_INTERVAL:
            return False
        time_span = stepper.t - self._last_review_time
        self._last_review_time = stepper.t
        # LSODA evaluates Jacobians only where the equations are stiff.
        if not self._lsoda_time_span and not stepper.njev:
            self.method, self._lsoda_time_span = self._explicit_method, time_span
            return True
        return time_span < 3 * self._lsoda_time_span and self.revert_to_lsoda()

    def revert_to_lsoda(self) -> bool:
        """Select LSODA, and return True if that changes `method`."""
        was_explicit = self.method is self._explicit_method
        self.method = self._robust_method
        return was_explicit


def _compute_probe_times(
    equations: OdeDefinition, interpolant: StepPolynomial, probe_grid: Array, state_scales: Array
) -> Array:
    """Return the sorted times within the step of `interpolant` at which to verify the rates."""
    start, end = interpolant.start_time, interpolant.end_time
    margin = 4 * _TIME_EPSILON * end
    if end - start < 1e4 * margin:
        return np.empty(0)
    discontinuity_probes = find_discontinuity_probe_times(
        equations.rates, interpolant.evaluate_state, [start, end], 1e-9 * state_scales
    )
    probe_times = probe_grid[probe_grid.searchsorted(start) : probe_grid.searchsorted(end)]
    if len(discontinuity_probes):
        probe_times = np.union1d(probe_times, discontinuity_probes)
    return probe_times[
        probe_times.searchsorted(start + margin, "right") : probe_times.searchsorted(end - margin)
    ]


def _make_validated_rates(equations: OdeDefinition, state_size: int) -> Any:
    """Return a wrapper of `equations.rates` that validates its output and enforces MAX_EVALUATIONS."""
    call_counter = count()

    def compute_rates(time: float, state: Array) -> Array:
        count_work(20)
        values = np.array(equations.rates(time, state.tolist()), ndmin=1)
        if values.dtype.char != "d":
            if np.iscomplexobj(values) and values.imag.any():
                raise _make_integration_error("the rates are complex numbers", time)
            values = values.real.astype(float)
        if values.shape != (state_size,):
            raise InputError.at(
                "", f"start gives {state_size} numbers, so rates must give as many, not {len(values)}."
            )
        if not all(map(math.isfinite, values.tolist())):
            raise _make_integration_error("the rates are not finite", time)
        if next(call_counter) > MAX_EVALUATIONS:
            raise InputError.at(
                "duration",
                f"the solver reached only {time:.4g} s in its limit of {MAX_EVALUATIONS:,} calls of rates. "
                "Give a shorter duration, or smooth out a sudden change.",
            )
        return values

    return compute_rates


def _find_first_rate_mismatch(
    equations: OdeDefinition, interpolant: StepPolynomial, probe_times: Array, state_scales: Array
) -> float | None:
    """Return the first of `probe_times` at which the slope of `interpolant` differs from the rates."""
    if not len(probe_times):
        return None
    count_work(2 * len(probe_times))
    step_length = interpolant.end_time - interpolant.start_time
    states, interpolated_changes = interpolant.sample_states_and_changes(probe_times)
    rates = np.array(list(map(equations.rates, probe_times.tolist(), states.tolist(), strict=True)))
    errors = np.abs(step_length * rates.reshape(states.shape) - interpolated_changes)
    indices, _ = (errors > 1e-5 * (state_scales + np.abs(interpolated_changes).max(axis=0))).nonzero()
    return float(probe_times[indices[0]]) if len(indices) else None


def _find_end_event_time(
    equations: OdeDefinition, interpolant: StepPolynomial, probe_times: Array
) -> float | None:
    """Return the time at which the `end` event falls through zero within the step, or None."""
    from scipy.optimize import brentq

    def evaluate_end_event(time: float, state: list[float]) -> float:
        return equations.events(time, state)["end"]

    times = np.array([interpolant.start_time, *probe_times, interpolant.end_time])
    states, _ = interpolant.sample_states_and_changes(times)
    values = np.array(list(map(evaluate_end_event, times.tolist(), states.tolist(), strict=True)))
    # Consecutive interpolants agree only to rounding error, so a step may start just below zero.
    if values[0] <= 0 and interpolant.start_time > 0 and abs(values[0]) < 1e-9 * (values[0] - values[-1]):
        return float(interpolant.start_time)
    for index in np.flatnonzero((values[:-1] >= 0) & (values[1:] < 0)):
        low, high = times[index : index + 2]
        return float(
            brentq(
                lambda time: evaluate_end_event(time, interpolant.evaluate_state(time)),
                low,
                high,
                xtol=1e-14 * high,
            )
        )
    return None


def _make_integration_error(cause: str, time: float) -> InputError:
    return InputError.at("duration", f"{cause} at {time:.4g} s. Check the numbers and the equations.")
