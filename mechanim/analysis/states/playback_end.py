"""The end of the default playback, which omits repeated swings and motion that no find is about."""

from collections.abc import Sequence

import numpy as np

from mechanim.analysis.diagrams.guides.points import find_peak_force
from mechanim.analysis.states.track_moments import is_lone_on_track
from mechanim.analysis.timeline import resolve_moment_time
from mechanim.analysis.variants import SolvedVariant, add_playback_moments
from mechanim.clip.defaults import PANEL_KEYS
from mechanim_physics import Trajectory
from mechanim_physics.problems.variables import MomentQuantityRef, Occurrence, ResultRef
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.visuals.enlargement import measure_body_size

_EXTREME_TOLERANCE = 1e-6  # relative
_TIME_TOLERANCE = 1e-6  # relative
_APEX_TOLERANCE = 0.01  # relative; the time of a smooth maximum is less precise than its value
_LANDING_FRACTION = 0.99  # of the time of flight, after which a find may be about the landing
_LEVEL_RUN_FRACTION = 0.6  # of the duration; from rest, a body then travels about its own length
_SLOPE_RUN_FRACTION = 0.9  # of the time on a slope, so that the body stays clear of its foot
_MIN_SLOPE_SINE = 0.02
_LAP_FRACTION = 0.75  # of a lap, which ends before the body reaches the mark of the radius
_MAX_ROD_TURN = np.radians(6)  # so that a force keeps about its initial angle to the rod
_MAX_ROLLING_DISTANCE = 6.0  # radii
_END_MARGIN = 0.6  # of a body's drawn size, from its center to the end of its track
_PEAK_OVERRUN = 1.6  # of the time of an asked peak force, so that the body visibly passes that point
_END_KEYS = ("duration", "until")


def find_playback_end(variants: Sequence[SolvedVariant]) -> float | None:
    """Return the time in s at which the clip ends, or None to play the whole run.

    That is the first turning point, landing or stop by which every find has its value, or a part of a level
    run or of a rotation.
    It is None if the file sets the length or if a find needs the whole run. Except for a braking body, it is
    also None if the file sets the playback or the panels.
    Pauses at t = 0 do not prevent an end at an asked highest point.
    """
    variant = variants[0]
    clip, trajectory = variant.clip, variant.lab_trajectory
    if stop_time := find_braking_stop_time(variants):
        return stop_time
    if (
        not _has_default_end(variants)
        or not (clip.problem.finds or clip.problem.unknowns)
        or any(map(clip.playback.is_field_set, ("slow_motion", "seconds")))
        or any(map(clip.show.is_field_set, (*PANEL_KEYS, "strobes")))
    ):
        return None
    if apex_time := _find_asked_apex_time(variant):
        return apex_time
    if clip.playback.is_field_set("pauses"):
        return None
    if track_end_time := _find_track_end_time(variant):
        return track_end_time
    if (last_time := _find_last_asked_time(variant)) is None:
        return None
    if not last_time and (end_time := _find_short_rotation_end(variant)):
        return end_time
    forces = trajectory.forces
    spring_forces = forces.vectors[:, forces.kinds == "spring", 0]
    is_level_oscillator = len(trajectory.bodies) == 1 and not trajectory.velocities[..., 1].round(9).any()
    if is_level_oscillator and ((spring_forces > 0).any(axis=0) & (spring_forces < 0).any(axis=0)).any():
        return None  # its figure marks both turning points
    is_tethered = forces.vectors[:, np.isin(forces.kinds, ("tension", "spring", "hinge"))].any()
    for event in trajectory.events:
        if event.name == "turn" and is_tethered and event.time > last_time * (1 - _TIME_TOLERANCE):
            return event.time
        if (
            event.name == "landing"
            and len(trajectory.bodies) == 1
            and 0 < last_time < _LANDING_FRACTION * event.time
        ):
            return event.time * (1 - _TIME_TOLERANCE)  # before the velocity jumps
        if event.name == "rest" and last_time and _is_final_rest(trajectory, event.time, last_time):
            return event.time
    if last_time:
        end_time = _PEAK_OVERRUN * last_time
        return end_time if find_peak_force(variant) and end_time < trajectory.duration else None
    if exit_time := _find_slope_exit_time(trajectory):
        return _SLOPE_RUN_FRACTION * exit_time
    if _is_uniform_lap(trajectory) and not is_tethered:
        return _LAP_FRACTION * trajectory.duration
    is_hoisted = is_tethered and len(trajectory.bodies) == 1
    is_shortened = _is_straight_run(trajectory, 0) or (is_hoisted and _is_straight_run(trajectory, 1))
    return _LEVEL_RUN_FRACTION * trajectory.duration if is_shortened else None


def _find_asked_apex_time(variant: SolvedVariant) -> float | None:
    """Return the time in s of a launched body's highest point, if no find or pause is later."""
    trajectory = variant.lab_trajectory
    turn = trajectory.first("turn")
    if not turn or any(pause.at != 0 for pause in variant.clip.playback.pauses):
        return None
    last_time = _find_last_asked_time(variant)
    rises = trajectory.at(turn.time).positions[0, :, 1] - trajectory.positions[0, :, 1]
    is_asked = last_time and np.isclose(last_time, turn.time, _APEX_TOLERANCE, 0)
    return turn.time if is_asked and rises.round(9).max() > 0 else None


def find_braking_stop_time(variants: Sequence[SolvedVariant]) -> float | None:
    """Return the time in s at which a body's given acceleration has stopped it, and would reverse it.

    Return None if a find, a pause or a trigger may need a later time. In a file with no question, only a
    vehicle or an elevator counts, since the reversal of any other body may be what the file demonstrates.
    """
    variant = variants[0]
    clip, trajectory = variant.clip, variant.lab_trajectory
    has_slow_motion = clip.playback.is_field_set("slow_motion") and clip.playback.slow_motion
    if not _has_default_end(variants) or clip.problem.trigger_moments or has_slow_motion:
        return None
    has_question = clip.problem.finds or clip.problem.unknowns
    stop_times = [
        event.time
        for event in trajectory.events
        if event.name == "turn"
        for name in event.bodies
        if _is_key_set(variant, f"{normalize_name(name)}.acceleration")
        and (has_question or variant.appearances[trajectory.index(name)].has_cabin)
    ]
    if not stop_times or (last_time := _find_last_asked_time(variant)) is None:
        return None
    clock = add_playback_moments(variants)
    pause_times = [
        resolve_moment_time(pause.at, clock, f"playback.pauses[{index + 1}].at")
        for index, pause in enumerate(clip.playback.pauses)
    ]
    last_time = max([last_time, *pause_times])
    return max(stop_times[0], last_time) if last_time < stop_times[0] * (1 + _TIME_TOLERANCE) else None


def _is_key_set(variant: SolvedVariant, key: str) -> bool:
    return key in variant.entries and variant.entries[key].raw_value is not None


def _has_default_end(variants: Sequence[SolvedVariant]) -> bool:
    """Return whether `variants` is a single mechanism, with no named moment and no given length."""
    variant = variants[0]
    return (
        len(variants) == 1
        and isinstance(variant.clip.physics, DynamicTable)
        and not variant.clip.problem.moments
        and not any(_is_key_set(variant, key) for key in _END_KEYS)
    )


def _is_final_rest(trajectory: Trajectory, time: float, last_asked_time: float) -> bool:
    """Return whether every body is at rest from `time` (s) on, and `last_asked_time` (s) is no later."""
    is_later = trajectory.times > time
    motions = (trajectory.velocities[is_later], trajectory.spins[is_later])
    return last_asked_time < time * (1 + _TIME_TOLERANCE) and not any(
        values.round(9).any() for values in motions
    )


def _find_short_rotation_end(variant: SolvedVariant) -> float | None:
    """Return the time in s by which a hinged rod has turned a little, or a wheel has rolled a few radii."""
    trajectory = variant.lab_trajectory
    parameters = variant.solution.evaluator.parameters
    assert isinstance(parameters, DynamicTable)
    carried_names = {name for name, part in parameters.parts.items() if part.carrier_name}
    indices = [index for index, body in enumerate(trajectory.bodies) if body.name not in carried_names]
    if len(indices) != 1 or not trajectory.spins.any():
        return None
    (index,) = indices
    shape = variant.visuals.bodies[index].shape
    if shape.is_slender and "hinge" in trajectory.forces.kinds and not trajectory.spins[0].any():
        progress = np.abs(trajectory.angles[:, index] - trajectory.angles[0, index]) / _MAX_ROD_TURN
    elif shape.is_circular and not trajectory.velocities[..., 1:].round(9).any():
        distances = np.abs(trajectory.positions[:, index, 0] - trajectory.positions[0, index, 0])
        progress = distances / (_MAX_ROLLING_DISTANCE * shape.corner_radius)
    else:
        return None
    if progress.max() <= 1:
        return None
    return float(np.interp(1, np.maximum.accumulate(progress), trajectory.times))


def _find_slope_exit_time(trajectory: Trajectory) -> float | None:
    """Return the time in s at which a single body leaves the straight slope on which it starts, or None."""
    forces = trajectory.forces
    normals = forces.vectors[:, forces.kinds == "normal"].sum(axis=1) @ (1, 1j, 0)
    if len(trajectory.bodies) > 1 or abs(np.sin(2 * np.angle(normals[0]))) < _MIN_SLOPE_SINE:
        return None
    is_on_slope = np.isclose(np.sign(normals), np.sign(normals[0]))
    exit_index = int(is_on_slope.argmin())
    return float(trajectory.times[exit_index]) if exit_index > 2 else None


def _is_uniform_lap(trajectory: Trajectory) -> bool:
    """Return whether a single body completes one lap at constant speed, under no gravity in its plane."""
    velocities = trajectory.velocities[:, 0] @ (1, 1j, 0)
    return bool(
        len(trajectory.bodies) == 1
        and not trajectory.gravity
        and np.allclose(np.abs(velocities), abs(velocities[0]))
        and np.isclose(np.ptp(np.unwrap(np.angle(velocities))), 2 * np.pi, rtol=0.01)
    )


def _is_straight_run(trajectory: Trajectory, axis_index: int) -> bool:
    """Return whether the bodies move along the axis at `axis_index` under constant forces, with no event."""
    return bool(
        trajectory.velocities.any()
        and not (
            trajectory.events
            or trajectory.spins.any()
            or np.delete(trajectory.velocities, axis_index, axis=-1).round(9).any()
        )
        and np.allclose(trajectory.accelerations, trajectory.accelerations[0])
    )


def _find_track_end_time(variant: SolvedVariant) -> float | None:
    """Return the time in s at which a lone body nears the level end of its track, before it flies off.

    Return None unless every find is a final quantity that already has its value then.
    """
    trajectory = variant.lab_trajectory
    leave = trajectory.first("leave")
    if not (leave and is_lone_on_track(variant)):
        return None
    velocity = trajectory.at(leave.time, before=True).velocities[0, 0]
    if not abs(velocity[1]) < _EXTREME_TOLERANCE * abs(velocity[0]):
        return None
    margin = _END_MARGIN * measure_body_size(variant.visuals.bodies[0].shape) / abs(velocity[0])  # s
    time = max(leave.time - float(margin), leave.time / 2)
    for variable in variant.clip.problem.dependencies:
        if not (isinstance(variable, MomentQuantityRef) and variable.moment == "final"):
            return None
        values = variant.read_quantity(variable.reference).sample_magnitudes(
            np.array([time, trajectory.duration])
        )
        if not np.isclose(values[0], values[1], _EXTREME_TOLERANCE, 0):
            return None
    return time


def _find_last_asked_time(variant: SolvedVariant) -> float | None:
    """Return the time in s by which every find has its value, or None if one needs the whole run."""
    evaluator = variant.solution.evaluator
    last_time = 0.0
    for variable in variant.clip.problem.dependencies:
        if isinstance(variable, ResultRef | Occurrence):
            return None
        if not isinstance(variable, MomentQuantityRef):
            continue
        if variable.moment in ("final", "mean") or "period" in variable.reference.name:
            return None
        if variable.moment in ("max", "min"):
            tolerance = _EXTREME_TOLERANCE * abs(evaluator.evaluate_scalar(variable))
            last_time = max(last_time, evaluator.find_extreme_time(variable, tolerance))
        elif variable.moment != "initial":
            occurrence = Occurrence(variable.moment, variable.occurrence)
            last_time = max(last_time, evaluator.find_moment_time(occurrence, owner=variable.reference.owner))
    return last_time
