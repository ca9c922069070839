"""Binding of the givens `g` and `G` to the gravity keys."""

import math

import pytest
from pytest import approx

from mechanim.analysis.labels import build_caption
from mechanim_physics import InputError, find_system, solve, system_registry
from mechanim_physics.own import Ball, Equations, number
from mechanim_physics.problems.problem import Problem

ROCK = {"rock": {"part": "block", "height": 10}}
ORBIT = {
    "world": {"part": "planet", "mass": 6e24, "fixed": True},
    "probe": {"part": "ball", "orbits": "world", "separation": 7e6},
    "duration": 100,
}


@pytest.mark.parametrize("g", [1.62, "1,62", -1.62, "= 9.72 / 6", "1.62 N/kg", f"{1.62 / 9.80665} g"])
@pytest.mark.parametrize("system", ["cannon", "mechanism", "bouncing_balls", "turning", "gyroscope"])
def test_given_g_sets_gravity(system, g):
    problem = Problem(find_system(system), ROCK if system == "mechanism" else {}, {"g": g})
    assert problem.initial_parameters.gravity == approx(1.62)


@pytest.mark.parametrize("g", ["?", "? near 2", "? m/s^2", "? g"])
def test_unknown_g_is_solved_for(g):
    trajectory = solve("cannon", speed=0, height=10, given={"g": g}, so_that="flight_time = 4 s")
    assert (trajectory.results["g"], trajectory.gravity) == approx((1.25, 1.25))


@pytest.mark.parametrize(
    ("g", "physics"),
    [
        (3, {"height": "= g"}),
        (3, {"speed": "= g * 2 m/s"}),
        ("3 m", {}),
        ("500 g", {"ball": {"mass": "= 2 * g"}}),
        ("= 6 m / 2 m", {}),
        ("= range / apex_height", {}),
    ],
)
def test_given_g_of_another_dimension_leaves_gravity_unchanged(g, physics):
    assert solve("cannon", given={"g": g}, **physics).gravity == 9.81


def test_unitless_g_is_an_acceleration_in_formulas_with_units():
    given = {"g": 1.62, "m": "500 g", "h": "2 m"}
    problem = Problem(find_system("cannon"), {"speed": "= sqrt(2 * g * h)"}, given)
    assert (problem.initial_parameters.speed, problem.initial_parameters.gravity) == approx(
        (math.sqrt(6.48), 1.62)
    )
    assert problem.parse_formula("m * g") == (approx(0.81), "N")


def test_g_can_be_derived_from_a_unitless_gravitational_constant():
    given = {"G": 6e-11, "M": "8e22 kg", "R": "2000 km", "g": "= G * M / R^2"}
    assert solve("cannon", given=given).gravity == approx(1.2)


def test_variant_overrides_given_g(make_clip):
    text = """
        given.g = 1.62
        labels.note = "{gravity}"
        compare = [{label = "Moon"}, {label = "Mars", given.g = 3.7}]
    """
    variants = make_clip("cannon", text).variants
    notes = [build_caption(variant, variant.compute_solution(), "note").plain_text for variant in variants]
    assert notes == ["1.62\u00a0m/s²", "3.7\u00a0m/s²"]


def test_custom_system_may_name_gravity_g(monkeypatch):
    monkeypatch.setattr(system_registry, "_custom_systems", {})

    class FallWithG(Equations):
        g: float = number(9.81, "m/s²", 0, 100)
        duration: float = number(1, "s", 0, 10)

        def start(self):
            return [0, 0]

        def rates(self, t, state):
            return [state[1], -self.g]

        def shapes(self, t, state):
            return [Ball("ball", 1, (0, state[0]))]

    assert solve("fall_with_g", given={"g": 1.62}).positions[-1, 0, 1] == approx(-0.81)


@pytest.mark.parametrize(
    "keys",
    [{"given": {"G": "1.3e-10 N*m^2/kg^2"}}, {"given": {"G": 1.3e-10}}, {"gravitational_constant": 1.3e-10}],
)
def test_run_and_formula_use_the_same_gravitational_constant(keys):
    find = {
        "v": "final.probe.speed",
        "a": "final.probe.acceleration",
        "formula": "G * world.mass / (7e6 m)^2",
    }
    results = solve("mechanism", **ORBIT, **keys, find=find).results
    acceleration = 1.3e-10 * 6e24 / 7e6**2
    expected = [math.sqrt(acceleration * 7e6), acceleration, acceleration]
    assert [results[name] for name in find] == approx(expected)


def test_given_weight_named_capital_g_is_not_the_constant():
    assert (
        Problem(find_system("mechanism"), ORBIT, {"G": "50 N"}).initial_parameters.gravitational_constant
        == 6.6743e-11
    )


def test_gravitational_constant_needs_a_planet():
    with pytest.raises(InputError, match="no effect without a planet"):
        solve("mechanism", **ROCK, gravitational_constant=1e-10)
