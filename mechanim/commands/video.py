"""The `video` command: a narrated video with its progress on standard error, or its script."""

import sys
from pathlib import Path

from mechanim.clip.lecture import Lecture
from mechanim.runtime.workers import exit_on_sigterm
from mechanim.video_export.builder import VideoOptions, VideoProgress, build_video

_LOG_STEP_PERCENT = 25  # between two lines of progress, if standard error is not a terminal


class ProgressPrinter:
    def __init__(self) -> None:
        self._last_text = ""

    def __call__(self, progress: VideoProgress) -> None:
        is_terminal = sys.stderr.isatty()
        step = 1 if is_terminal else _LOG_STEP_PERCENT
        text = f"{progress.stage}: {int(100 * progress.fraction) // step * step}%"
        if text != self._last_text:
            # On a terminal, the next line overwrites this one.
            print(f"{text:<16}\r" if is_terminal else f"{text}\n", end="", file=sys.stderr, flush=True)
        self._last_text = text


def write_video(lecture: Lecture, output_path: Path, options: VideoOptions) -> None:
    try:
        with exit_on_sigterm():
            warnings = build_video(lecture, output_path, options, ProgressPrinter())
    finally:
        if sys.stderr.isatty():
            print(" " * 16, end="\r", file=sys.stderr, flush=True)
    for warning in [*warnings, *lecture.list_warnings()]:
        print(warning, file=sys.stderr)
    print(output_path)
