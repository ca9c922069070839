"""Stiff motions, and modes that are equal within rounding error, against closed forms."""

import math

import pytest
from pytest import approx

from mechanim_physics import solve
from mechanism_inputs import GRAVITY, evaluate_formula, make_part


@pytest.mark.parametrize("mass", [0.2, 1e-5, 3e-6, 1e-7])
def test_overdamped_spring_decays_at_its_slow_rate(mass):
    stiffness, damping, duration = 8, 400, 120
    fast_rate = (damping + math.sqrt(damping**2 - 4 * stiffness * mass)) / (2 * mass)
    slow_rate = stiffness / mass / fast_rate
    stretch = evaluate_formula(
        "final.coil.stretch",
        door=make_part("block", mass=mass, on="floor"),
        coil=make_part("spring", ends=["wall", "door"], stiffness=stiffness, damping=damping, stretch=0.2),
        duration=duration,
    )
    assert stretch == approx(0.2 * math.exp(-slow_rate * duration) / (1 - slow_rate / fast_rate), rel=1e-9)


def test_asymptotic_approach_to_the_friction_limit_is_not_a_rest_event():
    trajectory = solve(
        "mechanism",
        door=make_part("block", mass=0.1, on="floor", friction=0.3),
        coil=make_part("spring", ends=["wall", "door"], stiffness=20, damping=100, stretch=0.1),
        duration=1000,
        find={"stretch": "final.coil.stretch"},
    )
    assert trajectory.results["stretch"] == approx(0.3 * 0.1 * GRAVITY / 20, rel=1e-9)
    assert trajectory.first("rest") is None


def test_oil_drop_reaches_a_distant_moment_without_a_duration():
    decay_time = 1e-5
    time = evaluate_formula(
        "mark.time",
        drop=make_part("ball", mass=1e-14),
        air=make_part("drag", on="drop", linear=1e-14 / decay_time),
        moments={"mark": "drop.distance = 0.002 m"},
    )
    assert time == approx(0.002 / (GRAVITY * decay_time) + decay_time, rel=1e-9)


def test_stiff_damped_link_moves_two_blocks_as_one():
    stretch = evaluate_formula(
        "final.coil.stretch",
        first=make_part("block", mass=1, on="floor"),
        second=make_part("block", mass=1, on="floor"),
        coil=make_part("spring", ends=["wall", "first"], stiffness=8, stretch=0.1),
        link=make_part("spring", ends=["first", "second"], stiffness=1e8, damping=1e5, length=1),
        duration=5,
    )
    assert stretch == approx(0.1 * math.cos(2 * 5), rel=1e-6)


def test_overdamped_pendulum_follows_the_first_order_solution():
    rate = 1e-4 * GRAVITY  # 1/s, m·g / (b·L)
    speed = evaluate_formula(
        "final.bob.speed",
        bob=make_part("ball", mass=1e-3),
        cord=make_part("rope", ends=["ceiling", "bob"], length=1, swing=60),
        oil=make_part("drag", on="bob", linear=10),
        duration=1000,
    )
    angle = 2 * math.atan(math.tan(math.radians(30)) * math.exp(-rate * 1000))
    assert speed == approx(rate * math.sin(angle), rel=1e-6)


def test_pendulum_that_returns_to_the_horizontal_does_not_chatter():
    speed = evaluate_formula(
        "after.impact.box.speed",
        bob=make_part("ball", mass=1),
        cord=make_part("rope", ends=["ceiling", "bob"], length=1, swing=-90),
        box=make_part("block", mass=3, on="floor", friction=0.25),
        restitution=1,
        duration=12,
    )
    assert speed == approx(math.sqrt(2 * GRAVITY) / 2, rel=1e-9)


@pytest.mark.parametrize("scale", [1, 1e-2, 1e-4])
def test_slip_on_a_belt_starts_at_the_same_time_at_every_scale(scale):
    slip_time = evaluate_formula(
        "slip.time",
        floor=make_part("floor", speed=0.5 * scale, friction=0.2, static_friction=0.5),
        box=make_part("block", mass=1, on="floor", speed=0.5 * scale),
        coil=make_part("spring", ends=["wall", "box"], stiffness=50),
        gravity=GRAVITY * scale,
        duration=1,
    )
    assert slip_time == approx(0.5 * GRAVITY / (50 * 0.5), rel=1e-7)


def test_slow_fall_with_quadratic_drag_lands_without_a_duration():
    time = evaluate_formula(
        "landing.time",
        seed=make_part("ball", mass=1e-6, height=100),
        air=make_part("drag", on="seed", quadratic=1),
    )
    speed = math.sqrt(1e-6 * GRAVITY)
    assert time == approx(100 / speed + speed / GRAVITY * math.log(2), rel=1e-9)
