"""The cost of a `Figure` in a plain Scene: ./run python benchmarks/figure.py [ROUNDS]

The Scene here has the same content as the one in stock_figure.py.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from manim import DEGREES, LEFT, RIGHT, UP, Scene, Text, config, tempconfig
from timing import measure_median_times, print_table

from mechanim import Figure, PlayMotion

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
CLIP_DIRECTORY = BENCHMARK_DIRECTORY / "clips"
SWEEP_FRAME_COUNT = 30
CRATE_CLIP = {
    "system": "mechanism",
    "given": {"theta": "30°"},
    "physics": {
        "ramp": {"part": "incline", "angle": "= theta"},
        "crate": {"part": "block", "mass": "4 kg", "on": "ramp", "friction": 0.2},
    },
    "show": {"vectors": ["forces"]},
}
SWEEPS = {  # the clip, the parameter and its final value
    "A crate's ramp, 30° to 45°": (CRATE_CLIP, "theta", 45 * DEGREES),
    "A pendulum's length, 1.2 m to 0.8 m": (CLIP_DIRECTORY / "mechanism.toml", "cord.length", 0.8),
    "A cannon's angle, to 30°": ("cannon", "angle", 30 * DEGREES),
}


class WithFigure(Scene):
    def construct(self):
        figure = Figure(CLIP_DIRECTORY / "mechanism.toml", width=7, height=6).to_edge(LEFT)
        diagram = figure.get_free_body_diagram("bob", width=6, height=6, equations=True).to_edge(RIGHT)
        self.add(Text("What is the tension?", font_size=36).to_edge(UP), figure, diagram)
        self.play(PlayMotion(figure), run_time=5)


def compare_with_always_redraw(round_count: int) -> Iterator[tuple[str, ...]]:
    from render import run_command  # imported here, so that the timed process does not pay for it

    stock_seconds, figure_seconds = measure_median_times(
        *(
            partial(run_command, "manim", "-qh", "--disable_caching", BENCHMARK_DIRECTORY / file_name, scene)
            for file_name, scene in (("stock_figure.py", "WithAlwaysRedraw"), ("figure.py", "WithFigure"))
        ),
        rounds=round_count,
    )
    yield f"{stock_seconds:.2f} s", f"{figure_seconds:.2f} s", f"{stock_seconds / figure_seconds:.1f}×"


def measure_sweep_costs(round_count: int) -> Iterator[tuple[str, ...]]:
    options = {"quality": "high_quality", "dry_run": True, "disable_caching": True, "progress_bar": "none"}
    with tempconfig(options | {"verbosity": "ERROR"}):
        run_time = SWEEP_FRAME_COUNT / config.frame_rate
        for name, (source, parameter_name, final_value) in SWEEPS.items():
            # Each round has new figures, so that it reuses no solved state.
            motion_figures, sweep_figures = ([Figure(source) for _ in range(round_count)] for _ in range(2))

            def play_motion(figures=motion_figures):
                Scene().play(PlayMotion(figures.pop()), run_time=run_time)

            def play_sweep(figures=sweep_figures, name=parameter_name, value=final_value):
                figure = figures.pop()
                Scene().add(figure).play(
                    figure.get_parameter(name).animate.set_value(value), run_time=run_time
                )

            motion_ms, sweep_ms = (
                1e3 * seconds / SWEEP_FRAME_COUNT
                for seconds in measure_median_times(play_motion, play_sweep, rounds=round_count)
            )
            yield name, f"{motion_ms:.0f} ms", f"{sweep_ms:.0f} ms", f"{sweep_ms - motion_ms:.0f} ms"


if __name__ == "__main__":
    round_count = int(sys.argv[1]) if sys.argv[1:] else 3
    print_table(("`always_redraw`", "`Figure`", "Ratio"), compare_with_always_redraw(round_count))
    print()
    print_table(("Sweep", "Motion frame", "Sweep frame", "Difference"), measure_sweep_costs(round_count))
