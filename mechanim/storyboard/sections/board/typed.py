"""The steps of a typed `[[solution]]`, whose text and formulas are used as they stand."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from mechanim.clip.solution_steps import StepEquation
from mechanim.speech.sentences import split_sentences
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.board.colors import get_accent_color
from mechanim.storyboard.sections.board.derived import create_substitution_step
from mechanim.storyboard.sections.board.steps import AlgebraStep, BoardStep, ResultStep, TextStep
from mechanim.storyboard.sections.board.wording import is_short_formula, make_math_line
from mechanim.storyboard.sections.composed_statement import list_common_givens
from mechanim.storyboard.sections.subjects import describe_expression
from mechanim.storyboard.steps import Illustration, SolvedExample
from mechanim.text.equations import format_name_latex
from mechanim.text.paragraphs import Paragraph, TextLine, format_plain_line
from mechanim.text.templates import TextSpan
from mechanim.text.terms import list_tokens, normalize_latex

_MAX_PASSAGE_LENGTH = 200  # characters, which is about five lines


def list_typed_steps(
    example: SolvedExample, narrator: Narrator, illustration: Illustration | None
) -> list[BoardStep]:
    return list(_TypedPlanner(example, narrator, illustration).iterate_steps())


def _split_passages(paragraph: Paragraph) -> Iterator[list[TextLine]]:
    """Yield the sentences of `paragraph`, in groups that are short enough to show at once."""
    passage: list[TextLine] = []
    for sentence in split_sentences(paragraph.runs):
        if (
            passage
            and sum(len(format_plain_line(line)) for line in (*passage, sentence)) > _MAX_PASSAGE_LENGTH
        ):
            yield passage
            passage = []
        passage.append(sentence)
    if passage:
        yield passage


class _Passage(NamedTuple):
    sentences: Sequence[TextLine]
    text: TextLine  # on the screen, with a list's marker


def _iterate_passages(paragraphs: Sequence[Paragraph]) -> Iterator[_Passage]:
    for paragraph in paragraphs:
        for index, sentences in enumerate(_split_passages(paragraph)):
            marker = [(TextSpan(paragraph.marker),)] if paragraph.marker and not index else []
            text = tuple(span for line in (*marker, *sentences) for span in (*line, TextSpan(" ")))
            yield _Passage(sentences, text[:-1])


def _map_symbol_colors(example: SolvedExample, asked_names: Iterable[str]) -> dict[str, str]:
    """Return the color of each given as on the figure, and of each asked symbol, by its normalized LaTeX."""
    format_latex = example.variants[0].notation.format_variable_latex
    colors = {
        format_latex(name): given.symbol.color
        for given in list_common_givens(example)
        for name in given.names & example.clip.problem.given.keys()
    }
    colors |= dict.fromkeys(map(format_name_latex, asked_names), get_accent_color(example.clip.theme))
    return {normalize_latex(latex): color for latex, color in colors.items()}


class _TypedPlanner:
    def __init__(self, example: SolvedExample, narrator: Narrator, illustration: Illustration | None) -> None:
        self._example, self._narrator, self._illustration = example, narrator, illustration
        self._step_numbers = count(1)
        problem = example.clip.problem
        self._asked_names = {*problem.finds, *(unknown.name for unknown in problem.unknowns)}
        self._symbol_colors = _map_symbol_colors(example, self._asked_names)

    def iterate_steps(self) -> Iterator[BoardStep]:
        steps = self._example.clip.solution_steps
        equations = [step.equation for step in steps if step.equation]
        for step, paragraphs in zip(steps, self._example.script.solution_steps, strict=True):
            passages = list(_iterate_passages(paragraphs[:-1] if step.equation else paragraphs))
            # A formula is written while the last of its words are spoken.
            has_introduction = step.equation and passages and len(paragraphs[-1].runs) > 1
            introduction = passages.pop() if has_introduction else _Passage((), ())
            for passage in passages:
                yield TextStep(**self._create_fields(*passage.sentences), reason=passage.text)
            if step.equation:
                is_answer = step.equation is equations[-1] or not self._asked_names.isdisjoint(
                    [step.equation.name, step.equation.expected_text]
                )
                forms = [span.text.removeprefix("= ") for span in paragraphs[-1].runs]
                yield from self._iterate_formula_steps(step.equation, forms, is_answer, introduction)

    def _create_fields(self, *sentences: TextLine) -> dict[str, Any]:
        step_id = f"solve.{next(self._step_numbers)}"
        return {"id": step_id, "section": "Solve", "sentences": sentences, "illustration": self._illustration}

    def _iterate_formula_steps(
        self, equation: StepEquation, forms: list[str], is_answer: bool, introduction: _Passage
    ) -> Iterator[BoardStep]:
        """Yield the steps of `forms`: in symbols, with numbers and as a value, unless some are the same."""
        symbol = format_name_latex(equation.name) if equation.name else ""
        prefix = f"{symbol} = " if symbol else ""
        formula, *evaluations = forms
        value = forms[-1].removeprefix(prefix)
        arguments = {
            "quantity": make_math_line(symbol),
            "value": make_math_line(value),
            "equation": make_math_line(formula),
        }
        variant, expected = self._example.variants[0], equation.expected
        noun = describe_expression(variant, expected.expression, self._narrator) if expected else ()
        arguments["quantity"] = noun or arguments["quantity"]
        suffix = "" if noun or symbol else "_unnamed"
        color = get_accent_color(self._example.clip.theme) * is_answer
        symbol_colors = (color,) * len(list_tokens(symbol))
        source_id = ""
        if evaluations or not is_answer:
            is_read = is_short_formula(formula) and formula.count(r"\frac") < 2
            read_name = "board.typed_formula" + "_explained" * bool(introduction.text)
            name = read_name if is_read else f"board.typed_formula_unread{suffix}"
            tokens = list_tokens(formula)[len(symbol_colors) :]
            colors = (*symbol_colors, *(self._symbol_colors.get(token.key, "") for token in tokens))
            # The answer's sentence has the noun phrase, which is not said twice.
            subject = make_math_line(symbol) if symbol and is_answer else arguments["quantity"]
            sentences = list(introduction.sentences)
            if is_read or not sentences:
                sentences.append(self._narrator.compose_line(name, **arguments | {"quantity": subject}))
            fields = self._create_fields(*sentences)
            source_id = fields["id"]
            yield AlgebraStep(**fields, reason=introduction.text, latex=formula, token_colors=colors)
        if shown_forms := evaluations[:-1] if is_answer else evaluations:
            name = "board.numbers" if is_answer else "board.typed_value"
            fields = self._create_fields(self._narrator.compose_line(name, **arguments))
            reason = self._example.clip.translator("Put in the numbers")
            yield create_substitution_step(
                fields, reason, prefix + " = ".join(shown_forms), symbol_colors, source_id
            )
            source_id = fields["id"]
        if is_answer:
            yield ResultStep(
                **self._create_fields(
                    self._narrator.compose_line(f"board.typed_answer{suffix}", **arguments)
                ),
                latex=prefix + value,
                token_colors=("",) * len(list_tokens(prefix + value)),
                name=equation.name,
                source_id=source_id,
            )
