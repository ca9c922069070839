"""The compilation stages that turn a mechanism's parts into a `Model`."""

import cmath
from collections.abc import Callable, Iterable

from mechanim_physics.errors import InputError
from mechanim_physics.multibody.collision.contact import NO_SLIP_FRICTION
from mechanim_physics.multibody.collision.surface_contacts import SurfaceContactTracker, make_surface_contact
from mechanim_physics.multibody.collision.surface_segments import SurfaceSegment, merge_friction
from mechanim_physics.multibody.diagnostics import join_names
from mechanim_physics.multibody.model import Model
from mechanim_physics.systems.mechanism.compiler.assumptions.carried_velocities import (
    apply_carrier_velocities,
)
from mechanim_physics.systems.mechanism.compiler.assumptions.default_direction import select_default_direction
from mechanim_physics.systems.mechanism.compiler.assumptions.rolling import (
    select_collision_friction,
    select_initial_spins,
)
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.collision.collision_pairs import add_collision_layer
from mechanim_physics.systems.mechanism.compiler.ignored_keys import check_body_keys
from mechanim_physics.systems.mechanism.compiler.initial_velocities import (
    inherit_root_velocities,
    solve_initial_velocities,
)
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.placement.body_order import assign_body_order
from mechanim_physics.systems.mechanism.compiler.placement.default_placement import place_next_free_body
from mechanim_physics.systems.mechanism.compiler.placement.head_on_placement import place_next_striker
from mechanim_physics.systems.mechanism.compiler.planar_friction import add_planar_friction
from mechanim_physics.systems.mechanism.compiler.recoil import apply_walker_recoil, constrain_velocity
from mechanim_physics.systems.mechanism.compiler.relative_start import apply_relative_starts
from mechanim_physics.systems.mechanism.compiler.solids.placement import place_solid_bodies
from mechanim_physics.systems.mechanism.compiler.stages import CompilerStages
from mechanim_physics.systems.mechanism.compiler.terrain import assign_chain_indices, build_terrain


def place_parts(builder: ModelBuilder) -> None:
    """Declare the geometry of every part in `builder`, and give every body its initial position."""
    builder.dimensions.log.clear()
    parts = builder.list_parts(CompilerStages)
    _run_stage(builder, lambda part: part.declare_floor(builder))
    _run_stage(builder, lambda part: part.declare_geometry(builder))
    assign_body_order(builder)
    for part in parts:
        part.register_relations(builder)
    if not builder.bodies:
        raise InputError.at(
            "", 'there is no body. Add one, such as crate = { part = "block", on = "floor" }.'
        )
    select_default_direction(builder)
    build_terrain(builder)
    pending_parts = dict(zip(builder.parts, parts, strict=True))
    while pending_parts:
        placed_count = sum(body.layout.is_placed for body in builder.bodies.values())
        place_solid_bodies(builder)
        remaining_parts = {
            name: part for name, part in pending_parts.items() if not part.place_bodies(builder)
        }
        has_stalled = len(remaining_parts) == len(pending_parts) and placed_count == sum(
            body.layout.is_placed for body in builder.bodies.values()
        )
        if has_stalled and not (place_next_striker(builder) or place_next_free_body(builder)):
            raise InputError.at(
                "",
                f"{join_names(list(pending_parts))} have positions that depend on each other. "
                "Put one on a surface.",
            )
        pending_parts = remaining_parts


def _run_stage(builder: ModelBuilder, run_stage: Callable[[CompilerStages], None]) -> None:
    """Call `run_stage` on each part, and assign the decorations that it adds to that part."""
    decorations = builder.figure.decorations
    for name, part in zip(builder.parts, builder.list_parts(CompilerStages), strict=True):
        start = len(decorations)
        run_stage(part)
        decorations[start:] = [decoration.assign_to_part(name) for decoration in decorations[start:]]


def assemble_model(builder: ModelBuilder) -> Model:
    """Return the `Model` for `builder`, which must have been passed to `place_parts`."""
    bodies = list(builder.bodies.values())
    select_collision_friction(builder)
    assign_chain_indices(
        list(dict.fromkeys([*builder.terrain.segments, *(body.segment for body in bodies if body.segment)]))
    )
    for body in bodies:
        if body.can_collide and not (body.is_solid or builder.environment.is_top_view):
            body.contact_tracker = add_contact_tracker(builder, body, builder.terrain.segments, body.segment)
    parts = builder.list_parts(CompilerStages)
    _run_stage(builder, lambda part: part.add_elements(builder))
    _run_stage(builder, lambda part: part.add_dependent_elements(builder))
    if builder.environment.is_top_view:
        add_planar_friction(builder)
    add_collision_layer(builder)
    check_body_keys(builder)
    for part in parts:
        part.check_ignored_keys(builder)
    gravity = builder.environment.in_plane_gravity
    inherit_root_velocities(bodies)
    model = Model(
        bodies, builder.elements, builder.triggers, gravity, 9 * builder.display_unit, builder.formulas
    )
    model = apply_carrier_velocities(builder, solve_initial_velocities(model, bodies))
    builder.model = apply_walker_recoil(select_initial_spins(builder, model), bodies)
    if builder.relative_starts:
        velocity_constraints = list(map(constrain_velocity, bodies))
        builder.model = apply_relative_starts(builder.model, builder.relative_starts, velocity_constraints)
    return builder.model


def add_contact_tracker(
    builder: ModelBuilder,
    body: BodySpec,
    segments: list[SurfaceSegment],
    initial_segment: SurfaceSegment | None,
    arm: complex = 0j,
) -> SurfaceContactTracker | None:
    """Add and return the contacts of `body` with `segments`, or return None if it can touch none.

    `initial_segment` is the segment on which the body starts, if any. `arm` is the contact point in
    the body's frame, in m.
    """
    carried_names = {
        other.name for other in builder.bodies.values() if body in builder.iterate_body_stack(other.name)
    }
    segments = [
        segment
        for segment in dict.fromkeys([*filter(None, [initial_segment]), *segments])
        if segment.source not in carried_names
    ]
    if not segments:
        return None
    _check_radius_fits_curvature(body, segments)
    rolling_friction = NO_SLIP_FRICTION if body.rolling_radius and not body.layout.is_suspended else None
    contacts = [
        make_surface_contact(
            body,
            segment,
            merge_friction(body.friction_coefficients, segment.friction_coefficients) or rolling_friction,
            builder.relations.surface_clearances.get(body.name, body.radius),
            arm,
            body.rolling_radius,
        )
        for segment in segments
    ]
    contacts[0].is_initially_active = initial_segment is not None
    for contact in contacts:
        contact.force_index = int(arm.real > 0)
    tracker = SurfaceContactTracker(
        contacts,
        initial_segment.compute_heading(body.segment_distance)
        if initial_segment
        else cmath.phase(body.tangent),
        has_load=bool(builder.get_bodies_on(body.name)) or builder.parts[body.name].is_surface,
    )
    tracker.reports_foot = builder.dimensions.is_event_required("foot")
    builder.elements.append(tracker)
    return tracker


def _check_radius_fits_curvature(body: BodySpec, segments: Iterable[SurfaceSegment]) -> None:
    for segment in segments:
        if segment.curvature * body.radius >= 1:
            raise InputError.at(
                f"{body.name}.radius", f"{body.radius:g} m is too large for the bends of {segment.source}."
            )
