"""manim -pql scenes/turning.py Turning"""

from mechanim.scene import ClipScene


class Turning(ClipScene):
    """A bend, a conical pendulum or a rotor ride. By default it draws the example turning."""

    system = "turning"
