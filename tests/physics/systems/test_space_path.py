import math

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.final_state import compute_final_states
from mechanim_physics import InputError, solve


@pytest.mark.parametrize("seed", range(3))
def test_helix_matches_the_closed_form(seed):
    radius, spin, vertical_speed = np.random.default_rng(seed).uniform(0.5, 5, 3).tolist()
    find = {
        "path_length": "final.particle.distance",
        "inward": "final.particle.radial_acceleration",
        "rate": "final.velocity_z",
        "max_z": "max.particle.z",
    }
    path = {
        "x": f"= {radius} * cos({spin} * t)",
        "y": f"= {vertical_speed} * t",
        "z": f"= {radius} * sin({spin} * t)",
    }
    speed = math.hypot(radius * spin, vertical_speed)
    assert solve("space_path", **path, duration=7, find=find).results == approx(
        {
            "path_length": 7 * speed,
            "inward": radius * spin**2,
            "rate": radius * spin * math.cos(7 * spin),
            "max_z": radius,
        }
    )


def test_unknown_in_a_path_formula_is_solved():
    trajectory = solve(
        "space_path", given={"c": "? m/s^2"}, z="= c * t^2", duration=2, so_that="final.velocity_z = 12 m/s"
    )
    assert trajectory.results["c"] == approx(3)


@pytest.mark.parametrize("z", ["= 1 / (t - 1.2345)", "= abs(t - 1.2345)", "= sqrt(t)", "= sin(2000 * t)"])
def test_singular_or_undersampled_path_is_rejected(z):
    with pytest.raises(InputError) as error_info:
        solve("space_path", x="= t", z=z)
    assert error_info.value.diagnostics[0].key.endswith("z")


def test_path_with_hundreds_of_oscillations_is_resolved():
    assert solve("space_path", z="= sin(2 * pi * 200 * t)").positions.max() == approx(1, rel=1e-3)


def test_final_speed_includes_all_three_components():
    for trajectory in (
        solve("turning", duration=1),
        solve("gyroscope", duration=0.3),
        solve("space_path", z="= t^2"),
    ):
        (final,) = compute_final_states(trajectory).values()
        assert final["speed"] == approx(np.linalg.norm(trajectory.velocities[-1]))
        assert final["velocity_z"] == trajectory.velocities[-1, 0, 2] != 0


def test_angular_momentum_and_torque_are_about_the_axis_or_the_pivot():
    circle = solve(
        "space_path", x="= 2 * cos(3 * t)", y="= 2 * sin(3 * t)", find={"L": "final.angular_momentum"}
    )
    top = solve("gyroscope", mass=2, arm=0.1, find={"tau": "initial.top.gravity_torque"})
    assert (circle.results["L"], top.results["tau"]) == approx((12, 2 * 9.81 * 0.1))
