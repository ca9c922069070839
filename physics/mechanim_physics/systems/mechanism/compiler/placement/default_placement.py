"""Default initial positions for the bodies that no part places."""

import cmath
import math

from mechanim_physics.errors import InputError
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.surface_placement import (
    compute_center_distance,
    set_adjacent_display_offset,
)


def place_next_free_body(builder: ModelBuilder) -> bool:
    """Give one unplaced body that is on no surface a position. Return False if there is no such body."""
    unplaced_bodies = [body for body in builder.get_bodies_on("") if not body.layout.is_placed]
    candidates = [
        body for body in unplaced_bodies if body.name not in builder.relations.dependent_bodies
    ] or unplaced_bodies
    if not candidates:
        return False
    body = min(
        candidates, key=lambda other: (other.layout.height is None, other.is_pulley, not other.is_pinned)
    )
    pendulum_offset = builder.relations.pendulum_offsets.get(body.name)
    height = builder.compute_display_height(body.name) - body.visual.normal_offset
    placed_bodies = [
        other for other in builder.bodies.values() if other.layout.is_placed and other.lane == body.lane
    ]
    if builder.parts[body.name].is_gravity_source and all(other.position for other in placed_bodies):
        body.set_position(0j)  # explicit positions are relative to this origin
    elif (
        pendulum_offset is not None
        and builder.dimensions.is_event_missing("impact")
        and body.layout.gap is None
    ):
        body.set_position(
            complex(_compute_equilibrium_x(builder, body, placed_bodies) + pendulum_offset.real, height)
        )
    elif builder.dimensions.is_event_missing("impact") and _should_collide_in_flight(builder, body):
        body.layout.meeting_time = meeting_time = _choose_time_to_impact(builder)
        body.set_position(1j * height - body.velocity * meeting_time + _compute_impact_offset(builder, body))
    elif placed_bodies and not (body.is_prescribed and all(other.is_prescribed for other in placed_bodies)):
        previous = max(
            placed_bodies,
            key=lambda other: (other.position.real + other.half_length, other.layout.order_index),
        )
        _check_contact_direction(builder, previous, body)
        distance = compute_center_distance(builder, previous, body, 1 + 0j)
        is_touching = builder.relations.has_free_row and distance == previous.half_length + body.half_length
        if body.layout.gap is None and not is_touching:
            distance += previous.visual.half_width + body.visual.half_width
        body.set_position(complex(previous.position.real + distance, height))
    elif placed_bodies and body.layout.gap is not None:
        body.set_position(complex(placed_bodies[-1].position.real + body.layout.consume_gap(), height))
    else:
        body.set_position(
            complex(
                body.layout.default_position.real
                + (body.layout.surface_location if isinstance(body.layout.surface_location, float) else 0.0),
                height,
            )
        )
    return True


def _check_contact_direction(builder: ModelBuilder, previous: BodySpec, body: BodySpec) -> None:
    """Raise InputError if `gap` puts side by side two bodies that should interact, but move vertically."""
    is_weightless = not builder.environment.in_plane_gravity
    directions = {  # deg, by body
        member: [force.direction for force in builder.applied_forces if force.body_name == member.name]
        + ([builder.parts[member.name].get_value("direction")] if member.is_prescribed else [])
        + [math.degrees(cmath.phase(member.velocity))] * (is_weightless and bool(member.velocity))
        for member in (previous, body)
    }
    are_vertical = [
        isinstance(direction, float) and direction % 180 == 90
        for direction in (*directions[previous], *directions[body])
    ]
    gap = body.layout.gap
    has_idle_target = gap is not None and is_weightless and not all(directions.values())
    if (gap == 0 or has_idle_target) and are_vertical and all(are_vertical):
        raise InputError.at(
            f"{body.name}.gap",
            f"{gap:g} m puts {body.name} beside {previous.name}, so neither acts on the other vertically. "
            f'Replace it with on = "{previous.name}" or with a position each, or use a level direction.',
        )


def _compute_equilibrium_x(builder: ModelBuilder, body: BodySpec, placed_bodies: list[BodySpec]) -> float:
    """Return the equilibrium x in m of a pendulum that must collide.

    It hangs beside the previous pendulum, or else touches the first of `placed_bodies`.
    """
    pendulums = [
        other
        for other in placed_bodies
        if other.name in builder.relations.pendulum_offsets and not other.surface_name
    ]
    if pendulums:
        previous = pendulums[-1]
        set_adjacent_display_offset(previous, body)
        return (
            previous.position.real
            - builder.relations.pendulum_offsets[previous.name].real
            + previous.half_length
            + body.half_length
        )
    if not placed_bodies:
        return 0.0
    target = placed_bodies[0]
    side = 1 if builder.relations.pendulum_offsets[body.name].real > 0 else -1
    body.visual.tangent_offset = target.visual.tangent_offset + side * sum(
        other.visual.half_width - other.half_length for other in (target, body)
    )
    return target.position.real + side * (target.half_length + body.half_length)


def _list_free_bodies(builder: ModelBuilder) -> list[BodySpec]:
    return [body for body in builder.bodies.values() if body.can_collide and not body.surface_name]


def _should_collide_in_flight(builder: ModelBuilder, body: BodySpec) -> bool:
    free_bodies = _list_free_bodies(builder)
    is_unplaced = all(
        other.layout.gap is None
        and other.layout.height is None
        and other.name not in builder.relations.pendulum_offsets
        for other in free_bodies
    )
    return is_unplaced and body in free_bodies and len({other.velocity for other in free_bodies}) > 1


def _choose_time_to_impact(builder: ModelBuilder) -> float:
    free_bodies = _list_free_bodies(builder)
    max_relative_speed = max(abs(body.velocity - free_bodies[0].velocity) for body in free_bodies)
    distance = 2 * builder.dimensions.length_scale + 8 * max(body.half_length for body in free_bodies)
    return builder.dimensions.choose_dimension(
        f"{free_bodies[1].name}.position", distance / max_relative_speed
    )


def _compute_impact_offset(builder: ModelBuilder, body: BodySpec) -> complex:
    """Return the position of `body` relative to the first free body at their head-on impact, in m."""
    first = _list_free_bodies(builder)[0]
    closing_velocity = first.velocity - body.velocity
    return (
        closing_velocity / abs(closing_velocity) * (first.half_length + body.half_length)
        if closing_velocity
        else 0j
    )
