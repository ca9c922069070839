import math

import pytest
from pytest import approx

from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part

G = 9.81


def test_free_track_recoils():
    speed = evaluate_formula(
        "max.ramp.speed",
        ramp=make_part("track", mass=6, pieces=[{"drop": 0.8}, {"length": 1}]),
        box=make_part("block", mass=2, on="ramp"),
    )
    assert speed == approx(2 * math.sqrt(2 * G * 0.8 / (6 * 8)))


def test_block_climbs_a_free_track_until_their_velocities_match():
    height = evaluate_formula(
        "max.box.displacement_y",
        ramp=make_part("track", mass=3, pieces=[{"length": 1}, {"radius": 1, "turn": 90}]),
        box=make_part("block", mass=1, on="ramp", at=0.5, speed=3),
        duration=1,
    )
    assert height == approx(9 / (2 * G) * 3 / 4)


def test_spring_pulls_a_wedge():
    acceleration = evaluate_formula(
        "initial.wedge.acceleration",
        wedge=make_part("incline", angle=45, mass=4, height=1),
        box=make_part("block", mass=2, on="wedge", at="top"),
        coil=make_part("spring", ends=["wall", "wedge"], stiffness=80, stretch=0.25),
    )
    assert acceleration == approx(abs(G - 20) / 5)


def test_rope_holds_a_wedge():
    results = evaluate_formulas(
        ["initial.cord.tension", "initial.wedge.acceleration"],
        wedge=make_part("incline", angle=45, mass=4, height=1),
        box=make_part("block", mass=2, on="wedge", at="top"),
        cord=make_part("rope", ends=["wall", "wedge"]),
    )
    assert results == approx([G, 0], abs=1e-8)


def test_rope_to_a_fixed_incline_holds_its_block():
    tension = evaluate_formula(
        "initial.cord.tension",
        ramp=make_part("incline", angle=30),
        box=make_part("block", on="ramp"),
        cord=make_part("rope", ends=["box", "ramp"]),
    )
    assert tension == approx(G / 2)


@pytest.mark.parametrize(
    "ramp",
    [
        make_part("incline", angle=35, mass=3, height=1),
        make_part("track", mass=3, pieces=[{"radius": 1, "turn": 80}]),
    ],
)
def test_block_runs_up_a_free_ramp_and_returns_as_from_an_elastic_collision(ramp):
    results = evaluate_formulas(
        ["max.box.displacement_y", "final.box.velocity_x", "final.ramp.velocity_x"],
        box=make_part("block", mass=1, on="floor", speed=2),
        ramp=ramp,
        duration=5,
    )
    assert results == approx([4 / (2 * G) * 3 / 4, -1, 1])


def test_block_leaves_the_foot_of_a_free_wedge():
    speed = evaluate_formula(
        "final.wedge.speed",
        wedge=make_part("incline", angle=40, mass=6, height=0.8),
        box=make_part("block", mass=2, on="wedge", at="top"),
        duration=2,
    )
    assert speed == approx(2 * math.sqrt(2 * G * 0.8 / (6 * 8)))
