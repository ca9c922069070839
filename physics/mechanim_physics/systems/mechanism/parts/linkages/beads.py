"""The compilation of a bead: a body with `captive = true` on a rod."""

from mechanim_physics.expressions.time_varying import TimeVaryingRef
from mechanim_physics.multibody.collision.collisions import BeadGeometry, BeadPair
from mechanim_physics.multibody.collision.surface_segments import merge_friction
from mechanim_physics.multibody.constraints.beads import (
    BeadConstraint,
    LevelBeadFriction,
)
from mechanim_physics.multibody.vectors import dot
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.unit_vectors import make_unit_vector


def place_bead(builder: ModelBuilder, bead: BodySpec, rod: BodySpec, distance: float | None) -> None:
    """Place `bead` at `distance` (m) from the first end of `rod`, or at its middle if that is None."""
    if distance is None:
        distance = builder.dimensions.choose_dimension(f"{bead.name}.at", rod.length / 2)
    bead.tangent = make_unit_vector(rod.angle)
    bead.angle = rod.angle if bead.inertia is None else bead.angle
    bead.visual.normal_offset = 0.0
    if not bead.half_length:
        bead.visual.set_disc_radius(rod.length / 22)
        bead.visual.sprite = "ball"
    bead.set_position(rod.position + rod.compute_lever_arm(distance) * bead.tangent)


def add_bead_elements(builder: ModelBuilder, bead: BodySpec, rod: BodySpec) -> None:
    """Add the constraint and the friction of `bead`, and its contacts with the earlier beads on `rod`."""
    environment, floor = builder.environment, builder.terrain.floor
    friction = merge_friction(bead.friction_coefficients, rod.friction_coefficients)
    friction = friction if friction and friction.static else None
    weight = bead.mass * environment.gravity * environment.is_top_view  # out of the plane
    guide = BeadConstraint(
        bead,
        rod,
        rod.length / 2,
        None if weight else friction,
        is_exit_terminal=bool(weight and floor and (friction or floor.friction_coefficients)),
    )
    for other in list(builder.elements):
        if isinstance(other, BeadConstraint) and other.rod is rod:
            back, front = sorted((other, guide), key=lambda item: dot(bead.tangent, item.bead.position))
            min_distance = bead.half_length + builder.bodies[other.bead.name].half_length
            builder.elements.append(
                BeadPair(BeadGeometry(back, front, min_distance), environment.restitution)
            )
    builder.elements.append(guide)
    if weight and friction:
        rod_force = tuple(
            builder.compile_expression(
                TimeVaryingRef(QuantityReference(bead.name, f"{rod.name}_force_{axis}"))
            )
            for axis in "xy"
        )
        builder.elements.append(LevelBeadFriction(guide, friction, weight, rod_force))
