"""What every step draws with: the frame's areas, its header, its cards, its text and the figure."""

import math
from functools import cached_property

from mechanim.animation.core.elements import Element, Layer
from mechanim.animation.figure import ExampleFigure
from mechanim.graphics.core.cards import make_card_outline
from mechanim.graphics.core.text import TextNode, compute_text_size, typeset_caption
from mechanim.graphics.scene_graph.geometry import Rect, make_segments
from mechanim.graphics.scene_graph.nodes import make_fill, make_stroke
from mechanim.storyboard.steps import Section, Storyboard
from mechanim.text.caption import Caption
from mechanim.text.paragraphs import TextLine
from mechanim.text.templates import TextSpan

COLUMN_GAP = 0.5  # scene units
DIMMING = 0.62  # the fraction of the background in an element that is not being discussed
_SIDE_MARGIN, _VERTICAL_MARGIN = 0.6, 0.4
_HEADER_HEIGHT = 0.9
_TITLE_SCALE, _SECTION_SCALE = 1.15, 0.75  # of the text size
_DASH_LENGTH, _DASH_GAP, _DASH_WIDTH = 0.3, 0.14, 6.0


class AnimationContext:
    def __init__(self, storyboard: Storyboard, frame: Rect) -> None:
        self.storyboard = storyboard
        self.example = storyboard.example
        self.frame = frame
        clip = self.example.clip
        self.theme = clip.theme
        self.translate = clip.translator
        self.text_size = compute_text_size(frame, clip.style.text_size)
        self._font = self.example.variants[0].format_label("title").font
        self._headers: dict[Section, dict[str, Element]] = {}
        self.content_rect = Rect(
            frame.left + _SIDE_MARGIN,
            frame.bottom + _VERTICAL_MARGIN,
            frame.right - _SIDE_MARGIN,
            frame.top - _VERTICAL_MARGIN - _HEADER_HEIGHT,
        )

    @cached_property
    def figure(self) -> ExampleFigure:
        return ExampleFigure(self.example.variants, 0.6 * self.content_rect.width, self.content_rect.height)

    def split_columns(self, left_fraction: float) -> tuple[Rect, Rect]:
        """Return two columns of `content_rect`, of which the left has `left_fraction` of their width."""
        rect = self.content_rect
        boundary = rect.left + left_fraction * (rect.width - COLUMN_GAP)
        return rect._replace(right=boundary), rect._replace(left=boundary + COLUMN_GAP)

    def make_caption(self, line: TextLine | str, is_bold: bool = False) -> Caption:
        """Return `line` in the clip's font. A `str` is text, and never math."""
        return Caption("", (TextSpan(line),) if isinstance(line, str) else line, self._font, is_bold=is_bold)

    def draw_text(
        self,
        line: TextLine | str,
        top_left: complex,
        max_width: float = math.inf,
        scale: float = 1.0,
        color: str = "",
        is_bold: bool = False,
    ) -> Element:
        """Return `line`, wrapped to `max_width`, at `scale` times the text size."""
        block = typeset_caption(self.make_caption(line, is_bold), max_width, scale * self.text_size)
        return Element.from_nodes([TextNode(block, top_left.real, top_left.imag, color or self.theme.text)])

    def draw_card(self, rect: Rect) -> Element:
        return Element.from_nodes(
            [make_fill(make_card_outline(rect), self.theme.card_theme.background)], Layer.CARD
        )

    def dim_element(self, element: Element) -> Element:
        return element.with_tint(self.theme.background, DIMMING)

    def get_header(self, section: Section) -> dict[str, Element]:
        """Return the title, the name of `section`, and a dash for each section, bright up to this one."""
        if section not in self._headers:
            self._headers[section] = self._draw_header(section)
        return self._headers[section]

    def _draw_header(self, section: Section) -> dict[str, Element]:
        rect, top = self.content_rect, self.frame.top - _VERTICAL_MARGIN
        sections = self.storyboard.sections
        name = self.draw_text(
            self.translate(section), top * 1j, scale=_SECTION_SCALE, color=self.theme.quiet_text
        )
        header = {f"header/section/{section}": name.with_transform(offset=rect.right - name.bounds.right)}
        y = top - 1.45 * _SECTION_SCALE * self.text_size
        dashes_width = len(sections) * (_DASH_LENGTH + _DASH_GAP) - _DASH_GAP
        for index in range(len(sections)):
            x = rect.right - dashes_width + index * (_DASH_LENGTH + _DASH_GAP)
            color = self.theme.text if index <= sections.index(section) else self.theme.grid
            dash = make_stroke(make_segments((x, y), (x + _DASH_LENGTH, y)), color, _DASH_WIDTH)
            header[f"header/progress/{index}"] = Element.from_nodes([dash])
        script = self.example.script
        is_answered = section == "Check" and not any(question.choices for question in script.questions)
        if title_line := script.answered_title if is_answered else script.title:
            title = self.draw_text(title_line, 0j, scale=_TITLE_SCALE, is_bold=True)
            scale = min((rect.width - dashes_width - COLUMN_GAP) / title.bounds.width, 1.0)
            header["header/title"] = title.with_transform(scale, complex(rect.left, top))
        return header
