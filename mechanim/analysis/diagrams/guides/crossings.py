"""The course and the heading angle of a body that crosses a river or a wind."""

import math
from collections.abc import Iterator

from mechanim.analysis.diagrams.guides.body_geometry import (
    Guide,
    format_guide_text,
    get_display_path,
    may_reveal_answer,
)
from mechanim.analysis.variants import SolvedVariant
from mechanim_physics.problems.problem import has_unknown_or_formula
from mechanim_physics.visuals.annotation_anchors import AngleAnchor, LabelAnchor, VelocityTriangle


def _list_fixed_triangles(variant: SolvedVariant) -> list[VelocityTriangle]:
    triangles = (
        anchor.triangle for anchor in variant.visuals.annotation_anchors if isinstance(anchor, LabelAnchor)
    )
    return [
        entry for entry in triangles if entry and entry.fixed_position is not None and not entry.side_index
    ]


def iterate_crossing_guides(variant: SolvedVariant) -> Iterator[Guide]:
    """Yield the dashed course over the ground of a body whose triangle does not move with it."""
    for triangle in () if may_reveal_answer(variant) else _list_fixed_triangles(variant):
        start, end = get_display_path(variant, variant.lab_trajectory.index(triangle.body))[[0, -1]].tolist()
        yield LabelAnchor("point.course", end, 1j, guide_paths=((start, end),)), format_guide_text(variant)


def iterate_heading_anchors(variant: SolvedVariant) -> Iterator[AngleAnchor]:
    """Yield an oblique heading's angle: from +x if acute or a symbol, and else from the nearest axis."""
    for triangle in _list_fixed_triangles(variant):
        key = f"{triangle.body}.direction"
        entry = variant.entries.get(key)
        if not (entry and isinstance(entry.value, float) and entry.value % 90):
            continue
        anchor = AngleAnchor(
            key, triangle.fixed_position or 0j, 0.0, math.radians(entry.value), triangle=triangle
        )
        if not (0 < entry.value < 90 or has_unknown_or_formula([entry.raw_value])):
            axis_degrees = 90 * round(entry.value / 90)
            formula = f"abs({key} - ({axis_degrees}°))"
            anchor = anchor._replace(start=math.radians(axis_degrees), formula=formula)
        yield anchor
