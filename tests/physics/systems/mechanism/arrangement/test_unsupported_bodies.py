"""Bodies with no `on`: which stand on the floor, which fall, and which are ambiguous."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, make_part

BLOCK = make_part("block", mass=2)


@pytest.mark.parametrize(
    ("formula", "expected", "physics"),
    [
        (
            "initial.body.acceleration",
            3,
            {"body": BLOCK, "push": make_part("force", on="body", size=6)},
        ),
        (
            "initial.body.acceleration",
            1.5,
            {"body": BLOCK, "pull": make_part("force", on="body", size=6, direction=60)},
        ),
        (
            "final.body.distance",
            8 / GRAVITY,
            {"body": BLOCK | {"speed": 2, "friction": 0.25}},
        ),
        (
            "initial.body.acceleration",
            6,
            {"body": BLOCK | {"speed": 2}, "water": make_part("drag", on="body", quadratic=3)},
        ),
        (
            "initial.body.acceleration",
            5,
            {"body": make_part("rocket", mass=3, fuel=1, burn_rate=1, exhaust_speed=20, direction="left")},
        ),
        (
            "initial.body.acceleration",
            5,
            {
                "body": BLOCK,
                "sheave": make_part("pulley", on="body"),
                "cord": make_part("rope", ends=["wall", "hand"], over=["sheave"], pull=5),
            },
        ),
        (
            "initial.body.normal_force",
            2 * GRAVITY + 5,
            {
                "top": make_part("block"),
                "body": BLOCK,
                "coil": make_part(
                    "spring", ends=["top", "body"], direction="down", stiffness=50, stretch=-0.1
                ),
            },
        ),
        (
            "max.body.speed",
            math.sqrt(GRAVITY / 4),
            {
                "body": BLOCK,
                "bob": make_part("ball", mass=2),
                "cord": make_part("rope", ends=["bob", "body"], length=0.5, swing=60),
            },
        ),
        (
            "final.body.speed",
            1,
            {
                "body": BLOCK,
                "shell": make_part("ball", mass=1),
                "charge": make_part("explosion", ends=["body", "shell"], energy=3),
            },
        ),
    ],
)
def test_body_stands_on_the_floor(formula, expected, physics):
    assert evaluate_formula(formula, **physics) == approx(expected)


def test_single_ball_with_a_level_velocity_is_a_projectile():
    assert evaluate_formula("final.body.velocity_y", body=make_part("ball", speed=3), duration=1) == approx(
        -GRAVITY
    )


def test_value_that_depends_on_free_fall_is_refused():
    physics = {
        "body": make_part("ball", mass=2),
        "push": make_part("force", on="body", size=6),
        "duration": 1,
    }
    assert evaluate_formula("final.body.velocity_x", **physics) == approx(3)
    with pytest.raises(InputError, match=r"body\.on.*gravity = 0"):
        evaluate_formula("final.body.speed", **physics)


@pytest.mark.parametrize("rises", ["left", "right"])
@pytest.mark.parametrize("ends", [["crate", "drum"], ["drum", "crate"]])
def test_rope_to_a_drum_runs_along_the_slope(rises, ends):
    acceleration = evaluate_formula(
        "initial.crate.acceleration",
        ramp=make_part("incline", angle=30, rises=rises),
        crate=BLOCK | {"on": "ramp"},
        drum=make_part("wheel", mass=4, radius=0.1, hinge="center"),
        cord=make_part("rope", ends=ends),
    )
    assert acceleration == approx(GRAVITY / 4)


def test_acceleration_on_a_circle_is_tangential():
    car = make_part("block", circle=4, speed=1, acceleration=3)
    assert evaluate_formula("final.car.acceleration", car=car, duration=1) == approx(5)


def test_rough_body_on_a_tow_rope_stands_on_the_floor():
    tow = make_part("rope", ends=["sled", "hand"], pull=12)
    acceleration = evaluate_formula("initial.sled.acceleration", sled=BLOCK | {"friction": 0.5}, tow=tow)
    assert acceleration == approx(6 - GRAVITY / 2)


def test_second_roller_stands_on_the_floor():
    roller = make_part("wheel", mass=4, radius=0.1)
    acceleration = evaluate_formula(
        "initial.slab.acceleration",
        rear=roller,
        front=roller | {"gap": 0.5},
        slab=BLOCK | {"width": 3, "on": "rear"},
        push=make_part("force", on="slab", size=10),
    )
    assert acceleration == approx(2)


def test_rocket_with_no_direction_or_surface_is_refused():
    rocket = make_part("rocket", fuel=1, burn_rate=1, exhaust_speed=100)
    with pytest.raises(InputError, match='direction = "up"'):
        evaluate_formula("burnout.probe.speed", probe=rocket)


@pytest.mark.parametrize(
    "load",
    [
        make_part("block", mass=2, fixed_to="boat", at="= 1 m/s * t"),
        make_part("ball", mass=2, aimed_at="boat", speed=1),
    ],
)
def test_block_with_a_walker_or_a_projectile_stands_on_the_floor(load):
    boat = BLOCK | {"width": 3}
    assert evaluate_formula("final.boat.speed", boat=boat, load=load, restitution=0, duration=2.5) == approx(
        0.5
    )


def test_wheel_with_only_a_torque_or_a_hanging_load_has_an_axle():
    wheel = make_part("wheel", mass=4, radius=1)
    motor = make_part("torque", on="wheel", size=2)
    assert evaluate_formula("final.kinetic_energy", wheel=wheel, motor=motor, duration=3) == approx(9)
    cord = make_part("rope", ends=["load", "wheel"])
    assert evaluate_formula("initial.cord.tension", wheel=wheel, load=BLOCK, cord=cord) == approx(GRAVITY)


def test_speed_of_a_struck_rod_with_no_support_is_refused():
    clay = make_part("ball", speed=2, direction="up", aimed_at="stick", at=1)
    with pytest.raises(InputError, match=r"stick\.on"):
        evaluate_formula("final.stick.speed", stick=make_part("rod", length=1), clay=clay, restitution=0)


@pytest.mark.parametrize(
    ("formula", "message", "physics"),
    [
        ("final.body.distance", r"body\.on", {"body": BLOCK | {"speed": 3}}),
        ("initial.kinetic_energy", r"body\.on", {"body": make_part("ball", radius=0.1, speed=3)}),
        ("initial.top.normal_force", r"body\.on", {"body": BLOCK, "top": BLOCK | {"on": "body"}}),
        (
            "final.body.speed",
            r"body\.on",
            {"body": BLOCK, "other": BLOCK | {"relative_to": "body", "speed": 2}},
        ),
        ("initial.body.normal_force", "touches no surface", {"body": BLOCK}),
        (
            "initial.body.floor_force",
            "ground",
            {"ground": make_part("floor"), "body": BLOCK | {"on": "ground"}},
        ),
        (
            "period",
            r"body\.friction",
            {
                "body": make_part("ball"),
                "coil": make_part("spring", ends=["wall", "body"], stiffness=9, stretch=0.1),
            },
        ),
    ],
)
def test_value_that_depends_on_an_omitted_surface_is_refused(formula, message, physics):
    with pytest.raises(InputError, match=message):
        evaluate_formula(formula, **physics)
