"""Ropes and springs that end on the surface or the carrier under their body, or that meet at a knot."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, make_part


@pytest.mark.parametrize(
    ("base", "effective_mass"),
    [
        (make_part("incline", angle=40), 2),
        (make_part("table"), 2),
        (make_part("block", mass=8, on="floor"), 2 - 4 / 10),
        (make_part("incline", angle=60, mass=8), 2 - 4 * 0.25 / 10),
    ],
)
def test_spring_between_a_body_and_its_base(base, effective_mass):
    period = evaluate_formula(
        "period",
        base=base,
        crate=make_part("block", mass=2, on="base"),
        coil=make_part("spring", ends=["base", "crate"], stiffness=90, stretch=0.05),
    )
    assert period == approx(math.tau * math.sqrt(effective_mass / 90))


def test_rope_from_a_truck_accelerates_its_load():
    tension = evaluate_formula(
        "initial.strap.tension",
        truck=make_part("block", on="floor", acceleration=1.5),
        crate=make_part("block", mass=4, on="truck"),
        strap=make_part("rope", ends=["truck", "crate"]),
        duration=0.2,
    )
    assert tension == approx(6)


def test_end_on_a_fixed_surface_needs_a_body_on_it():
    with pytest.raises(InputError, match="crate is not on ramp"):
        evaluate_formula(
            "final.crate.speed",
            ramp=make_part("incline", angle=20),
            crate=make_part("block", on="floor"),
            coil=make_part("spring", ends=["ramp", "crate"], stiffness=10),
        )


def test_climber_hauls_on_a_rope_from_the_ceiling():
    acceleration = evaluate_formula(
        "initial.climber.acceleration_y",
        climber=make_part("block", mass=50),
        line=make_part("rope", ends=["ceiling", "hand"], held_by="climber", pull=600),
        duration=0.1,
    )
    assert acceleration == approx(12 - GRAVITY)


def test_rope_to_an_incline_is_tied_uphill():
    acceleration = evaluate_formula(
        "initial.sled.acceleration_y",
        ramp=make_part("incline", angle=30),
        sled=make_part("block", mass=4, on="ramp"),
        line=make_part("rope", ends=["ramp", "hand"], held_by="sled", pull=30),
        duration=0.1,
    )
    assert acceleration == approx((30 / 4 - GRAVITY / 2) / 2)


def test_bumper_on_a_free_track_stores_the_whole_drop():
    stretch = evaluate_formula(
        "min.bumper.stretch",
        cart=make_part("track", mass=5, pieces=[{"drop": 0.3}, {"length": 2}]),
        crate=make_part("block", mass=2, on="cart"),
        bumper=make_part("spring", ends=["crate", "cart"], stiffness=400, attached=False),
    )
    assert stretch == approx(-math.sqrt(2 * 2 * GRAVITY * 0.3 / 400))


def test_parallel_springs_at_a_knot_add_their_stiffnesses():
    period = evaluate_formula(
        "small_period",
        tie=make_part("knot"),
        soft=make_part("spring", ends=["wall", "tie"], stiffness=40),
        stiff=make_part("spring", ends=["wall", "tie"], stiffness=80),
        link=make_part("spring", ends=["tie", "crate"], stiffness=60),
        crate=make_part("block", mass=3, on="floor"),
    )
    assert period == approx(math.tau * math.sqrt(3 / 40))


@pytest.mark.parametrize("is_spring_hanging", [False, True])
def test_spring_in_line_with_a_rope_over_a_table_edge(is_spring_hanging):
    spring_end, rope_end = ("load", "crate") if is_spring_hanging else ("crate", "load")
    stretch = evaluate_formula(
        "max.scale.stretch",
        bench=make_part("table"),
        crate=make_part("block", mass=3, on="bench"),
        tie=make_part("knot"),
        scale=make_part("spring", ends=[spring_end, "tie"], stiffness=150),
        edge=make_part("pulley", on="bench"),
        cord=make_part("rope", ends=["tie", rope_end], over=["edge"]),
        load=make_part("block", mass=1),
        duration=0.3,
    )
    assert stretch == approx(2 * 0.75 * GRAVITY / 150)


def test_axles_joined_by_a_rod_roll_down_a_slope_together():
    acceleration = evaluate_formula(
        "initial.front.acceleration",
        ramp=make_part("incline", angle=30),
        front=make_part("wheel", mass=4, radius=0.2, on="ramp"),
        rear=make_part("wheel", mass=2, radius=0.2, on="ramp", hollow=True),
        frame=make_part("rod", mass=3, length=1),
        front_axle=make_part("joint", ends=["front", "frame"], at=[0, 0]),
        rear_axle=make_part("joint", ends=["rear", "frame"], at=[0, 1]),
        duration=0.1,
    )
    assert acceleration == approx(9 * GRAVITY / 2 / 13)
