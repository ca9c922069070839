"""Drawing of the outlines that may move: ropes, springs, bars, belts and rough patches."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, Track
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    append_zero_z,
    make_polyline,
    make_segments,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import SceneNode, TransformNode
from mechanim.graphics.scene_graph.shapes import PathStyle, make_stroke_style
from mechanim.graphics.sprites.aircraft import draw_aircraft
from mechanim.graphics.sprites.person.hand import draw_fist
from mechanim.graphics.world.decorations import draw_polyline_track, project_outlines, resample_polyline
from mechanim.graphics.world.materials import get_rope_color
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.visuals.decorations import Outline, StrokeStyle

_COIL_TURN_COUNT = 12
_COIL_RADIUS = 0.19  # scene units
_MAX_LEAD_LENGTH = 0.22  # of the straight wire at each end of a coil
_QUARTER_TURNS = np.arange(4 * _COIL_TURN_COUNT + 3) * np.pi / 2
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples give a scatter that does not repeat


class _LineStyle(NamedTuple):
    stroke_style: StrokeStyle
    make_path: Callable[[Array], Array]
    path_style: PathStyle
    is_texture: bool = False


def draw_lines(
    outlines: Track[list[Outline]],
    viewport: Viewport,
    lab_origins: ArrayTrack,
    theme: Theme,
    is_foreground: bool = False,
) -> list[SceneNode]:
    """Return the nodes behind the bodies, or those in front. `lab_origins` is the lab's origin in m."""

    def project_outline(outline: Outline, origins: Array) -> Array:
        return np.asarray(
            project_outlines([outline], outline.stroke_style, viewport)[0]
            + origins[:, None, :2] * viewport.scale
        )

    nodes = []
    for style in _list_line_styles(viewport.rect, theme):
        for index, outline in enumerate(outlines.frames):
            if outline.stroke_style == style.stroke_style and outline.is_foreground == is_foreground:
                vertices = outlines.map(itemgetter(index)).map(project_outline, lab_origins)
                node = draw_polyline_track(vertices, style.make_path, style.path_style)
                node.set_name(outline.part_name)
                nodes.append(node.set_background() if style.is_texture else node)
    return nodes


def draw_hands(
    outlines: Track[list[Outline]], viewport: Viewport, lab_origins: ArrayTrack, theme: Theme
) -> list[SceneNode]:
    """Return a fist at the first point of each "hand" outline. The rope leaves toward its second point."""

    def compute_angles(outline: Outline) -> Array:
        return np.asarray(np.angle((outline.points[:, 0] - outline.points[:, 1]) @ (1, 1j)), float)

    hands = [
        outlines.map(itemgetter(index))
        for index, outline in enumerate(outlines.frames)
        if outline.stroke_style == "hand"
    ]
    return [
        TransformNode(
            [draw_fist(theme)],
            hand.map(partial(_project_first_point, viewport), lab_origins),
            hand.map(compute_angles),
        ).set_name("hand")
        for hand in hands
    ]


def draw_carriers(
    outlines: Track[list[Outline]], viewport: Viewport, lab_origins: ArrayTrack, theme: Theme
) -> list[SceneNode]:
    """Return the sprite of each "aircraft" outline."""
    return [
        TransformNode(
            [draw_aircraft(outline, float(np.diff(outline.points[0, :, 0])[0]) * viewport.scale, theme)],
            outlines.map(itemgetter(index)).map(partial(_project_first_point, viewport), lab_origins),
        ).set_name(outline.part_name)
        for index, outline in enumerate(outlines.frames)
        if outline.stroke_style == "aircraft"
    ]


def _project_first_point(viewport: Viewport, outline: Outline, origins: Array) -> PlanarArray:
    return np.asarray(viewport.complex_to_screen((outline.points[:, 0] + origins[:, :2]) @ (1, 1j)))


def _list_line_styles(rect: Rect, theme: Theme) -> list[_LineStyle]:
    rope_style = make_stroke_style(get_rope_color(theme), 3.8)
    spoke_color = theme.blend_with_background(theme.outline, 0.55)
    return [
        _LineStyle("rough", _make_speckle, make_stroke_style(theme.quiet_text, 3.4, 0.7), is_texture=True),
        _LineStyle("patch", make_polyline, make_stroke_style(theme.quantity_colors["friction"], 5.5)),
        _LineStyle("belt", partial(_make_belt_treads, rect), make_stroke_style(theme.quiet_text, 5)),
        _LineStyle("spoke", make_polyline, make_stroke_style(spoke_color, 3), is_texture=True),
        _LineStyle(
            "gondola",
            make_polyline,
            make_stroke_style(theme.outline, 2.5).with_fill(theme.ground),
            is_texture=True,
        ),
        _LineStyle("guide", make_polyline, make_stroke_style(theme.outline, 1.6)),
        _LineStyle("spool", make_polyline, rope_style.with_fill(theme.ground)),
        _LineStyle("cord", make_polyline, rope_style),
        _LineStyle("coil", make_coil, make_stroke_style(theme.quiet_text, 3.6)),
        _LineStyle("bar", make_polyline, make_stroke_style(theme.outline, 8)),
    ]


def _make_speckle(points: Array) -> Array:
    """Return dots on the right-hand side of the polyline `points`, as segments for round caps."""
    samples, tangents = (values[1:-1] for values in resample_polyline(points, 0.12))
    indices = np.arange(len(samples))
    depths = 0.065 + 0.075 * (indices * _GOLDEN_RATIO % 1)
    dots = samples + tangents * (0.06 * (indices**2 * _GOLDEN_RATIO % 1) - 1j * depths)
    return make_segments(to_xy(dots), to_xy(dots + 0.004))


def make_coil(ends: Array) -> Array:
    """Return an oblique view of a helix between the two `ends`, with one Bézier curve per quarter turn."""
    start, end = ends @ (1, 1j)
    length = abs(end - start)
    lead = min(0.12 * length, _MAX_LEAD_LENGTH)
    depth = min(0.02 * length + 0.025, _COIL_RADIUS, length / 4)  # the semi-minor axis of a turn
    pitch = (length - 2 * lead - 2 * depth) / _QUARTER_TURNS[-1]  # per radian
    cosines, sines = np.cos(_QUARTER_TURNS), np.sin(_QUARTER_TURNS)
    knots = lead + pitch * _QUARTER_TURNS + depth * (1 - cosines) + 1j * _COIL_RADIUS * sines
    handles = 0.55 * (pitch + depth * sines + 1j * _COIL_RADIUS * cosines)
    curves = np.column_stack([knots[:-1], (knots + handles)[:-1], (knots - handles)[1:], knots[1:]])
    path = np.concatenate([np.linspace(0, knots[0], 4), curves.ravel(), np.linspace(knots[-1], length, 4)])
    return append_zero_z(to_xy(start + path * np.exp(1j * np.angle(end - start))))


def _make_belt_treads(rect: Rect, point: Array) -> Array:
    x, y = point[0]
    lefts = np.arange(rect.left + (x - rect.left) % 0.8, rect.right - 0.3, 0.8) + 1j * (y - 0.01)
    return make_segments(to_xy(lefts), to_xy(lefts + 0.3))
