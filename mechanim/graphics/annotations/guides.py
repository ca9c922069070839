"""Dashed reference lines and marked points. Points are x + iy, on screen."""

from collections.abc import Sequence

import numpy as np

from mechanim.analysis.tracks import Instant
from mechanim.clip.style.themes import Theme
from mechanim.graphics.annotations.label_placement import LabelPlacer
from mechanim.graphics.scene_graph.geometry import make_circle, make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import DynamicPathNode, SceneNode, make_fill
from mechanim.graphics.scene_graph.shapes import make_stroke_style
from mechanim_physics.trajectory.array_types import Array, PlanarArray

_DASH_LENGTH = 0.09  # scene units; a gap is equally long
_DASH_HALF_SIZE = 0.07 + 0.07j  # of the box around a dash that must be free of labels
DOT_RADIUS = 0.075


class GuideLines(DynamicPathNode):
    """Dashed polylines, without the dashes that a label, an arrow or a body covers in the frame."""

    is_background = True

    def __init__(self, paths: Sequence[PlanarArray], placer: LabelPlacer, theme: Theme) -> None:
        super().__init__(make_stroke_style(theme.quiet_text, 1.6), self._compute_free_dashes)
        self._placer = placer
        self._dashes = np.concatenate([_compute_dashes(path) for path in paths])

    def _compute_free_dashes(self, instant: Instant) -> Array:
        centers = self._dashes.mean(axis=1)[None]
        is_covered = self._placer.intersect_obstacles(centers, _DASH_HALF_SIZE, np.array([instant.frame]))[0]
        return make_segments(*to_xy(self._dashes[~is_covered].T))


def _compute_dashes(path: PlanarArray) -> PlanarArray:
    """Return the ends of the dashes along `path`, shape (dash, 2)."""
    distances = np.concatenate([[0], np.abs(np.diff(path)).cumsum()])
    dash_count = max(round(distances[-1] / (2 * _DASH_LENGTH)), 1)
    ends = np.interp(np.linspace(0, distances[-1], 2 * dash_count), distances, path)
    return np.asarray(ends, complex).reshape(-1, 2)


def draw_dot(center: complex, color: str, radius: float = DOT_RADIUS) -> SceneNode:
    return make_fill(make_circle(radius) + np.array([center.real, center.imag, 0]), color)
