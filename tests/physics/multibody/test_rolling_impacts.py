"""Impacts on a body that rolls without slipping."""

import pytest
from pytest import approx

from mechanim_physics import measures, solve


@pytest.mark.parametrize("projectile_y", [0.15, 0.3, 0.7])
@pytest.mark.parametrize("restitution", [0.5, 1])
def test_rolling_constraint_holds_in_an_impact_from_below_or_above(projectile_y, restitution):
    """An impact below the center lifts the ball, so the floor's normal impulse is zero."""
    radius, mass = 0.5, 2
    trajectory = solve(
        "mechanism",
        target={"part": "ball", "on": "floor", "radius": radius, "mass": mass},
        projectile={"part": "ball", "radius": 0.1, "position": [-2, projectile_y], "velocity": [5, 0]},
        restitution=restitution,
        gravity=1e-3,
        duration=0.35,
    )
    time = trajectory.first("impact").time
    before, after = (trajectory.at([time], before=is_before) for is_before in (True, False))
    velocity, spin = after.velocities[0, 0], after.spins[0, 0]
    assert velocity[0] > 0.5
    assert velocity[0] == approx(-spin * radius)
    assert (velocity[1] > 1e-9) == (projectile_y < radius)

    # The floor's impulse has no moment about the contact point.
    contact_point = before.positions[0, 0] - (0, radius, 0)
    arms = (before.positions[0] - contact_point) @ (1, 1j, 0)
    impulses = (after.velocities[0] - before.velocities[0]) @ (1, 1j, 0) * (mass, 1)
    assert (arms.conjugate() * impulses).imag.sum() + 2 / 5 * mass * radius**2 * spin == approx(0, abs=1e-9)
    if restitution == 1:
        assert measures.kinetic_energy(after) == approx(measures.kinetic_energy(before))
