import pytest
from pytest import approx

from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part


def make_walker(base):
    return make_part("block", mass=50, fixed_to=base, at="= 0.5 m + 0.8 m/s * t")


@pytest.mark.parametrize(
    ("carrier", "options"),
    [
        (make_part("block", mass=150, on="floor", width=4), {}),
        (make_part("block", mass=150, on="floor", speed=0), {}),
        (make_part("rod", mass=150, length=4, on="floor"), {}),
        (make_part("rod", mass=150, length=4), {"seen_from_above": True}),
        (make_part("wheel", mass=150, radius=3), {"seen_from_above": True}),
    ],
)
def test_free_carrier_recoils_with_zero_total_momentum(carrier, options):
    formulas = ["initial.boat.velocity_x", "final.boat.displacement_x", "final.momentum_x"]
    results = evaluate_formulas(formulas, boat=carrier, man=make_walker("boat"), duration=2, **options)
    assert results == approx([-0.2, -0.4, 0], abs=1e-9)


def test_two_walkers_add_their_momenta():
    velocity = evaluate_formula(
        "final.boat.velocity_x",
        boat=make_part("block", mass=120, on="floor", width=4),
        man=make_walker("boat"),
        child=make_part("block", mass=30, fixed_to="boat", at="= 1 m - 0.5 m/s * t"),
        duration=1,
    )
    assert velocity == approx(-(50 * 0.8 - 30 * 0.5) / 200)


def test_cargo_recoils_with_the_boat_by_static_friction():
    velocities = evaluate_formulas(
        ["initial.boat.velocity_x", "final.cargo.velocity_x"],
        boat=make_part("block", mass=120, on="floor", width=4),
        cargo=make_part("block", mass=30, on="boat", friction=0.5),
        man=make_walker("boat"),
        duration=1,
    )
    assert velocities == approx([-0.2, -0.2])


def test_stated_speed_of_the_carrier_holds_at_the_start():
    boat = make_part("block", mass=150, on="floor", speed=2)
    formulas = ["final.boat.velocity_x", "final.man.velocity_x"]
    assert evaluate_formulas(formulas, boat=boat, man=make_walker("boat"), duration=1) == approx([2, 2.8])


@pytest.mark.parametrize(
    "parts",
    [
        {"base": make_part("block", mass=20, on="floor", friction=0.3)},
        {"base": make_part("block", mass=20, friction=0.3), "seen_from_above": True},
        {"base": make_part("rod", mass=20, length=4, on="floor", against="wall", angle=60, friction=0.8)},
        {
            "base": make_part("rod", mass=20, length=4),
            "left": make_part("support", under="base", at=0),
            "right": make_part("support", under="base", at=4),
        },
        {
            "base": make_part("rod", mass=20, length=4),
            "left": make_part("rope", ends=["base", "ceiling"], at=0),
            "right": make_part("rope", ends=["base", "ceiling"], at=4),
        },
    ],
)
def test_supported_carrier_stays_at_rest(parts):
    formulas = ["max.base.speed", "initial.man.speed"]
    assert evaluate_formulas(formulas, **parts, man=make_walker("base"), duration=2) == approx(
        [0, 0.8], abs=1e-9
    )


def test_free_spinning_turntable_conserves_both_momenta():
    momentum, spin = evaluate_formulas(
        ["final.momentum", "final.disk.spin"],
        seen_from_above=True,
        disk=make_part("wheel", mass=150, radius=2, spin=1),
        man=make_walker("disk"),
        duration=1,
    )
    reduced_mass = 150 * 50 / 200
    assert momentum == approx(0, abs=1e-8)
    assert spin == approx((300 + reduced_mass * 0.5**2) / (300 + reduced_mass * 1.3**2))


def test_fixed_load_gives_a_thrown_rod_no_spin():
    results = evaluate_formulas(
        ["initial.handle.spin", "initial.head.velocity_y"],
        handle=make_part("rod", length=1, speed=3, direction="up"),
        head=make_part("ball", mass=2, fixed_to="handle", at=1),
    )
    assert results == approx([0, 3])
