"""Particle groups as one node of shaded spheres, sorted by depth."""

import math
from collections.abc import Iterable

import numpy as np

from mechanim.analysis.tracks import Instant
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.scene_graph.geometry import Rect, make_polygon
from mechanim.graphics.scene_graph.nodes import PathNode, SceneNode
from mechanim.graphics.scene_graph.shapes import ParticleShape, PathStyle, Shape
from mechanim.graphics.sprites.colors import compute_sprite_colors
from mechanim.text.numbers import NumberStyle, round_up
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.visuals.visual_model import VisualModel

SPEED_KEY_WIDTH = 1.1
_OUTLIER_FRACTION = 0.04  # of the particles, which may leave the viewport on each side
_MIN_CLOUD_ASPECT_RATIO = 1.4  # width ÷ height, for particles in three dimensions
_FADE_MARGIN = 0.12  # scene units from the viewport's edge, within which a sphere is translucent
_MIN_RADIUS = 0.014  # radius on screen: most of a pixel at the lowest quality


def find_particle_indices(trajectory: Trajectory) -> list[int]:
    return [index for index, body in enumerate(trajectory.bodies) if body.group]


def compute_particle_extents(visuals: VisualModel, trajectory: Trajectory, axes: Array) -> list[Extent]:
    """Return extents for all particles at the start, and for all except outliers at later times."""
    body_indices = find_particle_indices(trajectory)
    if not body_indices:
        return []
    positions = trajectory.at(np.linspace(0, trajectory.duration, 5)).positions[:, body_indices] @ axes.T
    outlier_count = int(_OUTLIER_FRACTION * len(body_indices))
    inlier_bounds = np.sort(positions, axis=1)[:, [outlier_count, -1 - outlier_count]]
    radius = float(_get_radii(visuals, body_indices).max())
    rects = [Rect.from_points(points).with_margin(radius) for points in (positions[0], inlier_bounds)]
    if np.ptp(positions[..., 2]):  # a disc of debris is narrow from the side, and needs free space around it
        bounds = Rect.from_rects(rects)
        center, half_width = (bounds.left + bounds.right) / 2, _MIN_CLOUD_ASPECT_RATIO * bounds.height / 2
        rects.append(bounds._replace(left=center - half_width, right=center + half_width))
    return [Extent(rect, Rect(0, 0, 0, 0).with_margin(_FADE_MARGIN)) for rect in rects]


def compute_max_color_speed(trajectory: Trajectory, number_style: NumberStyle) -> float:
    """Return the round speed in m/s at the end of the color scale. Higher speeds get the same color."""
    speeds = np.linalg.norm(trajectory.at(np.linspace(0, trajectory.duration, 5)).velocities, axis=-1)
    typical = float(np.quantile(speeds, 0.95, axis=1).max()) or 1.0
    step = number_style.round_in_display_unit(round_up, typical / 10, "m/s")
    return step * math.ceil(typical / step - 1e-9)


def draw_speed_key(theme: Theme) -> SceneNode:
    rect = Rect(-SPEED_KEY_WIDTH / 2, -0.11, SPEED_KEY_WIDTH / 2, 0.11)
    return PathNode(make_polygon(rect.corners), PathStyle(theme.speed_colormap, 1.0))


class ParticleNode(SceneNode):
    """The bodies of all particle groups, colored by speed if `max_color_speed` (m/s) is given.

    Its name is that of each group, joined by "+".
    """

    def __init__(
        self, trajectory: Trajectory, viewport: Viewport, theme: Theme, max_color_speed: float | None
    ) -> None:
        self._trajectory = trajectory
        self._view = viewport
        self.name = "+".join(dict.fromkeys(body.group for body in trajectory.bodies if body.group))
        self._members = find_particle_indices(trajectory)
        self._radii = np.maximum(_get_radii(viewport.visuals, self._members) * viewport.scale, _MIN_RADIUS)
        self._speed_colors = _parse_colors(theme.speed_colormap)
        self._max_color_speed = max_color_speed
        group_colors = {
            body.group: compute_sprite_colors(color, theme).fill
            for body, color in zip(viewport.frames.bodies, viewport.colors, strict=True)
        }
        self._colors = _parse_colors(
            group_colors[trajectory.bodies[member].group] for member in self._members
        )

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        # All particles in all frames would take too much memory, so this samples one instant at a time.
        timeline, row = (instant.timeline, 0) if instant.timeline else (self._view.timeline, instant.frame)
        time = min(timeline.times[row], self._trajectory.duration)
        state = self._trajectory.at(time, before=timeline.is_paused[row])
        positions = state.positions[0, self._members]
        colors = self._colors
        if self._max_color_speed:
            speeds = np.linalg.norm(state.velocities[0, self._members], axis=1)
            stops = np.linspace(0, self._max_color_speed, len(self._speed_colors))
            colors = np.column_stack([np.interp(speeds, stops, channel) for channel in self._speed_colors.T])
        order = np.argsort(-positions @ self._view.axes[2], kind="stable")
        centers = self._view.to_screen(positions[order])
        return [ParticleShape(centers, PathStyle(), self._radii[order], colors[order], self._view.rect)]


def _parse_colors(colors: Iterable[str]) -> Array:
    """Return (color, rgb) from 0 to 255, for colors written as #RRGGBB."""
    return np.array([list(bytes.fromhex(color[1:])) for color in colors], float)


def _get_radii(visuals: VisualModel, body_indices: list[int]) -> Array:
    return np.array([visuals.bodies[member].shape.corner_radius for member in body_indices])
