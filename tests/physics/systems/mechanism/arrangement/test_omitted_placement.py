import math

import pytest
from pytest import approx

from mechanim_physics import InputError, solve
from mechanism_inputs import GRAVITY, evaluate_formula, make_part


@pytest.mark.parametrize(("kind", "expected"), [("block", 3), ("wheel", 2)])
def test_body_with_a_level_force_stands_on_the_floor(kind, expected):
    push = make_part("force", on="body", size=6, direction="left")
    acceleration = evaluate_formula("initial.body.acceleration", body=make_part(kind, mass=2), push=push)
    assert acceleration == approx(expected)


def test_exploding_blocks_stand_on_the_floor():
    speed = evaluate_formula(
        "final.heavy.speed",
        light=make_part("block", mass=1, speed=2),
        heavy=make_part("block", mass=3, speed=2),
        charge=make_part("explosion", ends=["light", "heavy"], energy=6),
    )
    assert speed == approx(3)


@pytest.mark.parametrize("rises", ["left", "right"])
def test_wall_is_vertical_for_a_ball_on_a_slope(rises):
    force = evaluate_formula(
        "initial.ball.wall_force",
        ramp=make_part("incline", angle=25, rises=rises),
        ball=make_part("ball", mass=4, radius=0.1, on="ramp", against="wall", friction=0),
    )
    assert force == approx(4 * GRAVITY * math.tan(math.radians(25)))


def test_default_direction_along_a_rod_is_refused_from_the_side():
    with pytest.raises(InputError, match=r"clay\.direction"):
        solve(
            "mechanism",
            plank=make_part("rod", length=2, hinge="center"),
            clay=make_part("ball", speed=5, aimed_at="plank", at=2),
            restitution=0,
        )
