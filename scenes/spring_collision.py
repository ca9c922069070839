"""manim -pql scenes/spring_collision.py SpringCollision"""

from mechanim.scene import ClipScene


class SpringCollision(ClipScene):
    """Two balls collide through a spring force. By default it draws the example spring_collision."""

    system = "spring_collision"
