"""Neither an omitted attachment point or gap, nor another find, decides a value."""

import pytest
from pytest import approx

from mechanim_physics import InputError
from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part

ROD = {"gravity": 0, "duration": 0.5, "rod": make_part("rod", mass=3, length=2, angle=90)}
PUSH = make_part("force", on="rod", size=6)
DISK = {"seen_from_above": True, "duration": 0.5, "disk": make_part("wheel", radius=0.5, hinge="center")}
BOX = {
    "box": make_part("block", mass=2, size=[1, 1], on="floor", friction=0.2),
    "push": make_part("force", on="box", size=8),
    "gravity": 10,
}
FREE_PAIR = {"gravity": 0, "duration": 1, "a": make_part("block"), "b": make_part("block")}


@pytest.mark.parametrize(
    ("physics", "formula", "expected_message"),
    [
        (ROD | {"push": PUSH}, "initial.rod.angular_acceleration", r"push\.at.*at = 1 .*at = 2 "),
        (ROD | {"clay": make_part("ball", speed=20, aimed_at="rod")}, "after.impact.rod.spin", r"clay\.at"),
        (ROD | {"load": make_part("ball", fixed_to="rod")}, "initial.rod.moment_of_inertia", r"load\.at"),
        (DISK | {"push": PUSH | {"on": "disk"}}, "initial.disk.angular_acceleration", r"push\.at.*at = 0\.5"),
        (
            DISK | {"child": make_part("block", fixed_to="disk")},
            "initial.disk.moment_of_inertia",
            r"child\.at",
        ),
        (ROD | {"push": PUSH, "pull": PUSH | {"size": -6}}, "final.rod.spin", r"push\.at and pull\.at"),
        (BOX, "initial.box.normal_torque", r"push\.height.*height = 0\.5 .*height = 1 "),
        (FREE_PAIR | {"push": PUSH | {"on": "a"}}, "initial.a.acceleration", r"b\.gap"),
        (FREE_PAIR | {"b": make_part("block", speed=2)}, "final.b.speed", r"a\.gap"),
    ],
)
def test_value_that_depends_on_an_omitted_point_or_gap_is_refused(physics, formula, expected_message):
    with pytest.raises(InputError, match=expected_message):
        evaluate_formula(formula, **physics)


@pytest.mark.parametrize(
    ("physics", "formula", "expected_value"),
    [(ROD | {"push": PUSH}, "initial.rod.acceleration", 2), (BOX, "initial.box.acceleration", 2)],
)
def test_value_that_is_the_same_for_any_point_is_given(physics, formula, expected_value):
    assert evaluate_formula(formula, **physics) == approx(expected_value)


ACCELERATING_BOX = {
    "box": make_part("block", on="floor", acceleration=1),
    "moments": {"late": "box.speed = 50"},
}
TABLE = {"table": make_part("table", height=1), "box": make_part("block", on="table", speed=2)}


@pytest.mark.parametrize(
    ("physics", "formulas"),
    [
        (ACCELERATING_BOX, ["final.box.speed", "late.time"]),
        (ACCELERATING_BOX, ["mean.box.speed"]),
        (TABLE | {"duration": 2}, ["min.box.velocity_y", "landing.box.speed"]),
    ],
)
def test_find_that_another_moment_would_change_is_refused(physics, formulas):
    with pytest.raises(InputError, match=r"find\.q0.*another value without"):
        evaluate_formulas(formulas, **physics)


def test_find_may_settle_the_ambiguity_of_another():
    physics = {"a": make_part("block", on="floor", speed=2), "b": make_part("block", on="floor")}
    assert evaluate_formulas(["final.b.speed", "after.impact.a.speed"], **physics) == approx([2, 0])
