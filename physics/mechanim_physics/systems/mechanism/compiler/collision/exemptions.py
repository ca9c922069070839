"""The pairs of bodies that pass through each other."""

from mechanim_physics.multibody.collision.contact import ContactMaterial
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder


def choose_impact_material(
    builder: ModelBuilder, first: BodySpec, second: BodySpec, are_on_surfaces: bool = False
) -> ContactMaterial | None:
    """Return the material between two bodies, or None if they are exempt.

    If `are_on_surfaces`, only a lane or a prescribed motion exempts them.
    """
    if first.lane != second.lane or (first.is_prescribed and second.is_prescribed):
        return None
    restitution = builder.environment.restitution
    material = ContactMaterial(restitution=restitution, is_adhesive=not restitution)
    if are_on_surfaces:
        return material
    if _is_placed_on(builder, first.name, second.name) or _is_placed_on(builder, second.name, first.name):
        return None
    names = frozenset((first.name, second.name))
    if names in builder.relations.fragment_pairs:
        return material._replace(starts_joined=True)
    if names in builder.relations.collision_errors:
        return material._replace(error_message=builder.relations.collision_errors[names])
    return None if _are_assembled(builder, first, second) else material


def _are_assembled(builder: ModelBuilder, first: BodySpec, second: BodySpec) -> bool:
    """Return whether two bodies share an exclusion group or a carrier's point."""
    has_one_carrier = first.surface_name == second.surface_name and first.surface_name in builder.bodies
    return (has_one_carrier and first.position == second.position) or any(
        {first.name, second.name} <= group for group in builder.relations.collision_exclusion_groups
    )


def _is_placed_on(builder: ModelBuilder, name: str, base_name: str) -> bool:
    """Return whether the body `name` is on or fixed to `base_name`, directly or transitively."""
    while name in builder.bodies and name != base_name:
        name = builder.parts[name].reference_part_name
    return name == base_name
