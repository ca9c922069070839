"""The gravity that converts between a body's `weight` and its `mass`."""

import pytest

from mechanim_physics import solve
from mechanism_inputs import GRAVITY, make_part

ORBIT = {
    "earth": make_part("planet", preset="earth", fixed=True),
    "probe": make_part("ball", weight=100, orbits="earth", altitude=4e5),
}
FREE_BODY = {"probe": make_part("block", weight=100, speed=1)}


@pytest.mark.parametrize(
    ("physics", "given", "expected_mass"),
    [
        (ORBIT, {"g": "10 m/s^2"}, 10),
        (ORBIT, {}, 100 / GRAVITY),
        (FREE_BODY | {"gravity": 0}, {"g": 10}, 10),
        (FREE_BODY | {"gravity": 2}, {"g": 10}, 50),
        (FREE_BODY | {"gravity": 2, "reference_gravity": 10}, {}, 10),
    ],
)
def test_weight_converts_to_mass(physics, given, expected_mass):
    results = solve("mechanism", given=given, find={"q": "initial.probe.mass"}, duration=1, **physics).results
    assert results["q"] == pytest.approx(expected_mass)


def test_given_gravity_adds_no_uniform_field_near_planet():
    results = solve(
        "mechanism", given={"g": 10}, find={"q": "final.probe.altitude"}, duration=60, **ORBIT
    ).results
    assert results["q"] == pytest.approx(4e5)
