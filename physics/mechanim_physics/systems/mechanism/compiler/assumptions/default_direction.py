"""The direction of the speeds and forces for which a file gives none."""

from mechanim_physics.systems.mechanism.assumption_log import describe_side
from mechanim_physics.systems.mechanism.capabilities import AnchorType, Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder

_DEFAULT_DIRECTION_KEY = "direction"


def select_default_direction(builder: ModelBuilder) -> None:
    """Offer left as the default direction, if the file fixes a side but has no direction, sign or coordinate.

    All defaults reverse together, which is equivalent to mirroring the parts whose side is fixed.
    """
    parts = builder.parts.values()
    moving_parts = [part for part in parts if part.has_default_direction]
    bodies = [
        builder.bodies[force.body_name if (force := part.applied_force) else part.name]
        for part in moving_parts
    ]
    if not bodies:
        return
    if (
        any(map(_has_fixed_side, parts))
        and not any(map(_distinguishes_sides, parts))
        and not any(body.layout.is_placed for body in builder.bodies.values())
        and all(_is_on_level(builder, body) for body in bodies)
    ):
        is_left = builder.dimensions.arrangement.is_default_overridden(_DEFAULT_DIRECTION_KEY)
        builder.relations.default_direction_sign = -1 if is_left else 1
    for part, body in zip(moving_parts, bodies, strict=True):
        if body.surface_name or builder.relations.default_direction_sign:
            surface = builder.parts.get(body.surface_name)
            if not (surface and surface.anchor_type is AnchorType.SIDE):
                side = describe_side(builder.relations.default_direction_sign)
                builder.dimensions.log.descriptions[part.qualify_key("direction")] = (
                    f"The direction of {part.name} is to the {side}."
                )


def _has_fixed_side(part: Part) -> bool:
    return bool(part.anchor_side or part.has_explicit_slope or part.is_curved or part.obstacle_name)


def _distinguishes_sides(part: Part) -> bool:
    return bool(part.has_explicit_direction or part.applies_torque or part.is_explosive or part.frame_name)


def _is_on_level(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether the default direction of `body` is horizontal."""
    if body.layout.is_suspended:
        return False
    name = builder.parts[body.name].aim_target_name or body.name
    surfaces = (builder.parts.get(member.surface_name) for member in builder.iterate_body_stack(name))
    return not any(
        surface and (surface.is_sloped or surface.is_curved or surface.anchor_type is AnchorType.SIDE)
        for surface in surfaces
    )
