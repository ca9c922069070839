"""The geometric check of a whole picture."""

import numpy as np

from mechanim.analysis.timeline import Timeline
from mechanim.graphics.rules.label_rules import (
    check_card_overlaps,
    check_clipping,
    check_label_positions,
    check_labels,
    check_leaders,
)
from mechanim.graphics.rules.size_rules import check_arrows, check_bodies, check_diagrams, check_empty_space
from mechanim.graphics.rules.snapshot import GraphIndex, Snapshot
from mechanim.graphics.rules.violations import Rule, Violation
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.graph import SceneGraph

_SAMPLE_COUNT = 7  # evenly spaced frames, from the first to the last
_MAX_PAUSE_SAMPLE_COUNT = 5


def find_violations(graph: SceneGraph, timeline: Timeline, frame_rect: Rect) -> list[Violation]:
    """Return each violation once, from evenly spaced frames, the pauses and the frame of a still."""
    frames = {
        *np.linspace(0, timeline.last_frame, _SAMPLE_COUNT).round().astype(int).tolist(),
        *timeline.pause_starts[:_MAX_PAUSE_SAMPLE_COUNT],
        timeline.still_frame % len(timeline.times),
    }
    index = GraphIndex(graph)
    snapshots = [Snapshot(index, frame) for frame in sorted(frames)]
    violations: dict[tuple[Rule, str], Violation] = {}
    for snapshot in snapshots:
        for violation in (
            *check_clipping(snapshot, frame_rect),
            *check_card_overlaps(snapshot),
            *check_labels(snapshot),
            *check_leaders(snapshot),
            *check_bodies(snapshot),
            *check_arrows(snapshot),
        ):
            violations.setdefault(
                (violation.rule, violation.node_id), violation._replace(frame=snapshot.frame)
            )
    return [
        *violations.values(),
        *check_label_positions(snapshots),
        *check_diagrams(index),
        *check_empty_space(snapshots, frame_rect),
    ]
