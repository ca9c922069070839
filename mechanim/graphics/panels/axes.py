"""Plot axes, whose round ticks suit the size at which they are drawn."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mechanim.analysis.tracks import ArrayTrack
from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.cards import Size, measure_heading
from mechanim.graphics.core.flow_layout import LayoutBlock
from mechanim.graphics.core.text import TextBlock, TextNode, typeset_caption
from mechanim.graphics.scene_graph.geometry import Rect, make_segments
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, VisibilityNode, make_stroke
from mechanim.text.caption import Caption
from mechanim.text.numbers import FixedFormat, NumberStyle, round_up
from mechanim_physics.trajectory.array_types import Array, Mask

# Lengths in ems.
_GAP, _MIN_X_LABEL_GAP, _MIN_Y_TICK_SPACING = 0.35, 1.0, 1.6
_MIN_WIDTH, _MIN_PLOT_HEIGHT = 10.5, 3.6
_LINE_HEIGHT = 1.04
_TICK_LENGTH = 0.18
_MAX_INTERVAL_COUNT = 6
# Tried if no step of 1, 2 or 5 gives ticks that enclose the data.
_EXTRA_STEP_FACTORS = (2.5, 3, 4, 6, 8, 15, 25, 30, 40, 60, 80)
_MAX_RANGE_GROWTH = 1.36  # the factor by which an axis may be longer than its data, so as to end at a tick


class PlotAxis(NamedTuple):
    """One axis of a plot. The range and the ticks are in SI units."""

    heading: Caption  # with the unit
    color: str
    low: float
    high: float
    number_format: FixedFormat
    can_extend: bool  # whether the range may grow to end at ticks
    ticks: tuple[float, ...] = ()  # empty until `fit_ticks` has chosen them

    @classmethod
    def from_rounded_range(
        cls, label: Caption, color: str, low: float, high: float, number_format: FixedFormat
    ) -> Self:
        """Return an axis that encloses `low` to `high`, and ends at ticks unless that wastes much of it."""
        return cls(append_unit(label, number_format), color, low, high, number_format, True)

    @classmethod
    def from_exact_range(
        cls, label: Caption, color: str, low: float, high: float, number_format: FixedFormat
    ) -> Self:
        return cls(append_unit(label, number_format), color, low, high, number_format, False)

    def generate_tick_choices(self) -> Iterator[PlotAxis]:
        """Yield this axis with ever fewer round ticks, down to two."""
        unit_scale, span = self.number_format.unit_scale, self.high - self.low
        step = round_up(span / unit_scale / _MAX_INTERVAL_COUNT) * unit_scale
        choice = self
        while len((candidate := self._with_step(step)).ticks) >= 2:
            yield (choice := candidate)
            step = round_up(1.1 * step / unit_scale) * unit_scale
        low, high = choice.ticks[0], choice.ticks[-1]
        if low < 0 < high:
            yield choice._replace(ticks=(low, 0.0, high))
            low, high = (0.0, high) if high >= -low else (low, 0.0)
        yield choice._replace(ticks=(low, high))

    def _with_step(self, step: float) -> PlotAxis:
        """Return this axis with ticks at the multiples of `step`, extended to end at two if it can be."""
        low, high = math.floor(self.low / step + 1e-6) * step, math.ceil(self.high / step - 1e-6) * step
        if not self.can_extend or high - low > _MAX_RANGE_GROWTH * (self.high - self.low):
            low, high = self.low, self.high
        counts = range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
        return self._replace(low=low, high=high, ticks=tuple(count * step for count in counts))

    @property
    def _ends_at_ticks(self) -> bool:
        return (self.low, self.high) == (*self.ticks[:1], *self.ticks[-1:])

    def fit_ticks(self, length: float, compute_min_spacing: Callable[[PlotAxis], float]) -> PlotAxis:
        """Return this axis with the most ticks that are far enough apart at `length`, in scene units."""

        def is_legible(choice: PlotAxis) -> bool:
            spacing = min(second - first for first, second in pairwise(choice.ticks))
            return spacing * length / (choice.high - choice.low) >= compute_min_spacing(choice)

        for choice in self.generate_tick_choices():
            if is_legible(choice):
                break
        if choice._ends_at_ticks or not self.can_extend or len(choice.ticks) > 3:
            return choice
        unit_scale = self.number_format.unit_scale
        decade = 10.0 ** (math.floor(math.log10((self.high - self.low) / unit_scale)) - 1) * unit_scale
        extras = (self._with_step(factor * decade) for factor in _EXTRA_STEP_FACTORS)
        return next((extra for extra in extras if extra._ends_at_ticks and is_legible(extra)), choice)

    def typeset_ticks(self, text_size: float) -> list[TextBlock]:
        style = NumberStyle(decimal_mark=self.number_format.decimal_mark)
        values = (tick / self.number_format.unit_scale for tick in self.ticks)
        texts = (style.format_unconverted_value(value, "", ".12g") for value in values)
        return [typeset_caption(self.heading.with_text(text), math.inf, text_size) for text in texts]

    def measure_ticks(self, text_size: float) -> float:
        """Return the width of the widest tick label."""
        return max(label.width for label in self.typeset_ticks(text_size))


class PlotArea(NamedTuple):
    """The screen rectangle inside a pair of axes, and the transform into it."""

    x: PlotAxis
    y: PlotAxis
    rect: Rect

    def to_screen(self, xs: ArrayLike, ys: ArrayLike) -> Array:
        screen_xs = np.interp(np.asarray(xs), (self.x.low, self.x.high), (self.rect.left, self.rect.right))
        screen_ys = np.interp(np.asarray(ys), (self.y.low, self.y.high), (self.rect.bottom, self.rect.top))
        return np.column_stack(np.broadcast_arrays(screen_xs, screen_ys))

    def track_point(self, xs: ArrayTrack, ys: ArrayTrack) -> ArrayTrack:
        """Return the screen position (x + iy) of a moving point of the plot."""
        return xs.map(lambda x, y: self.to_screen(x, y) @ (1, 1j), ys)

    @property
    def baseline_y(self) -> float:
        """The screen y coordinate of the x axis, which is at the bottom if the range excludes 0."""
        return float(self.to_screen(0, 0)[0, 1]) if self.y.high >= 0 else self.rect.bottom


class PlotNode(GroupNode):
    """The axes and the curves of `plot`."""

    name = "graph"

    def __init__(self, children: Iterable[SceneNode], plot: PlotArea) -> None:
        super().__init__(children)
        self.plot = plot


@dataclass(frozen=True)
class PlotAxes:
    """A pair of axes, under the heading of the y axis and any readouts."""

    x: PlotAxis
    y: PlotAxis
    theme: Theme
    hidden_x_frames: Mask  # in which the x tick labels would reveal an answer
    hidden_y_frames: Mask
    has_x_numbers: bool = True
    readouts: LayoutBlock | None = None
    is_wide: bool = False  # whether the x heading is at the end of its axis, and not under the tick labels

    def compute_min_size(self, text_size: float) -> Size:
        """Return the smallest legible size, with all text."""
        header = self._measure_header(_MIN_WIDTH * text_size, text_size)
        x_heading = typeset_caption(self.x.heading, math.inf, text_size)
        return Size(
            max(_MIN_WIDTH * text_size + self._measure_x_margin(text_size), header.width, x_heading.width),
            header.height + _MIN_PLOT_HEIGHT * text_size + self._measure_footer(text_size),
        )

    def compute_indent(self, rect: Rect, text_size: float) -> float:
        """Return the width that the y tick labels take from `rect`."""
        return self._fit_y_axis(rect, text_size)[0].measure_ticks(text_size) + _GAP * text_size

    def draw_nodes(
        self,
        rect: Rect,
        text_size: float,
        draw_curves: Callable[[PlotArea], list[SceneNode]],
        indent: float = 0.0,
    ) -> list[SceneNode]:
        """Return the plot, which fills `rect` with its text. `indent` aligns it with other plots."""
        gap = _GAP * text_size
        y_axis, area = self._fit_y_axis(rect, text_size)
        left = rect.left + (indent or self.compute_indent(rect, text_size))
        right = rect.right - self._measure_x_margin(text_size)
        x_axis = self.x.fit_ticks(
            right - left - text_size,
            lambda axis: axis.measure_ticks(text_size) + _MIN_X_LABEL_GAP * text_size,
        )
        x_labels = x_axis.typeset_ticks(text_size)
        area = area._replace(left=left, right=right - x_labels[-1].width / 2)
        plot = PlotArea(x_axis, y_axis, area)
        xs, ys = plot.to_screen(x_axis.ticks, 0)[:, 0], plot.to_screen(0, y_axis.ticks)[:, 1]
        color = self.theme.quiet_text
        nodes = self._measure_header(rect.width, text_size).draw_nodes(rect.left, rect.top)
        for label, y in zip(y_axis.typeset_ticks(text_size), ys, strict=True):
            node = TextNode(label, left - gap - label.width, y + label.first_line_center, color)
            nodes.append(VisibilityNode([node], ~self.hidden_y_frames))
        if self.has_x_numbers:
            heading = typeset_caption(self.x.heading, math.inf, text_size)
            labels_top = area.bottom - _LINE_HEIGHT / 2 * text_size
            heading_left, heading_top = (
                (area.right + 2 * gap, plot.baseline_y + heading.first_line_center)
                if self.is_wide
                else (rect.right - heading.width, rect.bottom + heading.height)
            )
            nodes.append(TextNode(heading, heading_left, heading_top, self.x.color))
            for label, x in zip(x_labels, xs, strict=True):
                label_left = max(x - label.width / 2, rect.left)
                node = TextNode(label, label_left, labels_top, color)
                nodes.append(VisibilityNode([node], ~self.hidden_x_frames))
        lines = self._draw_lines(plot, xs, ys, _TICK_LENGTH * text_size)
        return [PlotNode([*nodes, *lines, *draw_curves(plot)], plot)]

    def _fit_y_axis(self, rect: Rect, text_size: float) -> tuple[PlotAxis, Rect]:
        """Return the y axis with its ticks, and `rect` without the text above and below the plot."""
        area = rect._replace(
            bottom=rect.bottom + self._measure_footer(text_size),
            top=rect.top - self._measure_header(rect.width, text_size).height,
        )
        return self.y.fit_ticks(area.height, lambda _: _MIN_Y_TICK_SPACING * text_size), area

    def _measure_header(self, width: float, text_size: float) -> LayoutBlock:
        """Return the heading and the readouts, in one row if `width` allows, with the gap to the plot."""
        heading = measure_heading(self.y.heading, self.y.color, text_size, width)
        margin = (_LINE_HEIGHT / 2 + _GAP / 2) * text_size
        if not (readouts := self.readouts) or not readouts.width:
            return heading._replace(height=heading.height + margin)
        is_inline = heading.width + text_size + readouts.width <= width
        offset = 0.0 if is_inline else heading.height + _GAP / 2 * text_size

        def draw_block(left: float, top: float) -> list[SceneNode]:
            readouts_left = left + (width - readouts.width) * is_inline
            return [*heading.draw_nodes(left, top), *readouts.draw_nodes(readouts_left, top - offset)]

        height = max(heading.height, offset + readouts.height) + margin
        return LayoutBlock(max(heading.width, readouts.width), height, heading.first_line_center, draw_block)

    def _measure_x_margin(self, text_size: float) -> float:
        """Return the width that the x heading takes to the right of the plot."""
        heading = typeset_caption(self.x.heading, math.inf, text_size)
        return self.is_wide * (heading.width + 2 * _GAP * text_size)

    def _measure_footer(self, text_size: float) -> float:
        heading = typeset_caption(self.x.heading, math.inf, text_size)
        ticks_height = (not self.is_wide) * (_LINE_HEIGHT + _GAP / 2) * text_size
        return _LINE_HEIGHT / 2 * text_size + self.has_x_numbers * (ticks_height + heading.height)

    def _draw_lines(self, plot: PlotArea, xs: Array, ys: Array, tick_length: float) -> list[SceneNode]:
        left, bottom, right, top = plot.rect
        grid = make_segments([(left, y) for y in (bottom, *ys)], [(right, y) for y in (bottom, *ys)])
        axes = make_segments(
            [(left, bottom), (left, plot.baseline_y), *((x, bottom) for x in xs)],
            [(left, top), (right, plot.baseline_y), *((x, bottom - tick_length) for x in xs)],
        )
        return [
            make_stroke(grid, self.theme.grid, 1.8).set_background(),
            make_stroke(axes, self.theme.outline, 2.2),
        ]


def append_unit(label: Caption, number_format: FixedFormat) -> Caption:
    return label.with_suffix(f" ({number_format.unit})") if number_format.unit else label
