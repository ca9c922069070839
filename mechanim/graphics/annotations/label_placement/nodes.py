"""The scene nodes of a label and of its leader."""

from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from mechanim.analysis.tracks import ArrayTrack, Instant
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.scene_graph.geometry import make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import DynamicPathNode, SceneNode, TransformNode, VisibilityNode
from mechanim.graphics.scene_graph.shapes import PathStyle, Shape, make_stroke_style
from mechanim.text.colors import compute_contrast_ratio
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray

_HALO_WIDTH = 7.0
_MIN_CONTRAST_RATIO = 3.0
_DARK_TEXT_COLOR, _LIGHT_TEXT_COLOR = "#10141C", "#FFFFFF"


class LabelNode(TransformNode):
    """A label whose center follows `positions`."""

    def __init__(
        self, block: LayoutBlock, positions: ArrayTrack, is_visible: Mask, angles: ArrayTrack | None = None
    ) -> None:
        super().__init__(block.draw_nodes(-block.width / 2, block.height / 2), positions, angles)
        self.half_size = complex(block.width, block.height) / 2
        self.centers: PlanarArray = positions.frames
        self.is_visible = is_visible
        self.is_dropped = np.zeros(len(is_visible), bool)  # requested, and hidden for lack of space
        self.is_blocked = False  # whether it is often crossed, crowded or far from its target
        self.is_inside = True
        self._halo_color = ""
        self._has_halo = np.zeros(len(is_visible), bool)
        self._fill_colors = np.full(len(is_visible), "")

    def set_fill_colors(self, fill_colors: NDArray[np.str_]) -> None:
        """Set the color of the body behind the label in each frame, or "". The text contrasts with it."""
        self._fill_colors = fill_colors

    def enable_halo(self, background: str, has_halo: Mask) -> None:
        """Draw a `background` halo, which is slow, in the frames in which `has_halo` is true."""
        self.is_inside = False
        self._halo_color = background
        self._has_halo = has_halo

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        if not self.is_visible[instant.frame]:
            return self.hidden_shapes
        shapes = super().evaluate_shapes(instant)
        if fill_color := str(self._fill_colors[instant.frame]):
            shapes = [Shape(shape.points, _adapt_style(shape.style, fill_color)) for shape in shapes]
        if not self._has_halo[instant.frame]:
            return shapes
        halo_color = fill_color or self._halo_color
        return [Shape(shape.points, shape.style.with_halo(halo_color, _HALO_WIDTH)) for shape in shapes]


def _adapt_style(style: PathStyle, fill_color: str) -> PathStyle:
    return style._replace(
        fill_colors=tuple(select_legible_color(color, fill_color) for color in style.fill_colors)
    )


@cache
def select_legible_color(color: str, fill_color: str) -> str:
    """Return `color` if it contrasts with `fill_color`, and otherwise a dark or light color that does."""
    if not fill_color or compute_contrast_ratio(color, fill_color) >= _MIN_CONTRAST_RATIO:
        return color
    return max(_DARK_TEXT_COLOR, _LIGHT_TEXT_COLOR, key=partial(compute_contrast_ratio, fill_color))


class LeaderNode(VisibilityNode):
    """A thin line from a label to its target."""


def draw_leader(starts: ArrayTrack, ends: ArrayTrack, is_visible: Mask, color: str) -> SceneNode:
    def compute_points(instant: Instant) -> Array:
        return make_segments(*to_xy([starts.get_value(instant), ends.get_value(instant)]))

    return LeaderNode([DynamicPathNode(make_stroke_style(color, 1.5), compute_points)], is_visible)
