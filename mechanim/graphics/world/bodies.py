"""Drawing of bodies to scale, and of the center of mass marker."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, hold_track, interpolate_track
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.scene_graph.geometry import (
    SHORT_SIDE,
    Rect,
    make_arc,
    make_circle,
    make_polyline,
    make_rounded_polygon,
)
from mechanim.graphics.scene_graph.nodes import (
    GroupNode,
    SceneNode,
    TransformNode,
    VisibilityNode,
    make_fill,
    make_stroke,
)
from mechanim.graphics.sprites import designs
from mechanim.graphics.sprites.colors import compute_ghost_color, compute_sprite_colors
from mechanim.graphics.sprites.person.figure import draw_person, is_person
from mechanim.graphics.world.decorations import compute_outlines
from mechanim.graphics.world.materials import get_rope_color
from mechanim_physics import Body, Trajectory
from mechanim_physics.measures import compute_point_positions
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.visuals.shapes import BodyShape
from mechanim_physics.visuals.visual_model import BodyAppearance

MIN_BODY_SIZE = SHORT_SIDE / 14
HALO_RADIUS = 0.16
MARKER_RADIUS = 0.125
_MIN_DISC_RADIUS, _MIN_ROD_RADIUS = 0.085, 0.03  # radii on screen, below which a body gets a halo
_NOZZLE_FRACTION = 0.9  # of the distance from a body's center to its edge
_MIN_DRAWN_RADIUS = 0.025  # 1.5 pixels at the lowest quality


class BodyNode(TransformNode):
    """The node that carries a body's sprite."""

    def __init__(self, sprite: SceneNode, centers: ArrayTrack, angles: ArrayTrack, body: Body) -> None:
        super().__init__([sprite], centers, angles)
        self.body = body


def compute_body_extents(trajectory: Trajectory, appearances: Sequence[BodyAppearance]) -> list[Extent]:
    extents = []
    for index, (body, appearance) in enumerate(zip(trajectory.bodies, appearances, strict=True)):
        if not (body.group or appearance.is_backdrop):
            corners = designs.compute_drawn_vertices(appearance, compute_facing(trajectory, index))
            swept = Rect.from_points(
                [compute_point_positions(trajectory, index, corner) for corner in corners]
            )
            extents.append(Extent(swept.with_margin(appearance.shape.corner_radius)))
            extents.append(Extent(swept, Rect(0, 0, 0, 0).with_margin(HALO_RADIUS)))
    return extents


def draw_bodies(viewport: Viewport, theme: Theme) -> list[SceneNode]:
    """Return the nodes of the bodies, largest first, so that a small body is never covered."""
    indices = [
        index
        for index, (body, appearance) in enumerate(
            zip(viewport.frames.bodies, viewport.appearances, strict=True)
        )
        if not (body.group or appearance.is_hidden or appearance.is_backdrop)
    ]
    shapes = [appearance.shape for appearance in viewport.appearances]
    indices.sort(key=lambda index: -shapes[index].extent - 2 * shapes[index].corner_radius)
    return [_draw_body(viewport, index, theme) for index in indices]


def draw_body_sprite(
    appearance: BodyAppearance,
    scale: float,
    color: str,
    theme: Theme,
    has_rotation: bool = False,
    facing: float = 1.0,
    opacity: float = 1.0,
) -> SceneNode:
    """Return the static drawing of any body about its center. An `opacity` below 1 gives a ghost."""
    color = compute_ghost_color(color, theme) if opacity < 1 else color
    return designs.draw_sprite(
        appearance, scale, color, theme, has_rotation, facing, opacity
    ) or draw_plain_body(appearance.shape, scale, color, theme, opacity)


def compute_facing(frames: Trajectory, index: int) -> float:
    """Return −1 if the body at `index` first moves toward its own left, and otherwise 1."""
    speeds = _compute_forward_speeds(frames, index)
    threshold = 1e-6 * np.abs(frames.velocities[:, index]).max()
    return float(np.sign(next(iter(speeds[np.abs(speeds) > threshold]), 1.0)))


def shows_rotation(frames: Trajectory, index: int) -> bool:
    """Return whether the body at `index` spins at any time, so that its sprite needs a mark."""
    return bool(frames.bodies[index].has_rotation and frames.spins[:, index].any())


def _compute_forward_speeds(frames: Trajectory, index: int) -> Array:
    return np.asarray((frames.velocities[:, index] @ (1, 1j, 0) * np.exp(-1j * frames.angles[:, index])).real)


def _draw_body(viewport: Viewport, index: int, theme: Theme) -> SceneNode:
    frames = viewport.frames
    body, appearance, color = frames.bodies[index], viewport.appearances[index], viewport.colors[index]
    centers, angles = viewport.track_center(index), viewport.track_angle(index)
    forward_speeds = _compute_forward_speeds(frames, index)
    facing = compute_facing(frames, index)
    if (
        (top_view := designs.find_top_view(appearance))
        and frames.velocities[..., 1].any()
        and not frames.gravity
    ):
        appearance = top_view
        angles = hold_track(np.full(len(frames.times), np.angle(frames.velocities[0, index] @ (1, 1j, 0))))
    if is_person(appearance):
        outlines = compute_outlines(viewport.visuals, frames)
        sprite = draw_person(viewport, index, outlines, get_rope_color(theme), theme)
    else:
        has_mark = shows_rotation(frames, index)
        sprite = draw_body_sprite(appearance, viewport.scale, color, theme, has_mark, facing)
    nodes: list[SceneNode] = [BodyNode(sprite, centers, angles, body)]
    distances = (
        np.append(0, np.cumsum(np.diff(frames.times) * (forward_speeds[1:] + forward_speeds[:-1]) / 2))
        * viewport.scale
    )
    for hub, radius in designs.locate_wheels(appearance, viewport.scale, facing):
        hub_positions = centers.map(lambda center, angle, hub=hub: center + hub * np.exp(1j * angle), angles)
        nodes.append(
            TransformNode(
                [designs.draw_spokes(radius, color, theme)],
                hub_positions,
                interpolate_track(-distances / radius),
            )
        )
    if (flame := designs.find_flame(appearance)) and _compute_thrusts(frames, index).any():
        nodes.insert(0, _draw_flame(viewport, index, flame, angles, theme))
    source_indices = [other for other, source in enumerate(frames.bodies) if source.is_gravity_source]
    if source_indices and (tail := designs.find_tail(appearance)):
        source_centers = viewport.track_center(max(source_indices, key=lambda other: frames.masses[other]))
        tail_angles = centers.map(lambda center, source: np.angle(center - source), source_centers)
        tail_sprite = draw_body_sprite(tail, viewport.scale, color, theme)
        nodes.insert(0, TransformNode([tail_sprite], centers, tail_angles))
    return GroupNode(nodes).set_name(body.name)


def _compute_thrusts(state: Trajectory, index: int) -> PlanarArray:
    """Return the thrust in N on the body at `index`, at each time of `state`."""
    is_thrust = state.forces.get_name_mask("thrust") & (state.forces.bodies == index)
    return np.asarray(state.forces.vectors[:, is_thrust].sum(axis=1) @ (1, 1j, 0))


def _draw_flame(
    viewport: Viewport, index: int, flame: BodyAppearance, body_angles: ArrayTrack, theme: Theme
) -> SceneNode:
    """Return a flame at the edge of the body at `index`, opposite to the thrust in each frame."""
    shape, scale = viewport.appearances[index].shape, viewport.scale
    half_length = float(flame.shape.vertices[:, 0].max())
    thrusts = viewport.state.map(partial(_compute_thrusts, index=index))

    def compute_centers(centers: PlanarArray, vectors: PlanarArray, angles: Array) -> PlanarArray:
        directions = np.exp(1j * np.angle(vectors))
        distances = compute_edge_distances(shape, directions * np.exp(-1j * angles), scale)
        # The art starts at the rear edge of its box.
        return centers + directions * (half_length * scale - _NOZZLE_FRACTION * distances)

    node = TransformNode(
        [draw_body_sprite(flame, scale, theme.quantity_colors["thrust"], theme)],
        viewport.track_center(index).map(compute_centers, thrusts, body_angles),
        thrusts.map(np.angle),
    )
    return VisibilityNode([node], thrusts.frames != 0)


def compute_edge_distances(shape: BodyShape, directions: PlanarArray, scale: float) -> Array:
    """Return the distance from the center to the edge along each of `directions`; 0 for a rod or a wedge."""
    if shape.is_concave:  # to the convex hull, since the center may be under another body
        return np.asarray(
            scale * (shape.vertices @ (1, 1j) * directions[:, None].conjugate()).real.max(axis=1)
        )
    if not shape.is_rectangular:
        return np.full(len(directions), shape.corner_radius * scale * shape.is_circular)
    width, height = shape.vertices.max(axis=0) * scale
    return np.asarray(
        1
        / np.maximum(
            np.maximum(np.abs(directions.real) / width, np.abs(directions.imag) / height),
            1 / math.hypot(width, height),
        )
    )


def compute_halo_radius(shape: BodyShape, scale: float) -> float:
    """Return the screen radius of the halo around a small body, or 0 if the body needs none."""
    radius = shape.corner_radius * scale
    if shape.extent * scale > HALO_RADIUS:
        return HALO_RADIUS / 2 * (radius < _MIN_ROD_RADIUS)
    return HALO_RADIUS * (radius < _MIN_DISC_RADIUS)


def draw_plain_body(
    shape: BodyShape, scale: float, color: str, theme: Theme, opacity: float = 1.0
) -> SceneNode:
    color = compute_sprite_colors(color, theme).fill
    corners = shape.vertices * scale
    radius = shape.corner_radius * scale
    paths = []
    if (halo := compute_halo_radius(shape, scale)) == HALO_RADIUS:
        ring = make_rounded_polygon(corners, halo - 0.015)
        paths += [make_fill(ring, color, 0.45 * opacity), make_stroke(ring, color, 3.5, opacity)]
    elif halo:
        paths.append(make_fill(make_rounded_polygon(corners, halo), color, 0.3 * opacity))
    paths.append(make_fill(make_rounded_polygon(corners, max(radius, _MIN_DRAWN_RADIUS)), color, opacity))
    if not shape.is_circular and radius >= _MIN_ROD_RADIUS:  # mark the center, where the trail starts
        paths.append(make_fill(make_circle(min(radius / 2, 0.05)), theme.background, opacity))
    return GroupNode(paths)


def make_strobe_outline(shape: BodyShape, scale: float) -> Array:
    """Return the outline of a strobe image, enlarged to a minimum visible size."""
    min_radius = _MIN_DISC_RADIUS if shape.is_circular else _MIN_ROD_RADIUS
    return make_rounded_polygon(shape.vertices * scale, max(shape.corner_radius * scale, min_radius))


def draw_legend_swatch(shape: BodyShape, color: str) -> SceneNode:
    """Return the legend symbol of a body with `shape`."""
    return make_fill(
        make_circle(0.13)
        if shape.is_circular
        else make_rounded_polygon(
            shape.vertices * 0.24 / shape.extent, 0.055 if shape.corner_radius else 0.01
        ),
        color,
    )


def draw_center_of_mass_marker(theme: Theme) -> SceneNode:
    """Return the center of mass symbol: a disc with alternating quadrants."""
    wedge = np.vstack([make_arc(0, np.pi / 2), make_polyline([(0, 1), (0, 0), (1, 0)])]) * MARKER_RADIUS
    return GroupNode(
        [
            make_fill(make_circle(MARKER_RADIUS), theme.background),
            make_fill(np.vstack([wedge, -wedge]), theme.text),
            make_stroke(make_circle(MARKER_RADIUS), theme.text, 2.5),
        ]
    )
