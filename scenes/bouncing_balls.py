"""manim -pql scenes/bouncing_balls.py BouncingBalls"""

from mechanim.scene import ClipScene


class BouncingBalls(ClipScene):
    """Balls bounce in a box, or collide in open space. By default it draws the example bouncing_balls."""

    system = "bouncing_balls"
