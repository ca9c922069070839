"""The mechanism's solver: trial runs that choose the free dimensions, and then the final run."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.analysis.default_duration import choose_default_duration
from mechanim_physics.multibody.analysis.period_detection import Cycle, find_cycle
from mechanim_physics.multibody.diagnostics import join_names
from mechanim_physics.numerics.work import WorkBudget
from mechanim_physics.schema.field_types import ListField
from mechanim_physics.schema.tables import Table, get_field_type
from mechanim_physics.system_registry import SolveOptions, SolverResult
from mechanim_physics.systems.mechanism.arrangement.search import TrialOutcome, find_best_arrangement
from mechanim_physics.systems.mechanism.assumption_log import AssumptionLog
from mechanim_physics.systems.mechanism.compiler.assumptions.attachment_points import describe_centered_parts
from mechanim_physics.systems.mechanism.compiler.compiler import assemble_model, place_parts
from mechanim_physics.systems.mechanism.compiler.free_dimensions import (
    ALL_DIMENSIONS_KEY,
    FreeDimensions,
)
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.stages import CompilerStages
from mechanim_physics.systems.mechanism.equilibrium_period import compute_equilibrium_period, is_static_run
from mechanim_physics.systems.mechanism.oscillations import compute_small_amplitude_period
from mechanim_physics.systems.mechanism.parameters import MechanismParameters
from mechanim_physics.systems.mechanism.parts import (
    find_free_fall,
    find_possible_lifts,
    find_slope_directions,
)
from mechanim_physics.systems.mechanism.trigger_resolution import (
    LOAD_SHARING_KEY,
    SimulationJob,
    SimulationResult,
    simulate_with_triggers,
)
from mechanim_physics.systems.mechanism.visuals.display_unit import estimate_display_unit, fit_display_unit
from mechanim_physics.systems.mechanism.visuals.visual_model_builder import build_visual_model
from mechanim_physics.trajectory.trajectory import Trajectory

MAX_SOLVE_WORK = 30_000_000  # in units of `count_work`, including the trial runs
_FAR_DISTANCE_FACTOR = 1e4  # times the largest length in the file
_INITIAL_RUN_FRACTION = 1e-3  # of the duration, if only the initial state is needed


def solve_mechanism(parameters: MechanismParameters, options: SolveOptions) -> SolverResult:
    """Return the Trajectory of `parameters`, choosing each dimension that the file omits from trial runs."""
    length_scale, speed_scale = _find_characteristic_scales(parameters)
    job = SimulationJob(
        parameters,
        options,
        _estimate_fallback_duration(parameters, length_scale, speed_scale),
        WorkBudget(MAX_SOLVE_WORK),
    )
    if isinstance(options.fixed_geometry, FreeDimensions):
        builder = _build_layout(parameters, replace(options.fixed_geometry, log=AssumptionLog()))
        # The omitted dimensions fit the first run, so a longer one would have events at their ends.
        trial = options.fixed_geometry.last_trial
        first_duration = trial.eventless_duration if trial and parameters.until is None else None
        result = simulate_with_triggers(job, builder, parameters.duration or first_duration)
        return _finalize_trajectory(job, result, builder)
    required_event_counts = {
        "impact": int(
            parameters.is_field_set("restitution")
            or any(part.slide_target_name for part in parameters.parts.values())
        ),
        **options.referenced_names,
    }
    dimensions = FreeDimensions(
        length_scale or 1.0,
        _FAR_DISTANCE_FACTOR * (length_scale or 1.0),
        (length_scale or 1.0) / 9,
        required_event_counts,
        options.perturbed_key,
    )
    if options.is_initial_state_sufficient and (initial_run := _simulate_initial_state(job, dimensions)):
        return _finalize_trajectory(job, initial_run, initial_run.builder)
    dimensions, result = find_best_arrangement(job, dimensions, partial(_run_trials, length_scale))
    if result.simulation.exceeded_limit and not parameters.duration:
        result.check_triggers_fired(job)
    last_trial = result.to_trial_summary()
    dimensions = replace(dimensions, last_trial=last_trial)
    fitted_unit = fit_display_unit(
        lambda unit: _build_layout(parameters, replace(dimensions, display_unit=unit)),
        last_trial,
        length_scale,
    )
    # Match the particles of runs that are shown beside this one, within the proportions of its own parts.
    min_display_unit = min(options.min_particle_size, length_scale / 4 or math.inf)
    display_unit = max(fitted_unit, min_display_unit)
    dimensions = replace(
        dimensions, display_unit=display_unit * (1.07 if options.perturbed_key == ALL_DIMENSIONS_KEY else 1)
    )
    builder = _build_layout(parameters, dimensions)
    has_same_positions = all(
        body.position == result.builder.bodies[name].position for name, body in builder.bodies.items()
    )
    if result.builder.dimensions.has_far_dimension or not has_same_positions:
        result = simulate_with_triggers(job, builder, result.end_time)
    else:
        assemble_model(builder)
    if not parameters.duration:
        result.check_triggers_fired(job)
    return _finalize_trajectory(job, result, builder)


def _simulate_initial_state(job: SimulationJob, dimensions: FreeDimensions) -> SimulationResult | None:
    """Return a run that ends just after t = 0, or None if the layout depends on the later motion."""
    with suppress(InputError):  # another arrangement may succeed
        builder = _build_layout(job.parameters, dimensions)
        needs_trial_run = (
            builder.dimensions.has_far_dimension
            or builder.dimensions.is_first_trial_required
            or dimensions.arrangement.option_counts
            or any(dimensions.required_event_counts.values())
        )
        if not needs_trial_run:
            duration = job.parameters.duration or job.fallback_duration
            return simulate_with_triggers(job, builder, _INITIAL_RUN_FRACTION * duration)
    return None


def _run_trials(length_scale: float, job: SimulationJob, dimensions: FreeDimensions) -> TrialOutcome:
    """Run the first trial, and a second one if a dimension depends on the first. `length_scale` is in m."""
    parameters = job.parameters
    # The dimensions that an event needs must not depend on a duration that a caller has extended.
    explicit_duration = parameters.duration if parameters.is_field_set("duration") else None
    result = _simulate_with_growing_bounds(job, dimensions, explicit_duration)
    first_trial = result.to_trial_summary()
    dimensions = replace(
        dimensions,
        first_trial=first_trial,
        far_distance=result.builder.dimensions.far_distance,
        display_unit=estimate_display_unit(first_trial, length_scale),
    )
    if (
        result.builder.dimensions.is_first_trial_required
        or dimensions.is_event_missing("impact", "leave", "landing", "rest", "turn", "foot")
        or parameters.duration != explicit_duration
    ):
        result = _simulate_with_growing_bounds(job, dimensions, parameters.duration)
    return dimensions, result


def _build_layout(parameters: MechanismParameters, dimensions: FreeDimensions) -> ModelBuilder:
    """Return a builder with all parts placed for `dimensions`, ready for `assemble_model`."""
    unused_dimensions = replace(
        dimensions, assumed_keys={}, has_far_dimension=False, is_first_trial_required=False
    )
    environment = parameters.environment
    free_fall = find_free_fall(parameters.parts, environment)
    if free_fall and dimensions.is_alternative_selected(free_fall.ambiguity):
        parameters = parameters.model_copy()
        for name in free_fall.floor_names:
            parameters.parts[name] = parameters.parts[name].with_defaults(on="floor")
        environment = environment if free_fall.floor_names else replace(environment, gravity=0.0)
    lifts = find_possible_lifts(parameters.parts, environment)
    for name, ambiguity in lifts.items():
        if dimensions.is_alternative_selected(ambiguity):
            parameters = parameters.model_copy()
            parameters.parts[name] = parameters.parts[name].with_defaults(direction=90.0)
    ambiguities = [*lifts.values(), *([free_fall.ambiguity] if free_fall else [])]
    for name, (direction, ambiguity) in find_slope_directions(parameters.parts).items():
        ambiguities.append(ambiguity)
        if not dimensions.is_alternative_selected(ambiguity):
            parameters = parameters.model_copy()
            parameters.parts[name] = parameters.parts[name].model_copy(update={"direction": direction})
    builder = ModelBuilder(parameters.collect_all_parts(), environment, unused_dimensions)
    place_parts(builder)
    describe_centered_parts(builder)
    for ambiguity in ambiguities:
        dimensions.log.add_ambiguity(ambiguity)  # `place_parts` clears the log
    return builder


def _simulate_with_growing_bounds(
    job: SimulationJob, dimensions: FreeDimensions, duration: float | None
) -> SimulationResult:
    """Simulate a layout, and enlarge its far dimensions while a body runs out of bounds."""
    for _ in range(4):
        result = simulate_with_triggers(job, _build_layout(job.parameters, dimensions), duration)
        if not (result.simulation.is_out_of_bounds and result.end_time >= result.simulation.time):
            break
        dimensions = replace(dimensions, far_distance=dimensions.far_distance * _FAR_DISTANCE_FACTOR)
    return result


def _find_characteristic_scales(parameters: MechanismParameters) -> tuple[float, float]:
    """Return the largest length (m) and speed (m/s) in the file, or 0. Aimed bodies' speeds are ignored."""
    parts = parameters.parts.values()
    speeds = [_find_max_magnitude(part, "m/s") for part in parts if not part.aim_target_name]
    return max((_find_max_magnitude(part, "m") for part in parts), default=0.0), max(speeds, default=0.0)


def _find_max_magnitude(value: object, unit: str) -> float:
    """Return the largest absolute value with `unit` that the file sets in `value`, at any depth."""
    if isinstance(value, Table):
        typed_values = (
            (get_field_type(type(value).model_fields[name]), getattr(value, name))
            for name in value.model_fields_set
        )
        typed_items = [
            (field_type.item_type if isinstance(field_type, ListField) else field_type, item)
            for field_type, item in typed_values
        ]
        return max(
            (
                _find_max_magnitude(item, unit)
                for field_type, item in typed_items
                if field_type is None or getattr(field_type, "unit", "") == unit
            ),
            default=0.0,
        )
    if isinstance(value, tuple):
        return max((_find_max_magnitude(item, unit) for item in value), default=0.0)
    return abs(value) if isinstance(value, float) else 0.0


def _estimate_fallback_duration(
    parameters: MechanismParameters, length_scale: float, speed_scale: float
) -> float:
    """Return 2 s, or four crossing times if the crossing time is outside 1 ms to 10 s."""
    crossing_time = (
        length_scale / speed_scale
        if speed_scale
        else math.sqrt(length_scale / parameters.gravity)
        if parameters.gravity
        else 0.0
    )
    return 2.0 if not crossing_time or 1e-3 < crossing_time < 10 else float(f"{4 * crossing_time:.1g}")


def _find_small_amplitude_period(
    job: SimulationJob, result: SimulationResult, trajectory: Trajectory, cycle: Cycle | None
) -> float | None:
    if job.options.requested_results is not None and "small_period" not in job.options.requested_results:
        return None
    if job.is_period_required and is_static_run(result):
        return compute_equilibrium_period(result, job.parameters.signals, trajectory.force_sources)
    if cycle is None:
        return None
    if trajectory.duration < cycle.start_time + cycle.period:
        trajectory, _ = replace(result, end_time=result.simulation.time).build_trajectory(job)
    return compute_small_amplitude_period(trajectory, cycle)


def _finalize_trajectory(job: SimulationJob, result: SimulationResult, builder: ModelBuilder) -> SolverResult:
    """Return the Trajectory of `result` with its periods and assumptions, and the visuals of `builder`."""
    trajectory, dense_output = result.build_trajectory(job)
    simulation = result.simulation
    parameters, options = job.parameters, job.options
    cycle = find_cycle(simulation, result.last_trigger_time)
    if cycle is None and job.is_period_required and not builder.dimensions.has_fitted_dimension:
        choose_default_duration(
            simulation, job.fallback_duration, result.last_trigger_time, use_extended_step_budget=True
        )
        cycle = find_cycle(simulation, result.last_trigger_time)
    is_moving = any(
        step.dynamics.batch.velocities.any()
        for step in simulation.steps
        if step.end_time >= trajectory.duration
    )
    is_at_rest = not (builder.formulas or is_moving) and result.end_time > result.last_trigger_time
    assumptions = {
        key: f"this depends on {key}, which the file leaves out. Give it."
        if "." in key
        else f"this depends on {key}, which is chosen only for the picture."
        for key in builder.dimensions.assumed_keys
    }
    if simulation.indeterminate_parts:
        assumptions[LOAD_SHARING_KEY] = (
            f"the laws of motion do not fix how {join_names(simulation.indeterminate_parts)} share the load, "
            "so this has no unique value. Ask for their sum, or remove one."
        )
    trajectory = replace(
        trajectory,
        results={
            "period": cycle and cycle.period,
            "small_period": _find_small_amplitude_period(job, result, trajectory, cycle),
        },
        assumptions=assumptions,
        is_steady_state=bool(cycle) or is_at_rest,
    )
    if options.requested_results is None:  # not in the trial of an inverse search
        for part in builder.list_parts(CompilerStages):
            part.check_trajectory(builder, trajectory)
    return SolverResult(
        trajectory, lambda _: build_visual_model(parameters.parts, builder, dense_output, trajectory)
    )
