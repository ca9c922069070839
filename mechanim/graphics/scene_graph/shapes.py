"""The drawing primitives that a scene graph evaluates to. Lengths are in scene units."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mechanim.clip.style.look_images import LookImage
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim_physics.trajectory.array_types import Array

NO_POINTS = np.empty((0, 3))
STROKE_WIDTH_UNIT = 0.01  # scene units for a stroke width of 1, as in Manim


class PathStyle(NamedTuple):
    """How a path is painted: first its halo, then its fill, then its stroke. Colors are #RRGGBB."""

    fill_colors: tuple[str, ...] = ()  # several are a gradient from left to right
    fill_opacity: float = 0.0
    stroke_color: str = "#000000"
    stroke_width: float = 0.0
    stroke_opacity: float = 1.0
    halo_color: str = "#000000"
    halo_width: float = 0.0
    has_round_joins: bool = False  # and round caps, in place of miter joins and butt caps
    image: LookImage | None = None  # fills a parallelogram in place of `fill_colors`

    def with_fill(self, color: str, opacity: float = 1.0) -> PathStyle:
        return self._replace(fill_colors=(color,), fill_opacity=opacity)

    def with_stroke(self, color: str, width: float, opacity: float = 1.0) -> PathStyle:
        return self._replace(stroke_color=color, stroke_width=width, stroke_opacity=opacity)

    def with_halo(self, color: str, width: float) -> PathStyle:
        return self._replace(halo_color=color, halo_width=width)


def make_fill_style(color: str, opacity: float = 1.0) -> PathStyle:
    return PathStyle((color,), opacity)


def make_stroke_style(color: str, width: float, opacity: float = 1.0) -> PathStyle:
    return PathStyle(has_round_joins=True).with_stroke(color, width, opacity)


@dataclass(eq=False, slots=True)
class Shape:
    """One leaf at one instant. Nothing may modify its arrays, which instants and back ends share."""

    points: Array  # (4 × curve, xyz): the control points of cubic Bézier curves; empty if it is hidden
    style: PathStyle


@dataclass(eq=False, slots=True)
class ParticleShape(Shape):
    """Shaded spheres from front to back, whose centers are the `points`."""

    radii: Array  # (particle,)
    colors: Array  # (particle, rgb), from 0 to 255
    bounds: Rect  # toward which the spheres fade out
