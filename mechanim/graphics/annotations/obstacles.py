"""Obstacles that label placement avoids. Points are x + iy in screen coordinates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mechanim_physics.trajectory.array_types import Array, Indices, PlanarArray

SOLID_WEIGHT, LINE_WEIGHT = 1.0, 0.02  # costs of an overlap
_EDGE_BLEND = 0.06  # scene units, over which a displacement turns from one edge's normal to the next
_FIELD_COUNT = 10  # of a row of `ObstacleSet`
_NO_PAIRS = np.empty(0, np.intp), np.empty((0, 1)), np.empty((0, 1))


class Obstacle(NamedTuple):
    """A rotated box with rounded corners. Each value is a scalar, or an array over frames."""

    center: Any
    half_size: Any = 0j  # along and across `direction`
    direction: Any = 1 + 0j
    radius: Any = 0.0
    weight: Any = SOLID_WEIGHT  # 0 in frames in which the obstacle is absent

    @classmethod
    def from_segment(cls, start: Any, end: Any, radius: float, weight: Any) -> Obstacle:
        length = np.abs(end - start)
        return cls((start + end) / 2, length / 2 + 0j, np.exp(1j * np.angle(end - start)), radius, weight)


def is_constant(values: NDArray[Any]) -> bool:
    """Return whether the rows of `values` are equal, within rounding error on screen."""
    return bool((values == values[0]).all() or (np.abs(values - values[0]) < 1e-6).all())


class ObstacleSet:
    def __init__(self, frame_count: int) -> None:
        self._frame_count = frame_count
        # Shape (field, obstacle, frame). Single precision suffices on screen, and is faster.
        self._table = np.empty((_FIELD_COUNT, 0, frame_count), np.float32)
        self.is_constant = True  # whether all frames have the same obstacles

    def add_obstacles(self, obstacles: Sequence[Obstacle]) -> None:
        fields = np.empty((len(Obstacle._fields), len(obstacles), self._frame_count), complex)
        for column, obstacle in enumerate(obstacles):
            for index, values in enumerate(obstacle):
                fields[index, column] = values
        self.is_constant = self.is_constant and is_constant(fields.transpose(2, 0, 1))
        center, size, direction, radius, weight = fields
        along, across = np.abs(direction.real), np.abs(direction.imag)
        # The half size of the bounding box of each obstacle's core.
        bounds = size.real * along + size.imag * across, size.real * across + size.imag * along
        parts = [part for field in (center, size, direction) for part in (field.real, field.imag)]
        table = np.array([*bounds, radius.real, weight.real, *parts], np.float32)
        self._table = np.concatenate([self._table, table], axis=1)

    def compute_overlap_weights(self, centers: PlanarArray, half_size: complex, frames: Indices) -> Array:
        """Return the weight that overlaps each axis-aligned box at `centers` (frame, candidate)."""
        rows, gaps, weights = self._compute_pair_gaps(centers, half_size, frames, 0.0)
        if not len(rows):
            return np.zeros(centers.shape)
        return _reduce_rows(np.add, (gaps <= 0) * weights, rows, np.zeros(centers.shape))

    def compute_proximities(
        self, centers: PlanarArray, half_size: complex, frames: Indices, clearance: float
    ) -> tuple[Array, Array]:
        """Return the overlapping weight and the crowding of each box at `centers` (frame, candidate).

        Each solid obstacle adds a crowding that rises from 0 at a gap of `clearance` to 1 at contact.
        """
        rows, gaps, weights = self._compute_pair_gaps(centers, half_size, frames, clearance)
        if not len(rows):
            return np.zeros(centers.shape), np.zeros(centers.shape)
        crowding = np.minimum(np.maximum(1 - gaps / clearance, 0), 1) * (weights >= SOLID_WEIGHT)
        return (
            _reduce_rows(np.add, (gaps <= 0) * weights, rows, np.zeros(centers.shape)),
            _reduce_rows(np.add, crowding, rows, np.zeros(centers.shape)),
        )

    def compute_min_gaps(
        self, centers: PlanarArray, half_size: complex, frames: Indices, max_gap: float
    ) -> Array:
        """Return the gap from each box at `centers` (frame, candidate) to an obstacle, up to `max_gap`."""
        rows, gaps, _ = self._compute_pair_gaps(centers, half_size, frames, max_gap)
        return _reduce_rows(np.minimum, np.minimum(gaps, max_gap), rows, np.full(centers.shape, max_gap))

    def compute_displacements(self, centers: PlanarArray, half_size: complex) -> PlanarArray:
        """Return the offset that moves the box at `centers` out of the solid obstacles, in each frame.

        It is continuous in the positions: 0 at contact, and blended between the normals of near edges.
        """
        x_bound, y_bound, radius, weight, center_x, center_y, half_length, half_width, cosine, sine = (
            self._table.mT
        )
        offsets, directions = centers[:, None] - (center_x + 1j * center_y), cosine + 1j * sine
        axes = np.array([np.ones_like(directions), np.full_like(directions, 1j), directions, 1j * directions])
        extents = np.array([x_bound, y_bound, half_length, half_width])
        extents = extents + np.abs(axes.real) * half_size.real + np.abs(axes.imag) * half_size.imag
        projections = (offsets * axes.conjugate()).real
        gaps = np.concatenate([projections - extents, -projections - extents])
        max_gaps = gaps.max(axis=0)
        corner_gaps = np.hypot(*(np.abs(projections[:2]) - extents[:2]).clip(0))
        depths = (radius - np.where(corner_gaps > 0, np.maximum(corner_gaps, max_gaps), max_gaps)).clip(0)
        shares = np.exp((gaps - max_gaps) / _EDGE_BLEND)
        normals = (shares * np.concatenate([axes, -axes])).sum(axis=0) / shares.sum(axis=0)
        return np.asarray((normals * depths * (weight >= SOLID_WEIGHT)).sum(axis=1))

    def _compute_pair_gaps(
        self, centers: PlanarArray, half_size: complex, frames: Indices, max_gap: float
    ) -> tuple[Indices, Array, Array]:
        """Return the row of `centers`, the gaps (pair, candidate) and the weight of each pair.

        A pair is a frame and an obstacle that may be within `max_gap` of one of the frame's boxes.
        """
        if not (self._table.size and centers.size):
            return _NO_PAIRS
        table = self._table.take(frames, axis=2).mT.copy()
        width, height = float(half_size.real), float(half_size.imag)
        points = np.array([centers.real, centers.imag], np.float32)  # (axis, frame, candidate)
        limits = table[:2] + table[2]
        limits += np.array([[[width + max_gap]], [[height + max_gap]]], np.float32)
        is_near = np.minimum.reduce(points, axis=2, keepdims=True) <= table[4:6] + limits
        is_near &= np.maximum.reduce(points, axis=2, keepdims=True) >= table[4:6] - limits
        rows, columns = (is_near[0] & is_near[1] & (table[3] != 0)).nonzero()
        if not len(rows):
            return _NO_PAIRS
        pairs = table[:, rows, columns, None]
        x_bound, y_bound, radius, weight, _, _, half_length, half_width, cosine, sine = pairs
        x, y = points.take(rows, axis=1) - pairs[4:6]
        along, across = np.abs(cosine), np.abs(sine)
        # The separating axis test, along the label's axes and then along the obstacle's axes.
        x_gap = np.maximum(np.abs(x) - (x_bound + width), 0)
        y_gap = np.maximum(np.abs(y) - (y_bound + height), 0)
        along_gap = np.abs(x * cosine + y * sine) - (half_length + width * along + height * across)
        across_gap = np.abs(y * cosine - x * sine) - (half_width + width * across + height * along)
        gaps = np.maximum(np.sqrt(x_gap * x_gap + y_gap * y_gap), np.maximum(along_gap, across_gap))
        return rows, gaps - radius, weight


def _reduce_rows(operation: np.ufunc, values: Array, rows: Indices, output: Array) -> Array:
    """Return `output`, with the `values` of each of the sorted `rows` reduced into that row."""
    if len(rows):
        is_first = np.empty(len(rows), bool)
        is_first[0] = True
        np.not_equal(rows[1:], rows[:-1], out=is_first[1:])
        output[rows[is_first]] = operation.reduceat(values, is_first.nonzero()[0])
    return output
