"""The initial velocity of a body that is on, or tied to, a moving carrier."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from mechanim_physics.multibody.constraints.prescribed_motion import MotionDriver
from mechanim_physics.multibody.model import Model
from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.initial_velocities import solve_initial_velocities
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder


class _CarrierLink(NamedTuple):
    """A body that takes its initial velocity from `carrier`, if the motion of that is prescribed."""

    carrier: BodySpec
    body: BodySpec
    is_ambiguous_if_free: bool  # false if the body is only tied to a free carrier, which does not bear it
    inherits_spin: bool = False  # whether the carrier's rotation moves the body too


def apply_carrier_velocities(builder: ModelBuilder, model: Model) -> Model:
    """Return `model` with each carried body that has no velocity of its own moving with its carrier.

    On a free carrier, that is the alternative reading of an ambiguity, and the body is at rest by default.
    """
    links = [link for link in _iterate_links(builder) if not (link.body.has_velocity or link.body.is_pinned)]
    references = {
        body: builder.bodies[name]
        for body in builder.bodies.values()
        if (name := builder.parts[body.name].frame_name) in builder.bodies
    }
    links = [link for link in links if link.body not in references]
    if not links:
        return model
    solved_velocities = model.make_initial_state().velocities
    velocities = solved_velocities.copy()
    driven_names = {element.owner for element in model.elements if isinstance(element, MotionDriver)}
    carried_bodies = {
        body
        for body in builder.bodies.values()
        if body.is_prescribed
        or (
            body.name in driven_names
            and (body.is_pinned or (body.length and builder.get_bodies_on(body.name)))
        )
    }
    while link := next(
        (link for link in links if link.carrier in carried_bodies and link.body not in carried_bodies), None
    ) or next((link for link in links if link.is_ambiguous_if_free), None):
        links.remove(link)
        carrier, body = link.carrier, link.body
        if body in carried_bodies:
            continue
        spin = (
            velocities[carrier.angle_index].real
            if link.inherits_spin and carrier.angle_index is not None
            else 0.0
        )
        velocity = velocities[carrier.index] + 1j * spin * (body.position - carrier.position)
        if carrier not in carried_bodies and not (
            velocity != velocities[body.index]
            and builder.dimensions.is_alternative_selected(_describe_ambiguity(link))
        ):
            continue
        carried_bodies.add(body)
        if velocity and not body.parent_name:
            builder.dimensions.log.descriptions[f"{body.name}.speed"] = (
                f"{body.name} starts with the velocity of {carrier.name}."
            )
        velocities[body.index] = velocity
        if link.inherits_spin and body.angle_index is not None and not body.has_spin:
            velocities[body.angle_index] = spin
        elif body.angle_index is not None and not body.has_spin and velocity:
            velocities[body.angle_index] = 0.0  # discards the spin solved for a body at rest
    for body, reference in references.items():
        while reference in references:
            reference = references[reference]
        velocities[body.index] += velocities[reference.index] - solved_velocities[reference.index]
    if (velocities == solved_velocities).all():
        return model
    return solve_initial_velocities(
        replace(model, initial_velocities=velocities), list(builder.bodies.values())
    )


def _describe_ambiguity(link: _CarrierLink) -> Ambiguity:
    name, carrier_name = link.body.name, link.carrier.name
    return Ambiguity(
        f"{name}.speed",
        f"{name} starts at rest, although {carrier_name} is moving.",
        f"Give {name} speed = 0 if it starts at rest, "
        f'or speed = 0, relative_to = "{carrier_name}" if it starts moving with {carrier_name}.',
    )


def _iterate_links(builder: ModelBuilder) -> Iterator[_CarrierLink]:
    bodies = builder.bodies
    is_top_view = builder.environment.is_top_view
    for body in bodies.values():
        if parent := bodies.get(body.parent_name):
            yield _CarrierLink(parent, body, False, inherits_spin=True)
        elif (carrier := bodies.get(body.surface_name)) and (is_top_view or not carrier.rolling_radius):
            yield _CarrierLink(carrier, body, True, inherits_spin=is_top_view or bool(carrier.length))
        if body.pulley and (mount := bodies.get(body.pulley.surface_name)):
            yield _CarrierLink(mount, body, False)
        if body.pulley and (load := bodies.get(body.pulley.load_name)):
            yield _CarrierLink(body, load, False)
    for connection in builder.connections.values():
        ends = [bodies[name] for name in connection.end_names if name in bodies]
        pulleys = [bodies[name] for name in connection.pulley_names if name in bodies]
        if len(pulleys) == 1:
            yield from (_CarrierLink(pulleys[0], end, False) for end in ends if not end.surface_name)
        elif len(ends) == 2 and not connection.pulley_names:
            for carrier, body in (ends, ends[::-1]):
                is_knot = builder.parts[body.name].is_junction  # whose velocity follows from its forces
                is_hanging = bool(carrier.surface_name) and not (body.surface_name or is_top_view or is_knot)
                if not body.parent_name:
                    yield _CarrierLink(carrier, body, is_hanging)
