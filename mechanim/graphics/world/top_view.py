"""Drawing of the ground as seen from above: floors, table tops, rivers and roads."""

from collections.abc import Sequence

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    append_zero_z,
    is_inside_polygon,
    make_polygon,
    make_rounded_polygon,
    make_segments,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import SceneNode, make_fill, make_stroke
from mechanim.graphics.world.decorations import project_outlines
from mechanim.graphics.world.materials import get_material_colors
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.visuals.decorations import Material, Outline

_TILE_SIZE = 1.0  # scene units
_FILL_OPACITY = 0.5  # low, so that labels and arrows keep their contrast
_RIPPLE = np.array([-0.2, -0.07 + 0.11j, 0.07 - 0.11j, 0.2])  # one Bézier curve


def draw_top_view_regions(outlines: Sequence[Outline], viewport: Viewport, theme: Theme) -> list[SceneNode]:
    """Return the "plane", "disc" and "band" `outlines` as named background nodes."""
    rect = viewport.rect
    has_bands = any(outline.stroke_style == "band" for outline in outlines)
    regions = []
    for outline in outlines:
        if outline.stroke_style not in ("plane", "disc", "band"):
            continue
        points = np.asarray(project_outlines([outline], outline.stroke_style, viewport)[0] @ (1, 1j), complex)
        colors = get_material_colors(outline.material, theme)
        faint_color = theme.blend_with_background(colors.fill, _FILL_OPACITY)
        nodes: list[SceneNode] = []
        if outline.stroke_style == "disc":
            rim = make_rounded_polygon(to_xy(points[:1]), abs(points[1] - points[0]))
            nodes.append(make_stroke(rim, colors.fill, 4).with_fill(faint_color))
        elif outline.stroke_style == "plane":
            nodes.append(make_fill(make_polygon(rect.corners), faint_color))
            if not (outline.material or has_bands):
                nodes.append(make_stroke(_make_tile_joints(rect, points[0]), colors.fill, 1.8))
        else:
            nodes.append(make_fill(make_polygon(to_xy(_clip_to_band(rect, *points))), colors.fill))
            nodes.append(
                make_stroke(_make_band_texture(rect, points, outline.material), colors.edge, 2.4, 0.4)
            )
        regions.append((outline.part_name, nodes))
    # Each texture is in front of all fills of its part, as at the crossing of two roads.
    return [
        node.set_name(name).set_background()
        for index in (0, 1)
        for name, nodes in regions
        for node in nodes[index : index + 1]
    ]


def make_ripples(centers: PlanarArray, direction: complex) -> Array:
    """Return a short wave along the unit vector `direction` at each of `centers`."""
    return append_zero_z(to_xy((centers[:, None] + direction * _RIPPLE).ravel()))


def _make_tile_joints(rect: Rect, origin: complex) -> Array:
    xs = np.arange(rect.left + (origin.real - rect.left) % _TILE_SIZE, rect.right, _TILE_SIZE)
    ys = np.arange(rect.bottom + (origin.imag - rect.bottom) % _TILE_SIZE, rect.top, _TILE_SIZE)
    starts = np.append(xs + 1j * rect.bottom, rect.left + 1j * ys)
    return make_segments(to_xy(starts), to_xy(np.append(xs + 1j * rect.top, rect.right + 1j * ys)))


def _clip_to_band(rect: Rect, first: complex, second: complex) -> PlanarArray:
    """Return the corners of the part of `rect` between the normals to a segment at `first` and `second`."""
    corners = rect.corners @ (1, 1j)
    for origin, other in ((first, second), (second, first)):
        depths = ((corners - origin) / (other - origin)).real
        clipped = []
        for index, depth in enumerate(depths):
            if depth * depths[index - 1] < 0:
                fraction = depth / (depth - depths[index - 1])
                clipped.append(corners[index] + fraction * (corners[index - 1] - corners[index]))
            if depth >= 0:
                clipped.append(corners[index])
        corners = np.array(clipped, complex)
    return np.asarray(corners)


def _make_band_texture(rect: Rect, ends: PlanarArray, material: Material) -> Array:
    """Return ripples, rails with sleepers, or else a dashed center line. `ends` span the band's width."""
    width = abs(ends[1] - ends[0])
    along = -1j * (ends[1] - ends[0]) / width
    is_water = material == "water"
    row_count = int(np.clip(width / 0.75, 1, 20)) if is_water else 1
    spacing = 2.0 if is_water else 0.4 if material == "railway" else 0.7
    rows = np.arange(row_count)[:, None]
    middle = round(((complex(*rect.corners.mean(axis=0)) - ends[0]) / along).real / spacing)
    columns = middle + np.arange(-24, 25) + rows * 0.38 % 1
    centers = (ends[0] + along * (spacing * columns + 1j * width * (rows + 0.5) / row_count)).ravel()
    centers = centers[is_inside_polygon(rect.with_margin(-0.25).corners, to_xy(centers))]
    if is_water:
        return make_ripples(centers, along)
    if material == "railway":
        across = 1j * along * width
        offsets = np.array([[-0.32 * across, 0.32 * across]])
        rails = np.array([[-0.2], [0.2]]) * across + spacing * along * np.array([-0.5, 0.5])
        segments = (centers[:, None, None] + np.vstack([offsets, rails])).reshape(-1, 2)
        return make_segments(*to_xy(segments.T))
    return make_segments(to_xy(centers - 0.17 * along), to_xy(centers + 0.17 * along))
