"""The duration of a run for which the file gives none."""

import math

import numpy as np

from mechanim_physics.multibody.analysis.period_detection import find_cycle
from mechanim_physics.multibody.simulation import Simulation
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, SOLVER_TOLERANCE

_STEP_BUDGETS = (3, 5, 8, 12, 17, 24, 34, 48, 68, 96)  # the step counts at which to test for an end
_EXTENDED_STEP_BUDGETS = (*_STEP_BUDGETS, 140, 200, 300, 450)
_TARGET_EVENT_COUNT = 6
_END_MARGIN = 1.15  # times the time of the last event
_MAX_DURATION_FACTOR = 1e4  # times the fallback duration, beyond which no event is sought


def choose_default_duration(
    simulation: Simulation,
    fallback_duration: float,
    last_trigger_time: float,
    use_extended_step_budget: bool,
    is_final_state_required: bool = False,
    has_short_run_out: bool = False,
) -> float:
    """Advance `simulation` until it is periodic, ends or exhausts its step budget; return an end time in s.

    `fallback_duration` is the baseline when no event occurs after `last_trigger_time`.
    With `is_final_state_required`, a motion that comes to rest within the step budget is not cut short.
    With `has_short_run_out`, a uniform motion after a few unnamed events ends soon after the last one.
    """
    simulation.advance_until(last_trigger_time)
    initial_step_count = len(simulation.steps)
    max_time = _MAX_DURATION_FACTOR * max(fallback_duration, last_trigger_time)
    events: list[tuple[float, str]] = []
    for step_budget in _EXTENDED_STEP_BUDGETS if use_extended_step_budget else _STEP_BUDGETS:
        simulation.advance_until(max_time, initial_step_count + step_budget)
        events = _list_events_after(simulation, last_trigger_time)
        if cycle := find_cycle(simulation, last_trigger_time):
            is_oscillation = any(
                event.name == "turn" and event.time > cycle.start_time for event in simulation.events
            )
            return max(
                cycle.start_time + cycle.period * (2 if is_oscillation else 1), 1.2 * last_trigger_time
            )
        has_enough_events = (
            not is_final_state_required
            and len(events) >= _TARGET_EVENT_COUNT
            and any(name in ("turn", "rest") for _, name in events)
        )
        if (
            simulation.is_finished
            or simulation.time >= max_time
            or (not use_extended_step_budget and (has_enough_events or _has_acceleration_decayed(simulation)))
        ):
            break
    has_terminated = simulation.is_finished and not (simulation.error or simulation.is_out_of_bounds)
    if has_terminated and len(events) < _TARGET_EVENT_COUNT:
        return simulation.time
    if is_final_state_required and len(events) > _TARGET_EVENT_COUNT and _is_at_rest(simulation):
        return _END_MARGIN * events[-1][0]
    if is_final_state_required and (settling_time := _find_settling_time(simulation, max_time)):
        return settling_time
    has_only_unnamed_events = 0 < len(events) < _TARGET_EVENT_COUNT and not any(name for _, name in events)
    if has_short_run_out and has_only_unnamed_events and _has_zero_acceleration(simulation):
        return _END_MARGIN * events[-1][0]
    if events:
        return _choose_time_after_events(events) or fallback_duration
    if 0 < last_trigger_time < fallback_duration / 100 and _has_zero_acceleration(simulation):
        return 2 * last_trigger_time  # uniform motion after a brief force, as on a bullet in a plank
    if last_trigger_time < fallback_duration or not last_trigger_time:
        return max(fallback_duration, 1.5 * last_trigger_time)
    return 1.3 * last_trigger_time


def _choose_time_after_events(events: list[tuple[float, str]]) -> float:
    """Return a time in s after the first few `events`, and after the first stop that follows an impact."""
    first_impact_index = next((index for index, (_, name) in enumerate(events) if name == "impact"), 0)
    stop_indices = [
        index
        for index, (_, name) in enumerate(events)
        if name in ("turn", "rest") and index >= first_impact_index
    ]
    time, name = events[min(max([_TARGET_EVENT_COUNT - 1, *stop_indices[:1]]), len(events) - 1)]
    is_final = name in ("rest", "landing") or len(events) > 2
    return time * (_END_MARGIN if is_final else 2.0 if name in ("turn", "impact") else 1.5)


def _list_events_after(simulation: Simulation, start_time: float) -> list[tuple[float, str]]:
    """Return one (time, name) for each event time after `start_time`, preferring `impact` and `rest`."""
    names_by_time = dict.fromkeys(simulation.unnamed_event_times, "") | {
        event.time: event.name
        for event in sorted(simulation.events, key=lambda event: event.name in ("impact", "rest"))
    }
    return sorted((time, name) for time, name in names_by_time.items() if time > start_time)


def _find_settling_time(simulation: Simulation, max_time: float) -> float | None:
    """Return the time in s after which a damped motion has no acceleration left, or None."""
    if not (simulation.steps and _has_acceleration_decayed(simulation)):
        return None
    accelerations = np.array(_list_max_accelerations(simulation))
    index = np.flatnonzero(accelerations >= COINCIDENCE_TOLERANCE * accelerations.max())[-1]
    is_gradual = accelerations[index + 1] > SOLVER_TOLERANCE * accelerations[index]
    return min(simulation.steps[index].end_time, max_time) if is_gradual else None


def _is_at_rest(simulation: Simulation) -> bool:
    return not simulation.steps[-1].dynamics.batch.velocities.any()


def _list_max_accelerations(simulation: Simulation) -> list[float]:
    return [float(np.abs(step.dynamics.solution.accelerations).max()) for step in simulation.steps]


def _has_zero_acceleration(simulation: Simulation) -> bool:
    accelerations = _list_max_accelerations(simulation)
    return bool(accelerations) and accelerations[-1] <= SOLVER_TOLERANCE * max(accelerations)


def _has_acceleration_decayed(simulation: Simulation) -> bool:
    """Return whether the run is near a terminal speed, where steps stay short although nothing changes."""
    accelerations = _list_max_accelerations(simulation)
    return 0 < accelerations[-1] < COINCIDENCE_TOLERANCE * max(accelerations) and math.isfinite(
        accelerations[-1]
    )
