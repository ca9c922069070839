"""Horizontal and vertical grid lines, with gaps for labels."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mechanim.analysis.tracks import Instant
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import Rect, make_polyline, make_segments
from mechanim.graphics.scene_graph.nodes import DynamicPathNode
from mechanim.graphics.scene_graph.shapes import NO_POINTS, make_stroke_style
from mechanim.text.numbers import NumberStyle, round_up
from mechanim_physics.trajectory.array_types import Array

_MIN_CELL_SIZE = 0.62


class LabelGap(NamedTuple):
    """A rectangle that grid lines leave empty from `first_frame` on."""

    rect: Rect
    first_frame: int = 0  # an earlier gap would reveal where the label will appear


class GridLines(DynamicPathNode):
    """Axis-aligned lines, each given as a Rect of zero width or zero height."""

    is_background = True

    def __init__(self, lines: Sequence[Rect], gaps: Sequence[LabelGap], color: str, width: float) -> None:
        super().__init__(make_stroke_style(color, width), self._get_points)
        self._change_frames = sorted({0, *(gap.first_frame for gap in gaps)})
        self._states = []
        for frame in self._change_frames:
            segments = list(lines)
            for gap in gaps:
                if gap.first_frame <= frame:
                    segments = [part for segment in segments for part in _subtract_gap(segment, gap.rect)]
            ends = np.reshape(segments, (-1, 2, 2))
            self._states.append(make_segments(ends[:, 0], ends[:, 1]))
        self.is_dynamic = len(self._states) > 1

    def _get_points(self, instant: Instant) -> Array:
        return self._states[bisect_right(self._change_frames, instant.frame) - 1]


def compute_grid_step(scale: float, number_style: NumberStyle) -> float:
    """Return the grid spacing in m, a round number in the display unit."""
    return number_style.round_in_display_unit(round_up, _MIN_CELL_SIZE / scale, "m")


def compute_grid_lines(viewport: Viewport, rect: Rect, step: float) -> list[Rect]:
    cell_size = step * viewport.scale

    def list_coordinates(origin: float, low: float, high: float) -> list[float]:
        first = math.ceil((low - origin) / cell_size)
        last = math.floor((high - origin) / cell_size)
        return [origin + count * cell_size for count in range(first, last + 1)]

    return [
        *(
            Rect(x, rect.bottom, x, rect.top)
            for x in list_coordinates(viewport.origin[0], rect.left, rect.right)
        ),
        *(
            Rect(rect.left, y, rect.right, y)
            for y in list_coordinates(viewport.origin[1], rect.bottom, rect.top)
        ),
    ]


def compute_ring_lines(viewport: Viewport, step: float, center: Array) -> Array:
    """Return the grid of a rotated view: the x axis through `center`, and rings spaced by `step` (m)."""
    unit_points = np.exp(1j * np.linspace(0, math.tau, 97))
    circle = np.column_stack([0 * unit_points.real, unit_points.real, unit_points.imag])
    max_radius = math.hypot(viewport.rect.width, viewport.rect.height) / viewport.scale
    paths = [center + np.outer(np.linspace(-max_radius, max_radius, 201), (1, 0, 0))]
    paths += [center + circle * step * count for count in range(1, int(max_radius / step / 2) + 1)]
    lines = []
    for index, path in enumerate(viewport.to_screen(path)[:, :2] for path in paths):
        inside = np.all((path >= viewport.rect[:2]) & (path <= viewport.rect[2:]), axis=1)
        if index == 0 and inside.any():
            lines.append(make_segments(path[inside][0], path[inside][-1]))
        elif inside.all():  # only complete rings, which suggest a disc
            lines.append(make_polyline(path))
    return np.vstack([NO_POINTS, *lines])


def _subtract_gap(line: Rect, gap: Rect) -> list[Rect]:
    hidden = line.intersect_with(gap)
    if hidden.width < 0 or hidden.height < 0:
        return [line]
    parts = (Rect(*line[:2], *hidden[:2]), Rect(*hidden[2:], *line[2:]))
    return [part for part in parts if part.width + part.height > 1e-6]
