"""Surfaces as chains of lines and circular arcs. The open side is to the left of the tangent."""

import cmath
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.multibody.immutable import Freezable
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import BatchValues
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.unit_vectors import make_unit_vector


def merge_friction(
    override: FrictionCoefficients | None, default: FrictionCoefficients | None
) -> FrictionCoefficients | None:
    """Take each coefficient from `override` if it is explicit there, else from `default`.

    The result has static ≥ kinetic. An `override` of 0 is frictionless.
    """
    if override is None or default is None or not override.static:
        return override or default
    if default.is_kinetic_explicit and not override.is_kinetic_explicit:
        return FrictionCoefficients(min(default.kinetic, override.static), override.static)
    if default.is_static_explicit and not override.is_static_explicit:
        return FrictionCoefficients(override.kinetic, max(default.static, override.kinetic))
    return override


class SegmentProjection(NamedTuple):
    """The coordinates of a point relative to a segment."""

    distance: BatchValues  # m, along the segment from its origin
    height: BatchValues  # m, on the open side
    tangent: BatchValues  # a unit vector
    curvature: BatchValues  # 1/m, of the parallel path at that height


@dataclass(eq=False)
class SurfaceSegment(Freezable):
    """A line or an arc. Its two ends are numbered −1 for the start and 1 for the end."""

    source: str  # the name of its forces' source
    origin: complex  # m, relative to the position of `carrier`, if any
    heading: float  # rad, of the tangent at `origin`
    end_distance: float  # m, along the segment from `origin`
    start_distance: float = 0.0  # m
    curvature: float = 0.0  # 1/m, positive if concave
    friction_coefficients: FrictionCoefficients | None = None
    restitution: float = 0.0
    belt_speed: float = 0.0  # m/s, of the surface along its tangent
    is_bilateral: bool = False  # whether a body on it cannot lift off
    carrier: RigidBody | None = None  # the body with which it translates
    neighbors: dict[int, SurfaceSegment] = field(default_factory=dict)  # by end, −1 or 1
    terminal_ends: set[int] = field(default_factory=set)  # at which the run ends
    chain_index: int = -1  # shared by the segments between which a body can slide
    arc_length: float = 0.0  # m, of `origin` along that chain

    def __post_init__(self) -> None:
        self.tangent = make_unit_vector(self.heading)  # at `origin`

    def get_end_distance(self, end: int) -> float:
        return self.end_distance if end > 0 else self.start_distance

    def compute_heading(self, distance: BatchValues) -> BatchValues:
        return self.heading + self.curvature * distance if self.curvature else self.heading

    def compute_point(self, distance: float) -> complex:
        if not self.curvature:
            return self.origin + distance * self.tangent
        half_angle = self.curvature * distance / 2
        return self.origin + 2 * math.sin(half_angle) / self.curvature * make_unit_vector(
            self.heading + half_angle
        )

    def project_point(self, point: BatchValues) -> SegmentProjection:
        if not self.curvature:
            tangent = self.tangent
            local_point = (point - self.origin) * tangent.conjugate()
            return SegmentProjection(local_point.real, local_point.imag, tangent, 0.0)
        sign = math.copysign(1, self.curvature)
        radial = point - (self.origin + 1j * self.tangent / self.curvature)
        radius = abs(radial)
        tangent = radial * (1j * sign) / radius
        middle_distance = self.end_distance / 2
        angle = np.angle(tangent * cmath.exp(-1j * self.compute_heading(middle_distance)))
        return SegmentProjection(
            middle_distance + angle / self.curvature,
            1 / self.curvature - sign * radius,
            tangent,
            sign / radius,
        )

    def compute_corner_angle(self, end: int) -> float:
        """Return the angle in rad of the corner with the neighbor at `end`, positive if it is concave."""
        neighbor = self.neighbors[end]
        heading_change = neighbor.compute_heading(neighbor.get_end_distance(-end)) - self.compute_heading(
            self.get_end_distance(end)
        )
        angle = end * math.remainder(heading_change, math.tau)
        return angle if abs(angle) > EQUALITY_TOLERANCE else 0.0

    def compute_travel_limit(self, end: int, radius: float) -> float:
        """Return the distance in m at which a ball of `radius` reaches `end` or its concave corner."""
        corner_angle = self.compute_corner_angle(end) if end in self.neighbors else 0.0
        return self.get_end_distance(end) - end * radius * math.tan(max(corner_angle, 0) / 2)

    def sample_points(self) -> PlanarArray:
        """Return points along the segment at most 3° apart, shape (point,)."""
        point_count = 2 + int(
            abs(self.curvature) * (self.end_distance - self.start_distance) / math.radians(3)
        )
        return np.array(
            [
                self.compute_point(distance)
                for distance in np.linspace(self.start_distance, self.end_distance, point_count)
            ]
        )


def join_segments(left: SurfaceSegment, right: SurfaceSegment) -> None:
    left.neighbors[1] = right
    right.neighbors[-1] = left


def locate_on_chain(segment: SurfaceSegment, distance: float) -> tuple[SurfaceSegment, float]:
    """Return the segment that contains the point at `distance` along `segment`, and the distance along it."""
    for end in (1, -1):
        while end * (distance - segment.get_end_distance(end)) > 0 and end in segment.neighbors:
            distance += segment.neighbors[end].get_end_distance(-end) - segment.get_end_distance(end)
            segment = segment.neighbors[end]
    return segment, distance
