"""Assertions of Newton's laws and the energy balance, for any Trajectory."""

import numpy as np
from pytest import approx

from mechanim_physics import measures
from mechanim_physics.quantities.quantity_series import QuantityReference, build_quantity_series
from mechanim_physics.trajectory.aggregation import aggregate_groups
from mechanim_physics.trajectory.varying_inertia import compute_inertias


def assert_conservation_laws(trajectory, tolerance=1e-5):
    if not trajectory.has_all_forces:  # a granular system, integrated with a fixed step
        assert_energy_balance(trajectory, 0.01)
        return
    assert_energy_balance(trajectory, tolerance)
    if trajectory.step_times:
        assert_impulse_is_change_of_momentum(trajectory, tolerance)
        return
    assert_second_law(trajectory, tolerance)
    if len(trajectory.bodies) <= 30:
        assert_jumps_are_impulses(trajectory, tolerance)
        if trajectory.varying_masses is None:
            assert_impulse_is_change_of_momentum(trajectory, tolerance)
            assert_work_is_change_of_kinetic_energy(trajectory, tolerance)


def compute_length_scale(trajectory):
    """Return the longest lever arm, or radius of a uniform disc with a body's mass and inertia, in m."""
    radii = [np.sqrt(2 * body.inertia / body.mass) for body in trajectory.bodies if body.mass]
    return max([*radii, np.abs(trajectory.forces.arms).max(initial=0)])


def compute_energy_scale(trajectory):
    rounding_error = (
        1e-7 * np.abs(trajectory.forces.vectors).max(initial=0) * compute_length_scale(trajectory)
        + 1e-7 * np.abs(measures.potential_energy(trajectory)).max()
    )
    return (
        measures.kinetic_energy(trajectory).max()
        + np.ptp(measures.potential_energy(trajectory))
        + rounding_error
        + 1e-300
    )


def assert_energy_balance(trajectory, tolerance):
    times = np.array(trajectory.step_times or trajectory.times)
    energy = measures.total_energy(trajectory.at(times) if trajectory.step_times else trajectory)
    assert np.ptp(energy) <= tolerance * compute_energy_scale(trajectory) + 1e-13 * np.abs(energy).max()


def assert_second_law(trajectory, tolerance):
    """Compare the net forces with central differences of the velocities, inside smooth intervals."""
    edges = np.unique([*trajectory.times, *(event.time for event in trajectory.events)])
    interval_lengths = np.diff(edges)
    usable_indices = np.flatnonzero(interval_lengths > 1e-6 * trajectory.duration)
    sampled_indices = usable_indices[:: 1 + len(usable_indices) // 60]
    midpoints, steps = (
        edges[sampled_indices] + interval_lengths[sampled_indices] / 2,
        np.minimum(interval_lengths[sampled_indices] / 50, 1e-5 * trajectory.duration),
    )
    earlier, current, later = (trajectory.at(midpoints + side * steps) for side in (-1, 0, 1))
    max_force = np.abs(current.forces.vectors).max(initial=0)
    rounding_error = (
        1e-14 * (np.abs(current.velocities).max(axis=(0, 2)) * trajectory.masses).max() / steps.min()
    )
    accelerations = (later.velocities - earlier.velocities) / (2 * steps[:, None, None])
    assert current.instantaneous_masses[..., None] * accelerations == approx(
        current.forces.compute_net_force(), abs=10 * tolerance * max_force + rounding_error
    )
    angular_momentum_rates = (
        compute_inertias(later) * later.spins - compute_inertias(earlier) * earlier.spins
    ) / (2 * steps[:, None])
    length_scale = compute_length_scale(trajectory)
    absolute_tolerance = (10 * tolerance * max_force + rounding_error) * length_scale
    absolute_tolerance += 1e-13 * np.abs(compute_inertias(current) * current.spins).max() / steps.min()
    if not trajectory.is_spatial:  # otherwise the rotation axis is not z
        assert angular_momentum_rates == approx(current.forces.compute_net_torque(), abs=absolute_tolerance)


def assert_jumps_are_impulses(trajectory, tolerance):
    impulses = trajectory.impulses
    for time in np.unique([*impulses.times, *trajectory.times[1:][np.diff(trajectory.times) == 0]])[:40]:
        states = trajectory.at([time, time], before=[True, False])
        current_impulses = impulses.select_rows(impulses.times == time)
        linear_impulses, angular_impulses = (
            np.zeros((len(trajectory.bodies), 3)),
            np.zeros(len(trajectory.bodies)),
        )
        np.add.at(linear_impulses, current_impulses.bodies, current_impulses.vectors)
        np.add.at(angular_impulses, current_impulses.bodies, current_impulses.torques)
        absolute_tolerance = (
            tolerance * (np.abs(trajectory.velocities).max(axis=(0, 2)) * trajectory.masses).max()
        )
        assert states.instantaneous_masses[1, :, None] * np.diff(states.velocities, axis=0)[0] == approx(
            linear_impulses, abs=absolute_tolerance
        )
        length_scale = compute_length_scale(trajectory)
        absolute_tolerance = (
            absolute_tolerance * length_scale
            + tolerance * np.abs(trajectory.spins * trajectory.inertias).max()
        )
        assert trajectory.inertias * np.diff(states.spins, axis=0)[0] == approx(
            angular_impulses, abs=absolute_tolerance
        )


def sum_over_force_kinds(trajectory, owner, quantity):
    """Return the final value of `quantity` for `owner`, summed over all force kinds."""
    kinds = dict.fromkeys([*trajectory.forces.kinds, *trajectory.impulses.kinds])
    end_times = np.array([trajectory.duration])
    return sum(
        build_quantity_series(trajectory, QuantityReference(owner, f"{kind}_{quantity}")).sample_values(
            end_times
        )[0]
        for kind in kinds
    )


def assert_impulse_is_change_of_momentum(trajectory, tolerance):
    grouped = aggregate_groups(trajectory)
    scale = (np.abs(trajectory.velocities).max(axis=(0, 2)) * trajectory.masses).max() * len(
        trajectory.bodies
    )
    scale += 1e-6 * np.abs(trajectory.forces.vectors).max(initial=0) * trajectory.duration
    for index, body in enumerate(grouped.bodies):
        change = body.mass * (grouped.velocities[-1, index] - grouped.velocities[0, index])
        assert change == approx(
            sum_over_force_kinds(grouped, body.name, "impulse"), abs=tolerance * scale + 1e-12
        )


def assert_work_is_change_of_kinetic_energy(trajectory, tolerance):
    kinetic = measures.kinetic_energy(trajectory)
    assert kinetic[-1] - kinetic[0] == approx(
        sum_over_force_kinds(trajectory, "", "work"), abs=tolerance * compute_energy_scale(trajectory) + 1e-12
    )
