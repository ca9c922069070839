"""The direction in which a sprite's nose points during a run."""

import numpy as np

from mechanim_physics.multibody.tolerances import COINCIDENCE_TOLERANCE
from mechanim_physics.schema.body_styles import get_look
from mechanim_physics.schema.look_catalog import Heading
from mechanim_physics.systems.mechanism.compiler.body_spec import BodySpec
from mechanim_physics.systems.mechanism.compiler.body_visual import HeadingTable
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.trajectory import Trajectory

_VERTICAL_TOLERANCE = 1e-3  # rad


def compute_top_view_headings(body: BodySpec, trajectory: Trajectory) -> HeadingTable | None:
    """Return the headings of a vehicle along its velocity. On a straight line it reverses without turning."""
    headings = _tabulate_directions(trajectory.times, trajectory.velocities[:, body.index])
    if headings and np.abs(np.sin(headings.angles - headings.angles[0])).max() < _VERTICAL_TOLERANCE:
        return HeadingTable(headings.times[:1], headings.angles[:1])
    return headings


def compute_flight_headings(body: BodySpec, trajectory: Trajectory) -> HeadingTable | None:
    """Return the headings of a body that is seen from the side, or None if it stays level."""
    heading = get_look(body.visual.sprite).heading
    forces = trajectory.forces
    is_thrust = forces.get_name_mask("thrust") & (forces.bodies == body.index)
    if heading is Heading.AXIAL and is_thrust.any():
        return _tabulate_directions(trajectory.times, forces.vectors[:, is_thrust].sum(axis=1))
    if heading not in (Heading.ALIGNED, Heading.AXIAL) or body.surface_name:
        return None
    # The sprite keeps the heading with which it lands or strikes.
    impact_times = trajectory.impulses.times[trajectory.impulses.bodies == body.index]
    is_in_flight = trajectory.times < impact_times[impact_times > 0].min(initial=np.inf)
    velocities = trajectory.velocities[is_in_flight, body.index]
    headings = _tabulate_directions(trajectory.times[is_in_flight], velocities)
    if headings is None:
        return None
    if is_vertical(headings.angles):
        if heading is Heading.AXIAL:
            return HeadingTable(np.zeros(1), np.full(1, np.pi / 2))
        return headings if body.visual.is_aligned_to_launch else None
    # A body that flies to the left is mirrored, so that it is not upside down.
    is_mirrored = heading is Heading.ALIGNED and np.cos(headings.angles[0]) < -_VERTICAL_TOLERANCE
    return headings._replace(angles=headings.angles - np.pi * is_mirrored * np.sign(headings.angles[0]))


def is_vertical(angles: Array) -> bool:
    return bool(np.abs(np.cos(angles)).max() < _VERTICAL_TOLERANCE)


def _tabulate_directions(times: Array, vectors_xyz: Array) -> HeadingTable | None:
    """Return the directions of the nonzero rows of `vectors_xyz`, or None if all are."""
    vectors = vectors_xyz @ (1, 1j, 0)
    is_nonzero = np.abs(vectors) > COINCIDENCE_TOLERANCE * np.abs(vectors).max(initial=0)
    return (
        HeadingTable(times[is_nonzero], np.unwrap(np.angle(vectors[is_nonzero])))
        if is_nonzero.any()
        else None
    )
