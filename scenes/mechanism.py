"""manim -pql scenes/mechanism.py Mechanism"""

from mechanim.scene import ClipScene


class Mechanism(ClipScene):
    """Blocks, slopes, ropes and springs, from named parts. By default it draws the example mechanism."""

    system = "mechanism"
