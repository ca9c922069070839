"""The boundary features of a collider, and the exact kinematics of a vertex against each.

A feature's coordinates are in its body's frame. Its normal points out of the collider, at the vertex.
"""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.state import StateBatch
from mechanim_physics.multibody.vectors import BatchValues, cross, dot


class BodyFrame(NamedTuple):
    """The pose and the velocity of a body, or of the world."""

    position: BatchValues = 0j  # m
    rotation: BatchValues = 1 + 0j  # a unit vector at the body's angle
    velocity: BatchValues = 0j  # m/s
    spin: BatchValues = 0.0  # rad/s

    def transform_point(self, local_point: complex) -> BatchValues:
        return self.position + local_point * self.rotation

    def compute_point_motion(self, local_point: complex) -> PointMotion:
        arm = local_point * self.rotation
        return PointMotion(self.position + arm, self.velocity + 1j * self.spin * arm, -(self.spin**2) * arm)


class PointMotion(NamedTuple):
    position: BatchValues  # m
    velocity: BatchValues  # m/s
    centripetal_acceleration: BatchValues  # m/s²


def get_body_frame(body: RigidBody | None, batch: StateBatch) -> BodyFrame:
    """Return the frame of `body` at the times of `batch`, or that of the world for None."""
    if body is None:
        return BodyFrame()
    rotation = np.exp(1j * batch.get_angle(body))
    return BodyFrame(batch.get_position(body), rotation, batch.get_velocity(body), batch.get_spin(body))


@dataclass(frozen=True, eq=False)
class EdgeFeature:
    """A straight edge, whose open side is to the left of `tangent`."""

    origin: complex  # m
    tangent: complex  # a unit vector
    start_distance: float  # m, along `tangent` from `origin`; may be infinite
    end_distance: float  # m

    def compute_gap(self, frame: BodyFrame, point: BatchValues, radius: float) -> BatchValues:
        """Return the distance in m from the edge's line to the circle of `radius` (m) about `point`."""
        return cross(self.tangent * frame.rotation, point - frame.transform_point(self.origin)) - radius

    def compute_normal(self, frame: BodyFrame, point: BatchValues) -> BatchValues:
        return 1j * self.tangent * frame.rotation

    def compute_bias(self, frame: BodyFrame, motion: PointMotion) -> BatchValues:
        """Return the gap's second derivative in m/s² at zero accelerations."""
        return dot(
            self.compute_normal(frame, motion.position),
            motion.centripetal_acceleration
            - frame.spin**2 * (motion.position - frame.position)
            - 2j * frame.spin * (motion.velocity - frame.velocity),
        )

    def compute_margins(self, frame: BodyFrame, point: BatchValues) -> dict[int, BatchValues]:
        """Return the distance in m by which `point` is inside each finite end: −1 start, 1 end."""
        distance = dot(self.tangent * frame.rotation, point - frame.transform_point(self.origin))
        limits = {-1: self.start_distance, 1: self.end_distance}
        return {end: end * (limit - distance) for end, limit in limits.items() if math.isfinite(limit)}


@dataclass(frozen=True, eq=False)
class ArcFeature:
    """A circular arc. A polygon's corner is a convex arc whose `arc_radius` is 0."""

    center: complex  # m
    arc_radius: float = 0.0  # m
    middle_angle: float = 0.0  # rad, of the direction from `center` to the arc's midpoint
    half_angle: float = math.pi  # rad; π for a full circle
    normal_sign: int = 1  # 1 if convex, −1 if concave

    def compute_gap(self, frame: BodyFrame, point: BatchValues, radius: float) -> BatchValues:
        """Return a gap in m that equals the distance to first order, and is smooth at `center`."""
        path_radius = self.arc_radius + self.normal_sign * radius
        offset = point - frame.transform_point(self.center)
        return self.normal_sign * (dot(offset, offset) - path_radius**2) / (2 * path_radius)

    def compute_normal(self, frame: BodyFrame, point: BatchValues) -> BatchValues:
        offset = point - frame.transform_point(self.center)
        return self.normal_sign * offset / abs(offset)

    def compute_bias(self, frame: BodyFrame, motion: PointMotion) -> BatchValues:
        """Return the distance's second derivative in m/s² at zero accelerations."""
        offset, velocity, acceleration = (
            value - center_value
            for value, center_value in zip(motion, frame.compute_point_motion(self.center), strict=True)
        )
        distance = abs(offset)
        radial = offset / distance
        return self.normal_sign * (cross(radial, velocity) ** 2 / distance + dot(radial, acceleration))

    def compute_margins(self, frame: BodyFrame, point: BatchValues) -> dict[int, BatchValues]:
        """Return the arc length in m by which `point` is inside each end, ordered as for an edge."""
        if self.half_angle >= math.pi:
            return {}
        offset = (point - frame.transform_point(self.center)) / frame.rotation
        angle = -self.normal_sign * np.angle(offset * cmath.exp(-1j * self.middle_angle))
        return {end: abs(offset) * (self.half_angle - end * angle) for end in (-1, 1)}


Feature = EdgeFeature | ArcFeature
