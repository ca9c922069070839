"""Pulleys on wedges, tracks and blocks, against Lagrange's equations."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, evaluate_formulas, make_part

SINE, COSINE = math.sin(math.radians(25)), math.cos(math.radians(25))
SLOPE_PIECES = [{"radius": 1, "turn": 25}, {"length": 3}]


def make_rig(other_end="load", **pulley_keys):
    parts = {
        "crate": make_part("block", mass=3, on="base", at=1.5),
        "sheave": make_part("pulley", **pulley_keys),
        "cord": make_part("rope", ends=["crate", other_end], over=["sheave"]),
        "duration": 0.1,
    }
    return parts | ({"load": make_part("block", mass=4)} if other_end == "load" else {})


@pytest.mark.parametrize(
    ("base", "pulley_keys", "side"),
    [
        (make_part("incline", mass=9, angle=25), {"on": "base"}, 1),
        (make_part("incline", mass=9, angle=25, length=3, rises="left"), {}, -1),
        (make_part("track", mass=9, pieces=SLOPE_PIECES), {"on": "base"}, 1),
    ],
)
def test_free_slope_recoils_from_a_block_that_is_hauled_up(base, pulley_keys, side):
    coupling = 3 * COSINE / (9 + 3)
    hoist_acceleration = GRAVITY * (4 - 3 * SINE) / (3 + 4 - 3 * COSINE * coupling)
    assert evaluate_formulas(
        ["initial.load.acceleration_y", "initial.base.acceleration_x"], base=base, **make_rig(**pulley_keys)
    ) == approx([-hoist_acceleration, -side * coupling * hoist_acceleration])


def test_rope_to_a_wall_draws_the_wedge_toward_it():
    acceleration = evaluate_formula(
        "final.base.acceleration_x",
        base=make_part("incline", mass=9, angle=25),
        **make_rig("wall", on="base"),
    )
    assert acceleration == approx(3 * GRAVITY * SINE / (9 + 2 * 3 * (1 - COSINE)))


def test_load_against_the_back_of_a_wedge_moves_with_it():
    parts = make_rig(on="base") | {"load": make_part("block", mass=0.5, against="base")}
    coupling = 3 * COSINE / (9 + 3 + 0.5)
    acceleration = evaluate_formula(
        "initial.base.acceleration_x", base=make_part("incline", mass=9, angle=25, length=3), **parts
    )
    assert acceleration == approx(coupling * GRAVITY * (3 * SINE - 0.5) / (3.5 - 3 * COSINE * coupling))


def test_rope_across_a_curved_track_pulls_along_the_chord():
    parts = make_rig(on="base") | {"crate": make_part("block", mass=3, on="base", at=0)}
    acceleration = evaluate_formula(
        "initial.crate.acceleration", base=make_part("track", pieces=[{"radius": 2, "turn": 90}]), **parts
    )
    assert acceleration == approx(4 * GRAVITY * math.sqrt(0.5) / (3 + 4 / 2))


def test_load_cannot_hang_from_a_track_that_ends_on_the_floor():
    with pytest.raises(InputError, match="ends on the floor"):
        evaluate_formula("final.load.speed", base=make_part("track", pieces=[{"length": 3}]), **make_rig())


@pytest.mark.parametrize(("key", "anchor"), [("on", "wall"), ("carries", "bench")])
def test_pulley_on_a_dragged_block_halves_its_acceleration(key, anchor):
    assert evaluate_formulas(
        ["initial.crate.acceleration", "initial.load.acceleration"],
        bench=make_part("table"),
        crate=make_part("block", mass=7, on="bench"),
        moving=make_part("pulley", **{key: "crate"}),
        edge=make_part("pulley", on="bench"),
        load=make_part("block", mass=2),
        cord=make_part("rope", ends=[anchor, "load"], over=["moving", "edge"]),
        duration=0.1,
    ) == approx([4 * GRAVITY / 15, 8 * GRAVITY / 15])


def test_atwood_machine_on_an_accelerating_lift():
    tension = evaluate_formula(
        "initial.cord.tension",
        lift=make_part("block", acceleration=3, direction="up"),
        sheave=make_part("pulley", on="lift"),
        light=make_part("block", mass=2),
        heavy=make_part("block", mass=3),
        cord=make_part("rope", ends=["light", "heavy"], over=["sheave"]),
        duration=0.1,
    )
    assert tension == approx(2 * 2 * 3 / 5 * (GRAVITY + 3))


def test_formula_for_spin_drives_a_pulley():
    assert evaluate_formulas(
        ["final.right.acceleration_y", "final.cord.tension_at_right"],
        sheave=make_part("pulley", radius=0.3, spin="= 5 * t"),
        left=make_part("block", mass=2),
        right=make_part("block", mass=2),
        cord=make_part("rope", ends=["left", "right"], over=["sheave"]),
        duration=0.2,
    ) == approx([1.5, 2 * (GRAVITY + 1.5)])


def test_geared_winch_is_wound_so_that_it_hoists():
    acceleration = evaluate_formula(
        "initial.load.acceleration_y",
        pinion=make_part("wheel", mass=2, radius=0.1, hinge="center"),
        drum=make_part("wheel", mass=6, radius=0.4, hinge="center"),
        teeth=make_part("gears", ends=["pinion", "drum"]),
        motor=make_part("torque", on="pinion", size=12),
        load=make_part("block", mass=4),
        cord=make_part("rope", ends=["drum", "load"], axle=0.2),
        duration=0.1,
    )
    assert acceleration == approx((240 - 4 * GRAVITY) / (4 + 16))
