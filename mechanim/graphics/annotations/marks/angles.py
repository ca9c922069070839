"""Arcs for angles."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mechanim.analysis.tracks import Track
from mechanim.graphics.annotations.arrow_geometry import (
    Arrow,
)
from mechanim.graphics.annotations.arrows import DrawnArrow
from mechanim.graphics.annotations.label_candidates import (
    compute_box_extent,
    compute_sector_distance,
    list_sector_centers,
)
from mechanim.graphics.annotations.label_placement import (
    CLEARANCE,
    PROXIMITY_OFFSET_COSTS,
    LabelPlacer,
)
from mechanim.graphics.annotations.marks.base import MAX_CLEAR_COST, MarkDrawing
from mechanim.graphics.annotations.marks.notes import TICK_LENGTH
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT
from mechanim.graphics.annotations.vectors.velocity_triangles import (
    compute_first_corner,
)
from mechanim.graphics.scene_graph.geometry import (
    make_arc,
    make_dashed_line,
    make_polyline,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import (
    SceneNode,
    make_fill,
    make_stroke,
)
from mechanim_physics.schema.field_types import normalize_name
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.visuals.annotation_anchors import (
    AngleAnchor,
)
from mechanim_physics.visuals.decorations import Outline

ARC_RADIUS, _MAX_ARC_RADIUS, _MIN_ARC_LENGTH = 0.85, 1.7, 0.3  # scene units
_MAX_NARROW_SWEEP = 0.3  # rad
_MAX_WEDGE_RADIUS = 5.5  # scene units, from the vertex of a narrow angle to a label inside it
_MAX_ARC_DISTANCE = 0.7  # from an arc to a label between the sides of its angle
_SIDE_OVERHANG = 0.1  # of an angle's side beyond its arc, which is less than the gap to the label
_MAX_WEDGE_DISTANCE = 2.9  # scene units from the vertex, beyond which a narrowing angle releases its label
_MAX_WEDGE_SURPLUS = 0.4  # scene units
_RELEASE_FRACTION = 0.12  # of that distance, over which the label moves outside


class _AngleLayout(NamedTuple):
    """An arc and its label in the first drawing, from which those for other values of the angle follow."""

    start: float  # rad
    sweep: float  # rad
    default_radius: float
    radius: float
    label_offset: complex | None  # from the vertex, if the label is between the sides
    half_size: complex  # of the label

    def compute_geometry(
        self, start: float, sweep: float, default_radius: float, can_grow: bool
    ) -> tuple[float, complex | None]:
        """Return the radius and the label's offset, which are continuous in the arguments.

        If `can_grow`, both recede from the vertex as the angle narrows. The label then moves outside.
        """
        if self.label_offset is None:  # a label outside stays by the vertex, clear of the others
            return self.radius if can_grow else default_radius, None
        first_distance = abs(self.label_offset)
        gap = first_distance - self.radius
        first_min, min_distance = (
            compute_sector_distance(self.half_size, *angles) for angles in (self[:2], (start, sweep))
        )
        limit = max(_MAX_WEDGE_DISTANCE, first_min) * can_grow
        # The distance that the first label has in excess of its angle's need, as when it avoids an arrow.
        surplus = first_distance - max(self.default_radius + gap, min(first_min, limit))
        if surplus > _MAX_WEDGE_SURPLUS:
            growth = max(default_radius - self.default_radius, min(min_distance, limit) - first_distance)
        else:
            growth = max(default_radius + gap, min(min_distance, limit)) + surplus - first_distance
        distance = first_distance + growth
        fraction = np.angle(self.label_offset * np.exp(-1j * self.start)) / self.sweep
        inner = distance * np.exp(1j * (start + fraction * sweep))
        side = complex(np.exp(1j * start))
        outward = -1j * side * math.copysign(1, sweep)
        outer = distance * side + outward * (compute_box_extent(self.half_size, outward) + TICK_LENGTH)
        excess = (min_distance - max(distance, first_min, limit)) / (_RELEASE_FRACTION * distance)
        return self.radius + growth, complex(inner + np.clip(excess, 0, 1) * (outer - inner))


def _list_centers_above_angle(half_size: complex, angle: float, radius: float) -> PlanarArray:
    """Return label centers relative to a vertex, just above its side at `angle` (rad), the best first."""
    along = complex(np.exp(1j * angle))
    normal = 1j * along * math.copysign(1, along.real)
    distance = abs(normal.real) * half_size.real + abs(normal.imag) * half_size.imag + CLEARANCE
    positions = np.append(radius * np.array([1, 0.6, 0.2]), -half_size.real)
    return np.asarray(positions * along + distance * normal, complex)


class AngleMark(MarkDrawing):
    """An arc between two dashed sides."""

    anchor: AngleAnchor

    def _draw_shapes(
        self, placer: LabelPlacer, arrows: Sequence[DrawnArrow], lines: Track[list[Outline]]
    ) -> list[SceneNode]:
        return self._draw_angle(self.anchor, placer, arrows)

    def _draw_angle(
        self, anchor: AngleAnchor, placer: LabelPlacer, arrows: Sequence[DrawnArrow]
    ) -> list[SceneNode]:
        """Return an arc, with its label between the sides if that fits. A force's arc is at its arrow."""
        vertex = self._viewport.complex_to_screen(anchor.vertex)
        if anchor.triangle:
            vertex = compute_first_corner(anchor.triangle, self._viewport)
        start, sweep = anchor.start, math.fmod(anchor.end - anchor.start, math.tau)
        radius = min(max(ARC_RADIUS, _MIN_ARC_LENGTH / max(abs(sweep), 1e-9)), _MAX_ARC_RADIUS)
        radius *= 1 if self._decide(placer, "is_acute", lambda: abs(sweep) < math.pi / 2) else 0.55
        radius += anchor.clearance * self._viewport.scale
        side_angles = [start, start + sweep]  # both are drawn, as the measured body may move away
        for arrow in arrows:
            node = arrow.node
            if isinstance(node, Arrow) and node.has_min_length and self._is_force_direction(arrow, node):
                self._origins = node.head_track if arrow.is_push else node.tail_track
                self._is_visible = self._is_visible & node.is_visible
                vertex = complex(self._origins.frames[0])
                start += math.pi * arrow.is_push
                radius = min(0.62 * float(np.abs(node.vectors[node.is_visible]).min()), ARC_RADIUS)
                side_angles = [start]
        can_grow = len(side_angles) == 2

        def add_lines(
            placer: LabelPlacer, radius: float
        ) -> tuple[list[tuple[complex, complex]], PlanarArray]:
            sides = [
                (vertex, vertex + (radius + _SIDE_OVERHANG) * np.exp(1j * angle)) for angle in side_angles
            ]
            arc_points = vertex + radius * np.exp(1j * (start + sweep * np.linspace(0, 1, 4)))
            self._add_lines(placer, [*sides, *pairwise(arc_points)])
            return sides, arc_points

        def select_layout() -> _AngleLayout:
            fitted = self._fit_radius_to_label(placer, vertex, start, sweep, radius) if can_grow else radius
            add_lines(trial_placer := placer.copy(), fitted)
            offsets, _ = list_sector_centers(self._half_size, start, sweep, fitted, _MAX_ARC_DISTANCE)
            index = self._select_center(trial_placer, (vertex + offsets).tolist(), 0, SOLID_WEIGHT)
            is_rising = abs(math.sin(start)) < 1e-9 < math.sin(start + sweep)
            if index is None and is_rising and not anchor.body and abs(sweep) < _MAX_NARROW_SWEEP:
                # A label below the horizontal side of a narrow angle would be under the ground.
                offsets = _list_centers_above_angle(self._half_size, start + sweep, fitted)
                index = self._select_center(trial_placer, (vertex + offsets).tolist(), 0, SOLID_WEIGHT)
            offset = None if index is None else complex(offsets[index])
            return _AngleLayout(start, sweep, radius, fitted, offset, self._half_size)

        layout = self._decide(placer, "angle", select_layout)
        radius, label_offset = layout.compute_geometry(start, sweep, radius, can_grow)
        sides, arc_points = add_lines(placer, radius)
        if label_offset is not None:
            self._position_label_at(placer, vertex + label_offset)
        else:
            bisector = complex(np.exp(1j * (start + sweep / 2)))
            middle = vertex + radius * bisector
            self._request_label_near(
                middle, bisector, [arc_points[-1] - middle, arc_points[0] - middle], CLEARANCE + 0.05
            )
            self.annotations[0] = self.annotations[0]._replace(offset_costs=PROXIMITY_OFFSET_COSTS / 2)
        arc = make_arc(start, sweep) * radius + (vertex.real, vertex.imag, 0)
        sector = np.vstack([arc, make_polyline([arc[-1, :2], to_xy(vertex), arc[0, :2]])])
        return [
            make_fill(sector, self._theme.text, 0.1).set_background(),
            make_stroke(arc, self._arc_color, 2.2),
            *(make_stroke(make_dashed_line(*side), self._theme.outline, 1.8) for side in sides),
        ]

    def _is_force_direction(self, arrow: DrawnArrow, node: Arrow) -> bool:
        """Return whether the mark is the angle of the force that `arrow` shows, which must be constant."""
        anchor, column = self.anchor, arrow.vector.column
        if not (anchor.body and column is not None and node.is_visible.any()):
            return False
        source = normalize_name(str(self._viewport.frames.forces.sources[column]))
        return normalize_name(anchor.key.partition(".")[0]) == source and bool(
            np.abs(node.directions[node.is_visible] - np.exp(1j * anchor.end)).max() < 1e-3
        )

    def _fit_radius_to_label(
        self, placer: LabelPlacer, vertex: complex, start: float, sweep: float, radius: float
    ) -> float:
        """Return `radius`, enlarged so that the arc of a narrow wedge of the scene is next to its label."""
        offsets, gaps = list_sector_centers(self._half_size, start, sweep, radius, _MAX_WEDGE_RADIUS - radius)
        gaps = gaps[self._compute_center_costs(placer, (vertex + offsets).tolist(), 0) < MAX_CLEAR_COST]
        if not len(gaps) or gaps[0] < 2 * CLEARANCE:
            return radius
        enlarged = radius + float(gaps[0]) - 1.2 * CLEARANCE
        # An arc that only avoids an obstacle needs the wedge to extend beside its label too.
        is_detour = enlarged > compute_sector_distance(self._half_size, start, sweep)
        distances = enlarged + np.array([0, self._block.width * is_detour])
        ends = vertex + np.outer(distances, np.exp(1j * np.array([start, start + sweep]))).reshape(1, -1)
        return (
            enlarged
            if placer.intersect_drawn_lines(ends, 0.04 + 0.04j, placer.keyframes[:1]).all()
            else radius
        )
