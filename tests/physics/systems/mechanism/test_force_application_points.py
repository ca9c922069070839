"""The point at which a force or a compression spring acts, and the direction in which it acts."""

import cmath
import math

import numpy as np
import pytest
from pytest import approx

from mechanim_physics import solve


@pytest.mark.parametrize(("around", "direction"), [(90, 0), (-60, 20), (135, 200)])
def test_force_on_a_wheel_acts_at_the_polar_angle_around(around, direction):
    trajectory = solve(
        "mechanism",
        wheel={"part": "wheel", "radius": 0.5, "inertia": 2, "hinge": "center"},
        load={"part": "force", "on": "wheel", "size": 3, "direction": direction, "at": 0.4, "around": around},
        duration=0.5,
    )
    force = next(force for force in trajectory.forces_on("wheel") if force.source == "load")
    angles = math.radians(around) + trajectory.angles[:, 0]
    assert (force.point - trajectory.positions[:, 0]) @ (1, 1j, 0) == approx(0.4 * np.exp(1j * angles))
    # The work F · Δr of the constant force equals I ω² / 2.
    work = 3 * 0.4 * np.cos(angles - math.radians(direction))
    assert 2 * trajectory.spins[:, 0] ** 2 / 2 == approx(work - work[0], abs=1e-9)


@pytest.mark.parametrize("ends", [["light", "heavy"], ["heavy", "light"]])
@pytest.mark.parametrize("start_x", [0, 3])
def test_compression_spring_releases_its_energy_at_any_position(ends, start_x):
    trajectory = solve(
        "mechanism",
        light={"part": "block", "on": "floor", "at": start_x},
        heavy={"part": "block", "on": "floor", "mass": 3},
        spring={"part": "spring", "ends": ends, "stiffness": 100, "stretch": -0.1, "attached": False},
        duration=0.3,
    )
    reduced_mass = 3 / 4
    momentum = 0.1 * math.sqrt(100 * reduced_mass)
    assert trajectory.first("release").time == approx(math.pi / 2 * math.sqrt(reduced_mass / 100))
    assert trajectory.velocities[-1] @ (1, 1j, 0) == approx([-momentum, momentum / 3])


@pytest.mark.parametrize("direction", [30, 200])
def test_compression_spring_pushes_along_its_direction(direction):
    trajectory = solve(
        "mechanism",
        first={"part": "block", "position": [2, -1]},
        second={"part": "block"},
        spring={
            "part": "spring",
            "ends": ["first", "second"],
            "stiffness": 200,
            "stretch": -0.1,
            "attached": False,
            "direction": direction,
        },
        gravity=0,
        duration=0.3,
    )
    velocity = cmath.rect(1, math.radians(direction))  # 1 J, divided between two masses of 1 kg
    assert trajectory.velocities[-1] @ (1, 1j, 0) == approx([-velocity, velocity])
