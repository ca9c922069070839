"""The median and the slowest `mechanim solve`, over plain problems and ones with expensive searches.

./run python benchmarks/solve_latency.py
"""

import statistics
import subprocess
import tempfile
import tomllib
from functools import partial
from pathlib import Path

import tomlkit
from timing import measure_median_times, print_table

PROBLEMS_PATH = Path(__file__).with_name("solve_latency.toml")


def measure_solve_times(directory: Path) -> dict[str, float]:
    """Return the wall time in s of the whole process, by the title of each problem."""
    clips = tomllib.loads(PROBLEMS_PATH.read_text(encoding="utf-8"))["clip"]
    commands = []
    for index, clip in enumerate(clips):
        path = directory / f"{index}.toml"
        path.write_text(tomlkit.dumps({"system": "mechanism", **clip}), encoding="utf-8")
        commands.append(partial(subprocess.run, ["mechanim", "solve", path], check=True, capture_output=True))
    times = measure_median_times(*commands, rounds=1)
    return {clip["title"]: seconds for clip, seconds in zip(clips, times, strict=True)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        times = measure_solve_times(Path(directory))
    median = statistics.median(times.values())
    slowest = sorted(times.items(), key=lambda item: -item[1])[:5]
    print_table(
        ("Problem", "`solve`", "Ratio to the median"),
        (
            (title, f"{seconds:.2f} s", f"{seconds / median:.1f}×")
            for title, seconds in [(f"The median of {len(times)}", median), *slowest]
        ),
    )
