"""The outlines of decorations and their projection, and the drawing of pins."""

from collections.abc import Callable, Sequence
from operator import itemgetter

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, Track
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import (
    append_zero_z,
    make_circle,
    make_segments,
)
from mechanim.graphics.scene_graph.nodes import (
    DynamicPathNode,
    GroupNode,
    PathNode,
    SceneNode,
    TransformNode,
    TranslationNode,
    make_fill,
    make_stroke,
)
from mechanim.graphics.scene_graph.shapes import PathStyle
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.visuals.decorations import Outline, PoseLookup
from mechanim_physics.visuals.visual_model import VisualModel


def compute_outlines(visuals: VisualModel, trajectory: Trajectory) -> list[Outline]:
    """Return the outlines of all decorations, at each time of the display trajectory if they are animated."""

    def get_signal(owner: str, name: str) -> Array:
        matches = (values for key, values in trajectory.signals.items() if key[:2] == (owner, name))
        return next(matches, np.zeros(len(trajectory.times)))

    poses = PoseLookup(
        lambda body: trajectory.positions[:, trajectory.index(body), :2],
        lambda body: trajectory.angles[:, trajectory.index(body)],
        get_signal,
        trajectory.times,
    )
    return [
        outline._replace(part_name=outline.name or decoration.part_name or _get_generic_name(outline))
        for decoration in visuals.decorations
        for outline in decoration.compute_outlines(poses)
    ]


def _get_generic_name(outline: Outline) -> str:
    """Return the name of an outline that belongs to no declared part."""
    if outline.stroke_style != "slab":
        return outline.stroke_style
    run = np.sign(outline.points[..., -1, 0] - outline.points[..., 0, 0]).flat[0]
    return ("wall", "floor", "ceiling")[int(run)]


def project_outlines(outlines: Sequence[Outline], stroke_style: str, viewport: Viewport) -> list[Array]:
    """Return the screen points of the `outlines` with `stroke_style`. Infinite coordinates are clipped."""
    projected = (
        outline.points * viewport.scale + viewport.origin[:2]
        for outline in outlines
        if outline.stroke_style == stroke_style
    )
    return [
        np.where(np.isinf(points), np.clip(points, viewport.rect[:2], viewport.rect[2:]), points)
        for points in projected
    ]


def resample_polyline(points: Array, spacing: float) -> tuple[PlanarArray, PlanarArray]:
    """Return points about `spacing` apart along the polyline, and the unit tangent at each, as x + iy."""
    path = points @ (1, 1j)
    lengths = np.append(0, np.cumsum(np.abs(np.diff(path))))
    samples = np.interp(np.linspace(0, lengths[-1], int(min(lengths[-1] / spacing, 600)) + 2), lengths, path)
    return samples, np.exp(1j * np.angle(np.gradient(samples)))


def draw_pins(outlines: Sequence[Outline], viewport: Viewport, theme: Theme) -> list[SceneNode]:
    return [
        TranslationNode([draw_pin_marker(theme)], append_zero_z(points)[0]).set_name(outline.part_name)
        for outline in outlines
        for points in project_outlines([outline], "pin", viewport)
    ]


def draw_joints(
    outlines: Track[list[Outline]], viewport: Viewport, lab_origins: ArrayTrack, theme: Theme
) -> list[SceneNode]:
    """Return the pins that move with bodies. `lab_origins` is the lab origin's position in m."""

    def project_joint(outline: Outline, origins: Array) -> Array:
        points = project_outlines([outline], "joint", viewport)[0][:, 0]
        return np.asarray((points + origins[:, :2] * viewport.scale) @ (1, 1j))

    circle = make_circle(0.08)
    return [
        TransformNode(
            [make_fill(circle, theme.background), make_stroke(circle, theme.text, 3)],
            outlines.map(itemgetter(index)).map(project_joint, lab_origins),
        ).set_name(outline.part_name)
        for index, outline in enumerate(outlines.frames)
        if outline.stroke_style == "joint"
    ]


def draw_pin_marker(theme: Theme) -> SceneNode:
    return GroupNode(
        [
            make_fill(make_circle(0.11), theme.background),
            make_stroke(make_circle(0.11), theme.text, 3),
            make_fill(make_circle(0.04), theme.text),
        ]
    )


def draw_axis_marker(theme: Theme) -> SceneNode:
    """Return the marker of the point about which angular momentum is taken."""
    return make_stroke(make_segments([(-0.13, 0), (0, -0.13)], [(0.13, 0), (0, 0.13)]), theme.text, 4)


def draw_polyline_track(
    vertices: ArrayTrack, make_curves: Callable[[Array], Array], style: PathStyle
) -> SceneNode:
    if (vertices.frames == vertices.frames[0]).all():
        return PathNode(make_curves(vertices.frames[0]), style)
    return DynamicPathNode(style, lambda instant: make_curves(vertices.get_value(instant)))
