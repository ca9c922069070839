"""Velocity arrows that name a state: a static one at the start, and symbols on each side of a collision."""

import math
from collections.abc import Sequence

import numpy as np

from mechanim.analysis.diagrams.asked_dimensions import find_asked_dimensions
from mechanim.analysis.diagrams.dimensions import list_marked_velocity_indices
from mechanim.analysis.diagrams.vectors import VectorOverlay, find_size_key
from mechanim.analysis.states.collisions import find_collision, list_phase_symbols
from mechanim.analysis.states.initial_velocities import select_initial_velocities
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, hold_track, interpolate_track
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrow_geometry import Arrow, ArrowStyle, CurvedArrow
from mechanim.graphics.annotations.arrow_placement import compute_collision_fractions
from mechanim.graphics.annotations.arrows import ArrowSet, DrawnArrow
from mechanim.graphics.annotations.body_labels import compute_drawn_shape, compute_support_distances
from mechanim.graphics.annotations.label_candidates import clamp_centers
from mechanim.graphics.annotations.label_placement import Annotation, LabelNode, LabelPlacer
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT
from mechanim.graphics.annotations.vectors.initial_arrows import find_stale_frames
from mechanim.graphics.annotations.vectors.label_targets import make_head_annotation
from mechanim.graphics.annotations.vectors.placement import LANE_SPACING
from mechanim.graphics.core.decisions import decide_once
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem, conceal_results, make_switch_item
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.scene_graph.geometry import Rect, to_xy
from mechanim.text.caption import Caption
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray

_SIDE_GAP = 0.3  # scene units, from a body to an arrow beside it
_MIN_SEPARATION = 0.3  # scene units, between the static arrow and the moving one
_LABEL_GAP = 0.22  # scene units, from a shaft to its label
_SCENERY_GAP = 0.08 + 0.08j  # scene units
_LEVEL_MARK_HALF_SIZE = 0.9 + 0.3j  # scene units, of a level arrow with its label
_LANE_WIDTH = 0.58  # scene units, from a body to the label of an arrow beside it
_AXIAL_ARROW_LENGTH = 1.6  # scene units, reserved behind a body for an arrow on its line of motion
_RAMP_GAPS = (0.15, 0.7)  # scene units from a label, between which a raised arrow descends
_MAX_AXIS_SINE = 0.1  # of the angle from an axis, up to which an arrow counts as parallel to it
_LABEL_DISTANCES = np.array([0.4, 0.8, 1.3])  # scene units, beside an arrow
_MIN_CURVING_SINE = 0.05  # of the angle between a velocity and an acceleration
_PROJECTILE_DISTANCE_RATIO = 2.2  # to the length of the initial arrow, which lies along the path
_SAMPLE_FRACTIONS = np.linspace(0, 1, 5)  # along an arrow


class InitialArrow(Arrow):
    """The arrow of an initial velocity, which stays where its body started."""

    label: LabelNode | None = None  # if that has a fixed position, and so no annotation


class StateArrowSet(ArrowSet):
    """The vector arrows of a clip, with those of the given initial velocities."""

    def __init__(
        self,
        variants: Sequence[SolvedVariant],
        timeline: Timeline,
        axes: Array,
        text_size: float,
        is_compact: bool,
    ) -> None:
        super().__init__(variants, timeline, axes, text_size, is_compact)
        self._state_timeline = timeline
        self._state_text_size = text_size
        self._initial_captions = select_initial_velocities(variants[0])
        show = variants[0].view_model.show
        is_plain_question = (
            len(variants) == 1 and timeline.is_paused.any() and not (show.values or show.components)
        )
        self._marked_indices = list_marked_velocity_indices(variants[0]) if is_plain_question else []

    @property
    def annotated_indices(self) -> list[int]:
        """The indices of the bodies whose initial velocities are labeled."""
        return list(self._initial_captions)

    def _measure_caption(self, variant: SolvedVariant, caption: Caption) -> LayoutBlock:
        entry = TextItem(caption, variant.view_model.theme.quantity_colors["velocity"])
        item = conceal_results(entry, self._state_timeline.is_answered) or entry
        return item.measure_block(math.inf, self._state_text_size)

    def compute_extents(self, variant: SolvedVariant) -> list[Extent]:
        extents = super().compute_extents(variant)
        trajectory = variant.display_trajectory
        has_acceleration = any(
            vector.kind == "acceleration" for vector in self.vectors[variant.variant_index]
        )
        for index, caption in self._initial_captions.items():
            block = self._measure_caption(variant, caption)
            center, velocity = (
                complex(values[0, index] @ (1, 1j, 0))
                for values in (trajectory.positions, trajectory.velocities)
            )
            if label_side := _find_side_opposite_axle(variant, index):
                backward = -velocity / abs(velocity)
                rear = backward * compute_support_distances(
                    variant.appearances[index].shape, np.array(backward)
                )
                label_size = complex(block.width, block.height)
                label_center = backward * _AXIAL_ARROW_LENGTH / 2 + label_side * _LANE_WIDTH
                corners = [
                    0,
                    backward * _AXIAL_ARROW_LENGTH,
                    label_center - label_size / 2,
                    label_center + label_size / 2,
                ]
                extents.append(
                    Extent(Rect.from_points(to_xy([center + rear])), Rect.from_points(to_xy(corners)))
                )
                continue
            is_vertical = abs(velocity.real) < _MAX_AXIS_SINE * abs(velocity)
            side = 1 if is_vertical else 1j
            offset = side * float(compute_support_distances(variant.appearances[index].shape, np.array(side)))
            if is_vertical:
                width = block.width + _LANE_WIDTH
                extents.append(
                    Extent(
                        Rect.from_points(to_xy([center - offset, center + offset])), Rect(-width, 0, width, 0)
                    )
                )
            else:
                height = (block.height + _LANE_WIDTH) * (2 if has_acceleration and velocity else 1)
                extents.append(
                    Extent(
                        Rect.from_points(to_xy([center + offset])),
                        Rect(-block.width / 2, 0, block.width / 2, height),
                    )
                )
        return extents

    def draw_arrows(
        self, variant: SolvedVariant, viewport: Viewport, placer: LabelPlacer
    ) -> list[DrawnArrow]:
        arrows = []
        fixed_labels = []
        for arrow in super().draw_arrows(variant, viewport, placer):
            if arrow.vector.kind != "velocity" or not isinstance(node := arrow.node, Arrow):
                arrows.append(arrow)
                continue
            arrow = self._relabel_around_collision(variant, arrow)
            caption = self._initial_captions.get(arrow.vector.body_index)
            if not caption:
                arrows.append(arrow)
                continue
            initial, annotation = self._draw_initial_arrow(variant, viewport, placer, arrow.vector)
            placer.add_obstacles([*initial.obstacles, initial.margin_obstacle])
            if _is_above_body(viewport, initial) and (label := _fix_label_above(initial, annotation, placer)):
                initial.label = label
                fixed_labels.append(label)
                annotation = annotation._replace(is_visible=False)
            arrows.append(DrawnArrow(arrow.vector, initial, annotation))
            arrows.append(_hide_near_arrow(arrow, node, initial, variant, viewport))
        for label in fixed_labels:
            arrows = [_raise_over_label(arrow, label, variant, placer) for arrow in arrows]
        return arrows

    def _track_arrow(self, vector: VectorOverlay, viewport: Viewport) -> ArrayTrack:
        """Return the arrows of `vector`, which have no length while the body is at its initial arrow."""
        arrows = super()._track_arrow(vector, viewport)
        if vector.kind == "velocity" and vector.body_index in self._marked_indices:
            is_marked = (viewport.frames.times == 0) & viewport.timeline.get_visibility("marks")
            arrows = arrows.map(np.multiply, hold_track(~is_marked))
        if vector.kind != "velocity" or vector.body_index not in self._initial_captions:
            return arrows
        centers, impulse_times = viewport.centers[:, vector.body_index], viewport.trajectory.impulses.times
        distance = abs(arrows.frames[0]) * (
            _PROJECTILE_DISTANCE_RATIO if _is_projectile(viewport, vector.body_index) else 1
        )
        is_departing = np.logical_and.accumulate(np.abs(centers - centers[0]) < distance)
        is_departing &= viewport.frames.times < impulse_times[impulse_times > 0].min(initial=math.inf)
        return arrows.map(
            np.multiply, hold_track(~(is_departing & viewport.timeline.get_visibility("givens")))
        )

    def _relabel_around_collision(self, variant: SolvedVariant, arrow: DrawnArrow) -> DrawnArrow:
        show, vector = variant.view_model.show, arrow.vector
        is_custom = show.values or show.components or "velocity_symbol" in variant.view_model.explicit_labels
        collision = None if is_custom or find_size_key(variant, vector) else find_collision(variant)
        if not (collision and vector.body_index in collision.body_indices):
            return arrow
        symbols = list_phase_symbols(variant, collision, vector.body_index, vector.symbol)
        entries = [TextItem(symbol, vector.color, is_centered=True) for symbol in symbols]
        item = (
            make_switch_item(entries, self._state_timeline.count_passed_times(collision.time)) or entries[0]
        )
        block = item.measure_block(math.inf, self._state_text_size)
        return arrow._replace(annotation=arrow.annotation._replace(block=block))

    def _draw_initial_arrow(
        self, variant: SolvedVariant, viewport: Viewport, placer: LabelPlacer, overlay: VectorOverlay
    ) -> tuple[InitialArrow, Annotation]:
        """Return the static arrow of `overlay` at t = 0, which has no length at rest, and its label."""
        index, frame_count = overlay.body_index, len(viewport.frames.times)
        vector = complex(super()._track_arrow(overlay, viewport).frames[0])
        block = self._measure_caption(variant, self._initial_captions[index])
        tail, side = _select_tail(variant, viewport, placer, index, vector)
        is_visible = viewport.timeline.get_visibility("givens") & ~find_stale_frames(variant, viewport, index)
        node = InitialArrow(
            hold_track(np.full(frame_count, tail)),
            hold_track(np.full(frame_count, vector)),
            is_visible,
            overlay.color,
            variant.view_model.theme.background,
            arrow_style=ArrowStyle.VELOCITY,
        ).set_name(f"{viewport.frames.bodies[index].name}.initial_velocity")
        annotation = make_head_annotation(node, block, overlay.color)
        if not vector:
            radius = float(_compute_body_extents(viewport, index, np.array(side)))
            return node, annotation._replace(
                target=tail,
                direction=np.full(frame_count, 1j),
                clearance=radius + 0.1,
                is_visible=is_visible,
                target_shifts=(),
            )
        # A projectile passes along an arrow in front of it, and then drops below it.
        if _is_projectile(viewport, index) and ((tail - viewport.centers[0, index]) / vector).real > 0:
            return node, annotation._replace(
                direction=node.directions * np.sqrt(side / node.directions),
                target_shifts=(-node.vectors / 2,),
            )
        return node, annotation._replace(
            target=tail + vector / 2,
            direction=np.full(frame_count, side),
            clearance=_LABEL_GAP,
            target_shifts=(-node.vectors / 2, node.vectors / 2),
            shift_directions=(-node.directions, node.directions),
        )


def _is_projectile(viewport: Viewport, index: int) -> bool:
    """Return whether the body at `index` starts in free flight, on a curved path."""
    frames = viewport.frames
    is_constraint = (frames.forces.bodies == index) & np.isin(frames.forces.kinds, ("normal", "tension"))
    velocity, acceleration = (
        values[0, index] @ (1, 1j, 0) for values in (frames.velocities, frames.accelerations)
    )
    product = acceleration * velocity.conjugate()
    return bool(
        abs(product.imag) > _MIN_CURVING_SINE * abs(product)
        and not frames.forces.vectors[0, is_constraint].any()
    )


def _find_side_opposite_axle(variant: SolvedVariant, index: int) -> complex:
    """Return the unit normal of a body's initial path that points away from the hinged body it strikes.

    It is 0 if the body at `index` strikes no hinged body.
    """
    trajectory = variant.lab_trajectory
    forces, collision = trajectory.forces, find_collision(variant)
    velocity = complex(trajectory.velocities[0, index] @ (1, 1j, 0))
    hinged_indices = set(forces.bodies[forces.kinds == "hinge"].tolist()) - {index}
    if not (collision and velocity and hinged_indices):
        return 0j
    normal = 1j * velocity / abs(velocity)
    offset = (trajectory.positions[0, index] - trajectory.positions[0, min(hinged_indices)]) @ (1, 1j, 0)
    return normal * math.copysign(1, (offset / normal).real)


def _compute_body_extents(viewport: Viewport, index: int, directions: PlanarArray) -> Array:
    """Return how far the body at `index` extends on screen along each of `directions` at t = 0."""
    shape = compute_drawn_shape(viewport.appearances[index], viewport.frames, index)
    local = directions * np.exp(-1j * viewport.frames.angles[0, index])
    return viewport.scale * compute_support_distances(shape, local)


def _select_tail(
    variant: SolvedVariant, viewport: Viewport, placer: LabelPlacer, index: int, vector: complex
) -> tuple[complex, complex]:
    """Return the tail of the initial arrow `vector`, and the side of its label.

    The arrow of an oblique launch starts at the edge. Any other is beside the path, clear of the body.
    """
    center = complex(viewport.centers[0, index])
    if not vector:
        return center, 1j
    direction = vector / abs(vector)
    upper = 1j * direction * math.copysign(1, direction.real)
    if side := _find_side_opposite_axle(variant, index):  # a lateral offset would misstate the lever arm
        gap = float(_compute_body_extents(viewport, index, np.array(-direction))) + _SCENERY_GAP.real
        return center - gap * direction - vector, side
    if _is_projectile(viewport, index):
        front, top = center + np.array([direction, upper]) * _compute_body_extents(
            viewport, index, np.array([direction, upper])
        )
        box = (
            np.array([[top + (_SIDE_GAP + _LABEL_GAP) * upper]]),
            _LEVEL_MARK_HALF_SIZE,
            placer.keyframes[:1],
        )
        if abs(direction.imag) > _MAX_AXIS_SINE:
            return complex(front), upper
        if placer.compute_weights(*box).max() >= SOLID_WEIGHT:  # as under an aircraft
            back = 2 * center - complex(front) - _SIDE_GAP * direction
            is_blocked = placer.intersect_scenery(back - vector * _SAMPLE_FRACTIONS[None], _SCENERY_GAP).any()
            return complex(front) if is_blocked else back - vector, upper
    is_vertical = abs(direction.real) < _MAX_AXIS_SINE
    has_floor = variant.lab_trajectory.gravity and not is_vertical
    sides = np.array([upper] if has_floor else [upper, -upper])
    forces = viewport.frames.forces
    tension = forces.vectors[0, (forces.bodies == index) & (forces.kinds == "tension")].sum(axis=0)
    if (np.sign(tension @ (1, 1j, 0)) / upper).real > 0.9:  # the rope is on the upper side
        sides = np.array([-upper])
    tails = center + sides * (_compute_body_extents(viewport, index, sides) + _SIDE_GAP)
    if not (is_vertical and variant.lab_trajectory.gravity):  # where the ground may be just behind the body
        tails -= vector / 2
    if has_floor and abs(direction.imag) > _MAX_AXIS_SINE:  # a dimension may take the first lane
        tails, sides = np.append(tails, tails + LANE_SPACING * sides), np.tile(sides, 2)
        # Wholly behind the center, the arrow also clears that dimension's extension line.
        tails, sides = np.append(tails, tails - vector / 2 - _LABEL_GAP * direction), np.tile(sides, 2)
    # The arrow, and the start of its label.
    points = tails[:, None] + np.hstack(
        [np.tile(vector * _SAMPLE_FRACTIONS, (len(sides), 1)), vector / 2 + np.outer(sides, _LABEL_DISTANCES)]
    )
    frames = placer.keyframes
    costs = compute_collision_fractions(placer, np.broadcast_to(points, (len(frames), *points.shape)), frames)
    costs = costs + placer.intersect_scenery(points[:, : len(_SAMPLE_FRACTIONS)], _SCENERY_GAP).any(axis=1)
    if is_vertical:  # the label extends across the lanes, so it would cross a dimension on that side
        costs += np.isin(
            sides.round(), [item.offset_direction for item in find_asked_dimensions(variant).values()]
        )
    best = decide_once((placer.key, "initial_arrow", index, len(tails)), costs.argmin)
    return complex(tails[best]), complex(sides[best])


def _is_above_body(viewport: Viewport, initial: Arrow) -> bool:
    """Return whether `initial` is a level arrow above the only body, seen from the side."""
    vector, tail = initial.vectors[-1], initial.tails[-1]
    return bool(
        viewport.frames.gravity
        and len(viewport.frames.bodies) == 1
        and abs(vector.imag) < _MAX_AXIS_SINE * abs(vector)
        and (tail - viewport.centers[0, 0]).imag > _SIDE_GAP
    )


def _fix_label_above(initial: Arrow, annotation: Annotation, placer: LabelPlacer) -> LabelNode | None:
    """Return the label of the level arrow `initial`, centered above it, or None if scenery is there."""
    block = annotation.block
    center = initial.tails[-1] + initial.vectors[-1] / 2 + 1j * (_LABEL_GAP + block.height / 2)
    centers = clamp_centers(
        np.full(len(initial.tails), center), complex(block.width, block.height) / 2, placer.rect
    )
    label = LabelNode(block, hold_track(centers), initial.is_visible).set_name(annotation.name)
    if placer.intersect_scenery(centers[:1, None], label.half_size + _SCENERY_GAP).any():
        return None
    label.is_inside = False
    placer.add_label(label)
    return label


def _copy_arrow(
    arrow: DrawnArrow, node: Arrow, tails: ArrayTrack, is_visible: Mask, variant: SolvedVariant
) -> Arrow:
    vectors = node.head_track.map(np.subtract, node.tail_track)
    colors = arrow.vector.color, variant.view_model.theme.background
    result = Arrow(tails, vectors, is_visible, *colors, arrow_style=node.arrow_style).set_name(node.name)
    result.group_names = node.group_names
    return result


def _raise_over_label(
    arrow: DrawnArrow, label: LabelNode, variant: SolvedVariant, placer: LabelPlacer
) -> DrawnArrow:
    """Return `arrow`, which rises smoothly over `label` if it is a motion arrow at that height."""
    node = arrow.node
    if isinstance(node, InitialArrow | CurvedArrow) or arrow.vector.unit == "N":
        return arrow
    offsets = node.tails + node.vectors / 2 - label.centers
    gaps = np.abs(offsets.real) - np.abs(node.vectors.real) / 2 - label.half_size.real
    heights = (label.half_size.imag + _MIN_SEPARATION - offsets.imag).clip(0)
    # An acceleration arrow also passes over the initial arrow, where a velocity arrow is hidden.
    depth = _LANE_WIDTH if arrow.vector.kind == "acceleration" else 0.0
    heights *= offsets.imag > -label.half_size.imag - depth
    lifts = interpolate_track(1j * heights * np.interp(gaps, _RAMP_GAPS, (1, 0)))
    if not lifts.frames.any():
        return arrow
    raised = _copy_arrow(arrow, node, node.tail_track.map(np.add, lifts), node.is_visible, variant)
    placer.add_obstacles(raised.obstacles)
    return arrow._replace(
        node=raised, annotation=arrow.annotation._replace(target=arrow.annotation.target.map(np.add, lifts))
    )


def _hide_near_arrow(
    arrow: DrawnArrow, node: Arrow, initial: Arrow, variant: SolvedVariant, viewport: Viewport
) -> DrawnArrow:
    """Return `arrow`, hidden in the frames in which it would touch `initial` or its ghost."""
    points, initial_points = (
        entry.tails[:, None] + entry.vectors[:, None] * _SAMPLE_FRACTIONS for entry in (node, initial)
    )
    distances = np.abs(points[:, :, None] - initial_points[:, None]).min(axis=(1, 2))
    index = arrow.vector.body_index
    radius = _compute_body_extents(viewport, index, np.array([1, 1j])).min()
    is_on_ghost = np.abs(points - viewport.centers[0, index]).min(axis=1) < radius
    is_visible = node.is_visible & ~(initial.is_visible & ((distances < _MIN_SEPARATION) | is_on_ghost))
    return arrow._replace(
        node=_copy_arrow(arrow, node, node.tail_track, is_visible, variant),
        annotation=arrow.annotation._replace(is_visible=is_visible),
    )
