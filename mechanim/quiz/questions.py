"""The question groups of a problem, from the contents of its versions."""

import math
from collections.abc import Sequence
from string import ascii_uppercase

from mechanim.clip import Clip
from mechanim.derivation.result import Phrase
from mechanim.quiz.asked_values import AskedValue
from mechanim.quiz.model import Choice, ChoiceAnswer, QuestionGroup, QuizProblem, QuizQuestion
from mechanim.quiz.numeric_answers import AnswerUnit, build_numeric_answer, scale_unit
from mechanim.quiz.sign_conventions import SignConvention
from mechanim.quiz.version_content import VersionContent, WorkedStep
from mechanim.text.paragraphs import Paragraph, TextLine, format_plain_line
from mechanim.text.templates import TextSpan
from mechanim_physics.schema.number_format import append_unit

MAX_NAME_LENGTH = 120  # characters; both systems store 255, and Moodle doubles a slash
_MAX_ROUNDING_ERROR = 0.005  # relative, of a value with three significant digits
_OWN_NUMBERS_NOTE = Phrase("Use the numbers in this question. Those in other questions may differ.")
_DEGREE_NAMES = ("deg", "°", "degree", "degrees")


def build_problem(
    number: int, clip: Clip, versions: Sequence[VersionContent], vote_versions: Sequence[VersionContent]
) -> QuizProblem:
    """Return a group for each vote in `vote_versions`, and then for each asked value in `versions`."""
    columns = [
        column
        for column in zip(*(version.asked_values for version in versions), strict=True)
        if not all(asked.is_redundant for asked in column)
    ]
    # The order of pauses may change with the numbers, so votes are matched by their index in the file.
    question_lists = [
        (clip.translator("Question"), _build_vote_questions(clip, vote_versions, pause_index))
        for pause_index in versions[0].votes
    ]
    question_lists += [
        (format_plain_line(column[0].symbol), _build_numeric_questions(clip, versions, column))
        for column in columns
    ]
    # Each group is drawn independently, so a student may meet this problem with several sets of numbers.
    has_note = len(question_lists) > 1 and bool(clip.ranges)
    note = [Paragraph(_OWN_NUMBERS_NOTE.format_spans(clip.translator))] * has_note
    groups = []
    for group_number, (caption, questions) in enumerate(question_lists, 1):
        label = f"{number}.{group_number}" if len(question_lists) > 1 else str(number)
        named_questions = [
            question._replace(
                name=f"{clip.translator('Problem')} {label} #{version_number:0{len(str(len(questions)))}}",
                statement=_remove_repeated_question(question),
                prompt=[*note, *question.prompt],
            )
            for version_number, question in enumerate(questions, 1)
        ]
        groups.append(QuestionGroup(shorten_name(f"{label} {caption}"), named_questions))
    # A title with a value differs between versions, and so names none of them.
    titles = {format_plain_line(version.title) for version in versions}
    title = titles.pop() if len(titles) == 1 else ""
    name = shorten_name(f"{number} {title}" if title else f"{clip.translator('Problem')} {number}")
    return QuizProblem(name, groups)


def shorten_name(name: str) -> str:
    """Return `name` on one line, with at most MAX_NAME_LENGTH characters."""
    name = " ".join(name.split())
    return name if len(name) <= MAX_NAME_LENGTH else name[: MAX_NAME_LENGTH - 1] + "…"


def _remove_repeated_question(question: QuizQuestion) -> list[Paragraph]:
    """Return the statement of `question` without its last sentence, if the prompt asks the same."""
    if not question.statement:
        return []
    *paragraphs, last = question.statement
    for paragraph in question.prompt:
        suffix = f" {format_plain_line(paragraph.runs)}"
        if paragraph.role == "question" and last.runs and (span := last.runs[-1]).text.endswith(f".{suffix}"):
            runs = (*last.runs[:-1], span._replace(text=span.text.removesuffix(suffix)))
            return [*paragraphs, last._replace(runs=runs)]
    return question.statement


def _build_vote_questions(
    clip: Clip, versions: Sequence[VersionContent], pause_index: int
) -> list[QuizQuestion]:
    votes = [version.votes[pause_index] for version in versions]
    # The same kind for all versions, since the kind would tell how many choices are correct.
    allows_multiple = any(len(vote.question.correct_indices) > 1 for vote in votes)
    instruction = Phrase("Select all that apply.").format_spans(clip.translator) if allows_multiple else ()
    questions = []
    for version, (vote, figure, _) in zip(versions, votes, strict=True):
        choices = [
            Choice(text, index in vote.correct_indices, feedback)
            for index, (text, feedback) in enumerate(zip(vote.choices, vote.feedback, strict=True))
        ]
        prompt = [*version.given_lines, Paragraph(vote.text, role="question"), Paragraph(instruction)]
        letters = ", ".join(ascii_uppercase[index] for index in vote.correct_indices)
        feedback = [_format_answer_line(clip, (TextSpan(letters),)), *vote.answer]
        questions.append(
            QuizQuestion(
                "",
                version.statement,
                figure,
                [paragraph for paragraph in prompt if paragraph.runs],
                ChoiceAnswer(choices, allows_multiple),
                [*feedback, *_format_solution(clip, version.steps)],
            )
        )
    return questions


def _build_numeric_questions(
    clip: Clip, versions: Sequence[VersionContent], asked_values: Sequence[AskedValue]
) -> list[QuizQuestion]:
    """Return a question for each of `asked_values`, which are one find or unknown in each of `versions`."""
    convention = asked_values[0].convention
    # A student cannot guess an unstated sign convention.
    drops_sign = convention is SignConvention.NONE and any(asked.value < 0 for asked in asked_values)
    convention = SignConvention.MAGNITUDE if drops_sign else convention
    min_magnitude = min((abs(asked.value) for asked in asked_values if asked.value), default=0.0)
    tolerance = clip.answer_tolerance
    unit = scale_unit(_select_display_unit(clip, asked_values[0], min_magnitude), min_magnitude, tolerance)
    instruction = _format_instruction(clip, convention, unit)
    questions = []
    for version, asked in zip(versions, asked_values, strict=True):
        values = [abs(asked.value) if drops_sign else asked.value]
        if convention is SignConvention.BEARING:  # both −90° and 270° are correct
            values += [values[0] + (-math.tau if values[0] > 0 else math.tau)]
        answer = build_numeric_answer(values, unit, min_magnitude, tolerance)
        symbol = (TextSpan("|"), *asked.symbol, TextSpan("|")) if drops_sign else asked.symbol
        number = (
            clip.number_style.format_answer_value(values[0] / unit.size, "")
            if tolerance >= _MAX_ROUNDING_ERROR
            else clip.number_style.format_unconverted_value(float(answer.values[0]), "", ".4g")
        )
        value_text = f"{number}×{unit.text}" if unit.is_power_of_ten else append_unit(number, unit.text)
        feedback = [
            *_format_solution(clip, _select_steps(version.steps, asked.name)),
            _format_answer_line(clip, (*symbol, TextSpan(f" = {value_text}"))),
        ]
        prompt = [*version.given_lines, Paragraph(asked.request, role="question"), instruction]
        questions.append(QuizQuestion("", version.statement, version.figure, prompt, answer, feedback))
    return questions


def _select_display_unit(clip: Clip, asked: AskedValue, min_magnitude: float) -> AnswerUnit:
    """Return the unit in which the clip shows `asked`, if its value is `min_magnitude`."""
    for unknown in (clip.variants or (clip,))[0].problem.unknowns:
        if unknown.name == asked.name and unknown.has_explicit_unit:
            text, size = unknown.unit, unknown.unit_size
            break
    else:
        magnitude = min_magnitude or 1.0
        display_value, text = clip.number_style.convert_value(magnitude, asked.si_unit)
        size = magnitude / display_value
    return AnswerUnit("°" if text in _DEGREE_NAMES else append_unit("", text).strip().replace("*", "·"), size)


def _format_instruction(clip: Clip, convention: SignConvention, unit: AnswerUnit) -> Paragraph:
    if unit.text == "°":
        unit_phrase = Phrase("Enter only the number, in degrees.")
    elif unit.is_power_of_ten:
        unit_phrase = Phrase("Enter only the number, in units of {unit}.", {"unit": unit.text})
    elif unit.text:
        unit_phrase = Phrase("Enter only the number, in {unit}.", {"unit": unit.text})
    else:
        unit_phrase = Phrase("Enter only the number.")
    percent = clip.number_style.format_unconverted_value(100 * clip.answer_tolerance, "", ".3g")
    phrases = [
        convention.value,
        unit_phrase,
        Phrase("The tolerance is {percent}%.", {"percent": percent}),
    ]
    sentences = [phrase.format_spans(clip.translator) for phrase in phrases if phrase.template]
    return Paragraph(tuple(span for sentence in sentences for span in (TextSpan(" "), *sentence))[1:])


def _select_steps(steps: Sequence[WorkedStep], name: str) -> Sequence[WorkedStep]:
    """Return the steps up to the answer `name`, if a later one gives another answer, and otherwise all."""
    end = max(
        (index + 1 for index, step in enumerate(steps) if name in step.answer_names), default=len(steps)
    )
    return steps[:end] if any(step.answer_names for step in steps[end:]) else steps


def _format_solution(clip: Clip, steps: Sequence[WorkedStep]) -> list[Paragraph]:
    heading = Paragraph((TextSpan(clip.translator("Solution")),), role="question")
    return [heading, *(paragraph for step in steps for paragraph in step.paragraphs)] if steps else []


def _format_answer_line(clip: Clip, answer: TextLine) -> Paragraph:
    return Paragraph((TextSpan(f"{clip.translator('Answer')}: "), *answer), role="question")
