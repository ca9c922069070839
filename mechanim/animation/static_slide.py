"""The animation of a lecture's title card and of its slides of text or an image."""

import hashlib
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import accumulate

from PIL import Image

from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.elements import Element, Layer
from mechanim.animation.figure import Placement
from mechanim.clip.schema import StyleTable
from mechanim.clip.static_slide import StaticSlide
from mechanim.clip.style.look_images import LookImage
from mechanim.graphics.core.text import TextNode, compute_text_size, typeset_caption
from mechanim.graphics.scene_graph.geometry import Rect, make_polygon
from mechanim.graphics.scene_graph.shapes import Shape, make_fill_style
from mechanim.speech.reading_time import estimate_reading_time
from mechanim.speech.sentences import split_sentences
from mechanim.storyboard.custom_narration import list_sentences
from mechanim.text.caption import Caption
from mechanim.text.paragraphs import Paragraph, TextLine, compute_indent
from mechanim.text.templates import TextSpan

_MARGIN = 0.7  # scene units
_CARD_TITLE_SCALE, _TITLE_SCALE, _TEXT_SCALE = 2.0, 1.45, 1.2  # of the text size
_PARAGRAPH_GAP, _DEPTH_INDENT = 0.8, 1.5  # ems
_TEXT_COLUMN_FRACTION = 0.44  # of the width, beside an image
_MIN_DISPLAY_SECONDS = 2.0
_IMAGE_SECONDS = 3.0


def animate_slide(
    slide: StaticSlide, sentences: Sequence[TextLine], style: StyleTable, frame: Rect, language_code: str
) -> StepAnimation:
    """Return the entrance of each paragraph as its part of `sentences` starts, on as many pages as needed."""
    drawer = _SlideDrawer(slide, style, frame)
    animation = StepAnimation({})
    animation.add_transition(drawer.fixed_elements)
    if not slide.text:
        duration = _MIN_DISPLAY_SECONDS + _IMAGE_SECONDS * bool(slide.image)
        animation.add_wait(duration, SyncPoint(max(len(sentences) - 1, 0)))
    sentence_counts = [len(split_sentences(paragraph.runs)) for paragraph in slide.text]
    first_indices = list(accumulate(sentence_counts, initial=len(split_sentences(slide.title))))
    is_text_spoken = list_sentences(slide.text) == tuple(sentences[first_indices[0] :])
    for index, page in enumerate(drawer.iterate_pages()):
        # An instructor's narration may have any number of sentences, over which the paragraphs are spread.
        sync_point = SyncPoint(first_indices[index] * len(sentences) // max(first_indices[-1], 1))
        animation.add_transition(drawer.fixed_elements | page, sync_point=sync_point)
        if not is_text_spoken:
            animation.add_wait(estimate_reading_time(slide.text[index].runs, language_code))
    return animation


class _SlideDrawer:
    def __init__(self, slide: StaticSlide, style: StyleTable, frame: Rect) -> None:
        self._slide, self._font = slide, style.font
        size = compute_text_size(frame, style.text_size)
        self._text_size = _TEXT_SCALE * size
        rect = Rect(frame.left + _MARGIN, frame.bottom + _MARGIN, frame.right - _MARGIN, frame.top - _MARGIN)
        self.fixed_elements: dict[str, Element] = {}
        if not (slide.text or slide.image):
            title = self._draw_text(slide.title, rect.width, _CARD_TITLE_SCALE * size, True, is_centered=True)
            if not title.is_empty:
                self.fixed_elements["title"] = title.with_transform(
                    *Placement.from_rects(title.bounds, rect, 1)
                )
        elif not (title := self._draw_text(slide.title, rect.width, _TITLE_SCALE * size, True)).is_empty:
            title = _fit_element(title, rect._replace(bottom=rect.top - rect.height / 3))
            self.fixed_elements["title"] = title
            rect = rect._replace(top=title.bounds.bottom - _MARGIN)
        if slide.image:
            boundary = rect.left + _TEXT_COLUMN_FRACTION * rect.width
            image_rect = rect._replace(left=boundary + _MARGIN / 2) if slide.text else rect
            self.fixed_elements["image"] = _draw_image(slide.image, image_rect)
            rect = rect._replace(right=boundary - _MARGIN / 2)
        self._text_rect = rect

    def iterate_pages(self) -> Iterator[dict[str, Element]]:
        """Yield for each paragraph the elements of its page, up to that paragraph."""
        rect = self._text_rect
        page: dict[str, Element] = {}
        top = rect.top
        for index, paragraph in enumerate(self._slide.text):
            element = self._draw_paragraph(paragraph)
            if not element.is_empty:
                if top + element.bounds.bottom < rect.bottom:
                    page, top = {}, rect.top
                element = _fit_element(element, rect._replace(top=top))
                page = page | {f"paragraph/{index}": element}
                top = element.bounds.bottom - _PARAGRAPH_GAP * self._text_size
            yield page

    def _draw_paragraph(self, paragraph: Paragraph) -> Element:
        size = self._text_size
        marker_left = (paragraph.depth + (paragraph.role == "formula")) * _DEPTH_INDENT * size
        left = marker_left + compute_indent(paragraph) * size * bool(paragraph.marker)
        text, marker = (
            typeset_caption(Caption("", line, self._font), self._text_rect.width - left, size)
            for line in (paragraph.runs, (TextSpan(paragraph.marker),))
        )
        marker_top, color = marker.first_line_center - text.first_line_center, self._slide.theme.text
        return Element.from_nodes(
            [TextNode(marker, marker_left, marker_top, color), TextNode(text, left, 0, color)]
        )

    def _draw_text(
        self, line: TextLine, max_width: float, size: float, is_bold: bool = False, is_centered: bool = False
    ) -> Element:
        block = typeset_caption(Caption("", line, self._font, is_bold=is_bold), max_width, size, is_centered)
        return Element.from_nodes([TextNode(block, 0, 0, self._slide.theme.text)])


def _fit_element(element: Element, rect: Rect) -> Element:
    """Move the origin of `element` to the top left corner of `rect`, and shrink it if it overflows."""
    scale = 1 / max(element.bounds.right / rect.width, -element.bounds.bottom / rect.height, 1.0)
    return element.with_transform(scale, complex(rect.left, rect.top))


def _draw_image(content: bytes, rect: Rect) -> Element:
    image = Image.open(BytesIO(content)).convert("RGBA")
    width, height = image.size
    corners = make_polygon([(0, height), (width, height), (width, 0), (0, 0)])
    style = make_fill_style("#FFFFFF")._replace(image=LookImage(image, hashlib.sha256(content).hexdigest()))
    placement = Placement.from_rects(Rect(0, 0, width, height), rect, max_scale=rect.width)
    return Element((Shape(corners, style),), Layer.FIGURE).with_transform(*placement)
