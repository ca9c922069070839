"""Interpolation between a solver's samples, which never crosses a discontinuity."""

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.trajectory.array_types import Array, Indices, count_elapsed_samples

_MAX_LAGRANGE_WEIGHT = 1e4  # a larger weight means two samples so close that they mark a discontinuity


class Interpolator:
    """Interpolates from samples at `times`, where a discontinuity occurs twice, to `query_times`."""

    def __init__(self, times: Array, query_times: Array, before: ArrayLike, is_smooth: bool) -> None:
        self._right_indices = np.clip(count_elapsed_samples(times, query_times, before), 1, len(times) - 1)
        self._left_indices = self._right_indices - 1
        self._interval_lengths = times[self._right_indices] - times[self._left_indices]
        self._interval_fractions = np.where(before, 0.0, np.ones_like(query_times))
        np.divide(
            query_times - times[self._left_indices],
            self._interval_lengths,
            out=self._interval_fractions,
            where=self._interval_lengths > 0,
        )
        self._nearest_indices = np.where(
            self._interval_fractions > 0.5, self._right_indices, self._left_indices
        )
        self._node_indices = np.array([self._left_indices, self._right_indices])
        self._weights = np.array([1 - self._interval_fractions, self._interval_fractions])
        if is_smooth:
            self._select_cubic_stencils(times, query_times)

    def interpolate_values(self, values: Array) -> Array:
        """Interpolate `values` with a Lagrange cubic where they are smooth, and linearly elsewhere.

        A constant is reproduced exactly.
        """
        base = values[self._nearest_indices]
        increments = (
            _scale_rows(values[nodes] - base, weights)
            for nodes, weights in zip(self._node_indices, self._weights, strict=True)
        )
        return sum(increments, base)

    def interpolate_hermite(self, values: Array, slopes: Array | None) -> Array:
        """Interpolate `values` with a Hermite cubic, which is exact under constant acceleration.

        If `slopes` is None, they are taken as zero.
        """
        fractions = self._interval_fractions
        smoothstep = fractions**2 * (3 - 2 * fractions)
        blend = _scale_rows(values[self._left_indices], 1 - smoothstep) + _scale_rows(
            values[self._right_indices], smoothstep
        )
        if slopes is None:
            return blend
        slope_term = _scale_rows(slopes[self._left_indices], 1 - fractions) - _scale_rows(
            slopes[self._right_indices], fractions
        )
        return blend + _scale_rows(slope_term, self._interval_lengths * fractions * (1 - fractions))

    def _select_cubic_stencils(self, times: Array, query_times: Array) -> None:
        # Continuous segment i spans the sample indices from edges[i] up to edges[i + 1].
        edges = np.concatenate([[0], np.flatnonzero(np.diff(times) == 0) + 1, [len(times)]])
        segments = np.searchsorted(edges, self._left_indices, "right")
        first_nodes = np.minimum(np.maximum(self._left_indices - 1, edges[segments - 1]), edges[segments] - 4)
        has_four_nodes = (first_nodes >= edges[segments - 1]) & (self._interval_lengths > 0)
        nodes = np.where(has_four_nodes, first_nodes + np.arange(4)[:, None], self._left_indices)
        weights = _compute_lagrange_weights(times, nodes, query_times)
        is_well_conditioned = has_four_nodes & (np.abs(weights).max(axis=0) < _MAX_LAGRANGE_WEIGHT)
        self._node_indices = np.where(
            is_well_conditioned, nodes, np.vstack([self._node_indices, self._node_indices])
        )
        self._weights = np.where(is_well_conditioned, weights, np.vstack([self._weights, 0 * self._weights]))


def _compute_lagrange_weights(times: Array, nodes: Indices, query_times: Array) -> Array:
    node_times = times[nodes]
    with np.errstate(all="ignore"):
        factors = (query_times - node_times) / (node_times[:, None] - node_times)
        factors[np.arange(4), np.arange(4)] = 1
        return np.asarray(factors.prod(axis=1))


def _scale_rows(values: Array, factors: Array) -> Array:
    return values * factors.reshape(-1, *(1,) * (values.ndim - 1))
