"""Conversion of control points to Cairo paths, and detection of the changed parts of a polyline."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from mechanim.backends.cairo.tiles import PixelBox, TileMask
from mechanim_physics.trajectory.array_types import Array

_POINT_TOLERANCE = 1e-6  # scene units within which two anchors are one point, as in Manim


class PathBuilder(Protocol):
    """The methods of a Cairo context that build a path."""

    def move_to(self, x: float, y: float, /) -> None: ...

    def curve_to(self, x1: float, y1: float, x2: float, y2: float, x3: float, y3: float, /) -> None: ...

    def close_path(self) -> None: ...


def compute_stroke_extent(width: float, has_round_joins: bool) -> float:
    """Return an upper bound on the distance beyond its path that a stroke of `width` paints."""
    return width * (1 if has_round_joins else 5)  # Cairo's miter limit is five widths


def find_changed_points(old_points: Array, new_points: Array) -> list[Array]:
    """Return the groups of points that differ between two states of a trail, which changes at its ends."""
    old, new = (points[: len(points) // 4 * 4].reshape(-1, 12) for points in (old_points, new_points))
    if len(new) < 3:
        return [old_points, new_points]
    matches = np.flatnonzero((old[:, 3] == new[1, 3]) & (old[:, 4] == new[1, 4]))
    if not len(matches):
        return [old_points, new_points]
    start = int(matches[0])  # the previous index of the second curve
    length = min(len(old) - start, len(new) - 1)
    differences = np.flatnonzero((old[start : start + length] != new[1 : 1 + length]).ravel())
    common_count = int(differences[0]) // 12 if len(differences) else length
    tails = [] if start == 1 and np.array_equal(old[0], new[0]) else [old[:start], new[:1]]
    # The two states may differ in having a cap or a join at the last shared point.
    heads = [old_points[max(4 * (start + common_count) - 1, 0) :], new_points[4 * (1 + common_count) - 1 :]]
    return [part.reshape(-1, 3) for part in (*tails, *heads) if len(part)]


def find_curves_by_box(
    boxes: list[PixelBox], pixels: Array, margin: float
) -> Iterator[tuple[PixelBox, TileMask]]:
    """Yield each box with the mask of the curves within `margin` of it. `pixels` has shape (xy, point)."""
    first, second, third, last = (pixels[:, index::4] for index in range(4))
    lefts, tops = np.minimum(np.minimum(first, second), np.minimum(third, last)) - margin
    rights, bottoms = np.maximum(np.maximum(first, second), np.maximum(third, last)) + margin
    left, top, right, bottom = np.array(boxes, float).T[..., None]
    is_near = (lefts < right) & (rights > left) & (tops < bottom) & (bottoms > top)
    return ((boxes[index], is_near[index]) for index in np.flatnonzero(is_near.any(axis=1)))


def append_curves(points: Array, context: PathBuilder) -> None:
    """Append `points` to the path as Manim's camera does, but as plain floats, for triple speed."""

    def is_near(x: float, y: float, other_x: float, other_y: float) -> bool:
        is_same_y = abs(y - other_y) <= _POINT_TOLERANCE + 1e-5 * abs(other_y)
        return is_same_y and abs(x - other_x) <= _POINT_TOLERANCE + 1e-5 * abs(other_x)

    start = end = None
    curve_to = context.curve_to
    for x, y, x1, y1, x2, y2, x3, y3 in points[: len(points) // 4 * 4, :2].reshape(-1, 8).tolist():
        if end is None or (end != (x, y) and not is_near(*end, x, y)):
            if start and end and is_near(*start, *end):
                context.close_path()
            context.move_to(*(start := (x, y)))
        curve_to(x1, y1, x2, y2, x3, y3)
        end = x3, y3
    if start and end and is_near(*start, *end):
        context.close_path()
