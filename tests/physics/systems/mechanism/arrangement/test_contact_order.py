"""The order of lines, drawn sizes and default directions do not decide a force."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, make_part

BLOCK = make_part("block", mass=2)


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("motion", "expected"), [({"acceleration": 2}, 4), ({"speed": 9, "acceleration": -2}, -4)]
)
def test_driven_end_of_a_tow_bar_leads(step, motion, expected):
    bodies = dict([("car", BLOCK | motion | {"on": "floor"}), ("trailer", BLOCK | {"on": "floor"})][::step])
    bar = make_part("rope", ends=list(bodies), rigid=True)
    assert evaluate_formula("initial.bar.tension", **bodies, bar=bar) == approx(expected)


@pytest.mark.parametrize(
    ("surface", "motion", "expected"),
    [
        (make_part("incline", angle=30), {}, 0.1 * math.sqrt(3) * GRAVITY),
        (make_part("floor"), {"speed": 3}, 0.2 * GRAVITY),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_touching_blocks_that_slide_together_press_on_each_other(surface, motion, expected, step):
    first, second = (BLOCK | motion | {"on": "ground", "friction": value} for value in (0, 0.2)[::step])
    force = evaluate_formula(
        "initial.first.second_force", ground=surface, first=first, second=second | {"gap": 0}
    )
    assert force == approx(expected)


def test_vertical_push_on_blocks_that_are_side_by_side_is_refused():
    physics = {"gravity": 0, "lower": BLOCK, "push": make_part("force", on="lower", size=10, direction="up")}
    with pytest.raises(InputError, match=r"upper\.gap"):
        evaluate_formula("initial.upper.lower_force", **physics, upper=BLOCK | {"gap": 0})
    assert evaluate_formula("initial.upper.lower_force", **physics, upper=BLOCK | {"on": "lower"}) == approx(
        5
    )


def test_rope_between_airborne_blocks_has_its_stated_length():
    height = evaluate_formula(
        "initial.bag.y",
        balloon=make_part("block", speed=5, direction="up", acceleration=0, height=42),
        bag=make_part("block", mass=10),
        cord=make_part("rope", ends=["balloon", "bag"], length=2),
    )
    assert height == approx(40)


def test_pushed_wedge_faces_its_load():
    force = evaluate_formula(
        "initial.crate.normal_force",
        wedge=make_part("incline", angle=45, mass=3),
        crate=make_part("block", on="wedge"),
        push=make_part("force", on="wedge", size=4 * GRAVITY),
    )
    assert force == approx(math.sqrt(2) * GRAVITY)


def test_carrier_that_may_be_a_lift_needs_a_direction():
    with pytest.raises(InputError, match=r"cabin\.direction"):
        evaluate_formula(
            "initial.rider.normal_force",
            cabin=make_part("block", acceleration=2),
            rider=BLOCK | {"on": "cabin"},
        )


def test_carrier_with_a_hanging_load_needs_a_direction():
    with pytest.raises(InputError, match=r"cabin\.direction"):
        evaluate_formula(
            "initial.cord.tension",
            cabin=make_part("block", acceleration=2),
            lamp=make_part("ball"),
            cord=make_part("rope", ends=["cabin", "lamp"]),
        )


def test_driven_end_of_a_weightless_tow_bar_leads():
    bar = make_part("rope", ends=["tug", "barge"], rigid=True)
    tension = evaluate_formula(
        "initial.bar.tension", gravity=0, tug=BLOCK | {"acceleration": 2}, barge=BLOCK, bar=bar
    )
    assert tension == approx(4)


def test_vertical_approach_across_a_gap_is_refused():
    with pytest.raises(InputError, match=r"target\.gap"):
        evaluate_formula(
            "final.target.speed",
            gravity=0,
            striker=BLOCK | {"speed": 3, "direction": "up"},
            target=BLOCK | {"gap": 1},
        )


def test_track_may_have_no_body_on_it():
    time = evaluate_formula(
        "landing.time",
        course=make_part("track", pieces=[{"length": 2}, {"radius": 1, "turn": 60}]),
        stone=make_part("block", position=[1, 2]),
    )
    assert time == approx(math.sqrt(4 / GRAVITY))


@pytest.mark.parametrize("name", ["roll", "slip", "rest", "turn", "burst"])
def test_body_name_hides_an_event(name):
    body = {name: make_part("ball", radius=0.2, height=2)}
    assert evaluate_formula(f"landing.{name}.speed", **body) == approx(math.sqrt(4 * GRAVITY))


def test_free_body_is_placed_beside_a_pulley_with_mass():
    acceleration = evaluate_formula(
        "initial.load.acceleration_y",
        crate=BLOCK,
        load=BLOCK | {"height": 0.7},
        hook=make_part("pulley", radius=0.15, carries="load"),
        wheel=make_part("pulley", mass=3.5),
        cord=make_part("rope", over=["hook", "wheel"], ends=["ceiling", "hand"], pull=18),
        duration=0.2,
    )
    assert acceleration == approx((2 * 18 - 2 * GRAVITY) / (2 + 4 * 3.5 / 2))
