"""Solver for the position of ball b relative to ball a, as x + iy. The center of mass moves uniformly."""

import cmath
import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.contact import compute_contact_time
from mechanim_physics.numerics.ode import GuardFunction, integrate_ode
from mechanim_physics.numerics.simultaneity import snap_time
from mechanim_physics.schema.body_styles import resolve_look
from mechanim_physics.systems.spring_collision.parameters import (
    MAX_OVERLAP_FRACTION,
    SpringCollisionParameters,
)
from mechanim_physics.trajectory.array_types import Array, stack_planar_paths
from mechanim_physics.trajectory.forces import ForceTable, Wrench
from mechanim_physics.trajectory.trajectory import Body, Event, Signal, Trajectory
from mechanim_physics.visuals.shapes import Disc
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

OVERLAP_SIGNAL = Signal("", "overlap", "m")
_RESULT_NAMES = ("contact_time", "peak_force", "peak_overlap", "restitution")


class _CollisionPhase(NamedTuple):
    """Samples of the motion of b relative to a, with the force on b and the spring's energy."""

    time: Array
    offset: Any
    velocity: Any
    force: Any
    overlap: Array
    stored_energy: Array
    lost_energy: Array


def solve_spring_collision(parameters: SpringCollisionParameters) -> Trajectory:
    offset = parameters.relative_position
    velocity = parameters.relative_velocity
    contact_distance = parameters.contact_distance
    closing_product = -(offset.conjugate() * velocity).real
    contact_time = compute_contact_time(
        abs(offset) ** 2, closing_product, abs(velocity) ** 2, contact_distance
    )
    contact_time = snap_time(contact_time, [parameters.duration or math.inf])
    speed = abs(velocity) or abs(complex(*parameters.a.velocity))
    passing_time = (abs(offset) + contact_distance) / speed if speed else 1.0
    results: dict[str, float | None] = dict.fromkeys(_RESULT_NAMES)
    if contact_time > (parameters.duration or 1e300):
        free_phase = _compute_free_phase(0, parameters.duration or 1.5 * passing_time, offset, velocity, 0)
        return _build_trajectory(parameters, [free_phase], [], results)

    approach, rebound = _integrate_contact_phases(parameters, contact_time, offset + velocity * contact_time)
    peak_time = float(approach.time[-1])
    release_time = float(rebound.time[-1])
    end_time = parameters.duration or release_time + max(contact_time, contact_distance / speed)
    free_phase = _compute_free_phase(
        release_time,
        max(end_time, release_time),
        rebound.offset[-1],
        rebound.velocity[-1],
        rebound.lost_energy[-1],
    )
    if peak_time <= end_time:
        force = float(abs(approach.force[-1]))
        results |= {"peak_force": force, "peak_overlap": force / parameters.stiffness}
    if release_time <= end_time:
        approach_rate, separation_rate = (
            (phase.offset[index].conjugate() * phase.velocity[index]).real
            for phase, index in ((approach, 0), (rebound, -1))
        )
        results |= {
            "contact_time": release_time - contact_time,
            "restitution": float(-separation_rate / approach_rate),
        }
    event_times = {"impact": contact_time, "deepest": peak_time, "release": release_time}
    events = [Event(name, time, ("a", "b")) for name, time in event_times.items() if time <= end_time]
    phases = [_compute_free_phase(0, contact_time, offset, velocity, 0), approach, rebound, free_phase]
    return _build_trajectory(parameters, phases, events, results).truncate_at_time(end_time)


def _compute_free_phase(
    start_time: float, end_time: float, offset: complex, velocity: complex, lost_energy: float
) -> _CollisionPhase:
    time = np.array([start_time, end_time], dtype=float)
    zeros = np.zeros(2)
    return _CollisionPhase(
        time,
        offset + velocity * (time - start_time),
        zeros + velocity,
        zeros,
        zeros,
        zeros,
        zeros + lost_energy,
    )


def _integrate_contact_phases(
    parameters: SpringCollisionParameters, start_time: float, offset: complex
) -> list[_CollisionPhase]:
    """Return the approach and rebound phases. The state holds the overlap, so a small one stays precise."""
    contact_distance = parameters.contact_distance
    mass = parameters.reduced_mass
    local_velocity = parameters.relative_velocity * offset.conjugate() / abs(offset)
    specific_angular_momentum = contact_distance * local_velocity.imag  # r² dθ/dt, which is conserved
    state = np.array([0, -local_velocity.real, cmath.phase(offset)])
    lost_energy = 0.0
    phases = []
    scales = [min(state[1] * math.sqrt(mass / parameters.stiffness), contact_distance), state[1], 1]

    def compute_rates(stiffness: float, _: float, state: Array) -> list[float]:
        distance = contact_distance - state[0]
        overlap_acceleration = -stiffness * state[0] / mass - specific_angular_momentum**2 / distance**3
        return [state[1], overlap_acceleration, specific_angular_momentum / distance**2]

    def get_component(index: int, _: float, state: Array) -> float:
        return float(state[index])

    def compute_overlap_margin(_: float, state: Array) -> float:
        return float(MAX_OVERLAP_FRACTION * contact_distance - state[0])

    # The approach ends when the overlap's rate is zero, and the rebound when the overlap is zero.
    for stiffness, terminal_index in ((parameters.stiffness, 1), (parameters.rebound_stiffness, 0)):
        period = math.tau * math.sqrt(mass / stiffness)
        guards: list[GuardFunction] = [partial(get_component, terminal_index), compute_overlap_margin]
        solution = integrate_ode(
            partial(compute_rates, stiffness), state, period, scales, time_scale=period, guards=guards
        )
        if solution.guard_index == 1:
            raise InputError.at(
                "stiffness",
                f"{parameters.stiffness:g} N/m is so soft that the balls' centers would meet. "
                "Raise it, or their radii.",
            )
        elapsed, states = solution.sample_steps(24)
        overlap, overlap_rate, angle = states
        states[terminal_index, -1] = 0
        normal = np.exp(1j * angle)
        distance = contact_distance - overlap
        stored_energy = stiffness * overlap**2 / 2
        velocity = (1j * specific_angular_momentum / distance - overlap_rate) * normal
        time = start_time + elapsed
        force = stiffness * overlap * normal
        lost_energies = np.full_like(time, lost_energy)
        phases.append(
            _CollisionPhase(time, distance * normal, velocity, force, overlap, stored_energy, lost_energies)
        )
        state = states[:, -1]
        start_time = time[-1]
        lost_energy = max(stored_energy[-1] * (1 - parameters.rebound_stiffness / stiffness), 0)
    return phases


def _build_trajectory(
    parameters: SpringCollisionParameters,
    phases: list[_CollisionPhase],
    events: list[Event],
    results: dict[str, float | None],
) -> Trajectory:
    time, offset, velocity, force, overlap, stored_energy, lost_energy = map(
        np.concatenate, zip(*phases, strict=True)
    )
    balls = {"a": parameters.a, "b": parameters.b}
    # Each ball takes the fraction reduced_mass / mass of the change in the relative motion.
    velocity_change = velocity - parameters.relative_velocity
    offset_change = offset - parameters.relative_position - parameters.relative_velocity * time
    ball_fractions = [
        (ball, sign * parameters.reduced_mass / ball.mass)
        for ball, sign in zip(balls.values(), (-1, 1), strict=True)
    ]
    return Trajectory(
        bodies=tuple(Body(name, ball.mass) for name, ball in balls.items()),
        times=time,
        positions=stack_planar_paths(
            *(
                complex(*ball.position) + complex(*ball.velocity) * time + fraction * offset_change
                for ball, fraction in ball_fractions
            )
        ),
        velocities=stack_planar_paths(
            *(complex(*ball.velocity) + fraction * velocity_change for ball, fraction in ball_fractions)
        ),
        angles=np.zeros((len(time), 2)),
        spins=np.zeros((len(time), 2)),
        forces=ForceTable.from_wrenches(
            [Wrench(0, "b", "contact", -force), Wrench(1, "a", "contact", force)], len(time), 2
        ),
        stores={"contact": stored_energy},
        losses={"contact": lost_energy},
        signals={OVERLAP_SIGNAL: overlap},
        events=tuple(events),
        results=results,
    )


def build_visuals(parameters: SpringCollisionParameters, trajectory: Trajectory) -> VisualModel:
    return VisualModel(
        tuple(
            BodyAppearance(Disc(ball.radius), resolve_look(ball.look))
            for ball in (parameters.a, parameters.b)
        )
    )
