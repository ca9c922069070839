"""The accuracy of long runs, and their counts of evaluations."""

import math
from unittest.mock import patch

import numpy as np
from numpy.polynomial import chebyshev
from pytest import approx

from mechanim_physics import measures, solve
from mechanim_physics.constants import GRAVITATIONAL_CONSTANT
from mechanim_physics.multibody.solver.collocation import ConstraintMode
from mechanim_physics.numerics.chebyshev import NODES, ChebyshevPolynomial


def test_eccentric_orbits_conserve_energy_with_few_evaluations():
    sun_mass, periapsis_distance, eccentricity, orbit_count = 2e30, 1e10, 0.9, 10
    parameter = GRAVITATIONAL_CONSTANT * sun_mass
    speed = math.sqrt(parameter * (1 + eccentricity) / periapsis_distance)
    period = math.tau * math.sqrt((periapsis_distance / (1 - eccentricity)) ** 3 / parameter)
    with patch.object(
        ConstraintMode, "compute_dynamics", autospec=True, side_effect=ConstraintMode.compute_dynamics
    ) as compute_dynamics:
        trajectory = solve(
            "mechanism",
            sun={"part": "planet", "mass": sun_mass, "fixed": True},
            comet={"part": "ball", "orbits": "sun", "separation": periapsis_distance, "speed": speed},
            duration=orbit_count * period,
        )
    energy = measures.mechanical_energy(trajectory)
    assert np.ptp(energy) < 2e-12 * abs(energy[0])
    assert compute_dynamics.call_count < 168 * orbit_count


def test_downward_crossings_are_the_roots_with_a_negative_slope():
    generator = np.random.default_rng(0)
    for degree in range(1, 12):
        roots = np.sort(generator.choice(np.linspace(-0.9, 0.9, 19), degree, replace=False))
        values = chebyshev.chebval(2 * NODES - 1, -chebyshev.chebfromroots(roots))
        expected = (roots[::-2][::-1] + 1) / 2
        assert ChebyshevPolynomial(values).find_downward_crossings() == approx(expected, abs=1e-9)
