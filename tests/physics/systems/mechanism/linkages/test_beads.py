import math

import pytest
from pytest import approx

from mechanim_physics.errors import InputError
from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part

GRAVITY = 9.81


def make_bead(distance, **keys):
    return make_part("block", on="rod", at=distance, captive=True, **keys)


def make_driven_rod(**keys):
    return make_part("rod", length=4, hinge=0, angular_acceleration=0, **keys)


def test_smooth_bead_moves_out_as_a_hyperbolic_cosine():
    results = evaluate_formulas(
        ["leave.time", "initial.bead.speed"],
        seen_from_above=True,
        rod=make_driven_rod(spin=3),
        bead=make_bead(1),
    )
    assert results == approx([math.acosh(4) / 3, 3])


def test_friction_without_weight_follows_the_coriolis_force():
    rate = 2 * (math.hypot(0.75, 1) - 0.75)
    results = evaluate_formulas(
        ["sqrt(final.bead.x^2 + final.bead.y^2)", "initial.bead.normal_force"],
        gravity=0,
        rod=make_driven_rod(spin=2),
        bead=make_bead(1, friction=0.75, speed=rate),
        duration=0.5,
    )
    assert results == approx([math.exp(rate / 2), 4 * rate])


def test_friction_seen_from_above_includes_the_weight():
    formulas = [
        "initial.bead.friction_force",
        "final.lost_energy + final.kinetic_energy - final.supplied_energy",
    ]
    results = evaluate_formulas(
        [*formulas, "initial.kinetic_energy"],
        seen_from_above=True,
        rod=make_driven_rod(spin=2),
        bead=make_bead(1, friction=0.3, speed=1.5),
        duration=0.1,
    )
    assert results[:2] == approx([0.3 * math.hypot(6, GRAVITY), results[2]])


def test_bead_seen_from_above_slips_at_the_static_limit():
    time = evaluate_formula(
        "slip.time",
        seen_from_above=True,
        rod=make_part("rod", length=4, hinge=0, angular_acceleration=2),
        bead=make_bead(1, friction=0.5),
        duration=1.2,
    )
    assert time == approx(math.sqrt(0.5 * math.hypot(2, GRAVITY)) / 2)


def test_bead_slides_down_a_rough_wire():
    acceleration = evaluate_formula(
        "initial.bead.acceleration",
        rod=make_driven_rod(angle=30),
        bead=make_bead(3, friction=0.2),
        duration=0.2,
    )
    assert acceleration == approx(GRAVITY * (0.5 - 0.2 * math.sqrt(0.75)))


@pytest.mark.parametrize(("restitution", "expected"), [(1, [0, 2]), (0, [1, 1])])
def test_beads_on_one_rod_collide(restitution, expected):
    results = evaluate_formulas(
        ["final.back.velocity_x", "final.front.velocity_x"],
        rod=make_driven_rod(),
        back=make_bead(1, speed=2),
        front=make_bead(2),
        restitution=restitution,
        duration=1,
    )
    assert results == approx(expected, abs=1e-9)


def test_body_on_a_rod_seen_from_above_needs_captive():
    with pytest.raises(InputError, match="captive = true"):
        evaluate_formula(
            "final.bead.x",
            rod=make_driven_rod(),
            bead=make_part("block", on="rod", at=1),
            seen_from_above=True,
        )
