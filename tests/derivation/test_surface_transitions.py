"""A body that passes from a slope to the level, or the reverse."""

import math
import tomllib
from pathlib import Path

import pytest

from mechanim.analysis.givens.given_list import list_givens
from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanim.derivation.deriver import derive_solution
from mechanim.quiz.version_content import _format_given_lines
from mechanim.text.paragraphs import format_plain_line
from mechanim_physics import InputError

DISTANCE = 'd = "rest.skier.snow_distance"'
SPEED = 'v = "foot.skier.speed"'


def solve_skier(find, hill="height = 12", tables=""):
    text = f"""system = "mechanism"
    find = {{ {find} }}
    [physics]
    hill = {{ part = "incline", {hill} }}
    snow = {{ part = "floor", friction = 0.18 }}
    skier = {{ part = "block", on = "hill", at = "top" }}
    {tables}"""
    return solve_variants(build_clip(tomllib.loads(text), Path("skier.toml")))[0]


def format_quiz_givens(variant):
    return " ".join(format_plain_line(paragraph[0]) for paragraph in _format_given_lines([variant]))


@pytest.mark.parametrize(
    ("find", "hill", "expected"),
    [
        (DISTANCE, "height = 12", 12 / 0.18),
        (SPEED, "height = 12", math.sqrt(2 * 9.81 * 12)),
        (SPEED, "height = 12, mass = 1e9", math.sqrt(2 * 9.81 * 12)),
        (DISTANCE, "height = 3, length = 5, friction = 0.1", (3 - 0.1 * 4) / 0.18),
        ('d = "rest.skier.hill_distance"', "length = 7", 7),
    ],
)
def test_answer_needs_no_angle(find, hill, expected):
    variant = solve_skier(find, hill)
    (formula,) = variant.clip.problem.finds.values()
    assert variant.solution.evaluator.evaluate_scalar(formula.expression) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("find", "hill"),
    [
        ('d = "rest.skier.distance"', "height = 12"),
        (SPEED, "length = 12"),
        ('a = "initial.skier.acceleration"', "height = 12, friction = 0.9"),
    ],
)
def test_answer_that_depends_on_omitted_angle_is_refused(find, hill):
    with pytest.raises(InputError, match=r"hill\.angle"):
        solve_skier(find, hill)


def test_distance_on_one_surface_is_derived():
    assert derive_solution(solve_skier(DISTANCE)).answers["d"].formula


def test_quiz_lists_gravity_only_if_an_answer_depends_on_it():
    assert "9.81" not in format_quiz_givens(solve_skier(DISTANCE))
    assert "9.81" in format_quiz_givens(solve_skier(SPEED))
    assert not format_quiz_givens(solve_skier(SPEED, tables="[show]\ngivens = false"))


def test_moment_that_repeats_the_height_is_not_a_given():
    variant = solve_skier('v = "low.skier.speed"', tables='[moments]\nlow = "skier.displacement_y = -12 m"')
    assert not any("displacement_y" in name for given in list_givens(variant) for name in given.names)
