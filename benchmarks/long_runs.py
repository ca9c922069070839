"""Long smooth mechanisms against a script on solve_ivp: ./run python benchmarks/long_runs.py

solve_ivp uses the loosest of TOLERANCES that matches mechanim's accuracy, or else the tightest.
A second table times other mechanisms at one and ten times a duration.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.integrate import solve_ivp
from timing import measure_median_times, print_table

from mechanim_physics import measures, solve
from mechanim_physics.constants import GRAVITATIONAL_CONSTANT

GRAVITY = 9.81
SUN_MASS, PERIAPSIS_DISTANCE, ECCENTRICITY = 2e30, 1e10, 0.9
PERIAPSIS_SPEED = math.sqrt(GRAVITATIONAL_CONSTANT * SUN_MASS * (1 + ECCENTRICITY) / PERIAPSIS_DISTANCE)
PERIOD = math.tau * math.sqrt(
    (PERIAPSIS_DISTANCE / (1 - ECCENTRICITY)) ** 3 / (GRAVITATIONAL_CONSTANT * SUN_MASS)
)
TOLERANCES = (1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 2.3e-14)


def solve_pendulum_with_mechanim() -> float:
    """Return the relative energy drift of a double pendulum over 60 s."""
    rod = {"part": "rope", "length": 1, "rigid": True}
    trajectory = solve(
        "mechanism",
        a={"part": "ball"},
        b={"part": "ball"},
        upper=rod | {"ends": ["ceiling", "a"], "swing": 120},
        lower=rod | {"ends": ["a", "b"], "swing": 170},
        duration=60,
    )
    return float(np.ptp(measures.mechanical_energy(trajectory))) / (3 * GRAVITY)


def solve_pendulum_with_scipy(tolerance: float) -> float:
    def compute_derivatives(_, state):
        upper, lower, upper_rate, lower_rate = state
        sine, cosine = math.sin(upper - lower), math.cos(upper - lower)
        first = -(lower_rate**2) * sine - 2 * GRAVITY * math.sin(upper)
        second = upper_rate**2 * sine - GRAVITY * math.sin(lower)
        determinant = 2 - cosine**2
        return (
            upper_rate,
            lower_rate,
            (first - cosine * second) / determinant,
            (2 * second - cosine * first) / determinant,
        )

    initial_state = *np.radians([120, 170]), 0, 0
    solution = solve_ivp(
        compute_derivatives,
        (0, 60),
        initial_state,
        "DOP853",
        dense_output=True,
        rtol=tolerance,
        atol=tolerance,
    )
    upper, lower, upper_rate, lower_rate = solution.y
    kinetic = upper_rate**2 + lower_rate**2 / 2 + upper_rate * lower_rate * np.cos(upper - lower)
    return float(np.ptp(kinetic - GRAVITY * (2 * np.cos(upper) + np.cos(lower)))) / (3 * GRAVITY)


def solve_orbits_with_mechanim() -> float:
    """Return the relative energy drift over 100 orbits."""
    trajectory = solve(
        "mechanism",
        sun={"part": "planet", "mass": SUN_MASS, "fixed": True},
        comet={"part": "ball", "orbits": "sun", "separation": PERIAPSIS_DISTANCE, "speed": PERIAPSIS_SPEED},
        duration=100 * PERIOD,
    )
    energy = measures.mechanical_energy(trajectory)
    return float(np.ptp(energy) / abs(energy[0]))


def solve_orbits_with_scipy(tolerance: float) -> float:
    def compute_derivatives(_, state):
        x, y, vx, vy = state
        gravity_factor = -GRAVITATIONAL_CONSTANT * SUN_MASS / math.hypot(x, y) ** 3
        return vx, vy, gravity_factor * x, gravity_factor * y

    scale = (
        tolerance * np.array([PERIAPSIS_DISTANCE, PERIAPSIS_DISTANCE, PERIAPSIS_SPEED, PERIAPSIS_SPEED]) / 100
    )
    initial_state = PERIAPSIS_DISTANCE, 0, 0, PERIAPSIS_SPEED
    solution = solve_ivp(
        compute_derivatives,
        (0, 100 * PERIOD),
        initial_state,
        "DOP853",
        dense_output=True,
        rtol=tolerance,
        atol=scale,
    )
    energy = (solution.y[2:] ** 2).sum(axis=0) / 2 - GRAVITATIONAL_CONSTANT * SUN_MASS / np.hypot(
        *solution.y[:2]
    )
    return float(np.ptp(energy) / abs(energy[0]))


def compare_at_equal_accuracy(
    name: str, solve_with_mechanim: Callable[[], float], solve_with_scipy: Callable[[float], float]
) -> tuple[str, ...]:
    """Return a table row of both solvers' errors and wall times. Each callable returns its energy drift."""
    error = solve_with_mechanim()
    tolerance = next(
        (candidate for candidate in TOLERANCES if solve_with_scipy(candidate) <= error), TOLERANCES[-1]
    )
    scipy_seconds, mechanim_seconds = measure_median_times(
        partial(solve_with_scipy, tolerance), solve_with_mechanim, rounds=3
    )
    errors = f"{solve_with_scipy(tolerance):.0e}", f"{error:.0e}"
    return (
        name,
        *errors,
        f"{scipy_seconds:.2f} s",
        f"{mechanim_seconds:.2f} s",
        f"{scipy_seconds / mechanim_seconds:.1f}×",
    )


def compare_long_runs() -> Iterator[tuple[str, ...]]:
    yield compare_at_equal_accuracy(
        "Double pendulum, 60 s", solve_pendulum_with_mechanim, solve_pendulum_with_scipy
    )
    yield compare_at_equal_accuracy(
        "100 orbits, e = 0.9", solve_orbits_with_mechanim, solve_orbits_with_scipy
    )


def build_pendulum_chain_physics(bob_count: int) -> dict:
    physics = {}
    for index in range(bob_count):
        ends = [f"bob{index - 1}" if index else "ceiling", f"bob{index}"]
        physics[f"bob{index}"] = {"part": "ball"}
        physics[f"rod{index}"] = {
            "part": "rope",
            "length": 1,
            "rigid": True,
            "ends": ends,
            "swing": 60 + 5 * index,
        }
    return physics


def measure_duration_scaling() -> Iterator[tuple[str, ...]]:
    spring = {"part": "spring", "stiffness": 40}
    oscillator = {
        "block": {"part": "block", "on": "floor"},
        "coil": spring | {"ends": ["wall", "block"], "damping": 0.3},
        "drive": {"part": "force", "on": "block", "size": "=2*cos(5*t)"},
    }
    spring_pendulum = {
        "bob": {"part": "ball"},
        "coil": spring | {"ends": ["ceiling", "bob"], "length": 1, "direction": -50, "stretch": 0.3},
    }
    planets = {"sun": {"part": "planet", "mass": SUN_MASS}} | {
        f"planet{index}": {"part": "planet", "mass": 6e24, "orbits": "sun", "separation": 1e11 + 7e10 * index}
        for index in range(4)
    }
    for name, physics, duration in (
        ("A chain of 3 pendulums", build_pendulum_chain_physics(3), 30),
        ("A chain of 12", build_pendulum_chain_physics(12), 5),
        ("A driven oscillator", oscillator, 50),
        ("A spring pendulum", spring_pendulum, 100),
        ("Four planets", planets, 1e9),
        ("A ball that bounces 200 times", {"ball": {"part": "ball", "height": 1}, "restitution": 1}, 180),
    ):
        times = measure_median_times(
            *(partial(solve, "mechanism", **physics, duration=factor * duration) for factor in (1, 10)),
            rounds=1,
        )
        yield name, f"{duration:g} s", *(f"{time:.2f} s" for time in times)


if __name__ == "__main__":
    print_table(("Run", "Their error", "Ours", "solve_ivp", "mechanim", "Ratio"), compare_long_runs())
    print()
    print_table(("Run", "Duration", "mechanim", "Ten times as long"), measure_duration_scaling())
