"""The space that a mark and its label need, before the scale is known."""

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.dimensions import compute_tier_offset
from mechanim.graphics.annotations.label_placement import (
    CLEARANCE,
)
from mechanim.graphics.annotations.marks.angles import ARC_RADIUS
from mechanim.graphics.annotations.marks.notes import ARROW_LANE_HEIGHT, TICK_LENGTH
from mechanim.graphics.annotations.vectors.velocity_triangles import (
    compute_side_extent,
)
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.viewport import Extent
from mechanim.graphics.scene_graph.geometry import (
    Rect,
    to_xy,
)
from mechanim_physics.visuals.annotation_anchors import (
    AngleAnchor,
    AnnotationAnchor,
    LabelAnchor,
    LengthAnchor,
)

_VERTICAL_ARROW_WIDTH = 0.6  # scene units, from a body to the label of a vertical arrow on its left


def compute_mark_extents(
    anchor: AnnotationAnchor, block: LayoutBlock, variant: SolvedVariant
) -> list[Extent]:
    """Return the extents of a mark and its label, over the whole motion if it is attached to a body."""
    trajectory = variant.display_trajectory
    if isinstance(anchor, LabelAnchor) and anchor.body and anchor.vector_kind == "velocity":
        index = trajectory.index(anchor.body)
        velocity_x, velocity_y, _ = trajectory.velocities[0, index]
        shape = variant.appearances[index].shape
        if abs(velocity_x) < 1e-6 * abs(velocity_y) and shape.is_rectangular:  # the arrow is beside the body
            center = complex(trajectory.positions[0, index] @ (1, 1j, 0))
            half_width, width = float(shape.vertices[:, 0].max()), block.width + _VERTICAL_ARROW_WIDTH
            bounds = Rect.from_points(to_xy([center - half_width, center + half_width]))
            return [Extent(bounds, Rect(-width, 0, 0, 0))]
    if isinstance(anchor, LabelAnchor) and anchor.guide_paths:
        bounds = Rect.from_points(to_xy(np.concatenate(anchor.guide_paths)))
        return [Extent(bounds, Rect(0, 0, 0, 0)), _compute_static_extent(anchor, block)]
    if isinstance(anchor, LabelAnchor) and anchor.triangle:
        return [compute_side_extent(anchor.triangle, block, trajectory)]
    if not (isinstance(anchor, LengthAnchor) and anchor.body):
        return [_compute_static_extent(anchor, block)]
    index = trajectory.index(anchor.body)
    samples = trajectory.at(np.linspace(0, trajectory.duration, 17))
    centers = samples.positions[:, index] @ (1, 1j, 0)
    extents = []
    for center, rotation in zip(
        centers,
        np.exp(1j * (samples.angles[:, index] - samples.angles[0, index]) * (not anchor.is_upright)),
        strict=True,
    ):
        start, end = (center + (point - centers[0]) * rotation for point in (anchor.start, anchor.end))
        extents.append(
            _compute_static_extent(
                anchor._replace(start=start, end=end, offset_direction=anchor.offset_direction * rotation),
                block,
            )
        )
    return extents


def _compute_static_extent(anchor: AnnotationAnchor, block: LayoutBlock) -> Extent:
    if isinstance(anchor, AngleAnchor):
        arc_ends = 0.6 * ARC_RADIUS * np.exp(1j * np.array([anchor.start, anchor.end]))
        return Extent(Rect.from_points(to_xy([anchor.vertex])), Rect.from_points(to_xy([0, *arc_ends])))
    side = anchor.offset_direction / (abs(anchor.offset_direction) or 1)
    if isinstance(anchor, LengthAnchor):
        ends = [end + side * anchor.clearance for end in (anchor.start, anchor.end)]
        offset = compute_tier_offset(anchor)
    else:
        ends, offset = [anchor.position], 0.2 + 0.3 * bool(anchor.body and anchor.vector_kind)
        offset += (ARROW_LANE_HEIGHT - 0.2) * anchor.is_beyond_arrows + TICK_LENGTH * anchor.is_tick
    label_corner = complex(
        side.real * (offset + CLEARANCE + block.width), side.imag * (offset + CLEARANCE + block.height)
    )
    corners = [0, label_corner]
    if isinstance(anchor, LabelAnchor):
        corners += [label_corner + sign * abs(side.imag) * 0.4 * block.width for sign in (-1, 1)]
    return Extent(Rect.from_points(to_xy(ends)), Rect.from_points(to_xy(corners)))
