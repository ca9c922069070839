"""Cards: the rounded rectangles of the layout grid, each of which one panel fills."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, batched
from typing import NamedTuple

from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.flow_layout import ROW_GAP, LayoutBlock, LayoutItem, TextItem, arrange_items
from mechanim.graphics.scene_graph.geometry import Rect, make_rounded_polygon
from mechanim.graphics.scene_graph.nodes import GroupNode, SceneNode, make_fill
from mechanim.text.caption import Caption
from mechanim_physics.trajectory.array_types import Array

CARD_PADDING = 0.24  # scene units, between a card's edge and its panel
_CORNER_RADIUS = 0.2
_STRIP_PADDING = 0.24, 0.12  # horizontal and vertical
_STRIP_HEADING_GAP, _MAX_STACKED_STRIP_WIDTH = 1.0, 13.0  # ems
_LIST_COLUMN_GAP = 1.3  # ems
_MAX_LIST_COLUMN_COUNT = 3
_WRAP_WIDTHS = (14.0, 9.0)  # ems


class Size(NamedTuple):
    width: float
    height: float

    def compute_growth(self, rect: Rect) -> float:
        """Return the largest factor by which this size can be multiplied and still fit in `rect`."""
        return min(rect.width / self.width, rect.height / self.height)


class Panel:
    """The contents of one card. Lengths are in scene units, and exclude the card's padding."""

    is_stretchable = True  # whether it uses more than its minimum size, as a diagram does
    full_growth = 1.6  # the factor beyond its minimum size at which it is no longer easier to read

    @property
    def caption(self) -> Caption:
        """The caption that an error message names if the panel does not fit."""
        raise NotImplementedError

    def list_min_sizes(self, text_size: float) -> Sequence[Size]:
        """Return the smallest legible size of each arrangement of the contents."""
        raise NotImplementedError

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        """Return nodes that fill `rect`, which holds at least one of the minimum sizes."""
        raise NotImplementedError

    def reduce_detail(self) -> Panel:
        """Return a panel that shows less in less space, or this one if nothing can be omitted."""
        return self

    def relax_min_sizes(self) -> Panel:
        """Return a panel that accepts less than a legible size, for a clip that has no other layout."""
        return self

    def match_siblings(self, cards: Sequence[tuple[Panel, Rect]], text_size: float) -> Panel:
        """Return this panel at a scale that it shares with others of `cards`, which include itself."""
        return self


class CardNode(GroupNode):
    """A card's background, followed by the nodes of its panel."""

    def __init__(self, rect: Rect, contents: Iterable[SceneNode], theme: Theme) -> None:
        background = make_fill(make_card_outline(rect), theme.card_theme.background)
        super().__init__([background.set_background(), *contents])
        self.rect = rect


def make_card_outline(rect: Rect) -> Array:
    return make_rounded_polygon(rect.with_margin(-_CORNER_RADIUS).corners, _CORNER_RADIUS)


def measure_heading(
    caption: Caption, color: str, text_size: float, max_width: float = math.inf
) -> LayoutBlock:
    """Return the block of a card's heading."""
    return TextItem(caption.with_bold(), color).measure_block(max_width, text_size)


@dataclass(frozen=True, eq=False)
class ListPanel(Panel):
    """Lines of text in one or more columns, under an optional heading."""

    items: Sequence[LayoutItem]
    heading: TextItem | None = None
    strip_theme: Theme | None = None  # if given, the list keeps its heading and a card when it is inline
    can_wrap: bool = False
    is_always_inline: bool = False  # for a list that is too short to fill a card of the grid
    is_stretchable = False

    @property
    def caption(self) -> Caption:
        return max((item.caption for item in self.items), key=lambda caption: len(caption.text))

    @property
    def inline_items(self) -> Sequence[LayoutItem]:
        """The items that stand in rows above the figure, if the list has no card in the grid."""
        if self.strip_theme and self.heading:
            return [_Strip(self, self.heading, self.strip_theme)]
        return self.items

    def list_min_sizes(self, text_size: float) -> Sequence[Size]:
        return [Size(block.width, block.height) for block in self._measure_formats(text_size)]

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        # At other values of a figure's parameters, no format may fit. The one that overflows least is used.
        block = max(
            self._measure_formats(text_size),
            key=lambda block: min(Size(block.width, block.height).compute_growth(rect), 1 - 1e-9),
        )
        return block.draw_nodes(rect.left, rect.top)

    def reduce_detail(self) -> Panel:
        return self if self.can_wrap or self.is_always_inline else replace(self, can_wrap=True)

    def _measure_formats(self, text_size: float) -> list[LayoutBlock]:
        column_counts = range(1, min(len(self.items), _MAX_LIST_COLUMN_COUNT) + 1)
        return [
            *(self._measure_columns(count, math.inf, text_size) for count in column_counts),
            *(
                self._measure_columns(1, width * text_size, text_size)
                for width in _WRAP_WIDTHS
                if self.can_wrap
            ),
        ]

    def _measure_columns(self, column_count: int, max_width: float, text_size: float) -> LayoutBlock:
        columns = [
            arrange_items(items, max_width, text_size, is_stacked=True)
            for items in batched(self.items, math.ceil(len(self.items) / column_count), strict=False)
        ]
        heading = self.heading and measure_heading(self.heading.caption, self.heading.color, text_size)
        top_offset = heading.height + ROW_GAP * text_size if heading else 0.0
        gap = _LIST_COLUMN_GAP * text_size
        *offsets, end = accumulate((column.width + gap for column in columns), initial=0.0)

        def draw_block(left: float, top: float) -> list[SceneNode]:
            nodes = heading.draw_nodes(left, top) if heading else []
            for column, offset in zip(columns, offsets, strict=True):
                nodes += column.draw_nodes(left + offset, top - top_offset)
            return nodes

        return LayoutBlock(
            max(end - gap, heading.width if heading else 0.0),
            top_offset + max(column.height for column in columns),
            (heading or columns[0]).first_line_center,
            draw_block,
        )


class _Strip(NamedTuple):
    """A list on a card that is only as large as its rows. The heading is at their left if there is space."""

    panel: ListPanel
    heading: TextItem
    theme: Theme

    @property
    def caption(self) -> Caption:
        return self.panel.caption

    def measure_block(self, max_width: float, text_size: float) -> LayoutBlock:
        x_padding, y_padding = _STRIP_PADDING
        max_width -= 2 * x_padding
        heading_item = replace(self.heading, color=self.theme.quiet_text)
        heading = heading_item.measure_block(max_width, text_size)
        indent = heading.width + _STRIP_HEADING_GAP * text_size
        text = arrange_items(self.panel.items, math.inf, text_size, is_stacked=False)
        if indent + text.width > max_width:
            is_narrow = max_width < _MAX_STACKED_STRIP_WIDTH * text_size
            indent *= not is_narrow
            items = [*[heading_item] * is_narrow, *self.panel.items]
            text = arrange_items(items, max_width - indent, text_size, is_stacked=is_narrow)
        width, height = indent + text.width + 2 * x_padding, text.height + 2 * y_padding

        def draw_block(left: float, top: float) -> list[SceneNode]:
            heading_top = top - y_padding - text.first_line_center + heading.first_line_center
            nodes = heading.draw_nodes(left + x_padding, heading_top) if indent else []
            nodes += text.draw_nodes(left + x_padding + indent, top - y_padding)
            return [CardNode(Rect(left, top - height, left + width, top), nodes, self.theme)]

        return LayoutBlock(width, height, text.first_line_center + y_padding, draw_block)
