"""Qualitative comparison of two trajectories: events, contact states and directions of motion."""

from collections.abc import Iterator
from itertools import combinations, groupby

import numpy as np

from mechanim_physics import Trajectory
from mechanim_physics.trajectory.aggregation import aggregate_groups
from mechanim_physics.trajectory.array_types import Array

_SAMPLE_COUNT = 64
_MAX_EVENT_SAMPLES = 50
_PHASE_COUNT = 3  # later phases of a periodic motion depend only on the duration
_ZERO_FRACTION = 1e-7  # relative to the largest value in the trajectory
_FRICTION_KINDS = ("friction", "static_friction", "kinetic_friction", "static_rubbing", "kinetic_rubbing")
_CONTACT_KINDS = (*_FRICTION_KINDS, "normal", "contact", "tension")

EventKey = tuple[str, tuple[int, ...]]  # a name and body indices, which renaming a body does not change


def find_regime_change(original: Trajectory, changed: Trajectory) -> str | None:
    """Return a clause that describes the first qualitative difference, or None."""
    original, changed = aggregate_groups(original), aggregate_groups(changed)
    if len(original.bodies) != len(changed.bodies):
        return "the number of bodies is different"
    for difference in _compare_events(original, changed):
        return difference
    samples = [trajectory.at(_list_sample_times(trajectory)) for trajectory in (original, changed)]
    return next(_compare_contacts(*samples), None) or next(_compare_directions(*samples), None)


def _list_sample_times(trajectory: Trajectory) -> Array:
    """Return sample times in s, offset by an irrational fraction to avoid the zeros of round inputs."""
    event_times = [event.time for event in trajectory.events[:_MAX_EVENT_SAMPLES]]
    edges = np.unique([*np.linspace(0, trajectory.duration, _SAMPLE_COUNT), *event_times]).clip(
        max=trajectory.duration
    )
    widths = np.diff(edges)
    times = (edges[:-1] + widths / np.e)[widths > 1e-6 * trajectory.duration]
    return times if len(times) else edges


def _find_first_times(trajectory: Trajectory) -> dict[EventKey, float]:
    indices = {body.name: index for index, body in enumerate(trajectory.bodies)}
    return {
        (event.name, tuple(sorted(indices[name] for name in event.bodies if name in indices))): event.time
        for event in reversed(trajectory.events)
    }


def _compare_events(original: Trajectory, changed: Trajectory) -> Iterator[str]:
    def describe_event(key: EventKey) -> str:
        bodies = " and ".join(changed.bodies[index].name for index in key[1])
        return f"the event {key[0]}" + f" of {bodies}" * bool(bodies)

    old, new = _find_first_times(original), _find_first_times(changed)
    yield from (f"{describe_event(key)} no longer happens" for key in old if key not in new)
    yield from (f"{describe_event(key)} now happens" for key in new if key not in old)
    for first, second in combinations(list(old)[:_MAX_EVENT_SAMPLES], 2):
        old_order, new_order = (
            _compute_signs(np.array(times[first] - times[second]), trajectory.duration)
            for times, trajectory in ((old, original), (new, changed))
        )
        if old_order != new_order:
            yield f"{describe_event(first)} and {describe_event(second)} come in another order"


def _compute_signs(values: Array, scale: float) -> Array:
    return np.sign(values) * (np.abs(values) > _ZERO_FRACTION * scale)


def _list_phases(states: Array) -> list[float]:
    return [state for state, _ in groupby(states.tolist())][:_PHASE_COUNT]


def _compare_contacts(original: Trajectory, changed: Trajectory) -> Iterator[str]:
    for kind in _CONTACT_KINDS:
        for index, body in enumerate(changed.bodies):
            old, new = (_read_contact_state(trajectory, index, kind) for trajectory in (original, changed))
            force = f"the {kind.replace('_', ' ').replace('rubbing', 'friction')} force on {body.name}"
            if old[0] != new[0]:
                yield f"{force} acts at other times"
            elif kind in _FRICTION_KINDS and old[1] @ new[1] < 0:
                yield f"{force} points the other way"


def _read_contact_state(trajectory: Trajectory, index: int, kind: str) -> tuple[list[float], Array]:
    """Return the phases of the number of active forces of `kind`, and their first nonzero sum."""
    forces = trajectory.forces
    vectors = forces.vectors[:, (forces.bodies == index) & (forces.kinds == kind)]
    scale = np.abs(forces.vectors[:, forces.bodies == index]).max(initial=0)
    counts = _compute_signs(np.linalg.norm(vectors, axis=-1), scale).sum(axis=1)
    return _list_phases(counts), vectors[np.argmax(counts > 0)].sum(axis=0)


def _compare_directions(original: Trajectory, changed: Trajectory) -> Iterator[str]:
    for index, body in enumerate(changed.bodies):
        old, new = (_read_directions(trajectory, index) for trajectory in (original, changed))
        yield from (f"{body.name} {change}" for change in old if old[change] != new[change])


def _read_directions(trajectory: Trajectory, index: int) -> dict[str, object]:
    """Return the signs of a body's motion, each keyed by the clause that describes its change."""
    velocity_signs = _compute_signs(trajectory.velocities[:, index], np.abs(trajectory.velocities).max())
    spin_signs = _compute_signs(
        trajectory.spins[:, index],
        max(np.abs(trajectory.spins).max(), 1 / trajectory.duration if trajectory.duration else 1),
    )
    speeds = np.linalg.norm(trajectory.velocities[:2, index], axis=-1)
    return {
        "moves in another direction": [_list_phases(axis) for axis in velocity_signs.T],
        "turns in another direction": _list_phases(spin_signs),
        "starts with another sign of acceleration": _compute_signs(np.diff(speeds), speeds.max()).tolist(),
    }
