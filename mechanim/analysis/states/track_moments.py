"""The moments of a lone body's run that a problem asks about, along a track, on a rope or in flight."""

from contextlib import suppress

from mechanim.analysis.diagrams.asked_dimensions import find_asked_dimensions, find_variable_time
from mechanim.analysis.diagrams.guides.body_geometry import may_reveal_answer
from mechanim.analysis.diagrams.guides.flights import is_flight_to_ground
from mechanim.analysis.diagrams.guides.points import find_peak_force
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import InputError
from mechanim_physics.expressions.tree import collect_variables
from mechanim_physics.problems.variables import MomentQuantityRef

_MAX_MOMENT_COUNT = 3


def has_loop(variant: SolvedVariant) -> bool:
    return any(key.endswith(".loop") and entry.value for key, entry in variant.entries.items())


def is_lone_on_track(variant: SolvedVariant) -> bool:
    return len(variant.lab_trajectory.bodies) == 1 and any(".pieces_" in key for key in variant.entries)


def list_ghost_times(variant: SolvedVariant) -> list[float]:
    """Return the times in s of the ghosts that are visible from the start.

    They are at the asked moments on a track, at an asked peak force, at the end of an asked vertical
    dimension, and at the end of a flight or of a swing about a peg. A landing ball has a dashed
    outline instead.
    """
    trajectory = variant.lab_trajectory
    if may_reveal_answer(variant) or not (variant.clip.problem.finds or variant.clip.problem.unknowns):
        return []
    times = list_asked_track_times(variant)
    if peak := find_peak_force(variant):
        times.append(peak.time)
    is_pegged = trajectory.first("catch") and variant.end_time
    if is_pegged or (is_flight_to_ground(variant) and not variant.visuals.bodies[0].shape.is_circular):
        times.append(trajectory.duration)
    return times or _list_vertical_dimension_times(variant)


def _list_vertical_dimension_times(variant: SolvedVariant) -> list[float]:
    """Return the times in s at which a lone body on a vertical line is at the end of an asked dimension."""
    trajectory = variant.lab_trajectory
    if (
        len(trajectory.bodies) > 1
        or trajectory.velocities[..., 0].round(9).any()
        or "spring" in trajectory.forces.kinds
    ):
        return []
    times = {
        find_variable_time(variant, variable)
        for name in find_asked_dimensions(variant)
        for variable in collect_variables(variant.clip.problem.finds[name].expression)
        if isinstance(variable, MomentQuantityRef)
    }
    return sorted(times - {0.0})[:_MAX_MOMENT_COUNT]


def list_asked_track_times(variant: SolvedVariant) -> list[float]:
    """Return the times in s of the named moments that the problem uses, such as the top of a loop."""
    problem = variant.clip.problem
    if may_reveal_answer(variant) or not is_lone_on_track(variant):
        return []
    times = set()
    for variable in problem.dependencies:
        if isinstance(variable, MomentQuantityRef) and variable.moment in problem.moments:
            with suppress(InputError):  # raised if the moment does not occur
                times.add(find_variable_time(variant, variable))
    return sorted(time for time in times if 0 < time <= variant.lab_trajectory.duration)[:_MAX_MOMENT_COUNT]
