import pytest
from pytest import approx

from laws import assert_conservation_laws
from mechanim_physics import InputError, solve
from mechanism_inputs import GRAVITY, evaluate_formula, evaluate_formulas, make_part


@pytest.mark.parametrize("angle", [0, 180])
@pytest.mark.parametrize("support_at", [0, 2])
def test_end_support_carries_a_quarter_of_the_weight_after_the_rope_is_cut(support_at, angle):
    results = evaluate_formulas(
        ["initial.beam.pier_force", "after.cut.beam.pier_force", "after.cut.beam.acceleration"],
        beam=make_part("rod", mass=4, length=2, angle=angle),
        pier=make_part("support", under="beam", at=support_at),
        cord=make_part("rope", ends=["beam", "ceiling"], at=2 - support_at, cut=1),
    )
    assert results == approx([2 * GRAVITY, GRAVITY, 0.75 * GRAVITY])


def test_tilted_rod_on_two_end_supports_is_in_equilibrium():
    results = evaluate_formulas(
        ["final.beam.lower_force_y", "final.beam.upper_force_y", "final.beam.speed"],
        beam=make_part("rod", mass=4, length=2, angle=25),
        lower=make_part("support", under="beam", at=0),
        upper=make_part("support", under="beam", at=2),
    )
    assert results == approx([2 * GRAVITY, 2 * GRAVITY, 0])


def test_time_of_slipping_off_an_end_support_is_rejected_as_size_dependent():
    parts = {"beam": make_part("rod", length=2), "pier": make_part("support", under="beam", at=0)}
    assert_conservation_laws(solve("mechanism", **parts), 1e-6)
    with pytest.raises(InputError, match="width of pier"):
        evaluate_formula("leave.time", **parts)


def test_rod_slides_across_an_end_support():
    forces = evaluate_formulas(
        ["final.beam.left_force", "final.beam.right_force"],
        beam=make_part("rod", mass=3, length=2, speed=-0.2),
        left=make_part("support", under="beam", at=0),
        right=make_part("support", under="beam", at=1.5),
        duration=1,
    )
    assert forces == approx([3 * GRAVITY * 0.7 / 1.5, 3 * GRAVITY * 0.8 / 1.5])


def test_rope_and_load_act_at_the_ends():
    results = evaluate_formulas(
        ["final.cord.tension", "final.beam.pier_force"],
        beam=make_part("rod", mass=4, length=2),
        pier=make_part("support", under="beam", at=2),
        cord=make_part("rope", ends=["beam", "ceiling"], at=0),
        load=make_part("block", mass=3, fixed_to="beam", at=2),
        push=make_part("force", on="beam", at=0, size=10, direction="down"),
    )
    assert results == approx([2 * GRAVITY + 10, 5 * GRAVITY])
