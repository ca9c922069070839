"""Times for 30 versions of worksheets and quizzes: ./run python benchmarks/versions.py [WEEK]

Each command runs in a new process, with an empty cache. With `--course`, it instead draws and checks 30
versions of every problem of the course, without figures.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import measure_median_times, print_table

from mechanim.clip.examples import list_example_lectures
from mechanim.clip.lecture import load_lecture
from mechanim.versions.builder import DEFAULT_SEED, build_versions

VERSION_COUNT = 30
TARGET_RATIO = 20
COMMANDS = {
    "Worksheets": ["slides", "-o", "week.pdf"],
    "Key": ["slides", "-o", "week.pdf", "--answers"],
    "Quiz for Canvas": ["quiz", "-o", "week.zip"],
}


def write_versions(lecture_path: Path, count: int, arguments: list[str]) -> None:
    with tempfile.TemporaryDirectory() as directory:
        command = ["mechanim", *arguments, lecture_path, "--versions", str(count)]
        subprocess.run(command, check=True, cwd=directory, stdout=subprocess.DEVNULL)


def measure_command(lecture_path: Path, caption: str) -> list[str]:
    single_seconds, total_seconds = measure_median_times(
        *(partial(write_versions, lecture_path, count, COMMANDS[caption]) for count in (1, VERSION_COUNT)),
        rounds=1,
    )
    ratio = total_seconds / single_seconds
    return [caption, f"{single_seconds:.1f} s", f"{total_seconds:.1f} s", f"{ratio:.1f}×", f"{TARGET_RATIO}×"]


def measure_draws(lecture_path: Path) -> list[str]:
    draw = partial(build_versions, load_lecture(lecture_path).clips, VERSION_COUNT, DEFAULT_SEED, bool)
    return [lecture_path.stem, f"{measure_median_times(draw, rounds=1)[0]:.1f} s"]


def main(argument: str) -> None:
    lecture_paths = {name: path for name, path in list_example_lectures().items() if name.startswith("week_")}
    if argument == "--course":
        print_table(["Week", f"{VERSION_COUNT} versions"], map(measure_draws, lecture_paths.values()))
        return
    print_table(
        [argument, "1 version", f"{VERSION_COUNT} versions", "Ratio", "Target"],
        (measure_command(lecture_paths[argument], caption) for caption in COMMANDS),
    )


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "week_04_friction")
