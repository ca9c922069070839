"""The small pair of axes in a free corner of a free-body diagram. Points are x + iy."""

import math
from collections.abc import Hashable, Mapping
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.free_bodies.free_body import FreeBody
from mechanim.analysis.tracks import hold_track
from mechanim.graphics.annotations.label_placement import LabelNode
from mechanim.graphics.annotations.obstacles import Obstacle
from mechanim.graphics.core.decisions import decide_once
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.panels.force_diagrams.marks import (
    Marks,
    make_thin_arrow,
    merge_marks,
)
from mechanim_physics.trajectory.array_types import Mask, PlanarArray

_AXIS_LENGTH, _CLEARANCE = 0.52, 0.42  # scene units
_OVERHANGS = (0.0, 0.2, 0.4, 0.6)  # scene units, by which the key may extend above or below the diagram
_HEIGHT_COST = 1.8  # in units of width
_MAX_OPTIONAL_COST = 0.2  # for a rigid body's conventional axes
# By corner, its cost in scene units of width. The card's heading is at the top left.
_CORNER_COSTS = {1 + 1j: 0.0, 1 - 1j: 0.1, -1 - 1j: 0.5, -1 + 1j: 0.8}


class AxesKey(NamedTuple):
    marks: Marks
    points: PlanarArray  # that bound it in all frames


_NO_KEY = AxesKey(Marks(), np.zeros(0, complex))


def make_axes_key(
    body: FreeBody,
    blocks: Mapping[str, LayoutBlock],
    occupied: PlanarArray,
    is_visible: Mask,
    color: str,
    pivot: complex,
    key: Hashable,
) -> AxesKey:
    """Return the axes with the labels `blocks`, in the corner of the points `occupied` that has most space.

    The axes of a rigid body are omitted if they point right and up, and no corner is free.
    Their offset from the diagram's `pivot` is recorded under `key`.
    """
    if not (blocks and is_visible.any()):
        return _NO_KEY
    units = {name: body.track.map(attrgetter(f"{name}_axis")) for name in blocks}

    half_sizes = {name: complex(block.width, block.height) / 2 for name, block in blocks.items()}
    label_offsets = {
        name: unit.map(partial(_compute_label_offsets, half_sizes[name])) for name, unit in units.items()
    }
    key_points = np.concatenate(
        [
            [0j],
            *(
                np.add.outer(label_offsets[name].frames[is_visible], [half, -half])
                for name, half in half_sizes.items()
            ),
        ],
        axis=None,
    )
    offset, cost = decide_once((key, "axes"), lambda: _choose_corner(key_points, occupied - pivot))
    origin = pivot + offset
    is_conventional = all(np.allclose(unit.frames, {"x": 1, "y": 1j}[name]) for name, unit in units.items())
    if body.is_extended and is_conventional and cost > _MAX_OPTIONAL_COST:
        return _NO_KEY
    tails = hold_track(np.full(len(is_visible), origin))
    marks = []
    for name, unit in units.items():
        heads = unit.map(lambda direction: origin + _AXIS_LENGTH * direction)
        label = LabelNode(blocks[name], label_offsets[name].map(np.add, tails), is_visible)
        marks += [
            make_thin_arrow(tails, heads, is_visible, color),
            Marks([label], obstacles=[Obstacle(label.centers, label.half_size)]),
        ]
    return AxesKey(merge_marks(marks), origin + key_points)


def _compute_label_offsets(half_size: complex, units: PlanarArray) -> PlanarArray:
    """Return the center of a label with `half_size` beyond the tip of each axis of `units`."""
    extents = np.hypot(half_size.real * units.real, half_size.imag * units.imag)
    return np.asarray(units * (_AXIS_LENGTH + 0.07 + extents))


def _choose_corner(key_points: PlanarArray, occupied: PlanarArray) -> tuple[complex, float]:
    """Return the cheapest offset that moves `key_points` into a corner of `occupied`, and its cost."""
    best_offset, min_cost = 0j, math.inf
    for corner, corner_cost in _CORNER_COSTS.items():
        if corner_cost >= min_cost:
            continue
        key_xs, key_ys = corner.real * key_points.real, corner.imag * key_points.imag
        xs, ys = corner.real * occupied.real, corner.imag * occupied.imag
        flush_x, flush_y = xs.max() - key_xs.max(), ys.max() - key_ys.max()
        for overhang in _OVERHANGS:
            if _HEIGHT_COST * overhang + corner_cost >= min_cost:
                break
            y = flush_y + overhang
            min_x = xs[ys > y + key_ys.min() - _CLEARANCE].max() + _CLEARANCE - key_xs.min()
            cost = max(float(min_x - flush_x), 0.0) + _HEIGHT_COST * overhang + corner_cost
            if cost < min_cost:
                best_offset, min_cost = complex(corner.real * max(min_x, flush_x), corner.imag * y), cost
    return best_offset, min_cost
