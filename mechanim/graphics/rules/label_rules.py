"""The rules for labels and their leaders."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.annotations.label_placement import LabelNode, LeaderNode
from mechanim.graphics.core.cards import CardNode
from mechanim.graphics.rules.snapshot import Segments, Snapshot
from mechanim.graphics.rules.violations import Rule, Violation
from mechanim.graphics.scene_graph.geometry import Rect, to_xy
from mechanim.graphics.scene_graph.graph import GraphEntry
from mechanim.graphics.world.bodies import BodyNode
from mechanim.text.latex import convert_latex_to_text
from mechanim_physics.trajectory.array_types import Array

_INK_MARGIN = 0.015  # scene units; the corners of a text box have no ink
_LEADER_END_LENGTH = 0.14  # scene units, over which a leader may touch its target
_MIN_LINE_GAP = 0.06  # scene units, from the ink of a label to a line
_MIN_LABEL_X_GAP, _MIN_LABEL_Y_GAP = 0.22, 0.06  # scene units; two labels need one of these gaps
_MAX_TARGET_GAP = 0.55  # scene units, from a label without a leader to its object
_DISTRACTOR_TOLERANCE = 0.07  # scene units by which a body's label may be nearer to another object
_MIN_VIOLATING_FRACTION = 0.3  # of the snapshots; a label may briefly pass close to something


def check_labels(snapshot: Snapshot) -> Iterator[Violation]:
    corners = np.array([box.rect for box in snapshot.texts]).reshape(-1, 4).T[..., None]
    lows, highs = corners[:2], corners[2:]
    overlaps = np.minimum(highs, highs.mT) - np.maximum(lows, lows.mT)  # (axis, text, text)
    for first_index, second_index in np.argwhere((overlaps > _INK_MARGIN).all(axis=0)).tolist():
        if first_index < second_index:
            first, second = snapshot.texts[first_index], snapshot.texts[second_index]
            message = f"{_quote_text(first.text)} overlaps {_quote_text(second.text)}."
            yield Violation(Rule.OVERLAPPING_LABELS, second.entry.id, message)
    lines = snapshot.lines
    inner_labels = [entry for entry, label in snapshot.iterate_visible(LabelNode) if label.is_inside]
    for box in snapshot.texts:
        is_crossing = lines.intersect_rect(box.rect.with_margin(-_INK_MARGIN))
        if any(_is_within(box.entry, label) for label in inner_labels):  # its box ignores the body's rotation
            bodies = snapshot.index.find_entries(BodyNode)
            # The body covers the lines that are drawn before it, such as its trail.
            is_crossing &= lines.leaf_indices >= min((body.leaf_range.start for body in bodies), default=0)
            for body in bodies:
                is_crossing &= ~lines.is_in_entry(body)
        if np.count_nonzero(is_crossing):
            line_name = _get_leaf_name(snapshot, lines.leaf_indices[is_crossing][0])
            yield Violation(
                Rule.CROSSED_LABEL, box.entry.id, f"{_quote_text(box.text)} lies across {line_name}."
            )
    for entry in snapshot.index.find_entries(LabelNode):
        if isinstance(entry.node, LabelNode) and entry.node.is_dropped[snapshot.frame]:
            yield Violation(Rule.DROPPED_LABEL, entry.id, f"{entry.id} has no free position.")


def check_label_positions(snapshots: Sequence[Snapshot]) -> Iterator[Violation]:
    """Yield a violation for each label of the figure that is often crowded, distant or ambiguous."""
    groups: dict[tuple[Rule, str], list[Violation]] = {}
    for snapshot in snapshots:
        for violation in _check_positions_in_frame(snapshot):
            groups.setdefault((violation.rule, violation.node_id), []).append(
                violation._replace(frame=snapshot.frame)
            )
    return (group[0] for group in groups.values() if len(group) >= _MIN_VIOLATING_FRACTION * len(snapshots))


def _check_positions_in_frame(snapshot: Snapshot) -> Iterator[Violation]:
    entries_by_id = snapshot.index.graph.entries
    leader_ids = {entry.id for entry, _ in snapshot.iterate_visible(LeaderNode)}
    labels = [
        (entry, Rect.from_rects(box.rect for box in boxes), _quote_text(boxes[0].text))
        for entry, label in snapshot.iterate_visible(LabelNode)
        if entry.id.startswith("labels/")
        and not label.is_inside
        and (boxes := [box for box in snapshot.texts if _is_within(box.entry, entry)])
    ]
    # The bodies and arrows, to which the label of a body could seem to belong.
    is_object = np.zeros(len(snapshot.index.graph.leaves), bool)
    for entry in (*snapshot.index.find_entries(BodyNode), *snapshot.index.find_entries(Arrow)):
        is_object[entry.leaf_range] = True
    for index, (entry, rect, text) in enumerate(labels):
        lines = snapshot.lines.select(snapshot.lines.intersect_rect(rect.with_margin(_MAX_TARGET_GAP)))
        if has_leader := f"{entry.id}.leader" in leader_ids:
            lines = lines.select(~lines.is_in_entry(entries_by_id[f"{entry.id}.leader"]))
        gaps = _compute_gaps(lines, rect)
        neighbors = [
            other_text
            for _, other, other_text in labels[:index]
            if max(other.left - rect.right, rect.left - other.right) < _MIN_LABEL_X_GAP
            and max(other.bottom - rect.top, rect.bottom - other.top) < _MIN_LABEL_Y_GAP
        ]
        # A gap of 0 violates Rule.CROSSED_LABEL instead.
        if 0 < gaps.min(initial=np.inf) < _MIN_LINE_GAP:
            neighbors.append(_get_leaf_name(snapshot, lines.leaf_indices[gaps.argmin()]))
        if neighbors:
            yield Violation(Rule.CROWDED_LABEL, entry.id, f"{text} is too close to {neighbors[0]}.")
        target = _find_target(entries_by_id, entry.id)
        if has_leader or not target or _is_surrounded(snapshot, target, rect):
            continue
        is_own = lines.is_in_entry(target)
        own_gap = gaps[is_own].min(initial=np.inf)
        is_distractor = (
            is_object[lines.leaf_indices.astype(int)] & ~is_own & (gaps < own_gap - _DISTRACTOR_TOLERANCE)
        )
        if own_gap > _MAX_TARGET_GAP:
            yield Violation(Rule.DISTANT_LABEL, entry.id, f"{text} is far from {target.id}.")
        elif target.id.startswith("bodies/") and is_distractor.any():
            distractor = _get_leaf_name(snapshot, lines.leaf_indices[is_distractor][0])
            yield Violation(
                Rule.AMBIGUOUS_LABEL, entry.id, f"{text} is nearer to {distractor} than to {target.id}."
            )


def _find_target(entries_by_id: dict[str, GraphEntry], label_id: str) -> GraphEntry | None:
    """Return the body, arrow or mark whose id is that of the label in another layer, if it has leaves."""
    name = label_id.removeprefix("labels/").removesuffix(".label")
    targets = (entries_by_id.get(f"{layer}/{name}") for layer in ("bodies", "arrows", "marks"))
    return next(
        (entry for entry in targets if entry and entry.leaf_range.stop > entry.leaf_range.start), None
    )


def _is_surrounded(snapshot: Snapshot, target: GraphEntry, rect: Rect) -> bool:
    """Return whether `target` is a body whose bounds contain `rect`, or has no lines in this frame."""
    outline = snapshot.get_outline(target)
    if not len(outline):
        return True
    return target.id.startswith("bodies/") and rect.intersect_with(Rect.from_points(to_xy(outline))) == rect


def _compute_gaps(lines: Segments, rect: Rect) -> Array:
    """Return the distance from each of `lines` to `rect`."""
    ends = np.array([lines.starts, lines.ends])
    end_gaps = np.hypot(
        np.maximum(np.maximum(rect.left - ends.real, ends.real - rect.right), 0),
        np.maximum(np.maximum(rect.bottom - ends.imag, ends.imag - rect.top), 0),
    )
    spans = lines.ends - lines.starts
    offsets = rect.corners.view(complex) - lines.starts
    fractions = ((offsets * spans.conjugate()).real / (np.abs(spans) ** 2 + 1e-18)).clip(0, 1)
    gaps = np.minimum(end_gaps.min(axis=0), np.abs(offsets - fractions * spans).min(axis=0))
    return np.asarray(gaps * ~lines.intersect_rect(rect))


def check_leaders(snapshot: Snapshot) -> Iterator[Violation]:
    for entry, _ in snapshot.iterate_visible(LeaderNode):
        is_own = snapshot.lines.is_in_entry(entry)
        leader, others = snapshot.lines.select(is_own), snapshot.lines.select(~is_own)
        start, end = complex(leader.starts[0]), complex(leader.ends[-1])
        if abs(end - start) <= _LEADER_END_LENGTH:
            continue
        is_crossing = others.intersect_segment(start + _LEADER_END_LENGTH * np.sign(end - start), end)
        if is_crossing.any():
            line_name = _get_leaf_name(snapshot, others.leaf_indices[is_crossing][0])
            yield Violation(Rule.CROSSING_LEADER, entry.id, f"{entry.id} crosses {line_name}.")


def check_clipping(snapshot: Snapshot, frame: Rect) -> Iterator[Violation]:
    for box in snapshot.texts:
        if box.rect.intersect_with(frame) != box.rect:
            yield Violation(Rule.CLIPPED, box.entry.id, f"{_quote_text(box.text)} is cut off.")
    points = snapshot.lines.starts
    outside = snapshot.lines.leaf_indices[
        (np.abs(points.real) > frame.right) | (np.abs(points.imag) > frame.top)
    ]
    if len(outside):
        name = _get_leaf_name(snapshot, outside[0])
        yield Violation(Rule.CLIPPED, name, f"{name} is cut off.")


def check_card_overlaps(snapshot: Snapshot) -> Iterator[Violation]:
    """Yield a violation for each card that covers a line of the figure."""
    lines = snapshot.lines
    for entry, card in snapshot.iterate_visible(CardNode):
        covered = lines.leaf_indices[
            lines.intersect_rect(card.rect) & (lines.leaf_indices < entry.leaf_range.start)
        ]
        if len(covered):
            name = _get_leaf_name(snapshot, covered[0])
            yield Violation(Rule.CLIPPED, name, f"{name} is behind a card.")


def _is_within(entry: GraphEntry, ancestor: GraphEntry) -> bool:
    return bool(ancestor.leaf_range.start <= entry.leaf_range.start < ancestor.leaf_range.stop)


def _get_leaf_name(snapshot: Snapshot, leaf_index: int) -> str:
    """Return the id of the leaf's nearest named ancestor."""
    return snapshot.index.graph.leaves[leaf_index].id.partition("/#")[0]


@lru_cache(maxsize=256)
def _quote_text(text: str) -> str:
    """Return the text of a node in quotes, on one line, with its math as Unicode."""
    parts = (convert_latex_to_text(part) if index % 2 else part for index, part in enumerate(text.split("$")))
    return f'"{" ".join("".join(parts).split())}"'
