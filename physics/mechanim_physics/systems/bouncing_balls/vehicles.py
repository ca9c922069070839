"""Drawing hints for two vehicles that collide in open space, seen from above."""

from dataclasses import replace

import numpy as np

from mechanim_physics.schema.body_styles import VEHICLE_SPRITES, get_top_view_sprite
from mechanim_physics.trajectory.array_types import PlanarArray
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.visuals.shapes import Box
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

_ASPECT_RATIO = 0.44  # a vehicle's width ÷ its length
_CONTACT_FACTOR = 1 + 1e-6  # on the sum of the radii


def fit_vehicles(visuals: VisualModel, trajectory: Trajectory) -> VisualModel:
    """Return `visuals` with two vehicles as boxes that touch where their discs do; other bodies unchanged.

    A vehicle is narrower than its disc, so both are shifted along the line of centers. The shifts are
    weighted by mass, which leaves the center of mass exact.
    """
    impact = trajectory.first("impact")
    is_top_view = trajectory.velocities[..., 1].any() and not trajectory.gravity
    if not (
        impact and is_top_view and [body.sprite in VEHICLE_SPRITES for body in visuals.bodies] == [True] * 2
    ):
        return visuals
    radii = np.array([body.shape.corner_radius for body in visuals.bodies])
    headings = np.angle(trajectory.velocities[0] @ (1, 1j, 0))
    axes = np.outer(np.exp(1j * headings), (1, 1j)).ravel()
    half_sides = np.outer(radii, (1, _ASPECT_RATIO)).ravel()
    reaches = np.abs((axes[:, None] / axes).real) @ half_sides  # of both boxes, along each of `axes`
    impact_separation = _compute_separations(trajectory.at(impact.time))
    weights = trajectory.masses[::-1] / trajectory.masses.sum() * (1, -1)

    def shift_state(state: Trajectory) -> Trajectory:
        separations = _compute_separations(state)
        is_touching = np.abs(separations) <= _CONTACT_FACTOR * radii.sum()
        normals = np.sign(np.where(is_touching, separations, impact_separation))
        # By the separating axis theorem, the distance along each normal at which the boxes touch.
        distances = 1 / (np.abs((normals[:, None] / axes).real) / reaches).max(axis=1)
        shifts = np.outer((radii.sum() - distances) * normals, weights)
        return replace(
            state,
            positions=state.positions + np.stack([shifts.real, shifts.imag, np.zeros(shifts.shape)], axis=-1),
            angles=np.tile(headings, (len(state.times), 1)),
        )

    return replace(
        visuals,
        bodies=tuple(
            BodyAppearance(
                Box(radius, _ASPECT_RATIO * radius), get_top_view_sprite(body.sprite), is_top_view=True
            )
            for body, radius in zip(visuals.bodies, radii.tolist(), strict=True)
        ),
        display_transform=lambda whole: whole.apply_transform(shift_state),
    )


def _compute_separations(state: Trajectory) -> PlanarArray:
    """Return the second body's position relative to the first at each time, in m."""
    return np.asarray((state.positions[:, 1] - state.positions[:, 0]) @ (1, 1j, 0))
