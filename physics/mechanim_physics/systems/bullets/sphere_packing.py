"""Random packing of a unit sphere with particles.

Rejection sampling jams at too low a density, so the particles start overlapped and are relaxed.
"""

import math

import numpy as np

from mechanim_physics.numerics.jit import compile_kernel
from mechanim_physics.numerics.neighbors import PairArray, compute_separation, find_neighbor_pairs
from mechanim_physics.systems.bullets.contacts import add_pair_force
from mechanim_physics.trajectory.array_types import Array

_RADIUS_INFLATION = 1.004  # applied during relaxation, so that the residual overlaps fall within it
_MAX_ITERATIONS = 1500


def pack_spheres(
    count: int, size_spread: float, packing_fraction: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return the centers and radii of `count` disjoint spheres within the unit sphere, shrunk if they jam."""
    if count == 1:
        return np.zeros((1, 3)), np.ones(1)
    radii = rng.permutation(np.linspace(1 - size_spread, 1 + size_spread, 2 * count + 1)[1::2])
    radii *= np.cbrt(packing_fraction / np.sum(radii**3))
    directions = rng.normal(size=(count, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    centers = directions * ((1 - radii) * np.cbrt(rng.random(count)))[:, None]
    while not _relax_overlaps(centers, radii * _RADIUS_INFLATION):
        radii *= 0.995 if count > 30 else 0.98
    order = np.lexsort(np.floor(centers.T / (4 * radii.mean())))  # for cache locality
    return centers[order], radii[order]


def _relax_overlaps(centers: Array, radii: Array) -> bool:
    """Minimize the squared overlaps by gradient descent with momentum. Return True on convergence."""
    displacements = np.zeros_like(centers)
    skin = float(radii.mean()) / 2
    displacement_bound = 1.0
    pairs = np.empty((8 * len(radii), 2), np.uint32)
    pair_count = 0
    for _ in range(_MAX_ITERATIONS):
        if 2 * displacement_bound > skin:
            pairs, pair_count = find_neighbor_pairs(centers, radii, skin, pairs)
            displacement_bound = 0.0
        if (
            max_displacement := _apply_relaxation_step(centers, radii, pairs[:pair_count], displacements)
        ) < 0:
            return True
        displacement_bound += max_displacement
    return False


@compile_kernel(fastmath=True, error_model="numpy")
def _apply_relaxation_step(centers: Array, radii: Array, pairs: PairArray, displacements: Array) -> float:
    """Apply one descent step to `centers`. Return the largest displacement, or −1 if already converged."""
    max_relative_overlap = 0.0
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        dx, dy, dz = compute_separation(centers, first, second)
        contact_distance = radii[first] + radii[second]
        distance_squared = dx * dx + dy * dy + dz * dz
        if distance_squared < contact_distance * contact_distance:
            distance = math.sqrt(distance_squared)
            max_relative_overlap = max(max_relative_overlap, 1 - distance / contact_distance)
            add_pair_force(displacements, first, second, 0.2 * (contact_distance / distance - 1), dx, dy, dz)
    for particle in range(len(radii)):
        x, y, z = centers[particle, 0], centers[particle, 1], centers[particle, 2]
        distance = math.sqrt(x * x + y * y + z * z)
        excess = distance + radii[particle] - 1
        if excess > 0:
            max_relative_overlap = max(max_relative_overlap, excess / radii[particle])
            for axis in range(3):
                displacements[particle, axis] -= 0.4 * excess / distance * centers[particle, axis]
    if max_relative_overlap < 1 - 1 / _RADIUS_INFLATION:
        return -1.0
    max_distance_squared = 0.0
    for particle in range(len(radii)):
        distance_squared = 0.0
        for axis in range(3):
            distance_squared += displacements[particle, axis] * displacements[particle, axis]
            centers[particle, axis] += displacements[particle, axis]
            displacements[particle, axis] *= 0.9
        max_distance_squared = max(max_distance_squared, distance_squared)
    return math.sqrt(max_distance_squared)
