"""manim -pql scenes/puck_stick.py PuckStick"""

from mechanim.scene import ClipScene


class PuckStick(ClipScene):
    """A puck hits a stick on ice. By default it draws the example puck_stick."""

    system = "puck_stick"
