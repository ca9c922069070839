"""The thin marks of a free-body diagram: axes, angles, components and lever arms. Points are x + iy."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mechanim.analysis.tracks import ArrayTrack, Instant
from mechanim.graphics.annotations.arrow_geometry import make_arrow_outline
from mechanim.graphics.annotations.label_placement import PROXIMITY_OFFSET_COSTS, Annotation, LabelNode
from mechanim.graphics.annotations.obstacles import LINE_WEIGHT, SOLID_WEIGHT, Obstacle
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.scene_graph.geometry import make_arc, make_dashed_line
from mechanim.graphics.scene_graph.nodes import DynamicPathNode, PathNode, SceneNode, VisibilityNode
from mechanim.graphics.scene_graph.shapes import NO_POINTS, make_fill_style, make_stroke_style
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray

LANE_GAP = 0.24  # scene units, between parallel arrows
MIN_PARALLEL_COSINE = 0.966
_ARC_RADIUS = 0.54  # scene units, for an angle of 1 rad; a smaller one has a wider arc
_ANGLE_LABEL_HEIGHT_FRACTION = 0.75  # of a line's height, which a lone letter does not fill
_MAX_ARC_FRACTION = 0.66  # of an arrow's length, so that the arc is clear of its head
_MIN_FITTING_FRACTION = 0.8  # of the frames, for a label inside a varying angle
_RELEASE_LENGTH = 0.3  # scene units that a label lacks inside its angle when it is fully outside
_MIN_SWEEP = 0.03  # rad
_THIN_HEAD_LENGTH, _THIN_SHAFT_HALF_WIDTH = 0.17, 0.014  # scene units
_LABEL_MARGIN = 0.07 + 0.03j  # scene units, within which dashes are omitted


class DashedLine(NamedTuple):
    starts: ArrayTrack
    ends: ArrayTrack
    is_visible: Mask

    @property
    def obstacle(self) -> Obstacle:
        return Obstacle.from_segment(
            self.starts.frames, self.ends.frames, 0.01, LINE_WEIGHT / 2 * self.is_visible
        )


class Marks(NamedTuple):
    """Nodes with their labels, the obstacles that they are to any label, and their dashed lines."""

    nodes: Sequence[SceneNode] = ()
    labels: Sequence[Annotation] = ()
    obstacles: Sequence[Obstacle] = ()
    dashed_lines: Sequence[DashedLine] = ()


def merge_marks(marks: Sequence[Marks]) -> Marks:
    return Marks(*([item for items in field for item in items] for field in zip(*marks, strict=True)))


def make_thin_arrow(tails: ArrayTrack, heads: ArrayTrack, is_visible: Mask, color: str) -> Marks:
    def compute_outline(instant: Instant) -> Array:
        tail, head = complex(tails.get_value(instant)), complex(heads.get_value(instant))
        return make_arrow_outline(tail, head - tail, _THIN_HEAD_LENGTH, _THIN_SHAFT_HALF_WIDTH)

    return Marks(
        [VisibilityNode([DynamicPathNode(make_fill_style(color), compute_outline)], is_visible)],
        obstacles=[Obstacle.from_segment(tails.frames, heads.frames, 0.05, SOLID_WEIGHT * is_visible)],
    )


def make_angle_marks(
    vertices: ArrayTrack,
    references: ArrayTrack,
    vectors: ArrayTrack,
    is_visible: Mask,
    block: LayoutBlock,
    color: str,
    decide: Callable[[Callable[[], tuple[bool, bool]]], tuple[bool, bool]],
) -> Marks:
    """Return the arc and the label of the acute angle between `vectors` and the line along `references`.

    `decide` records whether the angle is too narrow for its label, and whether the label always fits.
    """
    sides = references.map(
        lambda reference, vector: reference * np.where((vector / reference).real < 0, -1, 1), vectors
    )
    sweeps = vectors.map(lambda vector, side: np.angle(vector / side), sides)
    # The label is inside the angle wherever it fits between the sides, and else beside the reference line.
    block = _trim_block(block)
    min_distances = sweeps.map(lambda sweep: (block.width / 2 + 0.13) / np.sin(np.abs(sweep).clip(0.01) / 2))
    max_distances = vectors.map(lambda vector: _MAX_ARC_FRACTION * np.abs(vector) + block.height / 2)
    is_fitting = min_distances.frames < max_distances.frames
    fitting_count, frame_count = int(is_fitting[is_visible].sum()), int(is_visible.sum())
    is_narrow, is_kept = decide(
        lambda: (fitting_count <= _MIN_FITTING_FRACTION * frame_count, fitting_count == frame_count)
    )
    # If a parameter narrows the angle, its label turns from the bisector (0) to beside the reference (1).
    releases = min_distances.map(
        lambda distance, limit: ((distance - limit) / _RELEASE_LENGTH).clip(is_narrow, 1), max_distances
    )
    distances = min_distances.map(np.minimum, max_distances)

    def compute_radii(vector: Array, sweep: Array, distance: Array) -> Array:
        """Return the arc's radius, which extends to a label inside the angle, but not to the arrowhead."""
        radius = _ARC_RADIUS * np.maximum(np.abs(sweep), 0.1) ** -0.5
        radius = radius if is_narrow else np.maximum(radius, distance - block.height / 2)
        return np.asarray(np.minimum(radius, _MAX_ARC_FRACTION * np.abs(vector)))

    radii = vectors.map(compute_radii, sweeps, distances)
    is_visible = is_visible & (radii.frames > 0.15) & (np.abs(sweeps.frames) > _MIN_SWEEP)

    def compute_arc(instant: Instant) -> Array:
        vertex, side, sweep, radius = (track.get_value(instant) for track in (vertices, sides, sweeps, radii))
        return np.asarray(make_arc(np.angle(side), sweep) * radius + (vertex.real, vertex.imag, 0))

    def compute_targets(
        vertex: Array, side: Array, sweep: Array, radius: Array, distance: Array, release: Array
    ) -> Array:
        offset = (
            radius
            if is_narrow
            else np.maximum(distance - block.height / 2, radius) * np.exp(0.5j * sweep * (1 - release))
        )
        return np.asarray(vertex + side * offset)

    targets = vertices.map(compute_targets, sides, sweeps, radii, distances, releases)
    turns = sweeps.frames / 2 * (1 - releases.frames) - math.pi / 2 * np.sign(sweeps.frames) * releases.frames
    directions = sides.frames * np.exp(1j * turns)
    arc_points = [
        vertices.frames + radii.frames * sides.frames * np.exp(1j * fraction * sweeps.frames)
        for fraction in (0, 0.5, 1)
    ]
    return Marks(
        [VisibilityNode([DynamicPathNode(make_stroke_style(color, 2), compute_arc)], is_visible)],
        [
            Annotation(
                block,
                targets,
                directions,
                0.08,
                is_visible & (is_fitting | is_narrow | is_kept),
                color,
                PROXIMITY_OFFSET_COSTS,
            )
        ],
        [
            Obstacle.from_segment(arc_points[1], end, 0.02, SOLID_WEIGHT * is_visible)
            for end in arc_points[::2]
        ],
        [
            DashedLine(
                vertices,
                vertices.map(np.add, sides.map(lambda side, radius: side * (radius + 0.4), radii)),
                is_visible,
            )
        ],
    )


def _trim_block(block: LayoutBlock) -> LayoutBlock:
    height = _ANGLE_LABEL_HEIGHT_FRACTION * block.height
    shift = (block.height - height) / 2
    return block._replace(height=height, draw_nodes=lambda left, top: block.draw_nodes(left, top + shift))


def draw_dashed_lines(lines: Sequence[DashedLine], labels: Sequence[LabelNode], color: str) -> SceneNode:
    """Return the dashes of `lines`, omitting any inside a label, where one would look like a minus sign."""

    def compute_dashes(instant: Instant) -> Array:
        paths = (
            make_dashed_line(line.starts.get_value(instant), line.ends.get_value(instant))
            for line in lines
            if line.is_visible[instant.frame]
        )
        dashes = np.vstack([NO_POINTS, *paths]).reshape(-1, 4, 3)
        visible_labels = [label for label in labels if label.is_visible[instant.frame]]
        offsets = (dashes @ (1, 1j, 0))[..., None] - np.array(
            [label.positions.get_value(instant) for label in visible_labels]
        )
        half_sizes = np.array([label.half_size for label in visible_labels]) + _LABEL_MARGIN
        is_within = (np.abs(offsets.real) < half_sizes.real) & (np.abs(offsets.imag) < half_sizes.imag)
        return np.reshape(dashes[~is_within.any(axis=(1, 2))], (-1, 3))

    inputs = [
        *(values for line in lines for values in (line.starts.frames, line.ends.frames, line.is_visible)),
        *(values for label in labels for values in (label.centers, label.is_visible)),
    ]
    style = make_stroke_style(color, 1.6)
    if all(np.allclose(values, values[0], rtol=0, atol=1e-6) for values in inputs):
        return PathNode(compute_dashes(Instant(0)), style)
    return DynamicPathNode(style, compute_dashes)


def project_vectors(vectors: PlanarArray, directions: PlanarArray) -> PlanarArray:
    """Return the components of `vectors` along `directions`, which need not be unit vectors."""
    units = np.exp(1j * np.angle(directions))
    return np.asarray(units * (vectors / units).real)


def compute_label_corners(label: Annotation) -> PlanarArray:
    """Return the corners of `label` at its preferred position, in each frame that shows it."""
    half_size = complex(label.block.width, label.block.height) / 2
    direction = np.broadcast_to(label.direction, label.target.frames.shape)
    extent = np.hypot(half_size.real * direction.real, half_size.imag * direction.imag)
    extent += (math.sqrt(2) - 1) * half_size.imag * np.abs(2 * direction.real * direction.imag)
    centers = (label.target.frames + direction * (label.clearance + extent))[label.is_visible]
    corners = np.add.outer(centers, [half_size, -half_size, half_size.conjugate(), -half_size.conjugate()])
    return np.ravel(corners)
