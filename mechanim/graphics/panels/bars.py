"""Bar charts of the components of a conserved quantity, with a dashed line at their total."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mechanim.analysis.diagrams.printed_sums import round_addends
from mechanim.analysis.series import DisplaySeries
from mechanim.analysis.tracks import ArrayTrack, Instant
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.cards import Panel, Size, measure_heading
from mechanim.graphics.core.decisions import cover_limits, decide_once, is_replaying
from mechanim.graphics.core.flow_layout import LayoutBlock, TextItem
from mechanim.graphics.core.glyphs import CAP_HEIGHT
from mechanim.graphics.core.readouts import NumberNode, measure_digits, measure_number
from mechanim.graphics.core.text import TextBlock, TextNode, typeset_caption
from mechanim.graphics.panels.placeholder import draw_placeholder
from mechanim.graphics.scene_graph.geometry import Rect, make_dashed_line, make_polygon, make_segments, to_xy
from mechanim.graphics.scene_graph.nodes import (
    DynamicPathNode,
    SceneNode,
    TransformNode,
    VisibilityNode,
    make_fill,
    make_stroke,
)
from mechanim.graphics.scene_graph.shapes import Shape, make_fill_style
from mechanim.text.caption import Caption
from mechanim_physics.trajectory.array_types import Array, Mask

# Lengths in ems.
_MIN_LENGTH, _MIN_HEIGHT = 3.5, 4.2  # of the range of horizontal bars, and of vertical ones
_MIN_ROW_PITCH, _MAX_ROW_PITCH = 1.4, 2.8
_MIN_STACKED_PITCH, _MAX_STACKED_PITCH = 2.7, 5.0  # of rows with each name above its bar
_MAX_THICKNESS = 3.0
_MAX_COLUMNS_WIDTH = 13.5  # beyond which the names are too long to stand under vertical bars
_GAP, _VALUE_GAP, _WORD_GAP = 0.55, 0.3, 0.42
_TOTAL_ROW_HEIGHT = 1.3
_INLINE_WIDTHS = (20.0, 28.0, 36.0)  # at which the total's label may fit in the row of the heading
_MIN_HEADING_WIDTH = 10.0  # at which a heading wraps
_MIN_NEGATIVE_FRACTION = 0.005  # of the range, beyond which values need space on the negative side
_MIN_TOTAL_FRACTION = 0.6  # of the range, from which a value under the total's line fits inside its bar
_THICKNESS_FRACTION = 0.66  # of the pitch
_TOTAL_STROKE_WIDTH, _TOTAL_HALO_WIDTH = 2.4, 6.0
_FINAL_OPACITY = 0.16


class BarNode(DynamicPathNode):
    """A bar from the middle of its `base` (x + iy) along `vectors`, with the half width `across`."""

    def __init__(self, base: complex, vectors: ArrayTrack, across: complex, color: str) -> None:
        def compute_outline(instant: Instant) -> Array:
            end = base + vectors.get_value(instant)
            return make_polygon(to_xy([base - across, end - across, end + across, base + across]))

        super().__init__(make_fill_style(color), compute_outline)


class _ValueNode(NumberNode):
    """A bar's value, centered on the origin, which has `inside_color` in the frames of `is_inside`."""

    def __init__(
        self, bar: DisplaySeries, text_size: float, is_inside: ArrayTrack, inside_color: str
    ) -> None:
        super().__init__(bar, 0.0, -CAP_HEIGHT / 2 * text_size, text_size, is_centered=True)
        self._is_inside = is_inside
        self._inside_style = make_fill_style(inside_color)

    def evaluate_shapes(self, instant: Instant) -> list[Shape]:
        shapes = super().evaluate_shapes(instant)
        if self._is_inside.get_value(instant):
            return [Shape(shape.points, self._inside_style) for shape in shapes]
        return shapes


@dataclass(frozen=True)
class BarChart(Panel):
    heading: TextItem  # with the unit
    bars: Sequence[DisplaySeries]
    total: DisplaySeries | None  # None for a single bar
    limits: tuple[float, float]  # shared by all charts of the same quantity
    theme: Theme
    is_visible: Mask
    is_total_final: bool = False  # whether `total` is the final value of a single bar, drawn faintly
    full_growth = 1.25

    @property
    def caption(self) -> Caption:
        return self.heading.caption

    def list_min_sizes(self, text_size: float) -> list[Size]:
        """Return the sizes with vertical bars, and with horizontal ones."""
        names = self._typeset_names(text_size)
        value_width = self._measure_values(text_size)
        label_width = self._measure_total_label(text_size)
        columns_width = max(
            self._measure_columns(text_size)[0] + self._measure_gutter(text_size), label_width
        )
        values_width = self._value_side_count * (value_width + _GAP * text_size)
        rows_width = max(name.width for name in names) + values_width + (_MIN_LENGTH + _GAP) * text_size
        values_height = _TOTAL_ROW_HEIGHT + (self._value_side_count - 1) * (CAP_HEIGHT + 2 * _VALUE_GAP)
        if columns_width <= _MAX_COLUMNS_WIDTH * text_size:  # so that a tall card always has vertical bars
            rows_width = max(rows_width, columns_width)
        name_height = max(name.height for name in names)
        rows_height = len(names) * max(_MIN_ROW_PITCH * text_size, name_height)
        chart_sizes = [
            (columns_width, name_height + (_MIN_HEIGHT + values_height + _VALUE_GAP) * text_size),
            (max(rows_width, label_width), rows_height + bool(self.total) * _TOTAL_ROW_HEIGHT * text_size),
        ]
        widths = (max(width * text_size, rows_width) for width in _INLINE_WIDTHS)
        chart_sizes += [(width, rows_height) for width in widths if self._is_total_inline(width, text_size)][
            :1
        ]
        sizes = []
        for width, height in chart_sizes:
            heading = self._measure_heading(width, text_size)
            sizes.append(Size(max(width, heading.width), heading.height + _VALUE_GAP * text_size + height))
        return sizes

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        header = self._measure_heading(rect.width, text_size)
        area = rect._replace(top=rect.top - header.height - _VALUE_GAP * text_size)
        vertical, *growths = (size.compute_growth(rect) for size in self.list_min_sizes(text_size))
        horizontal = max(growths)
        is_vertical = decide_once(
            ("bar_orientation", rect, len(self.bars)),
            lambda: horizontal < 1 - 1e-9 or (vertical > 1 - 1e-9 and rect.width < 2.4 * rect.height),
        )
        # A parameter may add a bar, such as the lost energy. Columns must fit with and without it.
        is_vertical = bool(cover_limits((self.caption.key, rect, text_size), is_vertical, is_vertical)[0])
        nodes = self._draw_columns(area, text_size) if is_vertical else self._draw_rows(area, text_size)
        nodes += header.draw_nodes(rect.left, rect.top)
        chart = VisibilityNode(nodes, self.is_visible).set_name("bars")
        if self.is_visible.all():
            return [chart]
        heading = header.draw_nodes(rect.left, rect.top)
        placeholder = draw_placeholder(area, ~self.is_visible, self.caption, self.theme)
        return [chart, VisibilityNode(heading, ~self.is_visible), *placeholder]

    @cached_property
    def _printed_bars(self) -> Sequence[DisplaySeries]:
        """The bars with their values rounded so that they add up to the printed total."""
        if len(self.bars) == 1:
            return self.bars
        first, *others = (bar.values for bar in self.bars)
        number_format = self.bars[0].format
        rounded = first.map(lambda *values: round_addends(np.column_stack(values), number_format), *others)
        return [
            bar._replace(values=rounded.map(partial(np.take, indices=index, axis=1)))
            for index, bar in enumerate(self.bars)
        ]

    @property
    def _value_side_count(self) -> int:
        """2 if a value can be on the negative side of the baseline, and else 1."""
        return 1 + (-self.limits[0] > _MIN_NEGATIVE_FRACTION * (self.limits[1] - self.limits[0]))

    def _measure_heading(self, width: float, text_size: float) -> LayoutBlock:
        max_width = max(width, _MIN_HEADING_WIDTH * text_size)
        return measure_heading(self.heading.caption, self.heading.color, text_size, max_width)

    def _typeset_names(self, text_size: float) -> list[TextBlock]:
        return [typeset_caption(bar.caption, math.inf, text_size) for bar in self.bars]

    def _measure_values(self, text_size: float) -> float:
        return max(measure_digits(bar) for bar in self.bars) * text_size

    def _measure_columns(self, text_size: float) -> tuple[float, float]:
        """Return the least width of vertical bars, and how much of it is outside the outer bars' centers."""
        value_width = self._measure_values(text_size)
        widths = [max(name.width, value_width) for name in self._typeset_names(text_size)]
        pitch = max((sum(pair) / 2 + _GAP * text_size for pair in pairwise(widths)), default=0.0)
        margin = max(widths[0], widths[-1])
        return margin + pitch * (len(widths) - 1), margin

    def _measure_total_label(self, text_size: float) -> float:
        """Return the width of the total's name and value on one line."""
        if not self.total:
            return 0.0
        name = typeset_caption(self.total.caption, math.inf, text_size)
        return name.width + (_WORD_GAP + measure_digits(self.total)) * text_size

    def _measure_gutter(self, text_size: float) -> float:
        """Return the width for the total's label beside vertical bars, or 0 if it is always above them."""
        if not self.total:
            return 0.0
        is_high = self.total.values.frames.min() >= _MIN_TOTAL_FRACTION * self.limits[1]
        # A chart that is first drawn in a replay reserves the gutter, since a parameter may lower its total.
        if decide_once(
            ("is_total_above", self.caption.key, self.heading.color),
            lambda: self._value_side_count == 1 and is_high and not is_replaying(),
        ):
            return 0.0
        name = typeset_caption(self.total.caption, math.inf, text_size)
        return max(name.width, measure_digits(self.total) * text_size) + _VALUE_GAP * text_size

    def _locate_rows(self, width: float, name_width: float, text_size: float) -> tuple[float, float]:
        """Return the offset of the baseline in a chart of horizontal bars, and the length of one SI unit."""
        value_width = self._measure_values(text_size) + _GAP * text_size
        left = name_width + (self._value_side_count - 1) * value_width
        scale = (width - value_width - left) / (self.limits[1] - self.limits[0])
        return left - self.limits[0] * scale, scale

    def _measure_names(self, text_size: float) -> float:
        return max(name.width for name in self._typeset_names(text_size)) + _GAP * text_size

    def _is_total_inline(self, width: float, text_size: float) -> bool:
        """Return whether the total's label above its line is always clear of the heading at `width`."""
        if not self.total:
            return False
        zero_x, scale = self._locate_rows(width, self._measure_names(text_size), text_size)
        label_width = self._measure_total_label(text_size)
        left = min(zero_x + scale * self.total.values.frames.min() - label_width / 2, width - label_width)
        return bool(left > self._measure_heading(width, text_size).width + text_size)

    def _draw_total_label(
        self, locate_corner: Callable[[Array], ArrayLike], text_size: float, is_split: bool = False
    ) -> list[SceneNode]:
        """Return the total's name and value, whose baseline ends at `locate_corner(total)` (x + iy).

        If `is_split`, the value is on a second line.
        """
        if not (total := self.total):
            return []
        name = typeset_caption(total.caption, math.inf, text_size)
        name_left = -name.width if is_split else -self._measure_total_label(text_size)
        nodes = [
            TextNode(name, name_left, CAP_HEIGHT / 2 * text_size + name.first_line_center, total.color),
            NumberNode(total, 0.0, -is_split * (CAP_HEIGHT + 2 * _VALUE_GAP) * text_size, text_size),
        ]
        return [TransformNode(nodes, total.values.map(lambda values: np.asarray(locate_corner(values))))]

    def _draw_columns(self, rect: Rect, text_size: float) -> list[SceneNode]:
        names = self._typeset_names(text_size)
        gap = _VALUE_GAP * text_size
        name_top = rect.bottom + max(name.height for name in names)
        value_height = CAP_HEIGHT * text_size + 2 * gap
        bottom = name_top + gap + (self._value_side_count - 1) * value_height
        scale = (rect.top - _TOTAL_ROW_HEIGHT * text_size - bottom) / (self.limits[1] - self.limits[0])
        zero_y = bottom - self.limits[0] * scale
        min_width, margin = self._measure_columns(text_size)
        gutter = self._measure_gutter(text_size)
        width = rect.width - gutter
        margin += (width - min_width) / len(names)
        xs = np.linspace(rect.left + margin / 2, rect.left + width - margin / 2, len(names))
        thickness = min(_THICKNESS_FRACTION * width / len(names), _MAX_THICKNESS * text_size, margin)
        thickness = max(thickness, self._measure_values(text_size) + gap)  # so that a value fits inside
        nodes: list[SceneNode] = [
            TextNode(name, x - name.width / 2, name_top, self.theme.quiet_text)
            for name, x in zip(names, xs.tolist(), strict=True)
        ]
        baseline = complex(rect.left, zero_y), complex(rect.left + width, zero_y)
        total_line = baseline[0], complex(rect.right, zero_y)
        return [
            *nodes,
            *self._draw_bars(xs + 1j * zero_y, 1j * scale, thickness, [baseline], [total_line], text_size),
            *self._draw_total_label(
                lambda totals: rect.right + 1j * (zero_y + totals * scale + gap), text_size, bool(gutter)
            ),
        ]

    def _draw_rows(self, rect: Rect, text_size: float) -> list[SceneNode]:
        names = self._typeset_names(text_size)
        name_width = self._measure_names(text_size)
        label_height = bool(self.total) * _TOTAL_ROW_HEIGHT * text_size
        pitch = (rect.height - label_height) / len(names)
        # In a tall card, each name is above its bar, which can then be as long as the card is wide.
        is_stacked = pitch >= _MIN_STACKED_PITCH * text_size and name_width > rect.width / 4
        if is_stacked:
            rect = rect._replace(bottom=rect.bottom + label_height)
        elif not self._is_total_inline(rect.width, text_size):
            rect = rect._replace(top=rect.top - label_height)
        pitch = rect.height / len(names)
        pitch = min(pitch, (_MAX_STACKED_PITCH if is_stacked else _MAX_ROW_PITCH) * text_size)
        name_height = is_stacked * (max(name.height for name in names) + _VALUE_GAP * text_size)
        thickness = _THICKNESS_FRACTION * (pitch - name_height)
        zero_offset, scale = self._locate_rows(rect.width, name_width * (not is_stacked), text_size)
        zero_x = rect.left + zero_offset
        center_y = (rect.top + rect.bottom - name_height) / 2
        ys = center_y + pitch * ((len(names) - 1) / 2 - np.arange(len(names)))
        nodes: list[SceneNode] = [
            TextNode(
                name,
                rect.left,
                y + (thickness / 2 + name_height if is_stacked else name.first_line_center),
                self.theme.quiet_text,
            )
            for name, y in zip(names, ys.tolist(), strict=True)
        ]
        spans = (
            [(y + thickness / 2, y - thickness / 2) for y in ys] if is_stacked else [(rect.top, rect.bottom)]
        )
        baselines = [(complex(zero_x, top), complex(zero_x, bottom)) for top, bottom in spans]
        label_width = self._measure_total_label(text_size)
        label_y = (
            spans[-1][1] - (CAP_HEIGHT + 1.5 * _VALUE_GAP) * text_size
            if is_stacked
            else spans[0][0] + 1.5 * _VALUE_GAP * text_size
        )

        def locate_label(totals: Array) -> ArrayLike:
            rights = zero_x + totals * scale + label_width / 2
            return np.asarray(rights.clip(rect.left + label_width, rect.right) + 1j * label_y)

        return [
            *nodes,
            *self._draw_bars(zero_x + 1j * ys, scale, thickness, baselines, baselines, text_size),
            *self._draw_total_label(locate_label, text_size),
        ]

    def _track_value_offsets(
        self, bar: DisplaySeries, scale: complex, thickness: float, text_size: float
    ) -> ArrayTrack:
        """Return the offset of the value's center from the base.

        The value is beyond the bar. If the total's line is there, it is inside the bar or beyond the line.
        """
        is_thick = thickness > (
            self._measure_values(text_size) + 0.04 if scale.imag else (CAP_HEIGHT + _VALUE_GAP) * text_size
        )
        gap = _VALUE_GAP * text_size

        def compute_offsets(values: Array, totals: Array) -> Array:
            extents = text_size * np.array(
                [CAP_HEIGHT if scale.imag else measure_number(bar, value) for value in values.tolist()]
            )
            is_negative = (values < -bar.format.resolution / 2) & (self._value_side_count > 1)
            signs = np.where(is_negative, -1, 1)
            ends, lines = (signs * values * abs(scale)).clip(0), signs * totals * abs(scale)
            is_crossed = (ends < lines + gap / 3) & (lines < ends + extents + 1.6 * gap)
            is_inside = is_crossed & is_thick & (ends > extents + 2 * gap)
            ends = np.select(
                [is_inside, is_crossed], [ends - extents - 2 * gap, np.maximum(ends, lines)], ends
            )
            return np.asarray(signs * (ends + gap + extents / 2) * scale / abs(scale))

        return bar.values.map(compute_offsets, (self.total or bar).values)

    def _draw_bars(
        self,
        bases: NDArray[Any],
        scale: complex,
        thickness: float,
        baselines: Sequence[tuple[complex, complex]],
        total_lines: Sequence[tuple[complex, complex]],
        text_size: float,
    ) -> list[SceneNode]:
        """Return the bars, their values and the total's line.

        `scale` is the vector of one SI unit, and `total_lines` are the segments of a total of 0.
        """
        across = 0.5j * thickness * scale / abs(scale)
        segments = np.vstack([make_segments(*to_xy(baseline)) for baseline in baselines])
        nodes: list[SceneNode] = [make_stroke(segments, self.theme.outline, 1.8)]
        for bar, printed, base in zip(self.bars, self._printed_bars, bases.tolist(), strict=True):
            offsets = self._track_value_offsets(bar, scale, thickness, text_size)
            is_inside = offsets.map(lambda offset, value: np.abs(offset) < np.abs(value * scale), bar.values)
            number = _ValueNode(printed, text_size, is_inside, self.theme.background)
            nodes += [
                make_stroke(make_segments(*to_xy([base - across, base + across])), bar.color, 3),
                BarNode(base, bar.values.map(partial(np.multiply, scale)), across, bar.color),
                TransformNode([number], offsets.map(partial(np.add, base))),
            ]
        if not (total := self.total):
            return nodes
        if self.is_total_final:
            base, end = bases[0], bases[0] + total.values.frames[-1] * scale
            outline = make_polygon(to_xy([base - across, end - across, end + across, base + across]))
            color = self.theme.blend_with_background(self.bars[0].color, _FINAL_OPACITY)
            nodes.insert(0, make_fill(outline, color).set_background())
        dashes = np.vstack([make_dashed_line(*segment) for segment in total_lines])

        # A solid line in the card's color keeps the dashes visible across a bar.
        underlay = np.vstack([make_segments(*to_xy(segment)) for segment in total_lines])
        strokes = [make_stroke(dashes, total.color, _TOTAL_STROKE_WIDTH).set_name("total")]
        if self._value_side_count > 1 and np.abs(total.values.frames).max() > total.format.resolution:
            strokes.insert(
                0, make_stroke(underlay, self.theme.background, _TOTAL_HALO_WIDTH).set_background()
            )
        return [*nodes, TransformNode(strokes, total.values.map(partial(np.multiply, complex(scale))))]
