"""Projections of three-dimensional motion, with y vertical: an elevated view and a section view."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.trajectory.array_types import (
    UP_VECTOR,
    Array,
    PlanarArray,
    compute_radial_vectors,
    to_xyz,
)
from mechanim_physics.trajectory.trajectory import Signal, Trajectory
from mechanim_physics.visuals.decorations import Decoration, Outline, PoseLookup, StrokeStyle
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

# Unit vectors along x, y and z, as x + iy in the image plane. The camera's pitch is 24° or 34°.
ELEVATED_PROJECTION, ROAD_PROJECTION = (
    np.array([1, 1j * math.cos(pitch), -1j * math.sin(pitch)]) for pitch in np.radians([24, 34])
)
OBLIQUE_PROJECTION = np.array([1, 1j, -0.5 - 0.35j])
CIRCLE_ANGLES = np.linspace(0, math.tau, 73)


def project_points(points: ArrayLike) -> PlanarArray:
    """Project `points` of shape (..., xyz) to x + iy in the elevated view. The camera is toward +z."""
    return np.asarray(np.asarray(points) @ ELEVATED_PROJECTION)


def project_circle(
    radius: float, height: float = 0.0, axes: PlanarArray = ELEVATED_PROJECTION
) -> PlanarArray:
    """Project a horizontal circle about the y axis to x + iy, by the images `axes` of the unit vectors."""
    return np.asarray((radius * compute_radial_vectors(CIRCLE_ANGLES) + height * UP_VECTOR) @ axes)


def make_cone_outline(apex: complex, rim: PlanarArray) -> PlanarArray:
    """Return the silhouette of the cone from `apex` to the projected circle `rim`."""
    points = np.append(rim, apex)
    directions = np.exp(-1j * np.linspace(0, math.tau, 360))
    indices = (points[:, None] * directions).real.argmax(axis=0)
    return np.asarray(points[indices[indices != np.roll(indices, 1)]])


@dataclass(frozen=True, eq=False)
class ProjectedPolyline(Decoration):
    """A polyline in the image plane. `points` is a constant array or a function of the times."""

    stroke_style: StrokeStyle
    points: PlanarArray | Callable[[Array], PlanarArray]
    name: str = ""

    def compute_outlines(self, poses: PoseLookup) -> list[Outline]:
        points = self.points(poses.times) if callable(self.points) else self.points
        return [Outline(self.stroke_style, to_xyz(points)[..., :2], self.name)]


def project_trajectory(trajectory: Trajectory, project: Callable[[Array], PlanarArray]) -> Trajectory:
    """Apply `project`, which maps shape (time, n, xyz) to x + iy, to every vector of `trajectory`."""
    forces = trajectory.forces
    return replace(
        trajectory,
        positions=to_xyz(project(trajectory.positions)),
        velocities=to_xyz(project(trajectory.velocities)),
        known_accelerations=to_xyz(project(trajectory.accelerations)),
        forces=replace(forces, vectors=to_xyz(project(forces.vectors)), arms=to_xyz(project(forces.arms))),
        pivot=None,
    )


def build_perspective_model(
    appearance: BodyAppearance,
    decorations: Sequence[Decoration],
    arrows: Mapping[Signal, Callable[[Array], Array]] = {},
    axes: PlanarArray = ELEVATED_PROJECTION,
) -> VisualModel:
    """Return the visual model of one body in perspective. `axes` are the images of the unit vectors.

    `arrows` maps a signal to a function of the times that gives its vector, shape (time, xyz).
    """

    def project_state(state: Trajectory) -> Trajectory:
        arrow_signals: dict[Signal, Any] = {
            signal._replace(name=f"{signal.name} arrow"): compute_vectors(state.times) @ axes
            for signal, compute_vectors in arrows.items()
        }
        projected = project_trajectory(state, lambda vectors: vectors @ axes)
        return replace(projected, signals={**state.signals, **arrow_signals})

    return VisualModel(
        (appearance,),
        tuple(decorations),
        display_transform=lambda trajectory: trajectory.apply_transform(project_state),
        projected_axes=tuple(axes.tolist()),
    )


def build_section_view(trajectory: Trajectory, horizontal_axis: Array) -> Trajectory:
    """Project onto the vertical plane through `horizontal_axis`, shape (time, xyz), which becomes x."""
    return project_trajectory(
        trajectory, lambda vectors: (vectors * horizontal_axis[:, None]).sum(axis=-1) + 1j * vectors[..., 1]
    )
