"""A prescribed motion releases a contact or a rope that it moves away from, and cannot penetrate one."""

import pytest
from pytest import approx

from mechanim_physics import InputError, solve

SUPPORTS = {
    "floor": ({"on": "floor"}, {}),
    "cable": ({}, {"cable": {"part": "rope", "ends": ["ceiling", "crate"], "length": 2}}),
}


def solve_driven_crate(support, direction):
    crate_keys, parts = SUPPORTS[support]
    crate = {"part": "block", "mass": 3, "acceleration": 2, "direction": direction, **crate_keys}
    return solve("mechanism", crate=crate, **parts, duration=0.5)


@pytest.mark.parametrize("support", SUPPORTS)
def test_upward_drive_releases_the_support(support):
    trajectory = solve_driven_crate(support, "up")
    heights = trajectory.positions[:, 0, 1]
    assert heights - heights[0] == approx(2 * trajectory.times**2 / 2)
    forces = {force.source: force.vector[-1, 1] for force in trajectory.forces_on("crate")}
    assert forces.get(support, 0) == approx(0)
    assert max(forces.values()) == approx(3 * (9.81 + 2))


@pytest.mark.parametrize("support", SUPPORTS)
def test_downward_drive_is_rejected_as_inconsistent_with_the_support(support):
    with pytest.raises(InputError) as error:
        solve_driven_crate(support, "down")
    message = str(error.value)
    assert "crate" in message and support in message
    assert "friction" not in message
