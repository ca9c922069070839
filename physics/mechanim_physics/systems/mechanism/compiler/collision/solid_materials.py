"""The material of each pair that includes a solid body or a step."""

from mechanim_physics.multibody.collision.colliders import ShapeCollider
from mechanim_physics.multibody.collision.contact import NO_SLIP_FRICTION, ContactMaterial
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment, merge_friction
from mechanim_physics.systems.mechanism.assumption_log import Ambiguity
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.collision.exemptions import choose_impact_material
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.solids.placement import (
    find_rotating_base,
    is_on_wheel,
    list_rollers,
)


def choose_solid_material(
    builder: ModelBuilder, first: ShapeCollider, second: ShapeCollider
) -> ContactMaterial | None:
    """Return the material between `first` and `second`, or None if they are exempt."""
    bodies = [builder.bodies[collider.body.name] for collider in (first, second) if collider.body]
    if not all(body.can_collide or body.length or (body.is_pinned and body.radius) for body in bodies):
        return None
    material = _choose_stated_material(builder, first, second) or _choose_stated_material(
        builder, second, first
    )
    if len(bodies) == 2:
        if all(is_loose_particle(builder, body) for body in bodies):
            return None  # a CoincidenceMonitor guards the pair
        if material or any(body.parent_name or builder.parts[body.name].aim_target_name for body in bodies):
            return material
        return choose_impact_material(
            builder, bodies[0], bodies[1], all(body.surface_name for body in bodies)
        )
    surface = second if first.body else first
    material = material or _choose_surface_material(builder, bodies[0], surface)
    return material and material._replace(belt_speed=surface.segment.belt_speed if surface.segment else 0.0)


def is_loose_particle(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether `body` is a point that starts on a body which can rotate."""
    return bool(body.is_solid and find_rotating_base(builder, body)) and not (body.half_length or body.length)


def _choose_surface_material(
    builder: ModelBuilder, body: BodySpec, surface: ShapeCollider
) -> ContactMaterial | None:
    if body.is_pinned:
        return None
    if surface.segment in builder.terrain.boundaries:
        return ContactMaterial(surface.friction_coefficients, surface.restitution)
    material = make_support_material(body, surface, must_roll=bool(body.rolling_radius))
    return material._replace(is_supporting=surface not in builder.terrain.obstacles)


def _choose_stated_material(
    builder: ModelBuilder, collider: ShapeCollider, other: ShapeCollider
) -> ContactMaterial | None:
    """Return the material if the body of `collider` is `on` or `against` `other`, or else None."""
    if collider.body is None:
        return None
    name = collider.body.name
    body = builder.bodies[name]
    is_on_roller = is_on_wheel(builder, body) and other.body in list_rollers(builder, body)
    if is_on_roller or other.name == body.surface_name:
        carrier = builder.bodies.get(other.name)
        segment = carrier.layout.top_surface.segment if carrier and carrier.layout.top_surface else other
        must_roll = is_on_roller or bool(body.rolling_radius) or _is_seated_on_rod(builder, body)
        material = make_support_material(body, segment, must_roll)
        return material._replace(is_initially_active=True, supported_name=name)
    if other.name != body.obstacle_name:
        return None
    friction = other.friction_coefficients
    if body.has_obstacle_friction:
        friction = merge_friction(body.friction_coefficients, friction)
    return ContactMaterial(
        friction,
        other.restitution,
        is_supporting=not (body.surface_name or body.length),
        is_initially_active=True,
        supported_name=name,
    )


def _is_seated_on_rod(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether `body`, which has no friction value and no motion, is taken not to slip on its rod."""
    rod, part = find_rotating_base(builder, body), builder.parts[body.name]
    if (
        not (rod and rod.length)
        or body.friction_coefficients
        or part.has_initial_velocity
        or body.is_prescribed
    ):
        return False
    ambiguity = Ambiguity(
        f"{body.name}.friction",
        f"{body.name} does not slip on {rod.name}.",
        f"Give {body.name} a friction, which is 0 if it is smooth, or use fixed_to in place of on.",
    )
    return not builder.dimensions.is_alternative_selected(ambiguity)


def make_support_material(
    body: BodySpec, surface: ShapeCollider | SurfaceSegment, must_roll: bool
) -> ContactMaterial:
    """Return the material of `body` on `surface`. If `must_roll`, it cannot slip without a coefficient."""
    friction = merge_friction(body.friction_coefficients, surface.friction_coefficients)
    return ContactMaterial(
        friction or (NO_SLIP_FRICTION if must_roll else None), surface.restitution, is_supporting=True
    )
