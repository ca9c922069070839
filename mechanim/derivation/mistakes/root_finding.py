"""The numerical root of a system of equations, which may have unknowns that cancel."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import sympy

from mechanim.derivation.evaluation import evaluate_expression
from mechanim_physics.trajectory.array_types import Array

type Point = Mapping[sympy.Symbol, float]

_COMPLEX_STEP = 1e-20
_MAX_ITERATION_COUNT = 30
_MAX_RELATIVE_STEP = 0.6  # so that Newton's method stays on the branch of its starting point
_RESIDUAL_TOLERANCE = 1e-10
_RANK_TOLERANCE = 1e-7


def find_root(
    residuals: Sequence[sympy.Expr],
    unknowns: Sequence[sympy.Symbol],
    start: Point,
    signed_symbols: Collection[sympy.Symbol],
) -> Point | None:
    """Return the root of `residuals` that damped Newton steps reach from `start`, or None.

    It is None too if an unknown that is not in `signed_symbols` changes its sign.
    """
    initial = np.array([start[symbol] for symbol in unknowns])
    signs = np.sign(initial) * [symbol not in signed_symbols for symbol in unknowns]
    values = initial
    for _ in range(_MAX_ITERATION_COUNT):
        scales = np.maximum(np.abs(values), np.where(initial == 0, 1, np.abs(initial)))
        point = {**start, **dict(zip(unknowns, values.tolist(), strict=True))}
        errors, jacobian = _linearize_residuals(residuals, unknowns, point, scales)
        min_value = (signs * values / scales).min()
        if not (np.isfinite(errors).all() and np.isfinite(jacobian).all()) or min_value < -_MAX_RELATIVE_STEP:
            return None
        if np.abs(errors).max() < _RESIDUAL_TOLERANCE:
            # Outside its real domain, a function has an imaginary part that would pass for a derivative.
            is_real = all(np.isfinite(evaluate_expression(residual, point)) for residual in residuals)
            return point if is_real and min_value > -_RANK_TOLERANCE else None
        step = np.linalg.lstsq(jacobian, -errors, rcond=_RANK_TOLERANCE)[0]
        if (size := np.abs(step).max()) < _RESIDUAL_TOLERANCE / 100:  # the equations are inconsistent
            return None
        values = values + scales * step * min(1, _MAX_RELATIVE_STEP / size)
    return None


def list_determined_symbols(
    residuals: Sequence[sympy.Expr], unknowns: Sequence[sympy.Symbol], point: Point
) -> list[sympy.Symbol]:
    """Return those of `unknowns` whose unit vectors are in the row space of the Jacobian at `point`."""
    if not unknowns:
        return []
    scales = np.array([abs(point[symbol]) for symbol in unknowns])
    jacobian = _linearize_residuals(residuals, unknowns, point, np.where(scales > 1e-9, scales, 1))[1]
    jacobian = np.nan_to_num(jacobian)
    projections = np.diag(np.linalg.pinv(jacobian, rcond=_RANK_TOLERANCE) @ jacobian)
    return [symbol for symbol, size in zip(unknowns, projections, strict=True) if size > 1 - 1e-9]


def _linearize_residuals(
    residuals: Sequence[sympy.Expr], unknowns: Sequence[sympy.Symbol], point: Point, scales: Array
) -> tuple[Array, Array]:
    """Return the residuals and their derivatives by the unknowns over `scales`. Rows are normalized."""
    steps = 1j * _COMPLEX_STEP * np.diag(scales)
    values = {**point, **{symbol: point[symbol] + step for symbol, step in zip(unknowns, steps, strict=True)}}
    results = np.zeros((len(residuals), len(unknowns)), complex)
    for row, residual in enumerate(residuals):
        results[row] = evaluate_expression(residual, values)
    with np.errstate(all="ignore"):
        jacobian = results.imag / _COMPLEX_STEP
        sizes = np.abs(jacobian).max(axis=1)
        sizes = np.where(sizes > 0, sizes, 1)
        return results[:, 0].real / sizes, jacobian / sizes[:, None]
