"""Numba kernels that rasterize spheres and blend images. Images are RGBA bytes."""

import math

import numpy as np

from mechanim.backends.cairo.tiles import Pixels
from mechanim_physics.numerics.jit import compile_kernel
from mechanim_physics.trajectory.array_types import Array


@compile_kernel(fastmath=True, nogil=True, error_model="numpy")
def paint_spheres(image: Pixels, centers: Array, radii: Array, colors: Array, fade_width: float) -> None:
    """Paint spheres front to back, lit from the upper left. They fade within `fade_width` of the edge."""
    height, width = image.shape[:2]
    for sphere in range(len(radii)):
        x = centers[sphere, 0]
        y = centers[sphere, 1]
        radius = radii[sphere]
        opacity = min((min(x, y, width - x, height - y) - radius) / fade_width, 1.0)
        if opacity <= 0:
            continue
        for row in range(max(int(y - radius - 0.5), 0), min(int(y + radius + 1.5), height)):
            for column in range(max(int(x - radius - 0.5), 0), min(int(x + radius + 1.5), width)):
                if image[row, column, 3] == 255:
                    continue
                normal_x = (column + 0.5 - x) / radius
                normal_y = (row + 0.5 - y) / radius
                squared_offset = normal_x * normal_x + normal_y * normal_y
                coverage = min((1 - math.sqrt(squared_offset)) * radius + 0.5, 1.0)
                if coverage <= 0:
                    continue
                diffuse = max(
                    -0.4 * normal_x - 0.5 * normal_y + 0.768 * math.sqrt(max(1 - squared_offset, 0.0)), 0.0
                )
                brightness = 0.42 + 0.6 * diffuse
                specular = 70 * diffuse**24
                front_alpha = image[row, column, 3] / 255
                alpha = front_alpha + coverage * opacity * (1 - front_alpha)
                front_weight = front_alpha / alpha
                for channel in range(3):
                    shade = min(colors[sphere, channel] * brightness + specular, 255.0)
                    image[row, column, channel] = (
                        image[row, column, channel] * front_weight + shade * (1 - front_weight) + 0.5
                    )
                image[row, column, 3] = 255 * alpha + 0.5


@compile_kernel(nogil=True)
def blend_image(destination: Pixels, source: Pixels) -> None:
    """Blend `source` (straight alpha) over `destination` (premultiplied alpha), in place."""
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            alpha = np.int64(source[row, column, 3])
            if alpha:
                for channel in range(4):
                    color = source[row, column, channel] if channel < 3 else 255
                    mixed = color * alpha + destination[row, column, channel] * (255 - alpha)
                    destination[row, column, channel] = (mixed + 127) // 255
