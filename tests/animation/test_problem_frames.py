"""The frames of a problem and its vote, in a video and in a plain clip."""

from dataclasses import replace

import pytest

from mechanim.analysis.tracks import Instant
from mechanim.animation.builder import animate_storyboard
from mechanim.animation.context import AnimationContext
from mechanim.clip.loader import CHOICES_LABEL
from mechanim.graphics.scene_graph.geometry import make_frame_rect
from mechanim.picture import build_picture
from mechanim.storyboard.builder import build_storyboard

CLIP = """
problem = "A {m} box slides down a slope of {theta}. PADDING How fast is it at the end?"
given = { m = "2.0 kg", theta = "30°" }
[physics]
ramp = { part = "incline", angle = "= theta" }
box = { part = "block", mass = "= m", on = "ramp" }
duration = 1
[[playback.pauses]]
at = 0
text = "It gains speed"
choices = ["steadily", "ever faster"]
correct = "A"
"""


@pytest.mark.parametrize("sentence_count", [0, 25])
def test_label_appears_with_its_given_and_text_fits(make_clip, sentence_count):
    clip = make_clip("mechanism", CLIP.replace("PADDING", "Nothing else touches it. " * sentence_count))
    context = AnimationContext(build_storyboard(clip), make_frame_rect(1920, 1080))
    animation = animate_storyboard(context)[0]
    first_action = next(action for action in animation.actions if "figure/labels/box" in action.end)
    assert first_action.sync_point.text.split() == ["2.0", "kg"]
    assert "figure/labels/ramp.angle" not in first_action.end
    for key, element in animation.end.items():
        if not (element.is_empty or key.startswith("header/")):
            assert element.bounds.intersect_with(context.content_rect.with_margin(0.05)) == element.bounds


def test_plain_clip_shows_choices_only_during_pause(make_clip):
    def count_choice_shapes(clip, frame):
        graph = build_picture(clip, (854, 480)).graph
        shapes = graph.evaluate_shapes(Instant(frame))
        entries = [entry for entry in graph.entries.values() if "steadily" in entry.node.get_text(Instant(0))]
        return sum(len(shape.points) > 0 for entry in entries for shape in shapes[entry.leaf_range])

    clip = make_clip("mechanism", CLIP)
    assert count_choice_shapes(clip, 0) > 0
    assert count_choice_shapes(clip, -1) == 0
    assert count_choice_shapes(replace(clip, hidden_labels=frozenset([CHOICES_LABEL])), 0) == 0


@pytest.mark.parametrize(("mass", "has_arrows"), [(1, True), (100, False)])
def test_check_has_velocity_arrows_only_if_they_can_share_a_scale(make_clip, mass, has_arrows):
    text = f"""
    physics.restitution = 0
    physics.left = {{ part = "block", mass = 1, on = "floor", speed = 3 }}
    physics.right = {{ part = "block", mass = {mass}, on = "floor" }}
    find.v = "after.impact.right.speed"
    """
    context = AnimationContext(build_storyboard(make_clip("mechanism", text)), make_frame_rect(1920, 1080))
    keys = animate_storyboard(context)[-1].end
    assert any(key.startswith("figure/arrows/") and "velocity" in key for key in keys) == has_arrows
