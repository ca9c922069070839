"""Bodies that are laid out to meet on a rough floor have their stated velocities at the impact."""

import math

from pytest import approx

from mechanism_inputs import GRAVITY, evaluate_formula, make_part


def test_wreck_skids_from_the_stated_velocities():
    distance = evaluate_formula(
        "rest.car.distance - impact.car.distance",
        seen_from_above=True,
        floor=make_part("floor", friction=0.7),
        car=make_part("block", mass=900, speed=16),
        van=make_part("block", mass=2100, speed=9, direction="up"),
        restitution=0,
    )
    speed = math.hypot(900 * 16, 2100 * 9) / 3000
    assert distance == approx(speed**2 / (2 * 0.7 * GRAVITY), rel=1e-8)
