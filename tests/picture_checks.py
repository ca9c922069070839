"""Assertions of the rules that every picture must satisfy, however crowded it is."""

import numpy as np

from mechanim.analysis.diagrams.dimensions import select_marks
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.annotations.label_placement import LabelNode
from mechanim.graphics.panels.bars import BarNode
from mechanim.graphics.rules.snapshot import GraphIndex, Snapshot
from mechanim.graphics.rules.violations import Rule
from mechanim.graphics.world.bodies import BodyNode

MANDATORY_RULES = {Rule.CLIPPED, Rule.OVERLAPPING_LABELS}
INK_MARGIN = 0.03  # scene units by which a line may enter a text box


def assert_no_overlaps(picture, frame_count=7):
    """Assert MANDATORY_RULES, and that no label lies on a body, an arrow or a bar in `frame_count` frames."""
    violations = [violation for violation in picture.violations if violation.rule in MANDATORY_RULES]
    assert not violations, violations
    index = GraphIndex(picture.graph)
    frames = np.linspace(0, picture.timeline.last_frame, frame_count).round().astype(int).tolist()
    overlaps = [overlap for frame in frames for overlap in list_label_overlaps(Snapshot(index, frame))]
    assert not overlaps, overlaps


def get_anchors(variant):
    return {anchor.key: anchor for anchor, _ in select_marks(variant)}


def list_label_overlaps(snapshot):
    """Return the frame, the text and the leaf id for each text box that lies on a body, an arrow or a bar.

    Rule.CROSSED_LABEL cannot replace this, because it also reports ropes, trails and other thin lines.
    """
    leaves = snapshot.index.graph.leaves
    is_solid, is_inner_label = np.zeros((2, len(leaves)), bool)
    for kind in (BodyNode, Arrow, BarNode):
        for entry in snapshot.index.find_entries(kind):
            is_solid[entry.leaf_range] = True
    for entry, label in snapshot.iterate_visible(LabelNode):
        is_inner_label[entry.leaf_range] |= label.is_inside
    edges = snapshot.lines.select(is_solid[snapshot.lines.leaf_indices.astype(int)])
    return [
        (snapshot.frame, box.text, leaves[leaf_index].id)
        for box in snapshot.texts
        if not is_inner_label[box.entry.leaf_range.start]
        for leaf_index in edges.leaf_indices[edges.intersect_rect(box.rect.with_margin(-INK_MARGIN))][:1]
    ]
