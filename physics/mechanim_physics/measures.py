"""Pure functions of a Trajectory, in SI units. The first axis of each result is time."""

import numpy as np
from numpy.typing import ArrayLike

from mechanim_physics.trajectory.array_types import Array, to_xyz
from mechanim_physics.trajectory.trajectory import Trajectory
from mechanim_physics.trajectory.varying_inertia import compute_inertias


def compute_point_positions(trajectory: Trajectory, body: int, local_offset: ArrayLike = (0.0, 0.0)) -> Array:
    """Return the positions of a point fixed to the body with index `body`, shape (time, xyz).

    `local_offset` is the point's (x, y) relative to the body's center at angle 0.
    """
    x, y = np.asarray(local_offset)
    return trajectory.positions[:, body] + to_xyz(complex(x, y) * np.exp(1j * trajectory.angles[:, body]))


def compute_total_mass(trajectory: Trajectory) -> Array:
    return _compute_mass_weighted_sum(trajectory, np.ones((*trajectory.spins.shape, 1)))[:, 0]


def compute_mass_weighted_mean(trajectory: Trajectory, vectors: Array) -> Array:
    """Average `vectors`, shape (time, body, n), over the bodies, weighted by mass if there is any."""
    if len(trajectory.bodies) == 1 or not trajectory.masses.any():  # a wheel may have inertia but no mass
        return np.asarray(vectors.mean(axis=1))
    return _compute_mass_weighted_sum(trajectory, vectors) / compute_total_mass(trajectory)[:, None]


def center_of_mass(trajectory: Trajectory) -> Array:
    """Return the position of the center of mass in m, shape (time, xyz)."""
    return compute_mass_weighted_mean(trajectory, trajectory.positions)


def momentum(trajectory: Trajectory) -> Array:
    """Return the total linear momentum in kg m/s, shape (time, xyz)."""
    return _compute_mass_weighted_sum(trajectory, trajectory.velocities)


def compute_orbital_momentum(trajectory: Trajectory, about: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """Return the z component of Σ r × m v about `about`, shape (xyz,) or (time, xyz)."""
    arms = trajectory.positions - np.asarray(about, dtype=float).reshape(-1, 1, 3)
    return _compute_mass_weighted_sum(trajectory, np.cross(arms, trajectory.velocities))[:, 2]


def compute_spin_momentum(trajectory: Trajectory) -> Array:
    return np.asarray(np.vecdot(trajectory.spins, compute_inertias(trajectory)))


def angular_momentum(trajectory: Trajectory, about: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """Return the z component of orbital plus spin angular momentum about `about`, shape (time,)."""
    return compute_orbital_momentum(trajectory, about) + compute_spin_momentum(trajectory)


def compute_moment_of_inertia(trajectory: Trajectory, about: ArrayLike = (0.0, 0.0, 0.0)) -> Array:
    """Return the moment of inertia about the z axis through `about`, shape (xyz,) or (time, xyz)."""
    arms = (trajectory.positions - np.asarray(about, dtype=float).reshape(-1, 1, 3))[..., :2]
    return np.asarray(
        _compute_mass_weighted_sum(trajectory, arms**2).sum(axis=1) + compute_inertias(trajectory).sum(axis=1)
    )


def compute_translation_energy(trajectory: Trajectory) -> Array:
    return np.asarray(_compute_mass_weighted_sum(trajectory, trajectory.velocities**2).sum(axis=1) / 2)


def compute_rotation_energy(trajectory: Trajectory) -> Array:
    if trajectory.rotation_energies is not None:
        return np.asarray(trajectory.rotation_energies.sum(axis=1))
    return np.asarray(np.vecdot(trajectory.spins**2, compute_inertias(trajectory)) / 2)


def kinetic_energy(trajectory: Trajectory) -> Array:
    """Return the translational plus rotational kinetic energy in J, shape (time,)."""
    return compute_translation_energy(trajectory) + compute_rotation_energy(trajectory)


def potential_energy(trajectory: Trajectory) -> Array:
    """Return the potential energy in J of uniform gravity, which is zero at y = 0, and of other fields."""
    field_energy = 0.0 if trajectory.potentials is None else trajectory.potentials.sum(axis=1)
    return (
        trajectory.gravity * _compute_mass_weighted_sum(trajectory, trajectory.positions)[:, 1] + field_energy
    )


def mechanical_energy(trajectory: Trajectory) -> Array:
    """Return the kinetic plus potential plus stored energy in J, shape (time,)."""
    return kinetic_energy(trajectory) + potential_energy(trajectory) + trajectory.stored_energy


def total_energy(trajectory: Trajectory) -> Array:
    """Return the mechanical plus lost minus supplied energy in J, which is constant in every system."""
    return mechanical_energy(trajectory) + trajectory.lost_energy - trajectory.supplied_energy


def _compute_mass_weighted_sum(trajectory: Trajectory, vectors: Array) -> Array:
    """Return the sum over the bodies of mass times `vectors`, shape (time, n)."""
    if trajectory.varying_masses is None:
        return trajectory.masses @ vectors
    return np.asarray((trajectory.varying_masses[:, None] @ vectors)[:, 0])
