"""The body at which a loose ball is aimed although the file gives it no `aimed_at`."""

from collections.abc import Mapping

from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.environment import Environment
from mechanim_physics.systems.mechanism.parts.implied_keys.placement_queries import (
    find_level_names,
    has_friction,
    has_uniform_gravity,
    list_links,
)


def find_implied_targets(
    parts: Mapping[str, Part], environment: Environment, is_restitution_set: bool
) -> dict[str, str]:
    """Map the name of a ball in level flight to the only other body, if that is a tied block at rest."""
    bodies = [part for part in parts.values() if part.is_body and not part.is_auxiliary]
    if (
        not (is_restitution_set and has_uniform_gravity(parts, environment))
        or not len(bodies) == len(find_level_names(parts)) == 2
        or any(part.anchor_type is AnchorType.GROUND for part in parts.values())
    ):
        return {}
    return {
        ball.name: block.name
        for ball, block in (bodies, bodies[::-1])
        if ball.has_initial_velocity
        and not (ball.has_top_surface or ball.is_turntable or has_friction(ball))
        and not any(ball.name in part.target_names for part in parts.values())
        and block.has_top_surface
        and list_links(block, parts)
        and not block.has_initial_velocity
    }
