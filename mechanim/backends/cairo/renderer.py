"""Rendering of a scene graph to pixels, without Manim."""

from collections.abc import Hashable, Iterable
from functools import cache
from typing import Any, NamedTuple

import cairo
import numpy as np
from PIL import Image

from mechanim.analysis.tracks import Instant
from mechanim.backends.cairo.compositor import Compositor, PathItem, PixelTransform, RasterItem
from mechanim.backends.cairo.images import fill_with_image
from mechanim.backends.cairo.particles import ParticleRaster
from mechanim.backends.cairo.paths import compute_stroke_extent
from mechanim.backends.cairo.tiles import Pixels
from mechanim.graphics.scene_graph.geometry import Rect, make_frame_rect
from mechanim.graphics.scene_graph.shapes import STROKE_WIDTH_UNIT, ParticleShape, PathStyle, Shape
from mechanim.picture import Picture


def render_frame(picture: Picture, frame: int) -> Image.Image:
    """Return the RGBA image at index `frame` of the motion, where -1 is the last."""
    return PictureRenderer(picture).render_instant(Instant(frame % (picture.last_frame + 1)))


def make_pixel_transform(pixel_size: tuple[int, int]) -> PixelTransform:
    return PixelTransform.from_frame_size(*pixel_size, make_frame_rect(*pixel_size).width)


class ShapeRenderer:
    """An incremental renderer of shapes into `pixels` (height, width, RGBA), on the color `background`."""

    def __init__(
        self, pixel_size: tuple[int, int], background: str, transform: PixelTransform | None = None
    ) -> None:
        self.pixels = np.empty((*pixel_size[::-1], 4), np.uint8)
        self._transform = transform or make_pixel_transform(pixel_size)
        background_pixels = np.asarray(Image.new("RGBA", pixel_size, background))
        self.compositor = Compositor(self.pixels, background_pixels, self._transform)
        self._rasters: dict[Hashable, tuple[Rect, ParticleRaster, Pixels]] = {}

    def draw_shapes(self, shapes: Iterable[tuple[Hashable, Shape]]) -> None:
        """Draw `shapes` in order. Each has a key that identifies it from one frame to the next."""
        items: dict[Hashable, PathItem | RasterItem] = {}
        for key, shape in shapes:
            if isinstance(shape, ParticleShape):
                items[key] = self._rasterize_particles(key, shape)
            elif len(shape.points):
                items[key] = PathItem(shape.points, StylePainter(shape.style))
        self.compositor.draw_items(items)

    def render_image(self, shapes: Iterable[tuple[Hashable, Shape]]) -> Image.Image:
        self.draw_shapes(shapes)
        return Image.fromarray(self.pixels.copy())

    def _rasterize_particles(self, key: Hashable, shape: ParticleShape) -> RasterItem:
        if key not in self._rasters or self._rasters[key][0] != shape.bounds:
            raster = ParticleRaster(shape.bounds, self._transform)
            self._rasters[key] = shape.bounds, raster, raster.create_image()
        _, raster, image = self._rasters[key]
        raster.paint_shape(shape, image)
        return raster.get_item(image)


class PictureRenderer(ShapeRenderer):
    """A renderer for any instants of `picture`, in any order, on the theme's background or on none."""

    def __init__(self, picture: Picture, is_transparent: bool = False) -> None:
        # Cairo multiplies colors by their alpha, so what is transparent has to be black.
        super().__init__(picture.pixel_size, "#00000000" if is_transparent else picture.clip.theme.background)
        self._graph = picture.graph
        self._is_transparent = is_transparent

    def draw_instant(self, instant: Instant) -> None:
        self.draw_shapes(enumerate(self._graph.evaluate_shapes(instant)))

    def render_instant(self, instant: Instant) -> Image.Image:
        self.draw_instant(instant)
        return Image.fromarray(
            unpremultiply_alpha(self.pixels) if self._is_transparent else self.pixels.copy()
        )


def unpremultiply_alpha(pixels: Pixels) -> Pixels:
    """Return `pixels` with straight alpha. Premultiplied colors would give dark edges in a file."""
    return np.asarray(Image.frombytes("RGBa", pixels.shape[1::-1], pixels.tobytes()).convert("RGBA"))


class StylePainter(NamedTuple):
    style: PathStyle
    is_swapped: bool = True  # whether to exchange red and blue, because Cairo reads an RGBA frame as BGRA

    @property
    def stroke_extent(self) -> float:
        width = max(self.style.stroke_width, self.style.halo_width) * STROKE_WIDTH_UNIT
        return compute_stroke_extent(width, self.style.has_round_joins)

    @property
    def is_plain_stroke(self) -> bool:
        return self.style.has_round_joins and not (self.style.halo_width or self.style.fill_opacity)

    def paint_path(self, context: cairo.Context[Any]) -> None:
        style = self.style
        context.set_line_join(cairo.LineJoin.ROUND if style.has_round_joins else cairo.LineJoin.MITER)
        context.set_line_cap(cairo.LineCap.ROUND if style.has_round_joins else cairo.LineCap.BUTT)
        self._stroke_path(context, style.halo_color, style.halo_width, 1.0)
        if style.image:
            fill_with_image(context, style.image, style.fill_opacity, self.is_swapped)
        elif style.fill_opacity:
            self._fill_path(context, style.fill_colors, style.fill_opacity)
        self._stroke_path(context, style.stroke_color, style.stroke_width, style.stroke_opacity)

    def _fill_path(self, context: cairo.Context[Any], colors: tuple[str, ...], opacity: float) -> None:
        if len(colors) == 1:
            context.set_source_rgba(*_parse_color(colors[0], self.is_swapped), opacity)
        else:
            left, _, right, _ = context.path_extents()
            gradient = cairo.LinearGradient(left, 0, right, 0)
            for index, color in enumerate(colors):
                gradient.add_color_stop_rgba(
                    index / (len(colors) - 1), *_parse_color(color, self.is_swapped), opacity
                )
            context.set_source(gradient)
        context.fill_preserve()

    def _stroke_path(self, context: cairo.Context[Any], color: str, width: float, opacity: float) -> None:
        if width:
            context.set_source_rgba(*_parse_color(color, self.is_swapped), opacity)
            context.set_line_width(width * STROKE_WIDTH_UNIT)
            context.stroke_preserve()


@cache
def _parse_color(color: str, is_swapped: bool) -> tuple[float, float, float]:
    red, green, blue = (channel / 255 for channel in bytes.fromhex(color[1:]))
    return (blue, green, red) if is_swapped else (red, green, blue)
