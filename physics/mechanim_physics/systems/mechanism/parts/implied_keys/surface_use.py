"""The omitted `on` and `direction` without which a declared surface or a tow rope would not act."""

from collections.abc import Mapping
from itertools import pairwise

from mechanim_physics.errors import InputError
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.implied_keys.placement_queries import (
    get_optional_value,
    has_friction,
    has_thrust,
    has_uniform_gravity,
    is_driven,
    is_hand_rope,
    is_level,
    is_unplaced,
    list_links,
)

_DIRECTIONS_BY_LOCATION = {"bottom": "uphill", "top": "downhill"}


def find_implied_surfaces(parts: Mapping[str, Part], environment: Environment) -> dict[str, str]:
    """Return the `on` of each body that is towed or struck, or alone with a table, incline or track.

    Raise InputError if several bodies could be on such a surface, and none is placed.
    """
    if not has_uniform_gravity(parts, environment):
        return {}
    if towed_names := _find_towed_names(parts):
        return dict.fromkeys(towed_names, "floor")
    if shared_surfaces := _find_shared_surfaces(parts):
        return shared_surfaces
    surfaces = [
        part
        for part in parts.values()
        if part.is_surface and part.anchor_type not in (AnchorType.SIDE, AnchorType.OVERHEAD)
    ]
    bodies = [part for part in parts.values() if part.is_body and not (part.is_auxiliary or part.is_surface)]
    roots = [body for body in bodies if body.reference_part_name not in {other.name for other in bodies}]
    if len(surfaces) != 1 or not roots:
        return {}
    (surface,) = surfaces
    if len(roots) == 1 and _starts_along(roots[0], surface):
        return {roots[0].name: surface.name}
    if not all(_is_unplaced_at_rest(body, parts) for body in roots):
        return {}
    if surface.is_unique or surface.is_obstacle:
        return {}
    if len(roots) > 1:
        raise InputError.at(
            surface.name, f'no body is on {surface.name}. Give on = "{surface.name}" to each body that is.'
        )
    return {roots[0].name: surface.name}


def find_implied_directions(parts: Mapping[str, Part], environment: Environment) -> dict[str, str | float]:
    """Return the `direction` of a rocket with a `height`, and of a launch or a hand's rope on a slope."""
    directions: dict[str, str | float] = {}
    for name, part in parts.items():
        if is_hand_rope(part, parts) and not (part.is_field_set("direction") or part.is_field_set("swing")):
            for end, direction in zip(part.linked_names, ("uphill", "downhill"), strict=True):
                if end in parts and (slope := parts.get(parts[end].reference_part_name)) and slope.is_sloped:
                    directions[name] = direction
        if not part.is_body or part.is_field_set("direction") or part.is_field_set("velocity"):
            continue
        surface, speed = parts.get(part.reference_part_name), get_optional_value(part, "speed")
        location = get_optional_value(part, "at")
        if has_thrust(part) and part.is_field_set("height") and not speed and environment.in_plane_gravity:
            directions[name] = 90.0
        elif (
            surface
            and surface.is_sloped
            and isinstance(speed, float)
            and speed > 0
            and isinstance(location, str)
            and location in _DIRECTIONS_BY_LOCATION
        ):
            directions[name] = _DIRECTIONS_BY_LOCATION[location]
    return directions


def _starts_along(body: Part, surface: Part) -> bool:
    """Return whether the unplaced `body` has a velocity that only fits a start on `surface`."""
    if body.reference_part_name or any(map(body.is_field_set, ("height", "position"))):
        return False
    if surface.is_sloped:
        return get_optional_value(body, "direction") in _DIRECTIONS_BY_LOCATION.values()
    is_raised = surface.is_curved or (surface.anchor_type is None and not surface.is_obstacle)
    return is_raised and not surface.is_body and body.has_initial_velocity and is_level(body)


def _is_unplaced_at_rest(body: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether no key places `body`, and no velocity, launcher or pendulum can take it to a surface."""
    return (
        is_level(body)
        and not (body.reference_part_name or body.has_initial_velocity or body.has_length)
        and all(
            is_level(link) and not link.is_explosive and not get_optional_value(link, "stretch")
            for link in list_links(body, parts)
        )
    )


def _find_shared_surfaces(parts: Mapping[str, Part]) -> dict[str, str]:
    """Return the surface of each unplaced block that follows, or waits for, a body on that surface."""
    surface_names = {
        name: surface_name
        for name, part in parts.items()
        if part.is_body
        and not part.is_auxiliary
        and (surface_name := get_optional_value(part, "on"))
        and (parts[surface_name].is_surface if surface_name in parts else surface_name == "floor")
    }
    for name, part in parts.items():
        is_hauled = any(is_hand_rope(link, parts) for link in list_links(part, parts))
        if (
            _is_unplaced_block(part)
            and has_friction(part)
            and part.has_horizontal_path
            and (is_hauled or is_driven(part))
        ):
            surface_names[name] = "floor"
    for pair in pairwise(part for part in parts.values() if part.is_body and not part.is_auxiliary):
        if (
            pair[1].is_field_set("gap")
            and sum(map(is_driven, pair)) == 1
            and all(_is_unplaced_block(body) and body.has_horizontal_path for body in pair)
        ):
            surface_names |= {body.name: "floor" for body in pair}
    for _ in parts:
        for name, part in parts.items():
            if name not in surface_names and part.has_top_surface and is_unplaced(part, parts):
                leader_names = _list_leader_names(part, parts)
                if (
                    len(candidates := {surface_names[key] for key in leader_names if key in surface_names})
                    == 1
                ):
                    surface_names[name] = candidates.pop()
    return {name: surface for name, surface in surface_names.items() if not parts[name].reference_part_name}


def _list_leader_names(block: Part, parts: Mapping[str, Part]) -> list[str]:
    """Return the names of the bodies that tow `block` by a plain rope, precede its `gap` or can strike it."""
    bodies = [part for part in parts.values() if part.is_body and not part.is_auxiliary]
    links = list_links(block, parts)
    if links:
        connections = [link.get_connection(parts) for link in links]
        if not all(
            connection
            and not connection.pulley_names
            and AnchorType.OVERHEAD not in connection.anchor_types
            and is_level(link)
            and "tension" in link.signal_units
            and not link.is_field_set("length")
            for link, connection in zip(links, connections, strict=True)
        ):
            return []
        return [
            name
            for link in links
            for name in link.linked_names
            if name in parts and parts[name].has_horizontal_path
        ]
    if block.is_field_set("gap"):
        return [previous.name for previous, body in pairwise(bodies) if body is block]
    return [] if block.has_initial_velocity else [body.name for body in bodies if body.has_initial_velocity]


def _find_towed_names(parts: Mapping[str, Part]) -> set[str]:
    """Return each unplaced block with a level prescribed motion, and the blocks in a row behind it."""
    names = {
        name
        for name, part in parts.items()
        if part.is_body and is_driven(part) and part.has_horizontal_path and _is_unplaced_block(part)
    }
    vehicle_names = set(names)
    towed_names: set[str] = set()
    while (
        new_names := {
            name
            for link in parts.values()
            if names.intersection(link.linked_names) and _is_tow_link(link, vehicle_names, parts)
            for name in link.linked_names
        }
        - towed_names
    ):
        towed_names |= new_names
        names |= new_names
    return towed_names


def _is_unplaced_block(part: Part) -> bool:
    return (
        part.has_top_surface
        and not (part.is_surface or part.reference_part_name)
        and not any(map(part.is_field_set, ("height", "position")))
    )


def _is_tow_link(link: Part, vehicle_names: set[str], parts: Mapping[str, Part]) -> bool:
    """Return whether `link` joins two unplaced blocks, and is not a pendulum's rope with a `length`."""
    connection = link.get_connection(parts)
    if not connection or connection.pulley_names or any(connection.anchor_types) or not is_level(link):
        return False
    ends = [parts[name] for name in connection.end_names]
    return all(_is_unplaced_block(end) and (end.name in vehicle_names or is_level(end)) for end in ends) and (
        any(map(has_friction, ends)) or ("tension" in link.signal_units and not link.is_field_set("length"))
    )
