"""A Manim camera that draws through the incremental compositor.

It compares the mobjects themselves between frames, so it also handles those that a subclassed Scene adds.
"""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import cairo
import numpy as np
from manim import Camera, LineJointType, Mobject, VMobject

from mechanim.backends.cairo.compositor import (
    Compositor,
    NonFinitePathError,
    PathItem,
    PixelTransform,
    RasterItem,
)
from mechanim.backends.cairo.images import fill_with_image
from mechanim.backends.cairo.paths import compute_stroke_extent
from mechanim.backends.cairo.tiles import TileMask, mark_all_tiles
from mechanim.backends.manim.mobjects import LookMobject, ParticleMobject
from mechanim.clip.style.look_images import LookImage
from mechanim.graphics.scene_graph.geometry import make_polygon


class ClipCamera(Camera):
    def __init__(self, **options: Any) -> None:
        self._compositor: Compositor | None = None  # None once anything else has written to the pixels
        super().__init__(**options)
        self._initial_view = self._get_view()

    def redraw_mobjects(self, mobjects: Iterable[Mobject]) -> None:
        """Produce the same pixels as `reset` followed by `capture_mobjects`."""
        displayed = self.get_mobjects_to_display(mobjects)
        items = self._make_items(displayed) if self._get_view() == self._initial_view else None
        if items is not None:
            with suppress(NonFinitePathError):
                self._compositor = self._compositor or self._create_compositor()
                self._compositor.draw_items(items)
                return
        self.reset()
        self.capture_mobjects(displayed)

    def pop_changed_tiles(self) -> TileMask:
        """Return the mask of the tiles that have changed since the previous call."""
        if self._compositor is None:
            return mark_all_tiles(self.pixel_width, self.pixel_height)
        return self._compositor.pop_changed_tiles()

    def set_pixel_array(self, pixel_array: Any, convert_from_floats: bool = False) -> None:
        super().set_pixel_array(pixel_array, convert_from_floats)
        self._compositor = None

    def init_background(self) -> None:
        super().init_background()
        self._compositor = None

    def set_background(self, pixel_array: Any, convert_from_floats: bool = False) -> None:
        super().set_background(pixel_array, convert_from_floats)
        self._compositor = None

    def capture_mobjects(self, mobjects: Iterable[Mobject], **options: Any) -> None:
        super().capture_mobjects(mobjects, **options)
        self._compositor = None

    def _get_view(self) -> tuple[float, ...]:
        return *np.asarray(self.frame_center).tolist(), self.frame_width, self.frame_height

    def _create_compositor(self) -> Compositor:
        x, y, _, frame_width, _ = self._initial_view
        density = self.pixel_width / frame_width
        transform = PixelTransform(
            self.pixel_width / 2 - x * density, self.pixel_height / 2 + y * density, density
        )
        pixels, background = (np.asarray(array, np.uint8) for array in (self.pixel_array, self.background))
        return Compositor(pixels, background, transform)

    def _make_items(self, mobjects: list[Mobject]) -> dict[Hashable, PathItem | RasterItem] | None:
        """Return None if a mobject's extent is unknown, so that only Manim's own methods can draw it."""
        items: dict[Hashable, PathItem | RasterItem] = {}
        for mobject in mobjects:
            if isinstance(mobject, VMobject) and mobject.background_image is None:
                items[mobject] = PathItem(
                    mobject.points, _MobjectPainter(_get_style_key(mobject), mobject, self)
                )
            elif isinstance(mobject, LookMobject):
                painter = _ImagePainter(mobject.look_image, mobject.opacity * mobject.max_opacity)
                items[mobject] = PathItem(make_polygon(mobject.points[[0, 1, 3, 2], :2]), painter)
            elif isinstance(mobject, ParticleMobject) and (item := mobject.get_aligned_item(self)):
                items[mobject] = item
            elif self.type_or_raise(mobject) is not Mobject:  # a ValueTracker has a point, and is not drawn
                return None
        return items


class _ImagePainter(NamedTuple):
    """It paints as the Cairo back end does, which is faster than Manim's resampling of the whole frame."""

    image: LookImage
    opacity: float
    stroke_extent: float = 0.0
    is_plain_stroke: bool = False

    def paint_path(self, context: cairo.Context[Any]) -> None:
        fill_with_image(context, self.image, self.opacity)


class _MobjectPainter(NamedTuple):
    style_key: object  # a copy of the mobject's style, which makes painters of different frames comparable
    mobject: VMobject
    camera: Camera

    @property
    def stroke_extent(self) -> float:
        width = max(self.mobject.stroke_width, self.mobject.background_stroke_width)
        has_round_joins = self.mobject.joint_type == LineJointType.ROUND
        return compute_stroke_extent(width * self.camera.cairo_line_width_multiple, has_round_joins)

    @property
    def is_plain_stroke(self) -> bool:
        return (
            self.mobject.joint_type == LineJointType.ROUND
            and len(self.mobject.get_stroke_rgbas()) == 1
            and not (self.mobject.background_stroke_width or self._has_fill)
        )

    @property
    def _has_fill(self) -> bool:
        return bool(np.count_nonzero(self.mobject.get_fill_rgbas()[:, 3]))

    def paint_path(self, context: cairo.Context[Any]) -> None:
        if self.mobject.background_stroke_width:
            self.camera.apply_stroke(context, self.mobject, background=True)
        if self._has_fill:
            self.camera.apply_fill(context, self.mobject)
        self.camera.apply_stroke(context, self.mobject)


def _get_style_key(mobject: VMobject) -> object:
    return (
        mobject.get_fill_rgbas().tobytes(),
        mobject.get_stroke_rgbas().tobytes(),
        mobject.get_stroke_rgbas(background=True).tobytes(),
        mobject.stroke_width,
        mobject.background_stroke_width,
        mobject.joint_type,
        mobject.cap_style,
        np.asarray(mobject.sheen_direction).tobytes(),
    )
