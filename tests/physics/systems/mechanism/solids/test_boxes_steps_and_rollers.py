import math

import pytest
from pytest import approx

from laws import assert_conservation_laws
from mechanim_physics import InputError, solve
from mechanism_inputs import GRAVITY, evaluate_formula, evaluate_formulas, make_part


def make_crate(**keys):
    return make_part("block", **{"mass": 10, "size": [0.5, 1], "on": "floor", **keys})


@pytest.mark.parametrize(("friction", "event", "force_ratio"), [(0.6, "tip", 0.25 / 0.8), (0.2, "slip", 0.2)])
def test_growing_push_tips_or_slides_a_box(friction, event, force_ratio):
    push = make_part("force", on="crate", size="= 20 N/s * t", height=0.8)
    time = evaluate_formula(f"{event}.time", crate=make_crate(friction=friction), push=push, until=event)
    assert time == approx(force_ratio * 10 * GRAVITY / 20)


def test_box_tips_on_an_accelerating_carrier():
    truck = make_part("block", on="floor", speed="= 1 m/s^3 * t^2")
    time = evaluate_formula("tip.time", truck=truck, crate=make_crate(on="truck", friction=0.9), until="tip")
    assert time == approx(GRAVITY * 0.5 / 2)


def test_rocking_box_comes_to_rest_upright():
    push = make_part("force", on="crate", size=40, height=1, until=0.2)
    trajectory = solve("mechanism", crate=make_crate(friction=2), push=push, duration=3)
    assert "landing" in [event.name for event in trajectory.events]
    assert [trajectory.angles[-1, 0], trajectory.spins[-1, 0]] == approx([0, 0], abs=1e-7)
    assert_conservation_laws(trajectory, 1e-6)


def test_belt_drags_a_box():
    floor = make_part("floor", speed=1, friction=0.1)
    results = evaluate_formulas(
        ["initial.crate.acceleration", "final.crate.speed"], floor=floor, crate=make_crate(), duration=2
    )
    assert results == approx([0.1 * GRAVITY, 1])


def test_rolling_disk_climbs_a_step():
    results = evaluate_formulas(
        ["after.impact.disk.speed", "final.disk.speed"],
        disk=make_part("wheel", radius=0.4, on="floor", speed=1.5),
        curb=make_part("step", height=0.06),
    )
    speed = 1.5 * (1 - 2 * 0.06 / (3 * 0.4))
    assert results == approx([speed, math.sqrt(speed**2 - 4 * GRAVITY * 0.06 / 3)])


@pytest.mark.parametrize(("on", "against"), [("left", "right"), ("right", "left")])
def test_groove_forces_follow_the_law_of_sines(on, against):
    forces = evaluate_formulas(
        ["initial.ball.left_force", "initial.ball.right_force"],
        right=make_part("incline", angle=50),
        left=make_part("incline", angle=20, rises="left"),
        ball=make_part("ball", mass=1, radius=0.1, on=on, against=against),
    )
    sines = [math.sin(math.radians(angle)) for angle in (50, 20, 70)]
    assert forces == approx([GRAVITY * sine / sines[2] for sine in sines[:2]])


def test_block_slides_down_the_face_of_a_cart():
    acceleration = evaluate_formula(
        "initial.box.acceleration_y",
        cart=make_part("block", mass=4, on="floor"),
        box=make_part("block", mass=1, against="cart", friction=0.4),
        push=make_part("force", on="cart", size=50),
    )
    assert acceleration == approx(4 - GRAVITY)


def test_plank_oscillates_on_counter_rotating_rollers():
    keys = {"radius": 0.1, "hinge": "center", "angular_acceleration": 0}
    time = evaluate_formula(
        "turn.time",
        left=make_part("wheel", position=[0, 0], spin=-20, **keys),
        right=make_part("wheel", position=[1, 0], spin=20, **keys),
        plank=make_part("rod", length=2, on="left", at=0.4, friction=0.3, speed=0),
        duration=1.5,
    )
    assert time == approx(math.pi / math.sqrt(2 * 0.3 * GRAVITY))


@pytest.mark.parametrize(
    ("crate_keys", "height", "message"),
    [({}, 1.5, "beyond the 1 m"), ({"size": [0, 1]}, 0.5, "above zero"), ({"width": 1}, 0.5, "width")],
)
def test_invalid_box_is_rejected(crate_keys, height, message):
    with pytest.raises(InputError, match=message):
        solve(
            "mechanism",
            crate=make_crate(**crate_keys),
            push=make_part("force", on="crate", size=1, height=height),
        )


def test_ladder_with_no_other_support_stands_on_the_floor():
    ladder = make_part("rod", mass=6, length=2, angle=45, against="wall")
    force = evaluate_formula("initial.ladder.wall_force", ladder=ladder, floor=make_part("floor", friction=1))
    assert force == approx(3 * GRAVITY)
