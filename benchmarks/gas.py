"""Collisions per second in a gas: `solve` against the `billiards` package, from the same initial state.

./run pip install -e ".[benchmarks]"
./run python benchmarks/gas.py
"""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from billiards import Billiard, InfiniteWall
from timing import measure_median_times, print_table

from mechanim_physics import Trajectory, solve


def solve_with_mechanim(count: int, duration: float) -> Trajectory:
    return solve("bouncing_balls", gravity=0, duration=duration, random={"count": count, "seed": 5})


def time_billiards_collision(trajectory: Trajectory, duration: float) -> float:
    """Return the wall time in s per collision of `Billiard.evolve`, excluding the set-up."""
    corners = [(0, 0), (8, 0), (8, 4.5), (0, 4.5), (0, 0)]
    table = Billiard(obstacles=[InfiniteWall(*side) for side in pairwise(corners)])
    for body, position, velocity in zip(
        trajectory.bodies, trajectory.positions[0], trajectory.velocities[0], strict=True
    ):
        radius = (2 * body.inertia / body.mass) ** 0.5  # of a uniform disc
        table.add_ball(position[:2], velocity[:2], radius, body.mass)
    start_time = time.perf_counter()
    collisions = table.evolve(duration)
    return (time.perf_counter() - start_time) / len(collisions)


def compare_collision_rates() -> Iterator[tuple[str, ...]]:
    for count, duration in ((200, 150), (600, 28), (2000, 5)):
        trajectory = solve_with_mechanim(count, duration)
        (seconds,) = measure_median_times(partial(solve_with_mechanim, count, duration), rounds=5)
        rate = trajectory.results["collisions"] / seconds
        billiards_rate = (
            1 / statistics.median(time_billiards_collision(trajectory, 3) for _ in range(3))
            if count == 200
            else None
        )
        yield (
            f"{count:,}",
            f"{rate:,.0f}",
            f"{billiards_rate:,.0f}" if billiards_rate else "",
            f"{rate / billiards_rate:.0f}×" if billiards_rate else "",
        )


if __name__ == "__main__":
    print_table(("Balls", "mechanim", "billiards", "Ratio"), compare_collision_rates())
