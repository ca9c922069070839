"""Scale invariance and Galilean invariance of the resting-contact solver."""

import pytest
from pytest import approx

from mechanim_physics import solve

RADIUS = 0.25


def solve_stack(ball_count, scale=1, horizontal_speed=0):
    """Return the final heights of a dropped stack, in radii. `scale` multiplies lengths and times."""
    balls = [
        {
            "radius": RADIUS * scale,
            "position": [2 * scale, (0.26 + 0.52 * index) * scale],
            "velocity": [horizontal_speed, 0],
        }
        for index in range(ball_count)
    ]
    trajectory = solve(
        "bouncing_balls",
        balls=balls,
        box={"width": 8 * scale, "height": 4 * scale},
        gravity=9.81 / scale,
        restitution=0.3,
        duration=0.6 * scale,
    )
    heights = trajectory.positions[-1, :, 1] / (RADIUS * scale)
    assert heights == approx(range(1, 2 * ball_count, 2), abs=1e-3 * ball_count)
    return heights


@pytest.mark.parametrize("scale", [2.0**-20, 2.0**20])  # a power of two adds no rounding error
def test_stack_is_independent_of_the_length_scale(scale):
    assert solve_stack(5, scale=scale) == approx(solve_stack(5), abs=1e-10)


@pytest.mark.parametrize("horizontal_speed", [-1, 0.5])
def test_stack_is_independent_of_a_uniform_horizontal_velocity(horizontal_speed):
    assert solve_stack(3, horizontal_speed=horizontal_speed) == approx(solve_stack(3), abs=1e-10)
