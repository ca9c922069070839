"""The functions that each class of step and of illustration registers an implementation of."""

from functools import singledispatch
from typing import Protocol

from mechanim.animation.context import AnimationContext
from mechanim.animation.core.actions import StepAnimation
from mechanim.animation.core.elements import Keyframe
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.storyboard.steps import Illustration, Step


class IllustrationView(Protocol):
    """The drawing of an `Illustration`. Its keys are the same in every rectangle, so that it can move."""

    def draw_elements(self, rect: Rect) -> Keyframe:
        """Return the finished illustration with its card, which fills `rect`."""

    def find_term_keys(self, term_latex: str) -> list[str]:
        """Return the keys of the label that an equation's term comes from, and then of its arrow or bar."""


@singledispatch
def animate_step(step: Step, context: AnimationContext, animation: StepAnimation) -> None:
    """Append the actions of `step` to `animation`."""
    raise NotImplementedError(f"no animation is registered for {type(step).__name__}.")


@singledispatch
def create_illustration_view(illustration: Illustration, context: AnimationContext) -> IllustrationView:
    raise NotImplementedError(f"no view is registered for {type(illustration).__name__}.")
