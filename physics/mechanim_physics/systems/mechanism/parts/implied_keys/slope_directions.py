"""The ambiguity of "up" and "down" on a slope, where they may be along the slope or vertical."""

from collections.abc import Mapping

from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.field_types import VerticalKeyword
from mechanim_physics.systems.mechanism.parts.implied_keys.placement_queries import get_optional_value


def find_slope_directions(parts: Mapping[str, Part]) -> dict[str, tuple[str, Ambiguity]]:
    """Return, by name, the direction along the slope of each part that has such a keyword."""
    directions = {}
    for name, part in parts.items():
        angle = get_optional_value(part, "direction")
        body_names = [part.applied_force.body_name] if part.applied_force else [name, *part.linked_names]
        if isinstance(angle, VerticalKeyword) and any(_is_on_slope(body, parts) for body in body_names):
            direction = "uphill" if angle > 0 else "downhill"
            directions[name] = (
                direction,
                Ambiguity(
                    f"{name}.direction",
                    f"The direction of {name} is {direction}, along the slope.",
                    f'Give {name} direction = "{direction}" if that is along the slope, '
                    f"or direction = {angle:g} if it is vertical.",
                    is_omitted=False,
                ),
            )
    return directions


def _is_on_slope(name: str, parts: Mapping[str, Part]) -> bool:
    surface = parts.get(str(get_optional_value(parts[name], "on"))) if name in parts else None
    return bool(surface and surface.is_sloped and parts[name].is_body)
