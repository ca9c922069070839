"""The forces of a diagram on the problem's figure, each where it acts. Points are x + iy."""

import cmath
import math

import numpy as np

from mechanim.analysis.diagrams.vectors import build_force_overlays
from mechanim.analysis.states.collisions import get_plain_symbol
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element, Layer
from mechanim.animation.sections.forces.canvas import draw_arrow, make_curved_arrow
from mechanim.animation.sections.forces.diagram import draw_pivot
from mechanim.graphics.annotations.arrow_geometry import ArrowStyle, make_styled_outline
from mechanim.graphics.annotations.arrow_placement import list_placements
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import make_fill
from mechanim.graphics.world.bodies import compute_edge_distances
from mechanim.storyboard.sections.forces.model import DiagramForce, FreeBodyIllustration

_MIN_LENGTH, _MAX_LENGTH = 0.85, 1.35  # scene units
_FRAME_MARGIN, _VELOCITY_GAP = 0.15, 0.35


class FigureArrows:
    def __init__(self, diagram: FreeBodyIllustration, context: AnimationContext, rect: Rect) -> None:
        self._diagram, self._context, self._rect = diagram, context, rect
        drawing = context.figure.drawing
        self._variant = drawing.builder.variants[diagram.variant_index]  # whose bodies may be enlarged
        self._viewport = drawing.viewports[diagram.variant_index]
        self._scale = self._viewport.scale * context.figure.compute_placement(rect).scale
        trajectory = self._variant.display_trajectory
        self._frame = trajectory.at(min(diagram.time, trajectory.duration), before=diagram.is_before)

    def list_body_keys(self) -> list[str]:
        diagram = self._diagram
        names = (self._frame.bodies[index].name for index in diagram.body_indices)
        return [self._context.figure.get_body_key(name, diagram.variant_index) for name in names]

    def draw_pivot(self) -> Element:
        center = self._locate_center(self._diagram.body_indices[0])
        return draw_pivot(center + (self._diagram.pivot or 0) * self._scale, self._context.theme.text)

    def draw_velocity(self) -> Element:
        """Return an arrow and its symbol beside the body, in the direction of its velocity."""
        context, index = self._context, self._diagram.body_indices[0]
        velocity = complex(*self._frame.velocities[0, index, :2])
        direction, color = velocity / abs(velocity), context.theme.quantity_colors["velocity"]
        side = 1j * direction * (1 if (1j * direction).real + direction.real > 0 else -1)  # right or above
        center = self._locate_center(index) + self._find_edge(index, side) + _VELOCITY_GAP * side
        vector = _MAX_LENGTH * direction
        arrow = make_fill(make_styled_outline(center - vector / 2, vector, ArrowStyle.VELOCITY), color)
        label = context.draw_text(get_plain_symbol(self._variant).runs, 0j, color=color)
        label = label.with_transform(offset=center + _VELOCITY_GAP * side - label.center)
        return Element(Element.from_nodes([arrow]).shapes + label.shapes)

    def draw_force(self, force: DiagramForce) -> tuple[Element, complex]:
        """Return the arrow of `force`, and the point from which it grows."""
        center, background = self._locate_center(force.body_index), self._context.theme.background
        if force.couple:
            radius = self._variant.appearances[force.body_index].shape.corner_radius * self._scale
            sweep = math.copysign(1.8, force.couple)
            node = make_curved_arrow(center, max(radius + 0.22, 0.6), sweep, force.color, background)
            return Element.from_nodes([node], Layer.TEXT), center
        peak = max(abs(other.vector) for other in self._diagram.forces)
        vector = self._orient_vector(force.direction) * (
            _MIN_LENGTH + (_MAX_LENGTH - _MIN_LENGTH) * abs(force.vector) / peak
        )
        point, is_push = self._find_contact(force, vector)
        tip = center + point + vector * (-1 if is_push else 1)
        left, bottom, right, top = self._context.content_rect.with_margin(_FRAME_MARGIN)
        excess = max(left - tip.real, tip.real - right, bottom - tip.imag, tip.imag - top, 0.0)
        vector *= max(1 - excess / abs(vector), 0.5)
        tail = center + point - vector * is_push
        return draw_arrow(tail, vector, force.color, background), tail

    def _locate_center(self, body_index: int) -> complex:
        diagram, name = self._diagram, self._frame.bodies[body_index].name
        return self._context.figure.locate_body(
            self._rect, name, diagram.time, diagram.variant_index, diagram.is_before
        )

    def _orient_vector(self, vector: complex) -> complex:
        """Return a diagram's `vector`, mirrored if the figure has the axis of rotation on the other side."""
        if not self._variant.lab_trajectory.is_spatial:
            return vector
        index, section = self._diagram.body_indices[0], self._variant.diagram_trajectory.at(self._frame.times)
        is_mirrored = section.positions[0, index, 0] * self._frame.positions[0, index, 0] < 0
        return -vector.conjugate() if is_mirrored else vector

    def _find_edge(self, body_index: int, direction: complex) -> complex:
        direction /= abs(direction)
        local = direction * cmath.exp(-1j * self._frame.angles[0, body_index])
        shape = self._variant.appearances[body_index].shape
        return direction * float(compute_edge_distances(shape, np.array([local]), self._scale)[0])

    def _find_contact(self, force: DiagramForce, vector: complex) -> tuple[complex, bool]:
        """Return the offset from the body's center to where `force` acts, and whether its head is there."""
        index, variant, frame = force.body_index, self._variant, self._frame
        overlays = [entry for entry in build_force_overlays(variant, index) if entry.column == force.column]
        shape = variant.appearances[index].shape
        arm = complex(overlays[0].compute_arms(frame)[0]) if overlays else 0j
        if force.kind in ("applied", "tension") and overlays and not overlays[0].axle_column:
            vectors = np.array([vector])
            placement = list_placements(variant, overlays[0], frame, vectors, self._scale, overlays)[0]
            offset = complex(np.ravel(placement.compute_offsets(frame, vectors)[0])[0])
            return offset * self._scale, placement.is_push
        if force.kind in ("gravity", "hinge", "pivot", "joint") or abs(arm) > 0.02 * (
            shape.extent + shape.corner_radius
        ):
            return arm * self._scale, False
        if force.kind in ("normal", "contact", "support"):
            return self._find_edge(index, -vector), False
        if force.kind.endswith(("friction", "rubbing")):  # on the face that touches the source
            normals = (
                self._orient_vector(other.vector)
                for other in self._diagram.forces
                if (other.source, other.body_index) == (force.source, index)
                and other.kind in ("normal", "contact")
            )
            return (self._find_edge(index, -normal) if (normal := next(normals, 0j)) else 0j), False
        return 0j, False
