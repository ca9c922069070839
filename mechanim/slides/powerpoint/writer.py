"""The writer of a deck as a PowerPoint file, with video, image and text slides."""

from collections.abc import Iterator
from copy import deepcopy
from datetime import UTC, datetime
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.shapes import MSO_SHAPE, PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.ns import qn
from pptx.util import Emu, Inches, Pt

from mechanim.clip.style.themes import Theme
from mechanim.slides.deck import Deck, Slide, TextPage
from mechanim.slides.pages import iterate_pages
from mechanim.slides.pagination import CARD_RADIUS, PageLayout, PositionedText, TextBounds, lay_out_title
from mechanim.slides.powerpoint.part_index import index_parts
from mechanim.slides.powerpoint.template import (
    BODY_PLACEHOLDER_TYPES,
    CLIP_ASPECT_RATIO,
    collect_footers,
    get_title_alignment,
    open_template,
    select_layout,
)
from mechanim.slides.powerpoint.text import add_fallback_image, write_paragraphs, write_title_equations
from mechanim.slides.powerpoint.timing import P, create_autoplay_sequence, create_click_timing
from mechanim.slides.typst_compiler import TypstTextBox, get_role_colors, render_box
from mechanim.slides.video_segments import VideoSegment
from mechanim.text.bidi import is_right_to_left
from mechanim.text.fonts import FALLBACK_FONT, TEXT_FONT
from mechanim.text.paragraphs import Paragraph, format_plain_line, format_plain_paragraphs
from mechanim_physics import InputError

_SLIDE_BOUNDS = TextBounds(0, 0, 960, 540)
_DEFAULT_FONT = "Arial"  # on every machine with PowerPoint, and narrower than TEXT_FONT
_MAX_PROPERTY_LENGTH = 255  # characters


class PowerPointWriter:
    """A single-use writer. The constructor opens `template`, to validate it before any rendering."""

    def __init__(self, template: Path | None) -> None:
        self._has_template = template is not None
        self._presentation = open_template(template) if template else _create_widescreen_presentation()
        self._layout, bounds = select_layout(self._presentation)
        self._content_bounds = bounds
        # Text is measured in a font that is at least as wide as the one that displays it.
        self._measured_font = FALLBACK_FONT if template else TEXT_FONT
        self._footers = collect_footers(self._presentation, self._layout) if template else []

    def write_deck(self, deck: Deck) -> bytes:
        """Append the slides of `deck` to the presentation, and return the .pptx file's content."""
        if deck.is_student_version:
            _remove_notes(self._presentation)  # of the slides in the template
        index_parts(self._presentation)
        for source in deck.slides:
            if isinstance(source.content, VideoSegment):
                self._add_notes_and_footers(self._add_video_slide(source, source.content), source, deck)
                continue
            bounds = self._content_bounds if self._has_template else lay_out_title(source.title).body_bounds
            # Feedback lies between cards, so it needs space even where a wider font replaces Arial.
            paragraphs = source.content.paragraphs if isinstance(source.content, TextPage) else ()
            has_feedback = any(paragraph.role == "feedback" for paragraph in paragraphs)
            font = FALLBACK_FONT if has_feedback else self._measured_font
            for page_source, page in iterate_pages(deck, source, bounds, font):
                slide = self._add_text_slide(page_source, page, deck.translator.language_code)
                self._add_notes_and_footers(slide, page_source, deck)
        if not deck.is_student_version:
            _register_notes_master(self._presentation)
        properties = self._presentation.core_properties
        properties.title = deck.title[:_MAX_PROPERTY_LENGTH]
        properties.created = properties.modified = datetime.now(UTC)
        if not self._has_template:  # python-pptx's blank deck names its author
            properties.last_modified_by = properties.comments = ""
        self._presentation.save(buffer := BytesIO())
        return buffer.getvalue()

    def _add_slide(self, source: Slide, should_keep_body: bool) -> Any:
        slide = self._presentation.slides.add_slide(self._layout)
        for placeholder in list(slide.placeholders):
            placeholder_type = placeholder.placeholder_format.type
            if placeholder_type == PP_PLACEHOLDER.TITLE and source.title:
                self._write_title(placeholder, source)
            elif not (
                should_keep_body
                and placeholder_type in BODY_PLACEHOLDER_TYPES
                and len(list(slide.placeholders)) <= 2
            ):
                slide.shapes.element.remove(placeholder.element)
        if not self._has_template:
            slide.background.fill.solid()
            slide.background.fill.fore_color.rgb = RGBColor.from_string(source.theme.background[1:])
        return slide

    def _write_title(self, shape: Any, source: Slide) -> None:
        shape.text = format_plain_line(source.title)
        font_size, color = None, ""
        if self._has_template:
            shape.text_frame.auto_size = MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE
        else:
            font_size, bounds, _ = lay_out_title(source.title)
            color = source.theme.text
            shape.left, shape.top, shape.width, shape.height = _to_emu(bounds)
            shape.text_frame.margin_left = shape.text_frame.margin_right = 0
            shape.text_frame.margin_top = shape.text_frame.margin_bottom = 0
            for paragraph in shape.text_frame.paragraphs:
                paragraph.alignment = PP_ALIGN.LEFT
                for run in paragraph.runs:
                    run.font.size = Pt(font_size)
                    run.font.color.rgb = RGBColor.from_string(color[1:])
        _set_direction(shape, get_title_alignment(self._layout) if self._has_template else "l")
        is_visible = self._has_template or not isinstance(source.content, VideoSegment)
        if is_visible and any(
            run.is_math and set(format_plain_line((run,))) & set("(_^√") for run in source.title
        ):
            write_title_equations(shape, Paragraph(source.title), font_size, color)

    def _add_video_slide(self, source: Slide, segment: VideoSegment) -> Any:
        slide = self._add_slide(source, should_keep_body=False)
        # With no template, the video fills the slide and covers the title shape, as it has a title itself.
        bounds = (self._content_bounds if self._has_template else _SLIDE_BOUNDS).fit_aspect_ratio(
            CLIP_ASPECT_RATIO
        )
        if segment.video is None:
            _add_picture(slide, bounds, segment.poster, segment.description)
            return slide
        movie = slide.shapes.add_movie(
            BytesIO(segment.video), *_to_emu(bounds), BytesIO(segment.poster), "video/mp4"
        )
        movie.element.nvPicPr.cNvPr.set("descr", segment.description)
        # python-pptx has added the `p:video` node, whose fill="hold" keeps the last frame.
        slide.element.xpath("p:timing//p:video")[0].addprevious(
            create_autoplay_sequence(movie.shape_id, segment.frame_count / segment.frame_rate)
        )
        return slide

    def _add_text_slide(self, source: Slide, page: PageLayout, language: str) -> Any:
        slide = self._add_slide(source, should_keep_body=bool(page.steps))
        steps = [
            [
                shape
                for text in texts
                for shape in self._add_text(slide, source, text, page.font_size, language)
            ]
            for texts in page.steps
        ]
        if page.figure:
            bounds, figure = page.figure
            _add_picture(slide, bounds, figure.image, figure.description)
        if page.picture:
            bounds, picture = page.picture
            layers = [
                [_add_picture(slide, bounds, *pair)]
                for pair in zip(picture.layers, picture.descriptions, strict=True)
            ]
            steps = steps or layers  # a picture beside text has one layer
        if steps[1:]:
            slide.element.insert_element_before(create_click_timing(steps[1:]), "p:extLst")
        return slide

    def _add_text(
        self, slide: Any, source: Slide, text: PositionedText, font_size: float, language: str
    ) -> Iterator[Any]:
        """Add `text`, in the body placeholder if that is still empty, and yield the new shapes."""
        bounds, paragraphs, card_bounds, scale, outline_color = text
        colors = get_role_colors(source.theme)
        outline_color = colors["correct"] if paragraphs[0].role == "correct" else outline_color
        if self._has_template:
            del colors["text"]
        # A template's text color may not suit the card, but an answer has a color of its own.
        if card_bounds and (text.outline_color or not self._has_template):
            yield _add_card(slide, card_bounds, source.theme, outline_color)
        shape = next(
            (
                placeholder
                for placeholder in slide.placeholders
                if placeholder.placeholder_format.type in BODY_PLACEHOLDER_TYPES and not placeholder.text
            ),
            None,
        ) or slide.shapes.add_textbox(*_to_emu(bounds))
        shape.left, shape.top, shape.width, shape.height = _to_emu(bounds)
        shape.text_frame.auto_size = MSO_AUTO_SIZE.NONE
        shape.text_frame.vertical_anchor = MSO_ANCHOR.TOP
        write_paragraphs(shape, paragraphs, scale * font_size, colors)
        box = TypstTextBox(paragraphs, scale * font_size, bounds.width, self._measured_font)
        render_image = partial(render_box, box, source.theme, language)
        add_fallback_image(shape, slide.part, render_image, format_plain_paragraphs(paragraphs))
        yield shape

    def _add_notes_and_footers(self, slide: Any, source: Slide, deck: Deck) -> None:
        if not deck.is_student_version:
            if (notes := slide.notes_slide.notes_text_frame) is None:
                raise InputError.at(
                    "template", "its notes master has no text placeholder. Restore that placeholder."
                )
            notes.text = "\n".join(map(format_plain_line, source.notes))
            _set_direction(slide.notes_slide.notes_placeholder, "l")
        for footer in map(deepcopy, self._footers):
            footer.nvSpPr.cNvPr.id = max(map(int, slide.element.xpath(".//p:cNvPr/@id"))) + 1
            for slide_number_field in footer.xpath(".//a:fld[@type='slidenum']/a:t"):
                slide_number_field.text = str(len(self._presentation.slides))
            slide.shapes.element.insert_element_before(footer, "p:extLst")


def _to_emu(bounds: TextBounds) -> list[Emu]:
    return [Emu(round(side * Pt(1))) for side in bounds]


def _add_picture(slide: Any, bounds: TextBounds, image: bytes, description: str) -> Any:
    picture = slide.shapes.add_picture(BytesIO(image), *_to_emu(bounds))
    picture.element.nvPicPr.cNvPr.set("descr", description)
    return picture


def _add_card(slide: Any, bounds: TextBounds, theme: Theme, outline_color: str) -> Any:
    """Add a card behind all other shapes of `slide`, with no outline if `outline_color` is empty."""
    card = slide.shapes.add_shape(MSO_SHAPE.ROUNDED_RECTANGLE, *_to_emu(bounds))
    card.adjustments[0] = CARD_RADIUS / bounds.height
    card.element.remove(card.element.find(qn("p:style")))  # the theme's shadow and outline
    card.fill.solid()
    card.fill.fore_color.rgb = RGBColor.from_string(theme.card_theme.background[1:])
    if outline_color:
        card.line.color.rgb = RGBColor.from_string(outline_color[1:])
        card.line.width = Pt(1.75)
    slide.shapes.element.grpSpPr.addnext(card.element)
    return card


def _remove_notes(presentation: Any) -> None:
    for slide in presentation.slides:
        for relationship_id, relationship in list(slide.part.rels.items()):
            if relationship.reltype == RELATIONSHIP_TYPE.NOTES_SLIDE:
                slide.part.rels.pop(relationship_id)


def _set_direction(shape: Any, inherited_alignment: str) -> None:
    """Mark the right-to-left paragraphs of `shape`, which PowerPoint does not detect.

    They become right-aligned if `inherited_alignment` is "l".
    """
    for paragraph in shape.text_frame.paragraphs:
        if is_right_to_left(paragraph.text):
            paragraph._p.get_or_add_pPr().set("rtl", "1")
            if inherited_alignment == "l":
                paragraph.alignment = PP_ALIGN.RIGHT


def _register_notes_master(presentation: Any) -> None:
    """Add the `p:notesMasterIdLst` element, which the format requires and python-pptx omits."""
    if not presentation.element.xpath("p:notesMasterIdLst"):
        relationship_id = presentation.part.relate_to(
            presentation.part.notes_master_part, RELATIONSHIP_TYPE.NOTES_MASTER
        )
        presentation.element.sldMasterIdLst.addnext(
            P.notesMasterIdLst(P.notesMasterId({qn("r:id"): relationship_id}))
        )


def _create_widescreen_presentation() -> Any:
    presentation: Any = Presentation()
    x_scale = Inches(7.5 * CLIP_ASPECT_RATIO) / presentation.slide_width
    presentation.slide_width = Inches(7.5 * CLIP_ASPECT_RATIO)
    presentation.element.sldSz.attrib.pop("type")  # "screen4x3"
    for layout in (presentation.slide_master, *presentation.slide_layouts):
        for transform in layout.element.xpath(".//p:spPr/a:xfrm"):
            transform.x = round(transform.x * x_scale)
            transform.cx = round(transform.cx * x_scale)
    master = presentation.slide_master
    master.element.xpath("p:txStyles/p:titleStyle/a:lvl1pPr/a:defRPr")[0].set("b", "1")
    theme_part = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    theme_part.blob = theme_part.blob.replace(b'"Calibri"', f'"{_DEFAULT_FONT}"'.encode())
    return presentation
