"""The intersection of two overlapping discs, drawn as two flattened and shaded faces."""

import math
from functools import partial

import numpy as np

from mechanim.analysis.tracks import Instant
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import make_polygon, to_xy
from mechanim.graphics.scene_graph.nodes import DynamicPathNode, GroupNode
from mechanim.graphics.scene_graph.shapes import NO_POINTS, make_fill_style
from mechanim.graphics.sprites.colors import compute_sprite_colors
from mechanim_physics.trajectory.array_types import Array

_ARC_FRACTIONS = np.linspace(-1, 1, 17)


class OverlapNode(GroupNode):
    """The intersections of all plain discs. Each disc has its side of the common chord, in its own shade."""

    def __init__(self, viewport: Viewport, theme: Theme) -> None:
        self._discs = {
            index: (viewport.track_center(index), appearance.shape.corner_radius * viewport.scale)
            for index, appearance in enumerate(viewport.appearances)
            if appearance.is_plain_disc and appearance.shape.corner_radius
        }
        super().__init__(
            DynamicPathNode(
                make_fill_style(compute_sprite_colors(viewport.colors[index], theme).shade),
                partial(self._compute_segments, index),
            )
            for index in self._discs
            if len(self._discs) > 1
        )

    def _compute_segments(self, index: int, instant: Instant) -> Array:
        """Return the circular segments of the other discs that lie within the disc at `index`."""
        discs = {key: (track.get_value(instant), radius) for key, (track, radius) in self._discs.items()}
        center, radius = discs[index]
        arcs = (
            _compute_inner_arc(other, other_radius, center, radius)
            for other, other_radius in discs.values()
            if 0 < abs(other - center) < (radius + other_radius) * (1 - 1e-6)
        )
        return np.vstack([NO_POINTS, *(make_polygon(to_xy(arc)) for arc in arcs if len(arc))])


def _compute_inner_arc(center: complex, radius: float, other: complex, other_radius: float) -> np.ndarray:
    distance = abs(other - center)
    cosine = (distance**2 + radius**2 - other_radius**2) / (2 * distance * radius)
    if cosine >= 1:  # the other disc lies wholly within this one
        return np.empty(0, complex)
    return np.asarray(
        center
        + radius * (other - center) / distance * np.exp(1j * _ARC_FRACTIONS * math.acos(max(cosine, -1)))
    )
