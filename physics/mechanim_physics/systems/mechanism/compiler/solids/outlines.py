"""The outlines of bodies and of fixed segments, as colliders."""

import math
from dataclasses import replace

from mechanim_physics.multibody.collision.colliders import (
    ShapeCollider,
    make_box_collider,
    make_surface_collider,
)
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.unit_vectors import make_unit_vector


def make_body_collider(builder: ModelBuilder, body: BodySpec) -> ShapeCollider:
    """Return the collider of `body`. A block with no `size` keeps the orientation of its surface."""
    if body.half_height:
        return make_box_collider(body.name, body, 2 * body.half_length, 2 * body.half_height)
    if body.length:
        return ShapeCollider(body.name, body, (complex(-body.length / 2), complex(body.length / 2)))
    if top_surface := body.layout.top_surface:
        segment = top_surface.segment
        left, right = (segment.compute_point(segment.get_end_distance(end)) / body.tangent for end in (-1, 1))
        corners = [left.real, right.real, right, left]
    elif not builder.parts[body.name].has_top_surface:
        return make_round_collider(body)
    elif body.is_solid and not _is_obstacle(builder, body):
        corners = [-body.half_length, body.half_length]
    else:
        top = 1j * _choose_thickness(builder, body)
        corners = [-body.half_length, body.half_length, body.half_length + top, top - body.half_length]
        if builder.environment.is_top_view or not (body.surface_name or builder.terrain.floor):  # no base
            corners = [corner - top / 2 for corner in corners]
    tolerance = EQUALITY_TOLERANCE * max(map(abs, corners))
    vertices = [
        complex(corner if body.contact_tracker else corner * body.tangent)  # a tracker rotates the frame
        for index, corner in enumerate(corners)
        if all(abs(corner - other) > tolerance for other in corners[:index])
    ]
    return ShapeCollider(body.name, body, tuple(vertices), contact_tracker=body.contact_tracker)


def make_round_collider(body: BodySpec) -> ShapeCollider:
    """Return a circle about the position of `body`, or a point if it has no size."""
    return ShapeCollider(
        body.name,
        body,
        radius=body.half_length,
        rolling_radius=body.rolling_radius,
        contact_tracker=body.contact_tracker,
    )


def _choose_thickness(builder: ModelBuilder, body: BodySpec) -> float:
    """Return a block's height in m. It is an assumption if anything can meet the block out of line."""
    thickness = 2 * body.visual.half_height
    if builder.terrain.obstacles or any(
        other.surface_name != body.surface_name or other.is_solid or not _stays_in_line(builder, other)
        for other in builder.bodies.values()
        if other is not body or len(builder.bodies) > 1 or not body.surface_name
    ):
        return builder.dimensions.choose_dimension(f"{body.name}'s thickness", thickness, 0.87)
    return thickness


def _stays_in_line(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether `body` starts along a level floor that has no slopes or edges."""
    return bool(body.segment and not builder.terrain.static_surfaces and body.velocity.imag <= 0)


def _is_obstacle(builder: ModelBuilder, body: BodySpec) -> bool:
    return any(other.obstacle_name == body.name for other in builder.bodies.values())


def make_static_collider(segment: SurfaceSegment) -> ShapeCollider:
    """Return the collider of a fixed `segment`. A finite line has solid ends, over which a box can tip."""
    collider = make_surface_collider(segment)
    length = segment.end_distance - segment.start_distance
    if segment.curvature or not math.isfinite(length):
        return collider
    ends = [segment.compute_point(segment.get_end_distance(end)) for end in (-1, 1)]
    # A slope continues below the floor, so that its foot is not a corner.
    vertices = [
        point + (point - other) * (abs(point.imag) <= EQUALITY_TOLERANCE * length < other.imag)
        for point, other in (ends, ends[::-1])
    ]
    return replace(collider, vertices=tuple(vertices), open_features=())


def compute_world_vertices(collider: ShapeCollider) -> list[complex]:
    """Return the initial positions in m of the vertices of `collider`."""
    body = collider.body
    position, rotation = (body.position, make_unit_vector(body.angle)) if body else (0j, 1)
    return [position + vertex * rotation for vertex in collider.vertices]
