"""The timing of a step's sentences and actions, from the duration of each sentence."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.elements import Keyframe
from mechanim.speech.lines import speak_line
from mechanim.text.paragraphs import TextLine, format_plain_line
from mechanim.text.templates import TextSpan

_SENTENCE_GAP = 0.3  # s
_STEP_GAP = 0.45  # s of stillness after the last sentence or action


class TimedSentence(NamedTuple):
    line: TextLine
    start: float  # s from the start of the step
    duration: float  # s


@dataclass(frozen=True)
class StepSchedule:
    animation: StepAnimation
    sentences: tuple[TimedSentence, ...]
    action_starts: tuple[float, ...]  # s
    duration: float  # s

    def with_delay(self, delay: float) -> StepSchedule:
        """Return this schedule, started `delay` seconds later."""
        sentences = tuple(sentence._replace(start=sentence.start + delay) for sentence in self.sentences)
        action_starts = tuple(start + delay for start in self.action_starts)
        return StepSchedule(self.animation, sentences, action_starts, self.duration + delay)

    def count_frames(self, frame_rate: float) -> int:
        return math.ceil(self.duration * frame_rate)

    def evaluate_keyframe(self, time: float) -> Keyframe:
        """Return the picture at `time` (s). While nothing moves, each call returns the same object."""
        index = bisect_right(self.action_starts, time) - 1
        if index < 0:
            return self.animation.start
        action = self.animation.actions[index]
        elapsed = time - self.action_starts[index]
        if action.evaluate is None or elapsed >= action.duration:
            return action.end
        return action.evaluate(elapsed / action.duration)


def schedule_step(
    animation: StepAnimation, lines: Sequence[TextLine], durations: Sequence[float], language_code: str
) -> StepSchedule:
    """Return the timing of `lines`, which last `durations` (s), and of the actions of `animation`.

    A sentence starts once the actions of all earlier sentences have ended.
    """
    sentences: list[TimedSentence] = []
    action_starts = []
    action_end = 0.0

    def schedule_sentences(count: int) -> None:
        for index in range(len(sentences), count):
            speech_end = sentences[-1].start + sentences[-1].duration + _SENTENCE_GAP if sentences else 0.0
            sentences.append(TimedSentence(lines[index], max(speech_end, action_end), durations[index]))

    for action in animation.actions:
        start = action_end
        if lines:
            index, fraction = _locate_sync_point(action.sync_point or SyncPoint(), lines, language_code)
            schedule_sentences(index + 1)
            start = max(start, sentences[index].start + fraction * sentences[index].duration)
        action_starts.append(start)
        action_end = start + action.duration
    schedule_sentences(len(lines))
    end = max([action_end, *(sentence.start + sentence.duration for sentence in sentences)])
    return StepSchedule(animation, tuple(sentences), tuple(action_starts), end + _STEP_GAP)


def _locate_sync_point(point: SyncPoint, lines: Sequence[TextLine], language_code: str) -> tuple[int, float]:
    """Return the index of the sentence, and the fraction of its spoken characters that precede `point`."""
    first_index = min(point.sentence_index, len(lines) - 1)
    for index in [*range(first_index, len(lines)), *range(first_index)] if point.text else ():
        text = format_plain_line(lines[index])
        if (offset := text.find(point.text)) >= 0:
            prefix_length, length = (
                len(speak_line((TextSpan(part),), language_code)) for part in (text[:offset], text)
            )
            return index, prefix_length / max(length, 1)
    return first_index, 0.0
