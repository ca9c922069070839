"""Placement of a body that is `against` a slope or another body, or that lies on wheels, a rod or a ball."""

import math
from statistics import fmean

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.colliders import ShapeCollider, compute_polygon_distance
from mechanim_physics.multibody.tolerances import ARITHMETIC_TOLERANCE, EQUALITY_TOLERANCE
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.solids.outlines import (
    compute_world_vertices,
    make_body_collider,
    make_static_collider,
)
from mechanim_physics.unit_vectors import make_unit_vector

_MAX_ITERATIONS = 60
_END_MARGIN_FRACTION = 1e-8  # of a rod's length, so that a load at its very end starts in contact


def place_solid_bodies(builder: ModelBuilder) -> None:
    """Put each solid body in contact with its wheels or its obstacle, once those have their positions."""
    for body in builder.bodies.values():
        if not body.is_solid or body.layout.is_contact_placed:
            continue
        if is_on_wheel(builder, body):
            body.layout.is_contact_placed = _place_on_wheels(builder, body)
        elif (base := find_rotating_base(builder, body)) and not body.layout.is_placed:
            if base.layout.is_placed and (base.layout.is_contact_placed or not base.is_solid):
                _place_on_rotating_base(builder, body, base)
                place_solid_bodies(builder)
            continue
        elif obstacle := builder.bodies.get(body.obstacle_name):
            body.layout.is_contact_placed = _place_against_body(builder, body, obstacle)
        elif surface := builder.terrain.static_surfaces.get(body.obstacle_name):
            if not body.layout.is_placed:
                continue
            (segment,) = surface.segments
            direction = body.tangent * math.copysign(1, segment.heading)
            _slide_into_contact(builder, body, make_static_collider(segment), direction)
            body.layout.is_contact_placed = True
        else:
            body.layout.is_contact_placed = True  # a wall or a step is positioned by the body
        if body.layout.is_contact_placed:
            place_solid_bodies(builder)


def find_rotating_base(builder: ModelBuilder, body: BodySpec) -> BodySpec | None:
    """Return the wheel, ball or rod on which the solid `body` lies, or None."""
    base = builder.bodies.get(builder.parts[body.name].reference_part_name)
    return (
        base
        if base and body.is_solid and not body.parent_name and builder.parts[base.name].has_rotation
        else None
    )


def is_on_wheel(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether `body` lies on a wheel, or is a plank on a ball."""
    base = find_rotating_base(builder, body)
    is_plank = body.length or body.half_length > body.radius
    return bool(base and not base.length and (is_plank or builder.parts[base.name].is_turntable))


def _place_on_rotating_base(builder: ModelBuilder, body: BodySpec, base: BodySpec) -> None:
    """Put `body` on top of a rod, `at` from its first end, or on a ball, `at` clockwise from its top."""
    key, location = f"{body.name}.at", body.layout.surface_location
    if body.half_length > body.radius and not body.half_height:
        raise InputError.at(
            f"{body.name}.width", f"a block on {base.name} tilts with it. Give size, or remove this."
        )
    if builder.get_bodies_on(body.name) and not body.half_height:
        raise InputError.at(
            f"{body.name}.size", f"this is missing. {body.name} carries a body on {base.name}."
        )
    if location is None and base.length:
        location = builder.dimensions.choose_dimension(key, base.length / 2)
    if base.length:
        axis = make_unit_vector(base.angle)
        if location in ("top", "bottom") and abs(axis.imag) > EQUALITY_TOLERANCE:
            location = base.length * ((location == "top") == (axis.imag > 0))
        distance = base.length / 2 if location == "middle" else location
        if not (isinstance(distance, float) and 0 <= distance <= base.length * (1 + EQUALITY_TOLERANCE)):
            raise InputError.at(key, f"{location} is not on {base.name}, which is {base.length:.3g} m long.")
        if abs(axis.real) < EQUALITY_TOLERANCE:
            raise InputError.at(f"{body.name}.on", f"{base.name} is vertical. Use captive or fixed_to.")
        body.tangent = axis * math.copysign(1, axis.real)
        margin = _END_MARGIN_FRACTION * base.length
        point = (
            base.position + base.compute_lever_arm(min(max(distance, margin), base.length - margin)) * axis
        )
    else:
        if location == "bottom" or (
            isinstance(location, float) and abs(location) > math.pi / 2 * base.radius
        ):
            raise InputError.at(key, f"{location} is not on the upper half of {base.name}.")
        body.tangent = make_unit_vector(-location / base.radius if isinstance(location, float) else 0.0)
        point = base.position + 1j * body.tangent * base.radius
    if body.half_height:
        body.angle = math.atan2(body.tangent.imag, body.tangent.real)
    if body.layout.resize_callback:
        body.layout.resize_callback()
    if base.length:
        body.visual.normal_offset += base.visual.half_height + base.visual.normal_offset
    body.set_position(point + 1j * body.tangent * (body.radius + body.half_height))


def list_rollers(builder: ModelBuilder, body: BodySpec) -> list[BodySpec]:
    """Return the wheel that `body` is on, and each other wheel whose top is level with that wheel's."""
    first = builder.bodies[builder.parts[body.name].reference_part_name]
    return [
        other
        for other in builder.bodies.values()
        if other is not body
        and _is_same_roller_type(builder, first, other)
        and other.lane == first.lane
        and other.radius
        and abs(dot(1j * first.tangent, other.position - first.position) + other.radius - first.radius)
        <= EQUALITY_TOLERANCE * (first.radius + abs(first.position))
    ]


def _is_same_roller_type(builder: ModelBuilder, roller: BodySpec, other: BodySpec) -> bool:
    """Return whether `roller` and `other` are both wheels, or both balls with a radius."""
    if builder.parts[roller.name].is_turntable:
        return builder.parts[other.name].is_turntable
    return bool(other.radius) and builder.parts[other.name].has_rotation


def _place_on_wheels(builder: ModelBuilder, body: BodySpec) -> bool:
    wheel = builder.bodies[builder.parts[body.name].reference_part_name]
    if not wheel.radius:
        raise InputError.at(f"{wheel.name}.radius", f"this is missing. {body.name} lies on {wheel.name}.")
    if not all(
        other.layout.is_placed
        for other in builder.bodies.values()
        if other is not body and _is_same_roller_type(builder, wheel, other) and not other.is_solid
    ) or not (wheel.layout.is_placed):
        return False
    tangent = body.tangent = wheel.tangent
    if body.layout.resize_callback:
        body.layout.resize_callback()
    offsets = [dot(tangent, roller.position - wheel.position) for roller in list_rollers(builder, body)]
    if builder.parts[body.name].has_top_surface and not body.half_length:
        body.half_length = body.visual.half_width = (max(offsets) - min(offsets)) / 2 + max(
            builder.dimensions.compute_clearance(
                f"{body.name}.width", body.name, side * tangent, 2.5, wheel.name
            )
            for side in (-1, 1)
        )
        body.visual.half_height = body.visual.normal_offset = min(body.visual.half_height, wheel.radius / 3)
    half_length = body.length / 2 or body.half_length
    location = body.layout.surface_location
    if isinstance(location, float) and not 0 <= location <= 2 * half_length:
        raise InputError.at(
            f"{body.name}.at", f"{location:g} m is beyond the end of {body.name}, so it misses {wheel.name}."
        )
    if isinstance(location, float):
        offset = half_length - location
    else:
        offset = fmean((min(offsets), max(offsets))) if max(offsets) - min(offsets) < 2 * half_length else 0.0
    if body.length or body.half_height:
        body.angle = math.atan2(tangent.imag, tangent.real)
    if body.length:
        body.visual.normal_offset = body.visual.half_height
    body.set_position(
        wheel.position + tangent * complex(offset, wheel.radius + body.radius + body.half_height)
    )
    return True


def _place_against_body(builder: ModelBuilder, body: BodySpec, obstacle: BodySpec) -> bool:
    is_supported = bool(builder.parts[body.name].reference_part_name or builder.parts[body.name].is_hinged)
    if not (obstacle.layout.is_placed and (body.layout.is_placed or not is_supported)):
        return False
    if obstacle.is_solid and not obstacle.layout.is_contact_placed:
        return False
    collider = make_body_collider(builder, obstacle)
    direction = -body.tangent
    if not is_supported:
        body.tangent = obstacle.tangent
        direction = -body.tangent
        body.angle = obstacle.angle if body.half_height else body.angle
        heights = [dot(1j * body.tangent, vertex) for vertex in collider.vertices]
        face_height = max(heights) - min(heights) + 2 * obstacle.radius
        if 2 * (body.half_height + body.radius) >= face_height:
            raise InputError.at(
                f"{body.name}.against",
                f"{body.name} is too tall to be clear of the floor on the face of {obstacle.name}. "
                f'Give {obstacle.name} a larger size, or add on = "floor".',
            )
        body.visual.normal_offset = 0.0
        body.set_position(obstacle.position + 1j * body.tangent * (max(heights) + min(heights)) / 2)
        if not (body.half_height or body.radius or body.length):
            scale = min(1.0, 0.28 * face_height / body.visual.half_height)
            body.visual.half_height *= scale
            body.visual.half_width = body.half_length or scale * body.visual.half_width
            if body.visual.shape:
                body.visual.set_disc_radius(body.visual.half_height)
    elif body.length and math.cos(body.angle) > 0:  # the rod's second end leans to the right
        direction = body.tangent
    _slide_into_contact(builder, body, collider, direction)
    side = -dot(direction, body.tangent)
    if not body.length:
        obstacle_extent = max(side * dot(body.tangent, vertex) for vertex in collider.vertices)
        body.visual.tangent_offset = obstacle.visual.tangent_offset + side * (
            max(obstacle.visual.half_width - obstacle_extent - obstacle.radius, 0)
            * (not obstacle.visual.has_sloped_top)
            + body.visual.half_width
            - body.half_length
        )
    return True


def _slide_into_contact(
    builder: ModelBuilder, body: BodySpec, obstacle: ShapeCollider, direction: complex
) -> None:
    """Move `body` along the unit vector `direction` to where it first touches `obstacle`.

    The distance is convex in the displacement, so secant steps from outside never overshoot.
    """
    collider = make_body_collider(builder, body)
    vertices, obstacle_vertices = compute_world_vertices(collider), compute_world_vertices(obstacle)

    def compute_gap(shift: float) -> float:
        moved = [vertex + shift * direction for vertex in vertices]
        return compute_polygon_distance(moved, obstacle_vertices) - collider.radius - obstacle.radius

    size = collider.bounding_radius + obstacle.bounding_radius
    shift = dot(direction, obstacle_vertices[0] - body.position) - 3 * size
    previous_shift = shift - size
    previous_gap, gap = compute_gap(previous_shift), compute_gap(shift)
    for _ in range(_MAX_ITERATIONS):
        if gap <= ARITHMETIC_TOLERANCE * size or gap >= previous_gap:
            break
        previous_shift, shift = shift, shift + gap * (shift - previous_shift) / (previous_gap - gap)
        previous_gap, gap = gap, compute_gap(shift)
    if abs(gap) > EQUALITY_TOLERANCE * size:
        raise InputError.at(
            f"{body.name}.against",
            f"{body.name} cannot reach {obstacle.name} along its surface. Check their sizes.",
        )
    body.set_position(body.position + shift * direction)
