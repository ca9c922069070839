"""The arrangement of cards in a region of the frame, in columns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple, Self

from mechanim.graphics.core.cards import CARD_PADDING, Panel, Size
from mechanim.graphics.scene_graph.geometry import Rect

CARD_GAP = 0.2  # scene units
_MAX_COLUMN_COUNT = 4
_MAX_FREELY_SPLIT_COUNT = 5  # more cards are only split into columns of equal length


@dataclass(frozen=True, eq=False)
class CardSpec:
    """A panel with the minimum sizes of its card."""

    panel: Panel
    min_sizes: tuple[Size, ...]

    @classmethod
    def from_panel(cls, panel: Panel, text_size: float) -> Self:
        sizes = panel.list_min_sizes(text_size)
        return cls(panel, tuple(Size(*(length + 2 * CARD_PADDING for length in size)) for size in sizes))

    def find_min_height(self, width: float) -> float:
        return min((size.height for size in self.min_sizes if size.width <= width + 1e-9), default=math.inf)


class Card(NamedTuple):
    spec: CardSpec
    rect: Rect

    @property
    def growth(self) -> float:
        return max(size.compute_growth(self.rect) for size in self.spec.min_sizes)

    @property
    def size_deficit(self) -> float:
        """The logarithm of the factor by which a diagram is smaller than is useful."""
        return max(math.log(self.spec.panel.full_growth / self.growth), 0.0) * self.spec.panel.is_stretchable

    @property
    def empty_area(self) -> float:
        """An estimate of the area that the panel cannot use, in scene units squared."""
        size = max(self.spec.min_sizes, key=lambda size: size.compute_growth(self.rect))
        max_growth = 1.45 * self.growth if self.spec.panel.is_stretchable else 1.1
        used_area = min(self.rect.width, max_growth * size.width) * min(
            self.rect.height, max_growth * size.height
        )
        return self.rect.width * self.rect.height - used_area


def generate_arrangements(specs: Sequence[CardSpec], region: Rect) -> Iterator[list[Card]]:
    """Yield each arrangement of `specs`, in order and column by column, that fits in `region`."""
    count = len(specs)
    for column_count in range(1, min(count, _MAX_COLUMN_COUNT) + 1):
        splits = (
            combinations(range(1, count), column_count - 1)
            if count <= _MAX_FREELY_SPLIT_COUNT
            else [tuple(math.ceil(count * index / column_count) for index in range(1, column_count))]
        )
        for split in splits:
            columns = [specs[start:end] for start, end in pairwise([0, *split, count])]
            if cards := _arrange_columns(columns, region):
                yield cards


def split_into_pages(specs: Sequence[CardSpec], region: Rect) -> list[list[CardSpec]] | None:
    """Return the fewest consecutive groups of `specs` that fit in `region`, or None if a card cannot."""
    pages: list[list[CardSpec]] = []
    for spec in specs:
        if pages and any(generate_arrangements([*pages[-1], spec], region)):
            pages[-1].append(spec)
        elif any(generate_arrangements([spec], region)):
            pages.append([spec])
        else:
            return None
    return pages


def _arrange_columns(columns: Sequence[Sequence[CardSpec]], region: Rect) -> list[Card] | None:
    min_widths = [_find_min_width(column, region.height) for column in columns]
    is_stretchable = [any(spec.panel.is_stretchable for spec in column) for column in columns]
    widths = _distribute_length(region.width, min_widths, is_stretchable)
    if widths is None:
        return None
    cards = []
    left = region.left
    for column, width in zip(columns, widths, strict=True):
        min_heights = [spec.find_min_height(width) for spec in column]
        # Text alone keeps its own height, since no neighbor needs its edges to line up.
        height = region.height if any(is_stretchable) else _sum_with_gaps(min_heights)
        heights = _distribute_length(height, min_heights, [spec.panel.is_stretchable for spec in column])
        assert heights is not None
        top = region.top
        for spec, card_height in zip(column, heights, strict=True):
            cards.append(Card(spec, Rect(left, top - card_height, left + width, top)))
            top -= card_height + CARD_GAP
        left += width + CARD_GAP
    return cards


def _find_min_width(column: Sequence[CardSpec], height: float) -> float:
    """Return the smallest width at which the cards of `column` fit in `height`, or infinity."""
    widths = sorted({size.width for spec in column for size in spec.min_sizes})
    return next(
        (
            width
            for width in widths
            if _sum_with_gaps([spec.find_min_height(width) for spec in column]) <= height
        ),
        math.inf,
    )


def _sum_with_gaps(lengths: Sequence[float]) -> float:
    return sum(lengths) + CARD_GAP * (len(lengths) - 1)


def _distribute_length(
    total: float, min_lengths: Sequence[float], is_stretchable: Sequence[bool]
) -> list[float] | None:
    """Return lengths that fill `total` with gaps between them, or None if `min_lengths` exceed it.

    The stretchable lengths grow, the shortest first, so that they become equal where they can.
    """
    spare = total - _sum_with_gaps(min_lengths)
    if spare < -1e-9:
        return None
    can_grow = is_stretchable if any(is_stretchable) else [True] * len(min_lengths)
    growing = sorted(length for length, flag in zip(min_lengths, can_grow, strict=True) if flag)
    level = min((spare + length) / count for count, length in enumerate(accumulate(growing), 1))
    return [
        max(length, level) if flag else length for length, flag in zip(min_lengths, can_grow, strict=True)
    ]
