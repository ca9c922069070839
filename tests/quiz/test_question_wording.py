"""A quiz question does not repeat the last sentence of its statement."""

import pytest

from mechanim.quiz.model import QuizQuestion
from mechanim.quiz.questions import _remove_repeated_question
from mechanim.text.paragraphs import Paragraph, format_plain_paragraphs
from mechanim.text.templates import TextSpan


@pytest.mark.parametrize(
    ("prompt_text", "expected"), [("How high?", "It rises."), ("How fast?", "It rises. How high?")]
)
def test_statement_omits_the_sentence_that_the_prompt_repeats(prompt_text, expected):
    statement = [Paragraph((TextSpan("It rises. How high?"),))]
    prompt = [Paragraph((TextSpan(prompt_text),), role="question")]
    question = QuizQuestion("", statement, None, prompt, None, [])
    assert format_plain_paragraphs(_remove_repeated_question(question)) == expected
