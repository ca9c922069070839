"""A free-body diagram on its card, fitted to any rectangle."""

from collections.abc import Collection
from functools import cache, lru_cache

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element, Keyframe
from mechanim.animation.dispatch import create_illustration_view
from mechanim.animation.figure import Placement
from mechanim.animation.sections.forces.canvas import TextCache
from mechanim.animation.sections.forces.diagram import DiagramDrawing
from mechanim.graphics.core.cards import CARD_PADDING
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.storyboard.sections.forces.model import (
    AXES_GROUP,
    BODY_GROUP,
    COMPONENTS_GROUP,
    ROTATION_GROUP,
    FreeBodyIllustration,
)
from mechanim.storyboard.sections.forces.terms import contains_symbols, list_symbols

CARD_KEY = "card/illustration"
_MIN_ZOOM, _MAX_ZOOM = 0.55, 1.45
_FITTING_PASS_COUNT = 4
_FULL_TEXT_SIDE = 4.6  # scene units, the shorter side of a card with labels of the text size
_MIN_TEXT_SCALE, _MAX_TEXT_SCALE = 0.85, 1.1
_NOTE_SCALE = 0.55  # of the text size
_DIMMING = 0.55
_HEADING_MARGIN, _NOTE_GAP = 0.25, 0.12  # scene units


class FreeBodyView:
    def __init__(self, illustration: FreeBodyIllustration, context: AnimationContext) -> None:
        self._diagram, self._context = illustration, context
        self.prefix = f"free_body/{illustration.name}/"
        self.draw_elements = cache(self._draw_elements)
        self._dim_element = cache(
            lambda element: element.with_tint(context.theme.card_theme.background, _DIMMING)
        )

    def get_group(self, key: str) -> str:
        """Return the group of the element at `key`. The card belongs to the body's."""
        return key.split("/")[2] if key.startswith(self.prefix) else BODY_GROUP

    def select_groups(
        self, rect: Rect, groups: Collection[str], bright_groups: Collection[str] | None = None
    ) -> dict[str, Element]:
        """Return the elements of `groups` in `rect`, dimming those not in `bright_groups` if it is given."""
        return {
            key: element
            if bright_groups is None or group in (BODY_GROUP, *bright_groups)
            else self._dim_element(element)
            for key, element in self.draw_elements(rect).items()
            if (group := self.get_group(key)) in (BODY_GROUP, *groups)
        }

    def find_term_keys(self, term_latex: str) -> list[str]:
        diagram = self._diagram
        sources = []  # the symbol by which a term is recognized, and the key's stem
        for force in diagram.forces:
            sources += [(force.symbol, force.name), (force.law_symbol, force.name)]
            sources += [
                (component.symbol, f"{COMPONENTS_GROUP}/{force.name}/{index}")
                for index, component in enumerate(force.components)
            ]
        if diagram.acceleration:
            is_radial = any(axis.is_radial for axis in diagram.axes)
            symbols = ["v", r"\omega"] if is_radial else []
            sources += [
                (symbol, f"{AXES_GROUP}/acceleration") for symbol in (diagram.acceleration.symbol, *symbols)
            ]
        if diagram.pivot is not None:
            sources.append((diagram.rotation_symbol, ROTATION_GROUP))
        matches = [source for source in sources if contains_symbols(term_latex, source[0])]
        if not matches:
            return []
        stem = max(matches, key=lambda source: len(list_symbols(source[0])))[1]
        return [f"{self.prefix}{stem}/label", f"{self.prefix}{stem}/arrow"]

    def _draw_elements(self, rect: Rect) -> Keyframe:
        context, diagram = self._context, self._diagram
        area = rect.with_margin(-CARD_PADDING)
        scale = min(max(min(rect.width, rect.height) / _FULL_TEXT_SIDE, _MIN_TEXT_SCALE), _MAX_TEXT_SCALE)
        color = context.example.variants[diagram.variant_index].body_colors[diagram.body_indices[0]]
        heading = context.draw_text(diagram.heading, 0j, scale=0.82 * scale, color=color, is_bold=True)
        heading = heading.with_transform(
            min(area.width / heading.bounds.width, 1.0), complex(area.left, area.top)
        )
        texts = TextCache(context, scale)
        notes = {}
        zoom, size = _estimate_zoom(area), complex(area.width, area.height)
        if not DiagramDrawing(diagram, context, texts, zoom, size).is_to_scale:
            text, color = context.translate("Arrows not to scale"), context.theme.quiet_text
            note = context.draw_text(text, 0j, scale=_NOTE_SCALE, color=color)
            offset = complex(area.right - note.bounds.right, area.bottom - note.bounds.bottom)
            notes[f"{self.prefix}{BODY_GROUP}/note"] = note.with_transform(offset=offset)
            if not diagram.scale_reference:
                area = area._replace(bottom=area.bottom + note.bounds.height + _NOTE_GAP)
        for top in (area.top, heading.bounds.bottom - 0.12):  # beside the heading if possible
            elements, bounds = self._fit_drawing(area._replace(top=top), texts)
            placement = Placement.from_rects(bounds, area._replace(top=top), 1.0)
            elements = {
                self.prefix + key: element.with_transform(*placement) for key, element in elements.items()
            }
            if not any(_is_near(element, heading) for element in elements.values()):
                break
        return {
            CARD_KEY: context.draw_card(rect),
            f"{self.prefix}{BODY_GROUP}/heading": heading,
            **notes,
            **elements,
        }

    def _fit_drawing(self, area: Rect, texts: TextCache) -> tuple[dict[str, Element], Rect]:
        """Return the drawing that comes nearest to filling `area`, and its bounds. Text keeps its size."""
        zoom, attempts = _estimate_zoom(area), []
        size, reference = complex(area.width, area.height), self._diagram.scale_reference
        for _ in range(_FITTING_PASS_COUNT):
            zoom = min(max(zoom, _MIN_ZOOM), _MAX_ZOOM)
            elements = DiagramDrawing(
                reference or self._diagram, self._context, texts, zoom, size
            ).draw_elements()
            bounds = Rect.from_rects(element.bounds for element in elements.values() if not element.is_empty)
            growth = min(area.width / bounds.width, area.height / bounds.height)
            attempts.append((zoom * min(growth, 1.0) ** 4, zoom, elements, bounds))
            if 0.98 < growth < 1.04 or (zoom == _MAX_ZOOM and growth > 1):
                break
            zoom *= growth**1.3
        _, zoom, elements, bounds = max(attempts, key=lambda attempt: attempt[0])
        if reference:
            elements = DiagramDrawing(self._diagram, self._context, texts, zoom, size).draw_elements()
        return elements, bounds


def _estimate_zoom(area: Rect) -> float:
    return min(area.width, area.height) / 5


def _is_near(element: Element, heading: Element) -> bool:
    if element.is_empty:
        return False
    overlap = element.bounds.intersect_with(heading.bounds.with_margin(_HEADING_MARGIN))
    return overlap.width > 0 and overlap.height > 0


@create_illustration_view.register(FreeBodyIllustration)
@lru_cache(maxsize=8)
def get_free_body_view(illustration: FreeBodyIllustration, context: AnimationContext) -> FreeBodyView:
    """Return the one view of `illustration` in `context`, which caches its drawings."""
    return FreeBodyView(illustration, context)
