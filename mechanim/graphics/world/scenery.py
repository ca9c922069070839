"""Drawing of static scenery as solid, flat shapes: ground, slabs, solids, liquids, rails and mounts."""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    append_zero_z,
    compute_dash_ends,
    is_inside_polygon,
    make_circle,
    make_polygon,
    make_polyline,
    make_rounded_polygon,
    make_segments,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, make_fill, make_stroke
from mechanim.graphics.sprites.person.thrower import draw_thrower
from mechanim.graphics.world.decorations import project_outlines, resample_polyline
from mechanim.graphics.world.grid import GridLines, LabelGap
from mechanim.graphics.world.materials import MaterialColors, get_material_colors
from mechanim.graphics.world.top_view import draw_top_view_regions, make_ripples
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.visuals.decorations import Material, Outline, StrokeStyle

SLAB_THICKNESS = 0.17  # scene units
WATER_DEPTH = 0.62  # of a slab of water
_BELT_DEPTH = 0.21  # of a conveyor belt with its rollers
_WALL_THICKNESS = 0.06
_EDGE_WIDTH = 4.0
_MOUNT_TIP_RADIUS = 0.09
_SLEEPER_COLOR = "#9A7148"

type _Painter = Callable[[Array, Material, Theme], list[SceneNode]]


def draw_terrain(
    outlines: Sequence[Outline], viewport: Viewport, gaps: Sequence[LabelGap], theme: Theme
) -> list[SceneNode]:
    """Return the nodes of the static `outlines`, back to front, each named after its part."""
    nodes = [*draw_top_view_regions(outlines, viewport, theme), *_draw_ground(outlines, viewport, theme)]
    for name, points in _project_named_outlines(outlines, "level", viewport):
        if len(points) == 2 and points[0, 1] == points[1, 1]:
            lines = [Rect(*start, *end) for start, end in zip(*compute_dash_ends(*points), strict=True)]
            nodes.append(GridLines(lines, gaps, theme.outline, 2.5).set_name(name))
        else:
            samples, _ = resample_polyline(points, 0.1)
            nodes.append(
                make_stroke(
                    make_segments(to_xy(samples[:-1:2]), to_xy(samples[1::2])), theme.outline, 2
                ).set_name(name)
            )
    nodes += _draw_slab_corners(project_outlines(outlines, "slab", viewport), theme)
    for stroke_style, draw_nodes in _PAINTERS.items():
        for outline in outlines:
            for points in project_outlines([outline], stroke_style, viewport):
                nodes.append(
                    GroupNode(draw_nodes(points, outline.material, theme)).set_name(outline.part_name)
                )
    for name, points in _project_named_outlines(outlines, "thrower", viewport):
        hand, rear, top = points @ (1, 1j)
        nodes.append(GroupNode(draw_thrower(hand, rear, abs(top - rear), theme)).set_name(name))
    return nodes


def _project_named_outlines(
    outlines: Sequence[Outline], stroke_style: StrokeStyle, viewport: Viewport
) -> list[tuple[str, Array]]:
    return [
        (outline.part_name, points)
        for outline in outlines
        for points in project_outlines([outline], stroke_style, viewport)
    ]


def _draw_ground(outlines: Sequence[Outline], viewport: Viewport, theme: Theme) -> list[SceneNode]:
    polygons = project_outlines(outlines, "ground", viewport)
    if not polygons:
        return []
    material = next(outline.material for outline in outlines if outline.stroke_style == "ground")
    colors = get_material_colors(material, theme)
    nodes = [
        *(make_fill(make_polygon(corners), colors.fill) for corners in polygons),
        make_stroke(make_segments(*_find_exposed_edges(polygons, viewport.rect)), colors.edge, _EDGE_WIDTH),
    ]
    return [GroupNode(nodes).set_name("ground")]


def _draw_walls(corners: Array, material: Material, theme: Theme) -> list[SceneNode]:
    """Return an enclosure outside `corners`, so that a ball touches the inner edge."""
    centerline = Rect.from_points(corners).with_margin(_WALL_THICKNESS / 2)
    return [make_stroke(make_polygon(centerline.corners), theme.outline, 100 * _WALL_THICKNESS)]


def _draw_solid(corners: Array, material: Material, theme: Theme) -> list[SceneNode]:
    """Return a filled polygon. The edges that face upward are highlighted, or all if it is round."""
    colors = get_material_colors(material, theme)
    path = corners @ (1, 1j)
    edges = np.roll(path, -1) - path
    orientation = np.sign((path.conj() * edges).imag.sum())
    is_top = orientation * edges.real < -1e-3 * np.abs(edges)
    is_round = np.abs(edges).max() < np.abs(edges).sum() / 8
    is_stroked = is_top | is_round
    return [
        make_stroke(make_polygon(corners), theme.blend_with_background(colors.edge, 0.42), 2).with_fill(
            colors.fill
        ),
        make_stroke(
            make_segments(corners[is_stroked], to_xy(path + edges)[is_stroked]), colors.edge, _EDGE_WIDTH
        ),
    ]


def _draw_liquid(corners: Array, material: Material, theme: Theme) -> list[SceneNode]:
    """Return a body of water, whose surface is the first edge of `corners`."""
    colors = get_material_colors("water", theme)
    return [
        make_fill(make_polygon(corners), colors.fill),
        make_stroke(make_polyline(corners[:2]), colors.edge, _EDGE_WIDTH),
    ]


def _draw_slab(points: Array, material: Material, theme: Theme) -> list[SceneNode]:
    """Return a slab on the right-hand side of the polyline `points`, which is its lighter edge."""
    colors = get_material_colors(material, theme)
    path = points @ (1, 1j)
    inward = -1j * np.exp(1j * np.angle(np.gradient(path)))
    back = path + inward * (WATER_DEPTH if material == "water" else SLAB_THICKNESS)
    fill = make_fill(make_polygon(to_xy(np.append(path, back[::-1]))), colors.fill)
    return [
        fill.set_background() if material == "water" else fill,
        *_draw_slab_texture(points, material, colors),
        make_stroke(make_polyline(points), colors.edge, _EDGE_WIDTH),
    ]


def _draw_slab_corners(slabs: Sequence[Array], theme: Theme) -> list[SceneNode]:
    """Return the square that fills the corner behind each wall and ceiling that share an end point."""
    nodes: list[SceneNode] = []
    for first, second in permutations((points @ (1, 1j) for points in slabs if len(points) == 2), 2):
        if abs(first[1] - second[0]) < 1e-6 and first[1].imag > min(first[0].imag, second[1].imag):
            depths = (
                -1j * SLAB_THICKNESS * np.exp(1j * np.angle([first[1] - first[0], second[1] - second[0]]))
            )
            corners = first[1] + np.array([0, depths[0], depths.sum(), depths[1]])
            nodes.append(make_fill(make_polygon(to_xy(corners)), theme.ground))
    return nodes


def _draw_slab_texture(points: Array, material: Material, colors: MaterialColors) -> list[SceneNode]:
    if material == "railway":  # the ends of the sleepers
        samples, tangents = (values[1:-1] for values in resample_polyline(points, 0.36))
        ends = (to_xy(samples + (side * 0.05 - 0.075j) * tangents) for side in (-1, 1))
        return [make_stroke(make_segments(*ends), _SLEEPER_COLOR, 9).set_background()]
    if material == "belt":  # the rollers, and the strand that returns under them
        samples, tangents = (values[1:-1] for values in resample_polyline(points, 0.5))
        centers = append_zero_z(to_xy(samples - 0.5j * tangents * _BELT_DEPTH))
        rollers = [make_circle(0.4 * _BELT_DEPTH) + center for center in centers]
        path = np.vstack([*rollers, make_polyline(points - (0, _BELT_DEPTH))])
        return [make_stroke(path, colors.edge, 3).set_background()]
    if material == "air_track":  # the graduations of its scale
        samples, tangents = (values[1:-1] for values in resample_polyline(points, 0.16))
        depths = np.where(np.arange(len(samples)) % 5, 0.07, 0.13)
        ticks = make_segments(to_xy(samples), to_xy(samples - 1j * depths * tangents))
        return [make_stroke(ticks, colors.edge, 1.6, 0.8).set_background()]
    if material not in ("water", "road", "ice"):
        return []
    samples, tangents = (values[1:-1] for values in resample_polyline(points, 0.7))
    if material == "water":
        texture = make_ripples(samples - 1j * tangents * (0.2 + 0.22 * (np.arange(len(samples)) % 2)), 1)
    else:  # lane markings, or glints
        start, end = (-0.16 - 0.1j, 0.16 - 0.1j) if material == "road" else (-0.06 - 0.13j, 0.06 - 0.05j)
        texture = make_segments(to_xy(samples + start * tangents), to_xy(samples + end * tangents))
    return [make_stroke(texture, colors.edge, 2.2, 0.6).set_background()]


def _draw_rail(points: Array, material: Material, theme: Theme) -> list[SceneNode]:
    return [make_stroke(make_polyline(points), get_material_colors(material, theme).edge, 5.5)]


def _draw_veil(corners: Array, material: Material, theme: Theme) -> list[SceneNode]:
    return [make_fill(make_polygon(corners), theme.outline, 0.13).set_background()]


def _draw_backdrop(corners: Array, material: Material, theme: Theme) -> list[SceneNode]:
    return [make_fill(make_polygon(corners), theme.outline, 0.38).set_background()]


def _draw_trestle(points: Array, material: Material, theme: Theme) -> list[SceneNode]:
    return [make_stroke(make_polyline(points), theme.ground, 7).set_background()]


def _draw_mount(points: Array, material: Material, theme: Theme) -> list[SceneNode]:
    """Return a bracket that tapers from the middle of its base, `points[0]`, to a pin at `points[1]`."""
    base, pin = points @ (1, 1j)
    across = 1j * np.exp(1j * np.angle(pin - base))
    half_width = min(0.06 + 0.16 * abs(pin - base), 0.45)
    inset_base = base - 1j * across * _MOUNT_TIP_RADIUS / 2
    corners = np.array([inset_base + half_width * across, inset_base - half_width * across, pin])
    color = theme.blend_with_background(theme.outline, 0.5)
    return [make_fill(make_rounded_polygon(to_xy(corners), _MOUNT_TIP_RADIUS), color)]


_PAINTERS: dict[StrokeStyle, _Painter] = {
    "veil": _draw_veil,
    "walls": _draw_walls,
    "trestle": _draw_trestle,
    "mount": _draw_mount,
    "solid": _draw_solid,
    "setting": _draw_solid,
    "backdrop": _draw_backdrop,
    "window": _draw_veil,
    "liquid": _draw_liquid,
    "slab": _draw_slab,
    "rail": _draw_rail,
}


def draw_dashed_terrain(outlines: Sequence[Outline], viewport: Viewport, color: str) -> list[SceneNode]:
    """Return dashed walls and ground surfaces, for terrain that only one variant collides with."""
    lines = [
        edge for corners in project_outlines(outlines, "walls", viewport) for edge in _iterate_edges(corners)
    ]
    for corners in project_outlines(outlines, "ground", viewport):
        lines += [(end, start) for start, end in _iterate_edges(corners) if end[0] < start[0]]
    return [make_stroke(make_segments(*compute_dash_ends(*line)), color, 3) for line in lines]


def _iterate_edges(corners: Array) -> Iterator[tuple[Array, Array]]:
    return zip(corners, np.roll(corners, -1, axis=0), strict=True)


def _find_exposed_edges(ground_polygons: Sequence[Array], bounds: Rect) -> tuple[Array, Array]:
    """Return the starts and ends of the edge segments that border neither other ground nor `bounds`."""
    all_corners = np.vstack(ground_polygons)
    starts, ends = [], []
    for start, end in (edge for corners in ground_polygons for edge in _iterate_edges(corners)):
        along = end - start
        if length := float(np.hypot(*along)):
            # Exposure can change only at the projection of a corner onto this edge.
            fractions = np.unique(np.clip((all_corners - start) @ along / length**2, 0, 1))
            points = start + fractions[:, None] * along
            outside = (points[:-1] + points[1:]) / 2 + 1e-6 * along[::-1] * (1, -1) / length
            is_exposed = is_inside_polygon(bounds.corners, outside)
            for corners in ground_polygons:
                is_exposed &= ~is_inside_polygon(corners, outside)
            starts.append(points[:-1][is_exposed])
            ends.append(points[1:][is_exposed])
    return np.vstack(starts), np.vstack(ends)
