"""An equilibrium that a search has found is exactly static."""

from pathlib import Path

import pytest

from mechanim.analysis.variants import solve_variants
from mechanim.clip.loader import build_clip
from mechanism_inputs import GRAVITY, evaluate_formula, make_part


def make_seesaw(mass=40, at=3.125, rod_mass=0, hinge="center"):
    return {
        "seesaw": make_part("rod", mass=rod_mass, length=4, hinge=hinge),
        "girl": make_part("block", mass=25, fixed_to="seesaw", at=0.2),
        "boy": make_part("block", mass=mass, fixed_to="seesaw", at=at),
    }


@pytest.mark.parametrize("values", [{"at": "?"}, {"mass": "?"}, {"at": "?", "rod_mass": 12, "hinge": 1.7}])
def test_balanced_seesaw_is_static(values):
    physics = make_seesaw(**values) | {"so_that": ["initial.girl.acceleration = 0"]}
    (variant,) = solve_variants(build_clip({"system": "mechanism", "physics": physics}, Path("clip.toml")))
    assert variant.is_static


def test_small_imbalance_accelerates_the_seesaw():
    actual = evaluate_formula("initial.seesaw.angular_acceleration", **make_seesaw(at=3.125 - 1e-7))
    assert actual == pytest.approx(40 * GRAVITY * 1e-7 / (25 * 1.8**2 + 40 * 1.125**2), rel=1e-4)
