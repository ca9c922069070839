"""A raster of the lines that scene nodes draw, which tells in constant time whether a box touches one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mechanim.analysis.tracks import Instant
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.graph import SceneGraph
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.graphics.scene_graph.shapes import NO_POINTS, ParticleShape, Shape
from mechanim_physics.trajectory.array_types import Indices, Mask, PlanarArray

_CELL_SIZE = 0.04  # scene units
_SAMPLE_SPACING = 0.06
_MAX_SAMPLE_COUNT = 500  # for one curve, which may extend far outside the viewport
_FAINT_COUNT = 1 << 16  # a table counts lines in its low 16 bits, and faint lines in its high 16 bits
_MIN_FILL_OPACITY = 0.6


class LineContacts(NamedTuple):
    """Whether each box touches a line, a static background's line and a dynamic background's line."""

    is_on_line: Mask
    is_on_texture: Mask
    is_on_ghost: Mask


class LineRaster:
    """Summed-area tables of the static lines, and of the dynamic lines at each of the sorted `keyframes`."""

    def __init__(
        self, nodes: Sequence[SceneNode], rect: Rect, keyframes: Indices, min_stroke_width: float = 0.0
    ) -> None:
        """An unfilled line that is thinner than `min_stroke_width` counts as background."""
        self._corner = complex(rect.left, rect.bottom)
        self._shape = math.ceil(rect.height / _CELL_SIZE), math.ceil(rect.width / _CELL_SIZE)
        self._keyframes = keyframes
        graph = SceneGraph(nodes)
        is_line = np.ones(len(graph.leaves), bool)
        for entry in graph.entries.values():
            if entry.node.is_background:
                is_line[entry.leaf_range] = False
        is_dynamic = np.array([leaf.is_dynamic for leaf in graph.leaves], bool)
        shapes = [graph.evaluate_shapes(Instant(frame)) for frame in keyframes.tolist()]
        self.graph, self.keyframe_shapes = graph, shapes
        is_line &= np.array(
            [
                bool(shape.style.fill_opacity) or shape.style.stroke_width >= min_stroke_width
                for shape in shapes[0]
            ],
            bool,
        )
        # Each table's lines and faint lines: the static ones, then each distinct set of dynamic ones.
        layers = [[_join_curves(shapes[0], mask & ~is_dynamic) for mask in (is_line, ~is_line)]]
        table_indices = []
        previous_curves: list[PlanarArray] = []
        for keyframe_shapes in shapes:
            curves = [_join_curves(keyframe_shapes, mask & is_dynamic) for mask in (is_line, ~is_line)]
            if not (previous_curves and all(map(_is_equal, curves, previous_curves, strict=True))):
                layers.append(curves)
            previous_curves = curves
            table_indices.append(len(layers) - 1)
        self.is_constant = len(layers) == 2
        # Differences of the sums survive an overflow.
        self._tables = np.zeros((len(layers), self._shape[0] + 1, self._shape[1] + 1), np.uint32)
        for table, curves in zip(self._tables, layers, strict=True):
            self._fill_table(table, *curves)
        # For each frame, the flat index at which its dynamic table starts, or 0 if it is not a keyframe.
        self._table_offsets = np.zeros(keyframes[-1] + 2, np.intp)
        self._table_offsets[keyframes] = np.array(table_indices) * self._tables[0].size

    def intersect_static_lines(self, centers: PlanarArray, half_size: complex) -> Mask:
        """Return whether each axis-aligned box at `centers` touches a static line."""
        return np.asarray(self._count_cells(self._find_corner_indices(centers, half_size)) % _FAINT_COUNT > 0)

    def intersect_lines(self, centers: PlanarArray, half_size: complex, frames: Indices) -> LineContacts:
        """Return what each box at `centers` (frame, candidate) touches.

        Between two keyframes, a box is assumed to meet the dynamic lines that it meets in the nearer one.
        """
        corners = self._find_corner_indices(centers, half_size)
        static_counts = self._count_cells(corners)
        dynamic_counts = np.zeros(centers.shape, np.uint32)
        if (is_keyframe := (offsets := self._table_offsets.take(frames, mode="clip")) > 0).all():
            dynamic_counts = self._count_cells(corners + offsets[:, None])
        elif is_keyframe.any():
            counts = self._count_cells(corners[:, is_keyframe] + offsets[is_keyframe, None])
            dynamic_counts = counts[find_nearest(frames[is_keyframe], frames)]
        return LineContacts(
            (static_counts | dynamic_counts).astype(np.uint16) > 0,
            static_counts >= _FAINT_COUNT,
            dynamic_counts >= _FAINT_COUNT,
        )

    def find_fill_color(self, point: complex, keyframe: int) -> str:
        """Return the color of the topmost opaque fill at `point`, or "" if there is none."""
        for shape in reversed(self.keyframe_shapes[int(np.searchsorted(self._keyframes, keyframe))]):
            style = shape.style
            is_path = len(shape.points) and not isinstance(shape, ParticleShape)
            if is_path and style.fill_colors and style.fill_opacity > _MIN_FILL_OPACITY:
                offsets = (shape.points @ (1, 1j, 0)).reshape(-1, 4) - point
                winding_angle = np.angle(offsets[:, 1:] * offsets[:, :-1].conjugate()).sum()
                if abs(winding_angle) > math.pi:
                    return style.fill_colors[0]
        return ""

    def _find_corner_indices(self, centers: PlanarArray, half_size: complex) -> Indices:
        """Return the flat index in a table of the four corners of each box, along a new first axis."""
        row_count, column_count = self._shape
        points = np.add.outer(
            [-half_size - self._corner, half_size + _CELL_SIZE * (1 + 1j) - self._corner], centers
        )
        columns = np.minimum(np.maximum(points.real / _CELL_SIZE, 0), column_count).astype(np.intp)
        rows = np.minimum(np.maximum(points.imag / _CELL_SIZE, 0), row_count).astype(np.intp)
        rows *= column_count + 1
        return np.concatenate([rows + columns, rows + columns[::-1]])

    def _count_cells(self, corner_indices: Indices) -> NDArray[np.uint32]:
        sums = self._tables.take(corner_indices)
        return np.asarray(sums[0] + sums[1] - sums[2] - sums[3])

    def _fill_table(self, table: NDArray[np.uint32], curves: PlanarArray, faint_curves: PlanarArray) -> None:
        """Write the summed-area table of `curves` and `faint_curves` into the zeroed `table`."""
        row_count, column_count = self._shape
        is_row_used, is_column_used = np.zeros(row_count + 1, bool), np.zeros(column_count + 1, bool)
        for selected, count in ((curves, 1), (faint_curves, _FAINT_COUNT)):
            if len(selected):
                points = (_sample_curves(selected) - self._corner) / _CELL_SIZE
                x, y = points.real, points.imag
                is_inside = (x >= 0) & (x < column_count) & (y >= 0) & (y < row_count)
                rows, columns = y[is_inside].astype(np.intp) + 1, x[is_inside].astype(np.intp) + 1
                table[rows, columns] |= count
                is_row_used[rows] = is_column_used[columns] = True
        # Only the rows and columns with a line are summed. Each other one repeats the one before it.
        is_row_used[0] = is_column_used[0] = True
        sums = table.compress(is_row_used, axis=0).compress(is_column_used, axis=1)
        sums = sums.cumsum(axis=1, dtype=np.uint32).cumsum(axis=0, dtype=np.uint32)
        sums.take(is_column_used.cumsum() - 1, axis=1).take(is_row_used.cumsum() - 1, 0, table, "clip")


def find_nearest(sorted_frames: Indices, frames: Indices) -> Indices:
    """Return the index of the nearest of `sorted_frames` to each of `frames`."""
    return ((sorted_frames[1:] + sorted_frames[:-1]) / 2).searchsorted(frames)


def _is_equal(curves: PlanarArray, other: PlanarArray) -> bool:
    return curves.shape == other.shape and bool((np.abs(curves - other) < 1e-6).all())


def _join_curves(shapes: Sequence[Shape], is_selected: Mask) -> PlanarArray:
    """Return the control points of the selected `shapes`, shape (curve, 4)."""
    selected = (shapes[index] for index in np.flatnonzero(is_selected).tolist())
    points = np.concatenate([NO_POINTS, *(s.points for s in selected if not isinstance(s, ParticleShape))])
    return np.asarray((points[:, 0] + 1j * points[:, 1]).reshape(-1, 4))


def _sample_curves(curves: PlanarArray) -> PlanarArray:
    lengths = np.abs(np.diff(curves)).sum(axis=1)
    counts = np.minimum(lengths / _SAMPLE_SPACING, _MAX_SAMPLE_COUNT).astype(np.intp) + 2
    indices = np.repeat(np.arange(len(curves)), counts)
    t = (np.arange(len(indices)) - (np.cumsum(counts) - counts)[indices]) / (counts[indices] - 1)
    start, first, second, end = curves.T.repeat(counts, axis=1)
    return np.asarray(
        (1 - t) ** 2 * ((1 - t) * start + 3 * t * first) + t**2 * (3 * (1 - t) * second + t * end)
    )
