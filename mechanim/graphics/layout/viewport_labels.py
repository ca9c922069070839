"""The labels in one variant's viewport: on bodies, parts, marks and arrows."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.states.initial_velocities import select_initial_velocities
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import Instant, Track
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.annotations.arrows import ArrowSet, DrawnArrow
from mechanim.graphics.annotations.body_labels import (
    BodyBox,
    build_body_obstacles,
    format_body_caption,
    list_contact_normals,
    make_inner_label,
    make_label_on_planet,
    make_label_on_sprite,
    make_outer_annotation,
    measure_body_boxes,
    select_body_labels,
)
from mechanim.graphics.annotations.coordinates import AXES_EXTENT, draw_axes, draw_spatial_axes
from mechanim.graphics.annotations.dimensions import arrange_dimensions
from mechanim.graphics.annotations.label_placement import Annotation, LabelNode, LabelPlacer
from mechanim.graphics.annotations.marks.extents import compute_mark_extents
from mechanim.graphics.annotations.marks.factory import create_mark_drawing
from mechanim.graphics.annotations.marks.notes import make_line_annotation
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT, Obstacle
from mechanim.graphics.annotations.vectors.tension_labels import build_tension_annotations
from mechanim.graphics.core.decisions import decide_once, is_replaying, number_key, save_decisions
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem, conceal_results
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode
from mechanim.graphics.sprites.designs import needs_label_margin, select_inner_label_color
from mechanim.text.caption import Caption
from mechanim_physics import InputError
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.visuals.annotation_anchors import (
    AngleAnchor,
    AnnotationAnchor,
    LabelAnchor,
    LengthAnchor,
    get_orbit_datum,
)
from mechanim_physics.visuals.decorations import Outline

_MAX_LABEL_WIDTH = 11  # ems
_MIN_RESERVATION_GAIN = 0.13  # in the cost of the labels of bodies, for which arrows are moved
_ARROW_DISTANCE_COST = 0.6  # per scene unit by which an arrow moves away from its body
_MAX_LABEL_LENGTH = 40  # characters; a longer body label goes in the legend


class AnnotationLayers(NamedTuple):
    marks: list[SceneNode]  # behind the bodies
    arrows: list[SceneNode]
    labels: list[SceneNode]  # with the marks that lie on bodies


class MovableValue(NamedTuple):
    """A label whose value can move to the list of givens."""

    name: str  # of its node
    keys: frozenset[str]
    anchor: AnnotationAnchor | None  # None for a body's label
    needs_symbol: bool  # whether its symbol alone tells the reader something


class ViewportLabels:
    """The marks and body captions of one variant, with their extents and placement."""

    def __init__(self, variant: SolvedVariant, timeline: Timeline, text_size: float) -> None:
        self._variant = variant
        self._timeline = timeline
        self._text_size = text_size
        # The arrow of an initial velocity replaces the mark of its key.
        arrow_keys = {
            name for caption in select_initial_velocities(variant).values() for name in caption.value_names
        }
        marks = [mark for mark in select_marks(variant, variant.listed_keys) if mark[0].key not in arrow_keys]
        self.marks = arrange_dimensions(
            [mark for mark in marks if mark[0].key not in variant.omitted_keys or _is_required(mark[0])],
            variant,
        )
        marked_keys = {anchor.key for anchor, _ in self.marks}
        view_model = variant.view_model
        # Labels that a mark replaces, and that the legend omits.
        self.replaced_labels = {
            label
            for label, key in view_model.system_defaults.marked.items()
            if key in marked_keys and label not in view_model.explicit_labels
        }
        self._body_captions = {}
        for index, label in select_body_labels(variant).items():
            caption = format_body_caption(variant, label, variant.display_trajectory.bodies[index])
            if _get_mass_key(variant, index) in variant.omitted_keys:
                caption = caption.with_text("")
            if label not in self.replaced_labels and (
                len(caption.text) <= _MAX_LABEL_LENGTH or label not in view_model.system_defaults.legend
            ):
                self._body_captions[index] = caption
        self.body_label_names = {select_body_labels(variant)[index] for index in self._body_captions}

    def list_movable_values(self) -> list[MovableValue]:
        """Return the default labels whose values the list of givens could show instead."""
        variant = self._variant
        view_model = variant.view_model
        given_names = {name for given in list_givens(variant) for name in given.names}
        values = []
        for anchor, caption in self.marks if not view_model.show.is_field_set("marks") else ():
            if isinstance(anchor, AngleAnchor) and anchor.formula:
                continue  # the list would show the key's value, which differs from the marked angle
            if caption.key.removeprefix("labels.") not in view_model.explicit_labels and (
                anchor.key in variant.listed_keys
                or (caption.value_names & given_names and any(run.is_math for run in caption.runs))
            ):
                keys = caption.value_names | {anchor.key}
                needs_symbol = (
                    not isinstance(anchor, LabelAnchor) or anchor.is_required or anchor.needs_symbol
                )
                values.append(MovableValue(anchor.key, keys, anchor, needs_symbol))
        for index, caption in self._body_captions.items():
            key = _get_mass_key(variant, index)
            if caption.key.removeprefix("labels.") not in view_model.explicit_labels and (
                key in variant.listed_keys or (key in caption.value_names and caption.runs[0].is_math)
            ):
                name = variant.display_trajectory.bodies[index].name
                values.append(MovableValue(name, frozenset([key]), None, len(self._body_captions) > 1))
        return values

    def _measure_caption(self, caption: Caption, color: str) -> LayoutBlock:
        item = conceal_results(TextItem(caption, color, is_centered=True), self._timeline.is_answered)
        return (
            item.measure_block(_MAX_LABEL_WIDTH * self._text_size, self._text_size)
            if item
            else LayoutBlock(0.0, 0.0, 0.0, lambda left, top: [])
        )

    def compute_extents(self) -> list[Extent]:
        color = self._variant.view_model.theme.text
        extents = [
            extent
            for anchor, caption in self.marks
            for extent in compute_mark_extents(anchor, self._measure_caption(caption, color), self._variant)
        ]
        for index, caption in self._body_captions.items():
            appearance = self._variant.appearances[index]
            is_hanging = _is_hanging(self._variant, index)
            if caption.runs and (is_hanging or needs_label_margin(appearance)):
                block = self._measure_caption(caption, color)
                side = -1 if is_hanging else 1
                offset = appearance.shape.corner_radius + float(
                    (side * appearance.shape.vertices[:, 1]).max()
                )
                swept = Rect.from_points(
                    self._variant.display_trajectory.positions[:, index, :2] + np.array([0, side * offset])
                )
                width = block.width * (0.4 if list_contact_normals(self._variant, index) else 0.5)
                corners = [(-width, 0), (width, side * (block.height + 0.2))]
                extents.append(Extent(swept, Rect.from_points(corners)))
        return extents + [AXES_EXTENT] * (
            self._variant.view_model.show.axes and self._variant.frame_weights is None
        )

    def draw_labels(
        self,
        viewport: Viewport,
        placer: LabelPlacer,
        outline_track: Track[list[Outline]],
        arrow_set: ArrowSet,
    ) -> AnnotationLayers:
        """Return the marks, arrows and labels, placing the least movable first."""
        variant = self._variant
        marks = [
            create_mark_drawing(anchor, partial(self._measure_caption, caption), variant, viewport)
            for anchor, caption in self.marks
        ]
        for mark in marks:
            mark.reserve_lines(placer)
        boxes = measure_body_boxes(viewport, placer)
        outer_annotations = self._build_outer_annotations(viewport, boxes)
        inner_labels = self._list_fitting_labels(viewport, placer, boxes)
        arrows = _draw_arrows_around_labels(
            partial(arrow_set.draw_arrows, variant, viewport),
            viewport,
            placer,
            [
                annotation
                for index, annotation in outer_annotations.items()
                if index not in inner_labels and not _is_hanging(variant, index)
            ],
        )
        inner_labels = self._select_inner_labels(inner_labels, placer)
        for label_node in inner_labels.values():
            placer.add_label(label_node)
        body_annotations = [
            annotation for index, annotation in outer_annotations.items() if index not in inner_labels
        ]
        placer.add_obstacles(list(build_body_obstacles(viewport, boxes)))
        lines, axis_labels = draw_spatial_axes(variant, viewport, outline_track.frames, self._text_size)
        # A moving label may cross a spatial axis, since a detour along it would need a long leader.
        placer.add_lines(_build_axis_obstacles(lines))
        if variant.view_model.show.axes and variant.frame_weights is None and not lines:
            lines, axis_labels = draw_axes(variant, viewport, self._text_size)
            placer.add_obstacles(_build_axis_obstacles(lines))
        # Marks that only add lines come before those that also position their labels.
        for mark in sorted(marks, key=lambda mark: _get_drawing_order(mark.anchor)):
            mark.draw_nodes(placer, arrows, outline_track)
        label_nodes = placer.position_annotations(
            [
                *(arrow.annotation for arrow in arrows),
                *(annotation for mark in marks for annotation in mark.annotations),
                *axis_labels,
                *build_tension_annotations(
                    variant,
                    viewport,
                    outline_track,
                    [arrow.vector for arrow in arrows],
                    self._text_size,
                    {anchor.key for anchor, _ in self.marks},
                ),
                *self._build_part_annotations(viewport, outline_track),
                *(annotation for annotation in body_annotations if annotation.outline),
            ]
        )
        # The label of a rod can be anywhere along it, so it leaves the middle to a dimension's label.
        label_nodes += placer.position_annotations(
            [annotation for annotation in body_annotations if not annotation.outline]
        )
        return AnnotationLayers(
            [
                *(node for mark in marks if not _is_on_body(mark.anchor, variant) for node in mark.shapes),
                *lines,
            ],
            [arrow.node for arrow in arrows],
            [
                *(node for mark in marks if _is_on_body(mark.anchor, variant) for node in mark.shapes),
                *inner_labels.values(),
                *(node for mark in marks for node in mark.label_nodes),
                *label_nodes,
            ],
        )

    def _list_fitting_labels(
        self, viewport: Viewport, placer: LabelPlacer, boxes: Sequence[BodyBox]
    ) -> dict[int, LabelNode]:
        """Return the labels that fit inside their bodies, by body index."""
        labels = {}
        for index, caption in self._body_captions.items():
            measure_label = partial(self._measure_caption, caption)
            color = select_inner_label_color(viewport.colors[index], self._variant.view_model.theme)
            if viewport.frames.bodies[index].is_gravity_source:
                if planet_label := make_label_on_planet(viewport, index, measure_label(color)):
                    labels[index] = planet_label
            elif label_node := make_inner_label(
                viewport, index, measure_label(color)
            ) or make_label_on_sprite(viewport, index, boxes[index], measure_label, placer):
                labels[index] = label_node
        return self._select_inner_labels(labels, placer)

    def _select_inner_labels(self, labels: dict[int, LabelNode], placer: LabelPlacer) -> dict[int, LabelNode]:
        """Return the unobstructed `labels`. Among bodies of one look, all labels are inside or none is."""
        free_indices = decide_once(
            number_key((placer.key, "inner_labels")),
            lambda: {index for index, node in labels.items() if placer.is_unobstructed(node)},
        )
        labels = {index: node for index, node in labels.items() if index in free_indices}
        looks = [appearance.design_key for appearance in self._variant.appearances]
        outer_looks = {
            looks[index]
            for index, caption in self._body_captions.items()
            if caption.runs and index not in labels
        }
        return {index: node for index, node in labels.items() if looks[index] not in outer_looks}

    def _build_outer_annotations(self, viewport: Viewport, boxes: Sequence[BodyBox]) -> dict[int, Annotation]:
        """Return an annotation beside each labeled body, by body index."""
        annotations = {}
        for index, caption in self._body_captions.items():
            color = viewport.colors[index]
            is_auxiliary = viewport.frames.bodies[index].is_auxiliary
            block = self._measure_caption(
                caption, self._variant.view_model.theme.text if is_auxiliary else color
            )
            if block.width:
                annotations[index] = make_outer_annotation(
                    self._variant, viewport, index, block, color, boxes
                )
        return annotations

    def _build_part_annotations(
        self, viewport: Viewport, outline_track: Track[list[Outline]]
    ) -> Iterator[Annotation]:
        """Yield the annotations of labeled parts that are not bodies."""
        variant = self._variant
        outlines = outline_track.frames
        drawn_body_names = {
            body.name
            for body, appearance in zip(variant.display_trajectory.bodies, variant.appearances, strict=True)
            if not appearance.is_backdrop
        }
        backdrop_names = {body.name for body in variant.display_trajectory.bodies} - drawn_body_names
        for name in sorted(variant.view_model.labeled_names - drawn_body_names | backdrop_names):
            part = variant.visuals.parts.get(name)
            if part is None or variant.frame_weights is not None:
                continue
            if not (caption := variant.format_part_label(name)).runs:
                continue
            block = self._measure_caption(caption, variant.view_model.theme.text)
            line_index = next(
                (index for index, line in enumerate(outlines) if line.name == name and line.is_animated), None
            )
            anchor = next(
                (
                    candidate
                    for candidate in variant.visuals.annotation_anchors
                    if candidate.key.startswith(f"{name}.") and not isinstance(candidate, AngleAnchor)
                ),
                None,
            )
            region = next(
                (outline for outline in outlines if outline.name == name and not outline.is_animated), None
            )
            if region:
                yield _make_region_annotation(block, region, viewport, variant.view_model.theme.outline)
            elif line_index is not None:
                yield make_line_annotation(block, outline_track.map(itemgetter(line_index)), 1 + 1j, viewport)
            elif anchor and not part.is_load:
                position = (
                    (anchor.start + anchor.end) / 2 if isinstance(anchor, LengthAnchor) else anchor.position
                )
                yield Annotation(
                    block, viewport.complex_to_screen(position), -1j, color=variant.view_model.theme.outline
                )
            elif not (part.is_load and name in variant.display_trajectory.forces.sources):
                raise InputError.at(
                    f"labels.{name}", f"the figure has no position for a label on {name}. Use note."
                )


def _draw_arrows_around_labels(
    draw_arrows: Callable[[LabelPlacer], list[DrawnArrow]],
    viewport: Viewport,
    placer: LabelPlacer,
    annotations: Sequence[Annotation],
) -> list[DrawnArrow]:
    """Return the result of `draw_arrows`, which leaves the only free side of a body to its label."""
    trial_placer = placer.copy()
    arrows = draw_arrows(placer)
    if not arrows or is_replaying():  # the recorded placements are those of the better trial
        return arrows
    costs = [placer.estimate_cost(annotation) for annotation in annotations]
    displaced = [
        annotation
        for annotation, cost in zip(annotations, costs, strict=True)
        if cost > _MIN_RESERVATION_GAIN
        and cost - trial_placer.estimate_cost(annotation) > _MIN_RESERVATION_GAIN
    ]
    if not displaced:
        return arrows
    for annotation in displaced:
        trial_placer.reserve_position(annotation)
    restore_decisions = save_decisions()
    trial_arrows = draw_arrows(trial_placer)
    trial_placer = trial_placer.copy()
    cost = sum(costs) + sum(placer.estimate_cost(arrow.annotation) for arrow in arrows)
    trial_annotations = [*annotations, *(arrow.annotation for arrow in trial_arrows)]
    cost -= _ARROW_DISTANCE_COST * max(
        _measure_body_distance(trial, viewport) - _measure_body_distance(arrow, viewport)
        for trial, arrow in zip(trial_arrows, arrows, strict=True)
    )
    if sum(map(trial_placer.estimate_cost, trial_annotations)) > cost - _MIN_RESERVATION_GAIN:
        restore_decisions()
        return arrows
    placer.copy_obstacles(trial_placer)
    return trial_arrows


def _measure_body_distance(arrow: DrawnArrow, viewport: Viewport) -> float:
    """Return the mean distance on screen from the line of a straight `arrow` to the center of its body."""
    node = arrow.node
    if not (isinstance(node, Arrow) and node.is_visible.any()):
        return 0.0
    offsets = (node.tails - viewport.centers[:, arrow.vector.body_index]) / node.directions
    return float(np.abs(offsets.imag[node.is_visible]).mean())


def _make_region_annotation(
    block: LayoutBlock, region: Outline, viewport: Viewport, color: str
) -> Annotation:
    """Return an annotation inside the upper left corner of `region`."""
    points = viewport.complex_to_screen(region.points @ (1, 1j))
    corner = complex(points.real.min(), points.imag.max())
    return Annotation(block, corner + block.width / 2 + 0.2, -1j, 0.15, color=color)


def _is_hanging(variant: SolvedVariant, index: int) -> bool:
    """Return whether the body at `index` hangs from a rope, so that its free side is below it."""
    forces = variant.display_trajectory.forces
    pulls = forces.vectors[:, (forces.bodies == index) & (forces.kinds == "tension"), 1]
    return bool(
        pulls.size
        and (pulls.mean(axis=0) > 0).all()
        and not (variant.appearances[index].shape.is_slender or list_contact_normals(variant, index))
    )


def _is_required(anchor: AnnotationAnchor) -> bool:
    return anchor.is_required if isinstance(anchor, LabelAnchor) else bool(get_orbit_datum(anchor))


def _is_on_body(anchor: AnnotationAnchor, variant: SolvedVariant) -> bool:
    if isinstance(anchor, AngleAnchor):
        return (
            bool(anchor.body)
            and variant.appearances[variant.display_trajectory.index(anchor.body)].is_surface
        )
    return isinstance(anchor, LengthAnchor) and (
        not anchor.offset_direction or (anchor.is_inline and bool(anchor.orbit_datum))
    )


def list_omitted_mark_keys(variant: SolvedVariant, is_compact: bool) -> list[str]:
    """Return the keys of the default marks to omit: illegible ones, or all but angles if `is_compact`."""
    if variant.view_model.show.is_field_set("marks"):
        return []
    return [
        key
        for anchor, caption in arrange_dimensions(select_marks(variant), variant)
        if _is_tiered_on_rotating_body(anchor, variant)
        or _matches_passing_body(anchor, variant)
        or _is_in_arrow_lane(anchor, variant)
        or (is_compact and not isinstance(anchor, AngleAnchor))
        for key in (anchor.key, *caption.value_names)
    ]


def _is_in_arrow_lane(anchor: AnnotationAnchor, variant: SolvedVariant) -> bool:
    """Return whether `anchor` is the height of a hanging body, whose free side has an arrow of its motion."""
    name, _, key = anchor.key.partition(".")
    return (
        key == "height"
        and bool(variant.view_model.show.free_body)
        and variant.view_model.show.givens
        and any(
            normalize_name(body.name) == name and _is_hanging(variant, index)
            for index, body in enumerate(variant.display_trajectory.bodies)
        )
    )


def _matches_passing_body(anchor: AnnotationAnchor, variant: SolvedVariant) -> bool:
    """Return whether `anchor` is a level dimension that would read as the length of a body that passes it."""
    if not isinstance(anchor, LengthAnchor) or anchor.body or abs(anchor.offset_direction.imag) < 0.99:
        return False
    length, middle = abs(anchor.end - anchor.start), (anchor.start + anchor.end) / 2
    paths = variant.display_trajectory.positions @ (1, 1j, 0)
    return any(
        0.6 * length < np.ptp(appearance.shape.vertices[:, 0]) < 1.5 * length
        and np.abs(path - middle).min() < length
        and np.abs(path - middle).max() > 1.5 * length
        and abs(path[0].real - anchor.start.real) > length
        for path, appearance in zip(paths.T, variant.appearances, strict=True)
    )


def _is_tiered_on_rotating_body(anchor: AnnotationAnchor, variant: SolvedVariant) -> bool:
    """Return whether `anchor` is a stacked dimension on a body that rotates by over π, which is illegible."""
    if not (isinstance(anchor, LengthAnchor) and anchor.body and anchor.stack_index):
        return False
    return bool(
        np.ptp(variant.display_trajectory.angles[:, variant.display_trajectory.index(anchor.body)]) > np.pi
    )


def _get_mass_key(variant: SolvedVariant, index: int) -> str:
    """Return the key that sets the mass of the body at `index`, which may be its weight."""
    name = normalize_name(variant.display_trajectory.bodies[index].name)
    weight = variant.entries.get(f"{name}.weight")
    return f"{name}.weight" if weight and weight.raw_value is not None else f"{name}.mass"


def _get_drawing_order(anchor: AnnotationAnchor) -> int:
    if isinstance(anchor, LengthAnchor) and anchor.offset_direction:
        return 2
    if isinstance(anchor, LabelAnchor) and anchor.is_inside_surface:
        return 3
    return int(isinstance(anchor, AngleAnchor))


def _build_axis_obstacles(nodes: Sequence[SceneNode]) -> list[Obstacle]:
    """Return an obstacle along each of the static, straight `nodes`."""
    obstacles = []
    for shape in GroupNode(nodes).evaluate_shapes(Instant(0)):
        if len(points := shape.points @ (1, 1j, 0)):
            end = points[np.abs(points - points[0]).argmax()]
            obstacles.append(Obstacle.from_segment(points[0], end, 0.06, SOLID_WEIGHT))
    return obstacles
