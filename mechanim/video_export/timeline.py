"""The chapters, the captions and the audio of a video, from those of its steps."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import NamedTuple, Self

from mechanim.animation.core.schedule import StepSchedule
from mechanim.text.paragraphs import TextLine
from mechanim.voice.captions import Cue, build_cues
from mechanim.voice.source import SentenceSpeech
from mechanim.voice.track import AudioPlacement


class StepNarration(NamedTuple):
    """The words of one step, whose times are in s from its own start."""

    chapter: str
    duration: float
    sentences: list[TextLine]
    cues: list[Cue]
    audio_placements: list[AudioPlacement]

    @classmethod
    def from_schedule(
        cls,
        chapter: str,
        duration: float,
        schedule: StepSchedule,
        speech: Sequence[SentenceSpeech],
        language_code: str,
    ) -> Self:
        audio_placements = [
            (sentence.start, audio_path)
            for sentence, (_, audio_path) in zip(schedule.sentences, speech, strict=True)
            if audio_path
        ]
        lines = [sentence.line for sentence in schedule.sentences]
        return cls(chapter, duration, lines, build_cues(schedule.sentences, language_code), audio_placements)


class Chapter(NamedTuple):
    title: str
    start: float  # s
    sentences: list[TextLine]


class VideoTimeline:
    """The narration of consecutive `steps`, with times in s from the start of the video."""

    def __init__(self, steps: Sequence[StepNarration]) -> None:
        *starts, self.duration = (
            round(time, 6) for time in accumulate((step.duration for step in steps), initial=0.0)
        )
        timed_steps = list(zip(starts, steps, strict=True))
        self.cues = [
            Cue(start + cue.start, start + cue.end, cue.lines)
            for start, step in timed_steps
            for cue in step.cues
        ]
        self.audio_placements = [
            (start + offset, path) for start, step in timed_steps for offset, path in step.audio_placements
        ]
        groups = (list(group) for _, group in groupby(timed_steps, lambda item: item[1].chapter))
        self.chapters = [
            Chapter(group[0][1].chapter, group[0][0], [line for _, step in group for line in step.sentences])
            for group in groups
        ]
