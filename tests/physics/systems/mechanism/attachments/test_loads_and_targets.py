"""Bodies that lie on a rod or a ball, bodies that are aimed at a wedge, and a moment named like an event."""

import math

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import GRAVITY, evaluate_formula, evaluate_formulas, make_part

FIXED_ROD = make_part("rod", length=4, hinge=0, angular_acceleration=0)


def test_plank_tips_when_a_sliding_block_outweighs_it():
    assert evaluate_formulas(
        ["initial.plank.right_force", "leave.time"],
        plank=make_part("rod", mass=6, length=5),
        left=make_part("support", under="plank", at=0.5),
        right=make_part("support", under="plank", at=3.5),
        crate=make_part("block", mass=12, on="plank", at=2, speed=2),
        duration=1.05,
    ) == approx([GRAVITY * (6 * 2 + 12 * 1.5) / 3, 1])


def test_seesaw_turns_with_the_inertia_of_its_loads():
    angular_acceleration = evaluate_formula(
        "initial.plank.angular_acceleration",
        plank=make_part("rod", mass=9, length=4, hinge="center"),
        heavy=make_part("block", mass=4, on="plank", at=0.5),
        light=make_part("block", mass=3, on="plank", at=3),
        duration=0.1,
    )
    assert angular_acceleration == approx(GRAVITY * (6 - 3) / (12 + 9 + 3))


def test_load_on_a_tilted_rod_needs_a_friction_value():
    parts = {"plank": FIXED_ROD | {"angle": 30}, "duration": 0.1}
    crate = make_part("block", on="plank", at=3)
    acceleration = evaluate_formula("initial.crate.acceleration", crate=crate | {"friction": 0.1}, **parts)
    assert acceleration == approx(GRAVITY * (0.5 - 0.1 * math.sqrt(0.75)))
    with pytest.raises(InputError, match=r"crate\.friction"):
        evaluate_formula("initial.crate.acceleration", crate=crate, **parts)


def test_particles_on_a_rod_do_not_pass_through_each_other():
    with pytest.raises(InputError, match="first meets second"):
        evaluate_formula(
            "final.first.speed",
            plank=FIXED_ROD,
            first=make_part("block", on="plank", at=1, speed=2),
            second=make_part("block", on="plank", at=2, friction=0),
            duration=1,
        )


@pytest.mark.parametrize(
    ("body", "distance", "height_ratio"),
    [(make_part("block"), 3, 2 / 3), (make_part("ball", radius=0.5), 3.5, 10 / 17)],
)
def test_body_leaves_a_dome(body, distance, height_ratio):
    height = evaluate_formula(
        "leave.slider.y", dome=make_part("ball", radius=3), slider=body | {"on": "dome", "at": 0.3}
    )
    assert height == approx(3 + distance * height_ratio * math.cos(0.1))


def test_plank_rolls_on_a_ball():
    acceleration = evaluate_formula(
        "initial.plank.acceleration",
        roller=make_part("ball", mass=4, radius=0.2, on="floor"),
        plank=make_part("block", mass=2, on="roller", width=2),
        push=make_part("force", on="plank", size=6),
        duration=0.1,
    )
    assert acceleration == approx(6 / (2 + 4 * 1.4 / 4))


@pytest.mark.parametrize(
    ("direction", "restitution", "expected_velocity"),
    [
        ("right", 0, 6 / 4),
        ("down", 0.5, 1.5 * 6 * math.sqrt(0.75) / (1 + 0.25 / 3) * 0.5 / 3),
        ("left", 1, -2 * 6 / 4),
    ],
)
def test_ball_strikes_a_wedge(direction, restitution, expected_velocity):
    velocity = evaluate_formula(
        "after.impact.wedge.velocity_x",
        wedge=make_part("incline", mass=3, angle=30, height=1),
        marble=make_part("ball", speed=6, direction=direction, aimed_at="wedge"),
        restitution=restitution,
    )
    assert velocity == approx(expected_velocity)


def test_loose_ball_heads_for_the_block_on_a_spring():
    stretch = evaluate_formula(
        "abs(min.coil.stretch)",
        pellet=make_part("ball", mass=0.05, speed=80),
        target=make_part("block", mass=1.95),
        coil=make_part("spring", ends=["target", "wall"], stiffness=200),
        restitution=0,
    )
    assert stretch == approx(0.2)


def test_falling_ball_launches_a_block_from_the_end_of_a_seesaw():
    velocity = evaluate_formula(
        "after.impact.crate.velocity_y",
        plank=make_part("rod", mass=6, length=2, hinge="center"),
        crate=make_part("block", on="plank", at=0, friction=0),
        clay=make_part("ball", mass=3, speed=5, direction="down", aimed_at="plank", at=2),
        restitution=0,
        duration=0.4,
    )
    assert velocity == approx(3 * 5 / (2 + 1 + 3))


def test_box_on_a_driven_rod_starts_turning_with_it():
    spin = evaluate_formula(
        "initial.box.spin",
        plank=FIXED_ROD | {"spin": 0.2},
        box=make_part("block", size=[0.2, 1], on="plank", at=1, friction=2),
        duration=0.1,
    )
    assert spin == approx(0.2)


def test_clay_sticks_to_the_rim_of_a_hinged_wheel():
    spin = evaluate_formula(
        "after.impact.drum.spin",
        drum=make_part("wheel", mass=3, radius=0.4, hinge="center"),
        clay=make_part("ball", mass=0.5, speed=8, aimed_at="drum", at=0.1),
        restitution=0,
    )
    assert spin == approx(0.5 * 8 * 0.1 / ((1.5 + 0.5) * 0.4**2))


def test_ball_with_no_direction_crosses_a_rod_seen_from_above():
    spin = evaluate_formula(
        "after.impact.bar.spin",
        bar=make_part("rod", mass=3, length=2, hinge="center"),
        clay=make_part("ball", speed=6, aimed_at="bar", at=2),
        restitution=0,
        seen_from_above=True,
    )
    assert spin == approx(3)


def test_block_that_heads_for_a_wall_slides_on_the_floor():
    speed = evaluate_formula(
        "after.impact.crate.speed", crate=make_part("block", speed=5), wall=make_part("wall", restitution=0.4)
    )
    assert speed == approx(2)


def test_moment_named_tip_overrides_the_event():
    assert evaluate_formulas(
        ["tip.time", "final.box.push_force"],
        box=make_part("block", mass=4, size=[0.5, 1], on="floor", friction=2),
        push=make_part("force", on="box", height=1, size="= 10 * t", until="tip"),
        moments={"tip": "0.3 s"},
        duration=1.2,
    ) == approx([0.3, 0])
