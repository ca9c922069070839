"""The mapping from video frames to physical times.

The playback speed is constant, except that it eases into and out of each slow-motion interval.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mechanim.clip.schema import Playback, SlowMotion
from mechanim.text.numbers import round_down, round_time_up, round_up
from mechanim_physics import InputError, Trajectory
from mechanim_physics.errors import format_suggestion
from mechanim_physics.trajectory.array_types import Array, count_elapsed_samples

MAX_FRAME_COUNT = 40_000
_MAX_REAL_TIME_DURATION = 8.0  # s on screen
_MAX_SLOWED_FRACTION = 0.05  # of the duration; a default slow motion from t = 0 applies only if shorter
_EASING_DURATION = 0.5  # s on screen
_SMOOTHSTEP = np.linspace(0, 1, 65) ** 2 * (3 - 2 * np.linspace(0, 1, 65))
_MAX_CACHED_SAMPLE_COUNT = 8  # of trajectories, which each candidate layout samples again


@dataclass(frozen=True)
class Timeline:
    """The physical time and the playback state of every frame of a clip."""

    times: Array  # s, physical time of each frame; the last is the final state
    slowdowns: Array  # screen time ÷ physical time, at each frame
    is_easing: Array  # whether each frame is between two steady speeds
    pause_indices: NDArray[np.intp]  # the index of the pause that each frame belongs to, or −1
    hold_frame_count: int  # repetitions of the last frame
    frame_rate: float
    hidden_overlays: tuple[tuple[str, ...], ...] = ()  # the overlay names that each pause hides
    event_times: tuple[float, ...] = ()  # s
    still_frame: int = -1  # the frame that a still image shows

    @property
    def last_frame(self) -> int:
        return len(self.times) - 1

    @property
    def is_paused(self) -> NDArray[np.bool_]:
        """The mask of paused frames, which show the state just before any event at their time."""
        return self.pause_indices >= 0

    @property
    def pause_starts(self) -> list[int]:
        """The index of the first frame of each pause."""
        return np.flatnonzero(self.is_paused & (np.diff(self.pause_indices, prepend=-1) != 0)).tolist()

    @property
    def static_frames(self) -> list[int]:
        """The frames that stay on screen: the first, each pause's, a still image's and the last."""
        return [0, *self.pause_starts, self.still_frame, -1]

    def select_constant_values(self, values: Array) -> Array:
        """Return the distinct per-frame `values` that stay constant while physical time advances."""
        is_constant = (np.abs(np.diff(values)) <= 1e-9 * np.abs(values[1:])) & (np.diff(self.times) > 0)
        return np.unique(values[1:][is_constant])

    @property
    def is_answered(self) -> NDArray[np.bool_]:
        """The mask of frames after the last pause."""
        return ~np.logical_or.accumulate(self.is_paused[::-1])[::-1]

    def get_visibility(self, *names: str) -> NDArray[np.bool_]:
        """Return the mask of frames after every pause that hides an overlay with one of `names`."""
        hiding_pauses = [
            index for index, hidden in enumerate(self.hidden_overlays) if set(hidden) & set(names)
        ]
        return ~np.logical_or.accumulate(np.isin(self.pause_indices, hiding_pauses)[::-1])[::-1]

    def count_passed_times(self, times: ArrayLike) -> NDArray[np.intp]:
        """Return how many of the sorted `times` (s) have passed at each frame."""
        return count_elapsed_samples(np.array(times, ndmin=1), self.times, self.is_paused)

    def find_first_frame(self, time: float) -> int:
        """Return the index of the first frame that shows the state after an event at `time` (s)."""
        return int(np.searchsorted(self.count_passed_times(time), 1))

    def with_frame_at(self, time: float) -> tuple[Timeline, int]:
        """Return a timeline with a frame at exactly `time` (s), and its index. Reuse a pause there."""
        for start in self.pause_starts:
            if self.times[start] == time:
                return self, start
        frame = self.find_first_frame(time)
        order = np.insert(np.arange(len(self.times)), frame, frame)
        return replace(
            self,
            times=np.insert(self.times, frame, time),
            slowdowns=self.slowdowns[order],
            is_easing=self.is_easing[order],
            pause_indices=np.insert(self.pause_indices, frame, -1),
            still_frame=frame,
        ), frame

    def get_sample_times(self, duration: float) -> tuple[Array, NDArray[np.bool_]]:
        """Return each frame's time, clamped to `duration` (s), and whether to sample before a jump."""
        return np.minimum(self.times, duration), self.is_paused & (self.times <= duration)

    def sample_frames(self, trajectory: Trajectory) -> Trajectory:
        """Return `trajectory` at each frame. Callers share the result, and must not modify it."""
        samples = self._cached_samples
        if trajectory not in samples:
            if len(samples) >= _MAX_CACHED_SAMPLE_COUNT:
                del samples[next(iter(samples))]
            times, before = self.get_sample_times(trajectory.duration)
            samples[trajectory] = trajectory.at(times, before=before)
        return samples[trajectory]

    @cached_property
    def _cached_samples(self) -> dict[Trajectory, Trajectory]:
        return {}


class _SlowInterval(NamedTuple):
    start: float
    end: float
    slowdown: float


def plan_timeline(trajectory: Trajectory, playback: Playback, frame_rate: float) -> Timeline:
    """Return the timeline that plays `trajectory` as `playback` specifies, at `frame_rate` (1/s)."""
    intervals = _resolve_slow_intervals(trajectory, playback)
    slowdown = _compute_base_slowdown(trajectory.duration, intervals, playback.seconds)
    if any(interval.slowdown <= slowdown for interval in intervals):
        if playback.is_field_set("slow_motion"):
            raise InputError.at(
                "playback.slow_motion", "this would be no slower than the rest. Give it more seconds."
            )
        intervals = []
        slowdown = _compute_base_slowdown(trajectory.duration, [], playback.seconds)
    end_times, slowdowns, easing = _build_speed_segments(trajectory.duration, intervals, slowdown).T
    screen_times = np.concatenate([[0], np.cumsum(np.diff(end_times, prepend=0) * slowdowns)])

    step_count = max(round(screen_times[-1] * frame_rate), 1)
    hold_count = round(playback.hold * frame_rate)
    pause_frame_counts = [max(round(pause.seconds * frame_rate), 1) for pause in playback.pauses]
    if (frame_count := step_count + hold_count + sum(pause_frame_counts)) > MAX_FRAME_COUNT:
        key, remedy = (
            ("playback.pauses", "Shorten their seconds")
            if sum(pause_frame_counts) > step_count + hold_count
            else ("playback.seconds", "Shorten it or playback.hold")
        )
        raise InputError.at(
            key,
            f"the clip would have {frame_count:,} frames, and the limit is {MAX_FRAME_COUNT:,}. "
            f"{remedy}, or lower the frame rate.",
        )
    frame_screen_times = np.linspace(0, screen_times[-1], step_count + 1)
    segment_indices = (np.searchsorted(screen_times, frame_screen_times) - 1).clip(0)
    times = np.interp(frame_screen_times, screen_times, [0, *end_times]).clip(max=trajectory.duration)
    # Pause frames are inserted between the others, so no physical time is skipped.
    pause_times = np.repeat(_resolve_pause_times(trajectory, playback), pause_frame_counts)
    order = np.argsort(np.append(pause_times, times), kind="stable")
    pause_indices = np.append(
        np.repeat(np.arange(len(pause_frame_counts)), pause_frame_counts), np.full(len(times), -1)
    )[order]
    segment_indices = np.append(segment_indices[np.searchsorted(times, pause_times)], segment_indices)[order]
    # The final state is the first frame of the hold, and is there even when there is no hold.
    return Timeline(
        np.append(pause_times, times)[order],
        slowdowns[segment_indices],
        easing[segment_indices],
        pause_indices,
        max(hold_count - 1, 0),
        frame_rate,
        tuple(pause.hidden_overlays for pause in playback.pauses),
        tuple(event.time for event in trajectory.events),
    )


def _resolve_pause_times(trajectory: Trajectory, playback: Playback) -> list[float]:
    """Return the time of each pause. Pauses at one event name take its successive occurrences."""
    times: list[float] = []
    for index, pause in enumerate(playback.pauses):
        earlier_times = [
            time for time, other in zip(times, playback.pauses, strict=False) if other.at == pause.at
        ]
        after = max(earlier_times, default=-math.inf)
        if not any(event.name == pause.at and event.time > after for event in trajectory.events):
            after = -math.inf
        times.append(resolve_moment_time(pause.at, trajectory, f"playback.pauses[{index + 1}].at", after))
    return times


@lru_cache(maxsize=256)  # it is called for each frame
def select_speed_label(slowdown: float, is_easing: bool) -> tuple[str, float]:
    """Return the name of the playback speed label and its factor, which has two digits if `is_easing`."""
    factor = max(slowdown, 1 / slowdown)
    if slowdown <= 1 / 3600 and not is_easing:
        return "time_lapse", float(f"{factor:.6e}")
    factor = float(f"{factor:.{1 if is_easing else 2}e}")
    if factor == 1:
        return "real_time", 1.0
    return "slow_motion" if slowdown > 1 else "fast_forward", factor


def _resolve_slow_intervals(trajectory: Trajectory, playback: Playback) -> list[_SlowInterval]:
    intervals = []
    for spec in playback.slow_motion:
        try:
            start, end = _resolve_interval(spec, trajectory)
        except InputError as error:
            if playback.is_field_set("slow_motion"):
                raise error.with_key_prefix("playback.slow_motion") from None
            continue  # a system default whose event does not occur
        if (
            not playback.is_field_set("slow_motion")
            and spec.at == 0
            and end > _MAX_SLOWED_FRACTION * trajectory.duration
        ):
            continue
        seconds = spec.seconds or (playback.seconds and playback.seconds / 2 / len(playback.slow_motion))
        intervals.append(
            _SlowInterval(start, end, seconds / (end - start) if seconds else round_up(2 / (end - start)))
        )
    intervals.sort()
    if any(first.end > second.start for first, second in pairwise(intervals)):
        raise InputError.at("playback.slow_motion", "two of these overlap. Make them one.")
    return intervals


def _resolve_interval(spec: SlowMotion, trajectory: Trajectory) -> tuple[float, float]:
    start = resolve_moment_time(spec.at, trajectory, "at")
    duration = trajectory.duration
    if spec.until is None:
        return max(start - duration / 40, 0), min(start + duration / 40, duration)
    return start, resolve_moment_time(spec.until, trajectory, "until", after=start)


def resolve_moment_time(
    moment: str | float, trajectory: Trajectory, key: str, after: float = -math.inf
) -> float:
    """Return the time in s of `moment`, a time or an event name, later than `after`. Errors name `key`."""
    if isinstance(moment, float):
        if after < moment <= trajectory.duration:
            return moment
        raise InputError.at(
            key,
            f"this must be after {max(after, 0):g} s, and by {trajectory.duration:g} s, not {moment:g} s.",
        )
    times = {event.name: event.time for event in reversed(trajectory.events) if event.time > after}
    if moment not in times:
        hint = format_suggestion(moment, times) if times else "Give a time."
        raise InputError.at(key, f"{moment[:60]} never comes there in this run. {hint}")
    return times[moment]


def _compute_base_slowdown(duration: float, intervals: list[_SlowInterval], seconds: float | None) -> float:
    """Return the slowdown outside `intervals`. If `seconds` is None, it is a round number, preferably 1."""
    remaining_duration = max(
        duration - sum(interval.end - interval.start for interval in intervals), 1e-9 * duration
    )
    if seconds is None:
        min_screen_duration = 2.0 if intervals else 3.0
        if remaining_duration <= _MAX_REAL_TIME_DURATION:
            slowdown = (
                round_up(min_screen_duration / remaining_duration)
                if remaining_duration < min_screen_duration
                else 1.0
            )
        else:
            slowdown = 1 / round_time_up(remaining_duration / _MAX_REAL_TIME_DURATION)
        return min([slowdown, *(round_down(interval.slowdown / 2) for interval in intervals)])
    if not intervals:
        return seconds / duration
    if sum((interval.end - interval.start) * interval.slowdown for interval in intervals) >= seconds:
        raise InputError.at(
            "playback.seconds", f"the slow parts alone take at least {seconds:g} s. Give more."
        )
    from scipy.optimize import brentq

    def compute_excess_duration(slowdown: float) -> float:
        end_times, slowdowns, _ = _build_speed_segments(duration, intervals, slowdown).T
        return float(np.diff(end_times, prepend=0) @ slowdowns - seconds)

    upper_bound = 2 * seconds / remaining_duration
    max_slowdown = 1e30 * seconds / duration
    while compute_excess_duration(upper_bound) < 0 and upper_bound < max_slowdown:
        upper_bound *= 10
    return (
        float(brentq(compute_excess_duration, 1e-15 * seconds / duration, upper_bound, xtol=1e-300))
        if upper_bound < max_slowdown
        else upper_bound
    )


def _build_speed_segments(duration: float, intervals: list[_SlowInterval], base_slowdown: float) -> Array:
    """Return one row for each segment: its end time in s, its slowdown, and whether it is easing."""
    rows: list[tuple[float, float, bool]] = []
    edges = [0.0, *(edge for interval in intervals for edge in interval[:2]), duration]
    for index, interval in enumerate(intervals):
        # The slowdown is interpolated geometrically over a fixed screen time.
        slowdowns = interval.slowdown * (base_slowdown / interval.slowdown) ** _SMOOTHSTEP
        step_durations = _EASING_DURATION / len(_SMOOTHSTEP) / slowdowns
        available_durations = (
            (interval.start - edges[2 * index]) / 2,
            (edges[2 * index + 3] - interval.end) / 2,
        )
        before, after = (
            np.cumsum(step_durations) * min(1, available / step_durations.sum())
            for available in available_durations
        )
        rows.append((interval.start - before[-1], base_slowdown, False))
        rows += zip(interval.start - np.append(before[-2::-1], 0), slowdowns[::-1], repeat(True))
        rows.append((interval.end, interval.slowdown, False))
        rows += zip(interval.end + after, slowdowns, repeat(True))
    table = np.array([*rows, (duration, base_slowdown, False)])
    return table[np.diff(table[:, 0], prepend=0) > 0]
