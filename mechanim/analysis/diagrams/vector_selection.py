"""Selection of vector arrows, replacing a default that would show too few or too many."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from mechanim.analysis.diagrams.vectors import VectorOverlay, build_vector_overlays
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics.schema.dynamic_tables import DynamicTable
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.visuals.annotation_anchors import LabelAnchor

_MAX_DEFAULT_FORCES, _MAX_DEFAULT_STATIC_FORCES = 8, 10  # drawn unless `show.vectors` is set


def select_vectors(variants: Sequence[SolvedVariant]) -> dict[str, list[list[VectorOverlay]]]:
    """Return the overlays of each variant, keyed by entry of `show.vectors`."""

    def build_overlays(*entries: str) -> dict[str, list[list[VectorOverlay]]]:
        return {entry: [build_vector_overlays(variant, entry) for variant in variants] for entry in entries}

    show = variants[0].clip.show
    selected = build_overlays(*show.vectors)
    # A problem's figure sets `show.vectors` too, so only the tree has what the file requests.
    if "velocity" in selected and "vectors" not in variants[0].clip.tree.get("show", {}):
        selected["velocity"] = list(
            map(_deduplicate_carried_bodies, selected["velocity"], variants, strict=True)
        )
    if show.is_field_set("vectors"):
        return selected
    if "forces" in selected:
        is_static = variants[0].is_static
        max_count = _MAX_DEFAULT_STATIC_FORCES if is_static else _MAX_DEFAULT_FORCES
        if not is_static and all(map(_is_coasting, variants)):
            selected = build_overlays("velocity")
        elif any(len(forces) > max_count for forces in selected["forces"]):
            selected = build_overlays("applied", "acceleration")
    if "acceleration" in selected:
        selected["acceleration"] = list(
            map(_deduplicate_stacked_bodies, selected["acceleration"], variants, strict=True)
        )
    if "acceleration" in selected and "acceleration" not in str(variants[0].clip.tree.get("find")):
        selected["acceleration"] = [
            [vector for vector in vectors if not _is_projectile(variant, vector)]
            for vectors, variant in zip(selected["acceleration"], variants, strict=True)
        ]
    for entry in {"velocity", "acceleration"} & selected.keys():
        selected[entry] = list(map(_deduplicate_towed_bodies, selected[entry], variants, strict=True))
    if "velocity" in selected:
        selected["velocity"] = [
            [vector for vector in vectors if not _has_moving_triangle(variant, vector.body_index)]
            for vectors, variant in zip(selected["velocity"], variants, strict=True)
        ]
    if len(variants) == 1 and "forces" not in selected and (friction := _select_friction(variants[0])):
        selected["friction"] = [friction]
    return selected


def list_speed_keys(variant: SolvedVariant, body_index: int) -> list[str]:
    """Return the keys with which the file sets the initial velocity of the body at `body_index`."""
    name = normalize_name(variant.lab_trajectory.bodies[body_index].name)
    entries = variant.entries
    keys = (f"{name}.speed", f"{name}.velocity")
    return [key for key in keys if key in entries and entries[key].raw_value is not None]


def is_overlapping_neighbor(variant: SolvedVariant, vector: VectorOverlay) -> bool:
    """Return whether the arrow of an applied force, drawn from its block, would overlap the next block."""
    trajectory = variant.display_trajectory
    if (
        vector.kind != "applied"
        or vector.compute_arms(trajectory).any()
        or variant.appearances[vector.body_index].shape.is_circular
    ):
        return False
    initial_force = complex(vector.compute_values(trajectory, np.eye(3))[0])
    if not initial_force:
        return False
    shapes = [appearance.shape for appearance in variant.appearances]
    half_extents = np.array([np.abs(shape.vertices).max(axis=0) + shape.corner_radius for shape in shapes])
    direction = np.array([initial_force.real, initial_force.imag]) / abs(initial_force)
    positions = trajectory.positions[0, :, :2]
    is_blocked_ahead, is_blocked_behind = (
        bool(
            (
                np.abs(
                    positions
                    - positions[vector.body_index]
                    - side * 1.3 * direction * half_extents[vector.body_index]
                )
                < half_extents
            )
            .all(axis=1)
            .any()
        )
        for side in (1, -1)
    )
    return is_blocked_ahead and not is_blocked_behind and abs(direction[0]) > 0.9


def _has_moving_triangle(variant: SolvedVariant, body_index: int) -> bool:
    """Return whether a triangle of velocities always shows the velocity of the body at `body_index`."""
    if variant.clip.show.is_field_set("marks") or variant.frame_weights is not None or variant.is_overlaid:
        return False
    name = variant.display_trajectory.bodies[body_index].name
    return any(
        isinstance(anchor, LabelAnchor)
        and anchor.triangle
        and anchor.triangle.body == name
        and anchor.triangle.is_constant
        for anchor in variant.visuals.annotation_anchors
    )


def _is_projectile(variant: SolvedVariant, acceleration: VectorOverlay) -> bool:
    """Return whether the body mostly falls freely on a curved path, so that its arrow may hit the ground."""
    trajectory = variant.display_trajectory
    gravity = variant.lab_trajectory.gravity
    is_falling = np.isclose(acceleration.compute_values(trajectory), -1j * gravity, 1e-3, 0)
    is_curved = trajectory.velocities[is_falling, acceleration.body_index, 0].any()
    return bool(
        gravity and is_curved and np.diff(trajectory.times) @ is_falling[1:] > 0.5 * trajectory.duration
    )


def _select_friction(variant: SolvedVariant) -> list[VectorOverlay]:
    """Return the sliding friction on a single body of a problem, unless a free-body diagram shows it."""
    show = variant.clip.show
    if show.free_body or show.values or not (variant.clip.problem.finds and variant.visuals.parts):
        return []
    vectors = [
        vector for vector in build_vector_overlays(variant, "friction") if vector.kind == "kinetic_friction"
    ]
    return vectors if len({vector.body_index for vector in vectors}) == 1 else []


def _deduplicate_towed_bodies(vectors: list[VectorOverlay], variant: SolvedVariant) -> list[VectorOverlay]:
    """Return `vectors`, keeping only the first of any bodies that share a rope and move together."""
    trajectory = variant.display_trajectory
    forces = trajectory.forces

    def is_towed(first: int, second: int) -> bool:
        offsets = trajectory.positions[:, first] - trajectory.positions[:, second]
        ropes = (
            forces.sources[(forces.bodies == body) & (forces.kinds == "tension")] for body in (first, second)
        )
        return bool(
            len(np.intersect1d(*ropes)) and np.abs(offsets - offsets[0]).max() < 1e-6 * np.abs(offsets).max()
        )

    return [
        vector
        for index, vector in enumerate(vectors)
        if not any(is_towed(vector.body_index, other.body_index) for other in vectors[:index])
    ]


def _is_coasting(variant: SolvedVariant) -> bool:
    """Return whether no body accelerates or spins between impacts, under only gravity and normal forces."""
    forces = variant.lab_trajectory.forces
    active_kinds = set(forces.kinds[forces.vectors.any(axis=(0, 2))])
    return (
        active_kinds <= {"gravity", "normal"}
        and not build_vector_overlays(variant, "acceleration")
        and not variant.lab_trajectory.spins.any()
    )


def _is_attached(variant: SolvedVariant, first_index: int, second_index: int) -> bool:
    """Return whether the bodies at `first_index` and `second_index` touch and move together."""
    positions = variant.display_trajectory.positions
    offsets = (positions[:, first_index] - positions[:, second_index]) @ (1, 1j, 0)
    shapes = (variant.appearances[index].shape for index in (first_index, second_index))
    contact_distance = sum(shape.corner_radius + float(np.hypot(*shape.vertices.T).max()) for shape in shapes)
    return bool(
        abs(offsets[0]) < contact_distance and np.abs(offsets - offsets[0]).max() < 1e-6 * contact_distance
    )


def _deduplicate_carried_bodies(vectors: list[VectorOverlay], variant: SolvedVariant) -> list[VectorOverlay]:
    """Return `vectors`, keeping one for each group of attached bodies: that of a given speed, if any."""
    if not isinstance(variant.clip.physics, DynamicTable):
        return vectors
    groups: list[list[int]] = []
    for index in dict.fromkeys(vector.body_index for vector in vectors):
        attached_groups = [
            group for group in groups if any(_is_attached(variant, index, other) for other in group)
        ]
        groups = [group for group in groups if group not in attached_groups]
        groups.append([*chain.from_iterable(attached_groups), index])
    kept_indices = {
        next((index for index in group if list_speed_keys(variant, index)), group[0]) for group in groups
    }
    return [vector for vector in vectors if vector.body_index in kept_indices]


def _deduplicate_stacked_bodies(vectors: list[VectorOverlay], variant: SolvedVariant) -> list[VectorOverlay]:
    """Return `vectors`, keeping only the highest of any bodies that touch and move together."""
    heights = variant.display_trajectory.positions[0, :, 1]
    indices_by_height = sorted((vector.body_index for vector in vectors), key=lambda body: heights[body])
    return [
        vector
        for vector in vectors
        if not any(
            _is_attached(variant, vector.body_index, other)
            for other in indices_by_height[indices_by_height.index(vector.body_index) + 1 :]
        )
    ]
