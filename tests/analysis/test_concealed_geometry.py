"""No guide, dimension or energy bar gives away a length that a vote or a worksheet asks for."""

import pytest
from pytest import approx

from helpers import find_nodes
from mechanim.analysis.variants import solve_variants
from mechanim.graphics.core.readouts import NumberNode
from mechanim.graphics.core.text import TextNode
from mechanim.picture import build_picture
from mechanim.slides.figures import build_problem_figure
from picture_checks import get_anchors

VOTE = "playback.pauses = [{ at = 0, text = 'How far?' }]\n"
THROW = """
find.h = "final.ball.height"
physics.ball = { part = "ball", height = 12, speed = 15, direction = 30 }
physics.until = "ball.x = 28 m"
"""
DROP = """
find.x = "final.ball.x"
physics.ball = { part = "ball", height = 20, speed = 9, direction = 180 }
physics.until = "ball.displacement_y = -12 m"
"""
# The greatest stretch is 2mg/k = 0.436 m, over which the load loses 8.55 J.
RELEASE = """
find.x = "max.coil.stretch"
show.bars = ["energy"]
physics.load = { part = "block", mass = 2 }
physics.coil = { part = "spring", ends = ["ceiling", "load"], stiffness = 90 }
"""


def test_final_position_is_not_marked_in_a_vote_or_on_a_worksheet(make_clip):
    clip = make_clip("mechanism", THROW)
    variants = solve_variants(clip)
    assert "point.references" in get_anchors(variants[0])
    for variant in (
        *solve_variants(make_clip("mechanism", VOTE + THROW)),
        *build_problem_figure(clip, variants, 400).variants,
    ):
        assert "ball.distance" in get_anchors(variant)
        assert "point.references" not in get_anchors(variant)


@pytest.mark.parametrize(("prefix", "expected_x"), [("", -9 * (24 / 9.81) ** 0.5), (VOTE, 0)])
def test_dimension_of_a_drop_is_at_the_launch_during_a_vote(make_clip, prefix, expected_x):
    (variant,) = solve_variants(make_clip("mechanism", prefix + DROP))
    assert get_anchors(variant)["ball.distance"].start.real == approx(expected_x, abs=1e-4)


def test_energy_above_the_lowest_point_is_hidden_while_the_descent_is_asked(make_clip):
    picture = build_picture(make_clip("mechanism", VOTE + RELEASE), (854, 480), 4)
    paused, final = (
        " ".join(node.text for node in find_nodes(picture, TextNode | NumberNode, frame))
        for frame in (picture.timeline.pause_starts[0], picture.last_frame)
    )
    assert "8.55" in final
    assert "8.55" not in paused
