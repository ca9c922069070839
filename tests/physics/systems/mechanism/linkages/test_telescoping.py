import pytest
from pytest import approx

from mechanim_physics.errors import InputError
from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part

LENGTH = "= 3 m - 1 m/s * t"


@pytest.mark.parametrize(("hinge", "coefficient"), [("center", 1 / 12), (0, 1 / 3)])
def test_shortening_rod_conserves_angular_momentum(hinge, coefficient):
    results = evaluate_formulas(
        [
            "final.rod.spin",
            "final.rod.angular_acceleration",
            "final.rod.moment_of_inertia",
            "final.angular_momentum",
            "final.kinetic_energy - initial.kinetic_energy - final.supplied_energy",
        ],
        rod=make_part("rod", mass=2, length=LENGTH, hinge=hinge, spin=1),
        seen_from_above=True,
        duration=1,
    )
    assert results == approx([9 / 4, 9 / 4, 8 * coefficient, 18 * coefficient, 0], abs=1e-8)


def test_telescoping_rod_with_an_attached_body_is_refused():
    with pytest.raises(InputError, match="and not bob"):
        evaluate_formula(
            "final.rod.spin",
            rod=make_part("rod", length=LENGTH, hinge=0),
            bob=make_part("ball", fixed_to="rod", at=3),
        )
