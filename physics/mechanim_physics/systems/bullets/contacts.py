"""Forces between frictionless spheres: repulsive contacts and breakable tensile bonds."""

import math
from typing import Any, NamedTuple

from mechanim_physics.numerics.jit import compile_kernel, register_kernel_helper
from mechanim_physics.numerics.neighbors import IntegerArray, PairArray, compute_separation
from mechanim_physics.trajectory.array_types import Array


class ContactLaw(NamedTuple):
    stiffness: float  # N/m; if 0, derived from `modulus` and each pair's radii
    modulus: float
    restitution: float
    is_hysteretic: bool
    bond_strain: float


class ParticleArrays(NamedTuple):
    positions: Array
    velocities: Array
    radii: Array
    masses: Array


class ForcePartition(NamedTuple):
    """The contacts and bonds that one thread evaluates."""

    pairs: PairArray
    peak_overlaps: Array  # (pair,): maximum overlap if hysteretic, otherwise 1 while separating
    bonds: PairArray
    bond_parameters: Array  # (bond, 2): rest length and stiffness
    intact_bond_count: IntegerArray  # (1,): the intact bonds come first in `bonds`
    forces: Array  # (particle, xyz), from this partition only
    lost_energies: Array  # (2,): cumulative loss in contacts and in broken bonds


@register_kernel_helper()
def compute_pair_stiffness(law: ContactLaw, first_radius: Any, second_radius: Any) -> Any:
    """Return the contact stiffness in N/m, for scalar radii or arrays of radii."""
    return law.stiffness or law.modulus * 2 * first_radius * second_radius / (first_radius + second_radius)


@compile_kernel(nogil=True)
def accumulate_forces(particles: ParticleArrays, law: ContactLaw, partition: ForcePartition) -> float:
    """Add the contact and bond forces to `partition.forces`, and return their stored energy in J."""
    return _accumulate_contact_forces(particles, law, partition) + _accumulate_bond_forces(
        particles.positions, law.bond_strain, partition
    )


@register_kernel_helper(fastmath=True, error_model="numpy")
def _accumulate_contact_forces(
    particles: ParticleArrays, law: ContactLaw, partition: ForcePartition
) -> float:
    pairs, peak_overlaps, forces = partition.pairs, partition.peak_overlaps, partition.forces
    positions, velocities, radii, _ = particles
    energy_ratio = law.restitution**2
    stored_energy = dissipated_energy = 0.0
    for pair in range(len(peak_overlaps)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        dx, dy, dz = compute_separation(positions, first, second)
        contact_distance = radii[first] + radii[second]
        distance_squared = dx * dx + dy * dy + dz * dz
        if distance_squared >= contact_distance * contact_distance:
            peak_overlaps[pair] = 0.0
            continue
        distance = math.sqrt(distance_squared) + 1e-300
        overlap = contact_distance - distance
        stiffness = compute_pair_stiffness(law, radii[first], radii[second])
        if law.is_hysteretic:  # Walton and Braun: unloading from the peak overlap is stiffer
            peak = max(peak_overlaps[pair], overlap)
            dissipated_energy += (
                (1 - energy_ratio) * stiffness * (peak * peak - peak_overlaps[pair] * peak_overlaps[pair]) / 2
            )
            peak_overlaps[pair] = peak
            stiffness /= energy_ratio
            overlap = max(overlap - peak * (1 - energy_ratio), 0.0)
        else:  # the stiffness is reduced while the particles separate
            ux, uy, uz = compute_separation(velocities, first, second)
            is_separating = 1.0 if dx * ux + dy * uy + dz * uz > 0 else 0.0
            dissipated_energy += (
                (is_separating - peak_overlaps[pair]) * (1 - energy_ratio) * stiffness * overlap * overlap / 2
            )
            peak_overlaps[pair] = is_separating
            stiffness *= energy_ratio if is_separating else 1.0
        stored_energy += stiffness * overlap * overlap / 2
        add_pair_force(forces, first, second, stiffness * overlap / distance, dx, dy, dz)
    partition.lost_energies[0] += dissipated_energy
    return stored_energy


@register_kernel_helper(fastmath=True, error_model="numpy")
def _accumulate_bond_forces(positions: Array, breaking_strain: float, partition: ForcePartition) -> float:
    """Add the bond tensions and return their stored energy in J. Broken bonds are swap-removed."""
    bonds, bond_parameters, forces = partition.bonds, partition.bond_parameters, partition.forces
    stored_energy = 0.0
    intact_count = partition.intact_bond_count[0]
    for bond in range(intact_count - 1, -1, -1):
        first, second = bonds[bond, 0], bonds[bond, 1]
        length, stiffness = bond_parameters[bond, 0], bond_parameters[bond, 1]
        dx, dy, dz = compute_separation(positions, first, second)
        distance_squared = dx * dx + dy * dy + dz * dz
        if distance_squared <= length * length:
            continue
        distance = math.sqrt(distance_squared)
        stretch = distance - length
        max_stretch = breaking_strain * length
        if stretch > max_stretch:
            partition.lost_energies[1] += stiffness * max_stretch * max_stretch / 2
            intact_count -= 1
            for column in range(2):
                bonds[bond, column] = bonds[intact_count, column]
                bond_parameters[bond, column] = bond_parameters[intact_count, column]
            continue
        stored_energy += stiffness * stretch * stretch / 2
        add_pair_force(forces, first, second, -stiffness * stretch / distance, dx, dy, dz)
    partition.intact_bond_count[0] = intact_count
    return stored_energy


@register_kernel_helper(fastmath=True)
def add_pair_force(
    forces: Array, first: int, second: int, factor: float, dx: float, dy: float, dz: float
) -> None:
    """Add `factor` × (`dx`, `dy`, `dz`) to the force on `second`, and subtract it from that on `first`."""
    forces[first, 0] -= factor * dx
    forces[first, 1] -= factor * dy
    forces[first, 2] -= factor * dz
    forces[second, 0] += factor * dx
    forces[second, 1] += factor * dy
    forces[second, 2] += factor * dz
