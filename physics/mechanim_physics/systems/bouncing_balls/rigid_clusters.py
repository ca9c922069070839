"""Perfectly inelastic balls in open space, which merge on contact into rigid clusters.

Vectors are complex numbers, x + iy. Gravity causes no relative motion, so it is added last.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mechanim_physics.numerics.contact import compute_conservative_step
from mechanim_physics.numerics.sampling import compute_rotation_sample_times, make_revolution_limit_error
from mechanim_physics.systems.bouncing_balls.parameters import BouncingBallsParameters
from mechanim_physics.trajectory.array_types import Array, to_xyz
from mechanim_physics.trajectory.forces import ForceTable, ImpulseTable, Wrench
from mechanim_physics.trajectory.trajectory import Event, Trajectory

_MAX_STEPS = 20_000


class _ClusterState(NamedTuple):
    """For each ball: its cluster's center, velocity and spin, and its offset from that center."""

    centers: Any
    center_velocities: Any
    spins: Array
    arms: Any

    def advance_time(self, elapsed: Any) -> _ClusterState:
        return self._replace(
            centers=self.centers + self.center_velocities * elapsed,
            arms=self.arms * np.exp(1j * self.spins * elapsed),
        )

    @property
    def positions(self) -> Any:
        return self.centers + self.arms

    @property
    def velocities(self) -> Any:
        return self.center_velocities + 1j * self.spins * self.arms


def solve_rigid_clusters(parameters: BouncingBallsParameters) -> Trajectory:
    """Return the trajectory of balls with zero restitution and no box."""
    initial = parameters.initial_conditions
    gravity = parameters.gravity
    masses = initial.masses
    inertias = initial.masses * initial.radii**2 / 2
    end_time = parameters.duration or initial.choose_default_duration(None, gravity)
    zeros = np.zeros(len(masses))
    state = _ClusterState(initial.positions @ (1, 1j), initial.velocities @ (1, 1j), zeros, zeros + 0j)
    cluster_ids = np.arange(len(masses))
    angles = zeros
    time = 0.0
    # With more than two balls, the contact force cannot be attributed to one neighbor.
    sources = initial.names[::-1] if len(masses) == 2 else ["contact"] * len(masses)
    phases = []
    events = []
    impulses: list[tuple[float, Wrench]] = []
    lost_energy = 0.0
    while True:
        delay, pair = _find_next_contact(state, cluster_ids, initial.radii, end_time - time)
        elapsed = compute_rotation_sample_times(delay, float(np.abs(state.spins).max()))
        elapsed = np.union1d(elapsed, np.linspace(0, delay, 129 if gravity else 2))
        sampled_states = state.advance_time(elapsed[:, None])
        sampled_angles = angles + state.spins * elapsed[:, None]
        spins = np.broadcast_to(state.spins, sampled_angles.shape)
        lost_energies = np.full_like(elapsed, lost_energy)
        phases.append(
            (
                time + elapsed,
                sampled_states.positions,
                sampled_states.velocities,
                sampled_angles,
                spins,
                sampled_states.arms,
                lost_energies,
            )
        )
        if pair is None:
            break
        time += delay
        angles = sampled_angles[-1]
        cluster_ids[cluster_ids == cluster_ids[pair[1]]] = cluster_ids[pair[0]]
        is_member = cluster_ids == cluster_ids[pair[0]]
        state_before = state.advance_time(delay)
        state = _merge_clusters(state_before, is_member, masses, inertias)
        velocity_changes = state.velocities - state_before.velocities
        spin_changes = state.spins - state_before.spins
        # Carnot's theorem: the loss equals the kinetic energy of the velocity changes.
        lost_energy += (masses @ np.abs(velocity_changes) ** 2 + inertias @ spin_changes**2) / 2
        for ball in np.flatnonzero(is_member).tolist():
            wrench = Wrench(ball, sources[ball], "contact", masses[ball] * velocity_changes[ball])
            impulses.append((time, wrench._replace(torque=inertias[ball] * spin_changes[ball])))
        events.append(Event("impact", time, (initial.names[pair[0]], initial.names[pair[1]])))

    times, positions, velocities, angles, spins, arms, losses = map(np.concatenate, zip(*phases, strict=True))
    times[-1] = end_time
    fall_velocities = 1j * gravity * times[:, None]
    centripetal_forces = -masses * spins**2 * arms
    wrenches = [
        Wrench(ball, source, "contact", centripetal_forces[:, ball]) for ball, source in enumerate(sources)
    ]
    wrenches += [
        Wrench(ball, "gravity", "gravity", -1j * gravity * mass)
        for ball, mass in enumerate(masses)
        if gravity
    ]
    return Trajectory(
        bodies=initial.build_bodies(len(parameters.balls)),
        times=np.minimum(times, end_time),
        positions=to_xyz(positions - fall_velocities * times[:, None] / 2),
        velocities=to_xyz(velocities - fall_velocities),
        angles=angles,
        spins=spins,
        forces=ForceTable.from_wrenches(wrenches, len(times), len(masses)),
        impulses=ImpulseTable.from_wrenches(impulses),
        losses={"impacts": losses},
        events=tuple(events),
        results={"collisions": len(events), "energy_change": 0.0 - float(lost_energy)},
        gravity=gravity,
    )


def _find_next_contact(
    state: _ClusterState, cluster_ids: Any, radii: Array, max_delay: float
) -> tuple[float, tuple[int, int] | None]:
    """Return the delay (s) to the next contact and the pair of balls, or `max_delay` and None."""
    first_indices, second_indices = np.nonzero(np.triu(cluster_ids[:, None] != cluster_ids))
    contact_distances = radii[first_indices] + radii[second_indices]
    centripetal_accelerations = state.spins**2 * np.abs(state.arms)
    acceleration_bounds = centripetal_accelerations[first_indices] + centripetal_accelerations[second_indices]
    max_speed = np.abs(state.velocities).max()
    elapsed = 0.0
    for _ in range(_MAX_STEPS):
        advanced = state.advance_time(elapsed)
        offsets = advanced.positions[second_indices] - advanced.positions[first_indices]
        gaps = np.abs(offsets) - contact_distances
        gap_rates = (
            (advanced.velocities[second_indices] - advanced.velocities[first_indices]) * offsets.conjugate()
        ).real / np.abs(offsets)
        gap_tolerances = 1e-12 * contact_distances + 1e-15 * np.abs(advanced.positions).max()
        if (is_colliding := (gaps <= gap_tolerances) & (gap_rates < -1e-14 * max_speed)).any():
            return elapsed, (int(first_indices[is_colliding][0]), int(second_indices[is_colliding][0]))
        gap_rates[np.abs(gap_rates) <= 1e-14 * max_speed] = 0
        elapsed += min(
            map(
                compute_conservative_step,
                np.maximum(gaps, gap_tolerances / 2).tolist(),
                gap_rates.tolist(),
                acceleration_bounds.tolist(),
                strict=True,
            ),
            default=math.inf,
        )
        if elapsed > max_delay:
            return max(max_delay, 0.0), None
    raise make_revolution_limit_error()


def _merge_clusters(state: _ClusterState, is_member: Any, masses: Array, inertias: Array) -> _ClusterState:
    """Return `state` with the balls in `is_member` as one rigid body, conserving both momenta."""
    weights = masses * is_member
    center, center_velocity = (
        weights @ values / weights.sum() for values in (state.positions, state.velocities)
    )
    arms = state.positions - center
    angular_momentum = (
        weights @ (arms.conjugate() * (state.velocities - center_velocity)).imag
        + (inertias * is_member) @ state.spins
    )
    spin = angular_momentum / (weights @ np.abs(arms) ** 2 + inertias @ is_member)
    return _ClusterState(
        *(
            np.where(is_member, merged_values, previous_values)
            for merged_values, previous_values in zip(
                (center, center_velocity, spin, arms), state, strict=True
            )
        )
    )
