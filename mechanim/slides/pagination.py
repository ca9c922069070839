"""Text layout for slides: choice of the font size, and pagination."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from io import BytesIO
from itertools import groupby, product
from typing import NamedTuple

from PIL import Image

from mechanim.clip.style.themes import Theme
from mechanim.slides.deck import TextPage
from mechanim.slides.figures import FigureImage
from mechanim.slides.illustrations import LayeredPicture
from mechanim.slides.typst_compiler import TypstTextBox, measure_boxes
from mechanim.text.fonts import TEXT_FONT
from mechanim.text.paragraphs import Paragraph, TextLine, format_plain_line
from mechanim.text.templates import TextSpan

_FONT_SIZES = (28, 26, 24, 22, 20)  # points, on a slide that is 540 points high
_MIN_FONT_SIZE = 12  # points, for a paragraph or formula that overflows at `_FONT_SIZES`
GUTTER_WIDTH = 20  # points
_TEXT_FRACTIONS = (0.42, 0.49)  # of the body's width, beside a figure
TOP_FRACTION = 0.3  # of a column's spare height that is above its contents
_TITLE_GAP = 12  # points
_CARD_ROLES = ("choice", "correct")  # each such paragraph is on a card
CARD_PADDING_EMS = (0.55, 0.2)  # horizontal and vertical
CARD_RADIUS = 10  # points
PARAGRAPH_SPACING_EMS = 0.6  # between two paragraphs


class TextBounds(NamedTuple):
    """A rectangle on a slide, in points."""

    left: float
    top: float
    width: float
    height: float

    def fit_aspect_ratio(self, aspect_ratio: float) -> TextBounds:
        """Return the largest centered rectangle inside this one with width / height = `aspect_ratio`."""
        width = min(self.width, self.height * aspect_ratio)
        height = width / aspect_ratio
        return TextBounds(
            self.left + (self.width - width) / 2, self.top + (self.height - height) / 2, width, height
        )

    def with_padding(self, x_padding: float, y_padding: float) -> TextBounds:
        return TextBounds(
            self.left + x_padding,
            self.top + y_padding,
            self.width - 2 * x_padding,
            self.height - 2 * y_padding,
        )


_CONTENT_BOUNDS = TextBounds(27, 18, 906, 500)  # a clip's margins, on a slide of 960 × 540 points


class TitleLayout(NamedTuple):
    font_size: float  # points
    bounds: TextBounds
    body_bounds: TextBounds  # under the title


class PositionedText(NamedTuple):
    bounds: TextBounds
    paragraphs: list[Paragraph]
    card_bounds: TextBounds | None = None
    scale: float = 1.0  # of the page's font size
    outline_color: str = ""  # of the card of an answer


class PageLayout(NamedTuple):
    """The font size in points, and the bounds of each step's text and of the figure, on one text slide."""

    font_size: float
    # From the first text down to the bottom margin, or None if the texts do not flow in one column.
    text_bounds: TextBounds | None
    steps: list[list[PositionedText]]  # each after the first appears on a click
    figure: tuple[TextBounds, FigureImage] | None = None
    picture: tuple[TextBounds, LayeredPicture] | None = None
    narrations: Sequence[TextLine] = ()  # one for each step of the text or the picture


class _ParagraphBlock(NamedTuple):
    paragraphs: list[Paragraph]
    height: float  # including a card's padding

    @property
    def is_card(self) -> bool:
        return self.paragraphs[0].role in _CARD_ROLES


def lay_out_title(title: TextLine) -> TitleLayout:
    """Return the layout of a bold `title`. A title of one line has the size and the position of a clip's."""
    font_size, line_count = next(
        (
            (font_size, line_count)
            for max_length, font_size, line_count in ((52, 31, 1), (60, 27, 1), (110, 27, 2), (140, 22, 2))
            if len(format_plain_line(title)) <= max_length
        ),
        (16, 4),
    )
    bounds = _CONTENT_BOUNDS._replace(height=1.2 * font_size * line_count + 4)
    offset = bounds.height + _TITLE_GAP
    return TitleLayout(
        font_size, bounds, bounds._replace(top=bounds.top + offset, height=_CONTENT_BOUNDS.height - offset)
    )


def paginate_text(
    page: TextPage, bounds: TextBounds, theme: Theme, language: str, font: str = TEXT_FONT
) -> list[PageLayout]:
    """Lay out `page` in `bounds`, measured in `font`, and return one layout per slide.

    The figure has over half of the width if the text then fits one slide. It is omitted if a formula is too
    wide for the column beside it.
    """
    if not page.paragraphs:
        return [PageLayout(_FONT_SIZES[0], bounds, [], _position_figure(page.figure, bounds))]

    measure_sizes = partial(measure_boxes, theme=theme, language=language, font=font)
    formulas = [
        span for paragraph in page.paragraphs if paragraph.role == "formula" for span in paragraph.runs
    ]
    sizes = measure_sizes([TypstTextBox([Paragraph((span,))], 1, None) for span in formulas])
    width_ems = {span: width for span, (width, _) in zip(formulas, sizes, strict=True)}
    max_width_ems = max(width_ems.values(), default=0) + 1
    *narrow_widths, max_width = [
        fraction * bounds.width for fraction in (_TEXT_FRACTIONS if page.figure else [1])
    ]
    if page.figure and max_width_ems * _FONT_SIZES[-1] > 1.27 * max_width:
        return paginate_text(page._replace(figure=None), bounds, theme, language, font)
    for width, font_size in (
        *product(narrow_widths, _FONT_SIZES[1:3]),
        *product([max_width], (*_FONT_SIZES, *range(_FONT_SIZES[-1] - 2, _MIN_FONT_SIZE - 1, -2))),
    ):
        blocks = _measure_blocks(page, width_ems, width, font_size, measure_sizes)
        slide_blocks = list(_paginate_blocks(blocks, bounds.height, PARAGRAPH_SPACING_EMS * font_size))
        has_no_overflow = (
            max_width_ems * font_size <= width and max(block.height for block in blocks) <= bounds.height
        )
        if has_no_overflow and (len(slide_blocks) == 1 or font_size <= _FONT_SIZES[-1]):
            break
    return _lay_out_slides(slide_blocks, page.figure, bounds, width, font_size)


def _lay_out_slides(
    slide_blocks: Sequence[Sequence[_ParagraphBlock]],
    image: FigureImage | None,
    bounds: TextBounds,
    width: float,
    font_size: float,
) -> list[PageLayout]:
    """Return a layout for each slide's blocks, in a column of `width` points with `image` beside it."""
    offset = width + GUTTER_WIDTH
    figure = _position_figure(image, bounds._replace(left=bounds.left + offset, width=bounds.width - offset))
    layouts = []
    for page_blocks in slide_blocks:
        spare_height = bounds.height - _sum_heights(page_blocks, PARAGRAPH_SPACING_EMS * font_size)
        top_offset = min(TOP_FRACTION * max(spare_height, 0), math.inf if figure else font_size)
        text_bounds = TextBounds(bounds.left, bounds.top + top_offset, width, bounds.height - top_offset)
        texts = list(_position_texts(page_blocks, text_bounds, font_size))
        layouts.append(PageLayout(font_size, text_bounds, [texts], figure))
    return layouts


def _sum_heights(blocks: Sequence[_ParagraphBlock], gap: float) -> float:
    return sum(block.height + gap for block in blocks) - gap


def _position_figure(figure: FigureImage | None, column: TextBounds) -> tuple[TextBounds, FigureImage] | None:
    if figure is None:
        return None
    width, height = Image.open(BytesIO(figure.image)).size
    bounds = column.fit_aspect_ratio(width / height)
    return bounds._replace(top=column.top + TOP_FRACTION * (column.height - bounds.height)), figure


def _measure_blocks(
    page: TextPage,
    width_ems: dict[TextSpan, float],
    width: float,
    font_size: float,
    measure_sizes: Callable[[Sequence[TypstTextBox]], list[tuple[float, float]]],
) -> list[_ParagraphBlock]:
    """Return a block for each paragraph of `page`, with its height in points when wrapped at `width`."""
    x_padding, y_padding = (2 * ems * font_size for ems in CARD_PADDING_EMS)
    blocks = [
        _ParagraphBlock(
            list(_wrap_formula(paragraph, width_ems, width / font_size - 1))
            if paragraph.role == "formula"
            else [paragraph],
            0.0,
        )
        for paragraph in page.paragraphs
    ]
    sizes = measure_sizes(
        [TypstTextBox(block.paragraphs, font_size, width - x_padding * block.is_card) for block in blocks]
    )
    return [
        block._replace(height=height + y_padding * block.is_card)
        for block, (_, height) in zip(blocks, sizes, strict=True)
    ]


def _wrap_formula(
    formula: Paragraph, width_ems: dict[TextSpan, float], max_width_ems: float
) -> Iterator[Paragraph]:
    """Wrap `formula` at `max_width_ems`, and yield each line as a paragraph with a single math span."""
    lines: list[list[TextSpan]] = [[]]
    for span in formula.runs:
        if lines[-1] and sum(width_ems[other] + 0.3 for other in (*lines[-1], span)) > max_width_ems:
            lines.append([])
        lines[-1].append(span)
    for line in lines:
        yield formula._replace(runs=(line[0]._replace(text=" ".join(span.text for span in line)),))


def _paginate_blocks(
    blocks: Sequence[_ParagraphBlock], max_height: float, gap: float
) -> Iterator[list[_ParagraphBlock]]:
    """Yield the blocks of each slide, whose height is at most `max_height` points."""
    slide_blocks: list[_ParagraphBlock] = []
    for block in blocks:
        if slide_blocks and _sum_heights([*slide_blocks, block], gap) > max_height:
            yield slide_blocks
            slide_blocks = []
        slide_blocks.append(block)
    yield slide_blocks


def _position_texts(
    blocks: Sequence[_ParagraphBlock], bounds: TextBounds, font_size: float
) -> Iterator[PositionedText]:
    """Yield one text for each card, and one for each sequence of other paragraphs."""
    gap = PARAGRAPH_SPACING_EMS * font_size
    padding = [ems * font_size for ems in CARD_PADDING_EMS]
    top = bounds.top
    for is_card, group in groupby(blocks, lambda block: block.is_card):
        for text_blocks in [[block] for block in group] if is_card else [list(group)]:
            outer_bounds = bounds._replace(top=top, height=_sum_heights(text_blocks, gap))
            paragraphs = [paragraph for block in text_blocks for paragraph in block.paragraphs]
            yield (
                PositionedText(outer_bounds.with_padding(*padding), paragraphs, outer_bounds)
                if is_card
                else PositionedText(outer_bounds, paragraphs)
            )
            top += outer_bounds.height + gap
