"""The cheapest arrangement of cards in a region. Results are cached, since all candidates share them."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from mechanim.clip.style.themes import Theme
from mechanim.graphics.core.cards import CARD_PADDING, CardNode, Panel
from mechanim.graphics.layout.card_grid import Card, CardSpec, generate_arrangements, split_into_pages
from mechanim.graphics.scene_graph.geometry import Rect

EMPTY_AREA_COST = 1.6  # multiplies a fraction of the area under the title
_PANEL_SIZE_COST = 0.6  # multiplies the logarithm of a scale factor
_GRAPH_EMPHASIS = 3.0  # multiplies _PANEL_SIZE_COST
PAGE_COST = 2.5

type Page = tuple[Card, ...]  # the cards that are shown together


class CardPages(NamedTuple):
    pages: list[Page]  # shown in turn
    cost: float


class CardSelector:
    """It measures, arranges and draws each panel of one picture at most once for each region."""

    def __init__(self, text_size: float, theme: Theme, emphasizes_panels: bool) -> None:
        self._text_size, self._theme, self._emphasizes_panels = text_size, theme, emphasizes_panels
        self._size_cost = _PANEL_SIZE_COST * (_GRAPH_EMPHASIS if emphasizes_panels else 1)
        # Both are keyed by a panel's id, which the stored reference to it keeps unique.
        self._specs: dict[int, CardSpec] = {}
        self._reduced_panels: dict[int, tuple[Panel, Panel]] = {}
        self.select_pages = cache(self._select_pages)
        self.draw_page = cache(self._draw_page)

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle without the caches, whose keys are valid only in this process."""
        return CardSelector, (self._text_size, self._theme, self._emphasizes_panels)

    def measure_panel(self, panel: Panel) -> CardSpec:
        if id(panel) not in self._specs:
            self._specs[id(panel)] = CardSpec.from_panel(panel, self._text_size)
        return self._specs[id(panel)]

    def reduce_detail(self, panel: Panel) -> Panel:
        if id(panel) not in self._reduced_panels:
            self._reduced_panels[id(panel)] = panel, panel.reduce_detail()
        return self._reduced_panels[id(panel)][1]

    def refill_card(self, card: Card, panel: Panel) -> Card:
        """Return `card` with `panel`, in as much detail as fits."""
        reduced = self.reduce_detail(panel)
        cards = (card._replace(spec=self.measure_panel(option)) for option in (panel, reduced))
        relaxed = card._replace(spec=CardSpec(reduced.relax_min_sizes(), ()))
        return next((option for option in cards if option.growth > 1 - 1e-9), relaxed)

    def _select_pages(
        self, specs: tuple[CardSpec, ...], region: Rect, total_area: float, is_paged: bool
    ) -> CardPages | None:
        """Return the cheapest pages of `specs` in `region`, or None if they do not fit."""

        def compute_cost(cards: Sequence[Card]) -> float:
            used_area = sum(card.rect.width * card.rect.height - card.empty_area for card in cards)
            empty_fraction = (region.width * region.height - used_area) / total_area
            return self._size_cost * max(card.size_deficit for card in cards) + (
                EMPTY_AREA_COST * empty_fraction
            )

        groups = split_into_pages(specs, region) if is_paged else [list(specs)]
        pages = [
            tuple(min(generate_arrangements(group, region), key=compute_cost, default=()))
            for group in groups or ()
        ]
        if not (pages and all(pages)):
            return None
        return CardPages(pages, max(map(compute_cost, pages)) + PAGE_COST * (len(pages) - 1) ** 0.5)

    def _draw_page(self, page: Page) -> list[CardNode]:
        contents = [(spec.panel, rect.with_margin(-CARD_PADDING)) for spec, rect in page]
        return [
            CardNode(
                card.rect,
                panel.match_siblings(contents, self._text_size).draw_nodes(rect, self._text_size),
                self._theme,
            )
            for card, (panel, rect) in zip(page, contents, strict=True)
        ]
