"""Where an arrow starts: at its point of application, at its body's edge, or beside its body."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from mechanim.analysis.diagrams.vector_selection import is_overlapping_neighbor
from mechanim.analysis.diagrams.vectors import VectorOverlay, project_to_plane
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.body_labels import compute_drawn_shape, list_contact_normals
from mechanim.graphics.annotations.label_placement import LabelPlacer
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT
from mechanim.graphics.annotations.vectors.body_groups import (
    BodyGroup,
    compute_bounding_radius,
    find_carried_frames,
)
from mechanim.graphics.annotations.vectors.placement import (
    LANE_SPACING,
    SAMPLE_HALF_SIZE,
    ArrowPlacement,
    ArrowSide,
    is_outside,
)
from mechanim.graphics.core.decisions import decide_once
from mechanim.graphics.sprites.designs import compute_outline_points
from mechanim.graphics.world.bodies import compute_edge_distances, compute_facing
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Array, Indices, PlanarArray
from mechanim_physics.visuals.annotation_anchors import LengthAnchor

_LARGE_DISC_RADIUS = 0.55  # on screen: on a disc with a greater radius, arrows start at the center
_SIDE_GAP, _END_GAP = 0.3, 0.14  # on screen, from a body to an arrow of its motion
_BLOCKED_SIDE_COST = 2.0
_PROJECTILE_SIDE_COST = 0.5
_FLAT_PATH_RATIO = 0.2  # height to range, below which no arrow fits between a projectile and the ground
_ON_PATH_COST = 0.3  # of a velocity arrow that would merge with its body's path or track
_LATERAL_WEIGHT = 0.3  # against the distance along a force, in the selection of its contact point
_PUSH_PATTERN = re.compile(r"push|shove", re.IGNORECASE)  # in the name of a force
_LOWER_SIDE_COST = 2.0  # a body whose motion is prescribed has no normal force from its floor


def list_placements(
    variant: SolvedVariant,
    vector: VectorOverlay,
    samples: Trajectory,
    arrows: PlanarArray,
    scale: float,
    shown_vectors: Sequence[VectorOverlay],
) -> list[ArrowPlacement]:
    """Return the possible placements of `vector`, best first.

    `arrows` are its arrows at `samples`, and `shown_vectors` are all those that the figure shows.
    """
    index = vector.body_index
    shape = variant.appearances[index].shape
    has_components = variant.view_model.show.components
    if not variant.view_model.show.is_field_set("vectors"):
        arrows = arrows * ~find_carried_frames(variant, vector, samples, shown_vectors)

    def find_edge(state: Trajectory, vectors: PlanarArray) -> PlanarArray:
        directions = np.exp(1j * np.angle(vectors))
        local = directions * np.exp(-1j * state.angles[:, index])
        return np.asarray(directions * compute_edge_distances(shape, local, 1.0))

    if (hook := variant.appearances[index].hook) and vector.kind == "tension":
        return [ArrowPlacement(lambda state, vectors: (hook * shape.vertices[:, 1].max(), 0 * vectors))]
    arms = vector.compute_arms(samples)
    has_arm = np.abs(arms).max() > 0.02 * (shape.extent + shape.corner_radius)
    key = variant.variant_index, index, vector.kind, vector.column
    is_push = decide_once(("is_push", key), lambda: _is_push(variant, vector, arms * has_arm, arrows))
    if vector.kind == "applied" and not has_arm:
        point = _find_contact_point(variant, index, samples, -arrows if is_push else arrows)
        if point is not None:
            return [
                ArrowPlacement(
                    lambda state, vectors: (point * np.exp(1j * state.angles[:, index]), -vectors * is_push),
                    is_push=is_push,
                )
            ]
    if is_push:
        return [
            ArrowPlacement(
                lambda state, vectors: (
                    vector.compute_arms(state) if has_arm else find_edge(state, -vectors),
                    -vectors,
                ),
                is_push=True,
            )
        ]
    is_large = shape.corner_radius * scale > _LARGE_DISC_RADIUS
    is_central = shape.is_circular and (has_components or (is_large and vector.unit == "N"))
    if has_arm or vector.rim_offset is not None or is_central:
        return [ArrowPlacement(lambda state, vectors: (vector.compute_arms(state), 0 * vectors))]
    if shape.is_rectangular and vector.kind.endswith(("friction", "rubbing")):  # along the contact face

        def find_corner(state: Trajectory, vectors: PlanarArray) -> tuple[PlanarArray, PlanarArray]:
            faces = (-1j if vector.kind.endswith("friction") else 1j) * np.exp(1j * state.angles[:, index])
            return find_edge(state, vectors) + find_edge(state, faces), -0.13 * faces

        return [ArrowPlacement(find_corner)]
    is_motion = vector.unit != "N" and not variant.lab_trajectory.is_spatial
    gap = _END_GAP * (is_motion and (shape.is_circular or shape.is_rectangular))
    load_indices = [
        other.body_index
        for other in shown_vectors
        if vector.kind == "velocity" and find_carried_frames(variant, other, samples, [vector])[-1]
    ]

    def find_front(state: Trajectory, vectors: PlanarArray) -> PlanarArray:
        """Return the offset to the edge of the body, or of a body that is stuck to its front."""
        edges, directions = find_edge(state, vectors), np.exp(1j * np.angle(vectors))
        for other in load_indices:
            offsets = project_to_plane(state.positions[:, other] - state.positions[:, index]) / directions
            radius = compute_bounding_radius(variant, other)
            is_ahead = (np.abs(offsets.imag) < radius) & (np.abs(offsets) < 1.1 * (radius + own_radius))
            edges = directions * np.maximum(np.abs(edges), (offsets.real + radius) * is_ahead)
        return edges

    own_radius = compute_bounding_radius(variant, index)
    ahead = ArrowPlacement(lambda state, vectors: (find_front(state, vectors), gap * np.sign(vectors)))
    axis = complex(np.exp(0.5j * np.angle((arrows**2).sum())))
    is_oblique = abs(axis.real * axis.imag) > 0.01
    is_straight = np.abs((arrows / axis).imag).max() < 0.02
    is_rotating = np.ptp(samples.angles[:, index]) > 0.1 and not shape.is_circular
    # A wedge does not fill its bounds, so an arrow beside it would float. Its arrows start at its center.
    has_sides = shape.is_rectangular or shape.is_circular or shape.is_slender
    velocities = project_to_plane(samples.velocities[:, index])
    is_deflected = np.abs((velocities / axis).imag).max() > 0.2 * np.abs(velocities).max()
    path_kind = is_oblique, is_straight, is_rotating, is_deflected
    is_oblique, is_straight, is_rotating, is_deflected = decide_once(
        ("path_kind", key, bool(scale)), lambda: path_kind
    )
    if not (is_motion and has_sides) or (has_components and is_oblique):
        return [ahead]
    group = BodyGroup.from_vector(variant, vector, samples)
    if not is_straight or is_rotating:
        is_alone_in_top_view = variant.appearances[index].is_top_view and len(variant.appearances) == 1
        is_orbiting = any(body.is_gravity_source for body in samples.bodies)
        # An own system records no tension, so an arrow beside its body might cross a cord.
        is_tangent = is_alone_in_top_view or is_orbiting or variant.view_model.builtin_system_name is None
        if vector.kind != "velocity" or has_components or shape.is_slender or is_tangent:
            return [ahead]
        return _list_curved_path_placements(group, arrows, ahead)

    def find_end(state: Trajectory, vectors: PlanarArray) -> PlanarArray:
        directions = np.sign(vectors)
        return np.asarray(directions * group.compute_support_distances(state, directions))

    behind = ArrowPlacement(
        lambda state, vectors: (find_end(state, -vectors), -vectors - _SIDE_GAP * np.sign(vectors)),
        is_push=True,
    )
    if vector.kind == "acceleration" and is_deflected:  # as of a projectile, whose velocity sweeps one side
        sides = [
            side._replace(cost=side.cost + _PROJECTILE_SIDE_COST)
            for side in _list_side_placements(group, axis)
        ]
        path = project_to_plane(samples.positions[:, index]) / axis
        is_flat = np.ptp(path.real) < _FLAT_PATH_RATIO * np.ptp(path.imag)
        return [behind, ahead, *sides] if is_flat else [ahead, *sides]

    # For each force on the body, the cosine from this arrow to the side on which the force is drawn.
    cosines = []
    for force in shown_vectors:
        if force.body_index == index and force.unit == "N":
            values = force.compute_values(samples)
            is_push = _is_push(variant, force, force.compute_arms(samples), values)
            cosines.append((np.sign(values) * np.sign(arrows).conjugate()).real * (-1 if is_push else 1))
    is_front_taken, is_back_taken = (
        any((sign * row > 0.8).mean() > 0.2 for row in cosines) for sign in (1, -1)
    )
    placements = [
        ArrowPlacement(
            lambda state, vectors: (find_end(state, vectors), _END_GAP * np.sign(vectors)),
            cost=0.25 * (is_large or not shape.is_circular) + _BLOCKED_SIDE_COST * is_front_taken,
        ),
        behind._replace(
            cost=(0.45 if vector.kind == "velocity" else 0.9) + _BLOCKED_SIDE_COST * is_back_taken,
        ),
        *_list_side_placements(group, axis),
    ]
    return _sort_by_cost(placements, group)


def _sort_by_cost(placements: Sequence[ArrowPlacement], group: BodyGroup) -> list[ArrowPlacement]:
    """Return `placements`, best first. A replay keeps the order, to which the recorded indices refer."""
    vector, costs = group.vector, [placement.cost for placement in placements]
    order = decide_once(
        ("placement_order", group.variant.variant_index, vector.body_index, vector.kind, len(costs)),
        lambda: np.argsort(costs, kind="stable"),
    )
    return [placements[index] for index in order]


def _is_push(variant: SolvedVariant, vector: VectorOverlay, arms: PlanarArray, arrows: PlanarArray) -> bool:
    """Return whether an applied force is drawn from behind, by its name or as it points at a support."""
    shape = variant.appearances[vector.body_index].shape
    if vector.kind != "applied" or not (shape.is_rectangular or shape.is_circular) or not arrows.any():
        return False
    is_active = arrows != 0
    directions = np.sign(arrows[is_active])
    if arms.any():
        return bool((np.sign(arms[is_active]) / directions).real.mean() < -0.15)
    normals = list_contact_normals(variant, vector.body_index)
    is_blocked_ahead, is_blocked_behind = (
        any((sign * (normal / directions).real < -0.1).all() for normal in normals) for sign in (1, -1)
    )
    source = "" if vector.column is None else str(variant.display_trajectory.forces.sources[vector.column])
    is_named_push = bool(_PUSH_PATTERN.search(source))
    return ((is_blocked_ahead or is_named_push) and not is_blocked_behind) or is_overlapping_neighbor(
        variant, vector
    )


def _find_contact_point(
    variant: SolvedVariant, index: int, samples: Trajectory, outward_vectors: PlanarArray
) -> complex | None:
    """Return the point of a box's sprite that projects farthest along `outward_vectors`, such as a handle.

    It is in m, in the axes of the body at `index`. A force that turns in those axes has none.
    """
    appearance = variant.appearances[index]
    directions = np.sign(outward_vectors * np.exp(-1j * samples.angles[:, index]))[outward_vectors != 0]
    if (
        not (appearance.shape.is_rectangular and len(directions))
        or np.abs(directions - directions[0]).max() > 0.05
    ):
        return None
    points = compute_outline_points(appearance, compute_facing(samples, index))
    if not len(points):
        return None
    local_points = points / directions[0]
    return complex(points[np.argmax(local_points.real - _LATERAL_WEIGHT * np.abs(local_points.imag))])


def _make_side_placement(
    group: BodyGroup,
    side: ArrowSide,
    compute_tails: Callable[[PlanarArray], PlanarArray],
    position: float,
    lane: int,
    cost: float,
) -> ArrowPlacement:
    """`compute_tails` maps the arrows to their tails, relative to `position` (-1 to 1) along `group`."""

    def compute_offsets(state: Trajectory, vectors: PlanarArray) -> tuple[Any, Any]:
        sides = placement.compute_sides(vectors)
        across, front, back = (group.compute_support_distances(state, turn * sides) for turn in (1, 1j, -1j))
        along = (front - back + position * (front + back)) / 2
        gaps = sides * (_SIDE_GAP + LANE_SPACING * lane)
        return sides * (across + 1j * along), gaps + compute_tails(vectors)

    placement = ArrowPlacement(compute_offsets, side, cost=cost, lane=lane)
    return placement


def _list_curved_path_placements(
    group: BodyGroup, arrows: PlanarArray, ahead: ArrowPlacement
) -> list[ArrowPlacement]:
    """Return `ahead` and the placements parallel to a velocity that turns, best first."""
    variant, forces = group.variant, group.samples.forces
    headings = np.sign(arrows[arrows != 0])
    is_reversing = bool(((headings[1:] / headings[:-1]).real < -0.5).any())
    normals, tensions = (
        np.sign(
            project_to_plane(
                forces.vectors[:, (forces.bodies == group.vector.body_index) & (forces.kinds == kind)].sum(
                    axis=1
                )
            )
        )
        for kind in ("normal", "tension")
    )
    is_on_path = variant.lab_trajectory.gravity and not tensions.any()
    is_default = not variant.view_model.show.is_field_set("vectors")
    placements = [ahead._replace(cost=_ON_PATH_COST * bool((is_on_path and is_default) or group.join_times))]

    def compute_sides(turn: complex, vectors: PlanarArray) -> PlanarArray:
        """An arrow that reverses stays above or below its body."""
        return np.asarray(turn * np.sign(vectors) * np.where(is_reversing & (vectors.real < 0), -1, 1))

    for turn in (1j, -1j):
        sides = compute_sides(turn, arrows)
        is_blocked = (sides * (normals - tensions).conjugate()).real < -0.5
        is_concave = (
            sides * project_to_plane(group.samples.accelerations[:, group.vector.body_index]).conjugate()
        ).real > 0
        cost = 0.04 + 2 * _BLOCKED_SIDE_COST * is_blocked.mean() + 0.2 * (is_concave & (normals == 0)).mean()
        placements += [
            _make_side_placement(
                group,
                partial(compute_sides, turn),
                partial(np.multiply, -fraction),
                0.0,
                0,
                float(cost) + 0.08 * (fraction != 0.5),
            )
            for fraction in (0.5, 0.0, 1.0)
        ]
    return _sort_by_cost(placements, group)


def _list_side_placements(group: BodyGroup, axis: complex) -> list[ArrowPlacement]:
    """Return the placements parallel to `axis`, on either side of `group`."""
    variant, samples, index = group.variant, group.samples, group.vector.body_index
    shape = compute_drawn_shape(variant.appearances[index], samples, index)
    normals = list_contact_normals(variant, index, has_loads=True)
    positions = project_to_plane(samples.positions)
    offsets = np.delete(positions, index, axis=1) - positions[:, [index]]
    size = shape.extent + 2 * shape.corner_radius

    # The arrow is centered on the body, starts near its middle, or ends there.
    tail_functions: list[Callable[[PlanarArray], PlanarArray]] = [
        lambda vectors: -vectors / 2,
        lambda vectors: np.asarray(0.25 * np.sign(vectors), complex),
        lambda vectors: 0.25 * np.sign(vectors) - vectors,
    ]
    options = [*product(range(3), (0, 1), [0.0]), (0, 2, 0.0), (0, 0, 0.8), (0, 0, -0.8)]
    has_right_dimension = any(
        isinstance(anchor, LengthAnchor)
        and anchor.offset_direction.real > 0.9
        and abs(anchor.end.real - positions[0, index].real) < size
        for anchor in variant.visuals.annotation_anchors
    )
    preferred_side = 1j * axis if abs(axis.real) > 0.1 else complex(-1 if has_right_dimension else 1)
    placements = []
    for side in (preferred_side, -preferred_side):
        # Other bodies count by how near they are, and how directly on this side.
        crowding = (offsets / side).real.clip(0) * size / (np.abs(offsets) ** 2 + size**2).clip(1e-300)
        cost = (
            0.03
            + 0.02 * (side != preferred_side)
            + _LOWER_SIDE_COST * (side.imag < -0.5 and bool(variant.lab_trajectory.gravity))
            + 0.7 * float(crowding.max(initial=0))
            + _BLOCKED_SIDE_COST
            * (2 if side.imag < -0.5 else 0.3)
            * any((normal / side).real < -0.5 for normal in normals)
        )
        placements += [
            _make_side_placement(
                group,
                side,
                tail_functions[tail_index],
                position,
                lane,
                cost + 0.12 * lane + 0.1 * bool(tail_index or position) + 0.05 * (tail_index == 2),
            )
            for lane, tail_index, position in options
        ]
    return placements


def compute_collision_fractions(placer: LabelPlacer, points: PlanarArray, frames: Indices) -> Array:
    """Return how much each candidate collides, from its `points` (frame, candidate, point) on screen."""
    weights = placer.compute_weights(points.reshape(len(frames), -1), SAMPLE_HALF_SIZE, frames)
    is_colliding = weights.reshape(points.shape) >= SOLID_WEIGHT
    return np.asarray(
        0.5 * is_colliding.any(axis=2).mean(axis=0)
        + is_colliding.mean(axis=(0, 2))
        + 3 * is_outside(points, placer).any(axis=(0, 2))
    )
