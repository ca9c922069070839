"""Bodies of every shape collide, and a pendulum or a hinged rod meets its block head-on."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, make_part


def test_sack_lands_on_a_wide_cart():
    speed = evaluate_formula(
        "final.cart.speed",
        cart=make_part("block", mass=6, on="floor", speed=1, width=4, at=0),
        sack=make_part("block", mass=2, position=[0.5, 1.5], friction=0.6),
        duration=1.5,
    )
    assert speed == approx(0.75)


def test_thrown_ball_strikes_the_side_of_a_wide_cart():
    speed = evaluate_formula(
        "final.cart.speed",
        cart=make_part("block", mass=3, on="floor", width=2, at=0),
        ball=make_part("block", mass=1, position=[-1.1, 0.02], velocity=[20, 0]),
        restitution=1,
        duration=0.1,
    )
    assert speed == approx(10)


@pytest.mark.parametrize(("swing", "block_keys"), [(60, {}), (-60, {"width": 0.3})])
def test_large_bob_meets_a_block_head_on(swing, block_keys):
    velocity = evaluate_formula(
        "after.impact.crate.velocity_x",
        bob=make_part("ball", mass=1, radius=0.1),
        cord=make_part("rope", ends=["ceiling", "bob"], length=2, swing=swing),
        crate=make_part("block", mass=3, on="floor", **block_keys),
        restitution=1,
    )
    assert velocity == approx(-math.copysign(math.sqrt(2 * GRAVITY), swing) / 2)


def test_hinged_rod_strikes_a_block_with_its_tip():
    velocity = evaluate_formula(
        "after.impact.crate.velocity_x",
        rod=make_part("rod", mass=3, length=1, hinge=0),
        crate=make_part("block", mass=1, on="floor", width=0.2),
        restitution=1,
    )
    assert velocity == approx(-math.sqrt(3 * GRAVITY))


def test_block_from_a_track_sticks_to_the_tip_of_a_hanging_rod():
    spin = evaluate_formula(
        "after.impact.rod.spin",
        slide=make_part("track", pieces=[{"drop": 0.3}, {"length": 1}]),
        crate=make_part("block", mass=1, on="slide"),
        rod=make_part("rod", mass=3, length=0.5, hinge=0, angle=-90),
        restitution=0,
    )
    assert spin == approx(math.sqrt(0.6 * GRAVITY))


def test_ball_rolls_over_a_table_edge_before_it_leaves():
    height = evaluate_formula(
        "leave.ball.y",
        desk=make_part("table", height=1, length=1),
        ball=make_part("ball", radius=0.1, on="desk", at=0.8, speed=0.4),
    )
    assert height == approx(1 + (1 + 7 * 0.4**2 / GRAVITY) / 17)


def test_block_rebounds_from_the_back_of_an_incline():
    velocity = evaluate_formula(
        "final.stone.velocity_x",
        ramp=make_part("incline", angle=45, height=2, restitution=0.5),
        stone=make_part("block", position=[3, 1], velocity=[-10, 0]),
        duration=0.2,
    )
    assert velocity == approx(5)


@pytest.mark.parametrize("angle", [0, 90])
def test_free_rod_rebounds_from_a_wall(angle):
    position = evaluate_formula(
        "final.rod.x",
        rod=make_part("rod", length=2, angle=angle, position=[0, 0], velocity=[1, 0]),
        barrier=make_part("wall", gap=1, restitution=0.5),
        gravity=0,
        duration=2,
    )
    assert position == approx(0.5)


def test_crossed_rods_are_an_error():
    with pytest.raises(InputError, match="overlap"):
        evaluate_formula(
            "final.first.speed",
            first=make_part("rod", length=1, position=[0, 0]),
            second=make_part("rod", length=1, position=[0, 0.1], angle=90),
        )


def test_rod_that_is_hinged_on_the_floor_falls_onto_it():
    spin = evaluate_formula("landing.rod.spin", rod=make_part("rod", length=2, angle=30, hinge=0, on="floor"))
    assert spin == approx(-math.sqrt(0.75 * GRAVITY))
