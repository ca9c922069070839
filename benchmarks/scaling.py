"""Each command at the usual size and at ten times it: ./run python benchmarks/scaling.py [WORD...]

Each run is a new process, with an empty cache. A WORD selects the rows whose caption contains it.
A ratio above 10 is growth that is faster than linear.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit
from timing import measure_median_times, print_table

from mechanim.clip.examples import list_example_lectures

SCALES = (1, 10)
WEEKS = [path for name, path in list_example_lectures().items() if name.startswith("week_")]


def format_problems(count: int) -> str:
    """Return a lecture of `count` distinct problems, taken from each week in turn."""
    weeks = [tomlkit.parse(path.read_text("utf-8")).unwrap()["clips"] for path in WEEKS]
    problems_by_week = [[entry for entry in week if "find" in entry and "vary" in entry] for week in weeks]
    problems = [problem for group in zip(*problems_by_week, strict=False) for problem in group]
    assert len(problems) >= count, f"the course has only {len(problems)} of {count} problems"
    return tomlkit.dumps({"title": "Problems", "derive": True, "clips": problems[:count]})


def format_text_slides(count: int) -> str:
    slides = [
        {"title": f"Slide {index}", "text": f"- The work is $W_{{{index}}} = F d \\cos\\theta$"}
        for index in range(count)
    ]
    return tomlkit.dumps({"clips": slides})


def format_sliders(value_count: int) -> str:
    """Return a clip with 3 × `value_count` stops."""
    ranges = {
        "crate.mass": {"from": "1.0 kg", "to": f"{1 + (value_count - 1) / 10:.1f} kg", "step": "0.1 kg"},
        "ramp.angle": ["30°", "35°", "40°"],
    }
    return tomlkit.dumps({"clips": [{"use": "mechanism", "vary": ranges}]})


def format_pendulum(duration: int) -> str:
    """Return a clip that swings for `duration` s."""
    bob, cord = {"part": "ball"}, {"part": "rope", "ends": ["ceiling", "bob"], "length": 1, "swing": 30}
    return tomlkit.dumps({"system": "mechanism", "physics": {"duration": duration, "bob": bob, "cord": cord}})


def format_one_problem(_: int) -> str:
    return format_problems(1)


# The arguments, in which {} is the size; the unit of size; the usual size; and the file's text at a size.
ROWS: list[tuple[str, str, int, Callable[[int], str]]] = [
    ("check", "problems", 3, format_problems),
    ("derive", "problems", 3, format_problems),
    ("video --script", "problems", 3, format_problems),
    ("video -ql --no-voice", "problems", 1, format_problems),
    ("slides -ql -o a.pptx", "problems", 1, format_problems),
    ("slides -o a.pptx", "text slides", 10, format_text_slides),
    ("slides -o a.html", "text slides", 10, format_text_slides),
    ("slides -o a.pdf", "problems", 2, format_problems),
    ("slides -o a.pdf --answers", "problems", 2, format_problems),
    ("slides -o a.pdf --answers --versions {}", "versions", 3, format_one_problem),
    ("quiz --versions {}", "versions", 3, format_one_problem),
    ("explore", "values of a slider", 4, format_sliders),
    ("solve --csv a.csv", "s of motion", 20, format_pendulum),
]


def measure_command(arguments: list[str], file_text: str) -> float:
    """Return the wall time in s of `arguments` in a new directory, in which input.toml has `file_text`."""
    with TemporaryDirectory() as directory:
        Path(directory, "input.toml").write_text(file_text, "utf-8")
        command = ["mechanim", *arguments]
        run_command = partial(subprocess.run, command, cwd=directory, check=True, capture_output=True)
        return measure_median_times(run_command, rounds=1)[0]


def iterate_rows(words: list[str]) -> Iterator[list[str]]:
    def is_selected(caption: str) -> bool:
        return not words or any(word in caption for word in words)

    for arguments in filter(is_selected, ("list", "new cannon cannon.toml")):
        yield [f"`{arguments}`", "", f"{measure_command(arguments.split(), ''):.1f} s", "", ""]
    for arguments, unit, size, format_file in ROWS:
        if is_selected(f"{arguments} {unit}"):
            usual_seconds, large_seconds = (
                measure_command(
                    [*arguments.format(scale * size).split(), "input.toml"], format_file(scale * size)
                )
                for scale in SCALES
            )
            times = f"{usual_seconds:.1f} s", f"{large_seconds:.1f} s"
            caption = f"`{arguments.format('N')}`"
            yield [caption, f"{size} {unit}", *times, f"{large_seconds / usual_seconds:.1f}×"]


if __name__ == "__main__":
    print_table(
        ["Command", "Usual size", "Time", "At ten times the size", "Ratio"], iterate_rows(sys.argv[1:])
    )
