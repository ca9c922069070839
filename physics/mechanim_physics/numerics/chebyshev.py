"""Polynomials over one time step, represented by their values at the Chebyshev–Lobatto nodes."""

from functools import cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from mechanim_physics.trajectory.array_types import Array

NODE_COUNT = 25
_ORDERS = np.arange(NODE_COUNT)
_LOBATTO_POINTS = -np.cos(np.pi * _ORDERS / (NODE_COUNT - 1))
NODES: Array = (_LOBATTO_POINTS + 1) / 2  # as fractions of the step
MAX_NODE_SPACING = float(np.diff(NODES).max())
_COEFFICIENT_MATRIX = np.linalg.inv(chebyshev.chebvander(_LOBATTO_POINTS, NODE_COUNT - 1))


def _build_integration_matrix(order: int) -> Array:
    """Return the matrix that maps node values to their `order`-fold integral over a unit step."""
    series = chebyshev.chebint(_COEFFICIENT_MATRIX, order, lbnd=-1, scl=0.5)
    matrix = np.asarray(chebyshev.chebvander(_LOBATTO_POINTS, NODE_COUNT + order - 1) @ series, float)
    matrix[0] = 0
    return matrix


INTEGRAL_MATRIX = _build_integration_matrix(1)  # node values → integral from the start of a unit step
DOUBLE_INTEGRAL_MATRIX = _build_integration_matrix(2)


def compute_interpolation_weights(step_fractions: Any) -> Array:
    """Return the weights of the node values at `step_fractions` (0 to 1), shape (..., NODE_COUNT)."""
    angles = np.arccos(np.minimum(np.maximum(2 * np.asarray(step_fractions) - 1, -1.0), 1.0))
    return np.asarray(np.cos(np.multiply.outer(angles, _ORDERS)) @ _COEFFICIENT_MATRIX)


def apply_interpolation_weights(weights: Array, node_values: Any) -> Any:
    """Return `weights` @ `node_values`, computed so that a constant is reproduced exactly."""
    return node_values[0] + weights @ (node_values - node_values[0])


def interpolate_node_values(node_values: Any, step_fractions: Any) -> Any:
    """Return the interpolant of `node_values` at `step_fractions`."""
    return apply_interpolation_weights(compute_interpolation_weights(step_fractions), node_values)


_FINE_GRID_WEIGHTS = compute_interpolation_weights((1 - np.cos(np.linspace(0, np.pi, 129))) / 2)


def compute_tail_coefficients(node_values: Any) -> Any:
    """Return the last three Chebyshev coefficients for each column of `node_values`."""
    return _COEFFICIENT_MATRIX[-3:].dot(node_values - node_values[0])


def estimate_truncation_error(node_values: Any) -> Any:
    """Return the largest of the last three Chebyshev coefficients for each column of `node_values`."""
    return np.abs(compute_tail_coefficients(node_values)).max(axis=0)


def compute_lower_bound(node_values: Array) -> Array:
    """Return, for each column of `node_values`, a lower bound of its interpolant over the whole step."""
    fine_values = _FINE_GRID_WEIGHTS @ node_values
    differences = fine_values[1:] - fine_values[:-1]
    return np.asarray(fine_values.min(axis=0) - np.abs(differences[1:] - differences[:-1]).max(axis=0) / 4)


def _trim_series(series: Array, tolerance: float) -> Array:
    """Return `series` without its trailing coefficients within `tolerance`, but at least the first."""
    (orders,) = (np.abs(series) > tolerance).nonzero()
    return series[: orders[-1] + 1 if len(orders) else 1]


@cache
def _build_colleague_matrix(degree: int) -> Array:
    """Return the matrix whose eigenvalues are the roots of the Chebyshev polynomial of `degree`."""
    return np.asarray(chebyshev.chebcompanion(np.eye(degree + 1)[degree]), float)


def _find_series_roots(series: Array) -> Array:
    """Return the real roots of the Chebyshev `series` between −1 and 1, in ascending order.

    This is `chebyshev.chebroots` without the conversions and checks that take most of its time.
    """
    if len(series) < 3:
        roots = -series[:-1] / series[-1]
    else:
        matrix = _build_colleague_matrix(len(series) - 1).copy()
        column = series[:-1] / (2 * series[-1])
        column[0] *= 2**0.5
        matrix[:, -1] -= column
        roots = np.linalg.eigvals(matrix[::-1, ::-1])  # the reversal reduces the rounding error
    return np.asarray(np.sort(roots.real[(roots.imag == 0) & (np.abs(roots.real) < 1)]))


class ChebyshevPolynomial:
    """The interpolant of one column of node values, as a trimmed Chebyshev series."""

    def __init__(self, node_values: Array) -> None:
        series = _COEFFICIENT_MATRIX @ (node_values - node_values[0])
        series[0] += node_values[0]
        self._magnitude = float(np.abs(node_values).max())
        self._coefficients = _trim_series(series, 4e-16 * self._magnitude)
        self._orders = _ORDERS[: len(self._coefficients)]

    def evaluate_series(self, step_fractions: Any) -> Any:
        angles = np.arccos(2 * np.asarray(step_fractions) - 1)
        return np.cos(np.multiply.outer(angles, self._orders)) @ self._coefficients

    def find_downward_crossings(self, level: float = 0.0) -> list[float]:
        """Return the step fractions at which the polynomial falls through `level`, in ascending order."""
        series = self._coefficients.copy()
        series[0] -= level
        # Rounding noise would raise the degree of the eigenvalue problem. `_refine_root` uses all terms.
        series = _trim_series(series, 2e-15 * self._magnitude)
        roots = (_find_series_roots(series) + 1) / 2
        if not len(roots):
            return []
        edges = np.concatenate([[0], roots, [1]])
        is_above = self.evaluate_series((edges[:-1] + edges[1:]) / 2) > level
        return [self._refine_root(root, level) for root in roots[is_above[:-1] & ~is_above[1:]].tolist()]

    def _refine_root(self, step_fraction: float, level: float) -> float:
        """Return the root at `step_fraction` after one Newton step, as the eigenvalue solver is imprecise."""
        low, high = max(step_fraction - 1e-6, 0.0), min(step_fraction + 1e-6, 1.0)
        low_value, root_value, high_value = self.evaluate_series([low, step_fraction, high]).tolist()
        refined_fraction = (
            step_fraction - (root_value - level) * (high - low) / (high_value - low_value)
            if high_value < low_value
            else step_fraction
        )
        return float(refined_fraction) if low <= refined_fraction <= high else step_fraction
