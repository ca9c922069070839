"""What a person touches in each frame: a support, ropes and other bodies."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mechanim.graphics.core.viewport import Viewport
from mechanim.graphics.sprites.person.skeleton import normalize_vectors
from mechanim_physics.trajectory.array_types import Array, Mask, PlanarArray
from mechanim_physics.visuals.decorations import Outline

_RELATIVE_TOLERANCE = 1e-6
_MAX_ROPE_END_DISTANCE = 0.75  # from the center, in body heights
_SUPPORT_KINDS = ("normal", "joint", "contact", "support")


class RopeEnd(NamedTuple):
    """The end of a rope at a person, in each frame. Lengths are in body heights, in the body's frame."""

    points: PlanarArray
    directions: PlanarArray  # unit vectors away from the person
    lengths: Array  # of the whole rope
    is_taut: Mask
    is_attached: Mask  # false once the rope is cut


@dataclass(frozen=True)
class Surroundings:
    """The contacts of the body at `index`, whose drawn height is `height` (m)."""

    viewport: Viewport
    index: int
    height: float
    outlines: Sequence[Outline]  # of the decorations, over all frames

    @cached_property
    def rotations(self) -> PlanarArray:
        """The unit complex numbers that turn the body's frame into the world's."""
        return np.exp(1j * self.viewport.frames.angles[:, self.index])

    def get_centers(self, index: int) -> PlanarArray:
        return np.asarray(self.viewport.frames.positions[:, index] @ (1, 1j, 0))

    def to_local(self, points: Any) -> PlanarArray:
        """Transform `points` (x + iy in m) to the body's frame, in body heights."""
        return np.asarray((points - self.get_centers(self.index)) / self.rotations / self.height)

    def sum_forces(self, *kinds: str, source: str | None = None) -> PlanarArray:
        """Return the sum in N of the forces of `kinds` on the person, in the body's frame."""
        forces = self.viewport.frames.forces
        columns = (forces.bodies == self.index) & np.isin(forces.kinds, kinds)
        if source is not None:
            columns &= forces.sources == source
        return np.asarray(forces.vectors[:, columns].sum(axis=1) @ (1, 1j, 0) / self.rotations)

    def has_force(self, *kinds: str) -> bool:
        """Return whether a force of one of `kinds` can act on the person, even if it is zero."""
        forces = self.viewport.frames.forces
        return bool(np.isin(forces.kinds[forces.bodies == self.index], kinds).any())

    @cached_property
    def _contact_forces(self) -> dict[int, PlanarArray]:
        """The force from each other body that exerts one, by index."""
        frames = self.viewport.frames
        sources = set(frames.forces.sources[frames.forces.bodies == self.index])
        return {
            index: self.sum_forces(*_SUPPORT_KINDS, source=body.name)
            for index, body in enumerate(frames.bodies)
            if body.name in sources and index != self.index
        }

    @cached_property
    def support_index(self) -> int | None:
        """The body that carries the person for the most frames, if any."""
        weight = self.viewport.frames.masses[self.index] * self.viewport.frames.gravity
        counts = {
            index: int(((force * self.rotations).imag > 0.2 * weight).sum())
            for index, force in self._contact_forces.items()
            if self.to_local(self.get_centers(index)).imag.min() < -0.5 or not self.is_beside(index)
        }
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None

    def is_beside(self, index: int) -> bool:
        """Return whether the body at `index` is never over or under the person's center."""
        shape = self.viewport.appearances[index].shape
        half_width = float(np.abs(shape.vertices[:, 0]).max()) + shape.corner_radius
        offsets = self.to_local(self.get_centers(index)).real * self.height
        return not shape.is_slender and bool((np.abs(offsets) > half_width).all())

    @cached_property
    def neighbor_indices(self) -> list[int]:
        """The other bodies that exert a force on the person, or exchange an impulse with it."""
        impulses = self.viewport.trajectory.impulses
        sources = impulses.sources[impulses.bodies == self.index]
        partners = impulses.bodies[np.isin(impulses.sources, sources) & (impulses.kinds == "contact")]
        return sorted({*self._contact_forces, *partners.tolist()} - {self.index})

    @cached_property
    def throw_direction(self) -> float:
        """The sign of x along which the person throws a lighter body or pushes a person away, or 0."""
        trajectory, appearances = self.viewport.trajectory, self.viewport.appearances
        for event in trajectory.events:
            members = [index for index, body in enumerate(trajectory.bodies) if body.name in event.bodies]
            if event.name == "burst" and self.index in members and len(members) == 2:
                other = sum(members) - self.index
                is_lighter = trajectory.bodies[other].mass < trajectory.bodies[self.index].mass
                if is_lighter or appearances[other].sprite == appearances[self.index].sprite:
                    speeds = trajectory.at(np.array([event.time])).velocities[0, :, 0]
                    return float(np.sign(speeds[other] - speeds[self.index]))
        return 0.0

    @cached_property
    def is_supported(self) -> Mask:
        """Whether the person is on a surface or a body. A level motion counts as on the ground."""
        velocities = self.viewport.frames.velocities[:, self.index]
        is_level = np.abs(velocities[:, 1]).max() <= _RELATIVE_TOLERANCE * np.abs(velocities).max()
        return np.asarray((self.sum_forces(*_SUPPORT_KINDS) != 0) | (is_level and not self.rope_ends))

    @cached_property
    def velocities(self) -> PlanarArray:
        """The velocities in m/s relative to the support, in the body's frame."""
        frames = self.viewport.frames
        velocities = frames.velocities[:, self.index] @ (1, 1j, 0)
        scale = np.abs(velocities).max()
        if self.support_index is not None:
            velocities = velocities - frames.velocities[:, self.support_index] @ (1, 1j, 0)
            velocities *= not self.has_force("joint")
        return np.where(np.abs(velocities) > _RELATIVE_TOLERANCE * scale, velocities / self.rotations, 0)

    def integrate_speeds(self, speeds: Array) -> Array:
        """Return the distance in body heights that `speeds` (m/s) cover up to each frame."""
        steps = np.diff(self.viewport.frames.times) * (speeds[1:] + speeds[:-1]) / 2
        return np.asarray(np.append(0, np.cumsum(steps)) / self.height)

    @cached_property
    def rope_ends(self) -> list[RopeEnd]:
        frames = self.viewport.frames
        is_own = (frames.forces.bodies == self.index) & np.isin(frames.forces.kinds, ("tension", "spring"))
        names = set(frames.forces.sources[is_own])
        ends = []
        for outline in self.outlines:
            if outline.name not in names or outline.stroke_style != "cord" or not outline.is_animated:
                continue
            path = self.to_local((outline.points @ (1, 1j)).T)
            lengths = np.abs(np.diff(path, axis=0)).sum(axis=0)
            is_attached = lengths > _RELATIVE_TOLERANCE
            is_taut = self.sum_forces("tension", "spring", source=outline.name) != 0
            for end, neighbor in ((path[0], path[1]), (path[-1], path[-2])):
                if is_attached.any() and np.abs(end[is_attached]).max() < _MAX_ROPE_END_DISTANCE:
                    ends.append(
                        RopeEnd(end, normalize_vectors(neighbor - end), lengths, is_taut, is_attached)
                    )
        return ends


def hold_nonzero_values(values: NDArray[Any]) -> NDArray[Any]:
    """Return `values` with each zero replaced by the previous nonzero value, or else the next, or else 1."""
    indices = np.flatnonzero(values)
    if not len(indices):
        return np.ones(len(values))
    return np.asarray(values[np.maximum.accumulate(np.where(values, np.arange(len(values)), indices[0]))])
