"""The bullets solver against LAMMPS, with the same particles, contact law and time step, on one thread.

./run pip install -e ".[benchmarks]"
./run python benchmarks/bullets.py
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import measure_median_times, print_table

from mechanim_physics import solve
from mechanim_physics.systems.bullets.contacts import ParticleArrays
from mechanim_physics.systems.bullets.parameters import BulletsParameters
from mechanim_physics.systems.bullets.solver import (
    build_contact_law,
    compute_stable_time_step,
    create_particles,
)
from mechanim_physics.systems.bullets.verlet_integrator import VerletIntegrator

DURATION = 500e-6  # s
BOX_HALF_WIDTH = 0.25  # m, beyond the range of any particle


def create_initial_state(piece_count: int) -> tuple[BulletsParameters, ParticleArrays, float, int]:
    """Return (parameters, particles just before contact, time step in s, step count).

    Both solvers use an elastic spring, because LAMMPS has no hysteretic contact law.
    """
    stiffness = 1e10 * 0.00575 * (0.55 / piece_count) ** (1 / 3)
    parameters = BulletsParameters(
        pieces=piece_count, restitution=1, bond_strain=0, stiffness=stiffness, seed=77
    )
    particles = create_particles(parameters)
    particles.positions[:] += particles.velocities * 6 * 0.00575 / 200
    time_step = compute_stable_time_step(particles, build_contact_law(parameters), parameters.closing_speed)
    return parameters, particles, time_step, round(DURATION / time_step)


def integrate_with_mechanim(
    parameters: BulletsParameters, particles: ParticleArrays, time_step: float, step_count: int
) -> np.ndarray:
    """Return the velocities in m/s after `step_count` steps, shape (particle, 3)."""
    integrator = VerletIntegrator(
        ParticleArrays(*map(np.copy, particles)),
        build_contact_law(parameters),
        np.empty((0, 2), np.uint32),
        np.empty(0),
    )
    integrator.integrate_steps(step_count, time_step)
    return integrator.particles.velocities


def integrate_with_lammps(
    parameters: BulletsParameters,
    particles: ParticleArrays,
    time_step: float,
    step_count: int,
    skin: float,
    bin_size: float,
) -> np.ndarray:
    """Return the velocities in m/s, shape (particle, 3). `skin` and `bin_size` are in mean radii."""
    from lammps import lammps

    count, radius = len(particles.radii), particles.radii.mean()
    with TemporaryDirectory() as directory:
        densities = particles.masses / (4 / 3 * np.pi * particles.radii**3)
        atoms = np.column_stack([2 * particles.radii, densities, particles.positions]).tolist()
        lines = ["pieces", "", f"{count} atoms", "1 atom types"]
        lines += [f"{-BOX_HALF_WIDTH} {BOX_HALF_WIDTH} {axis}lo {axis}hi" for axis in "xyz"]
        lines += [
            "",
            "Atoms",
            "",
            *(f"{atom_id} 1 {' '.join(map(repr, row))}" for atom_id, row in enumerate(atoms, 1)),
        ]
        lines += [
            "",
            "Velocities",
            "",
            *(f"{atom_id} {vx} 0 0 0 0 0" for atom_id, vx in enumerate(particles.velocities[:, 0], 1)),
        ]
        Path(directory, "pieces").write_text("\n".join(lines) + "\n")
        simulation = lammps(cmdargs=["-screen", "none", "-log", "none"])
        simulation.commands_string(f"""
            units si
            atom_style sphere
            atom_modify map array sort 1000 {bin_size * radius}
            boundary s s s
            comm_modify vel yes
            read_data {directory}/pieces
            pair_style gran/hooke {parameters.stiffness} 0 0 0 0 0
            pair_coeff * *
            neighbor {skin * radius} bin
            neigh_modify delay 0 every 1 check yes binsize {bin_size * radius}
            fix move all nve
            timestep {time_step}
            run {step_count} post no""")
    velocities = np.array(simulation.gather_atoms("v", 1, 3)).reshape(-1, 3)
    simulation.close()
    return velocities


def compare_with_lammps() -> Iterator[tuple[str, ...]]:
    for count in (500, 5000):
        problem = create_initial_state(count)
        short_problem = (*problem[:3], problem[3] // 20)  # before the chaotic trajectories diverge
        assert (
            np.abs(
                integrate_with_mechanim(*short_problem) - integrate_with_lammps(*short_problem, 1, 4)
            ).max()
            < 0.01
        )
        assert np.abs(integrate_with_mechanim(*short_problem) - problem[1].velocities).max() > 10
        # LAMMPS is timed with the fastest of these neighbor-list settings.
        lammps_runs = [
            partial(integrate_with_lammps, *problem, skin, bin_size)
            for skin in (1, 2, 4)
            for bin_size in (4, 8, 16)
        ]
        trial_seconds = measure_median_times(*lammps_runs, rounds=1)
        lammps_seconds, mechanim_seconds = measure_median_times(
            lammps_runs[int(np.argmin(trial_seconds))], partial(integrate_with_mechanim, *problem), rounds=3
        )
        yield (
            f"2 × {count:,}",
            f"{problem[3]:,}",
            f"{lammps_seconds:.2f} s",
            f"{mechanim_seconds:.2f} s",
            f"{lammps_seconds / mechanim_seconds:.1f}×",
        )


def measure_scaling() -> Iterator[tuple[str, ...]]:
    for count in (100, 1000, 10_000):
        parameters = BulletsParameters(pieces=count, seed=77)
        step_count = DURATION / compute_stable_time_step(
            create_particles(parameters), build_contact_law(parameters), parameters.closing_speed
        )
        (seconds,) = measure_median_times(
            partial(solve, "bullets", pieces=count, seed=77), rounds=1 if count > 1000 else 3
        )
        yield (
            f"2 × {count:,}",
            f"{step_count:,.0f}",
            f"{seconds:.2f} s",
            f"{seconds / step_count / (2 * count) * 1e9:.0f} ns",
        )


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    # The LAMMPS wheel cannot locate this library itself.
    ctypes.CDLL(str(Path(sys.prefix, "lib", "libmpi.so.12")), ctypes.RTLD_GLOBAL)
    print_table(("Pieces", "Steps", "LAMMPS", "mechanim", "Ratio"), compare_with_lammps())
    print()
    print_table(("Pieces", "Steps", "Whole solve", "For each piece and step"), measure_scaling())
