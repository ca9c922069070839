"""The ambiguity of a driven carrier that is on no surface and has no direction."""

from collections.abc import Mapping

from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.implied_keys.placement_queries import (
    get_optional_value,
    has_uniform_gravity,
    list_links,
)


def find_possible_lifts(parts: Mapping[str, Part], environment: Environment) -> dict[str, Ambiguity]:
    """Return, by name, each carrier with a load, whose keys suit a lift as well as a vehicle."""
    return {
        name: Ambiguity(
            f"{name}.direction",
            f"The direction of {name} is to the right.",
            f'Give {name} direction = "up" or "down" if it is a lift, '
            'or direction = "right" if it is a vehicle.',
        )
        for name, part in parts.items()
        if has_uniform_gravity(parts, environment) and _is_possible_lift(part, parts)
    }


def _is_possible_lift(carrier: Part, parts: Mapping[str, Part]) -> bool:
    return (
        bool(carrier.has_top_surface and not carrier.is_surface and not get_optional_value(carrier, "on"))
        and any(get_optional_value(carrier, key) for key in ("acceleration", "stages"))
        and not any(map(carrier.is_field_set, ("direction", "velocity", "relative_to")))
        and (_has_only_smooth_loads(carrier, parts) or _has_hanging_load(carrier, parts))
    )


def _has_only_smooth_loads(carrier: Part, parts: Mapping[str, Part]) -> bool:
    loads = [
        part for part in parts.values() if part.is_body and get_optional_value(part, "on") == carrier.name
    ]
    return (
        bool(loads)
        and not any(
            part.is_field_set(key)
            for part in (carrier, *loads)
            for key in ("friction", "static_friction", "against", "relative_to")
        )
        and not any(load.has_rotation or list_links(load, parts) for load in loads)
    )


def _has_hanging_load(carrier: Part, parts: Mapping[str, Part]) -> bool:
    """Return whether a body hangs from `carrier` on a connector that has none of a pendulum's keys."""
    return any(
        link.get_connection(parts)
        and not any(map(link.is_field_set, ("length", "swing", "direction", "over")))
        and all(
            name in parts and parts[name].is_body and not parts[name].reference_part_name
            for name in link.linked_names
        )
        for link in list_links(carrier, parts)
    )
