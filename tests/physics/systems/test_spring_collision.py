import math

import numpy as np
import pytest
from pytest import approx

from helpers import sample_log_uniform, solve_with_visuals
from mechanim_physics import InputError, solve
from mechanim_physics.measures import angular_momentum, kinetic_energy, momentum, total_energy


def solve_collision(**keys):
    return solve("spring_collision", **keys)


@pytest.mark.parametrize("stiffness", [5e7, 1e14])
@pytest.mark.parametrize(("mass", "stiffness_ratio"), [(0.012, 1), (0.012, 0.5), (36, 0.01)])
def test_head_on_contact_lasts_two_quarter_periods(stiffness, mass, stiffness_ratio):
    a, b = {"mass": mass, "position": [-0.03, 0]}, {"position": ["3 cm", 0], "velocity": 0}
    trajectory = solve_collision(stiffness=stiffness, rebound_stiffness=stiffness_ratio * stiffness, a=a, b=b)
    reduced_mass, restitution = mass * 0.012 / (mass + 0.012), math.sqrt(stiffness_ratio)
    quarter_period, overlap = (
        math.pi / 2 * math.sqrt(reduced_mass / stiffness),
        100 * math.sqrt(reduced_mass / stiffness),
    )
    contact_time = quarter_period * (1 + 1 / restitution)
    assert trajectory.results == approx(
        {
            "contact_time": contact_time,
            "peak_force": stiffness * overlap,
            "peak_overlap": overlap,
            "restitution": restitution,
        },
        rel=1e-9,
    )
    assert {event.name: event.time - 485e-6 for event in trajectory.events} == approx(
        {"impact": 0, "deepest": quarter_period, "release": contact_time}, rel=1e-9, abs=1e-18
    )
    assert trajectory.velocities[-1, 1, 0] == approx((1 + restitution) * reduced_mass * 100 / 0.012)
    midpoint_forces = trajectory.at(485e-6 + quarter_period / 2).forces["contact"][0]
    assert midpoint_forces[:, 0] == approx(np.array([-1, 1]) * stiffness * overlap / math.sqrt(2), rel=1e-4)


def test_stiff_oblique_collision_matches_the_rigid_limit():
    trajectory = solve_collision(
        stiffness=1e15, a={"position": [-0.03, 0.00575]}, b={"position": [0, 0], "velocity": [0, 0]}
    )
    assert trajectory.velocities[-1, :, :2] == approx(
        np.array([[25, 25 * 3**0.5], [75, -25 * 3**0.5]]), rel=1e-4
    )


@pytest.mark.parametrize("seed", range(30))
def test_random_collisions_conserve_momentum_and_total_energy(seed):
    rng = np.random.default_rng(seed)
    a = {
        "mass": sample_log_uniform(rng, 0.01, 10),
        "radius": 0.3,
        "position": [-1, rng.uniform(-0.39, 0.39)],
        "velocity": [3, 1],
    }
    b = {"mass": 1, "radius": 0.1, "position": [0, 0], "velocity": [-1, 1]}
    stiffness = sample_log_uniform(rng, 200, 1e9)
    trajectory = solve_collision(
        stiffness=stiffness, rebound_stiffness=stiffness * rng.uniform(0.05, 1), a=a, b=b
    )
    assert [event.name for event in trajectory.events] == ["impact", "deepest", "release"]
    assert np.ptp(momentum(trajectory), axis=0).max() < 1e-12
    assert np.ptp(angular_momentum(trajectory)) < 1e-11
    assert np.ptp(total_energy(trajectory)) < 1e-9 * kinetic_energy(trajectory)[0]
    assert np.abs(trajectory.forces["contact"].sum(axis=1)).max() == 0
    assert trajectory.stored_energy[-1] == 0 < trajectory.lost_energy[-1]


@pytest.mark.parametrize(
    "keys", [{"a": {"position": [-1, 1]}, "b": {"position": [1, 0]}}, {"b": {"velocity": 100}}]
)
def test_results_are_none_without_an_impact(keys):
    trajectory = solve_collision(**keys)
    assert trajectory.events == () and set(trajectory.results.values()) == {None}


def test_a_run_may_end_during_the_contact():
    position_keys = {"a": {"position": -0.03}, "b": {"position": 0.03}}
    complete = solve_collision(**position_keys)
    end_time = complete.first("deepest").time + 1e-6
    truncated = solve_collision(duration=end_time, **position_keys)
    assert truncated.duration == end_time and truncated.positions[-1] == approx(
        complete.at(end_time).positions[0]
    )
    assert (
        truncated.results["contact_time"] is None
        and truncated.results["peak_force"] == complete.results["peak_force"]
    )


def test_defaults_are_derived_from_the_given_keys():
    assert solve_collision(duration="60 us").first("release")
    _, visuals = solve_with_visuals("spring_collision", a={"mass": 0.096, "radius": 0.3})
    assert visuals.bodies[1].shape.radius == approx(0.15)


def test_default_positions_produce_a_head_on_collision():
    trajectory = solve_collision(
        stiffness=500, a={"mass": 2, "velocity": [3, 4]}, b={"mass": 1, "velocity": [0, 0]}
    )
    assert trajectory.velocities[-1, :, :2] == approx(np.outer([1 / 3, 4 / 3], [3, 4]))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rebound_stiffness": 6e7}, "rebound_stiffness: .*create energy"),
        ({"a": {"position": [0, 0]}, "b": {"position": [0.01, 0]}}, "b.position: .*overlap"),
        ({"stiffness": 1, "a": {"radius": 0.01}}, "stiffness: .*centers would meet"),
        ({"a": {"velocity": [1, 5, 2]}}, "a.velocity: .*two numbers"),
    ],
)
def test_input_errors_name_the_key(keys, message):
    with pytest.raises(InputError, match=message):
        solve_collision(**keys)
