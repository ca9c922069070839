"""Physics lecture animations from a few numbers in a file."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mechanim.backends.manim.figure import Figure
    from mechanim.backends.manim.play_motion import PlayMotion
    from mechanim.notebook import show
    from mechanim_physics import InputError

__all__ = ["Figure", "InputError", "PlayMotion", "show"]

_MODULE_NAMES = {
    "Figure": "mechanim.backends.manim.figure",
    "InputError": "mechanim_physics",
    "PlayMotion": "mechanim.backends.manim.play_motion",
    "show": "mechanim.notebook",
}


def __getattr__(name: str) -> Any:
    """Import `name` on first access, so that commands do not pay for importing Manim or IPython."""
    if name not in _MODULE_NAMES:
        raise AttributeError(f"module 'mechanim' has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULE_NAMES[name]), name)
