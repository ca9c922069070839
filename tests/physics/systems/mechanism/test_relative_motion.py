import math

import pytest
from pytest import approx

from mechanim_physics.errors import InputError
from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part

G = 9.81
STAGES = [{"speed": 1.5, "duration": 2}, {"speed": 0, "duration": 1}]
ENERGY_CHANGE = "final.energy - initial.energy + final.lost_energy - final.supplied_energy"


def make_boat_parts(**motion):
    return {
        "boat": make_part("block", mass=150, on="floor", width=5),
        "man": make_part("block", mass=50, on="boat", at=0.5, **motion),
    }


def make_atwood_parts(load, **motion):
    return {
        "monkey": make_part("block", mass=8, **motion),
        "load": load,
        "sheave": make_part("pulley"),
        "cord": make_part("rope", ends=["monkey", "load"], over=["sheave"]),
    }


def test_stages_push_back_on_a_free_boat():
    formulas = ["initial.boat.velocity_x", "final.boat.displacement_x", "final.boat.speed", ENERGY_CHANGE]
    results = evaluate_formulas(formulas, **make_boat_parts(relative_to="boat", stages=STAGES))
    assert results == approx([-0.375, -0.75, 0, 0], abs=1e-8)


def test_driver_stops_when_the_body_leaves_its_carrier():
    parts = make_boat_parts(relative_to="boat", acceleration=1)
    assert evaluate_formula("final.boat.velocity_x", duration=4, **parts) == approx(-3 / 4)


def test_relative_speed_adds_to_the_speed_of_a_carrier():
    results = evaluate_formulas(
        ["initial.box.velocity_x", "final.box.velocity_x"],
        cart=make_part("block", mass=3, on="floor", speed=2),
        box=make_part("block", mass=1, on="cart", speed=4, friction=0.5, relative_to="cart"),
        duration=2,
    )
    assert results == approx([6, 3])


def test_launch_from_a_cart_keeps_its_horizontal_velocity():
    results = evaluate_formulas(
        ["initial.ball.velocity_x", "initial.ball.velocity_y"],
        cart=make_part("block", on="floor", speed=2),
        ball=make_part("ball", on="cart", speed=3, direction="up", relative_to="cart"),
        duration=0.3,
    )
    assert results == approx([2, 3])


def test_radial_walk_on_a_turntable_conserves_angular_momentum():
    spin = evaluate_formula(
        "final.disk.spin",
        disk=make_part("wheel", mass=100, radius=2, hinge="center", spin=1),
        child=make_part("block", mass=40, on="disk", at=0.5, relative_to="disk", speed=0.5, acceleration=0),
        seen_from_above=True,
        duration=2,
    )
    assert spin == approx((200 + 40 * 0.25) / (200 + 40 * 2.25))


def test_climber_loads_the_rope():
    parts = make_atwood_parts(make_part("block", mass=20, on="floor"), relative_to="cord", acceleration=2)
    results = evaluate_formulas(["initial.cord.tension", ENERGY_CHANGE], duration=1, **parts)
    assert results == approx([8 * (G + 2), 0], abs=1e-7)


def test_counterweight_rises_with_the_climber():
    stages = [{"speed": 1, "duration": 1}, {"acceleration": -1, "duration": 1}]
    parts = make_atwood_parts(make_part("block", mass=8), relative_to="cord", stages=stages)
    results = evaluate_formulas(
        ["final.load.displacement_y", "final.monkey.displacement_y"], duration=2, **parts
    )
    assert results == approx([0.75, 0.75])


@pytest.mark.parametrize(
    "parts",
    [
        make_boat_parts(stages=STAGES),
        make_atwood_parts(make_part("block", mass=20, on="floor"), acceleration=2, direction="up"),
    ],
)
def test_external_drive_that_idles_its_support_is_rejected(parts):
    with pytest.raises(InputError, match="relative_to"):
        evaluate_formula("final.time", **parts)


@pytest.mark.parametrize("motion", [{"speed": 4}, {"stages": [{"speed": 4}]}])
def test_current_adds_its_velocity(motion):
    results = evaluate_formulas(
        ["final.boat.displacement_x", "final.boat.displacement_y"],
        river=make_part("current", speed=1.5),
        boat=make_part("block", direction="up", relative_to="river", **motion),
        seen_from_above=True,
        duration=2,
    )
    assert results == approx([3, 8])


def test_drag_counts_from_the_current():
    results = evaluate_formulas(
        ["final.raft.velocity_x", ENERGY_CHANGE],
        river=make_part("current", speed=2),
        raft=make_part("block", mass=4),
        water=make_part("drag", on="raft", linear=2),
        seen_from_above=True,
        duration=2,
    )
    assert results == approx([2 * (1 - math.exp(-1)), 0], abs=1e-8)
