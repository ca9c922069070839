"""Floor and turntable friction for the bodies of a mechanism that is seen from above."""

import math
from collections.abc import Callable
from functools import partial

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.planar_friction import PlanarFrictionContact
from mechanim_physics.multibody.collision.spin_friction import Footprint, SpinFrictionContact
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment, merge_friction
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.multibody.events import Trigger
from mechanim_physics.multibody.tolerances import EQUALITY_TOLERANCE
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder

_FRICTIONLESS = FrictionCoefficients(0.0, 0.0)


def add_planar_friction(builder: ModelBuilder) -> None:
    """Give each body its own contact, or add its weight to the contact of the body that carries it."""
    carriers = {body: _find_carrier(builder, body) for body in builder.bodies.values()}
    contacts = {
        body: _create_contact(builder, body)
        for body, carrier in carriers.items()
        if carrier is body and _is_on_surface(builder, body)
    }
    for carrier, base in list(contacts.items()):
        loads = [
            body
            for body, part in ((body, builder.parts[body.name]) for body in carriers)
            if carriers[body] is carrier is not body and not (part.is_walker or part.guide_name)
        ]
        if loads and isinstance(base, SpinFrictionContact) and _can_spin(builder, carrier, loads):
            _check_breakaway(builder, base)
            for body in loads:  # whose friction then depends on where its weight acts
                carriers[body], contacts[body] = body, _create_contact(builder, body, carrier)
    builder.elements += contacts.values()
    for body, carrier in carriers.items():
        if (contact := contacts.get(carrier)) is None:
            continue
        weight = body.mass * builder.environment.gravity
        is_aimed = builder.parts[body.name].aim_target_name
        meeting_time = body.layout.meeting_time if contact.friction_coefficients.static else None
        impact_time = body.layout.scheduled_impact.time if is_aimed else meeting_time
        if impact_time is not None:
            # Friction starts at the impact, so that the body arrives with its stated velocity.
            action = partial(
                contact.engage_friction, contact.friction_coefficients, weight * (carrier is not body)
            )
            builder.triggers.append(Trigger(f"{body.name}.friction", impact_time, action))
            if carrier is body:
                contact.friction_coefficients = _FRICTIONLESS
        elif carrier is not body:
            contact.weight += weight


def _can_spin(builder: ModelBuilder, carrier: BodySpec, loads: list[BodySpec]) -> bool:
    """Return False if `carrier` and its `loads` only translate, so that their weights can be added."""
    moments = [
        body.mass
        * (body.position - carrier.position if body.parent_name else body.layout.scheduled_impact.arm)
        for body in loads
    ]
    carrier_part = builder.parts[carrier.name]
    acting_parts = [part for part in builder.parts.values() if carrier.name in part.target_names]
    return (
        abs(sum(moments)) > EQUALITY_TOLERANCE * sum(map(abs, moments))
        or carrier_part.has_initial_spin
        or any(part.applies_torque or carrier_part.has_initial_velocity for part in acting_parts)
        or any(body.can_collide and body is not carrier for body in builder.bodies.values())
    )


def _check_breakaway(builder: ModelBuilder, contact: PlanarFrictionContact) -> None:
    """Raise InputError if one of several contacts could reach its static limit before the others."""
    name = contact.body.name
    kinetic, static = contact.friction_coefficients[:2]
    if static > kinetic and any(name in part.target_names for part in builder.parts.values()):
        raise InputError.at(
            f"{name}.static_friction",
            f"{static:g} exceeds the kinetic value, and the start from rest of {name} with its loads "
            "is then not solved if it can spin. Give friction alone.",
        )


def _is_on_surface(builder: ModelBuilder, body: BodySpec) -> bool:
    part = builder.parts[body.name]
    if base_name := body.parent_name or part.guide_name:
        return _is_on_surface(builder, builder.bodies[base_name])
    return not (part.is_auxiliary or part.is_gravity_source or part.is_hinged or body.is_below_surface)


def _find_carrier(builder: ModelBuilder, body: BodySpec) -> BodySpec:
    """Return the body whose contact takes the weight of `body`, which may be `body` itself."""
    part = builder.parts[body.name]
    if body.parent_name and (body.friction_coefficients is None or part.is_walker):
        return _find_carrier(builder, builder.bodies[body.parent_name])
    if part.guide_name:
        return _find_carrier(builder, builder.bodies[part.guide_name])
    target = _get_sticking_target(builder, body)
    is_embedded = body.friction_coefficients is None and body.can_embed
    return (
        _find_carrier(builder, target) if target and is_embedded and _is_on_surface(builder, target) else body
    )


def _get_sticking_target(builder: ModelBuilder, body: BodySpec) -> BodySpec | None:
    return (
        None
        if builder.environment.restitution
        else builder.bodies.get(builder.parts[body.name].aim_target_name)
    )


def _create_contact(
    builder: ModelBuilder, body: BodySpec, carrier: BodySpec | None = None
) -> PlanarFrictionContact:
    """Return the contact of `body`, which has the surface and the coefficients of any `carrier`."""
    target = carrier or _get_sticking_target(builder, body)
    turntable = builder.bodies.get((target or body).surface_name)
    floor = builder.terrain.floor or SurfaceSegment("floor", 0j, 0.0, math.inf)
    coefficients = merge_friction(
        (carrier or body).friction_coefficients, (turntable or floor).friction_coefficients
    )
    create_contact: Callable[..., PlanarFrictionContact] = PlanarFrictionContact
    coefficients = coefficients or (target and target.friction_coefficients) or _FRICTIONLESS
    if coefficients.static and body.length:
        create_contact = partial(SpinFrictionContact, footprint=Footprint.ROD, size=body.length / 2)
    elif coefficients.static and builder.parts[body.name].is_turntable and body.inertia:
        radius = body.characteristic_length
        is_ring = math.isclose(body.inertia, body.mass * radius**2)
        footprint = Footprint.RING if is_ring else Footprint.DISK
        create_contact = partial(SpinFrictionContact, footprint=footprint, size=radius)
    return create_contact(
        body,
        turntable,
        turntable.name if turntable else floor.source,
        coefficients,
        body.mass * builder.environment.gravity,
        floor.belt_speed,
        (turntable and turntable.radius) or math.inf,
    )
