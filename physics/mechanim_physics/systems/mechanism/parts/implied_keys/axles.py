"""The wheels that turn on a fixed axle although the file gives them no `hinge`."""

from collections.abc import Mapping

from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.implied_keys.placement_queries import (
    get_optional_value,
    has_friction,
    has_uniform_gravity,
    is_driven,
    is_level,
    is_unplaced,
    list_links,
)


def find_axle_names(parts: Mapping[str, Part], environment: Environment) -> set[str]:
    """Return the names of unplaced wheels that only a torque or a hanging load turns."""
    if not has_uniform_gravity(parts, environment) or any(part.is_surface for part in parts.values()):
        return set()
    return {
        name
        for name, part in parts.items()
        if part.is_turntable and is_unplaced(part, parts) and _is_only_turned(part, parts)
    }


def _is_passive(body: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether `body` has no friction value, initial velocity, applied force or load."""
    return not (
        has_friction(body)
        or body.has_initial_velocity
        or any(
            (part.applied_force and body.name in part.target_names)
            or (get_optional_value(part, "on") == body.name and part.is_body)
            for part in parts.values()
        )
    )


def _is_only_turned(wheel: Part, parts: Mapping[str, Part]) -> bool:
    links = list_links(wheel, parts)
    has_torque = any(part.applies_torque and wheel.name in part.target_names for part in parts.values())
    return (
        _is_passive(wheel, parts)
        and bool(links or has_torque)
        and all(_has_hanging_load(link, wheel, parts) for link in links)
    )


def _has_hanging_load(link: Part, wheel: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether `link` is a straight rope from `wheel` to a block that nothing else supports."""
    if "tension" not in link.signal_units or not is_level(link) or get_optional_value(link, "over"):
        return False
    load = next((parts.get(name) for name in link.linked_names if name != wheel.name), None)
    return bool(
        load
        and load.has_top_surface
        and not (load.reference_part_name or is_driven(load))
        and _is_passive(load, parts)
        and len(list_links(load, parts)) == 1
    )
