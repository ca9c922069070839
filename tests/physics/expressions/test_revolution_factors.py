"""A revolution contains 2π, so a single factor of π with a rate in rpm is ambiguous unless it cancels."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError, solve


def evaluate_formula(formula):
    return solve("cannon", given={"f": "120 rpm"}, find={"value": formula}).results["value"]


@pytest.mark.parametrize("formula", ["pi * f", "f * pi", "1 / f / pi", "f / (1 / pi)"])
def test_ambiguous_factor_of_pi_is_rejected(formula):
    with pytest.raises(InputError, match="2π"):
        evaluate_formula(formula)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("f / (2 * pi)", 2), ("f / pi", 4), ("pi / f", 0.25), ("2 * pi / f", 0.5), ("f / f * pi", math.pi)],
)
def test_factor_of_pi_that_cancels_is_accepted(formula, expected):
    assert evaluate_formula(formula) == approx(expected)
