"""manim -pql scenes/cannon.py Cannon"""

from mechanim.scene import ClipScene


class Cannon(ClipScene):
    """A ball is fired from a cannon. By default it draws the example cannon."""

    system = "cannon"
