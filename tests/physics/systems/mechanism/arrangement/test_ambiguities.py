"""Omitted gaps, initial velocities, spins and attachment points never decide a value silently."""

import math

import pytest
from pytest import approx

from mechanim.clip import load_clip
from mechanim_physics import InputError, solve
from mechanism_inputs import GRAVITY, evaluate_formula, make_part


def make_block(**keys):
    return make_part("block", **{"on": "floor", **keys})


TRUCK = make_block(mass=900, speed=12, acceleration=-2)
CRATE = make_block(mass=20, on="truck", friction=0.5)
LIFT = make_part("block", speed=4, direction="up", acceleration=1)
PUSHED_PAIR = {"a": make_block(), "b": make_block(mass=3), "push": make_part("force", on="a", size=8)}
FREE_CART = {"cart": make_block(mass=3, speed=4), "box": make_block(on="cart", friction=0.5), "duration": 2}
ROUGH_FLOOR = {"wheel": make_part("wheel", radius=0.5, on="floor", speed=3, friction=0.4), "duration": 2}
RIM_FORCE = {
    "wheel": make_part("wheel", mass=2, radius=0.5, hinge="center"),
    "push": make_part("force", on="wheel", size=1, at=0.5, direction="up"),
}
TIED_WHEEL = {
    "ramp": make_part("incline", angle=30),
    "wheel": make_part("wheel", radius=0.1, on="ramp"),
    "box": make_block(on="ramp", friction=0.3),
}


@pytest.mark.parametrize(
    ("physics", "formula", "expected_value"),
    [
        pytest.param({"truck": TRUCK, "crate": CRATE}, "initial.crate.friction_force_x", -40, id="on"),
        pytest.param(
            {"truck": TRUCK, "crate": CRATE | {"speed": 0}},
            "initial.crate.friction_force_x",
            0.5 * 20 * GRAVITY,
            id="explicit speed",
        ),
        pytest.param(
            {"box": make_block(on="crate", friction=0.5), "crate": CRATE, "truck": TRUCK},
            "initial.box.friction_force_x",
            -2,
            id="stack",
        ),
        pytest.param(
            {
                "truck": TRUCK,
                "bob": make_part("ball"),
                "cord": make_part("rope", ends=["truck", "bob"], length=0.5, swing=0),
            },
            "initial.cord.tension",
            GRAVITY,
            id="pendulum",
        ),
        pytest.param(
            {
                "lift": LIFT,
                "pulley": make_part("pulley"),
                "hanger": make_part("rope", ends=["lift", "pulley"]),
                "light": make_part("block"),
                "heavy": make_part("block", mass=3),
                "cord": make_part("rope", ends=["light", "heavy"], over=["pulley"]),
            },
            "final.light.velocity_y",
            4 + 1 + (GRAVITY + 1) / 2,
            id="Atwood machine in a lift",
        ),
        pytest.param(
            {
                "seen_from_above": True,
                "disk": make_part("wheel", radius=1, hinge="center", spin=2, angular_acceleration=0),
                "coin": make_block(on="disk", at=0.5, friction=0.5),
            },
            "initial.coin.friction_force",
            2**2 * 0.5,
            id="turntable",
        ),
    ],
)
def test_carried_body_starts_with_the_velocity_of_a_prescribed_carrier(physics, formula, expected_value):
    assert evaluate_formula(formula, **physics, duration=1) == approx(expected_value)


@pytest.mark.parametrize(
    ("physics", "formula", "expected_message"),
    [
        (PUSHED_PAIR, "initial.a.acceleration", r"b\.gap.*gap = 0.*gap = 2"),
        (PUSHED_PAIR | {"c": make_block()}, "initial.c.acceleration", r"b\.gap"),
        ({"a": make_block(speed=2), "wall": make_part("wall")}, "final.a.velocity_x", r"wall\.gap"),
        (FREE_CART, "final.box.speed", r'box\.speed.*speed = 0.*relative_to = "cart"'),
        (ROUGH_FLOOR, "final.wheel.speed", r"wheel\.spin.*spin = 0.*spin = -6 "),
        (RIM_FORCE, "final.wheel.spin", r"push\.around"),
        (
            TIED_WHEEL | {"cord": make_part("rope", ends=["box", "wheel"])},
            "initial.wheel.acceleration",
            r"cord\.axle.*axle = 0.*wound",
        ),
        (
            {"a": make_part("ball", on="floor", speed=3), "b": make_block(), "restitution": 0},
            "after.impact.b.speed",
            r"a\.friction.*friction = 0.*spin",
        ),
        (
            {
                "beam": make_part("rod", length=2, hinge=0),
                "cable": make_part("rope", ends=["beam", "ceiling"]),
            },
            "initial.cable.tension",
            r"cable\.at.*at = 1 .*at = 2 ",
        ),
    ],
)
def test_value_that_differs_between_two_readings_is_refused(physics, formula, expected_message):
    with pytest.raises(InputError, match=expected_message):
        evaluate_formula(formula, **physics)


@pytest.mark.parametrize(
    ("physics", "formula", "expected_value"),
    [
        (PUSHED_PAIR, "initial.a.normal_force", GRAVITY),
        (PUSHED_PAIR | {"b": make_block(mass=3, gap=0)}, "initial.a.acceleration", 2),
        (FREE_CART, "initial.cart.speed", 4),
        (FREE_CART | {"box": make_block(on="cart", friction=0.5, speed=0)}, "final.box.speed", 3),
        (ROUGH_FLOOR, "roll.wheel.speed", 2),
        (RIM_FORCE, "initial.wheel.angular_acceleration", 2),
        (
            TIED_WHEEL | {"bar": make_part("rope", ends=["wheel", "box"], rigid=True)},
            "initial.wheel.acceleration",
            GRAVITY * (1 - 0.3 * math.sqrt(3) / 2) / 2.5,
        ),
    ],
)
def test_value_with_one_reading_is_given(physics, formula, expected_value):
    assert evaluate_formula(formula, **physics) == approx(expected_value)


def test_trajectory_describes_its_assumptions():
    descriptions = solve("mechanism", truck=TRUCK, crate=CRATE, duration=1).assumption_descriptions
    assert descriptions["crate.speed"] == "crate starts with the velocity of truck."


def test_launch_spring_releases_its_body_before_the_ramp():
    height = evaluate_formula(
        "max.box.y",
        box=make_block(),
        coil=make_part("spring", ends=["wall", "box"], stiffness=900, stretch=-0.2, attached=False),
        ramp=make_part("incline", angle=30),
    )
    assert height == approx(900 * 0.2**2 / 2 / GRAVITY)


def test_pause_that_would_change_a_find_is_refused(tmp_path):
    text = """system = "mechanism"
        physics = { box = { part = "block", on = "floor", acceleration = 1 } }
        find = { v = "final.box.speed" }
        playback = { pauses = [{ at = "box.speed = 50" }] }"""
    (path := tmp_path / "clip.toml").write_text(text)
    with pytest.raises(InputError, match="another value without"):
        load_clip(path).compute_solution()


@pytest.mark.parametrize(("keys", "rod_inertia"), [({"mass": 0}, 0), ({"weight": 3 * GRAVITY}, 1)])
def test_loaded_rod_needs_a_mass(keys, rod_inertia):
    rod = make_part("rod", length=2, hinge="center")
    physics = {"rod": rod, "ball": make_part("ball", mass=3, fixed_to="rod", at=0)}
    with pytest.raises(InputError, match=r"depends on rod\.mass"):
        evaluate_formula("initial.ball.acceleration", **physics)
    acceleration = evaluate_formula("initial.ball.acceleration", **physics | {"rod": rod | keys})
    assert acceleration == approx(3 * GRAVITY / (3 + rod_inertia))


def test_launch_from_a_planet_needs_a_direction():
    probe = make_part("ball", on="home", speed=5000)
    physics = {"home": make_part("planet", mass=6e24, radius=6.4e6), "probe": probe, "duration": 10}
    with pytest.raises(InputError, match=r"depends on probe\.direction"):
        evaluate_formula("initial.probe.velocity_y", **physics)
    assert evaluate_formula("initial.probe.speed", **physics) == approx(5000)
