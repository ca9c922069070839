"""State, log and collision response shared by the three compiled integration methods."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mechanim_physics.numerics import contact
from mechanim_physics.numerics.jit import register_kernel_helper
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.piecewise_trajectory import LOST_ENERGY_COLUMN

MAX_EVENTS = 1_000_000
MAX_LOG_ROWS = 6_000_000
WALL_EVENT, REST_EVENT = -1, -2  # sentinels for the second ball's index in an event row
# Status codes that the kernels return.
STATUS_RUNNING, STATUS_RESTING_CONTACT, STATUS_LOG_FULL, STATUS_PENETRATION = range(4)

compute_contact_time = register_kernel_helper()(contact.compute_contact_time)
compute_exit_time = register_kernel_helper()(contact.compute_exit_time)
compute_conservative_step = register_kernel_helper()(contact.compute_conservative_step)
compute_impulse = register_kernel_helper()(contact.compute_impulse)
compute_energy_loss = register_kernel_helper()(contact.compute_energy_loss)


class BallSystemState(NamedTuple):
    """Mutable arrays of all balls, and the constants of the simulation, in SI units."""

    masses: Array
    radii: Array
    positions: Array  # (ball, xyz)
    velocities: Array
    box_size: Array  # width and height in m; infinite in open space
    gravity: float
    restitution: float
    wall_restitution: float


class SimulationLog(NamedTuple):
    """Preallocated buffers to which the kernels append state changes and events."""

    state_rows: Array  # (row, 8), in the layout of PiecewiseTrajectory
    event_rows: Array  # (row, 5): time, ball, second ball or sentinel, and xy impulse on the first ball
    row_counts: NDArray[np.int64]  # rows used in state_rows and in event_rows
    last_row_indices: NDArray[np.int64]  # (ball,): index of the latest row in state_rows
    lost_energy: Array  # (1,): cumulative, in J

    @classmethod
    def allocate_buffers(cls, ball_count: int) -> SimulationLog:
        # Pages are committed only when written. The extra rows let a kernel finish its current step.
        return cls(
            np.empty((MAX_LOG_ROWS + 4 * ball_count + 8, 8)),
            np.empty((MAX_EVENTS + 1, 5)),
            np.zeros(2, np.int64),
            np.zeros(ball_count, np.int64),
            np.zeros(1),
        )


@register_kernel_helper()
def log_state(
    state: BallSystemState, log: SimulationLog, ball: int, time: float, downward_acceleration: float
) -> None:
    """Append the position and velocity of `ball` at `time` (s) to `log.state_rows`."""
    row = log.last_row_indices[ball] = log.row_counts[0]
    log.row_counts[0] += 1
    position = state.positions[ball]
    velocity = state.velocities[ball]
    for column, value in enumerate(
        (time, 1.0 * ball, position[0], position[1], velocity[0], velocity[1], downward_acceleration)
    ):
        log.state_rows[row, column] = value
    log.state_rows[row, LOST_ENERGY_COLUMN] = log.lost_energy[0]


@register_kernel_helper()
def log_event(
    log: SimulationLog, time: float, ball: int, other: int, impulse_x: float, impulse_y: float
) -> None:
    """Append an event to `log.event_rows`. `other` is a ball's index, WALL_EVENT or REST_EVENT."""
    row = min(log.row_counts[1], MAX_EVENTS)
    for column, value in enumerate((time, 1.0 * ball, 1.0 * other, impulse_x, impulse_y)):
        log.event_rows[row, column] = value
    log.row_counts[1] += 1


@register_kernel_helper()
def is_log_full(log: SimulationLog) -> bool:
    return bool(log.row_counts[0] > MAX_LOG_ROWS or log.row_counts[1] > MAX_EVENTS)


@register_kernel_helper()
def compute_contact_geometry(
    state: BallSystemState, first: int, second: int
) -> tuple[float, float, float, float]:
    """Return the gap (m), its rate (m/s), and the x and y of the unit normal from `first` to `second`."""
    dx = state.positions[second, 0] - state.positions[first, 0]
    dy = state.positions[second, 1] - state.positions[first, 1]
    distance = math.sqrt(dx * dx + dy * dy) + 1e-300
    ux = state.velocities[second, 0] - state.velocities[first, 0]
    uy = state.velocities[second, 1] - state.velocities[first, 1]
    nx, ny = dx / distance, dy / distance
    return distance - state.radii[first] - state.radii[second], ux * nx + uy * ny, nx, ny


@register_kernel_helper()
def compute_reduced_mass(state: BallSystemState, first: int, second: int) -> float:
    return float(state.masses[first] * state.masses[second] / (state.masses[first] + state.masses[second]))


@register_kernel_helper()
def apply_pair_impulse(
    state: BallSystemState, first: int, second: int, impulse: float, nx: float, ny: float
) -> None:
    """Apply `impulse` (N·s) to ball `second` along the normal (`nx`, `ny`), and the opposite to `first`."""
    for ball, velocity_change in (
        (first, -impulse / state.masses[first]),
        (second, impulse / state.masses[second]),
    ):
        state.velocities[ball, 0] += velocity_change * nx
        state.velocities[ball, 1] += velocity_change * ny


@register_kernel_helper()
def resolve_ball_collision(
    state: BallSystemState, log: SimulationLog, time: float, first: int, second: int, restitution: float
) -> None:
    """Apply the collision impulse to balls `first` and `second`, and log the event and the energy loss."""
    _, gap_rate, nx, ny = compute_contact_geometry(state, first, second)
    reduced_mass = compute_reduced_mass(state, first, second)
    impulse = compute_impulse(gap_rate, reduced_mass, restitution)
    apply_pair_impulse(state, first, second, impulse, nx, ny)
    log.lost_energy[0] += compute_energy_loss(gap_rate, reduced_mass, restitution)
    lower_ball_impulse = -impulse if first < second else impulse
    log_event(
        log, time, min(first, second), max(first, second), lower_ball_impulse * nx, lower_ball_impulse * ny
    )


@register_kernel_helper()
def resolve_wall_collision(
    state: BallSystemState, log: SimulationLog, time: float, ball: int, axis: int, restitution: float
) -> None:
    """Reflect the velocity of `ball` along `axis`, and log the event and the energy loss."""
    log.lost_energy[0] += compute_energy_loss(state.velocities[ball, axis], state.masses[ball], restitution)
    impulse = compute_impulse(state.velocities[ball, axis], state.masses[ball], restitution)
    state.velocities[ball, axis] *= -restitution
    log_event(log, time, ball, WALL_EVENT, impulse * (1 - axis), impulse * axis)


@register_kernel_helper()
def compute_mechanical_energy(state: BallSystemState) -> float:
    """Return the total kinetic and gravitational potential energy in J."""
    total = 0.0
    for ball, mass in enumerate(state.masses):
        speed_squared = state.velocities[ball, 0] ** 2 + state.velocities[ball, 1] ** 2
        total += mass * (speed_squared / 2 + state.gravity * state.positions[ball, 1])
    return total
