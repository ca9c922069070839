"""The explicit Euler method. Its energy drift is deliberately uncorrected, for teaching."""

import math

import numpy as np

from mechanim_physics.numerics.jit import compile_kernel
from mechanim_physics.numerics.neighbors import find_neighbor_pairs
from mechanim_physics.systems.bouncing_balls.engine import (
    STATUS_LOG_FULL,
    STATUS_RUNNING,
    BallSystemState,
    SimulationLog,
    compute_contact_geometry,
    is_log_full,
    log_state,
    resolve_ball_collision,
    resolve_wall_collision,
)
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.piecewise_trajectory import VX_COLUMN, VY_COLUMN


@compile_kernel()
def integrate_steps(state: BallSystemState, log: SimulationLog, times: Array) -> int:
    """Advance `state` through `times` (s), one step for each interval, and return a status code."""
    positions = state.positions
    velocities = state.velocities
    radii = state.radii
    pairs = np.empty((8 * len(radii), 2), np.uint32)
    for index in range(1, len(times)):
        time = times[index]
        time_step = times[index] - times[index - 1]
        for ball, radius in enumerate(radii):
            positions[ball, 0] += velocities[ball, 0] * time_step
            positions[ball, 1] += velocities[ball, 1] * time_step
            velocities[ball, 1] -= state.gravity * time_step
            for axis in range(2 if state.box_size[0] < math.inf else 0):
                position = positions[ball, axis]
                speed = velocities[ball, axis]
                if (position < radius and speed < 0) or (
                    position > state.box_size[axis] - radius and speed > 0
                ):
                    resolve_wall_collision(state, log, time, ball, axis, state.wall_restitution)
        pairs, pair_count = find_neighbor_pairs(positions, radii, 0.0, pairs)
        # Sorted, to match a nested loop over the ball indices.
        for pair_key in np.sort(
            np.minimum(pairs[:pair_count, 0], pairs[:pair_count, 1]) * len(radii)
            + np.maximum(pairs[:pair_count, 0], pairs[:pair_count, 1])
        ):
            first, second = divmod(int(pair_key), len(radii))
            if compute_contact_geometry(state, first, second)[1] < 0:
                resolve_ball_collision(state, log, time, first, second, state.restitution)
        # The truncation error adds m (g Δt)² / 2 in each step.
        log.lost_energy[0] -= state.masses.sum() * (state.gravity * time_step) ** 2 / 2
        for ball in range(len(radii)):
            last_row = log.state_rows[log.last_row_indices[ball]]
            if last_row[VX_COLUMN] != velocities[ball, 0] or last_row[VY_COLUMN] != velocities[ball, 1]:
                log_state(state, log, ball, time, 0.0)
        if is_log_full(log):
            return STATUS_LOG_FULL
    return STATUS_RUNNING
