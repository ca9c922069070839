"""Conversion of Bézier control points to path vertices, in which a straight curve is a single vertex."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mechanim.explore.encoding.integers import Integers
from mechanim_physics.trajectory.array_types import PlanarArray

# A curve is three consecutive CURVE vertices. CLOSE is a flag on the last vertex of a closed contour.
MOVE, LINE, CURVE, CLOSE = 0, 1, 2, 4
_TOLERANCE = 2e-5  # scene units within which two anchors are one point, and a curve is straight


class Vertices(NamedTuple):
    """The vertices of several paths, concatenated."""

    points: PlanarArray
    verbs: Integers
    counts: Integers  # of each path


def convert_to_vertices(paths: Sequence[PlanarArray]) -> Vertices:
    """Return the vertices of `paths`, each of which has four control points for each curve."""
    curves = np.concatenate(paths).reshape(-1, 4)
    path_indices = np.repeat(np.arange(len(paths)), [len(path) // 4 for path in paths])
    start, first, second, end = curves.T
    is_first = np.diff(path_indices, prepend=-1) > 0
    is_first[1:] |= np.abs(start[1:] - end[:-1]) > _TOLERANCE
    step = (end - start) / 3
    is_curved = np.abs(start + step - first) + np.abs(end - step - second) > _TOLERANCE
    verbs = np.where(is_curved[:, None], (MOVE, CURVE, CURVE, CURVE), (MOVE, LINE, LINE, LINE))
    last_indices = np.flatnonzero(np.roll(is_first, -1))
    verbs[last_indices, 3] += CLOSE * (np.abs(end[last_indices] - start[is_first]) <= _TOLERANCE)
    is_kept = np.column_stack([is_first, is_curved, is_curved, np.ones(len(curves), bool)])
    counts = np.bincount(path_indices, is_kept.sum(axis=1), len(paths)).astype(np.int64)
    return Vertices(curves[is_kept], verbs[is_kept], counts)
