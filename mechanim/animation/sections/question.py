"""The animation of a vote: its question, its choices and a countdown, and later its answer."""

import math
from string import ascii_uppercase

import numpy as np

from mechanim.analysis.script import Question
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.elements import Element, Keyframe, select_elements
from mechanim.animation.dispatch import animate_step
from mechanim.animation.figure import FIGURE_PREFIX, Placement
from mechanim.animation.passages import KeyedText, PassageItem, draw_passage, style_line
from mechanim.clip.loader import HEADER_LABELS
from mechanim.graphics.scene_graph.geometry import Rect, make_polyline, to_xy
from mechanim.graphics.scene_graph.nodes import make_stroke
from mechanim.storyboard.sections.question import AnswerStep, QuestionStep
from mechanim.text.templates import TextSpan

_TEXT_FRACTION = 0.4  # of the width
_COUNTDOWN_HEIGHT, _RING_RADIUS, _RING_WIDTH = 1.2, 0.38, 6.0
_CARD_PADDING = 0.35
_MIN_PLAYBACK_DURATION = 0.8  # s
_CHOICE_INDENT, _MARKED_CHOICE_INDENT = 1.4, 2.3  # ems


@animate_step.register
def animate_question(step: QuestionStep, context: AnimationContext, animation: StepAnimation) -> None:
    text_rect, figure_rect = context.split_columns(_TEXT_FRACTION)
    figure, header = context.figure, context.get_header(step.section)

    def draw_scene(progress: float) -> dict[str, Element]:
        time = step.time if progress == 1 else step.start_time + progress * (step.time - step.start_time)
        instant = figure.find_instant(time, is_before=progress in (0, 1))
        return header | figure.draw_instant(instant, figure.compute_placement(figure_rect), has_labels=True)

    animation.add_transition(draw_scene(0.0))
    if step.time > step.start_time:
        animation.add_playback(draw_scene, max(step.playback_duration, _MIN_PLAYBACK_DURATION))
    passage_rect = text_rect._replace(bottom=text_rect.bottom + _COUNTDOWN_HEIGHT)
    passage = draw_passage(context, _list_items(step.question, context, False), passage_rect, 0.35)
    keyframe = dict(animation.end) | select_elements(passage.elements, "vote/question")
    animation.add_transition(keyframe, 0.4, SyncPoint(int(step.time > step.start_time)))
    for index in range(len(step.question.choices)):
        keyframe = keyframe | select_elements(passage.elements, f"vote/choice/{index}/")
        animation.add_transition(keyframe, 0.3, SyncPoint(step.first_choice_index + index))
    bottom = min(element.bounds.bottom for element in passage.elements.values())
    center = complex(text_rect.left + _RING_RADIUS, bottom - _COUNTDOWN_HEIGHT + _RING_RADIUS)
    prompt = context.draw_text(context.translate("Pause and decide"), 0j, color=context.theme.quiet_text)
    scale = min((text_rect.width - 3 * _RING_RADIUS) / prompt.bounds.width, 1.0)
    offset = center + 1.7 * _RING_RADIUS - 1j * scale * prompt.center.imag
    keyframe = keyframe | {"vote/prompt": prompt.with_transform(scale, offset)}

    def draw_countdown(progress: float) -> Keyframe:
        return keyframe | _draw_ring(context, center, progress, step.countdown_duration)

    animation.add_transition(draw_countdown(0.0), 0.4, SyncPoint(len(step.sentences) - 1))
    animation.add_playback(draw_countdown, step.countdown_duration)


def _draw_ring(
    context: AnimationContext, center: complex, progress: float, duration: float
) -> dict[str, Element]:
    """Return a ring that empties clockwise, around the remaining seconds of `duration` (s)."""

    def draw_arc(start_fraction: float, color: str) -> Element:
        points = center + 1j * _RING_RADIUS * np.exp(-2j * np.pi * np.linspace(start_fraction, 1, 49))
        return Element.from_nodes([make_stroke(make_polyline(to_xy(points)), color, _RING_WIDTH)])

    digits = context.draw_text(str(math.ceil((1 - progress) * duration)), 0j, scale=0.85, is_bold=True)
    arc = draw_arc(progress, context.theme.quantity_colors["acceleration"])
    return {
        "vote/ring": draw_arc(0.0, context.theme.grid),
        "vote/arc": arc if progress < 1 else Element(()),
        "vote/seconds": digits.with_transform(offset=center - digits.center),
    }


def _list_items(question: Question, context: AnimationContext, is_marked: bool) -> list[PassageItem]:
    theme = context.theme
    accent = theme.quantity_colors["acceleration"]
    stem = KeyedText("vote/question", style_line(question.text, "" if is_marked else accent, is_bold=True))
    items = [PassageItem([stem])] if question.text else []
    indent = _MARKED_CHOICE_INDENT if is_marked else _CHOICE_INDENT
    for index, choice in enumerate(question.choices):
        key = f"vote/choice/{index}/"
        is_correct = is_marked and index in question.correct_indices
        color = theme.quantity_colors["velocity"] if is_correct else ""
        letter = (TextSpan(ascii_uppercase[index] + " ✓" * is_correct),)
        marker = KeyedText(key + "letter", style_line(letter, color or theme.quiet_text, is_bold=True))
        text = KeyedText(key + "text", style_line(choice, color, is_correct))
        items.append(PassageItem([text], marker, indent, gap=0.55))
        for paragraph in question.feedback[index] if is_marked else ():
            feedback = KeyedText(f"vote/feedback/{index}", style_line(paragraph.runs, theme.quiet_text))
            items.append(PassageItem([feedback], indent=indent, gap=0.2))
    for paragraph in question.answer if is_marked else ():
        marker = KeyedText("vote/answer", (TextSpan(paragraph.marker),))
        text = KeyedText("vote/answer", paragraph.runs)
        items.append(PassageItem([text], marker, _CHOICE_INDENT) if paragraph.marker else PassageItem([text]))
    return items


@animate_step.register
def animate_answer(step: AnswerStep, context: AnimationContext, animation: StepAnimation) -> None:
    figure_rect, card_rect = context.split_columns(1 - _TEXT_FRACTION)
    # The note on the playback's speed no longer applies, and would leave less room for the figure.
    figure = {
        key: element
        for key, element in select_elements(animation.start, FIGURE_PREFIX).items()
        if key.removeprefix(f"{FIGURE_PREFIX}panels/") not in HEADER_LABELS
    }
    bounds = Rect.from_rects(element.bounds for element in figure.values() if not element.is_empty)
    if bounds.right > figure_rect.right + 1e-6:
        placement = Placement.from_rects(bounds, figure_rect, max_scale=1.0)
        figure = {key: element.with_transform(*placement) for key, element in figure.items()}
    base = context.get_header(step.section) | figure
    question = step.question
    items = _list_items(question, context, is_marked=True)
    passage = draw_passage(context, items, card_rect.with_margin(-_CARD_PADDING), 0.5)
    margin = max((card_rect.height - passage.height) / 2 - _CARD_PADDING, 0.0)
    base["card/answer"] = context.draw_card(
        card_rect._replace(bottom=card_rect.bottom + margin, top=card_rect.top - margin)
    )
    marked = {f"{step.id}/{key}": element for key, element in passage.elements.items()}
    prefix = f"{step.id}/vote/"
    choices = select_elements(marked, prefix + "choice/")
    correct = select_elements(choices, *(f"{prefix}choice/{index}/" for index in question.correct_indices))
    items = _list_items(question._replace(correct_indices=[]), context, is_marked=True)
    plain = draw_passage(context, items, card_rect.with_margin(-_CARD_PADDING), 0.5).elements
    unmarked = {
        f"{step.id}/{key}": element for key, element in select_elements(plain, "vote/choice/").items()
    }
    base |= select_elements(marked, prefix + "question")
    animation.add_transition(base | unmarked)
    if correct:
        choices = {key: correct.get(key) or element.with_opacity(0.55) for key, element in choices.items()}
    animation.add_transition(base | choices, 0.4, SyncPoint(1))
    animation.add_transition(base | marked | choices, 0.4, SyncPoint(1 + len(question.correct_indices)))
