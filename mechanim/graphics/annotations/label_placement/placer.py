"""The search for the cheapest position of each label over the whole run."""

import math
from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from mechanim.analysis.tracks import ArrayTrack, interpolate_track
from mechanim.graphics.annotations.label_candidates import (
    CANDIDATE_ANGLES,
    TRANSITION_DURATION,
    Annotation,
    CandidatePositions,
    LabelCandidates,
    clamp_centers,
    move_below_ground,
)
from mechanim.graphics.annotations.label_placement.nodes import draw_leader
from mechanim.graphics.annotations.label_placement.occupancy import (
    HIDING_WEIGHT,
    MAX_BLOCKED_FRACTION,
    OccupancyMap,
)
from mechanim.graphics.annotations.line_raster import find_nearest
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT, Obstacle
from mechanim.graphics.core.decisions import (
    decide_once,
    decide_per_frame,
    is_replaying,
    number_key,
)
from mechanim.graphics.scene_graph.members import merge_friction_kinds
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim_physics.trajectory.array_types import Array, Indices, Mask, PlanarArray

_ARROW_REGION_COST, _ARROW_REGION_CLEARANCE = 0.22, 0.1  # of a body's label that would read as an arrow's
_CONNECTOR_MARGIN, _CONNECTOR_COST = 0.2, 0.2
_AMBIGUITY_COST = 0.4
_CLAMP_COST = 0.2  # per scene unit by which the viewport's edge displaces a label
_DETOURS = np.array([0.0, 0.08, 0.18, 0.3, 0.45, 0.7, 1.0, 1.4, 1.9])  # away from a target, past an obstacle
_MAX_DETOUR_WITHOUT_LEADER = 1.05
_RELOCATION_GRID_SIZE, _RELOCATION_DISTANCE_COST = 24, 0.2  # positions along each axis; per scene unit
_MAX_DETOUR_PASSES = 3
_DETOUR_SPEED = 5.0  # scene units/s
_BATCH_SIZES = (16, 48, 96)  # of the candidates that are evaluated before the remaining ones
_LEADER_FRACTIONS = np.linspace(0, 1, 10)
_LEADER_START_LENGTH = 0.12  # over which a leader is next to its target
_LEADER_HALF_SIZE, _CROSSING_LEADER_WEIGHT = 0.05 + 0.05j, 1.0
_SEPARATION_COST = 0.5  # of a label with a line between it and its target
_ESTIMATE_CANDIDATE_COUNT = 32
_RESERVATION_MARGIN = 0.1
_MAX_SCREENING_ERROR = 0.03  # of the mean cost of a candidate
_TRANSITION_COST = 0.05
_TURN_FACTOR = 0.3  # 1/rad², by which a transition around the target costs more
_BODY_TRANSITION_COST = 0.08  # a body's label has farther to go, past its arrows
_STATIC_TRANSITION_COST = 0.6  # for the label of a target at rest
_COLLISION_COST = 0.14  # of one planned frame
_STILL_WEIGHT = 6.0  # of a frame that stays on screen, relative to other frames
_MAX_TRANSITION_RATE = 0.8  # 1/s
_MAX_PATH_CANDIDATES = 16
_MIN_FLAW_COST, _MAX_FLAWED_FRACTION = 0.48, 0.3  # of a label that is crowded or separated from its target
_CORRECTION = np.dtype(
    [("offsets", complex, 2), ("leader_end", complex), ("is_far", bool), ("is_dropped", bool)]
)


class LabelPlacer(OccupancyMap):
    """Places labels one at a time. Each placed label becomes an obstacle for the later ones."""

    def reserve_position(self, annotation: Annotation) -> None:
        """Make `compute_weights` count the best fixed offset of the label of `annotation` as an obstacle."""
        candidates = LabelCandidates(annotation, self.rect, self._frame_count)
        indices, costs = self._screen_near_candidates(candidates)
        best = indices[[costs.mean(axis=0).argmin()]]
        centers = candidates.compute_positions(np.arange(self._frame_count), best).centers[:, 0]
        self._reservations.add_obstacles(
            [Obstacle(centers, candidates.half_size, radius=_RESERVATION_MARGIN)]
        )

    def position_annotations(self, annotations: Sequence[Annotation]) -> list[SceneNode]:
        """Return the nodes of `annotations` in order, placing those with the fewest free positions first."""
        all_candidates = [LabelCandidates(entry, self.rect, self._frame_count) for entry in annotations]
        free_scores = [
            decide_once(
                self._make_key("free_score", candidates.annotation),
                partial(self._compute_free_score, candidates),
            )
            for candidates in all_candidates
        ]
        nodes = {
            index: self._position_label(all_candidates[index])
            for index in sorted(range(len(annotations)), key=free_scores.__getitem__)
        }
        return [node for index in sorted(nodes) for node in nodes[index]]

    def position_annotation(self, annotation: Annotation) -> list[SceneNode]:
        """Return the label of `annotation`, preceded by a leader line if it is far from its target."""
        return self._position_label(LabelCandidates(annotation, self.rect, self._frame_count))

    def estimate_cost(self, annotation: Annotation) -> float:
        """Return the mean cost of the best position in a few frames, among the present obstacles."""
        _, costs = self._screen_near_candidates(LabelCandidates(annotation, self.rect, self._frame_count))
        return float(np.minimum(costs.min(axis=1), SOLID_WEIGHT).mean())

    def _screen_near_candidates(self, candidates: LabelCandidates) -> tuple[Indices, Array]:
        """Return the candidates of the lowest offset costs, and their total costs (frame, candidate)."""
        indices = candidates.ranked_indices[:_ESTIMATE_CANDIDATE_COUNT]
        costs = self._compute_costs(candidates, self._screening_frames, indices)
        return indices, costs + candidates.offset_costs[indices]

    def _make_key(self, topic: str, annotation: Annotation) -> Hashable:
        return number_key((self.key, topic, merge_friction_kinds(annotation.name) or annotation.color))

    def _is_static(self, candidates: LabelCandidates) -> bool:
        """Return whether one frame decides the label's position, as nothing moves."""
        parts = (candidates, self._obstacles, self._lines, self._raster)
        return all(part.is_constant for part in parts if part)

    def _compute_free_score(self, candidates: LabelCandidates) -> float:
        """Return the number of free positions next to the target, each discounted by its cost."""
        frames = self.keyframes[candidates.is_requested[self.keyframes]][::4]
        frames = frames[:1] if self._is_static(candidates) else frames
        if not len(frames):
            return math.inf
        indices = np.flatnonzero(candidates.distances == 0)[::2]
        costs = self._compute_costs(candidates, frames, indices).mean(axis=0)
        return float(np.exp(-10 * (costs + candidates.offset_costs[indices])).sum())

    def _position_label(self, candidates: LabelCandidates) -> list[SceneNode]:
        annotation, target, is_requested = candidates.annotation, candidates.target, candidates.is_requested
        frames = self._planned_frames[is_requested[self._planned_frames]]
        key = self._make_key("label", annotation)
        if not len(frames) or not annotation.block.width:
            return []
        planned, frame_count = self._planned_frames, self._frame_count
        indices = decide_per_frame(
            key,
            frame_count,
            lambda: self._choose_candidates(candidates, frames)[find_nearest(frames, np.arange(frame_count))],
        )[planned] % len(candidates.offset_costs)
        path = candidates.compute_path(planned, indices, self._frame_rate, np.zeros((len(planned), 1)))
        # The clamp is recorded with the detours, so a replayed label follows its target past the edge.
        points = np.hstack([path.centers - path.clamp_offsets, path.leader_starts])
        corrections = decide_per_frame(
            (key, "corrections"), frame_count, partial(self._correct_path, candidates, indices, path, points)
        )
        centers, starts = (points + corrections["offsets"]).T
        centers = move_below_ground(centers, annotation.block.height, annotation.ground_height, key)
        is_far, is_dropped = corrections["is_far"], corrections["is_dropped"]

        def follow_target(points: PlanarArray) -> ArrayTrack:
            """Return the track of `points`: the exact target plus the offset interpolated between frames."""
            return target.map(np.add, interpolate_track(points - target.frames))

        is_misplaced = (
            bool(self._raster) and not is_replaying() and self._is_often_misplaced(candidates, indices)
        )
        label_node = self.register_label(annotation.block, follow_target(centers), is_requested & ~is_dropped)
        label_node.set_name(annotation.name).is_dropped = is_dropped
        has_leader = label_node.is_visible & is_far
        label_node.is_blocked |= is_misplaced or bool(
            has_leader.sum() > MAX_BLOCKED_FRACTION * label_node.is_visible.sum()
        )
        if not has_leader.any():
            return [label_node]
        ends = label_node.centers + corrections["leader_end"]
        self.add_lines([Obstacle.from_segment(starts, ends, 0.02, SOLID_WEIGHT * has_leader)])
        leader = draw_leader(follow_target(starts), follow_target(ends), has_leader, annotation.color)
        return [leader.set_name(annotation.name and f"{annotation.name}.leader"), label_node]

    def _correct_path(
        self, candidates: LabelCandidates, indices: Indices, path: CandidatePositions, points: PlanarArray
    ) -> NDArray[np.void]:
        """Return the _CORRECTION in each frame that keeps the label on `path` clear of obstacles.

        Its offsets are from `points`: the label's center and the start of its leader.
        """
        path, detours, is_free = self._compute_detoured_path(candidates, indices, path)
        centers, starts, ends, _ = (values[:, 0].copy() for values in path)
        nearest = self._nearest_planned
        corrections = np.zeros(self._frame_count, _CORRECTION)
        # A detour is brief, so it needs a leader only if it is long.
        corrections["is_far"] = (candidates.has_leader[indices] | (detours > _MAX_DETOUR_WITHOUT_LEADER))[
            nearest
        ]
        is_relocated = np.zeros(self._frame_count, bool)
        bounds = np.flatnonzero(np.diff(~is_free, prepend=False, append=False)).reshape(-1, 2)
        for first, stop in bounds.tolist():
            is_affected = (nearest >= first) & (nearest < stop) & candidates.is_requested
            center = self._find_free_center(candidates, self._planned_frames[first:stop])
            corrections["is_dropped" if center is None else "is_far"] |= is_affected
            if center is not None:
                is_relocated |= is_affected
                centers[is_affected] = center
                starts[is_affected], ends[is_affected] = candidates.compute_leader_ends(
                    np.flatnonzero(is_affected), center
                )
        self._interpolate_jumps(is_relocated, centers, ends)
        corrections["offsets"] = np.column_stack([centers, starts]) - points
        corrections["leader_end"] = ends - centers
        return corrections

    def _interpolate_jumps(self, is_relocated: Mask, *paths: PlanarArray) -> None:
        """Spread each jump of `paths`, where `is_relocated` changes, over one period of `PLANNING_RATE`."""
        steps = np.flatnonzero(np.diff(is_relocated)) // self._planning_step
        for first in (steps * self._planning_step).tolist():
            last = min(first + self._planning_step, self._frame_count - 1)
            if not np.isin(self._still_frames, range(first + 1, last)).any():
                for path in paths:
                    path[first : last + 1] = np.linspace(path[first], path[last], last - first + 1)

    def _is_often_misplaced(self, candidates: LabelCandidates, indices: Indices) -> bool:
        """Return whether the candidates at `indices`, one for each planned frame, often have a flaw."""
        frames = self.keyframes[candidates.is_requested[self.keyframes]]
        if not len(frames):
            return False
        distinct, columns = np.unique(indices[self._nearest_planned[frames]], return_inverse=True)
        costs = self._compute_costs(candidates, frames, distinct) + candidates.offset_costs[distinct]
        costs = costs[np.arange(len(frames)), columns]
        return bool((costs >= _MIN_FLAW_COST).mean() > _MAX_FLAWED_FRACTION)

    def _find_free_center(self, candidates: LabelCandidates, frames: Indices) -> complex | None:
        """Return a center near the target that covers no obstacle in `frames`, if the viewport has one."""
        left, bottom, right, top = self.rect
        grid = np.add.outer(
            np.linspace(left, right, _RELOCATION_GRID_SIZE),
            1j * np.linspace(bottom, top, _RELOCATION_GRID_SIZE),
        )
        centers = clamp_centers(grid.ravel(), candidates.half_size, self.rect)
        costs = self.compute_label_costs(np.tile(centers, (len(frames), 1)), candidates.half_size, frames)
        is_free = (costs < SOLID_WEIGHT + HIDING_WEIGHT).all(axis=0)
        distances = np.abs(centers - candidates.target.frames[frames].mean())
        totals = costs.mean(axis=0) + _RELOCATION_DISTANCE_COST * distances
        return complex(centers[is_free][totals[is_free].argmin()]) if is_free.any() else None

    def _compute_detoured_path(
        self, candidates: LabelCandidates, indices: Indices, path: CandidatePositions
    ) -> tuple[CandidatePositions, Array, Mask]:
        """Return the label's path, and for each planned frame its added distance and whether it is free.

        The label moves outward from `path` where it would cover an obstacle, as it may between two offsets.
        """
        planned = self._planned_frames
        compute_path = partial(candidates.compute_path, planned, indices, self._frame_rate)

        def find_free_positions(centers: PlanarArray) -> Mask:
            weights = self._obstacles.compute_overlap_weights(centers, candidates.half_size, planned)
            return np.asarray((weights < SOLID_WEIGHT) | ~candidates.is_requested[planned, None])

        detours, is_free = np.zeros(len(planned)), find_free_positions(path.centers[planned])
        for _ in range(_MAX_DETOUR_PASSES):
            if is_free.all():
                break
            slack = _DETOUR_SPEED * np.abs(planned[:, None] - planned) / self._frame_rate
            alternatives = compute_path(detours[:, None] + _DETOURS, planned)
            detours += _DETOURS[find_free_positions(alternatives.centers).argmax(axis=1)]
            detours = (detours - slack).max(axis=1)
            path = compute_path(detours[:, None])
            is_free = find_free_positions(path.centers[planned])
        return path, detours, is_free[:, 0]

    def _compute_costs(self, candidates: LabelCandidates, frames: Indices, indices: Indices) -> Array:
        """Return the cost of each candidate's surroundings, shape (frame, candidate)."""
        annotation, half_size = candidates.annotation, candidates.half_size
        centers, starts, ends, clamp_offsets = candidates.compute_positions(frames, indices)
        costs = self.compute_label_costs(centers, half_size, frames)
        soft_costs = costs % 1 + _CLAMP_COST * np.abs(clamp_offsets)
        costs = np.floor(costs)
        if annotation.is_on_rod and self._is_static(candidates):
            costs *= 2  # a leader that crosses a line is more legible than text that does
        if annotation.distractors or annotation.container:
            soft_costs += _AMBIGUITY_COST * candidates.compute_ambiguities(frames, indices, centers)
        if annotation.outline:
            crowding = self._arrow_regions.compute_proximities(
                centers, half_size, frames, _ARROW_REGION_CLEARANCE
            )[1]
            soft_costs += _ARROW_REGION_COST * np.minimum(crowding, 1)
            # A wide label at the side of a body would read as that of a rope that runs along it.
            band = complex(0.7 * half_size.real, half_size.imag + _CONNECTOR_MARGIN)
            is_near_connector = self.intersect_drawn_lines(centers, band, frames)
            is_near_connector &= ~self.intersect_scenery(centers, band)
            is_at_side = np.abs((ends - centers).real) > half_size.real
            soft_costs += _CONNECTOR_COST * (is_near_connector & is_at_side)
        has_leader = candidates.has_leader[indices]
        is_distant = candidates.is_separable[indices]
        if is_distant.any() and not self._is_on_scenery(candidates):
            # The points span the part of the gap that exceeds the label's clearance.
            steps = np.sign(starts - ends)[:, is_distant] * (candidates.distances[indices][is_distant] - 0.03)
            points = ends[:, is_distant, None] + steps[..., None] * np.array([0.5, 1])
            weights = self.compute_weights(points.reshape(len(points), -1), _LEADER_HALF_SIZE, frames)
            is_separated = (weights.reshape(points.shape) >= SOLID_WEIGHT).any(axis=2)
            soft_costs[:, is_distant] += _SEPARATION_COST * is_separated
        if has_leader.any():
            rows = np.isin(frames, self.keyframes) | (frames == frames[0])
            starts, ends = starts[rows][:, has_leader, None], ends[rows][:, has_leader, None]
            starts = starts + _LEADER_START_LENGTH * np.sign(ends - starts)
            points = starts + (ends - starts) * _LEADER_FRACTIONS
            weights = self.compute_weights(points.reshape(len(points), -1), _LEADER_HALF_SIZE, frames[rows])
            is_crossing = (weights.reshape(points.shape) >= SOLID_WEIGHT).any(axis=2)
            costs[:, has_leader] += _CROSSING_LEADER_WEIGHT * is_crossing[find_nearest(frames[rows], frames)]
        return np.asarray(costs + np.minimum(soft_costs, 0.95 * SOLID_WEIGHT))

    def _is_on_scenery(self, candidates: LabelCandidates) -> bool:
        """Return whether the target is a point of the scenery, whose thickness its label may lie beyond."""
        return not candidates.annotation.outline and bool(
            self.intersect_scenery(candidates.target.frames[[0, -1]], 0.02 + 0.02j).all()
        )

    def _choose_candidates(self, candidates: LabelCandidates, frames: Indices) -> Indices:
        """Return the index of the candidate for each of `frames`."""
        keyframes = np.union1d(np.intersect1d(frames, self._screening_frames), frames[[0, -1]])
        if is_static := self._is_static(candidates):
            keyframes = keyframes[:1]
        indices, costs = self._evaluate_candidates(candidates, keyframes)
        means = costs.mean(axis=0)
        ranked = indices[np.argsort(means, kind="stable")]
        transition_cost = _BODY_TRANSITION_COST if candidates.annotation.outline else _TRANSITION_COST
        if candidates.is_constant:
            transition_cost = _STATIC_TRANSITION_COST
        if is_static:
            return np.full(len(frames), ranked[0])
        if means.min() < costs.min(axis=1).mean() + transition_cost:
            # The screening frames can all miss an obstacle of a periodic motion.
            all_costs = self._compute_costs(candidates, frames, ranked[:1])
            excess = all_costs.mean() + candidates.offset_costs[ranked[0]] - means.min()
            if all_costs.max() < SOLID_WEIGHT and excess < _MAX_SCREENING_ERROR:
                return np.full(len(frames), ranked[0])
        # The best candidates overall, the best of each keyframe, and a sample of the others.
        indices = np.unique(
            np.concatenate(
                [
                    ranked[:_MAX_PATH_CANDIDATES],
                    indices[np.argsort(costs, axis=1, kind="stable")[:, :2]].ravel(),
                    np.flatnonzero(candidates.distances == 0)[: len(CANDIDATE_ANGLES) : 2],
                ]
            )
        )
        costs = self._compute_costs(candidates, frames, indices)
        frame_weights = np.where(np.isin(frames, self._still_frames), _STILL_WEIGHT, 1)[:, None]
        collision_costs = _COLLISION_COST * frame_weights * np.floor(costs)
        # An offset must be free a little longer than it is used, as a transition takes time.
        collision_costs[1:] += 0.3 * _COLLISION_COST * np.floor(costs[:-1])
        collision_costs[:-1] += 0.3 * _COLLISION_COST * np.floor(costs[1:])
        costs = collision_costs + (costs + candidates.offset_costs[indices]) / len(frames)
        still_distances = np.abs(frames[:, None] - self._still_frames).min(axis=1) / self._frame_rate
        transition_costs = transition_cost * np.where(still_distances < TRANSITION_DURATION, 6, 1)
        max_count = 1 + _MAX_TRANSITION_RATE * self._frame_count / self._frame_rate
        factors = 1 - np.eye(len(indices)) + _TURN_FACTOR * candidates.compute_turns(indices) ** 2
        path = _find_min_cost_path(costs, transition_costs, factors)
        while np.count_nonzero(np.diff(path)) > max_count:
            transition_costs *= 2
            path = _find_min_cost_path(costs, transition_costs, factors)
        return indices[path]

    def _evaluate_candidates(self, candidates: LabelCandidates, frames: Indices) -> tuple[Indices, Array]:
        """Return the candidates that can be the best in one of `frames`, and their total costs in each.

        They are evaluated in the order of their offset costs, which are lower bounds of the total costs.
        """
        indices, costs = np.empty(0, np.intp), np.empty((len(frames), 0))
        for batch in np.split(candidates.ranked_indices, np.cumsum(_BATCH_SIZES)):
            bound = max(costs.min(axis=1).max(), costs.mean(axis=0).min()) if len(indices) else math.inf
            if not len(selected := batch[candidates.offset_costs[batch] < bound]):
                break
            totals = self._compute_costs(candidates, frames, selected) + candidates.offset_costs[selected]
            indices, costs = np.append(indices, selected), np.hstack([costs, totals])
        return indices, costs


def _find_min_cost_path(costs: Array, transition_costs: Array, factors: Array) -> Indices:
    """Return the cheapest path through `costs` (frame, candidate), by the Viterbi algorithm.

    A step costs the frame's `transition_costs` times `factors` (candidate, previous candidate).
    """
    totals = costs[0]
    steps = []
    indices = np.arange(len(totals))
    for frame_costs, transition_cost in zip(costs[1:], transition_costs[1:], strict=True):
        options = totals + transition_cost * factors
        steps.append(options.argmin(axis=1))
        totals = options[indices, steps[-1]] + frame_costs
    path = [int(totals.argmin())]
    for previous_indices in reversed(steps):
        path.append(int(previous_indices[path[-1]]))
    return np.array(path[::-1])
