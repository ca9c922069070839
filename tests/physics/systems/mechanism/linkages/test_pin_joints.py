import math

import pytest
from pytest import approx

from mechanim_physics.errors import InputError
from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part

GRAVITY = 9.81


def make_joint(first, second, *distances):
    return make_part("joint", ends=[first, second], at=list(distances))


def make_triangle(**west_keys):
    return {
        "tie": make_part("rod", mass=4, length=8),
        "west": make_part("rod", mass=2, length=5, **west_keys),
        "east": make_part("rod", mass=2, length=5),
        "heel": make_joint("tie", "west", 0, 0),
        "toe": make_joint("tie", "east", 8, 0),
        "ridge": make_joint("west", "east", 5, 5),
        "pier": make_part("support", under="tie", at=0),
        "post": make_part("support", under="tie", at=8),
    }


@pytest.mark.parametrize("order", [1, -1])
def test_double_rod_has_the_closed_form_accelerations_in_any_line_order(order):
    parts = {
        "inner": make_part("rod", length=2, hinge=0),
        "outer": make_part("rod", length=2),
        "elbow": make_joint("outer", "inner", 0, 2),
    }
    formulas = ["initial.inner.angular_acceleration", "initial.outer.angular_acceleration"]
    results = evaluate_formulas(formulas, duration=0.1, **dict(list(parts.items())[::order]))
    assert results == approx([-9 * GRAVITY / 14, 3 * GRAVITY / 14])


def test_omitted_spin_is_zero_at_the_start():
    results = evaluate_formulas(
        ["initial.outer.spin", "initial.outer.velocity_y"],
        inner=make_part("rod", length=2, hinge=0, spin=3),
        outer=make_part("rod", length=1),
        elbow=make_joint("inner", "outer", 2, 0),
        duration=0.05,
    )
    assert results == approx([0, 6])


@pytest.mark.parametrize("angle", [36.87, 37])
def test_closed_frame_corrects_a_rounded_angle(angle):
    thrust = evaluate_formula("initial.tie.toe_force_x", **make_triangle(angle=angle))
    assert thrust == approx(GRAVITY * 4 / 3)


def test_mirror_image_of_a_frame_is_refused_only_if_it_changes_the_result():
    assert evaluate_formula("initial.tie.pier_force", **make_triangle()) == approx(4 * GRAVITY)
    with pytest.raises(InputError, match=r"depends on (west|east)\.angle"):
        evaluate_formula("initial.tie.toe_force_x", **make_triangle())


def test_frame_that_cannot_close_is_refused():
    with pytest.raises(InputError, match="do not meet"):
        evaluate_formula(
            "initial.tie.pier_force",
            **make_triangle(angle=110, position=[0, 0]) | {"east": make_part("rod", length=5, angle=20)},
        )


def test_three_hinged_arch_has_the_closed_form_thrust():
    thrust = evaluate_formula(
        "initial.west.hinge_force_x",
        west=make_part("rod", mass=3, length=2, hinge=0, angle=30),
        east=make_part("rod", mass=3, length=2, hinge=0, angle=150),
        crown=make_joint("west", "east", 2, 2),
    )
    assert thrust == approx(3 * GRAVITY / 2 * math.sqrt(3))


def test_apex_of_two_rods_on_a_smooth_floor_falls_with_the_closed_form_speed():
    spin = evaluate_formula(
        "final.west.spin^2 / (sin(60 deg) - sin(final.west.angle))",
        west=make_part("rod", length=2, angle=60, on="floor"),
        east=make_part("rod", length=2, angle=120, on="floor"),
        apex=make_joint("west", "east", 2, 2),
        duration=0.3,
    )
    assert spin == approx(3 * GRAVITY / 2)


def test_rod_between_two_blocks_on_the_floor_transmits_a_push():
    results = evaluate_formulas(
        ["initial.front.acceleration_x", "initial.front.x - initial.back.x"],
        back=make_part("block", mass=2, on="floor"),
        front=make_part("block", mass=3, on="floor"),
        bar=make_part("rod", length=1.5),
        first=make_joint("back", "bar", 0, 0),
        second=make_joint("bar", "front", 1.5, 0),
        push=make_part("force", on="back", size=12),
        duration=0.5,
    )
    assert results == approx([2, 1.5])


def test_two_wheels_on_one_frame_roll_down_together():
    acceleration = evaluate_formula(
        "initial.disk.acceleration",
        ramp=make_part("incline", angle=30),
        disk=make_part("wheel", radius=0.1, on="ramp"),
        hoop=make_part("wheel", radius=0.1, on="ramp", hollow=True),
        frame=make_part("rod", length=1, angle=30),
        first=make_joint("disk", "frame", 0, 0),
        second=make_joint("hoop", "frame", 0, 1),
        duration=0.3,
    )
    assert acceleration == approx(GRAVITY / 3)


def test_four_bar_parallelogram_swings_as_one_pendulum():
    period = evaluate_formula(
        "small_period",
        left=make_part("rod", length=1, hinge=0, angle=-90),
        right=make_part("rod", length=1, hinge=0, angle=-90),
        seat=make_part("rod", mass=4, length=2),
        first=make_joint("left", "seat", 1, 0),
        second=make_joint("right", "seat", 1, 2),
    )
    assert period == approx(math.tau * math.sqrt((2 / 3 + 4) / (5 * GRAVITY)))
