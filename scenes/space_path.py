"""manim -pql scenes/space_path.py SpacePath"""

from mechanim.scene import ClipScene


class SpacePath(ClipScene):
    """A particle follows a given path in three dimensions. By default it draws the example space_path."""

    system = "space_path"
