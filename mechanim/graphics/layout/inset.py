"""Insets: a second viewport that magnifies part of the main one."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.flow_layout import TextItem
from mechanim.graphics.core.viewport import Extent, ExtentSet, Viewport
from mechanim.graphics.scene_graph.geometry import Rect, make_polygon, make_segments
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, make_stroke

_INSET_FRACTION, _GUTTER = 0.48, 0.25  # of the viewport area; scene units


class Inset(Protocol):
    @property
    def window(self) -> Extent:
        """The world region that the inset shows."""

    def build_legend_entries(self) -> list[TextItem]: ...

    def draw_nodes(self, viewport: Viewport) -> list[SceneNode]: ...


def split_inset_area(area: Rect) -> tuple[Rect, Rect]:
    """Split `area` into the rectangles of the main viewport and of the inset."""
    if area.width > area.height:
        edge = area.right - _INSET_FRACTION * area.width
        return area._replace(right=edge - _GUTTER), area._replace(left=edge)
    edge = area.bottom + _INSET_FRACTION * area.height
    return area._replace(bottom=edge + _GUTTER), area._replace(top=edge)


def make_inset_viewport(inset: Inset, main: Viewport, rect: Rect) -> Viewport:
    extents = ExtentSet([inset.window])
    scale = extents.compute_max_scale(rect.with_margin(-0.15))
    return replace(main, rect=rect, scale=scale, origin=extents.compute_origin(rect, scale, 0.5))


def draw_inset_outline(main: Viewport, inset: Viewport, theme: Theme) -> SceneNode:
    """Return the outline in `main` of the region that `inset` magnifies, with two lines to `inset`."""
    world_rect = Rect(*((np.reshape(inset.rect, (2, 2)) - inset.origin[:2]) / inset.scale).flat)
    corners = main.rect_to_screen(world_rect).intersect_with(main.rect).corners
    # Corners are counterclockwise from the bottom left. The inset is to the right of `main`, or below it.
    starts, ends = ([1, 2], [0, 3]) if inset.rect.left >= main.rect.right else ([0, 1], [3, 2])
    lines = make_stroke(make_segments(corners[starts], inset.rect.corners[ends]), theme.quiet_text, 1.4, 0.6)
    return GroupNode([make_stroke(make_polygon(corners), theme.quiet_text, 2), lines.set_background()])
