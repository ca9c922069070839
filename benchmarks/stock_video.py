"""The video of clips/worked_example.toml, written in stock Manim as the baseline of video.py.

It has the same voice, and synthesizes each sentence when it is needed. Symbols are text, to avoid LaTeX.
"""

from contextlib import contextmanager

import numpy as np
from manim import (
    BLUE,
    DOWN,
    DR,
    GRAY,
    GRAY_E,
    GREEN,
    LEFT,
    ORANGE,
    RED,
    RIGHT,
    TEAL,
    UL,
    UP,
    UR,
    YELLOW,
    Arc,
    Arrow,
    Axes,
    Create,
    DashedLine,
    FadeIn,
    FadeOut,
    GrowArrow,
    Indicate,
    Polygon,
    RoundedRectangle,
    Scene,
    Square,
    SurroundingRectangle,
    Text,
    TransformFromCopy,
    TransformMatchingShapes,
    VGroup,
    Write,
    linear,
)

from mechanim.text.templates import TextSpan
from mechanim.voice.source import SpeechSource

ANGLE, FRICTION, GRAVITY = np.radians(30), 0.2, 9.81
DOWNHILL, NORMAL = np.array([(-np.cos(ANGLE), -np.sin(ANGLE), 0), (-np.sin(ANGLE), np.cos(ANGLE), 0)])
STEP_GAP = 0.45  # s


def make_text(text, color="#FFFFFF"):
    return Text(text, font_size=28, color=color)


class StockVideo(Scene):
    @contextmanager
    def narrate(self, text):
        """Speak `text` during the block, and then wait for its end."""
        (speech,) = SpeechSource("en").load_step("", [(TextSpan(text),)])
        end_time = self.time + speech.duration + STEP_GAP
        self.add_sound(str(speech.audio_path))
        yield
        self.wait(max(end_time - self.time, STEP_GAP))

    def construct(self):
        self.add(Text("Down a rough slope", font_size=34, weight="BOLD").to_corner(UL))
        self.show_problem()
        self.show_question()
        self.show_forces()
        self.show_equations()
        self.show_check()

    def show_problem(self):
        corner = np.array([0.0, -3, 0])
        slope = Polygon(corner, corner + 6 * RIGHT, corner + 6 * RIGHT + 6 * np.tan(ANGLE) * UP)
        slope.set_fill(GRAY_E, 1).set_stroke(GRAY)
        self.crate = Square(0.9, color=ORANGE, fill_opacity=0.8).rotate(ANGLE)
        self.crate.move_to(corner - 5.5 * DOWNHILL + 0.45 * NORMAL)
        self.figure = VGroup(slope, Arc(1, 0, ANGLE, arc_center=corner), self.crate)
        self.labels = VGroup(
            make_text("m = 4.0 kg", ORANGE).next_to(self.crate, UL),
            make_text("θ = 30°").move_to(corner + 1.9 * RIGHT + 0.3 * UP),
            make_text("μ = 0.20").move_to(corner + 4.6 * RIGHT + 1.3 * UP),
        )
        self.statement = make_text(
            "A crate of 4.0 kg slides down\na slope of 30°, with a coefficient\nof friction of 0.20.\n"
            "Find its acceleration."
        ).to_edge(LEFT)
        with self.narrate(
            "A crate of 4.0 kg slides down a slope of 30°, with a coefficient of friction of 0.20."
        ):
            self.play(Create(self.figure), FadeIn(self.statement), run_time=1.5)
            for label in self.labels:
                self.play(FadeIn(label), run_time=0.6)
        with self.narrate("Find its acceleration."):
            self.play(Indicate(self.statement[-20:]), run_time=0.6)

    def show_question(self):
        lines = ["A heavier crate would speed up:", "A: faster.", "B: just as fast.", "C: more slowly."]
        self.vote = VGroup(*map(make_text, lines)).arrange(DOWN, aligned_edge=LEFT).to_edge(LEFT)
        self.play(FadeOut(self.statement), run_time=0.6)
        for line, mobject in zip(lines, self.vote, strict=True):
            with self.narrate(line):
                self.play(FadeIn(mobject), run_time=0.5)
        timer = Arc(0.4, 0, 2 * np.pi).next_to(self.vote, DOWN)
        with self.narrate("Pause and decide."):
            self.play(Create(timer), run_time=3, rate_func=linear)
        self.play(FadeOut(self.vote, timer, self.labels), self.figure.animate.to_edge(LEFT), run_time=0.8)

    def show_forces(self):
        card = RoundedRectangle(width=5.6, height=6, corner_radius=0.2).to_corner(DR)
        card.set_fill(GRAY_E, 0.5).set_stroke(width=0)
        center = card.get_center()
        self.diagram = VGroup(card, self.crate.copy().set_opacity(0.3).move_to(center))
        with self.narrate("First, the forces on the crate."):
            self.play(FadeIn(self.diagram), run_time=0.8)
        normal_force = 2.2 * np.cos(ANGLE)
        for symbol, vector, color, sentence in (
            ("mg", 2.2 * DOWN, BLUE, "Gravity pulls it straight down."),
            ("N", normal_force * NORMAL, TEAL, "The slope pushes at right angles: that is the normal force."),
            ("f", -0.8 * DOWNHILL, RED, "The crate slides down, so friction points up the slope."),
        ):
            arrow = Arrow(center, center + vector, buff=0, color=color)
            source = arrow.copy().shift(self.crate.get_center() - center)
            label = make_text(symbol, color).move_to(center + vector * (1 + 0.35 / np.linalg.norm(vector)))
            with self.narrate(sentence):
                self.play(GrowArrow(source), run_time=0.6)
                self.play(TransformFromCopy(source, arrow), FadeOut(source), FadeIn(label), run_time=0.8)
            self.diagram.add(arrow, label)
        axes = VGroup(*(DashedLine(center - 2.4 * axis, center + 2.4 * axis) for axis in (DOWNHILL, NORMAL)))
        with self.narrate("It accelerates down the slope, so we take that as positive."):
            self.play(Create(axes), run_time=0.8)
        components = VGroup(
            Arrow(center, center + 2.2 * np.sin(ANGLE) * DOWNHILL, buff=0, color=BLUE),
            Arrow(center, center - normal_force * NORMAL, buff=0, color=BLUE),
            make_text("mg sin θ", BLUE).move_to(center + 1.8 * DOWNHILL + 0.6 * UP),
            make_text("mg cos θ", BLUE).move_to(center - 2.2 * NORMAL + 0.7 * UR),
        )
        with self.narrate("The weight splits into m g sine θ along the slope and m g cosine θ into it."):
            self.play(FadeIn(components), run_time=1.2)
        self.diagram.add(axes, components)

    def show_equations(self):
        self.figure.save_state()
        self.play(
            self.figure.animate.scale(0.3).to_corner(UL).shift(0.7 * DOWN),
            self.diagram.animate.scale(0.75).move_to((-4.4, -1.5, 0)),
            run_time=0.9,
        )
        lines = VGroup()
        for text, sentence in (
            (
                "mg sin θ − f = ma",
                "Along the slope, Newton's second law says that the downhill part of the weight minus "
                "friction equals mass times acceleration.",
            ),
            (
                "N − mg cos θ = 0",
                "Across the slope, there is no acceleration, so the normal force balances a component of "
                "the weight.",
            ),
            ("f = μN", "Kinetic friction is proportional to the normal force, so f k equals mu N."),
            ("mg sin θ − μmg cos θ = ma", "Substitute equations 2 and 3 into equation 1."),
            ("a = g (sin θ − μ cos θ)", "Solve this for the acceleration, and the mass cancels."),
            ("a = (9.81 m/s²)(sin 30° − 0.20 cos 30°)", "Now put in the numbers."),
            ("a = 3.21 m/s²", "The crate's acceleration is 3.21 m/s², down the slope."),
        ):
            line = make_text(text).move_to((2.5, 2.6 - 0.9 * len(lines), 0))
            with self.narrate(sentence):
                if len(lines) < 3:
                    self.play(TransformFromCopy(self.diagram[3 + 2 * len(lines)], line[:2]), run_time=0.8)
                    self.play(Write(line[2:]), run_time=1)
                else:
                    self.play(TransformMatchingShapes(lines[-1].copy(), line), run_time=1.2)
            lines.add(line)
        box = SurroundingRectangle(lines[-1], color=YELLOW)
        self.play(Create(box), run_time=0.6)
        self.play(FadeOut(lines, box, self.diagram), self.figure.animate.restore(), run_time=0.9)

    def show_check(self):
        acceleration = GRAVITY * (np.sin(ANGLE) - FRICTION * np.cos(ANGLE))
        axes = Axes((0, 2, 0.5), (0, 8, 2), 5, 4.5).to_edge(RIGHT)
        graph = axes.plot(lambda time: acceleration * time, color=GREEN)
        with self.narrate("Now let the simulation check it."):
            self.play(FadeIn(axes), run_time=0.6)
        with self.narrate("The crate speeds up at a steady rate."):
            self.play(
                self.crate.animate(rate_func=lambda fraction: fraction**2).shift(4.6 * DOWNHILL),
                Create(graph, rate_func=linear),
                run_time=4,
            )
        result = make_text("Slope = 3.21 m/s²", YELLOW).next_to(axes, DOWN)
        with self.narrate("The slope of this graph gives the crate's acceleration: 3.21 m/s²."):
            self.play(FadeIn(result), run_time=0.6)
        with self.narrate("That matches our answer. Back to the question."):
            self.play(FadeOut(axes, graph, result), FadeIn(self.vote.to_edge(RIGHT)), run_time=0.8)
        with self.narrate("The answer is B: just as fast. With m = 8 kg, the acceleration is 3.21 m/s²."):
            self.play(self.vote[2].animate.set_color(GREEN), run_time=0.6)
