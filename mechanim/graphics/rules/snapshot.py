"""The geometry of one frame of a scene graph: text boxes, line segments, arrows and bodies."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mechanim.analysis.tracks import Instant
from mechanim.graphics.core.readouts import NumberNode, SumLineNode
from mechanim.graphics.core.text import TextNode
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.graph import GraphEntry, SceneGraph
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.graphics.scene_graph.shapes import NO_POINTS, ParticleShape, Shape
from mechanim_physics.trajectory.array_types import Array, Indices, Mask, PlanarArray

_CURVE_WEIGHTS = np.array(
    [[(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3] for t in np.linspace(0, 1, 4)]
)


class TextBox(NamedTuple):
    entry: GraphEntry
    text: str
    rect: Rect  # of the ink


@dataclass(frozen=True)
class Segments:
    """Line segments as x + iy, each with the index of its leaf."""

    starts: PlanarArray
    ends: PlanarArray
    leaf_indices: Indices

    def select(self, mask: Mask) -> Segments:
        return Segments(self.starts[mask], self.ends[mask], self.leaf_indices[mask])

    def is_in_entry(self, entry: GraphEntry) -> Mask:
        start, stop = int(entry.leaf_range.start), int(entry.leaf_range.stop)
        return (self.leaf_indices >= start) & (self.leaf_indices < stop)

    @cached_property
    def _boxes(self) -> Array:
        """Rows of x and y: each segment's midpoint, half its vector, and the half size of its bounds."""
        along = (self.ends - self.starts) / 2
        middles = self.starts + along
        return np.array(
            [middles.real, middles.imag, along.real, along.imag, np.abs(along.real), np.abs(along.imag)]
        )

    def intersect_rect(self, rect: Rect) -> Mask:
        """Return whether each segment has a point in `rect`, by the separating axis test."""
        x, y, x_along, y_along, x_extent, y_extent = self._boxes
        x, y = x - (rect.left + rect.right) / 2, y - (rect.bottom + rect.top) / 2
        half_width, half_height = rect.width / 2, rect.height / 2
        is_inside: Mask = (np.abs(x) < half_width + x_extent) & (np.abs(y) < half_height + y_extent)
        if np.count_nonzero(is_inside):
            is_inside &= np.abs(y * x_along - x * y_along) < half_width * y_extent + half_height * x_extent
        return is_inside

    def intersect_segment(self, start: complex, end: complex) -> Mask:
        """Return whether each segment crosses the one from `start` to `end`."""
        first, second = ((points - start) / (end - start) for points in (self.starts, self.ends))
        with np.errstate(all="ignore"):
            fractions = (first + (second - first) * first.imag / (first.imag - second.imag)).real
        return np.asarray((first.imag * second.imag < 0) & (fractions > 0) & (fractions < 1))


class GraphIndex:
    """The entries of a graph by class, which all its snapshots share."""

    def __init__(self, graph: SceneGraph) -> None:
        self.graph = graph
        self._entries_by_class: dict[type[SceneNode], list[GraphEntry]] = {}
        self._ink_rects: dict[tuple[Shape, ...], Rect | None] = {}
        self.text_entries = [
            entry for kind in (TextNode, NumberNode, SumLineNode) for entry in self.find_entries(kind)
        ]
        self.is_line = np.ones(len(graph.leaves), bool)
        for entry in (
            *self.text_entries,
            *(entry for entry in graph.entries.values() if entry.node.is_background),
        ):
            self.is_line[entry.leaf_range] = False

    def find_entries(self, kind: type[SceneNode]) -> list[GraphEntry]:
        if kind not in self._entries_by_class:
            entries = self.graph.entries.values()
            self._entries_by_class[kind] = [entry for entry in entries if isinstance(entry.node, kind)]
        return self._entries_by_class[kind]

    def measure_ink(self, shapes: tuple[Shape, ...]) -> Rect | None:
        """Return the bounds of `shapes`, or None if they are hidden. Static shapes recur in each snapshot."""
        if shapes not in self._ink_rects:
            points = np.concatenate([NO_POINTS, *(shape.points for shape in shapes)])
            self._ink_rects[shapes] = Rect.from_points(points) if len(points) else None
        return self._ink_rects[shapes]


class Snapshot:
    def __init__(self, index: GraphIndex, frame: int) -> None:
        self.index = index
        self.frame = frame
        self.shapes = index.graph.evaluate_shapes(Instant(frame))

    def iterate_visible[Node: SceneNode](self, kind: type[Node]) -> Iterator[tuple[GraphEntry, Node]]:
        for entry in self.index.find_entries(kind):
            if isinstance(entry.node, kind) and any(
                len(shape.points) for shape in self.shapes[entry.leaf_range]
            ):
                yield entry, entry.node

    @cached_property
    def texts(self) -> list[TextBox]:
        instant = Instant(self.frame)
        return [
            TextBox(entry, entry.node.get_text(instant), rect)
            for entry in self.index.text_entries
            if (rect := self.index.measure_ink(tuple(self.shapes[entry.leaf_range])))
        ]

    @cached_property
    def lines(self) -> Segments:
        """The strokes and the edges of fills, apart from text and backgrounds."""
        leaf_indices = [
            index
            for index in np.flatnonzero(self.index.is_line).tolist()
            if not isinstance(self.shapes[index], ParticleShape)
        ]
        paths = [self.shapes[index].points for index in leaf_indices]
        samples = (np.concatenate([NO_POINTS, *paths]) @ (1, 1j, 0)).reshape(-1, 4) @ _CURVE_WEIGHTS.T
        segment_counts = [len(path) // 4 * (len(_CURVE_WEIGHTS) - 1) for path in paths]
        return Segments(
            samples[:, :-1].ravel(), samples[:, 1:].ravel(), np.repeat(leaf_indices, segment_counts)
        )

    def get_outline(self, entry: GraphEntry) -> PlanarArray:
        """Return points along the lines of `entry`."""
        start, stop = self.lines.leaf_indices.searchsorted([entry.leaf_range.start, entry.leaf_range.stop])
        return self.lines.starts[start:stop]

    def list_filled_rects(self) -> list[Rect]:
        """Return the bounds of the text and of any particles."""
        particles = (shape.bounds for shape in self.shapes if isinstance(shape, ParticleShape))
        return [*(box.rect for box in self.texts), *particles]
