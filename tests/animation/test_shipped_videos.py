"""Each shipped problem and example has a storyboard and an animation. A run takes the day's share of them."""

import datetime

import pytest

from mechanim.animation.builder import animate_storyboard
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import flatten_keyframe
from mechanim.clip.examples import list_example_clips, list_example_lectures
from mechanim.clip.lecture import load_lecture
from mechanim.graphics.scene_graph.geometry import make_frame_rect
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.sections.board.steps import ResultStep
from mechanim.storyboard.sections.check.steps import CheckStep
from mechanim.text.paragraphs import format_plain_line

DAY_NUMBER = datetime.date.today().toordinal()
WEEK_NAMES = [name for name in list_example_lectures() if name.startswith("week_")]
EXAMPLE_NAMES = list(list_example_clips())
EXAMPLE_STRIDE = 31

pytestmark = pytest.mark.slow


def build_animated_storyboard(clip):
    storyboard = build_storyboard(clip)
    animations = animate_storyboard(AnimationContext(storyboard, make_frame_rect(1920, 1080)))
    for step, animation in zip(storyboard.steps, animations, strict=True):
        assert any(key.startswith("figure/") for key, _ in flatten_keyframe(animation.end)), step.id
    return storyboard


@pytest.mark.parametrize("name", [WEEK_NAMES[DAY_NUMBER % len(WEEK_NAMES)]])
def test_each_problem_of_a_week_is_explained_and_verified(name):
    for clip in load_lecture(list_example_lectures()[name]).clips.values():
        steps = build_animated_storyboard(clip).steps
        script = " ".join(format_plain_line(line) for step in steps for line in step.sentences)
        assert any(isinstance(step, ResultStep) for step in steps)
        assert not any(phrase in script for phrase in ("formula gives", "no formula", "at the moment “"))
        (check,) = (step for step in steps if isinstance(step, CheckStep))
        results = [measurement for measurement in check.measurements if measurement.role != "outcome"]
        assert results and all(measurement.is_verified for measurement in results)


# The loop lists a mark that the problem's figure conceals.
@pytest.mark.parametrize(
    "name", sorted({"loop", *EXAMPLE_NAMES[DAY_NUMBER % EXAMPLE_STRIDE :: EXAMPLE_STRIDE]})
)
def test_an_example_ends_with_its_motion(name):
    (clip,) = load_lecture(list_example_clips()[name]).clips.values()
    assert any(isinstance(step, CheckStep) for step in build_animated_storyboard(clip).steps)
