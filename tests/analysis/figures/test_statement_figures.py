"""The listed givens, the size marks, the torque origin and the check's graph of a stated problem."""

import pytest

from helpers import find_nodes
from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.analysis.givens.given_list import select_listed_givens
from mechanim.analysis.tracks import Instant
from mechanim.graphics.core.text import TextNode
from mechanim.picture import build_picture
from mechanim.storyboard.builder import build_storyboard
from mechanim.storyboard.sections.check.steps import CheckStep

ROLLING_WHEEL = """
problem = "%s"
given = { R = "0.35 m", v = "1.4 m/s" }
find = { d = "final.wheel.distance" }
show = { marks = [], givens = true }
[physics]
wheel = { part = "wheel", radius = "= R", on = "floor", speed = "= v" }
duration = 2.5
"""
PUSHED_BOX = """
given = { w = "0.7 m", h = "1.4 m" }
show.free_body = ["box"]
[physics]
box = { part = "block", mass = 30, size = ["= w", "= h"], on = "floor", friction = %s }
push = { part = "force", on = "box", size = "= 100 N/s * t", height = 1.1 }
duration = 1.4
"""
ORBIT = """
find = { a = "%s" }
[physics]
earth = { part = "planet", mass = 5.97e24, radius = 6.37e6, fixed = true }
probe = { part = "ball", orbits = "earth", separation = 1e7%s }
[[playback.pauses]]
at = 0
text = "What happens?"
"""


@pytest.mark.parametrize(
    ("statement", "expected_names"),
    [
        ("A wheel of radius {R} rolls at {v}.", {"R", "v"}),
        ("A wheel of radius {R} rolls at {v} for {duration}.", {"R", "v", "duration"}),
        ("A wheel of radius {R} rolls at {v} for 2.5 s.", {"R", "v", "duration"}),
        ("How far does the wheel roll?", {"R", "v", "duration"}),
    ],
)
def test_statement_selects_the_listed_givens(solve_text, statement, expected_names):
    givens = select_listed_givens(solve_text(ROLLING_WHEEL % statement), [])
    assert {name for given in givens for name in given.names} & {"R", "v", "duration"} == expected_names


def test_size_marks_have_the_symbols_of_their_givens(solve_text):
    captions = [
        caption for anchor, caption in select_marks(solve_text(PUSHED_BOX % 0.6)) if anchor.key == "box.size"
    ]
    assert [caption.plain_text[0] for caption in captions] == ["w", "h"]


@pytest.mark.parametrize(("friction", "has_weight_torque"), [(0.6, True), (0.1, False)])
def test_torques_are_about_the_base_unless_the_box_slides(make_clip, friction, has_weight_torque):
    picture = build_picture(make_clip("mechanism", PUSHED_BOX % friction), (1920, 1080))
    nodes = find_nodes(picture, TextNode, len(picture.timeline.times) - 1)
    assert any(r"\tau_{mg}" in node.text for node in nodes) == has_weight_torque


@pytest.mark.parametrize(
    ("formula", "has_curve"),
    [("(max.probe.separation + 1e7 m) / 2", False), ("max.probe.separation - 6370 km", True)],
)
def test_check_does_not_graph_a_constant_of_the_orbit(make_clip, formula, has_curve):
    steps = build_storyboard(make_clip("mechanism", ORBIT % (formula, ", speed = 7000"))).steps
    (check,) = (step for step in steps if isinstance(step, CheckStep))
    assert (check.measurements[0].curve is not None) == has_curve


@pytest.mark.parametrize(("speed_key", "is_visible"), [("", True), (", speed = 7000", False)])
def test_only_a_default_circular_orbit_is_drawn_during_a_vote(make_clip, speed_key, is_visible):
    picture = build_picture(make_clip("mechanism", ORBIT % ("initial.probe.speed", speed_key)), (854, 480))
    shapes = picture.graph.evaluate_shapes(Instant(0))[picture.graph.entries["orbit_paths"].leaf_range]
    assert any(len(shape.points) for shape in shapes) == is_visible
