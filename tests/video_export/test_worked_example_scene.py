import re
from pathlib import Path

import av
import numpy as np
import pytest
from manim import tempconfig
from mechanim.scenes.worked_example import WorkedExample

from helpers import read_code_blocks
from mechanim.animation.core.actions import StepAnimation
from mechanim.animation.core.elements import flatten_keyframe
from mechanim.animation.core.schedule import StepSchedule
from mechanim.backends.cairo.renderer import ShapeRenderer
from mechanim.backends.manim.storyboard.play_step import iterate_frame_runs

RAMP = """
system = "mechanism"
problem = "A crate slides down {theta}. Find its acceleration."
given = { theta = "30°" }
find = { a = "initial.crate.acceleration" }
physics.ramp = { part = "incline", angle = "= theta" }
physics.crate = { part = "block", on = "ramp" }
"""
SMALL_FRAME = {"pixel_width": 256, "pixel_height": 144, "frame_rate": 4, "verbosity": "ERROR"}


@pytest.fixture
def ramp_path(write_file, monkeypatch):
    monkeypatch.setenv("MECHANIM_VOICE", "none")
    return write_file(RAMP, "ramp.toml").absolute()


def test_frame_runs_cover_a_step_once_and_include_each_action():
    animation = StepAnimation({})
    for _ in range(3):
        animation.add_playback(lambda progress: {}, 1.0)
    runs = list(iterate_frame_runs(StepSchedule(animation, (), (0.55, 1.7, 5.0), 7.0), 10))
    assert [frame for frames, _ in runs for frame in frames] == list(range(70))
    assert [frames for frames, is_moving in runs if is_moving] == [range(5, 28), range(50, 61)]


@pytest.mark.slow
def test_subclass_of_the_manual_adds_its_sentence_at_the_right_time(ramp_path, write_file):
    (code,) = read_code_blocks("docs/reference/videos.md", "python")
    namespace = {}
    exec(code, namespace)
    namespace["MyExample"].clip = ramp_path
    with tempconfig(SMALL_FRAME):
        scene = namespace["MyExample"]()
        scene.render()
    with av.open(scene.output.path) as container:
        chapters = {chapter["metadata"]["title"]: chapter["start"] for chapter in container.chapters()}
        assert list(chapters) == ["Problem", "Forces", "Equations", "Solve", "Check"]
        assert container.streams.video[0].frames == round(4 * scene.time)
        assert len(container.streams.subtitles) == 1
    captions = Path(scene.output.path).with_suffix(".vtt").read_text("utf-8")
    start = float(re.search(r"00:00:([\d.]+) --> \S+\nKeep your eye on the crate\.", captions)[1])
    assert start == pytest.approx(scene.played_steps[0].schedule.duration, abs=0.25)
    assert start < chapters["Forces"] / 1000


@pytest.mark.slow
def test_each_step_and_the_live_figure_have_the_pixels_of_the_video_command(ramp_path):
    differences = []

    class Compared(WorkedExample):
        clip = ramp_path

        def compare_frame(self):
            shapes = flatten_keyframe(self.played_steps[-1].schedule.animation.end)
            expected = ShapeRenderer((256, 144), self.theme.background).render_image(shapes.items())
            self.renderer.update_frame(self)
            differences.append(np.abs(self.renderer.get_frame().astype(int) - np.asarray(expected)).mean())

        def play_step(self, step):
            super().play_step(step)
            self.compare_frame()
            if step.id == "problem":
                assert self.figure.get_value("crate.acceleration") == pytest.approx(9.81 / 2)
                self.compare_frame()

    with tempconfig(SMALL_FRAME | {"dry_run": True}):
        Compared().render()
    assert len(differences) > 6
    assert max(differences) < 0.05
