"""Simultaneous impacts are symmetric, and a glancing impact acts along the line of centers."""

import math

import pytest
from pytest import approx

from mechanism_inputs import evaluate_formulas, make_part

PUCK = make_part("ball", radius=0.1)


def test_puck_strikes_two_others_at_once():
    velocities = evaluate_formulas(
        ["final.striker.velocity_x", "final.upper.speed", "final.lower.speed"],
        seen_from_above=True,
        striker=PUCK | {"position": [-1, 0], "velocity": [5, 0]},
        upper=PUCK | {"position": [0, 0.1]},
        lower=PUCK | {"position": [0, -0.1]},
    )
    assert velocities == approx([-1, math.sqrt(12), math.sqrt(12)])


def test_cart_struck_from_both_sides_at_once_stays_at_rest():
    cart = make_part("block", on="floor")
    velocities = evaluate_formulas(
        ["final.first.velocity_x", "final.middle.velocity_x", "final.last.velocity_x"],
        restitution=0.5,
        first=cart | {"at": 0, "speed": 2},
        middle=cart | {"at": 1, "mass": 3},
        last=cart | {"at": 2, "speed": -2},
        duration=1,
    )
    assert velocities == approx([-1, 0, 1], abs=1e-9)


@pytest.mark.parametrize(("size", "sine"), [({}, 0.5), ({"radius": 0.2}, 0.25)])
def test_aimed_body_glances_off_a_free_disk(size, sine):
    speeds = evaluate_formulas(
        ["final.disk.speed", "final.puck.speed", "final.disk.spin"],
        seen_from_above=True,
        restitution=1,
        disk=make_part("wheel", radius=0.2),
        puck=make_part("ball", speed=4, aimed_at="disk", at=0.1, **size),
    )
    assert speeds == approx([4 * math.sqrt(1 - sine**2), 4 * sine, 0], abs=1e-9)
