"""Coordinate axes, and the legend's gravity arrow for scenes without ground."""

import math
from collections.abc import Sequence

import numpy as np

from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrow_geometry import make_arrow_outline
from mechanim.graphics.annotations.label_placement import Annotation
from mechanim.graphics.core.flow_layout import TextItem
from mechanim.graphics.core.viewport import Extent, Viewport
from mechanim.graphics.scene_graph.geometry import Rect, make_dashed_line
from mechanim.graphics.scene_graph.nodes import SceneNode, make_fill, make_stroke
from mechanim_physics.visuals.decorations import Outline

_AXIS_LENGTH = 1.1
AXES_EXTENT = Extent(Rect(0, 0, 0, 0), Rect(-0.2, -0.2, _AXIS_LENGTH + 0.4, _AXIS_LENGTH + 0.45))


def draw_axes(
    variant: SolvedVariant, viewport: Viewport, text_size: float
) -> tuple[list[SceneNode], list[Annotation]]:
    theme = variant.view_model.theme
    origin = viewport.complex_to_screen(0j)
    shapes: list[SceneNode] = [
        make_fill(make_arrow_outline(origin, _AXIS_LENGTH * direction, 0.2, 0.014), theme.quiet_text)
        for direction in (1, 1j)
    ]
    label_specs = [("x", origin + _AXIS_LENGTH, 1 + 0j), ("y", origin + _AXIS_LENGTH * 1j, 1j)]
    if variant.lab_trajectory.gravity:
        right = complex(viewport.rect.right, origin.imag)
        shapes.append(
            make_stroke(
                make_dashed_line(complex(viewport.rect.left, origin.imag), right),
                theme.quantity_colors["potential"],
                1.8,
            )
        )
        label_specs.append(("zero_level", right - 0.7, 1j))
    return shapes, [
        _make_axis_annotation(variant, label, point, direction, text_size)
        for label, point, direction in label_specs
    ]


def draw_spatial_axes(
    variant: SolvedVariant, viewport: Viewport, outlines: Sequence[Outline], text_size: float
) -> tuple[list[SceneNode], list[Annotation]]:
    shapes: list[SceneNode] = []
    labels = []
    for axis in (outline for outline in outlines if outline.stroke_style == "axis"):
        start, end = viewport.complex_to_screen(axis.points.reshape(-1, 2)[:2] @ (1, 1j))
        shapes.append(
            make_fill(make_arrow_outline(start, end - start, 0.2, 0.014), variant.view_model.theme.quiet_text)
        )
        labels.append(
            _make_axis_annotation(variant, axis.name, end, (end - start) / abs(end - start), text_size)
        )
    return shapes, labels


def _make_axis_annotation(
    variant: SolvedVariant, label: str, point: complex, direction: complex, text_size: float
) -> Annotation:
    theme = variant.view_model.theme
    block = TextItem(variant.format_static_label(label), theme.quiet_text).measure_block(math.inf, text_size)
    return Annotation(block, np.complex128(point), direction, color=theme.outline)


def make_gravity_entry(variant: SolvedVariant) -> TextItem:
    color = variant.view_model.theme.quantity_colors["gravity"]
    return TextItem(
        variant.format_label("gravity_arrow"),
        color,
        lambda: make_fill(make_arrow_outline(0.21j, -0.42j, 0.2, 0.025), color),
        0.18,
    )
