"""A run of a Model: its State, its trigger schedule, and its history of steps and events."""

import copy
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mechanim_physics.constants import SPEED_OF_LIGHT
from mechanim_physics.errors import InputError
from mechanim_physics.multibody.body import make_central_wrench
from mechanim_physics.multibody.diagnostics import join_names, make_painleve_error
from mechanim_physics.multibody.events import Schedule
from mechanim_physics.multibody.integrator import Integrator
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.runtime_expressions import RuntimeQuantityEvaluator
from mechanim_physics.multibody.solver.accepted_step import AcceptedStep
from mechanim_physics.multibody.solver.constraint_solver import ConstraintSystem
from mechanim_physics.multibody.solver.turning_points import TurningPointDetector
from mechanim_physics.multibody.state import EventRecord, State
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import compute_max_magnitude
from mechanim_physics.numerics.progress import CANCELLATION_HOOK
from mechanim_physics.numerics.simultaneity import TIME_TOLERANCE, snap_time
from mechanim_physics.numerics.work import WorkBudget
from mechanim_physics.trajectory.forces import Wrench
from mechanim_physics.trajectory.trajectory import Event, Signal

MAX_EVENTS, MAX_STEPS = 3000, 8000
_STEP_WINDOW_SIZE = 40  # the number of steps whose mean size predicts the total
_MAX_MODE_CHANGES_PER_INSTANT = 60
_MERGEABLE_EVENT_COUNT = 5  # the number of latest events with which a new one can merge
_UNLIMITED_BUDGET = WorkBudget(2**63)


class _Checkpoint(NamedTuple):
    """A State before a step, and the lengths of the history at that point."""

    state: State
    attempted_end_time: float  # s, where the step's first attempt would end with no time limit
    step_count: int
    impulse_count: int
    unnamed_event_count: int
    indeterminate_part_count: int
    final_event_count: int  # the number of events before `mergeable_events`
    mergeable_events: Sequence[Event]


class Simulation:
    """Advances a State of `model`, firing the triggers in `schedule`. It never modifies `model`.

    An InputError ends the run and is stored in `error`, since it may lie beyond the time that a caller needs.
    Formulas in `model` may use the `signals`, and the forces of `force_sources`.
    """

    def __init__(
        self,
        model: Model,
        schedule: Schedule,
        first_step_size: float,
        signals: Sequence[Signal] = (),
        force_sources: Sequence[str] = (),
        budget: WorkBudget = _UNLIMITED_BUDGET,
    ) -> None:
        self.model = model
        self._budget = budget
        self._evaluator = RuntimeQuantityEvaluator(model, signals, force_sources)
        self._integrator = Integrator(model, self._evaluator, first_step_size)
        self._turning_point_detector = TurningPointDetector(model)
        # Only a trigger with no fixed time calls for `reschedule`, so other runs save the cost of copies.
        self._saves_checkpoints = any(isinstance(trigger.time_spec, str) for trigger in model.triggers)
        self._restart_run(schedule)

    def _restart_run(self, schedule: Schedule) -> None:
        self.state = self.model.make_initial_state()
        self.steps: list[AcceptedStep] = []
        self.events: list[Event] = []
        self.impulses: list[tuple[float, Wrench]] = []  # each with its time in s
        self.unnamed_event_times: list[float] = []  # s
        self.indeterminate_parts: list[str] = []  # the owners of constraints whose forces are not unique
        self.error: InputError | None = None
        self.exceeded_limit = ""  # if `error` is a limit: such as "takes over 8,000 steps by 70 s"
        self.is_finished = False
        self.trigger_times = [entry.time for entry in schedule.values()]  # s
        self._schedule = sorted(schedule.items(), key=lambda item: item[1].time)
        self._checkpoints: list[_Checkpoint] = []
        self._is_initialized = False
        self._end_time = math.inf

    @property
    def time(self) -> float:
        return self.state.time

    @property
    def is_out_of_bounds(self) -> bool:
        """Whether the run ended because a body reached the model's `max_displacement`."""
        return self._integrator.get_state(self.state).is_out_of_bounds

    def advance_until(self, time: float, max_step_count: float = math.inf) -> None:
        """Take steps until the run reaches `time` (s), has `max_step_count` steps in all, or ends."""
        try:
            with np.errstate(all="ignore"):
                if not self._is_initialized:
                    self._initialize_state()
                while not self.is_finished and self.time < time and len(self.steps) < max_step_count:
                    if self._saves_checkpoints:
                        self._save_checkpoint()
                    self._check_limits(time if max_step_count == math.inf else 0.0)
                    self._advance_one_step(time)
        except InputError as error:
            self.error = error
            self.is_finished = True
        except np.linalg.LinAlgError:
            self.error = InputError.at(
                "",
                f"at {self.time:.3g} s the equations of motion are singular, as sizes or masses differ by "
                "too many orders of magnitude. Check the formulas, or give a shorter duration.",
            )
            self.is_finished = True

    def advance_past_end_time(self, end_time: float) -> None:
        """Step beyond `end_time` (s), since an event at that time is recorded with the step after it."""
        self._end_time = end_time
        self.advance_until(end_time * (1 + TIME_TOLERANCE))

    def reschedule(self, schedule: Schedule) -> Simulation:
        """Return a run of the same model with another `schedule`, leaving this run unchanged.

        It resumes from the saved State before the first step that the change could affect, and shares the
        earlier steps with this run. Its results equal those of a run with `schedule` from t = 0.
        """
        changed_entries = set(schedule.items()).symmetric_difference(self._schedule)
        change_time = min((entry.time for _, entry in changed_entries), default=math.inf)
        resumed = copy.copy(self)
        resumed._restart_run(schedule)
        if not (change_time > 0 and self._checkpoints):
            return resumed
        index = next(
            (
                index
                for index, checkpoint in enumerate(self._checkpoints)
                if checkpoint.attempted_end_time >= change_time * (1 - EQUALITY_TOLERANCE)
            ),
            len(self._checkpoints) - 1,
        )
        checkpoint = self._checkpoints[index]
        resumed.state = checkpoint.state.copy()
        resumed.steps = self.steps[: checkpoint.step_count]
        resumed.events = [*self.events[: checkpoint.final_event_count], *checkpoint.mergeable_events]
        resumed.impulses = self.impulses[: checkpoint.impulse_count]
        resumed.unnamed_event_times = self.unnamed_event_times[: checkpoint.unnamed_event_count]
        resumed.indeterminate_parts = self.indeterminate_parts[: checkpoint.indeterminate_part_count]
        resumed._checkpoints = self._checkpoints[:index]
        resumed._is_initialized = True
        resumed._pre_impulse_step = self._pre_impulse_step
        return resumed

    def _save_checkpoint(self) -> None:
        final_event_count = max(len(self.events) - _MERGEABLE_EVENT_COUNT, 0)
        self._checkpoints.append(
            _Checkpoint(
                self.state.copy(),
                self.time + self._integrator.get_state(self.state).step_size,
                len(self.steps),
                len(self.impulses),
                len(self.unnamed_event_times),
                len(self.indeterminate_parts),
                final_event_count,
                self.events[final_event_count:],
            )
        )

    def _initialize_state(self) -> None:
        self._is_initialized = True
        state = self.state
        pre_impulse_batch = state.as_batch()._replace(
            velocities=state.velocities[None].copy(), runtime_values={}
        )
        self._integrator.resolve_event(state)
        dynamics = self._evaluator.compute_dynamics(self._integrator.get_state(state).mode, pre_impulse_batch)
        self._pre_impulse_step = AcceptedStep.from_dynamics(dynamics, is_after_event=True)
        if self._is_trigger_due():
            self._fire_due_triggers()

    @property
    def _next_trigger_time(self) -> float:
        index = self.state.fired_trigger_count
        return self._schedule[index][1].time if index < len(self._schedule) else math.inf

    def _is_trigger_due(self) -> bool:
        return self._next_trigger_time <= self.time * (1 + TIME_TOLERANCE)

    def _fire_due_triggers(self) -> None:
        state = self.state
        while self._is_trigger_due():
            trigger, entry = self._schedule[state.fired_trigger_count]
            state.fired_trigger_count += 1
            state.events += entry.causes
            trigger.action(state)
        self._integrator.resolve_event(state)

    def _exceeds_step_budget(self, target_time: float) -> bool:
        """Return whether the step size is steady, and too small for MAX_STEPS to reach `target_time`."""
        if (
            len(self.steps) < 2 * _STEP_WINDOW_SIZE
            or len(self.steps) % _STEP_WINDOW_SIZE
            or self.state.fired_trigger_count < len(self._schedule)
        ):
            return False
        step_sizes = [step.end_time - step.start_time for step in self.steps[-_STEP_WINDOW_SIZE:]]
        if max(step_sizes) > 100 * min(
            step_sizes
        ):  # erratic steps, as at the onset of a slip, predict nothing
            return False
        first_time, middle_time = (
            self.steps[-count].start_time for count in (2 * _STEP_WINDOW_SIZE, _STEP_WINDOW_SIZE)
        )
        window_duration = self.time - middle_time
        is_steady = window_duration < 1.05 * (middle_time - first_time) and all(
            event.time < first_time for event in self.events[-1:]
        )
        return is_steady and (target_time - self.time) * _STEP_WINDOW_SIZE > 5 * MAX_STEPS * window_duration

    def _check_limits(self, target_time: float) -> None:
        CANCELLATION_HOOK.get()()
        if self._exceeds_step_budget(target_time):
            raise InputError.at(
                "duration",
                f"this run would take over {MAX_STEPS:,} steps to reach {target_time:.3g} s. "
                "Give a shorter one.",
            )
        for is_exceeded, limit in (
            (
                self._integrator.get_state(self.state).event_count > MAX_EVENTS,
                f"has over {MAX_EVENTS:,} events",
            ),
            (len(self.steps) > MAX_STEPS, f"takes over {MAX_STEPS:,} steps"),
            (self._budget.is_exhausted, f"takes over {self._budget}"),
        ):
            if is_exceeded:
                self.exceeded_limit = f"{limit} by {self.time:.3g} s"
                raise InputError.at("duration", f"this run {self.exceeded_limit}. Give a shorter one.")

    def _advance_one_step(self, target_time: float) -> None:
        state = self.state
        record = self._integrator.get_state(state)
        time_limit = min(target_time * 1.001, self._next_trigger_time)
        step, crossing = self._integrator.compute_next_step(
            state, time_limit, self._end_time, self.trigger_times
        )
        if step:
            self._accept_step(step)
        record.mode_change_count = 0 if step else record.mode_change_count + 1
        if record.mode_change_count > _MAX_MODE_CHANGES_PER_INSTANT:
            owners = [constraint.owner for constraint in record.mode.active_constraints]
            raise make_painleve_error(owners or [body.name for body in self.model.bodies], self.time)
        state.is_repeated = step is None
        for guard in crossing.guards if crossing else ():
            guard.action(state)
        if state.is_terminal:
            self._record_events()
            self.is_finished = True
        elif crossing or self._is_trigger_due():
            record.event_count += 1
            self._integrator.resolve_event(state)
            if self._is_trigger_due():
                self._commit_modes()
                self._fire_due_triggers()

    def _commit_modes(self) -> None:
        """Record the mode changes before a simultaneous trigger, which may undo a breakaway."""
        self.state.events += self._collect_mode_changes()
        for constraint in self._integrator.get_state(self.state).mode.active_constraints:
            if constraint.friction:
                constraint.get_state(self.state).breakaway_time = None

    def _collect_mode_changes(self) -> list[EventRecord]:
        return [event for element in self.model.elements for event in element.poll_events(self.state)]

    def _accept_step(self, step: AcceptedStep) -> None:
        state, batch, bodies = self.state, step.dynamics.batch, self.model.bodies
        self._record_events()
        if not self.steps and state.impulses:  # a step of zero duration holds the velocities before them
            self.steps.append(self._pre_impulse_step)
        self.steps.append(step)
        self._integrator.update_max_speed(state, batch.velocities)
        speed_tolerance = self._integrator.compute_tolerances(state).speed
        for event in self._turning_point_detector.detect_events(batch, speed_tolerance):
            time = snap_time(event.time, (self._end_time, step.start_time, step.end_time))
            self._add_event(event._replace(time=time))
        if self._integrator.get_state(state).mode.is_rank_deficient:
            self.indeterminate_parts += [
                name
                for name in _find_indeterminate_parts(step.dynamics.system)
                if name not in self.indeterminate_parts
            ]
        self._integrator.commit_step(state, step)
        velocities = batch.velocities[:, : len(bodies)]
        if compute_max_magnitude(velocities) > 1e3 * SPEED_OF_LIGHT:
            speeds = np.abs(velocities).max(axis=0)
            names = join_names([body.name for body in bodies if speeds[body.index] > SPEED_OF_LIGHT])
            raise InputError.at(
                "duration",
                f"{names} would go far faster than light by {self.time:.3g} s. Give a shorter one.",
            )

    def _record_events(self) -> None:
        """Move the current instant's events and impulses to the history.

        Mode changes are polled only now, since a later change at the same instant can undo them.
        """
        state = self.state
        if self._integrator.get_state(state).is_after_event:
            mode_changes = self._collect_mode_changes()
            state.events += mode_changes if state.time else []
        for name, body_names in state.events:
            self._add_event(Event(name, state.time, body_names))
        for time, (name, body_names) in state.scheduled_events:
            self._add_event(Event(name, time, body_names))
        if state.has_unnamed_event:
            self.unnamed_event_times.append(state.time)
        if state.impulses:
            self._turning_point_detector.reset_history(state)
            for body in self.model.bodies:
                vectors = [impulse.vector for impulse in state.impulses if impulse.body == body.index]
                if body.is_pinned and vectors:
                    state.impulses.append(make_central_wrench(body, "hinge", "hinge", -sum(vectors)))
            self.impulses += [(state.time, impulse) for impulse in state.impulses]

    def _add_event(self, event: Event) -> None:
        """Append `event`, or merge its bodies into a recent event with the same name and time."""
        for index in reversed(range(max(len(self.events) - _MERGEABLE_EVENT_COUNT, 0), len(self.events))):
            other = self.events[index]
            if other.name == event.name and math.isclose(
                other.time, event.time, rel_tol=10 * EQUALITY_TOLERANCE
            ):
                self.events[index] = other._replace(bodies=tuple(dict.fromkeys(other.bodies + event.bodies)))
                return
        self.events.append(event)


def _find_indeterminate_parts(system: ConstraintSystem) -> list[str]:
    """Return the owner of each constraint with an active row that depends linearly on the others."""
    active_rows = system.build_active_set().row_indices
    jacobian = (
        system.jacobian[0, active_rows]
        * system.model.compute_column_scales(system.batch.times)[0]
        / system.row_norms[active_rows, None]
    )
    leverages = np.diag(
        jacobian @ np.linalg.pinv(jacobian, 10 * EQUALITY_TOLERANCE)
    )  # 1 for an independent row
    is_dependent = np.zeros(len(system.rows), bool)
    is_dependent[active_rows] = leverages < 1 - COINCIDENCE_TOLERANCE
    return [
        constraint.owner
        for constraint, first_row, end_row in system.get_row_ranges()
        if is_dependent[first_row:end_row].any()
    ]
