"""manim -pql scenes/figures/data_on_a_graph.py DataOnAGraph

For your own measurements, change `csv_path` and `mass`. The first two columns are the time since the release
in s and the speed in m/s. A first line that starts with # is shown as the source of the points.
"""

import csv
from contextlib import suppress
from pathlib import Path

import numpy as np
from manim import (
    DL,
    DR,
    UP,
    YELLOW,
    Create,
    Dot,
    FadeIn,
    FadeTransform,
    GrowFromCenter,
    LaggedStart,
    Scene,
    Text,
    Write,
)
from numpy.typing import NDArray
from scipy.optimize import curve_fit

from mechanim import Figure, PlayMotion

GRAVITY = 9.81  # m/s²
INITIAL_DRAG_RATIO = 0.4  # of the first guess to the fitted coefficient


def read_points(path: Path) -> tuple[str, NDArray[np.float64]]:
    """Return the source note of the CSV file `path`, and its rows of (time, speed). Headers are skipped."""
    lines = path.read_text("utf-8-sig", errors="replace").strip().splitlines() or [""]
    note = lines[0].strip("#,; \t") if lines[0].startswith("#") else f"Points from {path.name}"
    delimiter = next((mark for mark in ";\t" if mark in lines[-1]), ",")
    rows = []
    for cells in csv.reader(lines, delimiter=delimiter):
        with suppress(ValueError):  # a header, a comment or a row with an empty cell
            time, speed = (float(cell.replace(",", ".").replace("−", "-")) for cell in cells[:2])
            rows.append((time, abs(speed)))
    points = np.array([row for row in rows if np.isfinite(row).all() and row[0] >= 0])
    if len(points) < 2:
        raise SystemExit(f"{path} needs at least 2 rows with a time in s and a speed in m/s.")
    return note, points


def fit_terminal_speed(points: NDArray[np.float64]) -> float:
    """Return the least-squares u in m/s of v = u tanh(gt/u), for the rows (t, v) of `points`."""
    times, speeds = points.T
    (speed,), _ = curve_fit(lambda t, u: u * np.tanh(GRAVITY * t / u), times, speeds, [speeds.max()])
    return abs(float(speed))


class DataOnAGraph(Scene):
    """Points from a CSV file stand on the graph of a fall with drag, and the model is fitted to them."""

    csv_path = Path(__file__).parent / "assets" / "sample_fall.csv"
    mass = 0.005  # kg

    def construct(self) -> None:
        note, points = read_points(Path(self.csv_path))
        terminal_speed = fit_terminal_speed(points)
        drag = self.mass * GRAVITY / terminal_speed**2  # kg/m, the c of the force cv²
        duration, max_speed = points.max(axis=0).tolist()
        physics = {
            "gravity": GRAVITY,
            "ball": {"part": "ball", "mass": self.mass},
            "air": {"part": "drag", "on": "ball", "quadratic": float(f"{INITIAL_DRAG_RATIO * drag:.1g}")},
            "duration": duration,
        }
        clip = {"system": "mechanism", "physics": physics, "show": {"vectors": ["forces"]}}
        figure = Figure(clip, width=4, height=5.6).to_corner(DL)
        graph = figure.get_graph("ball.speed", width=8.5, height=5.6, y_range=(0, max_speed)).to_corner(DR)
        dots = [Dot(point, radius=0.06, color=YELLOW) for point in graph.coords_to_point(*points.T)]
        question = Text("How strong is the drag?", font_size=40).to_edge(UP, buff=0.4)
        source = Text(note, font_size=24, color=YELLOW)
        source.scale_to_fit_width(min(source.width, graph.width)).next_to(graph, UP, buff=0.15)

        self.play(Write(question), Create(figure), FadeIn(graph), run_time=2)
        self.play(FadeIn(source), LaggedStart(*map(GrowFromCenter, dots), run_time=1.5))
        self.play(PlayMotion(figure), run_time=3)
        self.play(figure.get_parameter("air.quadratic").animate.set_value(drag), run_time=3)
        answer = Text(f"The best fit levels off at {terminal_speed:.2g} m/s", font_size=40).move_to(question)
        self.play(FadeTransform(question, answer))
        self.wait(2)
