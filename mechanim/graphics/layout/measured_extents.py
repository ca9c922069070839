"""The extents of a figure's arrows, marks and labels, measured in a drawing.

Before a figure is drawn, their extents are estimates that allow for every position that they might take.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from mechanim.analysis.tracks import Instant
from mechanim.graphics.annotations.arrow_geometry import HEAD_LENGTH, Arrow
from mechanim.graphics.annotations.label_placement import LabelNode, LeaderNode
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.scene_graph.geometry import Rect, to_xy
from mechanim.graphics.scene_graph.graph import GraphEntry, SceneGraph
from mechanim.graphics.scene_graph.shapes import NO_POINTS
from mechanim_physics.trajectory.array_types import PlanarArray

_ANNOTATION_LAYERS = ("marks", "arrows", "labels")
_SAMPLE_COUNT = 9  # frames in which a node without a track is measured
_CLEARANCE, _MIN_LABEL_TRAVEL = 0.08, 0.8  # scene units


def measure_annotation_extents(
    graph: SceneGraph, viewports: Sequence[Viewport], scene_extents: list[Extent], has_spare_width: bool
) -> list[Extent]:
    """Return extents that cover the annotations in `graph`, whose variants have `viewports`.

    An annotation outside the world bounds of `scene_extents` keeps its screen distance from them.
    If `has_spare_width`, a moving label needs no height of its own, since it can go beside its target.
    """
    world = Rect.from_rects(extent.world for extent in scene_extents)
    extents = []
    for layer in (graph.entries[name] for name in _ANNOTATION_LAYERS if name in graph.entries):
        for group, viewport in zip(layer.children if len(viewports) > 1 else [layer], viewports, strict=True):
            origin = viewport.origin[:2]
            for entry in group.children:
                if isinstance(entry.node, LeaderNode):  # it lies between its label and its target
                    continue
                for corners in _iterate_corners(entry, viewport.timeline.last_frame):
                    anchor = np.clip((corners.mean(axis=0) - origin) / viewport.scale, world[:2], world[2:])
                    margin = Rect.from_points(corners - origin - anchor * viewport.scale)
                    if has_spare_width and _is_moving_label(entry):
                        margin = margin._replace(bottom=0.0, top=0.0)
                    extents.append(Extent(Rect.from_points(anchor), margin.with_margin(_CLEARANCE)))
    return extents


def _is_moving_label(entry: GraphEntry) -> bool:
    return isinstance(entry.node, LabelNode) and bool(np.ptp(entry.node.centers.imag) > _MIN_LABEL_TRAVEL)


def _iterate_corners(entry: GraphEntry, last_frame: int) -> Iterator[np.ndarray]:
    """Yield the lower left and upper right corners of `entry` on screen, where it reaches farthest."""
    node = entry.node
    if isinstance(node, LabelNode):
        yield from _select_extremes(node.centers[node.is_visible], node.half_size)
    elif isinstance(node, Arrow):
        ends = np.concatenate([node.tails[node.is_visible], node.heads[node.is_visible]])
        yield from _select_extremes(ends, HEAD_LENGTH / 2 * (1 + 1j))
    else:
        frames = np.linspace(0, last_frame, _SAMPLE_COUNT if entry.is_dynamic or entry.children else 1)
        previous_shapes = None
        for frame in frames.astype(int).tolist():
            shapes = node.evaluate_shapes(Instant(frame))
            if shapes != previous_shapes:  # static shapes are the same objects in each frame
                points = np.concatenate([NO_POINTS, *(shape.points for shape in shapes)])
                yield from _select_extremes(points @ (1, 1j, 0), 0j)
            previous_shapes = shapes


def _select_extremes(centers: PlanarArray, half_size: complex) -> Iterator[np.ndarray]:
    """Yield the corners of a box at the leftmost, rightmost, lowest and highest of `centers`."""
    for coordinates in (centers.real, centers.imag) if len(centers) else ():
        for center in centers[[coordinates.argmin(), coordinates.argmax()]]:
            yield to_xy([center - half_size, center + half_size])
