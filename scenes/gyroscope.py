"""manim -pql scenes/gyroscope.py Gyroscope"""

from mechanim.scene import ClipScene


class Gyroscope(ClipScene):
    """A spinning wheel precesses and nods. By default it draws the example gyroscope."""

    system = "gyroscope"
