"""Each mistake's value equals the closed form of that mistake, and so its feedback is true."""

import tomllib
from functools import cache
from math import cos, pi, radians, sin, sqrt
from pathlib import Path

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.derivation.mistakes.base import list_mistake_classes
from mechanim.derivation.mistakes.wrong_answers import MutatedSystems

G = 9.81
SINE, COSINE = sin(radians(35)), cos(radians(35))
RAMP = 'ramp = { part = "incline", angle = 35 }\n'
PULLEY = (
    'wheel = { part = "pulley" }\ncord = { part = "rope", ends = ["light", "heavy"], over = ["wheel"] }\n'
)
CARTS = 'floor = { part = "floor" }\nfirst = { part = "block", mass = 2, on = "floor", speed = 6 }\n'
PROBLEMS = {
    "slope": (
        RAMP + 'crate = { part = "block", mass = 2, on = "ramp", friction = 0.2 }',
        "initial.crate.acceleration",
        {
            "SineCosineSwap": [G * (COSINE - 0.2 * SINE)],
            "NormalForceEqualsWeight": [G * (SINE - 0.2)],
            "FrictionOmitted": [G * SINE],
            "FrictionReversed": [G * (SINE + 0.2 * COSINE)],
            "FreeFallAssumed": [G],
        },
    ),
    "pull": (
        'floor = { part = "floor" }\nsled = { part = "block", mass = 4, on = "floor", friction = 0.2 }\n'
        'pull = { part = "force", on = "sled", size = 30, direction = 35 }',
        "initial.sled.acceleration",
        {"NormalForceEqualsWeight": [30 * COSINE / 4 - 0.2 * G]},
    ),
    "atwood": (
        'light = { part = "block", mass = 2 }\nheavy = { part = "block", mass = 3 }\n' + PULLEY,
        "initial.heavy.acceleration",
        {"TensionEqualsWeight": [G / 3, G / 2]},
    ),
    "rolling": (
        RAMP + 'ball = { part = "ball", mass = 2, on = "ramp", friction = 0.9 }',
        "initial.ball.acceleration",
        {
            "RotationalInertiaOmitted": [G * SINE],
            "ShapeFactorOmitted": [G * SINE / 2],
            "DiskAssumed": [G * SINE / 1.5],
            "RadiusNotSquared": [],  # its value would depend on the radius, which is not stated
        },
    ),
    "cylinder": (
        RAMP + 'disk = { part = "wheel", mass = 2, radius = 0.1, on = "ramp" }',
        "initial.disk.acceleration",
        {"RadiusNotSquared": [G * SINE / (1 + 0.5 / 0.1)]},
    ),
    "flight": (
        'floor = { part = "floor" }\nball = { part = "block", on = "floor", speed = 20, direction = 35 }',
        "landing.ball.displacement_x",
        {
            "WholeSpeed": [800 * COSINE / G, 800 * SINE / G],
            "AscentOnly": [400 * SINE * COSINE / G],
        },
    ),
    "sticking": (
        CARTS + 'second = { part = "block", mass = 3, on = "floor", speed = -1 }\nrestitution = 0',
        "after.impact.first.velocity_x",
        {
            "MomentumReversed": [-3, 3],
            "EnergyConservedInSticking": [sqrt(75 / 5)],
            "OneMassForTotal": [9 / 3, 9 / 2],
        },
    ),
    "swing": (
        'bob = { part = "ball", mass = 2 }\n'
        'cord = { part = "rope", ends = ["ceiling", "bob"], length = 1.5, swing = 35 }',
        "max.cord.tension",
        {
            "WeightOmittedInCircle": [4 * G * (1 - COSINE)],
            "HalfOmittedInKineticEnergy": [2 * G * (2 - COSINE)],
            "DepthForRise": [2 * G * (1 + 2 * COSINE)],
        },
    ),
    "orbit": (
        'earth = { part = "planet", mass = 6e24, radius = 6.4e6, fixed = true }\n'
        'probe = { part = "ball", orbits = "earth", altitude = 2e6 }',
        "initial.probe.speed",
        {
            "AltitudeForRadius": [sqrt(6.6743e-11 * 6e24 / 2e6)],
            "AltitudeOmitted": [sqrt(6.6743e-11 * 6e24 / 6.4e6)],
        },
    ),
    "spring": (
        'floor = { part = "floor" }\nblock = { part = "block", mass = 2, on = "floor" }\n'
        'coil = { part = "spring", ends = ["wall", "block"], stiffness = 18, stretch = 0.1 }',
        "period",
        {"TwoPiOmitted": [1 / 3], "SquareRootOmitted": [2 * pi / 9], "FrequencyRatioInverted": [6 * pi]},
    ),
    "skid": (
        'floor = { part = "floor" }\n'
        'car = { part = "block", on = "floor", speed = "36 km/h", friction = 0.5, static_friction = 0.8 }',
        "rest.car.distance",
        {"KilometersPerHourNotConverted": [36**2 / G], "CoefficientsSwapped": [100 / (1.6 * G)]},
    ),
    "wheel": (
        'floor = { part = "floor" }\n'
        'wheel = { part = "wheel", on = "floor", radius = "= d / 2", spin = "= n" }\n'
        '[given]\nd = "0.6 m"\nn = "-120 rpm"',
        "initial.wheel.speed",
        {"DiameterForRadius": [0.6 * 4 * pi], "RevolutionsNotConverted": [0.3 * 2]},
    ),
    "rod": (
        'rod = { part = "rod", mass = 2, length = 1.2, hinge = 0 }',
        "abs(initial.rod.angular_acceleration)",
        {"WeightAtEnd": [3 * G / 1.2], "RodAboutCenter": [6 * G / 1.2]},
    ),
}


@cache
def list_wrong_answers(name):
    physics, formula, _ = PROBLEMS[name]
    text = f'system = "mechanism"\n[physics]\n{physics}\n[find]\nx = "{formula}"'
    variant = solve_variants(build_clip(tomllib.loads(text), Path("problem.toml")))[0]
    expected = variant.solution.evaluator.evaluate_scalar(variant.clip.problem.finds["x"].expression)
    return MutatedSystems(variant, "x").list_wrong_answers(variant, expected)


@pytest.mark.parametrize(
    ("name", "class_name"),
    [
        pytest.param(name, class_name, marks=() if name in ("slope", "atwood") else pytest.mark.slow)
        for name, (*_, values) in PROBLEMS.items()
        for class_name in values
    ],
)
def test_a_mistake_gives_its_closed_form(name, class_name):
    feedback = next(mistake.feedback for mistake in list_mistake_classes() if mistake.__name__ == class_name)
    values = [answer.value for answer in list_wrong_answers(name) if answer.feedback == feedback]
    assert sorted(values) == pytest.approx(sorted(PROBLEMS[name][2][class_name]), rel=1e-4)


def test_feedback_names_the_radius_and_the_inverted_factor():
    feedback = {(answer.feedback, answer.symbol_latex) for answer in list_wrong_answers("cylinder")}
    assert ("This does not square the radius.", "") in feedback
    assert ("This does not square the distance.", "") not in feedback
    assert any("{symbol}" in text and symbol == "R" for text, symbol in feedback)
