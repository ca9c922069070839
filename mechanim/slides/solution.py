"""The content of a solution's slides, from its storyboard."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mechanim.analysis.descriptions import build_alt_text
from mechanim.backends.render_cache import SerializableModel
from mechanim.slides.illustrations import IllustrationRenderer, LayeredPicture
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
from mechanim.storyboard.steps import Storyboard
from mechanim.text.paragraphs import Paragraph, TextLine

FIGURE_ID = ""  # the key of the picture beside a row that has no illustration


class ReasoningPage(SerializableModel):
    """An illustration that builds by clicks beside the figure."""

    picture: LayeredPicture
    narrations: list[TextLine]  # one for each step


class SolutionRow(NamedTuple):
    """One click of the written solution: a text above a formula, either of which may be absent."""

    text: Paragraph | None = None  # with the role "reason" if it is only the caption of the formula
    latex: str = ""
    number: int | None = None
    box_color: str = ""  # of an answer
    cited_indices: tuple[int, ...] = ()  # of the earlier rows whose formulas its slide should have
    picture_id: str = FIGURE_ID
    narration: TextLine = ()
    is_continuation: bool = False  # whether it evaluates the previous row, and so belongs on its slide


class WrittenSolution(SerializableModel):
    rows: list[SolutionRow]
    pictures: dict[str, LayeredPicture]  # by the id of an illustration, or FIGURE_ID


def iterate_solution_content(
    storyboard: Storyboard, narrations: Mapping[str, TextLine]
) -> Iterator[ReasoningPage | WrittenSolution]:
    """Yield a page for each illustration, then the written solution. `narrations` are by step id."""
    steps = [step for step in storyboard.steps if isinstance(step, BoardStep)]
    if not steps:
        return
    renderer = IllustrationRenderer(storyboard)
    for reasoning_steps, picture in renderer.render_reasoning():
        yield ReasoningPage(picture=picture, narrations=[narrations[step.id] for step in reasoning_steps])
    description = build_alt_text(storyboard.example.variants, 0, 0, is_last=False)
    illustrations = {_get_picture_id(step): step.illustration for step in steps}
    yield WrittenSolution(
        rows=[_convert_step(storyboard, step, steps[:index], narrations) for index, step in enumerate(steps)],
        pictures={
            picture_id: renderer.render_side_picture(illustration, description)
            for picture_id, illustration in illustrations.items()
        },
    )


def _get_picture_id(step: BoardStep) -> str:
    return step.illustration.id if step.illustration else FIGURE_ID


def _convert_step(
    storyboard: Storyboard,
    step: BoardStep,
    earlier_steps: list[BoardStep],
    narrations: Mapping[str, TextLine],
) -> SolutionRow:
    source_id = step.source_id if isinstance(step, SubstitutionStep | ResultStep) else ""
    source_ids = step.source_ids if isinstance(step, AlgebraStep) else (source_id,)
    return SolutionRow(
        text=_select_text(storyboard, step, earlier_steps),
        latex=step.colored_latex,
        number=step.number,
        box_color=get_accent_color(storyboard.example.clip.theme) * isinstance(step, ResultStep),
        cited_indices=tuple(
            index
            for index, other in enumerate(earlier_steps)
            if other.id in source_ids
            # The starting equations accumulate, though each illustration has a slide of its own.
            or (
                isinstance(step, EquationStep)
                and isinstance(other, EquationStep)
                and (other.section, other.variant_index) == ("Equations", step.variant_index)
                and step.section == "Equations"
            )
        ),
        picture_id=_get_picture_id(step),
        narration=narrations[step.id],
        is_continuation=any(other.id == source_id for other in earlier_steps[-1:]),
    )


def _select_text(storyboard: Storyboard, step: BoardStep, earlier_steps: list[BoardStep]) -> Paragraph | None:
    line = step.reason
    if isinstance(step, SubstitutionStep):
        # The values are listed once for each variant. A typed solution has only the instructor's words.
        is_first = not any(
            isinstance(other, SubstitutionStep) and other.variant_index == step.variant_index
            for other in earlier_steps
        )
        line = get_given_values(storyboard.example, step.variant_index) if is_first else ()
    if not line:
        return None
    if isinstance(step, TextStep) and step.is_heading:
        return Paragraph(line, role="question")
    if isinstance(step, TextStep | RemarkStep):
        return Paragraph(line, role="formula" if len(line) == 1 and line[0].is_math else "text")
    return Paragraph(line, role="reason")
