"""Selection of an arrow's placement in each frame. It changes only if no one placement is always free."""

from collections.abc import Container, Sequence

import numpy as np

from mechanim.analysis.tracks import ArrayTrack
from mechanim.graphics.annotations.body_labels import compute_body_distances
from mechanim.graphics.annotations.label_placement import LabelPlacer
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT
from mechanim.graphics.annotations.vectors.placement import (
    LANE_SPACING,
    SAMPLE_HALF_SIZE,
    ArrowPlacement,
    is_outside,
)
from mechanim.graphics.core.viewport import Viewport
from mechanim_physics.trajectory.array_types import Array, Indices, Mask

_SAMPLE_FRACTIONS = np.linspace(0.08, 1, 9)  # along an arrow
_MAX_BODY_DISTANCE = 0.8  # on screen, beyond which an arrow seems to belong to nothing
_MIN_SIDE_GAP = 0.3  # on screen, from a body's center to an arrow beside it
_LABEL_DISTANCE = 0.35  # on screen, from an arrow to the middle of a label beside it
_CROSSING_HALF_SIZE, _PROXIMITY_HALF_SIZE = 0.03 + 0.03j, 0.22 + 0.22j  # of the test against other arrows
# The costs of one keyframe.
_COLLISION_COST, _CROSSING_COST, _OUTSIDE_COST, _MISPLACEMENT_COST = 1.0, 1.5, 12.0, 3.0
_PROXIMITY_COST, _LABEL_COLLISION_COST = 0.45, 0.25
_SWITCH_COST, _MAX_SWITCH_COUNT = 1.0, 2


def select_placements(
    placements: Sequence[ArrowPlacement],
    body_index: int,
    group_indices: Container[int],
    arrows: ArrayTrack,
    viewport: Viewport,
    placer: LabelPlacer,
) -> Indices:
    """Return the index into `placements` for each frame.

    The arrow crosses least, and is nearer to its own body than to any other outside `group_indices`.
    """
    frame_count = len(arrows.frames)
    frames = placer.keyframes[arrows.frames[placer.keyframes] != 0]
    if not len(frames):
        return np.zeros(frame_count, np.intp)
    times, is_before = viewport.timeline.get_sample_times(viewport.trajectory.duration)
    state, vectors = viewport.trajectory.at(times[frames], before=is_before[frames]), arrows.frames[frames]
    offsets = [placement.compute_offsets(state, vectors) for placement in placements]
    tails = viewport.centers[frames, body_index, None] + np.column_stack(
        [world_offsets * viewport.scale + screen_offsets for world_offsets, screen_offsets in offsets]
    )
    sides = np.column_stack([placement.compute_sides(vectors) for placement in placements])
    lanes = np.array([placement.lane for placement in placements])
    points = tails[..., None] + vectors[:, None, None] * _SAMPLE_FRACTIONS
    flat_points = points.reshape(len(frames), -1)
    middles = tails + vectors[:, None] / 2

    # The points from which an arrow in an outer lane is moved away.
    inner_points = middles[..., None] - (sides * lanes * LANE_SPACING)[..., None] * np.array([0.33, 0.67, 1])
    is_beyond_mark = placer.intersect_marks(inner_points.reshape(len(frames), -1), SAMPLE_HALF_SIZE, frames)
    is_separated = (
        placer.intersect_scenery(inner_points, SAMPLE_HALF_SIZE) | is_beyond_mark.reshape(inner_points.shape)
    ).any(axis=2) & (lanes > 0)
    # A vertical arrow beside its body is not drawn beyond a wall or on a cliff.
    gaps = (tails - viewport.centers[frames, body_index, None]).real
    is_beside = (np.abs(vectors.real) < 1e-6 * np.abs(vectors))[:, None] & (np.abs(gaps) > _MIN_SIDE_GAP)
    gap_points = middles[..., None] - gaps[..., None] * np.linspace(0, 0.6, 6)
    is_separated |= is_beside & placer.intersect_scenery(gap_points, SAMPLE_HALF_SIZE).any(axis=2)
    distances = {
        index: compute_body_distances(viewport, index, frames, flat_points).reshape(points.shape).min(axis=2)
        for index, appearance in enumerate(viewport.appearances)
        if index == body_index
        or not (appearance.is_backdrop or appearance.is_hidden or index in group_indices)
    }
    own_distances = distances.pop(body_index)
    is_misplaced = np.min([own_distances + 1, *distances.values()], axis=0) < own_distances + 0.05
    is_colliding = placer.compute_weights(flat_points, SAMPLE_HALF_SIZE, frames) >= SOLID_WEIGHT
    is_colliding = is_colliding.reshape(points.shape)
    # Only the earlier arrows are obstacles yet.
    is_crossing, is_near_arrow = (
        placer.intersect_obstacles(flat_points, half_size, frames).reshape(points.shape).any(axis=2)
        for half_size in (_CROSSING_HALF_SIZE, _PROXIMITY_HALF_SIZE)
    )
    label_weights = placer.compute_weights(middles + _LABEL_DISTANCE * sides, SAMPLE_HALF_SIZE, frames)
    fault_costs = (
        _COLLISION_COST * (is_colliding.any(axis=2) + is_colliding.mean(axis=2))
        + _CROSSING_COST * is_crossing
        + _OUTSIDE_COST * is_outside(points, placer).any(axis=2)
        + _MISPLACEMENT_COST * (is_misplaced | is_separated)
    )
    costs = (
        fault_costs
        + _PROXIMITY_COST * is_near_arrow
        + _LABEL_COLLISION_COST * (label_weights >= SOLID_WEIGHT)
        + 2 * np.maximum(own_distances - _MAX_BODY_DISTANCE, 0)
        + [placement.cost for placement in placements]
    )
    return plan_placement_indices(costs, fault_costs > 0, frames, frame_count)


def plan_placement_indices(costs: Array, has_fault: Mask, keyframes: Indices, frame_count: int) -> Indices:
    """Return a placement index for each frame, from `costs` and `has_fault` (keyframe, placement)."""
    best_index = int((costs.mean(axis=0) + 0.2 * has_fault.any(axis=0)).argmin())
    path = _find_cheapest_path(costs) if has_fault[:, best_index].any() else [best_index]
    switches = np.flatnonzero(np.diff(path)).tolist()
    if not 0 < len(switches) <= _MAX_SWITCH_COUNT:
        return np.full(frame_count, best_index)
    indices = np.full(frame_count, path[0])
    for row in switches:
        # The interval between two keyframes goes to a placement that is free at both, if there is one.
        is_old_free, is_new_free = ~has_fault[row + 1, path[row]], ~has_fault[row, path[row + 1]]
        fraction = 0.5 if is_old_free == is_new_free else float(is_old_free)
        first_frame = keyframes[row] + 1 + int(fraction * (keyframes[row + 1] - keyframes[row] - 1))
        indices[first_frame:] = path[row + 1]
    return indices


def _find_cheapest_path(costs: Array) -> list[int]:
    """Return the placement index of each keyframe, by the Viterbi algorithm."""
    totals = costs.copy()
    for row in range(1, len(costs)):
        totals[row] += np.minimum(totals[row - 1], totals[row - 1].min() + _SWITCH_COST)
    path = [int(totals[-1].argmin())]
    for row_totals in totals[-2::-1]:
        is_kept = row_totals[path[-1]] <= row_totals.min() + _SWITCH_COST
        path.append(path[-1] if is_kept else int(row_totals.argmin()))
    return path[::-1]
