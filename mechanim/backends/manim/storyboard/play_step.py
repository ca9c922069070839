"""The Manim animations of one step: one for each run of frames in which something moves."""

import math
from collections.abc import Iterator

from manim import Animation, Mobject, config, linear

from mechanim.animation.core.schedule import StepSchedule
from mechanim.backends.manim.storyboard.keyframe_group import KeyframeGroup

_MIN_STILL_DURATION = 0.5  # s; a shorter pause is cheaper to draw than to start an encoder for


class PlayKeyframes(Animation):
    """An animation of `group` through the `frames` of `schedule`, one for each frame of the video."""

    def __init__(self, group: KeyframeGroup, schedule: StepSchedule, frames: range, name: str) -> None:
        self._group, self._schedule, self._frames = group, schedule, frames
        # Half a frame short, so that Manim's frame count does not depend on a rounding error.
        self._step_count = max(len(frames) - 0.5, 1)
        super().__init__(group, run_time=self._step_count / config.frame_rate, rate_func=linear, name=name)

    def create_starting_mobject(self) -> Mobject:
        return Mobject()

    def interpolate_mobject(self, alpha: float) -> None:
        frame = self._frames.start + min(round(alpha * self._step_count), len(self._frames) - 1)
        self._group.show_keyframe(self._schedule.evaluate_keyframe(frame / config.frame_rate))


def iterate_frame_runs(schedule: StepSchedule, frame_rate: float) -> Iterator[tuple[range, bool]]:
    """Yield consecutive ranges that cover the frames of `schedule`, each with whether anything moves."""
    frame_count = schedule.count_frames(frame_rate)
    moving_runs: list[range] = []
    for action, start in zip(schedule.animation.actions, schedule.action_starts, strict=True):
        if action.evaluate:
            first = math.floor(start * frame_rate)
            if moving_runs and first - moving_runs[-1].stop < _MIN_STILL_DURATION * frame_rate:
                first = moving_runs.pop().start
            stop = math.ceil((start + action.duration) * frame_rate) + 1
            moving_runs.append(range(first, min(stop, frame_count)))
    position = 0
    for run in [*moving_runs, range(frame_count, frame_count)]:
        if run.start > position:
            yield range(position, run.start), False
        if run:
            yield run, True
        position = run.stop
