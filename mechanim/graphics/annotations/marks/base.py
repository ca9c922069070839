"""The base class of marks, which moves a mark with its body and positions its label."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, Track, hold_track
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrows import DrawnArrow
from mechanim.graphics.annotations.label_candidates import (
    clamp_centers,
)
from mechanim.graphics.annotations.label_placement import (
    CLEARANCE,
    Annotation,
    LabelPlacer,
)
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT, Obstacle
from mechanim.graphics.core.decisions import decide_once, number_key
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import (
    append_zero_z,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import (
    SceneNode,
    TransformNode,
    TranslationNode,
    VisibilityNode,
)
from mechanim.graphics.sprites.designs import select_inner_label_color
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray
from mechanim_physics.visuals.annotation_anchors import (
    AngleAnchor,
    AnnotationAnchor,
    LabelAnchor,
    LengthAnchor,
)
from mechanim_physics.visuals.decorations import Outline

MAX_CLEAR_COST = 0.2  # of a label that has its clearance
_CENTER_ORDER_COST = 0.15


class MarkDrawing:
    """One mark. Its geometry is that of the first frame, which a mark on a body then carries along."""

    def __init__(
        self,
        anchor: AnnotationAnchor,
        measure_label: Callable[[str], LayoutBlock],
        variant: SolvedVariant,
        viewport: Viewport,
    ) -> None:
        """`measure_label` returns the label in a color."""
        self.anchor = anchor
        self.shapes: list[SceneNode] = []
        self.label_nodes: list[SceneNode] = []  # if the label has a position of its own, as in a gap
        self.annotations: list[Annotation] = []  # otherwise
        self._block = self._inner_block = measure_label(variant.view_model.theme.text)
        self._measure_label = measure_label
        self._arc_color = variant.view_model.theme.quiet_text
        self._variant = variant
        self._viewport = viewport
        self._theme = variant.view_model.theme
        self._is_visible: Mask = viewport.timeline.get_visibility("marks", anchor.key)
        if (
            isinstance(anchor, LengthAnchor)
            and anchor.end_event
            and (event := viewport.trajectory.first(anchor.end_event))
        ):
            self._is_visible = self._is_visible & (viewport.timeline.count_passed_times(event.time) == 0)
        if isinstance(anchor, LengthAnchor) and anchor.is_concealed:
            self._is_visible = self._is_visible & viewport.timeline.is_answered
        self._extension_lines: list[tuple[complex, complex]] = []
        self._origins: ArrayTrack | None = None
        self._angles: ArrayTrack = hold_track(np.zeros(len(self._is_visible)))
        if anchor.body and not isinstance(anchor, LabelAnchor):
            index = viewport.frames.index(anchor.body)
            self._origins = viewport.track_center(index)
            if (
                isinstance(anchor, AngleAnchor)
                and viewport.appearances[index].is_surface
                and anchor.key.startswith(f"{anchor.body}.")
            ):
                self._arc_color = select_inner_label_color(viewport.colors[index], self._theme)
                self._inner_block = measure_label(self._arc_color)  # a wedge's angle is drawn on the wedge
            if isinstance(anchor, LengthAnchor) and not anchor.is_upright:
                initial_angle = viewport.frames.angles[0, index]
                self._angles = viewport.track_angle(index).map(lambda angles: angles - initial_angle)

    def reserve_lines(self, placer: LabelPlacer) -> None:
        """Add the lines that arrows must avoid to the obstacles. By default, there are none."""

    def draw_nodes(
        self, placer: LabelPlacer, arrows: Sequence[DrawnArrow], lines: Track[list[Outline]]
    ) -> None:
        """Set `shapes`, and either `label_nodes` or `annotations`. `lines` has the ropes and springs."""
        shapes = self._draw_shapes(placer, arrows, lines)
        if shapes and self._origins:
            centered = TranslationNode(shapes, -append_zero_z(to_xy(self._origins.frames[:1]))[0])
            shapes = [TransformNode([centered], self._origins, self._angles)]
        self.shapes = [VisibilityNode(shapes, self._is_visible).set_name(self.anchor.key)] if shapes else []

    def _draw_shapes(
        self, placer: LabelPlacer, arrows: Sequence[DrawnArrow], lines: Track[list[Outline]]
    ) -> list[SceneNode]:
        """Return the shapes of the first frame, and position or request the label."""
        raise NotImplementedError

    def _track_point(self, point: complex) -> ArrayTrack:
        if self._origins is None:
            return hold_track(np.full(len(self._is_visible), point))
        offset = point - self._origins.frames[0]
        return self._origins.map(lambda origin, angle: origin + offset * np.exp(1j * angle), self._angles)

    def _rotate_vector(self, vector: complex) -> PlanarArray:
        return np.asarray(vector * np.exp(1j * self._angles.frames))

    def _add_lines(self, placer: LabelPlacer, segments: Sequence[tuple[complex, complex]]) -> None:
        weights = SOLID_WEIGHT * self._is_visible
        placer.add_lines(
            [
                Obstacle.from_segment(
                    self._track_point(start).frames, self._track_point(end).frames, 0.03, weights
                )
                for start, end in segments
            ]
        )

    def _request_label(self, annotation: Annotation) -> None:
        self.annotations.append(
            annotation._replace(
                is_visible=self._is_visible & annotation.is_visible,
                color=self._theme.outline,
                name=self.anchor.key,
            )
        )

    def _request_label_near(
        self, target: complex, direction: complex, shifts: Sequence[complex], clearance: float = CLEARANCE
    ) -> None:
        self._request_label(
            Annotation(
                self._block,
                self._track_point(target),
                self._rotate_vector(direction),
                clearance,
                target_shifts=tuple(map(self._rotate_vector, shifts)),
            )
        )

    @property
    def _half_size(self) -> complex:
        return complex(self._block.width, self._block.height) / 2

    def _decide[Choice](self, placer: LabelPlacer, topic: str, choose: Callable[[], Choice]) -> Choice:
        return decide_once(number_key((placer.key, self.anchor.key, topic)), choose)

    def _select_center(
        self, placer: LabelPlacer, centers: Sequence[complex], own_line_count: int, max_cost: float
    ) -> int | None:
        """Return the index of the best of `centers` for the label, or None if all exceed `max_cost`.

        An earlier center is preferred. The label may overlap `own_line_count` lines, which have a gap for it.
        """
        costs = self._compute_center_costs(placer, centers, own_line_count)
        if not (is_allowed := costs < max_cost).any():
            return None
        order_costs = _CENTER_ORDER_COST * np.arange(len(centers)) / len(centers)
        return int(np.where(is_allowed, costs + order_costs, math.inf).argmin())

    def _position_label_at(self, placer: LabelPlacer, center: complex, own_line_count: int = 0) -> None:
        label_node = placer.register_label(
            self._inner_block, self._track_point(center), self._is_visible, own_line_count * SOLID_WEIGHT
        )
        self.label_nodes.append(label_node.set_name(self.anchor.key))

    def _compute_center_costs(
        self, placer: LabelPlacer, centers: Sequence[complex], own_line_count: int
    ) -> Array:
        """Return the label's mean cost at each of `centers`, or infinity where it is ever obstructed."""
        frames = placer.keyframes[self._is_visible[placer.keyframes]]
        if not (len(frames) and len(centers) and self._block.width):
            return np.full(len(centers), math.inf)
        half_size = self._half_size
        offsets = self._rotate_vector(1)[frames, None] * (np.array(centers) - centers[0])
        points = self._track_point(centers[0]).frames[frames, None] + offsets
        costs = placer.compute_label_costs(points, half_size, frames, own_line_count)
        is_free = (costs < SOLID_WEIGHT) & np.isclose(clamp_centers(points, half_size, placer.rect), points)
        return np.where(is_free.all(axis=0), costs.mean(axis=0), math.inf)
