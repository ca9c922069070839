"""The order of a vote's text, labels that could be misread, and arrows that overlap briefly."""

import numpy as np
import pytest

from helpers import find_nodes
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.core.text import TextNode
from mechanim.picture import build_picture

SIZE = (854, 480)
BRAKING = """
given = { v0 = "6 m/s", a = "0.75 m/s^2" }
find = { d = "final.car.distance" }
show.vectors = ["acceleration"]
physics.duration = 4
physics.car = { part = "block", on = "floor", speed = "= v0", acceleration = ACCELERATION }
"""


def locate_texts(picture, frame):
    return {node.text.replace("\xa0", " "): node.bounds for node in find_nodes(picture, TextNode, frame)}


def find_bounds(picture, frame, fragment):
    return next(bounds for text, bounds in locate_texts(picture, frame).items() if fragment in text)


def test_the_choices_of_a_vote_are_above_the_givens(make_clip):
    vote = 'playback.pauses = [{ at = 0, text = "It", choices = ["stops", "reverses"], correct = "A" }]'
    picture = build_picture(make_clip("mechanism", BRAKING.replace("ACCELERATION", '"= -a"') + vote), SIZE)
    assert find_bounds(picture, 0, "reverses").bottom > find_bounds(picture, 0, "Given").top


@pytest.mark.parametrize("acceleration", ["-0.75", '"-0.75 m/s^2"', '"= -a"'])
def test_the_arrow_of_a_negative_acceleration_has_its_magnitude(make_clip, acceleration):
    text = BRAKING.replace("ACCELERATION", acceleration)
    text = text if "= -a" in text else text.replace(', a = "0.75 m/s^2"', "")
    texts = locate_texts(build_picture(make_clip("mechanism", text), SIZE), 5)
    (label,) = (text for text in texts if "0.75" in text)
    assert "−" not in label and "car" not in "".join(texts)


@pytest.mark.parametrize(("speed", "expected"), [(12, "= 0.75 m/s² (deceleration)"), (0, "= −0.75 m/s²")])
def test_a_listed_deceleration_is_a_magnitude(make_clip, speed, expected):
    text = f"""
find.d = "final.car.distance"
[physics.car]
part = "block"
on = "floor"
speed = {speed}
stages = [{{ acceleration = -0.75, duration = 4 }}, {{ acceleration = 2, duration = 3 }}]
"""
    assert expected in "".join(locate_texts(build_picture(make_clip("mechanism", text), SIZE), 0))


def test_the_launch_speed_does_not_follow_the_ball(make_clip):
    picture = build_picture(
        make_clip("cannon", "physics = { speed = 20, angle = 55 }\nshow.marks = []"), SIZE
    )
    assert find_bounds(picture, 0, "Ball, 20") == find_bounds(picture, 30, "Ball, 20")


def test_a_shared_given_is_not_attributed_to_one_variant(make_clip):
    text = """
given = { theta = "30°", theta2 = "60°" }
physics.angle = "= theta"
compare = [{ label = "Low" }, { label = "High", physics.angle = "= theta2" }]
"""
    texts = locate_texts(build_picture(make_clip("cannon", text), SIZE), 0)
    assert not any("Low" in text and "60" in text for text in texts)


def test_the_forces_at_the_top_of_a_loop_are_side_by_side(make_clip):
    text = """
show.vectors = ["forces"]
physics.rail = { part = "track", pieces = [{ drop = 6 }, { length = 1 }, { loop = 2 }, { length = 4 }] }
physics.cart = { part = "block", mass = 40, on = "rail" }
physics.until = "cart.x = 11 m"
"""
    picture = build_picture(make_clip("mechanism", text), SIZE)
    first, second = find_nodes(picture, Arrow, 5)
    frame = np.abs(first.directions - second.directions).argmin()
    assert abs(((first.tails - second.tails) / first.directions)[frame].imag) > 0.15
