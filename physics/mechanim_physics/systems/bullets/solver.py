"""Set-up of the two bullets, and sampling of their collision into a Trajectory."""

import math

import numpy as np

from mechanim_physics.errors import InputError
from mechanim_physics.numerics.jit import compile_kernel
from mechanim_physics.numerics.neighbors import IntegerArray, PairArray, find_pairs_and_distances
from mechanim_physics.numerics.progress import iter_with_progress
from mechanim_physics.numerics.work import count_work
from mechanim_physics.system_registry import SolverResult
from mechanim_physics.systems.bullets.contacts import ContactLaw, ParticleArrays, compute_pair_stiffness
from mechanim_physics.systems.bullets.parameters import BulletsParameters
from mechanim_physics.systems.bullets.sphere_packing import pack_spheres
from mechanim_physics.systems.bullets.verlet_integrator import VerletIntegrator
from mechanim_physics.trajectory.array_types import Array
from mechanim_physics.trajectory.forces import ForceTable
from mechanim_physics.trajectory.trajectory import Body, Event, Trajectory
from mechanim_physics.visuals.shapes import Disc
from mechanim_physics.visuals.visual_model import BodyAppearance, VisualModel

MAX_PARTICLE_STEPS, MAX_STEPS = 1e10, 10_000_000  # particle steps = particles × steps
_MIN_ELASTIC_MODULUS = 1e10  # Pa
_FRAME_COUNT = 120
_BOND_CUTOFF_FACTOR = 1.15  # maximum bond length ÷ sum of the radii
_POST_IMPACT_SECONDS = 500e-6


def solve_bullets(parameters: BulletsParameters) -> SolverResult:
    particles = create_particles(parameters)
    law = build_contact_law(parameters)
    closing_speed = parameters.closing_speed
    initial_positions = particles.positions.copy()
    contact_distance = parameters.left.radius + parameters.right.radius
    contact_time = _compute_approach_distance(particles.positions, particles.radii) / closing_speed
    end_time = parameters.duration or min(
        contact_time, 6 * contact_distance / closing_speed
    ) + _compute_post_impact_duration(contact_distance / closing_speed)
    if contact_time >= end_time:
        times = np.array([0, end_time])
        step_counts = np.zeros(0, int)
    else:
        time_step = compute_stable_time_step(particles, law, closing_speed)
        step_counts, time_step = _schedule_frames(end_time - contact_time, time_step, len(particles.radii))
        times = np.concatenate([[0, contact_time], contact_time + time_step * np.cumsum(step_counts)])
        times[-1] = end_time

    positions, velocities = np.empty((2, len(times), *initial_positions.shape))
    stored_energies = np.zeros(len(times))
    lost_energies = np.zeros((len(times), 2))
    positions[:2] = initial_positions + particles.velocities * times[:2, None, None]
    velocities[:2] = particles.velocities
    particles.positions[:] = positions[1]
    integrator = VerletIntegrator(
        particles, law, *_create_bonds(initial_positions, particles.radii, parameters)
    )
    for frame, step_count in enumerate(iter_with_progress(step_counts.tolist()), start=2):
        stored_energies[frame] = integrator.integrate_steps(step_count, time_step)
        count_work(step_count * len(particles.radii) // 30)
        lost_energies[frame] = integrator.lost_energies
        positions[frame] = particles.positions
        velocities[frame] = particles.velocities

    initial_energy, final_energy = (velocities[[0, -1]] ** 2).sum(axis=2) @ particles.masses / 2
    zeros = np.broadcast_to(0.0, positions.shape[:2])
    trajectory = Trajectory(
        bodies=_build_bodies(particles),
        times=times,
        positions=positions,
        velocities=velocities,
        angles=zeros,
        spins=zeros,
        forces=ForceTable.from_wrenches([], len(times), len(particles.radii)),
        stores={"contacts": stored_energies},
        losses={"contacts": lost_energies[:, 0], "bonds": lost_energies[:, 1]},
        is_smooth=False,
        has_all_forces=False,  # the forces vary far faster than the frame rate
        events=(Event("impact", contact_time, ("left", "right")),) if contact_time < end_time else (),
        results={
            **_compute_debris_fractions(particles, closing_speed),
            "energy_lost": float(initial_energy - final_energy - stored_energies[-1]),
        },
    )
    radii = particles.radii
    return SolverResult(
        trajectory, lambda _: VisualModel(tuple(BodyAppearance(Disc(radius)) for radius in radii.tolist()))
    )


def _compute_post_impact_duration(crossing_time: float) -> float:
    """Return the default time in s after the impact: 500 µs, unless `crossing_time` is of another scale."""
    if 1000 * crossing_time < _POST_IMPACT_SECONDS:
        return 10 * crossing_time
    return max(_POST_IMPACT_SECONDS, 4 * crossing_time)


def build_contact_law(parameters: BulletsParameters) -> ContactLaw:
    is_hysteretic = (
        parameters.contact == "hysteretic" and parameters.restitution < 1
    )  # the laws coincide at 1
    bullets = parameters.left, parameters.right
    density = max(bullet.mass / (4 / 3 * math.pi * bullet.radius**3) for bullet in bullets)
    # The modulus scales with ρv², so that fast particles do not tunnel through each other.
    modulus = max(_MIN_ELASTIC_MODULUS, 2.65 * density * parameters.closing_speed**2)
    return ContactLaw(
        parameters.stiffness or 0.0, modulus, parameters.restitution, is_hysteretic, parameters.bond_strain
    )


def create_particles(parameters: BulletsParameters) -> ParticleArrays:
    """Return the initial particles of both bullets, positioned to collide at the origin."""
    rng = np.random.default_rng(parameters.seed)
    flight_time = 3 * (parameters.left.radius + parameters.right.radius) / parameters.closing_speed
    flight_time = min(flight_time, (parameters.duration or math.inf) / 3)
    bullet_arrays = []
    for side, bullet in ((-1, parameters.left), (1, parameters.right)):
        centers, radii = pack_spheres(parameters.pieces, parameters.size_spread, parameters.packing, rng)
        center = side * np.array([bullet.radius + bullet.speed * flight_time, parameters.offset / 2, 0])
        velocities = np.tile([-side * bullet.speed + 0.0, 0, 0], (len(radii), 1))
        masses = bullet.mass * radii**3 / np.sum(radii**3)
        bullet_arrays.append((center + bullet.radius * centers, velocities, bullet.radius * radii, masses))
    return ParticleArrays(*map(np.concatenate, zip(*bullet_arrays, strict=True)))


def compute_stable_time_step(particles: ParticleArrays, law: ContactLaw, closing_speed: float) -> float:
    """Return a step in s far below both the shortest contact time and a particle's crossing time."""
    stiffness = compute_pair_stiffness(law, particles.radii, particles.radii)
    unloading_stiffness = stiffness / law.restitution**2 if law.is_hysteretic else stiffness
    min_contact_time = math.sqrt(np.min(particles.masses / (2 * unloading_stiffness)))
    # Only hysteresis masks the integrator's energy error. With few particles, finer steps are cheap.
    safety_factor = (0.2 if law.is_hysteretic else 0.08) * min(max(len(particles.radii) / 400, 0.01), 1)
    return safety_factor * min(min_contact_time, float(particles.radii.min()) / closing_speed)


def _schedule_frames(duration: float, max_time_step: float, particle_count: int) -> tuple[np.ndarray, float]:
    """Return the step count between stored frames, and the time step in s. Early frames are denser."""
    step_count = max(math.ceil(duration / max_time_step), _FRAME_COUNT)
    if (limit_ratio := max(step_count * particle_count / MAX_PARTICLE_STEPS, step_count / MAX_STEPS)) > 1:
        raise InputError.at(
            "duration",
            f"{duration:.3g} s after the impact would take {limit_ratio:.2g} times the limit, "
            f"which is {MAX_STEPS:,} steps and {MAX_PARTICLE_STEPS:g} pieces × steps. "
            "Give a shorter duration, fewer pieces or a lower stiffness.",
        )
    fractions = np.linspace(0, 1, _FRAME_COUNT + 1)
    return np.diff(
        np.unique(np.round(step_count * fractions * (0.2 + 0.8 * fractions)).astype(int))
    ), duration / step_count


def _compute_approach_distance(positions: Array, radii: Array) -> float:
    """Return the relative travel along x, in m, before the first particle contact, or infinity."""
    left_count = len(radii) // 2
    left_indices = np.argsort(-positions[:left_count, 0])
    right_indices = left_count + np.argsort(positions[left_count:, 0] - radii[left_count:])
    return _find_minimum_gap(positions, radii, left_indices, right_indices)


@compile_kernel()
def _find_minimum_gap(
    positions: Array, radii: Array, left_indices: IntegerArray, right_indices: IntegerArray
) -> float:
    """Return the smallest gap along x. Both index arrays are sorted with the leading particle first."""
    min_gap = math.inf
    for left in left_indices:
        for right in right_indices:
            axial_distance = positions[right, 0] - positions[left, 0]
            contact_distance = radii[left] + radii[right]
            if axial_distance - contact_distance > min_gap:
                break
            lateral_distance = math.hypot(
                positions[right, 1] - positions[left, 1], positions[right, 2] - positions[left, 2]
            )
            if lateral_distance < contact_distance:
                min_gap = min(
                    min_gap,
                    axial_distance
                    - math.sqrt(contact_distance * contact_distance - lateral_distance * lateral_distance),
                )
    return min_gap


def _create_bonds(positions: Array, radii: Array, parameters: BulletsParameters) -> tuple[PairArray, Array]:
    """Return the bonded pairs within each bullet, and their rest lengths in m."""
    pairs, lengths = find_pairs_and_distances(
        positions, radii, (_BOND_CUTOFF_FACTOR - 1) * 2 * float(radii.max())
    )
    is_left = pairs < parameters.pieces
    is_bonded = (is_left[:, 0] == is_left[:, 1]) & (lengths < _BOND_CUTOFF_FACTOR * radii[pairs].sum(axis=1))
    is_bonded &= parameters.bond_strain > 0
    return pairs[is_bonded], lengths[is_bonded]


def _build_bodies(particles: ParticleArrays) -> tuple[Body, ...]:
    particles_per_bullet = len(particles.radii) // 2
    names = [
        (side, f"{side}_{number}" if particles_per_bullet > 1 else side)
        for side in ("left", "right")
        for number in range(1, particles_per_bullet + 1)
    ]
    return tuple(
        Body(name, mass, group=side)
        for (side, name), mass in zip(names, particles.masses.tolist(), strict=True)
    )


def _compute_debris_fractions(particles: ParticleArrays, closing_speed: float) -> dict[str, float | None]:
    """Return the results `ring_share` and `slow_share`, evaluated in the center-of-mass frame."""
    velocities = particles.velocities - particles.masses @ particles.velocities / particles.masses.sum()
    speeds = np.linalg.norm(velocities, axis=1)
    energies = particles.masses * speeds**2
    is_in_ring = np.abs(velocities[:, 0]) < speeds * math.sin(math.radians(30))
    return {
        "ring_share": float(energies[is_in_ring].sum() / energies.sum()) if energies.any() else None,
        "slow_share": float(particles.masses[speeds < closing_speed / 10].sum() / particles.masses.sum()),
    }
