"""Mechanisms against pymunk at a step of 10 µs, and the cost of an event in a long chain.

./run pip install -e ".[benchmarks]" && ./run python benchmarks/mechanisms.py
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import pymunk
from scipy.special import ellipk
from timing import measure_median_times, print_table

from mechanim_physics import Trajectory, solve

GRAVITY, TIME_STEP = 9.81, 1e-5
INCLINE_ANGLE = math.radians(30)


class BenchmarkCase(NamedTuple):
    """A `[physics]` table, its pymunk equivalent, and the closed-form value of their result."""

    physics: dict
    read_result: Callable[[Trajectory], float]
    simulate_baseline: Callable[[], float]
    expected: float


def create_space() -> pymunk.Space:
    space = pymunk.Space()
    space.gravity = (0, -GRAVITY)
    space.collision_slop = 1e-6
    return space


def add_body(space: pymunk.Space, mass: float, moment: float, position: tuple[float, float]) -> pymunk.Body:
    body = pymunk.Body(mass, moment)
    body.position = position
    space.add(body)
    return body


def add_ground(space: pymunk.Space, friction: float) -> None:
    ground = pymunk.Segment(space.static_body, (-100, -1), (100, -1), 1)
    ground.friction = friction
    space.add(ground)


def step_space(space: pymunk.Space, seconds: float, should_stop: Callable[[], bool] | None = None) -> float:
    """Step `space` for `seconds` or until `should_stop()` is true, and return the elapsed time in s."""
    step = space.step
    for count in range(1, round(seconds / TIME_STEP) + 1):
        step(TIME_STEP)
        if should_stop and should_stop():
            return count * TIME_STEP
    return seconds


def simulate_block_on_incline(friction: float) -> float:
    space = create_space()
    space.gravity = (GRAVITY * math.sin(INCLINE_ANGLE), -GRAVITY * math.cos(INCLINE_ANGLE))
    add_ground(space, friction)
    block = add_body(space, 4, math.inf, (0, 0.1))
    space.add(shape := pymunk.Poly.create_box(block, (0.2, 0.2)))
    shape.friction = 1
    step_space(space, 2)
    return 1 + block.position.x


def simulate_atwood_machine() -> float:
    """Return the heavy block's descent in m. pymunk has no pulley, so two gears with long arms model it."""
    space = create_space()
    arm = 1000.0
    space.gravity = (0, 0)
    light, heavy = (add_body(space, 1, mass * arm**2, (0, 0)) for mass in (4, 6))
    space.add(pymunk.GearJoint(light, heavy, 0, -1))
    for _ in range(round(1 / TIME_STEP)):
        light.torque, heavy.torque = -4 * GRAVITY * arm, -6 * GRAVITY * arm
        space.step(TIME_STEP)
    return -heavy.angle * arm


def simulate_slip_to_roll() -> float:
    space = create_space()
    add_ground(space, 0.2)
    ball = add_body(space, 7, 0.4 * 7 * 0.11**2, (0, 0.11))
    ball.velocity = (8, 0)
    space.add(shape := pymunk.Circle(ball, 0.11))
    shape.friction = 1
    step_space(space, 2)
    return ball.position.x


def simulate_dome_departure() -> float:
    """Return the height in m at which a block leaves a dome."""
    space = create_space()
    ice = add_body(space, 1, math.inf, (0, 2))
    ice.velocity = (1, 0)
    joint = pymunk.SlideJoint(space.static_body, ice, (0, 0), (0, 0), 2, 100)
    space.add(joint)
    step_space(space, 2, lambda: ice.position.y < 1.9 and not joint.impulse)
    return ice.position.y


def simulate_pendulum_period() -> float:
    space = create_space()
    bob = add_body(space, 2, math.inf, (1.5 * math.sin(math.pi / 3), -0.75))
    space.add(pymunk.PinJoint(space.static_body, bob))
    return step_space(space, 2, lambda: bob.velocity.x > 1e-6) + step_space(
        space, 2, lambda: bob.velocity.x < 0
    )


def simulate_ballistic_pendulum() -> float:
    space = create_space()
    bob = add_body(space, 2, math.inf, (0, -1.5))
    bullet = add_body(space, 0.01, math.inf, (0, -1.5))
    bullet.velocity = (400, 0)
    space.add(pymunk.PinJoint(space.static_body, bob), pymunk.PivotJoint(bob, bullet, (0, 0), (0, 0)))
    step_space(space, 1, lambda: bob.velocity.x < 0)
    return bob.position.y + 1.5


def build_incline_physics(**friction: float) -> dict:
    crate = {"part": "block", "mass": 4, "on": "ramp", **friction}
    return {"ramp": {"part": "incline", "angle": 30}, "crate": crate, "duration": 2}


def build_pendulum_physics(swing: float) -> dict:
    cord = {"part": "rope", "ends": ["ceiling", "bob"], "length": 1.5, "swing": swing}
    return {"bob": {"part": "ball", "mass": 2}, "cord": cord}


def compute_displacement(trajectory: Trajectory) -> float:
    return math.dist(trajectory.positions[-1, 0], trajectory.positions[0, 0])


def get_height_at_event(event: str, trajectory: Trajectory) -> float:
    return float(trajectory.at(trajectory.first(event).time).positions[0, 0, 1])


ROLLING_START_TIME = 8 / (3.5 * 0.2 * GRAVITY)
BENCHMARK_CASES = {
    "A held block": BenchmarkCase(
        build_incline_physics(friction=0.8),
        lambda trajectory: 1 + compute_displacement(trajectory),
        partial(simulate_block_on_incline, 0.8),
        1,
    ),
    "A sliding block": BenchmarkCase(
        build_incline_physics(friction=0.2),
        lambda trajectory: 1 + compute_displacement(trajectory),
        partial(simulate_block_on_incline, 0.2),
        1 + 2 * GRAVITY * (math.sin(INCLINE_ANGLE) - 0.2 * math.cos(INCLINE_ANGLE)),
    ),
    "Atwood's machine": BenchmarkCase(
        {
            "light": {"part": "block", "mass": 4},
            "heavy": {"part": "block", "mass": 6},
            "wheel": {"part": "pulley"},
            "cord": {"part": "rope", "ends": ["light", "heavy"], "over": ["wheel"]},
            "duration": 1,
        },
        compute_displacement,
        simulate_atwood_machine,
        GRAVITY / 10,
    ),
    "Slip to roll": BenchmarkCase(
        {
            "ball": {"part": "ball", "mass": 7, "radius": 0.11, "on": "floor", "speed": 8, "friction": 0.2},
            "duration": 2,
        },
        compute_displacement,
        simulate_slip_to_roll,
        8 * ROLLING_START_TIME - 0.1 * GRAVITY * ROLLING_START_TIME**2 + 40 / 7 * (2 - ROLLING_START_TIME),
    ),
    "Off a dome": BenchmarkCase(
        {
            "dome": {"part": "track", "pieces": [{"radius": 2, "turn": -90}]},
            "ice": {"part": "block", "on": "dome", "speed": 1},
            "duration": 1,
        },
        partial(get_height_at_event, "leave"),
        simulate_dome_departure,
        4 / 3 + 1 / (3 * GRAVITY),
    ),
    "A period": BenchmarkCase(
        build_pendulum_physics(60) | {"duration": 3},
        lambda trajectory: trajectory.results["period"],
        simulate_pendulum_period,
        4 * math.sqrt(1.5 / GRAVITY) * ellipk(0.25),
    ),
    "A ballistic pendulum": BenchmarkCase(
        build_pendulum_physics(0)
        | {
            "bullet": {"part": "ball", "mass": 0.01, "speed": 400, "aimed_at": "bob"},
            "restitution": 0,
            "duration": 0.7,
        },
        partial(get_height_at_event, "turn"),
        simulate_ballistic_pendulum,
        (4 / 2.01) ** 2 / (2 * GRAVITY),
    ),
}


def compare_with_pymunk() -> Iterator[tuple[str, ...]]:
    totals = [0.0, 0.0]
    for name, case in BENCHMARK_CASES.items():

        def solve_with_mechanim(case: BenchmarkCase = case) -> float:
            return case.read_result(solve("mechanism", **case.physics))

        errors = [
            abs(simulate() / case.expected - 1) for simulate in (solve_with_mechanim, case.simulate_baseline)
        ]
        times = measure_median_times(solve_with_mechanim, case.simulate_baseline, rounds=5)
        totals = [total + time for total, time in zip(totals, times, strict=True)]
        yield (
            name,
            *(f"{error:.0e}" for error in errors),
            f"{times[0] * 1e3:.1f} ms",
            f"{times[1] / times[0]:.0f}×",
        )
    yield "All", "", "", f"{totals[0] * 1e3:.0f} ms", f"{totals[1] / totals[0]:.0f}×"


def build_chain_physics(block_count: int) -> dict:
    """Return `[physics]` for a row of `block_count` blocks with friction, which a force pushes together."""
    blocks = {
        f"b{index}": {
            "part": "block",
            "on": "floor",
            "friction": 0.1 + 0.2 * index / block_count,
            "gap": 0.05,
        }
        for index in range(block_count)
    }
    del blocks["b0"]["gap"]
    return blocks | {
        "push": {"part": "force", "on": "b0", "size": 3 * block_count, "until": 1.5},
        "restitution": 0,
        "duration": 4,
    }


def measure_time_per_event() -> Iterator[tuple[str, ...]]:
    block_counts = (3, 30, 99)
    event_counts = [
        len({event.time for event in solve("mechanism", **build_chain_physics(block_count)).events})
        for block_count in block_counts
    ]
    times = measure_median_times(
        *(partial(solve, "mechanism", **build_chain_physics(block_count)) for block_count in block_counts),
        rounds=5,
    )
    for block_count, time, event_count in zip(block_counts, times, event_counts, strict=True):
        yield (
            str(block_count),
            str(event_count),
            f"{time / event_count * 1e3:.1f} ms",
            f"{time / event_count / (times[0] / event_counts[0]):.1f}×",
        )


if __name__ == "__main__":
    print_table(("Problem", "Our error", "pymunk's", "Our time", "Times as fast"), compare_with_pymunk())
    print()
    print_table(("Blocks", "Events", "For each", "Against 3"), measure_time_per_event())
