"""The course's problems on tipping and joints agree with their closed forms."""

import math

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.examples import list_example_lectures
from mechanim.clip.lecture import load_lecture


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "name", "expected"),
    [
        (8, "F", 60 * 9.81 * 0.7 / (2 * 1.5)),
        (9, "theta", math.atan(0.6 / 1.2)),
        (10, "T", 5 * 9.81 * 2 / (2 * (2 - 0.6) * math.tan(math.radians(65)))),
    ],
)
def test_answer_equals_closed_form(number, name, expected):
    clip = load_lecture(list_example_lectures()["week_10_rotation"]).clips[f"clip {number}"]
    evaluator = solve_variants(clip)[0].solution.evaluator
    actual = evaluator.evaluate_scalar(clip.problem.parse_formula(name).expression)
    assert actual == pytest.approx(expected, rel=1e-4)
