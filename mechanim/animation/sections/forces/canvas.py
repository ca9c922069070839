"""A still drawing in which each label takes a free position next to its target. Points are x + iy."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from mechanim.analysis.tracks import hold_track
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element, Layer
from mechanim.graphics.annotations.arrow_geometry import CurvedArrow, make_arrow_outline
from mechanim.graphics.annotations.obstacles import Obstacle, ObstacleSet
from mechanim.graphics.scene_graph.geometry import Rect, make_dashed_line
from mechanim.graphics.scene_graph.nodes import make_stroke
from mechanim.graphics.scene_graph.shapes import NO_POINTS, Shape, make_fill_style
from mechanim.text.paragraphs import TextLine
from mechanim_physics.trajectory.array_types import Array, PlanarArray

LABEL_WEIGHT = 5.0  # as an obstacle, which is more than several arrows that meet
# Lengths are in scene units.
_HEAD_LENGTH, _SHAFT_HALF_WIDTH = 0.3, 0.042
_LABEL_MARGIN = 0.07 + 0.06j  # that is kept free around a label
_DIRECTIONS = np.exp(2j * math.pi * np.arange(24) / 24)
_CLEARANCES = np.array([0.13, 0.22, 0.36, 0.55, 0.85])
_OVERLAP_COST, _CLEARANCE_COST, _TURN_COST = 5.0, 1.3, 0.12  # per unit weight, scene unit and rad
_GROWTH_COST = 2.0  # of a label that would double the size of the drawing
_DASH_WEIGHT = 0.09
_FRAME = np.zeros(1, np.intp)


def draw_arrow(tail: complex, vector: complex, color: str, halo_color: str, weight: float = 1.0) -> Element:
    """Return an arrow whose thickness is `weight` times that of a force."""
    outline = make_arrow_outline(tail, vector, _HEAD_LENGTH * math.sqrt(weight), _SHAFT_HALF_WIDTH * weight)
    return Element((Shape(outline, make_fill_style(color).with_halo(halo_color, 3.0 * weight)),))


def make_curved_arrow(center: complex, radius: float, sweep: float, color: str, halo: str) -> CurvedArrow:
    centers, sweeps = hold_track(np.array([center])), hold_track(np.array([sweep]))
    return CurvedArrow(centers, radius, sweeps, np.ones(1, bool), color, halo)


class TextCache:
    """Typeset lines at one scale, each centered on the origin."""

    def __init__(self, context: AnimationContext, scale: float) -> None:
        self._context, self._scale = context, scale
        self.get_text = cache(self._draw_text)

    def _draw_text(self, line: TextLine, color: str, scale: float = 1.0) -> Element:
        text = self._context.draw_text(line, 0j, scale=scale * self._scale, color=color)
        return text.with_transform(offset=-text.center)


class Canvas:
    def __init__(self, size: complex) -> None:
        """`size` is the width and the height that the drawing is to fill."""
        self._size = size
        self._elements: dict[str, Element] = {}
        self._obstacles = ObstacleSet(1)
        self._dashed_lines: dict[str, tuple[list[tuple[complex, complex]], str]] = {}
        self._label_boxes: list[tuple[complex, complex]] = []  # centers and half sizes

    def add_element(self, key: str, element: Element, obstacles: Sequence[Obstacle] = ()) -> None:
        self._elements[key] = element
        if obstacles:
            self._obstacles.add_obstacles(obstacles)

    def add_arrow(self, key: str, arrow: Element, tail: complex, vector: complex) -> None:
        head = tail + vector * (1 - 0.2 / abs(vector))
        shaft = Obstacle.from_segment(tail, tail + vector, 0.045, 1.0)
        self.add_element(key, arrow, [shaft, Obstacle(head, radius=0.11)])

    def add_dashed_line(self, key: str, start: complex, end: complex, color: str) -> None:
        if abs(end - start) > 0.1:
            self._dashed_lines.setdefault(key, ([], color))[0].append((start, end))
            self._obstacles.add_obstacles([Obstacle.from_segment(start, end, 0.01, _DASH_WEIGHT)])

    def measure_overlaps(self, centers: PlanarArray, half_size: complex) -> Array:
        """Return the weight of the obstacles under a box at each of `centers`."""
        weights = self._obstacles.compute_overlap_weights(centers.reshape(1, -1), half_size, _FRAME)
        return weights.reshape(centers.shape)

    def add_label(
        self,
        elements: dict[str, Element],
        targets: Sequence[tuple[complex, complex, float]],
        turn_cost: float = _TURN_COST,
        margin: float = 0.0,
    ) -> None:
        """Move `elements` as one next to the best of `targets`: a point, a preferred direction and a cost."""
        group = Element(tuple(shape for element in elements.values() for shape in element.shapes))
        half_size = complex(group.bounds.width, group.bounds.height) / 2
        points, preferred, costs = (np.array(column)[:, None, None] for column in zip(*targets, strict=True))
        directions = preferred / np.abs(preferred) * _DIRECTIONS[:, None]
        # The box touches the circle of each clearance with its nearest side or corner.
        corners = half_size.real * (2 * directions.real).clip(-1, 1) + 1j * half_size.imag * (
            2 * directions.imag
        ).clip(-1, 1)
        centers = points + directions * _CLEARANCES + corners
        padded_size = half_size + margin * (1 + 1j)
        totals = (
            _OVERLAP_COST * self.measure_overlaps(centers, padded_size + _LABEL_MARGIN)
            + 0.12 * self.measure_overlaps(centers, padded_size + 3 * _LABEL_MARGIN)
            + _CLEARANCE_COST * _CLEARANCES
            + turn_cost * np.abs(np.angle(_DIRECTIONS))[:, None]
            + _GROWTH_COST * self._measure_growth(centers, half_size)
            + costs
        )
        center = complex(centers.ravel()[totals.argmin()])
        for key, element in elements.items():
            self._elements[key] = element.with_transform(offset=center - group.center)
        self._obstacles.add_obstacles([Obstacle(center, half_size, radius=0.04, weight=LABEL_WEIGHT)])
        self._label_boxes.append((center, half_size + _LABEL_MARGIN))

    def _measure_growth(self, centers: PlanarArray, half_size: complex) -> Array:
        """Return the drawing's size relative to `_size`, if it had a box at each of `centers`."""
        bounds = Rect.from_rects(
            element.bounds for element in self._elements.values() if not element.is_empty
        )
        low, high = centers - half_size, centers + half_size
        width = high.real.clip(bounds.right) - low.real.clip(max=bounds.left)
        height = high.imag.clip(bounds.top) - low.imag.clip(max=bounds.bottom)
        return np.asarray(np.maximum(width / self._size.real, height / self._size.imag))

    def collect_elements(self) -> dict[str, Element]:
        """Return all elements. A dash inside a label is omitted, since it would look like a minus sign."""
        centers, half_sizes = np.array(self._label_boxes).reshape(-1, 2).T
        lines = {}
        for key, (segments, color) in self._dashed_lines.items():
            dashes = np.vstack([NO_POINTS, *(make_dashed_line(*ends) for ends in segments)]).reshape(-1, 4, 3)
            offsets = (dashes @ (1, 1j, 0))[..., None] - centers
            is_within = (np.abs(offsets.real) < half_sizes.real) & (np.abs(offsets.imag) < half_sizes.imag)
            stroke = make_stroke(dashes[~is_within.any(axis=(1, 2))].reshape(-1, 3), color, 1.8)
            lines[key] = Element.from_nodes([stroke], Layer.FIGURE)
        return lines | self._elements
