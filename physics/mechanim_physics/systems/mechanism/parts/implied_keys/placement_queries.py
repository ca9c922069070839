"""Queries on the keys that place, lift or move a body, before any layout exists."""

from collections.abc import Mapping
from typing import Any

from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.base import get_anchor_type

# Keys that hold a body, a connector or a coupling off the floor.
_ELEVATION_KEYS = (
    *("height", "position", "hinge", "against", "x", "y", "circle", "path", "acceleration", "stages"),
    *("relative_to", "swing", "velocities"),
)


def get_optional_value(part: Part, key: str) -> Any:
    return vars(part).get(key)


def has_uniform_gravity(parts: Mapping[str, Part], environment: Environment) -> bool:
    return bool(environment.in_plane_gravity) and not any(part.is_gravity_source for part in parts.values())


def find_level_names(parts: Mapping[str, Part]) -> set[str]:
    """Return the names of the unplaced bodies that no link holds off the floor."""
    names = {name for name, part in parts.items() if is_unplaced(part, parts)}
    while elevated_names := {
        name
        for link in parts.values()
        if not is_level_link(link, names, parts)
        for name in names.intersection(link.linked_names)
    }:
        names -= elevated_names
    return names


def is_level(part: Part) -> bool:
    """Return whether no key of `part` sets a height, or a direction other than left or right."""
    return (
        all(get_optional_value(part, key) in (None, "", ()) for key in _ELEVATION_KEYS)
        and get_optional_value(part, "direction") in (None, 0.0, 180.0)
        and not (get_optional_value(part, "velocity") or (0, 0))[1]
    )


def is_unplaced(part: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether `part` is a compact body that nothing places, lifts or carries."""
    is_lifted = any(
        get_optional_value(other, "carries") == part.name
        or ((force := other.applied_force) and force.body_name == part.name and force.direction == 90)
        for other in parts.values()
    )
    return (
        part.is_body
        and "on" in part.get_fields()
        and not (part.is_auxiliary or part.has_length or part.reference_part_name or is_lifted)
        and is_level(part)
    )


def is_level_link(link: Part, body_names: set[str], parts: Mapping[str, Part]) -> bool:
    """Return whether `link` joins only bodies of `body_names`, their loads and walls, on a level line."""
    return (
        is_level(link)
        and not get_optional_value(link, "over")
        and all(
            name in body_names
            or get_anchor_type(parts, name) is AnchorType.SIDE
            or (name in parts and get_optional_value(parts[name], "on") in body_names)
            for name in link.linked_names
        )
    )


def has_friction(body: Part) -> bool:
    return bool(get_optional_value(body, "static_friction"))


def has_thrust(body: Part) -> bool:
    return "exhaust_speed" in body.get_fields()


def is_driven(body: Part) -> bool:
    return any(get_optional_value(body, key) not in (None, ()) for key in ("acceleration", "stages", "x"))


def has_level_force(body: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether a force that is not vertical acts on `body`. With no `direction`, a force is level."""
    return any(
        (force := part.applied_force)
        and force.body_name == body.name
        and (
            force.direction % 180 != 90
            if force.direction is not None
            else not part.is_field_set("components")
        )
        for part in parts.values()
    )


def list_links(body: Part, parts: Mapping[str, Part]) -> list[Part]:
    return [part for part in parts.values() if body.name in part.linked_names]


def is_hand_rope(link: Part, parts: Mapping[str, Part]) -> bool:
    connection = link.get_connection(parts)
    return bool(connection and AnchorType.HAND in connection.anchor_types and not connection.pulley_names)
