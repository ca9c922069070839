"""The teaching text of a clip: its problem statement, questions and worked solution."""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import NamedTuple

from mechanim.analysis.notation.meanings import StateTime, StepKind
from mechanim.analysis.timeline import Timeline
from mechanim.analysis.variants import SolvedVariant
from mechanim.analysis.worked_solution import build_worked_solution
from mechanim.clip.claims.compiler import format_choice_key
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.text.paragraphs import Paragraph, TextLine, split_paragraphs
from mechanim.text.templates import TextSpan


class Question(NamedTuple):
    """The text of one pause: the question, its choices, and the answer."""

    text: TextLine
    choices: list[TextLine]
    correct_indices: list[int]
    answer: list[Paragraph]
    feedback: list[list[Paragraph]]  # one list for each choice

    def list_paragraphs(self, is_marked: bool = False) -> list[Paragraph]:
        """Return the question and its lettered choices. If `is_marked`, mark the correct ones."""
        choices = [
            Paragraph(
                choice, letter, role="correct" if is_marked and index in self.correct_indices else "choice"
            )
            for index, (letter, choice) in enumerate(zip(ascii_uppercase, self.choices, strict=False))
        ]
        return [Paragraph(self.text, role="question"), *choices] if self.text else choices

    def list_revealed(self) -> list[Paragraph]:
        """Return the question, its marked choices, each followed by its feedback, and the answer."""
        paragraphs = self.list_paragraphs(is_marked=True)
        header_count = len(paragraphs) - len(self.choices)
        revealed = paragraphs[:header_count]
        for choice, feedback in zip(paragraphs[header_count:], self.feedback, strict=True):
            revealed += [choice, *map(_align_with_choice, feedback)]
        return [*revealed, *self.answer]


def _align_with_choice(paragraph: Paragraph) -> Paragraph:
    """Return `paragraph` with the hanging indent of a choice, which a blank marker produces."""
    if paragraph.role == "formula":
        return paragraph._replace(depth=1)
    return paragraph._replace(role="feedback", marker=paragraph.marker or "\u00a0")


class DerivedStep(NamedTuple):
    """One line of a derivation."""

    reason: TextLine
    latex: str  # an equation, only the symbol of an answer with no formula, or "" for a remark
    number: int | None = None
    cited_numbers: tuple[int, ...] = ()  # of the equations that `reason` refers to
    answer_name: str = ""
    text: str = ""  # the equation and its `value_forms`, as one line of Unicode
    value_forms: tuple[str, ...] = ()  # of the answer in LaTeX: with the numbers substituted, and evaluated
    heading: TextLine = ()  # the label of the variant that starts here
    kind: StepKind = "equation"
    variant_index: int = 0  # in the clip's solved variants, and so in their derivations
    # Of a starting equation, which may be an answer too. It is "" for the definition of a find, and for an
    # equation that takes no part in the algebra, such as v = dx/dt.
    principle: str = ""
    bodies: tuple[str, ...] = ()  # the names of those that a starting equation is about
    times: tuple[StateTime, ...] = ()  # its instant, or the two states that it relates
    direction: complex | None = None  # the unit vector x + iy of a component equation's positive axis
    axis_point: complex | None = None  # m, about which torques or angular momenta are taken
    template: str = ""  # of `reason`, in English
    arguments: Mapping[str, str] = {}  # of `template`
    symbols: tuple[str, ...] = ()  # the keys of `Derivation.symbols` that are in `latex`
    eliminated_symbols: tuple[str, ...] = ()  # the unknowns and masses of the cited lines that it lacks

    @property
    def number_latex(self) -> str:
        return rf" \qquad \text{{({self.number})}}" if self.number else ""

    def list_paragraphs(self) -> list[Paragraph]:
        """Return the heading, the reason and the numbered formula. A line may break before each form."""
        forms = [self.latex, *(f"= {form}" for form in self.value_forms)]
        forms[-1] += self.number_latex
        paragraphs = [
            Paragraph(self.heading, role="question"),
            Paragraph(self.reason),
            Paragraph(tuple(TextSpan(form, is_math=True) for form in forms if form), role="formula"),
        ]
        return [paragraph for paragraph in paragraphs if paragraph.runs]


class ClipScript(NamedTuple):
    """The text of a clip. Only `answered_title`, the answers and the steps may contain a result."""

    title: TextLine
    answered_title: TextLine
    statement: list[Paragraph]
    questions: list[Question]  # one for each pause, in playback order
    solution_steps: list[list[Paragraph]]  # from [[solution]]
    derived_steps: tuple[DerivedStep, ...] = ()  # only if there is no [[solution]]

    def list_steps(self) -> list[list[Paragraph]]:
        """Return the paragraphs of each step of the written or the derived solution."""
        return self.solution_steps or [step.list_paragraphs() for step in self.derived_steps]


def build_script(variant: SolvedVariant, timeline: Timeline) -> ClipScript:
    """Return the clip's text. Raise InputError if a solution step disagrees with the simulation."""
    title = variant.format_label("title")
    return ClipScript(
        title=title.masked_caption.runs,
        answered_title=title.runs,
        statement=split_paragraphs(variant.format_label(STATEMENT_LABEL).masked_caption.runs),
        questions=[
            _build_question(variant, int(timeline.pause_indices[frame])) for frame in timeline.pause_starts
        ],
        solution_steps=build_worked_solution(variant),
    )


def _build_question(variant: SolvedVariant, index: int) -> Question:
    pause = variant.clip.playback.pauses[index]
    key = f"playback.pauses[{index + 1}]"
    assert not pause.has_auto_choices, f"{key} needs `fill_auto_choices` first."
    choice_keys = [format_choice_key(index, choice_index) for choice_index in range(len(pause.choices))]
    return Question(
        text=variant.format_label(f"{key}.text").masked_caption.runs,
        # Choices are not masked: the correct one is unmarked, so it reveals nothing.
        choices=[variant.format_label(choice_key).runs for choice_key in choice_keys],
        correct_indices=list(variant.correct_choices[index]),
        answer=[
            paragraph._replace(role="answer") if paragraph.role == "text" else paragraph
            for paragraph in split_paragraphs(variant.format_label(f"{key}.answer").runs)
        ],
        feedback=[
            split_paragraphs(variant.format_label(f"{choice_key}.feedback").runs)
            for choice_key in choice_keys
        ],
    )
