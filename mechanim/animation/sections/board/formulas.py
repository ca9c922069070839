"""Layout of a formula in lines, as terms whose glyphs are grouped by token."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mechanim.animation.core.elements import Element
from mechanim.graphics.core.glyphs import GlyphOutline
from mechanim.graphics.core.math_parts import PART_GAP, arrange_math_parts, typeset_math_part
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.shapes import Shape, make_fill_style
from mechanim.text.terms import apply_token_colors, list_tokens, split_factors, split_terms

_LINE_GAP, _CONTINUATION_INDENT = 0.4, 1.2  # ems
_BREAK_OPERATORS = ("=", "≈", "<", ">", "+", "-", "/", r"\times")
_MAX_SHRINKAGE = 1.2  # the factor below the minimum size
_PRODUCT_RANK = 1  # of a line break between two factors
_COEFFICIENT_PATTERN = re.compile(r"-?\\frac\{\d+\}\{\d+\}.")  # which is set small, as in ½ m v²
_ENCLOSURE_PATTERN = re.compile(r"(-?)(?:\\left\((.*)\\right\)(\^\{[^{}]*\})?|\\sqrt\{(.*)\}|\\frac(\{.*\}))")


class GlyphGroup(NamedTuple):
    """The glyphs of one token, or one other glyph, such as an operator."""

    key: str  # equal for groups that look alike
    kind: str  # as in `MathToken`, or "" for another glyph
    element: Element


@dataclass(frozen=True, eq=False)
class PlacedTerm:
    """A term, with the operator before it."""

    latex: str
    groups: tuple[GlyphGroup, ...]
    operator_count: int  # of leading `groups`

    @cached_property
    def element(self) -> Element:
        return merge_groups(self.groups)

    def with_transform(self, scale: float, offset: complex) -> PlacedTerm:
        groups = (
            group._replace(element=group.element.with_transform(scale, offset)) for group in self.groups
        )
        return PlacedTerm(self.latex, tuple(groups), self.operator_count)


class FormulaLayout(NamedTuple):
    """A formula in scene units, with the top left corner of its box at the origin."""

    terms: tuple[PlacedTerm, ...]
    width: float
    height: float
    relation_x: float  # of the left of the first relation
    last_baseline: float


class _Fragment(NamedTuple):
    term_index: int
    latex: str
    is_operator: bool  # whether it is the operator before its term


def merge_groups(groups: Sequence[GlyphGroup]) -> Element:
    return Element(tuple(shape for group in groups for shape in group.element.shapes))


def layout_formula(
    latex: str,
    colors: Sequence[str],
    text_color: str,
    font: str,
    max_width: float,
    sizes: tuple[float, float],
) -> FormulaLayout:
    """Lay out `latex` within `max_width`, at an em size in the range `sizes`, in as few lines as possible.

    `colors` has one color for each token, or "" for `text_color`.
    """
    min_size, max_size = sizes
    parts = split_terms(latex)
    whole_parts = [_Fragment((index + 1) // 2, part, bool(index % 2)) for index, part in enumerate(parts)]
    fragments = [
        part._replace(latex=text)
        for part in whole_parts
        for text in _split_wide_part(part.latex, font, max_width / min_size - 2 * _CONTINUATION_INDENT)
    ]
    # A slightly smaller fraction or root is easier to read than a broken one.
    is_shrunk = (
        fragments != whole_parts and _measure_line(whole_parts, font) <= _MAX_SHRINKAGE * max_width / min_size
    )
    lines = [whole_parts] if is_shrunk else _break_lines(fragments, font, max_width / min_size)
    remaining_colors = iter(colors)
    groups: list[tuple[_Fragment, GlyphGroup]] = []
    top = width = baseline = 0.0
    for line_index, line in enumerate(lines):
        boxes = [_measure_fragment(fragment.latex, font) for fragment in line]
        baseline = top - max(box.top for box in boxes)
        offset = complex(_CONTINUATION_INDENT * bool(line_index), baseline)
        arranged = arrange_math_parts([_tag_tokens(fragment.latex) for fragment in line], font)
        for fragment, glyphs in zip(line, arranged, strict=True):
            token_colors = [next(remaining_colors) or text_color for _ in list_tokens(fragment.latex)]
            groups += [
                (fragment, group)
                for group in _group_glyphs(fragment.latex, glyphs, token_colors, text_color, offset)
            ]
        width = max(width, offset.real + _measure_line(line, font))
        top = baseline + min(box.bottom for box in boxes) - _LINE_GAP
    size = min(max_size, max_width / width)
    terms = []
    for index, items in groupby(groups, lambda item: item[0].term_index):
        term_fragments, term_groups = zip(*items, strict=True)
        operator_count = sum(fragment.is_operator for fragment in term_fragments)
        terms.append(PlacedTerm(parts[2 * index], term_groups, operator_count).with_transform(size, 0j))
    relation_x = next(
        (
            term.element.bounds.left
            for term, sign in zip(terms[1:], parts[1::2], strict=True)
            if sign not in "+-"
        ),
        0.0,
    )
    return FormulaLayout(tuple(terms), width * size, -(top + _LINE_GAP) * size, relation_x, baseline * size)


def _format_tag(index: int) -> str:
    return f"#10{index:04d}"


def _tag_tokens(latex: str) -> str:
    """Return `latex` with a distinct color for each token, which identifies its glyphs after typesetting."""
    tagged = apply_token_colors(latex, [_format_tag(index) for index in range(len(list_tokens(latex)))])
    return tagged.replace("frac", "tfrac", 1) if _COEFFICIENT_PATTERN.match(latex) else tagged


def _measure_fragment(latex: str, font: str) -> Rect:
    return typeset_math_part(_tag_tokens(latex), font)[1]


def _measure_line(line: Sequence[_Fragment], font: str) -> float:
    return sum(_measure_fragment(fragment.latex, font).width + PART_GAP for fragment in line) - PART_GAP


def _group_glyphs(
    latex: str, glyphs: Sequence[GlyphOutline], colors: Sequence[str], text_color: str, offset: complex
) -> Iterator[GlyphGroup]:
    def make_element(outlines: Sequence[GlyphOutline], color: str) -> Element:
        shift = offset.real, offset.imag, 0.0
        return Element(tuple(Shape(glyph.outline + shift, make_fill_style(color)) for glyph in outlines))

    tokens = list_tokens(latex)
    tags = [_format_tag(index) for index in range(len(tokens))]
    shared_color = colors[0] if len(set(colors)) == 1 and len(colors) > 1 else text_color
    for glyph in glyphs:
        if glyph.color not in tags:
            key = np.sign(np.round(np.diff(glyph.outline[:, :2], axis=0), 4)).astype(int).tobytes().hex()
            yield GlyphGroup(key, "", make_element([glyph], shared_color))
    for token, tag, color in zip(tokens, tags, colors, strict=True):
        if outlines := [glyph for glyph in glyphs if glyph.color == tag]:
            yield GlyphGroup(token.key, token.kind, make_element(outlines, color))


def _split_wide_part(latex: str, font: str, max_width: float) -> list[str]:
    """Return `latex` as fragments of at most `max_width` ems. A root becomes a power, and a bar a slash."""
    if _measure_fragment(latex, font).width <= max_width:
        return [latex]
    parts = split_terms(latex)
    if len(parts) == 1:
        parts = split_factors(latex)
    if len(parts) == 1:
        match = _ENCLOSURE_PATTERN.fullmatch(latex)
        if not match:
            return [latex]
        sign, content, exponent, radicand, fraction = match.groups("")
        if fraction:
            numerator, denominator = _split_fraction(fraction)
            parts = [f"{sign}[", numerator, "]", "/", "[", denominator, "]"]
        else:
            parts = [f"{sign}[", content or radicand, "]^{1/2}" if radicand else f"]{exponent}"]
    return [fragment for part in parts for fragment in _split_wide_part(part, font, max_width)]


def _split_fraction(arguments: str) -> tuple[str, str]:
    """Return the contents of the two groups in `arguments`, "{numerator}{denominator}"."""
    end = next(
        match.start()
        for match in re.finditer(r"\}\{", arguments)
        if arguments.count("{", 0, match.start()) == arguments.count("}", 0, match.start()) + 1
    )
    return arguments[1:end], arguments[end + 2 : -1]


def _break_lines(fragments: list[_Fragment], font: str, max_width: float) -> list[list[_Fragment]]:
    """Break before a relation if possible, or else before the last operator that fits."""
    lines: list[list[_Fragment]] = []
    while fragments:
        width = max_width - _CONTINUATION_INDENT * bool(lines)
        counts = [
            count for count in range(1, len(fragments) + 1) if _measure_line(fragments[:count], font) <= width
        ]
        count = max(counts, key=lambda count: (_rank_break(fragments, count), count), default=1)
        if lines:  # otherwise "+ b = c" reads as an equation of its own
            count = next((index for index in range(1, count) if fragments[index].latex == "="), count)
        lines.append(fragments[:count])
        is_in_product = _rank_break(fragments, count) == _PRODUCT_RANK
        fragments = fragments[count:]
        if is_in_product:
            fragments = [fragments[0]._replace(latex=r"\times"), *fragments]
    return lines


def _rank_break(fragments: Sequence[_Fragment], count: int) -> int:
    """Return how good a line break after `count` of `fragments` is. Higher is better."""
    if count == len(fragments):
        return 4
    before, after = fragments[count - 1].latex, fragments[count].latex
    if before in _BREAK_OPERATORS or before.endswith("[") or after.startswith("]"):
        return -1
    if count == 1:
        return 0
    return 3 if after in ("=", "/") else 2 if after in _BREAK_OPERATORS else _PRODUCT_RANK
