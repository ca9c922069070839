"""Loading and validation of clip files. This package does not import Manim."""

from mechanim.clip.loader import Clip, load_clip

__all__ = ["Clip", "load_clip"]
