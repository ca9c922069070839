"""Text typesetting: line breaking, measurement and drawing of captions."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np

from mechanim.analysis.tracks import Instant
from mechanim.graphics.core.glyphs import CAP_HEIGHT, GlyphOutline, get_math_outlines, get_text_outline
from mechanim.graphics.scene_graph.geometry import SHORT_SIDE, Rect
from mechanim.graphics.scene_graph.nodes import GroupNode, make_fill
from mechanim.text.bidi import (
    RIGHT_TO_LEFT_MARK,
    UNSPACED_SCRIPT_PATTERN,
    compute_visual_order,
    split_at_line_breaks,
)
from mechanim.text.caption import Caption
from mechanim.text.fonts import MATH_FONT
from mechanim.text.templates import TextSpan
from mechanim_physics.errors import prefix_error_keys
from mechanim_physics.trajectory.array_types import Array

_ASCENT = 0.8  # ems
_DESCENT = 0.24  # ems
_LINE_GAP = 0.2  # ems
_SPACE_WIDTH = 0.3  # ems
_HAIR_SPACE_WIDTH = 0.08  # ems
_WORD_PATTERN = re.compile(r"\n| +|[^ \n]+")
# A relation and a value after a symbol. A no-break space joins a number to its unit.
_VALUE_PATTERN = re.compile(r" *[=≈] *(?:\([^()]*\))?[^ \n]*?(?=[,.;:]?(?:[ \n]|$))")
_OBJECT_REPLACEMENT = "\ufffc"  # substituted for math, which is directionally neutral


@dataclass(frozen=True)
class TextBlock:
    """The outlines of a typeset caption, with the top left corner at the origin."""

    caption: Caption
    outlines: list[Array]
    colors: list[str]  # for each outline; empty for the default color
    width: float
    height: float
    first_line_center: float  # distance from the top to the middle of the first line's capitals


class TextNode(GroupNode):
    """The node of a TextBlock, with its top left corner at (`left`, `top`)."""

    def __init__(self, block: TextBlock, left: float, top: float, color: str) -> None:
        corner = np.array([left, top, 0])
        glyphs = zip(block.outlines, block.colors, strict=True)
        super().__init__(
            make_fill(outline + corner, outline_color or color) for outline, outline_color in glyphs
        )
        self.name = block.caption.key.removeprefix("labels.")
        self.box = Rect(left, top - block.height, left + block.width, top)
        self._text = block.caption.text

    def get_text(self, instant: Instant) -> str:
        return self._text


def compute_text_size(frame: Rect, factor: float) -> float:
    """Return the em size: at least 1/30 of the frame's height, with capitals 1/30 of its short side."""
    return 1.005 * max(frame.height * max(factor, 1), factor * SHORT_SIDE / CAP_HEIGHT) / 30


@lru_cache(maxsize=1024)  # every candidate layout typesets the same captions
def typeset_caption(caption: Caption, max_width: float, size: float, is_centered: bool = False) -> TextBlock:
    """Typeset `caption` at the em `size`, wrapped to `max_width`. A single wider word overflows."""
    if max_width < math.inf:
        unwrapped = typeset_caption(caption, math.inf, size, is_centered)
        if unwrapped.width <= max_width:
            return unwrapped
    with prefix_error_keys(caption.key):
        lines = [_typeset_line(line, caption) for line in _break_lines(caption, max_width / size)]
    width = max(box.width for _, box in lines)
    alignment = 0.5 if is_centered else 1.0 if caption.is_right_to_left else 0.0
    outlines = []
    colors = []
    y_offset = 0.0
    for glyphs, box in lines:
        shift = np.array([(width - box.width) * alignment, -y_offset - box.top, 0])
        outlines += [(glyph.outline + shift) * size for glyph in glyphs]
        colors += [glyph.color for glyph in glyphs]
        y_offset += box.height + _LINE_GAP
    first_line_center = lines[0][1].top - CAP_HEIGHT / 2
    return TextBlock(
        caption, outlines, colors, width * size, (y_offset - _LINE_GAP) * size, first_line_center * size
    )


def _break_lines(caption: Caption, max_width: float) -> list[list[TextSpan]]:
    words = [word for span in _select_value_fonts(caption) for word in _split_words(span)]
    lines: list[list[TextSpan]] = []
    for is_break, group in groupby(words, lambda word: word.text == "\n"):
        remaining = [] if is_break else list(group)
        while remaining:
            count = _count_fitting_words(remaining, max_width, caption)
            lines.append(remaining[:count])
            remaining = remaining[count:]
    return lines or [[]]


def _select_value_fonts(caption: Caption) -> Iterator[TextSpan]:
    """Yield the spans of `caption`, with the value in "$m$ = 2 kg" split off and set in the math font."""
    for previous, span in pairwise([TextSpan(""), *caption.runs]):
        if previous.is_math and not span.is_math and (match := _VALUE_PATTERN.match(span.text)):
            yield span._replace(text=match[0], has_math_font=True)
            yield span._replace(text=span.text[match.end() :])
        else:
            yield span


def _split_words(span: TextSpan) -> list[TextSpan]:
    if span.is_math:
        return [span]
    return [
        span._replace(text=part)
        for word in _WORD_PATTERN.findall(span.text)
        for part in split_at_line_breaks(word)
    ]


def _count_fitting_words(words: list[TextSpan], max_width: float, caption: Caption) -> int:
    if _typeset_line(words, caption)[1].width <= max_width:
        return len(words)
    breaks = [index for index in range(1, len(words)) if _can_break_between(words[index - 1], words[index])]
    # An equation such as "$v$ = 0" is broken only if it is wider than `max_width`.
    outer_breaks = [index for index in breaks if not _is_inside_equation(words, index)]
    if outer_breaks and _typeset_line(words[: outer_breaks[0]], caption)[1].width <= max_width:
        breaks = outer_breaks
    count = breaks[0] if breaks else len(words)
    for index in breaks[1:]:
        if _typeset_line(words[:index], caption)[1].width > max_width:
            break
        count = index
    return count


def _is_inside_equation(words: list[TextSpan], index: int) -> bool:
    """Return whether the word at `index` is the relation or the value that follows a symbol."""
    is_after_relation = index > 1 and words[index - 2].has_math_font and words[index - 2].text in "=≈"
    return words[index].has_math_font or is_after_relation


def _can_break_between(before: TextSpan, after: TextSpan) -> bool:
    """Return whether a line may break here. Math stays with adjacent characters, as in "$v$," and "($x$)"."""
    if after.text.isspace():
        return False
    is_after_space = before.text.isspace() or before.text.endswith("\N{EN SPACE}")
    return is_after_space or bool(UNSPACED_SCRIPT_PATTERN.search(before.text[-1] + after.text[0]))


def _typeset_line(words: list[TextSpan], caption: Caption) -> tuple[list[GlyphOutline], Rect]:
    """Return the glyphs of one line, starting at x = 0 on the baseline, and their bounding box, in ems."""
    glyphs: list[GlyphOutline] = []
    end = 0.0
    gap = 0.0
    for span, space_before, space_after in _reorder_spans(words, caption.is_right_to_left):
        if span.is_math:
            span_glyphs = get_math_outlines(span.text, caption.font)
        elif span.has_math_font:
            span_glyphs = [GlyphOutline(get_text_outline(span.text, MATH_FONT))]
        else:
            is_bold = caption.is_bold or span.is_bold
            span_glyphs = [GlyphOutline(get_text_outline(span.text, caption.font, is_bold))]
        if glyphs and space_before:
            gap = _SPACE_WIDTH
        if span_glyphs := [span_glyph for span_glyph in span_glyphs if len(span_glyph.outline)]:
            glyph_box = Rect.from_points(np.vstack([span_glyph.outline for span_glyph in span_glyphs]))
            shift = np.array([end + gap - glyph_box.left, 0, 0])
            glyphs += [
                GlyphOutline(span_glyph.outline + shift, span_glyph.color or span.color)
                for span_glyph in span_glyphs
            ]
            end = end + gap + glyph_box.width
            gap = _SPACE_WIDTH if space_after else _HAIR_SPACE_WIDTH
    line_box = Rect(0, -_DESCENT, end, _ASCENT)
    return glyphs, Rect.from_rects([line_box, *(Rect.from_points(glyph.outline) for glyph in glyphs)])


def _reorder_spans(words: list[TextSpan], is_right_to_left: bool) -> Iterator[tuple[TextSpan, bool, bool]]:
    """Yield uniform spans in visual order, each with whether a space precedes it and follows it."""
    characters = [
        (word, character)
        for word in words
        for character in (_OBJECT_REPLACEMENT if word.is_math else word.text)
    ]
    order = compute_visual_order("".join(character for _, character in characters), is_right_to_left)

    def get_group_key(entry: tuple[int, bool]) -> tuple[int | None, TextSpan, bool]:
        index, is_reversed = entry
        return (
            index if characters[index][0].is_math else None,
            characters[index][0]._replace(text=""),
            is_reversed,
        )

    for (math_index, style, is_reversed), entries in groupby(order, get_group_key):
        if math_index is not None:
            yield characters[math_index][0], False, False
            continue
        visual_text = "".join(characters[index][1] for index, _ in entries)
        text = RIGHT_TO_LEFT_MARK + visual_text[::-1].strip() if is_reversed else visual_text.strip()
        yield style._replace(text=text), visual_text[0].isspace(), visual_text[-1].isspace()
