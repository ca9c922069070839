"""The colliders of the bodies and the surfaces, each with the role that selects its pairs."""

import math
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from mechanim_physics.multibody.collision.colliders import (
    ShapeCollider,
    make_box_collider,
    make_surface_collider,
)
from mechanim_physics.multibody.collision.features import ArcFeature, EdgeFeature, Feature
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE, EQUALITY_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.solids.outlines import (
    make_body_collider,
    make_round_collider,
    make_static_collider,
)


class ColliderRole(Enum):
    BODY = auto()
    PARTICLE = auto()  # a body that has a SOLID_OBSTACLE too, for bodies that are not solid
    SLIDER = auto()  # a free track, which is not convex, for its neighbors on the floor
    STRIKE_POINT = auto()  # of a block, for the hinged rod that meets it head-on
    SOLID_OBSTACLE = auto()  # a fixed surface or the face of a particle block, for solid bodies
    TRACK_BOUNDS = auto()  # a rectangle around a track, which no solid body may reach
    STEP = auto()  # for every body
    ROD_OBSTACLE = auto()  # a static surface or its end, for rods
    CORNER = auto()  # a convex end of a static surface, for bodies with a radius
    FACE = auto()  # the underside of a table, or the vertical side of an incline or a track
    LOOP_EXTERIOR = auto()  # the back of a track that overhangs, which no airborne body may reach


def is_wide(body: BodySpec) -> bool:
    """Return whether `body` is a polygon. One that is laid out to meet head-on needs no thickness."""
    return body.half_length > body.radius and body.layout.meeting_time is None


def build_default_colliders(builder: ModelBuilder) -> dict[ShapeCollider, ColliderRole]:
    """Return the colliders of the surfaces, and of the bodies that have none in `builder.colliders`."""
    terrain = builder.terrain
    has_solids = bool(terrain.obstacles) or any(body.is_solid for body in builder.bodies.values())
    registered_bodies = {collider.body for collider in builder.colliders}
    roles: dict[ShapeCollider, ColliderRole] = {}
    for body in sorted(builder.bodies.values(), key=lambda body: body.layout.order_index):
        if body not in registered_bodies and _has_collider(builder, body):
            roles.update(_build_body_colliders(builder, body, has_solids))
    for name, point in builder.relations.strike_points.items():
        roles[ShapeCollider(name, builder.bodies[name], (point,))] = ColliderRole.STRIKE_POINT
    static_segments = [
        segment for surface in terrain.static_surfaces.values() for segment in surface.segments
    ]
    track_segments = [segment for segment in terrain.segments if builder.parts[segment.source].is_curved]
    for segment in dict.fromkeys([*static_segments, *track_segments]):
        roles.update(_build_segment_colliders(builder, segment))
    if has_solids:
        segments = [*filter(None, [terrain.floor]), *static_segments, *terrain.boundaries]
        for segment in segments:
            if segment not in track_segments:
                roles[make_static_collider(segment)] = ColliderRole.SOLID_OBSTACLE
        for name in dict.fromkeys(segment.source for segment in track_segments):
            roles[_make_bounding_box(builder, name)] = ColliderRole.TRACK_BOUNDS
    return roles | dict.fromkeys(terrain.obstacles, ColliderRole.STEP)


def _has_collider(builder: ModelBuilder, body: BodySpec) -> bool:
    part = builder.parts[body.name]
    if body.is_pulley or part.is_gravity_source or (part.aim_target_name and not body.can_collide):
        return False
    return bool(body.can_collide or body.length or body.radius or body.parent_name)


def _build_body_colliders(
    builder: ModelBuilder, body: BodySpec, has_solids: bool
) -> Iterator[tuple[ShapeCollider, ColliderRole]]:
    part = builder.parts[body.name]
    if part.is_curved:
        collider, role = make_round_collider(body), ColliderRole.SLIDER
    elif body.is_solid or body.length or (is_wide(body) and not part.guide_name):
        collider, role = make_body_collider(builder, body), ColliderRole.BODY
    else:
        collider, role = make_round_collider(body), ColliderRole.BODY
        if has_solids and part.has_top_surface and body.can_collide:
            role = ColliderRole.PARTICLE
            yield make_body_collider(builder, body), ColliderRole.SOLID_OBSTACLE
    yield replace(collider, half_length=body.half_length, lane=body.lane), role


def _list_segments(builder: ModelBuilder, name: str) -> list[SurfaceSegment]:
    return [segment for segment in builder.terrain.segments if segment.source == name]


def _make_bounding_box(builder: ModelBuilder, track_name: str) -> ShapeCollider:
    """Return a rectangle that contains the track `track_name`, and extends below the floor."""
    points = np.concatenate([segment.sample_points() for segment in _list_segments(builder, track_name)])
    left, right = float(points.real.min()), float(points.real.max())
    height = float(points.imag.max()) + COINCIDENCE_TOLERANCE * (right - left)
    body = builder.bodies.get(track_name)
    return make_box_collider(track_name, body, right - left, 2 * height, complex(left + right) / 2)


def _is_filled(builder: ModelBuilder, name: str) -> bool:
    """Return whether the surface `name` is solid down to the floor, unlike a table, a wire or a loop."""
    segments = _list_segments(builder, name)
    if not builder.parts[name].is_curved:
        return bool(segments[0].heading)
    return not all(segment.is_bilateral for segment in segments) and all(
        math.cos(segment.compute_heading(segment.get_end_distance(end))) > -EQUALITY_TOLERANCE
        for segment in segments
        for end in (-1, 1)
    )


def _reverse_feature(feature: Feature, inset: float) -> Feature:
    """Return the back of an edge or of a concave arc, `inset` (m) behind it."""
    if isinstance(feature, ArcFeature):
        return replace(feature, arc_radius=feature.arc_radius + inset, normal_sign=1)
    origin = feature.origin - 1j * feature.tangent * inset
    return EdgeFeature(origin, -feature.tangent, -feature.end_distance, -feature.start_distance)


def _build_segment_colliders(
    builder: ModelBuilder, segment: SurfaceSegment
) -> Iterator[tuple[ShapeCollider, ColliderRole]]:
    surface = make_surface_collider(segment)
    if segment.carrier:
        surface.contact_tracker = builder.bodies[segment.source].contact_tracker
    yield surface, ColliderRole.ROD_OBSTACLE
    # A face stops this far short of the surface, so that a particle on the surface does not touch it.
    inset = 10 * EQUALITY_TOLERANCE * 9 * builder.display_unit
    if not (segment.heading or builder.parts[segment.source].is_curved):
        underside = EdgeFeature(segment.origin - 1j * inset, -1 + 0j, -segment.end_distance, 0.0)
        yield replace(surface, open_features=(underside,)), ColliderRole.FACE
    is_track = builder.parts[segment.source].is_curved and not segment.is_bilateral
    if is_track and segment.curvature >= 0 and not _is_filled(builder, segment.source):
        exterior = _reverse_feature(surface.open_features[0], inset)
        yield replace(surface, open_features=(exterior,)), ColliderRole.LOOP_EXTERIOR
    for end in (-1, 1):
        distance = segment.get_end_distance(end)
        point = segment.compute_point(distance)
        neighbor = segment.neighbors.get(end)
        exterior_angle = -segment.compute_corner_angle(end) if neighbor else math.pi
        if exterior_angle <= 0 or segment.is_bilateral or (neighbor and end < 0):
            continue
        yield replace(surface, vertices=(point,), open_features=()), ColliderRole.ROD_OBSTACLE
        heading = segment.compute_heading(distance)
        corner = ArcFeature(point, 0.0, heading + (math.pi - end * exterior_angle) / 2, exterior_angle / 2)
        if end not in segment.terminal_ends:
            yield replace(surface, open_features=(corner,)), ColliderRole.CORNER
        if point.imag > inset and not neighbor and _is_filled(builder, segment.source):
            heights = sorted(-end * height for height in (0.0, point.imag - inset))
            face = EdgeFeature(complex(point.real), -1j * end, *heights)
            yield replace(surface, open_features=(face,)), ColliderRole.FACE
