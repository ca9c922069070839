"""On a slope, "up" and "down" never silently mean the vertical."""

import pytest
from pytest import approx

from mechanim_physics import InputError, solve
from mechanism_inputs import GRAVITY, evaluate_formula, make_part

RAMP = make_part("incline", angle=30)


def build_parts(subject, direction):
    if subject == "speed":
        return {"ramp": RAMP, "crate": make_part("block", on="ramp", speed=4, direction=direction)}
    load = {
        "force": make_part("force", on="crate", size=3, direction=direction),
        "rope": make_part("rope", ends=["crate", "hand"], pull=3, direction=direction),
    }[subject]
    return {"ramp": RAMP, "crate": make_part("block", on="ramp"), "load": load}


@pytest.mark.parametrize("subject", ["speed", "force", "rope"])
def test_an_answer_that_depends_on_the_reading_is_refused(subject):
    with pytest.raises(InputError, match=r'two meanings here.*"uphill".*direction = 90'):
        evaluate_formula("final.crate.velocity_x", duration=0.2, **build_parts(subject, "up"))


@pytest.mark.parametrize(("direction", "expected_speed"), [("up", 2), ("down", -2), (90, 4)])
def test_the_picture_follows_the_slope_unless_an_angle_is_given(direction, expected_speed):
    trajectory = solve("mechanism", duration=0.2, **build_parts("speed", direction))
    assert trajectory.velocities[0, trajectory.index("crate"), 1] == approx(expected_speed)


def test_up_is_vertical_on_a_level_surface():
    crate, lift = make_part("block", on="floor"), make_part("force", on="crate", size=3, direction="up")
    assert evaluate_formula("initial.crate.normal_force", crate=crate, lift=lift) == approx(GRAVITY - 3)
