"""The search for unknowns that are magnitudes or that have no finite extremum."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError, solve

BLOCK = {"part": "block", "mass": 4, "on": "floor", "friction": 0.3, "static_friction": 0.5}
STATIC_LIMIT = 0.5 * 4 * 9.81


def solve_push(force, condition, block=BLOCK, **tables):
    push = {"part": "force", "on": "box", **force}
    return solve("mechanism", box=block, push=push, duration=0.1, so_that=condition, **tables).results


@pytest.mark.parametrize(
    ("force", "expected"),
    [
        ({"size": "= F"}, STATIC_LIMIT),
        ({"size": "= -2 * F"}, STATIC_LIMIT / 2),
        ({"size": "= F + 30 N"}, STATIC_LIMIT - 30),
        ({"components": ["= 0.8 * F", "= 0.6 * F"]}, STATIC_LIMIT / 1.1),
    ],
)
def test_smallest_given_in_a_force_is_the_static_limit(force, expected):
    results = solve_push(force, "initial.box.acceleration > 0", given={"F": "? smallest"})
    assert results["F"] == approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("size", "condition", "expected"),
    [
        ("? smallest", "initial.box.acceleration > 0", STATIC_LIMIT),
        ("?", "initial.box.acceleration = 5", 20 + 0.3 * 4 * 9.81),
        ("?", "initial.box.acceleration_x = -5", -20 - 0.3 * 4 * 9.81),
        ("? near -30", "initial.box.acceleration = 5", -20 - 0.3 * 4 * 9.81),
        ("? smallest", "initial.box.acceleration < 5", 0),
    ],
)
def test_search_prefers_non_negative_size(size, condition, expected):
    assert solve_push({"size": size}, condition)["push.size"] == approx(expected, rel=1e-5)


def test_unknown_speed_has_no_mirror_solution():
    balls = [{"name": "a", "mass": 2, "speed": "?", "position": [0, 0]}]
    trajectory = solve(
        "bouncing_balls", box=False, balls=balls, duration=1, so_that="final.kinetic_energy = 5 J"
    )
    assert trajectory.results["a.speed"] == approx(math.sqrt(5))


def test_unbounded_force_is_rejected():
    with pytest.raises(InputError, match="no smallest value"):
        solve_push({"size": "? smallest"}, "initial.box.acceleration_x < 0")


def test_duration_limit_is_not_reported_as_feasible_boundary():
    with pytest.raises(InputError, match="no largest value"):
        solve("mechanism", box=BLOCK | {"speed": "? largest"}, so_that="rest.box.distance > 10")


@pytest.mark.parametrize(
    ("selection_rule", "physics"),
    [
        ("largest", {"speed": "= q", "so_that": "range > 5"}),
        ("largest", {"height": "= q", "so_that": "flight_time > 1"}),
        ("smallest", {"ball": {"mass": "= q"}, "so_that": "range > 1"}),
    ],
)
def test_field_range_limit_is_not_reported_as_feasible_boundary(selection_rule, physics):
    with pytest.raises(InputError, match=f"no {selection_rule} value"):
        solve("cannon", given={"q": f"? {selection_rule}"}, **physics)
