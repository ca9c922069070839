"""Pairs that are not exempt collide: undersides, faces of tracks, flying boxes and linked bodies."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, evaluate_formulas, make_part

QUARTER_PIPE = [{"radius": 1, "turn": 60}]


def test_particle_rebounds_from_the_underside_of_a_table():
    velocity = evaluate_formula(
        "after.impact.stone.velocity_y",
        desk=make_part("table", height=1, length=2, restitution=0.5),
        stone=make_part("block", position=[-1, 0.5], velocity=[0, 5]),
        duration=0.2,
    )
    assert velocity == approx(-0.5 * math.sqrt(25 - GRAVITY))


@pytest.mark.parametrize(("track_keys", "expected"), [({"mass": 4}, 2), ({"restitution": 0.5}, 5)])
def test_flying_body_rebounds_from_the_back_of_a_track(track_keys, expected):
    velocity = evaluate_formula(
        "final.stone.velocity_x",
        ramp=make_part("track", pieces=QUARTER_PIPE, **track_keys),
        stone=make_part("block", mass=1, position=[1.2, 0.3], velocity=[-10, 0]),
        restitution=0.5,
        duration=0.15,
    )
    assert velocity == approx(expected)


def test_flying_block_with_a_width_has_a_flat_face():
    velocities = evaluate_formulas(
        ["final.plate.velocity_x", "final.plate.velocity_y"],
        gravity=0,
        stone=make_part("ball", position=[0, 0.05], velocity=[1, 0]),
        plate=make_part("block", width=2, position=[3, 0]),
        duration=3,
    )
    assert velocities == approx([1, 0])


def test_body_launched_from_the_floor_hits_a_wide_block_there():
    velocity = evaluate_formula(
        "final.cart.velocity_x",
        stone=make_part("block", on="floor", velocity=[10, 0.3]),
        cart=make_part("block", on="floor", width=1, gap=0.2),
        duration=0.04,
    )
    assert velocity == approx(10)


def test_body_from_a_fixed_slope_climbs_a_free_wedge():
    velocity = evaluate_formula(
        "final.wedge.velocity_x",
        hill=make_part("incline", angle=30, height=1, rises="left"),
        crate=make_part("block", mass=1, on="hill", at="top"),
        wedge=make_part("incline", mass=3, angle=30, height=2),
        duration=3.5,
    )
    assert velocity == approx(math.sqrt(2 * GRAVITY) / 2)


def test_block_from_a_track_sticks_to_a_box():
    velocity = evaluate_formula(
        "after.impact.box.velocity_x",
        hill=make_part("track", pieces=[{"drop": 1}]),
        crate=make_part("block", mass=1, on="hill"),
        box=make_part("block", mass=3, size=[1, 0.2], on="floor"),
        restitution=0,
    )
    assert velocity == approx(math.sqrt(2 * GRAVITY) / 4)


def test_box_that_reaches_a_track_is_refused():
    with pytest.raises(InputError, match="box reaches hill"):
        evaluate_formula(
            "final.box.speed",
            hill=make_part("track", pieces=QUARTER_PIPE),
            box=make_part("block", size=[1, 0.2], on="floor", speed=3),
            duration=5,
        )


def test_box_tips_at_the_start_and_tumbles_down_a_rough_slope():
    tip_speed, final_speed, drop = evaluate_formulas(
        ["tip.box.speed", "final.box.speed", "initial.box.y - final.box.y"],
        ramp=make_part("incline", angle=60, length=20),
        box=make_part("block", size=[0.5, 1], on="ramp", at=18, friction=2),
        duration=1.3,
    )
    assert tip_speed == 0
    assert 0 < final_speed < math.sqrt(2 * GRAVITY * drop)


def test_friction_acts_under_the_loads_of_a_spinning_rod():
    angular_acceleration = evaluate_formula(
        "initial.bar.angular_acceleration",
        seen_from_above=True,
        bar=make_part("rod", mass=1, length=2, spin=3, friction=0.2),
        left=make_part("ball", mass=0.5, fixed_to="bar", at=0),
        right=make_part("ball", mass=0.5, fixed_to="bar", at=2),
        duration=0.1,
    )
    assert angular_acceleration == approx(-0.2 * GRAVITY * (1 / 2 + 1) / (1 / 3 + 1))


def test_bead_seen_from_above_has_friction_in_an_impact():
    velocity = evaluate_formula(
        "after.impact.bead.velocity_x",
        seen_from_above=True,
        wire=make_part("rod", length=4, hinge=0, angular_acceleration=0),
        bead=make_part("ball", on="wire", captive=True, at=2, friction=0.25),
        clay=make_part("ball", aimed_at="bead", velocity=[4, 4]),
        restitution=0,
    )
    assert velocity == approx((4 - 0.25 * 4) / 2)


@pytest.mark.parametrize("link", [make_part("rope", length=2), make_part("spring", length=1, stiffness=3)])
def test_linked_bodies_collide(link):
    velocities = evaluate_formulas(
        [
            "before.impact.first.velocity_x",
            "after.impact.second.velocity_x",
            "impact.second.x - impact.first.x",
        ],
        gravity=0,
        first=make_part("ball", radius=0.1, position=[0, 0], velocity=[3, 0]),
        second=make_part("ball", radius=0.1, position=[1, 0]),
        link=link | {"ends": ["first", "second"]},
        duration=0.5,
    )
    assert velocities[1:] == approx([velocities[0], 0.2])


def test_pucks_on_a_turntable_collide():
    velocity = evaluate_formula(
        "final.second.velocity_x",
        seen_from_above=True,
        disk=make_part("wheel", radius=3, hinge="center"),
        first=make_part("ball", radius=0.1, on="disk", at=1, velocity=[1, 0]),
        second=make_part("ball", radius=0.1, on="disk", at=2, speed=0),
        duration=1,
    )
    assert velocity == approx(1)
