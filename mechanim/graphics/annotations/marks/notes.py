"""Labels for values with no extent, and their guides, ticks and arrows."""

import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from mechanim.analysis.diagrams.dimensions import has_varying_speed
from mechanim.analysis.tracks import Track
from mechanim.graphics.annotations.arrow_geometry import (
    Arrow,
    ArrowStyle,
    make_styled_outline,
)
from mechanim.graphics.annotations.arrow_placement import compute_collision_fractions
from mechanim.graphics.annotations.arrows import DrawnArrow
from mechanim.graphics.annotations.body_labels import (
    compute_support_distances,
    list_contact_normals,
    make_outer_annotation,
)
from mechanim.graphics.annotations.guides import DOT_RADIUS, GuideLines, draw_dot
from mechanim.graphics.annotations.label_candidates import (
    compute_box_extent,
    move_below_ground,
)
from mechanim.graphics.annotations.label_placement import (
    CLEARANCE,
    DIRECTIONAL_OFFSET_COSTS,
    Annotation,
    LabelPlacer,
)
from mechanim.graphics.annotations.marks.base import MarkDrawing
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT, Obstacle
from mechanim.graphics.annotations.vectors.initial_arrows import (
    INITIAL_ARROW_LENGTH,
    compute_marked_length,
    find_outdated_frames,
    find_stale_frames,
)
from mechanim.graphics.annotations.vectors.rope_pulls import (
    PULL_ARROW_LENGTH,
    draw_pull_arrow,
    is_single_span,
)
from mechanim.graphics.annotations.vectors.velocity_triangles import (
    draw_triangle_arrows,
    make_side_annotation,
)
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import (
    make_polyline,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import (
    SceneNode,
    make_fill,
    make_stroke,
)
from mechanim.graphics.world.decorations import project_outlines
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.visuals.annotation_anchors import (
    LabelAnchor,
    VelocityTriangle,
)
from mechanim_physics.visuals.decorations import Outline

_MAX_SURFACE_COST = 0.8  # of a label inside a surface, which may lack its clearance
_BELT_ARROW_GAP, _BELT_ARROW_DEPTH = 0.2, 0.55  # scene units, at each end and under the belt's surface
ARROW_LANE_HEIGHT = 1.05  # scene units above a body, for its arrow and the labels of both
TICK_LENGTH = 0.36  # scene units, which exceeds the thickness of the ground
# Scene units from a surface to a label inside it, and along the surface. The best are first.
_SURFACE_DEPTHS = np.array([0.2, 0.3, 0.4, 0.55, 0.75])
_SURFACE_SHIFTS = np.outer(np.arange(9), (0.35, -0.35)).ravel()[1:]


def make_line_annotation(
    block: LayoutBlock, line: Track[Outline], side: complex, viewport: Viewport
) -> Annotation:
    """Return an annotation at the midpoint of a rope or a spring, which stays on the initial `side`."""
    points = line.map(lambda outline: viewport.complex_to_screen(outline.points @ (1, 1j)))
    along = points.frames[:, -1] - points.frames[:, 0]
    direction = 1j * np.exp(1j * np.angle(along))
    sign = math.copysign(1, (direction[0] * side.conjugate()).real)
    midpoints = points.map(
        lambda path: path.mean(axis=1) if path.shape[1] == 2 else path[:, path.shape[1] // 2]
    )
    return Annotation(
        block,
        midpoints,
        sign * direction,
        0.38 if line.frames.stroke_style == "coil" else CLEARANCE,
        np.abs(along) > 0,
        target_shifts=(0.25 * along, -0.25 * along) if points.frames.shape[1] == 2 else (),
    )


class NoteMark(MarkDrawing):
    """A label at a point or on a connector."""

    anchor: LabelAnchor

    def _draw_shapes(
        self, placer: LabelPlacer, arrows: Sequence[DrawnArrow], lines: Track[list[Outline]]
    ) -> list[SceneNode]:
        anchor = self.anchor
        if anchor.is_tick:
            return self._draw_tick(anchor, placer)
        if anchor.guide_paths or anchor.dots:
            return self._draw_guide(anchor, placer)
        if anchor.triangle:
            return self._draw_triangle_side(anchor.triangle, placer)
        return self._draw_note(anchor, placer, arrows, lines)

    def _draw_guide(self, anchor: LabelAnchor, placer: LabelPlacer) -> list[SceneNode]:
        """Return dashed lines and dots."""
        to_screen = self._viewport.complex_to_screen
        position, side = to_screen(anchor.position), anchor.offset_direction
        paths = [to_screen(np.array(path)) for path in anchor.guide_paths]
        if anchor.is_beyond_arrows:
            position += side * ARROW_LANE_HEIGHT
            paths[0] = np.append(paths[0], position)
        for dot in map(to_screen, anchor.dots):
            placer.add_lines([Obstacle(dot, radius=DOT_RADIUS, weight=SOLID_WEIGHT * self._is_visible)])
        if self._block.width:
            self._request_label_near(position, side, [], 0.16)
            self.annotations[0] = self.annotations[0]._replace(offset_costs=DIRECTIONAL_OFFSET_COSTS)
        return [
            *([GuideLines(paths, placer, self._theme)] if paths else []),
            *(draw_dot(to_screen(dot), self._theme.text) for dot in anchor.dots),
        ]

    def _draw_tick(self, anchor: LabelAnchor, placer: LabelPlacer) -> list[SceneNode]:
        """Return a tick and any dashed guide. A label that does not fit under the tick goes beside it."""
        to_screen = self._viewport.complex_to_screen
        start, side = to_screen(anchor.position), anchor.offset_direction
        end = start + side * TICK_LENGTH
        center = end + side * (self._block.height / 2 + CLEARANCE)
        if (
            self._decide(placer, "tick", lambda: self._select_center(placer, [center], 0, SOLID_WEIGHT))
            is None
        ):
            self._request_label_near(end, side, [])
        else:
            self._position_label_at(placer, center)
        self._add_lines(placer, [(start, end)])
        paths = [to_screen(np.array(path)) for path in anchor.guide_paths]
        return [
            make_stroke(make_polyline(to_xy([start, end])), self._theme.text, 2.0),
            *([GuideLines(paths, placer, self._theme)] if paths else []),
        ]

    def _draw_triangle_side(self, triangle: VelocityTriangle, placer: LabelPlacer) -> list[SceneNode]:
        """Request the side's label. The side of the sum, which is always marked, has all three arrows."""
        self._request_label(make_side_annotation(triangle, self._block, self._viewport))
        if triangle.side_index < 2:
            return []
        arrows = draw_triangle_arrows(triangle, self._variant, self._viewport, self._is_visible)
        placer.add_obstacles([obstacle for arrow in arrows for obstacle in arrow.obstacles])
        return list(arrows)

    def _draw_note(
        self,
        anchor: LabelAnchor,
        placer: LabelPlacer,
        arrows: Sequence[DrawnArrow],
        lines: Track[list[Outline]],
    ) -> list[SceneNode]:
        viewport = self._viewport
        position = viewport.complex_to_screen(anchor.position)
        side = anchor.offset_direction / abs(anchor.offset_direction)
        if anchor.tracked_connector:
            line = lines.map(itemgetter([line.name for line in lines.frames].index(anchor.tracked_connector)))
            # An arrow of the same tension sets the length of a pull's arrow, or replaces it on one span.
            tension_lengths = [
                float(np.abs(drawn.node.vectors).max())
                for drawn in arrows
                if isinstance(drawn.node, Arrow) and anchor.tracked_connector in drawn.vector.overlay_names
            ]
            is_redundant = bool(tension_lengths) and is_single_span(line.frames)
            if anchor.pulled_end_index is not None and not is_redundant:
                block = self._measure_label(self._theme.quantity_colors["tension"])
                arrow, annotation = draw_pull_arrow(
                    line,
                    anchor.pulled_end_index,
                    max(tension_lengths, default=PULL_ARROW_LENGTH),
                    block,
                    self._is_visible,
                    viewport,
                    placer,
                    self._theme,
                )
                self._request_label(annotation)
                return [arrow]
            self._request_label(make_line_annotation(self._block, line, anchor.offset_direction, viewport))
            return []
        if anchor.belt_direction:
            return self._draw_belt_velocity(position, placer)
        styles = ("ground", "slab") if anchor.is_inside_surface else ()
        grounds = [corners for style in styles for corners in project_outlines(lines.frames, style, viewport)]
        ground_height = min((float(corners[:, 1].max()) for corners in grounds), default=-math.inf)
        if anchor.is_inside_surface and self._position_label_in_surface(
            placer, position, side, ground_height
        ):
            return []
        if anchor.body:
            index = viewport.frames.index(anchor.body)
            if anchor.vector_kind == "velocity":
                if has_varying_speed(viewport.trajectory, index):
                    return self._draw_initial_velocity(index, placer)
                self._request_label(make_outer_annotation(self._variant, viewport, index, self._block, ""))
                return []
            self._origins = viewport.track_center(index)
        distances = (0.7, -0.7, 1.4, -1.4)
        shifts = [] if anchor.body else [1j * side * distance for distance in distances]
        self._request_label_near(position, side, shifts, 0.16)
        self.annotations[0] = self.annotations[0]._replace(ground_height=ground_height)
        if anchor.has_fixed_side:
            self.annotations[0] = self.annotations[0]._replace(offset_costs=DIRECTIONAL_OFFSET_COSTS)
        return []

    def _position_label_in_surface(
        self, placer: LabelPlacer, position: complex, inward: complex, ground_height: float
    ) -> bool:
        """Put the label just behind the surface at `position`, and return whether it fits there."""
        depth = compute_box_extent(self._half_size, inward)
        centers = position + inward * (depth + _SURFACE_DEPTHS + 1j * _SURFACE_SHIFTS[:, None]).ravel()
        index = self._decide(
            placer, "surface", lambda: self._select_surface_center(placer, position, inward, centers)
        )
        if index is None:
            return False
        key = placer.key, self.anchor.key
        center = move_below_ground(
            np.full(len(self._is_visible), centers[index]), self._block.height, ground_height, key
        )[0]
        self._position_label_at(placer, complex(center))
        return True

    def _select_surface_center(
        self, placer: LabelPlacer, position: complex, inward: complex, centers: PlanarArray
    ) -> int | None:
        """Return the index of the best of `centers`, which are behind the surface at `position`."""
        depth = compute_box_extent(self._half_size, inward)
        # A label beyond the end of the surface, or beyond a second line, would name something else.
        surface_points = np.asarray(position + 1j * inward * _SURFACE_SHIFTS, complex)
        is_on_surface = placer.intersect_drawn_lines(surface_points[None], 0.06 + 0.06j, placer.keyframes[:1])
        is_allowed = np.repeat(is_on_surface[0], len(_SURFACE_DEPTHS))
        is_allowed &= ~placer.intersect_drawn_lines(
            np.linspace(centers, centers - inward * depth, 4, dtype=np.complex128).reshape(1, -1),
            0.03 + 0.03j,
            placer.keyframes[:1],
        ).reshape(4, -1).any(axis=0)
        index = self._select_center(placer, centers[is_allowed].tolist(), 0, _MAX_SURFACE_COST)
        return None if index is None else int(np.flatnonzero(is_allowed)[index])

    def _draw_belt_velocity(self, position: complex, placer: LabelPlacer) -> list[SceneNode]:
        """Return an arrow with its label, under the end of the belt that is farther from `position`."""
        rect, vector = self._viewport.rect, INITIAL_ARROW_LENGTH * self.anchor.belt_direction
        side, end = (1, rect.right) if 2 * position.real < rect.left + rect.right else (-1, rect.left)
        center = complex(end - side * (_BELT_ARROW_GAP + abs(vector) / 2), position.imag - _BELT_ARROW_DEPTH)
        tail = center - vector / 2
        self._add_lines(placer, [(tail, tail + vector)])
        self._position_label_at(
            placer, center - side * (_BELT_ARROW_GAP + (abs(vector) + self._block.width) / 2)
        )
        color = self._theme.quantity_colors["velocity"]
        return [make_fill(make_styled_outline(tail, vector, ArrowStyle.VELOCITY), color)]

    def _draw_initial_velocity(self, index: int, placer: LabelPlacer) -> list[SceneNode]:
        """Return an arrow that stays at the starting position of the body at `index`."""
        viewport = self._viewport
        shape = viewport.appearances[index].shape
        along = complex(np.exp(1j * np.angle(viewport.trajectory.velocities[0, index] @ (1, 1j, 0))))
        vector = compute_marked_length(self._variant, viewport, index) * along
        self._is_visible = self._is_visible & ~find_stale_frames(self._variant, viewport, index)
        self._is_visible &= ~find_outdated_frames(self._variant, viewport, index, self.anchor.key)
        upper = 1j * along * math.copysign(1, along.real)
        normals = list_contact_normals(self._variant, index)
        sides = np.array(
            [side for side in (upper, -upper) if all((n / side).real > -0.5 for n in normals)] or [upper]
        )
        rotation = np.exp(-1j * viewport.frames.angles[0, index])
        distances = compute_support_distances(shape, sides * rotation) * viewport.scale + 0.28
        lanes = 0.4 * np.arange(4)[:, None]
        tails = (viewport.centers[0, index] + sides * (distances + lanes) - vector / 2).ravel()
        frames = placer.keyframes
        points = tails[:, None] + vector * np.linspace(0, 1, 5)
        costs = compute_collision_fractions(
            placer, np.broadcast_to(points, (len(frames), *points.shape)), frames
        )
        costs += 0.5 * compute_collision_fractions(placer, points[None], frames[:1])
        best = self._decide(placer, f"lane of {len(tails)}", (costs + 0.04 * np.arange(len(tails))).argmin)
        tail = complex(tails[best])
        self._add_lines(placer, [(tail, tail + vector)])
        placer.add_obstacles([Obstacle(tail + vector - 0.2 * along, radius=0.12)])
        self._request_label_near(tail + vector / 2, sides[best % len(sides)], [vector / 2, -vector / 2], 0.15)
        color = self._theme.quantity_colors["velocity"]
        return [make_fill(make_styled_outline(tail, vector, ArrowStyle.VELOCITY), color)]
