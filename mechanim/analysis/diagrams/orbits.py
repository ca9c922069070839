"""The orbit of each body about the most massive planet or star."""

import math
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.vectors import project_to_plane
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics import InputError, Trajectory
from mechanim_physics.trajectory.array_types import PlanarArray

_DEFAULT_SECTOR_COUNT = 12
_MAX_SECTOR_COUNT = 120


class Orbit(NamedTuple):
    body_index: int
    planet_index: int
    is_mutual: bool  # whether both orbit their common center of mass

    def compute_center(self, trajectory: Trajectory) -> PlanarArray:
        """Return the occupied focus at each time, as x + iy in m."""
        pair = [self.planet_index, self.body_index]
        weights = trajectory.masses[pair] * (1, self.is_mutual)
        return project_to_plane(weights @ trajectory.positions[:, pair] / weights.sum())

    def compute_empty_focus(self, trajectory: Trajectory) -> PlanarArray:
        """Return the empty focus of the osculating ellipse at each time, or the center for an open orbit."""
        center = self.compute_center(trajectory)
        pair = [self.planet_index, self.body_index]
        weights = trajectory.masses[pair] * (1, self.is_mutual)
        offset = project_to_plane(trajectory.positions[:, self.body_index]) - center
        velocity = project_to_plane(
            trajectory.velocities[:, self.body_index]
            - weights @ trajectory.velocities[:, pair] / weights.sum()
        )
        force_mask = (trajectory.forces.bodies == self.body_index) & (
            trajectory.forces.sources == trajectory.bodies[self.planet_index].name
        )
        gravity_force = project_to_plane(
            trajectory.forces.vectors[:, force_mask & (trajectory.forces.kinds == "gravity")].sum(axis=1)
        )
        gravitational_parameter = (
            np.abs(gravity_force) / trajectory.instantaneous_masses[:, self.body_index] * np.abs(offset) ** 2
        )
        eccentricity = -1j * velocity * (
            offset.conjugate() * velocity
        ).imag / gravitational_parameter - offset / np.abs(offset)
        inverse_semi_major_axis = 2 / np.abs(offset) - np.abs(velocity) ** 2 / gravitational_parameter  # 1/m
        return np.asarray(
            center
            - 2
            * eccentricity
            / np.where(inverse_semi_major_axis > 1e-9 / np.abs(offset), inverse_semi_major_axis, np.inf)
        )


def find_orbits(variant: SolvedVariant, key: str) -> list[Orbit]:
    """Return the orbit of every body but the central one. Errors name `show.<key>`."""
    trajectory = variant.lab_trajectory
    planets = [index for index, body in enumerate(trajectory.bodies) if body.is_gravity_source]
    if not planets:
        raise InputError.at(f"show.{key}", "nothing here orbits a planet. Remove this.")
    planet = max(planets, key=lambda index: trajectory.masses[index])
    is_mutual = bool(trajectory.velocities[:, planet].any())
    return [Orbit(body, planet, is_mutual) for body in range(len(trajectory.bodies)) if body != planet]


def compute_sweep_interval(variant: SolvedVariant) -> float:
    """Return the duration in s of each sector of `show.equal_areas`."""
    interval = variant.clip.show.equal_areas
    duration = variant.lab_trajectory.duration
    if interval == math.inf:
        return max(
            (variant.lab_trajectory.results.get("period") or duration) / _DEFAULT_SECTOR_COUNT,
            duration / _MAX_SECTOR_COUNT,
        )
    if 0 < interval < duration / _MAX_SECTOR_COUNT:
        raise InputError.at(
            "show.equal_areas",
            f"that is over {_MAX_SECTOR_COUNT} areas. Give at least {duration / _MAX_SECTOR_COUNT:.2g} s.",
        )
    return interval
