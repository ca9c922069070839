"""A particle group as an image aligned with the frame's pixel grid, or as circles for vector output."""

from collections.abc import Iterator

import numpy as np

from mechanim.backends.cairo.compositor import PixelTransform, RasterItem
from mechanim.backends.cairo.tiles import Pixels
from mechanim.graphics.scene_graph.geometry import Rect
from mechanim.graphics.scene_graph.shapes import STROKE_WIDTH_UNIT, ParticleShape, PathStyle, make_fill_style
from mechanim_physics.trajectory.array_types import Array

FADE_FRACTION = 0.015  # of the image's height, within which a particle fades out toward the edge
_FILL_BRIGHTNESS, _RIM_BRIGHTNESS = 0.88, 0.62  # the means over a shaded sphere's center and rim
_RIM_FRACTION = 0.16  # of the radius


def iterate_particle_circles(shape: ParticleShape) -> Iterator[tuple[Array, float, PathStyle]]:
    """Yield the center, radius and style of a circle for each visible sphere, from back to front."""
    left, bottom, right, top = shape.bounds
    centers = shape.points[:, :2]
    gaps = np.minimum(centers - (left, bottom), (right, top) - centers).min(axis=1) - shape.radii
    opacities = np.minimum(gaps / (FADE_FRACTION * shape.bounds.height), 1)
    for index in np.flatnonzero(opacities > 0)[::-1]:
        radius, opacity = float(shape.radii[index]), float(opacities[index])
        fill_color, rim_color = (
            "#" + (shape.colors[index] * brightness).astype(np.uint8).tobytes().hex().upper()
            for brightness in (_FILL_BRIGHTNESS, _RIM_BRIGHTNESS)
        )
        rim_width = _RIM_FRACTION * radius
        style = make_fill_style(fill_color, opacity).with_stroke(
            rim_color, rim_width / STROKE_WIDTH_UNIT, opacity
        )
        yield shape.points[index], radius - rim_width / 2, style


class ParticleRaster:
    """The pixel region within `bounds`, and its most recently painted subregion."""

    def __init__(self, bounds: Rect, transform: PixelTransform) -> None:
        self._transform = transform
        top_left, bottom_right = transform.transform_points(bounds.corners[[3, 1]])
        self.top_left = np.ceil(top_left).astype(int)  # (xy), in the frame's pixels
        self.size = bottom_right.astype(int) - self.top_left  # (width, height)
        self._painted_corners = np.zeros((2, 2), int)  # in the image's pixels

    def create_image(self) -> Pixels:
        return np.zeros((*self.size[::-1], 4), np.uint8)

    def paint_shape(self, shape: ParticleShape, image: Pixels) -> None:
        """Replace the previously painted content of `image` with `shape`."""
        from mechanim.backends.cairo.sphere_raster import paint_spheres  # imports Numba

        self.get_item(image).pixels.fill(0)
        centers = self._transform.transform_points(shape.points) - self.top_left
        radii = shape.radii * self._transform.density
        margin = radii.max() + 2
        corners = [centers.min(axis=0) - margin, centers.max(axis=0) + margin]
        self._painted_corners = np.clip(corners, 0, self.size).astype(int)
        paint_spheres(image, centers, radii, shape.colors, FADE_FRACTION * len(image))

    def mark_all_painted(self) -> None:
        self._painted_corners = np.array([(0, 0), self.size])

    def get_item(self, image: Pixels) -> RasterItem:
        """Return the painted part of `image`, with its box in the frame."""
        (left, top), (right, bottom) = self._painted_corners.tolist()
        x, y = self.top_left.tolist()
        return RasterItem((x + left, y + top, x + right, y + bottom), image[top:bottom, left:right])
