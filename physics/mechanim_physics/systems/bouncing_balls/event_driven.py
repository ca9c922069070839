"""Event-driven simulation of hard discs.

Each ball stores its state at its last collision, and its next event. A uniform grid limits the collision
candidates, and a tournament tree selects the earliest event, so the cost of an event barely depends on the
number of balls.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mechanim_physics.numerics.jit import compile_kernel, register_kernel_helper
from mechanim_physics.systems.bouncing_balls.engine import (
    REST_EVENT,
    STATUS_LOG_FULL,
    STATUS_RESTING_CONTACT,
    STATUS_RUNNING,
    BallSystemState,
    SimulationLog,
    compute_conservative_step,
    compute_contact_geometry,
    compute_contact_time,
    compute_exit_time,
    is_log_full,
    log_event,
    log_state,
    resolve_ball_collision,
    resolve_wall_collision,
)
from mechanim_physics.trajectory.array_types import Array

IntegerArray = NDArray[np.int64]
_BALL_EVENT, _WALL_EVENT, _CELL_EVENT, _RECHECK_EVENT = range(4)
_MAX_SLOW_COLLISIONS = 12  # consecutive, on one ball; more count as resting contact


class EventSchedule(NamedTuple):
    """Event queue and broad-phase grid of the event-driven method."""

    state_times: Array  # (ball,): time at which the stored state is valid
    downward_accelerations: Array  # gravity, or 0 for a ball that rests on the floor
    state_versions: IntegerArray  # (ball,): update count; a prediction with an older version is stale
    slow_collision_counts: IntegerArray
    event_times: Array  # time of each ball's next event, padded to the tree's leaf count
    pending_events: IntegerArray  # (ball, 3): kind, then (other ball, its version) or (axis, side)
    tournament_tree: IntegerArray
    cells: IntegerArray  # (ball, xy)
    cell_size: Array
    cell_heads: IntegerArray  # (column, row): first ball of the cell's linked list, or −1
    next_indices: IntegerArray  # (ball,): next ball in the same cell, or −1
    resting_speed_threshold: float  # m/s; a slower collision approximates resting contact


def create_schedule(state: BallSystemState) -> EventSchedule:
    """Return a schedule in which every ball has a recheck event at t = 0."""
    ball_count = len(state.radii)
    has_box = bool(np.isfinite(state.box_size[0]))
    min_cell_size = max(2.001 * state.radii.max(), math.sqrt(state.box_size.prod() / ball_count))
    grid_shape = (
        np.clip(state.box_size // min_cell_size, 1, ball_count).astype(int)
        if has_box and ball_count > 12
        else np.ones(2, int)
    )
    cell_size = state.box_size / grid_shape
    cells = np.clip(state.positions[:, :2] // cell_size, 0, grid_shape - 1).astype(np.int64)
    cell_heads = np.full(grid_shape, -1)
    next_indices = np.empty(ball_count, np.int64)
    for ball, cell in enumerate(map(tuple, cells)):
        next_indices[ball] = cell_heads[cell]
        cell_heads[cell] = ball
    leaf_count = 1 << ball_count.bit_length()
    # In open space gravity causes no relative motion, so it sets no speed scale.
    speed_scale = (
        math.sqrt(state.gravity * state.radii.min())
        if has_box and state.gravity
        else np.abs(state.velocities).max()
    )
    is_on_floor = (
        has_box & (state.positions[:, 1] <= state.radii * (1 + 1e-9)) & (state.velocities[:, 1] == 0)
    )
    return EventSchedule(
        state_times=np.zeros(ball_count),
        downward_accelerations=np.where(is_on_floor, 0.0, state.gravity),
        state_versions=np.zeros(ball_count, np.int64),
        slow_collision_counts=np.zeros(ball_count, np.int64),
        event_times=np.append(np.zeros(ball_count), np.full(leaf_count - ball_count, math.inf)),
        pending_events=np.tile(np.array([_RECHECK_EVENT, 0, 0]), (ball_count, 1)),
        tournament_tree=np.array(
            [
                (node << (leaf_count.bit_length() - node.bit_length())) - leaf_count
                for node in range(2 * leaf_count)
            ]
        ),
        cells=cells,
        cell_size=cell_size,
        cell_heads=cell_heads,
        next_indices=next_indices,
        # 1 mm/s, clamped to the speed scale.
        resting_speed_threshold=float(np.clip(1e-3, 1e-6 * speed_scale, 1e-4 * speed_scale)),
    )


@compile_kernel()
def process_events(
    state: BallSystemState, log: SimulationLog, schedule: EventSchedule, end_time: float
) -> tuple[int, float]:
    """Process every event up to `end_time` (s). Return a status code and the time reached."""
    event_times = schedule.event_times
    pending_events = schedule.pending_events
    while event_times[schedule.tournament_tree[1]] <= end_time:
        ball = schedule.tournament_tree[1]
        time = event_times[ball]
        kind = pending_events[ball, 0]
        other = pending_events[ball, 1]
        detail = pending_events[ball, 2]
        if kind == _CELL_EVENT:
            _change_cell(schedule, ball, other, detail)
        elif kind == _WALL_EVENT:
            _handle_wall_event(state, log, schedule, ball, other, detail, time)
        elif kind == _BALL_EVENT and schedule.state_versions[other] == detail:
            if _handle_ball_event(state, log, schedule, ball, other, time):
                return STATUS_RESTING_CONTACT, time
            _schedule_next_event(state, schedule, other, time)
        if is_log_full(log):
            return STATUS_LOG_FULL, time
        _schedule_next_event(state, schedule, ball, time)
    return STATUS_RUNNING, end_time


@register_kernel_helper()
def advance_ball(
    state: BallSystemState, schedule: EventSchedule, ball: int, elapsed: float, time: float
) -> None:
    """Advance the stored state of `ball` by `elapsed` (s), timestamp it `time`, and increment its version."""
    x, y, _, vy = _extrapolate_state(state, schedule, ball, elapsed)
    state.positions[ball, 0] = x
    state.positions[ball, 1] = y
    state.velocities[ball, 1] = vy
    schedule.state_times[ball] = time
    schedule.state_versions[ball] += 1


@register_kernel_helper()
def _extrapolate_state(
    state: BallSystemState, schedule: EventSchedule, ball: int, elapsed: float
) -> tuple[float, float, float, float]:
    """Return x, y, vx and vy of `ball`, `elapsed` seconds after its stored state."""
    vx = state.velocities[ball, 0]
    vy = state.velocities[ball, 1]
    vy_decrease = schedule.downward_accelerations[ball] * elapsed
    return (
        state.positions[ball, 0] + vx * elapsed,
        state.positions[ball, 1] + (vy - vy_decrease / 2) * elapsed,
        vx,
        vy - vy_decrease,
    )


@register_kernel_helper()
def _compute_wall_contact_time(
    state: BallSystemState, schedule: EventSchedule, ball: int, axis: int
) -> tuple[float, int]:
    """Return the delay (s) until `ball` reaches a wall along `axis`, and the wall's side, −1 or 1.

    The delay is relative to the ball's stored state, since an absolute time would lose precision.
    """
    radius = state.radii[ball]
    downward_acceleration = schedule.downward_accelerations[ball] * axis
    if state.box_size[axis] == math.inf:
        return math.inf, 0
    return compute_exit_time(
        state.positions[ball, axis],
        state.velocities[ball, axis],
        downward_acceleration,
        radius,
        state.box_size[axis] - radius,
    )


@register_kernel_helper()
def _handle_wall_event(
    state: BallSystemState,
    log: SimulationLog,
    schedule: EventSchedule,
    ball: int,
    axis: int,
    side: int,
    time: float,
) -> None:
    """Reflect `ball` at a wall, and put it at rest on the floor if it rebounds below the threshold."""
    advance_ball(state, schedule, ball, _compute_wall_contact_time(state, schedule, ball, axis)[0], time)
    state.positions[ball, axis] = state.radii[ball] if side < 0 else state.box_size[axis] - state.radii[ball]
    is_slow = abs(state.velocities[ball, axis]) < schedule.resting_speed_threshold
    is_jammed = is_slow and schedule.slow_collision_counts[ball] >= _MAX_SLOW_COLLISIONS
    resolve_wall_collision(state, log, time, ball, axis, 1.0 if is_jammed else state.wall_restitution)
    if (
        axis == 1
        and side < 0
        and state.gravity
        and state.velocities[ball, 1] < schedule.resting_speed_threshold
    ):
        log.lost_energy[0] += state.masses[ball] * state.velocities[ball, 1] ** 2 / 2
        log_event(log, time, ball, REST_EVENT, 0.0, -state.masses[ball] * state.velocities[ball, 1])
        state.velocities[ball, 1] = schedule.downward_accelerations[ball] = 0.0
    log_state(state, log, ball, time, schedule.downward_accelerations[ball])


@register_kernel_helper()
def _handle_ball_event(
    state: BallSystemState,
    log: SimulationLog,
    schedule: EventSchedule,
    first: int,
    second: int,
    time: float,
) -> bool:
    """Resolve a collision of `first` and `second`. Return True if they are in resting contact instead."""
    for ball in (first, second):
        advance_ball(state, schedule, ball, time - schedule.state_times[ball], time)
    gap_rate = compute_contact_geometry(state, first, second)[1]
    is_collapsing = False
    for ball in (first, second):
        schedule.slow_collision_counts[ball] = (
            schedule.slow_collision_counts[ball] + 1 if -gap_rate < schedule.resting_speed_threshold else 0
        )
        is_collapsing |= schedule.slow_collision_counts[ball] >= _MAX_SLOW_COLLISIONS
    if is_collapsing and state.gravity and state.box_size[1] < math.inf:
        return True
    if gap_rate < 0:
        # Without a compressive force, one elastic collision prevents inelastic collapse.
        resolve_ball_collision(state, log, time, first, second, 1.0 if is_collapsing else state.restitution)
    for ball in (first, second):
        if state.velocities[ball, 1]:
            schedule.downward_accelerations[ball] = state.gravity
        log_state(state, log, ball, time, schedule.downward_accelerations[ball])
    return False


@register_kernel_helper()
def _schedule_next_event(state: BallSystemState, schedule: EventSchedule, ball: int, time: float) -> None:
    """Predict the earliest event of `ball` after `time` (s), and update the tournament tree."""
    earliest_time = math.inf
    event = (_RECHECK_EVENT, 0, 0)
    ball_state = _extrapolate_state(state, schedule, ball, time - schedule.state_times[ball])
    grid_shape = schedule.cell_heads.shape
    for axis in range(2):
        delay, side = _compute_wall_contact_time(state, schedule, ball, axis)
        if schedule.state_times[ball] + delay < earliest_time:
            earliest_time = max(schedule.state_times[ball] + delay, time)
            event = (_WALL_EVENT, axis, side)
        cell = schedule.cells[ball, axis]
        cell_size = schedule.cell_size[axis]
        low = cell * cell_size if cell else -math.inf
        high = (cell + 1) * cell_size if cell + 1 < grid_shape[axis] else math.inf
        delay, side = compute_exit_time(
            ball_state[axis], ball_state[2 + axis], schedule.downward_accelerations[ball] * axis, low, high
        )
        if time + delay < earliest_time:
            earliest_time = time + delay
            event = (_CELL_EVENT, axis, side)
    for column in range(max(schedule.cells[ball, 0] - 1, 0), min(schedule.cells[ball, 0] + 2, grid_shape[0])):
        for row in range(
            max(schedule.cells[ball, 1] - 1, 0), min(schedule.cells[ball, 1] + 2, grid_shape[1])
        ):
            other = schedule.cell_heads[column, row]
            while other >= 0:
                if other != ball:
                    other_state = _extrapolate_state(
                        state, schedule, other, time - schedule.state_times[other]
                    )
                    contact_distance = state.radii[ball] + state.radii[other]
                    relative_acceleration = (
                        schedule.downward_accelerations[other] - schedule.downward_accelerations[ball]
                    )
                    delay, is_collision = _predict_collision_time(
                        ball_state, other_state, relative_acceleration, contact_distance, earliest_time - time
                    )
                    if time + delay < earliest_time:
                        earliest_time = time + delay
                        event = (
                            _BALL_EVENT if is_collision else _RECHECK_EVENT,
                            other,
                            schedule.state_versions[other],
                        )
                other = schedule.next_indices[other]
    schedule.event_times[ball] = earliest_time
    schedule.pending_events[ball, 0], schedule.pending_events[ball, 1], schedule.pending_events[ball, 2] = (
        event
    )
    node = (len(schedule.event_times) + ball) // 2
    while node:
        left = schedule.tournament_tree[2 * node]
        right = schedule.tournament_tree[2 * node + 1]
        schedule.tournament_tree[node] = (
            left if schedule.event_times[left] <= schedule.event_times[right] else right
        )
        node //= 2


@register_kernel_helper()
def _predict_collision_time(
    ball_state: tuple[float, ...],
    other_state: tuple[float, ...],
    relative_acceleration: float,
    contact_distance: float,
    horizon: float,
) -> tuple[float, bool]:
    """Return a delay (s) and whether the balls collide then. False means no collision before that delay.

    A state is (x, y, vx, vy). `relative_acceleration` is the other ball's relative to the first, downward.
    The search stops at the delay `horizon`.
    """
    dx = other_state[0] - ball_state[0]
    dy = other_state[1] - ball_state[1]
    ux = other_state[2] - ball_state[2]
    uy = other_state[3] - ball_state[3]
    if relative_acceleration == 0:
        closing_product = -(dx * ux + dy * uy)
        if closing_product <= 1e-15 * contact_distance * (
            abs(ball_state[2]) + abs(ball_state[3]) + abs(other_state[2]) + abs(other_state[3])
        ):
            return math.inf, False  # the approach is within rounding error
        return compute_contact_time(
            dx * dx + dy * dy, closing_product, ux * ux + uy * uy, contact_distance
        ), True
    # One ball rests on the floor and the other is in free fall, so use conservative advancement.
    elapsed = 0.0
    gap_tolerance = 1e-12 * contact_distance
    for _ in range(100):
        x = dx + ux * elapsed
        y = dy + (uy - relative_acceleration * elapsed / 2) * elapsed
        distance = math.sqrt(x * x + y * y)
        gap_rate = (x * ux + y * (uy - relative_acceleration * elapsed)) / distance
        if distance - contact_distance <= gap_tolerance and gap_rate < 0:
            return elapsed, True
        elapsed += compute_conservative_step(
            max(distance - contact_distance, gap_tolerance / 2), gap_rate, abs(relative_acceleration)
        )
        if elapsed > horizon:
            return math.inf, False
    return elapsed, False


@register_kernel_helper()
def _change_cell(schedule: EventSchedule, ball: int, axis: int, side: int) -> None:
    """Move `ball` to the linked list of the adjacent cell on `side` (−1 or 1) of `axis`."""
    cell = schedule.cells[ball]
    cell_heads = schedule.cell_heads
    next_indices = schedule.next_indices
    previous_ball = cell_heads[cell[0], cell[1]]
    if previous_ball == ball:
        cell_heads[cell[0], cell[1]] = next_indices[ball]
    else:
        while next_indices[previous_ball] != ball:
            previous_ball = next_indices[previous_ball]
        next_indices[previous_ball] = next_indices[ball]
    cell[axis] += side
    next_indices[ball] = cell_heads[cell[0], cell[1]]
    cell_heads[cell[0], cell[1]] = ball
