"""The bodies that rest on the floor although the file gives them no `on`."""

from collections.abc import Mapping

from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.implied_keys.placement_queries import (
    find_level_names,
    get_optional_value,
    has_friction,
    has_level_force,
    has_thrust,
    has_uniform_gravity,
    is_driven,
    is_hand_rope,
    is_level,
    is_level_link,
    is_unplaced,
    list_links,
)


def find_floor_supported_names(
    parts: Mapping[str, Part], environment: Environment, is_restitution_set: bool
) -> set[str]:
    """Return the names of unplaced bodies that need a floor for friction, a spring, a push or an impact."""
    if not has_uniform_gravity(parts, environment):
        return set()
    unplaced_names = {name for name, part in parts.items() if is_unplaced(part, parts)}
    base_names = {name for name in unplaced_names if _is_base(parts[name], unplaced_names, parts)}
    return base_names | _find_row_names(parts, is_restitution_set)


def _find_row_names(parts: Mapping[str, Part], is_restitution_set: bool) -> set[str]:
    """Return the names of the bodies that stand on the floor and have only level links."""
    names = find_level_names(parts)
    if any(_is_rough_floor(part) for part in parts.values()):
        return names
    if _is_dropped_with_drag(names, parts):
        return set()
    supported_names = {
        name for name in names if _needs_floor(parts[name], parts) or _is_moved_level(parts[name], parts)
    }
    links = [part for part in parts.values() if names.intersection(part.linked_names)]
    for _ in links:
        for link in links:
            if supported_names.intersection(link.linked_names):
                supported_names |= names.intersection(link.linked_names)
    if all(parts[name].has_top_surface for name in names):
        is_collision = is_restitution_set and len(names) > 1
        return names if supported_names or is_collision else set()
    if any(has_friction(parts[name]) for name in names) and all(
        parts[name].has_initial_velocity for name in names - supported_names
    ):
        return names
    return names if supported_names == names else set()  # a loose ball may be a projectile


def _is_base(body: Part, unplaced_names: set[str], parts: Mapping[str, Part]) -> bool:
    """Return whether `body` needs the floor although its links may not be level.

    It is a roller, or has a friction value and a load or a hand's rope, or carries a pulley, a pendulum or
    a body on a vertical spring.
    """
    links = list_links(body, parts)
    if body.is_turntable and not links and any(_is_roller(part, parts) for part in parts.values()):
        return True
    if has_friction(body) and links and all(is_hand_rope(link, parts) for link in links):
        return True
    if not body.has_top_surface:
        return False
    loads = [part for part in parts.values() if part.is_body and get_optional_value(part, "on") == body.name]
    if any(load.is_auxiliary for load in loads) or (loads and has_friction(body)):
        return True
    carried_links = [link for link in links if _get_base_name(link, parts) == body.name]
    carried_names = {name for link in carried_links for name in link.linked_names}
    return (
        bool(carried_links)
        and carried_names <= unplaced_names
        and all(
            link in carried_links or is_level_link(link, unplaced_names, parts)
            for link in parts.values()
            if carried_names.intersection(link.linked_names)
        )
    )


def _is_roller(part: Part, parts: Mapping[str, Part]) -> bool:
    return (
        part.is_turntable
        and not part.is_hinged
        and any(load.is_body and get_optional_value(load, "on") == part.name for load in parts.values())
    )


def _get_base_name(link: Part, parts: Mapping[str, Part]) -> str:
    """Return the end of `link` that bears the other: a pendulum's pivot or a spring's lower end, or ""."""
    if not link.get_connection(parts):
        return ""
    if get_optional_value(link, "swing") is not None:
        return next((name for name in link.linked_names if name in parts and parts[name].has_top_surface), "")
    direction = get_optional_value(link, "direction")
    if "tension" in link.signal_units or not isinstance(direction, float) or direction % 180 != 90:
        return ""
    return link.linked_names[direction % 360 != 90]


def _is_rough_floor(part: Part) -> bool:
    """Return whether `part` is a floor with a friction value, and no restitution for a dropped body."""
    return (
        part.anchor_type is AnchorType.GROUND
        and get_optional_value(part, "friction") is not None
        and not get_optional_value(part, "restitution")
    )


def _is_dropped_with_drag(names: set[str], parts: Mapping[str, Part]) -> bool:
    """Return whether drag acts on the bodies `names`, and only gravity can set them in motion."""
    return any(
        part.depends_on_flow and names.intersection(part.target_names) for part in parts.values()
    ) and not any(
        part.has_initial_velocity
        or part.applied_force
        or part.applies_torque
        or part.is_explosive
        or part.flow_velocity
        or has_friction(part)
        or has_thrust(part)
        or is_driven(part)
        or get_optional_value(part, "stretch")
        for part in parts.values()
    )


def _needs_floor(body: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether `body` has a friction value, a connector, or a rough or moving load or projectile."""
    return has_friction(body) or any(
        (body.name in part.linked_names and part.get_connection(parts))
        or (body.has_top_surface and part.reference_part_name == body.name and _implies_floor(part))
        for part in parts.values()
    )


def _implies_floor(load: Part) -> bool:
    """Return whether `load`, which is on, fixed to or aimed at a block, implies a floor under that block."""
    if load.aim_target_name:
        return load.has_initial_velocity
    return (
        load.is_walker
        or load.has_initial_velocity
        or is_driven(load)
        or get_optional_value(load, "friction") is not None
    )


def _is_moved_level(body: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether `body` is a block or a wheel that is pushed, or coasts with drag, blocks or a wall."""
    if not (body.has_top_surface or body.is_turntable):
        return False
    return (
        (has_thrust(body) and body.is_field_set("direction"))
        or has_level_force(body, parts)
        or any(part.is_explosive and body.name in part.linked_names for part in parts.values())
        or (
            body.has_initial_velocity
            and any(
                (part.depends_on_flow and body.name in part.target_names)
                or (part.anchor_type is AnchorType.SIDE and not part.is_field_set("gap"))
                or (part is not body and part.has_top_surface and part.is_body and part.has_horizontal_path)
                for part in parts.values()
            )
            and all(is_level(part) or is_driven(part) for part in parts.values() if part.is_body)
        )
    )
