"""Adaptive cumulative quadrature of a function of time."""

from collections.abc import Callable

import numpy as np

from mechanim_physics.trajectory.array_types import Array

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_MAX_BISECTIONS = 12
_MAX_INTERVALS = 200_000


class CumulativeIntegral:
    """The integral of `integrand` from the first of `times` to any later time.

    `times` must include every discontinuity. Kinks between them are resolved by bisection.
    """

    def __init__(
        self, integrand: Callable[[Array], Array], times: Array, absolute_tolerance: float = 0.0
    ) -> None:
        """Refine the intervals. `absolute_tolerance` stops refinement where `integrand` is rounding error."""
        self._integrand = integrand
        self._edges = np.unique(times)
        starts, ends = self._edges[:-1], self._edges[1:]
        integrals = self._integrate_intervals(starts, ends)
        tolerance = 1e-11 * np.abs(integrals).sum() + absolute_tolerance
        for _ in range(_MAX_BISECTIONS):
            if not len(starts) or len(self._edges) > _MAX_INTERVALS:
                break
            middles = (starts + ends) / 2
            half_integrals = self._integrate_intervals(np.append(starts, middles), np.append(middles, ends))
            errors = np.abs(
                half_integrals[: len(starts)] + half_integrals[len(starts) :] - integrals
            ).reshape(len(starts), -1)
            is_coarse = errors.max(axis=1) > tolerance
            self._edges = np.union1d(self._edges, middles[is_coarse])
            is_half_coarse = np.tile(is_coarse, 2)
            starts = np.append(starts, middles)[is_half_coarse]
            ends = np.append(middles, ends)[is_half_coarse]
            integrals = half_integrals[is_half_coarse]
        first_edges = np.append(self._edges[0], self._edges[:-1])
        self._cumulative_sums = np.cumsum(self._integrate_intervals(first_edges, self._edges), axis=0)

    def evaluate_integral(self, times: Array) -> Array:
        edge_indices = np.searchsorted(self._edges, times, "right") - 1
        return np.asarray(
            self._cumulative_sums[edge_indices] + self._integrate_intervals(self._edges[edge_indices], times)
        )

    def _integrate_intervals(self, starts: Array, ends: Array) -> Array:
        """Return the integral over each interval, by four-point Gauss–Legendre quadrature."""
        lengths = ends - starts
        times = starts[:, None] + lengths[:, None] * (_NODES + 1) / 2
        integrand_values = self._integrand(np.minimum(times, ends[:, None]).ravel())
        integrand_values = integrand_values.reshape(len(starts), len(_NODES), *integrand_values.shape[1:])
        return np.asarray(np.einsum("in...,n,i->i...", integrand_values, _WEIGHTS, lengths / 2))
