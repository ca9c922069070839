"""manim -pql scenes/figures/tilting_ramp.py TiltingRamp"""

import math

from manim import (
    BLUE,
    DEGREES,
    DL,
    DOWN,
    DR,
    GRAY,
    LEFT,
    RIGHT,
    UP,
    YELLOW,
    Axes,
    Create,
    Dot,
    FadeIn,
    FadeTransform,
    Flash,
    Indicate,
    Scene,
    Text,
    TracedPath,
    Write,
)
from manim.typing import Point3D

from mechanim import Figure, PlayMotion

STATIC_FRICTION = 0.6
SLIP_ANGLE = math.atan(STATIC_FRICTION)  # rad, at which mg sin θ = μ mg cos θ
CLIP = {
    "system": "mechanism",
    "given": {"theta": "12°"},
    "physics": {
        "ramp": {"part": "incline", "angle": "= theta", "length": 3},
        "crate": {
            "part": "block",
            "mass": "4 kg",
            "on": "ramp",
            "at": 2.2,
            "friction": 0.45,
            "static_friction": STATIC_FRICTION,
        },
        "duration": 1.35,
    },
    "show": {"vectors": ["forces"], "strobes": False, "marks": ["ramp.angle"]},
    "labels": {"crate": ""},
}


class TiltingRamp(Scene):
    """Static friction grows with the angle of a ramp, until it reaches its limit and the crate slips."""

    def construct(self) -> None:
        figure = Figure(CLIP, width=8, height=6, ranges={"theta": (12 * DEGREES, SLIP_ANGLE + DEGREES)})
        figure.to_corner(DL)
        theta = figure.get_parameter("theta")
        question = Text("How steep before it slips?", font_size=40).to_edge(UP)
        axes = Axes(
            (0, 45, 15), (0, 0.8, 0.2), x_length=4.4, y_length=4, tips=False, axis_config={"color": GRAY}
        ).to_corner(DR, buff=0.9)
        ticks = [
            Text(f"{angle}°", font_size=24).next_to(axes.c2p(angle, 0), DOWN) for angle in (0, 15, 30, 45)
        ]
        limit = axes.plot(lambda angle: STATIC_FRICTION * math.cos(angle * DEGREES), color=BLUE)
        limit_label = Text("Limit of static friction", font_size=24, color=BLUE)
        limit_label.next_to(limit, UP, aligned_edge=LEFT).shift(0.15 * RIGHT)

        def get_friction_point() -> Point3D:
            ratio = figure.get_value("abs(crate.friction_force) / (crate.mass * gravity)")
            return axes.c2p(theta.get_value() / DEGREES, ratio)

        dot = Dot(get_friction_point(), color=YELLOW)
        dot_label = Text("Actual friction", font_size=24, color=YELLOW).next_to(dot, DR, buff=0.1)
        self.play(Write(question), Create(figure), run_time=2)
        self.play(FadeIn(axes, *ticks, limit, limit_label))
        self.play(Indicate(figure.get_force("crate", "friction")), FadeIn(dot, dot_label))

        dot.add_updater(lambda dot: dot.move_to(get_friction_point()))
        self.add(TracedPath(dot.get_center, stroke_color=YELLOW, stroke_width=4))
        self.play(theta.animate.set_value(SLIP_ANGLE - 0.001), run_time=4)
        answer = Text(
            f"It slips when tan θ = {STATIC_FRICTION}, at {SLIP_ANGLE / DEGREES:.0f}°", font_size=40
        )
        self.play(Flash(dot), FadeTransform(question, answer.to_edge(UP)))

        theta.set_value(SLIP_ANGLE + 0.001)  # kinetic friction takes over, and is weaker
        self.play(PlayMotion(figure), run_time=3)
        self.wait()
