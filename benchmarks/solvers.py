"""`solve` against hand-written scripts on SciPy's solve_ivp that compute the same results.

./run python benchmarks/solvers.py
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import minimize_scalar
from timing import measure_median_times, print_table

from mechanim_physics import solve
from mechanim_physics.system_registry import load_systems

TOLERANCES = {"rtol": 1e-10, "atol": 1e-10}  # enough for the seven digits that are compared


def make_terminal_event(event: Callable) -> Callable:
    """Mark `event` so that solve_ivp stops where it crosses zero downward, and return it."""
    event.terminal, event.direction = True, -1
    return event


def solve_cannon_with_scipy(
    speed: float, height: float, compute_drag_rate: Callable[[float], float], method: str
) -> float:
    """Return the range in m at 40°. `compute_drag_rate` maps a speed in m/s to a rate in 1/s."""

    def compute_derivatives(_, state):
        _, _, vx, vy = state
        rate = compute_drag_rate(math.hypot(vx, vy))
        return vx, vy, -rate * vx, -rate * vy - 9.81

    def compute_range(angle):
        initial_state = 0, height, speed * math.cos(angle), speed * math.sin(angle)
        ground = make_terminal_event(lambda _, state: state[1])
        return solve_ivp(compute_derivatives, (0, 1e6), initial_state, method, events=ground, **TOLERANCES).y[
            0, -1
        ]

    minimize_scalar(lambda angle: -compute_range(angle), bounds=(0, math.pi / 2))  # the best angle
    return compute_range(math.radians(40))


def solve_puck_stick_with_scipy(tilt: float, duration: float) -> float:
    """Return the default puck's final x velocity in m/s. `max_step` keeps event detection reliable."""

    def compute_contact_vectors(state):
        stick_direction = np.array([-math.sin(state[4]), math.cos(state[4])])
        arm = stick_direction * np.clip((state[:2] - state[2:4]) @ stick_direction, -3, 3)
        return arm, state[:2] - state[2:4] - arm

    contact_event = make_terminal_event(lambda _, state: np.hypot(*compute_contact_vectors(state)[1]) - 0.34)
    cos, sin = math.cos(math.radians(tilt)), math.sin(math.radians(tilt))
    state = np.array([2 * sin - 0.34 * cos - 4, -2 * cos - 0.34 * sin, 0, 0, math.radians(tilt)])
    velocity, time = np.array([2.0, 0, 0, 0, 0]), 0.0
    while True:
        solution = solve_ivp(
            lambda *_, constant_velocity=velocity: constant_velocity,
            (time, duration),
            state,
            events=contact_event,
            max_step=0.1,
        )
        if solution.status == 0:
            return velocity[0]
        time, state = solution.t[-1] + 1e-9, solution.y[:, -1]
        arm, separation = compute_contact_vectors(state)
        normal = separation / np.hypot(*separation)
        direction = np.array([*normal, *-normal, arm[1] * normal[0] - arm[0] * normal[1]])
        response = direction / [1, 1, 2, 2, 6]
        velocity -= 1.5 * (velocity @ direction) / (response @ direction) * response
        state = state + 1e-9 * velocity


def solve_pendulum_with_scipy(method: str) -> float:
    """Return the period in s, from a 200 s integration with dense output and the tutorial's events."""
    solution = solve_ivp(
        lambda _, state: (state[1], -9.81 / 0.8 * math.sin(state[0])),
        (0, 200),
        (math.radians(150), 0),
        method,
        events=[lambda _, state: state[0], lambda _, state: state[1]],
        dense_output=True,
        rtol=1e-12,
        atol=1e-13,
    )
    return 4 * solution.t_events[0][0]


def solve_pendulum_with_mechanim() -> float:
    return solve("pendulum", length=0.8, release=150, duration=200).results["period"]


def solve_cannon_with_mechanim(speed: float, height: float, **keys: object) -> float:
    return solve("cannon", speed=speed, angle=40, height=height, **keys).results["range"]


def solve_puck_stick_with_mechanim(tilt: float, duration: float) -> float:
    return solve("puck_stick", duration=duration, stick={"tilt": tilt}).velocities[-1, 0, 0]


def compare_solvers() -> Iterator[tuple[str, ...]]:
    def make_quadratic_drag_case(speed, height, mass, diameter, method):
        drag_factor = 1.225 * 0.47 * math.pi * diameter**2 / (8 * mass)
        ball = {"mass": mass, "diameter": diameter, "drag_coefficient": 0.47}
        return partial(solve_cannon_with_scipy, speed, height, lambda u: drag_factor * u, method), partial(
            solve_cannon_with_mechanim, speed, height, ball=ball
        )

    cases = {
        "Puck–stick, one hit": (
            partial(solve_puck_stick_with_scipy, 0, 5),
            partial(solve_puck_stick_with_mechanim, 0, 5),
        ),
        "Puck–stick, repeated hits": (
            partial(solve_puck_stick_with_scipy, -25, 15),
            partial(solve_puck_stick_with_mechanim, -25, 15),
        ),
        "Cannon, vacuum": (
            partial(solve_cannon_with_scipy, 33, 2, lambda _: 0, "DOP853"),
            partial(solve_cannon_with_mechanim, 33, 2),
        ),
        "Cannon, linear drag": (
            partial(solve_cannon_with_scipy, 33, 2, lambda _: 0.4, "DOP853"),
            partial(solve_cannon_with_mechanim, 33, 2, air={"rate": 0.4}),
        ),
        "Cannon, quadratic drag": make_quadratic_drag_case(55, 2, 0.3, 0.09, "DOP853"),
        "Cannon, stiff fall": make_quadratic_drag_case(55, 300, 1e-5, 0.05, "LSODA"),
        "An own pendulum for 200 s, LSODA": (
            partial(solve_pendulum_with_scipy, "LSODA"),
            solve_pendulum_with_mechanim,
        ),
        "The same, DOP853": (partial(solve_pendulum_with_scipy, "DOP853"), solve_pendulum_with_mechanim),
    }
    tutorial = (Path(__file__).parents[1] / "docs" / "own-systems.md").read_text("utf-8")
    load_systems(Path("pendulum.py"), tutorial.split("```python\n")[1].split("```")[0])
    for name, (baseline, candidate) in cases.items():
        assert math.isclose(baseline(), candidate(), rel_tol=1e-7), name
        scipy_seconds, mechanim_seconds = measure_median_times(baseline, candidate, rounds=9)
        yield (
            name,
            f"{scipy_seconds * 1e3:.1f} ms",
            f"{mechanim_seconds * 1e3:.1f} ms",
            f"{scipy_seconds / mechanim_seconds:.3g}×",
        )


if __name__ == "__main__":
    print_table(("Problem", "solve_ivp", "mechanim", "Ratio"), compare_solvers())
