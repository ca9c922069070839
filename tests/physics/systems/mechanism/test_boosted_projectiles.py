"""After upward stages from a `height`, a projectile falls freely, and any other body coasts."""

import pytest
from pytest import approx

from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part

BOOST = [{"acceleration": 25, "duration": 2}]


def test_rocket_falls_freely_after_its_last_stage():
    rocket = make_part("block", height=0, direction="up", stages=BOOST)
    formulas = ["final.rocket.height", "final.rocket.velocity_y"]
    assert evaluate_formulas(formulas, rocket=rocket, gravity=10, duration=5) == approx([155, 20])


def compute_final_velocity(name, kind, **keys):
    part = make_part(kind, height=1, direction="up", stages=BOOST, **keys)
    return evaluate_formula(f"final.{name}.velocity_y", gravity=10, duration=5, **{name: part})


@pytest.mark.parametrize(
    ("name", "kind", "keys"),
    [
        *((name, "block", {}) for name in ("missile", "firework", "toy_rocket", "ball", "baseball", "shell")),
        ("body", "block", {"look": "rocket"}),
        ("body", "ball", {}),
        ("body", "ball", {"radius": 0.1, "hollow": True}),
        ("rocket", "ball", {"radius": 0.1}),
        ("rocket", "block", {"look": "drawing.png"}),
    ],
)
def test_projectile_falls_after_its_last_stage(name, kind, keys):
    assert compute_final_velocity(name, kind, **keys) == approx(50 - 10 * 3)


@pytest.mark.parametrize(
    ("name", "kind", "keys"),
    [
        *((name, "block", {}) for name in ("lift", "elevator", "helicopter", "balloon", "drone", "jet")),
        *((name, "block", {}) for name in ("body", "crate", "climber", "rocket_sled")),
        ("rocket", "block", {"look": "helicopter"}),
        ("balloon", "ball", {"radius": 0.5}),
    ],
)
def test_other_body_coasts_after_its_last_stage(name, kind, keys):
    assert compute_final_velocity(name, kind, **keys) == approx(50)


def test_run_without_duration_includes_the_apex():
    rocket = make_part("block", height=0, direction="up", stages=BOOST)
    assert evaluate_formula("max.rocket.height", rocket=rocket, gravity=10) == approx(175)


def test_lift_with_a_load_keeps_its_velocity():
    lift = make_part("block", height=0, direction="up", stages=BOOST)
    load = make_part("block", on="lift")
    assert evaluate_formula("final.lift.velocity_y", lift=lift, load=load, duration=5) == approx(50)


def test_rocket_with_a_load_keeps_its_velocity():
    rocket = make_part("block", height=0, direction="up", stages=BOOST)
    load = make_part("block", on="rocket")
    assert evaluate_formula("final.rocket.velocity_y", rocket=rocket, load=load, duration=5) == approx(50)


def test_body_that_brakes_to_rest_stays_at_its_height():
    stages = [*BOOST, {"acceleration": -25, "duration": 2}]
    rocket = make_part("block", height=0, direction="up", stages=stages)
    assert evaluate_formula("final.rocket.height", rocket=rocket, duration=6) == approx(100)
