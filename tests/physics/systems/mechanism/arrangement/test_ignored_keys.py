import math

import pytest
from pytest import approx

from mechanim_physics import InputError, solve
from mechanism_inputs import GRAVITY, evaluate_formula, evaluate_formulas, make_part

IMPACT_SPEED = math.sqrt(2 * GRAVITY * 3)
BALL = make_part("ball", height=3)
CRATE = make_part("block", on="floor", speed=2)
PENDULUM = {"bob": make_part("ball"), "cord": make_part("rope", ends=["ceiling", "bob"], length=1, swing=20)}
SPRING = make_part("spring", ends=["wall", "crate"], stiffness=10, attached=False)


@pytest.mark.parametrize(
    "others",
    [
        {},
        {"floor": make_part("floor")},
        {"other": make_part("ball", height=5)},
        {"other": make_part("block", on="floor", lane=2)},
    ],
)
def test_restitution_applies_to_surfaces_if_no_bodies_collide(others):
    speed = evaluate_formula("after.landing.ball.speed", ball=BALL, restitution=0.7, duration=2, **others)
    assert speed == approx(0.7 * IMPACT_SPEED)


def test_restitution_applies_to_a_wall():
    velocity = evaluate_formula(
        "final.crate.velocity_x", crate=CRATE, wall=make_part("wall"), restitution=0.7
    )
    assert velocity == approx(-1.4)


def test_restitution_applies_to_the_top_of_a_block():
    velocity = evaluate_formula(
        "after.landing.ball.velocity_y / landing.ball.velocity_y",
        cart=make_part("block", on="floor", width=2, at=0),
        ball=make_part("ball", position=[0.3, 3]),
        restitution=0.7,
        duration=1,
    )
    assert velocity == approx(-0.7)


def test_surfaces_keep_zero_restitution_if_bodies_collide():
    results = evaluate_formulas(
        ["after.impact.second.speed", "after.landing.second.velocity_y"],
        table=make_part("table", height=1, length=2),
        first=make_part("block", on="table", at=0.5, speed=2),
        second=make_part("block", on="table", gap=0.55),
        restitution=1,
    )
    assert results == approx([2, 0])


@pytest.mark.parametrize("attached", [True, False])
@pytest.mark.parametrize(
    ("first", "second"),
    [({"position": [0, 0]}, {"position": [0.6, 0]}), ({"on": "floor"}, {"on": "floor", "gap": 0.6})],
)
def test_spring_length_sets_the_stretch_between_positioned_bodies(first, second, attached):
    acceleration = evaluate_formula(
        "initial.second.acceleration_x",
        first=make_part("block", **first),
        second=make_part("block", **second),
        coil=make_part("spring", ends=["first", "second"], stiffness=10, length=1, attached=attached),
        duration=0.1,
    )
    assert acceleration == approx(4)


@pytest.mark.parametrize("ends", [["wall", "crate"], ["crate", "wall"]])
@pytest.mark.parametrize(("side", "sign"), [("left", -1), ("right", 1)])
def test_side_of_a_wall_positions_an_anchor(ends, side, sign):
    results = evaluate_formulas(
        ["initial.crate.acceleration_x", "initial.crate.x"],
        wall=make_part("wall", side=side),
        crate=make_part("block", on="floor"),
        coil=make_part("spring", ends=ends, stiffness=10, stretch=0.2),
    )
    assert results == approx([2 * sign, -0.2 * sign])


@pytest.mark.parametrize(
    ("key", "physics"),
    [
        ("restitution", {"ball": BALL, "floor": make_part("floor", restitution=0.8), "restitution": 0.5}),
        ("restitution", PENDULUM | {"restitution": 0.5}),
        ("crate.friction", {"crate": make_part("block", speed=2, direction=45, friction=0.3)}),
        ("disk.friction", {"disk": make_part("wheel", hinge="center", spin=2, friction=0.3)}),
        ("load.friction", {"crate": CRATE, "load": make_part("block", fixed_to="crate", friction=0.3)}),
        ("crate.gap", {"crate": CRATE | {"gap": 1}, "coil": SPRING}),
        ("second.gap", {"first": CRATE | {"at": 0}, "second": CRATE | {"at": 2, "gap": 1}}),
        ("wall.gap", {"crate": CRATE, "coil": SPRING, "wall": make_part("wall", gap=1)}),
        ("wall.restitution", {"crate": CRATE, "coil": SPRING, "wall": make_part("wall", restitution=1)}),
        ("floor.length", {"crate": CRATE, "floor": make_part("floor", length=1)}),
        (
            "floor.restitution",
            {"crate": CRATE, "floor": make_part("floor", restitution=0.5), "seen_from_above": True},
        ),
        ("coil.at", {"crate": CRATE, "coil": SPRING | {"at": 0.1}}),
        ("cord.wound", PENDULUM | {"cord": PENDULUM["cord"] | {"wound": "under"}}),
        ("ball.direction", {"ball": make_part("ball", velocity=[3, 0], direction=40)}),
        ("ball.direction", {"ball": make_part("ball", circle=1, speed=2, direction="down")}),
        ("beam.direction", {"beam": make_part("rod", hinge=0, direction=40)}),
        ("ramp.direction", {"ball": BALL, "ramp": make_part("incline", angle=20, direction="left")}),
        ("crate.speed", {"crate": CRATE | {"stages": [{"speed": 5}]}}),
        ("crate.stages[1]", {"crate": CRATE | {"stages": [{"spin": 5}]}}),
        ("disk.spin", {"disk": make_part("wheel", hinge="center", spin=2, stages=[{"spin": 5}])}),
        ("disk.speed", {"disk": make_part("wheel", hinge="center", speed=2)}),
        ("crate.x", {"crate": make_part("block", on="floor", at=3, x="= 2 * t")}),
        (
            "shot.aimed_at",
            {"ball": BALL, "shot": make_part("ball", aimed_at="ball", speed=9, acceleration=2)},
        ),
        (
            "wall.side",
            {
                "wall": make_part("wall", side="left"),
                "beam": make_part("rod", on="floor", against="wall", angle=60),
            },
        ),
    ],
)
def test_key_with_no_effect_is_rejected(key, physics):
    with pytest.raises(InputError) as error:
        solve("mechanism", **physics)
    assert error.value.diagnostics[0].key.removeprefix("physics.") == key
