"""Sentences on what is seen while the motion plays, each computed from the simulation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.limiting_speeds import find_reached_belt
from mechanim.storyboard.sections.subjects import compose_name, has_template
from mechanim.text.paragraphs import TextLine
from mechanim_physics import Event, measures

_SAMPLE_COUNT = 65
_TOLERANCE = 1e-4  # relative
_MAX_EVENT_COUNT = 3
_LEVEL_FRACTION = 0.02  # of the greatest change of speed, under which the speed has leveled off


class Observation(NamedTuple):
    time: float  # s, physical, from which it can be seen
    sentence: TextLine


def describe_trend(variant: SolvedVariant, owner: str, end_time: float, narrator: Narrator) -> list[TextLine]:
    """Return a sentence on the speed of the body `owner`, or else of the first, if its course is simple."""
    trajectory = variant.grouped_trajectory
    indices = [index for index, body in enumerate(trajectory.bodies) if not (body.is_auxiliary or body.group)]
    moving_indices = [index for index in indices if trajectory.velocities[:, index].any()]
    if not (indices := moving_indices or [index for index in indices if trajectory.spins[:, index].any()]):
        return []
    index = max(indices, key=lambda index: trajectory.bodies[index].name == owner)
    times = np.linspace(0, min(end_time, trajectory.duration), _SAMPLE_COUNT)
    states = trajectory.at(times, before=times > 0)
    velocities = states.velocities[:, index]
    speeds = np.linalg.norm(velocities, axis=1) if moving_indices else np.abs(states.spins[:, index])
    changes, tolerance = np.diff(speeds), _TOLERANCE * speeds.max()
    turn_count = sum(event.name == "turn" and event.time < times[-1] for event in trajectory.events)
    if trajectory.impulses.times[trajectory.impulses.times < times[-1]].any():
        return []
    name = trajectory.bodies[index].name
    belt = find_reached_belt(variant, variant.lab_trajectory.index(name), (0.0, float(times[-1])))
    if np.ptp(speeds) <= tolerance:
        template_name = "constant_speed"
    elif belt:
        template_name = "reaches_belt_speed"
    elif (
        changes.min() >= -tolerance / 10
        and changes[-_SAMPLE_COUNT // 8 :].max() < _LEVEL_FRACTION * changes.max()
    ):
        template_name = "levels_off"
    elif changes.min() >= 0:
        template_name = "speeds_up_steadily" if np.ptp(changes) <= tolerance / 10 else "speeds_up"
    elif changes.max() <= 0:
        template_name = "slows_to_rest" if speeds[-1] <= tolerance else "slows_down"
    elif turn_count > 1 and len(indices) == 1:
        template_name = "oscillates"
    elif trajectory.first("landing") and velocities[0, 1] > tolerance and velocities[-1, 1] < -tolerance:
        template_name = "flies"
    else:
        return []
    body, source = (compose_name(variant, part_name, narrator) for part_name in (name, belt))
    return [narrator.compose_line(f"check.{template_name}", body=body, source=source)]


def iterate_event_observations(
    variant: SolvedVariant, end_time: float, narrator: Narrator, states_energy: bool = True
) -> Iterator[Observation]:
    """Yield sentences on the first event of each of a few kinds, up to `end_time` (s)."""
    events: dict[str, Event] = {}
    for event in variant.lab_trajectory.events:
        is_known = event.name == "impact" or has_template(narrator, f"check.event_{event.name}")
        # A turn at the end of the playback is only seen as a stop.
        last_time = end_time * (1 - _TOLERANCE * (event.name == "turn"))
        if is_known and event.bodies and 0 < event.time <= last_time:
            events.setdefault(event.name, event)
    has_particles = any(body.group for body in variant.lab_trajectory.bodies)
    for event in list(events.values())[:_MAX_EVENT_COUNT]:
        names = {
            key: compose_name(variant, name, narrator)
            for key, name in zip(("body", "other"), event.bodies, strict=False)
        }
        if event.name != "impact" and not has_particles:
            yield Observation(event.time, narrator.compose_line(f"check.event_{event.name}", **names))
        elif event.name == "impact" and len(names) == 1 and _is_reversed(variant, event):
            yield Observation(event.time, narrator.compose_line("check.bounces", **names))
        elif event.name == "impact" and len(names) > 1:
            template_name = "check.groups_collide" if has_particles else "check.collide"
            yield Observation(event.time, narrator.compose_line(template_name, **names))
            for sentence in _iterate_collision_sentences(variant, event, end_time, narrator, states_energy):
                yield Observation(event.time, sentence)


def _is_reversed(variant: SolvedVariant, event: Event) -> bool:
    """Return whether the impact `event` turns its body's velocity by over a right angle."""
    states = variant.lab_trajectory.at(np.array([event.time] * 2), before=np.array([True, False]))
    names = [body.name for body in states.bodies]
    return event.bodies[0] in names and np.dot(*states.velocities[:, names.index(event.bodies[0])]) < 0


def _iterate_collision_sentences(
    variant: SolvedVariant, event: Event, end_time: float, narrator: Narrator, states_energy: bool
) -> Iterator[TextLine]:
    """Yield the outcome of the run's only collision, if no force but those of the collision does work."""
    trajectory = variant.lab_trajectory
    body_names = {body.group or body.name for body in trajectory.bodies}
    is_only_impact = sum(other.name == "impact" for other in trajectory.events) == 1
    if not is_only_impact or body_names != set(event.bodies) or end_time <= event.time:
        return
    states = trajectory.at(np.array([0.0, event.time, min(end_time, trajectory.duration)]), before=True)
    initial, before, after = measures.kinetic_energy(states).reshape(3, -1).sum(axis=1).tolist()
    has_particles = len(trajectory.bodies) > len(body_names)
    is_instant = bool(np.any(trajectory.impulses.times == event.time))
    if is_instant and not has_particles:
        states = trajectory.at(np.array([event.time] * 2), before=np.array([True, False]))
        before, after = measures.kinetic_energy(states).reshape(2, -1).sum(axis=1).tolist()
        for body, spins in zip(states.bodies, states.spins.T, strict=True):
            if not spins[0] and abs(spins[1]) > _TOLERANCE:
                yield narrator.compose_line(
                    "check.starts_spinning", body=compose_name(variant, body.name, narrator)
                )
                break
        if np.ptp(states.velocities[1], axis=0).max() <= _TOLERANCE * np.abs(states.velocities).max():
            yield narrator.compose_line("check.move_together")
    elif not (has_particles and np.isclose(initial, before)):
        return
    lost_fraction = 1 - after / before if before and states_energy else -1.0
    if abs(lost_fraction) < _TOLERANCE:
        yield narrator.compose_line("check.energy_conserved")
    elif 0.01 <= lost_fraction < 0.995:
        yield narrator.compose_line(
            "check.energy_lost", percentage=narrator.compose_percentage(lost_fraction)
        )
