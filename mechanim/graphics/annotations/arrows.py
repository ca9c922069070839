"""Vector arrows on bodies. All vectors with the same unit share one scale throughout a clip."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.vector_selection import select_vectors
from mechanim.analysis.diagrams.vectors import (
    VectorOverlay,
    find_size_key,
    project_to_plane,
)
from mechanim.analysis.notation.meanings import format_vector_id
from mechanim.analysis.notation.symbols import add_subscript
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, hold_track, sample_trajectory
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrow_geometry import (
    HEAD_LENGTH,
    Arrow,
    ArrowStyle,
    CurvedArrow,
    make_styled_outline,
    separate_collinear_arrows,
)
from mechanim.graphics.annotations.arrow_labels import ArrowLabels
from mechanim.graphics.annotations.arrow_placement import (
    compute_collision_fractions,
    list_placements,
)
from mechanim.graphics.annotations.body_labels import list_contact_normals
from mechanim.graphics.annotations.label_candidates import COLLINEAR_OFFSET_COSTS
from mechanim.graphics.annotations.label_placement import PROXIMITY_OFFSET_COSTS, Annotation, LabelPlacer
from mechanim.graphics.annotations.vectors.body_groups import BodyGroup, find_carried_frames
from mechanim.graphics.annotations.vectors.components import track_components
from mechanim.graphics.annotations.vectors.label_targets import (
    make_distance_annotation,
    make_head_annotation,
    make_side_annotation,
)
from mechanim.graphics.annotations.vectors.placement import LANE_SPACING, ArrowPlacement
from mechanim.graphics.annotations.vectors.placement_selection import select_placements
from mechanim.graphics.annotations.vectors.scale_fitting import (
    MAX_COMPACT_LENGTH,
    MAX_LENGTH,
    MAX_LENGTH_WITH_PANELS,
    select_scale,
)
from mechanim.graphics.core.decisions import decide_once, decide_per_frame, is_parametric
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.scene_graph.geometry import Rect, to_xy
from mechanim.graphics.scene_graph.members import merge_friction_kinds
from mechanim.graphics.scene_graph.nodes import make_fill
from mechanim.text.numbers import round_down
from mechanim_physics import InputError, Trajectory
from mechanim_physics.quantities.quantity_series import QuantityReference
from mechanim_physics.trajectory.array_types import Array, Indices, Mask, PlanarArray

_BODY_LENGTH_FRACTION, _MAX_ZOOM = 0.8, 1.4  # for the longest arrow over a long body
_KEY_LENGTH_RATIO = 0.62  # the maximum, relative to the longest arrow
_MAX_PUSH_LABEL_WIDTH = 2.0  # on screen, reserved behind the tail, as the body is in the way at the head
_MIN_ARC_RADIUS, _ARC_GAP, _ARC_SPACING = 0.7, 0.27, 0.32  # on screen
_ARC_SIDES = 1j * np.exp(0.25j * math.pi * np.array([0, -1, 1, -2, 2, -3, 3, 4]))  # the best first
_STYLES_BY_UNIT = {
    "m": ArrowStyle.DISTANCE,
    "m/s": ArrowStyle.VELOCITY,
    "kg·m/s": ArrowStyle.VELOCITY,
    "m/s²": ArrowStyle.ACCELERATION,
}


class DrawnArrow(NamedTuple):
    vector: VectorOverlay
    node: Arrow | CurvedArrow
    annotation: Annotation
    is_push: bool = False  # whether its head touches the body


class ArrowSet:
    """The vector arrows of all variants of a clip."""

    def __init__(
        self,
        variants: Sequence[SolvedVariant],
        timeline: Timeline,
        axes: Array,
        text_size: float,
        is_compact: bool,
    ) -> None:
        self._show = show = variants[0].view_model.show
        self._axes = axes
        overlays_by_entry = select_vectors(variants)
        for entry, overlays in overlays_by_entry.items():
            if not any(overlays) and show.is_field_set("vectors") and not is_parametric():
                raise InputError.at("show.vectors", _explain_missing_vector(entry))
        self.vectors = {
            variant.variant_index: list(
                {
                    (overlay.body_index, overlay.kind, overlay.column, overlay.rim_offset): overlay
                    for overlays in overlays_by_entry.values()
                    for overlay in overlays[index]
                }.values()
            )
            for index, variant in enumerate(variants)
        }
        self._labels = ArrowLabels(variants, self.vectors, timeline, axes, text_size)
        has_panels = show.graphs or show.bars or show.free_body or len(variants) > 1
        max_length = (
            MAX_COMPACT_LENGTH if is_compact else MAX_LENGTH_WITH_PANELS if has_panels else MAX_LENGTH
        )
        values: dict[tuple[str, bool], list[PlanarArray]] = {}
        states: list[tuple[VectorOverlay, Trajectory]] = []
        for variant in variants:
            state = sample_trajectory(timeline, variant.display_trajectory)
            states += [
                (vector, state.frames) for vector in self.vectors[variant.variant_index] if vector.unit != "m"
            ]
        for vector, frames in states:
            values.setdefault((vector.unit, vector.is_rotational), []).append(
                vector.compute_values(frames, axes)
            )
        gravity = variants[0].lab_trajectory.gravity
        self._scales = {key: select_scale(rows, max_length, *key, gravity) for key, rows in values.items()}
        # Variants share one scale, and a legend's reference arrow states it.
        self._can_zoom = len(variants) == 1 and not self.build_legend_entries(variants[0])
        self.has_distorted_arrow = any(self._find_distorted_frames(*entry).any() for entry in states)

    def _find_distorted_frames(self, vector: VectorOverlay, frames: Trajectory) -> Mask:
        """Return whether the arrow of `vector` is visibly not to scale in each of `frames`."""
        scale, values = (
            self._scales[vector.unit, vector.is_rotational],
            vector.compute_values(frames, self._axes),
        )
        return (
            scale.is_distorted(values)
            if vector.unit == "N"
            else scale.is_distorted_steadily(values, frames.times)
        )

    def _scale_to_screen(self, vector: VectorOverlay, trajectory: Trajectory) -> PlanarArray:
        scale = self._scales[vector.unit, vector.is_rotational]
        return scale.compute_arrows(vector.compute_values(trajectory, self._axes))

    def build_legend_entries(self, variant: SolvedVariant) -> list[TextItem]:
        """Return a reference arrow of round magnitude for each kind whose legend label the file sets."""
        entries = []
        for kind in dict.fromkeys(QuantityReference.from_text(entry).name for entry in self._show.vectors):
            vector = next(
                (
                    overlay
                    for overlay in self.vectors[variant.variant_index]
                    if kind in overlay.overlay_names and overlay.unit != "m" and not overlay.is_rotational
                ),
                None,
            )
            caption = variant.format_label(f"{kind}_key")
            if (
                vector
                and caption.runs
                and {f"{kind}_key", "arrow_scale"} & variant.view_model.explicit_labels
            ):
                scale = self._scales[vector.unit, False]
                factor = scale.length_per_unit
                magnitude = variant.view_model.number_style.round_in_display_unit(
                    round_down,
                    _KEY_LENGTH_RATIO * scale.max_linear_length / factor,
                    vector.unit,
                )
                length = magnitude * factor
                outline = make_styled_outline(-length / 2, length, _select_style(vector))
                caption = caption.with_suffix(
                    " ", variant.format_label("arrow_scale", size=(magnitude, vector.unit))
                )
                entries.append(
                    TextItem(
                        caption,
                        vector.color,
                        partial(make_fill, outline, vector.color),
                        length,
                    )
                )
        return entries

    def compute_extents(self, variant: SolvedVariant) -> list[Extent]:
        """Return the arrows' extents, one for each of several time intervals, as an arrow's length varies."""
        if not self.vectors[variant.variant_index]:
            return []
        trajectory = variant.display_trajectory
        samples = trajectory.at(
            np.union1d(
                trajectory.times[:: 1 + len(trajectory.times) // 300], np.linspace(0, trajectory.duration, 65)
            )
        )
        return [
            extent
            for vector in self.vectors[variant.variant_index]
            for extent in self._compute_vector_extents(variant, vector, samples)
        ]

    def _compute_vector_extents(
        self, variant: SolvedVariant, vector: VectorOverlay, samples: Trajectory
    ) -> Iterator[Extent]:
        centers = project_to_plane(samples.positions[:, vector.body_index], self._axes)
        if vector.unit == "m":
            start = Rect.from_points(to_xy([0 if vector.kind == "position" else centers[0]]))
            yield Extent(start, Rect(0, 0, 0, 0).with_margin(HEAD_LENGTH))
            return
        label = self._labels.measure_label(variant, vector, vector.symbol, hold_track(np.zeros(1)), True)
        if vector.is_rotational:
            swept = Rect.from_points(to_xy(centers))
            for rect, margin in (
                (swept.with_margin(_compute_arc_clearance(variant, vector)), _ARC_GAP + 0.12),
                (swept, _MIN_ARC_RADIUS + 0.12),
            ):
                yield Extent(rect, Rect(-margin, 0, margin, margin + label.height + 0.1))
            return
        arrows = self._scale_to_screen(vector, samples)
        vectors = self.vectors[variant.variant_index]
        placements = list_placements(variant, vector, samples, arrows, 0.0, vectors)
        # Earlier parallel arrows of the body's motion take its front, or else the inner lanes.
        lane = sum(
            other.body_index == vector.body_index
            and other.unit.endswith(("m/s", "m/s²"))
            and np.abs((np.sign(other.compute_values(samples)) * arrows.conjugate()).imag).max() < 0.1
            for other in vectors[: vectors.index(vector)]
        )
        placement = placements[0]
        if lane and not placement.side:
            placement = next((entry for entry in placements if entry.side), placement)
            lane -= 1
        world_offsets, tails = placement.compute_offsets(samples, arrows)
        sides = placement.compute_sides(arrows)
        tails = tails + lane * LANE_SPACING * sides
        heads = tails + arrows
        if placement.side:
            targets = (tails + heads) / 2
        else:
            targets, sides = (tails, -np.sign(arrows)) if placement.is_push else (heads, np.sign(arrows))
        # A wide label may move above or below its arrow.
        max_width = _MAX_PUSH_LABEL_WIDTH if placement.is_push and vector.unit == "N" else 0.9
        width = min(label.width + 0.1, 1.4 if placement.side else max_width)
        label_corners = targets + sides.real * width + 1j * sides.imag * (label.height + 0.1)
        overhangs = 0.35 * label.width * np.abs(sides.imag)
        corners = np.column_stack([tails, heads, label_corners - overhangs, label_corners + overhangs])
        for interval in np.array_split(np.arange(len(samples.times)), 24):
            yield Extent(
                Rect.from_points(to_xy((centers + world_offsets)[interval])),
                Rect.from_points(to_xy(corners[interval])).with_margin(0.12),
            )

    def draw_arrows(
        self, variant: SolvedVariant, viewport: Viewport, placer: LabelPlacer
    ) -> list[DrawnArrow]:
        """Return the arrows of `variant` and of their components, and add them to the obstacles of `placer`.

        Arrows that have only one possible position come first, so that the others avoid them.
        """
        vectors = self.vectors[variant.variant_index]
        tracks = {
            vector: self._track_arrow(vector, viewport) for vector in vectors if not vector.is_rotational
        }
        placements = {
            vector: list_placements(variant, vector, viewport.frames, track.frames, viewport.scale, vectors)
            if vector.unit != "m"
            else [ArrowPlacement(lambda _, arrows: (0 * arrows, -arrows))]
            for vector, track in tracks.items()
        }
        fixed = [vector for vector in tracks if len(placements[vector]) == 1]
        fixed_tails = separate_collinear_arrows(
            [
                placements[vector][0].track_tails(viewport, vector.body_index, tracks[vector])
                for vector in fixed
            ],
            [tracks[vector] for vector in fixed],
        )
        tails = dict(zip(fixed, fixed_tails, strict=True))
        drawn: dict[VectorOverlay, list[DrawnArrow]] = {}
        for vector in sorted(vectors, key=lambda vector: (vector not in tails, not vector.is_rotational)):
            if vector.is_rotational:
                drawn[vector] = [self._draw_curved_arrow(variant, vector, viewport, placer)]
            else:
                group = BodyGroup.from_vector(variant, vector, viewport.frames)
                indices = np.zeros(len(viewport.frames.times), np.intp)
                if vector not in tails:
                    name = merge_friction_kinds(get_arrow_name(vector, viewport.frames))
                    indices = decide_per_frame(
                        (placer.key, "placement", name, len(placements[vector])),
                        len(indices),
                        partial(
                            select_placements,
                            placements[vector],
                            vector.body_index,
                            group.join_times,
                            tracks[vector],
                            viewport,
                            placer,
                        ),
                    )
                    tails[vector] = _track_selected_tails(
                        placements[vector], indices, viewport, vector.body_index, tracks[vector]
                    )
                drawn[vector] = self._draw_straight_arrow(
                    group, viewport, (placements[vector], indices), (tails[vector], tracks[vector])
                )
            placer.add_obstacles([obstacle for arrow in drawn[vector] for obstacle in arrow.node.obstacles])
        arrows = [arrow for vector in vectors for arrow in drawn[vector]]
        placer.add_obstacles(
            [arrow.node.margin_obstacle for arrow in arrows if isinstance(arrow.node, Arrow)]
        )
        placer.add_arrow_regions([region for arrow in arrows for region in arrow.node.label_regions])
        return arrows

    def _compute_zoom(self, vector: VectorOverlay, viewport: Viewport) -> float:
        """Return the factor that lengthens the arrows of horizontal motion over long bodies."""
        if (
            not self._can_zoom
            or vector.unit not in ("m/s", "m/s²")
            or viewport.frames.velocities[..., 1].any()
        ):
            return 1.0
        (vectors,) = self.vectors.values()
        width = min(np.ptp(viewport.appearances[other.body_index].shape.vertices[:, 0]) for other in vectors)
        max_length = self._scales[vector.unit, False].max_length
        return float(np.clip(_BODY_LENGTH_FRACTION * width * viewport.scale / max_length, 1.0, _MAX_ZOOM))

    def _track_arrow(self, vector: VectorOverlay, viewport: Viewport) -> ArrayTrack:
        if vector.unit != "m":
            zoom = self._compute_zoom(vector, viewport)
            return viewport.state.map(lambda state: zoom * self._scale_to_screen(vector, state))
        first = viewport.trajectory.positions[0, vector.body_index] * (vector.kind != "position")
        start = complex(viewport.to_screen(first) @ (1, 1j, 0))
        return viewport.track_center(vector.body_index).map(lambda center: center - start)

    def _measure_magnitude(
        self, variant: SolvedVariant, vector: VectorOverlay, viewport: Viewport, values: ArrayTrack
    ) -> LayoutBlock:
        magnitudes = values.map(np.abs)
        if variant.lab_trajectory.is_spatial:
            magnitudes = sample_trajectory(viewport.timeline, variant.in_reference_frame).map(
                partial(vector.compute_magnitudes, initial=variant.in_reference_frame)
            )
        return self._labels.measure_label(variant, vector, vector.symbol, magnitudes)

    def _draw_straight_arrow(
        self,
        group: BodyGroup,
        viewport: Viewport,
        selection: tuple[Sequence[ArrowPlacement], Indices],
        tracks: tuple[ArrayTrack, ArrayTrack],
    ) -> list[DrawnArrow]:
        """Return any components, then the arrow itself.

        `selection` has the placements and each frame's index into them. `tracks` are of the tail and vector.
        """
        variant, vector = group.variant, group.vector
        placements, indices = selection
        placement = placements[indices[0]]
        tails, arrows = tracks
        is_visible = viewport.timeline.get_visibility(*vector.overlay_names)
        if not self._show.is_field_set("vectors"):
            is_visible = is_visible & ~find_carried_frames(
                variant, vector, viewport.frames, self.vectors[variant.variant_index]
            )
        name = get_arrow_name(vector, viewport.frames)
        colors = vector.color, variant.view_model.theme.background
        style = _select_style(vector)
        is_distance = vector.unit == "m"
        values = (
            arrows.map(lambda arrow: arrow / viewport.scale)
            if is_distance
            else viewport.state.map(partial(vector.compute_values, axes=self._axes))
        )
        drawn = []
        components = (
            track_components(variant, vector, viewport, arrows, values) if self._show.components else []
        )
        for axis, component, signed_values in components:
            is_component_visible = (
                is_visible
                & viewport.timeline.get_visibility("components")
                & (np.abs(arrows.frames - component.frames) > 0.05)
            )
            node = Arrow(tails, component, is_component_visible, *colors, 0.5, arrow_style=style)
            block = self._labels.measure_label(
                variant, vector, add_subscript(vector.symbol, axis), signed_values
            )
            annotation = make_head_annotation(node.set_name(f"{name}_{axis}"), block, vector.color)
            drawn.append(DrawnArrow(vector, node, annotation._replace(offset_costs=PROXIMITY_OFFSET_COSTS)))
        node = Arrow(tails, arrows, is_visible, *colors, arrow_style=style).set_name(name)
        node.group_names = [viewport.frames.bodies[index].name for index in group.join_times]
        has_value = self._show.values or find_size_key(variant, vector)
        if group.join_times and not has_value and (common_symbol := group.find_common_symbol()):
            block = self._labels.measure_group_label(vector, common_symbol, group.is_joined)
        else:
            block = self._measure_magnitude(variant, vector, viewport, values)
        if is_distance:
            annotation = make_distance_annotation(node, block, vector.color)
        elif placement.side or np.ptp(indices):
            annotation = make_side_annotation(node, block, vector.color, placements, indices)
        elif placement.is_push:
            annotation = make_head_annotation(node, block, vector.color)._replace(
                target=tails, direction=-node.directions, target_shifts=(0.4 * node.vectors,)
            )
            if vector.unit == "N":
                annotation = annotation._replace(offset_costs=COLLINEAR_OFFSET_COSTS)
        else:
            annotation = make_head_annotation(node, block, vector.color)
        return [*drawn, DrawnArrow(vector, node, annotation, placement.is_push)]

    def _draw_curved_arrow(
        self, variant: SolvedVariant, vector: VectorOverlay, viewport: Viewport, placer: LabelPlacer
    ) -> DrawnArrow:
        """Return an arc outside the body, on its freest side. Beside a rod, the arc turns with the rod."""
        index = vector.body_index
        vectors = self.vectors[variant.variant_index]
        arc_vectors = [other for other in vectors if other.is_rotational and other.body_index == index]
        is_slender = viewport.appearances[index].shape.is_slender
        is_paired = len(arc_vectors) == 2 and not is_slender  # one on each side, so that the labels are apart
        radius = max(_compute_arc_clearance(variant, vector) * viewport.scale + _ARC_GAP, _MIN_ARC_RADIUS)
        radius += _ARC_SPACING * arc_vectors.index(vector) * (not is_paired)
        sweeps = viewport.state.map(partial(self._scale_to_screen, vector)).map(np.real)
        centers = viewport.track_center(index)
        rotations = viewport.track_angle(index).map(lambda angles: np.exp(1j * angles * is_slender))
        frames = placer.keyframes
        arcs = rotations.frames[frames, None] * np.exp(
            1j * sweeps.frames[frames, None] * np.linspace(-0.5, 0.5, 11)
        )
        points = centers.frames[frames, None, None] + radius * _ARC_SIDES[:, None] * arcs[:, None]
        is_behind_support = np.zeros(len(_ARC_SIDES), bool)
        support_distance = _compute_arc_clearance(variant, vector) * viewport.scale
        for normal in () if is_slender else list_contact_normals(variant, index):
            is_behind_support |= (_ARC_SIDES / normal).real < -0.3
            heights = (radius * _ARC_SIDES[:, None] * arcs.ravel() / normal).real
            is_behind_support |= heights.min(axis=1) < -support_distance
        costs = (
            2.0 * is_behind_support
            + compute_collision_fractions(placer, points, frames)
            + 0.015 * np.arange(len(_ARC_SIDES))
        )
        costs += 0.3 * is_paired * np.abs(_ARC_SIDES.imag)
        if not is_slender:  # the space ahead of a rolling body is for its velocity
            heading = np.sign(viewport.frames.velocities[:, index].sum(axis=0) @ (1, 1j, 0))
            costs += 0.5 * is_behind_support.any() * ((_ARC_SIDES * heading.conjugate()).real > 0.4)
        side_index = decide_once((placer.key, "arc_side", index, vector.kind), costs.argmin)
        sides = rotations.map(partial(np.multiply, _ARC_SIDES[side_index]))
        values = viewport.state.map(partial(vector.compute_values, axes=self._axes))
        node = CurvedArrow(
            centers,
            radius,
            sweeps,
            viewport.timeline.get_visibility(*vector.overlay_names),
            vector.color,
            variant.view_model.theme.background,
            sides=sides,
        ).set_name(get_arrow_name(vector, viewport.frames))
        midpoints = centers.map(lambda center, side: center + radius * side, sides)
        block = self._measure_magnitude(variant, vector, viewport, values)
        annotation = make_head_annotation(node, block, vector.color)._replace(
            target=midpoints,
            direction=sides.frames,
            clearance=0.15,
            target_shifts=(node.heads - midpoints.frames,),
        )
        return DrawnArrow(vector, node, annotation)


def _compute_arc_clearance(variant: SolvedVariant, vector: VectorOverlay) -> float:
    """Return the radius in m that a curved arrow must exceed. An arc beside a rod need not enclose it."""
    shape = variant.appearances[vector.body_index].shape
    return shape.corner_radius + float(np.hypot(*shape.vertices.T).max()) * (not shape.is_slender)


def _explain_missing_vector(entry: str) -> str:
    kind = QuantityReference.from_text(entry).name
    if kind in ("torque", "angular_momentum"):  # which may be nonzero about a pivot or a planet
        return (
            f"{entry} is zero throughout this run about the body's own axis, which is what an arrow shows. "
            "For its value about another point, use a readout."
        )
    if kind == "rim_velocity":
        return f"{entry} needs a wheel or a ball that turns, and this run has none. Leave it out."
    return f"{entry} is zero throughout this run. Leave it out."


def get_arrow_name(vector: VectorOverlay, trajectory: Trajectory) -> str:
    """Return the scene graph name: "crate.velocity", or with a force's source, "crate.normal.ramp"."""
    source = [] if vector.column is None else [str(trajectory.forces.sources[vector.column])]
    return format_vector_id(trajectory.bodies[vector.body_index].name, vector.kind, *source)


def _track_selected_tails(
    placements: Sequence[ArrowPlacement],
    indices: Indices,
    viewport: Viewport,
    body_index: int,
    arrows: ArrayTrack,
) -> ArrayTrack:
    """Return the tails of `arrows`, each at the placement that `indices` selects for its frame."""
    used_indices, choices = np.unique(indices, return_inverse=True)
    tracks = [placements[index].track_tails(viewport, body_index, arrows) for index in used_indices]
    return hold_track(choices).map(lambda rows, *tails: np.choose(rows, tails), *tracks)


def _select_style(vector: VectorOverlay) -> ArrowStyle:
    return _STYLES_BY_UNIT.get(vector.unit, ArrowStyle.FORCE)
