"""Selection of a layout on the grid: a title row, the figure, and cards beside or below it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import is_not
from typing import NamedTuple

import numpy as np

from mechanim.graphics.core.cards import ListPanel, Panel
from mechanim.graphics.core.flow_layout import LayoutItem, arrange_items
from mechanim.graphics.core.viewport import Extent
from mechanim.graphics.layout.card_selection import EMPTY_AREA_COST, PAGE_COST, CardPages, CardSelector, Page
from mechanim.graphics.layout.figure_area import FigureContents, FigureFit, PositionedBlock
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import SceneNode, VisibilityNode
from mechanim_physics import InputError

SIDE_MARGIN, VERTICAL_MARGIN = 0.4, 0.32  # scene units
_GUTTER = 0.25  # between the title, the figure and the cards
_TITLE_SCALES = (1.25, 1.1)  # relative to the text size
_GRID_DIVISIONS = 24  # of the width and of the height under the title
_CARD_DIVISIONS = range(3, 19)  # how many of those the cards may take
_FIGURE_SIZE_COST = 1.9  # multiplies the logarithm of a scale factor
# Of the area under the title. The figure is the subject, so a smaller share has a cost even at equal scale.
_MIN_FIGURE_SHARE, _FIGURE_SHARE_COST = 0.5, 4.0
_REDUCED_DETAIL_COST = 0.8
_SHORT_LIST_CARD_COST = 0.15  # so that a short list leaves its usual position only for a larger figure
_MIN_CARD_ITEM_COUNT = 3


class Layout(NamedTuple):
    blocks: list[PositionedBlock]  # of the title row
    figure: FigureFit
    pages: list[Page]  # shown in turn
    cost: float
    figure_region: Rect  # with the figure's text
    figure_share: float  # of the area under the title

    def draw_nodes(self, selector: CardSelector, frame_count: int) -> list[SceneNode]:
        """Return all but the viewports. Each page is shown for an equal share of the frames."""
        nodes = [node for block in (*self.blocks, *self.figure.blocks) for node in block.draw_nodes()]
        page_indices = np.arange(frame_count) * len(self.pages) // frame_count
        return nodes + [
            VisibilityNode(selector.draw_page(page), page_indices == index)
            for index, page in enumerate(self.pages)
        ]


class _TitleRow(NamedTuple):
    blocks: list[PositionedBlock]
    content_area: Rect  # under the row
    figure: FigureContents  # whose footer has the notes that do not fit in the row


@dataclass(frozen=True)
class LayoutContents:
    """Everything that must fit in the frame."""

    frame: Rect
    title: LayoutItem | None
    notes: Sequence[LayoutItem]  # such as the playback speed; beside the title, or else under the figure
    figure: FigureContents
    panels: Sequence[Panel]
    selector: CardSelector
    emphasizes_panels: bool

    @cached_property
    def layouts(self) -> list[Layout]:
        """The feasible layouts, cheapest first. Cards are shown in turn only if that can be cheaper."""
        layouts = list(self._generate_layouts(self.panels, 0.0, is_paged=False))
        reduced = list(map(self.selector.reduce_detail, self.panels))
        has_reduction = any(map(is_not, reduced, self.panels, strict=True))
        if has_reduction:
            best_cost = min((layout.cost for layout in layouts), default=math.inf)
            layouts += self._generate_layouts(reduced, _REDUCED_DETAIL_COST, False, best_cost)
        if len(reduced) > 1 and all(layout.cost > PAGE_COST + _REDUCED_DETAIL_COST for layout in layouts):
            layouts += self._generate_layouts(reduced, _REDUCED_DETAIL_COST * has_reduction, is_paged=True)
        if not layouts:
            relaxed = [panel.relax_min_sizes() for panel in reduced]
            layouts += self._generate_layouts(relaxed, _REDUCED_DETAIL_COST, is_paged=True)
        return sorted(layouts, key=lambda layout: layout.cost)

    def list_layouts(self) -> list[Layout]:
        """Return `layouts`. If there is none, raise an InputError that names what to remove."""
        if self.layouts:
            return self.layouts
        if replace(self, panels=()).layouts:
            caption = next(
                (panel for panel in self.panels if not replace(self, panels=[panel]).layouts), self.panels[-1]
            ).caption
            raise InputError.at(
                caption.key if caption.key.startswith("show.") else "show",
                f"this does not all fit at a readable size. Drop {caption.text}, "
                "or some labels or readouts, or lower style.text_size.",
            )
        figure = self.figure
        bare_extents = [Extent(extent.world) for extent in figure.extents]
        if replace(self, panels=(), figure=replace(figure, extents=bare_extents)).layouts:
            raise InputError.at(
                "show", "the words on the figure leave it no room. Drop values, some marks or a panel."
            )
        items = [self.title, *self.notes, *figure.legend, *figure.footer, *figure.headings]
        captions = [item.caption for item in (*items, *figure.measurements[0]) if item]
        raise InputError.at(
            max(captions, key=lambda caption: len(caption.text)).key if captions else "-r",
            "the words do not fit beside the motion at a readable size. "
            'Shorten this label or drop it with "", show less, or render a wider picture.',
        )

    def refill_layout(self, layout: Layout, keeps_scale: bool = True) -> Layout:
        """Return `layout`, which is of other contents, with the text and the panels of these.

        Unless `keeps_scale`, the figure is fitted to its region again.
        """
        row = self._title_row
        cards = [card for page in layout.pages for card in page]
        inline_count = len(self.panels) - len(cards)
        inline_lists = [panel for panel in self.panels if isinstance(panel, ListPanel)][
            : max(inline_count, 0)
        ]
        items = [item for panel in inline_lists for item in panel.inline_items]
        fit = row and row.figure.fit_in_region(layout.figure_region, items)
        if not (row and fit) or inline_count != len(inline_lists):
            raise InputError.at(
                "show", "the text no longer fits beside the figure. Show less, or enlarge it."
            )
        if keeps_scale:
            cells = [
                old._replace(labels=new.labels)
                for old, new in zip(layout.figure.cells, fit.cells, strict=True)
            ]
            fit = layout.figure._replace(blocks=fit.blocks, cells=cells)
        panels = iter(panel for panel in self.panels if panel not in inline_lists)
        pages = [
            tuple(self.selector.refill_card(card, next(panels)) for card in page) for page in layout.pages
        ]
        return layout._replace(blocks=row.blocks, figure=fit, pages=pages)

    @cached_property
    def _title_row(self) -> _TitleRow | None:
        left, bottom, right, top = self.frame
        area = Rect(left + SIDE_MARGIN, bottom + VERTICAL_MARGIN, right - SIDE_MARGIN, top - VERTICAL_MARGIN)
        text_size = self.figure.text_size
        notes = list(self.notes)
        blocks = []
        if self.title:
            for size in (fraction * text_size for fraction in _TITLE_SCALES):
                title = self.title.measure_block(area.width, size)
                if title.height < 2 * size:  # one line
                    break
            if title.width > area.width:
                return None
            is_mirrored = self.title.caption.is_right_to_left
            blocks.append(
                PositionedBlock(title, area.right - title.width if is_mirrored else area.left, area.top)
            )
            for index in range(len(notes)):
                row = arrange_items(notes[index:], math.inf, text_size, is_stacked=False)
                if title.width + 2 * _GUTTER + row.width <= area.width:
                    row_top = area.top - title.first_line_center + row.first_line_center
                    blocks.append(
                        PositionedBlock(row, area.left if is_mirrored else area.right - row.width, row_top)
                    )
                    del notes[index:]
                    break
            area = area._replace(top=area.top - title.height - _GUTTER)
        return _TitleRow(blocks, area, replace(self.figure, footer=[*self.figure.footer, *notes]))

    def _generate_layouts(
        self, panels: Sequence[Panel], base_cost: float, is_paged: bool, max_cost: float = math.inf
    ) -> Iterator[Layout]:
        """Yield the feasible layouts, apart from those whose cards alone cost `max_cost`."""
        row = self._title_row
        if row is None or base_cost >= max_cost:
            return
        if not (full_size := row.figure.fit_in_region(row.content_area)):
            return
        area = row.content_area
        total_area = area.width * area.height
        lists = [panel for panel in panels if isinstance(panel, ListPanel)]
        short_lists = [panel for panel in lists if panel.is_always_inline]
        options = [(lists, 0.0)] + [(short_lists, 0.0)] * (len(lists) > len(short_lists))
        if len(panels) > len(lists) and any(
            len(panel.items) >= _MIN_CARD_ITEM_COUNT for panel in short_lists
        ):
            options.append(([], _SHORT_LIST_CARD_COST))
        for inline_lists, list_cost in options:
            items = [item for panel in inline_lists for item in panel.inline_items]
            specs = tuple(self.selector.measure_panel(panel) for panel in panels if panel not in inline_lists)
            for region, card_region in _split_area(area) if specs else [(area, None)]:
                cards: CardPages | None = CardPages([], 0.0)
                if card_region:
                    cards = self.selector.select_pages(specs, card_region, total_area, is_paged)
                if cards is None:
                    continue
                share = region.width * region.height / total_area
                share_deficit = max(_MIN_FIGURE_SHARE - share, 0)
                cost = base_cost + list_cost + cards.cost
                cost += _FIGURE_SHARE_COST * share_deficit * (not self.emphasizes_panels)
                if cost < max_cost and (fit := row.figure.fit_in_region(region, items)):
                    cost += _FIGURE_SIZE_COST * math.log(full_size.scale / fit.scale)
                    yield Layout(
                        row.blocks,
                        fit,
                        cards.pages,
                        cost + EMPTY_AREA_COST * fit.empty_area / total_area,
                        region,
                        share,
                    )


def _split_area(area: Rect) -> Iterator[tuple[Rect, Rect]]:
    """Yield the regions of the figure and of the cards, for each grid line that can separate them."""
    for count in _CARD_DIVISIONS:
        fraction = count / _GRID_DIVISIONS
        x, y = area.right - fraction * area.width, area.bottom + fraction * area.height
        yield area._replace(right=x - _GUTTER), area._replace(left=x)
        yield area._replace(bottom=y + _GUTTER), area._replace(top=y)
