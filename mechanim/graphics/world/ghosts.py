"""Faint copies of sprites: strobe images, and by default a ghost at the start of a long motion."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from mechanim.analysis.tracks import Instant, track_passed_count
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.scene_graph.geometry import Rect, make_circle, rotate_points
from mechanim.graphics.scene_graph.nodes import (
    DynamicPathNode,
    GroupNode,
    PathNode,
    SceneNode,
    TransformNode,
    VisibilityNode,
    make_fill,
)
from mechanim.graphics.scene_graph.shapes import NO_POINTS, PathStyle, Shape
from mechanim.graphics.world.bodies import make_strobe_outline
from mechanim_physics.measures import center_of_mass
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray

_MAX_BODY_COUNT = 5  # with more, there are no default ghosts
_MIN_TRAVEL = 1.1  # scene units
_MIN_GHOST_OFFSET = 0.25  # scene units, by which a spring's end must move to be seen through a ghost
_MIN_DISPLACEMENT = 0.04  # scene units, below which a body is at rest
_CORE_FRACTION = 0.75  # of a ghost's bounds, which no annotation may enter
_MIN_ATTACHED_FRACTION = 0.9  # of the frames, in which an attached spring exerts a force
_MIN_SWING_ANGLE = 0.05  # rad
_CLEARANCE, _INTERMEDIATE_CLEARANCE = 0.1, 0.6  # scene units, around a ghost
_PERSISTENT_CLEARANCE = 0.02  # around a persistent ghost
_INTERVAL_COUNTS = (4, 3)  # into which ghosts divide a run; the first that leaves them apart is used
_FREE_MOTION_KINDS = ("gravity", "drag", "air", "drive", "normal", "thrust")
# A ghost's colors are blended with the background, then made translucent. The blend hides the overlaps of
# a sprite's own shapes, and the translucency keeps the scenery visible.
_GHOST_STRENGTH, _STROBE_STRENGTH, _OPACITY = 0.55, 0.62, 0.7


class GhostNode(VisibilityNode):
    """A default ghost. `core_boxes` has the center and the half size of each ghost in its group."""

    def __init__(
        self,
        children: Sequence[SceneNode],
        is_visible: Mask,
        core_boxes: Sequence[tuple[complex, complex]],
        is_persistent: bool = False,
    ) -> None:
        """If `is_persistent`, labels avoid the ghost, and no annotation hides it."""
        super().__init__(children, is_visible)
        self.core_boxes, self.is_persistent = core_boxes, is_persistent


class _OrientedBoxes(NamedTuple):
    """A body's drawn bounds on screen in each frame, as x + iy."""

    centers: PlanarArray
    directions: PlanarArray
    half_size: complex

    def select_frame(self, frame: int) -> _OrientedBoxes:
        return self._replace(centers=self.centers[[frame]], directions=self.directions[[frame]])

    def compute_aligned_half_size(self, frame: int) -> complex:
        """Return the half size of the axis-aligned bounds in `frame`."""
        corners = self.directions[frame] * np.array([self.half_size, self.half_size.conjugate()])
        return complex(np.abs(corners.real).max(), np.abs(corners.imag).max())

    def intersect_with(self, other: _OrientedBoxes, clearance: float = _CLEARANCE) -> Mask:
        """Return whether the boxes overlap in each frame, by the separating axis test."""
        offsets = other.centers - self.centers
        overlaps = np.ones(len(offsets), bool)
        for axes in (self.directions, 1j * self.directions, other.directions, 1j * other.directions):
            reach = sum(
                box.half_size.real * np.abs((box.directions / axes).real)
                + box.half_size.imag * np.abs((box.directions / axes).imag)
                for box in (self, other)
            )
            overlaps &= np.abs((offsets / axes).real) < reach + clearance
        return overlaps


def draw_strobes(
    viewport: Viewport, sprites: Sequence[SceneNode], interval: float, with_center_of_mass: bool, theme: Theme
) -> list[SceneNode]:
    """Return copies of `sprites` at multiples of `interval` (s), each visible once its time has passed."""
    duration = viewport.trajectory.duration
    times = np.minimum(np.arange(int(duration / interval + 1e-9) + 1) * interval, duration)
    counts = track_passed_count(viewport.timeline, times)
    instants = [_find_instant(viewport, time) for time in times]
    sprites_by_name = {sprite.name: sprite for sprite in sprites}

    def draw_copies(sprite: SceneNode, strength: float) -> SceneNode:
        images = [sprite.evaluate_shapes(instant) for instant in instants]
        leaves = (
            _draw_growing_path(shapes, _fade_style(shapes[0].style, strength, theme), counts.get_value)
            for shapes in zip(*images, strict=True)
        )
        return GroupNode(leaves).set_name(sprite.name).set_background()

    nodes = []
    for index, (body, appearance) in enumerate(
        zip(viewport.frames.bodies, viewport.appearances, strict=True)
    ):
        is_still = not (
            np.ptp(viewport.centers[:, index])
            or appearance.shape.extent * np.ptp(viewport.frames.angles[:, index])
        )
        if not (appearance.is_backdrop or body.is_auxiliary or is_still):
            sprite = sprites_by_name.get(body.name) or _draw_silhouette(viewport, index)
            nodes.append(draw_copies(sprite, _STROBE_STRENGTH))
    if with_center_of_mass:
        dot = TransformNode([make_fill(make_circle(0.05), theme.text)], viewport.track_point(center_of_mass))
        nodes.append(draw_copies(dot, 1.0))
    return nodes


def _draw_silhouette(viewport: Viewport, index: int) -> SceneNode:
    """Return the outline of a body that has no sprite, such as a particle group."""
    outline = make_strobe_outline(viewport.appearances[index].shape, viewport.scale)
    return TransformNode(
        [make_fill(outline, viewport.colors[index])],
        viewport.track_center(index),
        viewport.track_angle(index),
    ).set_name(viewport.frames.bodies[index].name)


def _draw_growing_path(
    shapes: Sequence[Shape], style: PathStyle, get_count: Callable[[Instant], int]
) -> SceneNode:
    """Return one path of the first `get_count` of `shapes`, so that overlapping copies do not darken."""
    points = np.vstack([shape.points for shape in shapes])
    ends = np.cumsum([0, *(len(shape.points) for shape in shapes)])
    return DynamicPathNode(style, lambda instant: points[: ends[get_count(instant)]])


def _find_instant(viewport: Viewport, time: float) -> Instant:
    times = viewport.timeline.times
    return Instant.from_time(viewport.timeline, min(time, times[-1])) if time > times[0] else Instant(0)


def _fade_style(style: PathStyle, strength: float, theme: Theme) -> PathStyle:
    return style._replace(
        fill_colors=tuple(theme.blend_with_background(color, strength) for color in style.fill_colors),
        fill_opacity=style.fill_opacity * _OPACITY * (strength if style.image else 1),  # not blended
        stroke_color=theme.blend_with_background(style.stroke_color, strength),
        stroke_opacity=style.stroke_opacity * _OPACITY,
        halo_width=0.0,
    )


def draw_default_ghosts(
    viewport: Viewport,
    sprites: Sequence[SceneNode],
    lines: Sequence[SceneNode],
    theme: Theme,
    annotated_indices: Sequence[int],
    shows_initial_state: bool,
    has_intermediate_ghosts: bool,
    asked_times: Sequence[float] = (),
) -> list[SceneNode]:
    """Return ghosts of the `sprites` that travel far, each shown while no body covers it.

    The ghost of a swinging body includes its rope, which is one of `lines`. If `shows_initial_state`, the
    ghosts at t = 0 are persistent, unless a spring may pass through them. The bodies at `annotated_indices`
    have a label at their start, and so a persistent ghost. The ghosts at `asked_times` (s) are
    persistent, and visible from the start.
    """
    frames, timeline = viewport.frames, viewport.timeline
    indices = {body.name: index for index, body in enumerate(frames.bodies) if not body.is_auxiliary}
    if (
        len(indices) > _MAX_BODY_COUNT
        or frames.is_spatial
        or any(body.is_gravity_source for body in frames.bodies)
        or any(appearance.has_fixed_size for appearance in viewport.appearances)  # its scenery has no ghost
    ):
        return []
    sprites_by_index = {indices[sprite.name]: sprite for sprite in sprites if sprite.name in indices}
    travels = np.abs(viewport.centers - viewport.centers[0]).max(axis=0)
    boxes = {
        index: _measure_boxes(viewport, index, sprite)
        for index, sprite in sprites_by_index.items()
        if travels[index] > _MIN_DISPLACEMENT
    }
    candidates = {
        index
        for index, box in boxes.items()
        if travels[index] > _MIN_TRAVEL and not box.intersect_with(box.select_frame(0)).all()
    }
    candidates |= boxes.keys() & set(annotated_indices)
    # An oscillator's spring would pass through its ghost in every cycle.
    is_attached = frames.forces.vectors.any(axis=-1).mean(axis=0) > _MIN_ATTACHED_FRACTION
    candidates -= set(frames.forces.bodies[is_attached & (frames.forces.kinds == "spring")].tolist())
    # A ghost on a support that has moved, and has no ghost, would float in the air.
    spinning = set(np.flatnonzero(frames.spins.any(axis=0)).tolist()) & sprites_by_index.keys()
    displaced_names = [frames.bodies[index].name for index in (boxes.keys() | spinning) - candidates]
    is_on_displaced = np.isin([frames.bodies[index].name for index in frames.forces.bodies], displaced_names)
    displaced_names += frames.forces.sources[is_on_displaced & (frames.forces.kinds == "joint")].tolist()
    is_from_displaced = np.isin(frames.forces.sources, displaced_names) & frames.forces.vectors[0].any(
        axis=-1
    )
    candidates -= set(frames.forces.bodies[is_from_displaced].tolist())
    times = np.zeros(1)
    if has_intermediate_ghosts:
        times = _select_ghost_times(viewport, {index: boxes[index] for index in candidates})
    times = np.union1d(times, asked_times)
    spring_indices = _find_spring_crossed_indices(viewport)
    nodes: list[SceneNode] = []
    for time, passed in zip(
        times, timeline.count_passed_times(times) > np.arange(len(times))[:, None], strict=True
    ):
        instant = _find_instant(viewport, time)
        is_asked = time in asked_times
        # The spacing of later ghosts shows the acceleration, which a question may ask about.
        is_visible = (
            (passed | is_asked) & timeline.get_visibility("trails") & (timeline.is_answered | (time == 0))
        )
        # Ghosts that touch form one picture, such as a rider and a sled, and appear together.
        for group in _group_touching(candidates, boxes, instant.frame):
            is_persistent = is_asked or (
                shows_initial_state and not time and spring_indices.isdisjoint(group)
            )
            is_swinging = any(_select_pendulum_ropes(viewport, index, lines) for index in group)
            clearance = _PERSISTENT_CLEARANCE if is_persistent and not is_swinging else _CLEARANCE
            covers = [
                box.intersect_with(boxes[index].select_frame(instant.frame), clearance)
                for index in group
                for other, box in boxes.items()
                if other in candidates or not viewport.appearances[other].is_surface
            ]
            # Beside a body at rest, a bob's ghost would read as one more bob of the row.
            covers += [
                _measure_boxes(viewport, other, sprite).intersect_with(
                    boxes[group[0]].select_frame(instant.frame)
                )
                for other, sprite in sprites_by_index.items()
                if is_swinging and other not in boxes
            ]
            if not (time or set(group).isdisjoint(annotated_indices)):
                is_persistent = True
                covers = [
                    boxes[index].intersect_with(boxes[index].select_frame(0), _PERSISTENT_CLEARANCE)
                    for index in group
                ]
            core_boxes = [
                (
                    boxes[index].centers[instant.frame],
                    _CORE_FRACTION * boxes[index].compute_aligned_half_size(instant.frame),
                )
                for index in group
            ]
            for index in group:
                parts = [*_select_pendulum_ropes(viewport, index, lines), sprites_by_index[index]]
                shapes = GroupNode(parts).evaluate_shapes(instant)
                leaves = [
                    PathNode(shape.points, _fade_style(shape.style, _GHOST_STRENGTH, theme))
                    for shape in shapes
                    if len(shape.points)
                ]
                ghost = GhostNode(leaves, is_visible & ~np.any(covers, axis=0), core_boxes, is_persistent)
                nodes += [ghost.set_name(frames.bodies[index].name).set_background()] * bool(leaves)
    return nodes


def _find_spring_crossed_indices(viewport: Viewport) -> set[int]:
    """Return the indices of the bodies that start on a loaded spring, whose end then moves visibly."""
    trajectory = viewport.trajectory
    forces = trajectory.forces
    indices = set()
    for column in np.flatnonzero((forces.kinds == "spring") & forces.vectors[0].any(axis=-1)):
        index = int(forces.bodies[column])
        loaded_positions = trajectory.positions[forces.vectors[:, column].any(axis=-1), index]
        if viewport.scale * np.ptp(loaded_positions, axis=0).max() > _MIN_GHOST_OFFSET:
            indices.add(index)
    return indices


def _select_pendulum_ropes(viewport: Viewport, index: int, lines: Sequence[SceneNode]) -> list[SceneNode]:
    """Return the `lines` that pull on the body at `index` alone, in a direction that changes."""
    forces = viewport.frames.forces
    ropes = []
    for line in lines:
        columns = np.flatnonzero((forces.sources == line.name) & (forces.kinds == "tension"))
        if forces.bodies[columns].tolist() == [index]:
            pulls = forces.vectors[:, columns[0]] @ (1, 1j, 0)
            ropes += [line] * bool(pulls.any() and np.ptp(np.angle(pulls[pulls != 0])) > _MIN_SWING_ANGLE)
    return ropes


def _measure_boxes(viewport: Viewport, index: int, sprite: SceneNode) -> _OrientedBoxes:
    centers, angles = viewport.centers[:, index], viewport.frames.angles[:, index]
    last = len(centers) - 1
    points = np.vstack([NO_POINTS, *(shape.points for shape in sprite.evaluate_shapes(Instant(last)))])
    local = rotate_points(points - (centers[last].real, centers[last].imag, 0), -angles[last])
    half_size = np.abs(np.reshape(Rect.from_points(np.vstack([local, np.zeros(3)])), (2, 2))).max(axis=0)
    directions = np.exp(1j * angles * (not viewport.appearances[index].shape.is_circular))
    return _OrientedBoxes(centers, directions, complex(*half_size))


def _group_touching(indices: set[int], boxes: dict[int, _OrientedBoxes], frame: int) -> list[list[int]]:
    groups: list[list[int]] = []
    for index in sorted(indices):
        box = boxes[index].select_frame(frame)
        touching = [
            group
            for group in groups
            if any(box.intersect_with(boxes[other].select_frame(frame))[0] for other in group)
        ]
        groups = [group for group in groups if group not in touching]
        groups.append([*(other for group in touching for other in group), index])
    return groups


def _select_ghost_times(viewport: Viewport, boxes: dict[int, _OrientedBoxes]) -> Array:
    """Return times at equal intervals for flights and prescribed motions, and otherwise only the start."""
    frames, timeline = viewport.frames, viewport.timeline
    forces = frames.forces
    kinds = set(forces.kinds[np.isin(forces.bodies, list(boxes)) & forces.vectors.any(axis=(0, 2))])
    steps = np.diff(viewport.centers[:, list(boxes)], axis=0)
    displacements = steps.sum(axis=0)
    # A ghost on a path that doubles back would not show which way the body was going.
    is_one_way = all(
        (values >= -1e-9).all() or (values <= 1e-9).all()
        for path, total in zip(steps.T, displacements, strict=True)
        for values in [path.real if abs(total.real) > _MIN_TRAVEL else path.imag]
    )
    if (
        kinds <= set(_FREE_MOTION_KINDS)
        and is_one_way
        and not len(viewport.trajectory.impulses.times[viewport.trajectory.impulses.kinds == "contact"])
    ):
        for count in _INTERVAL_COUNTS:
            times = np.linspace(0, viewport.trajectory.duration, count, endpoint=False)
            frame_indices = np.searchsorted(timeline.times, times).clip(0, timeline.last_frame)
            if not any(
                box.select_frame(first).intersect_with(other.select_frame(second), _INTERMEDIATE_CLEARANCE)[0]
                for first, second in combinations(frame_indices, 2)
                for box in boxes.values()
                for other in boxes.values()
            ):
                return times
    return np.zeros(1)
