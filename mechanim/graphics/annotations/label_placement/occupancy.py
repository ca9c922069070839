"""What occupies a viewport in each frame, and the cost of a label that covers it."""

import copy
from collections.abc import Hashable, Sequence
from typing import Self

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, hold_track, interpolate_track
from mechanim.graphics.annotations.label_candidates import (
    CLEARANCE,
    clamp_centers,
)
from mechanim.graphics.annotations.label_placement.nodes import LabelNode
from mechanim.graphics.annotations.line_raster import LineRaster, find_nearest
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT, Obstacle, ObstacleSet
from mechanim.graphics.core.decisions import (
    is_repeated,
    is_replaying,
    number_key,
)
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.scene_graph.geometry import Rect, to_xy
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.graphics.scene_graph.shapes import STROKE_WIDTH_UNIT, Shape
from mechanim.graphics.world.bodies import BodyNode
from mechanim.graphics.world.grid import LabelGap
from mechanim_physics.trajectory.array_types import Array, Indices, Mask, PlanarArray

PLANNING_RATE = 15  # 1/s, independent of the frame rate, so that a preview matches the final clip
_MIN_WIDE_STROKE_WIDTH = 5.0
_STROKE_OFFSETS = (
    STROKE_WIDTH_UNIT / 2 * np.array([1, 1j, -1, -1j])
)  # scene units from a line to its edges, per unit of width
_MIN_FILL_WEIGHT = 0.2  # that a label overlaps, such as the interior of a large body
_LABEL_PADDING = 0.03 + 0.01j  # around the text
_LABEL_WEIGHT = 3 * SOLID_WEIGHT
_LABEL_MARGIN, _LABEL_MARGIN_CLEARANCE = 0.24 - 0.04j, 0.11  # within which two labels read as one
_LINE_MARGIN = 0.08 + 0.055j  # from the text to a line of the scene
_OBSTACLE_CLEARANCE = 0.055  # from the padded text to an obstacle, which has a margin of its own
_CROWDING_COST = 0.5  # of a label that lacks its clearance from a line, an obstacle or a label
_TEXTURE_COST, _GHOST_COST = 0.1, 0.5
HIDING_WEIGHT = 2.0  # added if the label would cover an obstacle, which is worse than crossing a line
_KEYFRAME_COUNT = 13  # evenly spaced frames, in which the drawn shapes are rasterized
_REPLAY_KEYFRAME_COUNT = 3  # instead, if the positions are recorded, and the raster serves only for halos
_DISPLACEMENT_PASSES = 3
_MAX_PLANNED_COUNT, _MAX_STILL_COUNT = 150, 8
MAX_BLOCKED_FRACTION = 0.15  # of the frames, beyond which a label counts as misplaced


class OccupancyMap:
    """The lines, obstacles and labels of a viewport, with the frames in which they are sampled."""

    def __init__(
        self,
        rect: Rect,
        frame_count: int,
        frame_rate: float,
        background: str,
        still_frames: Sequence[int] = (0, -1),
        key: Hashable = "placer",
    ) -> None:
        """`still_frames` stay on screen, such as pauses, so collisions in them cost more.

        `key` distinguishes the recorded decisions of placers that are not created in a fixed order.
        """
        self.key = number_key(key)
        self.rect = rect
        self._frame_count = frame_count
        self._frame_rate = frame_rate
        self._planning_step = max(round(frame_rate / PLANNING_RATE), 1)
        grid = np.arange(0, frame_count, self._planning_step)
        self._still_frames = np.unique(np.array(still_frames) % frame_count)
        keyframe_count = _REPLAY_KEYFRAME_COUNT if is_repeated(self.key) else _KEYFRAME_COUNT
        self.keyframes: Indices = np.union1d(
            _select_evenly(grid, keyframe_count), _select_evenly(self._still_frames, _MAX_STILL_COUNT)
        )
        # The keyframes in which all candidates are compared; only the better ones are tried in all frames.
        self._screening_frames = np.union1d(
            _select_evenly(grid, keyframe_count)[::2], np.intersect1d(self.keyframes, self._still_frames)
        )
        self._planned_frames = np.union1d(_select_evenly(grid, _MAX_PLANNED_COUNT), self.keyframes)
        self._nearest_planned = find_nearest(self._planned_frames, np.arange(frame_count))
        self._background = background
        self._obstacles = ObstacleSet(frame_count)
        self._lines = ObstacleSet(frame_count)
        self._arrow_regions = ObstacleSet(frame_count)
        self._label_margins = ObstacleSet(frame_count)
        self._reservations = ObstacleSet(frame_count)
        self._raster: LineRaster | None = None
        self.gaps: list[LabelGap] = []  # where lines behind static labels are omitted

    def set_scene(self, nodes: Sequence[SceneNode]) -> None:
        """Make every line that `nodes` draw an obstacle, apart from backgrounds."""
        self._raster = LineRaster(nodes, self.rect, self.keyframes)

    def add_obstacles(self, obstacles: Sequence[Obstacle]) -> None:
        self._obstacles.add_obstacles(obstacles)

    def add_lines(self, obstacles: Sequence[Obstacle]) -> None:
        """Add thin lines, on which a label with no free position is still legible."""
        self._lines.add_obstacles(obstacles)

    def add_arrow_regions(self, regions: Sequence[Obstacle]) -> None:
        """Add regions in which the label of a body would read as that of an arrow."""
        self._arrow_regions.add_obstacles(regions)

    def copy(self) -> Self:
        """Return a placer with the same scene and obstacles, to which additions are independent."""
        placer = copy.copy(self)
        placer.copy_obstacles(self)
        return placer

    def copy_obstacles(self, source: Self) -> None:
        """Replace all obstacles with those of `source`, apart from its reservations."""
        self._obstacles, self._lines, self._arrow_regions, self._label_margins = map(
            copy.copy, (source._obstacles, source._lines, source._arrow_regions, source._label_margins)
        )
        self._reservations = ObstacleSet(self._frame_count)

    def add_label(self, label_node: LabelNode) -> None:
        """Make `label_node` an obstacle for the later labels."""
        centers, half_size, is_visible = label_node.centers, label_node.half_size, label_node.is_visible
        self.add_obstacles([Obstacle(centers, half_size, weight=_LABEL_WEIGHT * is_visible)])
        self._label_margins.add_obstacles(
            [Obstacle(centers, half_size + _LABEL_MARGIN, weight=SOLID_WEIGHT * is_visible)]
        )

    def is_unobstructed(self, label_node: LabelNode) -> bool:
        """Return whether `label_node` overlaps no solid obstacle in any planned frame, ignoring the scene."""
        frames = self._planned_frames
        box = label_node.centers[frames, None], 0.85 * label_node.half_size, frames
        weights = sum(part.compute_overlap_weights(*box) for part in (self._obstacles, self._lines))
        return bool(np.all(weights < SOLID_WEIGHT))

    def intersect_scenery(self, centers: PlanarArray, half_size: complex) -> Mask:
        """Return whether each box at `centers` touches a static line of the scene."""
        if self._raster is None:
            return np.zeros(centers.shape, bool)
        return self._raster.intersect_static_lines(centers, half_size)

    def intersect_obstacles(self, centers: PlanarArray, half_size: complex, frames: Indices) -> Mask:
        """Return whether each box at `centers` (frame, candidate) touches a solid obstacle."""
        return self._obstacles.compute_overlap_weights(centers, half_size, frames) >= SOLID_WEIGHT

    def intersect_marks(self, centers: PlanarArray, half_size: complex, frames: Indices) -> Mask:
        """Return whether each box at `centers` (frame, candidate) touches a line of a mark."""
        return self._lines.compute_overlap_weights(centers, half_size, frames) > 0

    def intersect_drawn_lines(self, centers: PlanarArray, half_size: complex, frames: Indices) -> Mask:
        """Return whether each box at `centers` (frame, candidate) touches a line of the scene."""
        if self._raster is None:
            return np.zeros(centers.shape, bool)
        return self._raster.intersect_lines(centers, half_size, frames).is_on_line

    def list_sprite_points(self, body_name: str) -> list[PlanarArray]:
        """Return points on the lines of a body's sprite in each of `keyframes`, or [] if it has no sprite."""
        if self._raster is None:
            return []
        for entry in self._raster.graph.entries.values():
            if isinstance(entry.node, BodyNode) and entry.node.body.name == body_name:
                return [
                    np.concatenate([np.empty(0, complex), *map(_sample_ink, shapes[entry.leaf_range])])
                    for shapes in self._raster.keyframe_shapes
                ]
        return []

    def find_fill_color(self, point: complex, keyframe: int) -> str:
        """Return the color of the scene at `point`, or "" where the background shows."""
        return self._raster.find_fill_color(point, keyframe) if self._raster else ""

    def compute_weights(self, centers: PlanarArray, half_size: complex, frames: Indices) -> Array:
        """Return the weight of everything that overlaps each box at `centers` (frame, candidate)."""
        weights = self._obstacles.compute_overlap_weights(centers, half_size, frames)
        weights += self._reservations.compute_overlap_weights(centers, half_size, frames)
        return weights + self._compute_line_weights(centers, half_size, frames)

    def _compute_line_weights(self, centers: PlanarArray, half_size: complex, frames: Indices) -> Array:
        weights = self._lines.compute_overlap_weights(centers, half_size, frames)
        if self._raster:
            is_on_line, is_on_texture, is_on_ghost = self._raster.intersect_lines(centers, half_size, frames)
            weights += SOLID_WEIGHT * is_on_line + _TEXTURE_COST * (is_on_texture | is_on_ghost)
        return weights

    def compute_label_costs(
        self, centers: PlanarArray, half_size: complex, frames: Indices, own_line_count: int = 0
    ) -> Array:
        """Return the cost of a label at each of `centers` (frame, candidate), from what it covers or crowds.

        It is at least SOLID_WEIGHT only for a label that covers something other than `own_line_count`
        lines, which have a gap for it.
        """
        box = centers, half_size + _LABEL_PADDING, frames
        weights, crowding = self._obstacles.compute_proximities(*box, _OBSTACLE_CLEARANCE)
        line_weights, line_crowding = self._lines.compute_proximities(*box, _OBSTACLE_CLEARANCE)
        crowding += np.maximum(line_crowding - own_line_count, 0)
        crowding += self._label_margins.compute_proximities(*box, _LABEL_MARGIN_CLEARANCE)[1]
        line_weights = np.maximum(line_weights - own_line_count * SOLID_WEIGHT, 0)
        costs = np.floor(weights) + HIDING_WEIGHT * (weights >= SOLID_WEIGHT) + np.floor(line_weights)
        soft_costs = weights % 1 + line_weights % 1
        if self._raster:
            near = self._raster.intersect_lines(centers, half_size + _LINE_MARGIN, frames)
            if near.is_on_line.any():
                costs += SOLID_WEIGHT * self._raster.intersect_lines(centers, half_size, frames).is_on_line
            crowding += near.is_on_line
            soft_costs += _TEXTURE_COST * near.is_on_texture + _GHOST_COST * near.is_on_ghost
        soft_costs += _CROWDING_COST * np.minimum(crowding, 1.3)
        return np.asarray(costs + np.minimum(soft_costs, 0.95 * SOLID_WEIGHT))

    def add_fixed_label(self, block: LayoutBlock, center: complex, first_frame: int = 0) -> LabelNode:
        """Return a label at the reserved position `center`, visible from `first_frame` on."""
        half_size = complex(block.width, block.height) / 2
        centers = clamp_centers(np.full(self._frame_count, center), half_size, self.rect)
        return self.register_label(block, hold_track(centers), np.arange(self._frame_count) >= first_frame)

    def register_label(
        self, block: LayoutBlock, positions: ArrayTrack, is_visible: Mask, own_weight: float = 0.0
    ) -> LabelNode:
        """Return a label that follows `positions`, and make it an obstacle. It may overlap `own_weight`."""
        half_size, frames = complex(block.width, block.height) / 2, self._planned_frames
        for remaining_count in range(_DISPLACEMENT_PASSES * is_replaying(), -1, -1):
            box = positions.frames[frames, None], half_size, frames
            obstacle_weights = self._obstacles.compute_overlap_weights(*box)[:, 0]
            if not (remaining_count and ((obstacle_weights >= SOLID_WEIGHT) & is_visible[frames]).any()):
                break
            # A parameter has moved an obstacle to the recorded position.
            offsets = self._obstacles.compute_displacements(positions.frames, half_size)
            offsets += np.sign(offsets) * np.minimum(np.abs(offsets), CLEARANCE)
            positions = positions.map(np.add, interpolate_track(offsets))
        label_node = LabelNode(block, positions, is_visible)
        centers = label_node.centers
        weights = obstacle_weights + self._compute_line_weights(*box)[:, 0]
        is_blocked = (weights >= own_weight + SOLID_WEIGHT)[self._nearest_planned] & is_visible
        label_node.is_blocked = bool(is_blocked.sum() > MAX_BLOCKED_FRACTION * is_visible.sum())
        label_node.enable_halo(self._background, is_blocked)
        if (is_on_body := (obstacle_weights >= _MIN_FILL_WEIGHT)[self._nearest_planned] & is_visible).any():
            colors = [
                self.find_fill_color(centers[frame], frame) if is_on_body[frame] else ""
                for frame in self.keyframes.tolist()
            ]
            nearest = find_nearest(self.keyframes, np.arange(self._frame_count))
            label_node.set_fill_colors(np.where(is_on_body, np.array(colors)[nearest], ""))
        self.add_label(label_node)
        if is_visible.any() and np.allclose(centers, centers[0], rtol=0, atol=1e-9):
            corners = to_xy([centers[0] - label_node.half_size, centers[0] + label_node.half_size])
            self.gaps.append(
                LabelGap(Rect.from_points(corners).with_margin(CLEARANCE), int(is_visible.argmax()))
            )
        return label_node


def _sample_ink(shape: Shape) -> PlanarArray:
    """Return the anchors of `shape`, or points around them if it has a wide stroke."""
    points = shape.points[:, 0] + 1j * shape.points[:, 1]
    anchors: PlanarArray = np.concatenate([points[::4], points[3::4]])
    if shape.style.stroke_width < _MIN_WIDE_STROKE_WIDTH:
        return anchors
    return np.asarray(np.add.outer(anchors, shape.style.stroke_width * _STROKE_OFFSETS).ravel())


def _select_evenly(frames: Indices, max_count: int) -> Indices:
    return frames[np.unique(np.linspace(0, len(frames) - 1, max_count).round().astype(np.intp))]
