"""Selection of the integration method, and conversion of its log to a Trajectory."""

import math
from itertools import pairwise

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.progress import iter_with_progress
from mechanim_physics.numerics.simultaneity import TIME_TOLERANCE
from mechanim_physics.numerics.work import count_work
from mechanim_physics.systems.bouncing_balls import engine, euler, event_driven, resting_contact
from mechanim_physics.systems.bouncing_balls.engine import BallSystemState, SimulationLog, log_state
from mechanim_physics.systems.bouncing_balls.parameters import BouncingBallsParameters
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.forces import ImpulseTable
from mechanim_physics.trajectory.piecewise_trajectory import TIME_COLUMN, PiecewiseTrajectory
from mechanim_physics.trajectory.trajectory import Body, Event, Trajectory

MAX_STEPS, MAX_BALL_STEPS = 1_000_000, 300_000_000  # ball steps = balls × steps
_PROGRESS_STAGE_COUNT = 100  # progress and cancellation are checked between stages
_MAX_SAMPLES = 1_000_000  # times × balls


def solve_bouncing_balls(parameters: BouncingBallsParameters) -> Trajectory:
    initial = parameters.initial_conditions
    box = parameters.box
    end_time = parameters.duration or initial.choose_default_duration(box, parameters.gravity)
    positions, velocities = (
        np.pad(values, ((0, 0), (0, 1))) for values in (initial.positions, initial.velocities)
    )
    box_size = np.array([box.width, box.height] if box else [math.inf] * 2)
    restitutions = parameters.restitution, parameters.wall_restitution
    state = BallSystemState(
        initial.masses, initial.radii, positions, velocities, box_size, parameters.gravity, *restitutions
    )
    log = SimulationLog.allocate_buffers(len(initial.names))
    initial_energy = engine.compute_mechanical_energy(state)
    has_resting_contact = False
    if parameters.method == "euler":
        step_times = _run_euler_method(state, log, end_time, parameters.step)
    else:
        step_times = np.empty(0)
        has_resting_contact = _run_event_driven_method(state, log, end_time)

    bodies = initial.build_bodies(len(parameters.balls))
    # A copy, so that the Trajectory does not retain the whole buffer.
    state_rows = log.state_rows[: log.row_counts[0]].copy()
    event_rows = log.event_rows[: log.row_counts[1]]
    # Snap times within rounding error of the end.
    for times in (state_rows[:, TIME_COLUMN], event_rows[:, 0]):
        times[times > end_time * (1 - TIME_TOLERANCE)] = end_time
    piecewise = PiecewiseTrajectory(
        state_rows, initial.masses, parameters.gravity, parameters.method == "exact"
    )
    event_names = {engine.WALL_EVENT: "wall", engine.REST_EVENT: "rest"}
    events = tuple(
        Event(event_names[other], time, (initial.names[ball],))
        if other < 0
        else Event("impact", time, (initial.names[ball], initial.names[other]))
        for time, ball, other in zip(
            event_rows[:, 0].tolist(), *event_rows[:, 1:3].astype(int).T.tolist(), strict=True
        )
    )
    samples = piecewise.sample_state(*_compute_sample_times(piecewise, bodies, end_time))
    state.positions[:] = samples["positions"][-1]
    state.velocities[:] = samples["velocities"][-1]
    energy_change = engine.compute_mechanical_energy(state) - initial_energy
    return Trajectory(
        bodies=bodies,
        **samples,
        impulses=_build_impulse_table(event_rows, initial.names),
        events=events,
        results={
            "collisions": int(np.sum(event_rows[:, 2] != engine.REST_EVENT)),
            "energy_change": energy_change
            if abs(energy_change) > 1e-13 * abs(initial_energy)
            else 0.0,  # hides rounding error
        },
        gravity=parameters.gravity,
        step_times=tuple(step_times.tolist()),
        has_all_forces=not has_resting_contact,
        sampler=piecewise.sample_state,
    )


def _build_impulse_table(event_rows: Array, names: list[str]) -> ImpulseTable:
    """Return each event's impulse on its first ball, and the reaction on its second ball if it has one."""
    pairs = event_rows[:, 1:3].astype(np.intp)
    bodies = pairs.ravel()
    is_ball = bodies >= 0
    vectors = np.zeros((len(event_rows), 2, 3))
    vectors[:, 0, :2] = event_rows[:, 3:]
    vectors[:, 1, :2] = -event_rows[:, 3:]
    # WALL_EVENT and REST_EVENT are negative, so they index the last two entries.
    sources = np.array([*names, "wall", "wall"], object)[pairs[:, ::-1].ravel()[is_ball]]
    return ImpulseTable(
        bodies=bodies[is_ball],
        sources=sources,
        kinds=np.broadcast_to(np.array("contact", object), sources.shape),
        times=event_rows[:, 0].repeat(2)[is_ball],
        vectors=vectors.reshape(-1, 3)[is_ball],
        torques=np.broadcast_to(0.0, sources.shape),
    )


def _run_event_driven_method(state: BallSystemState, log: SimulationLog, end_time: float) -> bool:
    """Simulate up to `end_time` (s). Return True if the resting-contact method had to take over."""
    schedule = event_driven.create_schedule(state)
    for ball, downward_acceleration in enumerate(schedule.downward_accelerations):
        log_state(state, log, ball, 0.0, downward_acceleration)
    for stage_end_time in iter_with_progress(
        np.linspace(0, end_time * (1 + TIME_TOLERANCE), _PROGRESS_STAGE_COUNT + 1)[1:].tolist()
    ):
        status, time = event_driven.process_events(state, log, schedule, stage_end_time)
        if (
            status == engine.STATUS_LOG_FULL
            and time - log.event_rows[engine.MAX_EVENTS // 2, 0] < 1e-10 * end_time
        ):
            raise InputError.at(
                "balls",
                f"at {time:.3g} s some balls are wedged, and collide infinitely often. Leave them a gap.",
            )
        _check_status(status, time)
        if status == engine.STATUS_RESTING_CONTACT:
            break
    else:
        return False
    for ball, state_time in enumerate(schedule.state_times):
        event_driven.advance_ball(state, schedule, ball, time - state_time, time)
    _run_resting_contact_method(state, log, time, end_time)
    return True


def _run_resting_contact_method(
    state: BallSystemState, log: SimulationLog, start_time: float, end_time: float
) -> None:
    """Simulate from `start_time` to `end_time` (s), or until every ball is at rest."""
    contact_state = resting_contact.create_contact_state(state)
    max_time_step = resting_contact.compute_time_step(state)
    total_work = 0
    step_count = math.ceil((end_time - start_time) / max_time_step)
    time_step = (end_time - start_time) / max(step_count, 1)
    for completed_steps in iter_with_progress(range(0, step_count, 200)):
        status, pairs, pair_impulses, rest_step_count = resting_contact.integrate_steps(
            state,
            log,
            contact_state,
            start_time + completed_steps * time_step,
            time_step,
            min(200, step_count - completed_steps),
        )
        contact_state = contact_state._replace(
            pairs=pairs, pair_impulses=pair_impulses, rest_step_count=rest_step_count
        )
        reached_time = min(start_time + (completed_steps + 200) * time_step, end_time)
        stage_work = 200 * max(len(state.radii), 30)
        total_work += stage_work
        count_work(stage_work // 10)
        _check_status(engine.STATUS_LOG_FULL if total_work > MAX_BALL_STEPS else status, reached_time)
        if resting_contact.is_at_rest(contact_state):
            state.velocities[:] = 0
            end_time = reached_time
            break
    for ball in range(len(state.radii)):
        log_state(state, log, ball, end_time, 0.0)


def _run_euler_method(state: BallSystemState, log: SimulationLog, end_time: float, time_step: float) -> Array:
    """Simulate up to `end_time` (s) in steps of `time_step`, and return the step times."""
    step_count = math.ceil(end_time / time_step * (1 - 1e-12))
    ball_count = len(state.radii)
    max_step_count = min(
        MAX_STEPS, engine.MAX_LOG_ROWS // ball_count if state.gravity else MAX_BALL_STEPS // ball_count
    )
    if step_count > max_step_count:
        raise InputError.at(
            "step",
            f"{time_step:g} s takes {step_count:,} steps, and the limit is {max_step_count:,}. "
            "Give a longer step.",
        )
    count_work(step_count * ball_count // 10)
    times = np.append(np.arange(step_count) * time_step, end_time)
    for ball in range(ball_count):
        log_state(state, log, ball, 0.0, 0.0)
    for first_index, last_index in iter_with_progress(
        list(pairwise(np.linspace(0, step_count, _PROGRESS_STAGE_COUNT + 1).astype(int)))
    ):
        _check_status(
            euler.integrate_steps(state, log, times[first_index : last_index + 1]), times[last_index]
        )
    return times


def _check_status(status: int, time: float) -> None:
    """Raise InputError if `status` reports a full log or a penetration at `time` (s)."""
    if status == engine.STATUS_LOG_FULL:
        raise InputError.at(
            "duration",
            f"by {time:.3g} s the run is past its limit of {engine.MAX_EVENTS:,} events, "
            "or of steps in resting contact. Give a shorter duration, or fewer balls.",
        )
    if status == engine.STATUS_PENETRATION:
        raise InputError.at(
            "balls",
            f"at {time:.3g} s a ball sinks into a lighter one that it rests on. Even out their masses.",
        )


def _compute_sample_times(
    piecewise: PiecewiseTrajectory, bodies: tuple[Body, ...], end_time: float
) -> tuple[Array, np.ndarray]:
    """Return the sample times, and a mask of the samples that precede a discontinuity.

    A uniform grid is merged with both sides of the named balls' breakpoints, thinned to fit _MAX_SAMPLES.
    """
    named_indices = [index for index, body in enumerate(bodies) if not body.group]
    breakpoint_times = piecewise.get_breakpoint_times(named_indices)
    breakpoint_times = breakpoint_times[:: 1 + 2 * len(breakpoint_times) * len(bodies) // _MAX_SAMPLES]
    uniform_times = np.linspace(0, end_time, 1025 if len(named_indices) == len(bodies) else 129)
    times = np.concatenate([breakpoint_times, np.union1d(uniform_times, breakpoint_times)])
    order = np.argsort(times, kind="stable")
    return times[order], order < len(breakpoint_times)
