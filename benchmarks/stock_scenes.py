"""The clips in clips/, written in stock Manim. They are the baseline for render.py."""

import numpy as np
from manim import (
    BLUE,
    DOWN,
    LEFT,
    ORANGE,
    UL,
    UP,
    UR,
    Arrow,
    Axes,
    DashedLine,
    DecimalNumber,
    Dot,
    Line,
    NumberPlane,
    Rectangle,
    Scene,
    Text,
    TracedPath,
    ValueTracker,
    VGroup,
    always_redraw,
    linear,
)
from scipy.integrate import solve_ivp


class StockScene(Scene):
    def add_background(self, *labels):
        """Add the grid, the legend of `labels` and the clock first, so that Manim caches them as static."""
        self.legend = VGroup(*(Text(label, font_size=24) for label in labels)).arrange(
            DOWN, aligned_edge=LEFT
        )
        self.clock = ValueTracker(0)
        self.add(
            NumberPlane(background_line_style={"stroke_opacity": 0.25}), self.legend.to_corner(UL), self.clock
        )

    def add_moving_mobject(self, mobject, get_position):
        """Add and return `mobject`, with an updater that moves it to `get_position(time)`."""
        mobject.add_updater(
            lambda target: target.move_to(get_position(self.clock.get_value())), call_updater=True
        )
        self.add(mobject)
        return mobject

    def play_until(self, end):
        self.play(self.clock.animate.set_value(end), run_time=5, rate_func=linear)


class PuckStick(StockScene):
    def construct(self):
        self.add_background("Puck, 1 kg", "Stick, 2 kg", "Center of mass", "Restitution 0.5")
        impulse = 1.5 * 2 / (1 / 1 + 1 / 2 + 2**2 / 6)

        def compute_impulse_integral(time):
            return impulse * max(time - 1.9, 0)

        initial_stick = Rectangle(BLUE, height=6, width=0.2, fill_opacity=1)
        stick = initial_stick.copy().add_updater(
            lambda target: target.become(initial_stick).rotate(
                compute_impulse_integral(self.clock.get_value()) / 3
            )
        )
        self.add_moving_mobject(stick, lambda time: (compute_impulse_integral(time) / 2, 0, 0))
        self.add_moving_mobject(
            Dot(radius=0.1, color=ORANGE), lambda time: (2 * time - 4 - compute_impulse_integral(time), -2, 0)
        )
        self.add_moving_mobject(Dot(), lambda time: ((2 * time - 4) / 3, -2 / 3, 0))
        self.play_until(5)


class Cannon(StockScene):
    def construct(self):
        self.add_background("Time (s)", "Speed (m/s)", "Height (m)")
        drag_factor = 1.225 * 0.47 * np.pi * 0.11**2 / (8 * 5)

        def compute_derivatives(_, state):
            return *state[2:], *(-drag_factor * np.hypot(*state[2:]) * state[2:] - (0, 9.81))

        def get_height(_, state):
            return state[1]

        get_height.terminal, get_height.direction = True, -1
        initial_state = 0, 0, 60 / np.sqrt(2), 60 / np.sqrt(2)
        flight = solve_ivp(
            compute_derivatives, (0, 60), initial_state, events=get_height, dense_output=True, rtol=1e-10
        )

        def get_state():
            return flight.sol(self.clock.get_value())

        axes = Axes((0, 9), (0, 100, 20), 3.5, 2.5, tips=False).to_corner(UR)
        self.bring_to_back(axes)
        ball = self.add_moving_mobject(
            Dot(color=ORANGE), lambda time: (*(flight.sol(time)[:2] / 40 - (6.5, 3)), 0)
        )
        self.add(TracedPath(ball.get_center, stroke_color=ORANGE))
        self.add(TracedPath(lambda: axes.c2p(self.clock.get_value(), get_state()[1])))
        self.add_arrow(ball, lambda: get_state()[2:] / 40)
        self.add_arrow(ball, lambda: np.array(compute_derivatives(0, get_state())[2:]) / 10)
        numbers = self.clock.get_value, lambda: np.hypot(*get_state()[2:]), lambda: get_state()[1]
        for label, number in zip(self.legend, numbers, strict=True):
            self.add_number(label, number)
        self.add_bar(4, lambda: 2.5 * get_state()[2:] @ get_state()[2:])
        self.add_bar(5, lambda: 5 * 9.81 * get_state()[1])
        self.play_until(flight.t[-1])

    def add_arrow(self, ball, vector):
        self.add(always_redraw(lambda: Arrow((0, 0, 0), (*vector(), 0), buff=0).shift(ball.get_center())))

    def add_number(self, label, value):
        digits = DecimalNumber(0, font_size=28, mob_class=Text).next_to(label)
        self.add(digits.add_updater(lambda target: target.set_value(value())))

    def add_bar(self, x, energy):
        def create_bar():
            return Rectangle(BLUE, 0.001 + abs(energy()) / 4000, 0.6, fill_opacity=1).next_to(
                (x, -3, 0), UP, 0
            )

        self.add(always_redraw(create_bar))


class Bullets(StockScene):
    """Randomly scattered pieces. Unlike mechanim's Scene, this spends no time on a simulation."""

    def construct(self):
        self.add_background("Left bullet, 12 g", "Right bullet, 12 g")
        random, heading = np.random.default_rng(0), np.outer(np.arange(1000) % 2 * 2 - 1, (1, 0, 0))
        at_impact = random.uniform(-0.7, 0.7, (1000, 3)) * (1, 1, 0) - heading / 2
        scatter = random.normal(0, (0.7, 1.1, 0), (1000, 3))
        pieces = VGroup(*(Dot(radius=0.06, color=BLUE if index % 2 else ORANGE) for index in range(1000)))

        def move_pieces(_):
            time_since_impact = self.clock.get_value() - 2
            for piece, position in zip(
                pieces,
                at_impact + time_since_impact * (scatter if time_since_impact > 0 else 2 * heading),
                strict=True,
            ):
                piece.move_to(position)

        self.add(pieces.add_updater(move_pieces))
        self.play_until(5)


class Mechanism(StockScene):
    """A pendulum with its free-body diagram and the second law. Symbols are Text, to avoid LaTeX."""

    def construct(self):
        swing = solve_ivp(
            lambda _, state: (state[1], -9.81 / 1.2 * np.sin(state[0])),
            (0, 2.5),
            (np.radians(50), 0),
            dense_output=True,
            rtol=1e-10,
        )
        self.clock = ValueTracker(0)
        pivot, center = np.array([-3.5, 2.5, 0]), np.array([3.5, 1, 0])
        self.add(
            Text("What is the tension?", font_size=36).to_edge(UP),
            Line(pivot + LEFT, pivot - LEFT),
            Dot(center),
        )
        for equation, height in (("−mg sin θ = ma", -1.6), ("T − mg cos θ = mv²/r", -2.8)):
            self.add(Text(equation, font_size=28).move_to((3.5, height, 0)))

        def get_state():
            return swing.sol(self.clock.get_value())

        def get_radial_direction():
            return np.array([-np.sin(get_state()[0]), np.cos(get_state()[0]), 0])

        def get_tangential_direction():
            return np.cross(get_radial_direction(), (0, 0, 1))

        def compute_tension():
            return 0.5 * (9.81 * np.cos(get_state()[0]) + 1.2 * get_state()[1] ** 2)

        def compute_weight_component(direction):
            return -0.5 * 9.81 * direction[1]

        bob = self.add_moving_mobject(
            Dot(radius=0.3, color=ORANGE), lambda _: pivot - 4 * get_radial_direction()
        )
        self.add(always_redraw(lambda: Line(pivot, bob.get_center())))
        self.add_moving_mobject(Text("0.5 kg", font_size=28), lambda _: bob.get_center() + 0.7 * DOWN)
        for direction in (get_radial_direction, get_tangential_direction):
            self.add(
                always_redraw(
                    lambda direction=direction: DashedLine(center - 2 * direction(), center + 2 * direction())
                )
            )
        for symbol, start, vector in (
            (
                "a",
                bob.get_center,
                lambda: (
                    (compute_tension() + compute_weight_component(get_radial_direction()))
                    * get_radial_direction()
                    + compute_weight_component(get_tangential_direction()) * get_tangential_direction()
                ),
            ),
            ("T", lambda: center, lambda: compute_tension() * get_radial_direction()),
            ("mg", lambda: center, lambda: 0.5 * 9.81 * DOWN),
            (
                "mg cos θ",
                lambda: center,
                lambda: compute_weight_component(get_radial_direction()) * get_radial_direction(),
            ),
            (
                "mg sin θ",
                lambda: center,
                lambda: compute_weight_component(get_tangential_direction()) * get_tangential_direction(),
            ),
        ):
            self.add_force(symbol, start, vector)
        for x, y, value in (
            (2.7, -2.2, lambda: compute_weight_component(get_tangential_direction())),
            (4.3, -2.2, lambda: compute_weight_component(get_tangential_direction())),
            (2.0, -3.4, compute_tension),
            (3.5, -3.4, lambda: compute_weight_component(get_radial_direction())),
            (5.0, -3.4, lambda: compute_tension() + compute_weight_component(get_radial_direction())),
        ):
            digits = DecimalNumber(0, font_size=28, mob_class=Text).move_to((x, y, 0))
            self.add(digits.add_updater(lambda target, value=value: target.set_value(value())))
        self.play_until(2.5)

    def add_force(self, symbol, start, vector):
        self.add(always_redraw(lambda: Arrow(start(), start() + vector() / 4.5, buff=0)))
        self.add_moving_mobject(Text(symbol, font_size=28), lambda _: start() + vector() / 3.5)
