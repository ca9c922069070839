"""The writer of a deck as one self-contained HTML file."""

import base64
import json
import re
from collections.abc import Iterator
from html import escape, unescape
from importlib.resources import files
from importlib.resources.abc import Traversable
from io import BytesIO
from string import Template

from PIL import Image

from mechanim.slides.deck import Deck, Slide
from mechanim.slides.html.embedded_fonts import format_math_font_face, format_text_font_face
from mechanim.slides.illustrations import LayeredPicture
from mechanim.slides.narration import Notes, join_notes
from mechanim.slides.pages import iterate_pages
from mechanim.slides.pagination import PageLayout, PositionedText, TextBounds, lay_out_title
from mechanim.slides.typst_compiler import get_role_colors
from mechanim.slides.video_segments import VideoSegment
from mechanim.text.markup import (
    format_line_html,
    format_paragraph_html,
    get_text_direction,
)
from mechanim.text.paragraphs import TextLine, format_plain_line

_UI_STRINGS = (
    *("Back", "Next", "Overview", "Presenter", "Notes", "Full screen", "Blank", "End", "Loading…", "Problem"),
    *("Replay", "Play or pause", "One frame back", "One frame on", "Frame"),
    "This file is cut off. Download it again.",
    "This browser cannot play H.264 video.",
    "Allow this page to open a window.",
)
_EQUATION_NUMBER_PATTERN = re.compile(r"\(\d+\)")
_THUMBNAIL_SIZE = 480  # pixels
_ASSET_DIRECTORY = files("mechanim.slides.html") / "assets"
_SHARED_ASSET_DIRECTORY = files("mechanim") / "web"  # the preview uses the same player
_STYLE_PATHS = (
    _SHARED_ASSET_DIRECTORY / "player.css",
    _ASSET_DIRECTORY / "deck.css",
    _ASSET_DIRECTORY / "reflow.css",
)
_SCRIPT_PATHS = (
    _SHARED_ASSET_DIRECTORY / "player.js",
    *(
        _ASSET_DIRECTORY / name
        for name in ("slides.js", "presenter.js", "reflow.js", "deck.js", "slider_slide.js")
    ),
)


def build_web_deck(deck: Deck) -> bytes:
    """Return the HTML of `deck` in UTF-8. Media come last, so that the page works while they load."""
    media_ids: dict[bytes, str] = {}  # content to element ID
    sections = []
    for slide in deck.slides:
        if isinstance(slide.content, VideoSegment):
            sections.append(
                _format_section(
                    slide,
                    _format_video_segment(slide.content, media_ids) + _format_caption(slide),
                )
            )
        else:
            sections += [
                _format_section(
                    page_slide, _format_text_page(slide, page, media_ids) + _format_sliders(slide, media_ids)
                )
                for page_slide, page in iterate_pages(deck, slide, lay_out_title(slide.title).body_bounds)
            ]
    slides_html = "\n".join(sections)
    translations = {text: deck.translator(text) for text in _UI_STRINGS}
    page = Template(_read_asset(_ASSET_DIRECTORY / "deck.html")).substitute(
        language=deck.translator.language_code,
        title=escape(deck.title),
        loading_message=escape(f"{deck.title} – {translations['Loading…']}"),
        style="".join(map(_read_asset, _STYLE_PATHS)) + format_text_font_face(unescape(slides_html)),
        script="".join(map(_read_asset, _SCRIPT_PATHS)),
        translations=json.dumps(translations).replace("<", "\\u003c"),  # text must not close <script>
        slides=slides_html,
        media="\n".join(_format_media_elements(media_ids, has_math="<math" in slides_html)),
    )
    return page.encode()


def _format_section(slide: Slide, content: str) -> str:
    colors = get_role_colors(slide.theme) | {
        "slide-background": slide.theme.background,
        "card": slide.theme.card_theme.background,
    }
    style = "".join(f"--{role}:{color};" for role, color in colors.items())
    flags = " data-question" * slide.is_question + " data-entry-start" * slide.is_entry_start
    flags += f' data-problem="{slide.problem_number}"' if slide.problem_number else ""
    content += _format_notes(join_notes([slide.notes, slide.answer_notes]))
    label = escape(format_plain_line(slide.title))
    return f'<section class="slide" aria-label="{label}" style="{style}"{flags}>{content}</section>'


def _format_notes(notes: Notes) -> str:
    """Return a template of `notes`, which only the presenter window instantiates."""
    lines = (f'<div dir="{get_text_direction(line)}">{format_line_html(line)}</div>' for line in notes)
    return f'<template class="notes">{"".join(lines)}</template>' if notes else ""


def _format_title(title: TextLine) -> str:
    return f'<h1 dir="{get_text_direction(title)}">{format_line_html(title)}</h1>' if title else ""


def _format_caption(slide: Slide) -> str:
    paragraphs = "".join(map(format_paragraph_html, slide.caption))
    return f'<div class="caption">{_format_title(slide.title)}{paragraphs}</div>'


def _format_sliders(slide: Slide, media_ids: dict[bytes, str]) -> str:
    """Return the element that `slider_slide.js` replaces with the slider page, if `slide` has one."""
    if not slide.slider_page:
        return ""
    return f'<div data-sliders="{_register_media(slide.slider_page, media_ids)}"></div>'


def _format_video_segment(segment: VideoSegment, media_ids: dict[bytes, str]) -> str:
    alt_attribute = f'alt="{escape(segment.description)}"'
    if segment.video is None:
        poster_id = _register_media(segment.poster, media_ids)
        return f'<img class="full-size" {alt_attribute} data-media="{poster_id}">'
    thumbnail = Image.open(BytesIO(segment.poster))
    thumbnail.thumbnail((_THUMBNAIL_SIZE, _THUMBNAIL_SIZE))
    thumbnail.save(buffer := BytesIO(), "JPEG", quality=70)
    thumbnail_url = f"data:image/jpeg;base64,{_encode_base64(buffer.getvalue())}"
    return (
        f'<img class="full-size" {alt_attribute} src="{thumbnail_url}" '
        f'data-video="{_register_media(segment.video, media_ids)}" '
        f'data-frame-count="{segment.frame_count}" data-frame-rate="{segment.frame_rate}">'
    )


def _format_text_page(slide: Slide, page: PageLayout, media_ids: dict[bytes, str]) -> str:
    title_layout = lay_out_title(slide.title)
    title_style = _format_position_css(title_layout.bounds, title_layout.font_size)
    elements = [f'<header style="{title_style}">{_format_title(slide.title)}</header>']
    if page.text_bounds and page.steps:
        html = "".join(map(_format_paragraphs, page.steps[0]))
        text_style = _format_position_css(page.text_bounds, page.font_size)
        elements.append(f'<div class="text-box" style="{text_style}"><div class="step">{html}</div></div>')
    else:
        for texts in page.steps:
            html = "".join(_format_positioned_text(text, page.font_size) for text in texts)
            elements.append(f'<div class="step">{html}</div>')
    if page.picture:
        elements.append(_format_picture(*page.picture, media_ids, has_steps=not page.steps))
    if page.figure:
        bounds, figure = page.figure
        media_id = _register_media(figure.image, media_ids)
        figure_style = _format_position_css(bounds, 12)
        elements.append(
            f'<img alt="{escape(figure.description)}" style="{figure_style}" data-media="{media_id}">'
        )
    return "".join(elements)


def _format_paragraphs(text: PositionedText) -> str:
    return "".join(map(format_paragraph_html, text.paragraphs))


def _format_positioned_text(text: PositionedText, font_size: float) -> str:
    style = _format_position_css(text.bounds, text.scale * font_size)
    is_number = bool(_EQUATION_NUMBER_PATTERN.fullmatch(format_plain_line(text.paragraphs[0].runs)))
    html = (
        f'<div class="row{" equation-number" * is_number}" style="{style}">{_format_paragraphs(text)}</div>'
    )
    if text.card_bounds:
        card_style = f"{_format_position_css(text.card_bounds, font_size)}color:{text.outline_color}"
        return f'<div class="answer-box" style="{card_style}"></div>{html}'
    return html


def _format_picture(
    bounds: TextBounds, picture: LayeredPicture, media_ids: dict[bytes, str], has_steps: bool
) -> str:
    """Return the container of the SVG. With `has_steps`, add each step's text for a screen reader."""
    media_id = _register_media(picture.svg.encode(), media_ids)
    html = f'<div class="picture" style="{_format_position_css(bounds, 12)}" data-svg="{media_id}"></div>'
    steps = (f'<div class="step" hidden>{escape(text)}</div>' for text in picture.descriptions if has_steps)
    return html + "".join(steps)


def _format_position_css(bounds: TextBounds, font_size: float) -> str:
    """Convert `bounds` and `font_size` from points to CSS, in percent of the slide's width of 960 points."""
    lengths = bounds._asdict() | {"font-size": font_size}
    return "".join(f"{name}:{points / 9.6:.3f}cqw;" for name, points in lengths.items())


def _register_media(content: bytes, media_ids: dict[bytes, str]) -> str:
    """Add `content` to `media_ids` unless it is present, and return its element ID."""
    return media_ids.setdefault(content, f"media-{len(media_ids)}")


def _format_media_elements(media_ids: dict[bytes, str], has_math: bool) -> Iterator[str]:
    if has_math:
        yield f"<style>{format_math_font_face()}</style>"
    for content, media_id in media_ids.items():
        encoded = _encode_base64(content)
        yield f'<script type="text/plain" id="{media_id}" data-length="{len(encoded)}">{encoded}</script>'


def _encode_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _read_asset(path: Traversable) -> str:
    return path.read_text(encoding="utf-8")
