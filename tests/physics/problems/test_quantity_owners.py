"""Resolution of quantities that name no body."""

import math

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.series import build_sources
from mechanim.analysis.variants import solve_variants
from mechanim_physics import InputError, solve
from mechanism_inputs import evaluate_formula

ATWOOD = {
    "wheel": {"part": "pulley", "mass": 2, "radius": 0.1},
    "light": {"part": "block", "mass": 2},
    "heavy": {"part": "block", "mass": 3},
    "cord": {"part": "rope", "ends": ["light", "heavy"], "over": ["wheel"]},
    "duration": 0.5,
}
ACCELERATION = 9.81 / 6
CARTS = {
    "slow": {"part": "block", "mass": 1, "on": "floor", "lane": 1, "speed": 1},
    "fast": {"part": "block", "mass": 3, "on": "floor", "lane": 2, "speed": 5},
    "duration": 1,
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("initial.acceleration", ACCELERATION),
        ("max.speed", ACCELERATION / 2),
        ("final.distance", ACCELERATION / 8),
        ("abs(final.spin)", ACCELERATION * 5),
        ("initial.center_of_mass.acceleration", ACCELERATION / 7),
        ("final.mass", 7),
    ],
)
def test_quantity_without_owner_is_the_common_value_of_the_bodies(text, expected):
    assert evaluate_formula(text, **ATWOOD) == approx(expected)


def test_unknown_mass_is_solved_from_common_acceleration():
    physics = ATWOOD | {"light": {"part": "block", "mass": "? near 1"}}
    assert evaluate_formula(
        "light.mass", **physics, so_that=f"initial.acceleration = {ACCELERATION}"
    ) == approx(2)


def test_moment_uses_the_shared_speed():
    assert evaluate_formula("final.time", **ATWOOD, until="speed = 0.5 m/s") == approx(0.5 / ACCELERATION)


def test_fixed_planet_is_excluded_from_possible_owners():
    earth = {"part": "planet", "preset": "earth", "fixed": True}
    probe = {"part": "ball", "orbits": "earth", "separation": 7e6}
    speed = evaluate_formula("final.speed", **{"earth": earth, "probe": probe, "duration": 10})
    assert speed == approx(math.sqrt(6.6743e-11 * 5.972e24 / 7e6))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"find": {"q": "final.speed"}},
            "final.slow.speed or final.fast.speed or final.center_of_mass.speed",
        ),
        ({"find": {"q": "mean.velocity_x"}}, "mean.slow.velocity_x"),
        ({"find": {"q": "initial.normal_force"}}, "initial.slow.normal_force"),
        ({"find": {"q": "speed"}}, "initial.slow.speed"),
        ({"moments": {"far": "distance = 2 m"}}, "slow.distance"),
        ({"until": "distance = 2 m"}, "slow.distance"),
        ({"find": {"q": "final.center_of_mass.kinetic_energy"}}, "has no kinetic_energy"),
    ],
)
def test_quantity_that_differs_between_bodies_is_rejected(keys, message):
    with pytest.raises(InputError, match=message):
        solve("mechanism", **CARTS, **keys)


def test_force_formula_uses_the_body_on_which_it_acts():
    brake = {"part": "force", "on": "slow", "size": "= -2 kg/s * velocity_x"}
    assert evaluate_formula("final.slow.speed", **CARTS, brake=brake) == approx(math.exp(-2))


def test_readout_accepts_center_of_mass_and_rejects_ambiguous_formula(make_clip):
    text = """
        physics.slow = {part = "block", mass = 1, on = "floor", lane = 1, speed = 1}
        physics.fast = {part = "block", mass = 3, on = "floor", lane = 2, speed = 5}
        show.readouts = ["center_of_mass.speed"]
    """
    variants = solve_variants(make_clip("mechanism", text))
    (center,) = build_sources("center_of_mass.speed", "show.readouts", variants)
    assert center.compute_values(np.array([0.1])) == approx([4])
    assert center.caption.plain_text == "Speed, Center of mass"
    with pytest.raises(InputError, match=r"slow\.speed"):
        build_sources("= speed^2", "show.graphs", variants)[0].compute_values(np.array([0.1]))
