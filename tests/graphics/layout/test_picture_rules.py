"""The geometric check, on small graphs that violate one rule each."""

import numpy as np
import pytest

from helpers import invoke_cli
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import hold_track
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.annotations.label_placement import LeaderNode
from mechanim.graphics.core.text import TextNode, typeset_caption
from mechanim.graphics.panels.free_body import FreeBodyNode
from mechanim.graphics.rules.checker import find_violations
from mechanim.graphics.rules.violations import Rule
from mechanim.graphics.scene_graph.geometry import make_circle, make_frame_rect, make_segments
from mechanim.graphics.scene_graph.graph import SceneGraph
from mechanim.graphics.scene_graph.nodes import GroupNode, make_fill, make_stroke
from mechanim.graphics.world.bodies import BodyNode
from mechanim.text.caption import Caption
from mechanim.text.fonts import TEXT_FONT
from mechanim.text.templates import TextSpan
from mechanim_physics import Body

WHITE = "#FFFFFF"
ALWAYS = np.ones(2, bool)
TIMELINE = Timeline(np.array([0.0, 1.0]), np.ones(2), ~ALWAYS, np.full(2, -1), 0, 15)


def make_constant(value):
    return hold_track(np.full(2, value))


def make_text(left, top):
    caption = Caption("labels.note", (TextSpan("HH"),), TEXT_FONT)
    return TextNode(typeset_caption(caption, np.inf, 0.4), left, top, WHITE)


def make_line(start, end):
    return make_stroke(make_segments(start, end), WHITE, 2)


def make_bodies(**centers):
    nodes = [
        GroupNode(
            [BodyNode(make_fill(make_circle(0.3), WHITE), *map(make_constant, (center, 0)), Body(name, 1))]
        ).set_name(name)
        for name, center in centers.items()
    ]
    return GroupNode(nodes).set_name("bodies")


def make_arrow(tail, vector):
    arrow = Arrow(make_constant(tail), make_constant(vector), ALWAYS, WHITE, WHITE)
    return GroupNode([arrow.set_name("a.velocity")]).set_name("arrows")


def make_leader():
    return LeaderNode([make_line((0, 0), (2, 0))], ALWAYS)


def find_rules(*nodes):
    return {
        violation.rule for violation in find_violations(SceneGraph(nodes), TIMELINE, make_frame_rect(16, 9))
    }


@pytest.mark.parametrize(
    ("rule", "make_nodes", "allowed", "violating"),
    [
        (Rule.OVERLAPPING_LABELS, lambda x: [make_text(0, 0), make_text(x, 0)], 0.7, 0.3),
        (Rule.CROSSED_LABEL, lambda x: [make_text(0, 0), make_line((x - 1, -1), (x + 1, 1))], 1.2, 0.5),
        (Rule.CLIPPED, lambda x: [make_text(x, 0)], 6, 7),
        (Rule.CROSSING_LEADER, lambda x: [make_leader(), make_line((x, -1), (x, 1))], 0.05, 1),
        (Rule.SHORT_ARROW, lambda length: [make_arrow(0j, length + 0j)], 0.67, 0.6),
        (Rule.MISPLACED_ARROW, lambda x: [make_bodies(a=0j, b=1 + 0j), make_arrow(x + 0j, 0.6j)], -0.5, 0.9),
        (Rule.SMALL_DIAGRAM, lambda length: [FreeBodyNode([make_arrow(0j, length + 0j)])], 1.6, 1.5),
        (
            Rule.SMALL_BODY,
            lambda radius: [
                BodyNode(make_fill(make_circle(radius), WHITE), *map(make_constant, (0j, 0)), Body("a", 1))
            ],
            0.29,
            0.26,
        ),
        (
            Rule.EMPTY_SPACE,
            lambda right: [make_line((x, -4), (x, 4)) for x in np.linspace(-7, right, 8)],
            4,
            1,
        ),
    ],
    ids=lambda value: value.name if isinstance(value, Rule) else "",
)
def test_rule_holds_on_one_side_of_its_limit(rule, make_nodes, allowed, violating):
    assert rule not in find_rules(*make_nodes(allowed))
    assert rule in find_rules(*make_nodes(violating))


def test_text_may_lie_on_a_background():
    assert Rule.CROSSED_LABEL not in find_rules(
        make_text(0, 0), make_line((0.2, -1), (0.2, 1)).set_background()
    )


def test_only_a_strict_check_reports_a_violation(write_file, monkeypatch):
    monkeypatch.setattr("mechanim.graphics.rules.size_rules.MIN_BODY_SIZE", 100)
    path = write_file('system = "puck_stick"')
    assert invoke_cli("check", path).stdout.endswith("ok\n")
    assert (
        "small body: at t = 0 s, puck is too small" in invoke_cli("check", "--strict", path, status=1).stderr
    )
