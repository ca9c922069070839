"""The marks for what `[find]` asks, on a graph against time. Points are x + iy."""

import math
from collections.abc import Sequence

import numpy as np

from mechanim.analysis.diagrams.curves import Curve
from mechanim.clip.style.themes import Theme
from mechanim.graphics.annotations.arrow_geometry import make_arrow_outline
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem
from mechanim.graphics.panels.axes import PlotArea
from mechanim.graphics.scene_graph.geometry import make_circle, make_dashed_line
from mechanim.graphics.scene_graph.nodes import SceneNode, make_fill, make_stroke
from mechanim_physics.trajectory.array_types import PlanarArray

# Lengths in scene units.
_DIMENSION_ARROW_SIZE = (0.17, 0.016)  # the head length and the shaft half width
_RING_RADIUS = 0.12
_LABEL_GAP, _MIN_CLEARANCE = 0.11, 0.07
_SAMPLE_SPACING = 0.05
_GUIDE_FRACTIONS = (0.0, 0.25, 0.5, 0.75, 1.0)  # from the axis to the point, at which the label is tried


def draw_period_dimension(
    curves: Sequence[Curve], plot: PlotArea, theme: Theme, text_size: float
) -> list[SceneNode]:
    """Return a dimension between two peaks with the find's symbol, if the period is asked for."""
    curve, *others = curves
    if others or not (period := curve.find_asked_period()):
        return []
    name, *times = period
    start, end = plot.to_screen(times, curve.ys.max()) @ (1, 1j)
    center = complex(start + end) / 2
    label = _measure_symbol(curve, name, theme, text_size)
    if label.width > abs(end - start) / 2:  # the label would cross the curve
        return []
    outlines = (make_arrow_outline(center, tip - center, *_DIMENSION_ARROW_SIZE) for tip in (start, end))
    return [
        *(make_fill(outline, theme.text) for outline in outlines),
        *label.draw_nodes(center.real - label.width / 2, center.imag - 0.06),
    ]


def draw_asked_point(
    curves: Sequence[Curve], plot: PlotArea, theme: Theme, text_size: float
) -> list[SceneNode]:
    """Return a ring at the asked point, a dashed guide to the axis that gives its value, and its symbol.

    Return no nodes if no point is asked for, or if the symbol has no position clear of the curves.
    """
    points = [point for curve in curves if (point := curve.find_asked_point())]
    if not points:
        return []
    positions = [complex((plot.to_screen(point.time, point.y) @ (1, 1j))[0]) for point in points]
    point, position = points[0], positions[0]
    if point.is_time and max(abs(other - position) for other in positions) > _RING_RADIUS:
        # The curves do not meet, so the guide extends to the one that is farthest from the axis.
        position = max(positions, key=lambda other: abs(other.imag - plot.baseline_y))
    foot = (
        complex(position.real, plot.baseline_y) if point.is_time else complex(plot.rect.left, position.imag)
    )
    label = _measure_symbol(curves[0], point.name, theme, text_size)
    half_size = complex(label.width, label.height) / 2
    obstacles = np.concatenate(
        [
            *(
                _sample_polyline(np.asarray(plot.to_screen(curve.xs, curve.ys) @ (1, 1j), complex))
                for curve in curves
            ),
            _sample_polyline(np.array([foot, position])),
            _sample_polyline(np.array([complex(x, plot.baseline_y) for x in plot.rect[::2]])),
            position + _RING_RADIUS * np.exp(0.25j * np.pi * np.arange(8)),
        ]
    )
    center = _find_label_center(foot, position, half_size, np.asarray(obstacles, complex), plot)
    if center is None:
        return []
    ring = make_circle(_RING_RADIUS) + np.array([position.real, position.imag, 0])
    nodes = [
        make_stroke(ring, theme.text, 2.6),
        *label.draw_nodes(center.real - half_size.real, center.imag + half_size.imag),
    ]
    if abs(foot - position) > 2 * _RING_RADIUS:
        start = position + _RING_RADIUS * np.sign(foot - position)
        nodes.append(make_stroke(make_dashed_line(start, foot), theme.quiet_text, 1.8))
    return nodes


def _measure_symbol(curve: Curve, name: str, theme: Theme, text_size: float) -> LayoutBlock:
    caption = curve.y.variant.notation.get_name_symbol(name).caption._replace(key="show.graphs")
    return TextItem(caption, theme.text).measure_block(math.inf, text_size)


def _sample_polyline(vertices: PlanarArray) -> PlanarArray:
    distances = np.append(0, np.cumsum(np.abs(np.diff(vertices))))
    return np.asarray(np.interp(np.arange(0, distances[-1], _SAMPLE_SPACING), distances, vertices))


def _find_label_center(
    foot: complex, position: complex, half_size: complex, obstacles: PlanarArray, plot: PlotArea
) -> complex | None:
    """Return the first center beside the guide from `foot` to `position` that is clear of `obstacles`."""
    rect = plot.rect
    for fraction in _GUIDE_FRACTIONS:
        for x_sign, y_sign in ((1, 1), (-1, 1), (1, -1), (-1, -1), (0, 1), (0, -1)):
            for gap in (_LABEL_GAP, 2 * _LABEL_GAP):
                offset = complex(x_sign * (half_size.real + gap), y_sign * (half_size.imag + gap))
                center = foot + fraction * (position - foot) + offset
                offsets = obstacles - center
                clearances = np.maximum(
                    np.abs(offsets.real) - half_size.real, np.abs(offsets.imag) - half_size.imag
                )
                is_inside = (
                    rect.left + half_size.real < center.real < rect.right - half_size.real + _RING_RADIUS
                    and rect.bottom + half_size.imag < center.imag < rect.top - half_size.imag
                )
                if is_inside and clearances.min() > _MIN_CLEARANCE:
                    return center
    return None
