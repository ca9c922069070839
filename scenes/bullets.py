"""manim -pql scenes/bullets.py Bullets"""

from mechanim.scene import ClipScene


class Bullets(ClipScene):
    """Two bullets meet and shatter. By default it draws the example bullets."""

    system = "bullets"
