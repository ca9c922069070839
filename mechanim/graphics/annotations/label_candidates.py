"""A request to place a label, and the positions around its target that the label may take."""

import math
from collections.abc import Hashable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, Track, hold_track
from mechanim.graphics.annotations.obstacles import Obstacle, ObstacleSet, is_constant
from mechanim.graphics.core.decisions import decide_per_frame
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim_physics.trajectory.array_types import Array, Indices, PlanarArray

CLEARANCE = 0.15
TRANSITION_DURATION = 0.2  # s, the least from one offset to the next
_MAX_ORBIT_SPEED = 8.0  # scene units/s, of a label around its target
CANDIDATE_ANGLES = np.arange(-8, 8)[:, None] * math.pi / 8
_CANDIDATE_DISTANCES = np.array([0.0, 0.07, 0.15, 0.24, 0.45, 0.8, 1.35])
_MIN_SEPARATED_DISTANCE, _MIN_LEADER_DISTANCE = 0.1, 0.3
_LEADER_COST, _SHIFT_COST = 0.45, 0.025
_ANGLE_COSTS = 0.008 * np.abs(CANDIDATE_ANGLES) ** 1.5
_OBLIQUE_COSTS = 0.012 * np.abs(np.sin(CANDIDATE_ANGLES)) + 0.025 * np.abs(np.sin(2 * CANDIDATE_ANGLES))
_DISTANCE_COSTS = np.array([0.0, 0.035, 0.1, 0.2, 0.12, 0.22, 0.38])
# The cost of each candidate offset, shape (angle, distance).
DEFAULT_OFFSET_COSTS = 0.4 * _ANGLE_COSTS + _OBLIQUE_COSTS + _DISTANCE_COSTS
# For a label that would be misread in another direction.
DIRECTIONAL_OFFSET_COSTS = 8 * _ANGLE_COSTS + _DISTANCE_COSTS
# For a label that would be misread beside another object.
PROXIMITY_OFFSET_COSTS = 5 * _ANGLE_COSTS + 0.8 * _CANDIDATE_DISTANCES
# For a label that should stay in line with its arrow, even near a parallel line such as the floor.
COLLINEAR_OFFSET_COSTS = DEFAULT_OFFSET_COSTS + 0.125 * (CANDIDATE_ANGLES != 0)
_DISTRACTOR_MARGIN = 0.2  # by which a label must be nearer to its target than to a distractor
_LEADER_GAP = 0.05  # from an outline to the start of a leader
_SECTOR_MARGIN = 0.06 + 0.03j  # from a label to the sides of its angle
_GROUND_GAP, _MAX_GROUND_OVERLAP = 0.2, 0.1  # from the ground to a label below it; at which it is there
_CORNER_GAIN = 2.0  # from 30° off an axis, a label's corner faces its target


class ConvexOutline(NamedTuple):
    """A convex shape around a target, as half-planes. Both arrays have the shape (frame, half-plane)."""

    normals: PlanarArray  # the first four are 1, i, -1 and -i
    distances: Array  # from the target to each edge

    def compute_boundary_offsets(self, frames: Indices, rays: PlanarArray, margins: Any) -> PlanarArray:
        """Return `rays` (frame, candidate), scaled to end on the outline, enlarged by `margins`.

        `margins` broadcasts to the shape (half-plane, frame, candidate).
        """
        # NumPy reduces the first axis several times faster than a short last one.
        normals = self.normals[frames].T.copy()[..., None]
        projections = rays.real * normals.real + rays.imag * normals.imag
        ratios = (projections / (self.distances[frames].T.copy()[..., None] + margins)).max(axis=0)
        return np.asarray(rays / np.maximum(ratios, 1e-9))


class Annotation(NamedTuple):
    """A request to place a label near a target. Each value is a scalar, or an array over frames."""

    block: LayoutBlock
    target: Any  # on screen, as x + iy; a Track if it moves
    direction: Any = 1j  # the preferred direction from the target to the label
    clearance: Any = CLEARANCE  # from the target's edge to the label
    is_visible: Any = True
    color: str = ""  # of the leader line
    offset_costs: Array = DEFAULT_OFFSET_COSTS
    name: str = ""  # in the scene graph
    target_shifts: tuple[Any, ...] = ()  # to other points of the labeled object, the best first
    outline: ConvexOutline | None = None  # of a target that is not a point, such as a body
    shift_directions: tuple[Any, ...] = ()  # one for each of `target_shifts`, if they differ from `direction`
    distractors: tuple[Obstacle, ...] = ()  # other objects to which the label must not seem to belong
    container: Obstacle | None = None  # outside which the label would seem to belong to the container
    may_cross_floor: bool = False  # whether the label may be beyond a line, opposite to `direction`
    is_on_rod: bool = False  # whether it labels a slender body
    ground_height: float = -math.inf  # on screen, for `move_below_ground`


class CandidatePositions(NamedTuple):
    """Points on screen, shape (frame, candidate)."""

    centers: PlanarArray  # of the label
    leader_starts: PlanarArray
    leader_ends: PlanarArray
    clamp_offsets: PlanarArray  # by which the label was moved into the viewport


class LabelCandidates:
    """The candidates of an annotation: each is a point of the target, an angle and a distance."""

    def __init__(self, annotation: Annotation, rect: Rect, frame_count: int) -> None:
        self.annotation = annotation
        self.half_size = complex(annotation.block.width, annotation.block.height) / 2
        self.target: ArrayTrack = (
            annotation.target
            if isinstance(annotation.target, Track)
            else hold_track(np.full(frame_count, annotation.target))
        )
        self._directions, self._clearances, self.is_requested = (
            np.broadcast_to(value, frame_count) for value in annotation[2:5]
        )
        shift_directions = annotation.shift_directions or (self._directions,) * len(annotation.target_shifts)
        # The angle from `direction` to the preferred direction at each point of the target.
        self._shift_angles = np.column_stack(
            [
                np.angle(direction * self._directions.conjugate())
                for direction in (self._directions, *shift_directions)
            ]
        )
        self._shifts = np.column_stack(
            [np.broadcast_to(shift, frame_count) for shift in (0j, *annotation.target_shifts)]
        )
        self._rect = rect
        self._distractors, self._containers = ObstacleSet(frame_count), ObstacleSet(frame_count)
        if annotation.distractors:
            self._distractors.add_obstacles(annotation.distractors)
        if annotation.container:
            self._containers.add_obstacles([annotation.container])
        self.is_constant = all(
            map(
                is_constant,
                (self.target.frames, self._directions, self._clearances, self._shifts, self._shift_angles),
            )
        ) and (not annotation.outline or is_constant(annotation.outline.normals))
        self._shift_indices, self._angles, self.distances = _make_candidate_grid(self._shifts.shape[1])
        self.has_leader = self.distances > _MIN_LEADER_DISTANCE
        # Whether a line could lie between the target and the label, and must not.
        self.is_separable = (self.distances > _MIN_SEPARATED_DISTANCE) & ~self.has_leader
        if annotation.may_cross_floor:
            self.is_separable &= self._angles != -math.pi
        self.offset_costs = (
            np.tile(annotation.offset_costs.ravel(), self._shifts.shape[1])
            + _LEADER_COST * self.has_leader
            + _SHIFT_COST * np.sqrt(self._shift_indices)
        )
        indices = np.flatnonzero(~self.has_leader | (self._shift_indices == 0))
        self.ranked_indices = indices[np.argsort(self.offset_costs[indices], kind="stable")]

    def compute_positions(self, frames: Indices, indices: Indices) -> CandidatePositions:
        """Return the positions of the candidates at `indices` in each of `frames`."""
        cells = frames[:, None], self._shift_indices[indices]
        angles = self._angles[indices] + self._shift_angles[cells]
        return self._compute_positions(frames, self._shifts[cells], angles, self.distances[indices])

    def compute_ambiguities(self, frames: Indices, indices: Indices, centers: PlanarArray) -> Array:
        """Return how much, from 0 to 1, each label at `centers` seems to belong to a distractor."""
        limits = self._clearances[frames, None] + self.distances[indices] + _DISTRACTOR_MARGIN
        gaps = self._distractors.compute_min_gaps(centers, self.half_size, frames, float(limits.max()))
        ambiguities = np.minimum(np.maximum(limits - gaps, 0) / _DISTRACTOR_MARGIN, 1)
        if self.annotation.container:
            ambiguities[self._containers.compute_overlap_weights(centers, 0j, frames) == 0] = 1
        return np.asarray(ambiguities * ~self.has_leader[indices])

    def compute_turns(self, indices: Indices) -> Array:
        """Return the angle in rad through which the label goes between each two candidates at `indices`."""
        turns: Array = np.abs(self._angles[indices, None] - self._angles[indices])
        return np.minimum(turns, math.tau - turns) if self.annotation.outline else turns

    def compute_path(
        self,
        planned_frames: Indices,
        indices: Indices,
        frame_rate: float,
        detours: Array,
        rows: Indices | slice = slice(None),
    ) -> CandidatePositions:
        """Return the positions in the frames `rows`, for the candidate `indices` in `planned_frames`.

        A change of candidate goes around the target, and takes longer if it is far.
        `detours` has the shape (planned frame, alternative), and adds to the distances from the target.
        """
        frames = np.arange(len(self._shifts))
        angles = self._angles[indices]
        # A body has no shaft to avoid, so its label takes the shorter way.
        angles = np.unwrap(angles) if self.annotation.outline else angles
        radius = self.distances[indices].max() + detours[:, 0].max() + 2 * CLEARANCE + self.half_size.imag
        duration = max(
            TRANSITION_DURATION, np.abs(np.diff(angles)).max(initial=0) * radius / _MAX_ORBIT_SPEED
        )
        half_window = duration * frame_rate / 2
        # The frames at which the offset can step. A moving average of steps is exact at any frame rate.
        edges = np.concatenate(
            [[-half_window], (planned_frames[1:] + planned_frames[:-1]) / 2, [len(frames) + half_window]]
        )

        def smooth_steps(values: Array) -> Array:
            if (values == values[0]).all():
                return np.full((len(frames), 1), values[0])
            integrals = np.concatenate([[0], np.cumsum(values * np.diff(edges))])
            before, after = (np.interp(frames + sign * half_window, edges, integrals) for sign in (-1, 1))
            return np.asarray((after - before)[:, None] / (2 * half_window))

        weights = np.hstack(
            [
                smooth_steps(1.0 * (self._shift_indices[indices] == index))
                for index in range(self._shifts.shape[1])
            ]
        )
        shifts, shift_angles = (
            (weights * values).sum(axis=1, keepdims=True) for values in (self._shifts, self._shift_angles)
        )
        distances = smooth_steps(self.distances[indices]) + np.column_stack(
            [np.interp(frames, planned_frames, column) for column in detours.T]
        )
        angles = smooth_steps(angles) + shift_angles
        return self._compute_positions(frames[rows], shifts[rows], angles[rows], distances[rows])

    def _compute_positions(
        self, frames: Indices, shifts: PlanarArray, angles: Array, distances: Array
    ) -> CandidatePositions:
        directions = self._directions[frames, None] * np.exp(1j * angles)
        targets = self.target.frames[frames, None] + shifts
        clearances = self._clearances[frames, None]
        half_size, outline = self.half_size, self.annotation.outline
        if outline:
            # The center lies on the Minkowski sum of the outline and the label, so the gap is exact.
            normals = outline.normals[frames].T.copy()[..., None]
            extents = np.abs(normals.real) * half_size.real + np.abs(normals.imag) * half_size.imag
            sizes = outline.distances[frames, :2].T[..., None] + extents[:2]
            rays = directions.real * sizes[0] + 1j * directions.imag * sizes[1]
            offsets = outline.compute_boundary_offsets(frames, rays, extents + (clearances + distances))
        else:
            corners = _CORNER_GAIN * (
                directions.real * half_size.real + 1j * directions.imag * half_size.imag
            )
            offsets = directions * (clearances + distances) + _clip_to_box(corners, half_size)
        centers = clamp_centers(targets + offsets, half_size, self._rect)
        starts, ends = self._connect_to_labels(
            frames, targets if outline else targets + 0.7 * clearances * directions, centers
        )
        return CandidatePositions(centers, starts, ends, centers - targets - offsets)

    def compute_leader_ends(self, frames: Indices, center: complex) -> tuple[PlanarArray, PlanarArray]:
        """Return the start and the end in each of `frames` of the leader of a label at `center`."""
        starts, ends = self._connect_to_labels(frames, self.target.frames[frames, None], np.array([[center]]))
        return starts[:, 0], ends[:, 0]

    def _connect_to_labels(
        self, frames: Indices, points: PlanarArray, centers: PlanarArray
    ) -> tuple[PlanarArray, PlanarArray]:
        """Return the starts and ends of leaders from `points`, or the outline around them, to each label."""
        ends = centers + _clip_to_box(points - centers, self.half_size + 0.03 + 0.03j)
        if outline := self.annotation.outline:
            points = points + outline.compute_boundary_offsets(frames, ends - points, _LEADER_GAP)
        return points, ends


@cache
def _make_candidate_grid(shift_count: int) -> tuple[Indices, Array, Array]:
    """Return the shift index, the angle and the distance of each candidate."""
    indices, angles, distances = np.meshgrid(
        np.arange(shift_count), CANDIDATE_ANGLES, _CANDIDATE_DISTANCES, indexing="ij"
    )
    return indices.ravel(), angles.ravel(), distances.ravel()


def list_sector_centers(
    half_size: complex, start: float, sweep: float, radius: float, max_gap: float
) -> tuple[PlanarArray, Array]:
    """Return centers, relative to the vertex, of a label inside an angle, and their gaps from its arc.

    The arc has `radius`, and no gap exceeds `max_gap`. Centers near the arc and the bisector come first.
    """
    deviations = np.array([0, -0.06, 0.06, -0.13, 0.13, -0.2, 0.2, -0.28, 0.28])  # fractions of `sweep`
    directions = np.exp(1j * (start + sweep * (0.5 + deviations)))
    distances = radius + np.arange(CLEARANCE, max_gap + abs(half_size), 0.08)
    centers = distances[:, None] * directions
    corners = centers[..., None] + _list_sector_corners(half_size)
    is_inside = np.abs(np.angle(corners / directions[0])).max(axis=-1) < abs(sweep) / 2
    gaps = np.abs(centers - _clip_to_box(centers, half_size)) - radius
    is_selected = is_inside & (gaps > CLEARANCE) & (gaps < max_gap)
    order = np.argsort((gaps + 0.7 * np.abs(deviations))[is_selected], kind="stable")
    return centers[is_selected][order], gaps[is_selected][order]


def compute_sector_distance(half_size: complex, start: float, sweep: float) -> float:
    """Return the least distance along the bisector at which a label is inside an angle."""
    corners = _list_sector_corners(half_size) * np.exp(-1j * (start + sweep / 2))
    slope = math.tan(min(max(abs(sweep), 1e-6), 3.0) / 2)
    return float((np.abs(corners.imag) / slope - corners.real).max())


def _list_sector_corners(half_size: complex) -> PlanarArray:
    corner = half_size + _SECTOR_MARGIN
    return np.array([corner, -corner, corner.conjugate(), -corner.conjugate()])


def compute_box_extent(half_size: complex, direction: complex) -> float:
    """Return how far a box of `half_size` extends from its center along the unit vector `direction`."""
    return abs(direction.real) * half_size.real + abs(direction.imag) * half_size.imag


def move_below_ground(
    centers: PlanarArray, height: float, ground_height: float, key: Hashable
) -> PlanarArray:
    """Return the `centers` of a label of `height`, moved below the ground if a replay lowers them to it."""
    overlaps = (ground_height - centers.imag + height / 2).clip(0)
    increases = (overlaps - decide_per_frame((key, "ground_overlaps"), len(centers), overlaps.copy)).clip(0)
    distances = (height + _GROUND_GAP - overlaps).clip(0)
    return np.asarray(centers - 1j * distances * np.minimum(increases / _MAX_GROUND_OVERLAP, 1))


def clamp_centers(centers: PlanarArray, half_size: complex, rect: Rect) -> PlanarArray:
    """Return the nearest centers at which a box of `half_size` is inside `rect`."""
    middle = complex(rect.left + rect.right, rect.bottom + rect.top) / 2
    slack = complex(max(rect.width / 2 - half_size.real, 0), max(rect.height / 2 - half_size.imag, 0))
    return middle + _clip_to_box(centers - middle, slack)


def _clip_to_box(points: PlanarArray, half_size: complex) -> PlanarArray:
    x, y = half_size.real, half_size.imag
    clipped = np.empty(np.shape(points), complex)
    np.minimum(np.maximum(points.real, -x), x, out=clipped.real)
    np.minimum(np.maximum(points.imag, -y), y, out=clipped.imag)
    return clipped
