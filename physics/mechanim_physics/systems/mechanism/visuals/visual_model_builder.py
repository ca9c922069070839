"""Assembly of a mechanism's `VisualModel`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from mechanim_physics.multibody.output.dense_output import DenseOutput
from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.schema.body_styles import VEHICLE_SPRITES
from mechanim_physics.systems.mechanism.capabilities import Part
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.model_builder import ModelBuilder
from mechanim_physics.systems.mechanism.compiler.stages import CompilerStages
from mechanim_physics.systems.mechanism.visuals.display_transform import DisplayTransform
from mechanim_physics.systems.mechanism.visuals.fragment_offsets import (
    compute_fragment_offsets,
    compute_spring_offsets,
)
from mechanim_physics.systems.mechanism.visuals.ground_materials import (
    apply_ground_material,
    build_top_view_regions,
    find_river_banks,
)
from mechanim_physics.systems.mechanism.visuals.lanes import (
    build_road_decorations,
    compute_lane_offsets,
    compute_passing_offsets,
)
from mechanim_physics.systems.mechanism.visuals.mounts import (
    build_ceiling_decorations,
    build_pivot_mounts,
    merge_slabs,
)
from mechanim_physics.systems.mechanism.visuals.people import (
    add_jump_platform,
    compute_rope_holder_offsets,
    keep_rope_ends,
    remove_overloaded_hands,
    select_appearance,
)
from mechanim_physics.systems.mechanism.visuals.quantities.potential_curve import compute_potential_curve
from mechanim_physics.systems.mechanism.visuals.settings.anchor_alignment import align_rope_anchors
from mechanim_physics.systems.mechanism.visuals.settings.cabins import add_cabin
from mechanim_physics.systems.mechanism.visuals.settings.coaxial_discs import (
    build_axle_decorations,
    compute_coaxial_offsets,
    shift_radius_anchor,
)
from mechanim_physics.systems.mechanism.visuals.settings.ferris_wheel import add_ferris_wheel
from mechanim_physics.systems.mechanism.visuals.settings.launch_settings import add_launch_setting
from mechanim_physics.systems.mechanism.visuals.settings.wheelbarrow import add_wheelbarrow
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.annotation_anchors import AnnotationAnchor, LengthAnchor
from mechanim_physics.visuals.decorations import PivotMarker
from mechanim_physics.visuals.triangle_placement import move_triangle_beside_path
from mechanim_physics.visuals.visual_model import VisualModel

_MAX_VEHICLE_SIZE, _MAX_OBJECT_SIZE = 12.0, 5.0  # m


def build_visual_model(
    declared_parts: Mapping[str, Part],
    builder: ModelBuilder,
    dense_output: DenseOutput,
    trajectory: Trajectory,
) -> VisualModel:
    """Return the drawing hints for the final layout in `builder`, fitted to the complete `trajectory`."""
    bodies = builder.bodies.values()
    align_rope_anchors(builder, trajectory)
    lane_offsets = compute_lane_offsets(builder) or compute_passing_offsets(builder, trajectory)
    coaxial_offsets = compute_coaxial_offsets(builder)
    holder_offsets = compute_rope_holder_offsets(builder, trajectory)
    offsets = compute_fragment_offsets(builder, trajectory) | holder_offsets | lane_offsets | coaxial_offsets
    fitted_decorations = [
        decoration.assign_to_part(name)
        for name, part in zip(builder.parts, builder.list_parts(CompilerStages), strict=True)
        for decoration in part.build_fitted_decorations(builder, trajectory)
    ]
    offsets = compute_spring_offsets(fitted_decorations) | offsets
    decorations = [
        *fitted_decorations,
        *build_road_decorations(builder, lane_offsets, trajectory),
        *keep_rope_ends(
            remove_overloaded_hands(builder, builder.figure.decorations, trajectory), holder_offsets
        ),
        *build_ceiling_decorations(builder, trajectory),
        *(
            build_axle_decorations(builder, coaxial_offsets)
            if coaxial_offsets
            else build_pivot_mounts(builder, trajectory)
        ),
    ]
    if coaxial_offsets:
        decorations = [line for line in decorations if not isinstance(line, PivotMarker)]
    display_transform = DisplayTransform.from_builder(builder, dense_output, trajectory, offsets)
    anchors = [_attach_constant_gap(anchor, trajectory) for anchor in builder.figure.annotation_anchors]
    anchors = [shift_radius_anchor(anchor, coaxial_offsets) for anchor in anchors]
    decorations, anchors = add_jump_platform(builder, trajectory, decorations, anchors)
    banks = find_river_banks(builder, trajectory, display_transform)
    if builder.environment.is_top_view and len(bodies) == 1:
        path = np.asarray(display_transform(trajectory).positions[:, 0] @ (1, 1j, 0), complex)
        anchors = [move_triangle_beside_path(anchor, path, banks) for anchor in anchors]
    visuals = VisualModel(
        bodies=tuple(select_appearance(builder, body, trajectory) for body in bodies),
        decorations=(
            *build_top_view_regions(builder, trajectory, display_transform),
            *apply_ground_material(builder, merge_slabs(builder, decorations)),
        ),
        annotation_anchors=tuple(anchors),
        parts={name: part.appearance for name, part in declared_parts.items()},
        display_transform=display_transform,
        particle_size=builder.display_unit,
        has_enlarged_bodies=any(_is_oversized(builder, body) for body in bodies),
        river_banks=banks,
        fixed_geometry=builder.dimensions,
        labels_contact_as_normal=True,
        potential_curve=compute_potential_curve(builder, trajectory),
    )
    visuals = add_cabin(builder, trajectory, visuals)
    return replace(visuals, fit_to_wording=partial(_add_settings, builder, trajectory, visuals))


def _add_settings(
    builder: ModelBuilder, trajectory: Trajectory, visuals: VisualModel, wording: str
) -> VisualModel:
    visuals = add_ferris_wheel(builder, trajectory, visuals, wording)
    visuals = add_wheelbarrow(builder, visuals, wording)
    return add_launch_setting(builder, trajectory, visuals, wording)


def _is_oversized(builder: ModelBuilder, body: BodySpec) -> bool:
    """Return whether `body` is drawn larger than its radius, or than any real object with its sprite."""
    if builder.has_gravity_source:
        return body.radius != body.visual.half_height
    max_size = _MAX_VEHICLE_SIZE if body.visual.sprite in VEHICLE_SPRITES else _MAX_OBJECT_SIZE
    return (
        bool(body.visual.sprite)
        and not (body.half_length or body.radius or body.length)
        and 2 * max(body.visual.half_width, body.visual.half_height) > max_size
    )


def _attach_constant_gap(anchor: AnnotationAnchor, trajectory: Trajectory) -> AnnotationAnchor:
    """Return `anchor`, attached to a body if it marks a gap between two bodies that move as one."""
    if not (isinstance(anchor, LengthAnchor) and anchor.end_event):
        return anchor
    paths = trajectory.positions @ (1, 1j, 0)
    first, second = (int(np.abs(paths[0] - end).argmin()) for end in (anchor.start, anchor.end))
    separations = paths[:, second] - paths[:, first]
    is_constant = np.abs(separations - separations[0]).max() < COINCIDENCE_TOLERANCE * abs(separations[0])
    return anchor._replace(body=trajectory.bodies[second].name, is_upright=True) if is_constant else anchor
