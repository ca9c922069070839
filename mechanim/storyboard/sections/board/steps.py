"""The steps that each add one line to the written solution."""

from dataclasses import dataclass

from mechanim.storyboard.steps import Illustration, Step
from mechanim.text.paragraphs import TextLine
from mechanim.text.terms import apply_token_colors


@dataclass(frozen=True, kw_only=True)
class BoardStep(Step):
    """A reason above a formula, either of which may be empty."""

    reason: TextLine = ()
    latex: str = ""
    token_colors: tuple[str, ...] = ()  # for each of `list_tokens(latex)`; "" for the text's color
    number: int | None = None
    illustration: Illustration | None = None
    variant_index: int = 0

    @property
    def colored_latex(self) -> str:
        return apply_token_colors(self.latex, self.token_colors)


@dataclass(frozen=True, kw_only=True)
class TextStep(BoardStep):
    """A passage of a typed solution, or a variant's heading."""

    is_heading: bool = False


@dataclass(frozen=True, kw_only=True)
class RemarkStep(BoardStep):
    """Why a case holds, or what a symbol means. It stays only for the next equation."""


@dataclass(frozen=True, kw_only=True)
class EquationStep(BoardStep):
    """A starting equation."""

    # For each term, the text of the narration at which it appears, or "" if it is not named.
    term_cues: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class AlgebraStep(BoardStep):
    """A line that follows from earlier lines, or a formula of a typed solution."""

    source_ids: tuple[str, ...] = ()  # of the steps that it cites; the first is the one that it transforms


@dataclass(frozen=True, kw_only=True)
class SubstitutionStep(BoardStep):
    """The formula of the step `source_id`, with a value in place of each symbol."""

    source_id: str


@dataclass(frozen=True, kw_only=True)
class ResultStep(BoardStep):
    """An answer, which is boxed."""

    name: str  # of the find or the unknown, or "" for a typed step that has none
    source_id: str = ""  # of the step that it evaluates; "" if the simulation gives it
