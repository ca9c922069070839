"""The before-and-after table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.cards import Panel, Size
from mechanim.graphics.core.flow_layout import LayoutBlock, LayoutItem, SwitchItem, TextItem
from mechanim.graphics.scene_graph.geometry import Rect, make_segments
from mechanim.graphics.scene_graph.nodes import SceneNode, VisibilityNode, make_stroke
from mechanim.text.caption import Caption
from mechanim_physics.trajectory.array_types import Mask

_COLUMN_GAP, _ROW_GAP = 1.0, 0.45  # ems
_MAX_EXTRA_ROW_GAP = 1.2  # ems
_STACKED_WIDTH = 11.0  # ems, at which a quantity's name wraps in a single column


class TableEntry(NamedTuple):
    """A quantity with its initial and final values as text."""

    caption: Caption
    color: str
    initial_text: str
    final_text: str
    is_initial_visible: Mask


@dataclass(frozen=True, eq=False)
class BeforeAfterTable(Panel):
    """A table of each quantity's initial value and, once the outcome is visible, its final value."""

    entries: Sequence[TableEntry]
    before: Caption
    after: Caption
    is_final_visible: Mask
    is_visible: Mask
    theme: Theme
    can_stack: bool = False  # whether a single column without the words `before` and `after` will do
    is_stretchable = False

    @property
    def caption(self) -> Caption:
        return self.entries[0].caption

    def list_min_sizes(self, text_size: float) -> list[Size]:
        return [_compute_grid_size(grid, text_size) for grid in self._measure_grids(text_size)]

    def reduce_detail(self) -> Panel:
        return replace(self, can_stack=True)

    def draw_nodes(self, rect: Rect, text_size: float) -> list[SceneNode]:
        grid = next(
            grid
            for grid in self._measure_grids(text_size)
            if _compute_grid_size(grid, text_size).compute_growth(rect) > 1 - 1e-9
        )
        size = _compute_grid_size(grid, text_size)
        widths, heights = _measure_cells(grid)
        # The spare width is shared by the columns of values, which are centered in it.
        extra_width = (rect.width - size.width) / max(len(widths) - 1, 1)
        row_gap = _ROW_GAP * text_size + min(
            (rect.height - size.height) / len(grid), _MAX_EXTRA_ROW_GAP * text_size
        )
        nodes: list[SceneNode] = []
        top = rect.top
        for row, height in zip(grid, heights, strict=True):
            nodes += row[0].draw_nodes(rect.left, top)
            right = rect.left + widths[0]
            for block, width in zip(row[1:], widths[1:], strict=True):
                right += _COLUMN_GAP * text_size + width + extra_width
                nodes += block.draw_nodes(right - (width + extra_width + block.width) / 2, top)
            top -= height + row_gap
        if len(widths) > 1:
            y = rect.top - heights[0] - row_gap / 2
            nodes.append(make_stroke(make_segments((rect.left, y), (rect.right, y)), self.theme.outline, 1.4))
        return [VisibilityNode(nodes, self.is_visible).set_name("before_after")]

    def _measure_grids(self, text_size: float) -> list[list[list[LayoutBlock]]]:
        """Return the cells by row: with a column for each quantity, a row for each, or one column."""
        theme = self.theme

        def make_cell(
            caption: Caption, texts: Sequence[str], indices: np.ndarray, is_centered: bool = True
        ) -> LayoutItem:
            colors = [theme.quiet_text, *[theme.text] * len(texts)]
            entries = [
                TextItem(caption.with_text(text), color, is_centered=is_centered)
                for text, color in zip(("?", *texts), colors, strict=True)
            ]
            return SwitchItem(entries, indices.astype(np.intp))

        rows: list[list[LayoutItem]] = [
            [
                TextItem(caption, theme.quiet_text)
                for caption in (self.before.with_text(""), self.before, self.after)
            ]
        ]
        stacked: list[LayoutItem] = []
        for caption, color, initial, final, is_initial_visible in self.entries:
            name = TextItem(caption.with_bold(), color)
            rows.append(
                [
                    name,
                    make_cell(caption, [initial], is_initial_visible),
                    make_cell(caption, [final], self.is_final_visible),
                ]
            )
            change = f"{initial.partition('\u00a0')[0]} → {final}"
            stages = np.add(is_initial_visible, self.is_final_visible, dtype=np.intp)
            stacked += [name, make_cell(caption, [initial, change], stages, is_centered=False)]
        grid = [[item.measure_block(math.inf, text_size) for item in row] for row in rows]
        single_column = [[item.measure_block(_STACKED_WIDTH * text_size, text_size)] for item in stacked]
        return [[list(column) for column in zip(*grid, strict=True)], grid, *[single_column] * self.can_stack]


def _measure_cells(grid: Sequence[Sequence[LayoutBlock]]) -> tuple[list[float], list[float]]:
    """Return the width of each column and the height of each row."""
    widths = [max(block.width for block in column) for column in zip(*grid, strict=True)]
    return widths, [max(block.height for block in row) for row in grid]


def _compute_grid_size(grid: Sequence[Sequence[LayoutBlock]], text_size: float) -> Size:
    widths, heights = _measure_cells(grid)
    return Size(
        sum(widths) + _COLUMN_GAP * text_size * (len(widths) - 1),
        sum(heights) + _ROW_GAP * text_size * (len(heights) - 1),
    )
