"""Potential energy as a function of one coordinate."""

from typing import NamedTuple

import numpy as np

from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import ArrayTrack, sample_trajectory
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import InputError, Trajectory, measures
from mechanim_physics.trajectory.array_types import Array


class PotentialWell(NamedTuple):
    """The data of a potential energy diagram: the curve, and the tracks of the body on it."""

    body_index: int
    coordinate_name: str
    coordinates: Array  # m, ascending
    curve_energies: Array
    is_effective: bool  # whether the curve includes the centrifugal term L²/(2μr²)
    body_coordinates: ArrayTrack
    potentials: ArrayTrack
    energies: ArrayTrack


def build_potential_well(variant: SolvedVariant, timeline: Timeline) -> PotentialWell:
    """Return the diagram from the solver's potential curve, or else from the range that the motion covers."""
    trajectory = variant.lab_trajectory
    solver_curve = variant.visuals.potential_curve
    moving_indices = [
        index
        for index, body in enumerate(trajectory.bodies)
        if body.mass and np.ptp(trajectory.positions[:, index], axis=0).any()
    ]
    body = solver_curve.body_index if solver_curve else (moving_indices or [0])[-1]
    other = (
        solver_curve.reference_body_index
        if solver_curve
        else moving_indices[0]
        if len(moving_indices) == 2
        else None
    )
    coordinate = (
        "separation" if other is not None else "x" if np.ptp(trajectory.positions[:, body, 0]) else "height"
    )

    def compute_coordinates(state: Trajectory) -> Array:
        positions = state.positions[:, body]
        return np.asarray(
            positions[:, int(coordinate == "height")]
            if other is None
            else np.linalg.norm(positions - state.positions[:, other], axis=1)
        )

    def compute_potential(state: Trajectory) -> Array:
        return measures.potential_energy(state) + state.stored_energy

    order = np.argsort(compute_coordinates(trajectory))
    coordinates, curve = (
        (solver_curve.positions, solver_curve.energies)
        if solver_curve
        else (compute_coordinates(trajectory)[order], compute_potential(trajectory)[order])
    )
    errors = np.interp(compute_coordinates(trajectory), coordinates, curve) - compute_potential(trajectory)
    is_multivalued = not solver_curve and np.abs(np.diff(curve)).sum() > 12 * np.ptp(curve)
    if (
        not np.ptp(curve)
        or not np.ptp(coordinates)
        or is_multivalued
        or np.abs(errors).max() > 0.02 * np.ptp(curve)
        or len(moving_indices) > 2 + bool(solver_curve)
    ):
        raise InputError.at(
            "show.potential_diagram",
            "the potential energy here does not follow from one place alone. Use a graph or bars.",
        )
    states = sample_trajectory(timeline, trajectory)
    energies = states.map(measures.mechanical_energy)
    centrifugal_coefficient = 0.0
    if other is not None:
        masses = trajectory.masses[[body, other]]
        is_free = bool(np.ptp(trajectory.positions[:, other], axis=0).any())
        reduced_mass = masses.prod() / masses.sum() if is_free else masses[0]

        def compute_relative_energy(state: Trajectory) -> Array:
            velocities = state.velocities[:, body] - state.velocities[:, other]
            return np.asarray(compute_potential(state) + reduced_mass * (velocities**2).sum(axis=1) / 2)

        energies = states.map(compute_relative_energy)
        frames = states.frames
        offsets, relative_velocities = (
            vectors[:, body] - vectors[:, other] for vectors in (frames.positions, frames.velocities)
        )
        centrifugal_coefficient = (
            reduced_mass * float(np.cross(offsets[-1], relative_velocities[-1])[2]) ** 2 / 2
        )
        curve = curve + centrifugal_coefficient / coordinates**2
    is_effective = bool(centrifugal_coefficient > 1e-9 * np.ptp(curve) * coordinates.max() ** 2)
    body_coordinates = states.map(compute_coordinates)
    return PotentialWell(
        body,
        coordinate,
        coordinates,
        curve,
        is_effective,
        body_coordinates,
        body_coordinates.map(lambda values: np.asarray(np.interp(values, coordinates, curve))),
        energies,
    )
