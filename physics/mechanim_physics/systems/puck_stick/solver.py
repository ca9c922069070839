"""Event-driven solver of the impacts, and conversion of the relative motion to the world frame."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.simultaneity import snap_time
from mechanim_physics.schema.body_styles import get_top_view_sprite
from mechanim_physics.systems.puck_stick.parameters import PuckStickParameters
from mechanim_physics.systems.puck_stick.phases import (
    PuckStickPhase,
    compute_free_phase,
    compute_min_rebound_speed,
    compute_rigid_rotation_phase,
    compute_sliding_phases,
    find_next_contact_time,
)
from mechanim_physics.systems.puck_stick.reduced_model import ReducedModel, RelativeState
from mechanim_physics.trajectory.array_types import stack_planar_paths
from mechanim_physics.trajectory.forces import ForceTable, ImpulseTable, Wrench
from mechanim_physics.trajectory.trajectory import Body, Event, Trajectory
from mechanim_physics.visuals.annotation_anchors import LengthAnchor
from mechanim_physics.visuals.decorations import PivotMarker
from mechanim_physics.visuals.shapes import Disc, Rod
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

MAX_IMPACTS = 10_000
_BODY_NAMES = ("puck", "stick")
_RESULT_NAMES = ("puck_vx", "puck_vy", "stick_vx", "stick_vy", "stick_spin", "impulse", "energy_lost")


def solve_puck_stick(parameters: PuckStickParameters) -> Trajectory:
    model = ReducedModel.from_parameters(parameters)
    geometry = parameters.impact_geometry
    puck = parameters.puck
    tilt = math.radians(parameters.stick.tilt)
    hub = -1j * model.center_offset * cmath.rect(1, tilt)
    initial_state = RelativeState(
        0.0, geometry.contact_position - puck.distance - hub, complex(puck.speed), tilt, 0.0, 0.0
    )
    passing_time = (2 * puck.distance + parameters.stick.length / 2) / puck.speed

    if geometry.impact_position is None:
        return _build_trajectory(
            parameters,
            hub,
            [compute_free_phase(initial_state, parameters.duration or passing_time)],
            [],
            None,
        )
    impact_time = (puck.distance + (geometry.impact_position - geometry.contact_position).real) / puck.speed
    impact_time = snap_time(impact_time, [parameters.duration or math.inf])
    if parameters.duration is not None and parameters.duration < impact_time:
        return _build_trajectory(
            parameters, hub, [compute_free_phase(initial_state, parameters.duration)], [], None
        )

    state_before = initial_state._replace(time=impact_time, offset=geometry.impact_position - hub)
    if parameters.is_perfectly_inelastic:
        state_after = model.apply_inelastic_impact(state_before)
    else:
        state_after = model.apply_impact(
            state_before, model.compute_contact(state_before), parameters.restitution
        )
    end_time = parameters.duration or impact_time + _compute_post_impact_duration(
        model, state_before, state_after
    )
    phases = [compute_free_phase(initial_state, impact_time)]
    events = [Event("impact", impact_time, _BODY_NAMES)]
    if parameters.is_perfectly_inelastic:
        phases.append(compute_rigid_rotation_phase(model, state_after, end_time - impact_time))
    else:
        _simulate_impacts(model, parameters.restitution, state_before, end_time, phases, events)
    phases[-1].time[-1] = end_time  # removes rounding error
    return _build_trajectory(parameters, hub, phases, events, len(phases[0].time))


def _compute_post_impact_duration(
    model: ReducedModel, state_before: RelativeState, state_after: RelativeState
) -> float:
    """Return the time in s for a third of a revolution or a travel of one stick length, if sooner."""
    hub_velocity = model.recoil_fraction * (state_before.velocity - state_after.velocity)
    translation_rate = max(abs(hub_velocity), abs(hub_velocity + state_after.velocity)) / (
        2 * model.half_length
    )
    max_rate = max(translation_rate, abs(state_after.spin) / (math.tau / 3))
    crossing_time = 2 * model.half_length / abs(state_before.velocity)
    if max_rate * crossing_time < 1e-9:  # the pivot has absorbed all the motion
        return crossing_time
    # The duration is capped for slow motion, so that the approach still spans several frames.
    return max(min(1 / max_rate, 8 * crossing_time), 1 / (3 * max_rate))


def _simulate_impacts(
    model: ReducedModel,
    restitution: float,
    state: RelativeState,
    end_time: float,
    phases: list[PuckStickPhase],
    events: list[Event],
) -> None:
    """Simulate from the first impact at `state` to `end_time` (s), appending to `phases` and `events`."""
    contact = model.compute_contact(state)
    for _ in range(MAX_IMPACTS):
        state = model.apply_impact(state, contact, restitution)
        contact = model.compute_contact(state)
        if contact.gap_rate < compute_min_rebound_speed(model, state) and contact.normal_force > 0:
            phases.append(compute_free_phase(state, 0.0))
            sliding_phases, state = compute_sliding_phases(
                model, model.apply_impact(state, contact, 0.0), end_time
            )
            phases += sliding_phases
            if sliding_phases and state.time < end_time:
                events.append(Event("release", state.time, _BODY_NAMES))
        remaining_time = max(end_time - state.time, 0.0)
        delay = find_next_contact_time(model, state, remaining_time)
        phases.append(compute_free_phase(state, remaining_time if delay is None else delay))
        if delay is None:
            return
        state = state.advance_time(delay)
        contact = model.compute_contact(state)
        if -contact.gap_rate > compute_min_rebound_speed(model, state):
            events.append(Event("impact", state.time, _BODY_NAMES))
    raise InputError.at(
        "duration", f"{end_time:g} s has more than {MAX_IMPACTS:,} impacts. Give a shorter duration."
    )


def _build_trajectory(
    parameters: PuckStickParameters,
    hub: complex,
    phases: list[PuckStickPhase],
    events: list[Event],
    post_impact_index: int | None,
) -> Trajectory:
    """Return the world-frame trajectory. `post_impact_index` is the sample after the first impact, if any."""
    model = ReducedModel.from_parameters(parameters)
    puck = parameters.puck
    stick = parameters.stick
    time, offset, velocity, angle, spin, lost_energy, force = map(np.concatenate, zip(*phases, strict=True))
    # The hub's motion follows from conservation of momentum.
    hub_velocity = model.recoil_fraction * (puck.speed - velocity)
    hub_position = hub + model.recoil_fraction * (offset[0] + puck.speed * time - offset)
    arm = 1j * model.center_offset * np.exp(1j * angle)
    puck_velocity = hub_velocity + velocity
    stick_velocity = hub_velocity + 1j * spin * arm
    # Zero the rounding error in a stopped puck's velocity, which a label would display.
    puck_velocity.real[abs(puck_velocity.real) < 1e-15 * puck.speed] = 0

    # The contact force acts along a line through the puck's center, which gives its torque on the stick.
    contact_arm = offset - arm
    wrenches = [Wrench(0, "stick", "contact", force), Wrench(1, "puck", "contact", -force, contact_arm)]
    if stick.pivot is not None:
        angular_acceleration = -(offset.conjugate() * force).imag / model.inertia
        center_acceleration = (1j * angular_acceleration - spin**2) * arm
        wrenches.append(Wrench(1, "pivot", "pivot", stick.mass * center_acceleration + force, -arm))

    impulses = []
    for index in np.flatnonzero((np.diff(time) == 0) & (np.diff(velocity) != 0)):
        contact_impulse = model.reduced_mass * (velocity[index + 1] - velocity[index])
        impact_wrenches = [
            Wrench(0, "stick", "contact", contact_impulse),
            Wrench(1, "puck", "contact", -contact_impulse, contact_arm[index]),
        ]
        if stick.pivot is not None:
            momentum_change = stick.mass * (stick_velocity[index + 1] - stick_velocity[index])
            impact_wrenches.append(
                Wrench(1, "pivot", "pivot", momentum_change + contact_impulse, -arm[index])
            )
        impulses += [(time[index], wrench) for wrench in impact_wrenches]

    results: dict[str, float | None] = dict.fromkeys(_RESULT_NAMES)
    if post_impact_index is not None:
        rebound = puck_velocity[post_impact_index]
        recoil = stick_velocity[post_impact_index]
        impulse = model.reduced_mass * abs(velocity[post_impact_index] - puck.speed)
        values = (
            rebound.real,
            rebound.imag,
            recoil.real,
            recoil.imag,
            spin[post_impact_index],
            impulse,
            lost_energy[post_impact_index],
        )
        results = {name: float(value) + 0.0 for name, value in zip(_RESULT_NAMES, values, strict=True)}

    puck_rotation_factor = float(parameters.is_perfectly_inelastic)  # only an embedded puck rotates
    return Trajectory(
        bodies=(
            Body("puck", puck.mass),
            Body("stick", stick.mass, stick.mass * stick.length**2 / 12),
        ),
        times=np.minimum(time, time[-1]),
        positions=stack_planar_paths(hub_position + offset, hub_position + arm),
        velocities=stack_planar_paths(puck_velocity, stick_velocity),
        angles=np.column_stack([puck_rotation_factor * (angle - angle[0]), angle]) + 0.0,
        spins=np.column_stack([puck_rotation_factor * spin, spin]) + 0.0,
        forces=ForceTable.from_wrenches(wrenches, len(time), body_count=2),
        impulses=ImpulseTable.from_wrenches(impulses),
        losses={"impacts": lost_energy},
        events=tuple(events),
        results=results,
        pivot=None if stick.pivot is None else (hub.real, hub.imag),
    )


def build_visuals(parameters: PuckStickParameters, trajectory: Trajectory) -> VisualModel:
    puck, stick = Disc(parameters.puck.radius), Rod(parameters.stick.length, parameters.stick.thickness)
    pins = () if trajectory.pivot is None else (PivotMarker(*trajectory.pivot, "pivot"),)
    appearances = BodyAppearance(puck, get_top_view_sprite("puck")), BodyAppearance(stick)
    return VisualModel(appearances, pins, tuple(_iter_annotation_anchors(parameters, trajectory)))


def _iter_annotation_anchors(
    parameters: PuckStickParameters, trajectory: Trajectory
) -> Iterator[LengthAnchor]:
    puck, stick = parameters.puck, parameters.stick
    start, center = (complex(*position[:2]) for position in trajectory.positions[0])
    upward = 1j * cmath.exp(1j * math.radians(stick.tilt))
    # The velocity and the dimensions are behind the puck, clear of all motion.
    tip = start - 1.3 * max(puck.radius, stick.length / 9)  # the puck may be enlarged
    tail = tip - 0.54 * stick.length
    yield LengthAnchor("puck.speed", tail, tip, 0j)
    leftmost = tail if puck.is_field_set("speed") else tip  # a default speed has no arrow
    clearance = 0.0 if stick.tilt else (center - leftmost).real + 0.1 * stick.length
    half = stick.length / 2 * upward
    yield LengthAnchor("stick.length", center - half, center + half, 1j * upward, clearance=clearance)
    if parameters.impact_parameter:
        end = center - parameters.impact_parameter * upward
        yield LengthAnchor("impact_parameter", center, end, 1j * upward, clearance=clearance)
