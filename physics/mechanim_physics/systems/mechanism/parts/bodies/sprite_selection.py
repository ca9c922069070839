"""Selection of a body's sprite, from its `look` or from its name and its surroundings."""

import re
from collections.abc import Collection

from mechanim_physics.errors import InputError
from mechanim_physics.schema.body_styles import (
    find_named_look,
    get_look,
    infer_sprite,
    is_image_look,
    resolve_look,
)
from mechanim_physics.schema.look_catalog import LOOKS, LookShape
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.parts.bodies.body_fields import BodyFields


def select_sprite(part: BodyFields, builder: ModelBuilder, shapes: Collection[LookShape]) -> str:
    """Return the sprite of `part`, or "" for its default. A name implies only a look for one of `shapes`."""
    if part.look:
        sprite = resolve_look(part.look)
        if LookShape.ROD in shapes and not (get_look(sprite).shape in shapes or is_image_look(sprite)):
            names = ", ".join(name for name, look in LOOKS.items() if look.shape in shapes)
            raise InputError.at(
                part.qualify_key("look"),
                f"a rod cannot be drawn as {part.look}. Give an image or one of {names}.",
            )
        return sprite
    environment = builder.environment
    sprite = infer_sprite(part.name, shapes)
    has_load = any(other.reference_part_name == part.name for other in builder.parts.values())
    if find_named_look(part.name) == "ball" and part.has_top_surface and not has_load:
        return "ball"
    is_in_space = builder.has_gravity_source or not (
        environment.gravity or environment.is_top_view or part.on or part.relative_to
    )
    if sprite == "ship" and is_in_space:
        return "spaceship"
    # "light" is an adjective beside "heavy", and a traffic light only hangs.
    is_light = re.fullmatch(r"(street_?)?lights?_?\d*", part.name.lower()) and LookShape.BOX in shapes
    if is_light and not (part.on or any("heav" in name.lower() for name in builder.parts)):
        return "traffic_light"
    return sprite


def is_bullet(part: BodyFields) -> bool:
    """Return whether `part` embeds in its target. No inferred look counts, since this changes results."""
    return (part.look or part.name.lower()) == "bullet"
