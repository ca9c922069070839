"""`PlayMotion`: the animation of a `Figure` through time."""

from typing import Any

import numpy as np
from manim import Animation, Mobject, linear

from mechanim.backends.manim.figure import Figure

_MIN_RUN_TIME = 0.1  # s


class PlayMotion(Animation):
    """An animation of `figure.time` from `start` to `until`, linear in time unless a `rate_func` is given.

    Each is a number of seconds, a time with its unit, an event, a named moment or a condition. None is the
    present time for `start`, and the end for `until`. The default `run_time` has the clip's playback speed.

    >>> figure = Figure("cannon")
    >>> scene.play(PlayMotion(figure, until="apex"))
    >>> scene.play(PlayMotion(figure, start="apex", run_time=1))
    """

    def __init__(
        self, figure: Figure, start: str | float | None = 0, until: str | float | None = None, **options: Any
    ) -> None:
        self._figure, self._start, self._until = figure, start, until
        self._resolve_times()
        slowdown = float(np.min(figure.trackers.get_state().timeline.slowdowns))
        run_time = max(abs(self._end_time - self._start_time) * slowdown, _MIN_RUN_TIME)
        # A Scene adds an animation's mobject, which would bring back any member that it has removed.
        mobject = figure.time if figure.has_been_in_scene else figure
        super().__init__(
            mobject,
            **{"run_time": run_time, "rate_func": linear, **options, "suspend_mobject_updating": False},
        )

    def _resolve_times(self) -> None:
        state = self._figure.trackers.get_state()
        self._start_time = (
            state.clamp_time(float(self._figure.time.get_value()))
            if self._start is None
            else state.resolve_time(self._start, "start")
        )
        self._end_time = state.duration if self._until is None else state.resolve_time(self._until, "until")

    def create_starting_mobject(self) -> Mobject:
        return Mobject()

    def begin(self) -> None:
        self._resolve_times()  # an earlier animation of a Succession may have changed the run
        super().begin()

    def interpolate_mobject(self, alpha: float) -> None:
        fraction = self.rate_func(1 - alpha if self.reverse_rate_function else alpha)
        self._figure.time.set_value((1 - fraction) * self._start_time + fraction * self._end_time)
