"""The collision layer of a mechanism: which pairs of `builder.colliders` collide, and with what material.

A part appends its collider to `builder.colliders`. To override the default material of a pair of parts, it
sets `builder.contact_materials[frozenset((first_name, second_name))]`, where None exempts the pair.
"""

import cmath
from collections.abc import Mapping
from functools import partial
from itertools import combinations

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.colliders import ShapeCollider
from mechanim_physics.multibody.collision.collision_layer import CollisionLayer
from mechanim_physics.multibody.collision.contact import ContactMaterial
from mechanim_physics.multibody.collision.sensors import (
    CoincidenceMonitor,
    FootSensor,
    SlopeSensor,
    TipSensor,
)
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.collision.default_colliders import (
    ColliderRole,
    build_default_colliders,
    is_wide,
)
from mechanim_physics.systems.mechanism.compiler.collision.exemptions import choose_impact_material
from mechanim_physics.systems.mechanism.compiler.collision.foot_transitions import add_foot_transitions
from mechanim_physics.systems.mechanism.compiler.collision.solid_materials import (
    choose_solid_material,
    is_loose_particle,
    make_support_material,
)
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder

_SOLID_ROLES = {ColliderRole.BODY, ColliderRole.SOLID_OBSTACLE, ColliderRole.STEP}


def add_collision_layer(builder: ModelBuilder) -> None:
    """Add the contacts between `builder.colliders` and the default ones, unless every pair is exempt."""
    solids = [body for body in builder.bodies.values() if body.is_solid]
    for body in solids:
        for name in (builder.find_supporting_surface(body.name), body.surface_name, body.obstacle_name):
            if name in builder.parts and builder.parts[name].is_curved:
                raise InputError.at(body.name, _describe_track_conflict(name))
    roles = build_default_colliders(builder)
    open_pairs = add_foot_transitions(builder)  # this extends segments, from which colliders are built

    def choose_neighbor_material(left: ShapeCollider, right: ShapeCollider) -> ContactMaterial | None:
        if (left.name, right.name) in open_pairs:
            return None
        return choose_impact_material(builder, builder.bodies[left.name], builder.bodies[right.name], True)

    layer = CollisionLayer(
        [*builder.colliders, *roles],
        partial(_choose_pair_material, builder, roles),
        9 * builder.display_unit,
        choose_neighbor_material,
    )
    if not layer.is_empty:
        builder.elements.append(layer)
    _add_sensors(builder, layer, solids)
    for pair in layer.pairs:
        if pair.material.extends_surface and (tracker := pair.colliders[0].contact_tracker):
            tracker.corner_contacts = [*tracker.corner_contacts, *pair.contacts]


def _add_sensors(builder: ModelBuilder, layer: CollisionLayer, solids: list[BodySpec]) -> None:
    particles = [body for body in solids if is_loose_particle(builder, body)]
    builder.elements += [
        *(TipSensor(body, layer, bool(body.surface_name)) for body in solids if body.half_height),
        *(
            FootSensor(body, body.segment, body.half_length)
            for body in solids
            if body.half_height
            and body.segment
            and builder.parts[body.segment.source].is_sloped
            and builder.dimensions.is_event_required("foot")
        ),
        *(SlopeSensor(body, layer, cmath.phase(body.tangent)) for body in particles),
        *(
            CoincidenceMonitor(first, second, builder.dimensions.length_scale)
            for first, second in combinations(particles, 2)
            if (first.surface_name, first.lane) == (second.surface_name, second.lane)
        ),
    ]


def _describe_track_conflict(track_name: str) -> str:
    return (
        f"size, against and on a wheel need straight surfaces, and {track_name} is a track. "
        "Use an incline or a table."
    )


def _choose_pair_material(
    builder: ModelBuilder,
    roles: Mapping[ShapeCollider, ColliderRole],
    first: ShapeCollider,
    second: ShapeCollider,
) -> ContactMaterial | None:
    """Return the material of a pair, or None if it is exempt or if a contact along a surface covers it."""
    pair_roles = {roles.get(first), roles.get(second)}
    bodies = [builder.bodies[collider.body.name] for collider in (first, second) if collider.body]
    if ColliderRole.TRACK_BOUNDS in pair_roles:
        collider, track = (
            (second, first) if roles.get(first) is ColliderRole.TRACK_BOUNDS else (first, second)
        )
        if not any(body.is_solid and body is collider.body for body in bodies):
            return None
        message = f"{collider.name} reaches {track.name}, but {_describe_track_conflict(track.name)}"
        return ContactMaterial(error_message=message)
    if None not in pair_roles and (ColliderRole.STEP in pair_roles or any(body.is_solid for body in bodies)):
        return choose_solid_material(builder, first, second) if pair_roles <= _SOLID_ROLES else None
    if pair_roles & {ColliderRole.SOLID_OBSTACLE, ColliderRole.SLIDER}:
        return None
    for collider, obstacle in ((first, second), (second, first)):
        if obstacle.segment and obstacle in roles:
            is_body = roles.get(collider) in (ColliderRole.BODY, ColliderRole.PARTICLE)
            return (
                _choose_obstacle_material(builder, collider, obstacle, roles[obstacle]) if is_body else None
            )
    material = _choose_material(builder, first, second)
    if material is None or pair_roles == {None}:
        return material
    if len(bodies) == 1:
        collider, obstacle = (first, second) if first.body else (second, first)
        is_body = roles.get(collider) in (ColliderRole.BODY, ColliderRole.PARTICLE)
        return material if is_body and not obstacle.open_features else None
    is_strike = any(body.length and builder.parts[body.name].is_hinged for body in bodies) and any(
        body.name in builder.relations.strike_points for body in bodies
    )
    if is_strike != (ColliderRole.STRIKE_POINT in pair_roles):
        return None
    if not all(body.can_collide for body in bodies):
        return None if all(body.is_pinned for body in bodies) else material
    if not any(map(is_wide, bodies)):
        return material._replace(reports_mode_changes=False)
    return material._replace(has_only_sides=any(body.layout.top_surface for body in bodies))


def _choose_obstacle_material(
    builder: ModelBuilder, collider: ShapeCollider, obstacle: ShapeCollider, role: ColliderRole
) -> ContactMaterial | None:
    """Return the material of a body's `collider` against a part of a surface, or None if it is exempt."""
    body = builder.bodies[collider.name]
    if role is ColliderRole.ROD_OBSTACLE:
        return _choose_surface_material(body, obstacle) if body.length else None
    if not body.contact_tracker:
        return None
    if body.layout.is_suspended and not _has_stated_path(builder, body):
        if role is not ColliderRole.FACE or not _hangs_from_surface(builder, body, obstacle.name):
            return None
        return ContactMaterial(
            error_message=f"{body.name} swings into {obstacle.name}, at a time that depends on sizes "
            "which are chosen only for the picture. Give a shorter duration."
        )
    if role is ColliderRole.LOOP_EXTERIOR:
        return ContactMaterial(
            is_airborne_only=True,
            error_message=f"{body.name} reaches the outside of {obstacle.name}, where no contact is modeled. "
            "Change its position or its velocity, or give a shorter duration.",
        )
    if role is ColliderRole.CORNER:
        material = _choose_surface_material(body, obstacle)
        return material._replace(extends_surface=True, reports_mode_changes=False) if body.radius else None
    if obstacle.body:
        return choose_impact_material(builder, body, builder.bodies[obstacle.name], are_on_surfaces=True)
    if _is_under_target(builder, body, obstacle):
        assert obstacle.segment is not None
        left_x = obstacle.segment.origin.real
        return ContactMaterial(
            error_message=f"{body.name} hits the underside of {obstacle.name}, "
            f"which spans x = {left_x:.3g} m to {left_x + obstacle.segment.end_distance:.3g} m. "
            f"Change the position of {body.name}, "
            f"or give {obstacle.name} a restitution if that impact is intended."
        )
    return ContactMaterial(restitution=obstacle.restitution)


def _is_under_target(builder: ModelBuilder, body: BodySpec, obstacle: ShapeCollider) -> bool:
    """Return whether `body` is thrown from the floor under an empty table that has no `restitution`."""
    table, segment = builder.parts[obstacle.name], obstacle.segment
    assert segment is not None
    return (
        not (table.is_curved or table.is_sloped or table.is_field_set("restitution"))
        and not builder.get_bodies_on(table.name)
        and builder.parts[body.name].is_field_set("position")
        and bool(body.velocity.real)
        and body.position.imag <= body.radius
        and 0 < (body.position - segment.origin).real < segment.end_distance
    )


def _has_stated_path(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether the file gives the position of the suspended `body`, or that of a body tied to it."""
    names = {body.name}.union(
        *(
            connection.end_names
            for connection in builder.connections.values()
            if body.name in connection.end_names and connection.is_length_given
        )
    )
    return any(
        builder.parts[name].is_field_set(key)
        for name in names & builder.bodies.keys()
        for key in ("position", "x")
    )


def _hangs_from_surface(builder: ModelBuilder, body: BodySpec, surface_name: str) -> bool:
    """Return whether the rope of `body` goes over a pulley on the static table or incline `surface_name`."""
    pulley_names = set(builder.terrain.pulleys_by_surface.get(surface_name, ()))
    return any(
        body.name in connection.end_names and pulley_names.intersection(connection.pulley_names)
        for connection in builder.connections.values()
    )


def _choose_material(
    builder: ModelBuilder, first: ShapeCollider, second: ShapeCollider
) -> ContactMaterial | None:
    """Return the material of the contacts between `first` and `second`, or None if they are exempt."""
    names = frozenset((first.name, second.name))
    if names in builder.contact_materials:
        return builder.contact_materials[names]
    bodies = [builder.bodies[collider.body.name] for collider in (first, second) if collider.body]
    if len(bodies) == 2:
        return choose_impact_material(builder, bodies[0], bodies[1])
    return _choose_surface_material(bodies[0], second if first.body else first)


def _choose_surface_material(body: BodySpec, surface: ShapeCollider) -> ContactMaterial:
    must_roll = bool(body.rolling_radius) and not body.layout.is_suspended
    return make_support_material(body, surface, must_roll)
