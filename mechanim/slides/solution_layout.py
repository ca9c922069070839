"""Layout of a written solution on slides: rows with aligned equals signs, beside a picture."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

from mechanim.slides.illustrations import LayeredPicture
from mechanim.slides.pagination import GUTTER_WIDTH, TOP_FRACTION, PageLayout, PositionedText, TextBounds
from mechanim.slides.solution import FIGURE_ID, SolutionRow, WrittenSolution
from mechanim.slides.typst_compiler import TypstTextBox
from mechanim.text.paragraphs import Paragraph
from mechanim.text.templates import TextSpan
from mechanim.text.terms import split_terms

type BoxMeasurer = Callable[[Sequence[TypstTextBox]], list[tuple[float, float]]]

_FONT_SIZES = (26, 24, 22, 20)  # points
_TEXT_FRACTIONS = (0.53, 0.7, 1.0)  # of the body's width; a wider column is only for a wide formula
_MIN_FORMULA_SCALE = 0.85  # of the font size, unless the formula is wider than the slide
_REASON_SCALE, _TEXT_SCALE = 0.8, 0.95
_MIN_TEXT_SIZE = 18  # points
_RELATIONS = ("=", "≈", "<", ">")
# Lengths in ems
_FORMULA_MARGIN = 1.0  # which each writer adds on the left of a formula
_LINE_PADDING = 0.3  # the vertical inset of a box in text_boxes.typ
_NUMBER_WIDTH, _OPERATOR_GAP, _CONTINUATION_INDENT = 1.9, 0.32, 1.0
_ROW_GAP, _EVALUATION_GAP, _MAX_EXTRA_GAP, _TEXT_GAP = 0.45, 0.25, 0.5, 0.12
_BOX_PADDING = (0.5, 0.2)  # horizontal and vertical


class _FormulaLine(NamedTuple):
    latex: str
    width: float  # points
    height: float


class _MeasuredRow(NamedTuple):
    row: SolutionRow
    text_scale: float
    text_height: float  # points, as are the other lengths
    lines: list[_FormulaLine]
    formula_scale: float
    relation_x: float  # the width of the formula before its first relation
    padding: float  # of an answer's box, above and below

    @property
    def height(self) -> float:
        return self.text_height + sum(line.height for line in self.lines) + 2 * self.padding

    @property
    def width(self) -> float:
        return max((line.width for line in self.lines), default=0.0)


def paginate_solution(
    solution: WrittenSolution, bounds: TextBounds, measure_boxes: BoxMeasurer
) -> list[PageLayout]:
    """Return the slides of `solution` in `bounds`. A slide repeats the earlier formulas that it cites."""
    return list(_SolutionPaginator(solution, bounds, measure_boxes).iterate_pages())


def position_picture(picture: LayeredPicture, column: TextBounds) -> tuple[TextBounds, LayeredPicture]:
    width, height = picture.pixel_size
    return column.fit_aspect_ratio(width / height), picture


def _make_formula(latex: str, color: str = "") -> Paragraph:
    return Paragraph((TextSpan(latex, is_math=True, color=color),), role="formula")


def _split_fragments(latex: str) -> list[str]:
    """Return the terms of `latex`, each with the operator before it."""
    first, *parts = split_terms(latex)
    return [first, *(f"{sign} {term}" for sign, term in zip(parts[::2], parts[1::2], strict=True))]


class _SolutionPaginator:
    def __init__(self, solution: WrittenSolution, bounds: TextBounds, measure_boxes: BoxMeasurer) -> None:
        self._rows, self._pictures, self._bounds = solution.rows, solution.pictures, bounds
        self._measure_boxes = measure_boxes
        self._measure_rows = cache(self._measure_all_rows)

    def iterate_pages(self) -> Iterator[PageLayout]:
        groups = [
            list(indices)
            for _, indices in groupby(range(len(self._rows)), lambda index: self._rows[index].picture_id)
        ]
        while groups:
            indices = groups.pop(0)
            # Short algebra stays beside the illustration of its equations.
            has_algebra = bool(groups) and self._rows[groups[0][0]].picture_id == FIGURE_ID
            if has_algebra and self._select_font_size(indices + groups[0], _FONT_SIZES[:2]):
                indices += groups.pop(0)
            while indices:
                count = self._count_fitting_rows(indices)
                yield self._lay_out_page(indices[:count])
                indices = indices[count:]

    def _count_fitting_rows(self, indices: Sequence[int]) -> int:
        """Return how many of `indices` go on the next slide, which avoids ending within an evaluation."""
        if self._select_font_size(indices, _FONT_SIZES):
            return len(indices)
        counts = [
            count
            for count in range(1, len(indices))
            if self._select_font_size(indices[:count], _FONT_SIZES[-1:])
        ]

        def rank_break(count: int) -> tuple[int, ...]:
            last, following = (self._rows[index] for index in indices[count - 1 : count + 1])
            is_late = 2 * count >= counts[-1]
            # An answer ends a part, and a text introduces the formula after it.
            preferences = not following.is_continuation, bool(last.box_color), bool(last.latex)
            return *(is_late and value for value in preferences), count

        return max(counts, key=rank_break, default=1)

    def _select_font_size(self, indices: Sequence[int], font_sizes: Sequence[float]) -> float | None:
        """Return the first of `font_sizes` at which the rows and their citations fit one slide, or None."""
        cited_indices = self._list_cited_indices(indices)
        return next(
            (size for size in font_sizes if self._has_space(cited_indices, indices, size)),
            None,
        )

    def _list_cited_indices(self, indices: Sequence[int]) -> list[int]:
        cited_indices = {other for index in indices for other in self._rows[index].cited_indices}
        return sorted(index for index in cited_indices if index < indices[0])

    def _select_width(self, indices: Sequence[int], font_size: float) -> float:
        """Return the narrowest text column that has space for each term of the rows at `indices`."""
        required_width = font_size * max(
            _MIN_FORMULA_SCALE * max(self._fragment_widths[index], default=0) + self._get_reserved_ems(index)
            for index in indices
        )
        widths = [fraction * self._bounds.width for fraction in _TEXT_FRACTIONS]
        return next((width for width in widths if width >= required_width), widths[-1])

    def _collect_rows(
        self, cited_indices: Sequence[int], indices: Sequence[int], font_size: float
    ) -> tuple[list[_MeasuredRow], float]:
        """Return the cited formulas followed by the rows at `indices`, and the width of their column."""
        width = self._select_width([*cited_indices, *indices], font_size)
        rows = self._measure_rows(font_size, width)
        cited_rows = [
            rows[index]._replace(row=rows[index].row._replace(text=None), text_height=0.0)
            for index in cited_indices
        ]
        return [*cited_rows, *(rows[index] for index in indices)], width

    def _has_space(self, cited_indices: Sequence[int], indices: Sequence[int], font_size: float) -> bool:
        rows, width = self._collect_rows(cited_indices, indices, font_size)
        # A larger font must not shrink the picture.
        is_narrowest = width == self._select_width([*cited_indices, *indices], _FONT_SIZES[-1])
        return is_narrowest and _sum_heights(rows, font_size) <= self._bounds.height

    def _lay_out_page(self, indices: Sequence[int]) -> PageLayout:
        bounds, cited_indices = self._bounds, self._list_cited_indices(indices)
        font_size = self._select_font_size(indices, _FONT_SIZES) or _FONT_SIZES[-1]
        while cited_indices and not self._has_space(cited_indices, indices, font_size):
            del cited_indices[0]
        rows, width = self._collect_rows(cited_indices, indices, font_size)
        spare_height = max(bounds.height - _sum_heights(rows, font_size), 0.0)
        extra_gap = min(spare_height / (len(rows) + 1), _MAX_EXTRA_GAP * font_size)
        top = bounds.top + TOP_FRACTION * (spare_height - extra_gap * (len(rows) - 1))
        column = bounds._replace(top=top, width=width)
        texts: list[list[PositionedText]] = []
        for row, relation_x in zip(rows, _align_relations(rows, width, font_size), strict=True):
            top += (_get_gap(row.row) * font_size + extra_gap) * bool(texts)
            texts.append(list(_position_row(row, column._replace(top=top), relation_x, font_size)))
            top += row.height
        first_count = len(cited_indices) + 1
        offset = width + GUTTER_WIDTH
        picture = self._pictures[self._rows[indices[0]].picture_id]
        picture_column = bounds._replace(left=bounds.left + offset, width=bounds.width - offset)
        return PageLayout(
            font_size,
            None,
            [[text for row_texts in texts[:first_count] for text in row_texts], *texts[first_count:]],
            picture=position_picture(picture, picture_column) if offset < bounds.width else None,
            narrations=[self._rows[index].narration for index in indices],
        )

    def _get_reserved_ems(self, index: int) -> float:
        return _get_margins(self._rows[index]) + _CONTINUATION_INDENT

    def _measure_formulas(self, formulas: Sequence[Sequence[str]]) -> list[list[tuple[float, float]]]:
        """Return the (width, height) in ems of each formula of each sequence."""
        boxes = [TypstTextBox([_make_formula(latex)], 1, None) for group in formulas for latex in group]
        sizes = iter(self._measure_boxes(boxes))
        return [[next(sizes) for _ in group] for group in formulas]

    @cached_property
    def _fragments(self) -> list[list[str]]:
        """The parts of each row between which a line may break. A displayed formula in a text has none."""
        return [
            _split_fragments(row.latex)
            if row.latex
            else [span.text for span in row.text.runs if row.text.role == "formula"]
            if row.text
            else []
            for row in self._rows
        ]

    @cached_property
    def _fragment_widths(self) -> list[list[float]]:
        return [
            [width + _OPERATOR_GAP for width, _ in sizes] for sizes in self._measure_formulas(self._fragments)
        ]

    @cached_property
    def _left_widths(self) -> list[float]:
        """The width in ems of each row's formula before its first relation, or 0 if it has none."""
        left_sides = [
            [
                " ".join(parts[:index])
                for index, part in enumerate(parts)
                if index and part.startswith(_RELATIONS)
            ][:1]
            for parts in self._fragments
        ]
        return [sizes[0][0] + _OPERATOR_GAP if sizes else 0.0 for sizes in self._measure_formulas(left_sides)]

    def _measure_all_rows(self, font_size: float, width: float) -> list[_MeasuredRow]:
        scales, wrapped_formulas = [], []
        for index, row in enumerate(self._rows):
            widths = self._fragment_widths[index] if row.latex else []
            max_width = width / font_size - self._get_reserved_ems(index)
            # A formula shrinks a little rather than break.
            scale = min((max_width + _CONTINUATION_INDENT) / (sum(widths) or 1), 1.0)
            scale = scale if scale >= _MIN_FORMULA_SCALE else min(max_width / max(widths), 1.0)
            scales.append(scale)
            limit = (max_width + _CONTINUATION_INDENT) / scale + 1e-6
            wrapped_formulas.append(_wrap_fragments(self._fragments[index], widths, limit))
        text_scales = [_get_text_scale(row, font_size) for row in self._rows]
        text_sizes = self._measure_boxes(
            [
                TypstTextBox([row.text] if row.text else [], scale * font_size, width)
                for row, scale in zip(self._rows, text_scales, strict=True)
            ]
        )
        rows = []
        for index, line_sizes in enumerate(self._measure_formulas(wrapped_formulas)):
            row, em_size = self._rows[index], scales[index] * font_size
            lines = [
                _FormulaLine(latex, line_width * em_size, (line_height + _LINE_PADDING) * em_size)
                for latex, (line_width, line_height) in zip(wrapped_formulas[index], line_sizes, strict=True)
            ]
            rows.append(
                _MeasuredRow(
                    row,
                    text_scales[index],
                    text_sizes[index][1] + _TEXT_GAP * font_size * bool(lines) if row.text else 0.0,
                    lines,
                    scales[index],
                    self._left_widths[index] * em_size,
                    _BOX_PADDING[1] * font_size * bool(row.box_color),
                )
            )
        return rows


def _get_text_scale(row: SolutionRow, font_size: float) -> float:
    scale = {"reason": _REASON_SCALE, "text": _TEXT_SCALE}.get(row.text.role if row.text else "", 1.0)
    return max(scale, _MIN_TEXT_SIZE / font_size)


def _wrap_fragments(fragments: Sequence[str], widths: Sequence[float], max_width: float) -> list[str]:
    """Return lines of at most `max_width` ems, which break before a relation if possible."""
    lines: list[str] = []
    start = 0
    while start < len(widths):
        limit = max_width - _CONTINUATION_INDENT * bool(lines)
        ends = [end for end in range(start + 1, len(widths) + 1) if sum(widths[start:end]) <= limit]
        end = max(
            ends,
            key=lambda end: (end == len(widths) or (end > 1 and fragments[end].startswith(_RELATIONS)), end),
            default=start + 1,
        )
        lines.append(" ".join(fragments[start:end]))
        start = end
    return lines


def _get_gap(row: SolutionRow) -> float:
    """Return the space above `row`, in ems."""
    return _ROW_GAP if row.text or row.box_color else _EVALUATION_GAP


def _sum_heights(rows: Sequence[_MeasuredRow], font_size: float) -> float:
    return sum(row.height for row in rows) + font_size * sum(_get_gap(row.row) for row in rows[1:])


def _align_relations(rows: Sequence[_MeasuredRow], width: float, font_size: float) -> list[float]:
    """Return the position of each row's relation, which as many rows share as fit a column of `width`.

    A formula and its evaluation always share one.
    """
    chains: list[list[_MeasuredRow]] = []
    for row in rows:
        if not (chains and row.row.is_continuation):
            chains.append([])
        chains[-1].append(row)
    min_positions = [max(row.relation_x for row in chain) for chain in chains]

    def can_align(index: int, x: float) -> bool:
        return x >= min_positions[index] and all(
            x - row.relation_x + row.width <= width - font_size * _get_margins(row.row)
            for row in chains[index]
        )

    shared_x = max(
        min_positions,
        key=lambda x: (
            sum(bool(chain[0].lines) and can_align(index, x) for index, chain in enumerate(chains)),
            -x,
        ),
    )
    return [
        shared_x if can_align(index, shared_x) else min_positions[index]
        for index, chain in enumerate(chains)
        for _ in chain
    ]


def _get_margins(row: SolutionRow) -> float:
    """Return the width in ems of a column that the formula of `row` cannot use."""
    return _FORMULA_MARGIN + (_NUMBER_WIDTH if row.number else _BOX_PADDING[0])


def _position_row(
    measured: _MeasuredRow, column: TextBounds, relation_x: float, font_size: float
) -> Iterator[PositionedText]:
    row, scale = measured.row, measured.formula_scale
    if row.text:
        text_height = measured.text_height - _TEXT_GAP * font_size * bool(measured.lines)
        yield PositionedText(column._replace(height=text_height), [row.text], scale=measured.text_scale)
    right = column.left + column.width - _NUMBER_WIDTH * font_size * bool(row.number)
    margin = _FORMULA_MARGIN * font_size
    top = column.top + measured.text_height + measured.padding
    left = column.left + margin + max(relation_x - measured.relation_x, 0.0)
    if left + measured.width > right:
        left = column.left + margin
    bounds = column
    for index, line in enumerate(measured.lines):
        indent = measured.relation_x + _CONTINUATION_INDENT * font_size * (
            not line.latex.startswith(_RELATIONS)
        )
        indent = max(min(indent, right - left - line.width), 0.0) * bool(index)
        line_left = left + indent - margin * scale
        bounds = TextBounds(line_left, top, right - line_left, line.height)
        box = TextBounds(left + indent, top, line.width, line.height)
        box = box.with_padding(-_BOX_PADDING[0] * font_size, -measured.padding)
        formula = _make_formula(line.latex, row.box_color)
        yield PositionedText(bounds, [formula], box if row.box_color else None, scale, row.box_color)
        top += line.height
    if row.number:
        number_scale = max(_REASON_SCALE, _MIN_TEXT_SIZE / font_size)
        height = 1.3 * number_scale * font_size
        number_left = right + 0.3 * font_size
        number_bounds = TextBounds(number_left, top - (bounds.height + height) / 2, 2 * font_size, height)
        paragraph = Paragraph((TextSpan(f"({row.number})"),), role="reason")
        yield PositionedText(number_bounds, [paragraph], scale=number_scale)
