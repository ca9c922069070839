"""Values that vary during playback: precomputed for every frame, and computable at any time in between."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mechanim.analysis.timeline import Timeline
from mechanim_physics import Trajectory


@dataclass(frozen=True, eq=False)
class Instant:
    """A point of the playback at which tracks and scene graphs are evaluated. `Instant(n)` is frame n."""

    frame: int  # whose planned choices apply, such as which labels are visible
    frame_offset: float = 0.0  # from that frame, in frames, for an instant between two
    timeline: Timeline | None = None  # with this instant as its only frame, for an instant between two
    batches: dict[Track[Any], Any] = field(default_factory=dict)  # cache of `Track.get_batch`

    @classmethod
    def from_time(cls, timeline: Timeline, time: float) -> Instant:
        """Return the instant at physical `time` in s, after any pause or event at that time."""
        times = timeline.times
        if not times[0] <= time <= times[-1]:
            raise ValueError(f"time must be between {times[0]:g} and {times[-1]:g} s, and is {time:g} s.")
        previous = int(np.searchsorted(times, time, "right")) - 1
        if times[previous] == time and not timeline.is_paused[previous]:
            return cls(previous)
        fraction = float((time - times[previous]) / (times[previous + 1] - times[previous]))
        # The planned choices must come from the same side of a pause or an event.
        has_event = any(times[previous] < event_time <= time for event_time in timeline.event_times)
        frame = previous + int(has_event or timeline.is_paused[previous])
        single_frame = replace(
            timeline,
            times=np.array([time]),
            slowdowns=timeline.slowdowns[[frame]],
            is_easing=timeline.is_easing[[frame]],
            pause_indices=np.array([-1]),
        )
        return cls(frame, previous + fraction - frame, single_frame)


class Track[Batch]:
    """A batch with one row for each frame, and the function that gives the row of any other instant.

    A batch is an array whose first axis is time, or an object that holds such arrays, such as a Trajectory.
    """

    def __init__(self, compute_batch: Callable[[Instant | None], Batch]) -> None:
        """`compute_batch` returns a batch of one row for an instant, and of all frames for None."""
        self._compute_batch = compute_batch

    @cached_property
    def frames(self) -> Batch:
        """The batch of all frames. Decisions that must hold throughout a clip are made on this."""
        return self._compute_batch(None)

    def get_batch(self, instant: Instant | None) -> Batch:
        if instant is None:
            return self.frames
        if self not in instant.batches:
            instant.batches[self] = self._compute_batch(instant)
        batch: Batch = instant.batches[self]
        return batch

    def get_value(self: Track[Any], instant: Instant) -> Any:
        """Return the row of an array or a list at `instant`."""
        return self.frames[instant.frame] if instant.timeline is None else self.get_batch(instant)[0]

    def map[Result](self, function: Callable[..., Result], *others: Track[Any]) -> Track[Result]:
        """Return the track of `function`, applied to the batches of this track and of `others`.

        Each row of the result may depend only on the same row of the arguments.
        """
        tracks = (self, *others)
        return Track(lambda instant: function(*(track.get_batch(instant) for track in tracks)))


type ArrayTrack = Track[NDArray[Any]]


def sample_track[Batch](timeline: Timeline, function: Callable[[Timeline], Batch]) -> Track[Batch]:
    """Return the track of a function of the frames' times, which is exact at every instant."""
    return Track(lambda instant: function((instant and instant.timeline) or timeline))


def sample_trajectory(timeline: Timeline, trajectory: Trajectory) -> Track[Trajectory]:
    return sample_track(timeline, lambda frames: frames.sample_frames(trajectory))


def track_passed_count(timeline: Timeline, times: ArrayLike) -> ArrayTrack:
    """Return the track of how many of the sorted `times` (s) have passed."""
    return sample_track(timeline, lambda frames: frames.count_passed_times(times))


def hold_track(values: NDArray[Any]) -> ArrayTrack:
    """Return a track that holds each row of the per-frame `values` until the next frame."""
    return Track(lambda instant: values if instant is None else values[[instant.frame]])


def interpolate_track(values: NDArray[Any]) -> ArrayTrack:
    """Return a track that linearly interpolates the per-frame `values`, shape (frame,)."""
    indices = np.arange(len(values))
    return Track(
        lambda instant: (
            values if instant is None else np.interp([instant.frame + instant.frame_offset], indices, values)
        )
    )
