"""Momenta that are not along x, as arrows in their true directions and at one scale."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from mechanim.animation.sections.states.canvas import Canvas
from mechanim.animation.sections.states.vectors import fit_points
from mechanim.graphics.annotations.arrow_geometry import ArrowStyle
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.storyboard.sections.states.momentum import MomentumSum, MomentumVector

# Lengths are in scene units.
_AXIS_LENGTH, _LANE_GAP = 0.5, 0.25
_LABEL_WIDTH, _LABEL_HEIGHT = 1.1, 0.5


def add_vector_polygon(canvas: Canvas, sides: Sequence[Sequence[MomentumVector]], rect: Rect) -> None:
    """Add the momenta of each of `sides` from tip to tail. Both chains have the same ends."""
    origin = complex(rect.left + 0.05, rect.bottom + 0.15)
    for name, direction in (("x", 1 + 0j), ("y", 1j)):
        vector, color = _AXIS_LENGTH * direction, canvas.theme.quiet_text
        canvas.add_labeled_arrow(f"sum/axes/{name}", origin, vector, name, color, style=ArrowStyle.DISTANCE)
    # With x first, a right triangle has its horizontal leg at the start.
    sides = [sorted(side, key=lambda item: -abs(item.value.real / item.value)) for side in sides]
    chains = [[0j, *accumulate(vector.value for vector in side)] for side in sides]
    area = Rect(
        rect.left + 1.5 * _LABEL_WIDTH,
        rect.bottom + _LABEL_HEIGHT,
        rect.right - _LABEL_WIDTH,
        rect.top - _LABEL_HEIGHT,
    )
    placement = fit_points([*chains[0], *chains[1]], area)
    chains = [list(map(placement.transform_point, chain)) for chain in chains]
    corners = chains[0][:-1] + chains[1][1:]
    center = sum(corners) / len(corners)
    for chain in chains:
        canvas.reserve_path(chain)
    for side, (vectors, chain) in enumerate(zip(sides, chains, strict=True)):
        canvas.start_group(2)
        for index, (item, (tail, head)) in enumerate(zip(vectors, pairwise(chain), strict=True)):
            color, outward = (
                item.color or canvas.theme.quantity_colors["momentum"],
                (tail + head) / 2 - center,
            )
            canvas.add_labeled_arrow(
                f"sum/{side}/{index}", tail, head - tail, item.latex, color, outward, ArrowStyle.FORCE
            )


def add_vertical_sum(canvas: Canvas, total: MomentumSum, rect: Rect, names: Sequence[str]) -> None:
    """Add a column for each side of an equation along y, above its one of `names`, which may be ""."""
    default_color = canvas.theme.quantity_colors["momentum"]
    sides = [
        sorted((term for term in side if term.value), key=lambda term: term.value < 0) for side in total.sides
    ]
    ends = [[0.0, *accumulate(total.direction.imag * term.value for term in side)] for side in sides]
    low, high = min(map(min, ends)), max(map(max, ends))
    scale = (rect.height - _LABEL_HEIGHT) / (high - low)
    origin = rect.bottom + _LABEL_HEIGHT - low * scale
    for key, y in (("origin", origin), ("total", origin + scale * ends[1][-1])):
        canvas.add_dashed_line(f"sum/{key}", complex(rect.left, y), complex(rect.right, y))
    for side, (terms, name) in enumerate(zip(sides, names, strict=True)):
        x = rect.left + rect.width * (0.25 + 0.35 * side)
        canvas.start_group(2)
        if name:
            canvas.position_text(f"sum/{side}/name", canvas.draw_word(name), [(complex(x, rect.bottom), 0j)])
        if not terms:
            canvas.add_label("sum/origin", "0", default_color, [(complex(x, origin), 1j)])
        for index, (term, (start, end)) in enumerate(zip(terms, pairwise(ends[side]), strict=True)):
            is_opposed = total.has_opposed_terms(side) and term.value < 0
            canvas.add_labeled_arrow(
                f"sum/{side}/{index}",
                complex(x - _LANE_GAP * is_opposed, origin + scale * start),
                1j * scale * (end - start),
                term.latex,
                total.colors.get(term.latex, default_color),
                -1 + 0j if is_opposed else 1 + 0j,
                ArrowStyle.FORCE,
            )
