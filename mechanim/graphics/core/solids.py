"""Flat-shaded solids in a parallel projection, with back-face culling."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mechanim.analysis.tracks import ArrayTrack
from mechanim.graphics.scene_graph.geometry import append_zero_z, make_polygon, to_xy
from mechanim.graphics.scene_graph.nodes import DynamicPathNode, PathNode, SceneNode
from mechanim.graphics.scene_graph.shapes import make_fill_style
from mechanim_physics.trajectory.array_types import Array, PlanarArray

_BEZIER_FRACTIONS = np.linspace(0, 1, 4)[:, None]


class FaceSet(NamedTuple):
    """Planar faces of one color, in a solid's own right-handed coordinates."""

    points: Array  # (point, xyz), the Bézier control points of the faces' edges
    normals: Array  # (point, xyz), the outward normal of each point's face
    color: str
    opacity: float

    @classmethod
    def from_faces(cls, faces: Iterable[Array], color: str, opacity: float = 1.0) -> FaceSet:
        """`faces` have the shape (vertex, xyz), and are counterclockwise as seen from outside."""
        points, normals = [], []
        for starts in faces:
            ends = np.concatenate([starts[1:], starts[:1]])
            points.append((starts[:, None] + (ends - starts)[:, None] * _BEZIER_FRACTIONS).reshape(-1, 3))
            moments = starts.T @ ends  # Newell's method
            normals.append(np.broadcast_to((moments - moments.T)[(1, 2, 0), (2, 0, 1)], points[-1].shape))
        return cls(np.vstack(points), np.vstack(normals), color, opacity)

    def project_faces(self, basis: PlanarArray) -> Array:
        """Return the path of the front faces. `basis` has the images of the origin, x, y and z."""
        axes = basis[1:]
        products = np.outer(axes.real, axes.imag)
        view_direction = (products - products.T)[(1, 2, 0), (2, 0, 1)]
        return append_zero_z(to_xy(self.points[self.normals @ view_direction > 0] @ axes + basis[0]))


def draw_solid(face_sets: Iterable[FaceSet], basis: ArrayTrack | PlanarArray) -> list[SceneNode]:
    """Return a node for each of `face_sets`, which are in drawing order. See `FaceSet.project_faces`."""

    def draw_face_set(face_set: FaceSet) -> SceneNode:
        style = make_fill_style(face_set.color, face_set.opacity)
        if isinstance(basis, np.ndarray):
            return PathNode(face_set.project_faces(basis), style)
        return DynamicPathNode(style, lambda instant: face_set.project_faces(basis.get_value(instant)))

    return list(map(draw_face_set, face_sets))


def make_circle_profile(radius: float, center: complex = 0j, vertex_count: int = 48) -> PlanarArray:
    return np.asarray(center + radius * np.exp(1j * np.linspace(0, math.tau, vertex_count, endpoint=False)))


def lift_profile(profile: ArrayLike, z: float) -> Array:
    """Return the points (x + iy) of `profile` in the plane at `z`, shape (vertex, xyz)."""
    points = to_xy(profile)
    return np.column_stack([points, np.full(len(points), z)])


def make_caps(profile: ArrayLike, low_z: float, high_z: float) -> list[Array]:
    """Return the two end faces of the prism of the counterclockwise `profile`."""
    return [lift_profile(profile, low_z)[::-1], lift_profile(profile, high_z)]


def connect_rings(low: Array, high: Array) -> list[Array]:
    """Return the quadrilaterals between two rings (vertex, xyz) that run counterclockwise from above."""
    return list(np.stack([low, np.roll(low, -1, axis=0), np.roll(high, -1, axis=0), high], axis=1))


def make_sides(profile: ArrayLike, low_z: float, high_z: float) -> list[Array]:
    """Return the side face of each edge of the prism of the counterclockwise `profile`."""
    return connect_rings(lift_profile(profile, low_z), lift_profile(profile, high_z))


def make_planar_polygon(points: ArrayLike) -> Array:
    """Return the closed path through `points` (x + iy)."""
    return make_polygon(to_xy(points))
