"""The smooth phases between impacts: free motion, sliding contact and rigid rotation."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.contact import compute_conservative_step
from mechanim_physics.numerics.ode import integrate_ode
from mechanim_physics.numerics.sampling import compute_rotation_sample_times, make_revolution_limit_error
from mechanim_physics.systems.puck_stick.reduced_model import (
    PuckContact,
    ReducedModel,
    RelativeState,
    StickFace,
)
from mechanim_physics.trajectory.array_types import Array

_MAX_STEPS = 200_000
_CONTACT_TOLERANCE = 1e-13  # relative to the bounding radius


class PuckStickPhase(NamedTuple):
    """The fields of RelativeState over time, and the stick's force on the puck."""

    time: Array
    offset: NDArray[np.complex128]
    velocity: NDArray[np.complex128]
    angle: Array
    spin: Array
    lost_energy: Array
    force: NDArray[np.complex128]


def compute_free_phase(initial_state: RelativeState, duration: float) -> PuckStickPhase:
    """Return `duration` seconds of force-free motion from `initial_state`."""
    elapsed = compute_rotation_sample_times(duration, initial_state.spin, initial_state.angle)
    return _build_phase(
        initial_state.time + elapsed,
        initial_state.offset + initial_state.velocity * elapsed,
        initial_state.velocity,
        initial_state.angle + initial_state.spin * elapsed,
        initial_state.spin,
        initial_state.lost_energy,
        0j,
    )


def compute_rigid_rotation_phase(
    model: ReducedModel, initial_state: RelativeState, duration: float
) -> PuckStickPhase:
    """Return `duration` seconds in which the puck and the stick rotate as one rigid body."""
    elapsed = compute_rotation_sample_times(duration, initial_state.spin, initial_state.angle)
    offset = initial_state.offset * np.exp(1j * initial_state.spin * elapsed)
    force = -model.reduced_mass * initial_state.spin**2 * offset
    angle = initial_state.angle + initial_state.spin * elapsed
    return _build_phase(
        initial_state.time + elapsed,
        offset,
        1j * initial_state.spin * offset,
        angle,
        initial_state.spin,
        initial_state.lost_energy,
        force,
    )


def find_next_contact_time(
    model: ReducedModel, initial_state: RelativeState, max_delay: float
) -> float | None:
    """Return the delay in s until the next contact, or None if there is none within `max_delay`."""
    acceleration_bound = _compute_acceleration_bound(model, initial_state)
    gap_tolerance = _CONTACT_TOLERANCE * model.bounding_radius
    state = initial_state
    contact = model.compute_contact(initial_state)
    elapsed = 0.0
    for _ in range(_MAX_STEPS):
        elapsed += compute_conservative_step(
            max(contact.gap, gap_tolerance / 2), contact.gap_rate, acceleration_bound
        )
        if elapsed > max_delay:
            return None
        state = initial_state.advance_time(elapsed)
        if abs(state.offset) > model.bounding_radius + gap_tolerance:
            return None
        contact = model.compute_contact(state)
        if contact.gap <= gap_tolerance and contact.gap_rate < 0:
            return elapsed
    raise make_revolution_limit_error()


def compute_min_rebound_speed(model: ReducedModel, state: RelativeState) -> float:
    """Return the slowest rebound, in m/s, whose gap is resolvable. It has about 10⁻¹¹ of the energy."""
    return 10 * math.sqrt(
        _compute_acceleration_bound(model, state) * _CONTACT_TOLERANCE * model.bounding_radius
    )


def _compute_acceleration_bound(model: ReducedModel, state: RelativeState) -> float:
    """Return an upper bound on the Coriolis and centrifugal accelerations within the bounding radius."""
    return 2 * abs(state.spin * state.velocity) + state.spin**2 * model.bounding_radius


def compute_sliding_phases(
    model: ReducedModel, initial_state: RelativeState, end_time: float
) -> tuple[list[PuckStickPhase], RelativeState]:
    """Return the frictionless sliding phases until the normal force vanishes, and the final state."""
    phases = []
    state = initial_state
    face = model.find_nearest_face(initial_state.local_position)
    while state.time < end_time and model.compute_contact(state, face).normal_force > 0:
        phase, state, has_left_face = _integrate_face_sliding(model, face, state, end_time)
        phases.append(phase)
        if not has_left_face:
            break
        position = state.local_position
        face = (
            math.copysign(1, position.real)
            if face.imag
            else math.copysign(1, position.imag - model.center_offset) * 1j
        )
    return phases, _project_onto_contact(model, state, model.compute_contact(state, face))


def _integrate_face_sliding(
    model: ReducedModel, face: StickFace, initial_state: RelativeState, end_time: float
) -> tuple[PuckStickPhase, RelativeState, bool]:
    """Return the sliding phase on `face`, its final state, and whether the puck passed the face's edge."""

    def unpack_state(elapsed: float, values: Array) -> RelativeState:
        x, y, vx, vy, angle, spin = values.tolist()
        return RelativeState(
            initial_state.time + elapsed,
            complex(x, y),
            complex(vx, vy),
            angle,
            spin,
            initial_state.lost_energy,
        )

    def compute_rates(elapsed: float, values: Array) -> list[float]:
        contact = model.compute_contact(state := unpack_state(elapsed, values), face)
        acceleration = contact.normal_force * contact.normal / model.reduced_mass
        torque = -contact.normal_force * contact.lever_arm
        return [*values[2:4], acceleration.real, acceleration.imag, state.spin, torque / model.inertia]

    def compute_closing_acceleration(elapsed: float, values: Array) -> float:
        return model.compute_contact(unpack_state(elapsed, values), face).closing_acceleration

    def compute_edge_distance(elapsed: float, values: Array) -> float:
        axial_position = unpack_state(elapsed, values).local_position.imag - model.center_offset
        return (
            axial_position * face.imag - model.half_length
            if face.imag
            else model.half_length - abs(axial_position)
        )

    radius = model.bounding_radius
    speed = abs(initial_state.velocity) + abs(initial_state.spin) * radius
    offset, velocity = initial_state.offset, initial_state.velocity
    solution = integrate_ode(
        compute_rates,
        [offset.real, offset.imag, velocity.real, velocity.imag, initial_state.angle, initial_state.spin],
        end_time - initial_state.time,
        state_scales=[radius, radius, speed, speed, 1, speed / radius],
        guards=[compute_closing_acceleration, compute_edge_distance],
    )
    if solution.has_failed:
        raise InputError.at(
            "puck.mass",
            "the sliding contact cannot be integrated at this mass ratio. Make the masses more similar.",
        )
    elapsed, state_vectors = solution.sample_steps(8)
    states = [unpack_state(time, values) for time, values in zip(elapsed, state_vectors.T, strict=True)]
    if solution.is_complete:  # still sliding at the end of the run
        states[-1] = states[-1]._replace(time=end_time)
    forces = [
        (contact := model.compute_contact(state, face)).normal_force * contact.normal for state in states
    ]
    return _build_phase(*zip(*states, strict=True), forces), states[-1], solution.guard_index == 1


def _project_onto_contact(model: ReducedModel, state: RelativeState, contact: PuckContact) -> RelativeState:
    """Return `state` with zero gap and gap rate, so that integration drift is not detected as an impact."""
    return model.apply_impact(
        state._replace(offset=state.offset - contact.gap * contact.normal), contact, 0.0
    )


def _build_phase(*columns: Any) -> PuckStickPhase:
    return PuckStickPhase(*np.broadcast_arrays(*columns))
