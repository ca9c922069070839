"""The inverse solver, which finds the unique values of the unknowns that satisfy the conditions."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.problems.evaluator import EventNotReachedError, ExtensionLimitError
from mechanim_physics.problems.search.residual_cache import ResidualCache, UnknownValues
from mechanim_physics.problems.search.root_bracketing import RootScanner, generate_trial_values
from mechanim_physics.problems.unknowns import Unknown
from mechanim_physics.problems.variables import Condition
from mechanim_physics.schema.number_format import format_quantity
from mechanim_physics.trajectory.array_types import Array

_MAX_LISTED_SOLUTIONS, _MAX_INITIAL_GUESSES = 6, 8
# A boundary beyond these multiples of the typical value is checked for being a numerical limit.
_LARGE_RATIO, _SMALL_RATIO = 1e3, 1e-6
_KNOWN_ROOT_RADIUS = 1e-3  # in the coordinates of `_run_least_squares`
_LOCAL_RADIUS = 0.3  # a root within this scaled distance of the "near" guesses ends the search
_INWARD_STEPS = (1e-9, 1e-8)  # relative, from a boundary into its feasible side
_STOPPED_BY_CALLBACK = -2  # a status of `least_squares`


def solve_unknowns(unknowns: Sequence[Unknown], cache: ResidualCache) -> UnknownValues:
    """Return the values of `unknowns` in SI units. Raise InputError if there is no unique solution.

    An unknown with the rule "smallest" or "largest" must be first in `unknowns`.
    """
    solutions = _find_preferred_solutions(unknowns, cache) or _find_solutions(unknowns, cache)
    if not solutions:
        raise _make_no_solution_error(unknowns, cache)
    if len(solutions) > 2 and len(unknowns) == 1 and all(map(cache.is_feasible, cache.successful_inputs)):
        raise InputError.at(
            "", f"this holds whatever {unknowns[0].name} is. Give a condition that depends on it."
        )
    if len(solutions) > 1 and any(unknown.selection_rule == "near" for unknown in unknowns):
        solutions.sort(key=lambda values: _compute_distance_from_guess(unknowns, values))
        _check_solution_isolated(unknowns, cache, *solutions[:2])
        distance_limit = _compute_distance_from_guess(unknowns, solutions[0]) * (1 + 1e-6) + 1e-6
        solutions = [
            values for values in solutions if _compute_distance_from_guess(unknowns, values) < distance_limit
        ]
    if len(solutions) > 1:
        raise _make_multiple_solutions_error(unknowns, solutions)
    return solutions[0]


def _find_solutions(unknowns: Sequence[Unknown], cache: ResidualCache) -> list[UnknownValues]:
    return (
        _find_boundary_solutions(unknowns, cache)
        if unknowns[0].is_extremum
        else _search_solutions(unknowns, cache, ())
    )


def _find_preferred_solutions(unknowns: Sequence[Unknown], cache: ResidualCache) -> list[UnknownValues]:
    """Return the solutions in which no unknown is below its `preferred_minimum`."""
    restricted = [
        unknown if unknown.preferred_minimum is None else replace(unknown, minimum=unknown.preferred_minimum)
        for unknown in unknowns
    ]
    if restricted == list(unknowns):
        return []
    solutions = _find_solutions(restricted, cache)
    first = unknowns[0]
    continues_below = first.is_signed and first.selection_rule == "smallest"
    return [values for values in solutions if not (continues_below and values[0] == first.preferred_minimum)]


def _check_solution_isolated(
    unknowns: Sequence[Unknown], cache: ResidualCache, nearest: UnknownValues, other: UnknownValues
) -> None:
    """Raise InputError if a point between the solutions `nearest` and `other` is also a solution.

    In a continuous range of solutions, the nearest one would depend on the sample points.
    """
    intermediate = tuple(start + 0.382 * (end - start) for start, end in zip(nearest, other, strict=True))
    if cache.is_feasible(intermediate):
        raise InputError.at(
            unknowns[0].key,
            f"a whole range meets the conditions, as from {_format_solution(unknowns, nearest)} "
            f"to {_format_solution(unknowns, other)}. "
            'For its limit, write "? smallest" or "? largest".',
        )


def _search_solutions(
    unknowns: Sequence[Unknown], cache: ResidualCache, fixed_values: UnknownValues
) -> list[UnknownValues]:
    """Return the distinct solutions, sorted. `fixed_values` has the unknowns that precede `unknowns`."""
    equation_indices = [
        index for index, condition in enumerate(cache.conditions) if condition.operator == "="
    ]

    def is_root(values: UnknownValues) -> bool:
        if not any(values) and _is_trivial_solution(cache, values):
            return False
        return bool((cache.compute_violations(values)[equation_indices] <= 1e-7).all())

    if len(unknowns) == 1:
        scanner = RootScanner(
            lambda value: float(cache.compute_residuals((*fixed_values, value))[equation_indices[0]]),
            unknowns[0],
        )
        roots: list[UnknownValues] = [
            (*fixed_values, value)
            for value in scanner.find_roots(lambda value: is_root((*fixed_values, value)))
        ]
        if not roots and not fixed_values:
            scanner.refine_local_minima(use_global_minimum=True)  # for the nearest value in the error message
            roots = [values for values in cache.cached_sides if is_root(values)][:1]
    else:

        def search_from_guesses(guesses: list[list[float]]) -> list[UnknownValues]:
            return list(
                filter(is_root, _run_least_squares(unknowns, cache, fixed_values, equation_indices, guesses))
            )

        is_local = not fixed_values and all(
            unknown.selection_rule == "near" and unknown.initial_guess for unknown in unknowns
        )
        roots = search_from_guesses(list(map(_generate_local_guesses, unknowns))) if is_local else []
        if not any(
            cache.is_feasible(values) and _compute_distance_from_guess(unknowns, values) < _LOCAL_RADIUS
            for values in roots
        ):
            roots = search_from_guesses(
                [_generate_initial_guesses(unknown, len(unknowns)) for unknown in unknowns]
            )
    distinct: list[UnknownValues] = []
    for values in filter(cache.is_feasible, roots[::-1] if len(unknowns) == 1 else roots):
        if not any(
            _is_same_solution(unknowns, values[len(fixed_values) :], other[len(fixed_values) :])
            for other in distinct
        ):
            distinct.append(values)
    return sorted(distinct)


def _is_trivial_solution(cache: ResidualCache, values: UnknownValues) -> bool:
    """Return whether all sides of the conditions are zero at `values`, and none is a constant.

    An example is `range = apex_height` for a launch speed of zero.
    """
    has_constant_side = any(
        isinstance(side, float)
        for condition in cache.conditions
        for side in (condition.left, condition.right)
    )
    return not has_constant_side and not cache.get_sides(values).any()


def _run_least_squares(
    unknowns: Sequence[Unknown],
    cache: ResidualCache,
    fixed_values: UnknownValues,
    equation_indices: list[int],
    guesses: list[list[float]],
) -> list[UnknownValues]:
    """Return the least-squares minima from the best points of the grid of `guesses`, by unknown."""
    from scipy.optimize import least_squares

    # The coordinate is linear for a bounded unknown, and otherwise logarithmic (asinh).
    def to_coordinate(unknown: Unknown, value: float) -> float:
        return value if unknown.is_bounded else math.asinh(value / _compute_linear_threshold(unknown))

    def to_values(coordinates: Array) -> UnknownValues:
        pairs = zip(unknowns, coordinates.tolist(), strict=True)
        return *fixed_values, *(
            coordinate_value
            if unknown.is_bounded
            else math.sinh(coordinate_value) * _compute_linear_threshold(unknown)
            for unknown, coordinate_value in pairs
        )

    def compute_residuals(coordinates: Array) -> Array:
        solutions = cache.compute_residuals(to_values(coordinates))[equation_indices] / scales
        return np.where(np.isnan(solutions), 100.0, np.arcsinh(solutions))

    regular_roots: list[Array] = []  # the coordinates of the solutions with a well-conditioned Jacobian

    def stop_at_known_root(coordinates: Array) -> None:
        if any(np.abs(coordinates - root).max() < _KNOWN_ROOT_RADIUS for root in regular_roots):
            raise StopIteration

    bounds = np.array([[to_coordinate(unknown, end) for end in unknown.bounds] for unknown in unknowns]).T
    axes = [
        [to_coordinate(unknown, value) for value in values]
        for unknown, values in zip(unknowns, guesses, strict=True)
    ]
    starts = np.array(list(product(*axes)))
    sides = np.abs([cache.get_sides(to_values(start))[equation_indices] for start in starts])
    if np.isnan(sides).all():
        return []
    smaller, larger = np.nanmedian(sides.min(axis=2), axis=0), np.nanmedian(sides.max(axis=2), axis=0)
    scales = np.where(smaller > 0, smaller, np.where(larger > 0, larger, 1.0))
    solutions = []
    degenerate_solutions: list[UnknownValues] = []  # solutions at which the Jacobian is nearly singular
    for start in sorted(starts, key=lambda start: float(np.linalg.norm(compute_residuals(start))))[
        :_MAX_INITIAL_GUESSES
    ]:
        with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
            fit = least_squares(
                compute_residuals,
                start,
                bounds=bounds,
                xtol=1e-13,
                ftol=1e-6,
                gtol=1e-14,
                max_nfev=40,
                callback=stop_at_known_root,
            )
            if fit.status == _STOPPED_BY_CALLBACK:
                continue
            # least_squares approaches a bound only asymptotically, so test the bound itself.
            at_bounds = np.select([np.abs(fit.x - bound) < 1e-3 for bound in bounds], list(bounds), fit.x)
            is_better = np.linalg.norm(compute_residuals(at_bounds)) <= np.linalg.norm(fit.fun) + 1e-9
            solutions.append(to_values(at_bounds if is_better else fit.x))
            is_new = not any(
                _is_same_solution(unknowns, solutions[-1][len(fixed_values) :], coordinate_value)
                for coordinate_value in degenerate_solutions
            )
            if fit.cost < 1e-16 and np.linalg.cond(fit.jac) <= 1e5:
                regular_roots.append(fit.x)
            elif fit.cost < 1e-16 and is_new:
                degenerate_solutions.append(solutions[-1][len(fixed_values) :])
    if len(degenerate_solutions) > 2 and not fixed_values:
        names = " and ".join(unknown.name for unknown in unknowns)
        raise InputError.at("", f"these conditions do not fix {names}: many values meet them. Change one.")
    return solutions


def _compute_linear_threshold(unknown: Unknown) -> float:
    """Return the magnitude below which the asinh coordinate of `unknown` is approximately linear."""
    return abs(unknown.initial_guess or 1.0) * (1 if unknown.minimum < 0 else 1e-3)


def _generate_local_guesses(unknown: Unknown) -> list[float]:
    """Return the value after "near", and one on each side of it, within the bounds of `unknown`."""
    low, high = unknown.bounds
    step = _LOCAL_RADIUS * _get_distance_scale(unknown)
    values = (unknown.initial_guess + sign * step for sign in (0, -1, 1))
    return [value for value in values if low <= value <= high]


def _generate_initial_guesses(unknown: Unknown, unknown_count: int) -> list[float]:
    low, high = unknown.bounds
    if unknown.is_bounded:
        count = 9 if unknown_count == 2 else 5
        values = (low + (high - low) * (np.arange(count) + 0.5) / count).tolist()
    else:
        magnitude = abs(unknown.initial_guess or 1.0)
        values = [
            magnitude * 10.0**decade
            for decade in ((0, 1, -1, 2, -2, 4) if unknown_count == 2 else (0, 1.5, -1.5))
        ]
        values += [-value for value in values[:3]]
    values += [unknown.initial_guess] * (unknown.selection_rule == "near")
    return [value for value in dict.fromkeys(values) if low < value < high]


def _find_boundary_solutions(unknowns: Sequence[Unknown], cache: ResidualCache) -> list[UnknownValues]:
    """Return the solution with the smallest or largest feasible first unknown, or an empty list."""
    first, *others = unknowns
    feasible_solutions: dict[float, UnknownValues] = {}

    def compute_violation(value: float) -> float:
        if not others:
            return float(cache.compute_violations((value,)).max())
        if solutions := _search_solutions(others, cache, (value,)):
            feasible_solutions[value] = min(
                solutions, key=lambda values: _compute_distance_from_guess(unknowns, values)
            )
        return -1.0 if solutions else math.nan

    def is_feasible(value: float) -> bool:
        return value in feasible_solutions if others else cache.is_feasible((value,), tolerance=1e-9)

    def compute_residual(value: float) -> float:
        return math.nan if others else float(cache.compute_residuals((value,))[0])

    is_smooth = not others and all(condition.operator != "=" for condition in cache.conditions)
    scanner = RootScanner(compute_violation, first)
    boundary = scanner.find_feasible_boundary(is_feasible, compute_residual, is_smooth)
    if boundary is None:
        return []
    if not (others or is_smooth) and compute_residual(boundary):
        # The tolerance admits a value just beyond a threshold, at which a body that should rest creeps.
        candidates = (boundary + first.feasible_direction * step * abs(boundary) for step in _INWARD_STEPS)
        boundary = next((value for value in candidates if compute_residual(value) == 0), boundary)
    if boundary == first.preferred_minimum and first.selection_rule == "smallest":
        return [feasible_solutions.get(boundary, (boundary,))]
    infeasible_samples = [
        value for value in scanner.samples if first.feasible_direction * (boundary - value) > 0
    ]
    neighbor = min(infeasible_samples, key=lambda value: abs(value - boundary), default=boundary)
    is_numerical_limit = _is_numerical_limit(first, cache, boundary, neighbor)
    is_zero = abs(boundary) < (_SMALL_RATIO if is_numerical_limit else 1e-30) * abs(first.initial_guess or 1)
    if not first.is_bounded and is_zero and first.minimum <= 0:
        if boundary in feasible_solutions or is_feasible(0.0):
            return [feasible_solutions.get(boundary, (0.0,))]
        if not others and (0.0,) in cache.successful_inputs:  # the conditions hold for every value beyond 0
            return [(0.0,)]
        is_numerical_limit = True
    trial_values = [*generate_trial_values(first), *generate_trial_values(first, is_wide_range=True)]
    is_unbounded = not first.is_bounded or first.maximum - first.minimum > math.tau
    if (
        boundary
        and is_unbounded
        and (is_numerical_limit or boundary in (min(trial_values), max(trial_values)))
    ):
        raise InputError.at(
            "",
            f"{first.name} has no {first.selection_rule} value within the solver's range: "
            f"the conditions still hold at {first.format_value(boundary)}.",
        )
    return [feasible_solutions.get(boundary, (boundary,))]


def _is_numerical_limit(unknown: Unknown, cache: ResidualCache, boundary: float, neighbor: float) -> bool:
    """Return whether the solver's range or rounding causes `boundary`, rather than the conditions.

    `neighbor` is the nearest sampled value beyond `boundary`.
    """
    typical_magnitude = abs(unknown.initial_guess or 1.0)
    is_outward = unknown.feasible_direction * boundary < 0
    is_extreme = (
        abs(boundary) > _LARGE_RATIO * min(typical_magnitude, 1.0)
        if is_outward
        else abs(boundary) < _SMALL_RATIO * typical_magnitude
    )
    if unknown.is_bounded or not boundary or not is_extreme:
        return False
    errors = [cache.errors.get(values) for values in cache.cached_sides if values[0] == neighbor]
    if all(map(_is_solver_failure, errors)):
        return True
    if any(condition.operator not in "<>" for condition in cache.conditions):
        return False
    # A quantity that tends to its bound, such as F/m to 0, reaches it by rounding.
    interior = boundary / 2 if is_outward else boundary * 2
    return bool(abs(cache.compute_violations((interior,)).max()) < 1e-10)


def _is_solver_failure(error: InputError | None) -> bool:
    """Return whether `error` is a solver failure.

    An unreached moment is one only if a limit ended the run.
    """
    return isinstance(error, ExtensionLimitError) or not isinstance(error, EventNotReachedError | None)


def _is_same_solution(unknowns: Sequence[Unknown], first: UnknownValues, second: UnknownValues) -> bool:
    def is_close(unknown: Unknown, value: float, other_value: float) -> bool:
        if unknown.is_angle:
            return abs(math.remainder(value - other_value, math.tau)) < 1e-4
        absolute_tolerance = 1e-4 if unknown.is_bounded else 1e-9 * abs(unknown.initial_guess or 1)
        return math.isclose(value, other_value, rel_tol=1e-4, abs_tol=absolute_tolerance)

    return all(map(is_close, unknowns, first, second, strict=True))


def _get_distance_scale(unknown: Unknown) -> float:
    return 1.0 if unknown.is_bounded else abs(unknown.initial_guess or 1)


def _compute_distance_from_guess(unknowns: Sequence[Unknown], values: UnknownValues) -> float:
    """Return the scaled Euclidean distance of `values` from the guesses of the unknowns that have "near"."""
    return math.hypot(
        *(
            (value - unknown.initial_guess) / _get_distance_scale(unknown)
            for unknown, value in zip(unknowns, values, strict=True)
            if unknown.selection_rule == "near"
        )
    )


def _format_solution(unknowns: Sequence[Unknown], values: UnknownValues) -> str:
    return " and ".join(
        f"{unknown.name} = {unknown.format_value(value)}"
        for unknown, value in zip(unknowns, values, strict=True)
    )


def _make_multiple_solutions_error(unknowns: Sequence[Unknown], solutions: list[UnknownValues]) -> InputError:
    differing_index = next(
        index
        for index in range(len(unknowns))
        if np.ptp([solution[index] for solution in solutions]) > 1e-6 * abs(solutions[0][index])
    )
    suggested_value = min(
        (solution[differing_index] for solution in solutions), key=lambda value: (value <= 0, abs(value))
    )
    example = unknowns[differing_index].format_value(suggested_value).replace("\u00a0", " ")
    solution_list = "; ".join(
        _format_solution(unknowns, values) for values in solutions[:_MAX_LISTED_SOLUTIONS]
    )
    count, overflow_text = (
        (len(solutions), "") if len(solutions) <= _MAX_LISTED_SOLUTIONS else ("many", "; and more")
    )
    return InputError.at(
        unknowns[differing_index].key,
        f'there are {count} solutions: {solution_list}{overflow_text}. Pick one, as in "? near {example}". '
        'For the limit of a range, write "? smallest" or "? largest".',
    )


def _make_no_solution_error(unknowns: Sequence[Unknown], cache: ResidualCache) -> InputError:
    condition_text = " and ".join(dict.fromkeys(condition.text for condition in cache.conditions))
    summary = f"no {' and '.join(unknown.name for unknown in unknowns)} will give {condition_text}."
    evaluated_inputs = [
        inputs for inputs in cache.successful_inputs if any(inputs) or not _is_trivial_solution(cache, inputs)
    ]
    if not evaluated_inputs:  # the first error is that of the most likely values
        first_error = next(iter(cache.errors.values()))
        return InputError.at("", f"{summary} Every run failed, the first like this: {first_error}")
    nearest = min(evaluated_inputs, key=lambda values: float(cache.compute_violations(values).clip(0).sum()))
    nearest_sides = " and ".join(
        map(_format_condition_sides, cache.conditions, cache.get_sides(nearest), strict=True)
    )
    if len(evaluated_inputs) > 3 and np.allclose(
        [cache.get_sides(inputs) for inputs in evaluated_inputs], cache.get_sides(nearest), rtol=1e-9, atol=0
    ):
        return InputError.at("", f"{summary} Whatever is tried, {nearest_sides}.")
    return InputError.at(
        "", f"{summary} The nearest is {nearest_sides}, at {_format_solution(unknowns, nearest)}."
    )


def _format_condition_sides(condition: Condition, sides: Array) -> str:
    left, right = (
        format_quantity(math.degrees(side), "deg", ".3g")
        if condition.unit == "rad"
        else format_quantity(side, condition.unit, ".3g")
        for side in sides.tolist()
    )
    if isinstance(condition.left, float) or isinstance(condition.right, float):
        return f"{condition.subject} = {right if isinstance(condition.left, float) else left}"
    return f"{left} against {right}"
