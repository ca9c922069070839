"""Rectangles, and paths in Manim's format: four control points for each cubic Bézier curve."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.trajectory.array_types import Array, Mask

SHORT_SIDE = 8.0  # the frame's shorter side in scene units, for any aspect ratio
_DASH_PERIOD = 0.2
_THIRDS = np.linspace(0, 1, 4)[:, None]


class Rect(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def from_points(cls, points: ArrayLike) -> Self:
        # NumPy reduces contiguous rows several times faster than strided columns.
        coordinates = np.asarray(points, dtype=float)[..., :2].reshape(-1, 2).T.copy()
        return cls(*coordinates.min(axis=1).tolist(), *coordinates.max(axis=1).tolist())

    @classmethod
    def from_rects(cls, rects: Iterable[Rect]) -> Self:
        lefts, bottoms, rights, tops = zip(*rects, strict=True)
        x, y = lefts + rights, bottoms + tops
        return cls(float(min(x)), float(min(y)), float(max(x)), float(max(y)))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def corners(self) -> Array:
        left, bottom, right, top = self
        return np.array([(left, bottom), (right, bottom), (right, top), (left, top)], float)

    def with_margin(self, margin: float) -> Rect:
        return Rect(self.left - margin, self.bottom - margin, self.right + margin, self.top + margin)

    def intersect_with(self, other: Rect) -> Rect:
        """Return the intersection with `other`, whose width or height is negative if they are disjoint."""
        return Rect(
            max(self.left, other.left),
            max(self.bottom, other.bottom),
            min(self.right, other.right),
            min(self.top, other.top),
        )


def make_frame_rect(pixel_width: int, pixel_height: int) -> Rect:
    """Return the frame in scene units, centered on the origin."""
    half_pixel_size = SHORT_SIDE / 2 / max(min(pixel_width, pixel_height), 1)
    return Rect(
        -half_pixel_size * pixel_width,
        -half_pixel_size * pixel_height,
        half_pixel_size * pixel_width,
        half_pixel_size * pixel_height,
    )


def make_segments(starts: ArrayLike, ends: ArrayLike) -> Array:
    """Return the path of straight segments from `starts` to `ends`, each of shape (segment, 2)."""
    first = np.asarray(starts, dtype=float).reshape(-1, 1, 2)
    last = np.asarray(ends, dtype=float).reshape(-1, 1, 2)
    return append_zero_z((first + (last - first) * _THIRDS).reshape(-1, 2))


def make_polyline(points: ArrayLike) -> Array:
    vertices = np.asarray(points, dtype=float)[:, :2]
    return make_segments(vertices[:-1], vertices[1:])


def make_dashed_polyline(points: Array, pattern: Sequence[float]) -> Array:
    """Return the polyline `points` as dashes. `pattern` has the lengths of each dash and the gap after it."""
    if not pattern:
        return make_polyline(points)
    path = points[:, :2] @ (1, 1j)
    lengths = np.append(0, np.cumsum(np.abs(np.diff(path))))
    limits = np.cumsum(np.tile(pattern, int(lengths[-1] / sum(pattern)) + 1))
    knots = np.union1d(lengths, limits[limits < lengths[-1]])
    vertices = to_xy(np.interp(knots, lengths, path))
    is_dash = np.searchsorted(limits, knots[:-1], "right") % 2 == 0
    return make_segments(vertices[:-1][is_dash], vertices[1:][is_dash])


def make_polygon(points: ArrayLike) -> Array:
    vertices = np.asarray(points, dtype=float)
    return make_polyline(np.concatenate([vertices, vertices[:1]]))


def compute_dash_ends(start: ArrayLike, end: ArrayLike) -> tuple[Array, Array]:
    """Return the start points and the end points of the dashes from `start` to `end`."""
    count = max(round(float(np.linalg.norm(np.subtract(end, start))) / _DASH_PERIOD), 1)
    points = np.linspace(np.asarray(start), np.asarray(end), 2 * count)
    return points[::2], points[1::2]


def append_zero_z(points: Array) -> Array:
    result = np.zeros((len(points), 3))
    result[:, :2] = points
    return result


def rotate_points(points: Array, angle: float) -> Array:
    cos = math.cos(angle)
    sin = math.sin(angle)
    rotation: Array = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return points @ rotation


def make_rounded_polygon(corners: Array, radius: float) -> Array:
    """Return the outline of the convex polygon `corners` (counterclockwise), dilated by `radius`.

    A single corner gives a circle.
    """
    if len(corners) == 1:
        return make_arc(0, math.tau) * radius + append_zero_z(corners)
    edges = (np.roll(corners, -1, axis=0) - corners) @ (1, 1j)
    normal_angles = np.angle(edges) - math.pi / 2
    arcs = [
        make_arc(start, (end - start) % math.tau) * radius + corner
        for corner, start, end in zip(
            append_zero_z(corners), np.roll(normal_angles, 1), normal_angles, strict=True
        )
    ]
    sides = [make_segments(arc[-1, :2], next_arc[0, :2]) for arc, next_arc in pairwise([*arcs, arcs[0]])]
    return np.vstack([piece for pair in zip(arcs, sides, strict=True) for piece in pair])


def make_circle(radius: float) -> Array:
    return make_rounded_polygon(np.zeros((1, 2)), radius)


def make_arc(start: float, sweep: float) -> Array:
    """Return an arc of the unit circle from the angle `start` through `sweep` (rad)."""
    return _compute_arc(float(start), float(sweep)).copy()


@lru_cache(maxsize=64)  # circles and the corners of rectangles recur
def _compute_arc(start: float, sweep: float) -> Array:
    count = max(math.ceil(abs(sweep) / (math.pi / 2) - 1e-9), 1)
    ends = np.exp(1j * np.linspace(start, start + sweep, count + 1))
    handles = 1j * ends * 4 / 3 * math.tan(sweep / count / 4)
    curves = np.column_stack([ends[:-1], (ends + handles)[:-1], (ends - handles)[1:], ends[1:]])
    return append_zero_z(curves.view(float).reshape(-1, 2))


def is_inside_polygon(corners: Array, points: Array) -> Mask:
    """Return whether each of `points` (x, y) is inside the polygon `corners`, by the even-odd rule."""
    x, y = points[..., None, 0], points[..., None, 1]
    x0, y0 = corners.T
    x1, y1 = np.roll(corners, -1, axis=0).T
    spans_y = (y0 > y) != (y1 > y)
    is_left_of = ((x1 - x0) * (y - y0) - (x - x0) * (y1 - y0) > 0) == (y1 > y0)
    return np.asarray((spans_y & is_left_of).sum(axis=-1) % 2 == 1)


def to_xy(planar: ArrayLike) -> Array:
    """Convert complex numbers x + iy to points (x, y)."""
    return np.array(planar, complex, order="C")[..., None].view(float)


def make_dashed_line(start: complex, end: complex) -> Array:
    return make_segments(*compute_dash_ends(*to_xy([start, end])))
