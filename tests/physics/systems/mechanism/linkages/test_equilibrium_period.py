import math

import pytest
from pytest import approx

from mechanim_physics.errors import InputError
from mechanism_inputs import evaluate_formula, make_part

GRAVITY = 9.81
HANGING_ROD = make_part("rod", mass=3, length=1, hinge=0, angle=-90)


@pytest.mark.parametrize(
    ("physics", "squared_frequency"),
    [
        ({"disk": make_part("wheel", radius=0.4, hinge=0.1)}, GRAVITY * 0.1 / (0.08 + 0.01)),
        ({"disk": make_part("wheel", radius=0.4, hinge=0.1, spin=2)}, GRAVITY * 0.1 / (0.08 + 0.01)),
        ({"ball": make_part("ball", radius=0.5, hinge=2)}, GRAVITY * 2 / (0.1 + 4)),
        (
            {"rod": HANGING_ROD, "bob": make_part("ball", radius=0.5, fixed_to="rod", at=1.5)},
            GRAVITY * 3 / (1 + 0.1 + 2.25),
        ),
        (
            {
                "rod": HANGING_ROD,
                "disk": make_part("wheel", radius=0.3),
                "bearing": make_part("joint", ends=["rod", "disk"], at=[1, 0]),
            },
            GRAVITY * 2.5 / 2,
        ),
        (
            {"bob": make_part("ball"), "cord": make_part("rope", ends=["ceiling", "bob"], length=2)},
            GRAVITY / 2,
        ),
        (
            {
                "wheel": make_part("block", mass=2, on="floor"),
                "coil": make_part("spring", ends=["wall", "wheel"], stiffness=50),
            },
            25,
        ),
        (
            {
                "load": make_part("block", mass=2),
                "coil": make_part("spring", ends=["ceiling", "load"], stiffness=50, stretch=2 * GRAVITY / 50),
            },
            25,
        ),
        (
            {
                "gravity": 0,
                "bead": make_part("block", position=[1, 0]),
                "well": make_part("force", on="bead", potential="= x^4 - 2 * x^2"),
            },
            8,
        ),
    ],
)
def test_small_period_has_the_closed_form(physics, squared_frequency):
    assert evaluate_formula("small_period", **physics) == approx(math.tau / squared_frequency**0.5, rel=1e-8)


@pytest.mark.parametrize(
    "physics",
    [
        {"rod": make_part("rod", length=1, hinge=0, angle=90), "duration": 0.5},
        {"rod": make_part("rod", length=1, hinge="center")},
        {
            "rod": HANGING_ROD,
            "lower": make_part("rod", length=1, angle=-90),
            "elbow": make_part("joint", ends=["rod", "lower"], at=[1, 0]),
        },
        {
            "gravity": 0,
            "bead": make_part("block", position=[0, 0]),
            "well": make_part("force", on="bead", potential="= x^4"),
        },
    ],
)
def test_rest_without_a_single_frequency_has_no_small_period(physics):
    with pytest.raises(InputError, match="small_period has no value"):
        evaluate_formula("small_period", **physics)
