import numpy as np
import pytest

from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.effects import draw_outlines, morph_element
from mechanim.animation.core.elements import Element, Layer, flatten_keyframe
from mechanim.animation.core.schedule import schedule_step
from mechanim.animation.core.transitions import Entrance, Transition
from mechanim.graphics.scene_graph.geometry import make_circle, make_polyline
from mechanim.graphics.scene_graph.nodes import make_fill, make_stroke
from mechanim.text.templates import TextSpan

DISC = Element.from_nodes([make_fill(make_circle(1.0), "#FF0000")])
LINE = Element.from_nodes([make_stroke(make_polyline([(0, 0), (4, 0)]), "#FFFFFF", 2.0)])


def make_lines(*texts):
    return [(TextSpan(text),) for text in texts]


def test_element_with_the_same_key_moves_and_changes_color():
    target = DISC.with_transform(3.0, 4 + 2j).with_tint("#0000FF", 1.0)
    middle = Transition({"a": DISC}, {"a": target})(0.5)["a"]
    assert (middle.center, middle.bounds.width) == pytest.approx((2 + 1j, 4.0))
    assert middle.shapes[0].style.fill_colors == ("#800080",)


def test_unlike_elements_cross_fade_at_one_position():
    disc, line = (Element((shape,)) for shape in morph_element(DISC, LINE, 0.25).shapes)
    assert disc.center == pytest.approx(line.center) == pytest.approx(0.5)
    assert (disc.shapes[0].style.fill_opacity, line.shapes[0].style.stroke_opacity) == (1.0, 0.5)


def test_new_element_enters_after_a_removed_one_has_left():
    transition = Transition({"old": DISC, "kept": LINE}, {"kept": LINE, "new": DISC})
    keys = [list(transition(progress)) for progress in (0.2, 0.7)]
    assert keys == [["old", "kept"], ["kept", "new"]]
    assert transition(0.7)["kept"] is LINE


def test_outline_is_traced_from_its_start():
    transition = Transition({}, {"a": LINE}, {"a": Entrance(draw_outlines)})
    ends = [transition(progress)["a"].bounds.right for progress in (0.2, 0.4, 0.9)]
    assert 0 < ends[0] < ends[1] < ends[2] == 4


def test_layers_set_the_drawing_order():
    keyframe = {"text": LINE, "card": Element(DISC.shapes, Layer.CARD)}
    assert list(flatten_keyframe(keyframe)) == [("card", 0), ("text", 0)]


def test_action_waits_for_its_words_and_a_sentence_for_earlier_actions():
    animation = StepAnimation({})
    animation.add_transition({"a": DISC}, 5.0, SyncPoint(text="mass"))
    animation.add_transition({"a": DISC}, 9.0)  # which changes nothing
    animation.add_transition({"a": LINE}, 1.0, SyncPoint(7))
    schedule = schedule_step(animation, make_lines("Find mass.", "Then stop."), [2.0, 3.0], "en")
    assert schedule.action_starts == pytest.approx((0.8, 5.8))  # "Find" is 4 of 10 characters
    assert schedule.sentences[1].start == schedule.action_starts[1]
    assert schedule.duration > schedule.sentences[1].start + 3.0
    assert schedule.evaluate_keyframe(0.5) == {}
    assert schedule.evaluate_keyframe(7.5) is schedule.evaluate_keyframe(8.5) is animation.end


def test_silent_step_plays_its_actions_in_turn():
    animation = StepAnimation({})
    for element in (DISC, LINE):
        animation.add_transition({"a": element}, 2.0, SyncPoint(3))
    assert np.diff(schedule_step(animation, [], [], "en").action_starts) == pytest.approx([2.0])
