"""Measurements whose values appear at an event, such as an apex height or a range.

Their labels are above or below all motion, so that no body crosses them.
"""

from typing import Literal, NamedTuple

import numpy as np

from mechanim.analysis.tracks import hold_track
from mechanim.clip.style.themes import Theme
from mechanim.graphics.annotations.dimensions import DimensionLine
from mechanim.graphics.annotations.label_candidates import clamp_centers
from mechanim.graphics.annotations.label_placement import CLEARANCE, LabelPlacer
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.text import TextBlock, TextNode, typeset_caption
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import Rect, make_circle, make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, VisibilityNode, make_fill, make_stroke
from mechanim.text.caption import Caption
from mechanim_physics import Event
from mechanim_physics.trajectory.array_types import Array, Mask

_SIDE_OFFSET = 0.5  # scene units, from a ball to a dimension beside it
_TICK_LENGTH, _MIN_ARROW_LENGTH, _MIN_MARKER_RADIUS = 0.1, 0.3, 0.06  # scene units


class Measurement(NamedTuple):
    kind: Literal["height", "distance"]
    event: Event
    caption: Caption
    pending_caption: Caption  # shown before the event; if it is empty, so is the dimension until then
    hidden_frames: Mask  # up to the end of a pause that asks for its value
    text_size: float

    def reserve_label_area(self, area: Rect, label: TextBlock) -> Rect:
        """Return `area`, reduced by the space that `label` needs."""
        if self.kind == "height":
            return area._replace(top=area.top - label.height - CLEARANCE)
        return area._replace(bottom=area.bottom + label.height + 2 * CLEARANCE)

    def draw_nodes(
        self, label: TextBlock, viewport: Viewport, placer: LabelPlacer, occupied: Rect, theme: Theme
    ) -> list[SceneNode]:
        """Return the lines and the label. `occupied` bounds all solid objects on screen at all times."""
        body = viewport.trajectory.index(self.event.bodies[0])
        positions = viewport.trajectory.at([0, self.event.time]).positions[:, body]
        start, end = viewport.to_screen(positions) @ (1, 1j, 0)
        timeline = viewport.timeline
        is_allowed = timeline.get_visibility("marks") & ~self.hidden_frames
        first_frame = max(timeline.find_first_frame(self.event.time), int(is_allowed.argmax()))
        has_value = np.arange(len(viewport.frames.times)) >= first_frame
        # Its length would give away the answer to a question.
        is_pending = ~has_value & is_allowed & timeline.is_answered & bool(self.pending_caption.runs)
        pending_label = (
            typeset_caption(self.pending_caption, viewport.rect.width, self.text_size)
            if is_pending.any()
            else label
        )
        nodes: list[SceneNode] = []
        for text, is_visible, suffix in ((label, has_value, ""), (pending_label, is_pending, ".pending")):
            if not is_visible.any():
                continue
            if self.kind == "height":
                shapes = _draw_height(end, viewport, body, theme)
                center = complex(end.real, occupied.top + CLEARANCE + text.height / 2)
            else:
                center = complex((start + end).real / 2, occupied.bottom - 1.5 * CLEARANCE - label.height / 2)
                shapes, center = _draw_distance(start, end, center, text, viewport.rect.right, theme)
            label_node = placer.register_label(
                _make_text_block(text, theme.text),
                hold_track(
                    clamp_centers(
                        np.full(len(is_visible), center), complex(text.width, text.height) / 2, viewport.rect
                    )
                ),
                is_visible,
            )
            nodes += [VisibilityNode(shapes, is_visible).set_name(self.caption.key + suffix), label_node]
        return nodes


def _make_text_block(text: TextBlock, color: str) -> LayoutBlock:
    return LayoutBlock(text.width, text.height, 0.0, lambda left, top: [TextNode(text, left, top, color)])


def make_dimension_line(start: float, end: float, y: float) -> Array:
    return make_segments(
        [(start, y), (start, y - _TICK_LENGTH), (end, y - _TICK_LENGTH)],
        [(end, y), (start, y + _TICK_LENGTH), (end, y + _TICK_LENGTH)],
    )


def draw_position_marker(viewport: Viewport, body_index: int, center: complex) -> SceneNode:
    """Return a faint copy of the disc at `body_index`, at the screen position `center`."""
    radius = viewport.appearances[body_index].shape.corner_radius * viewport.scale
    outline = make_circle(max(radius, _MIN_MARKER_RADIUS)) + np.array([center.real, center.imag, 0])
    color = viewport.colors[body_index]
    return GroupNode([make_fill(outline, color, 0.18), make_stroke(outline, color, 2, 0.6)])


def _draw_height(center: complex, viewport: Viewport, body_index: int, theme: Theme) -> list[SceneNode]:
    """Return the body at `center`, and a dimension from the ground to its lowest point."""
    # The ground is one radius below the center of a ball at y = 0, so the dimension has the true length.
    radius = viewport.appearances[body_index].shape.corner_radius * viewport.scale
    bottom, top = complex(center.real, viewport.origin[1] - radius), center - 1j * radius
    marker = draw_position_marker(viewport, body_index, center)
    if not viewport.rect.bottom <= bottom.imag < top.imag:  # y = 0 is outside the viewport
        return [marker]
    if np.ptp(viewport.centers[:, body_index].real) < 2 * radius:  # beside a vertical path
        return [marker, *DimensionLine(bottom, top, complex(radius + _SIDE_OFFSET)).draw_nodes(theme)]
    return [marker, *_draw_double_arrow(bottom, top, 0.0, theme)]


def _draw_distance(
    start: complex, end: complex, center: complex, label: TextBlock, max_x: float, theme: Theme
) -> tuple[list[SceneNode], complex]:
    """Return a level dimension through `center`, and the center of `label`, which is in a gap if it fits.

    Otherwise `label` is right of the dimension, or below it if it would extend beyond `max_x`.
    """
    left, right = sorted((start.real, end.real))
    gap = label.width + 2 * CLEARANCE
    label_center = center
    if right - left < gap + 2 * _MIN_ARROW_LENGTH:
        gap, label_center = 0.0, complex(right + CLEARANCE + label.width / 2, center.imag)
        if right + CLEARANCE + label.width > max_x:
            label_center = center - 1j * CLEARANCE
            center += 0.5j * label.height
    extension_lines = make_segments(
        to_xy([start, end]), [(point.real, center.imag - _TICK_LENGTH) for point in (start, end)]
    )
    arrows = _draw_double_arrow(complex(left, center.imag), complex(right, center.imag), gap, theme)
    return [make_stroke(extension_lines, theme.outline, 1.4), *arrows], label_center


def _draw_double_arrow(start: complex, end: complex, gap: float, theme: Theme) -> list[SceneNode]:
    """Return two arrows from a central `gap` (scene units) to `start` and to `end`."""
    half_gap = gap / 2 / (abs(end - start) or 1)
    tails = (start + (0.5 + sign * half_gap) * (end - start) for sign in (-1, 1))
    return [
        node
        for tail, head in zip(tails, (start, end), strict=True)
        for node in DimensionLine(tail, head, 0j).draw_nodes(theme)
    ]
