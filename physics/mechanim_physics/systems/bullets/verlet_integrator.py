"""Time integration of the particles, on two threads for large systems."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from mechanim_physics.numerics.jit import compile_kernel
from mechanim_physics.numerics.neighbors import PairArray, rebuild_neighbor_list
from mechanim_physics.systems.bullets.contacts import (
    ContactLaw,
    ForcePartition,
    ParticleArrays,
    accumulate_forces,
    compute_pair_stiffness,
)
from mechanim_physics.trajectory.array_types import Array

# With this many bonds a step costs more than waking a thread; unbonded particles soon disperse. The
# partition count ignores the CPU count, so that every machine sums the forces in the same order.
_MIN_PARALLEL_BONDS = 15_000


class VerletIntegrator:
    """Velocity Verlet with a neighbor list, which is rebuilt before an unlisted pair can touch."""

    def __init__(
        self, particles: ParticleArrays, law: ContactLaw, bonds: PairArray, bond_lengths: Array
    ) -> None:
        self.particles = particles
        self._contact_law = law
        self._skin = min(float(bullet_radii.mean()) for bullet_radii in np.array_split(particles.radii, 2))
        self._pairs = np.empty((8 * len(particles.radii), 2), np.uint32)  # with spare capacity
        self._peak_overlaps = np.zeros(0)
        self._reference_positions = particles.positions + 1e3 * self._skin  # forces the first rebuild
        partition_count = 2 if len(bonds) >= _MIN_PARALLEL_BONDS else 1
        self._forces = np.zeros((partition_count, *particles.positions.shape))
        self._lost_energies = np.zeros((partition_count, 2))
        bond_parameters = np.empty((len(bonds), 2))
        bond_parameters[:, 0] = bond_lengths
        bond_parameters[:, 1] = compute_pair_stiffness(law, *particles.radii[bonds.T])
        self._partitions = [
            ForcePartition(
                self._pairs,
                self._peak_overlaps,
                partition_bonds.copy(),
                partition_parameters,
                np.array([len(partition_bonds)]),
                forces,
                lost_energies,
            )
            for partition_bonds, partition_parameters, forces, lost_energies in zip(
                np.array_split(bonds, partition_count),
                np.array_split(bond_parameters, partition_count),
                self._forces,
                self._lost_energies,
                strict=True,
            )
        ]

    @property
    def lost_energies(self) -> Array:
        """Cumulative energy in J lost in contacts and in broken bonds, shape (2,)."""
        return np.asarray(self._lost_energies.sum(axis=0))

    def integrate_steps(self, step_count: int, time_step: float) -> float:
        """Advance by `step_count` steps of `time_step` (s), and return the stored energy in J."""
        velocity_gains = time_step / self.particles.masses
        state = self.particles, self._forces, velocity_gains, self._reference_positions, self._skin, time_step
        # The half kick that ends one step is merged with the one that begins the next.
        self.particles.velocities[:] -= velocity_gains[:, None] * self._forces.sum(axis=0) / 2
        stored_energy = 0.0
        with ThreadPoolExecutor(1) as executor:
            while step_count:
                first_partition, *other_partitions = self._partitions
                steps_taken, is_list_stale = _advance_particles(
                    *state, self._contact_law, first_partition, 1 if other_partitions else step_count
                )
                step_count -= steps_taken
                if is_list_stale:
                    self._rebuild_neighbor_list()
                    first_partition, *other_partitions = self._partitions
                futures = [
                    executor.submit(self._recompute_forces, partition) for partition in other_partitions
                ]
                stored_energy = accumulate_forces(self.particles, self._contact_law, first_partition) + sum(
                    future.result() for future in futures
                )
        self.particles.velocities[:] += velocity_gains[:, None] * self._forces.sum(axis=0) / 2
        return stored_energy

    def _recompute_forces(self, partition: ForcePartition) -> float:
        partition.forces.fill(0)  # `_advance_particles` clears only the first partition, for cache locality
        return accumulate_forces(self.particles, self._contact_law, partition)

    def _rebuild_neighbor_list(self) -> None:
        positions = self.particles.positions
        self._pairs, self._peak_overlaps = rebuild_neighbor_list(
            positions, self.particles.radii, self._skin, self._pairs, self._peak_overlaps
        )
        self._reference_positions[:] = positions
        edges = [
            len(self._peak_overlaps) * index // len(self._partitions)
            for index in range(len(self._partitions) + 1)
        ]
        self._partitions = [
            ForcePartition(self._pairs[start:end], self._peak_overlaps[start:end], *partition[2:])
            for partition, (start, end) in zip(self._partitions, pairwise(edges), strict=True)
        ]


@compile_kernel(fastmath=True, error_model="numpy")
def _advance_particles(
    particles: ParticleArrays,
    forces: Array,
    velocity_gains: Array,
    reference_positions: Array,
    skin: float,
    time_step: float,
    law: ContactLaw,
    partition: ForcePartition,
    max_step_count: int,
) -> tuple[int, bool]:
    """Step until the neighbor list is stale, at most `max_step_count` times.

    Return the number of steps and whether the list is stale. The caller computes the last step's forces.
    `velocity_gains` is `time_step` ÷ mass for each particle.
    """
    positions, velocities = particles.positions, particles.velocities
    is_partitioned = len(forces) > 1
    steps_taken = 0
    while True:
        max_shift_squared = 0.0
        for particle in range(len(velocity_gains)):
            shift_squared = 0.0
            for axis in range(3):
                force = partition.forces[particle, axis] + (
                    forces[1, particle, axis] if is_partitioned else 0.0
                )
                velocity = velocities[particle, axis] + velocity_gains[particle] * force
                position = positions[particle, axis] + time_step * velocity
                shift = position - reference_positions[particle, axis]
                velocities[particle, axis] = velocity
                positions[particle, axis] = position
                partition.forces[particle, axis] = 0.0
                shift_squared += shift * shift
            max_shift_squared = max(max_shift_squared, shift_squared)
        steps_taken += 1
        is_stale = 4 * max_shift_squared > skin * skin
        if is_stale or steps_taken == max_step_count:
            return steps_taken, is_stale
        accumulate_forces(particles, law, partition)
