"""Flow layout of the items around the viewport, such as legend entries, into rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mechanim.graphics.core.text import TextNode, typeset_caption
from mechanim.graphics.scene_graph.nodes import SceneNode, TranslationNode, VisibilityNode
from mechanim.text.caption import Caption

SYMBOL_WIDTH = 0.28
_SYMBOL_GAP = 0.18
_ITEM_GAP = 0.5
ROW_GAP = 0.34  # ems


class LayoutBlock(NamedTuple):
    """The measured size of a layout item, with the function that draws the item."""

    width: float
    height: float
    first_line_center: float  # distance from the top to the middle of the first line
    draw_nodes: Callable[[float, float], list[SceneNode]]  # takes the left and top coordinates


class LayoutItem(Protocol):
    """Content that can be measured for a given maximum width and text size."""

    @property
    def caption(self) -> Caption:
        """The caption that an error message names if the item does not fit."""

    def measure_block(self, max_width: float, text_size: float) -> LayoutBlock: ...


@dataclass(frozen=True)
class TextItem:
    """A caption, optionally preceded by a legend symbol."""

    caption: Caption
    color: str
    make_symbol: Callable[[], SceneNode] | None = None  # returns the symbol, centered on the origin
    symbol_width: float = SYMBOL_WIDTH
    is_centered: bool = False

    def measure_block(self, max_width: float, text_size: float) -> LayoutBlock:
        indent = self.symbol_width + _SYMBOL_GAP if self.make_symbol else 0.0
        text = typeset_caption(self.caption, max_width - indent, text_size, self.is_centered)

        def draw_block(left: float, top: float) -> list[SceneNode]:
            center = np.array([left + self.symbol_width / 2, top - text.first_line_center, 0])
            text_node = TextNode(text, left + indent, top, self.color)
            return (
                [text_node, TranslationNode([self.make_symbol()], center)]
                if self.make_symbol
                else [text_node]
            )

        return LayoutBlock(indent + text.width, text.height, text.first_line_center, draw_block)


@dataclass(frozen=True)
class SwitchItem:
    """Text items that share one position, of which each frame shows one."""

    entries: Sequence[TextItem]
    entry_indices: NDArray[np.intp]  # for each frame

    @property
    def caption(self) -> Caption:
        return max((entry.caption for entry in self.entries), key=lambda caption: len(caption.text))

    def measure_block(self, max_width: float, text_size: float) -> LayoutBlock:
        blocks = [entry.measure_block(max_width, text_size) for entry in self.entries]

        def draw_block(left: float, top: float) -> list[SceneNode]:
            fraction = 0.5 if self.entries[0].is_centered else 0.0
            return [
                VisibilityNode(
                    block.draw_nodes(left + fraction * (width - block.width), top),
                    self.entry_indices == index,
                )
                for index, block in enumerate(blocks)
            ]

        width = max(block.width for block in blocks)
        height = max(block.height for block in blocks)
        return (
            blocks[0]
            if len(blocks) == 1
            else LayoutBlock(width, height, blocks[0].first_line_center, draw_block)
        )


def arrange_items(
    items: Sequence[LayoutItem], max_width: float, text_size: float, *, is_stacked: bool
) -> LayoutBlock:
    """Return one left-aligned block of `items`: one per row if `is_stacked`, else as many per row as fit."""
    return arrange_item_groups([items], max_width, text_size, is_stacked=is_stacked)


def arrange_item_groups(
    groups: Sequence[Sequence[LayoutItem]], max_width: float, text_size: float, *, is_stacked: bool
) -> LayoutBlock:
    """Return one block as `arrange_items` does, in which each of `groups` starts a new row."""
    rows: list[list[LayoutBlock]] = []
    for items in groups:
        for index, block in enumerate(item.measure_block(max_width, text_size) for item in items):
            if index and not is_stacked and _compute_row_width([*rows[-1], block]) <= max_width:
                rows[-1].append(block)
            else:
                rows.append([block])
    placements = []
    y_offset = 0.0
    gap = ROW_GAP * text_size
    for row in rows:
        x = 0.0
        line_center = max(block.first_line_center for block in row)
        for block in row:
            placements.append((block, x, y_offset + line_center - block.first_line_center))
            x += block.width + _ITEM_GAP
        y_offset = max(offset + block.height for block, _, offset in placements) + gap

    def draw_block(left: float, top: float) -> list[SceneNode]:
        return [node for block, x, offset in placements for node in block.draw_nodes(left + x, top - offset)]

    first_line_center = max(block.first_line_center for block in rows[0]) if rows else 0.0
    return LayoutBlock(
        max(map(_compute_row_width, rows), default=0.0),
        max(y_offset - gap, 0.0),
        first_line_center,
        draw_block,
    )


def _compute_row_width(row: list[LayoutBlock]) -> float:
    return sum(block.width + _ITEM_GAP for block in row) - _ITEM_GAP


@dataclass(frozen=True)
class ConditionalItem:
    """An item that always occupies its space, but is drawn only where `is_visible` is true."""

    item: LayoutItem
    is_visible: NDArray[np.bool_]

    @property
    def caption(self) -> Caption:
        return self.item.caption

    def measure_block(self, max_width: float, text_size: float) -> LayoutBlock:
        block = self.item.measure_block(max_width, text_size)
        return (
            block
            if self.is_visible.all()
            else block._replace(
                draw_nodes=lambda left, top: [VisibilityNode(block.draw_nodes(left, top), self.is_visible)]
            )
        )


def make_switch_item(entries: list[TextItem], entry_indices: np.ndarray) -> LayoutItem | None:
    """Return a SwitchItem of the `entries` that `entry_indices` selects, or None if those are empty."""
    used_entries = list(dict.fromkeys(entries[index] for index in np.unique(entry_indices)))
    if not any(entry.caption.runs for entry in used_entries):
        return None
    return SwitchItem(
        used_entries,
        np.array([used_entries.index(entry) if entry in used_entries else 0 for entry in entries])[
            entry_indices
        ],
    )


def conceal_results(entry: TextItem, is_answered: NDArray[np.bool_]) -> LayoutItem | None:
    """Return an item that shows the results in `entry` as question marks until `is_answered` is true."""
    return make_switch_item(
        [replace(entry, caption=entry.caption.masked_caption), entry], is_answered.astype(np.intp)
    )
