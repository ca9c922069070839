"""The mobjects for the leaves and the named groups of a scene graph."""

from copy import copy
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self, cast

import numpy as np
from manim import Camera, CapStyleType, ImageMobject, LineJointType, ManimColor, Mobject, VGroup, VMobject
from PIL.Image import Resampling, frombytes

from mechanim.backends.cairo.compositor import PixelTransform, RasterItem
from mechanim.backends.cairo.particles import ParticleRaster
from mechanim.clip.style.look_images import LookImage
from mechanim.graphics.scene_graph.shapes import NO_POINTS, ParticleShape, PathStyle, Shape
from mechanim_physics.trajectory.array_types import Array

type Leaf = PathMobject | LookMobject | ParticleMobject

_STYLE_ATTRIBUTES = (
    *("fill_rgbas", "stroke_rgbas", "background_stroke_rgbas", "stroke_width", "background_stroke_width"),
    *("joint_type", "cap_style", "sheen_direction", "_max_opacities"),
)


class Alignment(NamedTuple):
    """The changes to a group's family by which a Transform has paired it with that of `target`."""

    target: Mobject
    changed_members: list[tuple[Mobject, list[Any], Array]]  # each with its former submobjects and points
    aligned_points: Array

    def __deepcopy__(self, memo: dict[int, Any]) -> None:
        return None

    def is_at_start(self, group: Mobject) -> bool:
        points = group.get_all_points()
        return points.shape == self.aligned_points.shape and np.allclose(points, self.aligned_points)

    def undo_changes(self) -> None:
        for member, submobjects, points in self.changed_members:
            member.submobjects, member.points = submobjects, points


class MemberGroup(VGroup):
    """A named group. It records a Scene's restyling, for the leaves that a later drawing adds to it."""

    color_override: ManimColor | None = None
    opacity_override: float | None = None
    _alignment: Alignment | None = None

    def __init__(self, name: str) -> None:
        super().__init__(name=name)
        self.color_override = self.opacity_override = None  # the base constructor calls `set_fill`

    def set_fill(self, color: Any = None, opacity: float | None = None, family: bool = True) -> Self:
        if family and color is not None and not isinstance(color, list | tuple):
            self.color_override = ManimColor(color)
        if family and opacity is not None:
            self.opacity_override = opacity
        return super().set_fill(color, opacity, family)

    def get_family(self, recurse: bool = True) -> list[Mobject]:
        """Return Manim's result by a faster traversal, since the camera asks each member in every frame."""
        family: list[Mobject] = [self]
        for member in self.submobjects:
            family += member.get_family() if member.submobjects else (member,)
        return family if len(set(family)) == len(family) else super().get_family(recurse)

    def align_data(self, mobject: Mobject, skip_point_alignment: bool = False) -> Self:
        family = [(member, list(member.submobjects), member.points) for member in self.get_family()]
        self._prepare_transform(mobject)
        super().align_data(mobject, skip_point_alignment)
        changed_members = [
            (member, submobjects, points)
            for member, submobjects, points in family
            if member.submobjects != submobjects or len(member.points) != len(points)
        ]
        self._alignment = Alignment(mobject, changed_members, self.get_all_points())
        return self

    def resume_updating(self, recursive: bool = True) -> Self:
        """Conclude a Transform, since every animation calls this when it finishes."""
        if alignment := self._alignment:
            for member in self.get_family():
                vars(member).pop("_alignment", None)
            self._conclude_transform(alignment)
        return super().resume_updating(recursive)

    def _prepare_transform(self, target: Mobject) -> None:
        """Adapt this group and `target`, a Transform's own copy, before they are aligned."""

    def _conclude_transform(self, alignment: Alignment) -> None:
        if alignment.is_at_start(self):  # as after `TransformFromCopy`
            alignment.undo_changes()

    def match_overrides(self, group: MemberGroup) -> None:
        self.color_override, self.opacity_override = group.color_override, group.opacity_override

    def apply_overrides(self, mobject: Any) -> None:
        """Give the new or restyled `mobject` the color and the opacity that a Scene has set on this group."""
        if self.color_override is not None:
            mobject.set_color(self.color_override)
        if self.opacity_override is not None:
            mobject.set_opacity(self.opacity_override)


class PathMobject(VMobject):
    """A path that is never more opaque than its `PathStyle`, so `set_opacity` does not fill an open curve."""

    _max_opacities = 1.0, 1.0  # of the fill and of the stroke

    def __init__(self, style: PathStyle) -> None:
        super().__init__(
            fill_color=next(iter(style.fill_colors), None),
            fill_opacity=style.fill_opacity,
            stroke_color=style.stroke_color,
            stroke_width=style.stroke_width,
            stroke_opacity=style.stroke_opacity,
            background_stroke_color=style.halo_color,
            background_stroke_width=style.halo_width,
        )
        self._set_path_options(style)

    def can_show(self, shape: Shape) -> bool:
        return not (isinstance(shape, ParticleShape) or shape.style.image)

    def get_family(self, recurse: bool = True) -> list[Mobject]:
        return super().get_family(recurse) if self.submobjects else [self]

    def get_subpath_split_indices_from_points(self, points: Any, n_dims: int = 3) -> Any:
        """Return Manim's result from a cache, since the camera asks for every leaf in every frame."""
        return _split_subpaths(np.asarray(points, float).tobytes(), n_dims)

    def apply_style(self, style: PathStyle) -> None:
        self._set_path_options(style)
        self.set_fill(next(iter(style.fill_colors), None) if len(style.fill_colors) < 2 else None, 1.0)
        self.set_stroke(style.stroke_color, opacity=1.0)
        self.set_stroke(style.halo_color, background=True)

    def copy_style(self, other: PathMobject) -> None:
        """Take the whole style of `other`, without the color conversions that make `match_style` slow."""
        vars(self).update({name: copy(getattr(other, name)) for name in _STYLE_ATTRIBUTES})

    def pointwise_become_partial(self, vmobject: VMobject, a: float, b: float) -> Self:
        if a < b:
            return super().pointwise_become_partial(vmobject, a, b)
        self.points = vmobject.points[:1].copy()  # a curve of zero length would be a dot, with round caps
        return self

    def _set_path_options(self, style: PathStyle) -> None:
        self._max_opacities = style.fill_opacity, style.stroke_opacity
        self.joint_type = LineJointType.ROUND if style.has_round_joins else LineJointType.AUTO
        self.cap_style = CapStyleType.ROUND if style.has_round_joins else CapStyleType.AUTO
        if len(style.fill_colors) > 1:
            self.set_fill(cast(Any, list(style.fill_colors))).set_sheen_direction(np.array([1.0, 0, 0]))

    def set_fill(self, color: Any = None, opacity: Any = None, family: bool = True) -> Self:
        return super().set_fill(color, _limit_opacity(opacity, self._max_opacities[0]), family)

    def set_stroke(
        self,
        color: Any = None,
        width: float | None = None,
        opacity: Any = None,
        background: bool = False,
        family: bool = True,
    ) -> Self:
        opacity = opacity if background else _limit_opacity(opacity, self._max_opacities[1])
        return super().set_stroke(color, width, opacity, background, family)


@lru_cache(maxsize=1024)
def _split_subpaths(point_bytes: bytes, dimension_count: int) -> Any:
    points = np.frombuffer(point_bytes).reshape(-1, 3)
    return _create_plain_path().get_subpath_split_indices_from_points(points, dimension_count)


_create_plain_path = cache(VMobject)


def _limit_opacity(opacity: Any, max_opacity: float) -> Any:
    return None if opacity is None else np.minimum(opacity, max_opacity).tolist()


class _RasterMobject(ImageMobject):
    """An image with the methods that a VGroup calls on its members."""

    opacity = 1.0  # that a Scene has set
    stroke_width = 0.0

    def set_opacity(self, alpha: float) -> Self:
        self.opacity = alpha
        return super().set_opacity(alpha)

    def interpolate_color(self, mobject1: Any, mobject2: Any, alpha: float) -> Self:
        super().interpolate_color(mobject1, mobject2, alpha)
        self.opacity = (1 - alpha) * getattr(mobject1, "opacity", 1) + alpha * getattr(mobject2, "opacity", 1)
        return self

    def set_fill(self, color: Any = None, opacity: float | None = None, family: bool = True) -> Self:
        return self if opacity is None else self.set_opacity(opacity)

    def set_stroke(self, *arguments: Any, **options: Any) -> Self:
        return self

    def match_style(self, mobject: Any, family: bool = True) -> Self:
        return self.interpolate_color(mobject, mobject, 1)

    def get_anchors(self) -> Array:
        return np.asarray(self.points)

    def pointwise_become_partial(self, mobject: Mobject, start: float, end: float) -> Self:
        """Fade in, since an image has no outline for `Create` to trace."""
        source = cast(_RasterMobject, mobject)
        self.pixel_array[..., 3] = source.pixel_array[..., 3] * (end - start)
        self.opacity = source.opacity * (end - start)
        return self


class LookMobject(_RasterMobject):
    """An instructor's image, whose points are the corners of a parallelogram."""

    def __init__(self, look_image: LookImage, max_opacity: float) -> None:
        premultiplied = look_image.image
        pixels = np.array(frombytes("RGBa", premultiplied.size, premultiplied.tobytes()).convert("RGBA"))
        pixels[..., 3] = pixels[..., 3] * max_opacity
        super().__init__(pixels)
        self.set_resampling_algorithm(Resampling.BILINEAR)
        self.look_image, self.max_opacity = look_image, max_opacity

    def can_show(self, shape: Shape) -> bool:
        return shape.style.image is self.look_image and shape.style.fill_opacity == self.max_opacity

    @staticmethod
    def select_corners(path_points: Array) -> Array:
        """Return the corners of the parallelogram `path_points`, in the order of an ImageMobject."""
        return path_points[[0, 4, 12, 8]] if len(path_points) else NO_POINTS


class ParticleMobject(_RasterMobject):
    """An image of a particle group, whose pixels correspond one-to-one to the frame's."""

    def __init__(self, shape: ParticleShape, transform: PixelTransform) -> None:
        self._raster = ParticleRaster(shape.bounds, transform)
        super().__init__(self._raster.create_image())
        self.set_resampling_algorithm(Resampling.NEAREST)
        # Slightly inside each pixel, because Manim's camera rounds corners down.
        offsets = np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * self._raster.size
        self._pixel_corners = self._raster.top_left + offsets + 1e-6
        corners = (self._pixel_corners - transform[:2]) * (1, -1) / transform.density
        self._initial_points = np.column_stack([corners, np.zeros(4)])
        self._bounds = shape.bounds

    def can_show(self, shape: Shape) -> bool:
        return isinstance(shape, ParticleShape) and shape.bounds == self._bounds

    def paint_shape(self, shape: ParticleShape) -> Array:
        """Paint `shape` into the image, and return its corners in the scene graph's coordinates."""
        self._raster.paint_shape(shape, np.asarray(self.pixel_array, np.uint8))
        if self.opacity < 1:
            self.pixel_array[..., 3] = self.pixel_array[..., 3] * self.opacity
        return self._initial_points

    def get_aligned_item(self, camera: Camera) -> RasterItem | None:
        """Return the painted pixels, or None if the image is off the pixel grid and needs resampling."""
        if np.abs(camera.points_to_subpixel_coords(self, self.points) - self._pixel_corners).max() > 1e-3:
            self.set_resampling_algorithm(Resampling.BILINEAR)
            return None
        return self._raster.get_item(np.asarray(self.pixel_array, np.uint8))

    def interpolate_color(self, mobject1: Any, mobject2: Any, alpha: float) -> Self:
        super().interpolate_color(mobject1, mobject2, alpha)
        self._raster.mark_all_painted()  # an animation may write to any pixel
        return self

    def set_opacity(self, alpha: float) -> Self:
        # Manim's own copy of the alpha channel predates every frame.
        self.orig_alpha_pixel_array = (self.pixel_array[:, :, 3] / (self.opacity or 1)).clip(max=255)
        return super().set_opacity(alpha)


def remove_images(mobject: Mobject) -> None:
    """Remove the image leaves from the family of `mobject`, since Manim cannot morph one into a path."""
    for member in mobject.get_family():
        member.submobjects = [child for child in member.submobjects if not isinstance(child, _RasterMobject)]


def create_leaf(shape: Shape, transform: PixelTransform) -> Leaf:
    """Return a mobject with the style of `shape`. Its points are not set."""
    if isinstance(shape, ParticleShape):
        return ParticleMobject(shape, transform)
    return (
        LookMobject(shape.style.image, shape.style.fill_opacity)
        if shape.style.image
        else PathMobject(shape.style)
    )
