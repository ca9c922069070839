"""Conversion of control points to SVG path data."""

import numpy as np

from mechanim.backends.cairo.compositor import PixelTransform
from mechanim.backends.cairo.paths import append_curves
from mechanim_physics.trajectory.array_types import Array

_STRAIGHTNESS_TOLERANCE = 1e-9  # scene units


def format_path_data(points: Array, transform: PixelTransform) -> str:
    """Return the `d` attribute, in pixels, for the Bézier control `points` in scene units."""
    builder = _PathDataBuilder(transform)
    append_curves(points, builder)
    return "".join(builder.commands)


def format_number(value: float, decimal_count: int = 2) -> str:
    return np.format_float_positional(value, decimal_count, trim="-")


class _PathDataBuilder:
    def __init__(self, transform: PixelTransform) -> None:
        self.commands: list[str] = []
        self._transform = transform
        self._position = 0j

    def move_to(self, x: float, y: float) -> None:
        self._append_command("M", complex(x, y))

    def curve_to(self, x1: float, y1: float, x2: float, y2: float, x3: float, y3: float) -> None:
        first, second, end = complex(x1, y1), complex(x2, y2), complex(x3, y3)
        step = (end - self._position) / 3
        if abs(self._position + step - first) + abs(end - step - second) < _STRAIGHTNESS_TOLERANCE:
            self._append_command("L", end)
        else:
            self._append_command("C", first, second, end)

    def close_path(self) -> None:
        self.commands.append("Z")

    def _append_command(self, letter: str, *points: complex) -> None:
        x, y, density = self._transform
        coordinates = (f"{x + point.real * density:.2f},{y - point.imag * density:.2f}" for point in points)
        self.commands.append(letter + " ".join(coordinates))
        self._position = points[-1]
