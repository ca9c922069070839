"""Numeric displays: readouts and sum lines."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial

import numpy as np

from mechanim.analysis.diagrams.printed_sums import ColoredLine
from mechanim.analysis.series import DisplaySeries
from mechanim.analysis.tracks import Instant, Track
from mechanim.graphics.core.flow_layout import (
    LayoutBlock,
)
from mechanim.graphics.core.glyphs import CAP_HEIGHT, get_text_outline
from mechanim.graphics.core.text import TextNode, typeset_caption
from mechanim.graphics.scene_graph.nodes import DynamicPathNode, GroupNode, SceneNode
from mechanim.graphics.scene_graph.shapes import NO_POINTS, make_fill_style
from mechanim.text.caption import Caption
from mechanim.text.fonts import MATH_FONT
from mechanim_physics.trajectory.array_types import Array

_SPACE_WIDTH = 0.42  # ems
_OPERATOR_PADDING = 0.17  # ems, of both sides together


class NumberNode(DynamicPathNode):
    """A number that changes with time, which ends at `x` or is centered on it."""

    def __init__(
        self, series: DisplaySeries, x: float, baseline: float, size: float, is_centered: bool = False
    ) -> None:
        super().__init__(make_fill_style(series.color), self._compute_glyphs)
        self._series = series
        self._corner = np.array([x, baseline, 0])
        self._is_centered = is_centered
        self._size = size
        self.name = f"{series.caption.key.removeprefix('labels.')}.value"

    def get_text(self, instant: Instant) -> str:
        if self._series.is_hidden is not None and self._series.is_hidden[instant.frame]:
            return "?"
        return self._series.format.format_digits(self._series.values.get_value(instant))

    def _compute_glyphs(self, instant: Instant) -> Array:
        text = self.get_text(instant)
        font = _select_number_font(self._series.caption)
        glyphs = [
            _get_indented_glyph(text[index], _measure_width(text[index:], font), font)
            for index in range(len(text))
        ]
        shift = self._is_centered * _measure_width(text, font) / 2
        return np.asarray((np.vstack(glyphs) + np.array([shift, 0, 0])) * self._size + self._corner)


@dataclass(frozen=True)
class ReadoutItem:
    """A label, a time-varying number and its unit."""

    series: DisplaySeries
    is_compact: bool = False

    @property
    def caption(self) -> Caption:
        return self.series.caption

    def measure_block(self, max_width: float, text_size: float) -> LayoutBlock:
        number_format = self.series.format
        font = _select_number_font(self.caption)
        label, unit = (
            typeset_caption(caption, max_width, text_size)
            for caption in (self.caption, self.caption._replace(font=font).with_text(number_format.unit))
        )
        digits_width = measure_digits(self.series) * text_size
        space = _SPACE_WIDTH * text_size * (0.6 if self.is_compact else 1)
        value_width = digits_width + space + unit.width
        is_wrapped = label.width + space + value_width > max_width
        indent, y_offset = (0.0, label.height + space / 2) if is_wrapped else (label.width + space, 0.0)
        line_center = max(label.first_line_center, unit.first_line_center)

        def draw_block(left: float, top: float) -> list[SceneNode]:
            right = left + indent + digits_width
            line_y = top - y_offset - line_center
            return [
                TextNode(label, left, top - line_center + label.first_line_center, self.series.color),
                NumberNode(self.series, right, line_y - CAP_HEIGHT / 2 * text_size, text_size),
                TextNode(unit, right + space, line_y + unit.first_line_center, self.series.color),
            ]

        height = line_center + max(
            label.height - label.first_line_center, y_offset + unit.height - unit.first_line_center
        )
        return LayoutBlock(max(label.width, indent + value_width), height, line_center, draw_block)


@dataclass(frozen=True)
class SumLine:
    """A time-varying line of numbers and operators in several colors, whose relation sign stays in place."""

    lines: Track[list[ColoredLine]]

    @cached_property
    def side_widths(self) -> tuple[float, float]:
        """The largest widths in ems to the left of the relation sign, and from that sign on."""
        lines = set(self.lines.frames)
        left, right = (
            max(_measure_width(_join_line(line[side]), MATH_FONT) for line in lines)
            for side in (slice(-1), slice(-1, None))
        )
        return left + _OPERATOR_PADDING / 2, right - _OPERATOR_PADDING / 2

    def compute_glyph_points(self, color: str, origin: Array, text_size: float, instant: Instant) -> Array:
        """Return the outlines that have `color`, with the relation sign's baseline starting at `origin`."""
        line = self.lines.get_value(instant)
        x = -_measure_width(_join_line(line[:-1]), MATH_FONT) - _OPERATOR_PADDING / 2
        glyphs = [NO_POINTS]
        for text, text_color in line:
            for character in text:
                outline, width = _get_glyph_cell(character, MATH_FONT)
                glyphs += [outline + np.array([x, 0, 0])] if text_color == color else []
                x += width
        return np.asarray(np.vstack(glyphs) * text_size + origin)


def measure_digits(series: DisplaySeries) -> float:
    """Return the width in ems of the widest number of `series`."""
    values = series.values.frames
    return max(measure_number(series, value) for value in (values.min(), values.max()))


def measure_number(series: DisplaySeries, value: float) -> float:
    """Return the width in ems of `value` in the format of `series`."""
    return _measure_width(series.format.format_digits(value), _select_number_font(series.caption))


def _select_number_font(label: Caption) -> str:
    """Return the math font for the value in an equation such as "$v$ =", and else the font of `label`."""
    return MATH_FONT if label.text.endswith("$ =") else label.font


@cache
def _get_glyph_cell(character: str, font: str) -> tuple[Array, float]:
    """Return the outline of `character` centered in its cell, and the cell width, equal for all digits."""
    if character.isspace():
        return NO_POINTS, 0.2
    same_width_characters = "0123456789" if character.isdigit() else character
    width = max(
        float(np.ptp(get_text_outline(other, font, is_tabular=True)[:, 0])) for other in same_width_characters
    ) + (0.08 if character.isalnum() else _OPERATOR_PADDING)
    outline = get_text_outline(character, font, is_tabular=True)
    return outline + np.array([(width - outline[:, 0].min() - outline[:, 0].max()) / 2, 0, 0]), width


@lru_cache(maxsize=1024)
def _get_indented_glyph(character: str, indent: float, font: str) -> Array:
    return _get_glyph_cell(character, font)[0] - (indent, 0, 0)


@lru_cache(maxsize=1024)
def _measure_width(digits: str, font: str) -> float:
    return sum(_get_glyph_cell(character, font)[1] for character in digits)


def _join_line(line: ColoredLine) -> str:
    return "".join(text for text, _ in line)


class SumLineNode(GroupNode):
    """The node of a SumLine, with one path for each color."""

    def __init__(self, line: SumLine, origin: Array, text_size: float) -> None:
        colors = dict.fromkeys(color for pieces in line.lines.frames for _, color in pieces)
        super().__init__(
            DynamicPathNode(
                make_fill_style(color), partial(line.compute_glyph_points, color, origin, text_size)
            )
            for color in colors
        )
        self._lines = line.lines

    def get_text(self, instant: Instant) -> str:
        return _join_line(self._lines.get_value(instant))
