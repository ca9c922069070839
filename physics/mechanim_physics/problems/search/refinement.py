"""Refinement of unknowns that are already near their solution, in a bounded number of runs."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.problems.search.inverse_solver import solve_unknowns
from mechanim_physics.problems.search.residual_cache import ResidualCache, UnknownValues
from mechanim_physics.problems.search.root_bracketing import bisect_boundary
from mechanim_physics.problems.unknowns import Unknown
from mechanim_physics.problems.variables import Condition
from mechanim_physics.trajectory.array_types import Array

_MAX_ITERATION_COUNT = 12  # of Broyden's method
# These are relative to each unknown.
_DIFFERENCE_STEP, _TOLERANCE = 1e-5, 1e-10
_BRACKET_RADIUS, _BOUNDARY_TOLERANCE = 0.15, 4e-8
_STARTING_FACTORS = (1.0, 1.06, 0.94)  # the next is tried if the run fails, as beyond a loss of contact


def refine_unknowns(
    unknowns: Sequence[Unknown],
    conditions: Sequence[Condition],
    estimates: UnknownValues,
    compute_sides: Callable[[UnknownValues], Array],
) -> UnknownValues:
    """Return the values near `estimates` that satisfy `conditions`. Raise InputError if there are none."""
    is_extremum = unknowns[0].is_extremum
    if all(estimates) and not is_extremum:
        return _refine_root(conditions, np.array(estimates), compute_sides)
    with ResidualCache(conditions, compute_sides) as cache:
        if all(estimates) and len(unknowns) == 1:
            return (_refine_boundary(unknowns[0], estimates[0], cache),)
        return solve_unknowns(unknowns, cache)


def _refine_root(
    conditions: Sequence[Condition], estimates: Array, compute_sides: Callable[[UnknownValues], Array]
) -> UnknownValues:
    """Return the root of the equations among `conditions`, by Broyden's method."""
    is_equation = [condition.operator == "=" for condition in conditions]

    def compute_residuals(factors: Array) -> Array:
        return np.asarray(compute_sides(tuple((factors * estimates).tolist()))[is_equation] @ (1, -1))

    for starting_factor in _STARTING_FACTORS:
        with suppress(InputError, np.linalg.LinAlgError):
            factors = np.full(len(estimates), starting_factor)
            residuals = compute_residuals(factors)
            steps = _DIFFERENCE_STEP * np.eye(len(estimates))
            jacobian = np.column_stack([compute_residuals(factors + step) - residuals for step in steps])
            jacobian /= _DIFFERENCE_STEP
            for _ in range(_MAX_ITERATION_COUNT):
                step = -np.linalg.solve(jacobian, residuals)
                factors = factors + step
                if np.abs(step).max() < _TOLERANCE:
                    return tuple((factors * estimates).tolist())
                residuals = compute_residuals(factors)
                jacobian += np.outer(residuals, step) / (step @ step)
            break
    raise InputError.at("physics.so_that", f"there is no solution near {estimates.tolist()}.")


def _refine_boundary(unknown: Unknown, estimate: float, cache: ResidualCache) -> float:
    """Return the feasible value at the boundary near `estimate`, by bisection and the secant method."""

    def is_feasible(value: float) -> bool:
        return cache.is_feasible((value,), tolerance=1e-9)

    def compute_residual(value: float) -> float:
        return float(cache.compute_residuals((value,))[0])

    radius = unknown.feasible_direction * _BRACKET_RADIUS * abs(estimate)
    inner, outer = (float(np.clip(estimate + sign * radius, *unknown.bounds)) for sign in (1, -1))
    if not is_feasible(inner) or is_feasible(outer):
        raise InputError.at("physics.so_that", f"{unknown.name} has no boundary near {estimate:g}.")
    return bisect_boundary(is_feasible, compute_residual, inner, outer, _BOUNDARY_TOLERANCE * abs(estimate))
