"""The Scene of figure.py, written in stock Manim as its baseline.

Static mobjects come first, so that Manim paints them once. Labels are moved, and only shapes are redrawn.
"""

import numpy as np
from manim import (
    DOWN,
    GRAY,
    GRAY_E,
    LEFT,
    ORANGE,
    PI,
    RIGHT,
    UP,
    Arc,
    Arrow,
    DashedLine,
    DashedVMobject,
    DecimalNumber,
    Dot,
    Line,
    RoundedRectangle,
    Scene,
    Text,
    ValueTracker,
    always_redraw,
    linear,
)
from scipy.integrate import solve_ivp

GRAVITY, LENGTH, MASS, AMPLITUDE, DURATION = 9.81, 1.2, 0.5, np.radians(50), 2.5  # SI units
PIVOT, DIAGRAM_CENTER, AXES_ORIGIN = np.array([(-3.5, 2, 0), (2.8, 0.4, 0), (4.8, 1.4, 0)])
RADIUS = 3.4  # scene units


class WithAlwaysRedraw(Scene):
    """A pendulum with its free-body diagram and the second law. Symbols are Text, to avoid LaTeX."""

    def construct(self):
        swing = solve_ivp(
            lambda _, state: (state[1], -GRAVITY / LENGTH * np.sin(state[0])),
            (0, DURATION),
            (AMPLITUDE, 0),
            dense_output=True,
            rtol=1e-10,
        )
        time = ValueTracker(0)

        def get_angle():
            return swing.sol(time.get_value())[0]

        def get_radial():
            return np.array([-np.sin(get_angle()), np.cos(get_angle()), 0])

        def get_tangential():
            return np.cross(get_radial(), (0, 0, 1))

        def get_bob_center():
            return PIVOT - RADIUS * get_radial()

        def compute_radial_force():
            return MASS * LENGTH * swing.sol(time.get_value())[1] ** 2

        def compute_tension():
            return MASS * GRAVITY * np.cos(get_angle()) + compute_radial_force()

        def compute_net_force():
            return compute_tension() * get_radial() + MASS * GRAVITY * DOWN

        self.add_static_mobjects(get_bob_center())
        self.add(always_redraw(lambda: Line(PIVOT, get_bob_center())))
        self.add(Dot(radius=0.3, color=ORANGE).add_updater(lambda bob: bob.move_to(get_bob_center())))
        self.add_label("m = 0.5 kg", lambda: get_bob_center() + 0.6 * DOWN)
        self.add_label("L = 1.2 m", lambda: (PIVOT + get_bob_center()) / 2 + 0.9 * RIGHT)
        self.add_arrow("a", get_bob_center, lambda: compute_net_force() / 3)
        self.add_arrow("T", lambda: DIAGRAM_CENTER, lambda: compute_tension() * get_radial() / 5)
        self.add_arrow("mg", lambda: DIAGRAM_CENTER, lambda: MASS * GRAVITY * DOWN / 5)
        self.add_arrow("x", lambda: AXES_ORIGIN, lambda: get_tangential() / 2)
        self.add_arrow("y", lambda: AXES_ORIGIN, lambda: get_radial() / 2)
        self.add(always_redraw(lambda: DashedLine(DIAGRAM_CENTER, DIAGRAM_CENTER - get_radial())))
        self.add(always_redraw(lambda: Arc(0.5, -PI / 2, get_angle(), arc_center=DIAGRAM_CENTER)))
        self.add_label("θ", lambda: DIAGRAM_CENTER - 0.8 * get_radial() + 0.3 * LEFT)
        self.add_number((4.4, -1.7, 0), lambda: compute_net_force() @ get_tangential())
        self.add_number((2.0, -2.7, 0), compute_tension)
        self.add_number((3.2, -2.7, 0), lambda: compute_tension() - compute_radial_force())
        self.add_number((4.4, -2.7, 0), compute_radial_force)
        self.play(time.animate.set_value(DURATION), run_time=5, rate_func=linear)

    def add_static_mobjects(self, start):
        self.add(
            Text("What is the tension?", font_size=36).to_edge(UP),
            Line(PIVOT + LEFT / 2, PIVOT + RIGHT / 2, stroke_width=12),
            DashedLine(PIVOT, PIVOT + 3.8 * DOWN, color=GRAY),
            DashedVMobject(Arc(RADIUS, -PI / 2 - AMPLITUDE, 2 * AMPLITUDE, arc_center=PIVOT, color=GRAY), 30),
            Arc(0.7, -PI / 2, AMPLITUDE, arc_center=PIVOT),
            Line(PIVOT, start, color=GRAY),
            Dot(start, 0.3, fill_opacity=0.4, color=ORANGE),
            RoundedRectangle(0.15, width=6, height=6, stroke_width=0).set_fill(GRAY_E, 1).to_edge(RIGHT),
            Dot(DIAGRAM_CENTER, color=ORANGE),
        )
        for text, x, y in (
            ("θ₀ = 50°", -2, 1.8),
            ("Bob", 1.2, 2.6),
            ("−mg sin θ = ma", 3.4, -1.2),
            ("=           N", 4.4, -1.7),
            ("T − mg cos θ = mv²/r", 3.3, -2.2),
            ("−         =           N", 3.8, -2.7),
        ):
            self.add(Text(text, font_size=26).move_to((x, y, 0)))

    def add_label(self, text, get_position):
        self.add(Text(text, font_size=26).add_updater(lambda label: label.move_to(get_position())))

    def add_arrow(self, symbol, get_start, get_vector):
        self.add(always_redraw(lambda: Arrow(get_start(), get_start() + get_vector(), buff=0)))
        self.add_label(symbol, lambda: get_start() + 1.3 * get_vector())

    def add_number(self, position, get_value):
        digits = DecimalNumber(0, font_size=26, mob_class=Text).move_to(position)
        self.add(digits.add_updater(lambda number: number.set_value(get_value())))
