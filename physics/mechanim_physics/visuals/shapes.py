"""Outlines of bodies. Lengths are in m."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mechanim_physics.trajectory.array_types import Array, Point


class BodyShape(ABC):
    """All points within `corner_radius` of a convex polygon, which may degenerate to a segment or a point."""

    is_circular: ClassVar[bool] = False  # the polygon is a point
    is_slender: ClassVar[bool] = False  # the polygon is a segment
    is_rectangular: ClassVar[bool] = False  # the polygon is a centered rectangle, upright at angle 0

    @property
    @abstractmethod
    def vertices(self) -> Array:
        """The polygon's vertices relative to the center at angle 0, counterclockwise, shape (vertex, xy)."""

    @property
    def corner_radius(self) -> float:
        return 0.0

    @property
    def is_concave(self) -> bool:
        """Whether the outline turns both ways, as a curved ramp's does. Its center may then be outside it."""
        edges = (np.roll(self.vertices, -1, axis=0) - self.vertices) @ (1, 1j)
        return bool(((np.roll(edges, -1) * edges.conjugate()).imag < -1e-9 * self.extent**2).any())

    @property
    def extent(self) -> float:
        """The longer side of the polygon's bounding box in m, excluding `corner_radius`."""
        return float(np.ptp(self.vertices, axis=0).max())


@dataclass(frozen=True)
class Disc(BodyShape):
    radius: float
    is_circular: ClassVar[bool] = True

    @property
    def vertices(self) -> Array:
        return np.zeros((1, 2))

    @property
    def corner_radius(self) -> float:
        return self.radius


@dataclass(frozen=True)
class Rod(BodyShape):
    """A capsule. Each rounded end extends `thickness` / 2 beyond `length`."""

    length: float
    thickness: float
    direction: Point = (0.0, 1.0)  # unit vector from the center to the first vertex, at angle 0
    is_slender: ClassVar[bool] = True

    @property
    def vertices(self) -> Array:
        return np.asarray(np.outer((self.length / 2, -self.length / 2), self.direction))

    @property
    def corner_radius(self) -> float:
        return self.thickness / 2


@dataclass(frozen=True)
class Box(BodyShape):
    half_width: float
    half_height: float
    is_rectangular: ClassVar[bool] = True

    @property
    def vertices(self) -> Array:
        return np.asarray(
            np.multiply([(-1.0, -1.0), (1, -1), (1, 1), (-1, 1)], (self.half_width, self.half_height))
        )


@dataclass(frozen=True)
class ConvexPolygon(BodyShape):
    points: tuple[Point, ...]

    @property
    def vertices(self) -> Array:
        return np.array(self.points)


def make_polygon_shape(vertices: Array) -> BodyShape:
    """Return the convex polygon with the counterclockwise `vertices`, shape (vertex, xy)."""
    return ConvexPolygon(tuple(map(tuple, vertices.tolist())))
