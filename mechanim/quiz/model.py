"""The content of a quiz, which each format only writes."""

import hashlib
from decimal import Decimal
from typing import NamedTuple

from mechanim.text.paragraphs import Paragraph, TextLine


class QuizFigure(NamedTuple):
    png: bytes
    description: str
    display_width: int  # CSS pixels

    @property
    def file_name(self) -> str:
        """A digest, so that it reveals nothing and never replaces the image of another quiz."""
        return f"figure-{hashlib.sha256(self.png).hexdigest()[:16]}.png"


class NumericAnswer(NamedTuple):
    values: tuple[Decimal, ...]  # in the question's unit; more than one for equivalent angles
    margin: Decimal  # absolute


class Choice(NamedTuple):
    text: TextLine
    is_correct: bool
    feedback: list[Paragraph]


class ChoiceAnswer(NamedTuple):
    choices: list[Choice]  # never shuffled, since they may be ordered or refer to each other
    allows_multiple: bool


class QuizQuestion(NamedTuple):
    """One version of a find or a vote, with all that a student needs to answer it."""

    name: str
    statement: list[Paragraph]
    figure: QuizFigure
    prompt: list[Paragraph]  # below the figure
    answer: NumericAnswer | ChoiceAnswer
    feedback: list[Paragraph]


class QuestionGroup(NamedTuple):
    """The versions of one find or vote, of which a student gets one."""

    name: str
    questions: list[QuizQuestion]


class QuizProblem(NamedTuple):
    name: str
    groups: list[QuestionGroup]


class Quiz(NamedTuple):
    title: str
    problems: list[QuizProblem]

    def list_groups(self) -> list[QuestionGroup]:
        return [group for problem in self.problems for group in problem.groups]
