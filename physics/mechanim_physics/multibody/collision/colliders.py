"""Colliders: the solid shapes of bodies and of the world.

One convex polygon with a rounding radius covers most shapes. One vertex is a point, or a circle if it has a
radius. Two are a segment or a capsule. `make_box_collider` and `make_surface_collider` build the others.

A part registers a collider in `add_elements`. The compiler then creates all of its contacts:

    builder.colliders.append(make_box_collider(name, body, width, height))  # `body` is None for the world

See `systems.mechanism.compiler.collision.collision_pairs` for exemptions and for a pair's friction, and
`collision_layer.CollisionLayer` for use without the compiler.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from mechanim_physics.multibody.body import RigidBody
from mechanim_physics.multibody.collision.features import (
    ArcFeature,
    BodyFrame,
    EdgeFeature,
    Feature,
    get_body_frame,
)
from mechanim_physics.multibody.collision.surface_contacts import SurfaceContactTracker
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.multibody.immutable import Freezable
from mechanim_physics.multibody.state import StateBatch
from mechanim_physics.multibody.vectors import BatchValues, cross, dot


@dataclass(eq=False)
class ShapeCollider(Freezable):
    """A convex polygon, enlarged by `radius`, that is fixed to `body` or, if that is None, to the world."""

    name: str  # of the part, which is the source of the collider's forces
    body: RigidBody | None
    vertices: tuple[complex, ...] = (0j,)  # m, anticlockwise, from the body's center at an angle of 0
    radius: float = 0.0  # m
    rolling_radius: float = 0.0  # m, the lever arm of friction on a particle that rolls
    # Of a collider in the world. A body's friction takes priority.
    friction_coefficients: FrictionCoefficients | None = None
    restitution: float = 0.0
    # If not empty, a one-sided boundary from left to right, which replaces that of `vertices`.
    open_features: tuple[Feature, ...] = ()
    contact_tracker: SurfaceContactTracker | None = None  # of the body, if it slides along surfaces
    # m, along a surface. It makes the collider a slider, which meets its neighbors by arc length.
    half_length: float | None = None
    lane: str = ""  # sliders are neighbors only within a lane
    segment: SurfaceSegment | None = None  # to which the collider belongs, and whose bodies it ignores

    def __post_init__(self) -> None:
        self.can_rotate = self.body is not None and self.body.inertia is not None
        self.centroid = sum(self.vertices) / max(len(self.vertices), 1)  # m
        self.bounding_radius = math.inf  # m, of a circle about `centroid` that contains the collider
        if not self.open_features:
            self.bounding_radius = max(abs(vertex - self.centroid) for vertex in self.vertices) + self.radius

    def get_frame(self, batch: StateBatch) -> BodyFrame:
        """Return the frame of `vertices`. A polygon with no inertia is parallel to its surface."""
        frame = get_body_frame(self.body, batch)
        if self.contact_tracker and self.contact_tracker.body.inertia is None and len(self.vertices) > 1:
            return frame._replace(rotation=self.contact_tracker.compute_tangent(batch))
        return frame

    def compute_point(self, batch: StateBatch, local_point: complex) -> BatchValues:
        """Return the position in m of `local_point`, which is in the frame of `vertices`."""
        if self.body is None:
            return local_point
        if not local_point:
            return batch.get_position(self.body)
        return self.get_frame(batch).transform_point(local_point)

    def build_features(self) -> tuple[Feature, ...]:
        """Return the corners and the edges in clockwise order, so that neighbors are adjacent."""
        if self.open_features:
            return self.open_features
        if len(self.vertices) == 1:
            return (ArcFeature(self.vertices[0]),)
        vertices = self.vertices[::-1]
        features: list[Feature] = []
        for index, vertex in enumerate(vertices):
            incoming = vertex - vertices[index - 1]
            outgoing = vertices[(index + 1) % len(vertices)] - vertex
            half_angle = abs(cmath.phase(incoming / outgoing)) / 2
            features += [
                ArcFeature(vertex, 0.0, cmath.phase(1j * outgoing) + half_angle, half_angle),
                EdgeFeature(vertex, outgoing / abs(outgoing), 0.0, abs(outgoing)),
            ]
        return tuple(features)


def make_box_collider(
    name: str, body: RigidBody | None, width: float, height: float, center: complex = 0j
) -> ShapeCollider:
    """Return a rectangle about `center`, in m. Vertices 0 and 1 are the left and right ends of its base."""
    signs = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return ShapeCollider(name, body, tuple(center + complex(x * width, y * height) / 2 for x, y in signs))


def make_surface_collider(segment: SurfaceSegment) -> ShapeCollider:
    """Return a one-sided collider for a line or an arc, which may be unbounded. Its ends are not solid."""
    tangent = segment.tangent
    feature: Feature = EdgeFeature(segment.origin, tangent, segment.start_distance, segment.end_distance)
    if curvature := segment.curvature:
        center = segment.origin + 1j * tangent / curvature
        midpoint = segment.compute_point((segment.start_distance + segment.end_distance) / 2)
        half_angle = abs(curvature) * (segment.end_distance - segment.start_distance) / 2
        feature = ArcFeature(
            center, 1 / abs(curvature), cmath.phase(midpoint - center), half_angle, -1 if curvature > 0 else 1
        )
    return ShapeCollider(
        segment.source,
        segment.carrier,
        vertices=(),
        friction_coefficients=segment.friction_coefficients,
        restitution=segment.restitution,
        open_features=(feature,),
        segment=segment,
    )


def compute_polygon_distance(first: Sequence[complex], second: Sequence[complex]) -> float:
    """Return the distance in m between two anticlockwise convex polygons, or minus their overlap's depth."""
    separations = []
    distances = [abs(first[0] - second[0])]
    for polygon, points in ((first, second), (second, first)):
        for start, end in pairwise([*polygon, polygon[0]]) if len(polygon) > 1 else ():
            length = abs(end - start)
            tangent = (end - start) / length
            separations.append(min(-cross(tangent, point - start) for point in points))
            distances += [
                abs(point - start - tangent * min(max(dot(tangent, point - start), 0), length))
                for point in points
            ]
    separation = max(separations, default=0.0)
    return float(separation if separation < 0 else min(distances))
