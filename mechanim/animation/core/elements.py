"""Elements, which are groups of shapes that move as one, and the keyframes that hold them."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from mechanim.analysis.tracks import Instant
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.nodes import SceneNode
from mechanim.graphics.scene_graph.shapes import ParticleShape, PathStyle, Shape
from mechanim.text.colors import mix_colors


class Layer(IntEnum):
    """The drawing order. Within a layer, elements keep the order of their keyframe."""

    CARD = 0
    FIGURE = 1
    TEXT = 2
    FRONT = 3


@dataclass(frozen=True, eq=False)
class Element:
    """Shapes in frame coordinates. An element that is reused in the next keyframe costs nothing to draw."""

    shapes: tuple[Shape, ...]
    layer: Layer = Layer.TEXT
    source: object = None  # what drew it, for a back end that draws the same thing as a live object

    @classmethod
    def from_nodes(cls, nodes: Iterable[SceneNode], layer: Layer = Layer.TEXT, frame: int = 0) -> Self:
        """Return the shapes of `nodes` at the index `frame` of their timeline."""
        instant = Instant(frame)
        return cls(tuple(shape for node in nodes for shape in node.evaluate_shapes(instant)), layer)

    @cached_property
    def is_empty(self) -> bool:
        return not any(len(shape.points) for shape in self.shapes)

    @cached_property
    def bounds(self) -> Rect:
        """The box of the control points, which an empty element does not have."""
        return Rect.from_points(np.vstack([shape.points for shape in self.shapes]))

    @property
    def center(self) -> complex:
        left, bottom, right, top = self.bounds
        return complex(left + right, bottom + top) / 2

    def with_transform(self, scale: float = 1.0, offset: complex = 0j) -> Self:
        """Return this element scaled about the origin, strokes included, and then moved by `offset`."""
        return replace(self, shapes=tuple(transform_shape(shape, scale, offset) for shape in self.shapes))

    def with_opacity(self, opacity: float) -> Self:
        """Return this element with each opacity multiplied by `opacity`."""
        return self._with_styles(_multiply_opacity(shape.style, opacity) for shape in self.shapes)

    def with_tint(self, color: str, fraction: float) -> Self:
        """Return this element with its colors moved toward `color`. The background's color dims it."""
        return self._with_styles(_tint_style(shape.style, color, fraction) for shape in self.shapes)

    def _with_styles(self, styles: Iterable[PathStyle]) -> Self:
        shapes = (replace(shape, style=style) for shape, style in zip(self.shapes, styles, strict=True))
        return replace(self, shapes=tuple(shapes))


type Keyframe = Mapping[str, Element]  # by a path such as "figure/bodies/crate"


def select_elements(keyframe: Keyframe, *prefixes: str) -> dict[str, Element]:
    """Return the elements whose key starts with one of `prefixes`."""
    return {key: element for key, element in keyframe.items() if key.startswith(prefixes)}


def flatten_keyframe(keyframe: Keyframe) -> dict[Hashable, Shape]:
    """Return the shapes in drawing order, each by its element's key and its index."""
    return {
        (key, index): shape
        for key, element in sorted(keyframe.items(), key=lambda item: item[1].layer)
        for index, shape in enumerate(element.shapes)
    }


def transform_shape(shape: Shape, scale: float, offset: complex) -> Shape:
    points = shape.points * scale + (offset.real, offset.imag, 0.0)
    if isinstance(shape, ParticleShape):
        bounds = Rect(*(np.multiply(shape.bounds, scale) + (offset.real, offset.imag) * 2).tolist())
        return replace(shape, points=points, radii=shape.radii * scale, bounds=bounds)
    style = shape.style
    if scale != 1 and (style.stroke_width or style.halo_width):
        style = style._replace(stroke_width=style.stroke_width * scale, halo_width=style.halo_width * scale)
    return Shape(points, style)


@lru_cache(maxsize=1024)
def _multiply_opacity(style: PathStyle, opacity: float) -> PathStyle:
    return style._replace(
        fill_opacity=style.fill_opacity * opacity,
        stroke_opacity=style.stroke_opacity * opacity,
        halo_width=style.halo_width * opacity,  # a halo is always opaque
    )


@lru_cache(maxsize=1024)
def _tint_style(style: PathStyle, color: str, fraction: float) -> PathStyle:
    if style.image:
        return _multiply_opacity(style, 1 - fraction)
    return style._replace(
        fill_colors=tuple(mix_colors(fill_color, color, fraction) for fill_color in style.fill_colors),
        stroke_color=mix_colors(style.stroke_color, color, fraction),
    )
