"""manim -pql scenes/wall_rebound.py WallRebound"""

from mechanim.scene import ClipScene


class WallRebound(ClipScene):
    """A game's ball gets stuck in a wall. By default it draws the example wall_rebound."""

    system = "wall_rebound"
