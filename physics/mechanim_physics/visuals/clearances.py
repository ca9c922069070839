"""The gaps between drawn bodies, and between a body and the static surfaces. Points are x + iy, in m."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mechanim_physics.trajectory.array_types import Array, Indices, PlanarArray
from mechanim_physics.visuals.decorations import Outline
from mechanim_physics.visuals.shapes import BodyShape

_CLOSED_STYLES = ("ground", "walls", "solid")
_OPEN_STYLES = ("slab", "rail")


class BodyPoses(NamedTuple):
    """One body's outline at several times."""

    shape: BodyShape
    centers: PlanarArray  # (time,)
    rotations: PlanarArray  # (time,), unit vectors

    def select_times(self, indices: Indices) -> BodyPoses:
        return BodyPoses(self.shape, self.centers[indices], self.rotations[indices])

    def compute_arms(self) -> PlanarArray:
        """Return the vectors from the center to the vertices, shape (time, vertex)."""
        return np.asarray(self.rotations[:, None] * (self.shape.vertices @ (1, 1j)))

    def compute_support(self, directions: PlanarArray) -> Array:
        """Return the outline's reach from the center along the unit vectors `directions`, shape (time, n)."""
        projections = (self.compute_arms()[:, None] * directions.conj()[..., None]).real
        return np.asarray(projections.max(axis=-1) + self.shape.corner_radius)


class Clearance(NamedTuple):
    gaps: Array  # (time,); negative for an overlap
    normals: PlanarArray  # (time,), from the obstacle toward the body


def collect_surface_segments(outlines: Iterable[Outline], max_coordinate: float) -> PlanarArray:
    """Return the ends of the static surfaces' segments, shape (segment, 2). A named medium is no surface."""
    segments = [np.empty((0, 2), complex)]
    for outline in outlines:
        if outline.stroke_style in (*_CLOSED_STYLES, *_OPEN_STYLES) and not (
            outline.is_animated or outline.name
        ):
            path = np.nan_to_num(outline.points, posinf=max_coordinate, neginf=-max_coordinate) @ (1, 1j)
            ends = np.column_stack([path, np.roll(path, -1)])
            segments.append(ends if outline.stroke_style in _CLOSED_STYLES else ends[:-1])
    stacked = np.vstack(segments)
    return np.asarray(stacked[np.abs(stacked[:, 1] - stacked[:, 0]) > 1e-9 * max_coordinate])


def measure_surface_clearance(body: BodyPoses, segments: PlanarArray) -> Clearance:
    """Return the clearance from the nearest of `segments`, of shape (segment, 2) or (time, segment, 2)."""
    gaps, normals = _measure_each_segment(body, segments)
    nearest = np.arange(len(gaps)), gaps.argmin(axis=1)
    return Clearance(gaps[nearest], normals[nearest])


def select_touched_segments(body: BodyPoses, segments: PlanarArray) -> PlanarArray:
    """Return the segment along which `body` moves, as opposed to any it crosses; shape (time, 1, 2)."""
    gaps, normals = _measure_each_segment(body, segments)
    headings = np.exp(1j * np.angle(np.gradient(body.centers)))[:, None]
    costs = np.abs(gaps) + body.shape.corner_radius * np.abs((normals / headings).real)
    return np.asarray(segments[costs.argmin(axis=1), None])


def _measure_each_segment(body: BodyPoses, segments: PlanarArray) -> tuple[Array, PlanarArray]:
    """Return the gap and the normal for each of `segments`, both of shape (time, segment)."""
    starts, edges = segments[..., 0], segments[..., 1] - segments[..., 0]
    offsets = body.centers[:, None] - starts
    offsets -= edges * (offsets / np.where(edges, edges, 1)).real.clip(0, 1)
    normals = np.where(offsets, np.exp(1j * np.angle(offsets)), 1j)
    return np.abs(offsets) - body.compute_support(-normals), normals


def measure_body_clearance(body: BodyPoses, obstacle: BodyPoses) -> Clearance:
    """Return the clearance from the larger `obstacle`. The gap is NaN while the center is inside it."""
    corners = obstacle.centers[:, None] + obstacle.compute_arms()
    ends = np.roll(corners, -1, axis=1)
    gaps, normals = measure_surface_clearance(body, np.stack([corners, ends], axis=-1))
    is_inside = (((body.centers[:, None] - corners) * (ends - corners).conj()).imag > 0).all(axis=1)
    return Clearance(np.where(is_inside, np.nan, gaps - obstacle.shape.corner_radius), normals)
