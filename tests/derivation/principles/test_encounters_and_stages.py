"""Oblique impacts, equal heights, tangential acceleration and staged relative motion."""

import tomllib
from pathlib import Path

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.derivation.deriver import derive_solution
from mechanim.derivation.presentation import list_derived_steps
from mechanim.derivation.result import Answer, Derivation

OBLIQUE_IMPACT = """seen_from_above = true
restitution = 0.5
a = { part = "ball", mass = 1, radius = 0.04, position = [-0.5, 0], speed = 4, direction = 0, friction = 0 }
b = { part = "ball", mass = 2, radius = 0.06, position = [0, 0.028], friction = 0 }"""
EQUAL_HEIGHTS = """a = { part = "ball", height = 10, lane = 1 }
b = { part = "ball", height = 0, speed = 20, direction = "up", lane = 2 }
until = 'a.height = b.height'"""
CIRCULAR_MOTION = """seen_from_above = true
car = { part = "block", circle = 50, acceleration = 3 }
duration = 4"""
ROUND_TRIP = """seen_from_above = true
river = { part = "current", speed = 2, direction = 0 }
boat = { part = "block", direction = 0, relative_to = "river", stages = [
    { speed = 5, until = "boat.displacement_x = 42 m" },
    { speed = -5, until = "boat.displacement_x = 0" }] }"""


def solve_variant(physics, find):
    text = f'system = "mechanism"\nfind.answer = "{find}"\n[physics]\n{physics}'
    return solve_variants(build_clip(tomllib.loads(text), Path("clip.toml")))[0]


@pytest.mark.parametrize(
    ("physics", "find", "expected"),
    [
        (OBLIQUE_IMPACT, "after.impact.b.speed", 1.5 * 4 * 0.96 / 3),
        (EQUAL_HEIGHTS, "final.time", 10 / 20),
        (CIRCULAR_MOTION, "final.car.radial_acceleration", 12**2 / 50),
        (ROUND_TRIP, "final.time", 42 / 7 + 42 / 3),
    ],
    ids=["oblique_impact", "equal_heights", "circular_motion", "round_trip"],
)
def test_formula_matches_closed_form(physics, find, expected):
    variant = solve_variant(physics, find)
    formula, solution = derive_solution(variant).answers["answer"].formula, variant.solution
    assert formula
    expression = solution.problem.parse_formula(formula).expression
    assert solution.evaluator.evaluate_scalar(expression) == pytest.approx(expected)


@pytest.mark.parametrize(("find_value", "expected"), [(6.0, ["answer"]), (7.0, ["F", "answer"])])
def test_unknown_key_uses_figure_symbol_and_is_not_repeated(find_value, expected):
    physics = """box = { part = "block", on = "floor", mass = 2 }
push = { part = "force", on = "box", size = "?", direction = "right" }
duration = 1
so_that = 'final.box.speed = 3 m/s'"""
    variant = solve_variant(physics, "initial.box.push_force")
    derivation = Derivation([], {"push.size": Answer(6.0, "N"), "answer": Answer(find_value, "N")})
    assert [step.text.split()[0] for step in list_derived_steps(variant, derivation)] == expected
