"""The drawing of a free-body diagram at one size. Points are x + iy, and the origin is the pivot."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from operator import attrgetter

import numpy as np

from mechanim.analysis.diagrams.free_bodies.free_body import ROD_ANGLE, FreeBody
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, hold_track
from mechanim.clip.style.themes import Theme
from mechanim.graphics.annotations.arrow_geometry import Arrow, CurvedArrow, separate_collinear_arrows
from mechanim.graphics.annotations.arrows import get_arrow_name
from mechanim.graphics.annotations.label_placement import (
    PROXIMITY_OFFSET_COSTS,
    Annotation,
    LabelNode,
    LabelPlacer,
)
from mechanim.graphics.annotations.obstacles import Obstacle
from mechanim.graphics.core.decisions import decide_once, decide_per_frame, is_replaying
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem
from mechanim.graphics.panels.equations import find_equation_frames
from mechanim.graphics.panels.force_diagrams.axes_key import AxesKey, make_axes_key
from mechanim.graphics.panels.force_diagrams.body import WHEEL_RADIUS, DiagramBody
from mechanim.graphics.panels.force_diagrams.lever_arm_marks import LeverArmMarks
from mechanim.graphics.panels.force_diagrams.marks import (
    LANE_GAP,
    MIN_PARALLEL_COSINE,
    DashedLine,
    Marks,
    compute_label_corners,
    draw_dashed_lines,
    make_angle_marks,
    make_thin_arrow,
    merge_marks,
    project_vectors,
)
from mechanim.graphics.panels.force_diagrams.scale import DiagramScale
from mechanim.graphics.scene_graph.geometry import Rect, to_xy
from mechanim.graphics.scene_graph.members import merge_friction_kinds
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.text.caption import Caption
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray

# Lengths are in scene units.
_SEGMENT_FRACTIONS = np.linspace(0, 1, 5)
_SIDE_LABEL_INSET = 0.15  # from an arrow's tip toward its tail, for a label beside it
_MIN_PARALLEL_GAP = 0.55  # between parallel arrows on one side of a rod, for a label beside each
_MAX_LOG_RATIO_ERROR = 0.08  # of the drawn ratio of a component to a force on its axis
_MIN_COMPONENT_LENGTH, _MIN_COMPONENT_EXCESS = 0.55, 0.15
_MAX_LABEL_DISTANCE = 0.36  # from a label's edge to its target, in a diagram with components
_MIN_UPRIGHT_SINE = 0.9
_MIN_AXIAL_COSINE = 0.985  # of the angle between a rod and an arrow that would lie on it
_MIN_HEAD_SEPARATION = 1.2  # of a force and its component, for a label beyond each head
_MIN_SIDE_LABEL_LENGTH = 1.3  # of a vertical arrow, for a label beside its head, which saves height


@dataclass(frozen=True, eq=False)
class ForceDiagram:
    body: FreeBody
    timeline: Timeline
    scale: DiagramScale
    text_size: float
    zoom: float  # relative to the smallest legible size
    has_components: bool
    origin: complex = 0j
    key: Hashable = None  # of its recorded decisions

    @cached_property
    def bounds(self) -> Rect:
        """The rectangle that holds everything in all frames, with each label at its preferred position."""
        points = np.concatenate([self._occupied_points, self._axes_key.points])
        return Rect.from_points(to_xy(points)).with_margin(0.03)

    @cached_property
    def _occupied_points(self) -> PlanarArray:
        """Points on the body and on all marks but the axes, in all frames."""
        marks, outline = self._diagram_marks, self._drawn_body.outline
        segments = [
            (outline, np.roll(outline, 1, axis=1)),
            *((arrow.tails, arrow.heads) for arrow in self._arrows.values()),
            *(
                (line.starts.frames[line.is_visible], line.ends.frames[line.is_visible])
                for line in marks.dashed_lines
            ),
        ]
        return np.concatenate(
            [
                *(
                    np.multiply.outer(end - start, _SEGMENT_FRACTIONS) + start[..., None]
                    for start, end in segments
                ),
                *map(compute_label_corners, marks.labels),
            ],
            axis=None,
        )

    @cached_property
    def resolved_frames(self) -> Mask:
        """Whether a force can be drawn with its components without crowding, shape (frame, force)."""
        body = self.body
        is_resolved = body.is_oblique & (body.is_oblique.sum(axis=1, keepdims=True) == 1)
        arrows = self.scale.compute_arrows(body.components)
        lengths = np.minimum(np.abs(arrows.real), np.abs(arrows.imag))
        is_long = (lengths * is_resolved).max(axis=0) >= _MIN_COMPONENT_LENGTH
        is_legible = np.array(
            [self._decide("is_long", index, value.item) for index, value in enumerate(is_long)], bool
        )
        is_legible &= not body.is_extended
        for index in np.flatnonzero(is_legible).tolist():
            frames = is_resolved[:, index]
            is_legible[index] = all(
                _is_component_legible(part(body.components[frames]), part(arrows[frames]), index)
                for part in (np.real, np.imag)
            )
        return np.asarray(is_resolved & is_legible)

    def draw_nodes(self, rect: Rect, heading: Rect) -> list[SceneNode]:
        """Return the diagram, with its labels inside `rect` and outside `heading`.

        Return no nodes if it has components, and a label then has no position next to its target.
        """
        theme = self._theme
        marks = merge_marks([self._diagram_marks, self._axes_key.marks])
        placer = LabelPlacer(
            rect, len(self.timeline.times), self.timeline.frame_rate, theme.background, key=self.key
        )
        placer.add_obstacles(
            [
                *marks.obstacles,
                *(line.obstacle for line in marks.dashed_lines),
                *self._drawn_body.list_obstacles(),
            ]
        )
        low, high = heading.corners[::2] @ (1, 1j)
        placer.add_obstacles([Obstacle((low + high) / 2, (high - low) / 2)])
        label_nodes: list[SceneNode] = []
        is_crowded = False
        for label in marks.labels:
            label_nodes += (nodes := placer.position_annotation(label))
            is_crowded |= self.has_components and any(_is_displaced(node, label) for node in nodes)
            if is_crowded and not is_replaying():
                break
        if decide_once((self.key, "is_crowded"), lambda: is_crowded):
            return []
        labels = [node for node in label_nodes if isinstance(node, LabelNode)]
        return [
            *self._drawn_body.draw_sprite(theme),
            draw_dashed_lines(marks.dashed_lines, labels, self._axis_color),
            *(node for node in marks.nodes if node not in self._force_marks.nodes),
            *self._force_marks.nodes,
            self._drawn_body.draw_dot(theme),
            *label_nodes,
        ]

    @property
    def _theme(self) -> Theme:
        return self.body.variant.view_model.theme.card_theme

    @property
    def _axis_color(self) -> str:
        return self._theme.blend_with_background(self._theme.outline, 0.85)

    @cached_property
    def _origins(self) -> ArrayTrack:
        return hold_track(np.full(len(self.timeline.times), self.origin))

    @cached_property
    def _drawn_body(self) -> DiagramBody:
        return DiagramBody(self.body, self.zoom, self.origin)

    def _decide[Choice](self, topic: str, index: int, choose: Callable[[], Choice]) -> Choice:
        """Return `decide_once` for the force at `index`."""
        name = merge_friction_kinds(get_arrow_name(self.body.forces[index], self.body.frames))
        return decide_once((self.key, topic, name), choose)

    def _measure_text(self, caption: Caption, color: str) -> LayoutBlock:
        return TextItem(caption, color).measure_block(math.inf, self.text_size)

    def _get_visibility(self, index: int) -> Mask:
        return self.timeline.get_visibility(*self.body.forces[index].overlay_names)

    def _track_reference(self, index: int) -> ArrayTrack:
        """Return the track of the axis from which the angle of the force at `index` is measured."""
        return self.body.track.map(
            attrgetter("y_axis" if self.body.is_measured_from_y_axis(index) else "x_axis")
        )

    def _track_vectors(self, index: int) -> ArrayTrack:
        return self.body.track.map(lambda sample: self.scale.compute_arrows(sample.vectors[:, index]))

    def _track_tails(self, index: int) -> ArrayTrack:
        """Return the tail of the force at `index`, which may be moved along its line of action."""
        drawn_body = self._drawn_body
        points = drawn_body.track_points(index)
        if index in self._pushing_indices:
            return points.map(np.subtract, self._track_vectors(index))
        if self.body.is_extended and drawn_body.shape.is_circular:
            # From the rim, an arrow through the center would overlap those that start there.
            products = self.body.arms[:, index].conjugate() * self.body.vectors[:, index]
            if (products.real <= -(1 - 1e-9) * np.abs(products)).all() and products.any():
                return drawn_body.centers
        return points

    @cached_property
    def _pushing_indices(self) -> set[int]:
        """The forces on a rod that end at their point of application, to avoid the rod or a longer arrow."""
        indices: set[int] = set()
        if not self._drawn_body.is_rod:
            return indices
        vectors = self.scale.compute_arrows(self.body.vectors)
        order = np.argsort(np.abs(vectors).max(axis=0)).tolist()
        points = [self._drawn_body.track_points(index).frames for index in range(len(order))]
        for index, force in enumerate(self.body.forces):
            inward = self._drawn_body.centers.frames - points[index]
            products = vectors[:, index] * inward.conjugate()
            is_at_end = np.allclose(np.abs(inward), self._drawn_body.half_length, rtol=0.02)
            is_axial = (products.real > _MIN_AXIAL_COSINE * np.abs(products)).all()
            if force.kind == "hinge" and is_at_end and is_axial:
                indices.add(index)
        for short, long in combinations(order, 2):
            rotation = np.exp(-1j * np.angle(vectors[:, long]))
            offsets, local = (points[short] - points[long]) * rotation, vectors[:, short] * rotation
            is_crowded = (
                (local.real > MIN_PARALLEL_COSINE * np.abs(local))
                & (np.abs(offsets.imag) < _MIN_PARALLEL_GAP)
                & (offsets.real + local.real > -_MIN_PARALLEL_GAP)
                & (offsets.real < np.abs(vectors[:, long]))
            )
            # A rope only pulls.
            if is_crowded.mean() > 0.5 and self.body.forces[short].kind != "tension":
                indices.add(short)
        return indices

    @cached_property
    def _arrows(self) -> dict[int, Arrow]:
        """The arrow of each force but a couple, by the force's index."""
        body = self.body
        indices = [index for index, force in enumerate(body.forces) if not force.is_rotational]
        vectors = [self._track_vectors(index) for index in indices]
        tails = [self._track_tails(index) for index in indices]
        # An offset would misstate the lever arm of a force that moves across a box, as a normal force does.
        is_shifting = np.ptp(np.abs(body.arms), axis=0).max() > 0.01 * self._drawn_body.shape.extent
        if self._drawn_body.is_rod or self._drawn_body.shape.is_circular or not is_shifting:
            tails = separate_collinear_arrows(tails, vectors, LANE_GAP)
        return {
            index: Arrow(
                tail,
                vector,
                self._get_visibility(index),
                body.forces[index].color,
                self._theme.background,
            ).set_name(get_arrow_name(body.forces[index], body.frames))
            for index, tail, vector in zip(indices, tails, vectors, strict=True)
        }

    @cached_property
    def _force_marks(self) -> Marks:
        """The arrows of the forces and of the couples, with their labels."""
        body = self.body
        arrows: list[Arrow | CurvedArrow] = []
        labels = []
        radius = min(self._drawn_body.half_length, WHEEL_RADIUS * self.zoom)
        for index, force in enumerate(body.forces):
            if force.is_rotational:
                radius += 0.28
                torques = body.state.map(force.compute_values).map(np.real)
                sweeps = torques.map(partial(np.multiply, 2.2 / (np.abs(torques.frames).max() or 1)))
                arrow: Arrow | CurvedArrow = CurvedArrow(
                    self._drawn_body.centers,
                    radius,
                    sweeps,
                    self._get_visibility(index),
                    force.color,
                    self._theme.background,
                ).set_name(get_arrow_name(force, body.frames))
                directions, is_beside = arrow.directions, np.zeros_like(arrow.is_visible)
            else:
                arrow = self._arrows[index]
                directions, is_beside = self._choose_label_directions(index)
            arrows.append(arrow)
            block = self._measure_text(force.symbol, force.color)
            targets = arrow.head_track.map(
                np.subtract, hold_track(_SIDE_LABEL_INSET * arrow.directions * is_beside)
            )
            if index in self._pushing_indices:
                targets, directions, is_beside = (
                    self._arrows[index].tail_track,
                    -arrow.directions,
                    np.zeros_like(is_beside),
                )
            clearances = np.where(is_beside | force.is_rotational, 0.16, 0.08)
            label = Annotation(block, targets, directions, clearances, arrow.is_visible, force.color)
            labels.append(label._replace(name=f"{arrow.name}.label"))
        return Marks(arrows, labels, [obstacle for arrow in arrows for obstacle in arrow.obstacles])

    def _choose_label_directions(self, index: int) -> tuple[PlanarArray, Mask]:
        """Return the direction from the head to the label, and whether it is sideways."""
        arrow = self._arrows[index]
        directions, normals = arrow.directions, 1j * arrow.directions
        lane_offsets = arrow.tails - self._track_tails(index).frames
        is_beside = np.abs(lane_offsets) > LANE_GAP / 4
        is_upright = (np.abs(directions.imag[arrow.is_visible]) > _MIN_UPRIGHT_SINE).all()
        # A label beside the head would interrupt a projection line.
        is_upright &= not (self.has_components and self.resolved_frames[:, index].any())
        is_beside |= self._decide(
            "is_beside", index, lambda: is_upright and np.abs(arrow.vectors).max() > _MIN_SIDE_LABEL_LENGTH
        )
        # Each neighbor repels the label, with a weak preference for the clockwise side, which frees corners.
        neighbors = [(other.tails + other.heads) / 2 for other in self._arrows.values() if other is not arrow]
        if self.body.get_angle_symbol(index):
            neighbors.append(
                arrow.tails + project_vectors(arrow.vectors, self._track_reference(index).frames)
            )
        repulsion = -0.04 * normals + 50 * lane_offsets
        for point in (*neighbors, self._drawn_body.centers.frames):
            repulsion = repulsion + (arrow.heads - point) / (np.abs(arrow.heads - point) ** 4 + 0.1)
        side = self._decide(
            "side",
            index,
            lambda: math.copysign(1, (repulsion / normals).real[arrow.is_visible & is_beside].sum()),
        )
        return np.where(is_beside, side * normals, directions), is_beside

    @cached_property
    def _diagram_marks(self) -> Marks:
        """All marks but the axes, in the order in which their labels are placed."""
        marks = [*self._generate_angles(), self._force_marks]  # an angle's label has the fewest positions
        if self.has_components:
            marks += self._generate_components()
        if self.body.is_extended:
            is_visible = find_equation_frames(self.body, self.timeline)
            marks += LeverArmMarks(
                self._drawn_body, self._arrows, is_visible, self._theme.quiet_text, self.text_size
            ).generate_marks()
        return merge_marks(marks)

    @cached_property
    def _axes_key(self) -> AxesKey:
        """The axes that have an equation. Their direction can reveal an answer."""
        body = self.body
        is_visible = find_equation_frames(body, self.timeline) & self.timeline.get_visibility("acceleration")
        blocks = {
            name: self._measure_text(body.variant.format_static_label(name), self._theme.quiet_text)
            for name, parts in (("x", body.components.real), ("y", body.components.imag))
            if parts.any()
        }
        return make_axes_key(
            body, blocks, self._occupied_points, is_visible, self._axis_color, self.origin, self.key
        )

    def _generate_angles(self) -> Iterator[Marks]:
        body = self.body
        marked_symbols = set()
        for index, arrow in sorted(self._arrows.items(), key=lambda item: -np.abs(item[1].vectors).max()):
            symbol = body.get_angle_symbol(index)
            is_short = np.abs(arrow.vectors).max() < _MIN_SIDE_LABEL_LENGTH
            if symbol and not (is_short and symbol.text in marked_symbols):  # a repeat would crowd the body
                marked_symbols.add(symbol.text)
                color = body.forces[index].color
                yield make_angle_marks(
                    arrow.tail_track,
                    self._track_reference(index),
                    self._track_vectors(index),
                    arrow.is_visible & body.is_oblique[:, index],
                    self._measure_text(symbol, color),
                    color,
                    partial(self._decide, "is_narrow", index),
                )
        if symbol := body.get_angle_symbol(ROD_ANGLE):
            sign = math.copysign(
                1,
                (
                    (self._drawn_body.centers.frames - self.origin)
                    / np.exp(1j * self._drawn_body.angles.frames)
                )[0].real,
            )
            yield make_angle_marks(
                self._origins,
                body.track.map(attrgetter("x_axis")),
                self._drawn_body.angles.map(
                    lambda angle: sign * self._drawn_body.half_length * np.exp(1j * angle)
                ),
                find_equation_frames(body, self.timeline),
                self._measure_text(symbol, self._theme.text),
                self._theme.text,
                partial(decide_once, (self.key, "is_rod_angle_narrow")),
            )

    def _generate_components(self) -> Iterator[Marks]:
        body = self.body
        for index in np.flatnonzero(self.resolved_frames.any(axis=0)).tolist():
            arrow, color = self._arrows[index], body.forces[index].color
            for name in "xy":
                axis = body.track.map(attrgetter(f"{name}_axis"))
                components = self._track_vectors(index).map(project_vectors, axis)
                lengths, directions = np.abs(components.frames), np.exp(1j * np.angle(components.frames))
                is_visible = self.resolved_frames[:, index] & arrow.is_visible & (lengths > 0.1)
                inward = np.exp(1j * np.angle(arrow.vectors - components.frames))
                tails = arrow.tail_track
                heads = tails.map(np.add, components)
                is_near_head = np.abs(arrow.vectors - components.frames) < _MIN_HEAD_SEPARATION
                is_beside = decide_per_frame(
                    (self.key, "is_component_label_beside", arrow.name, name),
                    len(inward),
                    (is_near_head | (np.abs(directions.real) > 0.7)).copy,
                )
                label = Annotation(
                    self._measure_text(body.get_component_symbol(index, name == "x"), color),
                    heads,
                    np.where(is_beside, -inward, directions),
                    0.1,
                    is_visible,
                    color,
                    PROXIMITY_OFFSET_COSTS,
                )
                yield make_thin_arrow(tails, heads, is_visible, color)._replace(
                    labels=[label], dashed_lines=[DashedLine(arrow.head_track, heads, is_visible)]
                )


def _is_component_legible(components: Array, lengths: Array, index: int) -> bool:
    """Return whether column `index` of the signed `components` (frame, force) can be drawn with `lengths`.

    It must extend beyond each force that covers it, and compare with each force as its magnitude does.
    """
    own, own_length = components[:, index, None], np.abs(lengths[:, index, None])
    others, other_lengths = np.delete(components, index, axis=1), np.abs(np.delete(lengths, index, axis=1))
    is_covered = (own * others > 0) & (own_length - other_lengths < _MIN_COMPONENT_EXCESS)
    with np.errstate(all="ignore"):
        expected, drawn = np.log(np.abs(others / own)), np.log(other_lengths / own_length)
        is_faithful = (np.abs(drawn - expected) < _MAX_LOG_RATIO_ERROR) | (
            (drawn * expected > 0) & (np.minimum(np.abs(drawn), np.abs(expected)) > _MAX_LOG_RATIO_ERROR)
        )
    return not (is_covered | (~is_faithful & (other_lengths * own_length > 0))).any()


def _is_displaced(node: SceneNode, label: Annotation) -> bool:
    """Return whether `node` is a label that is missing or far from its target in many frames."""
    if not isinstance(node, LabelNode):
        return False
    offsets = np.abs(to_xy(node.centers - label.target.frames)) - to_xy(node.half_size)
    is_far = np.hypot(*offsets.clip(0).T) > _MAX_LABEL_DISTANCE
    return bool((node.is_dropped | (is_far & node.is_visible)).mean() > 0.1)
