"""A card with one body's momentum before and after an impulse, and that impulse from tip to tip."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mechanim.analysis.diagrams.guides.body_geometry import format_guide_math, format_guide_text
from mechanim.analysis.states.momentum_changes import MomentumChange
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.variants import SolvedVariant
from mechanim.graphics.annotations.arrow_geometry import make_arrow_outline
from mechanim.graphics.core.cards import Panel, Size, measure_heading
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem
from mechanim.graphics.panels.placeholder import draw_placeholder
from mechanim.graphics.scene_graph.geometry import Rect, make_dashed_line
from mechanim.graphics.scene_graph.nodes import SceneNode, VisibilityNode, make_fill, make_stroke
from mechanim.text.caption import Caption

# Lengths are in scene units.
_MIN_SPAN, _MAX_SPAN = 2.0, 4.6  # the length of the longest arrow
_GAP, _LABEL_GAP = 0.3, 0.14
_HEAD_LENGTH, _SHAFT_HALF_WIDTH = 0.3, 0.035
_COLLINEAR_TOLERANCE = 0.05  # the sine of the angle between the momenta


class _Arrow(NamedTuple):
    tail: complex
    vector: complex
    color: str
    label: LayoutBlock
    label_center: complex


class ImpulsePanel(Panel):
    """The vector diagram of J = p_f − p_i, with the magnitudes. It is hidden until the last pause ends."""

    full_growth = 1.25

    def __init__(self, variant: SolvedVariant, timeline: Timeline, change: MomentumChange) -> None:
        self._timeline = timeline
        self._theme = variant.view_model.theme.card_theme
        self._heading = format_guide_text(variant, "Impulse")
        self._vectors = change.initial, change.final, change.impulse
        colors = self._theme.quantity_colors
        self._colors = colors["momentum"], colors["momentum"], colors["applied"]
        self._symbols = [
            format_guide_math(variant, rf"\vec{{{name}}}{subscript}")
            for name, subscript in (("p", "_i"), ("p", "_f"), ("J", ""))
        ]
        self._values = [
            format_guide_math(variant, latex).with_suffix(
                " = "
                + (variant.view_model.number_style.format_si_value(abs(vector), unit) if vector else "0")
            )
            for latex, vector, unit in zip(
                ("p_i", "p_f", "J"),
                self._vectors,
                ("kg·m/s", "kg·m/s", "N·s"),
                strict=True,
            )
        ]
        cross_product = (change.initial.conjugate() * change.final).imag
        self._is_collinear = abs(cross_product) <= _COLLINEAR_TOLERANCE * abs(change.initial * change.final)

    @property
    def caption(self) -> Caption:
        return self._heading._replace(key="show.snapshots")

    def _measure_blocks(self, captions: Sequence[Caption], text_size: float) -> list[LayoutBlock]:
        return [
            TextItem(caption, color).measure_block(math.inf, text_size)
            for caption, color in zip(captions, self._colors, strict=True)
        ]

    def _compute_arrows(self, span: float, text_size: float) -> list[_Arrow]:
        """Return the three arrows, of which the longest has length `span`. Collinear ones are staggered."""
        scale = span / max(map(abs, self._vectors))
        initial, final, impulse = (scale * vector for vector in self._vectors)
        labels = self._measure_blocks(self._symbols, text_size)
        arrows = []
        for index, (tail, vector) in enumerate(((0j, initial), (0j, final), (initial, impulse))):
            label = labels[index]
            normal = 1j * (impulse if self._is_collinear else vector)
            normal /= abs(normal)
            outward = 1j - 0.01 if self._is_collinear else tail + vector / 2 - (initial + final) / 3
            normal *= math.copysign(1, (normal.conjugate() * outward).real)
            if self._is_collinear:
                tail -= (
                    index
                    * normal
                    * (max(_measure_depth(block, normal) for block in labels) + 2.2 * _LABEL_GAP)
                )
            center = tail + vector / 2 + normal * (_measure_depth(label, normal) / 2 + _LABEL_GAP)
            arrows.append(_Arrow(tail, vector, self._colors[index], label, center))
        return arrows

    def _measure_formats(self, span: float, text_size: float) -> list[Size]:
        """Return the sizes with the values under the diagram, and with the values beside it."""
        bounds = _compute_bounds(self._compute_arrows(span, text_size))
        heading = measure_heading(self._heading, "", text_size)
        values = _measure_column(self._measure_blocks(self._values, text_size))
        return [
            Size(
                max(bounds.width, values.width, heading.width),
                heading.height + bounds.height + values.height + 2 * _GAP,
            ),
            Size(
                max(values.width, heading.width) + bounds.width + 2 * _GAP,
                max(bounds.height, heading.height + _GAP + values.height),
            ),
        ]

    def list_min_sizes(self, text_size: float) -> Sequence[Size]:
        return self._measure_formats(_MIN_SPAN, text_size)

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        span, is_beside = next(
            (span, bool(index))
            for span in np.linspace(_MAX_SPAN, _MIN_SPAN, 14).tolist()
            for index, size in enumerate(self._measure_formats(span, text_size))
            if size.compute_growth(rect) > 1 - 1e-9
        )
        heading = measure_heading(self._heading, self._theme.text, text_size)
        blocks = self._measure_blocks(self._values, text_size)
        values = _measure_column(blocks)
        arrows = self._compute_arrows(span, text_size)
        bounds = _compute_bounds(arrows)
        if is_beside:
            left, top = rect.left, (rect.top - heading.height + rect.bottom + values.height) / 2
            center = (
                complex(rect.left + max(values.width, heading.width) + rect.right, rect.bottom + rect.top) / 2
            )
        else:
            margin = (rect.height - heading.height - bounds.height - values.height) / 3
            left, top = (rect.left + rect.right - values.width) / 2, rect.bottom + margin + values.height
            center = complex((rect.left + rect.right) / 2, top + margin + bounds.height / 2)
        shift = center - complex(bounds.left + bounds.right, bounds.bottom + bounds.top) / 2
        nodes = list(self._draw_arrows(arrows, shift))
        for block in blocks:
            nodes += block.draw_nodes(left, top)
            top -= block.height + _LABEL_GAP
        return [
            *heading.draw_nodes(rect.left, rect.top),
            VisibilityNode(nodes, self._timeline.is_answered).set_name("impulse_diagram"),
            *draw_placeholder(
                rect._replace(top=rect.top - heading.height),
                ~self._timeline.is_answered,
                self._heading,
                self._theme,
            ),
        ]

    def _draw_arrows(self, arrows: Sequence[_Arrow], shift: complex) -> Iterator[SceneNode]:
        """Yield the nonzero `arrows` moved by `shift`, with dashes that join a staggered impulse's ends."""
        *momenta, impulse = arrows
        for arrow, end in zip(momenta, (impulse.tail, impulse.tail + impulse.vector), strict=True):
            if self._is_collinear and arrow.vector:
                dashes = make_dashed_line(arrow.tail + arrow.vector + shift, end + shift)
                yield make_stroke(dashes, self._theme.outline, 1.6).set_background()
        for tail, vector, color, label, center in arrows:
            if vector:
                yield make_fill(
                    make_arrow_outline(tail + shift, vector, _HEAD_LENGTH, _SHAFT_HALF_WIDTH), color
                )
                corner = center + shift + complex(-label.width, label.height) / 2
                yield from label.draw_nodes(corner.real, corner.imag)


def _measure_depth(block: LayoutBlock, direction: complex) -> float:
    """Return the extent of `block` along the unit vector `direction`."""
    return block.width * abs(direction.real) + block.height * abs(direction.imag)


def _measure_column(blocks: Sequence[LayoutBlock]) -> Size:
    return Size(
        max(block.width for block in blocks), sum(block.height + _LABEL_GAP for block in blocks) - _LABEL_GAP
    )


def _compute_bounds(arrows: Sequence[_Arrow]) -> Rect:
    points = np.array(
        [
            point + side * half_size
            for tail, vector, _, label, center in arrows
            if vector
            for point, half_size in (
                (tail, _LABEL_GAP * (1 + 1j)),
                (tail + vector, _LABEL_GAP * (1 + 1j)),
                (center, complex(label.width, label.height) / 2),
            )
            for side in (-1, 1)
        ]
    )
    return Rect.from_points(np.column_stack([points.real, points.imag]))
