"""The simulation of one layout, in which the time of each trigger's moment is found from the run itself."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.analysis.default_duration import choose_default_duration
from mechanim_physics.multibody.events import Schedule, Trigger, TriggerTime
from mechanim_physics.multibody.output.dense_output import DenseOutput
from mechanim_physics.multibody.simulation import Simulation
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.numerics.chebyshev import NODES, interpolate_node_values
from mechanim_physics.numerics.simultaneity import TIME_TOLERANCE, snap_time
from mechanim_physics.numerics.work import WorkBudget
from mechanim_physics.problems.symbol_table import with_error_key
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.system_registry import ConditionStatus, SolveOptions
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.compiler import assemble_model
from mechanim_physics.systems.mechanism.compiler.free_dimensions import ALL_DIMENSIONS_KEY, TrialSummary
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.live_owners import check_formula_signals
from mechanim_physics.systems.mechanism.parameters import MechanismParameters
from mechanim_physics.systems.mechanism.parts import list_undeclared_anchor_names
from mechanim_physics.trajectory.forces import ImpulseTable
from mechanim_physics.trajectory.trajectory import Body, Event, Trajectory

LOAD_SHARING_KEY = "how the load is shared"
_COARSE_TOLERANCE = EQUALITY_TOLERANCE  # the step tolerance of a trial run that only sizes the figure
_EXTENSION_FACTOR, _MAX_EXTENSIONS = 4, 3
_MAX_LOOKAHEAD_STEPS = 100  # above this, a run is not extended if another body's event can fire a trigger

PendingTriggers = dict[Trigger, float]  # the triggers with no time yet, each with its earliest time in s


@dataclass
class SimulationJob:
    """The inputs that all trial runs of one solve share."""

    parameters: MechanismParameters
    options: SolveOptions
    fallback_duration: float  # s, of a run with no events
    budget: WorkBudget
    # By trigger key: True if only its own bodies' events fire it, False if any body's do.
    uses_own_event: dict[str, bool] = field(default_factory=dict)

    @property
    def is_period_required(self) -> bool:
        return "period" in self.options.referenced_names or "small_period" in self.options.referenced_names


@dataclass(eq=False)
class SimulationResult:
    """A simulation of the layout in `builder`, which may have advanced beyond `end_time`."""

    builder: ModelBuilder
    simulation: Simulation
    end_time: float  # s
    is_truncated: bool  # whether the file gives the duration
    last_trigger_time: float  # s
    pending_triggers: PendingTriggers

    def check_triggers_fired(self, job: SimulationJob) -> None:
        """Raise an InputError if a trigger's moment did not occur, unless `until` ends the run."""
        if self.pending_triggers and job.parameters.until is None:
            trigger = next(iter(self.pending_triggers))
            if limit := self.simulation.exceeded_limit:
                raise InputError.at(
                    trigger.key,
                    f"{trigger.time_spec} has not been reached, and this run {limit}. Give a duration.",
                )
            raise InputError.at(
                trigger.key, f"{trigger.time_spec} never comes. Change it, or give a duration."
            )

    def to_trial_summary(self) -> TrialSummary:
        end_time = self.end_time
        batches = [step.dynamics.batch for step in self.simulation.steps if step.start_time < end_time]
        positions = np.vstack(
            [_truncate_node_values(batch.times, batch.positions, end_time) for batch in batches]
        )
        velocities = np.vstack(
            [_truncate_node_values(batch.times, batch.velocities, end_time) for batch in batches]
        )
        bodies = self.builder.bodies
        event_times = [
            *(event.time for event in self.simulation.events),
            *self.simulation.unnamed_event_times,
            *self.simulation.trigger_times,
        ]
        return TrialSummary(
            {name: positions[:, body.index] - positions[0, body.index] for name, body in bodies.items()},
            {name: velocities[:, body.index] for name, body in bodies.items()},
            {name: complex(positions[0, body.index]) for name, body in bodies.items()},
            Counter(event.name for event in self.simulation.events if event.time <= end_time),
            self.is_truncated,
            None if min(event_times, default=math.inf) <= end_time else end_time,
        )

    def build_trajectory(self, job: SimulationJob) -> tuple[Trajectory, DenseOutput]:
        """Return the Trajectory up to `end_time`, and the interpolant that samples it."""
        simulation, builder = self.simulation, self.builder
        # A trigger at the end time, such as that of a last stage, is outside the run unless it has an event.
        has_final_event = any(event.time == self.end_time for event in simulation.events)
        steps = [
            step
            for step in simulation.steps
            if step.start_time < self.end_time * (1 - TIME_TOLERANCE)
            or (has_final_event and step.start_time <= self.end_time)
        ]
        events = [event for event in simulation.events if event.time <= steps[-1].end_time]
        dense_output = DenseOutput(simulation.model, steps, job.parameters.signals)
        trajectory = Trajectory(
            bodies=tuple(_make_trajectory_body(builder, body) for body in builder.bodies.values()),
            **dense_output.sample_all_steps(),
            impulses=ImpulseTable.from_wrenches(simulation.impulses),
            events=tuple(sorted(events, key=lambda event: event.time)),
            pivot=next(((pivot.real, pivot.imag) for pivot in builder.figure.pivots), None),
            gravity=simulation.model.gravity,
            sampler=dense_output.sample_state,
            force_sources=_list_force_sources(builder),
            absent_forces=_describe_absent_forces(builder),
            ambiguities=builder.dimensions.log.build_error_messages(),
            assumption_descriptions=builder.dimensions.describe_assumptions(),
            layout_event_names=frozenset(builder.dimensions.log.layout_event_names),
        )
        check_formula_signals(job.parameters.parts, trajectory.signals)
        return trajectory.truncate_at_time(self.end_time), dense_output


def _make_trajectory_body(builder: ModelBuilder, body: BodySpec) -> Body:
    part = builder.parts[body.name]
    return Body(
        body.name,
        body.mass,
        body.inertia or 0.0,
        is_auxiliary=part.is_auxiliary,
        is_gravity_source=part.is_gravity_source,
        is_lever=part.has_length,
        carried_body=body.pulley.load_name if body.pulley else "",
    )


def _truncate_node_values(times: np.ndarray, values: np.ndarray, end_time: float) -> np.ndarray:
    """Return `values`, given at a step's node `times`, at the nodes of that step cut off at `end_time`."""
    if times[-1] <= end_time:
        return values
    return np.asarray(interpolate_node_values(values, NODES * (end_time - times[0]) / (times[-1] - times[0])))


def _list_force_sources(builder: ModelBuilder) -> tuple[str, ...]:
    """Return the names that can exert a force. A floor or a wall with a name of its own has only that one."""
    return *builder.parts, *list_undeclared_anchor_names(builder.parts), "hinge", "drive", "exhaust"


def _describe_absent_forces(builder: ModelBuilder) -> dict[str, str]:
    """Return the error message for each contact force of a mechanism whose only body can touch nothing."""
    body, *others = builder.bodies.values()
    if others or body.is_prescribed or not builder.environment.in_plane_gravity:
        return {}
    if any(part.is_surface or part.linked_names for part in builder.parts.values()):
        return {}
    message = f'{body.name} touches no surface. Give it on = "floor" if it rests on the ground.'
    return dict.fromkeys(("normal", "friction", "floor"), message)


def simulate_with_triggers(
    job: SimulationJob, builder: ModelBuilder, duration: float | None
) -> SimulationResult:
    """Compile the layout in `builder` once, and simulate it for `duration` (s) or a default duration.

    Each moment is found in a run without its trigger. The run then resumes from a saved State before that
    moment, with the trigger scheduled.
    """
    resolved: Schedule = {}
    result = _run_simulation(job, builder, _create_simulation(job, builder, duration), resolved, duration)
    while True:
        pending = result.pending_triggers
        if moments := _search_trigger_times(job, result, resolved, pending, duration):
            first_time = min(moment.time for moment in moments.values())
            resolved = dict(resolved) | {
                trigger: moment
                for trigger, moment in moments.items()
                if moment.time <= first_time * (1 + TIME_TOLERANCE)
            }
            job.uses_own_event = {trigger.key: True for trigger in resolved} | job.uses_own_event
        elif fallback_times := _find_fallback_times(job, result, pending, duration):
            trigger = min(fallback_times, key=fallback_times.__getitem__)
            job.uses_own_event[trigger.key] = bool(
                duration and _search_trigger_times(job, result, resolved, {trigger: pending[trigger]}, None)
            )
            resolved = {
                other: moment for other, moment in resolved.items() if moment.time <= fallback_times[trigger]
            }
        else:
            break
        result = _run_simulation(job, builder, result.simulation, resolved, duration)
    simulation = result.simulation
    if (
        simulation.error and simulation.time < result.end_time * (1 - EQUALITY_TOLERANCE)
    ) or not simulation.steps:
        raise simulation.error or InputError.at(
            "", "this run ends at 0 s, as a body starts at the end of its surface, rope or path."
        )
    _check_conditions_unmet(job, result)
    if not duration and builder.dimensions.first_trial:
        result.check_triggers_fired(job)
    result.end_time = min(result.end_time, simulation.time)
    return result


def _has_short_run_out(job: SimulationJob) -> bool:
    """Return whether one body is alone with a track, so that it has nothing to meet beyond the track."""
    parts = job.parameters.parts.values()
    is_alone = len(parts) == 2 and any(part.is_curved and not part.is_body for part in parts)
    return is_alone and "final" not in job.options.referenced_names


def _get_time_scale(job: SimulationJob, builder: ModelBuilder) -> float:
    """Return the duration in s of a run with no events."""
    return max(builder.time_scales) if any(builder.time_scales) else job.fallback_duration


def _create_simulation(job: SimulationJob, builder: ModelBuilder, duration: float | None) -> Simulation:
    """Compile `builder`, and return its simulation at t = 0 with no trigger scheduled."""
    model = assemble_model(builder)
    dimensions = builder.dimensions
    if dimensions.has_far_dimension:
        model = replace(model, max_displacement=dimensions.far_distance / 2, tolerance=_COARSE_TOLERANCE)
    if dimensions.perturbed_key in (LOAD_SHARING_KEY, ALL_DIMENSIONS_KEY):
        model = replace(model, has_perturbed_load_sharing=True)
    builder.model = model
    first_step_size = min(_get_time_scale(job, builder), duration or math.inf) / 4
    return Simulation(
        model, {}, first_step_size, job.parameters.signals, _list_force_sources(builder), job.budget
    )


def _run_simulation(
    job: SimulationJob,
    builder: ModelBuilder,
    previous: Simulation,
    resolved: Schedule,
    duration: float | None,
) -> SimulationResult:
    """Resume `previous` with the triggers that have a fixed or `resolved` time, and run to the end."""
    schedule: dict[Trigger, TriggerTime] = {}
    pending: PendingTriggers = {}
    for trigger in previous.model.triggers:
        if trigger.predecessor and trigger.predecessor not in schedule:
            continue
        earliest_time = schedule[trigger.predecessor].time if trigger.predecessor else 0.0
        moment = (
            TriggerTime(trigger.time_spec) if isinstance(trigger.time_spec, float) else resolved.get(trigger)
        )
        if moment is None:
            pending[trigger] = earliest_time
        else:
            time = earliest_time + moment.time if trigger.is_relative else max(moment.time, earliest_time)
            schedule[trigger] = moment._replace(time=snap_time(time, [duration or math.inf]))
    simulation = previous.reschedule(schedule)
    last_trigger_time = max(simulation.trigger_times, default=0.0)
    end_time = duration or choose_default_duration(
        simulation,
        _get_time_scale(job, builder),
        last_trigger_time,
        job.is_period_required,
        "final" in job.options.referenced_names,
        _has_short_run_out(job),
    )
    is_stage_last = any(
        trigger.is_last_stage and time.time == last_trigger_time for trigger, time in schedule.items()
    )
    if is_stage_last and not duration and "final" in job.options.referenced_names:
        has_later_event = any(event.time > last_trigger_time for event in simulation.events)
        end_time = end_time if has_later_event else last_trigger_time
    simulation.advance_past_end_time(end_time)
    is_truncated = job.parameters.is_field_set("duration")
    return SimulationResult(builder, simulation, end_time, is_truncated, last_trigger_time, pending)


def _search_trigger_times(
    job: SimulationJob,
    result: SimulationResult,
    resolved: Schedule,
    pending: PendingTriggers,
    duration: float | None,
) -> dict[Trigger, TriggerTime]:
    """Return the times of the `pending` triggers. With no `duration`, extend the run until one is found."""
    simulation = result.simulation
    for _ in range(_MAX_EXTENSIONS + 1):
        moments = _find_trigger_times(job, result, pending, duration)
        moments |= _find_braking_stop_times(job, result, resolved, pending)
        if moments or not pending or duration or simulation.is_finished:
            break
        step_count = len(simulation.steps)
        if step_count > _MAX_LOOKAHEAD_STEPS and _find_fallback_times(job, result, pending, None):
            break
        simulation.advance_until(_EXTENSION_FACTOR * simulation.time, step_count * _EXTENSION_FACTOR + 50)
    return moments


def _find_fallback_times(
    job: SimulationJob, result: SimulationResult, pending: PendingTriggers, duration: float | None
) -> dict[Trigger, float]:
    """Return the time in s of any body's event, for each pending trigger not yet bound to its own bodies."""
    undecided = {trigger: time for trigger, time in pending.items() if trigger.key not in job.uses_own_event}
    any_body_job = replace(job, uses_own_event={trigger.key: False for trigger in undecided})
    moments = _find_trigger_times(any_body_job, result, undecided, duration)
    return {trigger: moment.time for trigger, moment in moments.items()}


def _select_events(job: SimulationJob, trigger: Trigger, events: Iterable[Event]) -> tuple[Event, ...]:
    """Return the `events` that can fire `trigger`: all of them for a condition or a named moment."""
    event_name = job.options.get_event_name(str(trigger.time_spec))
    if not (event_name and job.uses_own_event.get(trigger.key, True)):
        return tuple(events)
    owners = job.parameters.parts[trigger.key.partition(".")[0]].get_event_owners(event_name)
    return tuple(event for event in events if owners.intersection(event.bodies))


def _build_partial_trajectory(
    job: SimulationJob, result: SimulationResult, duration: float | None
) -> Trajectory:
    """Return the Trajectory of all that has been simulated, up to `duration` (s) if that is given."""
    end_time = min(result.simulation.time, duration or math.inf)
    return replace(result, end_time=end_time).build_trajectory(job)[0]


def _find_trigger_times(
    job: SimulationJob, result: SimulationResult, pending: PendingTriggers, duration: float | None
) -> dict[Trigger, TriggerTime]:
    """Return the time of each `pending` trigger whose moment occurs in the steps taken so far."""
    if not pending or not result.simulation.steps:
        return {}
    trajectory = _build_partial_trajectory(job, result, duration)
    moments = {}
    for trigger, earliest_time in pending.items():
        time: float | None = earliest_time
        if _is_end_trigger(trigger) or _get_condition_status(job, result, trigger, earliest_time) != "held":
            filtered = replace(trajectory, events=_select_events(job, trigger, trajectory.events))
            with with_error_key(trigger.key):
                time = job.options.find_moment_time(str(trigger.time_spec), filtered, earliest_time)
        if time is not None:
            causes = tuple(
                (event.name, event.bodies)
                for event in trajectory.events
                if event.time == time and event.name in job.options.referenced_names
            )
            moments[trigger] = TriggerTime(time, causes)
    return moments


def _get_condition_status(
    job: SimulationJob, result: SimulationResult, trigger: Trigger, time: float
) -> ConditionStatus:
    """Return the status of the trigger's condition at `time` (s).

    The run is cut at its end time, since the larger values of a longer run would widen the tolerance.
    """
    trajectory = _build_partial_trajectory(job, result, result.end_time)
    with with_error_key(trigger.key):
        return job.options.get_condition_status(str(trigger.time_spec), trajectory, time)


def _is_end_trigger(trigger: Trigger) -> bool:
    return trigger.key.endswith(".until")


def _find_braking_stop_times(
    job: SimulationJob, result: SimulationResult, resolved: Schedule, pending: PendingTriggers
) -> dict[Trigger, TriggerTime]:
    """Return the times of `until = "rest"` triggers whose braking force would otherwise reverse the body.

    Such a `turn` is a rest if the body stays at rest in a run in which the force ends there.
    """
    moments = {}
    for trigger, earliest_time in pending.items():
        if not (_is_end_trigger(trigger) and normalize_name(str(trigger.time_spec)) == "rest"):
            continue
        stops = (
            event
            for event in _select_events(job, trigger, result.simulation.events)
            if event.time > earliest_time and event.name in ("turn", "rest")
        )
        stop = min(stops, key=lambda event: event.time, default=None)
        if stop and stop.name == "turn":
            moment = TriggerTime(stop.time)
            trial = _run_simulation(
                job, result.builder, result.simulation, {**resolved, trigger: moment}, 1.01 * stop.time
            )
            trial_events = _select_events(job, trigger, trial.simulation.events)
            if any(event.name == "rest" and math.isclose(event.time, stop.time) for event in trial_events):
                moments[trigger] = moment
    return moments


def _check_conditions_unmet(job: SimulationJob, result: SimulationResult) -> None:
    """Raise an InputError for a pending trigger whose condition is true only at its earliest time."""
    for trigger, earliest_time in result.pending_triggers.items():
        if _get_condition_status(job, result, trigger, earliest_time) != "unmet":
            start = f"{earliest_time:.3g} s" if earliest_time else "the start"
            raise InputError.at(
                trigger.key,
                f"{trigger.time_spec} is true at {start} already, and does not come again. "
                "Remove or change it.",
            )
