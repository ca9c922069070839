"""Conversion of shapes to grays, for the fixed colors of sprites, materials, images and marked-up text."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from mechanim.clip.style.look_images import LookImage
from mechanim.graphics.scene_graph.shapes import ParticleShape, PathStyle, Shape

_LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114])  # of red, green and blue, in ITU-R BT.601 and in Pillow


def convert_to_grayscale(shape: Shape) -> Shape:
    if isinstance(shape, ParticleShape):
        return replace(shape, colors=np.outer(shape.colors @ _LUMA_WEIGHTS, np.ones(3)))
    return Shape(shape.points, _convert_style(shape.style))


@lru_cache(maxsize=1024)
def _convert_style(style: PathStyle) -> PathStyle:
    return style._replace(
        fill_colors=tuple(map(_convert_color, style.fill_colors)),
        stroke_color=_convert_color(style.stroke_color),
        halo_color=_convert_color(style.halo_color),
        image=style.image and _convert_image(style.image),
    )


def _convert_color(color: str) -> str:
    return "#" + f"{round(_LUMA_WEIGHTS @ list(bytes.fromhex(color[1:]))):02X}" * 3


@lru_cache(maxsize=16)
def _convert_image(look: LookImage) -> LookImage:
    return replace(look, image=look.image.convert("LA").convert("RGBA"))
