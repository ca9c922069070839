"""The position on an arrow at which its label is requested."""

import math
from collections.abc import Sequence

import numpy as np

from mechanim.analysis.tracks import hold_track
from mechanim.graphics.annotations.arrow_geometry import (
    Arrow,
    CurvedArrow,
)
from mechanim.graphics.annotations.label_placement import Annotation
from mechanim.graphics.annotations.vectors.placement import ArrowPlacement
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim_physics.trajectory.array_types import Indices


def make_head_annotation(arrow: Arrow | CurvedArrow, block: LayoutBlock, color: str) -> Annotation:
    """Return an annotation at the head of `arrow`, which may move back along a straight shaft."""
    name = arrow.name and f"{arrow.name}.label"
    shifts = (-0.55 * arrow.vectors, -0.2 * arrow.directions) if isinstance(arrow, Arrow) else ()
    return Annotation(
        block,
        arrow.head_track,
        arrow.directions,
        0.13,
        arrow.is_visible,
        color,
        name=name,
        target_shifts=shifts,
    )


def make_distance_annotation(arrow: Arrow, block: LayoutBlock, color: str) -> Annotation:
    """Return an annotation at the middle of `arrow`, on the side that is mostly the upper one."""
    normals = 1j * arrow.directions
    return make_head_annotation(arrow, block, color)._replace(
        target=arrow.tail_track.map(lambda tail, head: (tail + head) / 2, arrow.head_track),
        direction=math.copysign(1, normals[arrow.is_visible].imag.sum()) * normals,
        target_shifts=(0.2 * arrow.vectors,),
    )


def make_side_annotation(
    arrow: Arrow, block: LayoutBlock, color: str, placements: Sequence[ArrowPlacement], indices: Indices
) -> Annotation:
    """Return an annotation beside `arrow`, or at its free end while it is in line with its body."""
    sides = np.zeros(len(indices), complex)
    for index in np.unique(indices):
        sides[indices == index] = placements[index].compute_sides(arrow.directions[indices == index])
    is_beside = sides != 0
    is_push = np.array([placement.is_push for placement in placements])[indices]
    directions = np.where(is_beside, sides, np.where(is_push, -1, 1) * arrow.directions)
    return make_head_annotation(arrow, block, color)._replace(
        target=arrow.tail_track.map(
            lambda tail, head, fraction: tail + fraction * (head - tail),
            arrow.head_track,
            hold_track(np.where(is_beside, 0.5, ~is_push)),
        ),
        direction=directions,
        clearance=0.15,
        target_shifts=(0.5 * arrow.vectors * is_beside, -0.5 * arrow.vectors * is_beside),
        shift_directions=tuple(np.where(is_beside, sign * arrow.directions, directions) for sign in (1, -1)),
    )
