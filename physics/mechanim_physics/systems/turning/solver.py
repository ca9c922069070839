"""Solver for a particle on a cone, which moves freely along the circle and may slip across it.

No torque acts about the axis, so the angular momentum is conserved and only the slip is integrated.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.ode import integrate_ode
from mechanim_physics.numerics.sampling import compute_rotation_sample_times
from mechanim_physics.systems.turning.parameters import TurningParameters
from mechanim_physics.systems.turning.visuals import ROTOR_DEPTH_FRACTION
from mechanim_physics.trajectory.array_types import (
    UP_VECTOR,
    Array,
    Mask,
    compute_radial_vectors,
    count_elapsed_samples,
)
from mechanim_physics.trajectory.forces import ForceTable
from mechanim_physics.trajectory.trajectory import Body, Event, SampledFields, Signal, Trajectory

_SLIP_TOLERANCE = 1e-12  # relative; a speed exactly at the friction limit does not slip


@dataclass(frozen=True)
class _TurningPhase:
    times: Array
    slip_direction: int  # 1 up the slope, −1 down, 0 under static friction
    dense_output: Callable[[Array], Array]  # rows: distance up the slope, its rate, azimuth, lost energy


def list_signals(body: str) -> tuple[Signal, ...]:
    units = {"separation": "m", "angular_momentum": "kg·m²/s", "spin": "rad/s"}
    return tuple(Signal(owner, name, unit) for owner in ("", body) for name, unit in units.items())


def solve_turning(parameters: TurningParameters) -> Trajectory:
    phases, events = _simulate_phases(parameters)
    times = np.concatenate([phase.times for phase in phases])
    sampler = partial(_sample_fields, parameters, phases)
    return Trajectory(
        bodies=(Body(parameters.body_name, parameters.mass),),
        **sampler(times, np.append(np.diff(times) == 0, False)),
        events=tuple(events),
        results=_compute_results(parameters),
        gravity=parameters.gravity,
        sampler=sampler,
        is_steady_state=not phases[-1].slip_direction,
        is_spatial=True,
    )


def _compute_results(parameters: TurningParameters) -> dict[str, float | None]:
    effective_gravity = _compute_effective_gravity(parameters, 0.0)
    is_bend = parameters.kind == "bend"
    speed_scale_squared = parameters.radius * parameters.gravity
    return {
        "friction_needed": abs(effective_gravity.real / effective_gravity.imag)
        if effective_gravity.imag < 0 and parameters.body_name != "bob"
        else None,
        "least_speed": parameters.compute_slip_speed(-1),
        "greatest_speed": parameters.compute_slip_speed(1),
        "ideal_speed": math.sqrt(speed_scale_squared * math.tan(parameters.slope_angle))
        if is_bend and parameters.bank > 0
        else None,
        "ideal_bank": math.atan(parameters.speed**2 / speed_scale_squared) if is_bend else None,
    }


def _compute_effective_gravity(parameters: TurningParameters, distance: float | Array) -> Any:
    """Return gravity plus centrifugal acceleration at `distance` (m) up the slope, as uphill + i × normal."""
    radius = parameters.radius + distance * parameters.slope_direction.real
    centrifugal_acceleration = (parameters.speed * parameters.radius) ** 2 / radius**3
    return (centrifugal_acceleration - 1j * parameters.gravity) * parameters.slope_direction.conjugate()


def _compute_slip_direction(parameters: TurningParameters, distance: float) -> int:
    """Return 1 for slip up the slope, −1 for slip down it, or 0 if static friction suffices."""
    effective_gravity = _compute_effective_gravity(parameters, distance)
    static_friction = parameters.static_friction
    if static_friction is None or abs(
        effective_gravity.real
    ) <= -static_friction * effective_gravity.imag + _SLIP_TOLERANCE * abs(effective_gravity):
        return 0
    return 1 if effective_gravity.real > 0 else -1


def _simulate_phases(parameters: TurningParameters) -> tuple[list[_TurningPhase], list[Event]]:
    end_time = parameters.duration or parameters.period
    compute_rotation_sample_times(end_time, parameters.spin)  # raises above MAX_REVOLUTIONS
    bodies = (parameters.body_name,)
    if _compute_effective_gravity(parameters, 0.0).imag > 0:
        raise InputError.at(
            "speed", f"at {parameters.speed:g} m/s the car flies off a road that slopes down to the outside."
        )
    time = 0.0
    state = np.array([0, 0, math.pi, 0])
    phases: list[_TurningPhase] = []
    events = []
    while time < end_time:
        slip_direction = _compute_slip_direction(parameters, state[0])
        if bool(slip_direction) != bool(phases and phases[-1].slip_direction):
            events.append(Event("slip" if slip_direction else "grip", time, bodies))
        phase, has_left_surface = (
            _integrate_sliding_phase(parameters, slip_direction, time, end_time, state)
            if slip_direction
            else (_compute_sticking_phase(parameters, time, end_time, state), False)
        )
        phases.append(phase)
        time = float(phase.times[-1])
        state = phase.dense_output(phase.times[-1:])[:, 0] * (1, 0, 1, 1)
        if has_left_surface:
            events.append(Event("leave", time, bodies))
            break
    return phases, events


def _compute_sticking_phase(
    parameters: TurningParameters, start_time: float, end_time: float, state: Array
) -> _TurningPhase:
    spin = (
        parameters.speed
        * parameters.radius
        / (parameters.radius + state[0] * parameters.slope_direction.real) ** 2
    )
    times = start_time + compute_rotation_sample_times(end_time - start_time, spin)
    times[-1] = end_time
    return _TurningPhase(
        times, 0, lambda times: state[:, None] + np.outer((0, 0, -spin, 0), times - start_time)
    )


def _integrate_sliding_phase(
    parameters: TurningParameters, slip_direction: int, start_time: float, end_time: float, state: Array
) -> tuple[_TurningPhase, bool]:
    """Return the phase until the slip stops or the body leaves the surface, and whether it left."""
    radius, speed, period = parameters.radius, parameters.speed, parameters.period
    edge_distance = ROTOR_DEPTH_FRACTION * radius if parameters.kind == "rotor" else parameters.width / 2

    def compute_rates(_: float, state: Array) -> list[float]:
        effective_gravity = _compute_effective_gravity(parameters, state[0])
        friction_deceleration = -(parameters.friction or 0.0) * effective_gravity.imag
        spin = speed * radius / (radius + state[0] * parameters.slope_direction.real) ** 2
        return [
            state[1],
            effective_gravity.real - slip_direction * friction_deceleration,
            -spin,
            parameters.mass * friction_deceleration * slip_direction * state[1],
        ]

    solution = integrate_ode(
        compute_rates,
        state,
        end_time - start_time,
        state_scales=[radius, speed, 1, parameters.mass * speed**2],
        time_scale=period,
        guards=[
            lambda elapsed, state: slip_direction * state[1] if elapsed else 1.0,  # the slip stops
            lambda _, state: edge_distance - abs(state[0]),
            lambda _, state: -_compute_effective_gravity(parameters, state[0]).imag,  # the normal force
        ],
        max_scaled_step=0.02,
    )
    times = start_time + solution.compute_sample_times(6)
    times[-1] = end_time if solution.is_complete else times[-1]
    phase = _TurningPhase(times, slip_direction, lambda times: solution.evaluate_states(times - start_time))
    return phase, solution.guard_index in (1, 2)


def _sample_fields(
    parameters: TurningParameters, phases: list[_TurningPhase], times: Array, before: Mask
) -> SampledFields:
    phase_indices = count_elapsed_samples(np.array([phase.times[0] for phase in phases[1:]]), times, before)
    rows = np.zeros((4, len(times)))
    slip_directions = np.zeros(len(times))
    for index in np.unique(phase_indices):
        rows[:, phase_indices == index] = phases[index].dense_output(times[phase_indices == index])
        slip_directions[phase_indices == index] = phases[index].slip_direction
    distance, slip_speed, azimuth, lost_energy = rows
    slope_direction, mass = parameters.slope_direction, parameters.mass
    radius = parameters.radius + distance * slope_direction.real
    specific_angular_momentum = parameters.speed * parameters.radius
    outward = compute_radial_vectors(azimuth)
    uphill, normal = (
        direction.real * outward + direction.imag * UP_VECTOR
        for direction in (slope_direction, 1j * slope_direction)
    )
    effective_weight = mass * np.asarray(_compute_effective_gravity(parameters, distance))
    required_friction = np.where(
        np.abs(effective_weight.real) > 10 * _SLIP_TOLERANCE * np.abs(effective_weight),
        -effective_weight.real,
        0.0,
    )
    force_components = {("gravity", "gravity"): (-mass * parameters.gravity + 0 * times, UP_VECTOR)}
    if parameters.kind == "conical_pendulum":
        force_components["string", "tension"] = -effective_weight.imag, normal
    else:
        surface = "road" if parameters.kind == "bend" else "wall"
        force_components[surface, "normal"] = -effective_weight.imag, normal
        force_components[surface, "static_friction"] = required_friction * (slip_directions == 0), uphill
        force_components[surface, "kinetic_friction"] = (
            slip_directions * (parameters.friction or 0.0) * effective_weight.imag,
            uphill,
        )
    vectors = {
        source_and_kind: (magnitude[:, None] * direction)[:, None]
        for source_and_kind, (magnitude, direction) in force_components.items()
    }
    signal_values = [
        radius,
        mass * specific_angular_momentum + 0 * times,
        specific_angular_momentum / radius**2,
    ]
    return {
        "times": times,
        "positions": (parameters.radius * outward + distance[:, None] * uphill)[:, None],
        "velocities": (
            slip_speed[:, None] * uphill
            + (specific_angular_momentum / radius)[:, None] * compute_radial_vectors(azimuth - math.pi / 2)
        )[:, None],
        "angles": np.zeros((len(times), 1)),
        "spins": np.zeros((len(times), 1)),
        "forces": ForceTable.from_center_forces(vectors, (len(times), 1, 3)),
        "losses": {"friction": lost_energy},
        "signals": dict(zip(list_signals(parameters.body_name), signal_values * 2, strict=True)),
    }
