import math

import numpy as np
import pytest
from pytest import approx

from laws import assert_conservation_laws
from mechanim_physics import InputError, measures, solve
from mechanim_physics.trajectory.array_types import UP_VECTOR

g = 9.81


@pytest.fixture(params=range(4))
def sample_uniform(request):
    return np.random.default_rng(request.param).uniform


def test_banked_bend_slips_only_outside_its_speed_range(sample_uniform):
    radius, slope, friction = (
        sample_uniform(20, 200),
        math.tan(sample_uniform(0.3, 0.6)),
        sample_uniform(0.05, 0.25),
    )
    keys = {"radius": radius, "bank": math.degrees(math.atan(slope)), "friction": friction}
    min_speed, max_speed = (
        math.sqrt(radius * g * (slope + slip_direction * friction) / (1 - slip_direction * friction * slope))
        for slip_direction in (-1, 1)
    )
    results = solve("turning", **keys).results
    assert (results["least_speed"], results["greatest_speed"]) == approx((min_speed, max_speed))
    assert results["friction_needed"] == approx(0, abs=1e-12)
    for speed, slip_direction in (
        (min_speed, 0),
        (max_speed, 0),
        (0.99 * min_speed, -1),
        (1.01 * max_speed, 1),
    ):
        trajectory = solve("turning", speed=speed, **keys)
        assert_conservation_laws(trajectory)
        assert np.sign(round(trajectory.positions[-1, 0, 1], 9)) == slip_direction and bool(
            trajectory.first("slip")
        ) == bool(slip_direction)
        assert slip_direction or trajectory.results["friction_needed"] == approx(friction)


def test_frictionless_car_moves_uniformly_until_it_leaves_the_road():
    trajectory = solve("turning", radius=40, speed=10, friction=0, width=20)
    assert trajectory.velocities[:, 0] == approx(np.tile([0, 0, -10], (len(trajectory.times), 1)), abs=1e-9)
    assert trajectory.first("leave").time == approx(3)


def test_a_rider_slides_down_a_rotor_that_is_too_slow(sample_uniform):
    radius, friction = sample_uniform(2, 4), sample_uniform(0.3, 0.7)
    min_speed = math.sqrt(radius * g / friction)
    assert not solve("turning", kind="rotor", radius=radius, friction=friction, speed=min_speed).events
    trajectory = solve("turning", kind="rotor", radius=radius, friction=friction, speed=0.9 * min_speed)
    assert_conservation_laws(trajectory)
    assert trajectory.positions[:, 0, 1] == approx(-0.19 * g * trajectory.times**2 / 2, abs=1e-9)


def test_any_two_parameters_determine_a_conical_pendulum(sample_uniform):
    length, angle = sample_uniform(0.3, 3), sample_uniform(0.2, 1.3)
    radius = length * math.sin(angle)
    period = math.tau * math.sqrt(length * math.cos(angle) / g)
    geometry_keys = [{"length": length}, {"radius": radius}, {"angle": math.degrees(angle)}]
    speed_keys = [{"speed": math.tau * radius / period}, {"period": period}, {"spin": math.tau / period}]
    for index, geometry_key in enumerate(geometry_keys):
        for second_key in [*geometry_keys[:index], *speed_keys]:
            trajectory = solve("turning", kind="conical_pendulum", mass=2, **geometry_key, **second_key)
            assert (trajectory.duration, np.linalg.norm(trajectory.positions[0])) == approx((period, radius))
            assert np.linalg.norm(trajectory.forces["tension"][0]) == approx(2 * g / math.cos(angle))


@pytest.mark.parametrize(
    ("system", "keys", "message"),
    [
        ("turning", {"length": 2}, "length: this is for kind = 'conical_pendulum'"),
        ("turning", {"speed": 2, "period": 3}, "period: period and speed"),
        ("turning", {"kind": "conical_pendulum", "length": 1, "period": 3}, "cannot swing out"),
        ("turning", {"kind": "conical_pendulum", "length": 1, "radius": 2}, "cannot swing out"),
        ("turning", {"bank": -30, "speed": 90}, "flies off"),
        ("gyroscope", {"start": "steady", "tilt": 20, "spin": 1}, "too slow"),
    ],
)
def test_infeasible_parameters_are_rejected(system, keys, message):
    with pytest.raises(InputError, match=message):
        solve(system, **keys)


def test_gyroscope_obeys_the_torque_equation_and_conserves_energy(sample_uniform):
    mass, radius, arm, spin = (
        sample_uniform(1, 3),
        sample_uniform(0.05, 0.2),
        sample_uniform(0.05, 0.3),
        sample_uniform(-150, 150),
    )
    trajectory = solve(
        "gyroscope", mass=mass, radius=radius, arm=arm, spin=spin, tilt=sample_uniform(20, 160)
    )
    assert_conservation_laws(trajectory)
    assert np.ptp(measures.total_energy(trajectory)) < 1e-9

    def compute_angular_momentum(times):
        state = trajectory.at(times)
        axle, axle_rate = state.positions[:, 0] / arm, state.velocities[:, 0] / arm
        return mass * (radius**2 / 2 * spin * axle + (radius**2 / 4 + arm**2) * np.cross(axle, axle_rate))

    # The first time is the boundary between two nutation cycles.
    times = np.append(
        trajectory.results["nutation_period"], np.linspace(0.1, 0.9, 9) * trajectory.duration
    ).clip(max=0.99 * trajectory.duration)
    torques = np.cross(trajectory.at(times).positions[:, 0], -mass * g * UP_VECTOR)
    assert (compute_angular_momentum(times + 1e-6) - compute_angular_momentum(times - 1e-6)) / 2e-6 == approx(
        torques, abs=1e-5
    )


def test_gyroscope_matches_the_high_spin_and_zero_spin_limits():
    high_spin_results = solve("gyroscope", mass=2, inertia=0.01, arm=0.1, spin=3000).results
    assert high_spin_results["precession"] == approx(2 * g * 0.1 / 30, rel=1e-5)
    assert high_spin_results["nutation_period"] == approx(math.tau * 0.025 / 30, rel=1e-4)
    steady = solve("gyroscope", start="steady", spin=30)
    assert np.ptp(steady.positions[:, 0, 1]) < 1e-12
    assert steady.results["precession"] == approx(steady.results["simple_precession"], rel=1e-10)
    zero_spin = solve("gyroscope", spin=0, tilt=179, radius=1e-4, arm=1)
    assert zero_spin.results["nutation_period"] == approx(math.pi / math.sqrt(g), rel=1e-4)
