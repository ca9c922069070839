"""The time of `mechanim video`, as a fraction of playing time: ./run python benchmarks/video.py [FILE...]

Each command runs in a new process at 1080p, with the default voice. A cold build starts with no cached
step or speech. A rebuild follows the addition of one sentence to the first problem's narration.
The first file is also rendered by the Scene WorkedExample, and by hand in stock_video.py.
"""

import os
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path

import av
from timing import print_table

from mechanim.voice.catalog import find_voice

ROOT = Path(__file__).resolve().parents[1]
EXAMPLE_PATH = ROOT / "benchmarks/clips/worked_example.toml"
DEFAULT_PATHS = [EXAMPLE_PATH, ROOT / "config/lectures/week_04_friction.toml"]


def measure_command(working_directory: str, *command: str | Path) -> list[str]:
    """Return the playing time, and the wall time and the CPU time with their fractions of it."""
    start_time, start_cpu_time = time.perf_counter(), sum(os.times()[2:4])
    environment = os.environ | {"MECHANIM_CLIP": str(EXAMPLE_PATH)}
    subprocess.run(
        [*command, "-o", "video.mp4"], check=True, cwd=working_directory, capture_output=True, env=environment
    )
    times = time.perf_counter() - start_time, sum(os.times()[2:4]) - start_cpu_time
    with av.open(next(Path(working_directory).rglob("video.mp4"))) as container:
        duration = container.duration / av.time_base
    return [f"{duration:.0f} s", *(f"{seconds:.1f} s ({seconds / duration:.3f})" for seconds in times)]


def iterate_manim_rows() -> Iterator[list[str]]:
    scenes = {"WorkedExample": "scenes/worked_example.py", "StockVideo": "benchmarks/stock_video.py"}
    for scene, file_name in scenes.items():
        with tempfile.TemporaryDirectory() as directory:
            command = ["manim", "-qh", "--fps", "30", "--disable_caching", ROOT / file_name, scene]
            yield [EXAMPLE_PATH.stem, f"manim, {scene}", *measure_command(directory, *command)]


def iterate_rows(path: Path) -> Iterator[list[str]]:
    script = subprocess.run(["mechanim", "video", path, "--script"], check=True, capture_output=True).stdout
    narration = tomllib.loads(script.decode())["narration"]
    step_id = next(step_id for step_id in narration if step_id.endswith("problem"))
    setting = f"narration.{step_id}=Read this one carefully.\n{narration[step_id]}"
    with tempfile.TemporaryDirectory() as directory:
        command = [directory, "mechanim", "video", path]
        yield [path.stem, "Cold", *measure_command(*command)]
        yield [path.stem, "One new sentence", *measure_command(*command, "--set", setting)]
    if path == EXAMPLE_PATH:
        yield from iterate_manim_rows()


def main(paths: list[Path]) -> None:
    find_voice(None, "en").fetch_files()  # so that no download is timed
    rows = (row for path in paths for row in iterate_rows(path.resolve()))
    print_table(["File", "Build", "Playing time", "Wall time", "CPU time"], rows)


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]] or DEFAULT_PATHS)
