"""The encoding of one run: a track for each leaf of its scene graph, with a row for each frame.

A rigid track places outlines of the library. A morph track has its own vertices, as residuals from the
frame before. Text is always rigid, so that a player cannot blend one number into another.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from mechanim.analysis.tracks import Instant
from mechanim.explore.encoding.integers import (
    QUANTA_PER_RADIAN,
    QUANTA_PER_UNIT,
    Integers,
    compress_to_base64,
    compute_deltas,
    encode_varints,
    quantize_points,
)
from mechanim.explore.encoding.library import IndexTable, ShapeLibrary
from mechanim.explore.encoding.vertices import convert_to_vertices
from mechanim.graphics.core.readouts import NumberNode, SumLineNode
from mechanim.graphics.core.text import TextNode
from mechanim.graphics.scene_graph.graph import GraphEntry, SceneGraph
from mechanim.graphics.scene_graph.nodes import TransformNode
from mechanim.graphics.scene_graph.shapes import Shape
from mechanim_physics.trajectory.array_types import PlanarArray

_HIDDEN = -1  # as the index of an outline
_RIGID_TOLERANCE = 0.1 / QUANTA_PER_UNIT  # scene units


class TrackKind(IntEnum):
    RIGID = 0
    MORPH = 1


class GhostRole(IntEnum):
    """How a track of the previous run is drawn behind the present one."""

    OMITTED = 0
    SAME_TIME = 1
    LAST_FRAME = 2


_GHOST_ROLES = {
    "bodies": GhostRole.SAME_TIME,
    "connectors": GhostRole.SAME_TIME,
    "terrain": GhostRole.SAME_TIME,
    "trails": GhostRole.LAST_FRAME,
    "system_trails": GhostRole.LAST_FRAME,
    "faces": GhostRole.SAME_TIME,
}


def encode_run(graph: SceneGraph, frame_count: int, library: ShapeLibrary, has_ghost: bool) -> str:
    """Return the compressed outlines and tracks of `graph`, whose contours and styles go into `library`."""
    frames = [graph.evaluate_shapes(Instant(frame)) for frame in range(frame_count)]
    text_origins = dict(_iterate_text_origins(graph.top_level, np.zeros(frame_count, complex), False))
    encoder = _TrackEncoder(library)
    tracks: list[ArrayLike] = []
    for index, (leaf, shapes) in enumerate(zip(graph.leaves, zip(*frames, strict=True), strict=True)):
        if any(len(shape.points) >= 4 for shape in shapes):
            layer_name = leaf.id.partition("/")[0] if has_ghost else ""
            tracks.append(_GHOST_ROLES.get(layer_name, GhostRole.OMITTED))
            tracks += encoder.encode_track(shapes if leaf.is_dynamic else shapes[:1], text_origins.get(index))
    outlines = [np.frombuffer(content, np.int64) for content in encoder.outline_indices]
    return compress_to_base64(encode_varints([len(outlines), *outlines, *tracks]))


def _iterate_text_origins(
    entries: Sequence[GraphEntry], origins: PlanarArray, is_text: bool
) -> Iterator[tuple[int, PlanarArray]]:
    """Yield the index of each leaf that is text, with the position of its label in each frame."""
    for entry in entries:
        node = entry.node
        is_node_text = is_text or isinstance(node, TextNode | NumberNode | SumLineNode)
        if is_node_text and entry.is_leaf:
            yield entry.leaf_range.start, origins
        child_origins = origins + node.positions.frames if isinstance(node, TransformNode) else origins
        yield from _iterate_text_origins(entry.children, child_origins, is_node_text)


class _TrackEncoder:
    def __init__(self, library: ShapeLibrary) -> None:
        self._library = library
        self.outline_indices = IndexTable[bytes]()

    def encode_track(self, shapes: Sequence[Shape], text_origins: PlanarArray | None) -> list[ArrayLike]:
        """Return the kind, the row count and the rows of a track. A constant track has one row."""
        if all(shape is shapes[0] for shape in shapes):
            shapes = shapes[:1]
        styles = np.array([self._library.style_indices[shape.style] for shape in shapes])
        if (placements := self._fit_rigid_motion(shapes, text_origins is not None)) is None:
            paths = [_convert_to_planar(shape) for shape in shapes]
            if text_origins is None:
                return [TrackKind.MORPH, len(shapes), compute_deltas(styles), *_encode_morph(paths)]
            outlines = [
                self._add_outline(path - origin) for path, origin in zip(paths, text_origins, strict=True)
            ]
            placements = np.vstack([outlines, quantize_points(text_origins), np.zeros_like(styles)])
        rows = np.vstack([styles, placements])
        if (rows == rows[:, :1]).all():
            rows = rows[:, :1]
        return [TrackKind.RIGID, rows.shape[1], compute_deltas(rows[:2]), compute_deltas(rows[2:], order=2)]

    def _add_outline(self, path: PlanarArray) -> int:
        return self.outline_indices[self._library.encode_outline(path).tobytes()] if len(path) else _HIDDEN

    def _fit_rigid_motion(self, shapes: Sequence[Shape], is_text: bool) -> Integers | None:
        """Return the outline, x, y and angle in each frame, or None if the shape deforms."""
        frames = [frame for frame, shape in enumerate(shapes) if len(shape.points) >= 4]
        if len({len(shapes[frame].points) for frame in frames}) > 1:
            return None
        points = np.array([shapes[frame].points for frame in frames])
        paths = points[..., 0] + 1j * points[..., 1]
        centers = paths.mean(axis=1)
        paths -= centers[:, None]
        angles = np.unwrap(np.angle((paths * paths[0].conj()).sum(axis=1)))
        if np.abs(paths - np.outer(np.exp(1j * angles), paths[0])).max() > _RIGID_TOLERANCE:
            return None
        if is_text and (np.abs(np.diff(angles)) > np.pi / 2).any():  # a 9 may be a rotated 6
            return None
        rows = np.zeros((4, len(shapes)), np.int64)
        rows[0] = _HIDDEN
        rows[0, frames] = self._add_outline(paths[0, : paths.shape[1] // 4 * 4])
        rows[1:3, frames] = quantize_points(centers)
        rows[3, frames] = np.rint(angles * QUANTA_PER_RADIAN)
        return rows


def _convert_to_planar(shape: Shape) -> PlanarArray:
    points = shape.points[: len(shape.points) // 4 * 4]
    return points[:, 0] + 1j * points[:, 1]


def _encode_morph(paths: Sequence[PlanarArray]) -> list[ArrayLike]:
    """Return the vertex counts, and each vertex's verb and step as residuals from the frame before."""
    points, verbs, counts = convert_to_vertices(paths)
    coordinates = quantize_points(points)
    starts = np.cumsum(counts) - counts
    steps = compute_deltas(coordinates)
    steps[:, starts[counts > 0]] = coordinates[:, starts[counts > 0]]
    rows = np.vstack([verbs, steps])
    indices = np.arange(len(verbs))
    previous_counts = np.repeat(np.append(0, counts[:-1]), counts)
    has_predecessor = indices - np.repeat(starts, counts) < previous_counts
    return [compute_deltas(counts), rows - rows[:, indices - previous_counts] * has_predecessor]
