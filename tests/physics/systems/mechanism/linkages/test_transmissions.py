import pytest
from pytest import approx

from mechanim_physics.errors import InputError
from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part


def make_wheel(mass, radius, **keys):
    return make_part("wheel", mass=mass, radius=radius, hinge="center", **keys)


@pytest.mark.parametrize(("kind", "sign"), [("belt", 1), ("gears", -1)])
def test_rims_move_together(kind, sign):
    results = evaluate_formulas(
        ["initial.large.spin", "final.small.angular_acceleration", "final.large.link_torque"],
        small=make_wheel(2, 0.2, spin=6),
        large=make_wheel(4, 0.6),
        link=make_part(kind, ends=["small", "large"]),
        motor=make_part("torque", on="small", size=1.2),
        duration=0.5,
    )
    assert results == approx([2 * sign, 10, 2.4 * sign])


def test_compound_gear_train_multiplies_the_ratios():
    spin = evaluate_formula(
        "final.output.spin",
        driver=make_wheel(1, 0.1, spin="= 12 rad/s^2 * t"),
        idler=make_wheel(1, 0.3),
        pinion=make_part("wheel", radius=0.1, fixed_to="idler"),
        output=make_wheel(1, 0.4),
        first=make_part("gears", ends=["driver", "idler"]),
        second=make_part("gears", ends=["pinion", "output"]),
        duration=2,
    )
    assert spin == approx(2)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (make_part("wheel", radius=1), "not on an axle"),
        (make_part("wheel", hinge="center"), "second.radius"),
        (make_wheel(1, 1, position=[5, 0]), "5 m apart"),
    ],
)
def test_gears_that_cannot_mesh_are_refused(second, message):
    with pytest.raises(InputError, match=message):
        evaluate_formula(
            "final.first.spin",
            first=make_wheel(1, 1, position=[0, 0]),
            second=second,
            teeth=make_part("gears", ends=["first", "second"]),
        )
