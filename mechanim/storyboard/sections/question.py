"""The steps that ask each pause's question, and those that later answer it."""

from collections.abc import Iterator
from dataclasses import dataclass
from string import ascii_uppercase

from mechanim.analysis.script import Question
from mechanim.analysis.timeline import plan_timeline
from mechanim.analysis.variants import add_playback_moments
from mechanim.graphics.annotations.label_placement import PLANNING_RATE
from mechanim.speech.sentences import split_sentences
from mechanim.storyboard.narrator import Narrator
from mechanim.storyboard.sections.problem import terminate_sentence
from mechanim.storyboard.sections.reruns import iterate_rerun_sentences
from mechanim.storyboard.steps import Section, SolvedExample, Step
from mechanim.text.paragraphs import Paragraph


@dataclass(frozen=True, kw_only=True)
class QuestionStep(Step):
    question: Question
    start_time: float  # s, physical; the motion plays from here to `time`
    time: float  # s, physical
    playback_duration: float  # s on screen, of that motion
    countdown_duration: float  # s
    pause_index: int
    first_choice_index: int  # in `sentences`


@dataclass(frozen=True, kw_only=True)
class AnswerStep(Step):
    question: Question
    time: float  # s, physical, of the question


def format_question_id(name: str, number: int, question_count: int) -> str:
    return name + f".{number}" * (question_count > 1)


def list_question_steps(example: SolvedExample, narrator: Narrator) -> list[QuestionStep]:
    playback = example.clip.playback
    timeline = plan_timeline(add_playback_moments(example.variants), playback, PLANNING_RATE)
    asked = [
        (question, frame)
        for question, frame in zip(example.script.questions, timeline.pause_starts, strict=True)
        if question.text or question.choices
    ]
    steps = []
    start_frame = 0
    for number, (question, frame) in enumerate(asked, 1):
        start_time, time = timeline.times[[start_frame, frame]].tolist()
        sentences = [narrator.compose_line("question.approach")] if time > start_time else []
        sentences += split_sentences(terminate_sentence(question.text, ":" if question.choices else "."))
        choices = [
            narrator.compose_line("question.choice", letter=letter, choice=terminate_sentence(choice))
            for letter, choice in zip(ascii_uppercase, question.choices, strict=False)
        ]
        steps.append(
            QuestionStep(
                id=format_question_id("question", number, len(asked)),
                section="Question",
                sentences=(*sentences, *choices, narrator.compose_line("question.prompt")),
                question=question,
                start_time=start_time,
                time=time,
                playback_duration=int((~timeline.is_paused[start_frame:frame]).sum()) / PLANNING_RATE,
                countdown_duration=playback.pauses[timeline.pause_indices[frame]].seconds,
                pause_index=int(timeline.pause_indices[frame]),
                first_choice_index=len(sentences),
            )
        )
        start_frame = frame
    return steps


def iterate_answer_steps(
    example: SolvedExample, question_steps: list[QuestionStep], section: Section, narrator: Narrator
) -> Iterator[AnswerStep]:
    """Yield a step for each question that has a correct choice or an answer."""
    for step in question_steps:
        question = step.question
        if not (question.correct_indices or question.answer):
            continue
        if not (question.answer or any(question.feedback) or example.clip.variants):
            lines = iterate_rerun_sentences(example, step.pause_index, narrator)
            question = question._replace(answer=[Paragraph(line, role="answer") for line in lines])
        sentences = [narrator.compose_line("question.return")]
        for index in question.correct_indices:
            template_name = "correct" if index == question.correct_indices[0] else "also_correct"
            choice = terminate_sentence(question.choices[index])
            letter = ascii_uppercase[index]
            sentences.append(narrator.compose_line(f"question.{template_name}", letter=letter, choice=choice))
        feedback = [paragraph for index in question.correct_indices for paragraph in question.feedback[index]]
        for paragraph in (*feedback, *question.answer):
            sentences += split_sentences(terminate_sentence(paragraph.runs))
        yield AnswerStep(
            id=step.id.replace("question", "answer"),
            section=section,
            sentences=tuple(sentences),
            question=question,
            time=step.time,
        )
