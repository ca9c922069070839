"""Viewports: the mapping of a trajectory into a screen rectangle, with one scale for both axes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, Track
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Array, PlanarArray
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel


class Extent(NamedTuple):
    """A required area: a rectangle in world coordinates, plus a margin of constant screen size."""

    world: Rect
    margin: Rect = Rect(0, 0, 0, 0)  # offsets in scene units; left and bottom are negative

    def to_screen(self, scale: float, origin: Array) -> Rect:
        offsets = origin[:2].tolist() * 2
        sides = zip(self.world, self.margin, offsets, strict=True)
        return Rect(*(float(side * scale + margin + offset) for side, margin, offset in sides))


@dataclass(frozen=True)
class Viewport:
    """A trajectory, with its transform from world coordinates to the screen rectangle `rect`."""

    trajectory: Trajectory  # with each particle group as one body
    state: Track[Trajectory]  # `trajectory`, sampled at each instant
    rect: Rect
    scale: float  # scene units per meter
    origin: Array  # the screen position of the world's origin
    axes: Array  # rotates the world so that x is right, y is up and z is toward the viewer
    timeline: Timeline
    colors: list[str]  # for each body
    appearances: tuple[BodyAppearance, ...]  # for each body
    visuals: VisualModel  # whose `bodies` list the members of each particle group

    @property
    def frames(self) -> Trajectory:
        return self.state.frames

    def track_point(self, measure: Callable[[Trajectory], Array]) -> ArrayTrack:
        """Return the screen position (x + iy) of a point whose world position (time, xyz) `measure` gives."""
        return self.state.map(lambda state: self.to_screen(measure(state)) @ (1, 1j, 0))

    def track_center(self, body_index: int) -> ArrayTrack:
        return self.track_point(lambda state: state.positions[:, body_index])

    def track_angle(self, body_index: int) -> ArrayTrack:
        return self.state.map(lambda state: state.angles[:, body_index])

    def to_screen(self, points: Array) -> Array:
        return points @ (self.axes.T * (self.scale, self.scale, 0)) + self.origin

    def complex_to_screen(self, points: Any) -> Any:
        """Transform `points` (x + iy) from world to screen coordinates, ignoring `axes`."""
        return points * self.scale + complex(*self.origin[:2])

    @cached_property
    def centers(self) -> PlanarArray:
        """The screen positions of the bodies as x + iy, shape (frame, body)."""
        return np.asarray(self.to_screen(self.frames.positions) @ (1, 1j, 0))

    def rect_to_screen(self, world: Rect) -> Rect:
        return Extent(world).to_screen(self.scale, self.origin)

    def compute_bounds(self, extents: list[Extent]) -> Rect:
        return Rect.from_rects(extent.to_screen(self.scale, self.origin) for extent in extents)


def compute_view_axes(name: str) -> Array:
    """Return the 3 × 3 rotation matrix for the value `name` of `show.view`."""
    yaw, pitch = np.radians({"side": (0, 0), "end": (90, 0), "three_quarter": (32, 14)}[name])
    about_y = [[np.cos(yaw), 0, -np.sin(yaw)], [0, 1, 0], [np.sin(yaw), 0, np.cos(yaw)]]
    about_x = [[1, 0, 0], [0, np.cos(pitch), -np.sin(pitch)], [0, np.sin(pitch), np.cos(pitch)]]
    return np.asarray(np.matmul(about_x, about_y))


class ExtentSet:
    """Extents that are fitted into many areas."""

    def __init__(self, extents: list[Extent]) -> None:
        self._world, self._margin = (np.array(part, dtype=float) for part in zip(*extents, strict=True))
        # For each axis, and each pair of sides: from the low side of one extent to the high side of another.
        self._spans = []
        for axis in (0, 1):
            low = _select_outermost(-self._world[:, axis], -self._margin[:, axis])
            high = _select_outermost(self._world[:, axis + 2], self._margin[:, axis + 2])
            self._spans.append((low[:, None] + high).reshape(-1, 2).tolist())

    def compute_max_scale(self, area: Rect) -> float:
        """Return the largest scale at which the extents fit in `area`, or 0 if their margins do not fit."""
        scale = math.inf
        for length, spans in zip((float(area.width), float(area.height)), self._spans, strict=True):
            for span, margin in spans:
                if length <= margin:
                    return 0.0
                if span > 0:
                    scale = min(scale, (length - margin) / span)
        return scale

    def compute_bounds(self, scale: float) -> Rect:
        """Return the screen bounds at `scale`, with the world's origin at the screen's."""
        return Rect.from_points((self._world * scale + self._margin).reshape(-1, 2))

    def compute_origin(self, area: Rect, scale: float, bottom_fraction: float) -> Array:
        """Return the origin that centers the extents in x, with `bottom_fraction` of the slack below."""
        bounds = self.compute_bounds(scale)
        return np.array(
            [
                area.left - bounds.left + (area.width - bounds.width) / 2,
                area.bottom - bounds.bottom + (area.height - bounds.height) * bottom_fraction,
                0.0,
            ]
        )


def _select_outermost(coordinates: Array, margins: Array) -> Array:
    """Return the rows (coordinate, margin) that no other row exceeds in both values."""
    rows = np.column_stack([coordinates, margins])[np.lexsort((margins, coordinates))[::-1]]
    return np.asarray(rows[np.append(True, rows[1:, 1] > np.maximum.accumulate(rows[:-1, 1]))])
