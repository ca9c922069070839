"""The clearance of labels, their distance from their targets, and the rules that check both."""

import numpy as np
import pytest
from pytest import approx

from mechanim.analysis.timeline import Timeline
from mechanim.analysis.tracks import Instant, hold_track
from mechanim.graphics.annotations.label_candidates import CLEARANCE, ConvexOutline, list_sector_centers
from mechanim.graphics.annotations.label_placement import Annotation, LabelNode, LabelPlacer, LeaderNode
from mechanim.graphics.annotations.obstacles import Obstacle
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem
from mechanim.graphics.rules.checker import find_violations
from mechanim.graphics.rules.violations import Rule
from mechanim.graphics.scene_graph.geometry import Rect, make_circle, make_frame_rect, make_segments
from mechanim.graphics.scene_graph.graph import SceneGraph
from mechanim.graphics.scene_graph.nodes import GroupNode, make_fill, make_stroke
from mechanim.graphics.world.bodies import BodyNode
from mechanim.picture import build_picture
from mechanim.text.caption import Caption
from mechanim.text.fonts import TEXT_FONT
from mechanim.text.templates import TextSpan
from mechanim_physics import Body

WHITE = "#FFFFFF"
BLOCK = LayoutBlock(1.0, 0.4, 0.2, lambda left, top: [])
ALWAYS = np.ones(2, bool)
UNIT_SQUARE = ConvexOutline(np.tile([1, 1j, -1, -1j], (3, 1)), np.full((3, 4), 0.5))


def make_placer(*segments):
    placer = LabelPlacer(Rect(-6, -4, 6, 4), 3, 15, "#000000")
    placer.set_scene([make_stroke(make_segments(start, end), WHITE, 2) for start, end in segments])
    return placer


def get_bounds(picture, node_id):
    shapes = picture.graph.evaluate_shapes(Instant(0))[picture.graph.entries[node_id].leaf_range]
    return Rect.from_points(np.vstack([shape.points for shape in shapes]))


def test_label_keeps_a_clearance_from_a_line_that_it_would_not_touch():
    line_y = CLEARANCE + BLOCK.height + 0.045
    (label,) = make_placer(((-6, line_y), (6, line_y))).position_annotation(Annotation(BLOCK, 0j))
    assert line_y - label.centers[0].imag - BLOCK.height / 2 > 0.08


def test_two_labels_in_a_row_are_a_word_space_apart():
    first, second = make_placer().position_annotations([Annotation(BLOCK, 0j), Annotation(BLOCK, 1.2 + 0j)])
    offset = second.centers[0] - first.centers[0]
    assert abs(offset.real) > BLOCK.width + 0.3 or abs(offset.imag) > BLOCK.height + 0.06


def test_label_of_a_body_is_centered_on_the_side_away_from_a_distractor():
    distractor = Obstacle(1.15 + 0.4j, 0.5 + 0.9j)
    placer = make_placer(((-6, -0.5), (6, -0.5)))
    (label,) = placer.position_annotation(
        Annotation(BLOCK, 0j, outline=UNIT_SQUARE, distractors=(distractor,))
    )
    assert label.centers[0] == approx(-(0.5 + CLEARANCE + BLOCK.width / 2))


def test_label_whose_target_is_deep_inside_an_obstacle_gets_a_leader():
    placer = make_placer()
    placer.add_obstacles([Obstacle(-1.5 + 0j, 4.5 + 4j)])
    leader, label = placer.position_annotation(Annotation(BLOCK, -3 + 0j))
    assert isinstance(leader, LeaderNode) and label.is_visible.all()
    assert (label.centers.real - BLOCK.width / 2 > 3).all()


def test_label_of_an_angle_is_on_its_bisector_just_outside_the_arc():
    centers, gaps = list_sector_centers(0.2 + 0.2j, 0.0, 1.2, 0.85, 0.7)
    assert np.angle(centers[0]) == approx(0.6)
    assert CLEARANCE < gaps[0] < CLEARANCE + 0.09


def test_arc_of_a_narrow_ramp_is_next_to_its_label(make_clip):
    text = """[physics]
ramp = { part = "incline", angle = 12, length = 6 }
crate = { part = "block", mass = 8, on = "ramp" }
"""
    picture = build_picture(make_clip("mechanism", f"playback.seconds = 1\n{text}"), (854, 480))
    label, mark = (get_bounds(picture, f"{layer}/ramp.angle") for layer in ("labels", "marks"))
    assert 0 < max(label.left - mark.right, mark.left - label.right) < 0.2
    assert mark.bottom + 0.06 < label.bottom


def find_label_rules(gap, distractor_gap):
    """Return the violated rules of a label at `gap` from its own disc and `distractor_gap` from another."""
    block = TextItem(Caption("labels.a", (TextSpan("HH"),), TEXT_FONT), WHITE).measure_block(np.inf, 0.4)
    label = LabelNode(block, hold_track(np.full(2, gap + block.width / 2 + 0j)), ALWAYS).set_name("a")
    label.enable_halo("#000000", ~ALWAYS)
    bodies = [
        GroupNode(
            [
                BodyNode(
                    make_fill(make_circle(0.5), WHITE),
                    hold_track(np.full(2, x + 0j)),
                    hold_track(np.zeros(2)),
                    Body(name, 1),
                )
            ]
        ).set_name(name)
        for name, x in (("a", -0.5), ("b", gap + block.width + distractor_gap + 0.5))
    ]
    graph = SceneGraph([GroupNode(bodies).set_name("bodies"), GroupNode([label]).set_name("labels")])
    timeline = Timeline(np.array([0.0, 1.0]), np.ones(2), ~ALWAYS, np.full(2, -1), 0, 15)
    violations = find_violations(graph, timeline, make_frame_rect(16, 9))
    return [violation.rule for violation in violations if violation.node_id.startswith("labels/")]


@pytest.mark.parametrize(
    ("gap", "distractor_gap", "expected"),
    [
        (0.15, 1, []),
        (0.03, 1, [Rule.CROWDED_LABEL]),
        (0.7, 1, [Rule.DISTANT_LABEL]),
        (0.3, 0.15, [Rule.AMBIGUOUS_LABEL]),
    ],
)
def test_check_reports_a_crowded_distant_or_ambiguous_label(gap, distractor_gap, expected):
    assert find_label_rules(gap, distractor_gap) == expected
