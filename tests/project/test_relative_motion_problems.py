"""The course's problems on relative motion agree with their closed forms."""

import math

import pytest
from pytest import approx

from mechanim.analysis.variants import solve_variants
from mechanim.clip.examples import list_example_lectures
from mechanim.clip.lecture import load_lecture


def compute_velocity(week_name, clip_number, body_name, **speeds):
    settings = [f"clips[{clip_number}].given.{name}={speed} m/s" for name, speed in speeds.items()]
    clip = load_lecture(list_example_lectures()[week_name], settings).clips[f"clip {clip_number}"]
    trajectory = solve_variants(clip)[0].lab_trajectory
    return trajectory.velocities[-1, trajectory.index(body_name), :2]


@pytest.mark.parametrize(("u", "w"), [(2.0, 1.2), (0.5, 1.5)])
def test_velocities_along_a_raft_add_with_signs(u, w):
    assert compute_velocity("week_01_straight_line", 8, "woman", u=u, w=w) == approx([u - w, 0], abs=1e-6)


def test_the_airspeed_in_a_crosswind_is_the_hypotenuse():
    velocity = compute_velocity("week_02_projectiles", 8, "plane", v=70, u=20)
    assert velocity == approx([0, math.sqrt(70**2 - 20**2)], abs=1e-6)
