"""The ambiguities of a round body that may either roll or slide at the start."""

from dataclasses import replace

from mechanim_physics.multibody.collision.surface_segments import merge_friction
from mechanim_physics.multibody.elements import FrictionCoefficients
from mechanim_physics.multibody.model import Model
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder


def _list_bodies_without_spin(builder: ModelBuilder) -> list[tuple[BodySpec, FrictionCoefficients | None]]:
    """Return each round body on a surface whose spin is omitted, with the friction of its contact."""
    return [
        (body, merge_friction(body.friction_coefficients, body.segment.friction_coefficients))
        for body in builder.bodies.values()
        if body.rolling_radius
        and body.segment
        and not (body.has_spin or builder.parts[body.name].is_field_set("spin"))
        and not builder.environment.is_top_view
    ]


def select_collision_friction(builder: ModelBuilder) -> None:
    """Record that a ball with no friction value may roll or slide, in a collision or on an implied floor."""
    dimensions = builder.dimensions
    has_impact = bool(dimensions.last_trial and dimensions.last_trial.event_counts["impact"])
    can_collide = sum(body.can_collide for body in builder.bodies.values()) > 1
    for body, friction in _list_bodies_without_spin(builder):
        is_floor_implied = not (builder.parts[body.name].is_field_set("on") or body.radius)
        if (
            friction
            or body.tangent.imag
            or builder.parts[body.name].is_drum
            or not (can_collide or is_floor_implied)
        ):
            continue
        if any(part.is_explosive and body.name in part.linked_names for part in builder.parts.values()):
            body.friction_coefficients = FrictionCoefficients(0.0, 0.0)
            dimensions.log.descriptions[f"{body.name}.friction"] = f"{body.name} slides, and does not roll."
            continue
        ambiguity = Ambiguity(
            f"{body.name}.friction",
            f"{body.name} rolls without slipping.",
            f"Give {body.name} friction = 0 if it slides, or its radius and spin if it rolls.",
        )
        if dimensions.is_alternative_selected(ambiguity, is_relevant=has_impact or is_floor_implied):
            body.friction_coefficients = FrictionCoefficients(0.0, 0.0)


def select_initial_spins(builder: ModelBuilder, model: Model) -> Model:
    """Return `model` with the selected reading for each round body that is launched on a rough surface."""
    dimensions = builder.dimensions
    for body, friction in _list_bodies_without_spin(builder):
        if not (friction and any(friction[:2]) and body.velocity) or body.angle_index is None:
            continue
        assert body.segment
        velocities = model.make_initial_state().velocities.copy()
        carrier = body.segment.carrier
        relative_velocity = velocities[body.index] - (velocities[carrier.index] if carrier else 0)
        spin = -(float(dot(body.tangent, relative_velocity)) - body.segment.belt_speed) / body.rolling_radius
        if not spin or velocities[body.angle_index]:
            continue
        rolling_spelling = f"spin = {spin:.12g}" if body.radius else "no friction value"
        ambiguity = Ambiguity(
            f"{body.name}.spin",
            f"{body.name} starts without spin.",
            f"Give {body.name} spin = 0 if it slides at first, or {rolling_spelling} if it is rolling.",
        )
        if "roll" in dimensions.required_event_counts:
            dimensions.log.descriptions[ambiguity.key] = ambiguity.assumption
        elif dimensions.is_alternative_selected(ambiguity):
            velocities[body.angle_index] = spin
            model = replace(model, initial_velocities=velocities)
    return model
