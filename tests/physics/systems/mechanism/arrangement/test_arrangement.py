"""The arrangement in which every part acts, for any order of the lines and of `ends`."""

import math
from itertools import permutations

import pytest
from pytest import approx

from mechanim_physics.errors import InputError
from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part

GRAVITY = 9.81
ANCHOR_ENDS = [["wall", "box"], ["box", "wall"]]


def make_block(mass, **keys):
    return make_part("block", mass=mass, **{"on": "floor", **keys})


@pytest.mark.parametrize("names", [("engine", "wagon", "van"), ("van", "engine", "wagon")])
def test_train_is_towed_for_any_line_order(names):
    masses = {"engine": 5, "wagon": 3, "van": 2}
    tensions = evaluate_formulas(
        ["initial.front.tension", "initial.rear.tension"],
        **{name: make_block(masses[name]) for name in names},
        front=make_part("rope", ends=["engine", "wagon"], length=2),
        rear=make_part("rope", ends=["van", "wagon"]),
        pull=make_part("force", on="engine", size=20),
    )
    assert tensions == approx([10, 4])


@pytest.mark.parametrize("ends", ANCHOR_ENDS)
@pytest.mark.parametrize("rises", ["left", "right"])
def test_tether_is_uphill_and_launcher_is_downhill(ends, rises):
    parts = {"ramp": make_part("incline", angle=20, rises=rises), "box": make_block(3, on="ramp")}
    tension = evaluate_formula("initial.cord.tension", **parts, cord=make_part("rope", ends=ends))
    assert tension == approx(3 * GRAVITY * math.sin(math.radians(20)))
    coil = make_part("spring", ends=ends, stiffness=900, stretch=-0.2, attached=False)
    rise = evaluate_formula("max.box.displacement_y", **parts, coil=coil, duration=1.2)
    assert rise == approx(18 / (3 * GRAVITY))


@pytest.mark.parametrize("ends", ANCHOR_ENDS)
def test_launcher_fires_toward_a_ramp(ends):
    rise = evaluate_formula(
        "max.box.displacement_y",
        floor=make_part("floor", length=1),
        box=make_block(3),
        ramp=make_part("incline", angle=20),
        coil=make_part("spring", ends=ends, stiffness=900, stretch=-0.2, attached=False),
        duration=2,
    )
    assert rise == approx(18 / (3 * GRAVITY))


@pytest.mark.parametrize("ends", ANCHOR_ENDS)
@pytest.mark.parametrize("direction", ["left", "right"])
def test_moving_body_reaches_its_spring(ends, direction):
    coil = make_part("spring", ends=ends, stiffness=100, attached=False, gap=0.5)
    stretch = evaluate_formula("min.coil.stretch", box=make_block(4, speed=2, direction=direction), coil=coil)
    assert stretch == approx(-0.4)


@pytest.mark.parametrize("names", list(permutations(["striker", "target"])))
@pytest.mark.parametrize("sign", [-1, 1])
def test_striker_heads_for_its_target(names, sign):
    bodies = {"striker": make_block(2, velocity=[5 * sign, 0]), "target": make_block(3)}
    velocity = evaluate_formula(
        "final.target.velocity_x", **{name: bodies[name] for name in names}, restitution=0.5
    )
    assert velocity == approx(3 * sign)


@pytest.mark.parametrize("ends", [["top", "bottom"], ["bottom", "top"]])
def test_lifted_body_is_above_its_load(ends):
    tension = evaluate_formula(
        "initial.cord.tension",
        top=make_part("block", mass=3),
        bottom=make_part("block", mass=1),
        cord=make_part("rope", ends=ends),
        lift=make_part("force", on="top", components=[0, 60]),
    )
    assert tension == approx(15)


def test_wall_and_slope_face_a_body_that_moves_left():
    box, push = make_block(1), make_part("force", on="box", size=-8)
    assert evaluate_formula("impact.time", box=box, push=push, wall=make_part("wall", gap=1)) == approx(0.5)
    box, ramp = make_block(1, speed=3, direction="left"), make_part("incline", angle=20)
    assert evaluate_formula("max.box.displacement_y", box=box, ramp=ramp) == approx(4.5 / GRAVITY)


def test_rope_direction_orders_its_bodies():
    tension = evaluate_formula(
        "initial.tow.tension",
        car=make_block(3),
        trailer=make_block(1),
        tow=make_part("rope", ends=["car", "trailer"], direction="left"),
        pull=make_part("force", on="car", size=8),
    )
    assert tension == approx(2)


def test_explosion_velocities_order_its_pieces():
    charge = make_part("explosion", ends=["first", "second"], velocities=[[3, 0]])
    velocity = evaluate_formula(
        "final.second.velocity_x", first=make_block(1), second=make_block(2), charge=charge, restitution=0
    )
    assert velocity == approx(-1.5)


def test_explosion_in_orbit_acts_along_the_velocity():
    speed = evaluate_formula(
        "after.burst.front.speed",
        gravitational_constant=1,
        star=make_part("planet", mass=900, fixed=True),
        rear=make_part("ball", mass=1e-9),
        front=make_part("ball", mass=1e-9, orbits="star", separation=100),
        charge=make_part("explosion", ends=["rear", "front"], energy=0.25e-9, when=20),
        duration=21,
    )
    assert speed == approx(3.5)


def test_launch_from_a_planet_starts_at_its_top():
    separation = evaluate_formula(
        "max.shell.separation",
        gravitational_constant=1,
        moon=make_part("planet", mass=100, radius=1, fixed=True),
        shell=make_part("ball", on="moon", speed=10, direction=60),
    )
    assert separation == approx(1 + math.sin(math.radians(60)))  # a = R, and e = sin(elevation)


@pytest.mark.parametrize("friction", [0, 0.3])
def test_aimed_body_on_a_surface_arrives_with_its_speed(friction):
    speed = evaluate_formula(
        "after.impact.target.speed",
        target=make_block(1, friction=friction),
        striker=make_block(3, friction=friction, speed=2, aimed_at="target"),
    )
    assert speed == approx(3)


def test_unplaced_bodies_rest_on_a_rough_floor_unless_they_hang():
    values = evaluate_formulas(
        ["initial.box.acceleration", "initial.cord.tension"],
        floor=make_part("floor", friction=0.5),
        box=make_part("block", mass=2, speed=4),
        lamp=make_part("block", mass=3, lane=2),
        cord=make_part("rope", ends=["ceiling", "lamp"]),
    )
    assert [abs(value) for value in values] == approx([0.5 * GRAVITY, 3 * GRAVITY])


def test_explicit_side_wins():
    tension = evaluate_formula(
        "initial.cord.tension",
        wall=make_part("wall", side="right"),
        box=make_block(2),
        cord=make_part("rope", ends=["wall", "box"]),
        push=make_part("force", on="box", size=5, direction="right"),
    )
    assert tension == 0


@pytest.mark.parametrize(("ends", "expected"), [(ANCHOR_ENDS[0], -2), (ANCHOR_ENDS[1], 2)])
def test_tie_follows_the_order_of_ends(ends, expected):
    coil = make_part("spring", ends=ends, stiffness=20, stretch=0.1)
    assert evaluate_formula("initial.box.acceleration_x", box=make_block(1), coil=coil) == approx(expected)


@pytest.mark.parametrize("ends", ANCHOR_ENDS)
@pytest.mark.parametrize("side", ["left", "right"])
def test_ball_hangs_against_the_wall_that_holds_its_rope(ends, side):
    forces = evaluate_formulas(
        ["initial.cord.tension", "initial.box.normal_force"],
        wall=make_part("wall", side=side),
        box=make_part("ball", mass=2, radius=0.3, on="wall", friction=0),
        cord=make_part("rope", ends=ends, length=0.5),
    )
    assert forces == approx([2 * GRAVITY / 0.8, 2 * GRAVITY * 0.75])


def test_rope_shorter_than_the_radius_is_refused():
    ball = make_part("ball", radius=0.3, on="wall", friction=0)
    with pytest.raises(InputError, match=r"cord\.length"):
        evaluate_formula(
            "initial.cord.tension", box=ball, cord=make_part("rope", ends=ANCHOR_ENDS[0], length=0.2)
        )


def test_coupled_pendulums_hang_side_by_side():
    acceleration = evaluate_formula(
        "initial.first.acceleration_x",
        first=make_part("ball", mass=2),
        second=make_part("ball", mass=2),
        left=make_part("rope", ends=["ceiling", "first"], length=0.8),
        right=make_part("rope", ends=["ceiling", "second"], length=0.8),
        coil=make_part("spring", ends=["first", "second"], stiffness=8, stretch=0.05),
        duration=0.5,
    )
    assert acceleration == approx(0.2)
