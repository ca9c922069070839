"""Validation that rejects keys which have no effect in the assembled mechanism."""

from collections.abc import Iterator

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.planar_friction import PlanarFrictionContact
from mechanim_physics.multibody.collision.surface_contacts import SurfaceContactTracker
from mechanim_physics.multibody.constraints.beads import BeadConstraint
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder

FRICTION_KEYS = ("friction", "static_friction")


def check_body_keys(builder: ModelBuilder) -> None:
    """Raise InputError for a `gap` or friction coefficient that has no effect on its body."""
    for body in builder.bodies.values():
        _check_body_friction(builder, body)
        if body.layout.gap and not body.layout.is_gap_used:
            reject_keys(
                builder.parts[body.name],
                ("gap",),
                f"{body.name} has no preceding body or is positioned by another key. "
                "Move gap to the later body, the wall or the spring, or remove it.",
            )


def reject_keys(part: Part, keys: tuple[str, ...], reason: str) -> None:
    """Raise InputError with `reason` if `part` sets one of `keys` to a nonzero number."""
    for key in keys:
        if key in part.get_fields() and (value := part.get_value(key)) and part.is_field_set(key):
            raise InputError.at(part.qualify_key(key), f"{value:g} has no effect, because {reason}")


def _list_contact_frictions(builder: ModelBuilder, body: BodySpec) -> Iterator[FrictionCoefficients | None]:
    """Yield the coefficients of each contact whose friction `body` can set."""
    for element in builder.elements:
        if isinstance(element, SurfaceContactTracker) and element.body is body:
            yield from (contact.material.friction for contact in element.contacts.values())
        elif isinstance(element, PlanarFrictionContact) and body in (element.body, element.turntable):
            yield element.friction_coefficients


def _check_body_friction(builder: ModelBuilder, body: BodySpec) -> None:
    part = builder.parts[body.name]
    if (
        body.friction_coefficients is None
        or list(_list_contact_frictions(builder, body))
        or any(
            isinstance(item, BeadConstraint) and body in (item.bead, item.rod) for item in builder.elements
        )
        or (body.is_solid and (builder.terrain.floor or body.surface_name))
        or part.linked_names  # the body has a contact with the wall on which it leans
    ):
        return
    if carrier := builder.bodies.get(body.parent_name or part.aim_target_name):
        if any(
            friction and friction[:2] == body.friction_coefficients[:2]
            for friction in _list_contact_frictions(builder, carrier)
        ):
            return
        reason = f"{body.name} moves as a part of {carrier.name}. Give the friction to the body that slides."
    elif part.is_hinged:
        reason = f"{body.name} touches no surface. For friction in its hinge, add a torque."
    else:
        reason = f'{body.name} touches no surface. Add on = "floor" or seen_from_above = true, or remove it.'
    reject_keys(part, FRICTION_KEYS, reason)
