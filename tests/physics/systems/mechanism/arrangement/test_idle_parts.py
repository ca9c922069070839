"""Omitted keys without which a declared surface, a rope or a launch would not act."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, make_part

BLOCK = make_part("block", mass=2)
RAMP = make_part("incline", angle=30, length=9)


@pytest.mark.parametrize(
    ("formula", "expected", "physics"),
    [
        ("initial.body.acceleration", GRAVITY / 2, {"ramp": RAMP, "body": BLOCK}),
        (
            "initial.body.velocity_y",
            -1,
            {"ramp": RAMP, "body": BLOCK | {"on": "ramp", "at": "top", "speed": 2}},
        ),
        (
            "initial.body.velocity_y",
            1,
            {"ramp": RAMP | {"rises": "left"}, "body": BLOCK | {"on": "ramp", "at": "bottom", "speed": 2}},
        ),
        (
            "initial.hitch.tension",
            6,
            {
                "car": BLOCK | {"acceleration": 3},
                "body": BLOCK,
                "hitch": make_part("rope", ends=["car", "body"]),
            },
        ),
        (
            "initial.body.acceleration_y",
            20 - GRAVITY,
            {"body": make_part("rocket", fuel=1, burn_rate=1, exhaust_speed=40, height=0)},
        ),
        (
            "initial.cord.tension",
            GRAVITY,
            {
                "globe": make_part("ball", mass=5, radius=1, hinge="center"),
                "body": BLOCK,
                "cord": make_part("rope", ends=["globe", "body"]),
            },
        ),
        (
            "max.disk.speed",
            math.sqrt(GRAVITY),
            {
                "disk": make_part("wheel", radius=0.1),
                "cord": make_part("rope", ends=["ceiling", "disk"], length=1, swing=60),
            },
        ),
        (
            "final.lost_energy",
            2 * GRAVITY,
            {
                "left": make_part("incline", angle=45, rises="left", height=1),
                "floor": make_part("floor", length=1, friction=0.35),
                "right": make_part("incline", angle=45),
                "body": BLOCK | {"on": "left", "at": "top"},
            },
        ),
    ],
)
def test_every_part_acts(formula, expected, physics):
    assert evaluate_formula(formula, **physics) == approx(expected)


@pytest.mark.parametrize(
    ("message", "physics"),
    [
        ("no body is on ramp", {"ramp": RAMP, "body": BLOCK, "other": BLOCK}),
        (
            "seen_from_above",
            {
                "wind": make_part("current", speed=3),
                "body": BLOCK | {"relative_to": "wind", "speed": 4, "direction": "up"},
            },
        ),
        (
            r"sheave\.carries",
            {
                "body": BLOCK | {"on": "floor"},
                "sheave": make_part("pulley", carries="body"),
                "cord": make_part("rope", ends=["wall", "hand"], over=["sheave"], pull=3),
            },
        ),
    ],
)
def test_ambiguous_placement_is_refused(message, physics):
    with pytest.raises(InputError, match=message):
        evaluate_formula("final.body.speed", **physics)


def test_level_force_at_a_rim_needs_its_point():
    wheel = make_part("wheel", radius=0.5, hinge="center")
    push = make_part("force", on="wheel", size=10, at=0.5)
    with pytest.raises(InputError, match=r"push\.around"):
        evaluate_formula("initial.wheel.angular_acceleration", wheel=wheel, push=push)


def test_two_loads_hang_from_opposite_sides_of_a_drum():
    acceleration = evaluate_formula(
        "initial.light.acceleration",
        drum=make_part("wheel", mass=4, radius=1, hinge="center"),
        light=BLOCK,
        heavy=make_part("block", mass=6),
        first=make_part("rope", ends=["drum", "light"]),
        second=make_part("rope", ends=["drum", "heavy"]),
    )
    assert acceleration == approx(0.4 * GRAVITY)


def test_wall_is_on_the_side_that_holds_a_hanging_ball():
    ball = make_part("ball", radius=0.2, against="wall")
    cord = make_part("rope", ends=["ceiling", "ball"], swing=60, length=1)
    assert evaluate_formula("initial.cord.tension", ball=ball, cord=cord) == approx(2 * GRAVITY)


def test_ceiling_below_a_body_at_rest_is_refused():
    cord = make_part("rope", ends=["ceiling", "body"], direction=60)
    with pytest.raises(InputError, match="ceiling below body"):
        evaluate_formula("initial.cord.tension", body=BLOCK, cord=cord)


def test_launched_body_starts_on_the_only_track():
    track = make_part("track", pieces=[{"length": 1}, {"climb": 1}, {"length": 1}])
    assert evaluate_formula("min.body.speed", track=track, body=BLOCK | {"speed": 6}) == approx(
        math.sqrt(36 - 2 * GRAVITY)
    )


def test_tethered_bodies_with_drag_fall():
    tension = evaluate_formula(
        "final.cord.tension",
        chute=BLOCK,
        body=BLOCK,
        cord=make_part("rope", ends=["chute", "body"]),
        air=make_part("drag", on="chute", linear=4),
        duration=1,
    )
    assert tension == approx(2 * GRAVITY * (1 - math.exp(-1)))


def test_final_state_of_a_damped_motion_is_its_limit():
    water = make_part("drag", on="boat", linear=1)
    assert evaluate_formula("final.boat.distance", boat=BLOCK | {"speed": 3}, water=water) == approx(
        6, rel=1e-5
    )


@pytest.mark.parametrize(
    "link", [{"tie": make_part("rope", ends=["first", "second"])}, {"second": BLOCK | {"gap": 0}}]
)
def test_unplaced_block_shares_the_surface_of_its_leader(link):
    physics = {
        "ramp": RAMP,
        "first": BLOCK | {"on": "ramp"},
        "second": BLOCK,
        "push": make_part("force", on="first", size=40),
    }
    assert evaluate_formula("initial.second.acceleration", **physics | link) == approx(10 - GRAVITY / 2)


def test_unplaced_target_waits_on_the_surface_of_its_striker():
    striker = BLOCK | {"on": "floor", "speed": 3}
    assert evaluate_formula("final.target.speed", striker=striker, target=BLOCK, restitution=1) == approx(3)


@pytest.mark.parametrize("ends", [["hand", "body"], ["body", "hand"]])
def test_hand_pulls_a_body_up_its_slope(ends):
    acceleration = evaluate_formula(
        "initial.body.acceleration",
        ramp=RAMP | {"rises": "left"},
        body=BLOCK | {"on": "ramp"},
        tow=make_part("rope", ends=ends, pull=20),
    )
    assert acceleration == approx(10 - GRAVITY / 2)


def test_driven_block_pushes_the_block_that_it_touches():
    dozer = BLOCK | {"acceleration": 3}
    assert evaluate_formula("initial.body.dozer_force", dozer=dozer, body=BLOCK | {"gap": 0}) == approx(6)


def test_ball_on_a_dropped_ball_is_refused():
    lower, upper = make_part("ball", radius=0.2, height=1), make_part("ball", radius=0.1, on="lower")
    with pytest.raises(InputError, match="give each a position"):
        evaluate_formula("max.upper.speed", lower=lower, upper=upper)
