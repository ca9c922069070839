"""The format of sprite art, its parser, and its fit to a box.

The art of a sprite is text, in SVG coordinates (y down) and facing right. The first line has the width and
the height of the body's box, which the art may exceed. Each other line is a directive or a layer:

    seam X              a wider box is filled by inserting width at X, so that both ends keep their shape
    label X Y W H       the rectangle in which a label may stand
    wheel X Y R         a wheel that rolls
    ROLE ELEMENTS       a fill; ROLE is a field of `SpriteColors`, a #RRGGBB color or the faint "wash"
    ROLE/WIDTH ELEMENTS a stroke

Elements are separated by ";". Each is SVG path data, a rectangle "R x y width height [radius]" or an ellipse
"O x y radius [y_radius]". The prefix "N*" repeats an element N times around the center of the box.
A line with a deeper indent continues the one before it.
"""

import math
from functools import cache
from importlib import import_module
from typing import NamedTuple

import numpy as np

from mechanim.graphics.scene_graph.geometry import make_circle, make_polygon, make_rounded_polygon
from mechanim_physics.trajectory.array_types import PlanarArray

_ART_MODULES = ("basics", "vehicles", "craft", "objects", "discs", "equipment", "animals")
_CONTINUATION_INDENT = " " * 12


class Layer(NamedTuple):
    role: str
    stroke_width: float  # 0 for a fill
    points: PlanarArray  # of cubic curves


class Artwork(NamedTuple):
    """Parsed art. Points are x + iy from the center of the box, with y up."""

    half_size: complex
    layers: tuple[Layer, ...]
    seam: float | None
    label_corners: PlanarArray  # two opposite corners, or none
    wheels: tuple[tuple[complex, float], ...]  # center and radius

    def fit_points(self, points: PlanarArray, half_size: complex) -> PlanarArray:
        """Return `points` mapped to the box with `half_size`."""
        x_scale, y_scale = half_size.real / self.half_size.real, half_size.imag / self.half_size.imag
        if self.seam is None or x_scale <= y_scale:
            return np.asarray(points.real * x_scale + 1j * points.imag * y_scale)
        extra_width = half_size.real - self.half_size.real * y_scale
        return np.asarray(points * y_scale + extra_width * np.sign(points.real - self.seam))

    def compute_length_scale(self, half_size: complex) -> float:
        """Return the factor for stroke widths and wheel radii in the box with `half_size`."""
        return min(half_size.real / self.half_size.real, half_size.imag / self.half_size.imag)


@cache
def load_artwork(sprite: str) -> Artwork | None:
    """Return the art of `sprite`, or None if it has none. Art modules are imported on demand."""
    for module_name in _ART_MODULES:
        if text := import_module(f"mechanim.graphics.sprites.art.{module_name}").ART.get(sprite):
            return _parse_artwork(text)
    return None


def _parse_artwork(text: str) -> Artwork:
    size_line, *lines = text.replace("\n" + _CONTINUATION_INDENT, " ").splitlines()
    half_size = complex(*map(float, size_line.split())) / 2
    layers, wheels, seam, label_corners = [], [], None, np.empty(0, complex)
    for line in lines:
        keyword, arguments = line.split(maxsplit=1)
        if keyword == "seam":
            seam = float(arguments) - half_size.real
        elif keyword == "label":
            x, y, width, height = map(float, arguments.split())
            label_corners = np.conj(np.array([complex(x, y), complex(x + width, y + height)]) - half_size)
        elif keyword == "wheel":
            x, y, radius = map(float, arguments.split())
            wheels.append(((complex(x, y) - half_size).conjugate(), radius))
        else:
            role, _, stroke_width = keyword.partition("/")
            paths = [_parse_element(element.strip(), half_size) for element in arguments.split(";")]
            layers.append(Layer(role, float(stroke_width or 0), np.concatenate(paths)))
    return Artwork(half_size, tuple(layers), seam, label_corners, tuple(wheels))


def _parse_element(element: str, half_size: complex) -> PlanarArray:
    count, _, element = element.rpartition("*")
    points = np.conj(_parse_path(element) - half_size)
    # With one orientation, overlapping elements add up under the nonzero winding rule.
    if (points.conj() * np.roll(points, -1)).imag.sum() < 0:
        points = points[::-1]
    return np.outer(np.exp(1j * np.linspace(0, math.tau, int(count or 1), endpoint=False)), points).ravel()


def _parse_path(element: str) -> PlanarArray:
    if element[0] == "O":
        x, y, *radii = map(float, element[1:].split())
        return np.asarray(make_circle(1) @ (radii[0], 1j * radii[-1], 0) + complex(x, y))
    if element[0] == "R":
        x, y, width, height, radius = (*map(float, element[1:].split()), 0.0)[:5]
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (
            width - 1.999 * radius,
            height - 1.999 * radius,
        )
        corners += (x + radius, y + radius)
        return np.asarray(
            (make_rounded_polygon(corners, radius) if radius else make_polygon(corners)) @ (1, 1j, 0)
        )
    import svgelements  # takes tens of milliseconds, and a clip with plain bodies does not need it

    path = svgelements.Path(element)
    path.approximate_arcs_with_cubics(0.2)
    curves = []
    for segment in path:
        if isinstance(segment, svgelements.Move):
            continue
        start, end = complex(segment.start), complex(segment.end)
        if isinstance(segment, svgelements.CubicBezier):
            curves += [start, complex(segment.control1), complex(segment.control2), end]
        elif isinstance(segment, svgelements.QuadraticBezier):
            control = complex(segment.control)
            curves += [start, (start + 2 * control) / 3, (end + 2 * control) / 3, end]
        else:
            curves += [start, (2 * start + end) / 3, (start + 2 * end) / 3, end]
    return np.array(curves)
