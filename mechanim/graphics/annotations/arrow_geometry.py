"""Straight and curved arrows. Points are x + iy in screen coordinates."""

import math
from collections.abc import Sequence
from enum import Enum
from itertools import pairwise

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, Instant, hold_track, interpolate_track
from mechanim.graphics.annotations.obstacles import SOLID_WEIGHT, Obstacle
from mechanim.graphics.scene_graph.geometry import SHORT_SIDE, make_polygon, to_xy
from mechanim.graphics.scene_graph.nodes import DynamicPathNode
from mechanim.graphics.scene_graph.shapes import NO_POINTS, make_fill_style
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray

HEAD_LENGTH = 0.27
MIN_ARROW_LENGTH = SHORT_SIDE / 12
MIN_LABELED_LENGTH = 0.03
_SHAFT_HALF_WIDTH = 0.038
_OVERLAP_DISTANCE, _CLEAR_DISTANCE = 0.11, 0.45  # between two arrows that look like one, and like two
_MARGIN, _MARGIN_WEIGHT = 0.095, 0.08  # around an arrow, within which a label seems to touch it
_LABEL_REGION_LENGTH, _LABEL_REGION_RADIUS = 0.6, 0.3  # beyond a straight arrow, and around a curved one


class ArrowStyle(Enum):
    """The shape of an arrow, as the offsets from its tip to the corners on one side, from the shaft on."""

    FORCE = (-HEAD_LENGTH + 1j * _SHAFT_HALF_WIDTH, (-1 + 0.42j) * HEAD_LENGTH)
    VELOCITY = (-0.17 + 0.021j, -0.26 + 0.115j)  # a thin shaft and a swept head
    ACCELERATION = (
        -0.235 + 0.021j,
        -0.3 + 0.11j,
        -0.125 + 0.021j,
        -0.115 + 0.021j,
        -0.18 + 0.11j,
    )  # two heads
    DISTANCE = (-0.22 + 0.021j, -0.22 + 0.08j)


def make_arrow_outline(
    tail: complex,
    vector: complex,
    head_length: float = HEAD_LENGTH,
    shaft_half_width: float = _SHAFT_HALF_WIDTH,
) -> Array:
    """Return the outline of an arrow with a triangular head."""
    return _make_outline(tail, vector, (-head_length + 1j * shaft_half_width, (-1 + 0.42j) * head_length))


def make_styled_outline(tail: complex, vector: complex, style: ArrowStyle) -> Array:
    return _make_outline(tail, vector, style.value)


def _make_outline(tail: complex, vector: complex, head: Sequence[complex]) -> Array:
    """A short arrow is scaled uniformly, so that it vanishes continuously."""
    length = abs(vector)
    if length < 0.01:
        return NO_POINTS
    side = length + np.array(head) * min(0.62 * length / -head[-1].real, 0.62 * length / -head[1].real, 1.0)
    half_width = 1j * side[0].imag
    outline = np.array([-half_width, *side.conjugate(), length, *side[::-1], half_width])
    return make_polygon(to_xy(tail + vector / length * outline))


class Arrow(DynamicPathNode):
    """A straight arrow whose tail and vector vary with time."""

    group_names: Sequence[str] = ()  # of the other bodies that share the arrow
    has_min_length = True  # false for a component, and for an arrow whose length is a distance in the figure

    def __init__(
        self,
        tails: ArrayTrack,
        vectors: ArrayTrack,
        is_visible: Mask,
        color: str,
        halo_color: str,
        opacity: float = 1.0,
        *,
        arrow_style: ArrowStyle = ArrowStyle.FORCE,
    ) -> None:
        style = make_fill_style(color, opacity)
        if opacity == 1:  # for contrast against any body
            style = style.with_halo(halo_color, 3.5)
        super().__init__(style, self._compute_outline)
        self.arrow_style = arrow_style
        self.has_min_length = opacity == 1 and arrow_style is not ArrowStyle.DISTANCE
        self.tail_track = tails
        self._vector_track = vectors.map(np.multiply, hold_track(is_visible))
        self.head_track: ArrayTrack = tails.map(np.add, self._vector_track)
        self.tails: PlanarArray = tails.frames
        self.vectors: PlanarArray = self._vector_track.frames
        self.is_visible = np.abs(self.vectors) > MIN_LABELED_LENGTH
        self.heads: PlanarArray = self.head_track.frames
        self.directions = np.exp(1j * np.angle(self.vectors))

    @property
    def obstacles(self) -> list[Obstacle]:
        return [
            Obstacle.from_segment(
                self.tails, self.heads - 0.05 * self.directions, 0.06, SOLID_WEIGHT * self.is_visible
            ),
            Obstacle(self.heads - 0.22 * self.directions, radius=0.12, weight=SOLID_WEIGHT * self.is_visible),
        ]

    @property
    def margin_obstacle(self) -> Obstacle:
        return Obstacle.from_segment(self.tails, self.heads, _MARGIN, _MARGIN_WEIGHT * self.is_visible)

    @property
    def label_regions(self) -> list[Obstacle]:
        """Where any label reads as this arrow's: in line with it, beyond either end."""
        extension = _LABEL_REGION_LENGTH * self.directions
        return [Obstacle.from_segment(self.tails - extension, self.heads + extension, 0.14, self.is_visible)]

    def _compute_outline(self, instant: Instant) -> Array:
        tail, vector = (complex(track.get_value(instant)) for track in (self.tail_track, self._vector_track))
        return make_styled_outline(tail, vector, self.arrow_style)


class CurvedArrow(DynamicPathNode):
    """An arc arrow around its center. A positive sweep (rad) is counterclockwise."""

    def __init__(
        self,
        centers: ArrayTrack,
        radius: float,
        sweeps: ArrayTrack,
        is_visible: Mask,
        color: str,
        halo_color: str,
        *,
        sides: ArrayTrack | None = None,
    ) -> None:
        """`sides` is the direction from the center to the arc's middle, which is up by default."""
        super().__init__(make_fill_style(color).with_halo(halo_color, 3.5), self._compute_outline)
        self._centers = centers
        self._radius = radius
        self._sweeps = sweeps.map(np.multiply, hold_track(is_visible))
        self.is_visible = np.abs(self._sweeps.frames) * radius > MIN_LABELED_LENGTH
        self._sides = sides or hold_track(np.full(len(is_visible), 1j))
        directions = self._sweeps.map(lambda sweep, side: side * np.exp(0.5j * sweep), self._sides)
        self.directions: PlanarArray = directions.frames
        self.head_track: ArrayTrack = centers.map(
            lambda center, direction: center + radius * direction, directions
        )
        self.heads: PlanarArray = self.head_track.frames

    @property
    def obstacles(self) -> list[Obstacle]:
        points = [
            self._centers.frames
            + self._radius * self._sides.frames * np.exp(1j * fraction * self._sweeps.frames)
            for fraction in np.linspace(-0.5, 0.5, 5 + int(2 * self._radius))
        ]
        return [
            Obstacle.from_segment(start, end, 0.11, SOLID_WEIGHT * self.is_visible)
            for start, end in pairwise(points)
        ]

    @property
    def label_regions(self) -> list[Obstacle]:
        """Where any label reads as this arrow's: along the arc."""
        return [obstacle._replace(radius=_LABEL_REGION_RADIUS) for obstacle in self.obstacles]

    def _compute_outline(self, instant: Instant) -> Array:
        sweep, radius = float(self._sweeps.get_value(instant)), self._radius
        head_scale = min(0.62 * abs(sweep) * radius / HEAD_LENGTH, 1.0)
        if head_scale < 0.02:
            return NO_POINTS
        shaft_end_angle = sweep / 2 - math.copysign(head_scale * HEAD_LENGTH / radius, sweep)
        half_width, head_half_width = head_scale * _SHAFT_HALF_WIDTH, 0.42 * HEAD_LENGTH * head_scale
        head = np.exp(1j * np.array([shaft_end_angle, sweep / 2, shaft_end_angle])) * (
            radius + head_half_width * np.array([1, 0, -1])
        )
        center, side = self._centers.get_value(instant), self._sides.get_value(instant)
        arc = np.exp(1j * np.linspace(-sweep / 2, shaft_end_angle, 20 + int(14 * radius)))
        outline = np.concatenate([arc * (radius + half_width), head, arc[::-1] * (radius - half_width)])
        return make_polygon(to_xy(center + side * outline))


def separate_collinear_arrows(
    tail_tracks: list[ArrayTrack], vector_tracks: list[ArrayTrack], gap: float = 0.2
) -> list[ArrayTrack]:
    """Return the tail tracks, offset sideways by multiples of `gap` where arrows often overlap.

    Two arrows that overlap only briefly, as at the top of a loop, are offset only around those frames.
    """
    tails, vectors = ([track.frames for track in tracks] for tracks in (tail_tracks, vector_tracks))
    lanes: list[int] = []
    overlap_indices = [
        [
            other
            for other in range(len(tails))
            if other != index and _is_overlapping(tails[index], vectors[index], tails[other], vectors[other])
        ]
        for index in range(len(tails))
    ]
    for index, others in enumerate(overlap_indices):
        used_lanes = {lanes[other] for other in others if other < index}
        lanes.append(next(lane for lane in range(len(tails)) if lane not in used_lanes))
    offset_tails = []
    for index, others in enumerate(overlap_indices):
        group = [index, *others]
        first_vector = vectors[min(group)]
        direction = np.exp(1j * np.angle(vectors[index]))
        mean_direction = np.exp(0.5j * np.angle((first_vector**2).sum()))
        reference = (
            mean_direction
            if np.abs((first_vector * mean_direction.conjugate()).imag).max() < 0.05
            else np.where(first_vector != 0, first_vector, direction)
        )
        normal = 1j * direction * np.where((direction * np.conjugate(reference)).real < 0, -1, 1)
        offsets = normal * gap * (lanes[index] - max(lanes[member] for member in group) / 2)
        for other in set(range(len(tails))) - set(group):
            first, second = sorted((index, other))
            weights = _compute_overlap_weights(tails[first], vectors[first], tails[second], vectors[second])
            side = 1j if index == second else -1j
            offsets = offsets + side * np.sign(vectors[first]) * weights * gap / 2
        offset_tails.append(tail_tracks[index].map(np.add, interpolate_track(offsets)))
    return offset_tails


def _measure_overlap(
    tail: PlanarArray, vector: PlanarArray, other_tail: PlanarArray, other: PlanarArray
) -> tuple[Array, Array]:
    """Return for each frame the length of `other` that is alongside `vector`, and its greatest distance."""
    rotation = np.exp(-1j * np.angle(vector))
    start, end = (other_tail - tail) * rotation, (other_tail + other - tail) * rotation
    overlap_length = np.minimum(np.abs(vector), np.maximum(start.real, end.real)) - np.minimum(
        start.real, end.real
    ).clip(0)
    return overlap_length, np.maximum(np.abs(start.imag), np.abs(end.imag))


def _is_overlapping(
    tail: PlanarArray, vector: PlanarArray, other_tail: PlanarArray, other: PlanarArray
) -> bool:
    are_both_visible = (np.abs(vector) > MIN_LABELED_LENGTH) & (np.abs(other) > MIN_LABELED_LENGTH)
    lengths, distances = _measure_overlap(tail, vector, other_tail, other)
    is_hidden = are_both_visible & (lengths > MIN_LABELED_LENGTH) & (distances < _OVERLAP_DISTANCE)
    return bool(is_hidden.sum() > 0.15 * are_both_visible.sum())


def _compute_overlap_weights(
    tail: PlanarArray, vector: PlanarArray, other_tail: PlanarArray, other: PlanarArray
) -> Array:
    """Return for each frame 1 if the arrows overlap, falling continuously to 0 as they diverge."""
    lengths, distances = _measure_overlap(tail, vector, other_tail, other)
    proximities = np.interp(distances, [_OVERLAP_DISTANCE, _CLEAR_DISTANCE], [1, 0])
    weights = proximities * np.clip(lengths / HEAD_LENGTH, 0, 1)
    return np.asarray(weights * (weights.max() == 1))
