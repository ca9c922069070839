"""The cost of solving for one unknown, relative to a forward solve of the same problem.

./run python benchmarks/unknowns.py
"""

import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import tomlkit
from timing import measure_median_times, print_table

from mechanim_physics import solve

PROBLEMS = {
    "Launch speed, vacuum": ("cannon", {"angle": 37}, "speed", "?", "range = 83 m"),
    "Launch angle, one of four": ("cannon", {"speed": 31}, "angle", "? near 20", "range = 70 m"),
    "Least speed": ("cannon", {"angle": 62}, "speed", "? smallest", "apex_height > 7 m"),
    "Launch speed, quadratic air": ("cannon", {"air": {"density": 1.2}}, "speed", "?", "range = 400 m"),
    "Restitution": ("puck_stick", {}, "restitution", "?", "final.stick.spin = 0.5"),
    "Stiffness": ("spring_collision", {}, "stiffness", "?", "peak_force = 90 kN"),
}


def solve_with_cli(directory: Path, system: str, physics: dict) -> None:
    (path := directory / "clip.toml").write_text(tomlkit.dumps({"system": system, "physics": physics}))
    subprocess.run(["mechanim", "solve", path], check=True, capture_output=True)


def measure_inverse_solve_costs(directory: Path) -> Iterator[tuple[str, ...]]:
    for name, (system, keys, key, unknown, condition) in PROBLEMS.items():
        inverse_physics = keys | {key: unknown, "so_that": condition}
        answer = solve(system, **inverse_physics).results[key]
        forward_physics = keys | {key: f"{answer} rad" if key == "angle" else answer}
        forward_seconds, inverse_seconds = measure_median_times(
            partial(solve, system, **forward_physics), partial(solve, system, **inverse_physics), rounds=9
        )
        cli_seconds = measure_median_times(
            *(
                partial(solve_with_cli, directory, system, physics)
                for physics in (forward_physics, inverse_physics)
            ),
            rounds=3,
        )
        yield (
            name,
            f"{forward_seconds * 1e3:.1f} ms",
            f"{inverse_seconds / forward_seconds:.0f}×",
            f"{cli_seconds[1] / cli_seconds[0]:.1f}×",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        print_table(
            ("Unknown", "Plain `solve`", "With it, in Python", "By the command"),
            measure_inverse_solve_costs(Path(directory)),
        )
