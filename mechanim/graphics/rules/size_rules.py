"""The rules for the sizes of bodies and arrows, and for empty space."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from mechanim.graphics.annotations.arrow_geometry import MIN_ARROW_LENGTH, Arrow
from mechanim.graphics.core.cards import CardNode
from mechanim.graphics.panels.free_body import MIN_DIAGRAM_ARROW_LENGTH, FreeBodyNode
from mechanim.graphics.rules.snapshot import GraphIndex, Snapshot
from mechanim.graphics.rules.violations import MAX_EMPTY_FRACTION, Rule, Violation
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.world.bodies import MIN_BODY_SIZE, BodyNode
from mechanim_physics.trajectory.array_types import Mask, PlanarArray

_TOLERANCE = 0.97  # of a minimum length
_OWNER_MARGIN = 0.05  # scene units by which another body must be nearer to an arrow than its own
_CELL_SIZE = 0.5  # scene units, of the grid on which empty space is measured


def check_bodies(snapshot: Snapshot) -> Iterator[Violation]:
    for entry, node in snapshot.iterate_visible(BodyNode):
        outline = snapshot.get_outline(entry)
        if len(outline) and not node.body.is_auxiliary:
            farthest = outline[np.abs(outline - outline[0]).argmax()]
            if np.abs(outline - farthest).max() < _TOLERANCE * MIN_BODY_SIZE:
                yield Violation(Rule.SMALL_BODY, entry.id, f"{node.body.name} is too small to see from afar.")


def check_arrows(snapshot: Snapshot) -> Iterator[Violation]:
    outlines = {
        entry.id.rpartition("/")[0].removeprefix("bodies"): snapshot.get_outline(entry)
        for entry, node in snapshot.iterate_visible(BodyNode)
        if not node.body.is_auxiliary
    }
    for entry, arrow in snapshot.iterate_visible(Arrow):
        tail, vector = arrow.tails[snapshot.frame], arrow.vectors[snapshot.frame]
        if arrow.has_min_length and abs(vector) < _TOLERANCE * MIN_ARROW_LENGTH:
            yield Violation(Rule.SHORT_ARROW, entry.id, f"{entry.id} is too short to show its direction.")
        # An arrow's id is that of its body, in the layer of arrows and with a suffix.
        owner = entry.id.removeprefix("arrows").partition(".")[0]
        # After the first frame, the arrow of an initial velocity belongs to a ghost.
        if owner in outlines and not (snapshot.frame and entry.id.endswith(".initial_velocity")):
            points = tail + vector * np.linspace(0, 1, 3)
            if len(outlines) == 1 or _compute_distance(points, outlines[owner]) <= _OWNER_MARGIN:
                continue
            distances = {
                name: _compute_distance(points, outline)
                for name, outline in outlines.items()
                # No arrow can avoid a body that lies under the whole of its own, such as a turntable.
                if name == owner
                or (
                    name.rpartition("/")[2] not in arrow.group_names
                    and _compute_distance(outlines[owner].mean(keepdims=True), outline)
                    # A body that is lodged in the owner shares its arrow.
                    and _compute_distance((outline[::8] + outline.mean()) / 2, outlines[owner])
                )
            }
            nearest = min(distances, key=distances.__getitem__)
            if distances[nearest] < distances[owner] - _OWNER_MARGIN:
                message = f"{entry.id} is nearer to {nearest.rpartition('/')[2]} than to its own body."
                yield Violation(Rule.MISPLACED_ARROW, entry.id, message)


def check_diagrams(index: GraphIndex) -> Iterator[Violation]:
    """Yield a violation if the longest arrow of the diagrams, which share one scale, is too short."""
    max_lengths = {
        diagram.id: max(
            (
                np.abs(entry.node.vectors).max()
                for entry in index.graph.leaves[diagram.leaf_range]
                if isinstance(entry.node, Arrow)
            ),
            default=0,
        )
        for diagram in index.find_entries(FreeBodyNode)
    }
    if 0 < max(max_lengths.values(), default=0) < _TOLERANCE * MIN_DIAGRAM_ARROW_LENGTH:
        for diagram_id in max_lengths:
            yield Violation(Rule.SMALL_DIAGRAM, diagram_id, f"the arrows of {diagram_id} are too short.")


def check_empty_space(snapshots: Sequence[Snapshot], frame: Rect) -> Iterator[Violation]:
    """Yield a violation if a large rectangle is empty in all of `snapshots`."""
    shape = math.ceil(frame.height / _CELL_SIZE), math.ceil(frame.width / _CELL_SIZE)
    is_empty = np.ones(shape, bool)

    def find_cells(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = ((points.imag - frame.bottom) / _CELL_SIZE).clip(0, shape[0] - 1)
        columns = ((points.real - frame.left) / _CELL_SIZE).clip(0, shape[1] - 1)
        return rows.astype(int), columns.astype(int)

    rects: set[Rect] = set()
    for snapshot in snapshots:
        ends = np.array([snapshot.lines.starts, snapshot.lines.ends])
        rows, columns = find_cells(ends)
        is_empty[rows, columns] = False
        start, end = ends[:, (rows[0] != rows[1]) | (columns[0] != columns[1])]  # of those that leave a cell
        is_empty[find_cells(np.linspace(start, end, 10, dtype=complex))] = False
        rects.update(
            snapshot.list_filled_rects(), (card.rect for _, card in snapshot.iterate_visible(CardNode))
        )
    rows, columns = find_cells(np.array(list(rects), float).reshape(-1, 4).view(complex))
    for (bottom, top), (left, right) in zip(rows.tolist(), columns.tolist(), strict=True):
        is_empty[bottom : top + 1, left : right + 1] = False
    if (fraction := _find_largest_rectangle(is_empty) / is_empty.size) > MAX_EMPTY_FRACTION:
        yield Violation(Rule.EMPTY_SPACE, "", f"{fraction:.0%} of the frame is one empty rectangle.")


def _compute_distance(points: PlanarArray, outline: PlanarArray) -> float:
    """Return the least distance from `points` to `outline`, or 0 if one is inside its convex hull."""
    offsets = outline - points[:, None]
    angles = np.sort(np.angle(offsets), axis=1)
    is_inside = np.diff(angles, append=angles[:, :1] + math.tau).max(axis=1, initial=0) < math.pi
    return 0.0 if is_inside.any() and len(outline) else float(np.abs(offsets).min(initial=math.inf))


def _find_largest_rectangle(is_empty: Mask) -> int:
    """Return the cell count of the largest rectangle in which `is_empty` is true."""
    largest = 0
    bands = is_empty  # whether each column is empty over `height` rows
    for height in range(1, len(is_empty) + 1):
        counts = np.cumsum(bands, axis=1)
        run_lengths = counts - np.maximum.accumulate(counts * ~bands, axis=1)
        largest = max(largest, height * int(run_lengths.max()))
        bands = bands[:-1] & bands[1:]
    return largest
