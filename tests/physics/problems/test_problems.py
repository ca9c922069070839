"""Moments and unknowns, against closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

from helpers import sample_log_uniform
from mechanim_physics import InputError, solve
from mechanism_inputs import GRAVITY

COLLISION = {
    "box": False,
    "balls": [{"name": "Car", "mass": 3, "velocity": [4, 0]}, {"name": "Van", "mass": 1}],
}


def solve_formula(system, text, **keys):
    return solve(system, find={"value": text}, **keys).results["value"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("apex.time", 10 / GRAVITY),
        ("max.ball.height", 50 / GRAVITY),
        ("mean.ball.height", 100 / 3 / GRAVITY),
        ("min.ball.speed", 300**0.5),
        ("landing.ball.direction", -math.pi / 6),
        ("apex.ball.radial_acceleration", GRAVITY),
        ("initial.ball.tangential_acceleration", -GRAVITY / 2),
        ("apex.ball.gravity_work", -250),
        ("final.ball.gravity_impulse_y", -100),
        ("initial.ball.gravity_power", -50 * GRAVITY),
        ("final.ball.distance", 400 / GRAVITY * (0.5 + 0.75 * math.atanh(0.5))),
        ("final.ball.air_work", 0),
    ],
)
def test_quantity_at_a_moment_matches_closed_form(text, value):
    assert solve_formula("cannon", text, angle=30) == approx(value, rel=1e-9)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("impact.van.speed", 0),
        ("after.impact.van.speed", 6),
        ("final.van.car_impulse", 6),
        ("final.car.van_work", -18),
    ],
)
def test_quantities_before_and_after_impact_match_closed_form(text, value):
    assert solve_formula("bouncing_balls", text, **COLLISION) == approx(value)


def test_distance_and_extreme_are_accurate_between_samples():
    drop = {"balls": [{"position": [1, 2], "radius": 0.1}], "restitution": 0.5, "until": "wall_2"}
    assert solve_formula("bouncing_balls", "final.a.distance", **drop) == approx(1.9 * 1.5, rel=1e-8)
    assert solve_formula(
        "bouncing_balls", "max.a.height", balls=[{"position": [1, 1], "velocity": [0, 3.3]}], duration=1
    ) == approx(1 + 3.3**2 / 2 / GRAVITY, rel=1e-11)


@pytest.mark.parametrize(
    ("condition", "times"),
    [
        ("ball.height = 15 m", [1, 3]),
        ("ball.height > 15", [1]),
        ("15 > ball.height", [3]),
        ("ball.height = 19.99999 m", [2 - 2e-6**0.5, 2 + 2e-6**0.5]),
        ("ball.height = apex_height", [2]),
        ("ball.speed = 0", [2]),
        ("ball.height = 0", [4]),
        ("ball.height = 10 * t", [2]),
        ("t = apex.time / 4", [0.5]),
        ("300 ms", [0.3]),
    ],
)
def test_moment_is_found_at_crossings_and_tangencies(condition, times):
    trajectory = solve("cannon", angle=90, gravity=10, moments={"then": condition})
    assert [event.time for event in trajectory.events if event.name == "then"] == approx(times, rel=1e-7)


def test_discontinuity_satisfies_inequality_but_not_equality():
    impact = solve_formula("bouncing_balls", "impact.time", **COLLISION)
    assert (
        solve_formula("bouncing_balls", "fast.time", moments={"fast": "van.speed > 3"}, **COLLISION) == impact
    )
    with pytest.raises(InputError, match=r"moments.fast: .*never"):
        solve("bouncing_balls", moments={"fast": "van.speed = 3"}, **COLLISION)


def test_run_is_extended_to_a_moment_and_truncated_at_until():
    trajectory = solve("puck_stick", impact_parameter=0, moments={"far": "stick.distance = 500 m"})
    assert (
        trajectory.first("far").time == approx(502)
        and trajectory.duration < 1.2 * trajectory.first("far").time
    )
    truncated = solve("cannon", until="apex")
    assert truncated.duration == approx(200**0.5 / GRAVITY) and truncated.results["range"] is None
    assert solve("puck_stick", until="impact").velocities[-1, 0, 0] == 2
    assert solve("wall_rebound", until="ball.x > 7").positions[-1, 0, 0] == approx(7, abs=0.25)


@pytest.mark.parametrize("seed", range(8))
def test_unknown_is_found_across_many_decades(seed):
    rng = np.random.default_rng(seed)
    distance, angle = sample_log_uniform(rng, 1e-9, 1e12), rng.uniform(5, 85)
    speed = solve("cannon", speed="?", angle=angle, so_that=f"range = {distance:e}").results["speed"]
    assert speed == approx(math.sqrt(GRAVITY * distance / math.sin(math.radians(2 * angle))), rel=1e-6)


@pytest.mark.parametrize("range_fraction", [0.2, 0.9, 0.9999])
def test_search_finds_both_launch_angles(range_fraction):
    keys = {
        "height": 0,
        "angle": "?",
        "so_that": [f"range = {range_fraction * 400 / GRAVITY:.12f}", "angle < 90°"],
    }
    low = math.asin(range_fraction) / 2
    with pytest.raises(
        InputError,
        match=f"2 solutions: angle = {math.degrees(low):.3g}°; angle = {90 - math.degrees(low):.3g}°",
    ):
        solve("cannon", **keys)
    assert solve("cannon", **keys | {"angle": "? near 80"}).results["angle"] == approx(math.pi / 2 - low)


@pytest.mark.parametrize(
    ("system", "keys", "expected"),
    [
        (
            "cannon",
            {"angle": "? near 30", "so_that": f"range = {400 / GRAVITY:.14f}"},
            {"angle": math.pi / 4},
        ),
        (
            "cannon",
            {"speed": "?", "angle": 90, "landing_height": 20, "so_that": "landing_speed = 0.5"},
            {"speed": (40 * GRAVITY + 0.25) ** 0.5},
        ),
        ("cannon", {"speed": "?", "so_that": "range - 1 nm = 0"}, {"speed": (1e-9 * GRAVITY) ** 0.5}),
        ("cannon", {"height": "?", "speed": 0, "so_that": "flight_time = 4 s"}, {"height": 8 * GRAVITY}),
        (
            "cannon",
            {"speed": "? smallest", "angle": 30, "so_that": "apex_height > 12 m"},
            {"speed": (96 * GRAVITY) ** 0.5},
        ),
        (
            "cannon",
            {"angle": "? smallest", "so_that": f"range > {200 / GRAVITY:.12f}"},
            {"angle": math.pi / 12},
        ),
        (
            "cannon",
            {"speed": "? largest", "so_that": "30 m < range < 31 m"},
            {"speed": (31 * GRAVITY) ** 0.5},
        ),
        (
            "cannon",
            {"speed": "? smallest", "so_that": "high.time > 0", "moments": {"high": "ball.height = 5 m"}},
            {"speed": (20 * GRAVITY) ** 0.5},
        ),
        (
            "cannon",
            {"speed": "?", "angle": "? near 45", "so_that": ["range = 30", "apex_height = 7.5"]},
            {"speed": (30 * GRAVITY) ** 0.5, "angle": math.pi / 4},
        ),
        (
            "cannon",
            {"speed": "? smallest", "angle": "? near 40", "so_that": "range = 30"},
            {"speed": (30 * GRAVITY) ** 0.5},
        ),
        (
            "cannon",
            {"angle": "= 2 * a", "so_that": "flight_time = 20 m/s / gravity", "given": {"a": "? near 10"}},
            {"a": math.pi / 12},
        ),
        (
            "puck_stick",
            {"restitution": "?", "impact_parameter": 0, "so_that": "puck_vx = 0"},
            {"restitution": 0.5},
        ),
        (
            "puck_stick",
            {"puck": {"mass": "?"}, "restitution": 0, "impact_parameter": 0, "so_that": "stick_vx = 1 mm/s"},
            {"puck.mass": 2 / 1999},
        ),
        (
            "spring_collision",
            {"stiffness": "?", "so_that": "contact_time = 50 µs"},
            {"stiffness": 0.006 * (math.pi / 5e-5) ** 2},
        ),
        (
            "bouncing_balls",
            {
                "box": False,
                "restitution": 0,
                "balls": [{"mass": "?", "velocity": ["?", "?"]}, {"velocity": [0, 4]}],
                "so_that": ["final.momentum_x = 6", "final.momentum_y = 2", "final.mass = 3"],
            },
            {"a.mass": 2, "a.velocity_x": 3, "a.velocity_y": -1},
        ),
    ],
)
def test_unknowns_match_closed_forms(system, keys, expected):
    results = solve(system, **keys).results
    assert {name: results[name] for name in expected} == approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"speed": 10, "angle": "?", "so_that": "range = 50 m"},
            "nearest is range = 10.2.m, at angle = (45|135)°",
        ),
        ({"ball": {"mass": "?"}, "so_that": "range = 50 m"}, "Whatever is tried, range = 40.8"),
        ({"speed": "? largest", "so_that": "range > 5"}, "no largest value"),
        ({"ball": {"mass": "?"}, "so_that": "apex.ball.velocity_y = 0"}, "whatever ball.mass is"),
        ({"speed": "?", "gravity": 0, "so_that": "range = 5"}, "Every run failed.*range has no value"),
    ],
)
def test_failed_search_reports_the_cause(keys, message):
    with pytest.raises(InputError, match=message):
        solve("cannon", **keys)


def test_search_stops_at_run_limit(monkeypatch):
    monkeypatch.setattr("mechanim_physics.problems.search.residual_cache.MAX_SEARCH_RUNS", 5)
    with pytest.raises(InputError, match=r"so_that: .*limit of 5 runs"):
        solve("cannon", speed="?", so_that="range = 50")


@pytest.mark.parametrize(
    "raw_table",
    [
        {"speed": 5, "direction": 53.13010235},
        {"velocity": {"speed": "= 10 / 2", "direction": "53.13010235°"}},
    ],
)
def test_velocity_accepts_speed_and_direction(raw_table):
    for system, keys in {
        "bouncing_balls": {"balls": [raw_table]},
        "spring_collision": {"a": raw_table},
        "wall_rebound": {"ball": raw_table},
        "cannon": raw_table,
    }.items():
        assert solve(system, **keys).velocities[0, 0] == approx([3, 4, 0])


def test_ball_area_determines_terminal_speed():
    diver = {"mass": 75, "area": 0.18, "drag_coefficient": 0.7}
    terminal = math.sqrt(2 * 75 * GRAVITY / (1.225 * 0.18 * 0.7))
    assert solve("cannon", speed=0, height=2e4, ball=diver).results["landing_speed"] == approx(terminal)


def test_state_after_terminal_event_is_available():
    results = solve(
        "bouncing_balls",
        **COLLISION,
        until="impact",
        find={"a": "after.impact.van.speed", "b": "final.van.speed"},
    ).results
    assert (results["a"], results["b"]) == approx((6, 0))


def test_moment_in_fixed_step_run_is_found_between_steps():
    ball = {"position": [3, 2], "velocity": [7, 0]}
    keys = {"ball": ball, "rule": "exact", "moments": {"there": "ball.x = 5"}}
    assert solve_formula("wall_rebound", "there.time", **keys) == approx(2 / 7)
    assert solve_formula("wall_rebound", "after.wall.ball.velocity_x", **keys) == approx(-7)


def test_direction_is_compared_modulo_360_degrees():
    assert solve_formula("cannon", "down.time", angle=60, moments={"down": "ball.direction = 315"}) == approx(
        (300**0.5 + 10) / GRAVITY
    )


def test_boundary_search_stops_at_first_infeasible_value():
    keys = {"a": {"mass": 1, "velocity": [10, 0]}, "b": {"mass": 1, "velocity": [0, 0]}}
    stiffness = solve("spring_collision", **keys, stiffness="? largest", so_that="max.a.force < 20 kN")
    assert stiffness.results["stiffness"] == approx(20_000**2 / 50, rel=1e-6)


def test_two_unknowns_are_solved_with_one_at_its_bound():
    balls = [{"name": "a", "mass": 3, "speed": "? near 3"}, {"name": "b", "mass": 1, "position": [5, 0]}]
    balls[0]["position"] = [0, 0]
    so_that = ["final.a.velocity_x = 3", "final.b.velocity_x = 3"]
    results = solve("bouncing_balls", box=False, balls=balls, restitution="?", so_that=so_that).results
    assert (results["a.speed"], results["restitution"]) == approx((4, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"speed": "?", "angle": 30, "so_that": "range = 4 * apex_height"}, "no speed will give"),
        (
            {"speed": "? smallest", "moments": {"low": "ball.height = -5"}, "so_that": "low.time > 0"},
            "never comes",
        ),
        (
            {"speed": "? near 20", "angle": "? near 40", "so_that": ["range = 30", "2 * range = 60"]},
            "do not fix",
        ),
        ({"speed": "?", "so_that": "range > 1 and range < 2"}, "in a list"),
        ({"speed": "2*v"}, "starts with ="),
        ({"speed": "v"}, "starts with ="),
        ({"find": {"value": "2 * g"}}, "Did you mean gravity"),
        ({"find": {"value": "log(2)"}}, "Did you mean ln"),
        ({"given": {"F": "10 lb"}, "find": {"value": "F * speed"}}, "a momentum or a power"),
        ({"given": {"F": "10 lb", "m": "2 lb"}, "gravity": "= F / m"}, "Write lbf"),
        ({"given": {"f": "60 rpm"}, "find": {"value": "pi * f"}}, "counts as 2π already"),
    ],
)
def test_problem_without_unique_answer_is_rejected(keys, message):
    with pytest.raises(InputError, match=message):
        solve("cannon", **keys)


@pytest.mark.parametrize(
    ("text", "value"),
    [("F * 2 m", 88.96443), ("F * gravity", 44.49741), ("2 * pi / f", 1)],
)
def test_pounds_and_revolutions_are_disambiguated_by_dimension(text, value):
    assert solve_formula("cannon", text, given={"F": "10 lb", "f": "60 rpm"}) == approx(value)


def test_body_names_differing_only_in_case_are_ambiguous():
    balls = [{"name": "m", "velocity": [4, 0]}, {"name": "M"}]
    for text in ("final.M.speed", "M.mass"):
        with pytest.raises(InputError, match="could be m or M"):
            solve_formula("bouncing_balls", text, box=False, balls=balls)


@pytest.mark.parametrize(
    ("g", "gravity"),
    [("1.62 m/s^2", 1.62), (9.8, 9.8), ("-10 m/s^2", 10), ("32 ft/s^2", 9.7536), ("3 m", 9.81), (3, 3)],
)
def test_given_g_determines_projectile_range(g, gravity):
    flight = solve("cannon", speed=10, angle=45, given={"g": g})
    assert flight.results["range"] == approx(100 / gravity)


def test_given_g_does_not_override_explicit_or_zero_gravity():
    assert solve("cannon", gravity=5, given={"g": "9.8 m/s^2"}).gravity == 5
    assert solve("bouncing_balls", box=False, given={"g": "9.8 m/s^2"}).gravity == 0


@pytest.mark.parametrize(
    ("keys", "find", "message"),
    [
        ({}, {"v": "2 * crate.distance"}, "initial.crate.distance"),
        ({"kinetic_friction": 0.2}, {}, "mean friction"),
    ],
)
def test_common_mistake_gets_specific_suggestion(keys, find, message):
    with pytest.raises(InputError, match=message):
        solve("mechanism", crate={"part": "block", "on": "floor", "speed": 1, **keys}, find=find)
