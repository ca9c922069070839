"""Derivations by calculus, relative velocity, orbits and limiting cases, against closed forms."""

import math
import tomllib
from pathlib import Path

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.clip.toml_reader import normalize_keys
from mechanim.derivation.deriver import derive_solution

GRAVITY = 9.81
BANK = math.radians(20)
EARTH_PARAMETER = 6.6743e-11 * 6e24
slow = pytest.mark.slow


def derive_clip(system, physics, find):
    """Return the derivation for the find `answer`, and the value of its formula or None."""
    text = f'system = "{system}"\n[physics]\n{physics}\n[find]\nanswer = "{find}"'
    variant = solve_variants(build_clip(normalize_keys(tomllib.loads(text)), Path("clip.toml")))[0]
    derivation, solution = derive_solution(variant), variant.solution
    if not (formula := derivation.answers["answer"].formula):
        return derivation, None
    return derivation, solution.evaluator.evaluate_scalar(solution.problem.parse_formula(formula).expression)


def make_cart(keys, rest="duration = 2"):
    return f'cart = {{ part = "block", on = "floor", mass = 4, {keys} }}\n{rest}'


@pytest.mark.parametrize(
    ("system", "physics", "find", "expected", "displayed"),
    [
        (
            "mechanism",
            make_cart('x = "= 3 m/s^3 * t^3"'),
            "final.cart.acceleration_x",
            36,
            r"\frac{d v_x}{dt}",
        ),
        (
            "mechanism",
            make_cart('speed = 1, acceleration = "= 6 m/s^3 * t"'),
            "final.cart.distance",
            10,
            r"\int",
        ),
        (
            "mechanism",
            make_cart(
                "speed = 1", 'push = { part = "force", on = "cart", size = "= 6 N/s * t" }\nduration = 2'
            ),
            "final.cart.speed",
            4,
            r"J = \int",
        ),
        pytest.param(
            "mechanism",
            make_cart(
                "speed = 1",
                'push = { part = "force", on = "cart", size = "= 3 N/m^2 * cart.displacement_x^2" }\n'
                'until = "cart.displacement_x = 2 m"',
            ),
            "final.cart.speed",
            math.sqrt(5),
            r"W = \int",
            marks=slow,
        ),
        pytest.param(
            "mechanism",
            'gravity = 0\nbead = { part = "ball", mass = 2, position = [0, 0], speed = 3 }\n'
            'well = { part = "force", on = "bead", potential = "= 5 J/m^4 * x^4" }',
            "turn.bead.force_x",
            -20 * (9 / 5) ** 0.75,
            r"\frac{dU}{dx}",
            marks=slow,
        ),
        (
            "mechanism",
            make_cart("speed = 5", 'oil = { part = "drag", on = "cart", linear = 3 }\nduration = 2'),
            "final.cart.speed",
            5 * math.exp(-1.5),
            r"\frac{dv}{dt}",
        ),
        (
            "mechanism",
            'seen_from_above = true\nriver = { part = "current", speed = 2 }\n'
            'boat = { part = "block", speed = 4, direction = 120, relative_to = "river" }\n'
            'until = "boat.displacement_y = 90 m"',
            "final.time",
            90 / (4 * math.sin(math.radians(60))),
            "",
        ),
        (
            "mechanism",
            'gravity = 0\nuntil = "burnout"\n'
            'probe = { part = "rocket", mass = 200, fuel = 600, burn_rate = 20, exhaust_speed = 1500 }',
            "burnout.probe.speed",
            1500 * math.log(4),
            r"\ln",
        ),
        pytest.param(
            "mechanism",
            'world = { part = "planet", mass = 6e24, fixed = true }\n'
            'probe = { part = "ball", orbits = "world", separation = 9e6, speed = 7500 }',
            "period",
            math.tau * math.sqrt((2 / 9e6 - 7500**2 / EARTH_PARAMETER) ** -3 / EARTH_PARAMETER),
            "",
            marks=slow,
        ),
        (
            "turning",
            "radius = 60\nbank = 20\nspeed = 15\nfriction = 0.2",
            "greatest_speed",
            math.sqrt(60 * GRAVITY * math.tan(BANK + math.atan(0.2))),
            "",
        ),
        ("turning", 'kind = "rotor"\nradius = 3\nspeed = 9', "friction_needed", GRAVITY * 3 / 81, ""),
        ("turning", 'kind = "conical_pendulum"\nlength = 2\nspin = 3', "angle", math.acos(GRAVITY / 18), ""),
        (
            "gyroscope",
            "radius = 0.1\narm = 0.2\nspin = 200\nhollow = true",
            "simple_precession",
            GRAVITY * 0.2 / (0.01 * 200),
            r"\tau",
        ),
        (
            "spring_collision",
            "stiffness = 3000\na = { mass = 1, velocity = [2, 0] }\nb = { mass = 3, velocity = [0, 0] }",
            "peak_force",
            2 * math.sqrt(3000 * 0.75),
            "",
        ),
        pytest.param(
            "mechanism",
            make_cart(
                "friction = 0.2, static_friction = 0.5",
                'push = { part = "force", on = "cart", size = "? smallest" }\nduration = 1\n'
                'so_that = "final.cart.speed > 0"',
            ),
            "push.size",
            0.5 * 4 * GRAVITY,
            "f_s",
            marks=slow,
        ),
    ],
)
def test_formula_matches_closed_form(system, physics, find, expected, displayed):
    derivation, value = derive_clip(system, physics, find)
    assert value == pytest.approx(expected, rel=1e-5)
    assert any(displayed in step.latex for step in derivation.steps)


def test_zero_answer_has_its_reason():
    derivation, value = derive_clip("mechanism", make_cart("speed = 3"), "final.cart.normal_work")
    assert value == 0
    assert "perpendicular" in derivation.steps[-1].reason.template


def test_wide_swing_has_an_equation_of_motion_and_no_formula():
    physics = (
        'bob = { part = "ball" }\ncord = { part = "rope", ends = ["ceiling", "bob"], length = 1, swing = 70 }'
    )
    derivation, value = derive_clip("mechanism", physics, "period")
    assert value is None
    assert any(r"\frac{d^2\theta}{dt^2}" in step.latex for step in derivation.steps)
    assert any(r"T \approx" in step.latex for step in derivation.steps)
