"""The arrow of the force with which a hand pulls a rope."""

import math

import numpy as np

from mechanim.analysis.tracks import Track
from mechanim.clip.style.themes import Theme
from mechanim.graphics.annotations.arrow_geometry import Arrow
from mechanim.graphics.annotations.label_placement import Annotation, LabelPlacer
from mechanim.graphics.annotations.vectors.placement import SAMPLE_HALF_SIZE
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.viewport import Viewport
from mechanim_physics.trajectory.array_types import Mask
from mechanim_physics.visuals.decorations import Outline

PULL_ARROW_LENGTH, _ROPE_DISTANCE, _TAIL_DISTANCE = 1.1, 0.4, 0.55  # scene units


def is_single_span(rope: Outline) -> bool:
    """Return whether `rope` is straight in its first frame."""
    points = rope.points[0] @ (1, 1j)
    return math.isclose(np.abs(np.diff(points)).sum(), abs(points[-1] - points[0]), rel_tol=1e-3)


def draw_pull_arrow(
    rope: Track[Outline],
    end_index: int,
    length: float,
    block: LayoutBlock,
    is_visible: Mask,
    viewport: Viewport,
    placer: LabelPlacer,
    theme: Theme,
) -> tuple[Arrow, Annotation]:
    """Return an arrow beside the end of `rope` at `end_index` (0 or -1), and the request for its label."""
    points = rope.map(lambda line: viewport.complex_to_screen(line.points @ (1, 1j))[:, :: end_index or 1])
    directions = points.map(lambda path: np.sign(path[:, 0] - path[:, 1]))  # 0 once the rope is cut
    # The preferred side is above the rope, or right of a vertical one.
    preferred_turn = 1j * math.copysign(1, (1j * directions.frames[0] * (0.01 - 1j)).real)
    turns = np.array([preferred_turn, -preferred_turn])
    local_points = (_ROPE_DISTANCE + np.array([[0], [0.5]])) * turns[:, None, None] + (
        np.linspace(0, length, 5) - _TAIL_DISTANCE
    )
    frames = placer.keyframes
    samples = points.frames[frames, :1, None] + directions.frames[frames, None, None] * local_points.reshape(
        len(turns), -1
    )
    weights = placer.compute_weights(samples.reshape(len(frames), -1), SAMPLE_HALF_SIZE, frames)
    turn = turns[np.argmin(weights.reshape(samples.shape).mean(axis=(0, 2)) + np.array([0, 0.05]))]
    tails = points.map(
        lambda path, direction: path[:, 0] + direction * (_ROPE_DISTANCE * turn - _TAIL_DISTANCE), directions
    )
    vectors = directions.map(lambda direction: length * direction)
    arrow = Arrow(tails, vectors, is_visible, theme.quantity_colors["tension"], theme.background)
    placer.add_obstacles(arrow.obstacles)
    return arrow, Annotation(
        block,
        tails.map(lambda tail, vector: tail + vector / 2, vectors),
        turn * arrow.directions,
        is_visible=arrow.is_visible,
        target_shifts=(0.5 * arrow.vectors, -0.5 * arrow.vectors),
    )
