"""Extension of a run to its extremes, with limits on the counted work instead of the elapsed time."""

import itertools
import math
import time

import cloudpickle
import pytest
from pytest import approx

from mechanim_physics import InputError, solve
from mechanim_physics.problems.problem import Problem
from mechanim_physics.problems.solver import solve_problem
from mechanim_physics.system_registry import find_system

BLOCK = {"part": "block", "on": "floor"}
PUSH = {"part": "force", "on": "cart", "size": 2}
STICK = {"part": "rod", "length": 0.5, "position": [0, 0], "direction": 70, "spin": 20}
DAMPED_CART = {
    "cart": BLOCK,
    "coil": {"part": "spring", "ends": ["wall", "cart"], "stiffness": 100, "damping": 0.02, "stretch": 0.1},
    "moments": {"faded": "energy = 0.4 J"},
}


def solve_formula(formula, system="mechanism", **physics):
    return solve(system, find={"q": formula}, **physics).results["q"]


def test_run_is_extended_to_maximum_beyond_default_duration():
    trajectory = solve("mechanism", stick=STICK | {"speed": 35}, find={"h": "max.stick.displacement_y"})
    rise_time = 35 * math.sin(math.radians(70)) / 9.81
    assert trajectory.results["h"] == approx(9.81 * rise_time**2 / 2)
    assert rise_time < trajectory.duration < 1.5 * rise_time


def test_search_uses_maximum_of_extended_run():
    path = {"given": {"v": "? near 25 m/s"}, "z": "= v * t - 1 m/s^2 * t^2"}
    assert solve_formula("v", "space_path", **path, so_that="max.particle.z = 225 m") == approx(30)


@pytest.mark.parametrize(
    ("formula", "system", "physics", "expected"),
    [
        ("max.particle.z", "space_path", {"z": "= 30 * t - t^2"}, 225),
        ("min.particle.x", "space_path", {"x": "= t^2 - 30 * t"}, -225),
        (
            "max.a.height",
            "bouncing_balls",
            {"box": False, "gravity": 1, "balls": [{"position": [0, 0], "velocity": [0, 40]}]},
            800,
        ),
        (
            "max.ball.x",
            "wall_rebound",
            {
                "rule": "exact",
                "ball": {"radius": 0.5, "position": [1, 1], "velocity": [-5, 0]},
                "box": {"width": 8, "height": 4},
            },
            7.5,
        ),
    ],
)
def test_other_systems_are_extended_to_an_extreme(formula, system, physics, expected):
    assert solve_formula(formula, system, **physics) == approx(expected)


def test_asymptotic_extreme_equals_its_limit():
    drag = {"part": "drag", "on": "cart", "linear": 0.5}
    assert solve_formula("max.cart.speed", cart=BLOCK, push=PUSH, drag=drag) == approx(4, rel=1e-6)


def test_driven_oscillator_is_extended_to_steady_state_amplitude():
    coil = {"part": "spring", "ends": ["wall", "cart"], "stiffness": 1, "damping": 0.5}
    push = PUSH | {"size": "= 1 N * sin(1 rad/s * t)"}
    assert solve_formula("max.coil.stretch", cart=BLOCK, coil=coil, push=push) == approx(2, rel=1e-5)


def test_unbounded_extreme_requires_a_duration():
    with pytest.raises(InputError, match=r"find.q: max.cart.speed depends on the duration.*still rising"):
        solve_formula("max.cart.speed", cart=BLOCK, push=PUSH)
    assert solve_formula("max.cart.speed", cart=BLOCK, push=PUSH, duration=3) == approx(6)
    assert solve_formula("max.cart.speed", cart=BLOCK, push=PUSH, until="cart.distance = 4 m") == approx(4)


def test_label_shows_an_unbounded_extreme_within_the_default_duration():
    physics = {"cart": BLOCK, "push": PUSH}
    system = find_system("mechanism")
    expression = (
        Problem(system, physics, reference_point=None, find={"v": "max.cart.speed"}).finds["v"].expression
    )
    solution = solve_problem(Problem(system, physics, reference_point=None), {"label": expression})
    assert cloudpickle.loads(cloudpickle.dumps(solution)).evaluator.evaluate_scalar(expression) == approx(
        2 * 2
    )


def test_extreme_within_the_default_duration_does_not_change_it():
    default = solve("mechanism", cart=BLOCK, push=PUSH)
    assert (
        solve("mechanism", cart=BLOCK, push=PUSH, find={"v": "min.cart.speed"}).duration == default.duration
    )


def test_results_do_not_depend_on_elapsed_time(monkeypatch):
    for name in ("monotonic", "perf_counter", "process_time"):
        monkeypatch.setattr(time, name, itertools.count(step=1000.0).__next__)
    assert solve_formula("faded.time", **DAMPED_CART) == approx(math.log(1.25) / 0.02, rel=0.01)
    assert solve_formula("speed", "cannon", speed="?", angle=45, so_that="range = 10 m") == approx(
        math.sqrt(98.1)
    )


@pytest.mark.parametrize(
    ("constant", "value", "message"),
    [
        ("problems.extending.MAX_EXTENSION_WORK", 1000, "A run that takes over 1,000 units of work"),
        ("systems.mechanism.solver.MAX_SOLVE_WORK", 100_000, "this run takes over 100,000 units of work"),
        ("multibody.simulation.MAX_STEPS", 20, "this run takes over 20 steps"),
    ],
)
def test_unreached_moment_error_names_the_limit(monkeypatch, constant, value, message):
    monkeypatch.setattr(f"mechanim_physics.{constant}", value)
    with pytest.raises(InputError, match=f"energy = 0.4 J has not been reached by .*{message}"):
        solve_formula("faded.time", **DAMPED_CART)


def test_unreached_trigger_error_names_the_limit(monkeypatch):
    monkeypatch.setattr("mechanim_physics.multibody.simulation.MAX_STEPS", 20)
    with pytest.raises(InputError, match=r"push.from: faded has not been reached.*over 20 steps"):
        solve("mechanism", **DAMPED_CART, push=PUSH | {"from": "faded"})


def test_search_stops_at_work_limit(monkeypatch):
    monkeypatch.setattr("mechanim_physics.problems.search.residual_cache.MAX_SEARCH_WORK", 10_000)
    with pytest.raises(InputError, match=r"so_that: .*limit of 10,000 units of work"):
        solve("cannon", speed="?", so_that="range = 10 m")


def test_short_steps_at_the_onset_of_a_slip_are_not_rejected():
    turntable = {"part": "wheel", "hinge": "center", "radius": 0.3, "angular_acceleration": 2}
    coin = {"part": "block", "on": "turntable", "at": 0.1, "friction": 0.3}
    spin = solve_formula(
        "slip.turntable.spin", seen_from_above=True, turntable=turntable, coin=coin, duration=4.064
    )
    assert spin == approx(((0.3 * 9.81 / 0.1) ** 2 - 2**2) ** 0.25)
