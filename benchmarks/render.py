"""Whole-process wall time and peak memory, for Linux: ./run python benchmarks/render.py [TABLE...]

The tables are `stock`, `preview`, `product`, `course` and `quality`. By default it prints them all.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from zipfile import ZipFile

import av
import numpy as np
from timing import measure_median_times, print_table

from mechanim.clip.examples import list_example_clips, list_example_lectures

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
CLIPS = {
    name.title().replace("_", ""): BENCHMARK_DIRECTORY / "clips" / f"{name}.toml"
    for name in ("puck_stick", "cannon", "bullets", "mechanism")
}
Rows = Iterator[tuple[str, ...]]


def run_command(*command: object, clip: Path | str = "") -> int:
    """Run `command` in an empty directory, so that no output is reused. Return its peak memory in MiB."""
    with TemporaryDirectory() as directory:
        Path(directory, "manim.cfg").write_text("[CLI]\nnotify_outdated_version = False\n")
        environment, null_stream = os.environ | {"MECHANIM_CLIP": str(clip)}, subprocess.DEVNULL
        process = subprocess.Popen(
            list(map(str, command)), cwd=directory, env=environment, stdout=null_stream, stderr=null_stream
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        assert process.returncode == 0, command
        return usage.ru_maxrss // 1024


def build_stock_command(scene: str, quality: str) -> tuple[object, ...]:
    return "manim", quality, "--disable_caching", BENCHMARK_DIRECTORY / "stock_scenes.py", scene


def compare_with_stock_manim() -> Rows:
    for scene, clip in CLIPS.items():
        run_command("mechanim", "render", "-sql", clip)  # fills Numba's cache
        for quality in ("-ql", "-qh"):
            commands = (
                build_stock_command(scene, quality),
                ("manim", quality, BENCHMARK_DIRECTORY.parent / "scenes" / f"{clip.stem}.py", scene),
                ("mechanim", "render", quality, clip),
            )
            peaks = {}

            def record_peak_memory(
                command: tuple[object, ...], peaks: dict = peaks, clip: Path = clip
            ) -> None:
                peaks[command] = run_command(*command, clip=clip)

            stock_seconds, *mechanim_seconds = measure_median_times(
                *(partial(record_peak_memory, command) for command in commands), rounds=3
            )
            times = (f"{seconds:.2f} s, {stock_seconds / seconds:.1f}×" for seconds in mechanim_seconds)
            yield (
                scene,
                f"`{quality}`",
                f"{stock_seconds:.2f} s",
                *times,
                f"{peaks[commands[0]]} → {peaks[commands[1]]} MiB",
            )


# Resolves to the seconds from an input event until the still updates, and until the new clip plays.
_TIME_EDIT_SCRIPT = """([key, value]) => new Promise((resolve) => {
  const [field, startTime] = [getElement(`key:physics.${key}`), performance.now()];
  const getElapsedSeconds = () => (performance.now() - startTime) / 1000;
  let stillSeconds;
  getElement("still").addEventListener("load", () => (stillSeconds = getElapsedSeconds()), { once: true });
  const onPlaying = () => resolve([stillSeconds, getElapsedSeconds()]);
  addEventListener("playing", onPlaying, { capture: true, once: true });
  field.value = value;
  field.dispatchEvent(new Event("input"));
})"""


def measure_preview_latency() -> Rows:
    """Yield each clip's latency after an edit to a number that requires a new solve."""
    from playwright.sync_api import sync_playwright

    keys = {
        "PuckStick": ("puck.speed", 2),
        "Cannon": ("speed", 60),
        "Bullets": ("left.speed", 100),
        "Mechanism": ("cord.length", 1.2),
    }
    for scene, (key, initial_value) in keys.items():
        command, stock_samples, latency_samples = (
            ["mechanim", "preview", CLIPS[scene], "--no-browser"],
            [],
            [],
        )
        with (
            sync_playwright() as playwright,
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        ):
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(re.search(r"http\S+", server.stdout.readline())[0])
            for count in range(1, 6):
                page.wait_for_function("() => player.frameRate == 30")
                page.evaluate("player.seek(0)")  # pauses, so that playback does not slow stock Manim
                stock_samples += measure_median_times(
                    partial(run_command, *build_stock_command(scene, "-ql")), rounds=1
                )
                page.evaluate("player.play()")
                page.wait_for_timeout(300)
                latency_samples.append(
                    page.evaluate(_TIME_EDIT_SCRIPT, [key, initial_value * (1 + count / 100)])
                )
            server.terminate()
        stock_seconds = np.median(stock_samples)
        yield (
            scene,
            f"{stock_seconds:.2f} s",
            *(
                f"{latency:.2f} s, {stock_seconds / latency:.1f}×"
                for latency in np.median(latency_samples, axis=0)
            ),
        )


def measure_course_build() -> Rows:
    """Yield the time to build every week's deck, and the total duration of the decks' videos."""
    weeks = [path for name, path in list_example_lectures().items() if name.startswith("week_")]
    build_seconds = video_seconds = 0.0
    for week in weeks:
        with TemporaryDirectory() as directory:
            deck = Path(directory, "deck.pptx")
            build_seconds += measure_median_times(
                partial(run_command, "mechanim", "slides", week, "-qh", "-o", deck), rounds=1
            )[0]
            with ZipFile(deck) as archive:
                videos = (av.open(archive.open(name)) for name in archive.namelist() if name.endswith(".mp4"))
                video_seconds += sum(video.duration / av.time_base for video in videos)
    yield (
        "`-qh`",
        f"{build_seconds:.0f} s",
        f"{video_seconds:.0f} s",
        f"{build_seconds / video_seconds:.2f}",
    )


def compare_encoding_quality() -> Rows:
    """Yield the PSNR and file size of the same frames under mechanim's and stock Manim's encoder settings."""
    from mechanim.backends.cairo.renderer import render_frame
    from mechanim.clip import load_clip
    from mechanim.picture import build_picture
    from mechanim.render import render_clip
    from mechanim.video.options import build_quality_options

    for name, path in CLIPS.items():
        for quality in "lh":
            clip, options = load_clip(path), build_quality_options(quality)
            picture = build_picture(
                clip, (options["pixel_width"], options["pixel_height"]), options["frame_rate"]
            )
            with TemporaryDirectory() as directory:
                render_clip(clip, options, mechanim_path := Path(directory, "ours.mp4"))
                with av.open(stock_path := Path(directory, "stock.mp4"), "w") as container:
                    stream = container.add_stream("libx264", options["frame_rate"], {"crf": "23"})
                    codec = stream.codec_context
                    codec.width, codec.height = options["pixel_width"], options["pixel_height"]
                    for frame in range(picture.last_frame + 1):
                        container.mux(stream.encode(av.VideoFrame.from_image(render_frame(picture, frame))))
                    container.mux(stream.encode())
                ratio = mechanim_path.stat().st_size / stock_path.stat().st_size
                yield (
                    name,
                    f"`-q{quality}`",
                    *(f"{compute_psnr(video, picture):.1f} dB" for video in (stock_path, mechanim_path)),
                    f"{ratio:.2f}×",
                )


def compute_psnr(path: Path, picture) -> float:
    """Return the PSNR in dB of every seventh frame of the video at `path`, against `picture`."""
    from mechanim.backends.cairo.renderer import render_frame

    with av.open(path) as video:
        errors = [
            np.mean(
                (
                    frame.to_ndarray(format="rgb24").astype(np.float32)
                    - np.asarray(render_frame(picture, index))[..., :3]
                )
                ** 2
            )
            for index, frame in enumerate(video.decode(video=0))
            if index % 7 == 0
        ]
    return 10 * np.log10(255**2 / np.mean(errors))


def measure_commands() -> Rows:
    def time_command(*arguments: object) -> tuple[float, int]:
        start_time = time.perf_counter()
        peak = run_command("mechanim", *arguments)
        return time.perf_counter() - start_time, peak

    examples, cannon, work_directory = list_example_clips(), CLIPS["Cannon"], TemporaryDirectory()
    tutorial = (BENCHMARK_DIRECTORY.parent / "docs" / "own-systems.md").read_text("utf-8")
    for name, text in re.findall(r"Save this as `(.+?)`.*?```\w+\n(.*?)```", tutorial, re.DOTALL):
        Path(work_directory.name, name).write_text(text, "utf-8")
    pendulum_arguments = (
        Path(work_directory.name, "swing.toml"),
        "--system",
        Path(work_directory.name, "pendulum.py"),
    )
    trail_arguments = "render", examples["bouncing_balls"], "--set", "show.tail=0", "--set"

    def write_chain_clip(count: int) -> Path:
        anchors = ["ceiling", *(f"bob{index}" for index in range(count))]
        parts = (
            f'{bob} = {{ part = "ball" }}\n'
            f'to_{bob} = {{ part = "rope", ends = ["{anchor}", "{bob}"], length = 0.4, swing = 30 }}\n'
            for anchor, bob in pairwise(anchors)
        )
        path = Path(work_directory.name, f"chain{count}.toml")
        path.write_text(f'system = "mechanism"\n[physics]\nduration = 5\n{"".join(parts)}', "utf-8")
        return path

    for name, arguments in {
        "`--help`": ["--help"],
        "`list`": ["list"],
        "`check`": ["check", cannon],
        "Cannon, `-s`": ["render", "-s", cannon],
        "Cannon, 4K": ["render", "-qk", "--fps", "60", cannon],
        "Cannon, 60 s": ["render", cannon, "--set", "playback.seconds=60"],
        "Cannon, WebM": ["render", cannon, "--format", "webm"],
        "Cannon, MOV": ["render", cannon, "--format", "mov"],
        "Cannon, GIF at `-ql`": ["render", "-ql", cannon, "--format", "gif"],
        "2,000 balls": [
            "render",
            examples["bouncing_balls_gas"],
            "--set",
            "physics.random={count=2000, radius=0.025}",
        ],
        "20,000 fragments": ["render", CLIPS["Bullets"], "--set", "physics.pieces=10000"],
        "Whole-run trails, 5 s": [*trail_arguments, "physics.duration=8", "--set", "playback.seconds=5"],
        "The same for 50 s": [*trail_arguments, "physics.duration=80", "--set", "playback.seconds=50"],
        "A chain of 3 pendulums": ["render", write_chain_clip(3)],
        "A chain of 12": ["render", write_chain_clip(12)],
        "An unknown, `solve`": ["solve", examples["cannon_unknown"]],
        "Five-way comparison": ["render", examples["compare_wall_rules"]],
        "The tutorial's pendulum, `solve`": ["solve", *pendulum_arguments],
        "The same for 200 s": ["solve", *pendulum_arguments, "--set", "physics.duration=200"],
        "The tutorial's pendulum, `render`": ["render", *pendulum_arguments],
        "Momentum lecture, `.pptx`": ["slides", list_example_lectures()["lecture_momentum"]],
        "Momentum lecture, `.html`": ["slides", list_example_lectures()["lecture_momentum"], "-o", "a.html"],
        "Momentum lecture, `.pdf`": ["slides", list_example_lectures()["lecture_momentum"], "-o", "a.pdf"],
    }.items():
        seconds, peak = time_command(*arguments)
        yield name, f"{seconds:.2f} s", f"{peak} MiB"
    lecture = Path(work_directory.name, "lecture.toml")
    text = list_example_lectures()["lecture_momentum"].read_text("utf-8")
    for title in ("Newton's cradle", "A cradle"):
        lecture.write_text(text.replace("Newton's cradle", title), "utf-8")
        build = partial(
            subprocess.run,
            ["mechanim", "slides", lecture],
            cwd=work_directory.name,
            capture_output=True,
            check=True,
        )
        (seconds,) = measure_median_times(build, rounds=1)
    yield "Its `.pptx` again, after one edit", f"{seconds:.2f} s", ""
    for name in ("bullets", "bouncing_balls_gas"):
        with TemporaryDirectory() as cache_directory, patch.dict(os.environ, NUMBA_CACHE_DIR=cache_directory):
            (first, peak), (second, _) = (time_command("render", "-sql", examples[name]) for _ in range(2))
        yield f"Compiling for `{name}`, once", f"{first - second:.2f} s", f"{peak} MiB"


TABLES = {
    "stock": (
        ("Clip", "Quality", "Stock Manim", "Under `manim`", "`mechanim render`", "Peak memory"),
        compare_with_stock_manim,
    ),
    "preview": (("Clip", "Stock Manim at `-ql`", "Changed still", "Clip playing"), measure_preview_latency),
    "course": (("Quality", "Building", "Playing", "Ratio"), measure_course_build),
    "product": (("Command", "Time", "Peak memory"), measure_commands),
    # This runs last, because a child process inherits its parent's peak memory.
    "quality": (("Clip", "Quality", "Stock PSNR", "Our PSNR", "File size"), compare_encoding_quality),
}

if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        header, rows = TABLES[table]
        print_table(header, rows())
        print()
