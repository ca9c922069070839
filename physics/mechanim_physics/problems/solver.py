"""The problem solver, which finds the unknowns, chooses the duration and evaluates the finds."""

from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from mechanim_physics.errors import InputError, prefix_error_keys
from mechanim_physics.expressions.tree import Expression, apply_function, collect_variables
from mechanim_physics.numerics.work import count_work
from mechanim_physics.problems.conditions import collect_moment_dependencies
from mechanim_physics.problems.evaluator import Evaluator, EventNotReachedError
from mechanim_physics.problems.extending import Requirements, extend_to_extremes, extend_to_moments
from mechanim_physics.problems.implicit_moments import check_quantities_constant
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.search.inverse_solver import solve_unknowns
from mechanim_physics.problems.search.refinement import refine_unknowns
from mechanim_physics.problems.search.residual_cache import ResidualCache, UnknownValues
from mechanim_physics.problems.sensitivity_check import RequestedValue, find_sensitive_results, is_sensitive
from mechanim_physics.problems.symbol_table import with_error_key
from mechanim_physics.problems.variables import (
    Condition,
    DefaultedParameterRef,
    Formula,
    MomentQuantityRef,
    MomentSpec,
    Occurrence,
    ResultRef,
    UnknownRef,
)
from mechanim_physics.quantities.owners import AmbiguousOwnerError
from mechanim_physics.schema.key_paths import FieldEntry, collect_entries
from mechanim_physics.schema.tables import Table
from mechanim_physics.system_registry import ConditionStatus, ResultSpec, SolveOptions, find_system
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.trajectory import Event, Trajectory
from mechanim_physics.visuals.visual_model import VisualModel, VisualModelFactory


@dataclass(frozen=True, eq=False)
class ProblemSolution:
    """A problem with the values of its unknowns, its final parameters and its trajectory."""

    problem: Problem
    unknown_values: UnknownValues  # in SI units
    parameters: Table
    trajectory: Trajectory  # its results start with the unknowns and the finds
    build_visuals: VisualModelFactory
    system_results: Mapping[str, float | None] | None = None  # before any find shadows a result
    untruncated_trajectory: Trajectory | None = None  # see Evaluator
    is_turn_renamed: bool = False  # whether `until = "rest"` has ended the run at a turn
    extension_limit: str = ""  # see Evaluator
    # The error message for each extreme that is unbounded.
    unbounded: Mapping[MomentQuantityRef, str] = field(default_factory=dict)

    @cached_property
    def visuals(self) -> VisualModel:
        """The drawing hints for `trajectory`, which are built on first use."""
        return self.build_visuals(self.trajectory)

    @cached_property
    def evaluator(self) -> Evaluator:
        trajectory = (
            replace(self.trajectory, results=self.system_results) if self.system_results else self.trajectory
        )
        return _create_evaluator(
            self.problem,
            self.unknown_values,
            self.parameters,
            trajectory,
            self.untruncated_trajectory,
            self.extension_limit,
        )

    @property
    def requested_results(self) -> dict[str, ResultSpec]:
        """The specifications of the unknowns and the finds, by name."""
        unknowns = {
            unknown.name: ResultSpec(unknown.si_unit, "Solved for") for unknown in self.problem.unknowns
        }
        finds = self.problem.finds.items()
        return unknowns | {
            name: ResultSpec(formula.unit, str(self.problem.raw_finds[name])) for name, formula in finds
        }

    @property
    def result_specs(self) -> dict[str, ResultSpec]:
        """The specifications of all results by name, starting with `requested_results`."""
        return self.requested_results | {
            name: spec
            for name, spec in self.problem.system.results.items()
            if name not in self.requested_results
        }

    def is_answer(self, expression: Expression) -> bool:
        """Return whether `expression` depends on the run or an unknown, and so would reveal an answer."""
        variables = collect_variables(expression)
        return any(
            not isinstance(variable, DefaultedParameterRef) or self.is_answer_key(variable.name)
            for variable in variables
        )

    def is_answer_key(self, name: str) -> bool:
        """Return whether the key `name` is an unknown or depends on one."""
        if not self.unknown_values or name not in self.evaluator.entries:
            return False
        entry = self.evaluator.entries[name]
        if name == "duration" and entry.raw_value is None:
            return True
        return self.problem.is_dependent_on_unknown(entry.path) or repr(entry.value) != repr(
            self._initial_entries[name].value
        )

    @cached_property
    def _initial_entries(self) -> dict[str, FieldEntry]:
        return collect_entries(self.problem.initial_parameters, self.problem.physics)

    def __reduce__(self) -> tuple[Any, ...]:
        return ProblemSolution, (
            self.problem,
            self.unknown_values,
            self.parameters,
            self.trajectory,
            self.build_visuals,
            self.system_results,
            self.untruncated_trajectory,
            self.extension_limit,
            self.unbounded,
        )


def _create_evaluator(
    problem: Problem,
    unknown_values: UnknownValues,
    parameters: Table,
    trajectory: Trajectory,
    untruncated_trajectory: Trajectory | None = None,
    extension_limit: str = "",
) -> Evaluator:
    return Evaluator(
        problem.system,
        parameters,
        problem.physics,
        trajectory,
        problem.bind_unknowns(unknown_values),
        problem.moments,
        untruncated_trajectory,
        problem.reference_point,
        extension_limit,
    )


class SharedMinimums(NamedTuple):
    """Lower bounds on the duration (s) and the particle size (m) of runs that are shown side by side."""

    duration: float = 0.0
    particle_size: float = 0.0
    # If not None, the run keeps these sizes of an earlier run. They are then data, and no longer assumed.
    fixed_geometry: object = None


_TURN_MARGIN = 1e-6  # relative to the time of a turn
_MIN_FINAL_SPEED_FRACTION = 0.01  # of the peak speed, below which a motion counts as decayed
_NO_MINIMUMS = SharedMinimums()
_TRIAL_SETUP_WORK = 4000  # to parse the keys and to build the model, which dominates a short run


def solve_problem(
    problem: Problem,
    displayed_expressions: Mapping[str, Expression] = {},
    moments: Sequence[MomentSpec] = (),
    minimums: SharedMinimums = _NO_MINIMUMS,
    with_answers: bool = True,
) -> ProblemSolution:
    """Solve `problem`, extending the run where possible to `moments` and those in `displayed_expressions`.

    `displayed_expressions` is indexed by file key. `minimums` applies to the values that the file leaves
    free.
    Unless `with_answers` is true, an unreached named moment is not an error and the finds are not evaluated.
    """
    values: UnknownValues = ()
    if problem.unknowns:
        with (
            with_error_key("physics.so_that"),
            ResidualCache(problem.conditions, partial(_simulate_condition_sides, problem)) as residual_cache,
        ):
            try:
                values = solve_unknowns(problem.unknowns, residual_cache)
            except InputError:  # a missing moment is the likelier cause, so report that first
                _check_implicit_moments_in_trial(problem)
                raise
    displayed_variables = [
        variable
        for expression in displayed_expressions.values()
        for variable in collect_variables(expression)
    ]
    requirements = Requirements.collect(
        [*problem.dependencies, *map(Occurrence, problem.moments), *displayed_variables, *moments]
    )
    solution = _run_simulation(problem, values, requirements, None, minimums)
    if problem.implicit_quantities:
        check_quantities_constant(solution.evaluator, problem.implicit_quantities)
    _check_extrema_exist(solution)
    is_fitted = minimums.fixed_geometry is None
    if is_fitted and (solution.trajectory.assumptions or solution.trajectory.ambiguities):
        requests = [
            RequestedValue(f"find.{name}", formula.expression) for name, formula in problem.finds.items()
        ]
        requests += [RequestedValue(key, expression) for key, expression in displayed_expressions.items()]
        for condition, scale in zip(
            problem.conditions, residual_cache.compute_scales(values) if values else (), strict=True
        ):
            requests.append(
                RequestedValue(
                    "physics.so_that", apply_function("-", condition.left, condition.right), 1e-6 * scale
                )
            )
        # Move inside the feasible range. On its boundary, rounding would decide whether a moment occurs.
        interior_values = tuple(
            value + unknown.feasible_direction * 1e-4 * abs(value)
            for unknown, value in zip(problem.unknowns, values, strict=True)
        )

        def simulate_perturbed(name: str) -> Evaluator:
            return _run_simulation(
                problem, interior_values, requirements, set(problem.system.results), minimums, name
            ).evaluator

        sensitive_results = find_sensitive_results(
            solution.evaluator if interior_values == values else simulate_perturbed(""),
            requests,
            simulate_perturbed,
        )
        results = {**solution.trajectory.results, **dict.fromkeys(sensitive_results)}
        solution = replace(solution, trajectory=replace(solution.trajectory, results=results))
    if is_fitted and problem.system.has_solve_options:
        _check_finds_ignore_presentation(solution, requirements, minimums)
    if values:
        with with_error_key("physics.so_that"):
            sides = _evaluate_condition_sides(solution)
            if not np.allclose(
                sides,
                residual_cache.get_sides(values),
                rtol=1e-6,
                atol=1e-6 * residual_cache.compute_scales(values)[:, None],
            ):
                raise InputError.at(
                    "", "the answer depends on how long the run is. Give a duration, or until."
                )
    has_answers = with_answers and (values or problem.moments or problem.finds)
    return _attach_answers(solution) if has_answers else solution


def solve_nearby_problem(
    problem: Problem, neighbor: ProblemSolution, references: Sequence[MomentQuantityRef] = ()
) -> ProblemSolution:
    """Solve `problem`, whose givens are near those of `neighbor`, far enough to reach `references`.

    The checks that `neighbor` has passed are not repeated, and its unknowns are the first estimates.
    """
    values = neighbor.unknown_values
    if values:
        trial_problem = _shorten_trial_runs(problem, neighbor)

        def compute_sides(trial_values: UnknownValues) -> Array:
            count_work(_TRIAL_SETUP_WORK)
            return _simulate_condition_sides(trial_problem, trial_values)

        values = refine_unknowns(problem.unknowns, problem.conditions, values, compute_sides)
    return solve_with_unknowns(problem, values, references)


def solve_with_unknowns(
    problem: Problem, values: UnknownValues, references: Sequence[MomentQuantityRef] = ()
) -> ProblemSolution:
    """Simulate far enough to reach `references`, with `values`, which need not satisfy the conditions."""
    return _run_simulation(problem, values, Requirements.collect([*problem.dependencies, *references]), None)


def solve_with_guesses(problem: Problem) -> ProblemSolution:
    """Simulate with each unknown at its initial guess, which need not satisfy the conditions."""
    return solve_with_unknowns(problem, tuple(unknown.initial_guess for unknown in problem.unknowns))


def _check_implicit_moments_in_trial(problem: Problem) -> None:
    """Raise InputError if a quantity without a moment varies in the run at the initial guesses."""
    if problem.implicit_quantities:
        try:
            trial = solve_with_guesses(problem)
        except InputError:
            return
        check_quantities_constant(trial.evaluator, problem.implicit_quantities)


def _has_only_moments(problem: Problem, moments: Container[str]) -> bool:
    """Return whether the conditions of `problem` use only unknowns, and quantities at `moments`."""
    return all(
        isinstance(variable, UnknownRef)
        or (isinstance(variable, MomentQuantityRef) and variable.moment in moments)
        for condition in problem.conditions
        for variable in condition.variables
    )


def _is_decided_initially(problem: Problem) -> bool:
    """Return whether the state at t = 0 decides the conditions, and no moment has to be found."""
    return _has_only_moments(problem, ["initial"]) and not (problem.end_moment or problem.trigger_moments)


def _shorten_trial_runs(problem: Problem, neighbor: ProblemSolution) -> Problem:
    """Return `problem` with a minimal duration, if the first instant decides its conditions."""
    moments = ("initial",) if neighbor.trajectory.velocities.any() else ("initial", "max", "min", "final")
    if not _has_only_moments(problem, moments) or problem.system.name != "mechanism":
        return problem
    physics = {key: value for key, value in problem.physics.items() if key != "until"}
    return problem.with_values(physics | {"duration": 1e-3 * neighbor.trajectory.duration}, problem.given)


def _check_finds_ignore_presentation(
    solution: ProblemSolution, requirements: Requirements, minimums: SharedMinimums
) -> None:
    """Raise InputError if a moment or an extreme that a find does not use has changed the value of that find.

    Another find, a named moment, a pause or a label can lengthen the run, or bring an edge within reach.
    """
    problem = solution.problem

    values, results = solution.unknown_values, set(problem.system.results)

    @cache
    def simulate_alone(own_requirements: Requirements, perturbed_key: str = "") -> ProblemSolution:
        return _run_simulation(problem, values, own_requirements, results, minimums, perturbed_key)

    def has_other_value(expression: Expression, own_requirements: Requirements) -> bool:
        """Return whether `expression` has one definite, different value in the run for `own_requirements`."""
        with suppress(InputError):  # the find alone is refused, and the rest of the file settles it
            alone = simulate_alone(own_requirements)
            if alone.unbounded.keys().isdisjoint(collect_variables(expression)) and is_sensitive(
                solution.evaluator, lambda: alone.evaluator, expression, is_failure_sensitive=False
            ):
                find_sensitive_results(
                    alone.evaluator,
                    [RequestedValue("", expression)],
                    lambda key: simulate_alone(own_requirements, key).evaluator,
                )
                return True
        return False

    shared_variables = [variable for condition in problem.conditions for variable in condition.variables]
    for name, formula in problem.finds.items():
        variables = collect_variables(formula.expression)
        own_requirements = Requirements.collect([*variables, *shared_variables])
        if not (
            _can_requirements_change_value(solution, variables, requirements, own_requirements)
            and has_other_value(formula.expression, own_requirements)
        ):
            continue
        raise InputError.at(
            f"find.{name}",
            "this has another value without the moments that the other finds, the pauses and the labels use. "
            "Give duration or until, and the height, length, gap or direction that such a moment depends on.",
        )


def _can_requirements_change_value(
    solution: ProblemSolution,
    variables: Iterable[object],
    requirements: Requirements,
    own_requirements: Requirements,
) -> bool:
    """Return whether a formula in `variables` can differ between runs for the two sets of requirements."""
    problem = solution.problem
    moments = {variable.moment for variable in variables if isinstance(variable, MomentQuantityRef)}
    counts, own_counts = (
        _count_referenced_names(problem, subset) for subset in (requirements, own_requirements)
    )
    if any(counts.get(name) != own_counts.get(name) for name in solution.trajectory.layout_event_names):
        return bool(moments)
    parameters = solution.parameters
    is_extended = not (problem.end_moment or parameters.is_field_set("duration")) and bool(
        parameters.get_value("duration")
    )
    has_other_requirements = any(
        not set(items) <= set(own_items)
        for items, own_items in zip(requirements, own_requirements, strict=True)
    )
    return is_extended and has_other_requirements and bool(moments & {"final", "max", "min", "mean"})


def _check_extrema_exist(solution: ProblemSolution) -> None:
    """Raise InputError if a find or an equation uses an unbounded extremum. A label may display one."""
    problem = solution.problem
    answers = [
        (f"find.{name}", collect_variables(formula.expression)) for name, formula in problem.finds.items()
    ]
    answers += [
        ("physics.so_that", condition.variables)
        for condition in problem.conditions
        if condition.operator == "="
    ]
    for key, variables in answers:
        for extreme, message in solution.unbounded.items():
            if extreme in variables:
                raise InputError.at(
                    key, f"{extreme.moment}.{extreme.reference} depends on the duration, as {message}"
                )


def _simulate_condition_sides(problem: Problem, values: UnknownValues) -> Array:
    """Simulate with the unknowns set to `values`, and return the conditions' sides, shape (condition, 2)."""
    condition_variables: list[object] = [
        dependency for condition in problem.conditions for dependency in condition.variables
    ]
    moment_dependencies = [
        dependency
        for moment in filter(None, [*problem.moments.values(), problem.end_moment])
        for dependency in collect_moment_dependencies(moment)
    ]
    requested_results = {
        dependency.name
        for dependency in [*condition_variables, *moment_dependencies]
        if isinstance(dependency, ResultRef)
    }
    return _evaluate_condition_sides(
        _run_simulation(
            problem, values, Requirements.collect(condition_variables), requested_results, is_trial=True
        )
    )


def _evaluate_condition_sides(solution: ProblemSolution) -> Array:
    evaluate = solution.evaluator.evaluate_scalar
    return np.array(
        [(evaluate(condition.left), evaluate(condition.right)) for condition in solution.problem.conditions]
    )


def _count_referenced_names(problem: Problem, requirements: Requirements) -> dict[str, int]:
    """Return, by name, the number of occurrences needed of each event, and 1 for a result or `final`."""
    referenced_names = {
        dependency.name: 1 for dependency in problem.dependencies if isinstance(dependency, ResultRef)
    }
    if any(isinstance(item, MomentQuantityRef) and item.moment == "final" for item in problem.dependencies):
        referenced_names["final"] = 1
    for moment in [
        *(moment for moment, _ in requirements.moments),
        problem.end_moment,
        *problem.trigger_moments.values(),
    ]:
        for name, number in _collect_system_events(problem, moment):
            referenced_names[name] = max(referenced_names.get(name, 0), number)
    return referenced_names


def _run_simulation(
    problem: Problem,
    values: UnknownValues,
    requirements: Requirements,
    requested_results: set[str] | None,
    minimums: SharedMinimums = _NO_MINIMUMS,
    perturbed_key: str = "",
    is_trial: bool = False,
) -> ProblemSolution:
    """Simulate with the unknowns set to `values`, until `until`, `duration` or `requirements` ends the run.

    `requested_results` and `perturbed_key` are passed to the system in SolveOptions.
    """
    parameters = (
        problem.build_parameters(problem.bind_unknowns(values))
        if values
        else problem.apply_result_defaults(problem.initial_parameters)
    )
    triggers = _TriggerEvaluator(problem, values, parameters)
    options = SolveOptions(
        _count_referenced_names(problem, requirements),
        requested_results,
        perturbed_key,
        triggers.find_moment_time,
        minimums.particle_size,
        triggers.get_condition_status,
        triggers.get_event_name,
        minimums.fixed_geometry,
        is_trial and _is_decided_initially(problem),
    )

    def simulate(duration: float | None = None) -> ProblemSolution:
        run_parameters = parameters.with_duration(duration) if duration else parameters
        with prefix_error_keys("physics"):
            return ProblemSolution(
                problem, values, run_parameters, *problem.system.run_solver(run_parameters, options)
            )

    if problem.end_moment is None:
        if parameters.is_field_set("duration"):
            return _truncate_before_force_jump(simulate())
        solution, limit = extend_to_moments(simulate, simulate(), requirements.moments, is_trial)
        solution, unbounded = extend_to_extremes(
            simulate, solution, requirements.extremes, is_trial, problem.conditions
        )
        is_short = solution.trajectory.duration < minimums.duration and not values
        solution = simulate(minimums.duration) if is_short else solution
        return (
            replace(solution, extension_limit=limit, unbounded=unbounded) if limit or unbounded else solution
        )
    solution = simulate()
    if not parameters.is_field_set("duration"):
        solution, limit = extend_to_moments(
            simulate, solution, [(problem.end_moment, "")], is_trial, is_trimmed=False
        )
        solution = replace(solution, extension_limit=limit)
        if problem.end_moment == Occurrence("rest", 1) and _has_single_reversal(solution.trajectory):
            turn = solution.trajectory.first("turn")
            assert turn
            return _truncate_at_first_turn(simulate(turn.time * (1 + _TURN_MARGIN)), turn)
    try:
        with with_error_key("physics.until"):
            end_time = solution.evaluator.find_moment_time(problem.end_moment)
    except AmbiguousOwnerError:
        raise
    except InputError:
        if parameters.is_field_set("duration") or isinstance(problem.end_moment, Formula):
            return solution  # the run ended before `until`
        raise
    if not end_time:
        raise InputError.at("physics.until", "this would end the run at its very start.")
    # Solve again, so that the results and any interpolated samples refer to the shorter run.
    if not is_trial or requested_results or solution.trajectory.sampler is None:
        solution = simulate(end_time * (1 + 1e-9))
        with suppress(EventNotReachedError):
            end_time = solution.evaluator.find_moment_time(problem.end_moment)
    truncated = solution.trajectory.truncate_at_time(
        min(end_time, solution.trajectory.duration), before=isinstance(problem.end_moment, Occurrence)
    )
    return replace(solution, trajectory=truncated, untruncated_trajectory=solution.trajectory)


def _has_single_reversal(trajectory: Trajectory) -> bool:
    """Return whether the only stop in `trajectory` is one `turn`, after which the body keeps moving.

    A landing, a later impact or a decay of the speed would be another reading of `rest`.
    """
    turn = trajectory.first("turn")
    if not turn or trajectory.first("rest"):
        return False
    has_later_stop = any(
        event.name in ("turn", "landing", "impact") and event.time > turn.time * (1 + _TURN_MARGIN)
        for event in trajectory.events
    )
    index = trajectory.index(turn.bodies[0])
    rates = np.abs(np.column_stack([trajectory.velocities[:, index], trajectory.spins[:, index]]))
    return not has_later_stop and bool((rates[-1] > _MIN_FINAL_SPEED_FRACTION * rates.max()).any())


def _truncate_at_first_turn(solution: ProblemSolution, expected_turn: Event) -> ProblemSolution:
    """Return `solution` up to its first `turn`, which becomes a `rest` because the run ends there."""
    time = (solution.trajectory.first("turn") or expected_turn).time
    events = [
        event._replace(name="rest", time=time) if event.name == "turn" else event
        for event in solution.trajectory.events
    ]
    trajectory = replace(solution.trajectory, events=tuple(events))
    return replace(
        solution,
        trajectory=trajectory.truncate_at_time(time, before=True),
        untruncated_trajectory=trajectory,
        is_turn_renamed=True,
    )


def _truncate_before_force_jump(solution: ProblemSolution) -> ProblemSolution:
    """Truncate the run before a final event that changes only forces, such as a burnout.

    The moment `final` then has the forces from before that event.
    """
    trajectory = solution.trajectory
    end_time = trajectory.duration
    has_event = trajectory.times[-2] == end_time and any(
        event.time == end_time for event in trajectory.events[::-1]
    )
    if not has_event or end_time in trajectory.impulses.times:
        return solution
    return replace(
        solution,
        trajectory=trajectory.truncate_at_time(end_time, before=True),
        untruncated_trajectory=trajectory,
    )


@dataclass(frozen=True)
class _TriggerEvaluator:
    """The SolveOptions callbacks, which evaluate trigger moments in a partial trajectory."""

    problem: Problem
    unknown_values: UnknownValues
    parameters: Table

    def _make_evaluator(self, trajectory: Trajectory) -> Evaluator:
        return _create_evaluator(self.problem, self.unknown_values, self.parameters, trajectory)

    def find_moment_time(self, text: str, trajectory: Trajectory, after: float) -> float | None:
        """Return the time in s of the trigger moment `text` later than `after` (s), or None.

        A formula or a numbered occurrence counts from the start of the run, regardless of `after`.
        """
        moment = self.problem.trigger_moments[text]
        is_fixed = isinstance(moment, Formula) or (isinstance(moment, Occurrence) and moment.number > 1)
        try:
            return self._make_evaluator(trajectory).find_moment_time(
                moment, after=-1 if is_fixed else after * (1 + 1e-9) or -1
            )
        except EventNotReachedError:
            return None

    def get_event_name(self, text: str) -> str:
        moment = self.problem.trigger_moments[text]
        return (
            moment.name if isinstance(moment, Occurrence) and moment.name not in self.problem.moments else ""
        )

    def get_condition_status(self, text: str, trajectory: Trajectory, time: float) -> ConditionStatus:
        moment = self.problem.trigger_moments[text]
        if isinstance(moment, Occurrence) and moment.number == 1:
            moment = self.problem.moments.get(moment.name, moment)
        if not isinstance(moment, Condition) or time >= trajectory.duration:
            return "unmet"
        return self._make_evaluator(trajectory).get_condition_status(moment, time)


def _collect_system_events(problem: Problem, moment: MomentSpec | None) -> set[Occurrence]:
    """Return the occurrences of system events on which `moment` depends, transitively."""
    if isinstance(moment, Occurrence):
        return (
            _collect_system_events(problem, problem.moments[moment.name])
            if moment.name in problem.moments
            else {moment}
        )
    referenced_moments = Requirements.collect(collect_moment_dependencies(moment)).moments if moment else []
    return {
        event
        for referenced_moment, _ in referenced_moments
        for event in _collect_system_events(problem, referenced_moment)
    }


def _attach_answers(solution: ProblemSolution) -> ProblemSolution:
    """Return `solution` with the named moments added as events, and the unknowns and finds as results."""
    problem = solution.problem
    trajectory = solution.trajectory
    events = [event for event in trajectory.events if event.name not in problem.moments]
    for name, moment in problem.moments.items():
        with with_error_key(f"moments.{name}"):
            solution.evaluator.find_moment_time(moment)
            events += [
                Event(name, time, ()) for time in solution.evaluator.iter_moment_times(Occurrence(name))
            ]
    answers: dict[str, float | None] = {
        variable.name: value for variable, value in problem.bind_unknowns(solution.unknown_values).items()
    }
    for name, formula in problem.finds.items():
        with with_error_key(f"find.{name}"):
            answers[name] = solution.evaluator.evaluate_scalar(formula.expression)
    results = answers | {name: value for name, value in trajectory.results.items() if name not in answers}
    with_results = replace(
        trajectory, events=tuple(sorted(events, key=lambda event: event.time)), results=results
    )
    return replace(solution, trajectory=with_results, system_results=trajectory.results)


def solve(system: str, /, **physics: object) -> Trajectory:
    """Solve a system, given the keys of `[physics]`, and any of `given`, `moments` and `find`."""
    resolved_system = find_system(system)
    tables = {
        name: physics.pop(name)
        for name in ("given", "moments", "find")
        if isinstance(physics.get(name), Mapping)
    }
    try:
        return solve_problem(Problem(resolved_system, physics, reference_point=None, **tables)).trajectory
    except InputError as error:
        diagnostics = (
            diagnostic._replace(key=diagnostic.key.removeprefix("physics").removeprefix("."))
            for diagnostic in error.diagnostics
        )
        raise InputError(*diagnostics) from error.__cause__
