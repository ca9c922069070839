"""A format-independent model of a deck, and its assembly from a lecture."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from string import ascii_uppercase
from typing import NamedTuple

from mechanim.analysis.script import Question
from mechanim.clip import Clip
from mechanim.clip.lecture import Lecture
from mechanim.clip.static_slide import StaticSlide
from mechanim.clip.style.themes import Theme
from mechanim.clip.style.translations import Translator
from mechanim.slides.figures import FigureImage
from mechanim.slides.narration import (
    Notes,
    add_heading,
    append_narrations,
    join_notes,
    join_sentences,
    parse_notes,
)
from mechanim.slides.solution import ReasoningPage, WrittenSolution
from mechanim.slides.video_segments import VideoSegment, VideoSegments
from mechanim.storyboard.sections.question import format_question_id
from mechanim.text.paragraphs import Paragraph, TextLine, format_plain_line
from mechanim.text.templates import TextSpan
from mechanim_physics.schema.field_types import format_key_label


class TextPage(NamedTuple):
    """Text with an optional figure."""

    paragraphs: Sequence[Paragraph]
    figure: FigureImage | None


type SlideContent = VideoSegment | TextPage | ReasoningPage | WrittenSolution


class Slide(NamedTuple):
    title: TextLine
    notes: Notes
    theme: Theme
    content: SlideContent
    is_question: bool = False  # the next slide may reveal its answer
    is_entry_start: bool = False  # the first slide of its lecture entry
    slider_page: bytes = b""  # HTML, which covers a slide of a web deck
    problem_number: int | None = None  # as on the worksheet; None for a static slide
    caption: Sequence[Paragraph] = ()  # under a video segment on a phone, where its own text is small
    answer_notes: Notes = ()  # the answers that `notes` lacks, for the presenter window of a web deck


class Deck(NamedTuple):
    title: str
    translator: Translator
    slides: Iterator[Slide]  # which may wait for a clip to be rendered
    is_student_version: bool


def assemble_deck(
    lecture: Lecture,
    clip_segments: Iterator[VideoSegments],
    is_for_students: bool,
    slider_pages: Mapping[str, bytes] = {},
) -> Deck:
    """Return the deck of `lecture`, whose slides consume `clip_segments`, in the order of its clips."""
    slides = (
        slide._replace(notes=(), answer_notes=()) if is_for_students else slide
        for slide in _iterate_slides(lecture, clip_segments, is_for_students, slider_pages)
    )
    first_slide = next(slides)
    title = lecture.title or format_plain_line(first_slide.title)
    return Deck(title, lecture.translator, chain([first_slide], slides), is_for_students)


def _iterate_slides(
    lecture: Lecture,
    clip_segments: Iterator[VideoSegments],
    is_for_students: bool,
    slider_pages: Mapping[str, bytes],
) -> Iterator[Slide]:
    problem_numbers = {name: number for number, name in enumerate(lecture.clips, 1)}
    for name, entry in lecture.entries.items():
        slides = (
            [_convert_static_slide(entry, lecture.translator)]
            if isinstance(entry, StaticSlide)
            else list(_build_clip_slides(entry, next(clip_segments), is_for_students))
        )
        if name in slider_pages:  # it shows the answers, so it comes last
            title = (TextSpan(lecture.clips[name].translator("What if?")),)
            notes = parse_notes(entry.notes)
            slides.append(
                Slide(title, notes, entry.theme, TextPage([], None), slider_page=slider_pages[name])
            )
        for index, slide in enumerate(slides):
            yield slide._replace(is_entry_start=not index, problem_number=problem_numbers.get(name))


def _convert_static_slide(entry: StaticSlide, translate: Translator) -> Slide:
    figure = (
        FigureImage(image=entry.image, description=entry.alt_text or format_plain_line(entry.title))
        if entry.image
        else None
    )
    narration = join_sentences(entry.narration.values())
    notes = append_narrations(parse_notes(entry.notes), [narration], translate)
    return Slide(entry.title, notes, entry.theme, TextPage(entry.text, figure))


def _build_clip_slides(clip: Clip, rendered_clip: VideoSegments, is_for_students: bool) -> Iterator[Slide]:
    """Yield the slides of `clip` in order: statement, video segments with votes, answers, solution."""
    script = rendered_clip.script
    translate = clip.translator
    narrations = dict(rendered_clip.narrations)  # each is removed by the first slide of its step
    asked_indices = [index for index, item in enumerate(script.questions) if item.text or item.choices]

    # With no [find], the answer is the last step of the solution.
    results = add_heading(translate("Answer"), tuple(rendered_clip.result_lines)) or add_heading(
        translate("Solution"), tuple(item.runs for step in script.solution_steps[-1:] for item in step)
    )

    def format_step_id(name: str, question_index: int) -> str:
        if question_index not in asked_indices:
            return ""
        return format_question_id(name, asked_indices.index(question_index) + 1, len(asked_indices))

    def create_slide(
        title: TextLine,
        default_title: str,
        content: SlideContent,
        asked_questions: Sequence[Question],
        is_question: bool,
        *step_ids: str,
    ) -> Slide:
        narration = join_sentences(narrations.pop(key, ()) for key in ("problem", "setup", *step_ids))
        # Earlier questions are included, the latest first, since a later slide may explain their answers.
        notes = join_notes([parse_notes(clip.notes), _format_questions(reversed(asked_questions), translate)])
        other_questions = [question for question in script.questions if question not in asked_questions]
        return Slide(
            title or (TextSpan(translate(default_title)),),
            append_narrations(notes, [narration], translate),
            clip.theme,
            content,
            is_question,
            answer_notes=join_notes([results, _format_questions(other_questions, translate)]),
        )

    if script.statement:
        yield create_slide(
            script.title, "Problem", TextPage(script.statement, rendered_clip.problem_figure), [], True
        )
    system_label = format_key_label(clip.system.name)
    for index, (segment, question) in enumerate(zip(rendered_clip.segments, script.questions, strict=False)):
        asked_questions, step_id = script.questions[: index + 1], format_step_id("question", index)
        is_redundant = segment.frame_count == 1 and (
            question.choices or (script.statement and not question.text)
        )
        if not is_redundant:
            segment_step_id = "" if question.choices else step_id
            slide = create_slide(script.title, system_label, segment, asked_questions, True, segment_step_id)
            question_paragraphs = [Paragraph(question.text, role="question")] if question.text else []
            yield slide._replace(caption=[*script.statement, *question_paragraphs])
        if question.choices:
            page = TextPage(question.list_paragraphs(), rendered_clip.vote_figures[index])
            yield create_slide(script.title, "Question", page, asked_questions, True, step_id)
    last_segment = rendered_clip.segments[-1]
    yield create_slide(
        script.answered_title, system_label, last_segment, script.questions, False, "check", "motion"
    )._replace(caption=script.statement)
    for index, question in enumerate(script.questions):
        # An open question's answer is in the speaker notes, which the student version omits.
        if (
            question.correct_indices
            or any(question.feedback)
            or (question.answer and (question.choices or is_for_students))
        ):
            page = TextPage(question.list_revealed(), rendered_clip.answer_figure)
            step_id = format_step_id("answer", index)
            yield create_slide(script.answered_title, "Answer", page, [question], False, step_id)
    title = (TextSpan(translate("Solution") + ": " * bool(script.answered_title)), *script.answered_title)
    for content in rendered_clip.solution:
        yield create_slide(title, "", content, [], False)


def _format_questions(questions: Iterable[Question], translate: Translator) -> Notes:
    """Return each of `questions` with its correct choices, its answer and the feedback to its choices."""

    def format_lines(paragraphs: Iterable[Paragraph]) -> Notes:
        return tuple(
            (TextSpan(f"{item.marker} "), *item.runs) if item.marker else item.runs for item in paragraphs
        )

    notes = []
    for question in questions:
        choices = [choice for choice in question.list_paragraphs(is_marked=True) if choice.role == "correct"]
        answer = format_lines([*choices, *question.answer])
        for letter, feedback in zip(ascii_uppercase, question.feedback, strict=False):
            answer += add_heading(letter, format_lines(feedback))
        notes += [
            add_heading(translate("Question"), (question.text,)),
            add_heading(translate("Answer"), answer),
        ]
    return join_notes(notes)
