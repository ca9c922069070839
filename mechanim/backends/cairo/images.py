"""Painting of an image into a parallelogram, for both back ends."""

from functools import lru_cache
from typing import Any

import cairo
import numpy as np

from mechanim.clip.style.look_images import LookImage


def fill_with_image(
    context: cairo.Context[Any], image: LookImage, opacity: float, is_swapped: bool = True
) -> None:
    """Paint `image` into the current path, which runs from its top left corner through its top right one.

    `is_swapped` is true for a surface whose red and blue channels are exchanged, as a frame's are.
    """
    corners = [complex(*points[-2:]) for _, points in context.copy_path() if points]
    if not corners[3:]:  # an animation may draw only a part of the path
        return
    surface = _create_surface(image, is_swapped)
    x_axis = (corners[1] - corners[0]) / surface.get_width()
    y_axis = (corners[3] - corners[0]) / surface.get_height()
    if not (x_axis.conjugate() * y_axis).imag:  # a singular matrix is an error in Cairo
        return
    origin = corners[0]
    context.save()
    context.clip_preserve()
    context.transform(
        cairo.Matrix(x_axis.real, x_axis.imag, y_axis.real, y_axis.imag, origin.real, origin.imag)
    )
    context.set_source_surface(surface)
    context.paint_with_alpha(opacity)
    context.restore()


@lru_cache(maxsize=16)
def _create_surface(image: LookImage, is_swapped: bool) -> cairo.ImageSurface:
    """Cairo reads BGRA, so RGBA pixels are already swapped."""
    channels = [0, 1, 2, 3] if is_swapped else [2, 1, 0, 3]
    pixels = memoryview(bytearray(np.asarray(image.image)[..., channels].tobytes()))
    return cairo.ImageSurface.create_for_data(pixels, cairo.FORMAT_ARGB32, *image.image.size)
