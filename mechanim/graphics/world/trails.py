"""Trails that grow with time."""

import math
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, Instant, track_passed_count
from mechanim.clip.schema import ShowTable
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import (
    make_circle,
    make_dashed_polyline,
    make_polyline,
    make_segments,
    to_xy,
)
from mechanim.graphics.scene_graph.nodes import (
    DynamicPathNode,
    SceneNode,
    TransformNode,
    VisibilityNode,
    make_fill,
    make_stroke,
)
from mechanim.graphics.scene_graph.shapes import NO_POINTS, PathStyle, make_stroke_style
from mechanim.graphics.world.decorations import resample_polyline
from mechanim_physics import InputError, Trajectory
from mechanim_physics.measures import center_of_mass, compute_point_positions
from mechanim_physics.quantities.registry import MeasureFunction
from mechanim_physics.trajectory.array_types import Array, Mask

_MIN_BEND_ANGLE = math.radians(1.5)  # between one vertex and the next
_MIN_SEGMENT_LENGTH = 0.004  # scene units, half a pixel at 1080p
_DASH_LENGTH = 0.11  # scene units
_TURN_RADIUS = 0.13  # scene units, half the gap between the legs of a vertical throw
_MIN_TRAVEL = 0.15  # scene units; a body that stays this near its start has no trail
_MAX_LEADER_COUNT = 8  # of the heaviest bodies, with which another may share a trail
_MAX_ORBIT_BODY_COUNT = 4
_MAX_FLIGHT_BODY_COUNT = 3
_FLIGHT_FORCE_KINDS = ("gravity", "drag", "air")
_MAX_ORBIT_PATH_LENGTH = 150  # scene units
_MAX_TRAIL_LENGTH = 1000  # scene units; a longer trail is illegible and takes Cairo minutes


class TrailNode(DynamicPathNode):
    """A polyline through dense samples up to the current position, with sharp corners between frames."""

    _dash_pattern: tuple[float, ...] = ()

    def __init__(
        self,
        style: PathStyle,
        times: Array,
        path: Array,
        heads: ArrayTrack,
        timeline: Timeline,
        tail_frame_count: int = 0,
        max_length: float = math.inf,
    ) -> None:
        """`heads` is x + iy. `tail_frame_count` (0 for no limit) and `max_length` limit the trail."""
        super().__init__(style, self._compute_curves)
        vertex_indices = _select_vertices(path)
        self._vertices = path[vertex_indices, :2]
        self._curves = make_polyline(self._vertices)
        self._heads = heads.map(to_xy)
        self._tail_frame_count = tail_frame_count
        steps = np.linalg.norm(np.diff(self._vertices, axis=0), axis=1)
        self._lengths = np.append(0, np.cumsum(steps))
        self._max_length = max_length
        self._passed_counts = track_passed_count(timeline, times[vertex_indices])
        # Paused frames do not count toward the tail's duration.
        self._moving_frames = np.flatnonzero(~timeline.is_paused)
        self._moving_frame_counts = np.cumsum(~timeline.is_paused)

    def set_dash_pattern(self, pattern: tuple[float, ...]) -> Self:
        self._dash_pattern = pattern
        return self

    def _find_vertex_range(self, instant: Instant) -> tuple[Array, int, int]:
        """Return the trail's oldest point, and the start and end indices of the vertices after it."""
        expired_count = self._moving_frame_counts[instant.frame] - 1 - self._tail_frame_count
        first = self._moving_frames[expired_count] if self._tail_frame_count and expired_count > 0 else 0
        start, end = self._passed_counts.frames[first], self._passed_counts.get_value(instant)
        if (
            oldest := np.searchsorted(self._lengths, self._lengths[max(end - 1, 0)] - self._max_length)
        ) > start:
            return self._vertices[oldest], int(oldest) + 1, end
        return self._heads.frames[first], start, end

    def compute_vertices(self, instant: Instant) -> Array:
        oldest, start, end = self._find_vertex_range(instant)
        return np.vstack([oldest, self._vertices[start:end], self._heads.get_value(instant)])

    def _compute_curves(self, instant: Instant) -> Array:
        oldest, start, end = self._find_vertex_range(instant)
        if end - start < 100 or self._dash_pattern:
            points = self.compute_vertices(instant)
            has_length = np.ptp(points, axis=0).max() > 1e-6
            curves = make_dashed_polyline(points, self._dash_pattern) if has_length else NO_POINTS
        else:  # reuse the precomputed curves between the two end segments
            ends = make_segments(
                [oldest, self._vertices[end - 1]], [self._vertices[start], self._heads.get_value(instant)]
            )
            curves = np.vstack([ends[:4], self._curves[4 * start : 4 * (end - 1)], ends[4:]])
        return curves


def draw_trail(
    viewport: Viewport, measure: MeasureFunction, show: ShowTable, color: str, width: float = 4
) -> TrailNode:
    """Return the trail of the point whose world position `measure` gives."""
    path = viewport.to_screen(measure(viewport.trajectory))
    heads = viewport.track_point(measure)
    style = make_stroke_style(color, width, 0.75)
    tail_frame_count = round(show.tail * viewport.timeline.frame_rate)
    return TrailNode(
        style, viewport.trajectory.times, path, heads, viewport.timeline, tail_frame_count, _MAX_TRAIL_LENGTH
    )


def draw_trails(viewport: Viewport, show: ShowTable, theme: Theme) -> list[SceneNode]:
    """Return the trails of the bodies that travel. Bodies that move as one leave the heaviest one's."""
    nodes: list[SceneNode] = []
    leader_indices: list[int] = []
    paths = viewport.to_screen(viewport.trajectory.positions) @ (1, 1j, 0)
    for index in np.argsort(-viewport.frames.masses, kind="stable").tolist():
        body = viewport.frames.bodies[index]
        # A particle group's center has a trail only if `show.trails` is set explicitly.
        if body.is_auxiliary or (body.group and not show.is_field_set("trails")):
            continue
        if np.abs(paths[:, index] - paths[0, index]).max() < _MIN_TRAVEL:
            continue
        is_joined = np.zeros(len(paths), bool)
        for leader_index in leader_indices[:_MAX_LEADER_COUNT]:
            is_joined |= _find_joined_samples(viewport, index, leader_index)
        if len(samples := np.flatnonzero(~is_joined)):
            leader_indices.append(index)
            first, last = max(samples[0] - 1, 0), min(samples[-1] + 1, len(paths) - 1)
            measure = partial(_compute_clamped_positions, viewport.trajectory, index, first, last)
            color = viewport.colors[index]
            trail = draw_trail(viewport, measure, show, color).set_dash_pattern(theme.get_dash_pattern(color))
            nodes.append(trail.set_name(body.name))
    return [*nodes, draw_trail(viewport, center_of_mass, show, theme.text)] if show.center_of_mass else nodes


def _find_joined_samples(viewport: Viewport, index: int, other_index: int) -> Mask:
    """Return the mask of samples in which two bodies touch and have the same velocity."""
    trajectory, pair = viewport.trajectory, [index, other_index]
    distances, relative_speeds = (
        np.linalg.norm(vectors[:, index] - vectors[:, other_index], axis=-1)
        for vectors in (trajectory.positions, trajectory.velocities)
    )
    shapes = [viewport.appearances[member].shape for member in pair]
    reach = sum(np.linalg.norm(shape.vertices, axis=1).max() + shape.corner_radius for shape in shapes)
    speed_tolerance = 1e-6 * np.abs(trajectory.velocities[:, pair]).max()
    return np.asarray((distances <= 1.01 * reach) & (relative_speeds <= speed_tolerance))


def _compute_clamped_positions(
    whole: Trajectory, index: int, first: int, last: int, state: Trajectory
) -> Array:
    """Return the positions of the body at `index` in `state`, held outside the samples `first` to `last`."""
    times = state.times[:, None]
    positions = np.where(times < whole.times[first], whole.positions[first, index], state.positions[:, index])
    return np.where(times > whole.times[last], whole.positions[last, index], positions)


def draw_future_path(viewport: Viewport, show: ShowTable, theme: Theme, index: int = 0) -> list[SceneNode]:
    """Return the path of the body at `index` as a dashed line, hidden until the last pause is over."""
    if not show.trails or show.tail:
        return []
    timeline = viewport.timeline
    path, color = viewport.to_screen(viewport.trajectory.positions[:, index])[:, :2], viewport.colors[index]
    if pattern := theme.get_dash_pattern(color):  # that of the trail, whose gaps must stay empty
        dashes = make_dashed_polyline(path, pattern)
    else:
        samples, _ = resample_polyline(path, _DASH_LENGTH)
        dashes = make_segments(to_xy(samples[:-1:2]), to_xy(samples[1::2]))
    line = make_stroke(dashes, color, 2.5, 0.5)
    return [VisibilityNode([line], timeline.is_answered & timeline.get_visibility("trails"))]


def draw_flight_paths(viewport: Viewport, show: ShowTable, theme: Theme) -> list[SceneNode]:
    """Return the future path of each projectile, if all the bodies are in free flight for long."""
    frames = viewport.frames
    if not frames.gravity or len(frames.bodies) > _MAX_FLIGHT_BODY_COUNT or frames.is_spatial:
        return []
    is_supported = frames.forces.vectors[:, ~np.isin(frames.forces.kinds, _FLIGHT_FORCE_KINDS)].any(
        axis=(1, 2)
    )
    has_bounce = (viewport.trajectory.impulses.times < 0.99 * viewport.trajectory.duration).any()
    # A body that leaves a table may spend less time in flight than on it.
    ends_in_flight = len(frames.bodies) == 1 and is_supported[int(0.75 * len(is_supported)) :].mean() < 0.2
    if has_bounce or (is_supported.mean() > 0.5 and not ends_in_flight):
        return []
    nodes = []
    for index, centers in enumerate(viewport.centers.T):
        if min(np.ptp(centers.real), np.ptp(centers.imag)) > _MIN_TRAVEL:
            nodes += draw_future_path(viewport, show, theme, index)
        elif not (show.trails or show.is_field_set("trails")) and len(frames.bodies) == 1:
            nodes += _draw_vertical_path(viewport, index)
    return nodes


def _draw_vertical_path(viewport: Viewport, index: int) -> list[SceneNode]:
    """Return the dashed path of a body that is thrown straight up, with the two legs side by side."""
    centers, timeline = viewport.centers[:, index], viewport.timeline
    apex = complex(centers[centers.imag.argmax()])
    if min(apex.imag - centers[0].imag, apex.imag - centers[-1].imag) < 2 * _TURN_RADIUS:
        return []
    turn = apex + _TURN_RADIUS * (np.exp(1j * np.linspace(math.pi, 0, 13)) - 1j)
    path = np.array([centers[0] - _TURN_RADIUS, *turn, centers[-1] + _TURN_RADIUS])
    samples, _ = resample_polyline(to_xy(path), _DASH_LENGTH)
    dashes = make_segments(to_xy(samples[:-1:2]), to_xy(samples[1::2]))
    line = make_stroke(dashes, viewport.colors[index], 2.5, 0.7)
    return [VisibilityNode([line], timeline.is_answered & timeline.get_visibility("trails"))]


def draw_orbit_paths(viewport: Viewport, show: ShowTable, is_given: bool) -> list[SceneNode]:
    """Return the whole path of each body about a planet. Unless `is_given`, it follows the last pause."""
    trajectory, timeline = viewport.trajectory, viewport.timeline
    has_planet = any(
        body.is_gravity_source and not appearance.is_backdrop
        for body, appearance in zip(trajectory.bodies, viewport.appearances, strict=True)
    )
    if not (has_planet and show.trails) or show.tail or len(trajectory.bodies) > _MAX_ORBIT_BODY_COUNT:
        return []
    # The solver's steps on a circular orbit are too long for a smooth line.
    trajectory = trajectory.at(np.union1d(trajectory.times, np.linspace(0, trajectory.duration, 360)))
    lines = []
    for index, color in enumerate(viewport.colors):
        path = viewport.to_screen(trajectory.positions[:, index])
        if _MIN_TRAVEL < np.linalg.norm(np.diff(path, axis=0), axis=1).sum() < _MAX_ORBIT_PATH_LENGTH:
            lines.append(make_stroke(make_polyline(path[[*_select_vertices(path), -1], :2]), color, 2.2, 0.5))
    is_visible = (timeline.is_answered | is_given) & timeline.get_visibility("trails")
    return [VisibilityNode(lines, is_visible)] * bool(lines)


def draw_rim_trails(viewport: Viewport, show: ShowTable) -> list[SceneNode]:
    """Return the trail of one rim point of each rotating wheel. Raise InputError if there is none."""
    trajectory = viewport.trajectory
    viewport = replace(
        viewport,
        trajectory=trajectory.at(np.union1d(trajectory.times, np.linspace(0, trajectory.duration, 1500))),
    )
    nodes: list[SceneNode] = []
    bodies = viewport.frames.bodies
    wheels = [
        index
        for index, appearance in enumerate(viewport.appearances)
        if appearance.shape.is_circular and trajectory.spins[:, index].any()
    ]
    for index in [wheel for wheel in wheels if not bodies[wheel].is_auxiliary] or wheels:
        color = viewport.colors[index]
        point = partial(
            compute_point_positions,
            body=index,
            local_offset=(0, -viewport.appearances[index].shape.corner_radius),
        )
        dot = TransformNode([make_fill(make_circle(0.07), color)], viewport.track_point(point))
        nodes += [draw_trail(viewport, point, show, color, 3), dot]
    if not nodes:
        raise InputError.at("show.rim_trail", "no wheel or ball turns in this run. Remove this.")
    return nodes


def _select_vertices(path: Array) -> list[int]:
    """Return the indices of the samples at which `path` has turned by another _MIN_BEND_ANGLE."""
    steps = np.diff(path[:, 0] + 1j * path[:, 1])
    moving = np.flatnonzero(np.abs(steps) > 1e-9)
    turn_angles = np.abs(np.angle(steps[moving[1:]] / steps[moving[:-1]]))
    counts = np.floor(np.concatenate([[0], np.cumsum(turn_angles)]) / _MIN_BEND_ANGLE)
    indices = [0]
    points = path[:, :2].tolist()
    for index in moving[1:][np.diff(counts) > 0].tolist():
        if math.dist(points[index], points[indices[-1]]) > _MIN_SEGMENT_LENGTH:
            indices.append(index)
    return indices
