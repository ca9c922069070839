"""Time-stepping method for balls in resting contact.

The event-driven method cannot represent persistent contact. Each step here resolves the fast collisions
pairwise, then solves for the smallest impulses that keep every gap non-negative. Neither stage adds energy.
"""

import math
from typing import NamedTuple

import numpy as np

from mechanim_physics.numerics.jit import compile_kernel, register_kernel_helper
from mechanim_physics.numerics.neighbors import PairArray, rebuild_neighbor_list
from mechanim_physics.systems.bouncing_balls.engine import (
    STATUS_LOG_FULL,
    STATUS_PENETRATION,
    STATUS_RUNNING,
    BallSystemState,
    SimulationLog,
    apply_pair_impulse,
    compute_contact_geometry,
    compute_mechanical_energy,
    compute_reduced_mass,
    is_log_full,
    log_state,
    resolve_ball_collision,
    resolve_wall_collision,
)
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.piecewise_trajectory import (
    ACCELERATION_COLUMN,
    TIME_COLUMN,
    VX_COLUMN,
    VY_COLUMN,
    X_COLUMN,
    Y_COLUMN,
)

# The resting gap as a fraction of the smallest radius. It far exceeds the log's position error.
_CONTACT_MARGIN_FRACTION = 1e-3
_MAX_ITERATIONS = 60
_RESTITUTION_THRESHOLD_STEPS = 6  # restitution applies above the speed of this many steps of free fall


class RestingContactState(NamedTuple):
    """Neighbor list and contact impulses that persist between time steps."""

    pairs: PairArray  # neighbor list, with spare capacity
    pair_impulses: Array  # (pair,): from the previous step, for warm starting
    wall_impulses: Array  # (ball, axis), positive along the axis
    reference_positions: Array  # at the last rebuild of the neighbor list
    rest_step_count: int


def create_contact_state(state: BallSystemState) -> RestingContactState:
    ball_count = len(state.radii)
    return RestingContactState(
        np.empty((8 * ball_count, 2), np.uint32),
        np.zeros(0),
        np.zeros((ball_count, 2)),
        state.positions + state.box_size[0],
        0,
    )


def compute_time_step(state: BallSystemState) -> float:
    """Return a step in s far shorter than free fall, or the fastest motion, through the smallest radius."""
    min_radius = float(state.radii.min())
    max_speed = math.sqrt(
        (state.velocities**2).sum(axis=1).max() + 2 * state.gravity * state.positions[:, 1].max()
    )
    return min(0.005 * math.sqrt(min_radius / state.gravity), 0.1 * min_radius / max_speed)


def is_at_rest(contact_state: RestingContactState) -> bool:
    return contact_state.rest_step_count >= 200


@compile_kernel()
def integrate_steps(
    state: BallSystemState,
    log: SimulationLog,
    contact_state: RestingContactState,
    start_time: float,
    time_step: float,
    step_count: int,
) -> tuple[int, PairArray, Array, int]:
    """Advance `state` by `step_count` steps. Return a status code and the updated fields of `contact_state`.

    The fields are returned separately, since Numba crashes on Ctrl-C while it returns a NamedTuple.
    """
    pairs, pair_impulses, wall_impulses, reference_positions, rest_step_count = contact_state
    positions = state.positions
    velocities = state.velocities
    min_radius = state.radii.min()
    total_energy = compute_mechanical_energy(state) + log.lost_energy[0]
    margin = _CONTACT_MARGIN_FRACTION * min_radius
    for index in range(step_count):
        time = start_time + index * time_step
        if (
            np.abs(positions - reference_positions).max() + 2 * time_step * np.abs(velocities).max()
            > 0.3 * min_radius
        ):
            pairs, pair_impulses = rebuild_neighbor_list(
                positions, state.radii, min_radius, pairs, pair_impulses
            )
            reference_positions[:] = positions
        _resolve_fast_collisions(state, log, pairs[: len(pair_impulses)], time, time_step, margin)
        velocities[:, 1] -= state.gravity * time_step
        contact_flags = _solve_contact_impulses(state, pairs, pair_impulses, wall_impulses, time_step, margin)
        previous_positions = positions.copy()
        downward_accelerations = np.where(contact_flags > 0, 0.0, state.gravity)
        positions += velocities * time_step
        # A free ball follows its parabola exactly.
        positions[:, 1] += downward_accelerations * time_step * time_step / 2
        uncorrected_positions = positions.copy()
        max_penetration = _correct_penetrations(state, pairs[: len(pair_impulses)], margin)
        has_penetration = (
            max_penetration > 0.02 * min_radius
            or abs(_compute_correction_energy(state, uncorrected_positions, time_step)) > 0.02 * total_energy
        )
        log.lost_energy[0] = total_energy - compute_mechanical_energy(state)
        for ball in range(len(state.radii)):
            if _compute_log_deviation(state, log, ball, time + time_step) > margin / 8:
                # Log the parabola that joins the positions at the start and the end of the step.
                log_state(state, log, ball, time, downward_accelerations[ball])
                row = log.state_rows[log.last_row_indices[ball]]
                row[X_COLUMN] = previous_positions[ball, 0]
                row[Y_COLUMN] = previous_positions[ball, 1]
                row[VX_COLUMN] = (positions[ball, 0] - row[X_COLUMN]) / time_step
                row[VY_COLUMN] = (positions[ball, 1] - row[Y_COLUMN]) / time_step + downward_accelerations[
                    ball
                ] * time_step / 2
        rest_step_count = (
            rest_step_count + 1 if np.abs(velocities).max() < 0.02 * state.gravity * time_step else 0
        )
        if is_log_full(log) or has_penetration:
            return (
                STATUS_LOG_FULL if is_log_full(log) else STATUS_PENETRATION,
                pairs,
                pair_impulses,
                rest_step_count,
            )
    return STATUS_RUNNING, pairs, pair_impulses, rest_step_count


@register_kernel_helper()
def _resolve_fast_collisions(
    state: BallSystemState, log: SimulationLog, pairs: PairArray, time: float, time_step: float, margin: float
) -> None:
    """Resolve, at `time`, every collision above the restitution threshold that is due within `time_step`."""
    threshold_speed = _RESTITUTION_THRESHOLD_STEPS * state.gravity * time_step
    for _ in range(_MAX_ITERATIONS):
        event_count = log.row_counts[1]
        for pair in range(len(pairs)):
            first, second = int(pairs[pair, 0]), int(pairs[pair, 1])
            gap, gap_rate, _, _ = compute_contact_geometry(state, first, second)
            if gap_rate < -threshold_speed and gap + (gap_rate - threshold_speed) * time_step < margin:
                resolve_ball_collision(state, log, time, first, second, state.restitution)
        for ball, radius in enumerate(state.radii):
            for axis in range(2):
                position = state.positions[ball, axis]
                speed = state.velocities[ball, axis]
                gap = position - radius if speed < 0 else state.box_size[axis] - radius - position
                if abs(speed) > threshold_speed and gap < (abs(speed) + threshold_speed) * time_step:
                    resolve_wall_collision(state, log, time, ball, axis, state.wall_restitution)
        if log.row_counts[1] == event_count:
            break


@register_kernel_helper()
def _solve_contact_impulses(
    state: BallSystemState,
    pairs: PairArray,
    pair_impulses: Array,
    wall_impulses: Array,
    time_step: float,
    margin: float,
) -> Array:
    """Solve for the contact impulses by projected Gauss–Seidel, and apply them to the velocities.

    Return an array of shape (ball,) that is positive for each ball in contact.
    """
    velocities = state.velocities
    masses = state.masses
    contact_flags = np.zeros(len(masses))
    contact_count = 0
    contacts = np.empty((len(pair_impulses), 4))
    pair_indices = np.empty(len(pair_impulses), np.int64)
    for pair in range(len(pair_impulses)):
        first, second = int(pairs[pair, 0]), int(pairs[pair, 1])
        gap, gap_rate, nx, ny = compute_contact_geometry(state, first, second)
        if (
            gap
            > 2 * margin
            + (abs(gap_rate) + 2 * _RESTITUTION_THRESHOLD_STEPS * state.gravity * time_step) * time_step
        ):
            pair_impulses[pair] = 0.0
            continue
        min_gap_rate = min(margin - gap, 0.0) / time_step  # closes the gap to `margin` in one step
        contacts[contact_count, 0] = nx
        contacts[contact_count, 1] = ny
        contacts[contact_count, 2] = min_gap_rate
        contacts[contact_count, 3] = compute_reduced_mass(state, first, second)
        pair_indices[contact_count] = pair
        apply_pair_impulse(state, first, second, pair_impulses[pair], nx, ny)
        contact_flags[first] = contact_flags[second] = 1
        contact_count += 1
    for ball, mass in enumerate(masses):
        velocities[ball, 0] += wall_impulses[ball, 0] / mass
        velocities[ball, 1] += wall_impulses[ball, 1] / mass

    for _ in range(_MAX_ITERATIONS):
        max_velocity_change = 0.0
        for index in range(contact_count):
            pair = pair_indices[index]
            nx = contacts[index, 0]
            ny = contacts[index, 1]
            mass = contacts[index, 3]
            first, second = int(pairs[pair, 0]), int(pairs[pair, 1])
            gap_rate = (velocities[second, 0] - velocities[first, 0]) * nx + (
                velocities[second, 1] - velocities[first, 1]
            ) * ny
            impulse_change = max(mass * (contacts[index, 2] - gap_rate), -pair_impulses[pair])
            pair_impulses[pair] += impulse_change
            apply_pair_impulse(state, first, second, impulse_change, nx, ny)
            max_velocity_change = max(max_velocity_change, abs(impulse_change) / mass)
        for ball, radius in enumerate(state.radii):
            for axis in range(2):
                unconstrained_velocity = velocities[ball, axis] - wall_impulses[ball, axis] / masses[ball]
                position = state.positions[ball, axis]
                clamped_velocity = min(
                    max(unconstrained_velocity, (radius - position) / time_step),
                    (state.box_size[axis] - radius - position) / time_step,
                )
                max_velocity_change = max(max_velocity_change, abs(clamped_velocity - velocities[ball, axis]))
                velocities[ball, axis] = clamped_velocity
                wall_impulses[ball, axis] = (clamped_velocity - unconstrained_velocity) * masses[ball]
        if max_velocity_change < 0.002 * state.gravity * time_step:
            break
    return contact_flags + np.abs(wall_impulses[:, 1])


@register_kernel_helper()
def _correct_penetrations(state: BallSystemState, pairs: PairArray, margin: float) -> float:
    """Separate the balls that unconverged impulses left too close. Return the remaining penetration in m."""
    positions = state.positions
    max_penetration = 0.0
    for _ in range(_MAX_ITERATIONS):
        min_gap = margin
        for pair in range(len(pairs)):
            first, second = int(pairs[pair, 0]), int(pairs[pair, 1])
            gap, _rate, nx, ny = compute_contact_geometry(state, first, second)
            min_gap = min(min_gap, gap)
            if gap < margin / 2:
                for ball, shift in ((first, (gap - margin / 2) / 2), (second, (margin / 2 - gap) / 2)):
                    positions[ball, 0] += shift * nx
                    positions[ball, 1] += shift * ny
        for ball, radius in enumerate(state.radii):
            for axis in range(2):
                positions[ball, axis] = min(max(positions[ball, axis], radius), state.box_size[axis] - radius)
        max_penetration = -min_gap
        if min_gap > 0.4 * margin:
            break
    return max_penetration


@register_kernel_helper()
def _compute_correction_energy(
    state: BallSystemState, uncorrected_positions: Array, time_step: float
) -> float:
    """Return the apparent kinetic energy (J) of the position corrections, large only at high mass ratios."""
    energy = 0.0
    for ball, mass in enumerate(state.masses):
        for axis in range(2):
            correction_velocity = (
                state.positions[ball, axis] - uncorrected_positions[ball, axis]
            ) / time_step
            energy += mass * correction_velocity * (state.velocities[ball, axis] + correction_velocity / 2)
    return energy


@register_kernel_helper()
def _compute_log_deviation(state: BallSystemState, log: SimulationLog, ball: int, time: float) -> float:
    """Return the distance in m between `ball` and the extrapolation of its last log row to `time`."""
    row = log.state_rows[log.last_row_indices[ball]]
    elapsed = time - row[TIME_COLUMN]
    x = row[X_COLUMN] + row[VX_COLUMN] * elapsed
    y = row[Y_COLUMN] + (row[VY_COLUMN] - row[ACCELERATION_COLUMN] * elapsed / 2) * elapsed
    return math.hypot(x - state.positions[ball, 0], y - state.positions[ball, 1])
