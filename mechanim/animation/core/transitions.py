"""The transition between two keyframes, which matches their elements by key."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from mechanim.animation.core.effects import Effect, are_elements_equal, fade_in, morph_element
from mechanim.animation.core.elements import Keyframe

_EXIT_END = 0.4  # the progress at which removed elements have faded out, before new ones cover them


class Entrance(NamedTuple):
    """How a new element appears, and the interval of the transition's progress in which it does."""

    effect: Effect = fade_in
    start: float = 0.0
    end: float = 1.0


class Transition:
    """Elements of both keyframes morph, those only of `start` fade out, and those only of `end` enter."""

    def __init__(self, start: Keyframe, end: Keyframe, entrances: Mapping[str, Entrance] = {}) -> None:
        self._start, self._end, self._entrances = start, end, entrances

    @cached_property
    def changed_keys(self) -> frozenset[str]:
        return frozenset(
            key
            for key in self._start.keys() | self._end.keys()
            if not (key in self._start and key in self._end)
            or not are_elements_equal(self._start[key], self._end[key])
        )

    @cached_property
    def _ordered_keys(self) -> list[str]:
        """The keys of `end`, with each removed key after its predecessor in `start`."""
        keys = list(self._end)
        index = 0
        for key in self._start:
            if key not in self._end:
                keys.insert(index, key)
            index = keys.index(key) + 1
        return keys

    @cached_property
    def _default_entrance(self) -> Entrance:
        has_exit = any(key not in self._end for key in self._start)
        return Entrance(start=_EXIT_END * has_exit)

    def __call__(self, progress: float) -> Keyframe:
        if not 0 < progress < 1:
            return self._end if progress >= 1 else self._start
        keyframe = {}
        for key in self._ordered_keys:
            start, end = self._start.get(key), self._end.get(key)
            if start and end:
                is_changed = key in self.changed_keys
                keyframe[key] = morph_element(start, end, ease_progress(progress)) if is_changed else end
            elif start and progress < _EXIT_END:
                keyframe[key] = start.with_opacity(1 - ease_progress(progress / _EXIT_END))
            elif end:
                entrance = self._entrances.get(key, self._default_entrance)
                fraction = (progress - entrance.start) / (entrance.end - entrance.start)
                if fraction > 0:
                    keyframe[key] = entrance.effect(end, ease_progress(fraction)) if fraction < 1 else end
        return keyframe


def ease_progress(progress: float) -> float:
    return progress**2 * (3 - 2 * progress)
