"""The curve on which a check reads an asked time."""

import math

import pytest

from mechanim.clip import load_clip
from mechanim.storyboard.builder import build_storyboard


@pytest.fixture
def build_curve(write_file):
    def build(text):
        storyboard = build_storyboard(load_clip(write_file(f'system = "mechanism"\n{text}')))
        return next(step for step in storyboard.steps if step.id == "check").measurements[0].curve

    return build


def test_meeting_time_has_the_curves_of_both_bodies(build_curve):
    curve = build_curve("""find.t1 = "final.time"
[physics]
bus = { part = "block", on = "floor", lane = 1, speed = 6 }
car = { part = "block", on = "floor", lane = 2, acceleration = 3 }
until = "car.displacement_x = bus.displacement_x"
""")
    values = dict(curve.body_values)
    assert values[0] == pytest.approx(6 * curve.times, abs=1e-6)
    assert values[1] == pytest.approx(1.5 * curve.times**2, abs=1e-6)
    assert curve.point == pytest.approx((4, 24))


def test_time_of_a_second_turn_is_read_at_a_crest_of_the_stretch(build_curve):
    curve = build_curve("""find.T = "turn_2.time"
[physics]
block = { part = "block", on = "floor", mass = 1 }
coil = { part = "spring", ends = ["wall", "block"], stiffness = 4, stretch = 0.3 }
duration = 4
""")
    assert curve.unit == "m"
    assert curve.point == pytest.approx((math.pi, 0.3))
