"""Elastic cords, held ropes, pegs, holes and knots, against closed forms."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, evaluate_formulas, make_part

ENERGY_DRIFT = "max.energy - min.energy"


def make_rope(*ends, **keys):
    return make_part("rope", ends=list(ends), **keys)


def make_spring(*ends, **keys):
    return make_part("spring", ends=list(ends), **keys)


def make_block(mass, **keys):
    return make_part("block", mass=mass, **keys)


def test_bungee_cord_stops_a_fall_from_its_anchor():
    drop, tension = evaluate_formulas(
        ["-min.jumper.displacement_y", "max.cord.tension"],
        jumper=make_block(50),
        cord=make_rope("ceiling", "jumper", length=12, slack=12, stiffness=150),
    )
    sag = 50 * GRAVITY / 150
    stretch = sag + math.sqrt(sag**2 + 2 * sag * 12)
    assert (drop, tension) == approx((12 + stretch, 150 * stretch))


def test_elastic_cord_over_a_pulley_oscillates_with_the_reduced_mass():
    tension = evaluate_formula(
        "max.cord.tension",
        left=make_block(2),
        right=make_block(6),
        wheel=make_part("pulley"),
        cord=make_rope("left", "right", over=["wheel"], stiffness=300),
        duration=0.5,
    )
    assert tension == approx(2 * 2 * 1.5 * GRAVITY)


def test_stretched_cord_launches_a_block_and_goes_slack():
    speed = evaluate_formula(
        "slack.crate.speed",
        crate=make_block(2, on="floor"),
        cord=make_rope("wall", "crate", length=1, stiffness=50, stretch=0.2),
        duration=0.5,
    )
    assert speed == approx(1.0)


def test_slack_inextensible_rope_becomes_taut_after_a_free_fall():
    time = evaluate_formula(
        "taut.time", bob=make_block(1), cord=make_rope("ceiling", "bob", length=2, slack=0.5)
    )
    assert time == approx(math.sqrt(1 / GRAVITY))


@pytest.mark.parametrize("ends", [("sailor", "hand"), ("hand", "sailor")])
def test_held_rope_pulls_on_its_holder_twice(ends):
    acceleration, energy = evaluate_formulas(
        ["initial.sailor.acceleration_y", "final.supplied_energy"],
        sailor=make_block(60),
        top=make_part("pulley"),
        line=make_rope(*ends, over=["top"], pull=330, held_by="sailor"),
        duration=1,
    )
    assert (acceleration, energy) == approx((11 - GRAVITY, 660 * (11 - GRAVITY) / 2))


def test_held_rope_conserves_the_momentum_of_two_skaters():
    velocities = evaluate_formulas(
        ["final.ann.velocity_x", "final.ben.velocity_x"],
        ann=make_block(50, on="floor"),
        ben=make_block(75, on="floor"),
        line=make_rope("hand", "ben", held_by="ann", pull=30, length=8),
        duration=2,
    )
    assert velocities == approx([1.2, -0.8])


def test_held_rope_reduces_the_normal_force_on_its_holder():
    normal_force = evaluate_formula(
        "initial.worker.normal_force",
        worker=make_block(80, on="floor"),
        crate=make_block(20),
        top=make_part("pulley"),
        line=make_rope("crate", "hand", over=["top"], pull=250, held_by="worker"),
    )
    assert normal_force == approx(80 * GRAVITY - 250)


@pytest.mark.parametrize(("swing", "ends"), [(40, ("ceiling", "bob")), (-40, ("bob", "ceiling"))])
def test_rope_catches_on_a_peg_and_comes_off_it(swing, ends):
    period, catch_time, release_time, tension = evaluate_formulas(
        ["period", "catch.time", "release.time", "max.cord.tension"],
        bob=make_part("ball", mass=2),
        cord=make_rope(*ends, length=2, swing=swing),
        pin=make_part("peg", rope="cord", at=1.5),
    )
    height = 2 * (1 - math.cos(math.radians(40)))

    def compute_half_period(length):
        first, second = 1.0, math.sqrt(1 - height / (2 * length))
        for _ in range(8):  # the arithmetic-geometric mean
            first, second = (first + second) / 2, math.sqrt(first * second)
        return math.pi * math.sqrt(length / GRAVITY) / first

    assert period == approx(compute_half_period(2) + compute_half_period(0.5))
    assert release_time - catch_time == approx(compute_half_period(0.5))
    assert tension == approx(2 * GRAVITY * (1 + 2 * height / 0.5))


@pytest.mark.parametrize("direction", ["left", "right"])
def test_rope_that_starts_against_a_peg_catches_at_once(direction):
    tension = evaluate_formula(
        "initial.cord.tension",
        bob=make_part("ball", mass=1, speed=2, direction=direction),
        cord=make_rope("ceiling", "bob", length=2),
        pin=make_part("peg", rope="cord", at=1.5),
    )
    assert tension == approx(GRAVITY + 4 / 0.5)


def test_elastic_cord_on_a_peg_conserves_energy():
    drift = evaluate_formula(
        ENERGY_DRIFT,
        bob=make_part("ball", mass=1),
        cord=make_rope("ceiling", "bob", length=1, swing=60, stiffness=80),
        pin=make_part("peg", rope="cord", at=0.5),
        duration=1.5,
    )
    assert drift == approx(0, abs=1e-8)


@pytest.mark.parametrize("ends", [("puck", "load"), ("load", "puck")])
def test_puck_on_a_rope_through_a_hole(ends):
    tension, speed, drift = evaluate_formulas(
        ["initial.cord.tension", "max.puck.speed", ENERGY_DRIFT],
        seen_from_above=True,
        center=make_part("hole"),
        puck=make_block(1, position=[0, 2], speed=3),
        load=make_block(2),
        cord=make_rope(*ends, over=["center"]),
        duration=1.5,
    )
    weight = 2 * GRAVITY
    min_radius = (4.5 + math.sqrt(4.5**2 + 8 * weight * 4.5)) / (2 * weight)
    assert (tension, speed) == approx((2 / 3 * (GRAVITY + 4.5), 6 / min_radius))
    assert drift == approx(0, abs=1e-8)


def test_floor_friction_does_not_act_under_the_table():
    acceleration = evaluate_formula(
        "initial.load.acceleration_y",
        seen_from_above=True,
        floor=make_part("floor", friction=0.25),
        center=make_part("hole"),
        puck=make_block(2, position=[1, 0]),
        load=make_block(3),
        cord=make_rope("puck", "load", over=["center"]),
    )
    assert acceleration == approx(-GRAVITY / 2)


@pytest.mark.parametrize("ends", [("knot", "crate"), ("crate", "knot")])
def test_springs_in_parallel_and_in_series(ends):
    period = evaluate_formula(
        "period",
        crate=make_block(3, on="floor", speed=1),
        knot=make_part("knot"),
        first=make_spring("wall", "knot", stiffness=10),
        second=make_spring("wall", "knot", stiffness=30),
        third=make_spring(*ends, stiffness=120),
    )
    assert period == approx(math.tau * math.sqrt(3 / 30))


def test_three_springs_in_series_between_two_blocks():
    stretch, speed = evaluate_formulas(
        ["max.second.stretch", "initial.right.speed"],
        left=make_block(2, on="floor", speed=3),
        right=make_block(6, on="floor"),
        near=make_part("knot"),
        far=make_part("knot"),
        first=make_spring("left", "near", stiffness=60),
        second=make_spring("far", "near", stiffness=30),
        third=make_spring("far", "right", stiffness=20),
        duration=2,
    )
    assert (stretch, speed) == approx((3 * math.sqrt(1.5 * 10) / 30, 0))


def test_knot_in_a_pendulum_rope_does_not_change_the_motion():
    bob = make_part("ball", mass=1)
    expected = evaluate_formula("period", bob=bob, cord=make_rope("ceiling", "bob", length=3, swing=50))
    period = evaluate_formula(
        "period",
        bob=bob,
        knot=make_part("knot"),
        upper=make_rope("ceiling", "knot", length=1, swing=50),
        lower=make_rope("knot", "bob", length=2, swing=50),
    )
    assert period == approx(expected)


def test_rope_and_spring_in_series_act_as_an_elastic_cord():
    formulas = ["final.bob.displacement_x", "final.bob.displacement_y"]
    common = {"bob": make_part("ball", mass=1, velocity=[0.6, -3]), "duration": 1.5}
    expected = evaluate_formulas(formulas, cord=make_rope("ceiling", "bob", length=3, stiffness=60), **common)
    displacement = evaluate_formulas(
        formulas,
        knot=make_part("knot"),
        coil=make_spring("ceiling", "knot", length=1, stiffness=60),
        cord=make_rope("knot", "bob", length=2),
        **common,
    )
    assert displacement == approx(expected)


def test_knot_between_oblique_springs_conserves_energy():
    drift = evaluate_formula(
        ENERGY_DRIFT,
        lamp=make_block(1, velocity=[0.3, 0]),
        knot=make_part("knot"),
        left=make_spring("knot", "ceiling", direction=135, length=1, stiffness=100, stretch=0.1),
        right=make_spring("knot", "ceiling", direction=45, length=1, stiffness=50, stretch=0.2),
        cord=make_rope("knot", "lamp", length=1),
        duration=1,
    )
    assert drift == approx(0, abs=1e-8)


def test_knot_on_three_ropes_is_static():
    tensions = evaluate_formulas(
        ["initial.level.tension", "initial.stay.tension", "initial.crate.friction_force"],
        bench=make_part("table"),
        crate=make_block(50, on="bench", friction=0.5),
        knot=make_part("knot"),
        load=make_block(4),
        level=make_rope("crate", "knot"),
        stay=make_rope("knot", "wall", direction=30),
        hanger=make_rope("knot", "load"),
    )
    horizontal = 4 * GRAVITY * math.sqrt(3)
    assert tensions == approx([horizontal, 8 * GRAVITY, horizontal])


def test_force_on_a_knot_holds_a_rope_aside():
    tension = evaluate_formula(
        "initial.upper.tension",
        load=make_block(2),
        knot=make_part("knot"),
        upper=make_rope("knot", "ceiling", direction=135),
        lower=make_rope("knot", "load"),
        push=make_part("force", on="knot", size=2 * GRAVITY, direction=0),
    )
    assert tension == approx(2 * GRAVITY * math.sqrt(2))


def test_rope_is_tied_at_a_different_point_of_each_rod():
    tension = evaluate_formula(
        "initial.link.tension",
        upper=make_part("rod", mass=2, length=2, hinge=0),
        stay=make_rope("upper", "ceiling", at=2),
        lower=make_part("rod", mass=3, length=4),
        link=make_rope("upper", "lower", at=[1.5, 0.5]),
        hanger=make_rope("lower", "ceiling", at=4),
    )
    assert tension == approx(3 * GRAVITY * 2 / 3.5)


@pytest.mark.parametrize(
    ("ends", "over", "span_count"),
    [
        (("low", "hand"), ["top", "low"], 3),
        (("hand", "low"), ["low", "top"], 3),
        (("top", "hand"), ["low", "top"], 2),
    ],
)
def test_rope_ends_on_a_pulley_that_it_passes_round(ends, over, span_count):
    accelerations = evaluate_formulas(
        ["final.crate.acceleration_x", "final.crate.acceleration_y"],
        crate=make_block(10),
        low=make_part("pulley", carries="crate"),
        top=make_part("pulley"),
        line=make_rope(*ends, over=over, pull=60),
        duration=0.5,
    )
    assert accelerations == approx([0, span_count * 6 - GRAVITY], abs=1e-9)


@pytest.mark.parametrize("ends", [("slider", "load"), ("load", "slider")])
def test_pulley_on_a_block_pushes_it_backward(ends):
    tension, acceleration, momentum = evaluate_formulas(
        ["initial.cord.tension", "initial.base.acceleration_x", "final.momentum_x"],
        base=make_block(6, on="floor"),
        slider=make_block(3, on="base"),
        corner=make_part("pulley", on="base"),
        load=make_block(2),
        cord=make_rope(*ends, over=["corner"]),
        duration=0.3,
    )
    assert (tension, acceleration, momentum) == approx((GRAVITY, -GRAVITY / 6, 0), abs=1e-9)


@pytest.mark.parametrize("ends", [("wall", "hand"), ("hand", "wall")])
def test_pulley_on_a_block_doubles_a_pull(ends):
    acceleration = evaluate_formula(
        "final.base.acceleration_x",
        base=make_block(4, on="floor"),
        corner=make_part("pulley", on="base"),
        cord=make_rope(*ends, over=["corner"], pull=6),
        duration=1,
    )
    assert acceleration == approx(3)


SERIES = {
    "crate": make_block(1),
    "knot": make_part("knot"),
    "upper": make_spring("ceiling", "knot", stiffness=10),
}
PENDULUM = {"bob": make_part("ball"), "cord": make_rope("ceiling", "bob", length=1, swing=30)}


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (SERIES | {"lower": make_spring("knot", "crate", stiffness=5, stretch=0.1)}, "do not balance"),
        (SERIES | {"lower": make_spring("knot", "crate", stiffness=5, damping=1)}, "lower.damping"),
        (
            SERIES
            | {
                "lower": make_spring("knot", "crate", stiffness=5),
                "push": make_part("force", on="knot", size=0, direction=90),
            },
            "do not balance",
        ),
        (PENDULUM | {"pin": make_part("peg", rope="cord", at=1.2)}, "pin.at"),
        (PENDULUM | {"cord": make_rope("ceiling", "bob", length=1, slack=2)}, "cord.length"),
        (PENDULUM | {"cord": make_rope("ceiling", "bob", held_by="bob")}, "cord.held_by"),
        (PENDULUM | {"cord": make_rope("ceiling", "bob", at=[0, 1])}, "bob is not a rod"),
    ],
)
def test_inconsistent_keys_are_rejected(parts, message):
    with pytest.raises(InputError, match=message):
        evaluate_formula("final.time", **parts)
