"""The side of a `gap` and an omitted `direction` are chosen so that every part acts."""

import pytest
from pytest import approx

from mechanim_physics import solve
from mechanism_inputs import GRAVITY, evaluate_formula, make_part


def make_block(mass=1, **keys):
    return make_part("block", mass=mass, **{"on": "floor", **keys})


def make_ramp(**keys):
    return make_part("incline", angle=30, **keys)


BACKWARD_PAIR = {
    "front": make_block(3),
    "rear": make_block(2, gap=0),
    "push": make_part("force", on="rear", size=10),
}
LEFT_WALL = make_part("wall", side="left", gap=1)
CASES = {
    "pushed pair": (BACKWARD_PAIR, "initial.front.acceleration_x", 2),
    "pushed triple": (
        {"first": make_block(5)} | BACKWARD_PAIR | {"front": make_block(3, gap=0)},
        "initial.first.acceleration_x",
        1,
    ),
    "pair held by friction": (
        BACKWARD_PAIR | {"front": make_block(3, friction=0.9)},
        "initial.front.friction_force_x",
        -10,
    ),
    "pair pushed uphill": (
        BACKWARD_PAIR
        | {"ramp": make_ramp(), "front": make_block(3, on="ramp"), "rear": make_block(2, on="ramp", gap=0)},
        "initial.front.acceleration",
        GRAVITY / 2 - 2,
    ),
    "pair pushed against a wall": (
        BACKWARD_PAIR | {"wall": make_part("wall", side="left", gap=0)},
        "initial.front.wall_force",
        10,
    ),
    "gap on the first line": (BACKWARD_PAIR | {"front": make_block(3, gap=0)}, "initial.front.rear_force", 6),
    "striker after a block on a spring": (
        {
            "target": make_block(),
            "striker": make_block(speed=2, gap=1),
            "coil": make_part("spring", ends=["target", "wall"], stiffness=100),
            "duration": 0.7,
        },
        "min.coil.stretch",
        -0.2,
    ),
    "force on a block on a wall": (
        {"box": make_block(on="wall", friction=0.5), "push": make_part("force", on="box", size=50)},
        "initial.box.normal_force",
        50,
    ),
    "force on a block against a box": (
        BACKWARD_PAIR | {"front": make_block(3, size=[1, 1]), "rear": make_block(2, against="front")},
        "initial.front.rear_force",
        6,
    ),
    "weightless pair": (
        BACKWARD_PAIR
        | {"gravity": 0, "front": make_part("block", mass=3), "rear": make_part("block", mass=2, gap=0)},
        "initial.front.acceleration_x",
        2,
    ),
    "striker after its target": (
        {"target": make_block(), "striker": make_block(speed=4, gap=2)},
        "impact.time",
        0.5,
    ),
    "trailer after its car": (
        {
            "car": make_block(3),
            "trailer": make_block(gap=2),
            "tow": make_part("rope", ends=["car", "trailer"]),
            "pull": make_part("force", on="car", size=8),
        },
        "initial.tow.tension",
        2,
    ),
    "long pursuit keeps its order": (
        {
            "chaser": make_block(),
            "leader": make_block(speed=20, gap=44),
            "push": make_part("force", on="chaser", size=2),
        },
        "impact.time",
        22,
    ),
    "ramp that rises left": (
        {"ramp": make_ramp(rises="left"), "box": make_block(speed=3)},
        "max.box.displacement_y",
        4.5 / GRAVITY,
    ),
    "wedge that rises left": (
        {"box": make_block(speed=3), "wedge": make_ramp(rises="left", mass=4, height=2), "duration": 3},
        "max.box.displacement_y",
        0.8 * 4.5 / GRAVITY,
    ),
    "wedge and a body that moves left": (
        {"box": make_block(speed=3, direction="left"), "wedge": make_ramp(mass=4, height=2), "duration": 3},
        "max.box.displacement_y",
        0.8 * 4.5 / GRAVITY,
    ),
    "wall on the left": ({"wall": LEFT_WALL, "box": make_block(speed=2)}, "impact.time", 0.5),
    "force toward a wall": (
        {"wall": LEFT_WALL, "box": make_block(), "push": make_part("force", on="box", size=8)},
        "impact.time",
        0.5,
    ),
    "spring on the left": (
        {
            "wall": make_part("wall", side="left"),
            "box": make_block(4, speed=2),
            "coil": make_part("spring", ends=["wall", "box"], stiffness=100, attached=False, gap=0.5),
        },
        "min.coil.stretch",
        -0.4,
    ),
    "explicit direction wins": (
        {"wall": LEFT_WALL, "box": make_block(speed=2, direction="right"), "duration": 1},
        "final.box.velocity_x",
        2,
    ),
    "coordinates win": (
        {"target": make_block(at=0), "striker": make_block(at=2, speed=4), "restitution": 0},
        "final.target.speed",
        0,
    ),
}


@pytest.mark.parametrize(("physics", "formula", "expected_value"), CASES.values(), ids=CASES)
def test_every_part_acts(physics, formula, expected_value):
    assert evaluate_formula(formula, **physics) == approx(expected_value, abs=1e-9)


TETHER = {"ramp": make_ramp(), "box": make_block(on="ramp"), "cord": make_part("rope", ends=["wall", "box"])}
GROOVE = {
    "west": make_ramp(rises="left"),
    "east": make_ramp(rises="right"),
    "drum": make_part("wheel", radius=0.1, on="west", against="east", friction=0.5),
}


@pytest.mark.parametrize(
    ("physics", "expected_description"),
    [
        (BACKWARD_PAIR, "From left to right on floor, the order is rear, front."),
        (TETHER, "Along cord, wall is to the right of box."),
        (TETHER, "ramp rises to the right."),
        ({"box": make_block(speed=-2), "wall": make_part("wall", gap=1)}, "wall is on the left."),
        ({"box": make_block(speed=2), "wall": LEFT_WALL}, "The direction of box is to the left."),
        (GROOVE, "The friction of drum acts on west only, and its contact with east is smooth."),
    ],
)
def test_chosen_arrangement_is_described(physics, expected_description):
    assert (
        expected_description in solve("mechanism", **physics, duration=0.2).assumption_descriptions.values()
    )
