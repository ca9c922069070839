"""Adaptive steps that end at the first event, and the constraint mode after each event."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.diagnostics import make_overconstrained_error
from mechanim_physics.multibody.events import EventGuard
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.runtime_expressions import RuntimeQuantityEvaluator
from mechanim_physics.multibody.solver.accepted_step import AcceptedStep
from mechanim_physics.multibody.solver.collocation import ConstraintMode, Dynamics, StepAttempt, attempt_step
from mechanim_physics.multibody.solver.constraint_solver import ConstraintSystem
from mechanim_physics.multibody.solver.event_detection import (
    GuardCrossing,
    collect_guards,
    find_first_crossing,
)
from mechanim_physics.multibody.solver.event_resolution import remove_drift, resolve_event
from mechanim_physics.multibody.solver.implicit_step import attempt_implicit_step, is_motion_overresolved
from mechanim_physics.multibody.state import Component, Copyable, State
from mechanim_physics.multibody.tolerances import SOLVER_TOLERANCE, Tolerances, compute_tolerances
from mechanim_physics.multibody.vectors import compute_max_magnitude
from mechanim_physics.numerics.chebyshev import NODES, compute_tail_coefficients
from mechanim_physics.numerics.simultaneity import snap_time
from mechanim_physics.numerics.work import count_work
from mechanim_physics.trajectory.array_types import PlanarArray

_MAX_STEP_ATTEMPTS = 200
_MAX_RESOLUTION_ROUNDS = 10  # per event, while formulas that use forces change the mode
_MIN_STEP_SIZE = 1e-60  # s, which applies near t = 0
_IMPLICIT_STEP_RATIO = 5  # the first implicit step size, divided by the last fixed-point one
_STEPS_BEFORE_SWITCH = 6  # more than a run that is not stiff needs to regain its step size after a rejection


@dataclass(eq=False)
class IntegratorState(Copyable):
    mode: ConstraintMode  # since the last event
    accelerations: PlanarArray  # (coordinate,) at the current time: the first guess for the next step
    step_size: float  # s, of the next attempt
    max_speed: float = 0.0  # m/s, of any coordinate so far
    max_fixed_point_step_size: float = math.inf  # s; a longer step is implicit
    failed_switch_count: int = 0  # of switches to implicit steps since the last stiff step
    overresolved_step_count: int = 0  # of consecutive fixed-point steps far shorter than the motion requires
    event_count: int = 0
    mode_change_count: int = 0  # since the last accepted step
    is_after_event: bool = True  # whether no step has been accepted since the last event
    is_out_of_bounds: bool = False  # whether a body has reached the model's `max_displacement`


class Integrator(Component[IntegratorState]):
    """Computes the steps of `model` from any State. The first attempt has `first_step_size` (s)."""

    def __init__(self, model: Model, evaluator: RuntimeQuantityEvaluator, first_step_size: float) -> None:
        self._model = model
        self._evaluator = evaluator
        self._first_step_size = first_step_size
        self._initial_positions = np.array([body.position for body in model.bodies], complex)  # (body,)

    def make_state(self) -> IntegratorState:
        state = self._model.make_initial_state()
        mode = ConstraintMode(self._model, (), state, is_rank_deficient=False)
        return IntegratorState(mode, np.zeros_like(state.velocities), self._first_step_size)

    def compute_tolerances(self, state: State) -> Tolerances:
        model = self._model
        max_distance = compute_max_magnitude(state.positions[: len(model.bodies)])
        min_speed_scale = 1e-2 * math.sqrt(model.gravity * model.length_scale)  # for a start from rest
        speed_scale = max(self.get_state(state).max_speed, min_speed_scale)
        return compute_tolerances(model.tolerance, model.length_scale, max_distance, speed_scale)

    def update_max_speed(self, state: State, velocities: PlanarArray) -> None:
        """Include `velocities`, whose last axis is the coordinate, in the speed scale of the tolerances."""
        record = self.get_state(state)
        max_speed = compute_max_magnitude(velocities * self._model.characteristic_lengths)
        record.max_speed = max(record.max_speed, max_speed)

    def resolve_event(self, state: State) -> None:
        """Apply the impacts at the current time, and select the constraint mode of the following steps."""
        record = self.get_state(state)
        violated = [
            constraint
            for constraint in record.mode.active_constraints
            if constraint in state.violated_constraints
        ]
        self.update_max_speed(state, state.velocities)
        for _ in range(_MAX_RESOLUTION_ROUNDS):
            self._evaluator.update_runtime_values(state.as_batch())
            state.tolerances = self.compute_tolerances(state)
            record.mode, record.accelerations = resolve_event(self._model, state)
            if self._evaluator.update_force_values(record.mode, state):
                break
        if not np.isfinite(record.accelerations).all():
            raise self._make_divergence_error(state)
        if violated:
            raise make_overconstrained_error(violated, state.time)
        record.is_after_event = True
        # An event starts a new transient, which needs short steps.
        record.step_size = min(record.step_size, record.max_fixed_point_step_size)
        record.max_fixed_point_step_size = math.inf

    def compute_next_step(
        self, state: State, time_limit: float, end_time: float, trigger_times: Sequence[float]
    ) -> tuple[AcceptedStep | None, GuardCrossing | None]:
        """Return a step from `state` to at most `time_limit` (s), and the crossing that ends it, if any.

        The step is None if the crossing is at its start. A crossing within rounding error of `time_limit`,
        `end_time` or one of `trigger_times` is moved to that time.
        """
        record = self.get_state(state)
        compute_dynamics = partial(self._evaluator.compute_dynamics, record.mode)
        min_step_size = max(10 * SOLVER_TOLERANCE * state.time, _MIN_STEP_SIZE)
        initial_step_size = record.step_size
        is_step_size_limited = False
        iterate = None
        for _ in range(_MAX_STEP_ATTEMPTS):
            step_size = min(record.step_size, time_limit - state.time)
            can_shorten = step_size > 100 * min_step_size
            if can_shorten and not self._evaluator.is_smooth(state.time, step_size):
                record.step_size = step_size / 3
                continue
            if step_size > record.max_fixed_point_step_size:
                attempt = attempt_implicit_step(
                    self._model, compute_dynamics, state, step_size, record.max_speed
                )
            else:
                attempt = attempt_step(
                    self._model,
                    compute_dynamics,
                    state,
                    step_size,
                    record.accelerations,
                    record.max_speed,
                    iterate,
                )
            iterate = attempt.iterate
            is_step_size_limited |= attempt.step_size_factor < 2
            dynamics = attempt.dynamics
            if dynamics is None:
                if step_size < min_step_size / 1000:
                    break
                record.step_size = step_size * attempt.step_size_factor
                continue
            if step_size == time_limit - state.time:
                dynamics.batch.times[-1] = time_limit
            guards = self._collect_guards(state, dynamics)
            crossing = find_first_crossing(guards, dynamics.batch, can_shorten, record.mode_change_count)
            if crossing:
                if not crossing.guards:
                    record.step_size = step_size * crossing.step_fraction
                    continue
                event_time = state.time + step_size * crossing.step_fraction
                if state.time in (event_time, snap_time(event_time, [end_time, *trigger_times])):
                    record.step_size = initial_step_size
                    return None, crossing
                batch = dynamics.batch.interpolate_nodes(crossing.step_fraction * NODES)
                batch.times[-1] = snap_time(batch.times[-1], (time_limit, end_time))
                dynamics = compute_dynamics(batch)
                batch.times[0] = state.time
            step = AcceptedStep.from_dynamics(dynamics, state.energy_transfers, record.is_after_event)
            if can_shorten and not _has_smooth_outputs(self._model, step):
                record.step_size = step_size * (crossing.step_fraction if crossing else 1) / 2
                continue
            # A step that an event or a limit cut short does not predict the next step size.
            if crossing or step_size < record.step_size:
                record.step_size = max(step_size, initial_step_size / 4)
            else:
                record.step_size = step_size * attempt.step_size_factor
                self._select_step_method(record, attempt, step_size, is_step_size_limited)
            return step, crossing
        raise self._make_divergence_error(state)

    def _select_step_method(
        self, record: IntegratorState, attempt: StepAttempt, step_size: float, is_step_size_limited: bool
    ) -> None:
        """Switch to implicit steps after several accepted attempts far shorter than the motion requires.

        Each switch that fails doubles the delay before the next, so a run that is not stiff tries few.
        """
        assert attempt.dynamics is not None
        batch = attempt.dynamics.batch
        if attempt.is_next_step_implicit:
            record.failed_switch_count = 0
        elif record.max_fixed_point_step_size < math.inf:
            record.max_fixed_point_step_size = math.inf
            record.failed_switch_count += 1
        elif is_step_size_limited:
            is_overresolved = is_motion_overresolved(self._model, batch, record.max_speed)
            record.overresolved_step_count = (record.overresolved_step_count + 1) * is_overresolved
            if record.overresolved_step_count >= _STEPS_BEFORE_SWITCH * 2**record.failed_switch_count:
                record.overresolved_step_count = 0
                record.max_fixed_point_step_size = 1.5 * step_size
                record.step_size = _IMPLICIT_STEP_RATIO * step_size

    def commit_step(self, state: State, step: AcceptedStep) -> None:
        """Advance `state` to the end of `step`."""
        record = self.get_state(state)
        for element in self._model.elements:
            element.commit_step(state, step.outputs)
        self._evaluator.commit_step(step)
        batch = step.dynamics.batch
        state.advance_to(step.end_time, batch.positions[-1].copy(), batch.velocities[-1].copy())
        record.accelerations = step.dynamics.solution.accelerations[-1]
        record.is_after_event = False
        self._remove_drift(state, step.dynamics.system)

    def _remove_drift(self, state: State, step_system: ConstraintSystem) -> None:
        """Project `state` onto the constraints if `step_system` violates them at its last node."""
        tolerances = self.compute_tolerances(state)
        normal_rows = step_system.first_row_indices
        if normal_rows and (
            compute_max_magnitude(step_system.gaps[-1]) > tolerances.length
            or compute_max_magnitude(step_system.relative_velocities[-1, normal_rows]) > tolerances.speed / 10
        ):
            self._evaluator.update_runtime_values(state.as_batch())
            system = ConstraintSystem(self._model, step_system.constraints, state.as_batch())
            remove_drift(system, state, tolerances, self.get_state(state).mode.is_rank_deficient)

    def _collect_guards(self, state: State, dynamics: Dynamics) -> list[EventGuard]:
        guards = collect_guards(self.get_state(state).mode, dynamics, self.compute_tolerances(state))
        count_work(20 * len(guards))
        max_displacement = self._model.max_displacement
        if max_displacement < math.inf:
            positions = dynamics.batch.positions[:, : len(self._initial_positions)]
            displacements = np.abs(positions - self._initial_positions)  # (time, body)
            node, body_index = divmod(int(displacements.argmax()), displacements.shape[1])
            farthest = displacements[:, body_index]
            if farthest[node] > max_displacement:
                guards.append(EventGuard(1 - (farthest / max_displacement) ** 2, 1e-3, self._end_at_bound))
        return guards

    def _end_at_bound(self, state: State) -> None:
        self.get_state(state).is_out_of_bounds = state.is_terminal = True

    def _make_divergence_error(self, state: State) -> InputError:
        bodies = self._model.bodies
        magnitudes = np.nan_to_num(np.abs(self.get_state(state).accelerations[: len(bodies)]), nan=np.inf)
        return InputError.at(
            "",
            f"at {state.time:.3g} s a force on {bodies[int(magnitudes.argmax())].name} has no value or grows "
            "without limit. Check the formulas and the ropes' directions, or give a shorter duration.",
        )


def _has_smooth_outputs(model: Model, step: AcceptedStep) -> bool:
    """Return whether `step` resolves its distance and angle signals, which can change abruptly."""
    scales = {"rad": 1.0, "m": model.length_scale + compute_max_magnitude(step.dynamics.batch.positions[0])}
    return all(
        compute_max_magnitude(compute_tail_coefficients(values))
        <= 1e3 * model.tolerance * max(compute_max_magnitude(values), 1e-3 * scales[signal.unit])
        for (field, signal), values in step.outputs.items()
        if field == "signals" and signal.unit in scales and np.ndim(values)
    )
