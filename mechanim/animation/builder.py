"""The animation of a whole storyboard."""

import importlib
import pkgutil

from mechanim.animation import sections
from mechanim.animation.context import AnimationContext
from mechanim.animation.core.actions import StepAnimation
from mechanim.animation.dispatch import animate_step


def register_sections() -> None:
    """Import each section's module, which registers its steps and illustrations."""
    for module in pkgutil.walk_packages(sections.__path__, f"{sections.__name__}."):
        importlib.import_module(module.name)


def animate_storyboard(context: AnimationContext) -> list[StepAnimation]:
    """Return the animation of each step, which starts with the last keyframe of the one before."""
    register_sections()
    animations: list[StepAnimation] = []
    for step in context.storyboard.steps:
        animations.append(StepAnimation(animations[-1].end if animations else {}))
        animate_step(step, context, animations[-1])
    return animations
