"""Perspective view and side view of the gyroscope and its stand."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from mechanim_physics.systems.gyroscope.parameters import GyroscopeParameters
from mechanim_physics.trajectory.array_types import UP_VECTOR, Array, compute_radial_vectors
from mechanim_physics.trajectory.trajectory import Signal, Trajectory
from mechanim_physics.visuals.annotation_anchors import LabelAnchor
from mechanim_physics.visuals.perspective import (
    ProjectedPolyline,
    build_perspective_model,
    build_section_view,
    make_cone_outline,
    project_circle,
    project_points,
)
from mechanim_physics.visuals.shapes import Box, Disc
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

# The elevated view, turned about the vertical so that the wheel does not start edge-on.
_CAMERA_YAW = math.radians(35)
GYROSCOPE_PROJECTION = project_points(
    [
        (math.cos(_CAMERA_YAW), 0, math.sin(_CAMERA_YAW)),
        (0, 1, 0),
        (-math.sin(_CAMERA_YAW), 0, math.cos(_CAMERA_YAW)),
    ]
)
_MIN_RADIUS_FRACTION = 0.2  # drawn radius ÷ arm


def _compute_axle_heading(trajectory: Trajectory) -> Array:
    x, _, z = trajectory.positions[:, 0].T
    return compute_radial_vectors(np.arctan2(-z, x))


def enlarge_wheel(parameters: GyroscopeParameters) -> GyroscopeParameters:
    """Return the drawn `parameters`, whose wheel is large enough to see."""
    return parameters.model_copy(
        update={"radius": max(parameters.radius, _MIN_RADIUS_FRACTION * parameters.arm)}
    )


def compute_axle_frames(trajectory: Trajectory) -> Array:
    """Return right-handed axes (time, axis, xyz): horizontal, inclined, and outward along the axle."""
    centers = trajectory.positions[:, 0]
    axle = centers / np.linalg.norm(centers, axis=1, keepdims=True)
    horizontal_axis = np.cross(UP_VECTOR, _compute_axle_heading(trajectory))
    return np.stack([horizontal_axis, np.cross(axle, horizontal_axis), axle], axis=1)


def compute_stand_height(parameters: GyroscopeParameters, trajectory: Trajectory) -> float:
    """Return the drawn height of the pivot in m, at which the wheel clears the base."""
    rim_heights = trajectory.positions[:, 0, 1] - 1.15 * parameters.radius * np.abs(
        compute_axle_frames(trajectory)[:, 1, 1]
    )
    return max(-float(rim_heights.min()), 0) + 0.45 * max(parameters.arm, parameters.radius)


def build_visuals(
    parameters: GyroscopeParameters,
    vector_samplers: Mapping[Signal, Callable[[Array], Array]],
    trajectory: Trajectory,
) -> VisualModel:
    """Return the drawing hints for a perspective view, with the vertical and the circle of the precession."""
    arm, radius = parameters.arm, enlarge_wheel(parameters).radius
    tilt = math.radians(parameters.tilt)
    circle = project_circle(arm * math.sin(tilt), arm * math.cos(tilt))
    decorations = (
        ProjectedPolyline("veil", make_cone_outline(0j, circle)),
        ProjectedPolyline("level", project_points(np.outer((0, 1.1 * max(arm, radius)), UP_VECTOR))),
        ProjectedPolyline(
            "guide",
            lambda times: np.outer(trajectory.at(times).positions[:, 0] @ GYROSCOPE_PROJECTION, (0, 1)),
            "axle",
        ),
    )
    hub = BodyAppearance(Disc(max(arm, radius) / 16), is_hidden=True)
    return replace(
        build_perspective_model(hub, decorations, vector_samplers, GYROSCOPE_PROJECTION),
        annotation_anchors=(
            LabelAnchor("arm", 0j, -1j, "axle", symbol="d", is_on_request=True),
            LabelAnchor("radius", 0j, 1j, body=trajectory.bodies[0].name, symbol="R", is_on_request=True),
        ),
        has_enlarged_bodies=radius > parameters.radius,
        section_transform=_build_side_view,
        section_bodies=(BodyAppearance(Box(arm, radius), "top"),),
    )


def _build_side_view(trajectory: Trajectory) -> Trajectory:
    """Return `trajectory` in the vertical plane of the axle, with x outward from the stand."""

    def project_state(state: Trajectory) -> Trajectory:
        section = build_section_view(state, _compute_axle_heading(state))
        forces = replace(
            section.forces, torques=np.cross(section.forces.arms, section.forces.vectors)[..., 2]
        )
        return replace(
            section,
            angles=np.arctan2(section.positions[..., 1], section.positions[..., 0]),
            forces=forces,
        )

    return trajectory.apply_transform(project_state)
