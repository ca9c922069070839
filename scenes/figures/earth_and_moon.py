"""manim -pql scenes/figures/earth_and_moon.py EarthAndMoon"""

from manim import BLUE, DOWN, GRAY_A, LEFT, RIGHT, UP, Create, FadeIn, FadeTransform, Scene, Text, Write

from mechanim import Figure, PlayMotion

EARTH_GRAVITY, MOON_GRAVITY = 9.81, 1.62  # m/s²
DURATION = 6  # s
CLIP = {
    "system": "mechanism",
    "physics": {
        "bob": {"part": "ball", "mass": 0.5},
        "cord": {"part": "rope", "ends": ["ceiling", "bob"], "length": "1 m", "swing": 40},
        "duration": DURATION,
    },
    "show": {"vectors": [], "strobes": False},
    "labels": {"bob": ""},
}


class EarthAndMoon(Scene):
    """One pendulum swings on the Earth and on the Moon, side by side. Each figure has its own time."""

    def construct(self) -> None:
        question = Text("Does it keep time on the Moon?", font_size=40).to_edge(UP, buff=0.3)
        self.play(Write(question))
        figures = []
        for name, gravity, color, side in (
            ("Earth", EARTH_GRAVITY, BLUE, LEFT),
            ("Moon", MOON_GRAVITY, GRAY_A, RIGHT),
        ):
            figure = Figure(CLIP, width=6, height=3.2, physics={"gravity": gravity})
            figure.move_to(3.4 * side + 0.8 * UP)
            heading = Text(f"{name}: {gravity} m/s²", font_size=28, color=color).next_to(figure, UP, buff=0.1)
            graph = figure.get_graph("bob.x", width=6.2, height=2.8).next_to(figure, DOWN, buff=0.1)
            self.play(FadeIn(heading, graph), Create(figure))
            figures.append(figure)
        self.play(*map(PlayMotion, figures), run_time=DURATION)

        ratio = (EARTH_GRAVITY / MOON_GRAVITY) ** 0.5  # of the periods, at any amplitude
        answer = Text(f"A sixth of the gravity: {ratio:.1f} times the period", font_size=40).move_to(question)
        self.play(FadeTransform(question, answer))
        self.wait(2)
