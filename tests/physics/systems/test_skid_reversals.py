"""A skid on a banked bend that reverses its direction several times."""

import math

import numpy as np
import pytest
from pytest import approx

from mechanim_physics import measures, solve


@pytest.mark.parametrize("speed", [12, 22])
def test_every_phase_of_a_skid_is_continuous_and_conserves_total_energy(speed):
    trajectory = solve("turning", speed=speed, radius=50, bank=30, friction=0.03, width=90, duration=40)
    times = np.linspace(0, 40, 2001)
    samples = trajectory.at(times)
    positions, velocities = samples.positions[:, 0], samples.velocities[:, 0]
    vertical_signs = np.sign(velocities[np.abs(velocities[:, 1]) > 1e-6, 1])
    assert np.count_nonzero(np.diff(vertical_signs)) >= 2

    assert np.diff(positions, axis=0) / times[1] == approx((velocities[1:] + velocities[:-1]) / 2, abs=2e-3)
    total_energy = measures.total_energy(samples)
    assert total_energy == approx(total_energy[0], rel=1e-9)
    assert np.diff(samples.lost_energy).min() >= -1e-9 * samples.lost_energy[-1]

    # Static friction holds at the final radius.
    radius = math.hypot(positions[-1, 0], positions[-1, 2])
    ideal_bank = math.atan(velocities[-1] @ velocities[-1] / (radius * 9.81))
    assert abs(math.tan(ideal_bank - math.radians(30))) <= 0.03
