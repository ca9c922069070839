"""The ambiguity of bodies that nothing supports, although the file does not say that they fall."""

from collections.abc import Mapping
from typing import NamedTuple

from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.implied_keys.placement_queries import (
    find_level_names,
    get_optional_value,
    has_level_force,
    has_thrust,
    has_uniform_gravity,
    is_driven,
    is_level,
    list_links,
)


class FreeFall(NamedTuple):
    """Unsupported bodies that fall by default, with the reading in which they do not."""

    ambiguity: Ambiguity
    floor_names: list[str]  # of the bodies on the floor in that reading; if empty, it has no gravity instead


def find_free_fall(parts: Mapping[str, Part], environment: Environment) -> FreeFall | None:
    """Return None unless the file's bodies have no support, and do more than drop.

    One ball with a velocity and no radius is a projectile.
    """
    bodies = {name: part for name, part in parts.items() if part.is_body and not part.is_auxiliary}
    roots = [
        body
        for body in bodies.values()
        if not bodies.keys() & {body.reference_part_name, body.frame_name}
        and not (body.has_horizontal_path and is_driven(body))
    ]
    level_names = find_level_names(parts)
    if not (has_uniform_gravity(parts, environment) and roots):
        return None
    if not all(body.name in level_names or _is_loose(body, parts) for body in roots):
        vehicles = [
            body
            for body in roots
            if body.name in level_names and body.has_top_surface and body.has_initial_velocity
        ]
        return FreeFall(_describe_fall(vehicles[0]), [body.name for body in vehicles]) if vehicles else None
    is_disturbed = any(_is_disturbed(body, parts) for body in bodies.values())
    has_velocity = any(body.has_initial_velocity for body in bodies.values())
    if is_disturbed or (has_velocity and len(bodies) > 1):
        floor_names = []
    elif any(body.name not in level_names for body in roots):
        return None
    elif any(get_optional_value(body, "on") for body in bodies.values()) or (
        has_velocity
        and (roots[0].has_top_surface or get_optional_value(roots[0], "radius") or roots[0].is_turntable)
    ):
        floor_names = [body.name for body in roots]
    else:
        return None
    return FreeFall(_describe_fall(roots[0]), floor_names)


def _describe_fall(body: Part) -> Ambiguity:
    name = body.name
    launch = ', or direction = "up" if it rises' if has_thrust(body) else ""
    axle = ", or a hinge if it turns on an axle" if body.has_rotation else ""
    return Ambiguity(
        f"{name}.on",
        f"{name} is on no surface, so it falls.",
        f"Give {name} a height if it falls{launch}{axle}. "
        'If not, give each body on = "floor", or set seen_from_above = true or gravity = 0.',
    )


def _is_loose(body: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether nothing holds `body`, and it is a rod, in a current, or positioned on the x axis."""
    if body.reference_part_name or list_links(body, parts) or body.is_hinged:
        return False
    if position := get_optional_value(body, "position"):
        velocity = get_optional_value(body, "velocity") or (0, 0)
        return body.has_horizontal_path and not (
            position[1] or velocity[1] or any(part.is_surface for part in parts.values())
        )
    return (body.has_length and is_level(body)) or (
        _is_in_current(body, parts) and not body.is_field_set("height")
    )


def _is_in_current(body: Part, parts: Mapping[str, Part]) -> bool:
    return body.frame_name in parts and parts[body.frame_name].flow_velocity is not None


def _is_disturbed(body: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether `body` has a motion or a load that is not along a vertical line."""
    return (
        has_level_force(body, parts)
        or has_thrust(body)
        or body.is_walker
        or _is_in_current(body, parts)
        or any(link.is_explosive for link in list_links(body, parts))
        or (body.has_initial_spin and not body.has_initial_velocity)
        or any(
            body.name in part.target_names
            and (part.applies_torque or (part.applied_force and part.applied_force.is_off_center))
            for part in parts.values()
        )
    )
