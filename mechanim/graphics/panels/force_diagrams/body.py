"""The body in a free-body diagram: a dot for a particle, and its sprite for a rigid body."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mechanim.analysis.diagrams.free_bodies.free_body import FreeBody
from mechanim.analysis.tracks import ArrayTrack
from mechanim.clip.style.themes import Theme
from mechanim.graphics.annotations.obstacles import LINE_WEIGHT, SOLID_WEIGHT, Obstacle
from mechanim.graphics.scene_graph.geometry import make_circle
from mechanim.graphics.scene_graph.nodes import SceneNode, TransformNode, make_fill
from mechanim.graphics.sprites.colors import compute_sprite_colors
from mechanim.graphics.sprites.designs import draw_sprite
from mechanim.graphics.world.bodies import compute_facing, draw_plain_body, shows_rotation
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.visuals.shapes import BodyShape

# Lengths are in scene units, and those of rigid bodies are for a zoom of 1.
WHEEL_RADIUS, _BOX_HALF_LENGTH = 0.54, 1.4
PIVOT_RADIUS, _PARTICLE_RADIUS = 0.075, 0.125
_SOLID_OPACITY, _ROD_OPACITY = 0.24, 0.9  # labels are drawn over a solid, and need contrast
_STATIC_ROD_SWEEP, _MOVING_ROD_SWEEP = 3.6 + 4.3j, 3.2 + 2.6j  # the width and the height that a rod fills


@dataclass(frozen=True, eq=False)
class DiagramBody:
    """The drawn geometry of `free_body`, whose pivot is at `origin`. Points are x + iy."""

    free_body: FreeBody
    zoom: float
    origin: complex

    @property
    def shape(self) -> BodyShape:
        return self.free_body.variant.diagram_appearances[self.free_body.body_index].shape

    @cached_property
    def is_rod(self) -> bool:
        return self.free_body.is_extended and self.shape.is_slender

    @cached_property
    def half_length(self) -> float:
        """Half of the body's drawn length."""
        if not self.free_body.is_extended:
            return _PARTICLE_RADIUS
        if self.is_rod:
            # The area that the rod sweeps about its pivot, in half lengths.
            ends = (
                np.outer(np.exp(1j * self.angles.frames), (1, -1))
                - 2 * self.free_body.pivot[:, None] / self.shape.extent
            )
            sweep = _MOVING_ROD_SWEEP if np.ptp(self.angles.frames) > 0.01 else _STATIC_ROD_SWEEP
            excess = max(np.ptp(ends.real) / sweep.real, np.ptp(ends.imag) / sweep.imag)
            return self.zoom / float(excess)
        return (WHEEL_RADIUS if self.shape.is_circular else _BOX_HALF_LENGTH) * self.zoom

    @cached_property
    def centers(self) -> ArrayTrack:
        return self.free_body.track.map(lambda sample: self.origin - sample.pivot * self._scale)

    @cached_property
    def angles(self) -> ArrayTrack:
        return self.free_body.state.map(lambda state: state.angles[:, self.free_body.body_index])

    @cached_property
    def outline(self) -> PlanarArray:
        """Points that bound the body, shape (frame, point)."""
        sides = np.exp(0.25j * np.pi * np.arange(0, 8, 1 if self.shape.is_circular else 2))
        return np.hstack([self._corners + self._corner_radius * side for side in sides])

    def track_points(self, index: int) -> ArrayTrack:
        """Return the track of the point of application of the force at `index`."""
        return self.centers.map(
            lambda center, sample: center + sample.arms[:, index] * self._scale, self.free_body.track
        )

    def draw_sprite(self, theme: Theme) -> list[SceneNode]:
        """Return the dimmed sprite of a rigid body, or no nodes for a particle."""
        if not self.free_body.is_extended:
            return []
        variant, frames, index = self.free_body.variant, self.free_body.frames, self.free_body.body_index
        appearance, color = variant.diagram_appearances[index], variant.body_colors[index]
        opacity = _ROD_OPACITY if self.is_rod else _SOLID_OPACITY
        has_rotation, facing = shows_rotation(frames, index), compute_facing(frames, index)
        sprite = draw_sprite(
            appearance, self._scale, color, theme, has_rotation, facing, opacity
        ) or draw_plain_body(self.shape, self._scale, color, theme, opacity)
        return [TransformNode([sprite], self.centers, self.angles).set_background()]

    def draw_dot(self, theme: Theme) -> SceneNode:
        """Return the pivot of a rigid body, or the particle in its own color."""
        offset = np.array([self.origin.real, self.origin.imag, 0])
        if self.free_body.is_extended:
            return make_fill(make_circle(PIVOT_RADIUS) + offset, theme.text)
        colors = compute_sprite_colors(self.free_body.variant.body_colors[self.free_body.body_index], theme)
        return make_fill(make_circle(_PARTICLE_RADIUS) + offset, colors.fill)

    def list_obstacles(self) -> list[Obstacle]:
        if not self.free_body.is_extended:
            return [Obstacle(self.origin, radius=_PARTICLE_RADIUS)]
        weight = SOLID_WEIGHT if self.is_rod else LINE_WEIGHT
        edges = zip(self._corners.T, np.roll(self._corners, 1, axis=1).T, strict=True)
        return [
            Obstacle(self.origin, radius=PIVOT_RADIUS),
            *(Obstacle.from_segment(*edge, max(self._corner_radius, 0.03), weight) for edge in edges),
        ]

    @cached_property
    def _scale(self) -> float:
        """The drawn length of 1 m of the body, or 0 for a point mass."""
        radius = self.shape.extent / 2 + self.shape.corner_radius * self.shape.is_circular
        return self.half_length / radius if radius else 0.0

    @cached_property
    def _corners(self) -> PlanarArray:
        """The vertices of the body's shape, shape (frame, vertex)."""
        offsets = np.outer(np.exp(1j * self.angles.frames), self.shape.vertices @ (1, 1j)) * self._scale
        return np.asarray(self.centers.frames[:, None] + offsets)

    @property
    def _corner_radius(self) -> float:
        return self.shape.corner_radius * self._scale
