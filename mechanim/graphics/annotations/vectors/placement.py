"""One possible position of an arrow relative to its body."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mechanim.analysis.tracks import ArrayTrack
from mechanim.graphics.annotations.label_placement import LabelPlacer
from mechanim.graphics.core.viewport import Viewport
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Mask, PlanarArray

LANE_SPACING = 0.48  # on screen, between parallel arrows beside a body
SAMPLE_HALF_SIZE = 0.09 + 0.09j  # of the box around a point of an arrow, in collision tests

# The direction from a body to its arrow: fixed, or a function of the arrows.
type ArrowSide = complex | Callable[[PlanarArray], PlanarArray]


class ArrowPlacement(NamedTuple):
    """A position of an arrow's tail relative to the center of its body."""

    # Maps a state and the arrows to two offsets, which add up: one in m, and one in scene units.
    compute_offsets: Callable[[Trajectory, PlanarArray], tuple[Any, Any]]
    side: ArrowSide = 0j  # for an arrow beside its body
    is_push: bool = False  # whether the head touches the body, and not the tail
    cost: float = 0.0
    lane: int = 0  # how many arrows would fit between this one and its body

    def compute_sides(self, arrows: PlanarArray) -> PlanarArray:
        """Return the direction from the body to each of `arrows`, or 0 if they are in line with it."""
        return self.side(arrows) if callable(self.side) else np.full(len(arrows), self.side)

    def track_tails(self, viewport: Viewport, body_index: int, arrows: ArrayTrack) -> ArrayTrack:
        def compute_tails(state: Trajectory, centers: PlanarArray, vectors: PlanarArray) -> PlanarArray:
            world_offsets, screen_offsets = self.compute_offsets(state, vectors)
            return np.asarray(centers + world_offsets * viewport.scale + screen_offsets)

        return viewport.state.map(compute_tails, viewport.track_center(body_index), arrows)


def is_outside(points: PlanarArray, placer: LabelPlacer) -> Mask:
    left, bottom, right, top = placer.rect
    return (points.real < left) | (points.real > right) | (points.imag < bottom) | (points.imag > top)
