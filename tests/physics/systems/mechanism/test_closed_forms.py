"""Terms of the dynamics that no example exercises, each against its closed form."""

import math

import numpy as np
import pytest
from pytest import approx

from mechanim_physics import solve
from mechanism_inputs import GRAVITY, evaluate_formula


@pytest.mark.parametrize(
    ("kind", "hollow", "inertia_factor"),
    [("ball", False, 2 / 5), ("ball", True, 2 / 3), ("wheel", False, 1 / 2), ("wheel", True, 1)],
)
def test_rolling_acceleration_follows_the_moment_of_inertia(kind, hollow, inertia_factor):
    acceleration = evaluate_formula(
        "initial.roller.acceleration",
        ramp={"part": "incline", "angle": 25},
        roller={"part": kind, "on": "ramp", "radius": 0.1, "hollow": hollow},
    )
    assert acceleration == approx(GRAVITY * math.sin(math.radians(25)) / (1 + inertia_factor))


def test_radial_walker_on_a_free_turntable_exerts_the_coriolis_torque():
    inertia, mass, radius, speed, spin = 200, 60, 0.5, 0.4, 2
    trajectory = solve(
        "mechanism",
        seen_from_above=True,
        table={"part": "wheel", "radius": 2, "inertia": inertia, "hinge": "center", "spin": spin},
        walker={"part": "block", "mass": mass, "fixed_to": "table", "at": f"= {radius} m + {speed} m/s * t"},
        duration=2,
        find={"alpha": "initial.table.angular_acceleration"},
    )
    total_inertia = inertia + mass * (radius + speed * trajectory.times) ** 2
    assert trajectory.results["alpha"] == approx(-2 * mass * radius * speed * spin / total_inertia[0])
    assert trajectory.spins[:, trajectory.index("table")] == approx(
        spin * total_inertia[0] / total_inertia, rel=1e-9
    )


def test_torsion_damper_dissipates_the_energy_that_the_oscillation_loses():
    inertia, stiffness, damping, amplitude = 0.5, 8, 0.3, math.radians(40)
    trajectory = solve(
        "mechanism",
        disk={"part": "wheel", "inertia": inertia, "hinge": "center"},
        wire={
            "part": "torsion_spring",
            "on": "disk",
            "stiffness": stiffness,
            "twist": 40,
            "damping": damping,
        },
        duration=3,
    )
    decay = damping / (2 * inertia)
    frequency = math.sqrt(stiffness / inertia - decay**2)
    envelope, phase = amplitude * np.exp(-decay * trajectory.times), frequency * trajectory.times
    twist = envelope * (np.cos(phase) + decay / frequency * np.sin(phase))
    spin = -envelope * stiffness / inertia / frequency * np.sin(phase)
    expected = (stiffness * (amplitude**2 - twist**2) - inertia * spin**2) / 2
    assert trajectory.lost_energy == approx(expected, abs=1e-9)


def test_initial_is_the_state_after_an_impulse_at_time_zero():
    velocity = evaluate_formula(
        "initial.target.velocity_x",
        restitution=0,
        cart={"part": "block", "mass": 2, "on": "floor", "speed": 3},
        target={"part": "block", "mass": 1, "on": "floor", "gap": 0},
        duration=1,
    )
    assert velocity == approx(2)
