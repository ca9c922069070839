"""Dimension lines and radii."""

import math
from collections.abc import Sequence

import numpy as np

from mechanim.analysis.tracks import Track
from mechanim.graphics.annotations.arrow_placement import compute_collision_fractions
from mechanim.graphics.annotations.arrows import DrawnArrow
from mechanim.graphics.annotations.dimensions import DimensionLine
from mechanim.graphics.annotations.guides import draw_dot
from mechanim.graphics.annotations.label_candidates import (
    compute_box_extent,
)
from mechanim.graphics.annotations.label_placement import (
    CLEARANCE,
    DIRECTIONAL_OFFSET_COSTS,
    LabelPlacer,
    select_legible_color,
)
from mechanim.graphics.annotations.marks.base import MAX_CLEAR_COST, MarkDrawing
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT
from mechanim.graphics.scene_graph.geometry import (
    make_polyline,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import (
    SceneNode,
    make_stroke,
)
from mechanim_physics.visuals.annotation_anchors import (
    LengthAnchor,
)
from mechanim_physics.visuals.decorations import Outline

_GAP_FRACTIONS = np.array([0.5, 0.42, 0.58, 0.33, 0.67])  # along a dimension, the best first
_MIN_LINE_LENGTH = 0.28  # on each side of a gap
_SHORT_RADIUS = 0.45  # scene units plus the label's width; the label of a shorter one is outside the rim
_EXTENSION_SAMPLE_SPACING, _MIN_EXTENSION_LENGTH = 0.04, 0.14  # scene units
_LONG_RADIUS = 1.0  # scene units, in addition to the width of its label
_RELEASE_LENGTH = 0.2  # scene units of a shrinking dimension, over which its label moves beside it


class LengthMark(MarkDrawing):
    """A dimension line, or an arrow along a radius."""

    anchor: LengthAnchor

    def reserve_lines(self, placer: LabelPlacer) -> None:
        """Add the lines of a dimension to the obstacles, before arrows choose their sides."""
        if self.anchor.offset_direction:
            line = DimensionLine.from_anchor(self.anchor, self._viewport)
            self._extension_lines = [
                part for segment in line.extension_lines for part in self._split_at_scenery(placer, *segment)
            ]
            self._add_lines(
                placer,
                [(line.get_point(-line.overhang), line.get_point(1 + line.overhang)), *self._extension_lines],
            )

    def _split_at_scenery(
        self, placer: LabelPlacer, start: complex, end: complex
    ) -> list[tuple[complex, complex]]:
        """Return the parts of an extension line that cross no body or support in the first frame."""
        sample_count = min(math.ceil(abs(end - start) / _EXTENSION_SAMPLE_SPACING) + 2, 60)
        points = np.linspace(start, end, sample_count)
        is_free = placer.compute_weights(points[None], 0.01 + 0.01j, placer.keyframes[:1])[0] < SOLID_WEIGHT
        is_free |= np.abs(points - end) < 1.5 * _MIN_EXTENSION_LENGTH  # the arrowhead always meets a line
        edges = np.flatnonzero(np.diff(is_free, prepend=False, append=False)).reshape(-1, 2)
        return [
            (complex(points[first]), complex(points[stop - 1]))
            for first, stop in edges
            if abs(points[stop - 1] - points[first]) >= _MIN_EXTENSION_LENGTH
        ]

    def _draw_shapes(
        self, placer: LabelPlacer, arrows: Sequence[DrawnArrow], lines: Track[list[Outline]]
    ) -> list[SceneNode]:
        draw = self._draw_dimension if self.anchor.offset_direction else self._draw_radius
        return draw(self.anchor, placer)

    def _draw_dimension(self, anchor: LengthAnchor, placer: LabelPlacer) -> list[SceneNode]:
        """Return a dimension line, with its label in a gap if that fits, and else beside it."""
        line = DimensionLine.from_anchor(anchor, self._viewport)
        span = line.end - line.start or 1e-9
        # The fractions of the line that the label's box covers on each side of its center.
        half_gap = min(
            (self._block.width / 2 + 0.13) / max(abs(span.real), 1e-9),
            (self._block.height / 2 + 0.09) / max(abs(span.imag), 1e-9),
        )
        # The label stays upright on a line that turns.
        if self._decide(placer, "is_turning", lambda: np.ptp(self._angles.frames) >= 0.05):
            half_gap = (math.hypot(self._block.width, self._block.height) / 2 + 0.08) / abs(span)
        spare_lengths = (0.5 - np.abs(_GAP_FRACTIONS - 0.5) - half_gap) * abs(span) - _MIN_LINE_LENGTH

        def select_gap() -> int | None:
            indices = np.flatnonzero(spare_lengths > 0)
            centers = list(map(line.get_point, _GAP_FRACTIONS[indices].tolist()))
            index = self._select_center(placer, centers, 1, MAX_CLEAR_COST)
            return None if index is None else int(indices[index])

        if (index := self._decide(placer, "gap", select_gap)) is not None:
            # If a parameter shortens the line, the label moves beside it, and the gap closes.
            fraction, side = float(_GAP_FRACTIONS[index]), anchor.offset_direction
            release = float(np.clip(-spare_lengths[index] / _RELEASE_LENGTH, 0, 1))
            offset = release * side * (compute_box_extent(self._half_size, side) + CLEARANCE)
            self._position_label_at(placer, line.get_point(fraction) + offset, 1)
            gap = fraction - (1 - release) * half_gap, fraction + (1 - release) * half_gap
            return line.draw_nodes(self._theme, gap, extension_lines=self._extension_lines)
        if line.is_inline and (anchor.offset_direction / span).real * abs(span) > 0.99:
            return self._draw_low_altitude(line, placer)
        shift = max(0.25, 0.5 * bool(line.overhang) + line.overhang) * span
        self._request_label_near(
            line.get_point(0.5), anchor.offset_direction, [shift, -shift], CLEARANCE + 0.04
        )
        return line.draw_nodes(self._theme, extension_lines=self._extension_lines)

    def _draw_low_altitude(self, line: DimensionLine, placer: LabelPlacer) -> list[SceneNode]:
        """Return the arrows of `line`, which starts on a planet, and request its label beyond the orbit."""
        along = complex(np.sign(line.end - line.start))
        if not line.is_short:
            self._request_label_near(line.end, along, [])
            return line.draw_nodes(self._theme, color=self._theme.text)
        nodes = []
        for head, tail in ((line.start, line.start - 0.5 * along), (line.end, line.end + 0.7 * along)):
            color = select_legible_color(self._theme.text, placer.find_fill_color(tail, 0))
            nodes += DimensionLine(tail, head, 0j).draw_nodes(self._theme, color=color)
            self._add_lines(placer, [(tail, head)])
        self._request_label_near(tail, along, [], 0.08)
        return nodes

    def _draw_radius(self, anchor: LengthAnchor, placer: LabelPlacer) -> list[SceneNode]:
        """Return an arrow from the center. The radius of a disc takes the freest of its diagonals."""
        line = DimensionLine.from_anchor(anchor, self._viewport)
        span = line.end - line.start or 1e-9
        is_on_disc = self._is_disc_radius(anchor)
        state = self._viewport.frames
        is_planet = anchor.body and state.bodies[state.index(anchor.body)].is_gravity_source
        if is_on_disc and not is_planet:  # whose name takes the upper half
            spans = span * np.exp(1j * np.radians([0, -90, 90, 180, 35, -125]))
            spans = spans if np.ptp(self._angles.frames) == 0 else spans[:4]
            # The arrow, and the label beyond its head.
            distances = abs(span) * np.array([0.5, 0.8, 1, 1, 1]) + np.array([0, 0, 0.3, 0.55, 0.8])
            frames = placer.keyframes
            points = self._track_point(line.start).frames[frames, None, None] + (
                self._rotate_vector(1)[frames, None, None] * np.sign(spans)[:, None] * distances
            )
            costs = compute_collision_fractions(placer, points, frames) + 0.03 * np.arange(len(spans))
            span = complex(spans[self._decide(placer, f"diagonal of {len(spans)}", costs.argmin)])
            line = line._replace(end=line.start + span)
        along = span / abs(span)
        self._add_lines(placer, [(line.start, line.end)])
        side = 1j * along * math.copysign(1, along.real)
        # Outside the rim, the label of a long radius would be far from the middle of its line.
        is_long = self._decide(placer, "is_long", lambda: abs(span) > _LONG_RADIUS + self._block.width)
        last_shift = 0.25 if is_long else 0.5
        min_length = _SHORT_RADIUS + self._block.width * (0.7 if is_planet else 1)
        if is_on_disc and self._decide(placer, "is_short", lambda: abs(span) < min_length):
            self._request_label_near(line.end, along, [], 0.1)
            self.annotations[0] = self.annotations[0]._replace(offset_costs=DIRECTIONAL_OFFSET_COSTS)
        else:
            self._request_label_near(
                line.get_point(0.5), side, [-0.15 * span, 0.15 * span, last_shift * span], 0.1
            )
        if not is_on_disc or abs(span) > _LONG_RADIUS:
            fill_color = placer.find_fill_color(line.get_point(0.6), 0)
            is_orbit = anchor.orbit_datum == "center"  # which continues beyond the planet
            color = self._theme.text if is_orbit else select_legible_color(self._theme.quiet_text, fill_color)
            return line.draw_nodes(self._theme, color=color)
        # A band in the background color separates the arrow from spokes and seams.
        band = make_stroke(make_polyline(to_xy([line.start, line.get_point(0.9)])), self._theme.background, 7)
        return [
            band,
            *line.draw_nodes(self._theme, color=self._theme.text),
            draw_dot(line.start, self._theme.text, 0.045),
        ]

    def _is_disc_radius(self, anchor: LengthAnchor) -> bool:
        """Return whether `anchor` runs from the center of a round body to its rim."""
        length, viewport = abs(anchor.end - anchor.start), self._viewport
        center = viewport.complex_to_screen(anchor.start)
        return any(
            math.isclose(appearance.shape.corner_radius, length, rel_tol=1e-6) and abs(origin - center) < 0.02
            for appearance, origin in zip(viewport.appearances, viewport.centers[0], strict=True)
        )
