"""The actions of one step. They play one after another, each no earlier than its point in the narration."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from mechanim.animation.core.elements import Keyframe
from mechanim.animation.core.transitions import Entrance, Transition

DEFAULT_DURATION = 0.6  # s


class SyncPoint(NamedTuple):
    """A point in a step's narration: where `text` first occurs, or else the start of a sentence."""

    sentence_index: int = 0  # clamped, since an instructor's narration may have fewer sentences
    text: str = ""  # as `format_plain_line` gives it


class Action(NamedTuple):
    evaluate: Callable[[float], Keyframe] | None  # from a progress between 0 and 1; None for a wait
    duration: float  # s
    sync_point: SyncPoint | None  # None follows the previous action at once
    end: Keyframe


class StepAnimation:
    """The actions that lead from the keyframe `start`, which is the end of the previous step."""

    def __init__(self, start: Keyframe) -> None:
        self.start = start
        self.actions: list[Action] = []

    @property
    def end(self) -> Keyframe:
        return self.actions[-1].end if self.actions else self.start

    def add_transition(
        self,
        keyframe: Keyframe,
        duration: float = DEFAULT_DURATION,
        sync_point: SyncPoint | None = None,
        entrances: Mapping[str, Entrance] = {},
    ) -> None:
        """Append a transition to `keyframe`, which is the whole picture, unless nothing would change."""
        transition = Transition(self.end, keyframe, entrances)
        if transition.changed_keys:
            self.actions.append(Action(transition, duration, sync_point, keyframe))

    def add_playback(
        self, evaluate: Callable[[float], Keyframe], duration: float, sync_point: SyncPoint | None = None
    ) -> None:
        """Append any function of a progress from 0 to 1, such as the motion or a countdown."""
        self.actions.append(Action(evaluate, duration, sync_point, evaluate(1.0)))

    def add_wait(self, duration: float, sync_point: SyncPoint | None = None) -> None:
        self.actions.append(Action(None, duration, sync_point, self.end))
