"""Detection of sign changes in a custom system's event functions."""

from functools import partial

import numpy as np

from mechanim_physics.numerics.roots import refine_near_zero_minima
from mechanim_physics.own.dense_solution import DenseSolution
from mechanim_physics.own.discontinuity_detection import find_discontinuity_probe_times
from mechanim_physics.own.ode_definition import OdeDefinition
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import Array

_PROBE_COUNT = 20_000


def find_events(
    equations: OdeDefinition, solution: DenseSolution, sample_times: Array
) -> list[tuple[str, float]]:
    """Return (name, time) for each sign change, sorted by time. `end` counts only downward crossings."""
    from scipy.optimize import brentq

    def evaluate_event(time: float, name: str) -> float:
        return float(equations.events(time, solution.evaluate_state(time))[name])

    if not equations.events(0.0, solution.evaluate_state(0.0)):
        return []
    times = _compute_probe_times(equations, solution, sample_times)
    event_rows = list(
        map(equations.events, times.tolist(), solution.sample_states(times).tolist(), strict=True)
    )
    events = []
    for name in event_rows[0]:
        values = np.array([row[name] for row in event_rows], float)
        refined_times, values = refine_near_zero_minima(
            partial(evaluate_event, name=name), times, values, _compute_zero_tolerance(values)
        )
        # An initial zero, or a value within rounding error of zero, is not a sign change.
        signs = np.where(np.abs(values) > _compute_zero_tolerance(values), np.sign(values), 0)
        nonzero_indices = np.flatnonzero(signs)
        if (
            len(nonzero_indices)
            and (name != "end" or signs[nonzero_indices[-1]] > 0)
            and signs[-1] == 0
            and times[-1] - refined_times[nonzero_indices[-1]] <= times[-1] / _PROBE_COUNT * 1.01
        ):
            events.append((normalize_name(name), float(times[-1])))  # a zero at the final time
        for change_index in np.flatnonzero(np.diff(signs[nonzero_indices])):
            low, high = refined_times[nonzero_indices[change_index : change_index + 2]]
            if name != "end" or signs[nonzero_indices[change_index]] > 0:
                events.append(
                    (
                        normalize_name(name),
                        float(brentq(evaluate_event, low, high, (name,), xtol=1e-15 * high)),
                    )
                )
    return sorted(events, key=lambda event: event[::-1])


def _compute_zero_tolerance(values: Array) -> float:
    return 1e-11 * float(np.abs(values).max())


def _compute_probe_times(equations: OdeDefinition, solution: DenseSolution, sample_times: Array) -> Array:
    zero_tolerances = 1e-9 * np.abs(solution.sample_states(sample_times)).max(axis=0)
    step_times = np.union1d(solution.step_times, [sample_times[-1]]).tolist()
    discontinuity_probes = [
        find_discontinuity_probe_times(
            equations.events, solution.evaluate_state, step_times[start : start + 9], zero_tolerances
        )
        for start in range(0, len(step_times) - 1, 8)
    ]
    return np.unique(
        np.concatenate(
            [sample_times, np.linspace(0, sample_times[-1], _PROBE_COUNT + 1), *discontinuity_probes]
        )
    )
