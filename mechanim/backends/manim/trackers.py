"""The trackers of a figure's time and parameters, which its panels share."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

from manim import ValueTracker

from mechanim.analysis.tracks import Instant
from mechanim.figures.model import FigureModel
from mechanim.figures.state import FigureState
from mechanim.figures.views import GraphView, ViewKey
from mechanim_physics import InputError


class Listener(Protocol):
    def synchronize(self) -> None: ...


@dataclass(slots=True)
class _Cache:
    """Derived data. Its slots keep Manim's cache key from traversing it."""

    model: FigureModel
    state: FigureState
    time: float  # s, the tracker's value for which `instant` was found
    instant: Instant
    listeners: dict[ViewKey, Listener] = field(default_factory=dict)
    identity: object = field(default_factory=object)
    sources: frozenset[object] = frozenset()  # the identities that this is an unchanged copy of

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return replace(self, listeners={}, identity=object(), sources=self.sources | {self.identity})


class FigureTrackers:
    """The time and the parameters of `model`, and the state that their values select."""

    def __init__(self, model: FigureModel) -> None:
        self.fingerprint = model.fingerprint  # so that Manim does not reuse a video of another file
        self._cache = _Cache(model, model.initial_state, 0.0, Instant(0))
        self.time = _TimeTracker(0.0, self)
        self._parameters: dict[str, ValueTracker] = {}

    def get_parameter(self, name: str) -> ValueTracker:
        parameter = self._cache.model.find_parameter(name)
        if parameter.name not in self._parameters:
            self._parameters[parameter.name] = _NotifyingTracker(parameter.value, self)
        return self._parameters[parameter.name]

    def get_state(self) -> FigureState:
        """Return the solved state for the current values of the parameters."""
        cache = self._cache
        values = cache.model.select_changed_values(
            {name: float(tracker.get_value()) for name, tracker in self._parameters.items()}
        )
        if values != cache.state.values:
            cache.state = cache.model.solve_state(values, float(self.time.get_value()))
            cache.instant, cache.sources = cache.state.find_instant(cache.time), frozenset()
        return cache.state

    def get_view(self, key: ViewKey) -> GraphView:
        return self.get_state().get_view(key)

    def get_instant(self) -> Instant:
        state, cache = self.get_state(), self._cache
        if (time := float(self.time.get_value())) != cache.time:
            cache.time, cache.instant, cache.sources = time, state.find_instant(time), frozenset()
        return cache.instant

    def is_source_of(self, other: FigureTrackers) -> bool:
        """Return whether `other` is a copy of these trackers whose values have not been changed since."""
        return self._cache.identity in other._cache.sources

    def has_same_model(self, other: FigureTrackers) -> bool:
        return self._cache.model is other._cache.model

    def match_values(self, other: FigureTrackers) -> None:
        """Take the time and the parameters of `other`, which has the same model, without solving again."""
        for name in self._parameters.keys() | other._parameters.keys():
            self.get_parameter(name).points = other.get_parameter(name).points.copy()
        self.time.points = other.time.points.copy()
        cache = self._cache
        cache.instant, cache.state, cache.time = other.get_instant(), other.get_state(), other._cache.time

    def show_frame(self, frame: int) -> None:
        """Select the index `frame` of the timeline, which distinguishes the frames of a pause."""
        cache = self._cache
        cache.time = float(cache.model.initial_state.timeline.times[frame])
        state = self.get_state()
        cache.instant = (
            Instant(frame) if state is cache.model.initial_state else state.find_instant(cache.time)
        )
        self.time.set_value(cache.time)

    def add_listener(self, key: ViewKey, listener: Listener) -> None:
        self._cache.listeners[key] = listener

    def find_listener(self, key: ViewKey) -> Listener | None:
        return self._cache.listeners.get(key)

    def notify_listeners(self) -> None:
        for listener in self._cache.listeners.values():
            listener.synchronize()


class _NotifyingTracker(ValueTracker):
    """A tracker whose `set_value` redraws at once, since a still runs no updater."""

    _trackers: FigureTrackers | None = None

    def __init__(self, value: float, trackers: FigureTrackers) -> None:
        super().__init__(value)
        self._trackers = trackers

    def set_value(self, value: float) -> Self:
        previous = float(self.get_value())
        super().set_value(value)
        try:
            if self._trackers:
                self._trackers.notify_listeners()
        except InputError:
            super().set_value(previous)
            raise
        return self


class _TimeTracker(_NotifyingTracker):
    """It also redraws when animated, since a concurrent animation of the figure suspends the updater."""

    def interpolate(self, *arguments: Any, **options: Any) -> Self:
        super().interpolate(*arguments, **options)
        if self._trackers:
            self._trackers.notify_listeners()
        return self
