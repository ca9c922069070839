"""The colors of a person, and paths whose vertices are planned for each frame."""

from typing import Any, NamedTuple, Self

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.scene_graph.geometry import append_zero_z, make_circle, make_polyline, to_xy
from mechanim.graphics.scene_graph.nodes import DynamicPathNode, GroupNode, PathNode, SceneNode
from mechanim.graphics.scene_graph.shapes import (
    STROKE_WIDTH_UNIT,
    PathStyle,
    make_fill_style,
    make_stroke_style,
)
from mechanim.graphics.sprites.colors import compute_luminance, compute_sprite_colors
from mechanim.text.colors import mix_colors
from mechanim_physics.trajectory.array_types import PlanarArray

UNIT_CIRCLE: PlanarArray = np.asarray(make_circle(1.0) @ (1, 1j, 0), complex)
_STILL_TOLERANCE = 1e-6  # scene units


def shade_color(color: str, fraction: float = 0.25) -> str:
    return mix_colors(color, "#10142A", fraction)


class Palette(NamedTuple):
    shirt: str
    sleeve: str
    trousers: str
    far_trousers: str
    skin: str
    hair: str
    shoes: str
    gear: str

    @classmethod
    def from_theme(cls, color: str, theme: Theme) -> Self:
        """Return colors that contrast with the background, for a shirt of `color`."""
        color = compute_sprite_colors(color, theme).fill
        sleeve = shade_color(color, 0.17)
        if compute_luminance(theme.background) <= 0.4:
            return cls(color, sleeve, "#6F83B8", "#4F6090", "#F0C09A", "#96603C", "#DDE3F0", "#FF6B81")
        return cls(color, sleeve, "#27314F", "#59658A", "#E2A87C", "#4A2E20", "#14181F", "#C8173C")


class PathBuilder:
    """Collects the leaves of a sprite. A point is x + iy, either a scalar or an array over frames."""

    def __init__(self, size: float, rotations: Any = 1.0, facings: Any = 1.0) -> None:
        """Each point is mirrored in x where `facings` is −1, then multiplied by `size` and `rotations`."""
        self._size = size
        self._rotations = np.reshape(rotations, (-1, 1))
        self._facings = np.reshape(facings, (-1, 1))
        self._nodes: list[SceneNode] = []

    def add_lines(self, color: str, width: float, *polylines: tuple[Any, ...]) -> None:
        """Add one leaf of `polylines` with round ends."""
        paths = []
        for vertices in polylines:
            weights = make_polyline(to_xy(np.arange(len(vertices))))[:, :1] - np.arange(len(vertices))
            columns = np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, vertices)))
            paths.append(columns @ (1 - np.abs(weights)).clip(0).T)
        self._add_leaf(make_stroke_style(color, width * self._size / STROKE_WIDTH_UNIT), paths)

    def add_fill(self, color: str, outline: PlanarArray, *placements: tuple[Any, Any]) -> None:
        """Add one leaf with a copy of the Bézier `outline` for each (center, complex scale)."""
        paths = [
            np.reshape(center, (-1, 1)) + np.reshape(scale, (-1, 1)) * outline for center, scale in placements
        ]
        self._add_leaf(make_fill_style(color), paths)

    def _add_leaf(self, style: PathStyle, paths: list[PlanarArray]) -> None:
        frame_count = max(map(len, paths))
        points: Any = np.hstack([np.broadcast_to(path, (frame_count, path.shape[1])) for path in paths])
        points = (points.real * self._facings + 1j * points.imag) * self._size * self._rotations
        if np.abs(points - points[0]).max() < _STILL_TOLERANCE:
            self._nodes.append(PathNode(append_zero_z(to_xy(points[0])), style))
        else:
            curves = np.stack([points.real, points.imag, np.zeros(points.shape)], axis=-1)
            self._nodes.append(DynamicPathNode(style, lambda instant: curves[instant.frame]))

    def build_node(self) -> SceneNode:
        return GroupNode(self._nodes)
