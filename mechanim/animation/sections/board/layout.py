"""The keyframe at the end of each step: a side column with the figure, and a scrolling column of lines."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.elements import Element, Layer
from mechanim.animation.dispatch import IllustrationView, create_illustration_view
from mechanim.animation.sections.board.formulas import FormulaLayout, PlacedTerm, layout_formula
from mechanim.graphics.core.cards import CARD_PADDING, make_card_outline
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import make_fill, make_stroke
from mechanim.storyboard.sections.board.colors import get_accent_color
from mechanim.storyboard.sections.board.derived import get_given_values
from mechanim.storyboard.sections.board.steps import (
    AlgebraStep,
    BoardStep,
    EquationStep,
    RemarkStep,
    ResultStep,
    SubstitutionStep,
    TextStep,
)
from mechanim.storyboard.sections.forces.model import FreeBodyIllustration
from mechanim.storyboard.sections.states.energy import EnergyBars
from mechanim.storyboard.steps import Illustration

BOARD_PREFIX = "board/"
_PICTURE_FRACTION, _TYPED_FRACTION, _CARD_FRACTION = 0.45, 0.4, 0.33  # of the width, for the side column
_THUMBNAIL_FRACTION = 0.25  # of the side column's height, above an illustration
_MIN_CARD_FIGURE_FRACTION, _MAX_CARD_FIGURE_FRACTION = 0.28, 0.62  # of the card's height
_MAX_GIVENS_FRACTION = 0.25  # of the card's height
_TOP_SLACK_FRACTION = 0.4  # of the unused height, above the starting equations
# Scales of the text size. A formula has a range, and breaks into lines rather than go below it.
_REASON_SCALE, _PROSE_SCALE, _CARD_NUMBER_SCALE = 0.8, 0.9, 0.65
_FORMULA_SCALES, _CARD_SCALES, _RESULT_SCALES = (0.78, 1.15), (0.64, 0.8), (0.8, 1.25)
# Scene units
_ROW_GAP, _REASON_GAP, _CARD_ROW_GAP, _MAX_EXTRA_GAP = 0.36, 0.18, 0.3, 0.3
_NUMBER_WIDTH, _CARD_NUMBER_WIDTH = 0.8, 0.5
_BOX_PADDING, _HIGHLIGHT_PADDING = 0.28, 0.11
_AXIS_HEIGHT = 0.1  # of an operator's center above the baseline


@dataclass
class Page:
    """A keyframe, with the terms and the box of each visible formula by its step's id."""

    elements: dict[str, Element]
    terms: dict[str, list[PlacedTerm]] = field(default_factory=dict)
    boxes: dict[str, Rect] = field(default_factory=dict)


class _Row(NamedTuple):
    """A step's line, with each part's top left corner at the origin."""

    step: BoardStep
    text: Element | None
    formula: FormulaLayout | None

    @property
    def text_height(self) -> float:
        return -self.text.bounds.bottom + _REASON_GAP * bool(self.formula) if self.text else 0.0

    @property
    def padding(self) -> float:
        return _BOX_PADDING * isinstance(self.step, ResultStep)

    @property
    def height(self) -> float:
        return self.text_height + (self.formula.height + 2 * self.padding if self.formula else 0.0)


def format_term_key(step_id: str, index: int) -> str:
    return f"{BOARD_PREFIX}{step_id}/terms/{index}"


@lru_cache(maxsize=1)
def get_board_layout(context: AnimationContext) -> BoardLayout:
    return BoardLayout(context)


class BoardLayout:
    def __init__(self, context: AnimationContext) -> None:
        self._context = context
        self._steps = [step for step in context.storyboard.steps if isinstance(step, BoardStep)]
        self._font = context.make_caption("").font
        self._is_typed = bool(context.example.script.solution_steps)
        self._has_algebra = any(isinstance(step, EquationStep | AlgebraStep) for step in self._steps)
        self._views: dict[str, IllustrationView] = {}
        self._pictures: dict[tuple[str, Rect], dict[str, Element]] = {}
        self._formulas: dict[tuple[str, float, tuple[float, float]], FormulaLayout] = {}

    def get_view(self, illustration: Illustration) -> IllustrationView:
        if illustration.id not in self._views:
            self._views[illustration.id] = create_illustration_view(illustration, self._context)
        return self._views[illustration.id]

    def draw_page(self, step: BoardStep) -> Page:
        context = self._context
        page = Page(dict(context.get_header(step.section)))
        index = self._steps.index(step)
        history = [
            other
            for other in self._steps[:index]
            if other.variant_index == step.variant_index and not isinstance(other, RemarkStep)
        ]
        # A remark stays until the equation that it explains is complete.
        previous = self._steps[index - 1] if index and isinstance(step, EquationStep) else None
        remarks = [previous] if isinstance(previous, RemarkStep) else []
        if self._is_typed or not self._has_algebra:
            side, column = context.split_columns(_TYPED_FRACTION)
            page.elements |= self._draw_picture(step.illustration, side)
            self._position_rows(page, [*history, step], column)
        elif _has_picture(step):
            side, column = context.split_columns(_PICTURE_FRACTION)
            page.elements |= self._draw_picture(step.illustration, side)
            earlier = list(takewhile(_has_picture, reversed(history)))[::-1]
            rows = [
                self._measure_row(other, column.width)
                for other in (*earlier, *takewhile(_has_picture, self._steps[index:]))
                if not isinstance(other, RemarkStep)
            ]
            slack = max(column.height - sum(row.height + _ROW_GAP for row in rows), 0.0)
            gap = _ROW_GAP + min(slack / (len(rows) + 1), _MAX_EXTRA_GAP)
            top = column.top - _TOP_SLACK_FRACTION * (slack - (gap - _ROW_GAP) * len(rows))
            relation_x = _find_relation_x(rows, column.width)
            self._position_rows(page, [*earlier, *remarks, step], column._replace(top=top), relation_x, gap)
        else:
            side, column = context.split_columns(_CARD_FRACTION)
            evaluated_ids = {
                first.id
                for first, second in pairwise(self._steps)
                if isinstance(second, SubstitutionStep | ResultStep) and second.source_id == first.id
            }
            lines = [other for other in history if not _has_picture(other) or other.id in evaluated_ids]
            self._position_rows(page, [*lines, *remarks, step], column)
            self._position_card(page, step, history, side)
        return page

    def draw_highlight(self, box: Rect) -> Element:
        """Return the background of a cited equation."""
        outline = make_card_outline(box.with_margin(_HIGHLIGHT_PADDING))
        return Element.from_nodes([make_fill(outline, self._context.theme.outline, 0.28)], Layer.FIGURE)

    def _draw_picture(self, illustration: Illustration | None, rect: Rect) -> dict[str, Element]:
        figure = self._context.figure
        if illustration is None:
            return figure.draw_elements(rect)
        if (illustration.id, rect) not in self._pictures:
            boundary = rect.top - _THUMBNAIL_FRACTION * rect.height
            time = get_thumbnail_time(illustration)
            thumbnail = figure.draw_thumbnail(rect._replace(bottom=boundary + CARD_PADDING / 2), time)
            elements = self.get_view(illustration).draw_elements(rect._replace(top=boundary))
            self._pictures[illustration.id, rect] = {**thumbnail, **elements}
        return self._pictures[illustration.id, rect]

    def _get_formula(self, step: BoardStep, width: float, scales: tuple[float, float]) -> FormulaLayout:
        key, context = (step.id, width, scales), self._context
        if key not in self._formulas:
            sizes = scales[0] * context.text_size, scales[1] * context.text_size
            color = get_accent_color(context.theme) if isinstance(step, ResultStep) else context.theme.text
            self._formulas[key] = layout_formula(
                step.latex, step.token_colors, color, self._font, width, sizes
            )
        return self._formulas[key]

    def _measure_row(self, step: BoardStep, width: float) -> _Row:
        context, text, formula = self._context, None, None
        if step.reason:
            is_prose = self._is_typed and not isinstance(step, SubstitutionStep)
            is_prose |= isinstance(step, TextStep | RemarkStep)
            scale, color = (_PROSE_SCALE, "") if is_prose else (_REASON_SCALE, context.theme.quiet_text)
            if len(step.reason) == 1 and step.reason[0].is_math:
                scale = _FORMULA_SCALES[1]
            is_heading = isinstance(step, TextStep) and step.is_heading
            text = context.draw_text(step.reason, 0j, width, scale, color, is_heading)
            text = text.with_transform(min(width / text.bounds.right, 1.0))  # inline math does not wrap
        if isinstance(step, ResultStep):
            formula = self._get_formula(step, width - 2 * _BOX_PADDING, _RESULT_SCALES)
        elif step.latex:
            formula = self._get_formula(step, width - _NUMBER_WIDTH * bool(step.number), _FORMULA_SCALES)
        return _Row(step, text, formula)

    def _position_rows(
        self,
        page: Page,
        steps: Sequence[BoardStep],
        column: Rect,
        relation_x: float = 0.0,
        gap: float = _ROW_GAP,
    ) -> None:
        """Add as many of the last `steps` as fit in `column`."""
        rows: list[_Row] = []
        height = -gap
        for step in reversed(steps):
            row = self._measure_row(step, column.width)
            height += row.height + gap
            if rows and height > column.height:
                break
            rows.insert(0, row)
        top = column.top
        for row in rows:
            prefix = f"{BOARD_PREFIX}{row.step.id}/"
            if row.text:
                page.elements[prefix + "reason"] = row.text.with_transform(offset=complex(column.left, top))
            if formula := row.formula:
                slack = column.width - _NUMBER_WIDTH * bool(row.step.number) - formula.width
                indent = max(min(relation_x - formula.relation_x, slack), row.padding)
                corner = complex(column.left + indent, top - row.text_height - row.padding)
                self._position_formula(page, row.step, formula, corner, column.right, _REASON_SCALE)
                if isinstance(row.step, ResultStep):
                    page.elements[prefix + "box"] = self._draw_box(page.boxes[row.step.id])
            top -= row.height + gap

    def _position_formula(
        self,
        page: Page,
        step: BoardStep,
        formula: FormulaLayout,
        corner: complex,
        right: float,
        number_scale: float,
    ) -> None:
        terms = page.terms[step.id] = [term.with_transform(1.0, corner) for term in formula.terms]
        page.elements |= {format_term_key(step.id, index): term.element for index, term in enumerate(terms)}
        left, top = corner.real, corner.imag
        page.boxes[step.id] = Rect(
            left, top - formula.height, right if step.number else left + formula.width, top
        )
        if step.number:
            color = self._context.theme.quiet_text
            number = self._context.draw_text(f"({step.number})", 0j, scale=number_scale, color=color)
            y = top + formula.last_baseline + _AXIS_HEIGHT
            offset = complex(right - number.bounds.right, y - number.center.imag)
            page.elements[f"{BOARD_PREFIX}{step.id}/number"] = number.with_transform(offset=offset)

    def _draw_box(self, box: Rect) -> Element:
        outline, color = (
            make_card_outline(box.with_margin(_BOX_PADDING)),
            get_accent_color(self._context.theme),
        )
        return Element.from_nodes(
            [make_fill(outline, color, 0.1), make_stroke(outline, color, 3.0)], Layer.FIGURE
        )

    def _draw_givens(self, variant_index: int, max_width: float, max_height: float) -> Element | None:
        """Return the given values at the origin, or None if they do not fit."""
        context = self._context
        if line := get_given_values(context.example, variant_index):
            for scale in (_REASON_SCALE, _CARD_NUMBER_SCALE):
                text = context.draw_text(line, 0j, max_width, scale, context.theme.text)
                if text.bounds.right <= max_width and text.bounds.height <= max_height:
                    return text
        return None

    def _position_card(self, page: Page, step: BoardStep, history: Sequence[BoardStep], rect: Rect) -> None:
        """Add the card with the figure, the givens, and the equations and answers that left the column."""
        inner = rect.with_margin(-CARD_PADDING)
        citations = [
            other.source_ids if isinstance(other, AlgebraStep) else (other.source_id,)
            for other in self._steps[self._steps.index(step) :]
            if isinstance(other, AlgebraStep | SubstitutionStep | ResultStep)
        ]

        def find_next_citation(other: BoardStep) -> int:
            return next((index for index, ids in enumerate(citations) if other.id in ids), len(citations))

        candidates = [
            other
            for other in history
            if other.id not in page.terms
            and other.latex
            and (isinstance(other, EquationStep | ResultStep) or find_next_citation(other) < len(citations))
        ]
        candidate_formulas = {
            other.id: self._get_formula(other, inner.width - _CARD_NUMBER_WIDTH, _CARD_SCALES)
            for other in sorted(
                candidates, key=lambda other: (find_next_citation(other), -history.index(other))
            )
        }
        max_height = (1 - _MIN_CARD_FIGURE_FRACTION) * inner.height
        cited_height = sum(
            candidate_formulas[other.id].height + _CARD_ROW_GAP
            for other in candidates
            if citations and other.id in citations[0]
        )
        givens_height = min(max_height - cited_height - _CARD_ROW_GAP, _MAX_GIVENS_FRACTION * inner.height)
        givens = self._draw_givens(step.variant_index, inner.width, givens_height)
        formulas, height = {}, givens.bounds.height + _CARD_ROW_GAP if givens else 0.0
        for step_id, formula in candidate_formulas.items():
            if height + formula.height + _CARD_ROW_GAP <= max_height:
                formulas[step_id] = formula
                height += formula.height + _CARD_ROW_GAP
        top = inner.top - min(inner.height - height, _MAX_CARD_FIGURE_FRACTION * inner.height)
        page.elements["card/illustration"] = self._context.draw_card(rect)
        page.elements |= self._context.figure.draw_thumbnail(inner._replace(bottom=top))
        if givens:
            givens = givens.with_transform(
                offset=complex(inner.left, top - _CARD_ROW_GAP - givens.bounds.top)
            )
            page.elements[f"{BOARD_PREFIX}givens/{step.variant_index}"] = givens
            top = givens.bounds.bottom
        for other in candidates:
            if other.id in formulas:
                corner = complex(inner.left, top - _CARD_ROW_GAP)
                self._position_formula(
                    page, other, formulas[other.id], corner, inner.right, _CARD_NUMBER_SCALE
                )
                top = page.boxes[other.id].bottom


def _find_relation_x(rows: Sequence[_Row], width: float) -> float:
    """Return the distance from the left of a column of `width` at which the equals signs line up."""
    formulas = [row.formula for row in rows if row.formula]
    left = max((formula.relation_x for formula in formulas), default=0.0)
    right = max((formula.width - formula.relation_x for formula in formulas), default=0.0)
    return left + max(width - _NUMBER_WIDTH - left - right, 0.0) / 2


def _has_picture(step: BoardStep) -> bool:
    """Return whether the side column of a derived `step` has its picture, rather than the card."""
    return step.section == "Equations" or step.illustration is not None


def get_thumbnail_time(illustration: Illustration) -> float:
    """Return the time in s that the thumbnail above `illustration` shows."""
    if isinstance(illustration, FreeBodyIllustration):
        return illustration.time
    # The remarks on an energy equation are about its final state, as in "the wagon stops".
    return illustration.times[1] if isinstance(illustration, EnergyBars) else 0.0
