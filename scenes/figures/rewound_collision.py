"""manim -pql scenes/figures/rewound_collision.py RewoundCollision"""

from manim import DL, DR, UP, YELLOW, Create, FadeIn, FadeTransform, Scene, Text, Write

from mechanim import Figure, PlayMotion

RESTITUTIONS = 1.0, 0.2
CLIP = {
    "system": "puck_stick",
    "physics": {
        "restitution": RESTITUTIONS[0],
        "impact_parameter": "25 cm",
        "puck": {"mass": "200 g", "speed": "3 m/s"},
        "stick": {"mass": "350 g", "length": "1 m"},
        "duration": 0.7,
    },
    "show": {"center_of_mass": False, "trails": True, "end_trails": True, "marks": []},
    "labels": {"puck": "", "stick": ""},
}


class RewoundCollision(Scene):
    """A puck hits a stick elastically. Time runs backward, and it hits again with a lower restitution."""

    def construct(self) -> None:
        figure = Figure(CLIP, width=7.4, height=6, ranges={"restitution": RESTITUTIONS}).to_corner(DL)
        bars = figure.get_bars("energy", width=5.6, height=6).to_corner(DR)
        caption = Text("An elastic hit stops this puck dead", font_size=40).to_edge(UP)
        self.play(Write(caption), Create(figure), FadeIn(bars), run_time=2)
        self.play(PlayMotion(figure), run_time=3)
        self.wait()

        rewind_caption = Text("Rewind…", font_size=40, color=YELLOW).to_edge(UP)
        self.play(FadeTransform(caption, rewind_caption), run_time=0.5)
        self.play(figure.time.animate.set_value(0), run_time=1.5)

        figure.get_parameter("restitution").set_value(RESTITUTIONS[1])
        caption = Text(f"The same shot, with a restitution of {RESTITUTIONS[1]}", font_size=40).to_edge(UP)
        self.play(FadeTransform(rewind_caption, caption))
        self.play(PlayMotion(figure), run_time=3)
        self.wait(2)
