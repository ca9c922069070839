"""`mechanim render` draws without Manim, and gives the frames that a Scene gives under Manim."""

import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from helpers import SHORT_PLAYBACK, decode_frames, render_with_manim, run_cli
from mechanim.backends.video_writer import convert_frame_rate

PAUSED_CLIP = """system = "cannon"
playback = { seconds = 0.4, hold = 0, pauses = [{ at = "apex", text = "Why?", seconds = 0.2 }] }
"""
BLOCK_MANIM = "import sys; sys.modules['manim'] = None; from mechanim.commands.cli import main; main()"


def read_frames(path):
    with av.open(str(path)) as video:
        return np.array([frame.to_ndarray(format="rgba") for frame in video.decode(video=0)])


@pytest.mark.parametrize(
    ("format", "is_transparent"),
    [("mp4", False), ("gif", False), ("webm", False), ("mov", True), ("png", False), ("png", True)],
)
def test_frames_equal_those_under_manim(write_file, format, is_transparent):
    clip_path = write_file(PAUSED_CLIP)
    flags = ["-ql", "-r", "480,270", *["-t"] * is_transparent]
    actual = read_frames(run_cli("render", clip_path, *flags, "--format", format).strip())
    expected = read_frames(
        render_with_manim(clip_path, format=format, background_opacity=1.0 - is_transparent)
    )
    assert len(actual) == (1 if format == "png" else 10)
    assert np.array_equal(actual, expected)


def test_the_hold_repeats_the_last_frame(write_file):
    clip_path = write_file('system = "cannon"\nplayback = { seconds = 0.4, hold = 0.6 }')
    frames = decode_frames(run_cli("render", clip_path, "-ql", "-r", "480,270").strip())
    assert len(frames) == len(decode_frames(render_with_manim(clip_path))) > 14
    assert np.abs(frames[-1] - frames[6]).mean() < 0.1 < np.abs(frames[-1] - frames[5]).mean()


@pytest.mark.parametrize(
    ("frame_rate", "expected"),
    [
        (1, 1),
        (15, 15),
        (12.5, Fraction(25, 2)),
        (29.97, Fraction(30000, 1001)),
        (59.94, Fraction(60000, 1001)),
    ],
)
def test_frame_rate_is_exact(frame_rate, expected):
    assert convert_frame_rate(frame_rate) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("render", "a.mp4"),
        ("render", "a.png"),
        ("render", "a.svg"),
        ("render", "a.pdf"),
        ("slides", "a.pptx"),
    ],
)
def test_command_runs_without_manim(write_file, command, name):
    clip_path = write_file(f'system = "cannon"\n{SHORT_PLAYBACK}')
    subprocess.run([sys.executable, "-c", BLOCK_MANIM, command, clip_path, "-ql", "-o", name], check=True)
    assert Path(name).stat().st_size > 1000
