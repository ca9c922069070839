"""Rendering of one entry's uncached steps, while a thread synthesizes its speech."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mechanim.animation.core.actions import StepAnimation, SyncPoint
from mechanim.animation.core.schedule import StepSchedule, schedule_step
from mechanim.backends.render_cache import CacheEntry
from mechanim.graphics.core.glyphs import compute_font_fingerprint
from mechanim.runtime.cache import compute_entry_path
from mechanim.video_export.entries import Entry, ScriptStep
from mechanim.video_export.segment_encoder import FRAME_RATE
from mechanim.video_export.segment_files import SEGMENT_SUFFIX, is_segment_cached, save_segment
from mechanim.video_export.step_renderer import FrameOptions, StepRenderer
from mechanim.video_export.timeline import StepNarration
from mechanim.voice.source import SentenceSpeech, SpeechSource

_HOLD_SECONDS, _FADE_SECONDS = 0.7, 0.4  # at the end of an entry that another follows

type ActionTiming = tuple[float, SyncPoint | None]  # a duration in s


class EntryPlan(CacheEntry):
    """All that schedules an entry's steps, so that a cached entry is neither solved nor laid out."""

    steps: list[ScriptStep]
    action_timings: list[list[ActionTiming]]  # for each step, and then for the final fade


class RenderedStep(NamedTuple):
    narration: StepNarration
    segment_path: Path


@dataclass(frozen=True)
class EntryJob:
    entry: Entry
    picture_key: object
    plan_path: Path
    steps: Sequence[ScriptStep]
    cached_plan: EntryPlan | None
    speech_source: SpeechSource
    options: FrameOptions
    has_fade: bool

    def render_steps(self, on_step: Callable[[], None] = lambda: None) -> list[RenderedStep]:
        """Return the entry's steps, and call `on_step` after each."""
        executor = ThreadPoolExecutor(1)
        try:
            speeches = [
                executor.submit(self.speech_source.load_step, self.entry.format_step_id(step), step.sentences)
                for step in self.steps
            ]
            get_animations = cache(self._animate_steps)
            get_renderer = cache(lambda: StepRenderer(self.options, self.entry.theme, self.entry.style.font))
            plan = self.cached_plan or self._build_plan(get_animations())
            steps = [*self.steps, *[self.steps[-1]._replace(sentences=())] * self.has_fade]
            rendered_steps = []
            for index, step in enumerate(steps):
                speech = speeches[index].result() if step.sentences else []
                schedule = self._schedule_step(step, plan.action_timings[index], speech)
                rendered_step = self._describe_step(index, step, schedule, speech)
                if not is_segment_cached(rendered_step.segment_path):
                    packets = get_renderer().render_step(
                        replace(schedule, animation=get_animations()[index]),
                        rendered_step.narration.cues * self.options.has_burned_captions,
                    )
                    save_segment(rendered_step.segment_path, packets)
                rendered_steps.append(rendered_step)
                on_step()
        finally:
            executor.shutdown(cancel_futures=True)
        if not self.cached_plan:
            plan.save_entry(self.plan_path)
        return rendered_steps

    def _animate_steps(self) -> list[StepAnimation]:
        # The copy is released with its solution, so that memory does not grow with the number of entries.
        animations = copy(self.entry).animate_steps(self.options.frame)
        last_keyframe = animations[-1].end
        fade = StepAnimation(last_keyframe)
        fade.add_wait(_HOLD_SECONDS)
        fade.add_playback(
            lambda progress: {
                key: element.with_opacity(1 - progress)
                for key, element in last_keyframe.items()
                if progress < 1
            },
            _FADE_SECONDS,
        )
        return [*animations, fade]

    def _build_plan(self, animations: Sequence[StepAnimation]) -> EntryPlan:
        action_timings = [
            [(action.duration, action.sync_point) for action in animation.actions] for animation in animations
        ]
        return EntryPlan(steps=list(self.steps), action_timings=action_timings)

    def _schedule_step(
        self, step: ScriptStep, action_timings: Sequence[ActionTiming], speech: Sequence[SentenceSpeech]
    ) -> StepSchedule:
        """Return the schedule of `step`, with waits in place of its actions."""
        waits = StepAnimation({})
        for duration, sync_point in action_timings:
            waits.add_wait(duration, sync_point)
        durations = [sentence.duration for sentence in speech]
        return schedule_step(waits, step.sentences, durations, self.entry.language_code)

    def _describe_step(
        self, index: int, step: ScriptStep, schedule: StepSchedule, speech: Sequence[SentenceSpeech]
    ) -> RenderedStep:
        frame_count = schedule.count_frames(FRAME_RATE)
        narration = StepNarration.from_schedule(
            self.entry.format_chapter(step),
            frame_count / FRAME_RATE,
            schedule,
            speech,
            self.entry.language_code,
        )
        cues = narration.cues
        key = [self.picture_key, self.options, index, schedule.action_starts, frame_count]
        if self.options.has_burned_captions:
            key += [cues, compute_font_fingerprint(repr(cues), self.entry.style.font)]
        return RenderedStep(narration, compute_entry_path(self.plan_path.parent, key, SEGMENT_SUFFIX))
