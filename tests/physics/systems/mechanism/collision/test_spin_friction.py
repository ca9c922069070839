import numpy as np
import pytest
from pytest import approx

from mechanim_physics.multibody.collision.spin_friction import Footprint, compute_mean_slip_direction
from mechanism_inputs import evaluate_formula, evaluate_formulas, make_part

G = 9.81


@pytest.mark.parametrize(
    ("kind", "keys", "deceleration"),
    [
        ("wheel", {"radius": 0.5}, 4 * 0.2 * G / (3 * 0.5)),
        ("wheel", {"radius": 0.5, "hollow": True}, 0.2 * G / 0.5),
        ("rod", {"length": 2}, 3 * 0.2 * G / 2),
    ],
)
def test_friction_stops_a_spin(kind, keys, deceleration):
    body = make_part(kind, spin=-6, friction=0.2, **keys)
    assert evaluate_formula("rest.time", body=body, seen_from_above=True) == approx(6 / deceleration)


def test_torque_overcomes_the_static_friction():
    spin = evaluate_formula(
        "final.disk.spin",
        disk=make_part("wheel", mass=2, radius=0.3, friction=0.1),
        motor=make_part("torque", on="disk", size=1),
        seen_from_above=True,
        duration=1,
    )
    assert spin == approx((1 - 0.1 * 2 * G * 0.2) / 0.09)


@pytest.mark.parametrize(("kind", "keys"), [("wheel", {"radius": 0.2}), ("rod", {"length": 1})])
def test_sliding_and_spinning_stop_together(kind, keys):
    results = evaluate_formulas(
        ["final.body.speed", "final.body.spin", "initial.kinetic_energy - final.lost_energy"],
        body=make_part(kind, speed=1, spin=4, friction=0.3, **keys),
        seen_from_above=True,
        duration=2,
    )
    assert results == approx([0, 0, 0], abs=1e-7)


@pytest.mark.parametrize("footprint", Footprint)
def test_closed_forms_match_a_direct_sum(footprint):
    fractions = (np.arange(300) + 0.5) / 300
    ring = np.exp(2j * np.pi * fractions)
    points = {
        Footprint.ROD: 2 * fractions - 1,
        Footprint.RING: ring,
        Footprint.DISK: np.outer(np.sqrt(fractions), ring).ravel(),
    }[footprint]
    velocities = np.array([0.2, 0.8, 1.3, 2.9, 3.1]) * np.exp(0.7j)
    slips = velocities[:, None] - 1j * points
    directions = slips / abs(slips)
    forces, torques = compute_mean_slip_direction(footprint, velocities, -np.ones(5))
    assert forces == approx(directions.mean(axis=1), abs=2e-4)
    assert torques == approx((points.conjugate() * directions).imag.mean(axis=1), abs=2e-4)
