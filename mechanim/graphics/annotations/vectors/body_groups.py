"""Bodies that stick together, and so share one velocity arrow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mechanim.analysis.diagrams.vectors import VectorOverlay, project_to_plane
from mechanim.analysis.notation.symbols import add_subscript
from mechanim.analysis.states.collisions import find_collision, get_final_symbol, get_varying_symbol
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.body_labels import compute_drawn_shape, compute_support_distances
from mechanim.text.caption import Caption
from mechanim_physics import Trajectory
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray
from mechanim_physics.visuals.shapes import BodyShape

_SHARED_VELOCITY_TOLERANCE = 0.05  # relative
_MAX_BODY_COUNT = 8  # of a figure in which groups are searched for
_CONSTANT_SPEED_TOLERANCE = 1e-3  # relative


def find_carried_frames(
    variant: SolvedVariant, vector: VectorOverlay, samples: Trajectory, shown_vectors: Sequence[VectorOverlay]
) -> Mask:
    """Return whether the velocity `vector` is that of a heavier, touching body in `shown_vectors`.

    Only an interval that lasts to the end of `samples` counts, as after a perfectly inelastic collision.
    """
    is_carried = np.zeros(len(samples.times), bool)
    index = vector.body_index
    for other in shown_vectors if vector.kind == "velocity" and not samples.is_spatial else ():
        carrier = other.body_index
        if other.kind == "velocity" and (samples.bodies[carrier].mass, index) > (
            samples.bodies[index].mass,
            carrier,
        ):
            distances = np.linalg.norm(samples.positions[:, index] - samples.positions[:, carrier], axis=1)
            values, carrier_values = vector.compute_values(samples), other.compute_values(samples)
            is_shared = (
                distances < 1.1 * sum(compute_bounding_radius(variant, body) for body in (index, carrier))
            ) & (
                np.abs(values - carrier_values) <= _SHARED_VELOCITY_TOLERANCE * np.abs(carrier_values) + 1e-9
            )
            is_shared &= np.abs(distances - distances[-1]) <= 1e-3 * distances[-1] + 1e-9
            is_carried |= np.logical_and.accumulate(is_shared[::-1])[::-1]
    return np.asarray(is_carried & (is_carried.sum() > 2))


def compute_bounding_radius(variant: SolvedVariant, index: int) -> float:
    shape = variant.appearances[index].shape
    return shape.corner_radius + float(np.hypot(*shape.vertices.T).max())


@dataclass(frozen=True, eq=False)
class BodyGroup:
    """The body of `vector`, and the lighter bodies that share its arrow from some time on."""

    variant: SolvedVariant
    vector: VectorOverlay
    samples: Trajectory
    join_times: dict[int, float]  # s, by the index of each other body

    @classmethod
    def from_vector(cls, variant: SolvedVariant, vector: VectorOverlay, samples: Trajectory) -> Self:
        """If the file sets `show.vectors`, each body keeps its own arrow, and the group has one body."""
        join_times = {}
        is_separate = variant.view_model.show.is_field_set("vectors") or len(samples.bodies) > _MAX_BODY_COUNT
        for index, body in enumerate(() if is_separate or vector.kind != "velocity" else samples.bodies):
            is_carried = find_carried_frames(variant, replace(vector, body_index=index), samples, [vector])
            if is_carried.any() and not body.is_auxiliary:
                join_times[index] = float(samples.times[is_carried][0])
        return cls(variant, vector, samples, join_times)

    @cached_property
    def _shapes(self) -> dict[int, BodyShape]:
        return {
            index: compute_drawn_shape(self.variant.appearances[index], self.samples, index)
            for index in (self.vector.body_index, *self.join_times)
        }

    @property
    def is_joined(self) -> Mask:
        """Whether all bodies of a group of several move as one, at each of `samples`."""
        return self.samples.times >= max(self.join_times.values(), default=math.inf)

    def compute_support_distances(self, state: Trajectory, directions: PlanarArray | complex) -> Array:
        """Return how far the group extends in m along `directions`, from the center of its main body."""

        def compute_body_support(index: int) -> Array:
            local_directions = directions * np.exp(-1j * state.angles[:, index])
            return compute_support_distances(self._shapes[index], local_directions)

        distances = compute_body_support(self.vector.body_index)
        for index, time in self.join_times.items():
            offsets = project_to_plane(state.positions[:, index] - state.positions[:, self.vector.body_index])
            other_distances = (offsets * np.conjugate(directions)).real + compute_body_support(index)
            distances = np.maximum(distances, other_distances * (state.times >= time))
        return distances

    def find_common_symbol(self) -> Caption | None:
        """Return the symbol of the velocity after the bodies join, or None if it is that of `vector`."""
        variant, is_joined = self.variant, self.is_joined
        bodies = self.samples.bodies
        symbols = {
            variant.notation.get_body_symbol(bodies[index].name, "velocity").caption.text
            for index in (self.vector.body_index, *self.join_times)
        }
        if len(symbols) == 1 or variant.frame_weights is not None or variant.is_overlaid:
            return None
        symbol = variant.format_label("velocity_symbol")
        speeds = np.abs(self.vector.compute_values(self.samples)[is_joined])
        if np.ptp(speeds) <= _CONSTANT_SPEED_TOLERANCE * speeds.max() and not is_joined.all():
            collision, index = find_collision(variant), self.vector.body_index
            if collision and collision.is_joined and index in collision.body_indices:
                return get_final_symbol(variant, collision, index)
            return add_subscript(symbol, "f")
        return get_varying_symbol(variant)
