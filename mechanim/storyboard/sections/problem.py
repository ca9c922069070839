"""The step that states the problem, or the set-up of a clip that has no problem."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from mechanim.analysis.labels import format_placeholder, is_answer
from mechanim.clip.loader import STATEMENT_LABEL
from mechanim.speech.sentences import split_sentences
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.composed_statement import (
    compose_statement,
    get_given_value,
    list_common_givens,
)
from mechanim.storyboard.steps import SolvedExample, Step
from mechanim.text.paragraphs import Paragraph, TextLine, format_plain_line
from mechanim.text.templates import Placeholder, parse_template

_FULL_WIDTH_TERMINATORS = {".": "。", ":": "："}
_QUESTION_MARKS = ("?", "？", "؟")


class StatedGiven(NamedTuple):
    """A value in the statement."""

    text: str
    symbol_text: str  # as in a label's `Caption.text`, or ""
    color: str  # "" for the color of ordinary text
    names: frozenset[str]  # of the givens and keys that have this value


class StatementPart(NamedTuple):
    """Some spans of one sentence of the statement."""

    runs: TextLine
    sentence_index: int
    given: StatedGiven | None


@dataclass(frozen=True, kw_only=True)
class ProblemStep(Step):
    paragraphs: tuple[Paragraph, ...]
    parts: tuple[tuple[StatementPart, ...], ...]  # of each paragraph
    question_indices: tuple[int, ...]  # of the statement's sentences that ask for something
    first_sentence_index: int  # in `sentences`, of the statement's first


def has_problem(example: SolvedExample) -> bool:
    clip = example.clip
    return bool(example.script.statement or clip.has_requested_results or clip.solution_steps)


def list_problem_steps(example: SolvedExample, narrator: Narrator) -> list[Step]:
    paragraphs = example.script.statement or compose_statement(example, narrator)
    groups = [split_sentences(paragraph.runs) for paragraph in paragraphs]
    sentences = [sentence for group in groups for sentence in group]
    givens = list(_iterate_stated_givens(example))
    parts, sentence_count = [], 0
    for group in groups:
        numbered = enumerate(group, sentence_count)
        parts.append(tuple(part for index, line in numbered for part in _split_givens(line, index, givens)))
        sentence_count += len(group)
    is_problem = has_problem(example)
    question_indices = [
        index for index, line in enumerate(sentences) if format_plain_line(line).endswith(_QUESTION_MARKS)
    ]
    if is_problem and not question_indices and sentence_count > 1:
        request_count = 1 if example.script.statement or not groups[1:] else len(groups[-1])
        # Each item of a final list with letters or numbers is a part of the question.
        final_items = takewhile(
            lambda pair: pair[0].marker not in ("", "•"), zip(paragraphs[::-1], groups[::-1], strict=True)
        )
        request_count = sum(len(group) for _, group in final_items) or request_count
        question_indices = list(range(sentence_count - request_count, sentence_count))
    title = [example.script.title] if example.script.title and not is_problem else []
    return [
        ProblemStep(
            id="problem" if is_problem else "setup",
            section="Problem" if is_problem else "Set-up",
            sentences=(*map(terminate_sentence, title), *sentences),
            paragraphs=tuple(paragraphs),
            parts=tuple(parts),
            question_indices=tuple(question_indices),
            first_sentence_index=len(title),
        )
    ]


def terminate_sentence(line: TextLine, terminator: str = ".") -> TextLine:
    """Return `line` with `terminator`, unless it ends with punctuation."""
    if not line or re.search(r"[.!?:…。！？：؟]\W*$", format_plain_line(line)):
        return line
    if re.search("[\u4e00-\u9fff]", format_plain_line(line)):
        terminator = _FULL_WIDTH_TERMINATORS[terminator]
    return (*line, line[-1]._replace(text=terminator, is_math=False))


def _iterate_stated_givens(example: SolvedExample) -> Iterator[StatedGiven]:
    """Yield the values of the statement's placeholders in order, and then the other givens."""
    variant = example.variants[0]
    clip, solution = variant.clip, variant.solution
    givens = list_common_givens(example)
    used_names: set[str] = set()
    for part in parse_template(clip.labels[STATEMENT_LABEL]):
        if not isinstance(part, Placeholder) or (part.fallback_text and part.name not in clip.formulas):
            continue
        if not is_answer(clip, solution, part):
            given = next((given for given in givens if part.name in given.names), None)
            names = given.names if given else frozenset([part.name])
            used_names |= names
            symbol_text, color = (given.symbol.caption.text, given.symbol.color) if given else ("", "")
            yield StatedGiven(format_placeholder(clip, solution, part), symbol_text, color, names)
    for given in givens:
        if given.names.isdisjoint(used_names) and (text := format_plain_line(get_given_value(given))):
            yield StatedGiven(text, given.symbol.caption.text, given.symbol.color, given.names)


def compile_value_pattern(text: str) -> re.Pattern[str]:
    """Return the pattern of the value `text` as a whole, with any kind of space."""
    body = r"\s?".join(map(re.escape, text.split()))
    return re.compile(rf"(?<![0-9A-Za-z_.,]){body}(?![0-9A-Za-z/²³°]|[.,]\d)")


def _split_givens(line: TextLine, sentence_index: int, givens: list[StatedGiven]) -> Iterator[StatementPart]:
    """Yield the parts of `line`, and remove from `givens` each one that it states."""
    for span in line:
        text = span.text
        while not span.is_math and (found := _find_first_given(text, givens)):
            given, match = found
            givens.remove(given)
            yield StatementPart((span._replace(text=text[: match.start()]),), sentence_index, None)
            yield StatementPart((span._replace(text=match[0]),), sentence_index, given)
            text = text[match.end() :]
        yield StatementPart((span._replace(text=text),), sentence_index, None)


def _find_first_given(text: str, givens: Sequence[StatedGiven]) -> tuple[StatedGiven, re.Match[str]] | None:
    matches = [
        (given, match)
        for given in givens
        if given.text.strip() and (match := compile_value_pattern(given.text).search(text))
    ]
    return min(matches, key=lambda pair: (pair[1].start(), -pair[1].end()), default=None)
