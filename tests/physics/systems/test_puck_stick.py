import math

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq

from helpers import sample_log_uniform, solve_with_visuals
from mechanim_physics import InputError, solve
from mechanim_physics.measures import (
    angular_momentum,
    center_of_mass,
    compute_point_positions,
    kinetic_energy,
    momentum,
    total_energy,
)
from mechanim_physics.visuals.shapes import Disc, Rod


def solve_puck_stick(puck=(), stick=(), **keys):
    puck = {"mass": 1, "speed": 2, "radius": 0.1, "distance": 3.8, **dict(puck)}
    return solve(
        "puck_stick", puck=puck, stick={"mass": 2, "length": 6, "thickness": 0.2, **dict(stick)}, **keys
    )


def compute_gaps(trajectory, puck, stick):
    """Return the distances in m between the shapes `puck` and `stick`, shape (time,)."""
    local_position = (
        (trajectory.positions[:, 0] - trajectory.positions[:, 1])
        @ [1, 1j, 0]
        * np.exp(-1j * trajectory.angles[:, 1])
    )
    nearest_point = 1j * local_position.imag.clip(-stick.length / 2, stick.length / 2)
    return abs(local_position - nearest_point) - puck.radius - stick.thickness / 2


def get_impact_times(trajectory):
    return [event.time for event in trajectory.events if event.name == "impact"]


@pytest.mark.parametrize("restitution", [0.1, 0.5, 1])
@pytest.mark.parametrize("tilt", [0, 30, -70])
@pytest.mark.parametrize("arm", [0, -1, 2, 3])
def test_first_impact_matches_the_closed_form(restitution, tilt, arm):
    trajectory = solve_puck_stick(restitution=restitution, impact_parameter=arm, stick={"tilt": tilt})
    cos, sin, effective_mass = (
        math.cos(math.radians(tilt)),
        math.sin(math.radians(tilt)),
        1 / (1.5 + arm**2 / 6),
    )
    impulse = (1 + restitution) * 2 * cos * effective_mass
    assert trajectory.results == approx(
        {
            "puck_vx": 2 - impulse * cos,
            "puck_vy": -impulse * sin,
            "stick_vx": impulse * cos / 2,
            "stick_vy": impulse * sin / 2,
            "stick_spin": impulse * arm / 6,
            "impulse": impulse,
            "energy_lost": (1 - restitution**2) * effective_mass * (2 * cos) ** 2 / 2,
        },
        abs=1e-13,
    )
    assert get_impact_times(trajectory)[0] == approx(1.9)


def test_at_the_center_of_percussion_the_far_end_starts_from_rest():
    post_impact = solve_puck_stick(impact_parameter=1).at([1.9, 1.9 + 1e-4])
    assert np.abs(np.diff(compute_point_positions(post_impact, 1, (0, 3)), axis=0)).max() < 1e-8


def test_second_impact_time_is_the_root_of_the_free_motion_gap():
    trajectory = solve_puck_stick(impact_parameter=2, duration=8)

    def compute_gap(time):
        offset = -0.2 - 2j + (8 / 13 - 9 / 13) * time
        return -(offset * np.exp(-6j / 13 * time)).real - 0.2

    assert get_impact_times(trajectory) == approx([1.9, 1.9 + brentq(compute_gap, 5.5, 6.1)], rel=1e-10)


@pytest.mark.parametrize("speed", [1e-3, 1e3, 1e6])
def test_impact_times_scale_inversely_with_speed(speed):
    reference = solve_puck_stick(impact_parameter=2, duration=12, stick={"tilt": -30})
    scaled = solve_puck_stick(
        impact_parameter=2, duration=24 / speed, stick={"tilt": -30}, puck={"speed": speed}
    )
    assert len(reference.events) == 5
    assert np.multiply(get_impact_times(scaled), speed / 2) == approx(get_impact_times(reference), rel=1e-9)


def test_embedded_puck_rotates_with_the_stick_with_continuous_positions():
    trajectory = solve_puck_stick(restitution=0, impact_parameter=2, duration=30)
    assert trajectory.results["stick_spin"] == approx(4 / 13)
    assert get_impact_times(trajectory) == approx([2.0])  # first contact is at 1.9 s, before the center line
    assert trajectory.at(2.0, before=True).positions == approx(trajectory.at(2.0).positions)
    post_impact = trajectory.at(np.linspace(2, 30, 101))
    assert post_impact.positions[:, 0] == approx(compute_point_positions(post_impact, 1, (0, -2)), abs=1e-7)


@pytest.mark.parametrize(("restitution", "spin"), [(0, 8 / 40), (1, 16 / 40)])
def test_angular_momentum_about_the_pivot_is_conserved(restitution, spin):
    trajectory = solve_puck_stick(restitution=restitution, impact_parameter=1, stick={"pivot": 3})
    assert trajectory.results["stick_spin"] == approx(spin)
    assert trajectory.results["stick_vx"] == approx(3 * spin)
    assert (
        np.abs(
            compute_point_positions(trajectory.at(np.linspace(0, trajectory.duration, 50)), 1, (0, 3))
            - [0, 3, 0]
        ).max()
        < 1e-7
    )


def test_end_impact_acts_along_the_normal_of_the_rounded_end():
    trajectory = solve_puck_stick(restitution=1, impact_parameter=3.1)
    assert get_impact_times(trajectory)[0] == approx(1.9)
    assert trajectory.results["puck_vy"] / (trajectory.results["puck_vx"] - 2) == approx(
        math.tan(math.radians(30))
    )


@pytest.mark.parametrize("keys", [{"impact_parameter": 3.5}, {"impact_parameter": 3.2}, {"duration": 1}])
@pytest.mark.parametrize("restitution", [0, 0.5])
def test_results_are_none_without_an_impact(keys, restitution):
    trajectory = solve_puck_stick(restitution=restitution, **keys)
    assert trajectory.events == ()
    assert set(trajectory.results.values()) == {None}
    assert trajectory.velocities[-1].tolist() == [[2, 0, 0], [0, 0, 0]]


def test_sliding_is_the_limit_of_vanishing_restitution():
    inelastic, nearly_inelastic = (
        solve_puck_stick(restitution=e, impact_parameter=2, duration=12, stick={"tilt": -30})
        for e in (1e-9, 1e-3)
    )
    release = inelastic.first("release").time
    sliding = inelastic.at(np.linspace(1.9, release, 200))
    assert np.abs(compute_gaps(sliding, Disc(0.1), Rod(6, 0.2))).max() < 1e-7
    assert np.ptp(kinetic_energy(sliding)) < 1e-4
    assert np.linalg.norm(sliding.forces["contact"][1:-1, 0], axis=-1).min() > 0
    assert inelastic.positions[-1] == approx(nearly_inelastic.positions[-1], abs=0.05)


def test_chattering_terminates_for_a_stick_nearly_parallel_to_the_path():
    trajectory = solve("puck_stick", restitution=0.3, stick={"tilt": -89.99, "pivot": 0})
    assert len(trajectory.events) < 100


def test_reported_forces_equal_the_rate_of_change_of_momentum():
    trajectory = solve_puck_stick(restitution=0, impact_parameter=2, stick={"pivot": 1}).at([3, 3.001])
    momentum_rate = np.diff(trajectory.velocities, axis=0)[0] * trajectory.masses[:, None] / 0.001
    assert momentum_rate == approx(sum(trajectory.forces.values())[0], abs=2e-3)


@pytest.mark.parametrize("seed", range(120))
def test_random_runs_obey_conservation_laws_without_overlap(seed):
    rng = np.random.default_rng(seed)
    length, speed, mass = (sample_log_uniform(rng, 1e-2, 1e2) for _ in range(3))
    restitution, pivot = rng.choice([0, 1, 0.02, rng.random()]), rng.uniform(-0.5, 0.5) * length
    trajectory, visuals = solve_with_visuals(
        "puck_stick",
        restitution=restitution,
        impact_parameter=rng.uniform(-1, 1) * length * (0.56 if restitution else 0.5),
        duration=15 * length / speed,
        puck={"mass": mass, "speed": speed, **({"radius": 0} if seed % 5 == 0 else {})},
        stick={"length": length, "tilt": rng.uniform(-80, 80)} | ({"pivot": pivot} if seed % 3 == 0 else {}),
    )
    shapes = [appearance.shape for appearance in visuals.bodies]
    origin = (*trajectory.pivot, 0) if trajectory.pivot else (0, 0, 0)
    assert np.ptp(total_energy(trajectory)) < 1e-9 * mass * speed**2
    assert np.ptp(angular_momentum(trajectory, origin)) < 1e-8 * mass * speed * length
    samples = trajectory.at(np.linspace(0, trajectory.duration, 2000))
    if not trajectory.pivot:
        assert np.ptp(momentum(trajectory), axis=0).max() < 1e-12 * mass * speed
        expected_centers = (
            center_of_mass(trajectory)[0]
            + np.outer(samples.times, momentum(trajectory)[0]) / trajectory.masses.sum()
        )
        assert np.abs(center_of_mass(samples) - expected_centers).max() < 1e-9 * length
    if restitution:
        assert compute_gaps(samples, *shapes).min() > -1e-7 * length
        assert (
            np.abs(compute_gaps(trajectory.at(get_impact_times(trajectory)), *shapes)).max(initial=0)
            < 1e-9 * length
        )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"restitution": 0, "impact_parameter": 3.1}, "impact_parameter: .*graze"),
        ({"stick": {"pivot": 3.5}}, "stick.pivot: .*off the stick"),
        ({"stick": {"tilt": 90}}, "stick.tilt"),
        ({"restitution": 0, "duration": 1e6}, "duration: .*500"),
    ],
)
def test_input_errors_name_the_key(keys, message):
    with pytest.raises(InputError, match=message):
        solve_puck_stick(**keys)
