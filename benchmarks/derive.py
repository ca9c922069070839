"""The time that `mechanim derive` takes beyond `mechanim solve`: ./run python benchmarks/derive.py [ROUNDS]

Each problem of the course is saved as a file of its own, and each command runs in a new process.
"""

import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import tomlkit
from timing import measure_median_times, print_table

from mechanim.clip.lecture import is_static_slide

COURSE_DIRECTORY = Path(__file__).resolve().parents[1] / "config/lectures"
LISTED_PROBLEM_COUNT = 5


def write_problem_files(output_directory: Path) -> Iterator[Path]:
    for lecture_path in sorted(COURSE_DIRECTORY.glob("week*.toml")):
        lecture = tomllib.loads(lecture_path.read_text("utf-8"))
        for number, entry in enumerate(lecture["clips"], 1):
            if not is_static_slide(entry):
                path = output_directory / f"{lecture_path.stem}, clip {number}.toml"
                path.write_text(tomlkit.dumps(lecture | {"clips": [entry]}), "utf-8")
                yield path


def run_command(command: str, path: Path) -> None:
    subprocess.run(["mechanim", command, path], check=True, stdout=subprocess.DEVNULL)


def main(round_count: int) -> None:
    with tempfile.TemporaryDirectory() as directory:
        times = {
            path.stem: measure_median_times(
                partial(run_command, "solve", path), partial(run_command, "derive", path), rounds=round_count
            )
            for path in write_problem_files(Path(directory))
        }
    rows = {name: (solve, derive, derive - solve) for name, (solve, derive) in times.items()}
    slowest = sorted(rows.items(), key=lambda item: -item[1][2])[:LISTED_PROBLEM_COUNT]
    medians = tuple(map(statistics.median, zip(*rows.values(), strict=True)))
    print_table(
        ["Problem", "`solve`", "`derive`", "Difference"],
        (
            [name, *(f"{seconds:.2f} s" for seconds in row)]
            for name, row in [(f"The median of {len(rows)}", medians), *slowest]
        ),
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
