"""Fragments, hanging bodies and the ends of a rope collide, or their meeting is refused."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, make_part

LOOP = make_part("track", pieces=[{"length": 2}, {"loop": 1}, {"length": 2}])


@pytest.mark.parametrize("size", [{}, {"radius": 0.1}])
def test_fragments_collide_after_they_have_separated(size):
    speed = evaluate_formula(
        "final.heavy.speed",
        gravity=0,
        light=make_part("ball", mass=1, **size),
        heavy=make_part("ball", mass=3, **size),
        charge=make_part("explosion", ends=["light", "heavy"], energy=6),
        barrier=make_part("wall", side="left", gap=1, restitution=1),
        duration=3,
    )
    assert speed == approx(2)


def test_fragment_lands_where_another_rests():
    speed = evaluate_formula(
        "landing.upper.speed",
        lower=make_part("ball", height=10),
        upper=make_part("ball"),
        charge=make_part("explosion", ends=["lower", "upper"], energy=25, direction="up"),
    )
    assert speed == approx(math.sqrt(25 + 20 * GRAVITY))


def test_fragments_start_together_on_a_slack_rope():
    time = evaluate_formula(
        "taut.time",
        light=make_part("block", mass=1, on="floor"),
        heavy=make_part("block", mass=3, on="floor"),
        charge=make_part("explosion", ends=["light", "heavy"], energy=6),
        cord=make_part("rope", ends=["light", "heavy"], length=2),
        duration=1,
    )
    assert time == approx(0.5)


def test_pendulum_hits_the_back_of_an_incline():
    position = evaluate_formula(
        "impact.bob.x",
        ramp=make_part("incline", angle=45, height=2, rises="right"),
        bob=make_part("ball", position=[2.2, 1], velocity=[-3, 0]),
        cord=make_part("rope", ends=["ceiling", "bob"], length=3),
        duration=0.2,
    )
    assert position == approx(2)


def test_load_that_swings_into_its_incline_is_refused():
    with pytest.raises(InputError, match="bucket swings into ramp"):
        evaluate_formula(
            "final.bucket.speed",
            ramp=make_part("incline", angle=30, length=20),
            crate=make_part("block", mass=2, on="ramp", at=10, friction=2),
            wheel=make_part("pulley", on="ramp"),
            bucket=make_part("block"),
            cord=make_part("rope", ends=["crate", "bucket"], over=["wheel"]),
            wind=make_part("force", on="bucket", size=9, direction="left"),
            duration=2,
        )


def test_ends_that_cannot_pass_each_other_under_a_pulley_are_refused():
    with pytest.raises(InputError, match="heavy meets light"):
        evaluate_formula(
            "landing.heavy.speed",
            wheel=make_part("pulley", radius=0.1),
            heavy=make_part("ball", mass=3, radius=0.3, position=[0, 2]),
            light=make_part("ball", mass=2, radius=0.3, position=[0.2, 0.5]),
            cord=make_part("rope", ends=["heavy", "light"], over=["wheel"]),
        )


def test_load_hits_the_rim_on_which_its_rope_is_wound():
    distance = evaluate_formula(
        "impact.drum.y - impact.load.y",
        drum=make_part("wheel", radius=0.4, hinge="center"),
        load=make_part("ball", radius=0.1, speed=8, direction="up"),
        cord=make_part("rope", ends=["drum", "load"], length=1),
        duration=0.1,
    )
    assert distance == approx(0.3)


def test_flight_into_the_outside_of_a_loop_is_refused():
    with pytest.raises(InputError, match="stone reaches the outside of course"):
        evaluate_formula("landing.time", course=LOOP, stone=make_part("block", position=[2.2, 4]))


def test_ball_with_a_radius_passes_through_a_loop():
    speed = evaluate_formula(
        "final.marble.speed",
        course=LOOP,
        marble=make_part("ball", radius=0.1, on="course", speed=9),
        duration=1.3,
    )
    assert speed == approx(9)


def test_width_does_not_count_toward_a_ceiling():
    speed = evaluate_formula(
        "impact.board.speed",
        board=make_part("block", width=2, height=1, speed=8, direction="up"),
        roof=make_part("ceiling", height=3),
    )
    assert speed == approx(math.sqrt(64 - 4 * GRAVITY))


def test_throw_from_under_a_platform_is_refused():
    with pytest.raises(InputError, match="spans x = -40 m to 0 m"):
        evaluate_formula(
            "landing.stone.speed",
            platform=make_part("table", height=3, length=40),
            stone=make_part("ball", position=[-5, 0], speed=20, direction=50),
        )


@pytest.mark.parametrize("kind", ["wheel", "ball"])
def test_clay_sticks_to_the_rim_of_a_free_body(kind):
    spin = evaluate_formula(
        "final.target.spin",
        gravity=0,
        restitution=0,
        target=make_part(kind, mass=2, radius=0.5, inertia=0.25),
        clay=make_part("ball", mass=1, speed=6, aimed_at="target", at=0.3),
    )
    assert spin == approx(2.88)
